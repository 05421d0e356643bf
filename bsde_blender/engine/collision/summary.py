"""What follows from a pair's manifolds: their materials, how long they can be trusted, and which body bears which."""

from ..geometry.records import CYLINDER
from ..kernel.program import kernel
from ..kernel.vectors import HUGE, Vec3, across, clamp, cross, dot, length, reciprocal, sqrt, squared
from ..state import DYNAMIC, Body, Pair, State, Touch
from ..tolerances import (
    CLEARANCE,
    CRUMBLING_SPEED,
    CRUMBLING_TIME,
    MAX_SQUEEZE,
    REUSE_DISTANCE,
    SAFE_FALL,
    SAFE_TRAVEL,
    SAFE_TURN,
    SPRING_ANGLE,
    SUBSTEPS_PER_PASS,
)
from .convex import DIAGONAL
from .probing import load_on
from .records import Probe

LEAST_DEFLECTION = 0.6  # sliding surfaces must not pass each other in a round either
STEADY_TRAVEL = 0.02  # of the size in a step; a faster pair's force may be an impact's
BEARING = 0.1  # the least cosine between a normal and gravity at which one body counts as bearing the other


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
def deflection(a: Body, b: Body) -> float:
    """The most that an impact can change either velocity by, as a share of their relative speed."""
    if b.motion != DYNAMIC and b.speed == 0.0:
        return 1.0
    lighter_share = max(a.inverse_mass, b.inverse_mass) * reciprocal(a.inverse_mass + b.inverse_mass)
    return max((1.0 + clamp(a.elastic * b.elastic, 0.0, 1.0)) * lighter_share, LEAST_DEFLECTION)


@kernel
def give_clearance(state: State, probe: Probe, pair: Pair) -> bool:
    """Let pieces just knocked out of glue overlap, and keep what overlap they have. Returns whether these do."""
    if state.glue.seams.count == 0:
        return False
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    pace, overlap = sqrt(state.reference_gravity / probe.size), 0.0
    age = max(state.clock - max(a.knocked, b.knocked), 0.0) * pace
    for candidate in probe.candidates:
        overlap = max(overlap, -candidate.separation)
    normal = pair.manifolds[0].normal
    sliding = length(across(a.velocity - b.velocity, normal)) + probe.a.swing + probe.b.swing
    is_driven = sliding > CRUMBLING_SPEED * pace * probe.size or a.tries + b.tries > 0
    are_pieces = a.seams.count > 0 and b.seams.count > 0 and b.motion == DYNAMIC
    is_crumbling = are_pieces and is_driven and age < CRUMBLING_TIME
    pair.clearance = CLEARANCE * probe.size if is_crumbling else min(pair.clearance, overlap)
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            manifold.points[index].separation += pair.clearance
    return pair.clearance > 0.0


@kernel
def limit_span(state: State, probe: Probe, pair: Pair, result: Touch) -> None:
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    meeting = HUGE
    for candidate in probe.candidates:
        meeting = min(meeting, candidate.time - probe.lead)
    turning = max(length(probe.a.spin) * (probe.a.swing > 0.0), length(probe.b.spin) * (probe.b.swing > 0.0))
    result.haste = max(probe.speed * deflection(a, b) / (SAFE_TRAVEL * probe.size), turning / SAFE_TURN, 1.0 / HUGE)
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
    for manifold in pair.manifolds:
        manifold.friction, manifold.elastic, manifold.rolling, manifold.size = friction, elastic, rolling, probe.size
        if a.edges.count > 1:  # a coin alone comes to rest without, and keeps its wobble
            manifold.rolling += rim_resistance(probe, manifold.normal, min(probe.horizon, 1.0 / result.haste))
        manifold.body_a, manifold.body_b = state.colliders[pair.shape_a].body, state.colliders[pair.shape_b].body
        # The contact solver would stop a face's corners one by one, and so knock the body aside.
        manifold.strikes = elastic > 0.0 or (manifold.count > 2 and b.motion != DYNAMIC)
        least_squared = state.bounce_pull * probe.size if manifold.strikes or state.tracing else HUGE
        manifold.yield_a, manifold.yield_b = not b.nonsolid, not a.nonsolid
        result.points = max(result.points, manifold.count)
        downward = dot(manifold.normal, state.gravity)
        if result.lift == 0 and downward * downward > BEARING * BEARING * squared(state.gravity):
            result.lift = 1 if downward > 0.0 else -1
        for index in range(manifold.count):
            point = manifold.points[index]
            sliding = a.velocity + cross(a.spin, point.arm) - b.velocity - cross(b.spin, point.arm + manifold.offset)
            closing = dot(sliding - manifold.drift, manifold.normal)
            gain = 2.0 * abs(downward) * max(point.separation, 0.0)  # of the speed squared, in falling the gap
            result.bouncy |= closing * abs(closing) + gain > least_squared


@kernel
def allow_for_pressure(state: State, probe: Probe, pair: Pair, result: Touch) -> None:
    """Ask for substeps for a steady force that is no weight from above, such as that of a motor or a wedge."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    if probe.speed * probe.horizon < STEADY_TRAVEL * probe.size:
        squeeze = load_on(pair) * (a.inverse_mass + b.inverse_mass) / probe.size
        result.haste = max(result.haste, sqrt(squeeze / MAX_SQUEEZE) / (SPRING_ANGLE * SUBSTEPS_PER_PASS))
