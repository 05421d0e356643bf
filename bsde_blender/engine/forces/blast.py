"""An explosion: one blow to every body within its radius."""

from ..collision.convex import place, support
from ..collision.pair_query import load_shape
from ..geometry.records import NONE
from ..kernel.program import entry
from ..kernel.vectors import Z_AXIS, Vec3, cross, in_world, length, unit
from ..records.awake import wake
from ..records.state import DYNAMIC, State
from ..tolerances import OFF_CENTRE


@entry
def blast(state: State, x: float, y: float, z: float, speed: float, radius: float) -> None:
    shape = state.workers[0].query.a
    for index in range(state.bodies.count):
        body = state.bodies[index]
        way = body.position - Vec3(x, y, z)
        if not (body.present and body.motion == DYNAMIC and length(way) < radius):
            continue
        outward = unit(way) if length(way) > 1e-9 * radius else Z_AXIS
        kick = outward * (speed * (1.0 - length(way) / radius))
        if body.first_shape != NONE and body.lever > 0.0:
            load_shape(state, shape, state.colliders[body.first_shape], 0.0)
            place(shape, 0.0)
            arm = (support(shape, -outward) - shape.origin) * OFF_CENTRE
            body.spin += in_world(body.rotation, body.inverse_inertia) @ cross(arm, kick * body.mass)
        body.velocity, body.dormant = body.velocity + kick * (1.0 * (body.inverse_mass > 0.0)), False
        wake(state, index)
