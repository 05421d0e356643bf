"""Takes an island through a round with the direct solver.

A substep is RATTLE (Andersen, 1983): half the forces, a push, the move, the other half, and a relaxing solve. Bodies
move on curves, so the push is solved again with what the move showed, until every constraint ends where it was meant
to. That makes it symplectic, so a mechanism without friction keeps its energy.

Tension turns a light link back at a frequency that no substep could follow. Such a link is given the inertia that
brings that frequency within reach (selective mass scaling: Olovsson et al., 2005). This is a share g h² / length of the
inertia of the load, so the swing of the whole does not feel it.
"""

from ...geometry.records import NONE
from ...kernel.primitives import resize
from ...kernel.program import entry, kernel
from ...kernel.spatial import ZERO6, Vec6
from ...kernel.vectors import (
    HUGE,
    NO_INERTIA,
    Symmetric,
    Vec3,
    dot,
    in_world,
    length,
    point_inertia,
    reciprocal,
    rotate,
    shortened,
    squared,
    turned,
)
from ...records.direct import LOCK, SLIDE, DirectBody, System
from ...records.solver import Solver, SolverBody
from ...records.state import State
from ...tolerances import MAX_PASSES, MAX_TURN, POSITION_PRECISION
from ..bodies import mean_change, tumbled
from ..bounce import bounce
from .contacts import load_contact, measure_contacts, normal_impulse, publish_contact
from .correcting import correct_positions
from .equations import add_constraint, aim_push, aim_relax, end_substep, enter_body, note_curving
from .joints import break_worst_joint, load_joint_directly, measure_joints_directly
from .newton import guess_laws, solve_system
from .ordering import order_bodies

IMMOVABLE = Symmetric(HUGE, HUGE, HUGE, 0.0, 0.0, 0.0)


@entry
def plan_system(state: State, solver: Solver, with_contacts: bool, budget: float) -> bool:
    """For the joints of the group's one island, and perhaps its contacts. False if they are too dense to factor."""
    system = solver.system
    system.bodies.count = system.constraints.count = 0
    resize(system.of_row, solver.origins.count)
    for row in range(solver.origins.count):
        system.of_row[row] = NONE
    for row in range(solver.origins.count if with_contacts else 1):
        enter_body(state, solver, row)
    for link in solver.joints.links:
        add_constraint(state, solver, link.row_b, link.row_a, True, True)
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
    stand_at_measure(state, system)
    for equation in system.equations:
        equation.held = early * equation.total
    weigh_bodies(state, solver)
    if correct_positions(state, solver):
        restand(state, system, False)


@kernel
def restand(state: State, system: System, has_bounced: bool) -> None:
    """After the bodies have been put elsewhere, which friction does not count as slip."""
    for equation in system.equations:
        equation.jump = equation.position
    stand_at_measure(state, system)
    for equation in system.equations:
        if equation.role == SLIDE:
            equation.position = equation.jump
        equation.jump = (equation.position - equation.jump) * has_bounced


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
        if state.joints[own.joint].radial:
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
        if shaking > 1.0:
            body.inertia += body.tension * (square * (1.0 - 1.0 / shaking))


@kernel
def solve(state: State, system: System) -> None:
    solve_system(system)
    while break_worst_joint(state, system):
        solve_system(system)


@kernel
def kick(solver_body: SolverBody, motion: Vec6, time: float) -> Vec6:
    return motion + Vec6(solver_body.acceleration, solver_body.angular_acceleration) * time


@entry
def move_ahead(solver: Solver) -> None:
    system, h = solver.system, solver.system.substep
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        own, spin = solver.solver_bodies[body.row], shortened(body.motion.angular, MAX_TURN / h)
        body.ahead.shift, body.ahead.turn = body.now.shift + body.motion.linear * h, body.now.turn + spin * h
        if own.tumbles:
            body.ahead.rotation, body.spin_ahead = tumbled(own, body.now.rotation, spin)
        else:
            body.ahead.rotation, body.spin_ahead = turned(body.now.rotation, spin * h), spin


@entry
def bounce_directly(state: State, solver: Solver) -> None:
    system, has_bounced = solver.system, False
    for contact in system.contacts:
        publish_contact(state, system, contact, False)
    for index in range(1, system.bodies.count):
        write_row(solver, system.bodies[index])
        solver.solver_bodies[system.bodies[index].row].pushed = False
    bounce(state, solver)
    for body in system.bodies:
        if body.row != 0 and solver.solver_bodies[body.row].pushed:
            read_row(solver, body)
            has_bounced = body.was_pushed = True
    if has_bounced:
        restand(state, system, True)


