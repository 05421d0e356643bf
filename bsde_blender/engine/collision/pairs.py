"""The broad phase: keeps a pair for every two shapes whose padded bounds overlap.

Pairs are made and ended in an order that depends only on the bodies concerned, never on the tree or on threads.
"""

from ..geometry.records import MESH, NONE, PLANE
from ..kernel.primitives import address, append, clear, pop, prefetch, push, release, resize, sort
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, ZERO, Vec3, absolute, axes_of, compose, length, lower, rotate, splat, unit, upper
from ..records.order import slot_of
from ..records.state import DYNAMIC, STATIC, Body, Collider, Pair, State, Worker
from ..tolerances import (
    BOUNDS_PADDING,
    FLUID_DEPTH,
    LOOK_AHEAD,
    MARGIN,
    MAX_SLACK,
    REINSERTION,
)
from .convex import kind_of
from .tree import find_leaves, insert_leaf, move_leaf, overlap, remove_leaf

FEW_EDGES = 32  # are quicker to read than another body


@kernel
def acceleration_of(state: State, body: Body) -> Vec3:
    return state.gravity * body.gravity_scale + body.force * body.inverse_mass + body.pull


@kernel
def set_bounds(state: State, body: Body, collider: Collider, low: Vec3, high: Vec3) -> None:
    collider.low, collider.high = low, high
    body.range_low, body.range_high = lower(body.range_low, low), upper(body.range_high, high)
    collider.moved = body.rebounded = state.collision_pass


@kernel
def update_bounds(state: State, body: Body, collider: Collider) -> None:
    """Mark the collider as moved if its path through the rest of the step leaves its padded bounds."""
    geometry = collider.geometry
    if geometry.kind == PLANE:
        if collider.leaf == NONE:
            set_bounds(state, body, collider, splat(-HUGE), splat(HUGE))
        return
    time = body.time_left
    axes = axes_of(compose(body.rotation, geometry.rotation))
    half = absolute(axes.x) * geometry.half.x + absolute(axes.y) * geometry.half.y + absolute(axes.z) * geometry.half.z
    size = body.size if body.motion == DYNAMIC or (body.motion != STATIC and is_movable(collider)) else 0.0
    half = lower(half, splat(geometry.reach))
    half += splat(geometry.rounding + MARGIN * size + min(length(body.spin) * time, 2.0) * body.lever)
    center = body.position + rotate(body.rotation, geometry.center - body.mass_offset)
    travel = body.velocity * time
    fall = acceleration_of(state, body) * (0.5 * time * time)
    low = center - half + lower(travel, ZERO) + lower(fall, ZERO)
    high = center + half + upper(travel, ZERO) + upper(fall, ZERO)
    if body.is_fluid and geometry.kind == MESH:  # a sheet has its water below it
        depths = unit(state.gravity) * (FLUID_DEPTH * geometry.reach)
        low, high = low + lower(depths, ZERO), high + upper(depths, ZERO)
    fits = overlap(collider.low, collider.high, high, low)
    slack = length(collider.high - collider.low - (high - low))
    if collider.leaf == NONE or not fits or slack > MAX_SLACK * (BOUNDS_PADDING * body.size + length(travel)):
        padding, onward = splat(BOUNDS_PADDING * size), travel * (LOOK_AHEAD - 1.0)
        set_bounds(state, body, collider, low - padding + lower(onward, ZERO), high + padding + upper(onward, ZERO))


