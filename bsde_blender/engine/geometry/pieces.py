"""Convex decomposition of a concave mesh, by CoACD (Wei, Liu, Ling and Su, 2022).

Each connected part is taken alone, moved and scaled to a standard size, so copies and repeated parts are cut once.
The cutting runs in another process, and its result is kept on disk as plain arrays.
"""

import hashlib
import io
import subprocess
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..kernel import compiler, sealed
from .hull import convex_hull
from .mass import Floats, polyhedron_mass
from .surface import Surface, label_components

HOLLOW = 0.01  # of a part's size; a shallower dent is left out
MAX_PARTS = 2000
SAMPLES = 2000  # triangles that are tested for lying on the hull
DECOMPOSER = Path(__file__).with_name("decomposer.py")

_queue = ThreadPoolExecutor(1, thread_name_prefix="bsde-pieces")
_running: set[subprocess.Popen[bytes]] = set()
_cancellations = threading.Event()


class Part(NamedTuple):
    center: Floats
    size: float
    vertices: Floats  # within ±0.5
    triangles: Any

    @property
    def file(self) -> Path:
        decomposer = DECOMPOSER.read_bytes() + compiler.version_of("coacd").encode()
        digest = hashlib.sha256(decomposer + self.vertices.tobytes() + self.triangles.tobytes())
        return compiler.folder() / "pieces" / f"{digest.hexdigest()[:32]}.npz"


def _area(corners: Floats) -> float:
    return float(
        np.sqrt((np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) ** 2).sum(axis=1)).sum()
    )


def _is_convex(part: Part) -> bool:
    """It lies on its hull, and leaves no opening there unless it is flat."""
    hull, corners = convex_hull(part.vertices), part.vertices[part.triangles]
    faces = hull.tables["faces"]
    centers = corners[:: len(corners) // SAMPLES + 1].mean(axis=1) - hull.center
    heights = (centers[:, None] * faces["normal"]).sum(axis=2) - faces["offset"]
    depths = faces["offset"] - (hull.vertices[:, None] * faces["normal"]).sum(axis=2)
    is_flat = depths.max(axis=0).min() < HOLLOW
    covered = _area(corners) / _area(hull.vertices[hull.triangles]) * (2 if is_flat else 1)
    return bool(heights.max(axis=1).min() > -HOLLOW and covered > 0.95)


def _standard(vertices: Floats, triangles: Any) -> Part:
    """In a standard place, size, order and winding, so that equal parts have equal bytes."""
    corners = vertices[triangles].reshape(-1, 3)
    center, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, float(np.ptp(corners, axis=0).max())
    points, indices = np.unique(np.round((corners - center) / size, 5) + 0.0, axis=0, return_inverse=True)
    indices = indices.reshape(-1, 3)
    indices = indices[:, :: 1 if polyhedron_mass(points, indices).volume >= 0 else -1]
    indices = np.take_along_axis(indices, (indices.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return Part(center, size, points, np.unique(indices, axis=0))


def _parts(vertices: Floats, triangles: Any) -> list[Part]:
    vertices, triangles = Surface(vertices, triangles.astype(np.int64)).mended
    labels = label_components(len(vertices), triangles.ravel(), triangles[:, [1, 2, 0]].ravel())[triangles[:, 0]]
    order = np.argsort(labels, kind="stable")
    groups = np.split(triangles[order], np.flatnonzero(np.diff(labels[order])) + 1)
    if len(groups) > MAX_PARTS:
        raise ValueError(f"a moving mesh can have {MAX_PARTS} loose parts, not {len(groups)}")
    return [_standard(vertices, group) for group in groups]


def _unpack(content: bytes) -> list[Floats]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return [arrays[name] for name in arrays.files]


def _known(part: Part) -> list[Floats] | None:
    if _is_convex(part):
        return [part.vertices]
    content = sealed.read(part.file)
    return _unpack(content) if content else None


def _decompose(part: Part, cancelled: threading.Event) -> list[Floats]:
    request = io.BytesIO()
    np.savez(request, part.vertices, part.triangles)
    with compiler.python_process(["-P", str(DECOMPOSER)], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        _running.add(process)
        if cancelled.is_set():
            process.kill()
        answer, errors = process.communicate(request.getvalue())
        _running.discard(process)
    if cancelled.is_set():
        raise CancelledError
    if process.returncode:
        raise ValueError(f"its mesh could not be cut into convex pieces: {errors.decode(errors='replace')[-300:]}")
    with suppress(OSError):  # a cache that cannot be written only costs time
        sealed.write(part.file, answer)
    return _unpack(answer)


def _placed(piece: Floats, part: Part) -> Floats:
    """CoACD swells a mesh that it has to mend. Held within the part's bounds, its pieces do not hover."""
    return np.clip(piece, part.vertices.min(axis=0), part.vertices.max(axis=0)) * part.size + part.center


def start_decomposition(vertices: Floats, triangles: Any) -> Future[list[Floats]]:
    """The points of each piece. The future is already done if nothing needs cutting."""
    parts, cancelled = _parts(vertices, triangles), _cancellations
    known = list(map(_known, parts))

    def gather() -> list[Floats]:
        cut = (pieces or _known(part) or _decompose(part, cancelled) for part, pieces in zip(parts, known, strict=True))
        return [_placed(piece, part) for part, pieces in zip(parts, cut, strict=True) for piece in pieces]

    if not all(known):
        return _queue.submit(gather)
    done: Future[list[Floats]] = Future()
    done.set_result(gather())
    return done


def cancel() -> None:
    """Stop all cutting that has been asked for so far. Its futures raise CancelledError."""
    global _cancellations
    _cancellations.set()
    _cancellations = threading.Event()
    for process in list(_running):
        process.kill()
