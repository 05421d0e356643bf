"""A tree of boxes over all shapes as they are now, for queries. It is built anew after any change of the world."""

from ..geometry.records import NONE, PLANE, Geometry, MeshNode
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, push, release
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    Mat3,
    Vec3,
    absolute,
    axes_of,
    component,
    compose,
    lower,
    rotate,
    select,
    splat,
    upper,
)
from ..records.queries import Loose, QueryTree
from ..records.state import State

LEAF_TARGETS = 2
OUTWARDS = 1e-6  # of a coordinate, so that rounding a box to float32 never shrinks it
STEEPEST = 1e30  # stands for the inverse of zero in a direction


@formula
def box_around(axes: Mat3, half: Vec3) -> Vec3:
    """The half extents of the upright box around a turned one."""
    return absolute(axes.x) * half.x + absolute(axes.y) * half.y + absolute(axes.z) * half.z


@formula
def inverse_of(part: float) -> float:
    return 1.0 / select(part * part * STEEPEST > 1.0 / STEEPEST, part, 1.0 / STEEPEST)


@formula
def slopes_of(direction: Vec3) -> Vec3:
    return Vec3(inverse_of(direction.x), inverse_of(direction.y), inverse_of(direction.z))


@kernel
def entry_distance(node: MeshNode, start: Vec3, slopes: Vec3, half: Vec3) -> float:
    """Where a box that moves from `start` first meets the node, by the slab method; HUGE if it never does."""
    low, high = node.low - half - start, node.high + half - start
    a = Vec3(low.x * slopes.x, low.y * slopes.y, low.z * slopes.z)
    b = Vec3(high.x * slopes.x, high.y * slopes.y, high.z * slopes.z)
    near, far = lower(a, b), upper(a, b)
    enter = max(near.x, near.y, near.z, 0.0)
    return enter if enter <= min(far.x, far.y, far.z) else HUGE


@kernel
def push_children(nodes: Table[MeshNode], first: int, direction: Vec3, stack: Table[I32]) -> None:
    """The one that comes first along the direction goes on top."""
    apart = nodes[first].low + nodes[first].high - nodes[first + 1].low - nodes[first + 1].high
    ahead = apart.x * direction.x + apart.y * direction.y + apart.z * direction.z > 0.0
    append(stack, first + 1 - ahead)
    append(stack, first + ahead)


@kernel
def add_target(state: State, tree: QueryTree, geometry: Geometry, index: int) -> None:
    body = state.bodies[index]
    if not body.present:
        return
    append(tree.planes if geometry.kind == PLANE else tree.order, tree.targets.count)
    target = push(tree.targets)
    target.geometry, target.body, target.layers = geometry, index, body.layers
    target.origin = body.position + rotate(body.rotation, geometry.center - body.mass_offset)
    target.axes = axes_of(compose(body.rotation, geometry.rotation))
    target.age = min(state.clock - geometry.epoch, geometry.duration)
    half = lower(box_around(target.axes, geometry.half), splat(geometry.reach)) + splat(geometry.rounding)
    half += (absolute(target.origin) + half) * OUTWARDS
    target.low, target.high = target.origin - half, target.origin + half
    append(tree.centers, target.origin)


@kernel
def split(tree: QueryTree, start: int, stop: int) -> int:
    """Sort these targets to the two sides of the middle of their widest spread. Returns where the second begins."""
    low, high = splat(HUGE), splat(-HUGE)
    for place in range(start, stop):
        low, high = lower(low, tree.centers[tree.order[place]]), upper(high, tree.centers[tree.order[place]])
    spread = high - low
    axis = 0 if spread.x >= max(spread.y, spread.z) else 1 if spread.y >= spread.z else 2
    middle, second = component(low + high, axis) * 0.5, start
    for place in range(start, stop):
        target = tree.order[place]
        tree.order[place], tree.order[second] = tree.order[second], target
        second += component(tree.centers[target], axis) < middle
    return second if start < second < stop else (start + stop) // 2


@kernel
def add_node(tree: QueryTree, start: int, stop: int) -> None:
    node = push(tree.nodes)
    node.first, node.count = start, stop - start


@entry
def build_query_tree(state: State, tree: QueryTree, loose: Table[Loose]) -> None:
    tree.targets.count = tree.planes.count = tree.order.count = tree.centers.count = tree.nodes.count = 0
    for index in range(state.bodies.count):
        shape = state.bodies[index].first_shape if state.bodies[index].present else NONE
        while shape != NONE:
            add_target(state, tree, state.colliders[shape].geometry, index)
            shape = state.colliders[shape].next
    for each in loose:
        add_target(state, tree, each.geometry, each.body)
    if tree.order.count > 0:
        add_node(tree, 0, tree.order.count)
    index = 0
    while index < tree.nodes.count:
        start, stop = tree.nodes[index].first, tree.nodes[index].first + tree.nodes[index].count
        if stop - start > LEAF_TARGETS:
            second = split(tree, start, stop)
            tree.nodes[index].first, tree.nodes[index].count = tree.nodes.count, 0
            add_node(tree, start, second)
            add_node(tree, second, stop)
        index += 1
    for index in range(tree.nodes.count - 1, -1, -1):  # Children follow their parents.
        node, low, high = tree.nodes[index], splat(HUGE), splat(-HUGE)
        for place in range(node.first, node.first + node.count):
            low, high = (
                lower(low, tree.targets[tree.order[place]].low),
                upper(high, tree.targets[tree.order[place]].high),
            )
        for child in range(node.first, node.first + 2 * (node.count == 0)):
            low, high = lower(low, tree.nodes[child].low), upper(high, tree.nodes[child].high)
        node.low, node.high = low, high


@entry
def release_query_tree(tree: QueryTree) -> None:
    release(tree)
