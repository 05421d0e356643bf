"""The files of recordings in a folder, for the interface, which must not load the engine to list them."""

import os
from contextlib import suppress
from pathlib import Path

from ..engine.kernel.library import PARTIAL

NAME, SUFFIX = "bsde_cache", ".bsde"


def beside(blend: str) -> Path:
    return Path(blend).parent / NAME


def stored(folder: Path) -> dict[Path, os.stat_result]:
    """With those that are still being written. Nothing else in the folder is ours."""
    found = {}
    with suppress(OSError):
        for path in folder.iterdir():
            if path.suffix in (SUFFIX, PARTIAL):
                with suppress(OSError):  # Another process has just removed it.
                    found[path] = path.stat()
    return found


def clear(folder: Path) -> int:
    """Returns the bytes that it has freed."""
    files = stored(folder)
    for path in files:
        path.unlink(missing_ok=True)
    with suppress(OSError):  # It holds something else, or was never made.
        folder.rmdir()
    return sum(status.st_size for status in files.values())
