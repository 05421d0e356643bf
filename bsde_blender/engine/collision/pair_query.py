"""Sets a query on a pair of shapes at one moment of the step, and finds its candidate points."""

from ..geometry.records import CYLINDER, MESH
from ..kernel.layout import I32, Table
from ..kernel.primitives import clear, local
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Quat, Vec3, across, axes_of, clamp, compose, length, shortened, squared
from ..records.collision import PairQuery, Placed
from ..records.concave import Past
from ..records.state import DYNAMIC, SEMISTATIC, Body, Collider, Pair, State
from ..tolerances import LIKELY_ROUND, LONGEST_TRAVEL, MARGIN, PRECISION, SAFE_TRAVEL, TOUCH_DISTANCE
from .concave import has_concave, refine_hulls
from .convex import cap_of, kind_of, place, spun
from .pairs import acceleration_of
from .patch import approach, is_sheltered, touch, touch_sheltered
from .triangles import collide_mesh


@kernel
def time_ahead(state: State, body: Body, time_left: float) -> float:
    """How far a dynamic body's last round has taken it past the moment with this much of the step left."""
    return clamp(time_left - body.time_left, 0.0, body.last_span) if body.stepped == state.steps else 0.0


@kernel
def driven_pose(state: State, body: Body, time: float) -> tuple[Vec3, Quat]:
    """Of a body that physics does not move, so long into the step. During a step it holds its mean velocity."""
    lag = 0.5 * time * (time - state.duration) * (body.motion == SEMISTATIC)
    turn = body.spin * time + body.goal.spin_ramp * lag
    return body.position + body.velocity * time + body.goal.ramp * lag, spun(body.rotation, turn)


@kernel
def load_shape(state: State, shape: Placed, collider: Collider, time_left: float) -> None:
    """As it is when this much of the step is left. Semistatic bodies move only when the step ends."""
    geometry, body = collider.geometry, state.bodies[collider.body]
    shape.geometry, shape.kind, shape.rounding = geometry, kind_of(geometry), geometry.rounding
    shape.offset, shape.velocity, shape.spin = geometry.center - body.mass_offset, body.velocity, body.spin
    shape.start, shape.start_rotation = body.position, body.rotation
    shape.age = min(state.clock + state.duration - time_left - geometry.epoch, geometry.duration)
    if body.motion != DYNAMIC:
        if body.speed > 0.0 and time_left != state.duration:
            shape.start, shape.start_rotation = driven_pose(state, body, state.duration - time_left)
    elif time_left != body.time_left and time_ahead(state, body, time_left) > 0.0:
        time = -time_ahead(state, body, time_left)
        shape.start = body.position + body.mean_velocity * time
        shape.start_rotation = spun(body.rotation, body.mean_spin * time)


@kernel
def rolls(shape: Placed, toward: Vec3, size: float) -> bool:
    if shape.kind != CYLINDER and shape.geometry.profile.count == 0:
        return shape.rounding > 0.0
    axis, radius = cap_of(shape, axes_of(compose(shape.start_rotation, shape.geometry.rotation)), toward)
    return radius == 0.0 or length(across(toward, axis)) * radius >= 2.0 * TOUCH_DISTANCE * size


@kernel
def load_on(pair: Pair) -> float:
    load = 0.0
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            load += manifold.points[index].force
    return load


@kernel
def lead_of(query: PairQuery, pair: Pair, body: Body) -> float:
    """A round shape that bears a load is met as it will be halfway through the round.

    A contact keeps its place and normal for a round. Taken from the start, they would lag behind anything that rocks
    or rolls, and the lag would feed it energy. The direct solver itself follows a round primitive over a face.
    """
    if load_on(pair) == 0.0 or query.speed == 0.0:
        return 0.0
    normal = pair.manifolds[0].normal
    round_sides = rolls(query.a, normal, query.size) + rolls(query.b, -normal, query.size)
    has_profile = query.a.geometry.profile.count + query.b.geometry.profile.count > 0
    if round_sides == 0 or (round_sides == 1 and body.control.is_direct and not has_profile):
        return 0.0
    return 0.5 * min(query.horizon, body.last_span, SAFE_TRAVEL * query.size / query.speed)


