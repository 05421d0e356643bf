"""The linear law that stands for a bounded set of equations, such as friction, in one iteration.

A set that sticks is a spring that reaches its bound L at the rate `creep`. So its stiffness grows with its load, as
that of real faces does (Mindlin, 1949), and faces that share a load also share its friction and give way together.

A set that slips has the impulse L ẑ, where z is its trial. Its law is the derivative of that:

    (L / |z|) (1 − γ ẑ ẑᵀ) z + γ L ẑ

The exact derivative has γ = 1. Here γ says how well the last impulse agrees with ẑ, which keeps the iteration from
overshooting (Chan, Golub and Mulet, 1999).
"""

from ...kernel.program import entry, kernel
from ...kernel.vectors import clamp, reciprocal, sqrt
from ...records.direct import Equation, System


@kernel
def set_share(system: System, equation: Equation, share: float) -> None:
    system.is_factored &= equation.share == share
    equation.share = share


@kernel
def products(system: System, index: int) -> tuple[float, float, float]:
    """The lengths of a set's trial and of its impulse, and their dot product."""
    trial, impulse, along = 0.0, 0.0, 0.0
    for member in range(index, index + system.equations[index].count):
        equation = system.equations[member]
        trial, impulse = trial + equation.trial * equation.trial, impulse + equation.impulse * equation.impulse
        along += equation.trial * equation.impulse
    return sqrt(trial), sqrt(impulse), along


@entry
def linearise_set(system: System, index: int, limit: float, creep: float, sticks: bool, alignment: float) -> None:
    first, size = system.equations[index], products(system, index)[0]
    edge = limit + first.slope * creep
    first.limit, first.slips = limit, not sticks and size > edge
    alignment *= first.slips and limit > 0.0
    system.is_factored &= first.alignment == alignment == 0.0
    first.alignment = alignment
    for member in range(index, index + first.count):
        equation = system.equations[member]
        equation.direction, equation.slips = equation.trial * reciprocal(size), first.slips
        set_share(system, equation, limit * reciprocal(size if first.slips else edge))


@kernel
def update_set(system: System, index: int, limit: float, creep: float, most_alignment: float) -> None:
    """One that now slips against its last impulse's way has gone past the motion in which it sticks."""
    size, strength, along = products(system, index)
    linearise_set(
        system, index, limit, creep, along < 0.0, clamp(along * reciprocal(size * strength), 0.0, most_alignment)
    )


@kernel
def error_of_set(system: System, index: int, limit: float) -> float:
    first, (size, strength, along) = system.equations[index], products(system, index)
    edge = limit + first.slope * first.creep
    if size <= edge and not first.slips and first.share > 0.0:
        return strength - limit
    kept = limit * reciprocal(max(size, edge))
    return sqrt(max(strength * strength - 2.0 * kept * along + kept * kept * size * size, 0.0))
