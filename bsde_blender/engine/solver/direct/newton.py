"""Finds the impulses of all equations of a system at once.

A stop and a bounded set are linear only piece by piece. So each iteration guesses the piece, solves, and reviews the
guess: a semismooth Newton method (Hüeber, Stadler and Wohlmuth, 2008). From one substep to the next the first guess is
mostly right. In a sudden impact of many bodies the guesses may go round in circles, and `interior.py` takes over.
"""

from ...geometry.records import NONE
from ...kernel.program import entry, kernel
from ...kernel.spatial import power
from ...records.direct import STOP, Constraint, System
from ...tolerances import (
    FIRST_ITERATIONS,
    FORCE_PRECISION,
    FRICTION_PRECISION,
    LIMP_FRICTION_PRECISION,
    LOOSE_FRICTION_PRECISION,
    MAX_ALIGNMENT,
    NEWTON_ITERATIONS,
    POSITION_PRECISION,
)
from .couplings import find_coupled_rates
from .interior import follow_central_path
from .linear import relative, solve_linear
from .sets import error_of_set, linearise_set, products, set_share, update_set

HOLDING = 0.98  # a set whose impulse was below this share of its bound was sticking


@entry
def guess_laws(system: System, scale: float) -> None:
    """From how the bodies move, and from the impulses of the last solve, which `scale` makes fit this one."""
    equations, slow = system.equations, system.gravity * system.substep
    find_coupled_rates(system, False)
    for constraint in system.constraints:
        a, b = system.bodies[constraint.a], system.bodies[constraint.b]
        twist, load = relative(constraint, a.motion, b.motion), 0.0
        for index in range(constraint.start, constraint.stop):
            equation = equations[index]
            equation.trial = equation.offset - equation.slope * (power(equation.way, twist) + equation.coupled_rate)
            if equation.role == STOP:
                closes = equation.slope > 0.0 and (
                    equation.impulse > 0.0 or equation.trial > -equation.slope * (FORCE_PRECISION * slow)
                )
                set_share(system, equation, 1.0 * closes)
                load += max(equation.impulse, 0.0) * scale
            elif equation.count > 0:
                limit, (size, strength, _) = equation.bound + equation.grip * load, products(system, index)
                sticks = strength * scale < HOLDING * limit and size < limit + equation.slope * slow
                linearise_set(system, index, limit, equation.creep, sticks, MAX_ALIGNMENT)


@kernel
def load_of(system: System, constraint: Constraint) -> float:
    load = 0.0
    for index in range(constraint.start, constraint.stop):
        load += system.equations[index].impulse * (system.equations[index].role == STOP)
    return max(load, 0.0)


@entry
def review_laws(system: System, precision: float) -> bool:
    """Returns whether the solution can stand. If not, mends the laws that it does not bear out.

    Of the points of one manifold that would overlap, only the worst closes, since that may well hold off the rest.
    """
    equations, stands = system.equations, True
    for constraint in system.constraints:
        load, worst = load_of(system, constraint), NONE
        fastest = max(
            FORCE_PRECISION * system.gravity * system.substep, POSITION_PRECISION * constraint.size / system.substep
        )
        for index in range(constraint.start, constraint.stop):
            equation = equations[index]
            if equation.role == STOP:
                if equation.share == 0.0 and equation.trial > equation.slope * fastest:
                    worst, fastest = index, equation.trial / equation.slope
                elif equation.impulse < -constraint.least_impulse - 0.2 * precision * load:
                    set_share(system, equation, 0.0)
                    stands = False
            elif equation.count > 0 and stands:
                limit = equation.bound + equation.grip * load
                own = LIMP_FRICTION_PRECISION if system.is_limp and equation.is_joint else precision
                stands = error_of_set(system, index, limit) <= constraint.least_impulse + own * limit
        if worst != NONE:
            set_share(system, equations[worst], 1.0)
            stands = False
    if not stands:
        for constraint in system.constraints:
            load = load_of(system, constraint)
            for index in range(constraint.start, constraint.stop):
                if equations[index].count > 0:
                    first = equations[index]
                    update_set(system, index, first.bound + first.grip * load, first.creep, MAX_ALIGNMENT)
    return stands


@entry
def solve_system(system: System) -> None:
    """From the present guess of the laws."""
    for iteration in range(NEWTON_ITERATIONS):
        solve_linear(system)
        precision = FRICTION_PRECISION if iteration < FIRST_ITERATIONS else LOOSE_FRICTION_PRECISION
        if system.is_limp:
            precision = min(LOOSE_FRICTION_PRECISION * max(iteration, 1), LIMP_FRICTION_PRECISION)
        if review_laws(system, precision):
            return
    system.has_failed |= not follow_central_path(system)
