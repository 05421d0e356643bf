"""The order in which bodies and shapes are taken, which decides how every sum is rounded.

A slot is used again after a removal, and a floor lists its neighbours in an order that distant ones disturb. Neither
may reach a result. So each body and each shape has a rank: the body's serial number in the high half, and its own slot
in the low half. Any two keep their order of rank whatever else comes and goes. The shapes of one body take their slots
in rising order.
"""

from ..kernel.layout import I32, Table
from ..kernel.primitives import append, sort
from ..kernel.program import entry, kernel
from .state import State

SLOT_BITS = 32
SLOT_MASK = 2**SLOT_BITS - 1


def rank_of(serial: int, slot: int) -> int:
    return serial << SLOT_BITS | slot


@kernel
def rank_beside(rank: int, slot: int) -> int:
    """That of a shape, given its body's."""
    return rank >> SLOT_BITS << SLOT_BITS | slot


@kernel
def slot_of(rank: int) -> int:
    return rank & SLOT_MASK


@entry
def sort_bodies(state: State, bodies: Table[I32]) -> None:
    ranks, is_sorted, last = state.ranks, True, -1
    ranks.count = 0
    for index in bodies:
        is_sorted, last = is_sorted & (last <= state.bodies[index].rank), state.bodies[index].rank
        append(ranks, last)
    if not is_sorted:
        sort(ranks, 0, ranks.count)
        for place in range(ranks.count):
            bodies[place] = slot_of(ranks[place])
