"""Cuts a solid along the walls of a pattern's cells."""

from collections.abc import Generator

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.topology import bounds_by
from ..engine.geometry.voronoi import WALLS, Cells, voronoi_cells
from .booleans import Manifold
from .patterns import Pattern
from .solid import FIRST_PLANE, manifold_of

FEW_TRIANGLES, FEW_CELLS = 200, 3  # with no more, cropping the solid further saves nothing
PADDING = 0.01  # of the size of a box


def cut_cells(solid: Manifold, pattern: Pattern) -> Generator[float, None, list[tuple[int, Manifold]]]:
    """Yields its progress, and returns each connected piece with its cell.

    A boolean takes time for every triangle of the solid. So the cells are halved again and again, and the solid is
    cropped to the bounds of each half.
    """
    (vertices, triangles, numbers), (corner_starts, face_starts), (lows, highs) = _cell_meshes(solid, pattern)
    count, done, pieces = len(pattern.sites), 0, []
    waiting = [(np.arange(count), solid)]
    while waiting:
        cells, part = waiting.pop()
        if len(cells) > FEW_CELLS and part.num_tri() > FEW_TRIANGLES:
            sites = pattern.sites[cells]
            for half in np.array_split(cells[sites[:, np.ptp(sites, axis=0).argmax()].argsort()], 2):
                low, high = lows[half].min(axis=0), highs[half].max(axis=0)
                padding = PADDING * (high - low)
                waiting.append((half, part ^ Manifold.cube(high - low + 2 * padding).translate(low - padding)))
            yield done / count
            continue
        for cell in cells.tolist():
            first, faces = corner_starts[cell], slice(face_starts[cell], face_starts[cell + 1])
            walls = manifold_of(vertices[first : corner_starts[cell + 1]], triangles[faces] - first, numbers[faces])
            pieces += [(cell, piece) for piece in (part ^ walls).remove_degenerates().decompose() if piece.volume() > 0]
            done += 1
            yield done / count
    return sorted(pieces, key=lambda each: each[0])


def _cell_meshes(solid: Manifold, pattern: Pattern) -> tuple[tuple[np.ndarray, ...], ...]:
    """All in one mesh; where the vertices and the triangles of each begin; and the bounds of each."""
    box = np.reshape(solid.bounding_box(), (2, 3))
    corners = np.stack(np.meshgrid(*box.T), axis=-1).reshape(-1, 3)
    around = frames.transform(pattern.metric, np.concatenate([corners, pattern.sites]))
    padding = PADDING * np.ptp(around, axis=0).max()
    found = voronoi_cells(around[len(corners) :], around.min(axis=0) - padding, around.max(axis=0) + padding)
    vertices, (triangles, planes) = frames.transform(np.linalg.inv(pattern.metric), found.places), _fans(found)
    limits = np.arange(len(pattern.sites) + 1)
    starts = found.cells.searchsorted(limits), found.cells[triangles[:, 0]].searchsorted(limits)
    return (vertices, triangles, FIRST_PLANE + planes), starts, bounds_by(found.cells, vertices)


def _fans(found: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Triangles in order of their cells, and the plane of each. An edge joins two corners that share two planes."""
    width = found.cells.max() + 1 + WALLS
    cells, planes, nexts = found.cells.repeat(3), found.planes.ravel(), found.planes[:, [1, 2, 0]].ravel()
    sides, corner = (cells * width + planes) * width + nexts, np.arange(len(cells)) // 3
    order = sides.argsort()
    beyond = order[sides[order].searchsorted((cells * width + nexts) * width + planes).clip(max=len(order) - 1)] // 3
    _, first, face = np.unique(cells * width + planes, return_index=True, return_inverse=True)
    triangles = np.column_stack([corner[first][face], beyond, corner])
    is_whole = (triangles[:, 0] != beyond) & (triangles[:, 0] != corner)
    return triangles[is_whole], planes[is_whole]