@task
def bound_bodies(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        body = state.bodies[state.fresh[index]]
        body.collided = state.collision_pass
        if body.is_wet:
            body.is_wet = False
            clear(body.immersion)
        body.speed = length(body.velocity) + length(body.spin) * body.lever + body.flex
        shape = body.first_shape
        while shape != NONE:
            update_bounds(state, body, state.colliders[shape])
            shape = state.colliders[shape].next


@kernel
def is_movable(collider: Collider) -> bool:
    """Whether physics could move it. Planes and scenery are only ever met."""
    return collider.geometry.kind != PLANE and kind_of(collider.geometry) != MESH


@kernel
def pushes(pusher: Body, pushed: Body) -> bool:
    return pushed.motion == DYNAMIC and not pusher.nonsolid and not pusher.is_fluid


@kernel
def can_meet(a: Body, b: Body) -> bool:
    if (a.motion == STATIC and b.motion == STATIC) or (a.nonsolid and b.nonsolid) or a.layers & b.layers == 0:
        return False
    is_in_fluid = (a.is_fluid and b.motion == DYNAMIC) or (b.is_fluid and a.motion == DYNAMIC)
    return pushes(a, b) or pushes(b, a) or is_in_fluid or a.watched or b.watched


@kernel
def has_pair(state: State, body: Body, wanted: int, own: int, other: int) -> bool:
    for edge in body.edges:
        if edge.other == wanted:
            if state.colliders[own].is_alone and state.colliders[other].is_alone:
                return True
            pair = state.pairs[edge.pair]
            if (pair.shape_a == own and pair.shape_b == other) or (pair.shape_a == other and pair.shape_b == own):
                return True
    return False


@kernel
def is_new_pair(state: State, own: int, other: int) -> bool:
    collider, partner = state.colliders[own], state.colliders[other]
    if partner.body == collider.body or (partner.moved == state.collision_pass and partner.rank > collider.rank):
        return False
    body, second = state.bodies[collider.body], state.bodies[partner.body]
    if body.edges.count < FEW_EDGES or body.edges.count < second.edges.count:
        if has_pair(state, body, partner.body, own, other):
            return False
    elif has_pair(state, second, collider.body, own, other):
        return False
    return can_meet(body, second) and (is_movable(collider) or is_movable(partner))


@kernel
def find_partners(state: State, worker: Worker, own: int) -> None:
    collider, near = state.colliders[own], worker.stack
    collider.first_partner = worker.partners.count
    find_leaves(state.tree, collider.low, collider.high, near)
    for other in near:
        prefetch(state.colliders[other])
    for others in (near, state.planes):
        for other in others:
            if is_new_pair(state, own, other):
                append(worker.partners, state.colliders[other].rank)
    collider.last_partner, near.count = worker.partners.count, 0
    sort(worker.partners, collider.first_partner, collider.last_partner)


@task
def end_parted_pairs(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        body = state.bodies[state.fresh[index]]
        if body.rebounded == state.collision_pass:
            for edge in body.edges:
                a, b = state.colliders[state.pairs[edge.pair].shape_a], state.colliders[state.pairs[edge.pair].shape_b]
                edge.ended = not overlap(a.low, a.high, b.low, b.high)


@task
def search_tree(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        collider = state.colliders[state.moved[index]]
        collider.finder, collider.first_partner, collider.last_partner = worker, 0, 0
        if state.workers[worker].partners.count <= state.max_pairs:
            find_partners(state, state.workers[worker], state.moved[index])


@kernel
def is_crowded(state: State) -> bool:
    """Whether the pairs just found are too many. If so, names the worst body, and leaves them to be found again."""
    total, most = state.pairs.count - state.free_pairs.count, 0
    for worker in state.workers:
        total += worker.partners.count
    if total <= state.max_pairs:
        return False
    for shape in state.moved:
        collider = state.colliders[shape]
        collider.low, collider.high = splat(HUGE), splat(-HUGE)
        if state.bodies[collider.body].motion == DYNAMIC and collider.last_partner - collider.first_partner >= most:
            state.crowded_body, most = collider.body, collider.last_partner - collider.first_partner
    return True


@kernel
def new_pair(state: State) -> int:
    if state.free_pairs.count == 0:
        append(state.free_pairs, state.pairs.count)
        push(state.pairs)
    return pop(state.free_pairs)


@kernel
def add_pair(state: State, shape_a: int, shape_b: int) -> None:
    a, b = state.colliders[shape_a].body, state.colliders[shape_b].body
    if not is_movable(state.colliders[shape_a]) or (
        is_movable(state.colliders[shape_b]) and state.bodies[b].motion < state.bodies[a].motion
    ):
        shape_a, shape_b, a, b = shape_b, shape_a, b, a
    if state.charting:
        meeting = push(state.meetings)
        meeting.body_a, meeting.body_b = a, b
    index = new_pair(state)
    pair = state.pairs[index]
    pair.shape_a, pair.shape_b, pair.axis, pair.touching, pair.clearance = shape_a, shape_b, ZERO, False, 0.0
    pair.memory.count, pair.memory.low = 0, splat(HUGE)
    if state.colliders[shape_a].geometry.is_concave or state.colliders[shape_b].geometry.is_concave:
        resize(state.pasts, max(state.pasts.count, index + 1))
        clear(state.pasts[index])
    at_a, at_b = state.bodies[a].edges.count, state.bodies[b].edges.count
    for body, other, mirror in ((a, b, at_b), (b, a, at_a)):
        edge = push(state.bodies[body].edges)
        clear(edge)
        edge.pair, edge.other, edge.mirror, edge.leads, edge.touch.due = index, other, mirror, body == a, -HUGE


@kernel
def drop_edge(state: State, body: Body, index: int) -> None:
    last = body.edges[body.edges.count - 1]
    if index != body.edges.count - 1:
        body.edges[index] = last
        state.bodies[last.other].edges[last.mirror].mirror = index
    body.edges.count -= 1


@kernel
def record_event(state: State, pair: Pair, time: float, point: Vec3, impulse: float) -> None:
    """The pair begins to touch, or ends to, at `time` of the step."""
    event = push(state.events)
    pair.touching, pair.point = not pair.touching, point
    event.begins, event.time, event.point, event.impulse = pair.touching, state.clock + time, point, impulse
    event.body_a, event.body_b = state.colliders[pair.shape_a].body, state.colliders[pair.shape_b].body


@kernel
def remove_pair(state: State, body: Body, index: int) -> None:
    """End the pair of one of the body's edges. The body's last edge takes its place."""
    edge = body.edges[index]
    if state.pairs[edge.pair].touching:
        elapsed = state.duration - body.time_left if body.time_left > 0.0 else 0.0
        record_event(state, state.pairs[edge.pair], elapsed, state.pairs[edge.pair].point, 0.0)
    release(state.pairs[edge.pair])
    append(state.free_pairs, edge.pair)
    drop_edge(state, state.bodies[edge.other], edge.mirror)
    drop_edge(state, body, index)


@entry
def remove_pairs(state: State, index: int) -> None:
    """End the pairs of a body's edges that are marked as ended.

    A floor's edges are in an order that distant bodies disturb. So each dynamic neighbour gives up its ends in its own
    order, which leaves it the same edges in the same places.
    """
    body = state.bodies[index]
    place = body.edges.count
    while place > 0:
        place -= 1
        if not body.edges[place].ended:
            continue
        other = state.bodies[body.edges[place].other]
        if body.motion == DYNAMIC or other.motion != DYNAMIC:
            remove_pair(state, body, place)
            continue
        for own in range(other.edges.count - 1, -1, -1):
            if other.edges[own].other == index and body.edges[other.edges[own].mirror].ended:
                remove_pair(state, other, own)
        place = min(place, body.edges.count)


@kernel
def enter_tree(state: State, shape: int) -> None:
    collider = state.colliders[shape]
    if collider.geometry.kind == PLANE:
        collider.leaf = state.planes.count
        append(state.planes, shape)
    else:
        collider.leaf = insert_leaf(state.tree, shape, collider.low, collider.high)


@kernel
def leave_tree(state: State, collider: Collider) -> None:
    if collider.leaf != NONE and collider.geometry.kind == PLANE:
        last = state.planes[state.planes.count - 1]
        state.planes[collider.leaf], state.colliders[last].leaf = last, collider.leaf
        state.planes.count -= 1
    elif collider.leaf != NONE:
        remove_leaf(state.tree, collider.leaf)
    collider.leaf = NONE


@kernel
def move_in_tree(state: State, shape: int) -> None:
    collider = state.colliders[shape]
    collider.moves = (collider.moves + 1) % REINSERTION
    if collider.leaf != NONE and collider.moves != shape % REINSERTION:
        move_leaf(state.tree, collider.leaf, collider.low, collider.high)
    else:
        leave_tree(state, collider)
        enter_tree(state, shape)


@entry
def update_pairs(state: State) -> bool:
    """Bring the bounds and pairs of the fresh bodies up to date. False if there would be too many."""
    state.collision_pass += 1
    share(state.team, bound_bodies, address(state), 0, state.fresh.count, 128)
    share(state.team, end_parted_pairs, address(state), 0, state.fresh.count, 128)
    state.moved.count = 0
    for index in state.fresh:
        body = state.bodies[index]
        if body.rebounded != state.collision_pass:
            continue
        remove_pairs(state, index)
        shape = body.first_shape
        while shape != NONE:
            if state.colliders[shape].moved == state.collision_pass:
                move_in_tree(state, shape)
                append(state.moved, shape)
            shape = state.colliders[shape].next
    for worker in state.workers:
        worker.partners.count = 0
    share(state.team, search_tree, address(state), 0, state.moved.count, 32)
    if is_crowded(state):
        return False
    for shape in state.moved:
        collider = state.colliders[shape]
        for place in range(collider.first_partner, collider.last_partner):
            add_pair(state, shape, slot_of(state.workers[collider.finder].partners[place]))
    return True
