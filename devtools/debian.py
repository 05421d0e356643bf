"""Debian's packages, unpacked into the cache folder and entered with bubblewrap. The machine's own stay as they are."""

import os
import shutil
import tempfile
from pathlib import Path

from .host import CACHE, ROOT, Unavailable, run, say


def unpack(name: str, suite: str, *options: str) -> Path:
    """The folder of that name, which mmdebstrap fills the first time."""
    root = CACHE / name
    if root.exists() and shutil.which("bwrap"):
        return root
    if not shutil.which("apt-get"):
        raise Unavailable("this machine has no apt")
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    say("Installing mmdebstrap and bubblewrap with apt")
    run(*sudo, "apt-get", "update", "-qq")
    run(*sudo, "apt-get", "install", "-qq", "mmdebstrap", "bubblewrap", "debian-archive-keyring")
    if not root.exists():
        say(f"Unpacking packages of Debian {suite} into {root}")
        unfinished = root.with_suffix(".unfinished")
        CACHE.mkdir(parents=True, exist_ok=True)
        run(*sudo, "rm", "-rf", "--one-file-system", unfinished)
        # Mirrors may hold an older snapshot of sid. Signatures are still checked.
        lenient = ['--aptopt=Acquire::Check-Valid-Until "false"'] if suite == "sid" else []
        run(*sudo, "mmdebstrap", *options, *lenient, suite, unfinished)
        unfinished.rename(root)
    return root


def entering(root: Path, *shared: Path) -> list[str]:
    """The start of a command that runs in there. It sees the checkout, the temporary folder and what is `shared`."""
    command = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys"]
    for name in ("usr", "etc", "var"):
        command += ["--ro-bind-try", str(root / name), f"/{name}"]
    for name in ("bin", "lib", "lib64"):
        command += ["--symlink", f"usr/{name}", f"/{name}"]
    for folder in ("/tmp", tempfile.gettempdir(), ROOT, *shared):
        command += ["--bind", str(folder), str(folder)]
    return [*command, "--setenv", "PATH", "/usr/bin:/bin"]
