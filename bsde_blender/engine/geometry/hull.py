"""Makes the arrays of a convex hull from any cloud of points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import SMALLEST_LENGTH
from ..kernel.layout import I32, LANES, dtype_of
from ..kernel.memory import allocate, borrow, items
from .mass import Floats
from .quickhull import DETAIL, GRID, Facet, HullBuilder, build_hull, release_hull
from .records import Face, Forms

THINNEST = 0.002  # of the diameter: what a flat or straight cloud is thickened to, like card


class HullArrays(NamedTuple):
    center: Floats
    half: Floats
    vertices: Floats  # from the centre
    triangles: NDArray[np.int32]
    faces: NDArray[Any]
    outline: NDArray[np.int32]


def _thickened(points: Floats) -> Floats:
    """The points themselves if they span a volume; otherwise copies to either side, in each direction they lack."""
    offsets = points - points[0]
    diameter = 0.0
    axes: list[Floats] = []
    for _ in range(3):
        distances = np.sqrt((offsets * offsets).sum(axis=1))
        distance = float(distances.max())
        diameter = diameter or distance
        if diameter < SMALLEST_LENGTH:
            raise ValueError("points must not all lie at one spot")
        if distance > 10 * DETAIL * diameter:
            axis = offsets[distances.argmax()] / distance
        else:
            axis = np.cross(axes[0], axes[1] if len(axes) > 1 else np.eye(3)[np.abs(axes[0]).argmin()])
            axis /= np.sqrt((axis * axis).sum())
            points = np.concatenate([points + side * THINNEST * diameter * axis for side in (-0.5, 0.5)])
        axes.append(axis)
        offsets = offsets - (offsets * axis).sum(axis=1)[:, None] * axis
    return points


def convex_hull(points: Floats) -> HullArrays:
    if len(points) == 0:
        raise ValueError("points must not be empty")
    points = _thickened(points)
    low, high = points.min(axis=0), points.max(axis=0)
    center, half = (low + high) / 2, (high - low) / 2
    cell = half / (GRID // 2)
    cells = np.rint((points - center) / cell)
    snapped = cells * cell
    builder = allocate(HullBuilder)
    builder["cells"], builder["points"] = borrow(cells), borrow(snapped)
    builder["tolerance"] = DETAIL * 2 * half.max()
    try:
        build_hull(builder)
        corners = items(builder["corners"], I32)
        renumbered = np.zeros(len(points), np.int32)
        renumbered[corners] = np.arange(len(corners))
        triangles = renumbered[items(builder["facets"], Facet)["corners"]]
        faces, outline = items(builder["faces"], Face).copy(), renumbered[items(builder["outline"], I32)]
        return HullArrays(center, half, snapped[corners], triangles, faces, outline)
    finally:
        builder["cells"] = builder["points"] = 0  # numpy owns these
        release_hull(builder)


def pack_forms(slopes: Floats, offsets: Floats | None = None) -> NDArray[Any]:
    """Rows of `Forms`; the last form is repeated to fill the lanes."""
    index = np.minimum(np.arange(-(-len(slopes) // LANES) * LANES), len(slopes) - 1).reshape(-1, LANES)
    packed = np.zeros((len(index), 5, LANES), np.float32)
    packed[:, :3], packed[:, 4] = slopes[index].transpose(0, 2, 1), index
    if offsets is not None:
        packed[:, 3] = offsets[index]
    return packed.reshape(-1).view(dtype_of(Forms))