@entry
def push_directly(state: State, solver: Solver) -> None:
    system, h = solver.system, solver.system.substep
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        own, body.is_held = solver.solver_bodies[body.row], False
        if own.dragged:
            own.acceleration = mean_change(own.drag, body.motion.linear, h)
            own.angular_acceleration = mean_change(own.spin_drag, body.motion.angular, h)
        body.free = kick(own, body.motion, 0.5 * h)
        body.motion = body.motion if body.moves else body.free
    residual = HUGE
    for attempt in range(MAX_PASSES):
        aim_push(system)
        if attempt == 0:
            guess_laws(system, 0.5)
        solve(state, system)
        move_ahead(solver)
        measure(state, system)
        before, residual = residual, note_curving(system)
        if residual <= POSITION_PRECISION or residual > before:
            break
    system.residual = max(system.residual, residual)


@entry
def relax_directly(state: State, solver: Solver) -> None:
    system = solver.system
    accept_poses(system)
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        body.motion = Vec6(body.motion.linear, body.spin_ahead)
        body.free = kick(solver.solver_bodies[body.row], body.motion, 0.5 * system.substep)
    for equation in system.equations:
        work = 0.5 * equation.impulse * equation.rate
        system.defect += -0.5 * equation.impulse * equation.curving * (equation.role == LOCK)
        system.losses += abs(work) * (equation.role != LOCK)
    aim_relax(system)
    for body in system.bodies:
        body.motion = body.motion if body.moves else body.free
    weigh_bodies(state, solver)
    guess_laws(system, 2.0)
    solve(state, system)
    end_substep(system)
    for equation in system.equations:
        system.defect += 0.5 * (equation.impulse - equation.pushed) * equation.curving * (equation.role == LOCK)


@entry
def step_directly(state: State, solver: Solver) -> None:
    system = solver.system
    load_system(state, solver, 0.5)
    for substep in range(solver.substeps):
        solver.elapsed = substep
        if solver.impacts.count > 0:
            bounce_directly(state, solver)
        push_directly(state, solver)
        relax_directly(state, solver)
        energy = 0.0
        for index in system.order:
            body = system.bodies[index]
            solver.solver_bodies[body.row].held, body.was_pushed = body.is_held, body.was_pushed | body.is_held
            energy += squared(body.motion.linear) * body.mass * (body.mass < HUGE)
            energy += dot(body.motion.angular, body.inertia @ body.motion.angular) * (body.inertia.xx < HUGE)
        system.energy = max(system.energy, 0.5 * energy)
        for contact in system.contacts:
            manifold, impulse = state.pairs[contact.pair].manifolds[contact.patch], normal_impulse(system, contact)
            contact.impulse += impulse
            if impulse > 0.0:
                manifold.first_push = min(manifold.first_push, substep * system.substep)
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        write_row(solver, body)
        solver.solver_bodies[body.row].pushed = body.was_pushed


@entry
def load_joints_directly(state: State, solver: Solver) -> None:
    load_system(state, solver, 1.0)
    for index in solver.system.order:
        body = solver.system.bodies[index]
        solver.rows[body.row].shift, solver.rows[body.row].turn = body.now.shift, body.now.turn
        solver.solver_bodies[body.row].rotation = body.now.rotation


@entry
def push_joints_directly(state: State, solver: Solver) -> None:
    """In a mixed round. The rows have repeated what the joints last gave them, which is taken back."""
    system = solver.system
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        body.motion = Vec6(solver.rows[body.row].velocity, solver.rows[body.row].spin)
        body.free, body.given = body.motion - body.given, ZERO6
    aim_push(system)
    guess_laws(system, 1.0)
    solve(state, system)
    give_to_rows(solver)


@kernel
def give_to_rows(solver: Solver) -> None:
    for index in solver.system.order:
        body = solver.system.bodies[index]
        solver.rows[body.row].velocity, solver.rows[body.row].spin = body.motion
        body.given += body.change


@entry
def relax_joints_directly(state: State, solver: Solver) -> None:
    system = solver.system
    for index in range(1, system.bodies.count):
        read_row(solver, system.bodies[index])
        system.bodies[index].free = system.bodies[index].motion
    measure(state, system)
    system.residual = max(system.residual, note_curving(system))
    accept_poses(system)
    aim_relax(system)
    weigh_bodies(state, solver)
    guess_laws(system, 1.0)
    solve(state, system)
    end_substep(system)
    give_to_rows(solver)
