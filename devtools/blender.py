"""A real Blender with the built zip installed, kept apart from the user's own settings."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .host import ROOT, Unavailable, run, say
from .routes import FAILURES, HEADLESS, ROUTES, USUAL_ROUTES

INSIDE = ROOT / "devtools" / "inside"
OLDEST = (4, 2)


@dataclass(frozen=True)
class Blender:
    command: list[str]
    version: str
    python_version: str
    platform: str

    @property
    def home(self) -> Path:
        return ROOT / "build" / f"blender-{self.version}-{self.platform}-py{self.python_version}"

    @property
    def executable(self) -> list[str]:
        """The command as a user would type it. Blender as a Python module has none."""
        return self.command[: -len(HEADLESS)] if self.command[-len(HEADLESS) :] == HEADLESS else []

    def run(self, script: Path, *arguments: str | Path) -> None:
        """Run `script` as a main program, with the extension enabled."""
        self._start(script, *arguments, BSDE_ENABLE="bl_ext.user_default.bsde_blender")

    def install_extension(self, archive: Path) -> None:
        say(f"Validating and installing {archive.name}")
        self._start(INSIDE / "install.py", archive)

    def _start(self, *arguments: str | Path, **env: str) -> None:
        (self.home / "user").mkdir(parents=True, exist_ok=True)
        env |= {"BLENDER_USER_RESOURCES": str(self.home / "user")}
        run(*self.command, INSIDE / "launch.py", "--", *arguments, env=env)


def identify(command: list[str], wanted: str | None) -> Blender:
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "answer.json"
        result = subprocess.run(
            [*command, str(INSIDE / "identify.py"), "--", str(answer)],
            env=os.environ | {"BLENDER_USER_RESOURCES": folder},
            cwd=ROOT,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if not answer.exists():
            raise Unavailable(f"it does not start: {(result.stdout + result.stderr).strip()[-300:]}")
        version, python_version, platform = json.loads(answer.read_text())
    name = ".".join(map(str, version))
    if tuple(version) < OLDEST or not f"{name}.".startswith(f"{wanted or name}."):
        raise Unavailable(f"it is Blender {name}")
    return Blender(command, name, python_version, platform)


def get_blender(version: str | None, route: str | None) -> Blender:
    """The first Blender that a route gives. Exits, saying what to install, if none does."""
    reasons = []
    for name in [route] if route else USUAL_ROUTES:
        try:
            blender = identify(ROUTES[name](version), version)
        except FAILURES as error:
            reasons.append(f"  {name}: {error}")
            say(f"No Blender by the {name} route: {error}")
        else:
            say(f"Using Blender {blender.version} with Python {blender.python_version} ({name})")
            return blender
    advice = f"Install Blender {version or '4.2 or later'} from blender.org and set BLENDER to its executable."
    sys.exit("\n".join(["Could not get Blender.", *reasons, advice]))
