"""The solid that a mesh stands for, in the form that booleans need: closed, facing outwards, and in no part twice."""

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.records import SHEET
from ..engine.geometry.surface import WELD, Surface
from ..engine.geometry.topology import Edges, area_vectors, pair_keys, sum_by, used_part
from ..engine.geometry.walls import USUAL_WALL, walls_of
from .booleans import Manifold, ManifoldError, Mesh64, OpType

# Every triangle keeps a number through the booleans: UNSOURCED, or the mesh's own from FIRST_SOURCE on, or a plane's
# between cells from FIRST_PLANE on.
UNSOURCED, FIRST_SOURCE, FIRST_PLANE = 0, 1, 1 << 26
SHARPEST_FOLD = 0.5  # cosine; at a sharper one, a thickened sheet gets thinner
MOST_SWELLING = 1e-4  # of the volume


def manifold_of(vertices: np.ndarray, triangles: np.ndarray, numbers: np.ndarray) -> Manifold:
    points, corners, own = (np.ascontiguousarray(*x) for x in ((vertices, "f8"), (triangles, "u8"), (numbers, "u8")))
    return Manifold(Mesh64(points, corners, face_id=own))


def arrays_of(solid: Manifold) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its vertices, its triangles and their numbers."""
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties), mesh.tri_verts.astype(np.int64), mesh.face_id.astype(np.int64)


def solid_of(vertices: np.ndarray, triangles: np.ndarray, wall: float = 0.0) -> Manifold:
    """Holes are filled and sheets are given a thickness, by the rules that decide a solid's mass."""
    surface = Surface(vertices, triangles)
    if not surface.area:
        raise ValueError("its mesh has no faces with any area")
    own, (points, _, shells, _) = len(surface.triangles), surface.capped
    is_sheet = (
        np.bincount(shells[:own], walls_of(surface, wall=wall, is_room=bool(wall)).traits[:own] & SHEET)[shells] > 0
    )
    numbers, is_own = _sources(surface.welded[triangles], surface.outwards), np.arange(len(shells)) < own
    # Each shell gets vertices of its own, so that those which share an edge are each a manifold.
    keys, corners = np.unique(pair_keys(shells[:, None], surface.outwards), return_inverse=True)
    points, corners, parts = points[keys & 0xFFFFFFFF], corners.reshape(-1, 3), []
    try:
        if not is_sheet.all():
            parts += manifold_of(*used_part(points, corners[~is_sheet]), numbers[~is_sheet]).decompose()
        if (chosen := is_sheet & is_own).any():
            sheets = used_part(points, corners[chosen])
            parts += _thickened(*sheets, numbers[chosen], wall or USUAL_WALL * surface.size).decompose()
        parts = [part for part in parts if part.volume() > 0]
        if len(parts) > 1:
            parts = [_swollen(part, 2 * WELD * surface.size) for part in parts]
        solid = Manifold.batch_boolean(parts, OpType.Add)
        is_empty = solid.is_empty()
    except ManifoldError:
        raise ValueError("its mesh has no inside and outside; mend it, or add a Remesh modifier") from None
    if is_empty:
        raise ValueError("its mesh encloses no volume")
    return solid


def _sources(given: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The number of each triangle, by the given one that has the same vertices."""
    both = np.sort(np.concatenate([given, triangles]), axis=1)
    pairs = np.unique(pair_keys(both[:, 0], both[:, 1]), return_inverse=True)[1]
    _, first, kinds = np.unique(pair_keys(pairs, both[:, 2]), return_index=True, return_inverse=True)
    found = first[kinds[len(given) :]]
    return np.where(found < len(given), FIRST_SOURCE + found, UNSOURCED)


def _offsets(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """For each vertex, the shift that moves its faces outwards by about 1."""
    corners = vertices[triangles]
    normals, sides = frames.unit(area_vectors(corners)).repeat(3, axis=0), frames.unit(corners[:, [1, 2, 0]] - corners)
    angles = np.arccos(np.clip(-frames.dot(sides, sides[:, [2, 0, 1]]), -1, 1)).ravel()
    total = sum_by(triangles.ravel(), normals * angles[:, None], len(vertices))
    cosines = frames.length(total) / np.bincount(triangles.ravel(), angles, len(vertices)).clip(1e-12)
    offsets: np.ndarray = frames.unit(total) / cosines.clip(SHARPEST_FOLD)[:, None]
    return offsets


def _thickened(vertices: np.ndarray, triangles: np.ndarray, numbers: np.ndarray, thickness: float) -> Manifold:
    """To both sides. Each keeps the look of the sheet, and the rim has none."""
    edges, count, offsets = Edges.of(triangles), len(vertices), _offsets(vertices, triangles) * (thickness / 2)
    on_rim = edges.uses[edges.of_side] == 1
    tails, heads = triangles.ravel()[on_rim], triangles[:, [1, 2, 0]].ravel()[on_rim]
    rims = np.column_stack([heads, tails, tails + count, heads, tails + count, heads + count]).reshape(-1, 3)
    return manifold_of(
        np.concatenate([vertices + offsets, vertices - offsets]),
        np.concatenate([triangles, triangles[:, ::-1] + count, rims]),
        np.concatenate([numbers, numbers, np.full(len(rims), UNSOURCED)]),
    )


def _swollen(part: Manifold, distance: float) -> Manifold:
    """By the rounding error of a vertex, so that parts which were meant to touch are joined."""
    vertices, triangles, numbers = arrays_of(part)
    distance = min(distance, MOST_SWELLING * part.volume() / part.surface_area())
    return manifold_of(vertices + _offsets(vertices, triangles) * distance, triangles, numbers)
