"""Lays out a group for the solver: a row for each body, and contacts in SIMD batches, colour by colour.

No two contacts of one colour share a moving body, so lanes and threads can take them in any order with the same
result. A contact's colour depends only on its own island.
"""

from ..geometry.records import NONE
from ..kernel.layout import LANES
from ..kernel.primitives import append, clear, push, resize
from ..kernel.program import entry, kernel
from ..state import DYNAMIC, Body, Edge, State
from .records import MAX_POINTS, Coloring, Group, Solver

BIT_COLORS = 62


@kernel
def add_row(solver: Solver, body: int, substep: float) -> int:
    mover = push(solver.movers)
    mover.body, mover.substep = body, substep
    clear(push(solver.colorings))
    return solver.movers.count - 1


@kernel
def take_color(a: Coloring, b: Coloring) -> int:
    """The first colour that neither body has yet."""
    color, used = 0, a.used | b.used
    while color < BIT_COLORS and used >> color & 1:
        color += 1
    if color < BIT_COLORS:
        a.used |= 1 << color
        b.used |= 1 << color
        return color
    a.overflow = b.overflow = max(a.overflow, b.overflow) + 1
    return BIT_COLORS + a.overflow - 1


@kernel
def link_contacts(state: State, solver: Solver, body: Body, edge: Edge) -> None:
    other, row_b = state.bodies[edge.other], 0
    if other.motion == DYNAMIC:
        row_b = other.row
    elif other.speed > 0.0:  # a semistatic body gets a row for each pair, so that it joins no islands
        row_b = add_row(solver, edge.other, solver.movers[body.row].substep)
    for patch in range(edge.touch.patches):
        color = take_color(solver.colorings[body.row], solver.colorings[row_b if row_b > 0 else body.row])
        link = push(solver.links)
        link.pair, link.patch, link.row_a, link.row_b = edge.pair, patch, body.row, row_b
        link.bucket = color * MAX_POINTS + MAX_POINTS - edge.touch.points
        while solver.buckets.count < (color + 1) * MAX_POINTS:
            append(solver.buckets, 0)
        solver.buckets[link.bucket] += 1
        if edge.touch.bouncy:
            append(solver.impacts, state.pairs[edge.pair].manifolds[patch])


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
    solver.movers.count = solver.colorings.count = solver.links.count = 0
    solver.buckets.count = solver.colors.count = solver.impacts.count = 0
    clear(solver.movers[add_row(solver, NONE, 0.0)])  # row 0 is everything that stands still
    for place in range(group.start, group.stop):
        island = state.islands[state.island_order[place]]
        solver.substeps = island.substeps
        for position in range(island.start, island.stop):
            state.bodies[state.members[position]].row = add_row(solver, state.members[position], island.substep)
    for row in range(1, solver.movers.count):
        body = state.bodies[solver.movers[row].body]
        for edge in body.edges:
            if edge.leads and edge.touch.patches > 0:
                link_contacts(state, solver, body, edge)
    resize(solver.rows, solver.movers.count)
    fill_slots(solver)
