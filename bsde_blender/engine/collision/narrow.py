"""The narrow phase: collides the pairs of the fresh bodies that have moved enough to need it."""

from ..dynamics.records import Manifold
from ..fluids.immersion import immerse
from ..geometry.records import CYLINDER, MESH
from ..kernel.layout import I32, Table
from ..kernel.primitives import address, prefetch
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, Z_AXIS, ZERO, Vec3, across, clamp, compose, cross, dot, length, rotate, sqrt, squared
from ..state import DYNAMIC, Body, Collider, Edge, Pair, State, Touch, Worker, far_end, holds, joined_body
from ..tolerances import (
    BOUNCE_SPEED,
    MARGIN,
    PRECISION,
    REFERENCE_GRAVITY,
    REUSE_DISTANCE,
    SAFE_FALL,
    SAFE_TRAVEL,
    SAFE_TURN,
    TOUCH_DISTANCE,
)
from .convex import DIAGONAL, place, spun
from .manifolds import build_manifolds
from .pairs import acceleration_of, pushes
from .patch import approach, is_sheltered, move_to, touch, touch_sheltered
from .records import Placed, Probe
from .triangles import collide_mesh

BEARING = 0.1  # the least cosine between a normal and gravity at which one body counts as bearing the other


@kernel
def bounce_threshold(state: State, size: float) -> float:
    return BOUNCE_SPEED * sqrt(max(length(state.gravity), 1e-4 * REFERENCE_GRAVITY) * size)


@kernel
def time_ahead(state: State, body: Body, time_left: float) -> float:
    """How far a dynamic body's last round has taken it past the moment with this much of the step left."""
    return clamp(time_left - body.time_left, 0.0, body.last_span) if body.stepped == state.steps else 0.0


@kernel
def load_shape(state: State, shape: Placed, collider: Collider, time_left: float) -> None:
    """As it is when this much of the step is left. Semistatic bodies move only when the step ends."""
    geometry, body = collider.geometry, state.bodies[collider.body]
    shape.geometry, shape.kind, shape.rounding = geometry, geometry.kind, geometry.rounding
    shape.offset, shape.velocity, shape.spin = geometry.center - body.mass_offset, body.velocity, body.spin
    shape.start, shape.start_rotation = body.position, body.rotation
    velocity, spin, time = body.velocity, body.spin, (state.duration - time_left) * (body.speed > 0.0)
    if body.motion == DYNAMIC:
        if time_left == body.time_left:
            return
        velocity, spin, time = body.mean_velocity, body.mean_spin, -time_ahead(state, body, time_left)
    if time != 0.0:
        shape.start, shape.start_rotation = body.position + velocity * time, spun(body.rotation, spin * time)


@kernel
def rolls(shape: Placed, normal: Vec3) -> bool:
    if shape.kind != CYLINDER:
        return shape.rounding > 0.0
    return abs(dot(rotate(compose(shape.start_rotation, shape.geometry.rotation), Z_AXIS), normal)) < DIAGONAL


@kernel
def lead_of(probe: Probe, pair: Pair, last_span: float) -> float:
    """A round shape that bears a load is met as it will be halfway through the round.

    A contact keeps its place and normal for a round. Taken from the start, they would lag behind anything that rocks
    or rolls, and the lag would feed it energy.
    """
    load = 0.0
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            load += manifold.points[index].force
    if load == 0.0 or probe.speed == 0.0:
        return 0.0
    if not (rolls(probe.a, pair.manifolds[0].normal) or rolls(probe.b, pair.manifolds[0].normal)):
        return 0.0
    return 0.5 * min(probe.horizon, last_span, SAFE_TRAVEL * probe.size / probe.speed)


