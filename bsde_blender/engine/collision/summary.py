"""What follows from a pair's manifolds: their materials, and how long they can be trusted."""

from ..geometry.records import CYLINDER
from ..kernel.program import kernel
from ..kernel.vectors import HUGE, Vec3, across, clamp, cross, dot, length, reciprocal, sqrt, squared
from ..records.collision import PairQuery, Placed
from ..records.solver import Manifold
from ..records.state import DYNAMIC, Body, Pair, State, Touch
from ..tolerances import (
    BURSTING_TIME,
    CLEARANCE,
    CRUMBLING_SPEED,
    CRUMBLING_TIME,
    FLAT_LEAN,
    FOLLOWED_PHASE,
    LEAST_DEFLECTION,
    MARGIN,
    MAX_ROCKING_ARM,
    REUSE_DISTANCE,
    SAFE_FALL,
    SAFE_TRAVEL,
    SAFE_TURN,
    TOUCH_DISTANCE,
)
from .convex import cap_of
from .pair_query import load_on, rolls


@kernel
def rim_running(query: PairQuery, normal: Vec3) -> float:
    """How fast the lowest point of a cap that is tilted by τ runs round its rim: like a wheel of radius r / τ."""
    fastest = 0.0
    for shape in (query.a, query.b):
        if shape.kind == CYLINDER:
            lean = across(normal, shape.axes.z)
            if 2.0 * TOUCH_DISTANCE * query.size <= length(lean) * shape.geometry.half.x:
                fastest = max(fastest, abs(dot(query.a.spin - query.b.spin, lean)) / squared(lean))
    return fastest


@kernel
def rocking_arm(query: PairQuery, normal: Vec3, shape: Placed, body: Body, load: float, span: float) -> float:
    """The arm of a torque that takes back the energy which a cap gains by rocking faster than a swept round can follow.

    A cap that leans by τ rolls like a wheel of radius r / τ. Sweeps hold its point of contact for a round, so in
    turning by θ it sinks by r θ² / 2τ and is lifted out again. Under the load of a heap it rocks to and fro within one
    round, and that energy would keep the heap rattling. A cap that rocks slowly enough to be followed gets no torque.
    """
    axis, radius = cap_of(shape, shape.axes, normal)
    if radius == 0.0:
        return 0.0
    lean = max(length(across(normal, axis)), TOUCH_DISTANCE)
    phase_squared = load * radius / lean * body.inverse_inertia.xx * span * span
    if phase_squared <= FOLLOWED_PHASE * FOLLOWED_PHASE:
        return 0.0
    turn = length(across(query.a.spin - query.b.spin, normal)) * span
    turn = max(turn, REUSE_DISTANCE * query.size / shape.geometry.reach)
    unfollowed = 1.0 - FOLLOWED_PHASE * FOLLOWED_PHASE / phase_squared
    return radius * min(0.5 * turn / max(lean, FLAT_LEAN), MAX_ROCKING_ARM) * unfollowed


@kernel
def rolling_share(query: PairQuery, manifold: Manifold) -> float:
    """A round mesh rolls on the radius at which it is touched, which may be that of an axle."""
    share = 1.0
    for shape, arm in ((query.a, manifold.points[0].arm), (query.b, manifold.points[0].arm + manifold.offset)):
        if shape.geometry.is_concave and shape.geometry.rolling_radius > 0.0:
            spoke = across(arm + shape.center - shape.inside, shape.axes @ shape.geometry.axis)
            share = min(share, length(spoke) / shape.geometry.rolling_radius)
    return share


@kernel
def deflection(a: Body, b: Body) -> float:
    """The most that an impact can change either velocity by, as a share of their relative speed."""
    if b.motion != DYNAMIC and b.speed == 0.0:
        return 1.0
    lighter_share = max(a.inverse_mass, b.inverse_mass) * reciprocal(a.inverse_mass + b.inverse_mass)
    return max((1.0 + clamp(a.elastic * b.elastic, 0.0, 1.0)) * lighter_share, LEAST_DEFLECTION)


@kernel
def is_crumbling(state: State, body: Body, size: float, time: float) -> bool:
    """Whether it was knocked out within this time, in units of √(size / g)."""
    return (state.clock - body.knocked) * sqrt(state.reference_gravity / size) < time


