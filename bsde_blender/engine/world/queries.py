"""Rays, sweeps and overlap tests, many in one call."""

import math
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..collision.query_tree import build_query_tree, release_query_tree
from ..collision.rays import cast_rays
from ..collision.sweeps import cast_shapes
from ..geometry import frames
from ..geometry.mass import Floats
from ..geometry.records import NONE, SolidType
from ..geometry.shapes import Shape
from ..kernel.layout import dtype_of
from ..kernel.memory import allocate, items
from ..kernel.vectors import IDENTITY, Z_AXIS
from ..records.queries import Cast, Found, Loose, QueryTree
from .body import colliding_shapes
from .solid import Solid
from .storage import Storage

ALL_LAYERS = 2**32 - 1
FARTHEST = 10 * checks.LARGEST  # beyond every solid


class Hits(NamedTuple):
    """One row for each ray or sweep. A miss has the solid −1, an infinite distance, and NaN for the rest."""

    solid: NDArray[np.int64]  # index
    distance: Floats
    point: Floats
    normal: Floats  # out of the solid


class Overlaps(NamedTuple):
    """One row for each solid that each placement of the shape meets, in the order of both."""

    query: NDArray[np.int64]
    solid: NDArray[np.int64]


class Queries:
    def __init__(self, storage: Storage, solids: Mapping[int, Solid]) -> None:
        self._storage, self._solids, self._tree = storage, solids, allocate(QueryTree)
        self._built_at = -1
        weakref.finalize(self, release_query_tree, self._tree).atexit = False

    def rays(self, origins: ArrayLike, directions: ArrayLike, max_distance: Any, layers: int, ignore: Any) -> Hits:
        casts = _casts("origins", origins, None, directions, max_distance, ignore)
        cast_rays(self._current_tree(), casts, checks.mask("layers", layers))
        return _hits(casts)

    def sweeps(self, shape: Shape, placement: tuple[Any, Any], path: tuple[Any, Any], layers: int, ignore: Any) -> Hits:
        casts = _casts("positions", *placement, *path, ignore)
        cast_shapes(self._current_tree(), _convex(shape), casts, checks.mask("layers", layers), False)
        return _hits(casts)

    def overlaps(self, shape: Shape, placement: tuple[Any, Any], layers: int, ignore: Any) -> Overlaps:
        casts = _casts("positions", *placement, Z_AXIS, 0.0, ignore)
        cast_shapes(self._current_tree(), _convex(shape), casts, checks.mask("layers", layers), True)
        found, slots = items(self._tree["found"], Found), len(self._storage.bodies)
        return Overlaps(*np.divmod(np.unique(found["query"] * slots + found["solid"]), slots))

    def _current_tree(self) -> Any:
        storage = self._storage
        if self._built_at != storage.changes:
            waiting = [(index, colliding_shapes(self._solids[index]._settings)) for index in storage.unready]
            loose = [(shape.geometry.ctypes.data, index) for index, shapes in waiting for shape in shapes]
            rows: Any = np.array(loose, dtype_of(Loose))
            build_query_tree(storage.state, self._tree, rows)
            self._built_at = storage.changes
        return self._tree


def _convex(shape: Shape) -> Any:
    if not isinstance(shape, Shape) or shape.kind in (SolidType.PLANE, SolidType.MESH):
        raise ValueError(f"shape must be a sphere, box, capsule, cylinder or hull, not {shape!r}")
    return shape.geometry


def _casts(name: str, starts: Any, rotations: Any, directions: Any, max_distance: Any, ignore: Any) -> Any:
    """Each argument has a row for each cast, or is one value for all."""
    ways = checks.one_or_rows("directions", directions, 3)
    if (frames.length(ways) < 1 / checks.LARGEST).any():
        raise ValueError("directions must not be zero")
    try:
        reach, ignored = np.ravel(np.asarray(max_distance, float)), np.ravel(np.asarray(ignore, np.int64))
    except (TypeError, ValueError):
        raise ValueError("max_distance must be numbers, and ignore indices of solids") from None
    if not (reach >= 0).all():
        raise ValueError("max_distance must not be negative")
    columns = {
        "start": checks.one_or_rows(name, starts, 3),
        "rotation": np.array([IDENTITY]) if rotations is None else checks.quaternions("rotations", rotations),
        "direction": frames.unit(ways),
        "distance": np.minimum(reach, FARTHEST),
        "ignored": ignored,
    }
    counts = {len(column) for column in columns.values()} - {1}
    if len(counts) > 1:
        raise ValueError(f"{name} and the other arguments must have one row or equally many, not {sorted(counts)}")
    casts = np.empty(min(counts, default=1), dtype_of(Cast))
    for field, column in columns.items():
        casts[field] = column
    casts["solid"] = NONE
    return casts


def _hits(casts: Any) -> Hits:
    hits = Hits(*(np.ascontiguousarray(casts[name]) for name in Hits._fields))
    missed = hits.solid == NONE
    hits.distance[missed], hits.point[missed], hits.normal[missed] = math.inf, math.nan, math.nan
    return hits
