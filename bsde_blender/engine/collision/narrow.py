"""The narrow phase: collides the pairs of the fresh bodies that have moved enough to need it."""

from ..dynamics.records import Manifold
from ..fluids.immersion import immerse
from ..geometry.records import MESH, NONE
from ..kernel.primitives import address, prefetch, prefetch_head
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, ZERO, dot, length, squared
from ..state import (
    DYNAMIC,
    Body,
    Edge,
    Pair,
    State,
    Touch,
    Worker,
    far_end,
    holds,
    joined_body,
    prefetch_edges,
    prefetch_neighbours,
)
from ..tolerances import (
    MARGIN,
    PRECISION,
    REUSE_DISTANCE,
    TOUCH_DISTANCE,
)
from .manifolds import build_manifolds
from .pairs import acceleration_of, pushes
from .patch import move_to
from .probing import find_candidates, foresight_of, has_left_face, load_probe
from .summary import allow_for_pressure, describe_contact, give_clearance, limit_span


@kernel
def is_sensed_only(a: Body, b: Body) -> bool:
    return not pushes(a, b) and not pushes(b, a)


@kernel
def are_joined(state: State, body: Body, index: int) -> bool:
    """Whether a joint keeps the body from colliding with the one of this index."""
    for listed in body.joints:
        joint = state.joints[listed >> 1]
        if far_end(state, listed).body == index and not (joint.collide or joint.broken):
            return True
    return False


@kernel
def anchor_of(state: State, body: Body) -> int:
    """The body whose motion it has, by being glued to it or by being it; NONE if physics moves it."""
    return (
        state.glue.clumps[body.clump].anchor if body.clump != NONE else NONE if body.motion == DYNAMIC else body.carrier
    )


@kernel
def move_as_one(state: State, a: Body, b: Body) -> bool:
    if a.clump == NONE and b.clump == NONE:
        return False
    first, second = anchor_of(state, a), anchor_of(state, b)
    if first == NONE or second == NONE:
        return a.clump == b.clump
    return first == second or state.bodies[first].speed + state.bodies[second].speed == 0.0


@kernel
def collide_pair(state: State, worker: Worker, pair: Pair, time_left: float, result: Touch) -> float:
    """Returns how far the bodies can move before the pair needs colliding again."""
    probe = worker.probe
    load_probe(state, probe, pair, time_left)
    find_candidates(probe, worker.stack)
    is_fixed = state.bodies[state.colliders[pair.shape_b].body].motion != DYNAMIC
    if probe.lead > 0.0 and is_fixed and has_left_face(probe, pair):
        probe.lead, probe.candidates.count, probe.normal, probe.b.kind = 0.0, 0, pair.axis, probe.b.geometry.kind
        move_to(probe, 0.0)
        find_candidates(probe, worker.stack)
    is_convex = probe.b.geometry.kind != MESH
    if is_convex:
        pair.axis = probe.normal if probe.time == probe.lead or probe.candidates.count > 0 else ZERO
    result.points, result.lift, result.bouncy = 0, 0, False
    if probe.candidates.count == 0:
        pair.manifolds.count = result.patches = 0
        if probe.time > 0.0 or squared(probe.shelter) > 0.0:
            return 0.0
        return (probe.separation if is_convex else MARGIN * probe.size) - TOUCH_DISTANCE * probe.size
    build_manifolds(probe, pair.manifolds)
    result.patches = pair.manifolds.count
    is_crumbling = give_clearance(state, probe, pair)
    limit_span(state, probe, pair, result)
    describe_contact(state, probe, pair, result)
    allow_for_pressure(state, probe, pair, result)
    is_slow = probe.speed * probe.horizon < REUSE_DISTANCE * probe.size
    return REUSE_DISTANCE * probe.size if is_slow and not is_crumbling else -HUGE


