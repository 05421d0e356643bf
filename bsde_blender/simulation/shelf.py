"""Recordings on disk, which several processes and machines may share. Whatever is wrong with them costs only time.

A file is named by the release, the digest of its first frame and that of its last. It holds a line of JSON with the
digest of each frame, and then the frames, each with its length and a checksum. A frame is JSON and plain arrays.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..engine.kernel import library
from ..engine.world.packing import join, split
from ..shot import timelines
from ..shot.ids import Id
from ..shot.values import Shot
from .folder import SUFFIX, stored
from .frame import BOND, BREAK, BYTES, STATE, Event, Fault, Frame, Report, Trace, differing
from .recording import Recording

LONGEST_HEADING = 2**26  # bytes; enough for a million frames
ABANDONED = 24 * 3600  # s, after which a file that is half written belongs to no process


@cache
def release() -> str:
    """Text that changes with any code that has a say in a result."""
    package = Path(__file__).parents[1]
    return library.digest(
        "".join([library.release(), *(library.stamp(package / x) for x in ("shot", "simulation"))]).encode()
    )


class Shelf(NamedTuple):
    folder: Path
    limit: float  # bytes

    def read(self, shot: Shot, beyond: int = 0) -> Iterator[Frame]:
        """As many frames of the shot as some file has, if those are more than so many."""
        with suppress(OSError):
            if not any(self.folder.glob(f"{release()}-*{SUFFIX}")):
                return
            digests = timelines.digests(shot)
            counts = {path: _agreeing(_heading(path), digests) for path in self._files_like(digests)}
            for path in sorted(counts, key=counts.__getitem__, reverse=True):
                for frame in _frames(path, digests[: counts[path]], shot.rows.count) if counts[path] > beyond else ():
                    beyond = max(beyond, frame.elapsed + 1)
                    yield frame

    def write(self, shot: Shot, recording: Recording) -> None:
        """As many frames as the limit allows. The files that were used longest ago make room."""
        digests = timelines.digests(shot)[: recording.taken]
        path = self.folder / f"{release()}-{digests[0]}-{digests[-1]}{SUFFIX}"
        with suppress(OSError):
            library.write_whole(path, _within(_content(recording, digests), self.limit))
            for other in self._files_like(digests):
                if other != path and (own := _heading(other)) == digests[: len(own)]:
                    other.unlink()
            self._make_room()

    def _files_like(self, digests: list[str]) -> list[Path]:
        return list(self.folder.glob(f"{release()}-{digests[0]}-*{SUFFIX}"))

    def _make_room(self) -> None:
        total = 0
        for path, status in sorted(stored(self.folder).items(), key=lambda item: -item[1].st_mtime):
            total += status.st_size * (path.suffix == SUFFIX)
            if total > self.limit if path.suffix == SUFFIX else status.st_mtime < time.time() - ABANDONED:
                with suppress(OSError):
                    path.unlink()


def _within(parts: Iterable[bytes], limit: float) -> Iterator[bytes]:
    for part in parts:
        if (limit := limit - len(part)) < 0:
            return
        yield part


def _heading(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            return list(json.loads(file.readline(LONGEST_HEADING)))
    except (OSError, ValueError, TypeError, RecursionError):
        return []


def _agreeing(a: list[str], b: list[str]) -> int:
    return next(
        (count for count, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b))
    )


def _content(recording: Recording, digests: list[str]) -> Iterator[bytes]:
    yield json.dumps(digests).encode() + b"\n"
    before = np.zeros(recording.rows.count, STATE)
    for elapsed, digest in enumerate(digests):
        frame = recording.frame(elapsed)
        body, before = b"".join(join(_parts(frame, before))), frame.states
        yield len(body).to_bytes(8) + _checksum(body, digest) + body


def _checksum(body: bytes, digest: str) -> bytes:
    """It also fails for a frame that is whole but belongs elsewhere."""
    return zlib.crc32(body, zlib.crc32(digest.encode())).to_bytes(4)


def _frames(path: Path, digests: list[str], rows: int) -> Iterator[Frame]:
    """Up to the first that is damaged."""
    states = np.zeros(rows, STATE)
    with suppress(OSError):
        os.utime(path)
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        file.readline(LONGEST_HEADING)
        for elapsed, digest in enumerate(digests):
            frame = _frame(elapsed, split(_body(file, digest)), states)
            states = frame.states
            yield frame


def _body(file: BinaryIO, digest: str) -> memoryview:
    length, checksum = int.from_bytes(file.read(8)), file.read(4)
    body = file.read(min(length, os.fstat(file.fileno()).st_size))
    if _checksum(body, digest) != checksum:
        raise ValueError("the frame is damaged")
    return memoryview(body)


def _parts(frame: Frame, before: np.ndarray) -> list[bytes]:
    """Of the states, only those that differ from the frame before."""
    report, moved = frame.report, differing(frame.states, before).astype(np.int32)
    told = report.events, report.faults, report.sags, report.timings, list(report.bonds), list(report.breaks)
    states = frame.states.view(BYTES)[moved]
    arrays = moved, states, *frame.trace, report.lives, report.impacts, *report.bonds.values(), *report.breaks.values()
    return [json.dumps(told).encode(), *(array.tobytes() for array in arrays)]


def _frame(elapsed: int, parts: list[memoryview], before: np.ndarray) -> Frame:
    rest = iter(parts)
    events, faults, sags, timings, glued, broken = json.loads(bytes(next(rest)))

    def array(kind: Any) -> np.ndarray:
        return np.frombuffer(bytearray(next(rest)), kind)  # a copy, so that the rest of the body is not kept

    states, moved = before.view(BYTES).copy(), array(np.int32)
    states[moved] = array(BYTES)
    trace = Trace(array(np.uint8), *(array(empty.dtype) for empty in Trace._field_defaults.values()))
    report = Report(
        array(Report().lives.dtype),
        array(Report().impacts.dtype),
        [Event(kind, at, (Id(*a), Id(*b)), tuple(point), impulse) for kind, at, (a, b), point, impulse in events],
        [Fault(*each) for each in faults],
        None,
        {owner: array(BOND) for owner in glued},
        {owner: array(BREAK) for owner in broken},
        {owner: tuple(own) for owner, own in sags.items()},
        timings,
    )
    return Frame(elapsed, states.view(STATE), trace, report)
