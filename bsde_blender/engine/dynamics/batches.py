"""Lays out a group for the solver: a row for each body, and contacts in SIMD batches, colour by colour.

No two contacts of one colour share a moving body, so lanes and threads can take them in any order with the same
result. A contact's colour depends only on its own island.
"""

from ..geometry.records import NONE
from ..kernel.layout import LANES
from ..kernel.primitives import append, push, resize
from ..kernel.program import entry, kernel
from ..state import State
from .records import DRIVEN, FIXED, MAX_POINTS, Bond, Group, Origin, Solver

BIT_COLORS = 62


@kernel
def add_row(solver: Solver, body: int, island: int) -> int:
    origin = push(solver.origins)
    origin.body, origin.island, origin.colors, origin.overflow = body, island, 0, 0
    return solver.origins.count - 1


@kernel
def take_color(a: Origin, b: Origin) -> int:
    """The first colour that neither body has yet."""
    color, used = 0, a.colors | b.colors
    while color < BIT_COLORS and used >> color & 1:
        color += 1
    if color < BIT_COLORS:
        a.colors |= 1 << color
        b.colors |= 1 << color
        return color
    a.overflow = b.overflow = max(a.overflow, b.overflow) + 1
    return BIT_COLORS + a.overflow - 1


@kernel
def link_contacts(state: State, solver: Solver, bond: Bond, row_a: int, row_b: int) -> None:
    for patch in range(bond.patches):
        color = take_color(solver.origins[row_a], solver.origins[row_b if row_b > 0 else row_a])
        link = push(solver.links)
        link.pair, link.patch, link.row_a, link.row_b = bond.pair, patch, row_a, row_b
        link.bucket = color * MAX_POINTS + MAX_POINTS - bond.points
        while solver.buckets.count < (color + 1) * MAX_POINTS:
            append(solver.buckets, 0)
        solver.buckets[link.bucket] += 1
        if bond.bouncy:
            append(solver.impacts, state.pairs[bond.pair].manifolds[patch])


@kernel
def lay_out_island(state: State, solver: Solver, index: int) -> None:
    island = state.islands[index]
    solver.substeps, to_row = island.substeps, solver.origins.count - island.start
    for position in range(island.start, island.stop):
        add_row(solver, state.members[position].body, index)
    for position in range(island.start, island.stop):
        for place in range(state.members[position].first_bond, state.members[position].last_bond):
            bond = state.bonds[place]
            if bond.patches > 0:
                row_b = 0 if bond.other == FIXED else bond.other + to_row
                if bond.other == DRIVEN:  # a semistatic body gets a row for each pair, so that it joins no islands
                    row_b = add_row(solver, bond.other_body, index)
                link_contacts(state, solver, bond, position + to_row, row_b)


@kernel
def fill_slots(solver: Solver) -> None:
    """A counting sort by colour, and within it by number of points, so that a batch wastes few lanes."""
    slot = 0
    for bucket in range(solver.buckets.count):
        if bucket % MAX_POINTS == 0:
            append(solver.colors, (slot + LANES - 1) // LANES)
            slot = solver.colors[solver.colors.count - 1] * LANES
        slot, solver.buckets[bucket] = slot + solver.buckets[bucket], slot
    batches = (slot + LANES - 1) // LANES
    append(solver.colors, batches)
    resize(solver.batches, batches)
    resize(solver.slots, batches * LANES)
    for slot in range(batches * LANES):
        solver.slots[slot] = NONE
    for index in range(solver.links.count):
        bucket = solver.links[index].bucket
        solver.slots[solver.buckets[bucket]] = index
        solver.buckets[bucket] += 1


@entry
def lay_out(state: State, solver: Solver, group: Group) -> None:
    solver.origins.count = solver.links.count = solver.buckets.count = solver.colors.count = solver.impacts.count = 0
    add_row(solver, NONE, NONE)  # row 0 is everything that stands still, and stays zero
    for place in range(group.start, group.stop):
        lay_out_island(state, solver, state.island_order[place])
    resize(solver.rows, solver.origins.count)
    resize(solver.movers, solver.origins.count)
    fill_slots(solver)
