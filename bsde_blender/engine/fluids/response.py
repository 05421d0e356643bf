"""How an immersed body moves over a round: its fluid forces are held steady, and made safe by extra inertia."""

from ..dynamics.records import Mover
from ..kernel.program import kernel
from ..kernel.vectors import across, dot, in_world, sqrt, unit
from ..state import Body, State

ADDED_MASS = 0.5  # of the displaced fluid moves with the body, as for a ball
WAVE_DAMPING = 0.25  # ratio to critical: a bobbing body loses its energy to the waves that it makes
LEVEL_WAVES = 0.3  # the square root of how much of that is left for moving level and turning about the vertical


@kernel
def respond_to_fluid(state: State, body: Body, mover: Mover, span: float) -> None:
    """The forces are kept whole, so steady states are exact. The inertia is what an implicit step would add."""
    wet, up = body.immersion, unit(state.gravity)
    stiffness, mass = max(wet.stiffness, 0.0), body.mass + ADDED_MASS * wet.displaced
    waves = 2.0 * WAVE_DAMPING * sqrt(stiffness * mass) + 0.5 * span * stiffness
    velocity = body.velocity - wet.flow
    force = wet.force - (up * dot(velocity, up) + across(velocity, up) * (LEVEL_WAVES * LEVEL_WAVES)) * waves
    momentum = in_world(body.rotation, body.inertia) @ (across(body.spin, up) + up * (LEVEL_WAVES * dot(body.spin, up)))
    torque = wet.torque - (across(momentum, up) + up * (LEVEL_WAVES * dot(momentum, up))) * (waves / body.mass)

    lightness = body.mass / (mass + span * (wet.drag + waves + span * stiffness))
    mover.acceleration = (mover.acceleration + force * body.inverse_mass) * lightness
    mover.angular_acceleration = (mover.angular_acceleration + mover.inverse_inertia @ torque) * lightness
    mover.inverse_mass, mover.inverse_inertia = mover.inverse_mass * lightness, mover.inverse_inertia * lightness
    mover.body_inverse_inertia, mover.body_inertia = body.inverse_inertia * lightness, body.inertia * (1.0 / lightness)
