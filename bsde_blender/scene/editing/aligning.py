"""Align Objects lines up the solids as they are shown. This lines up their starts in the same way instead."""

from itertools import product
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ..read import meshes
from .moves import NEAR, Move

SIDES = (0.0, 0.5, 1.0)  # from the low side of a box to its high one


def carry(moves: list[Move], cursor: Vector, active: int | None) -> bool:
    """False, with nothing changed, unless a setting of the tool explains the moves. `active` is a place among them."""
    ways = np.array([np.subtract(move.obj.location[:], move.local.location) for move in moves])
    axes = ways.any(axis=0)
    for by_vertices in (True, False) if axes.any() else ():
        points = [_points(move.obj, by_vertices) for move in moves]
        shown = np.array([_box(own, move.shown) for own, move in zip(points, moves, strict=True)])
        starts = np.array([_box(own, move.start) for own, move in zip(points, moves, strict=True)])
        tolerance = NEAR * max(np.abs(shown).max(), 0.1)
        for side, target in product(SIDES, ("ACTIVE", "SELECTION", "CURSOR", "ORIGIN")[active is None :]):
            if np.abs(_ways(shown, side, target, cursor, active) - ways)[:, axes].max() <= tolerance:
                for move, way in zip(moves, _ways(starts, side, target, cursor, active), strict=True):
                    move.obj.location = (move.local.location + way * axes).tolist()
                return True
    return False


def _ways(boxes: np.ndarray, side: float, target: str, cursor: Vector, active: int | None) -> np.ndarray:
    low, high = boxes[:, 0], boxes[:, 1]
    marks = low + side * (high - low)
    goals: dict[str, Any] = {"SELECTION": (low.min(axis=0) + high.max(axis=0)) / 2, "CURSOR": cursor[:], "ORIGIN": 0}
    return (marks[active] if target == "ACTIVE" else goals[target]) - marks


def _points(obj: Object, by_vertices: bool) -> np.ndarray:
    if by_vertices and obj.type == "MESH":
        mesh = meshes.read_evaluated(obj.evaluated_get(bpy.context.view_layer.depsgraph))
        if len(mesh.vertices):
            return mesh.vertices
    return np.array(obj.bound_box)


def _box(points: np.ndarray, matrix: Matrix) -> np.ndarray:
    placed = points @ np.array(matrix)[:3, :3].T + matrix.translation[:]
    return np.array([placed.min(axis=0), placed.max(axis=0)])
