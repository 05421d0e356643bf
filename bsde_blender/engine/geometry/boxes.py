"""The tree by which a mesh meets a moving one: turned boxes (Gottschalk and others, 1996) with cones of normals.

Two surfaces can touch only where they face each other, so the cones rule out most of what is merely near, such as the
far side of a thin wall (Johnson and Cohen, 2001).
"""

import math
from typing import Any

import numpy as np

from ..kernel.layout import I32, LANES, Record, Table, dtype_of
from ..kernel.primitives import lane, local
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    IDENTITY,
    NO_INERTIA,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Mat3,
    Symmetric,
    Vec3,
    across,
    arctangent,
    component,
    cross,
    dot,
    into,
    length,
    lower,
    outer,
    perpendicular,
    rotate,
    splat,
    sqrt,
    squared,
    turned,
    unit,
    upper,
)
from .mesh import LEAF_TRIANGLES, Swap
from .records import CORNER, EDGE, NONE, SHEET, Boxes, Geometry, MeshNode, Triangle

SMALL_NODE = 8  # triangles; its box may also lie along one of their edges
PADDING = 1e-6  # of the mesh's reach, for float32


class MeshBox(Record):
    """A node of the tree of two branches, from which the rows of `Boxes` are made."""

    axes: Mat3
    center: Vec3
    half: Vec3
    facing: Vec3
    cone: float
    is_sheet: bool
    start: int  # of its triangles
    stop: int


@kernel
def area_vector(vertices: Table[Vec3], triangle: Triangle) -> Vec3:
    """Doubled."""
    a = vertices[triangle.corners[0]]
    return cross(vertices[triangle.corners[1]] - a, vertices[triangle.corners[2]] - a)


@kernel
def middle_of(vertices: Table[Vec3], triangle: Triangle) -> Vec3:
    """Of the longest edge, which the two halves of a quad share."""
    a, b, c = vertices[triangle.corners[0]], vertices[triangle.corners[1]], vertices[triangle.corners[2]]
    if squared(b - a) >= max(squared(c - b), squared(a - c)):
        return (a + b) * 0.5
    return (b + c) * 0.5 if squared(c - b) >= squared(a - c) else (a + c) * 0.5


@kernel
def split(vertices: Table[Vec3], triangles: Table[Triangle], node: MeshNode) -> int:
    """Part the triangles at the mean of the coordinate that varies most. Returns the number in the first half."""
    mean, squares = ZERO, NO_INERTIA
    for index in range(node.first, node.first + node.count):
        middle = middle_of(vertices, triangles[index])
        mean, squares = mean + middle / node.count, squares + outer(middle) * (1.0 / node.count)
    spread = squares + outer(mean) * -1.0
    axis = 0 if spread.xx >= max(spread.yy, spread.zz) else 1 if spread.yy >= spread.zz else 2
    spare, half = local(Swap), 0
    for index in range(node.first, node.first + node.count):
        own = triangles[index]
        if component(middle_of(vertices, own) - mean, axis) < 0.0:
            spare.triangle = own
            triangles[index] = triangles[node.first + half]
            triangles[node.first + half] = spare.triangle
            half += 1
    return half if 0 < half < node.count else node.count // 2


@entry
def divide_mesh(vertices: Table[Vec3], triangles: Table[Triangle], nodes: Table[MeshNode]) -> int:
    """Reorders the triangles, and returns the number of nodes used. Their bounds are left to be fitted."""
    nodes[0].first, nodes[0].count = 0, triangles.count
    used, index = 1, 0
    while index < used:
        node, index = nodes[index], index + 1
        if node.count > LEAF_TRIANGLES:
            half = split(vertices, triangles, node)
            nodes[used].first, nodes[used].count = node.first, half
            nodes[used + 1].first, nodes[used + 1].count = node.first + half, node.count - half
            node.first, node.count, used = used, 0, used + 2
    return used


@kernel
def longest_across(spread: Symmetric, z: Vec3) -> Vec3:
    """The principal direction in the plane across z."""
    u = perpendicular(z)
    v = cross(z, u)
    uu, uv, vv = dot(u, spread @ u), dot(u, spread @ v), dot(v, spread @ v)
    most = 0.5 * (uu + vv) + sqrt(0.25 * (uu - vv) * (uu - vv) + uv * uv)
    way = unit(u * (most - vv) + v * uv if uu > vv else u * uv + v * (most - uu))
    return way if squared(way) > 0.5 else u


