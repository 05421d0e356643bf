"""Where a point lies against a mesh that physics moves."""

from ..geometry.records import SHEET
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import entry
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, into, splat, squared
from ..records.collision import Placed
from .query_tree import entry_distance, slopes_of
from .separation import nearest_on_triangle
from .tree import overlap

ASKEW = Vec3(0.3713, 0.5281, 0.7636)  # to anything modelled, so that a ray along it meets no edge


@entry
def holds_point(shape: Placed, point: Vec3, stack: Table[I32]) -> bool:
    """Whether it is in the material of a mesh, by how often a ray from it leaves and enters."""
    mesh, start, winding = shape.geometry, into(shape.axes, point - shape.origin), 0
    if mesh.boxes.count > 0:
        append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        if entry_distance(node, start, slopes_of(ASKEW), ZERO) < HUGE:
            for child in range(node.first, node.first + 2 * (node.count == 0)):
                append(stack, child)
            for index in range(node.first, node.first + node.count):
                corners = mesh.triangles[index].corners
                a, b, c = mesh.vertices[corners[0]] - start, mesh.vertices[corners[1]] - start, mesh.vertices[corners[2]] - start
                sign = 1 if dot(a, cross(b, c)) > 0.0 else -1
                least = min(sign * dot(cross(a, b), ASKEW), sign * dot(cross(b, c), ASKEW), sign * dot(cross(c, a), ASKEW))
                winding += sign * (least > 0.0 and mesh.triangles[index].traits & SHEET == 0)
    return winding > 0


@entry
def is_near_surface(shape: Placed, point: Vec3, distance: float, stack: Table[I32]) -> bool:
    mesh, center = shape.geometry, into(shape.axes, point - shape.origin)
    append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        if overlap(node.low, node.high, center - splat(distance), center + splat(distance)):
            for child in range(node.first, node.first + 2 * (node.count == 0)):
                append(stack, child)
            for index in range(node.first, node.first + node.count):
                corners = mesh.triangles[index].corners
                a, b, c = mesh.vertices[corners[0]] - center, mesh.vertices[corners[1]] - center, mesh.vertices[corners[2]] - center
                share = nearest_on_triangle(a, b, c)
                if squared(a * share.x + b * share.y + c * share.z) < distance * distance:
                    stack.count = 0
                    return True
    return False


