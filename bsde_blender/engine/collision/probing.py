"""Sets a probe on a pair of shapes at one moment of the step, and finds its candidate points."""

from ..geometry.records import CYLINDER, MESH
from ..kernel.layout import I32, Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import Z_AXIS, ZERO, Vec3, clamp, compose, dot, length, rotate, squared
from ..state import DYNAMIC, Body, Collider, Pair, State
from ..tolerances import (
    MARGIN,
    PRECISION,
    SAFE_TRAVEL,
)
from .convex import DIAGONAL, place, spun
from .pairs import acceleration_of
from .patch import approach, is_sheltered, touch, touch_sheltered
from .records import Placed, Probe
from .triangles import collide_mesh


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
    shape.age = min(state.clock + state.duration - time_left - geometry.epoch, geometry.duration)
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
def load_on(pair: Pair) -> float:
    load = 0.0
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            load += manifold.points[index].force
    return load


@kernel
def lead_of(probe: Probe, pair: Pair, last_span: float) -> float:
    """A round shape that bears a load is met as it will be halfway through the round.

    A contact keeps its place and normal for a round. Taken from the start, they would lag behind anything that rocks
    or rolls, and the lag would feed it energy.
    """
    if load_on(pair) == 0.0 or probe.speed == 0.0:
        return 0.0
    if not (rolls(probe.a, pair.manifolds[0].normal) or rolls(probe.b, pair.manifolds[0].normal)):
        return 0.0
    return 0.5 * min(probe.horizon, last_span, SAFE_TRAVEL * probe.size / probe.speed)


@kernel
def note_sinking(probe: Probe, pair: Pair) -> None:
    probe.sunk, probe.sunk_depth = ZERO, 0.0
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            if -manifold.points[index].separation > max(probe.sunk_depth, MARGIN * probe.size):
                probe.sunk, probe.sunk_place = manifold.normal, manifold.place
                probe.sunk_depth = -manifold.points[index].separation


@entry
def aim_probe(state: State, probe: Probe, pair: Pair, horizon: float) -> None:
    """Make ready a probe whose two shapes are loaded."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    probe.size = min(a.size, b.size) if b.motion == DYNAMIC else a.size
    probe.horizon, probe.normal, probe.candidates.count, probe.drift = horizon, pair.axis, 0, ZERO
    pull_a, pull_b = acceleration_of(state, a), acceleration_of(state, b)
    probe.fall = (pull_a if squared(pull_a) > squared(pull_b) else pull_b) * (0.5 * horizon * horizon)
    passing = length(probe.a.velocity - probe.b.velocity)
    within_reach = length(probe.a.start - probe.b.start) + passing * horizon
    probe.a.swing = length(probe.a.spin) * min(a.lever, within_reach + b.reach)
    probe.b.swing = length(probe.b.spin) * min(b.lever, within_reach + a.reach)
    probe.speed = passing + probe.a.swing + probe.b.swing
    note_sinking(probe, pair)
    probe.time = probe.lead = lead_of(probe, pair, a.last_span)
    place(probe.a, probe.time)
    place(probe.b, probe.time)


@kernel
def foresight_of(a: Body, b: Body) -> float:
    """The time within which both bodies will be collided again."""
    return max(a.foresight, b.foresight) if a.motion == b.motion else min(a.foresight, b.foresight)


@kernel
def load_probe(state: State, probe: Probe, pair: Pair, time_left: float) -> None:
    a, b = state.colliders[pair.shape_a], state.colliders[pair.shape_b]
    load_shape(state, probe.a, a, time_left)
    load_shape(state, probe.b, b, time_left)
    aim_probe(state, probe, pair, min(time_left, foresight_of(state.bodies[a.body], state.bodies[b.body])))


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
