"""The slow, sure way to solve a system: a primal-dual interior-point method (Wright, 1997).

A stop has an impulse λ and a slack s, the rate by which it stays clear. One of them must be zero. Here both are kept
positive, with λ s = μ, and μ is lowered step by step. At first every stop pushes a little and friction is as soft as
honey, so nothing has to be guessed. The linear law of a stop follows from λ' s + λ s' = μ + λ s.

A value that would turn negative is cut to a tenth by itself, where the textbook shortens the step of all. The motion is
solved afresh in each iteration, so nothing else depends on the length of the step.
"""

from ...kernel.program import entry, kernel
from ...kernel.vectors import HUGE, reciprocal
from ...records.direct import LOCK, STOP, Equation, System
from ...tolerances import FAST_DESCENT, FORCE_PRECISION, INTERIOR_ITERATIONS, PATH_ALIGNMENT, SLOW_DESCENT
from .couplings import find_coupled_rates
from .linear import apply_laws, solve_linear
from .sets import linearise_set, update_set

CUT = 0.1


@kernel
def aim_at_path(equation: Equation, product: float) -> None:
    firmness = 1.0 / (equation.slope * equation.slack + equation.load)
    equation.share = equation.load * firmness
    equation.barrier = (product + equation.load * equation.slack) * equation.slope * firmness


@kernel
def speed_to_stop(system: System) -> float:
    """The fastest that a constraint would be broken if none acted."""
    speed = system.gravity * system.substep
    find_coupled_rates(system, True)
    for constraint in system.constraints:
        apply_laws(system, constraint, constraint.free)
    for equation in system.equations:
        if equation.role == STOP or equation.role == LOCK:
            demand = equation.trial if equation.role == STOP else abs(equation.trial)
            speed = max(speed, demand * reciprocal(equation.slope))
    return speed


@kernel
def enter_path(system: System, speed: float, product: float) -> None:
    for constraint in system.constraints:
        load = 0.0
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.role == STOP and equation.slope > 0.0:
                equation.slack = max(speed, -equation.trial / equation.slope)
                equation.load = product / equation.slack
                aim_at_path(equation, product)
                load += equation.load
            elif equation.count > 0:
                linearise_set(system, index, equation.bound + equation.grip * load, speed, True, 0.0)


@kernel
def step_along_path(system: System, product: float, keeps_bounds: bool) -> None:
    for constraint in system.constraints:
        load = 0.0
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.role == STOP and equation.slope > 0.0:
                slack = (equation.impulse - equation.trial) / equation.slope
                equation.load = equation.impulse if equation.impulse > 0.0 else CUT * equation.load
                equation.slack = slack if slack > 0.0 else CUT * equation.slack
                aim_at_path(equation, product)
                load += equation.load
            elif equation.count > 0:
                creep = max(equation.creep, product * reciprocal(max(load, equation.bound)))
                limit = equation.limit if keeps_bounds else equation.bound + equation.grip * load
                update_set(system, index, limit, creep, PATH_ALIGNMENT)


@kernel
def worst_breach(system: System) -> float:
    """The fastest that a stop overlaps, or pulls its lighter body."""
    worst = 0.0
    for constraint in system.constraints:
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.role == STOP and equation.slope > 0.0:
                overlapping = (equation.trial - equation.impulse) / equation.slope
                worst = max(worst, overlapping, -equation.impulse * constraint.give)
    return worst


@kernel
def leave_path(system: System) -> None:
    for constraint in system.constraints:
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.role == STOP:
                is_closed = equation.impulse * constraint.give > -equation.trial * reciprocal(equation.slope)
                equation.share, equation.barrier = 1.0 * is_closed, 0.0
                equation.impulse = max(equation.impulse, 0.0) * is_closed


@entry
def follow_central_path(system: System) -> bool:
    """Returns whether it has arrived."""
    speed, lightest, has_arrived = speed_to_stop(system), HUGE, False
    for constraint in system.constraints:
        lightest = min(lightest, 1.0 / constraint.give)
    product, last = system.mass * speed * speed, lightest * (FORCE_PRECISION * speed) ** 2
    enter_path(system, speed, product)
    for _ in range(INTERIOR_ITERATIONS):
        system.is_factored = False
        solve_linear(system)
        breach = worst_breach(system)
        has_arrived = product <= last and breach <= FORCE_PRECISION * speed
        if has_arrived:
            break
        # Friction and load can chase each other for ever in a jam. With the bounds held, the problem is convex.
        keeps_bounds = product <= last
        product = max(product * (SLOW_DESCENT if breach > 0.0 else FAST_DESCENT), last)
        step_along_path(system, product, keeps_bounds)
    leave_path(system)
    system.is_factored = False
    return has_arrived
