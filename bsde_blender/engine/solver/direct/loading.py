"""Builds the system of an island from the solver's rows and links, and keeps its measurements up with the poses."""

from ...geometry.records import NONE
from ...kernel.primitives import resize
from ...kernel.program import entry, kernel
from ...kernel.spatial import Vec6
from ...kernel.vectors import (
    length,
)
from ...records.direct import SLIDE, DirectBody, System
from ...records.solver import Solver
from ...records.state import State
from .contacts import load_contact
from .correcting import correct_positions
from .couplings import accept_couplings, plan_coupling
from .equations import add_constraint, enter_body, error_of
from .following import measure_contacts
from .inertia import weigh_bodies
from .joints import load_joint_directly, measure_joints_directly
from .ordering import order_bodies


@entry
def plan_system(state: State, solver: Solver, with_contacts: bool, budget: float) -> bool:
    """For the joints of the group's one island, and perhaps its contacts. False if they are too dense to factor."""
    system = solver.system
    system.bodies.count = system.constraints.count = system.couplings.count = 0
    resize(system.of_row, solver.origins.count)
    for row in range(solver.origins.count):
        system.of_row[row] = NONE
    for row in range(solver.origins.count if with_contacts else 1):
        enter_body(state, solver, row)
    for link in solver.joints.links:
        add_constraint(state, solver, link.row_b, link.row_a, True, True)
    for index in range(solver.joints.links.count):
        if state.joints[solver.joints.links[index].pair].coupling.gauges[0].kind != 0:
            plan_coupling(state, solver, index)
    for index in range(solver.contacts.links.count if with_contacts else 0):
        link = solver.contacts.links[index]
        manifold = state.pairs[link.pair].manifolds[link.patch]
        add_constraint(state, solver, link.row_a, link.row_b, manifold.yield_a, manifold.yield_b)
    return order_bodies(system, budget)


@kernel
def read_row(solver: Solver, body: DirectBody) -> None:
    row = solver.rows[body.row]
    body.motion, body.ahead.shift, body.ahead.turn = Vec6(row.velocity, row.spin), row.shift, row.turn
    body.ahead.rotation = solver.solver_bodies[body.row].rotation


@kernel
def write_row(solver: Solver, body: DirectBody) -> None:
    row, solver_body = solver.rows[body.row], solver.solver_bodies[body.row]
    row.velocity, row.spin, row.shift, row.turn = body.motion.linear, body.motion.angular, body.now.shift, body.now.turn
    solver_body.free_velocity, solver_body.free_spin, solver_body.rotation = row.velocity, row.spin, body.now.rotation


@kernel
def measure(state: State, system: System) -> None:
    measure_joints_directly(state, system)
    measure_contacts(system)


@kernel
def accept_poses(system: System) -> None:
    for body in system.bodies:
        body.now = body.ahead
    for contact in system.contacts:
        contact.spoke = contact.spoke_ahead


@entry
def stand_at_measure(state: State, system: System) -> None:
    """Take the poses ahead as the present ones."""
    measure(state, system)
    accept_poses(system)
    for equation in system.equations:
        equation.way, equation.position = equation.way_ahead, equation.position_ahead
    for constraint in system.constraints:
        constraint.arm_a, constraint.arm_b = constraint.arm_a_ahead, constraint.arm_b_ahead
    accept_couplings(system)
    system.is_factored = False


@entry
def load_system(state: State, solver: Solver, early: float) -> None:
    """Once the rows are loaded."""
    system = solver.system
    system.equations.count = system.contacts.count = system.joints.count = system.factorings = 0
    system.substep, system.early, system.gravity = solver.solver_bodies[1].substep, early, state.reference_gravity
    system.has_failed = False
    system.span = system.substep * solver.substeps
    system.mass = system.extent = system.residual = system.defect = system.energy = system.losses = 0.0
    for index in range(1, system.bodies.count):
        own = system.bodies[index]
        read_row(solver, own)
        own.now, own.start_rotation = own.ahead, own.ahead.rotation
        if own.moves:
            body, first = (
                state.bodies[solver.origins[own.row].body],
                state.bodies[solver.origins[system.bodies[system.order[0]].row].body],
            )
            system.mass += body.mass
            system.extent = max(system.extent, length(body.position - first.position) + body.reach + first.reach)
    for index in range(system.constraints.count):
        if index < solver.joints.links.count:
            load_joint_directly(state, solver, solver.joints.links[index], index)
        else:
            load_contact(state, solver, solver.contacts.links[index - solver.joints.links.count], index)
    damped = 0
    for joint in system.joints:
        damped += joint.has_muscle
    system.is_limp = 2 * damped > system.joints.count
    stand_at_measure(state, system)
    for equation in system.equations:
        equation.held, equation.first_error = early * equation.total, error_of(equation)
    weigh_bodies(state, solver)
    if correct_positions(state, solver):
        restand(state, system, False)


@kernel
def restand(state: State, system: System, has_bounced: bool) -> None:
    """After the bodies have been put elsewhere, which friction does not count as slip."""
    for equation in system.equations:
        equation.before, equation.jump = equation.jump, equation.position
    stand_at_measure(state, system)
    for equation in system.equations:
        if equation.role == SLIDE:
            equation.position = equation.jump
        equation.jump = (equation.before + equation.position - equation.jump) * has_bounced
