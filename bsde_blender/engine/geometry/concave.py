"""The shape of a concave mesh that physics moves: its own surface, and the hull around it."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from ..kernel.layout import dtype_of
from ..kernel.vectors import Vec3
from . import frames
from .boxes import boxes_of, divide_mesh
from .features import feature_tables
from .mass import stretched_mass
from .mesh import has_area, linked_triangles, refit_mesh
from .records import NONE, SHEET, MeshNode
from .round_hull import RoundHull
from .roundness import is_turned
from .shapes import Hull, Shape, TriangleMesh
from .simplify import simplified
from .topology import used_part
from .walls import USUAL_WALL, Walls

HULL_TABLES = ("faces", "outline", "vertex_forms", "face_forms", "sectors", "profile")
HULL_NUMBERS = ("reach", "inside", "rolling_radius", "axis", "facet")
HULL_SHARE = 0.4  # a thin-walled thing is given at least this share of its hull's size; see tolerances.py


class ConcaveMesh(TriangleMesh):
    """Its geometry is also that of its hull, whose vertices come first. `rolls` lets that hull be a round one."""

    def __init__(self, walls: Walls, rolls: bool = False) -> None:
        vertices, triangles, traits, self.mass_properties = walls
        self.rolls = rolls
        triangles, kept = simplified(vertices, triangles, _thickness(walls))
        usable = has_area(vertices, triangles)
        if not usable.any():
            raise ValueError("triangles must have some area")
        points, corners = used_part(vertices, triangles[usable])
        linked = linked_triangles(corners, traits[kept][usable])
        nodes = np.zeros(2 * len(linked), dtype_of(MeshNode))
        count = divide_mesh(points, linked, nodes)  # type: ignore[arg-type]
        self._build(points, linked, nodes[:count].copy())

    def _build(self, points: np.ndarray, linked: Any, nodes: Any) -> None:
        hull = Hull(points)
        hull = (self.rolls and RoundHull.of(hull)) or hull
        self._place(np.array(hull.center), hull.geometry["half"], points - hull.center, linked["corners"].copy())
        shift, triangles = len(hull.vertices), linked.copy()
        triangles["corners"] += shift
        triangles["beyond"] += shift * (linked["beyond"] != NONE)
        vertices = np.concatenate([hull.vertices, points]) - hull.center
        tables = {name: hull._borrowed[name] for name in HULL_TABLES if name in hull._borrowed}
        tables |= feature_tables(vertices, triangles)
        self._attach(vertices=vertices, triangles=triangles, nodes=nodes, **tables)
        refit_mesh(self.geometry, 0.0)
        self.geometry["half"] = np.maximum(self.geometry["half"], hull.geometry["half"])
        for name in HULL_NUMBERS:
            self.geometry[name] = hull.geometry[name]
        self.geometry["reach"] = max(hull.reach, frames.length(vertices).max())
        self._attach(**self._borrowed, boxes=boxes_of(self.geometry))
        self.geometry["is_concave"] = True
        self.geometry["is_closed"] = not (triangles["traits"] & SHEET).any()
        self.geometry["is_turned"] = isinstance(hull, RoundHull) and is_turned(
            points - hull.mass_properties.center, hull.geometry["axis"]
        )
        self.geometry["thickness"] = 2 * self.mass_properties.volume / self.area
        self.geometry["hull_error"] = hull.geometry["hull_error"]
        self.least_size = HULL_SHARE * 6 * hull.mass_properties.volume / hull.area

    @cached_property
    def walls(self) -> Walls:
        return Walls(self.vertices, self.triangles, self._borrowed["triangles"]["traits"], self.mass_properties)

    @cached_property
    def hull(self) -> Hull:
        return Hull(self.vertices)

    def scaled(self, factors: Vec3) -> Shape:
        return self.stretched(np.diag(factors))

    def stretched(self, matrix: np.ndarray) -> "ConcaveMesh":
        """It keeps the triangles and the order of the tree, which took most of the time."""
        other: ConcaveMesh = object.__new__(ConcaveMesh)
        other.rolls, linked = self.rolls, copy.copy(self._borrowed["triangles"])
        linked["beyond"] -= (linked["corners"] - self.triangles)[0, 0] * (linked["beyond"] != NONE)
        linked["corners"] = self.triangles
        if frames.dot(matrix[0], frames.cross(matrix[1], matrix[2])) < 0:
            linked["corners"], linked["beyond"] = self.triangles[:, ::-1], linked["beyond"][:, [1, 0, 2]]
        other.mass_properties = stretched_mass(self.mass_properties, matrix)
        other._build(frames.transform(matrix, self.vertices), linked, self._borrowed["nodes"].copy())
        return other


def _thickness(walls: Walls) -> float:
    corners = walls.vertices[walls.triangles]
    doubled_area = frames.length(frames.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).sum()
    mean: float = 4 * walls.mass_properties.volume / doubled_area
    return max(mean, USUAL_WALL * float(np.ptp(walls.vertices, axis=0).max())) if walls.is_open else mean
