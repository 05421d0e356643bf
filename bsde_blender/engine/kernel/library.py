"""Loads the engine's machine code: a plain library that `backend/` has built from the kernels.

`index.json` lists the libraries of each platform, the fastest first. A library is named by a hash of its content. So
damage is found before it can crash Blender, and a system that still holds an older release never hands that out again.
"""

import ctypes
import hashlib
import json
import os
import platform
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

ENGINE = Path(__file__).parents[1]
BACKEND = ENGINE / "kernel" / "backend"  # only a checkout has it
DEBUG = BACKEND.is_dir() and os.environ.get("BSDE_DEBUG") == "1"
BUILT = ENGINE / "kernel" / "built" / ("debug" if DEBUG else "")
INDEX, PARTIAL = "index.json", ".partial"
PLATFORMS = tuple(f"{system}-{chip}" for system in ("windows", "macos", "linux") for chip in ("x64", "arm64"))


class EngineUnavailable(RuntimeError):
    """The engine cannot run here. The message says why, and what to do."""


def this_platform() -> str:
    """In Blender's words. It is that of the process, which may be emulated, and not that of the machine."""
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    chip = (sysconfig.get_platform().removeprefix("win-") if system == "windows" else platform.machine()).lower()
    chip = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(chip, chip)
    return f"{system}-{chip}" + " (32-bit)" * (sys.maxsize < 2**32)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def stamp(folder: Path) -> str:
    """A hash of the sources under a folder."""
    sources = sorted((*folder.rglob("*.py"), *folder.rglob("*.c")), key=Path.as_posix)
    return digest(b"".join(source.read_bytes() for source in sources))


def read_index(folder: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        return dict(json.loads((folder / INDEX).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Or not at all, because other processes may be reading.

    It does not use `tempfile`, whose files are private: on Windows, one that an administrator's Blender had made could
    not be read by the same user's ordinary one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{os.urandom(8).hex()}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def copy_aside(name: str, content: bytes) -> Path:
    """Windows locks a loaded library, and Blender must stay able to replace or remove the extension's folder."""
    copy = Path(tempfile.gettempdir()) / "bsde-engine" / name
    if not (copy.exists() and copy.read_bytes() == content):
        with suppress(PermissionError):  # Another Blender has just made it, and loaded it.
            write_whole(copy, content)
    return copy


def _open(path: Path) -> ctypes.CDLL:
    content = path.read_bytes()
    if not path.stem.endswith(digest(content)):
        raise OSError(f"{path} is damaged")
    return ctypes.CDLL(str(copy_aside(path.name, content) if os.name == "nt" else path))


def _index() -> dict[str, Any]:
    index = read_index(BUILT)
    if BACKEND.is_dir() and index.get("stamp") != stamp(ENGINE):
        raise EngineUnavailable("The engine has not been built from these sources. Run `python dev.py compile`.")
    if "libraries" not in index:
        raise EngineUnavailable(f"The engine is missing from {BUILT}. Install BSDE Physics again, from its zip.")
    return index


@cache
def release() -> str:
    """Text that changes with the engine's sources."""
    return str(_index()["stamp"])


def find() -> ctypes.CDLL:
    """The fastest library that this machine can run."""
    here = this_platform()
    if here not in PLATFORMS:
        raise EngineUnavailable(f"BSDE Physics cannot simulate on {here}. It runs on {', '.join(PLATFORMS)}.")
    carried = _index()["libraries"]
    if here not in carried:
        raise EngineUnavailable(
            f"This copy of BSDE Physics is for {', '.join(carried)}. Install the one for all platforms, or for {here}."
        )
    for name in carried[here]:
        try:
            library = _open(BUILT / name)
        except OSError as error:
            raise EngineUnavailable(f"The engine could not be loaded: {error}. Install BSDE Physics again.") from error
        if library.bsde_suits_processor():
            return library
    raise EngineUnavailable("BSDE Physics needs a processor with SSE4.2.")


@cache
def load() -> ctypes.CDLL:
    """Found when the first kernel is called, so that it matches the modules even if they were upgraded meanwhile."""
    return find()