@entry
def aim_probe(state: State, probe: Probe, pair: Pair, horizon: float) -> None:
    """Make ready a probe whose two shapes are loaded."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    probe.size = min(a.size, b.size) if b.motion == DYNAMIC else a.size
    probe.horizon, probe.normal, probe.candidates.count = horizon, pair.axis, 0
    pull_a, pull_b = acceleration_of(state, a), acceleration_of(state, b)
    probe.fall = (pull_a if squared(pull_a) > squared(pull_b) else pull_b) * (0.5 * horizon * horizon)
    passing = length(probe.a.velocity - probe.b.velocity)
    within_reach = length(probe.a.start - probe.b.start) + passing * horizon
    probe.a.swing = length(probe.a.spin) * min(a.lever, within_reach + b.reach)
    probe.b.swing = length(probe.b.spin) * min(b.lever, within_reach + a.reach)
    probe.speed = passing + probe.a.swing + probe.b.swing
    probe.time = probe.lead = lead_of(probe, pair, a.last_span)
    place(probe.a, probe.time)
    place(probe.b, probe.time)


@kernel
def load_probe(state: State, probe: Probe, pair: Pair, horizon: float) -> None:
    load_shape(state, probe.a, state.colliders[pair.shape_a], horizon)
    load_shape(state, probe.b, state.colliders[pair.shape_b], horizon)
    aim_probe(state, probe, pair, horizon)


@kernel
def is_sensed_only(a: Body, b: Body) -> bool:
    return not pushes(a, b) and not pushes(b, a)


@kernel
def are_joined(state: State, body: Body, index: int) -> bool:
    """Whether a joint keeps the body from colliding with the one of this index."""
    for listed in body.joints:
        if far_end(state, listed).body == index and not (
            state.joints[listed >> 1].collide or state.joints[listed >> 1].broken
        ):
            return True
    return False


@kernel
def rim_resistance(probe: Probe, normal: Vec3, span: float) -> float:
    """The arm of a torque that makes up for holding a point of contact still while it should run round a rim.

    A cap tilted by τ rolls like a wheel of radius r / τ. Turning by θ about a fixed point, it sinks by r θ² / 2τ,
    and the energy would keep a heap of coins rattling for ever.
    """
    arm = 0.0
    for shape in (probe.a, probe.b):
        tilt = length(cross(shape.axes.z, normal))
        if shape.kind == CYLINDER and tilt < DIAGONAL:
            turn = length(across(probe.a.spin - probe.b.spin, normal)) * span
            turn = max(turn, REUSE_DISTANCE * probe.size / shape.geometry.reach)
            arm = max(arm, shape.geometry.rolling_radius * min(0.5 * turn / max(tilt, 0.05), 0.25))
    return arm


@kernel
def limit_span(state: State, probe: Probe, result: Touch) -> None:
    meeting = HUGE
    for candidate in probe.candidates:
        meeting = min(meeting, candidate.time - probe.lead)
    turning = max(length(probe.a.spin) * (probe.a.swing > 0.0), length(probe.b.spin) * (probe.b.swing > 0.0))
    result.haste = max(probe.speed / (SAFE_TRAVEL * probe.size), turning / SAFE_TURN, 1.0 / HUGE)
    if probe.speed * probe.horizon >= REUSE_DISTANCE * probe.size:
        result.haste = max(result.haste, sqrt(length(state.gravity) / probe.size) / SAFE_FALL)
    # A body that turns much before it hits stops short first, so that the solver meets it with its true inertia.
    result.safe_time = meeting if meeting * turning > SAFE_TURN else meeting + 1.0 / result.haste


@kernel
def describe_contact(state: State, probe: Probe, pair: Pair, result: Touch) -> None:
    """Give the manifolds their materials, and sum them up for the stages that walk the graph."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    friction, elastic = clamp(a.friction * b.friction, 0.0, 1.0), clamp(a.elastic * b.elastic, 0.0, 1.0)
    rolling = min(a.rolling_friction, friction) * probe.a.geometry.rolling_radius
    if b.motion == DYNAMIC:
        on_b = min(b.rolling_friction, friction) * probe.b.geometry.rolling_radius
        rolling = min(rolling, on_b) if rolling * on_b > 0.0 else rolling + on_b
    threshold = bounce_threshold(state, probe.size) if elastic > 0.0 else HUGE
    for manifold in pair.manifolds:
        manifold.friction, manifold.elastic, manifold.rolling, manifold.size = friction, elastic, rolling, probe.size
        if a.edges.count > 1:  # a coin alone comes to rest without, and keeps its wobble
            manifold.rolling += rim_resistance(probe, manifold.normal, min(probe.horizon, 1.0 / result.haste))
        manifold.yield_a, manifold.yield_b = not b.nonsolid, not a.nonsolid
        result.points = max(result.points, manifold.count)
        downward = dot(manifold.normal, state.gravity)
        if result.lift == 0 and downward * downward > BEARING * BEARING * squared(state.gravity):
            result.lift = 1 if downward > 0.0 else -1
        for index in range(manifold.count):
            point = manifold.points[index]
            sliding = a.velocity + cross(a.spin, point.arm) - b.velocity - cross(b.spin, point.arm + manifold.offset)
            closing = dot(sliding, manifold.normal)
            gain = 2.0 * abs(downward) * max(point.separation, 0.0)  # of the speed squared, in falling the gap
            result.bouncy |= closing * abs(closing) + gain > threshold * threshold


