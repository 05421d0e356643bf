"""Chooses the order in which bodies are eliminated, and finds the blocks that this fills in.

Those with the fewest neighbours go first (Tinney and Walker, 1967). A tree then fills in nothing and is factored in
linear time, as in Baraff (1996), and a loop or a ladder costs little more. A dense heap costs too much, and is refused.
"""

from ...geometry.records import NONE
from ...kernel.primitives import append, push, resize
from ...kernel.program import entry, kernel
from ...records.direct import SIDES, System
from ...tolerances import CHAINLIKE

SCANS_PER_PRODUCT = 64  # bodies that can be looked at in the time of one product of blocks


@kernel
def add_block(system: System, a: int, b: int) -> int:
    for own, other in ((a, b), (b, a)):
        body, link = system.bodies[own], push(system.links)
        link.other, link.next = other, body.first_edge
        body.first_edge, body.degree = system.links.count - 1, body.degree + 1
    return (system.links.count - 1) >> 1


@kernel
def block_between(system: System, a: int, b: int) -> int:
    own, other = (a, b) if system.bodies[a].degree < system.bodies[b].degree else (b, a)
    link = system.bodies[own].first_edge
    while link != NONE:
        if system.links[link].other == other:
            return link >> 1
        link = system.links[link].next
    return add_block(system, a, b)


@kernel
def mark_neighbours(system: System, index: int) -> None:
    """It also drops the links to bodies that have been eliminated."""
    body, kept = system.bodies[index], NONE
    link = body.first_edge
    while link != NONE:
        other, following = system.bodies[system.links[link].other], system.links[link].next
        if other.place == NONE:
            other.mark, other.marked_by, kept = link, index, link
        elif kept == NONE:
            body.first_edge = following
        else:
            system.links[kept].next = following
        link = following


@kernel
def list_column(system: System, index: int) -> None:
    """The neighbour with the most links comes last, so that those of a hub are never walked."""
    body, columns, links = system.bodies[index], system.columns, system.links
    body.column_start, link = columns.count, body.first_edge
    while link != NONE:
        other = system.bodies[links[link].other]
        if other.place == NONE:
            other.degree -= 1
            append(columns, link)
            last = columns.count - 1
            if last > body.column_start and system.bodies[links[columns[last - 1]].other].degree > other.degree:
                columns[last - 1], columns[last] = link, columns[last - 1]
        link = links[link].next
    body.column_stop = columns.count


@kernel
def eliminate(system: System, index: int) -> int:
    """Its neighbours become each other's. Returns the products of blocks that this will take."""
    body = system.bodies[index]
    body.place = system.order.count
    append(system.order, index)
    list_column(system, index)
    for first in range(body.column_start, body.column_stop - 1):
        own = system.links[system.columns[first]].other
        mark_neighbours(system, own)
        for second in range(first + 1, body.column_stop):
            other = system.links[system.columns[second]].other
            is_linked = system.bodies[other].marked_by == own
            append(system.fills, system.bodies[other].mark >> 1 if is_linked else add_block(system, own, other))
    neighbours = body.column_stop - body.column_start
    return neighbours * (neighbours + 1) // 2


@entry
def order_bodies(system: System, budget: float) -> bool:
    """False if one factorisation would take more products of blocks than the budget."""
    system.links.count = system.order.count = system.columns.count = system.fills.count = system.waiting.count = 0
    for index in range(system.bodies.count - 1, 0, -1):  # an island lists its bodies outwards, so leaves come first
        body = system.bodies[index]
        body.place, body.first_edge, body.marked_by, body.degree = NONE, NONE, NONE, 0
        if body.moves:
            append(system.waiting, index)
    for constraint in system.constraints:
        moves_both = constraint.moves_a and constraint.moves_b
        constraint.block = block_between(system, constraint.a, constraint.b) if moves_both else NONE
    for coupling in system.couplings:
        for place in range(SIDES):
            side = coupling.sides[place]
            for before in range(place):
                if side.moves and coupling.sides[before].moves:
                    side.blocks[before] = block_between(system, side.body, coupling.sides[before].body)
    work, fewest = 0, 1
    while system.waiting.count > 0:
        kept, fewest_left = 0, system.waiting.count
        for index in system.waiting:
            if system.bodies[index].degree <= fewest:
                work += eliminate(system, index)
            else:
                system.waiting[kept], kept = index, kept + 1
        system.waiting.count = kept
        for index in system.waiting:
            fewest_left = min(fewest_left, system.bodies[index].degree)
        work, fewest = work + kept // SCANS_PER_PRODUCT, max(fewest_left, 1)
        if work + kept * fewest > budget:
            return False
    system.is_chainlike = work <= CHAINLIKE * system.order.count
    resize(system.blocks, system.links.count >> 1)
    return True