@entry
def try_axes(mesh: Geometry, box: MeshBox, start: int, stop: int, z: Vec3, x: Vec3) -> None:
    """Keep the box along these, if it has the smaller surface."""
    axes, low, high = Mat3(x, cross(z, x), z), splat(HUGE), splat(-HUGE)
    for index in range(start, stop):
        for corner in mesh.triangles[index].corners:
            point = into(axes, mesh.vertices[corner])
            low, high = lower(low, point), upper(high, point)
    half, old = (high - low) * 0.5 + splat(PADDING * mesh.reach), box.half
    if half.x * half.y + half.z * (half.x + half.y) < old.x * old.y + old.z * (old.x + old.y):
        box.axes, box.center, box.half = axes, axes @ ((low + high) * 0.5), half


@kernel
def fit_box(mesh: Geometry, box: MeshBox, start: int, stop: int) -> None:
    """Z is the mean normal, if there is one to speak of."""
    area, facing, mean, spread = 0.0, ZERO, ZERO, NO_INERTIA
    origin = mesh.vertices[mesh.triangles[start].corners[0]]
    for index in range(start, stop):
        corners, normal = mesh.triangles[index].corners, area_vector(mesh.vertices, mesh.triangles[index])
        a, b, c = (
            mesh.vertices[corners[0]] - origin,
            mesh.vertices[corners[1]] - origin,
            mesh.vertices[corners[2]] - origin,
        )
        area, facing, mean = area + length(normal), facing + normal, mean + (a + b + c) * (length(normal) / 3.0)
        spread = spread + (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (length(normal) / 12.0)
    spread, box.half = spread + outer(mean) * (-1.0 / area), splat(HUGE)
    z = unit(facing) if length(facing) > PADDING * area else Z_AXIS
    try_axes(mesh, box, start, stop, z, longest_across(spread, z))
    if length(facing) < 0.3 * area:
        try_axes(mesh, box, start, stop, Z_AXIS, X_AXIS)
        longest = longest_across(spread, cross(z, longest_across(spread, z)))
        for _ in range(8):
            longest = unit(spread @ (longest + Y_AXIS * PADDING))
        try_axes(mesh, box, start, stop, cross(longest, longest_across(spread, longest)), longest)
    for side in range(3 * (stop - start <= SMALL_NODE)):
        corners = mesh.triangles[start].corners
        along = unit(across(mesh.vertices[corners[(side + 1) % 3]] - mesh.vertices[corners[side]], z))
        if squared(along) > 0.5:
            try_axes(mesh, box, start, stop, z, along)


@entry
def widen_cone(box: MeshBox, direction: Vec3, angle: float) -> None:
    """To the narrowest cone that holds it and another."""
    between = arctangent(length(cross(box.facing, direction)), dot(box.facing, direction))
    if box.cone < 0.0 or box.cone + between <= angle:
        box.facing, box.cone = direction, angle
    elif angle + between > box.cone:
        wider = 0.5 * (box.cone + between + angle)
        # The new axis is placed only roughly, so both cones are measured from it again.
        facing = rotate(turned(IDENTITY, unit(cross(box.facing, direction)) * (0.5 * (wider - box.cone))), box.facing)
        facing = unit(rotate(turned(IDENTITY, unit(cross(box.facing, direction)) * (0.5 * (wider - box.cone))), facing))
        old = box.cone + arctangent(length(cross(facing, box.facing)), dot(facing, box.facing))
        box.facing, box.cone = (
            facing,
            max(old, angle + arctangent(length(cross(facing, direction)), dot(facing, direction))),
        )


@kernel
def fit_leaf_cones(mesh: Geometry, boxes: Table[MeshBox], leaves: Table[I32]) -> None:
    """Of all the faces at a leaf's own corners and edges. `leaves` is scratch, with NONE for each vertex."""
    for index in range(mesh.nodes.count):
        box = boxes[index]
        for each in range(box.start, box.start + mesh.nodes[index].count):
            triangle = mesh.triangles[each]
            box.is_sheet |= triangle.traits & SHEET != 0
            widen_cone(box, unit(area_vector(mesh.vertices, triangle)), 0.0)
            for side in range(3):
                start, end = mesh.vertices[triangle.corners[side]], mesh.vertices[triangle.corners[(side + 1) % 3]]
                if triangle.traits & CORNER << side:
                    leaves[triangle.corners[side]] = index
                if triangle.traits & EDGE << side and triangle.beyond[side] != NONE:
                    widen_cone(box, unit(cross(mesh.vertices[triangle.beyond[side]] - start, end - start)), 0.0)
                elif triangle.traits & EDGE << side:
                    box.cone = math.pi
    for triangle in mesh.triangles:
        for side in range(3):
            if leaves[triangle.corners[side]] != NONE:
                normal, is_rim = unit(area_vector(mesh.vertices, triangle)), triangle.beyond[side] == NONE
                widen_cone(boxes[leaves[triangle.corners[side]]], normal, math.pi * is_rim)


@kernel
def fit_boxes(mesh: Geometry, boxes: Table[MeshBox], leaves: Table[I32]) -> None:
    """Children follow their parents."""
    for index in range(mesh.nodes.count - 1, -1, -1):
        node, box = mesh.nodes[index], boxes[index]
        box.start = node.first if node.count > 0 else boxes[node.first].start
        box.stop, box.cone = node.first + node.count if node.count > 0 else boxes[node.first + 1].stop, -1.0
        fit_box(mesh, box, box.start, box.stop)
    fit_leaf_cones(mesh, boxes, leaves)
    for index in range(mesh.nodes.count - 1, -1, -1):
        node, box = mesh.nodes[index], boxes[index]
        if node.count > 0 and box.cone > 0.5 * math.pi:  # so wide a cone need not hold what lies between its normals
            box.cone = math.pi
        for child in range(node.first, node.first + 2 * (node.count == 0)):
            widen_cone(box, boxes[child].facing, boxes[child].cone)
            box.is_sheet |= boxes[child].is_sheet


@kernel
def gather_children(mesh: Geometry, boxes: Table[MeshBox], sources: Table[I32], row: int, node: int) -> None:
    """Its two children, of which the largest are replaced by their own until the row is full."""
    first = row * LANES
    sources[first], sources[first + 1] = mesh.nodes[node].first, mesh.nodes[node].first + 1
    for count in range(2, LANES):
        best, largest = NONE, 0.0
        for place in range(first, first + count):
            if mesh.nodes[sources[place]].count == 0 and squared(boxes[sources[place]].half) > largest:
                best, largest = place, squared(boxes[sources[place]].half)
        if best == NONE:
            return
        sources[best], sources[first + count] = mesh.nodes[sources[best]].first, mesh.nodes[sources[best]].first + 1


@entry
def make_boxes(
    mesh: Geometry, boxes: Table[MeshBox], leaves: Table[I32], sources: Table[I32], rows: Table[Boxes]
) -> int:
    """Returns the number of rows. `sources` is scratch for the node of each lane, and starts as NONE."""
    fit_boxes(mesh, boxes, leaves)
    sources[0], used, place = 0, 1, 0
    while place < used * LANES:
        own, source, place = lane(rows[place // LANES], place % LANES), sources[place], place + 1
        if source == NONE:
            own.axes, own.half = Mat3(X_AXIS, Y_AXIS, Z_AXIS), splat(-HUGE)
            continue
        box, node = boxes[source], mesh.nodes[source]
        own.axes, own.center, own.half, own.radius = box.axes, box.center, box.half, length(box.half)
        own.facing, own.cone, own.is_sheet = box.facing, min(box.cone, math.pi), 1.0 * box.is_sheet
        own.first, own.count = node.first if node.count > 0 else used, node.count
        if node.count == 0:
            gather_children(mesh, boxes, sources, used, source)
            used += 1
    return used


def boxes_of(geometry: Any) -> Any:
    """Of a mesh whose other tables are in place."""
    nodes, vertices = (int(geometry[name]["count"]) for name in ("nodes", "vertices"))
    rows = np.zeros(nodes // 2 + 1, dtype_of(Boxes))
    scratch: Any = (
        np.zeros(nodes, dtype_of(MeshBox)),
        *(np.full(n, NONE, np.int32) for n in (vertices, LANES * len(rows))),
    )
    return rows[: make_boxes(geometry, *scratch, rows)].copy()  # type: ignore[call-arg]
