"""Where a point lies against a mesh that physics moves."""

from ..geometry.records import ASKEW, SHEET
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import entry
from ..kernel.vectors import HUGE, ZERO, Vec3, across, cross, dot, into, length, splat, squared
from ..records.collision import Placed
from .query_tree import entry_distance, slopes_of
from .separation import nearest_on_triangle
from .tree import overlap

SLANT = 0.25  # the tangent of the most that a facet is turned from the round surface that it stands for


@entry
def holds_point(shape: Placed, point: Vec3, stack: Table[I32]) -> bool:
    """Whether it is in the material of a mesh, by how often a ray from it leaves and enters."""
    mesh, start, winding = shape.geometry, into(shape.axes, point - shape.origin), 0
    if mesh.is_concave:
        append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        if entry_distance(node, start, slopes_of(ASKEW), ZERO) < HUGE:
            for child in range(node.first, node.first + 2 * (node.count == 0)):
                append(stack, child)
            for index in range(node.first, node.first + node.count):
                corners = mesh.triangles[index].corners
                a, b, c = (
                    mesh.vertices[corners[0]] - start,
                    mesh.vertices[corners[1]] - start,
                    mesh.vertices[corners[2]] - start,
                )
                sign = 1 if dot(a, cross(b, c)) > 0.0 else -1
                least = min(
                    sign * dot(cross(a, b), ASKEW), sign * dot(cross(b, c), ASKEW), sign * dot(cross(c, a), ASKEW)
                )
                winding += sign * (least > 0.0 and mesh.triangles[index].traits & SHEET == 0)
    return winding > 0


@entry
def is_on_surface(shape: Placed, point: Vec3, normal: Vec3, aside: float, stack: Table[I32]) -> bool:
    """Whether a point of the hull has the mesh within `aside`, or straight under or over it within the hull's error."""
    mesh, center, up = shape.geometry, into(shape.axes, point - shape.origin), into(shape.axes, normal)
    distance = aside + mesh.hull_error
    append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        if overlap(node.low, node.high, center - splat(distance), center + splat(distance)):
            for child in range(node.first, node.first + 2 * (node.count == 0)):
                append(stack, child)
            for index in range(node.first, node.first + node.count):
                corners = mesh.triangles[index].corners
                a, b, c = (
                    mesh.vertices[corners[0]] - center,
                    mesh.vertices[corners[1]] - center,
                    mesh.vertices[corners[2]] - center,
                )
                share = nearest_on_triangle(a, b, c)
                way = a * share.x + b * share.y + c * share.z
                if squared(way) < distance * distance and length(across(way, up)) < aside + SLANT * abs(dot(way, up)):
                    stack.count = 0
                    return True
    return False
