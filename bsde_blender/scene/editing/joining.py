"""Join puts each part where it was shown against the active object. This puts it where it starts instead."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Object
from mathutils import Matrix, Vector

from .moves import NEAR


class Outline(NamedTuple):
    """Enough of an object's points to find them among those of a joined one, and to notice that they were moved."""

    size: int
    first: tuple[float, ...] = ()
    last: tuple[float, ...] = ()

    @classmethod
    def of(cls, obj: Object) -> "Outline":
        points = points_of(obj)
        return cls(len(points), points[0].co[:3], points[-1].co[:3]) if len(points) else cls(0)


class Part(NamedTuple):
    outline: Outline
    placed: Matrix  # as Join has taken it into the space of the whole
    wanted: Matrix


def points_of(obj: Object) -> Any:
    if obj.type == "MESH":
        return obj.data.vertices
    splines = obj.data.splines if obj.type in ("CURVE", "SURFACE") else ()
    return [point for spline in splines for point in (spline.bezier_points or spline.points)]


def corrections(whole: Object, own_size: int, parts: list[Part]) -> Iterator[tuple[range, Matrix]]:
    """The points of each part, which follow the whole's own in an order of Blender's, and how they must be moved."""
    points, start = points_of(whole), own_size
    left = [part for part in parts if part.outline.size]
    while part := next((part for part in left if _lies_at(part, points, start)), None):
        left.remove(part)
        yield range(start, start + part.outline.size), part.wanted @ part.placed.inverted_safe()
        start += part.outline.size


def correct(whole: Object, found: list[tuple[range, Matrix]]) -> None:
    if whole.type == "MESH":
        import numpy as np

        blocks = whole.data.shape_keys.key_blocks if whole.data.shape_keys else ()
        for points in (whole.data.vertices, *(block.data for block in blocks)):
            places = np.empty((len(points), 3), np.float32)
            points.foreach_get("co", places.ravel())
            for rows, matrix in found:
                own = places[rows.start : rows.stop]
                own[:] = own @ np.array(matrix)[:3, :3].T + matrix.translation
            points.foreach_set("co", places.ravel())
        whole.data.update()
        return
    points = points_of(whole)
    for rows, matrix in found:
        for point in points[rows.start : rows.stop]:
            names = [name for name in ("co", "handle_left", "handle_right") if hasattr(point, name)]
            for name, place in [(name, matrix @ getattr(point, name).xyz) for name in names]:
                getattr(point, name).xyz = place


def _lies_at(part: Part, points: Any, start: int) -> bool:
    outline = part.outline
    if start + outline.size > len(points):
        return False
    ends = ((points[start], outline.first), (points[start + outline.size - 1], outline.last))
    tolerance = 10 * NEAR * (part.placed.translation.length + Vector(outline.first).length + 0.1)
    return all((point.co.xyz - part.placed @ Vector(place)).length <= tolerance for point, place in ends)
