"""Finds the mass that each axis of a joint moves, as the bodies stand when it first acts.

The joints are searched outwards from whatever physics does not move, which makes a tree of them. A joint of that tree
carries the whole branch beyond it, taken as rigid, against a root that does not give. Where nothing holds the tree, its
two parts move each other. A joint that closes a loop is between the branches at its two ends.
"""

from ..geometry.records import NONE
from ..kernel.layout import I32, Record, Table
from ..kernel.primitives import append, clear, local, release, resize
from ..kernel.program import entry, kernel
from ..kernel.spatial import NO_MATRIX, Mat6, Vec6, block_diagonal, mobility_at, plus_outer, power
from ..kernel.vectors import (
    NO_INERTIA,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Symmetric,
    Vec3,
    axes_of,
    compose,
    cross,
    in_world,
    inverse,
    point_inertia,
    reciprocal,
    rotate,
    squared,
    unit,
)
from ..records.joints import AXES, JointEnd, JointState
from ..records.order import sort_bodies
from ..records.state import DYNAMIC, Body, State, holds, joined_body, root_of
from ..tolerances import DEPENDENT

UNSEEN = -2  # in place of the joint that leads to a branch


class Composite(Record):
    """Bodies taken as one. Moments are about the root of their tree."""

    mass: float
    moment: Vec3
    inertia: Symmetric
    pinned: int  # bodies that cannot move
    steady: int  # and that cannot turn


class Branch(Record):
    """A body, with all that lies beyond it."""

    whole: Composite
    joint: I32  # NONE for a root
    parent: I32
    root: I32
    is_held: bool  # its tree is
    is_stale: bool  # of a root: some joint of its tree has yet to be weighed
    supports: I32  # its joints that lead to no further branch
    springs: I32  # its joints that have springs
    first_end: I32  # of a linked list


class Forest(Record):
    branches: Table[Branch]  # by body
    ends: Table[I32]
    next_ends: Table[I32]  # for both ends of each joint
    order: Table[I32]  # bodies, from the roots outwards


@kernel
def moving_body(state: State, end: JointEnd) -> int:
    body = root_of(state, end)
    moves = body.motion == DYNAMIC and body.inverse_mass + body.inverse_inertia.xx > 0.0
    return joined_body(state, end).root if moves else NONE


@kernel
def body_at(state: State, listed: int) -> int:
    joint = state.joints[listed >> 1]
    return moving_body(state, joint.base if listed & 1 else joint.part)


@kernel
def is_in_use(state: State, index: int) -> bool:
    end = state.joints[index].part
    joints = joined_body(state, end).joints
    return end.place < joints.count and joints[end.place] == 2 * index and holds(state, 2 * index)


@kernel
def has_spring(joint: JointState) -> bool:
    sprung = False
    for axis in joint.axes:
        sprung |= axis.sprung
    return sprung


@kernel
def reach(forest: Forest, index: int, joint: int, parent: int) -> None:
    branch = forest.branches[index]
    branch.joint, branch.parent = joint, parent
    branch.root = index if parent == NONE else forest.branches[parent].root
    branch.is_held = joint != NONE if parent == NONE else forest.branches[parent].is_held
    append(forest.order, index)


@kernel
def grow(state: State, forest: Forest, start: int) -> None:
    while start < forest.order.count:
        index, start = forest.order[start], start + 1
        listed = forest.branches[index].first_end
        while listed != NONE:
            other = body_at(state, listed ^ 1)
            if other != NONE and forest.branches[other].joint == UNSEEN:
                reach(forest, other, listed >> 1, index)
            else:
                forest.branches[index].supports += 1
            listed = forest.next_ends[listed]


@kernel
def list_ends(state: State, forest: Forest) -> None:
    """Those of the joints in use that hold a moving body, in an order that no slot has a say in."""
    for index in range(state.bodies.count):
        if state.bodies[index].joints.count > 0:
            append(forest.order, index)
    sort_bodies(state, forest.order)
    for index in forest.order:
        for listed in state.bodies[index].joints:
            if holds(state, listed) and body_at(state, listed) != NONE:
                append(forest.ends, listed)
    forest.order.count = 0


@kernel
def plant_forest(state: State, forest: Forest) -> None:
    resize(forest.branches, state.bodies.count)
    resize(forest.next_ends, 2 * state.joints.count)
    for branch in forest.branches:
        branch.joint, branch.first_end = UNSEEN, NONE
    list_ends(state, forest)
    for listed in forest.ends:
        own = body_at(state, listed)
        branch = forest.branches[own]
        forest.next_ends[listed], branch.first_end = branch.first_end, listed
        branch.springs += has_spring(state.joints[listed >> 1])
        branch.is_stale |= not state.joints[listed >> 1].is_weighed
        if body_at(state, listed ^ 1) == NONE and branch.joint == UNSEEN:
            reach(forest, own, listed >> 1, NONE)
    grow(state, forest, 0)
    for listed in forest.ends:
        if forest.branches[body_at(state, listed)].joint == UNSEEN:
            reach(forest, body_at(state, listed), NONE, NONE)
            grow(state, forest, forest.order.count - 1)


@kernel
def add_body(total: Composite, body: Body, origin: Vec3) -> None:
    arm = body.position - origin
    total.mass, total.moment = total.mass + body.mass, total.moment + arm * body.mass
    total.inertia += in_world(body.rotation, body.inertia) + point_inertia(arm) * body.mass
    total.pinned += body.inverse_mass == 0.0
    total.steady += body.inverse_inertia.xx == 0.0