@kernel
def update_edge(state: State, worker: Worker, body: Body, edge: Edge, time_left: float) -> None:
    other = state.bodies[edge.other]
    mirror = other.edges[edge.mirror]
    prefetch(mirror)
    fewer, index = (body, edge.other) if body.joints.count < other.joints.count else (other, mirror.other)
    if is_sensed_only(body, other) or are_joined(state, fewer, index) or move_as_one(state, body, other):
        slack = HUGE
        state.pairs[edge.pair].manifolds.count = edge.touch.patches = 0
    else:
        slack = collide_pair(state, worker, state.pairs[edge.pair], time_left, edge.touch)
        if other.motion == DYNAMIC and other.time_left != body.time_left:  # one odometer has run ahead
            slack -= (body.speed + other.speed) * abs(other.time_left - body.time_left)
    edge.touch.wading = (body.is_fluid and other.motion == DYNAMIC) or (other.is_fluid and body.motion == DYNAMIC)
    edge.touch.due = body.odometer + other.odometer + slack
    mirror.touch = edge.touch
    side_b = mirror if edge.leads else edge
    side_b.touch.lift = -side_b.touch.lift


@kernel
def trips_on_seam(manifold: Manifold, surface: Manifold) -> bool:
    """Whether a manifold pushes another way than a surface does, from no higher than that surface."""
    is_low = dot(manifold.place - surface.place, surface.normal) > -MARGIN * manifold.size
    return is_low and squared(manifold.normal - surface.normal) > PRECISION * PRECISION


@kernel
def smooth_seams(state: State, worker: Worker, body: Body) -> None:
    """Where fixed solids lie flush, like tiles, a body on one must not trip on the edge of the next."""
    probe = worker.probe
    for bearing in body.edges:
        if bearing.touch.patches == 0 or state.bodies[bearing.other].motion == DYNAMIC:
            continue
        for surface in state.pairs[bearing.pair].manifolds:
            for edge in body.edges:
                if edge.pair == bearing.pair or edge.touch.patches == 0 or state.bodies[edge.other].motion == DYNAMIC:
                    continue
                pair, trips = state.pairs[edge.pair], False
                for manifold in pair.manifolds:
                    trips |= trips_on_seam(manifold, surface)
                if trips and pair.shape_a == state.pairs[bearing.pair].shape_a:
                    probe.shelter, probe.shelter_level = surface.normal, dot(surface.place, surface.normal)
                    update_edge(state, worker, body, edge, body.time_left)
                    probe.shelter = ZERO


@kernel
def wade(state: State, worker: Worker, body: Body, edge: Edge) -> None:
    """A body feels the fluid that it is in. A fluid that has moved or changed wakes what is near."""
    if edge.leads:
        immerse(state, worker, body, state.pairs[edge.pair])
    else:
        state.recruiting = True


@task
def collide_bodies(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        body = state.bodies[state.fresh[index]]
        fall = length(acceleration_of(state, body)) * 0.5 * body.time_left * body.time_left
        fixed_touches, has_changed = 0, False
        prefetch_head(state.bodies[state.fresh[min(index + 4, state.fresh.count - 1)]])
        prefetch_edges(state.bodies[state.fresh[min(index + 2, state.fresh.count - 1)]])
        prefetch_neighbours(state, state.bodies[state.fresh[min(index + 1, state.fresh.count - 1)]])
        for edge in body.edges:
            if edge.leads and edge.touch.due < body.odometer + state.bodies[edge.other].odometer:
                prefetch(state.pairs[edge.pair])
        for edge in body.edges:
            other = state.bodies[edge.other]
            if not edge.leads and other.collided == state.collision_pass:
                continue  # the other body sees to it
            is_dynamic = other.motion == DYNAMIC
            time_left = max(body.time_left, other.time_left) if is_dynamic else body.time_left
            horizon = min(time_left, foresight_of(body, other))
            travel = body.speed * horizon + other.speed * (horizon if is_dynamic else state.duration)
            if body.odometer + other.odometer + travel + (fall if edge.touch.patches == 0 else 0.0) > edge.touch.due:
                update_edge(state, state.workers[worker], body, edge, time_left)
                has_changed |= not is_dynamic
            if edge.touch.wading:
                wade(state, state.workers[worker], body, edge)
            if edge.touch.patches > 0:
                fixed_touches += not is_dynamic
                if is_dynamic and other.time_left != body.time_left:
                    state.recruiting = True
        for listed in body.joints:
            other = joined_body(state, far_end(state, listed))
            if holds(state, listed) and other.motion == DYNAMIC and other.time_left != body.time_left:
                state.recruiting = True
        if fixed_touches > 1 and has_changed:
            smooth_seams(state, state.workers[worker], body)


@entry
def collide(state: State) -> None:
    share(state.team, collide_bodies, address(state), 0, state.fresh.count, 16)
