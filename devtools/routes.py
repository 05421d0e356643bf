"""The ways to a real Blender. Each gives the command that runs a Python script inside it."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from .debian import entering, unpack
from .host import CACHE, Unavailable, environment, find_python
from .wine import set_up as set_up_wine

HEADLESS = ["--background", "--python-exit-code", "1", "--python"]
DEBIAN_SUITES = {"4.3": "trixie", "5.2": "sid"}
DEBIAN_PACKAGES = (
    "blender,python3-numpy,python3-requests,python3-cattr,xvfb,xauth,libgl1-mesa-dri,libegl-mesa0,libglx-mesa0"
)


def installed(version: str | None) -> list[str]:
    """$BLENDER, or else the Blender on the path or in its installer's folder."""
    if named := os.environ.get("BLENDER"):
        return [named, *HEADLESS]
    usual = [
        *Path("/Applications").glob("Blender*.app/Contents/MacOS/Blender"),
        *sorted(Path("C:/Program Files/Blender Foundation").glob(f"Blender {version or '*'}/blender.exe")),
    ]
    if found := shutil.which("blender") or (usual and usual[-1]):
        return [str(found), *HEADLESS]
    raise Unavailable("$BLENDER is not set and there is no blender on the path")


def debian(version: str | None) -> list[str]:
    """Debian's own build."""
    suite = DEBIAN_SUITES.get(version or "4.3")
    if suite is None:
        raise Unavailable(f"Debian has only Blender {' and '.join(DEBIAN_SUITES)}")
    root = unpack(f"debian-{suite}", suite, "--variant=apt", f"--include={DEBIAN_PACKAGES}")
    return [*entering(root), "blender", *HEADLESS]


def _wheel_needs(version: str) -> tuple[str, list[str]]:
    """The Python and the packages, with the numpy of the same release from blender.org."""
    bpy = f"bpy=={version}" + ".*" * (version.count(".") == 1)
    return ("3.11", [bpy, "numpy<2"]) if tuple(map(int, version.split("."))) < (5, 1) else ("3.13", [bpy, "numpy"])


def wheel(version: str | None) -> list[str]:
    """Blender as a Python module, from PyPI."""
    if sys.platform == "linux" and platform.machine() != "x86_64":
        raise Unavailable(f"there is no bpy wheel for Linux on {platform.machine()}")
    version = version or ("4.5" if find_python("3.11") else "5.2")
    python_version, packages = _wheel_needs(version)
    python = find_python(python_version)
    if python is None:
        raise Unavailable(f"bpy {version} needs Python {python_version}")
    return [str(environment(CACHE / f"bpy-{version}", python, packages))]


def wine(version: str | None) -> list[str]:
    """The same module for Windows."""
    return set_up_wine(version or "4.5", *_wheel_needs(version or "4.5"))


Route = Callable[[str | None], list[str]]
USUAL_ROUTES: dict[str, Route] = {"installed": installed, "debian": debian, "wheel": wheel}
ROUTES = USUAL_ROUTES | {"wine": wine}
FAILURES = (Unavailable, subprocess.CalledProcessError, OSError)
