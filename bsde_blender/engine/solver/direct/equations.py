"""The bodies, constraints and equations of a system, and the law that each kind of equation has in a substep.

A substep has two solves, as in RATTLE (Andersen, 1983). The first pushes: it finds the motion that takes every
constraint to its right position. The second relaxes, after the bodies have moved: it finds the motion that keeps them
there, and so takes back any speed that only corrected an error. Its impulses are those of the whole substep.
"""

from ...geometry.records import NONE
from ...kernel.primitives import clear, push
from ...kernel.program import entry, kernel
from ...kernel.spatial import ZERO6, Vec6
from ...kernel.vectors import HUGE, IDENTITY, clamp, length, reciprocal, sqrt, squared, trace
from ...records.direct import DRAG, LOCK, MOTOR, SLIDE, SPENT, SPRING, STOP, Constraint, Equation, System
from ...records.solver import Solver
from ...records.state import DYNAMIC, State
from ...tolerances import (
    FORCE_MEMORY,
    FORCE_PRECISION,
    LEAST_RIGIDITY,
    MAX_CONDITION,
    MEMORY,
    SERVO_RATE,
    STRAIN,
    TENSION_MEMORY,
    TOUCHING,
)
from .couplings import accept_couplings


@kernel
def enter_body(state: State, solver: Solver, row: int) -> int:
    system = solver.system
    if system.of_row[row] == NONE:
        system.of_row[row] = system.bodies.count
        own = push(system.bodies)
        clear(own)
        own.row, own.start_rotation, own.now.rotation, own.ahead.rotation = row, IDENTITY, IDENTITY, IDENTITY
        if row != 0:
            body = state.bodies[solver.origins[row].body]
            own.moves = body.motion == DYNAMIC and body.inverse_mass + body.inverse_inertia.xx > 0.0
    return system.of_row[row]


@kernel
def add_constraint(state: State, solver: Solver, row_a: int, row_b: int, yields_a: bool, yields_b: bool) -> None:
    system = solver.system
    a, b = enter_body(state, solver, row_a), enter_body(state, solver, row_b)
    constraint = push(system.constraints)
    clear(constraint)
    constraint.a, constraint.b = a, b
    constraint.moves_a, constraint.moves_b = yields_a and system.bodies[a].moves, yields_b and system.bodies[b].moves


@kernel
def add_equation(system: System, constraint: Constraint, role: int) -> Equation:
    equation = push(system.equations)
    clear(equation)
    equation.role, equation.rigidity, equation.scale, equation.share = role, constraint.rigidity, 1.0, 1.0
    equation.most_push = HUGE
    equation.least_push, constraint.stop = constraint.least_impulse / FORCE_PRECISION, system.equations.count
    return equation


@kernel
def open_constraint(solver: Solver, constraint: Constraint, size: float) -> float:
    """Once it has its arms. Sets its rigidity, and returns the length that makes an angle as rigid.

    A constraint may have to hold the whole island, at the end of a lever as long as the island. Both numbers are cut
    down where the lighter body would be lost in rounding beside them.
    """
    system, moving, turning = solver.system, 0.0, 0.0
    for index, moves, arm in (
        (constraint.a, constraint.moves_a, constraint.arm_a_ahead),
        (constraint.b, constraint.moves_b, constraint.arm_b_ahead),
    ):
        if moves:
            body = solver.solver_bodies[system.bodies[index].row]
            turning += trace(body.body_inverse_inertia)
            moving += body.inverse_mass + trace(body.body_inverse_inertia) * (squared(arm) + size * size)
    constraint.start = constraint.stop = system.equations.count
    constraint.give = moving
    constraint.size, h = size, system.substep
    constraint.least_impulse = FORCE_PRECISION * system.gravity * h * reciprocal(moving)
    rigidity = system.mass * max(LEAST_RIGIDITY, system.gravity * h * h / (STRAIN * size))
    constraint.rigidity = rigidity = min(rigidity, MAX_CONDITION * reciprocal(moving))
    return sqrt(min(system.extent * system.extent, MAX_CONDITION / (rigidity * turning + 1e-30)))


@kernel
def error_of(equation: Equation) -> float:
    return -equation.position if equation.role == STOP else abs(equation.position)


@kernel
def wanted_rate(equation: Equation, h: float) -> float:
    if equation.braking == 0.0:
        return equation.speed
    fastest = min(abs(equation.speed), sqrt(2.0 * abs(equation.position) * equation.braking))
    return clamp(-equation.position * (SERVO_RATE / h), -fastest, fastest)


