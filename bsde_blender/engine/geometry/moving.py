"""Chooses what stands for a mesh that physics moves: one hull, the hulls of a few convex parts, or its own surface."""

import numpy as np

from .concave import ConcaveMesh
from .frames import dot
from .records import SHEET
from .round_hull import RoundHull
from .shapes import Hull, Shape, TriangleMesh
from .simplify import FEW_TRIANGLES
from .topology import loose_parts, used_part
from .walls import Walls

NEGLIGIBLE_HOLLOW = 0.002  # of the longest side; a mesh with none deeper is convex
MOST_CONVEX_PARTS = 16  # each is a shape of its own, and more are slower than one tree
MOST_DEPTH_TESTS = 2_000_000  # triangles × planes at once


def deepest_hollow(corners: np.ndarray, hull: Hull) -> float:
    """How far the middle of a triangle lies inside the hull, at most."""
    middles, planes, deepest = corners.sum(axis=1) / 3, np.asarray(hull.planes, np.float64), 0.0
    for some in np.array_split(middles, 1 + len(middles) * len(planes) // MOST_DEPTH_TESTS):
        heights = sum((some[:, axis, None] * planes[:, axis] for axis in range(3)), -planes[:, 3])
        deepest = max(deepest, float(-heights.max(axis=1).min()))
    return deepest


def moving_shapes(walls: Walls, rolls: bool, keeps_cavity: bool = True) -> tuple[Shape, ...]:
    """With `rolls`, what is round to within its facets is made truly round."""
    mesh = ConcaveMesh(walls, rolls) if len(walls.triangles) > FEW_TRIANGLES else None
    simple = mesh.walls if mesh else walls
    triangles = simple.triangles if keeps_cavity else simple.outside
    hulls = _convex_parts(simple._replace(triangles=triangles)) if not walls.is_open else _flat_hull(simple)
    if not hulls:
        return (mesh or ConcaveMesh(walls, rolls),)
    return tuple((rolls and RoundHull.of(hull)) or hull for hull in hulls)


def colliding_form(mesh: TriangleMesh) -> tuple[Shape, ...]:
    """That of a `TriangleMesh` on a dynamic solid. It is made once, for all the solids that share the mesh."""
    if isinstance(mesh, ConcaveMesh):
        return (mesh,)
    if "_moving" not in vars(mesh):
        vars(mesh)["_moving"] = moving_shapes(mesh.walls, rolls=False)
    shapes: tuple[Shape, ...] = vars(mesh)["_moving"]
    return shapes


def _hull_if_convex(vertices: np.ndarray, triangles: np.ndarray, tolerance: float) -> Hull | None:
    hull = Hull(used_part(vertices, triangles)[0])
    # Most concave meshes show it in a small sample.
    for some in (triangles[:: 1 + len(triangles) // 50], triangles)[len(triangles) < 200 :]:
        if deepest_hollow(vertices[some], hull) > tolerance:
            return None
    return hull


def _convex_parts(walls: Walls) -> list[Hull]:
    vertices, triangles = walls.vertices, walls.triangles
    tolerance = NEGLIGIBLE_HOLLOW * float(np.ptp(vertices, axis=0).max())
    if whole := _hull_if_convex(vertices, triangles, tolerance):
        return [whole]
    parts = loose_parts(triangles)
    if not 1 <= parts.max() < MOST_CONVEX_PARTS or walls.mass_properties.cavity:
        return []
    hulls = [_hull_if_convex(vertices, triangles[parts == part], tolerance) for part in range(parts.max() + 1)]
    return [hull for hull in hulls if hull] if all(hulls) else []


def _flat_hull(walls: Walls) -> list[Hull]:
    """That of a sheet which fills it, as a card does and a washer does not."""
    if not (walls.traits & SHEET).all():
        return []
    hull, corners = Hull(walls.vertices[np.unique(walls.triangles)]), walls.vertices[walls.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    size, volume = float(np.ptp(walls.vertices, axis=0).max()), hull.mass_properties.volume
    thickness = 2 * volume / hull.area
    is_filled = (
        np.sqrt(dot(normals, normals)).sum() / 2 * (1 + NEGLIGIBLE_HOLLOW) >= hull.area / 2 - 2 * thickness * size
    )
    return [hull] if thickness < 2 * NEGLIGIBLE_HOLLOW * size and is_filled else []
