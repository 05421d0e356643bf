"""Finds the leaves of two shapes that may touch. A convex shape is one leaf, and large scenery has upright boxes."""

import math

from ..geometry.records import MESH, NONE, Boxes, MeshNode
from ..kernel.layout import LANES, Table
from ..kernel.primitives import any_lane, append, in_lane, lane, pop, resize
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
    maximum,
    minimum,
    select,
    splat,
    sqrt,
    squared,
    unit,
    upper,
)
from ..records.collision import PairQuery, Placed
from ..records.concave import Descent, Outlook
from .triangles import corner_at


@formula
def axes_in(axes: Mat3, other: Mat3) -> Mat3:
    return Mat3(into(axes, other.x), into(axes, other.y), into(axes, other.z))


@formula
def axes_from(axes: Mat3, local: Mat3) -> Mat3:
    return Mat3(axes @ local.x, axes @ local.y, axes @ local.z)


@kernel
def fit_leaf(shape: Placed, box: Boxes) -> None:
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


@kernel
def make_upright(box: Boxes, center: Vec3, half: Vec3) -> None:
    box.axes, box.facing, box.cone = Mat3(X_AXIS, Y_AXIS, Z_AXIS), Z_AXIS, math.pi
    box.center, box.half, box.radius = center, half + absolute(center) * 2e-7, length(half)


@entry
def make_box(shape: Placed, index: int, row: Boxes) -> None:
    """In the first lane."""
    geometry, box = shape.geometry, lane(row, 0)
    if geometry.kind == MESH:
        node = geometry.nodes[index]
        make_upright(box, (node.low + node.high) * 0.5, (node.high - node.low) * 0.5)
        box.first, box.count = node.first, node.count
        if node.count > 0 and geometry.velocities.count == 0:
            fit_leaf(shape, box)
    else:
        make_upright(box, ZERO, geometry.half + splat(geometry.rounding))
        box.first, box.count = 0, 1


@kernel
def make_children(walk: Descent, nodes: Table[MeshNode], first: int) -> None:
    """Of a branch of large scenery, two levels down."""
    for each in range(LANES):
        child = first + each // 2
        walk.children[each] = nodes[child].first + each % 2 if nodes[child].count == 0 else child
        node, box = nodes[walk.children[each]], lane(walk.spare[2], each)
        make_upright(box, (node.low + node.high) * 0.5, (node.high - node.low) * 0.5)
        if nodes[child].count > 0 and each % 2 == 1:
            box.half = splat(-HUGE)


@kernel
def set_outlook(query: PairQuery, outlook: Outlook, own: Placed, other: Placed, sign: float, span: float) -> None:
    flow, axes, offset, back = query.concave.flow, own.axes, own.origin - query.a.origin, sign * (span > 0.0)
    outlook.axes, outlook.origin = axes_in(axes, other.axes), into(axes, other.origin - own.origin)
    outlook.flow.velocity = into(axes, flow.velocity + cross(flow.spin, offset)) * (sign * span)
    outlook.flow.spin, outlook.fall = into(axes, flow.spin) * (sign * span), into(axes, query.fall) * back
    outlook.flow.shift = into(axes, flow.shift + flow.strain @ offset) * back
    outlook.flow.strain = axes_in(axes, axes_from(flow.strain, Mat3(axes.x * back, axes.y * back, axes.z * back)))


@entry
def begin_descent(query: PairQuery, span: float, padding: float, lean: float) -> None:
    """With a span of zero, the shapes are taken as they are, with no past either."""
    walk, a, b = query.concave.descent, query.a, query.b
    walk.span, walk.padding, walk.lean, walk.spare_node = span, padding, lean, NONE
    set_outlook(query, walk.outlooks[0], a, b, -1.0, span)
    set_outlook(query, walk.outlooks[1], b, a, 1.0, span)
    flow = walk.outlooks[0].flow
    walk.turn = length(flow.spin) + sqrt(
        0.5 * (squared(flow.strain.x) + squared(flow.strain.y) + squared(flow.strain.z))
    )
    if a.geometry.boxes.count == 0:
        make_box(a, 0, walk.spare[0])
    walk.stack.count, walk.loaded[0], walk.loaded[1] = 0, NONE, NONE
    append(walk.stack, 0)
    append(walk.stack, 0)


