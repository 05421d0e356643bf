"""Folders, commands and virtual environments on this machine."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bsde"


class Unavailable(Exception):
    """Something cannot be had on this machine; the message says why."""


def say(message: str) -> None:
    print(f"==> {message}", flush=True)


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | (env or {}))


def find_python(version: str) -> str | None:
    if version == f"{sys.version_info.major}.{sys.version_info.minor}":
        return sys.executable
    found = shutil.which(f"python{version}")
    # A version manager's shim can be on the path without the Python behind it.
    return found if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0 else None


def requirements(*groups: str) -> list[str]:
    """What pyproject.toml needs to build and run the engine, and for the named groups."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    grouped = [requirement for group in groups for requirement in project["dependency-groups"][group]]
    return [*project["build-system"]["requires"], *project["project"]["dependencies"], *grouped]


def environment(folder: Path, python: str, packages: list[str]) -> Path:
    """The Python of a virtual environment in `folder` that has `packages`."""
    inside = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    record = folder / "installed.txt"
    if not (record.exists() and inside.exists()):
        say(f"Making a virtual environment in {folder}")
        run(python, "-m", "venv", "--clear", folder)
        record.touch()
    installed = set(record.read_text().splitlines())
    if not installed.issuperset(packages):
        say(f"Installing {', '.join(packages)}")
        run(inside, "-m", "pip", "install", "--quiet", *packages)
        record.write_text("\n".join(sorted(installed.union(packages))))
    return inside


def project_python(*groups: str) -> Path:
    # Python 3.11 is the oldest that a supported Blender has.
    return environment(ROOT / ".venv", find_python("3.11") or sys.executable, requirements("carried", *groups))


def compile_engine(*arguments: str | Path) -> None:
    """Without arguments, for this machine and into the checkout."""
    run(project_python(), "-m", "bsde_blender.engine.kernel.backend.build", *arguments)
