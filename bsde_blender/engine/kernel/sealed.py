"""Files in the cache. Each ends with a hash of the rest, so damage to any byte is found before anything is parsed."""

import hashlib
import os
from pathlib import Path

SEAL_SIZE = hashlib.sha256().digest_size


def read(path: Path) -> bytes | None:
    """None for a file that is missing, unreadable or damaged."""
    try:
        whole = path.read_bytes()
    except OSError:
        return None
    content = whole[:-SEAL_SIZE]
    return content if hashlib.sha256(content).digest() == whole[-SEAL_SIZE:] else None


def write(path: Path, content: bytes) -> None:
    """Whole or not at all, because other processes may be reading."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(content + hashlib.sha256(content).digest())
    partial.replace(path)
