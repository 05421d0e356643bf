"""Takes an island through a round with the direct solver.

A substep is RATTLE (Andersen, 1983): half the forces, a push, the move, the other half, and a relaxing solve. Bodies
move on curves, so the push is solved again with what the move showed, until every constraint ends where it was meant
to. That makes it symplectic, so a mechanism without friction keeps its energy.
"""

from ...kernel.program import entry, kernel
from ...kernel.spatial import Vec6
from ...kernel.vectors import (
    HUGE,
    ZERO,
    Vec3,
    dot,
    shortened,
    squared,
    turned,
)
from ...records.direct import LOCK, System
from ...records.solver import Island, Solver, SolverBody
from ...records.state import State
from ...tolerances import LIMP_POSITION_PRECISION, MAX_PASSES, MAX_RESIDUAL, MAX_TURN, POSITION_PRECISION
from ..bodies import mean_change, tumbled
from ..bounce import bounce
from .contacts import normal_impulse, publish_contact
from .equations import aim_push, aim_relax, end_substep, note_curving
from .inertia import weigh_bodies
from .joints import break_worst_joint
from .loading import accept_poses, load_system, measure, read_row, restand, write_row
from .newton import guess_laws, solve_system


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
        own = solver.solver_bodies[body.row]
        velocity, spin = body.motion if body.moves else kick(own, body.motion, (0.5 - system.early) * h)
        spin = shortened(spin, MAX_TURN / h)
        body.ahead.shift, body.ahead.turn = body.now.shift + velocity * h, body.now.turn + spin * h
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
    push_until_placed(state, solver)
    add_phantom_work(solver)


@kernel
def carrier_velocity(system: System) -> Vec3:
    """That of an animated body which the island is jointed to. Energy is judged as a passenger there would see it."""
    for own in system.joints:
        for index in (system.constraints[own.constraint].a, system.constraints[own.constraint].b):
            if index != 0 and not system.bodies[index].moves:
                return system.bodies[index].motion.linear
    return ZERO


@kernel
def kinetic_energy(system: System, observer: Vec3) -> float:
    energy = 0.0
    for index in system.order:
        body = system.bodies[index]
        energy += squared(body.motion.linear - observer) * body.mass * (body.mass < HUGE)
        energy += dot(body.motion.angular, body.inertia @ body.motion.angular) * (body.inertia.xx < HUGE)
    return 0.5 * energy


@kernel
def add_phantom_work(solver: Solver) -> None:
    """That of the inertia which a body does not really have, in the last solve."""
    system, carrier = solver.system, carrier_velocity(solver.system)
    for index in system.order:
        body = system.bodies[index]
        mean = body.motion - body.change * 0.5
        system.defect -= dot(body.added_inertia @ body.change.angular, mean.angular)
        system.defect -= body.added_mass * dot(body.change.linear, mean.linear - carrier)


@entry
def push_until_placed(state: State, solver: Solver) -> None:
    system, residual, is_last = solver.system, HUGE, False
    precision = LIMP_POSITION_PRECISION if system.is_limp else POSITION_PRECISION
    for attempt in range(MAX_PASSES + 1):
        aim_push(system)
        if attempt == 0:
            guess_laws(system, system.early)
        solve(state, system)
        move_ahead(solver)
        measure(state, system)
        before, residual = residual, note_curving(system)
        if residual <= precision or is_last or system.has_failed:
            break
        if attempt + 1 == MAX_PASSES and residual <= before:
            break
        if residual > before:  # the passes diverge, so the last goes straight ahead
            is_last = True
            for equation in system.equations:
                equation.curving = 0.0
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
    add_phantom_work(solver)
    for equation in system.equations:
        system.defect += 0.5 * (equation.impulse - equation.pushed) * equation.curving * (equation.role == LOCK)


@entry
def step_directly(state: State, solver: Solver, island: Island) -> None:
    """It stops as soon as the round is sure to be taken again."""
    system = solver.system
    load_system(state, solver, 0.5)
    for substep in range(solver.substeps):
        if state.is_interrupted and substep > 0:
            break
        solver.elapsed = substep
        if solver.impacts.count > 0:
            bounce_directly(state, solver)
        push_directly(state, solver)
        system.has_failed |= system.factorings > island.factorings_left and not system.is_chainlike
        if (system.has_failed and island.contacts > 0) or (island.can_refine and system.residual > 2.0 * MAX_RESIDUAL):
            break
        relax_directly(state, solver)
        for index in system.order:
            body = system.bodies[index]
            solver.solver_bodies[body.row].held, body.was_pushed = body.is_held, body.was_pushed | body.is_held
        energy = min(kinetic_energy(system, ZERO), kinetic_energy(system, carrier_velocity(system)))
        system.energy = max(system.energy, energy)
        for contact in system.contacts:
            manifold, impulse = state.pairs[contact.pair].manifolds[contact.patch], normal_impulse(system, contact)
            contact.impulse += impulse
            if impulse > 0.0:
                manifold.first_push = min(manifold.first_push, substep * system.substep)
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        write_row(solver, body)
        solver.solver_bodies[body.row].pushed = body.was_pushed