@formula
def distance_along(axes: Mat3, offset: Vec3, ahead: Vec3, behind: Vec3, fall: Vec3, extents: Vec3) -> float:
    """The most by which a box at `offset` stays clear of one that goes from `behind` to `ahead`, on one of the axes."""
    there, forth, back = into(axes, offset), into(axes, ahead), into(axes, behind)
    beyond = upper(there - upper(upper(forth, back), ZERO), lower(lower(forth, back), ZERO) - there)
    x, y, z = beyond - extents - absolute(into(axes, fall))
    return maximum(maximum(x, y), z)


@formula
def least_cosine(angle: float) -> float:
    """Never above the true one, and below −1 from π on."""
    s = angle * angle
    return 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0)))


@kernel
def distances_from(walk: Descent, outlook: Outlook, row: Boxes, other: Boxes) -> float:
    """For each lane of a row, a number that is positive if it cannot touch one box of the other shape."""
    flow, center, axes = outlook.flow, outlook.origin + outlook.axes @ other.center, axes_from(outlook.axes, other.axes)
    facing = -dot(row.facing, outlook.axes @ other.facing)
    facing = select(row.is_sheet + other.is_sheet > 0.0, maximum(facing, -facing), facing)
    turned_away = least_cosine(row.cone + (other.cone + walk.lean)) - facing
    offset = row.center - center
    spot = row.center - offset * select(row.radius < other.radius, 0.0, 1.0)
    ahead, behind = cross(flow.spin, spot) + flow.velocity, -(flow.strain @ spot + flow.shift)
    padding, turned = splat(minimum(row.radius, other.radius) * walk.turn + walk.padding), axes_in(row.axes, axes)
    spans = Mat3(absolute(turned.x), absolute(turned.y), absolute(turned.z))
    own = distance_along(row.axes, offset, ahead, behind, outlook.fall, row.half + spans @ other.half + padding)
    own = maximum(own, turned_away)
    if not any_lane(-own):
        return own + 1.0
    theirs = distance_along(axes, offset, ahead, behind, outlook.fall, into(spans, row.half) + other.half + padding)
    return maximum(own, theirs)


@entry
def next_leaves(query: PairQuery) -> bool:
    """Go on to the next two that may touch, if there are any. A node is its row times LANES, plus its lane."""
    walk, boxes_a, boxes_b = query.concave.descent, query.a.geometry.boxes, query.b.geometry.boxes
    stack = walk.stack
    while stack.count > 0:
        node_b = pop(stack)
        node_a = pop(stack)
        if boxes_b.count == 0 and walk.spare_node != node_b:
            make_box(query.b, node_b, walk.spare[1])
            walk.spare_node = node_b
        a = lane(boxes_a[node_a // LANES] if boxes_a.count > 0 else walk.spare[0], node_a % LANES)
        b = lane(boxes_b[node_b // LANES] if boxes_b.count > 0 else walk.spare[1], node_b % LANES * (boxes_b.count > 0))
        if a.count > 0 and b.count > 0:
            walk.leaves[0], walk.leaves[1], walk.leaves[2], walk.leaves[3] = a.first, a.count, b.first, b.count
            return True
        opens_a = b.count > 0 or (a.count == 0 and a.radius > b.radius)
        is_listed = not opens_a and boxes_b.count == 0
        if is_listed:
            make_children(walk, query.b.geometry.nodes, b.first)
        row = boxes_a[a.first] if opens_a else walk.spare[2] if is_listed else boxes_b[b.first]
        distances = distances_from(walk, walk.outlooks[1 - opens_a], row, b if opens_a else a)
        first, count = (a.first if opens_a else b.first) * LANES, stack.count
        resize(stack, count + 2 * LANES)
        for each in range(LANES):
            child = walk.children[each] if is_listed else first + each
            stack[count], stack[count + 1] = child if opens_a else node_a, node_b if opens_a else child
            count += 2 * (in_lane(distances, each) <= 0.0)
        stack.count = count
    return False
