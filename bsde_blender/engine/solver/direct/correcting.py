"""Position correction: overlaps and joint gaps that no load explains are removed by moving the bodies, at no speed."""

from ...kernel.program import entry, kernel
from ...kernel.spatial import ZERO6
from ...kernel.vectors import clamp, length, reciprocal, turned
from ...records.direct import LOCK, SLIDE, STOP, Equation, System
from ...records.solver import Solver
from ...records.state import State
from ...tolerances import CORRECTION_RIGIDITY, LOAD_MARGIN, MAX_CORRECTION, SPRUNG_OVERLAP, WEDGED_DEPTH, WEDGED_PATCHES
from .newton import guess_laws, solve_system


@kernel
def excess_of(system: System, equation: Equation) -> float:
    explained = LOAD_MARGIN * abs(equation.held) * system.substep * reciprocal(equation.rigidity)
    if equation.role == STOP:
        return min(equation.position + explained, 0.0)
    return equation.position - clamp(equation.position, -explained, explained) if equation.role == LOCK else 0.0


@kernel
def has_excess(system: System) -> bool:
    for constraint in system.constraints:
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            unit_length = abs(equation.scale) if equation.measure >= 3 else constraint.size
            if abs(excess_of(system, equation)) > SPRUNG_OVERLAP * unit_length:
                return True
    return False


@kernel
def aim_correction(system: System, was_stuck: bool) -> float:
    """As motions over one substep, with friction, or a light body would be squeezed out. Returns the largest.

    A joint that cannot close keeps pulling. That tension turns a link back into line, and would overshoot and shake it
    unless the pull, over the length of the link, stays below its mass.
    """
    h, largest, pinch = system.substep, 0.0, 1.0
    for equation in system.equations:
        if equation.is_keyed:  # these are cut down together, so that a body stays midway between two fingers
            pinch = max(pinch, -excess_of(system, equation) / equation.most_correction)
    for constraint in system.constraints:
        softening = min(CORRECTION_RIGIDITY * system.mass * reciprocal(constraint.rigidity), 1.0)
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            wanted = clamp(-excess_of(system, equation), -equation.most_correction, equation.most_correction)
            wanted = -excess_of(system, equation) / pinch if equation.is_keyed else wanted
            largest = max(largest, abs(wanted) * (equation.measure < 3))
            equation.slope = (
                equation.rigidity
                * softening
                * (equation.role == LOCK or equation.role == STOP or equation.role == SLIDE)
            )
            if was_stuck and equation.is_joint and wanted != 0.0:
                equation.slope = min(equation.slope, equation.unit / (abs(wanted) * constraint.give))
            equation.offset = equation.slope * (wanted - max(equation.position, 0.0) * (equation.role == STOP)) / h
            equation.impulse = equation.pushed = equation.bound = 0.0
    system.is_factored = False
    return largest


@kernel
def free_wedges(state: State, system: System) -> None:
    """A cup that was driven into another touches it all round, and friction would keep it too deep.

    So it would a rope that was drawn a little too tightly round a post.
    """
    for contact in system.contacts:
        manifolds, constraint, deepest = (
            state.pairs[contact.pair].manifolds,
            system.constraints[contact.constraint],
            0.0,
        )
        for manifold in manifolds:
            deepest = max(deepest, -manifold.points[0].separation)
        if (system.is_limp or manifolds.count >= WEDGED_PATCHES) and deepest > WEDGED_DEPTH * constraint.size:
            for index in range(constraint.start + contact.count, constraint.stop):
                system.equations[index].slope = 0.0


@entry
def correct_positions(state: State, solver: Solver) -> bool:
    """Sets the poses ahead. False if there is nothing to correct."""
    system = solver.system
    if not has_excess(system):
        return False
    for body in system.bodies:
        body.given, body.motion, body.free = body.motion, ZERO6, ZERO6
    was_stuck = state.islands[solver.origins[1].island].control.troubled_time > 0.0
    largest, time = aim_correction(system, was_stuck), system.substep
    free_wedges(state, system)
    guess_laws(system, 0.0)
    solve_system(system)
    for index in system.order:
        body, own = system.bodies[index], state.bodies[solver.origins[system.bodies[index].row].body]
        speed = length(body.motion.linear) + length(body.motion.angular) * own.reach
        time = min(time, max(MAX_CORRECTION * own.size, 2.0 * largest) / (speed + 1e-30))
    for body in system.bodies:
        shift, turn = body.motion * time
        body.ahead.shift, body.ahead.turn = body.now.shift + shift, body.now.turn + turn
        body.ahead.rotation, body.was_pushed = turned(body.now.rotation, turn), True
        body.motion, body.given = body.given, ZERO6
    for equation in system.equations:
        equation.impulse = equation.total
    system.is_factored = False
    return True
