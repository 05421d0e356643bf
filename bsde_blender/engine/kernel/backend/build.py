"""Builds the engine's libraries: `python -m bsde_blender.engine.kernel.backend.build [PLATFORM ...] [--output DIR]`.

Each entry is lowered once, compiled once for each target, and cached under a hash of all that it reaches. So an edit
compiles only the entries that it touches.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path

from ..library import BACKEND, BUILT, DEBUG, ENGINE, INDEX, digest, stamp, this_platform, write_whole
from . import BuildError
from .linking import link
from .machine_code import object_code
from .sources import LANGUAGE, entries, reach_of
from .targets import Target, targets_of

CACHE = Path(os.environ.get("BSDE_CACHE") or Path.home() / ".cache" / "bsde" / "kernels").absolute()
MOST_PROCESSES = 8  # More would only wait for the largest entry.


@cache
def _language() -> str:
    """All beside the kernels that decides their machine code."""
    tools = [metadata.version(name) for name in ("numba", "llvmlite", "ziglang")]
    words = [(ENGINE / "kernel" / f"{name}.py").read_bytes() for name in LANGUAGE]
    return f"{stamp(BACKEND)} {digest(b''.join(words))} {tools} {DEBUG}"


def _part(symbol: str, kind: str) -> Path:
    return CACHE / "parts" / f"{digest((_language() + reach_of(entries()[symbol]).digest).encode())}.{kind}"


def _cached(path: Path, make: Callable[[], bytes]) -> bytes:
    """The file ends with a hash of the rest, so a damaged one is made again."""
    with suppress(OSError):
        content, _, seal = path.read_bytes().rpartition(b" ")
        if seal == digest(content).encode():
            return content
    content = make()
    write_whole(path, content + b" " + digest(content).encode())
    return content


def _lower(symbol: str) -> bytes:
    from .translate import bitcode_of  # numba takes a second to import.

    return bitcode_of(entries()[symbol])


def _object(symbol: str, target: Target) -> bytes:
    def compile_for_target() -> bytes:
        return object_code(_cached(_part(symbol, "bc"), lambda: _lower(symbol)), symbol, target)

    return _cached(_part(symbol, f"{target.name}.o"), compile_for_target)


@cache
def _hash_sources(expected: str) -> None:
    """All at once, or a file that is saved during the build could get the code of its earlier text."""
    for symbol in entries():
        _part(symbol, "")
    if stamp(ENGINE) != expected:
        raise BuildError("The engine's sources changed while it was being built. Build it again.")


def _compile(symbol: str, targets: list[Target], sources: str) -> None:
    _hash_sources(sources)
    for target in targets:
        _object(symbol, target)


def _library(target: Target, sources: str) -> bytes:
    _hash_sources(sources)
    objects = {symbol: _object(symbol, target) for symbol in entries()}
    key = digest(_language().encode() + b"".join(objects.values()))
    return _cached(CACHE / "parts" / f"{key}{target.suffix}", lambda: link(objects, target, CACHE / "zig"))


def build(platforms: Sequence[str], output: Path) -> None:
    """Leave in `output` the libraries of these platforms and their index, and no others."""
    sources = stamp(ENGINE)
    targets = [target for platform in platforms for target in targets_of(platform)]
    stale = [symbol for symbol in entries() if not all(_part(symbol, f"{t.name}.o").exists() for t in targets)]
    stale.sort(key=lambda symbol: -reach_of(entries()[symbol]).lines)
    if stale:
        print(f"Compiling {len(stale)} of {len(entries())} entries for {', '.join(platforms)}", flush=True)
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES)) as pool:
        list(pool.map(partial(_compile, targets=targets, sources=sources), stale))
        contents = dict(zip(targets, pool.map(partial(_library, sources=sources), targets), strict=True))
    names = {target: f"bsde-{target.name}-{digest(content)}{target.suffix}" for target, content in contents.items()}
    for target, name in names.items():
        write_whole(output / name, contents[target])
    libraries = {platform: [names[target] for target in targets_of(platform)] for platform in platforms}
    write_whole(output / INDEX, json.dumps({"stamp": sources, "libraries": libraries}, indent=2).encode())
    for old in output.glob("bsde-*"):
        if old.name not in names.values():
            old.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", default=[this_platform()], help="default: this one")
    parser.add_argument("--output", type=Path, default=BUILT, help="default: where the checkout's engine looks")
    options = parser.parse_args()
    try:
        build(options.platforms, options.output)
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
