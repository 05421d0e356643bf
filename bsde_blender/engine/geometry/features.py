"""Marks the corners and edges of a mesh that can be the first to touch something, and lists each vertex's edges.

Each belongs to just one of its triangles, so that it is tested once (Curtis, Tamstorf and Manocha, 2008).
"""

from typing import Any

import numpy as np

from ..kernel.layout import I32, Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import Vec3, across, cross, dot, length, unit
from .records import CORNER, EDGE, NONE, SHEET, Triangle

FLAT = 1e-4  # radians; an edge that bends less is rounding error


@kernel
def owns_edge(triangle: Triangle, side: int) -> bool:
    return triangle.beyond[side] == NONE or triangle.corners[(side + 2) % 3] <= triangle.beyond[side]


@kernel
def stands_out(vertices: Table[Vec3], triangle: Triangle, side: int) -> bool:
    if triangle.beyond[side] == NONE:
        return True
    start = vertices[triangle.corners[side]]
    along = unit(vertices[triangle.corners[(side + 1) % 3]] - start)
    inward = unit(across(vertices[triangle.corners[(side + 2) % 3]] - start, along))
    onward = across(vertices[triangle.beyond[side]] - start, along)
    fall = -dot(onward, cross(along, inward))
    return (abs(fall) if triangle.traits & SHEET else fall) > FLAT * length(onward) or dot(onward, inward) > 0.0 <= fall


@entry
def mark_features(
    vertices: Table[Vec3],
    triangles: Table[Triangle],
    fans: Table[I32],
    spokes: Table[I32],
    ridges: Table[I32],
    deforms: bool,
) -> int:
    """Returns the number of spokes. `fans` and `ridges` start at zero, and `ridges` is scratch."""
    for triangle in triangles:
        triangle.traits &= ~(7 * CORNER | 7 * EDGE)
        for side in range(3):
            if owns_edge(triangle, side):
                is_ridge = deforms or stands_out(vertices, triangle, side)
                triangle.traits |= (EDGE << side) * is_ridge
                for end in (triangle.corners[side], triangle.corners[(side + 1) % 3]):
                    fans[end] += 1
                    ridges[end] += is_ridge
    for index in range(1, fans.count):
        fans[index] += fans[index - 1]
    for triangle in triangles:
        for side in range(3):
            tail, head = triangle.corners[side], triangle.corners[(side + 1) % 3]
            if owns_edge(triangle, side):
                fans[tail], fans[head] = fans[tail] - 1, fans[head] - 1
                spokes[fans[tail]], spokes[fans[head]] = head, tail
            # The point of a solid has three ridges at least, and the corner of a sheet two.
            if ridges[tail] >= (2 if triangle.traits & SHEET else 3):
                triangle.traits, ridges[tail] = triangle.traits | CORNER << side, 0
    return fans[fans.count - 1]


def feature_tables(vertices: Any, triangles: Any, deforms: bool = False) -> dict[str, Any]:
    """Also sets the traits of the triangles."""
    fans: Any = np.zeros(len(vertices) + 1, np.int32)
    spokes: Any = np.empty(6 * len(triangles), np.int32)
    count = mark_features(vertices, triangles, fans, spokes, np.zeros_like(fans), deforms)
    return {"fans": fans, "spokes": spokes[:count].copy()}