@kernel
def note_sinking(query: PairQuery, pair: Pair, body: Body) -> None:
    """Where Min Step has let a body turn further in a round than its contacts hold for, it may have sunk unseen."""
    query.sunk, query.sunk_depth = ZERO, 0.0
    if pair.manifolds.count > 0:
        is_fast = body.speed * body.last_span > SAFE_TRAVEL * query.size and query.b.kind == MESH
        excess = length(body.mean_spin) * body.lever * body.last_span - SAFE_TRAVEL * query.size if is_fast else 0.0
        for manifold in pair.manifolds:
            for index in range(manifold.count):
                point = manifold.points[index]
                depth = max(-point.separation, excess * (manifold.impulse > 0.0))
                if depth > max(query.sunk_depth, MARGIN * query.size):
                    query.sunk, query.sunk_place, query.sunk_depth = manifold.normal, manifold.place, depth


@kernel
def common_travel(query: PairQuery, b: Body) -> Vec3:
    if b.motion != DYNAMIC:
        return ZERO
    slower = query.a.velocity if squared(query.a.velocity) < squared(query.b.velocity) else query.b.velocity
    return shortened(slower * query.horizon, LONGEST_TRAVEL * query.size)


@kernel
def stray_of(a: Body, b: Body, size: float, horizon: float) -> float:
    """Collision foresees only steady motion. So around an impact, pairs get contacts from further apart."""
    return min(max(a.alarm, b.alarm) * min(horizon, LIKELY_ROUND * ccd_horizon_of(a, b)), LONGEST_TRAVEL * size)


@entry
def aim_query(state: State, query: PairQuery, pair: Pair, horizon: float) -> None:
    """Make ready a query whose two shapes are loaded."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    query.size = min(a.size, b.size) if b.motion == DYNAMIC else a.size
    query.horizon, query.normal, query.candidates.count, query.drift = horizon, pair.axis, 0, ZERO
    query.likely_span = LIKELY_ROUND * ccd_horizon_of(a, b)
    pull_a, pull_b = acceleration_of(state, a), acceleration_of(state, b)
    query.fall = (pull_a if squared(pull_a) > squared(pull_b) else pull_b) * (0.5 * horizon * horizon)
    passing = length(query.a.velocity - query.b.velocity)
    within_reach = length(query.a.start - query.b.start) + passing * horizon
    query.a.swing = length(query.a.spin) * min(a.lever, within_reach + b.reach)
    query.b.swing = length(query.b.spin) * min(b.lever, within_reach + a.reach)
    query.speed = passing + query.a.swing + query.b.swing
    query.common_travel = common_travel(query, b)
    query.stray = stray_of(a, b, query.size, horizon)
    note_sinking(query, pair, a)
    query.time = query.lead = lead_of(query, pair, a)
    place(query.a, query.time)
    place(query.b, query.time)


@kernel
def ccd_horizon_of(a: Body, b: Body) -> float:
    """The time within which both bodies will be collided again."""
    return max(a.ccd_horizon, b.ccd_horizon) if a.motion == b.motion else min(a.ccd_horizon, b.ccd_horizon)


@kernel
def load_query(state: State, query: PairQuery, pair: Pair, time_left: float) -> None:
    a, b = state.colliders[pair.shape_a], state.colliders[pair.shape_b]
    load_shape(state, query.a, a, time_left)
    load_shape(state, query.b, b, time_left)
    aim_query(state, query, pair, min(time_left, ccd_horizon_of(state.bodies[a.body], state.bodies[b.body])))


@entry
def find_candidates(query: PairQuery, stack: Table[I32]) -> None:
    """A concave mesh that physics can move is taken as its hull."""
    query.concave.is_exact, query.breadth = False, 0.0
    if query.b.kind == MESH:
        collide_mesh(query, stack)
    elif is_sheltered(query):
        touch_sheltered(query)
    elif approach(query):
        touch(query)


@entry
def sense_candidates(query: PairQuery, stack: Table[I32]) -> None:
    """Where the true shapes meet, with no regard to their past."""
    find_candidates(query, stack)
    if has_concave(query):
        query.likely_span = query.horizon
        past, query.previous.count = local(Past), 0
        clear(past)
        refine_hulls(query, past, False, stack)


@kernel
def has_left_face(query: PairQuery, pair: Pair) -> bool:
    """Whether A, taken ahead, is past the face that bore it. It is then met where it is now, and keeps its support."""
    for manifold in pair.manifolds:
        for candidate in query.candidates:
            if squared(candidate.normal - manifold.normal) < PRECISION * PRECISION:
                return False
    return True
