"""The errors of a round of the direct solver, and those that sweeps would have had."""

from ...kernel.program import entry, kernel
from ...kernel.vectors import (
    Vec3,
    cross,
    dot,
    length,
)
from ...records.direct import LOCK, STOP, DirectContact, Equation
from ...records.solver import Solver, Tally
from ...records.state import CRUSHED, TORN, State
from ...tolerances import MIN_SUBSTEPS, SPRING_ANGLE
from ..friction import common_spin
from ..tallies import add_squeeze
from .equations import error_of

STUCK = 0.999  # an error that keeps this share of itself over a round is not being corrected


@kernel
def give_at(solver: Solver, index: int, moves: bool, arm: Vec3, normal: Vec3) -> float:
    own, lever = solver.solver_bodies[solver.system.bodies[index].row], cross(arm, normal)
    return own.inverse_mass + dot(lever, own.inverse_inertia @ lever) if moves else 0.0


@kernel
def tally_direct_contact(state: State, solver: Solver, contact: DirectContact, tally: Tally) -> None:
    """The errors that sweeps would have had under the same loads, at their least rate."""
    system, constraint = solver.system, solver.system.constraints[contact.constraint]
    a, b = system.bodies[constraint.a], system.bodies[constraint.b]
    normal, offset = system.equations[constraint.start].way.linear, constraint.arm_b - constraint.arm_a
    pace, squeeze, lasting = SPRING_ANGLE * MIN_SUBSTEPS / state.duration, 0.0, 0.0
    for index in range(contact.count):
        arm, equation = contact.points[index].arm, system.equations[constraint.start + index]
        give = give_at(solver, constraint.a, constraint.moves_a, arm, normal)
        give += give_at(solver, constraint.b, constraint.moves_b, arm + offset, normal)
        give /= pace * pace * constraint.size * system.substep
        squeeze, lasting = (
            max(squeeze, equation.total * give),
            max(lasting, min(equation.total, equation.before) * give),
        )
    if squeeze > 0.0:
        add_squeeze(tally, lasting, lasting, contact.agitation)
        lightest = max(solver.solver_bodies[a.row].inverse_mass, solver.solver_bodies[b.row].inverse_mass)
        tally.burden = max(tally.burden, contact.impulse * lightest / system.span)
        tally.is_keyed |= contact.is_keyed
        common = common_spin(a.motion.angular, b.motion.angular) * (system.substep * solver.substeps)
        tally.creep = max(tally.creep, 0.5 * length(cross(common, cross(common, offset))) / constraint.size)
        tally.running = max(tally.running, state.pairs[contact.pair].manifolds[contact.patch].running)


@entry
def tally_system(state: State, solver: Solver, tally: Tally) -> None:
    system = solver.system
    for contact in system.contacts:
        tally_direct_contact(state, solver, contact, tally)
    for equation in system.equations:
        tally.is_stuck |= is_stuck(equation)


@kernel
def is_stuck(equation: Equation) -> bool:
    """Whether it has an error that is worth a report, and that position correction has not made smaller."""
    error = error_of(equation) * (equation.role == LOCK or equation.role == STOP)
    return error > equation.trouble and error > STUCK * equation.first_error


@entry
def blame_stuck(state: State, solver: Solver) -> None:
    system = solver.system
    for constraint in system.constraints:
        for index in range(constraint.start, constraint.stop):
            for own in (system.bodies[constraint.a], system.bodies[constraint.b]):
                if own.moves and is_stuck(system.equations[index]):
                    body = state.bodies[solver.origins[own.row].body]
                    body.troubles |= 1 << (TORN if system.equations[index].is_joint else CRUSHED)
