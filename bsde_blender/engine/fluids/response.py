"""How an immersed body moves over a round: its fluid forces are held steady, and made safe by extra inertia."""

from ..kernel.program import kernel
from ..kernel.vectors import across, dot, in_world, sqrt, unit
from ..records.solver import SolverBody
from ..records.state import Body, State
from ..tolerances import ADDED_MASS, LEVEL_WAVES, WAVE_DAMPING


@kernel
def respond_to_fluid(state: State, body: Body, solver_body: SolverBody, span: float) -> None:
    """The forces are kept whole, so steady states are exact. The inertia is what an implicit step would add."""
    wet, up = body.immersion, unit(state.gravity)
    stiffness, mass = max(wet.stiffness, 0.0), body.mass + ADDED_MASS * wet.displaced
    waves = 2.0 * WAVE_DAMPING * sqrt(stiffness * mass) + 0.5 * span * stiffness
    velocity = body.velocity - wet.flow
    force = wet.force - (up * dot(velocity, up) + across(velocity, up) * (LEVEL_WAVES * LEVEL_WAVES)) * waves
    momentum = in_world(body.rotation, body.inertia) @ (across(body.spin, up) + up * (LEVEL_WAVES * dot(body.spin, up)))
    torque = wet.torque - (across(momentum, up) + up * (LEVEL_WAVES * dot(momentum, up))) * (waves / body.mass)

    lightness = body.mass / (mass + span * (wet.drag + waves + span * stiffness))
    solver_body.acceleration = (solver_body.acceleration + force * body.inverse_mass) * lightness
    solver_body.angular_acceleration = (
        solver_body.angular_acceleration + solver_body.inverse_inertia @ torque
    ) * lightness
    solver_body.inverse_mass, solver_body.inverse_inertia = (
        solver_body.inverse_mass * lightness,
        solver_body.inverse_inertia * lightness,
    )
    solver_body.body_inverse_inertia, solver_body.body_inertia = (
        body.inverse_inertia * lightness,
        body.inertia * (1.0 / lightness),
    )