@kernel
def push_of(equation: Equation, position: float, h: float) -> float:
    """The impulse of a lock or a stop that does not move.

    An error that is already there pushes back with little more than the force of the substep before. Whatever is
    beyond that is left to position correction, since a jam would turn it into speed. A stop that is within a hair of
    touching just touches, or rounding would decide which corners of a face bear its load.
    """
    kept, hair = FORCE_MEMORY * abs(equation.held), TOUCHING * equation.unit
    if equation.role == LOCK:
        most = max(kept + equation.least_push, equation.rigidity * hair / h)
        return clamp(-equation.rigidity * position / h, -most, most)
    if position > hair:
        return -equation.rigidity * position / h
    depth = clamp(-position / hair, 0.0, 1.0)
    if position > -hair:  # it keeps all its force before it has sunk by a hair, and so does not creep
        kept += (abs(equation.held) - kept) * min(2.0 * depth, 1.0)
    return min(kept + equation.least_push * depth, equation.most_push)


@entry
def aim_push(system: System) -> None:
    """A spring acts as it stands halfway through the substep, which keeps its energy however stiff it is."""
    h, early = system.substep, system.early * system.substep
    for equation in system.equations:
        role, slope = equation.role, equation.rigidity
        if role == SPENT:
            continue
        if role == SLIDE:
            offset = -slope * equation.position / h
        elif role == LOCK or role == STOP:
            offset = push_of(equation, equation.position - equation.jump, h) - slope * equation.jump / h
        elif role == SPRING:
            slope = early * (early * equation.stiffness + equation.damping)
            offset = slope * equation.speed - early * equation.stiffness * equation.position
        else:
            offset = MEMORY * system.early * equation.total + slope * wanted_rate(equation, h)
            equation.bound = early * equation.strength
        system.is_factored &= equation.slope == slope
        equation.slope, equation.offset, equation.pushed = slope, offset - slope * equation.curving, 0.0


@entry
def aim_relax(system: System) -> None:
    """A contact starts from the force that it has just had, so that one which is pinched keeps its grip."""
    h, late = system.substep, (1.0 - system.early) * system.substep
    for equation in system.equations:
        role, equation.pushed, equation.slope = equation.role, equation.impulse, equation.rigidity
        equation.held, equation.jump = max(equation.impulse, 0.0) if role == STOP else equation.impulse, 0.0
        if role == LOCK:
            equation.offset = MEMORY * equation.total
        elif role == STOP:
            equation.offset = max(equation.pushed, 0.0) / system.early
            if equation.pushed <= 0.0 and equation.position_ahead > TOUCHING * equation.unit:
                equation.slope = 0.0  # its impact is still to come
        elif role == SLIDE:
            if equation.slips:  # the anchor is dragged along
                equation.position_ahead = -equation.direction * equation.creep * h
            equation.offset = -equation.slope * equation.position_ahead / h
        elif role == SPRING:
            equation.reference += equation.speed * h / equation.scale
            equation.position_ahead -= equation.speed * h
            middle = 0.5 * (equation.position + equation.position_ahead)
            equation.slope, equation.offset = (
                late * equation.damping,
                equation.pushed + late * (equation.damping * equation.speed - equation.stiffness * middle),
            )
        elif role == SPENT:
            equation.slope = 0.0
        equation.way, equation.position = equation.way_ahead, equation.position_ahead
        if role == MOTOR or role == DRAG:
            equation.offset = MEMORY * equation.total + equation.slope * wanted_rate(equation, h)
            equation.bound = h * equation.strength
    for constraint in system.constraints:
        constraint.arm_a, constraint.arm_b = constraint.arm_a_ahead, constraint.arm_b_ahead
    accept_couplings(system)
    system.is_factored = False


@entry
def note_curving(system: System) -> float:
    """After a move. Returns how far the worst equation that acts has ended from where it was solved to, in its unit."""
    worst, h = 0.0, system.substep
    for equation in system.equations:
        if equation.role != DRAG and equation.role != SPENT:
            curving = (equation.position_ahead - equation.position) / h - equation.rate
            is_rigid = equation.share > 0.0 and not equation.slips and equation.role != SPRING
            if is_rigid or (equation.role == STOP and equation.position_ahead < min(equation.position, 0.0)):
                worst = max(worst, abs(curving - equation.curving) * h / equation.unit)
            equation.curving = curving
    return worst


@kernel
def sum_wrench(system: System, constraint: Constraint) -> Vec6:
    wrench = constraint.coupled_way * system.equations[constraint.stop - 1].impulse if constraint.stop > 0 else ZERO6
    for index in range(constraint.start, constraint.stop):
        wrench += system.equations[index].way * system.equations[index].impulse
    return wrench


@entry
def end_substep(system: System) -> None:
    for equation in system.equations:
        equation.before, equation.total = equation.total, equation.impulse
        if equation.role == SPENT:
            equation.offset = equation.pushed = 0.0
    for constraint in system.constraints:
        constraint.wrench = sum_wrench(system, constraint)
        force = length(constraint.wrench.linear) / system.substep
        constraint.tension = max(force, TENSION_MEMORY * constraint.tension)
        for index in range(constraint.start, constraint.stop):
            if system.equations[index].impulse != 0.0 or system.equations[index].pushed != 0.0:
                system.bodies[constraint.a].is_held = system.bodies[constraint.b].is_held = True
