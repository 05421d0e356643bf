"""The three ways to a real Blender. Each gives the command that runs a Python script inside it."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .host import CACHE, KERNELS, ROOT, Unavailable, environment, find_python, run, say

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
    """Debian's packages, unpacked into the cache folder and entered with bubblewrap."""
    suite = DEBIAN_SUITES.get(version or "4.3")
    if suite is None:
        raise Unavailable(f"Debian has only Blender {' and '.join(DEBIAN_SUITES)}")
    root = CACHE / f"debian-{suite}"
    if not (root.exists() and shutil.which("bwrap")):
        unpack_debian(suite, root)
    command = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys"]
    for name in ("usr", "etc", "var", "bin", "lib", "lib64"):
        command += ["--ro-bind-try", str(root / name), f"/{name}"]
    KERNELS.mkdir(parents=True, exist_ok=True)
    for folder in ("/tmp", tempfile.gettempdir(), str(ROOT), str(KERNELS)):
        command += ["--bind", folder, folder]
    return [*command, "--setenv", "PATH", "/usr/bin:/bin", "blender", *HEADLESS]


def unpack_debian(suite: str, root: Path) -> None:
    if not shutil.which("apt-get"):
        raise Unavailable("this machine has no apt")
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    say("Installing mmdebstrap and bubblewrap with apt")
    run(*sudo, "apt-get", "update", "-qq")
    run(*sudo, "apt-get", "install", "-qq", "mmdebstrap", "bubblewrap", "debian-archive-keyring")
    if root.exists():
        return
    say(f"Unpacking Debian {suite}'s Blender into {root} (1.3 GB)")
    unfinished = root.with_suffix(".unfinished")
    CACHE.mkdir(parents=True, exist_ok=True)
    run(*sudo, "rm", "-rf", "--one-file-system", unfinished)
    # Mirrors may hold an older snapshot of sid. Signatures are still checked.
    options = ['--aptopt=Acquire::Check-Valid-Until "false"'] if suite == "sid" else []
    run(*sudo, "mmdebstrap", "--variant=apt", f"--include={DEBIAN_PACKAGES}", *options, suite, unfinished)
    unfinished.rename(root)


def wheel(version: str | None) -> list[str]:
    """Blender as a Python module, from PyPI."""
    if sys.platform == "linux" and platform.machine() != "x86_64":
        raise Unavailable(f"there is no bpy wheel for Linux on {platform.machine()}")
    version = version or ("4.5" if find_python("3.11") else "5.2")
    python_version = "3.11" if tuple(map(int, version.split("."))) < (5, 1) else "3.13"
    python = find_python(python_version)
    if python is None:
        raise Unavailable(f"bpy {version} needs Python {python_version}")
    numpy = "numpy<2" if python_version == "3.11" else "numpy"  # as in the same release from blender.org
    return [str(environment(CACHE / f"bpy-{version}", python, [f"bpy=={version}.*", numpy]))]


ROUTES: dict[str, Callable[[str | None], list[str]]] = {"installed": installed, "debian": debian, "wheel": wheel}
FAILURES = (Unavailable, subprocess.CalledProcessError, OSError)
