"""Finds the leaves of two shapes that may touch. A convex shape is one leaf, and scenery has only upright boxes."""

import math

from ..geometry.records import MESH, NONE, MeshBox
from ..kernel.primitives import append, pop
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Mat3,
    Vec3,
    absolute,
    cross,
    dot,
    into,
    length,
    lower,
    shortened,
    splat,
    squared,
    unit,
    upper,
)
from ..records.collision import PairQuery, Placed
from ..records.concave import Descent, Flow
from .triangles import corner_at


@formula
def axes_in(axes: Mat3, other: Mat3) -> Mat3:
    return Mat3(into(axes, other.x), into(axes, other.y), into(axes, other.z))


@formula
def axes_from(axes: Mat3, local: Mat3) -> Mat3:
    return Mat3(axes @ local.x, axes @ local.y, axes @ local.z)


@kernel
def shift_at(flow: Flow, offset: Vec3, most: float) -> Vec3:
    shift = flow.shift + flow.strain @ offset
    return shift if squared(shift) <= most * most else shortened(shift, most)


@kernel
def fit_leaf(shape: Placed, box: MeshBox) -> None:
    """Turn it to its first triangle. That of a slanted wall would otherwise hold all that is near."""
    corners = shape.geometry.triangles[box.first].corners
    start = corner_at(shape, corners[0])
    x = unit(corner_at(shape, corners[1]) - start)
    z = unit(cross(x, corner_at(shape, corners[2]) - start))
    if squared(z) > 0.5:
        axes, low, high = Mat3(x, cross(z, x), z), splat(HUGE), splat(-HUGE)
        for index in range(box.first, box.first + box.count):
            for corner in shape.geometry.triangles[index].corners:
                point = into(axes, corner_at(shape, corner))
                low, high = lower(low, point), upper(high, point)
        box.axes, box.center = axes, axes @ ((low + high) * 0.5)
        box.half = (high - low) * 0.5 + splat(1e-6 * (length(box.center) + length(high - low)))


@entry
def make_box(shape: Placed, index: int, box: MeshBox) -> None:
    geometry = shape.geometry
    box.axes, box.cone, box.is_sheet = Mat3(X_AXIS, Y_AXIS, Z_AXIS), math.pi, True
    if geometry.kind == MESH:
        node = geometry.nodes[index]
        box.center, box.first, box.count = (node.low + node.high) * 0.5, node.first, node.count
        box.half = (node.high - node.low) * 0.5 + absolute(box.center) * 2e-7
        if node.count > 0 and geometry.velocities.count == 0:
            fit_leaf(shape, box)
    else:
        box.center, box.half, box.first, box.count = ZERO, geometry.half + splat(geometry.rounding), 0, 1
    box.radius = length(box.half)


@entry
def begin_descent(query: PairQuery, span: float, padding: float, lean: float) -> None:
    """With a span of zero, the shapes are taken as they are, with no past either."""
    walk, flow, a, b = query.concave.descent, query.concave.flow, query.a, query.b
    walk.axes, walk.origin = axes_in(a.axes, b.axes), into(a.axes, b.origin - a.origin)
    walk.span, walk.padding, walk.lean, walk.spare_node = span, padding, lean, NONE
    own, moves = walk.flow, 1.0 * (span > 0.0)
    own.velocity, own.spin = into(a.axes, flow.velocity) * span, into(a.axes, flow.spin) * span
    own.shift, walk.fall = into(a.axes, flow.shift) * moves, into(a.axes, query.fall) * moves
    own.strain = axes_in(a.axes, axes_from(flow.strain, Mat3(a.axes.x * moves, a.axes.y * moves, a.axes.z * moves)))
    walk.turn = length(own.spin) + math.sqrt(0.5 * (squared(own.strain.x) + squared(own.strain.y) + squared(own.strain.z)))
    if a.geometry.boxes.count == 0:
        make_box(a, 0, walk.spare[0])
    walk.stack.count = 0
    append(walk.stack, 0)
    append(walk.stack, 0)


@formula
def are_apart(axes: Mat3, offset: Vec3, ahead: Vec3, behind: Vec3, fall: Vec3, extents: Vec3) -> bool:
    """Along one of the axes, all the way from `behind` to `ahead`. `offset` leads to B, and the path is A's."""
    there, forth, back = into(axes, offset), into(axes, ahead), into(axes, behind)
    reach = extents + absolute(into(axes, fall))
    over, under = there - upper(upper(forth, back), ZERO) - reach, lower(lower(forth, back), ZERO) - there - reach
    beyond = upper(over, under)
    return (beyond.x > 0.0) | (beyond.y > 0.0) | (beyond.z > 0.0)


@formula
def least_cosine(angle: float) -> float:
    """Never above the true one, and below −1 from π on."""
    s = angle * angle
    return 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0)))


@kernel
def boxes_meet(walk: Descent, a: MeshBox, b: MeshBox) -> bool:
    z = walk.axes @ b.axes.z
    facing = abs(dot(a.axes.z, z)) if a.is_sheet | b.is_sheet else -dot(a.axes.z, z)
    if facing < least_cosine(a.cone + b.cone + walk.lean):
        return False
    center, axes = walk.origin + walk.axes @ b.center, Mat3(walk.axes @ b.axes.x, walk.axes @ b.axes.y, z)
    spot, radius = (a.center, a.radius) if a.radius < b.radius else (center, b.radius)
    ahead, behind = walk.flow.velocity + cross(walk.flow.spin, spot), -shift_at(walk.flow, spot, walk.most_shift)
    padding, turned = splat(walk.padding + walk.turn * radius), axes_in(a.axes, axes)
    spans = Mat3(absolute(turned.x), absolute(turned.y), absolute(turned.z))
    if are_apart(a.axes, center - a.center, ahead, behind, walk.fall, a.half + spans @ b.half + padding):
        return False
    return not are_apart(axes, center - a.center, ahead, behind, walk.fall, b.half + into(spans, a.half) + padding)


@entry
def next_leaves(query: PairQuery) -> bool:
    """Go on to the next two that may touch. False if there are no more."""
    walk, boxes_a, boxes_b = query.concave.descent, query.a.geometry.boxes, query.b.geometry.boxes
    stack = walk.stack
    while stack.count > 0:
        node_b = pop(stack)
        node_a = pop(stack)
        while True:
            if boxes_b.count == 0 and walk.spare_node != node_b:
                make_box(query.b, node_b, walk.spare[1])
                walk.spare_node = node_b
            a = boxes_a[node_a] if boxes_a.count > 0 else walk.spare[0]
            b = boxes_b[node_b] if boxes_b.count > 0 else walk.spare[1]
            if not boxes_meet(walk, a, b):
                break
            if a.count > 0 and b.count > 0:
                walk.leaves[0], walk.leaves[1], walk.leaves[2], walk.leaves[3] = a.first, a.count, b.first, b.count
                return True
            if b.count > 0 or (a.count == 0 and a.radius > b.radius):
                node_a = a.first
                append(stack, node_a + 1)
                append(stack, node_b)
            else:
                node_b = b.first
                append(stack, node_a)
                append(stack, node_b + 1)
    return False