@kernel
def add_composite(total: Composite, part: Composite, sign: int) -> None:
    total.mass, total.moment = total.mass + part.mass * sign, total.moment + part.moment * (1.0 * sign)
    total.inertia += part.inertia * (1.0 * sign)
    total.pinned, total.steady = total.pinned + part.pinned * sign, total.steady + part.steady * sign


@kernel
def side_of(state: State, forest: Forest, listed: int, side: Composite) -> Vec3:
    """What one end of a joint moves; nothing if it does not give. Returns the point that the moments are about."""
    clear(side)
    own, other = body_at(state, listed), body_at(state, listed ^ 1)
    if own == NONE:
        return ZERO
    branch = forest.branches[own]
    origin = state.bodies[branch.root].position
    if not state.joints[listed >> 1].counts_load:
        add_body(side, state.bodies[own], origin)
    elif other == NONE or forest.branches[other].parent != own:
        add_composite(side, branch.whole, 1)
    elif not branch.is_held:
        add_composite(side, forest.branches[branch.root].whole, 1)
        add_composite(side, forest.branches[other].whole, -1)
    return origin


@kernel
def mobility_of(side: Composite, anchor: Vec3) -> Mat6:
    center = side.moment * reciprocal(side.mass)
    turning = inverse(side.inertia + point_inertia(center) * -side.mass) if side.steady == 0 else NO_INERTIA
    return mobility_at(block_diagonal(reciprocal(side.mass) * (side.pinned == 0), turning), anchor - center)


@kernel
def locked(mobility: Mat6, way: Vec6, at_first: Mat6) -> Mat6:
    """What is left of an inverse inertia when nothing can move this way."""
    response = mobility @ way
    give = power(way, response)
    return plus_outer(mobility, response, -1.0 / give) if give > DEPENDENT * power(way, at_first @ way) else mobility


@kernel
def anchor_of(state: State, end: JointEnd) -> Vec3:
    body = joined_body(state, end)
    return body.position + rotate(body.rotation, end.anchor - body.mass_offset)


@kernel
def way_of(state: State, joint: JointState, index: int) -> Vec6:
    direction = axes_of(compose(joined_body(state, joint.base).rotation, joint.base.frame))[index % 3]
    apart = anchor_of(state, joint.part) - anchor_of(state, joint.base)
    if joint.radial and index == 2 and squared(apart) > 0.0:
        direction = unit(apart)
    return Vec6(direction, ZERO) if index < 3 else Vec6(ZERO, direction)


@kernel
def weigh_axes(state: State, joint: JointState, at_first: Mat6, weight: Vec6) -> None:
    mobility = at_first
    for index in range(AXES):
        if joint.axes[index].locked:
            mobility = locked(mobility, way_of(state, joint, index), at_first)
    sliding = mobility
    if joint.counts_load:  # a load that hangs off centre swings until it hangs straight, so all its mass counts
        for direction in (X_AXIS, Y_AXIS, Z_AXIS):
            sliding = locked(sliding, Vec6(ZERO, direction), at_first)
    for index in range(AXES):
        axis, way = joint.axes[index], way_of(state, joint, index)
        axis.mass, axis.weight = reciprocal(power(way, (sliding if index < 3 else mobility) @ way)), power(way, weight)
    if joint.swivel:
        joint.axes[3].mass = joint.axes[4].mass = 0.5 * (joint.axes[3].mass + joint.axes[4].mass)


@kernel
def weight_on(state: State, forest: Forest, index: int, anchor: Vec3) -> Vec6:
    """On the part. A body shares its branch out among its supports. A free tree is taken to stand on its springs."""
    part, base = body_at(state, 2 * index), body_at(state, 2 * index + 1)
    for own, other, sign in ((part, base, 1.0), (base, part, -1.0)):
        if own != NONE and (other == NONE or forest.branches[other].parent != own):
            branch, origin = forest.branches[own], state.bodies[forest.branches[own].root].position
            force, everything = state.gravity * branch.whole.mass, forest.branches[branch.root].whole.mass
            if branch.is_held:
                torque = cross(branch.whole.moment + (origin - anchor) * branch.whole.mass, state.gravity)
                return Vec6(force, torque) * (sign / branch.supports)
            if 2.0 * branch.whole.mass > everything:
                feet = max(branch.springs, 1)
                return Vec6(state.gravity * (sign * (everything / feet - (everything - branch.whole.mass))), ZERO)
            feet = max(forest.branches[other].springs, 1)
            return Vec6((force - state.gravity * (everything / feet)) * sign, ZERO)
    return Vec6(ZERO, ZERO)


@entry
def weigh_joints(state: State) -> None:
    """Those of every tree in which a joint or a mass is new."""
    forest, side = local(Forest), local(Composite)
    clear(forest)
    plant_forest(state, forest)
    for rank in range(forest.order.count - 1, -1, -1):
        branch = forest.branches[forest.order[rank]]
        add_body(branch.whole, state.bodies[forest.order[rank]], state.bodies[branch.root].position)
        if branch.parent != NONE:
            add_composite(forest.branches[branch.parent].whole, branch.whole, 1)
        forest.branches[branch.root].is_stale |= branch.is_stale
    for index in range(state.joints.count):
        joint = state.joints[index]
        own = max(body_at(state, 2 * index), body_at(state, 2 * index + 1)) if is_in_use(state, index) else NONE
        if own != NONE and forest.branches[forest.branches[own].root].is_stale:
            anchor, mobility = anchor_of(state, joint.part), NO_MATRIX
            for listed in range(2 * index, 2 * index + 2):
                origin = side_of(state, forest, listed, side)
                mobility += mobility_of(side, anchor - origin)
            weigh_axes(state, joint, mobility, weight_on(state, forest, index, anchor))
            joint.is_weighed = True
    release(forest)
    state.has_new_springs = False
