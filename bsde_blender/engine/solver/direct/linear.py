"""Solves a system whose impulses are all linear laws of their rates.

With λ = c − K J v, the change u of the bodies' motion solves

    (M + Jᵀ K J) u = Jᵀ (c − K J v_free)

The matrix has a block for each body and one for each two that a constraint joins. It is positive definite however
many constraints say the same, so loops and faces that touch in four points need nothing special.
"""

from ...geometry.records import NONE
from ...kernel.program import entry, kernel
from ...kernel.spatial import (
    NO_MATRIX,
    ZERO6,
    Vec6,
    block_diagonal,
    plus_outer,
    plus_stiffness,
    power,
    stiffness_between,
    twist_at,
    wrench_from,
)
from ...records.direct import Constraint, System
from .couplings import assemble_coupling, find_coupled_rates, push_couplings
from .factoring import factor, substitute


@kernel
def relative(constraint: Constraint, a: Vec6, b: Vec6) -> Vec6:
    return twist_at(b, constraint.arm_b) - twist_at(a, constraint.arm_a)


@entry
def assemble(system: System) -> None:
    bodies, equations = system.bodies, system.equations
    for index in system.order:
        bodies[index].diagonal = block_diagonal(bodies[index].mass, bodies[index].inertia)
    for block in system.blocks:
        block.matrix = NO_MATRIX
    for constraint in system.constraints:
        stiffness, acts = NO_MATRIX, False
        for index in range(constraint.start, constraint.stop):
            equation = equations[index]
            if equation.share * equation.slope > 0.0:
                stiffness, acts = plus_outer(stiffness, equation.way, equation.share * equation.slope), True
                if equation.alignment > 0.0:
                    slip = ZERO6
                    for member in range(index, index + equation.count):
                        slip += equations[member].way * equations[member].direction
                    stiffness = plus_outer(stiffness, slip, -equation.alignment * equation.share * equation.slope)
        a, b = bodies[constraint.a], bodies[constraint.b]
        if acts and constraint.moves_a:
            a.diagonal = plus_stiffness(a.diagonal, stiffness, constraint.arm_a)
        if acts and constraint.moves_b:
            b.diagonal = plus_stiffness(b.diagonal, stiffness, constraint.arm_b)
        if acts and constraint.block != NONE:
            later, earlier = (constraint.arm_a, constraint.arm_b)
            if a.place < b.place:
                later, earlier = earlier, later
            system.blocks[constraint.block].matrix -= stiffness_between(stiffness, later, earlier)
    for coupling in system.couplings:
        assemble_coupling(system, coupling)


@kernel
def apply_laws(system: System, constraint: Constraint, twist: Vec6) -> None:
    """Set each equation's rate, trial and impulse for a twist of B against A."""
    equations = system.equations
    for index in range(constraint.start, constraint.stop):
        equation = equations[index]
        equation.rate = power(equation.way, twist) + equation.coupled_rate
        equation.trial = equation.offset - equation.slope * equation.rate
        equation.impulse = equation.share * equation.trial + equation.barrier
    for index in range(constraint.start, constraint.stop):
        first = equations[index]
        if first.alignment > 0.0:
            along = 0.0
            for member in range(index, index + first.count):
                along += equations[member].impulse * equations[member].direction
            for member in range(index, index + first.count):
                equations[member].impulse += equations[member].direction * (first.alignment * (first.limit - along))


@entry
def solve_linear(system: System) -> None:
    bodies, equations = system.bodies, system.equations
    if not system.is_factored:
        assemble(system)
        factor(system)
        system.is_factored, system.factorings = True, system.factorings + 1
    for body in bodies:
        body.change = ZERO6
    find_coupled_rates(system, True)
    for constraint in system.constraints:
        a, b, wrench = bodies[constraint.a], bodies[constraint.b], ZERO6
        # A side that this constraint cannot move may be moved by others, so it goes as it last did.
        constraint.free = relative(
            constraint, a.free if constraint.moves_a else a.motion, b.free if constraint.moves_b else b.motion
        )
        apply_laws(system, constraint, constraint.free)
        for index in range(constraint.start, constraint.stop):
            wrench += equations[index].way * (equations[index].impulse - equations[index].pushed)
        if constraint.moves_a:
            a.change -= wrench_from(wrench, constraint.arm_a)
        if constraint.moves_b:
            b.change += wrench_from(wrench, constraint.arm_b)
    push_couplings(system)
    substitute(system)
    for index in system.order:
        bodies[index].motion = bodies[index].free + bodies[index].change
    find_coupled_rates(system, False)
    for constraint in system.constraints:
        on_a = bodies[constraint.a].change if constraint.moves_a else ZERO6
        on_b = bodies[constraint.b].change if constraint.moves_b else ZERO6
        apply_laws(system, constraint, constraint.free + relative(constraint, on_a, on_b))