@kernel
def give_clearance(state: State, query: PairQuery, pair: Pair) -> bool:
    """Let pieces just knocked out of glue overlap, and keep what overlap they have. Returns whether these do."""
    if state.glue.bonds.count == 0:
        return False
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    pace, overlap = sqrt(state.reference_gravity / query.size), 0.0
    for candidate in query.candidates:
        overlap = max(overlap, -candidate.separation)
    normal = pair.manifolds[0].normal
    sliding = length(across(a.velocity - b.velocity, normal)) + query.a.swing + query.b.swing
    is_driven = (
        sliding > CRUMBLING_SPEED * pace * query.size
        or (state.clock - max(a.knocked, b.knocked)) * pace < BURSTING_TIME
    )
    are_pieces = a.bonds.count > 0 and b.bonds.count > 0 and b.motion == DYNAMIC
    is_loose = are_pieces and is_crumbling(state, a if a.knocked > b.knocked else b, query.size, CRUMBLING_TIME)
    pair.clearance = 0.0 if not is_loose else CLEARANCE * query.size if is_driven else min(pair.clearance, overlap)
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            manifold.points[index].separation += pair.clearance
    return pair.clearance > 0.0


@kernel
def limit_span(state: State, query: PairQuery, pair: Pair, result: Touch) -> None:
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    meeting = HUGE
    for candidate in query.candidates:
        meeting = min(meeting, candidate.time - query.lead)
    turning = max(length(query.a.spin) * (query.a.swing > 0.0), length(query.b.spin) * (query.b.swing > 0.0))
    result.collision_rate = max(
        query.speed * deflection(a, b) / (SAFE_TRAVEL * query.size), turning / SAFE_TURN, 1.0 / HUGE
    )
    # What is about to fall into a seat must not trust a choice of its points for long.
    is_unseated = query.concave.is_exact and query.concave.is_thinned and load_on(pair) == 0.0
    if query.speed * query.horizon >= REUSE_DISTANCE * query.size or is_unseated:
        result.collision_rate = max(result.collision_rate, sqrt(length(state.gravity) / query.size) / SAFE_FALL)
    # A body that turns much before it hits stops short first, so that the solver meets it with its true inertia.
    result.safe_time = meeting if meeting * turning > SAFE_TURN else meeting + 1.0 / result.collision_rate


@kernel
def describe_contact(state: State, query: PairQuery, pair: Pair, result: Touch) -> None:
    """Give the manifolds their materials, and sum them up for the stages that walk the graph."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    friction, elastic = clamp(a.friction * b.friction, 0.0, 1.0), clamp(a.elastic * b.elastic, 0.0, 1.0)
    if pair.clearance > 0.0:  # Rubble flows.
        friction = 0.0
    rolling = min(a.rolling_friction, friction) * query.a.geometry.rolling_radius
    if b.motion == DYNAMIC:
        on_b = min(b.rolling_friction, friction) * query.b.geometry.rolling_radius
        rolling = min(rolling, on_b) if rolling * on_b > 0.0 else rolling + on_b
    has_rim = query.a.kind == CYLINDER or query.b.kind == CYLINDER
    has_profile = query.a.geometry.profile.count + query.b.geometry.profile.count > 0 and not query.concave.is_exact
    for manifold in pair.manifolds:
        if has_profile and (
            rolls(query.a, manifold.normal, query.size) or rolls(query.b, -manifold.normal, query.size)
        ):
            manifold.side = 0  # so that the direct solver does not take the point for a corner
        manifold.friction, manifold.elastic, manifold.rolling, manifold.size = friction, elastic, rolling, query.size
        if has_profile or (has_rim and not a.control.is_direct):
            span = min(query.horizon, 1.0 / result.collision_rate)
            manifold.rolling += max(
                rocking_arm(query, manifold.normal, query.a, a, load_on(pair), span),
                rocking_arm(query, -manifold.normal, query.b, b, load_on(pair), span),
            )
        if query.concave.is_exact:
            manifold.rolling *= rolling_share(query, manifold)
        manifold.running = rim_running(query, manifold.normal) if has_rim else 0.0
        manifold.body_a, manifold.body_b = state.colliders[pair.shape_a].body, state.colliders[pair.shape_b].body
        # The contact solver would stop a face's corners one by one, and so knock the body aside.
        manifold.strikes = elastic > 0.0 or (manifold.count > 2 and b.motion != DYNAMIC)
        manifold.yield_a, manifold.yield_b = not b.nonsolid, not a.nonsolid
        result.points = max(result.points, manifold.count)
        downward = dot(manifold.normal, state.gravity)
        drop = HUGE if b.motion != DYNAMIC or a.held or b.held else MARGIN * query.size  # unless they fall together
        for index in range(manifold.count):
            point = manifold.points[index]
            sliding = a.velocity + cross(a.spin, point.arm) - b.velocity - cross(b.spin, point.arm + manifold.offset)
            closing = dot(sliding - manifold.drift, manifold.normal)
            gain = 2.0 * abs(downward) * clamp(point.separation, 0.0, drop)  # of the speed squared, in falling the gap
            hits = closing * abs(closing) + gain > state.bounce_pull * query.size
            result.hits, result.bouncy = (
                result.hits | hits,
                result.bouncy | (hits and (manifold.strikes or state.tracing)),
            )
