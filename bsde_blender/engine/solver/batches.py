"""Lays out a group for the solver: a row for each body, and constraints in SIMD batches, colour by colour.

No two constraints of one colour share a moving body, so lanes and threads can take them in any order with the same
result. A constraint's colour depends only on its own island.
"""

from ..geometry.records import NONE
from ..kernel.layout import LANES
from ..kernel.primitives import append, clear, push, resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import IDENTITY, across, cross, dot, rotate
from ..records.solver import (
    BASE,
    CONTACT,
    DIRECT,
    DRIVEN,
    FIXED,
    KINDS,
    PLAIN_BALL,
    SWEEPS,
    Colors,
    GraphEdge,
    Group,
    Link,
    Manifold,
    Origin,
    Solver,
    SweepOrder,
)
from ..records.state import Body, State

BIT_COLORS = 62


@kernel
def add_row(solver: Solver, body: int, island: int) -> int:
    origin = push(solver.origins)
    clear(origin)
    origin.body, origin.island = body, island
    return solver.origins.count - 1


@kernel
def add_drift(origin: Origin, body: Body, manifold: Manifold) -> None:
    """To one manifold, a moving surface is a body that moves that way."""
    arm, spin = manifold.place - body.position, rotate(body.rotation, body.surface_spin)
    belt = rotate(body.rotation, body.surface_velocity) + cross(spin, arm + rotate(body.rotation, body.mass_offset))
    origin.twirl = manifold.normal * dot(spin, manifold.normal)
    drift = manifold.drift if body.drags else manifold.normal * dot(manifold.drift, manifold.normal)
    origin.drift = drift + across(belt, manifold.normal) - cross(origin.twirl, arm)


@kernel
def take_color(a: Colors, b: Colors) -> int:
    """The first colour that neither body has yet."""
    color, taken = 0, a.taken | b.taken
    while color < BIT_COLORS and taken >> color & 1:
        color += 1
    if color < BIT_COLORS:
        a.taken |= 1 << color
        b.taken |= 1 << color
        return color
    a.overflow = b.overflow = max(a.overflow, b.overflow) + 1
    return BIT_COLORS + a.overflow - 1


@kernel
def add_link(solver: Solver, graph_edge: GraphEdge, own_row: int, other_row: int) -> Link:
    is_joint = graph_edge.end != CONTACT
    schedule, other = solver.joints if is_joint else solver.contacts, solver.origins[other_row or own_row]
    color = take_color(solver.origins[own_row].colors[int(is_joint)], other.colors[int(is_joint)])
    link = push(schedule.links)
    region = min(own_row // solver.region_rows, solver.regions - 1)
    link.pair, link.bucket = graph_edge.pair, (color * solver.regions + region) * KINDS + KINDS - graph_edge.points
    link.row_a, link.row_b = (other_row, own_row) if graph_edge.end == BASE else (own_row, other_row)
    while schedule.buckets.count < (color + 1) * solver.regions * KINDS:
        append(schedule.buckets, 0)
    schedule.buckets[link.bucket] += 1
    return link


@kernel
def lay_out_island(state: State, solver: Solver, index: int) -> None:
    island = state.islands[index]
    solver.has_clusters |= island.clusters > 0
    to_row = solver.origins.count - island.start
    for position in range(island.start, island.stop):
        add_row(solver, state.members[position].body, index)
    for position in range(island.start, island.stop):
        for place in range(state.members[position].first_edge, state.members[position].last_edge):
            graph_edge = state.graph_edges[place]
            other_row = 0 if graph_edge.other == FIXED else graph_edge.other + to_row
            for patch in range(graph_edge.patches):
                slides = (
                    graph_edge.other == DRIVEN
                    and graph_edge.end == CONTACT
                    and state.bodies[graph_edge.other_body].slides
                )
                if slides or (
                    graph_edge.other == DRIVEN and patch == 0
                ):  # a row of its own, so that it joins no islands
                    other_row = add_row(solver, graph_edge.other_body, index)
                if slides:
                    add_drift(
                        solver.origins[other_row],
                        state.bodies[graph_edge.other_body],
                        state.pairs[graph_edge.pair].manifolds[patch],
                    )
                add_link(solver, graph_edge, position + to_row, other_row).patch = patch
                if graph_edge.bouncy:
                    append(solver.impacts, state.pairs[graph_edge.pair].manifolds[patch])


@kernel
def fill_slots(schedule: SweepOrder, regions: int, are_joints: bool) -> int:
    """A counting sort by colour, region and kind. Returns the number of batches."""
    slot = 0
    for bucket in range(schedule.buckets.count):
        if bucket % KINDS == 0 or (are_joints and bucket % KINDS == KINDS - PLAIN_BALL):
            slot = (slot + LANES - 1) // LANES * LANES
        if bucket % (KINDS * regions) == 0:
            append(schedule.colors, slot // LANES)
        slot, schedule.buckets[bucket] = slot + schedule.buckets[bucket], slot
    batches = (slot + LANES - 1) // LANES
    append(schedule.colors, batches)
    resize(schedule.slots, batches * LANES)
    for slot in range(batches * LANES):
        schedule.slots[slot] = NONE
    for index in range(schedule.links.count):
        bucket = schedule.links[index].bucket
        schedule.slots[schedule.buckets[bucket]] = index
        schedule.buckets[bucket] += 1
    return batches


@kernel
def allot_points(solver: Solver) -> None:
    """The first lane of a batch has the most."""
    contacts, total = solver.contacts, 0
    resize(solver.first_points, solver.batches.count)
    for index in range(solver.batches.count):
        solver.first_points[index] = total
        total += KINDS - contacts.links[contacts.slots[index * LANES]].bucket % KINDS
    resize(solver.points, total)


@entry
def lay_out(state: State, solver: Solver, group: Group, regions: int) -> None:
    """The rows are divided into regions, one for each thread, so that a body tends to stay in one core's cache."""
    first = state.islands[state.island_order[group.start]]
    solver.regions, solver.region_rows = regions, (first.stop - first.start) // regions + 1
    solver.origins.count = solver.impacts.count = solver.attitudes.count = 0
    for schedule in (solver.contacts, solver.joints):
        schedule.links.count = schedule.buckets.count = schedule.colors.count = 0
    solver.has_clusters = False
    add_row(solver, NONE, NONE)  # row 0 is everything that stands still, and stays zero
    for place in range(group.start, group.stop):
        lay_out_island(state, solver, state.island_order[place])
    resize(solver.rows, solver.origins.count)
    resize(solver.solver_bodies, solver.origins.count)


@entry
def fill_batches(solver: Solver, method: int) -> None:
    """With the constraints that are to be swept."""
    solver.contacts.slots.count = solver.joints.slots.count = 0
    resize(solver.batches, fill_slots(solver.contacts, solver.regions, False) if method != DIRECT else 0)
    allot_points(solver)
    resize(solver.joint_batches, fill_slots(solver.joints, solver.regions, True) if method == SWEEPS else 0)
    if solver.joint_batches.count > 0:
        resize(solver.attitudes, solver.origins.count)
        solver.attitudes[0].rotation = IDENTITY
