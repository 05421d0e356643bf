"""The wheels of manifold3d, which the zip carries and Blender installs."""

import io
import re
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from .host import CACHE, ROOT, run

TAGS = {
    "windows-x64": "win_amd64",
    "windows-arm64": "win_arm64",
    "macos-x64": "macosx_11_0_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
}
PYTHONS = ("3.11", "3.13")  # of Blender's own builds
SYSTEM_PYTHONS = ("3.12", "3.14")  # that Linux distributions build it with besides
PLATLIB = re.compile(r"^[^/\n]+\.data/(platlib/|$)", re.MULTILINE)


def wheels_for(platform: str) -> dict[str, bytes]:
    """By name.

    Blender 4.2.0 does not look at a wheel's Python, and installs the one whose name sorts last. It has Python 3.11, so
    the others get a build number, which makes them sort before that.
    """
    (wanted,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]["carried"]
    found = {}
    for python in PYTHONS + SYSTEM_PYTHONS * platform.startswith("linux"):
        wheel = _downloaded(wanted, TAGS[platform], python)
        found[wheel.name if python == PYTHONS[0] else wheel.name.replace("-cp", "-0-cp", 1)] = _flattened(wheel)
    return found


def _flattened(wheel: Path) -> bytes:
    """With its files where pip would put them. Blender 4.2 only unpacks, and Windows would not find the DLLs."""
    content = io.BytesIO()
    with zipfile.ZipFile(wheel) as given, zipfile.ZipFile(content, "w") as flat:
        for item in given.infolist():
            file, item.filename = given.read(item), PLATLIB.sub("", item.filename)
            if item.filename:
                flat.writestr(item, PLATLIB.sub("", file.decode()) if item.filename.endswith("/RECORD") else file)
    return content.getvalue()


def _downloaded(wanted: str, tag: str, python: str) -> Path:
    folder = CACHE / "wheels" / f"{wanted}-{python}-{tag}"
    if not any(folder.glob("*.whl")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            choice = "--no-deps", "--only-binary=:all:", "--platform", tag, "--python-version", python
            run(sys.executable, "-m", "pip", "download", "--quiet", *choice, "--dest", scratch, wanted)
            for wheel in Path(scratch).iterdir():
                wheel.replace(folder / wheel.name)
    return next(folder.glob("*.whl"))