@entry
def find_candidates(probe: Probe, stack: Table[I32]) -> None:
    if probe.b.kind == MESH:
        collide_mesh(probe, stack)
    elif is_sheltered(probe):
        touch_sheltered(probe)
    elif approach(probe):
        touch(probe)


@kernel
def has_left_face(probe: Probe, pair: Pair) -> bool:
    """Whether A, taken ahead, is past the face that bore it. It is then met where it is now, and keeps its support."""
    for manifold in pair.manifolds:
        for candidate in probe.candidates:
            if squared(candidate.normal - manifold.normal) < PRECISION * PRECISION:
                return False
    return True


@kernel
def collide_pair(state: State, worker: Worker, pair: Pair, horizon: float, result: Touch) -> float:
    """Returns how far the bodies can move before the pair needs colliding again."""
    probe, slack = worker.probe, 0.0
    load_probe(state, probe, pair, horizon)
    find_candidates(probe, worker.stack)
    if (
        probe.lead > 0.0
        and state.bodies[state.colliders[pair.shape_b].body].motion != DYNAMIC
        and has_left_face(probe, pair)
    ):
        probe.lead, probe.candidates.count, probe.normal, probe.b.kind = 0.0, 0, pair.axis, probe.b.geometry.kind
        move_to(probe, 0.0)
        find_candidates(probe, worker.stack)
    if probe.b.geometry.kind != MESH:
        pair.axis = probe.normal if probe.time == probe.lead or probe.candidates.count > 0 else ZERO
        slack = (
            probe.separation - TOUCH_DISTANCE * probe.size
            if probe.time == 0.0 and squared(probe.shelter) == 0.0
            else 0.0
        )
    result.points, result.lift, result.bouncy = 0, 0, False
    if probe.candidates.count == 0:
        pair.manifolds.count = result.patches = 0
        return max(slack, (MARGIN - TOUCH_DISTANCE) * probe.size * (probe.speed * horizon < MARGIN * probe.size))
    build_manifolds(probe, pair.manifolds)
    result.patches = pair.manifolds.count
    limit_span(state, probe, result)
    describe_contact(state, probe, pair, result)
    return REUSE_DISTANCE * probe.size if probe.speed * horizon < REUSE_DISTANCE * probe.size else -HUGE


@kernel
def update_edge(state: State, worker: Worker, body: Body, edge: Edge, horizon: float) -> None:
    other = state.bodies[edge.other]
    mirror = other.edges[edge.mirror]
    prefetch(mirror)
    fewer, index = (body, edge.other) if body.joints.count < other.joints.count else (other, mirror.other)
    if is_sensed_only(body, other) or are_joined(state, fewer, index):
        slack = HUGE
        state.pairs[edge.pair].manifolds.count = edge.touch.patches = 0
    else:
        slack = collide_pair(state, worker, state.pairs[edge.pair], horizon, edge.touch)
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
    pair = state.pairs[edge.pair]
    if edge.leads:
        load_probe(state, worker.probe, pair, body.time_left)
        immerse(state, worker, body, state.bodies[edge.other], state.colliders[pair.shape_a].volume)
    else:
        state.recruiting = True


@task
def collide_bodies(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        body = state.bodies[state.fresh[index]]
        fall = length(acceleration_of(state, body)) * 0.5 * body.time_left * body.time_left
        fixed_touches, has_changed = 0, False
        for edge in body.edges:
            other = state.bodies[edge.other]
            if not edge.leads and other.collided == state.collision_pass:
                continue  # the other body sees to it
            is_dynamic = other.motion == DYNAMIC
            horizon = max(body.time_left, other.time_left) if is_dynamic else body.time_left
            travel = body.speed * horizon + other.speed * (horizon if is_dynamic else state.duration)
            if body.odometer + other.odometer + travel + (fall if edge.touch.patches == 0 else 0.0) > edge.touch.due:
                update_edge(state, state.workers[worker], body, edge, horizon)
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
