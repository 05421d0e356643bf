"""Rays against every shape, in closed form. Each function works in the shape's own axes, with a unit direction."""

from typing import NamedTuple

from ..geometry.records import BOX, CAPSULE, CYLINDER, HULL, MESH, NONE, PLANE, Geometry
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, X_AXIS, Y_AXIS, Z_AXIS, ZERO, Vec3, cross, dot, into, sqrt, squared, unit
from ..records.queries import Cast, QueryTree, Target
from ..tolerances import EDGE_SLACK
from .query_tree import entry_distance, push_children, slopes_of


class Span(NamedTuple):
    """The stretch of a ray that is inside a convex shape. It is empty if it ends before it begins."""

    enter: float
    leave: float
    normal: Vec3  # where it enters


@kernel
def behind_plane(span: Span, start: Vec3, direction: Vec3, normal: Vec3, offset: float) -> Span:
    height, slope = dot(start, normal) - offset, dot(direction, normal)
    if slope == 0.0:
        return Span(span.enter, -HUGE if height > 0.0 else span.leave, span.normal)
    crossing = -height / slope
    if slope > 0.0:
        return Span(span.enter, min(span.leave, crossing), span.normal)
    return Span(crossing, span.leave, normal) if crossing > span.enter else span


@kernel
def within_radius(start: Vec3, direction: Vec3, radius: float) -> Span:
    """|start + t direction| ≤ radius. It is solved from the nearest point, which keeps its digits for a far start."""
    pace = squared(direction)
    nearest = -dot(start, direction) / pace if pace > 0.0 else 0.0
    spare = radius * radius - squared(start + direction * nearest)
    if spare < 0.0:
        return Span(HUGE, -HUGE, ZERO)
    half = sqrt(spare / pace) if pace > 0.0 else HUGE
    return Span(nearest - half, nearest + half, unit(start + direction * (nearest - half)))


@kernel
def within_cylinder(start: Vec3, direction: Vec3, radius: float, half_height: float) -> Span:
    span = within_radius(Vec3(start.x, start.y, 0.0), Vec3(direction.x, direction.y, 0.0), radius)
    span = behind_plane(span, start, direction, Z_AXIS, half_height)
    return behind_plane(span, start, direction, -Z_AXIS, half_height)


@kernel
def meets(span: Span) -> bool:
    return max(span.enter, 0.0) <= span.leave


@kernel
def span_in(shape: Geometry, start: Vec3, direction: Vec3) -> Span:
    span = Span(-HUGE, HUGE, ZERO)
    if shape.kind == PLANE:
        return behind_plane(span, start, direction, Z_AXIS, 0.0)
    if shape.kind == BOX:
        for axis in (X_AXIS, Y_AXIS, Z_AXIS):
            span = behind_plane(span, start, direction, axis, dot(shape.half, axis))
            span = behind_plane(span, start, direction, -axis, dot(shape.half, axis))
        return span
    if shape.kind == HULL:
        for face in shape.faces:
            span = behind_plane(span, start, direction, face.normal, face.offset)
        return span
    if shape.kind == CYLINDER:
        return within_cylinder(start, direction, shape.half.x, shape.half.z)
    span = within_radius(start - shape.half, direction, shape.rounding)
    if shape.kind == CAPSULE:  # the first of two balls and a shaft
        shaft = within_cylinder(start, direction, shape.rounding, shape.half.z)
        for part in (within_radius(start + shape.half, direction, shape.rounding), shaft):
            if meets(part) and (part.enter < span.enter or not meets(span)):
                span = part
    return span


@kernel
def vertex_of(target: Target, index: int) -> Vec3:
    mesh = target.geometry
    return mesh.vertices[index] + (mesh.velocities[index] * target.age if mesh.velocities.count > 0 else ZERO)


@kernel
def note_hit(cast: Cast, target: Target, distance: float, normal: Vec3) -> None:
    """Of two at the same distance the lower index wins, so that the answer does not depend on the tree."""
    if distance < cast.distance or (distance == cast.distance and (cast.solid == NONE or target.body < cast.solid)):
        cast.distance, cast.solid, cast.normal = distance, target.body, normal


@kernel
def cast_at_mesh(cast: Cast, target: Target, start: Vec3, direction: Vec3, stack: Table[I32]) -> None:
    """Both sides of each triangle count (Möller and Trumbore, 1997)."""
    mesh, slopes, floor = target.geometry, slopes_of(direction), stack.count
    append(stack, 0)
    while stack.count > floor:
        node = mesh.nodes[pop(stack)]
        if entry_distance(node, start, slopes, mesh.half * EDGE_SLACK) > cast.distance:
            continue
        if node.count == 0:
            push_children(mesh.nodes, node.first, direction, stack)
        for index in range(node.first, node.first + node.count):
            corners = mesh.triangles[index].corners
            a = vertex_of(target, corners[0])
            ab, ac = vertex_of(target, corners[1]) - a, vertex_of(target, corners[2]) - a
            normal, turn = cross(ab, ac), cross(start - a, direction)
            slope = dot(direction, normal)
            if slope != 0.0:
                u, v, distance = -dot(ac, turn) / slope, dot(ab, turn) / slope, dot(a - start, normal) / slope
                if min(u, v, 1.0 - u - v) >= -EDGE_SLACK and distance >= 0.0:
                    note_hit(cast, target, distance, target.axes @ unit(normal * -slope))


@kernel
def cast_at(cast: Cast, target: Target, layers: int, stack: Table[I32]) -> None:
    if target.layers & layers == 0 or target.body == cast.ignored:
        return
    start, direction = into(target.axes, cast.start - target.origin), into(target.axes, cast.direction)
    if target.geometry.kind == MESH:
        cast_at_mesh(cast, target, start, direction, stack)
        return
    span = span_in(target.geometry, start, direction)
    if meets(span):
        note_hit(
            cast, target, max(span.enter, 0.0), target.axes @ span.normal if span.enter >= 0.0 else -cast.direction
        )


@entry
def cast_rays(tree: QueryTree, casts: Table[Cast], layers: int) -> None:
    for cast in casts:
        slopes = slopes_of(cast.direction)
        for plane in tree.planes:
            cast_at(cast, tree.targets[plane], layers, tree.stack)
        if tree.nodes.count > 0:
            append(tree.stack, 0)
        while tree.stack.count > 0:
            node = tree.nodes[pop(tree.stack)]
            if entry_distance(node, cast.start, slopes, ZERO) <= cast.distance:
                if node.count == 0:
                    push_children(tree.nodes, node.first, cast.direction, tree.stack)
                for place in range(node.first, node.first + node.count):
                    cast_at(cast, tree.targets[tree.order[place]], layers, tree.stack)
        cast.point = cast.start + cast.direction * cast.distance
