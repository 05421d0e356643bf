"""The compiling process: `python -m engine.kernel.backend.build BUNDLE CACHED_BUNDLE`.

Each entry is also cached alone, under a hash of all that it reaches, so an edit recompiles only what it touches.
"""

import hashlib
import importlib
import inspect
import pkgutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..compiler import ENGINE, read_bundle, stamp, write_bundle
from ..layout import Record, layout_of
from ..program import Entry
from .translate import globals_of, object_code


@cache
def _reach(function: Any) -> tuple[str, tuple[Entry, ...], int]:
    """A hash of what is compiled with `function`, the entries that it links to, and its number of lines."""
    source = inspect.getsource(function)
    text, callees, lines = [source], [], source.count("\n")
    for name, value in globals_of(function).items():
        if isinstance(value, Entry):
            text.append(_describe(value))
            callees.append(value)
        elif hasattr(value, "role"):
            digest, further, more = _reach(value)
            text.append(digest)
            callees += further
            lines += more * (value.role == "kernel")
        elif isinstance(value, type):
            is_stored = issubclass(value, Record)
            text.append(layout_of(value).describe() if is_stored else inspect.getsource(value))
        elif isinstance(value, int | float | tuple):
            text.append(f"{name}={value!r}")
    return hashlib.sha256("".join(text).encode()).hexdigest(), tuple(callees), lines


def _describe(entry: Entry) -> str:
    arguments, result = entry.hints
    return entry.symbol + "".join(layout_of(hint).describe() for hint in (*arguments, result) if hint is not type(None))


def _entries() -> list[Entry]:
    """Every entry of the engine, callees first."""
    ordered: dict[str, Entry] = {}

    def visit(entry: Entry) -> None:
        if entry.symbol not in ordered:
            for callee in _reach(entry.function)[1]:
                visit(callee)
        if ordered.setdefault(entry.symbol, entry) is not entry:
            raise NameError(f"two entries are called {entry.function.__name__}")

    for module in pkgutil.walk_packages([str(ENGINE)], f"{ENGINE.name}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Entry):
                visit(value)
    return list(ordered.values())


def build(bundle: Path, cached_bundle: Path) -> None:
    entries = _entries()
    total, done = sum(_reach(entry.function)[2] for entry in entries), 0
    language = stamp(ENGINE / "kernel")
    code: dict[str, bytes] = {}
    for entry in entries:
        digest, _, lines = _reach(entry.function)
        key = hashlib.sha256(f"{language}{digest}{_describe(entry)}".encode()).hexdigest()[:24]
        part = cached_bundle.parent / "parts" / f"{key}.zip"
        code |= read_bundle(part) or {entry.symbol: object_code(entry)}
        with suppress(OSError):
            write_bundle(part, {entry.symbol: code[entry.symbol]})
        done += lines
        print(f"progress {done / total:.3f}", flush=True)
    write_bundle(bundle, code)
    with suppress(OSError):
        write_bundle(cached_bundle, code)


if __name__ == "__main__":
    build(Path(sys.argv[1]), Path(sys.argv[2]))
