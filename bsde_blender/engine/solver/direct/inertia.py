"""The inertia that each body has in the matrix.

Tension turns a light link back at a frequency that no substep could follow. Such a link is given the inertia that
brings that frequency within reach (selective mass scaling: Olovsson et al., 2005). This is a share g h² / length of the
inertia of the load, so the swing of the whole does not feel it. Any other body has its own.
"""

from ...kernel.program import entry, kernel
from ...kernel.spatial import Vec6
from ...kernel.vectors import (
    HUGE,
    NO_INERTIA,
    Symmetric,
    Vec3,
    dot,
    in_world,
    inverse,
    length,
    point_inertia,
    reciprocal,
    rotate,
    trace,
)
from ...records.direct import DirectBody, System
from ...records.solver import Solver
from ...records.state import State

IMMOVABLE = Symmetric(HUGE, HUGE, HUGE, 0.0, 0.0, 0.0)


@kernel
def pull_on(body: DirectBody, arm: Vec3, force: float) -> None:
    body.tension += point_inertia(arm) * (force * reciprocal(length(arm)))


@kernel
def find_tensions(state: State, system: System) -> None:
    for body in system.bodies:
        body.tension, body.sway = NO_INERTIA, 0.0
    for own in system.joints:
        constraint = system.constraints[own.constraint]
        base, part, base_arm = system.bodies[constraint.a], system.bodies[constraint.b], constraint.arm_a
        if state.joints[own.joint].radial or state.joints[own.joint].coupling.is_slack:
            sway, base_arm = (
                constraint.tension / max(own.values[2], constraint.size),
                rotate(base.now.rotation, own.base.anchor),
            )
            base.sway, part.sway = base.sway + sway, part.sway + sway
        pull_on(base, base_arm, constraint.tension)
        pull_on(part, constraint.arm_b, constraint.tension)
    for contact in system.contacts:
        constraint = system.constraints[contact.constraint]
        normal = system.equations[constraint.start].way.linear
        if dot(constraint.arm_a, normal) < 0.0:
            pull_on(system.bodies[constraint.a], constraint.arm_a, constraint.tension)
        if dot(constraint.arm_b, normal) > 0.0:
            pull_on(system.bodies[constraint.b], constraint.arm_b, constraint.tension)


@kernel
def contraction(a: Symmetric, b: Symmetric) -> float:
    return a.xx * b.xx + a.yy * b.yy + a.zz * b.zz + 2.0 * (a.xy * b.xy + a.xz * b.xz + a.yz * b.yz)


@entry
def weigh_bodies(state: State, solver: Solver) -> None:
    system = solver.system
    find_tensions(state, system)
    square = system.substep * system.substep
    for index in system.order:
        body = system.bodies[index]
        own = solver.solver_bodies[body.row]
        body.mass = max(1.0 / own.inverse_mass, 2.0 * square * body.sway) if own.inverse_mass > 0.0 else HUGE
        body.inertia = in_world(body.now.rotation, own.body_inertia) if own.body_inverse_inertia.xx > 0.0 else IMMOVABLE
        shaking = 0.5 * square * contraction(in_world(body.now.rotation, own.body_inverse_inertia), body.tension)
        before = trace(body.added_inertia)
        body.added_inertia = body.tension * (square * (1.0 - 1.0 / max(shaking, 1.0)))
        body.added_mass = body.mass - 1.0 / own.inverse_mass if own.inverse_mass > 0.0 else 0.0
        body.inertia += body.added_inertia
        if trace(body.added_inertia) > before:  # what is added comes to the body at rest, and so brings no energy
            momentum = body.added_inertia @ body.free.angular * (1.0 - before / trace(body.added_inertia))
            body.free = Vec6(body.free.linear, body.free.angular - inverse(body.inertia) @ momentum)
            system.defect -= 0.5 * dot(momentum, body.free.angular)
