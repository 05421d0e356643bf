"""Each island chooses how finely it is solved, and how long it can go before it is collided again.

A contact is a spring of stiffness m ω², where m is the reduced mass and ω is the most that the substep allows. Under a
load F it sinks by F / (m ω²). So the loads say what ω, and thus what rate of substeps, keeps the sinking unseen. They
are estimated by passing each body's weight down the contact graph, so they are known before anything has sunk.
"""

import math

from ..geometry.records import NONE
from ..joints.rates import rates_for_joints
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, across, clamp, reciprocal, sqrt, squared, unit
from ..records.solver import PART, GraphEdge, Island, Member
from ..records.state import State
from ..tolerances import (
    FREE_STANDING,
    KEEP_RATE,
    MAX_JOINT_SWEEPS,
    MAX_OVERHANG,
    MAX_SQUEEZE,
    MAX_SUBSTEPS,
    MEAN_SQUEEZE,
    MIN_SUBSTEPS,
    PINNING,
    SPRING_ANGLE,
    STRAINED,
    SUBSTEP_TURN,
    SUBSTEPS_PER_PASS,
    TOWER_LEVELS,
    TOWER_MARGIN,
    TOWER_WIDTH,
    UPRIGHT_TURN,
)


@kernel
def rests_on(state: State, member: Member, graph_edge: GraphEdge) -> bool:
    if graph_edge.lift <= 0 or graph_edge.other < 0:
        return graph_edge.lift > 0
    other = state.members[graph_edge.other]
    return 0 <= other.rank < member.rank and (graph_edge.lift < PART or other.depth < member.depth)


@kernel
def pins(state: State, member: Member, graph_edge: GraphEdge) -> bool:
    """Whether a far lighter body lies under this one. It may bear everything, as a coin under a crate does."""
    return (
        graph_edge.lift == 1
        and graph_edge.other >= 0
        and state.members[graph_edge.other].inverse_mass > PINNING * member.inverse_mass
    )


@kernel
def rank_from_the_ground(state: State, island: Island, order: Table[I32]) -> None:
    for position in range(island.start, island.stop):
        member = state.members[position]
        member.rank, member.moment, is_grounded = NONE, ZERO, member.inverse_mass == 0.0
        member.free_standing = member.last_edge - member.first_edge <= FREE_STANDING
        for index in range(member.first_edge, member.last_edge):
            is_grounded |= (state.graph_edges[index].lift > 0) & (state.graph_edges[index].other < 0)
        if is_grounded:
            member.rank, member.depth = order.count, 0
            append(order, position)
    for position in order:
        for index in range(state.members[position].first_edge, state.members[position].last_edge):
            graph_edge = state.graph_edges[index]
            if (
                (graph_edge.lift < 0 or graph_edge.lift >= PART)
                and graph_edge.other >= 0
                and state.members[graph_edge.other].rank == NONE
            ):
                other, member = state.members[graph_edge.other], state.members[position]
                other.rank, other.depth = order.count, member.depth + 1
                other.free_standing &= member.free_standing
                append(order, graph_edge.other)


@kernel
def overhang_factor(state: State, member: Member, graph_edge: GraphEdge) -> float:
    """How much more it matters that a contact gives when all the load is on one face, a distance d off centre.

    It sinks more, by 1 + 12 d² / size² as a plate's edge does, and the tilt moves the load by an arm of 2 d.
    """
    offset = member.moment * reciprocal(member.load)
    farthest = squared(offset / member.size)
    if graph_edge.other >= 0:
        apart = state.bodies[member.body].position - state.bodies[graph_edge.other_body].position
        offset += across(apart, unit(state.gravity))
        state.members[graph_edge.other].moment += offset * member.load
        farthest = max(farthest, squared(offset / state.members[graph_edge.other].size))
    leverage = min(farthest, MAX_OVERHANG * MAX_OVERHANG)
    return (1.0 + 12.0 * leverage) * (1.0 + 4.0 * leverage)


@kernel
def rates_for_load(state: State, island: Island, order: Table[I32]) -> tuple[float, float]:
    """One rate keeps the sinking small. The other, which is no lower, also keeps a tower upright."""
    rank_from_the_ground(state, island, order)
    total, weighted, tilting, worst = 0.0, 0.0, 0.0, 0.0
    levels = state.members[order[order.count - 1]].depth + 1 if order.count > 0 else 0
    # The stiffness that keeps a tower from buckling grows as its height cubed, and its load only as its height.
    is_tower = order.count <= TOWER_WIDTH * levels
    slenderness = max(levels / TOWER_LEVELS, 1.0) if is_tower else 1.0
    while order.count > 0:
        member, supports = state.members[pop(order)], 0
        for index in range(member.first_edge, member.last_edge):
            supports += rests_on(state, member, state.graph_edges[index])
        for index in range(member.first_edge, member.last_edge):
            may_crush = pins(state, member, state.graph_edges[index])
            if may_crush or rests_on(state, member, state.graph_edges[index]):
                load, inverse_mass, size = (
                    member.load / (1 if may_crush else supports),
                    member.inverse_mass,
                    member.size,
                )
                if state.graph_edges[index].other >= 0:
                    other = state.members[state.graph_edges[index].other]
                    other.load += load
                    inverse_mass, size = inverse_mass + other.inverse_mass, min(size, other.size)
                if state.graph_edges[index].lift >= PART:
                    state.joint_needs[state.graph_edges[index].pair].weight = load
                    continue
                squeeze = load * inverse_mass * member.leverage / size  # times ω²
                total, weighted, worst = total + squeeze, weighted + squeeze * squeeze, max(worst, squeeze)
                if is_tower and member.free_standing and supports == 1 and state.graph_edges[index].points > 2:
                    tilting += squeeze * squeeze * (overhang_factor(state, member, state.graph_edges[index]) - 1.0)
    for_sinking = max(weighted * reciprocal(total) / MEAN_SQUEEZE, worst / MAX_SQUEEZE)
    for_standing = max(for_sinking, (weighted + tilting) * reciprocal(total) / MEAN_SQUEEZE)
    return sqrt(for_sinking) / SPRING_ANGLE, slenderness * sqrt(for_standing) / SPRING_ANGLE


@kernel
def rounded_up(count: float) -> int:
    """To one of 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 …, so that islands tend to agree."""
    spacing = 1
    while count > 8 * spacing:
        spacing *= 2
    return spacing * math.ceil(count / spacing - 1e-6)


@entry
def choose_substeps(state: State, island: Island, scratch: Table[I32]) -> None:
    """Set the island's rate of substeps, its joints' sweeps, and the length of its next round.

    The rate is the highest of what each concern needs. A spinning body may turn only so far in a substep. A fast pair
    needs substeps between its collision passes. Contacts must be stiff enough for their loads, and a tower stiffer
    still. Joints must be stiff enough for theirs, and must follow their own springs and swings.

    A change of rate changes the stiffness of every contact, which makes a stack settle anew. So the last rate is kept
    until the need has fallen well below it. The rate is then rounded up to one of a few values, because only islands
    with the same number of substeps can share SIMD lanes, and it is capped by Min Step.

    Under that cap joints can still be stiffened by sweeping them more often. Their stiffness grows as the square of
    the rate and as sweeps + 1, so a rate that is short by a factor f needs 2 f² − 1 sweeps. Contacts have no such way
    out. An island that needs more than it can get, margins aside, is marked as strained, and the artist is told.

    Last, the time that is left of the step is divided into equal substeps. The round takes as many of them as fit
    into the time for which the contacts can be trusted.
    """
    needed = max(island.spin / SUBSTEP_TURN, SUBSTEPS_PER_PASS * island.collision_rate)
    for_sinking, for_standing = 0.0, 0.0
    if island.contacts + island.joints > 0:
        for_sinking, for_standing = rates_for_load(state, island, scratch)
        needed = max(needed, for_standing, MIN_SUBSTEPS / state.duration)
    for_stretch, for_motion = rates_for_joints(state, island) if island.joints > 0 else (0.0, 0.0)
    needed = max(needed, for_stretch, for_motion)
    if KEEP_RATE * island.rate < max(for_standing, for_stretch, for_motion, SUBSTEPS_PER_PASS * island.collision_rate):
        needed = max(needed, island.rate)
    most = max(math.floor(state.duration / state.min_step + 1e-6), 1)
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    shortfall = for_stretch / island.rate
    island.joint_sweeps = clamp(
        math.ceil(min(2.0 * shortfall * shortfall - 1.001, MAX_JOINT_SWEEPS)), 1, MAX_JOINT_SWEEPS
    )
    for_standing *= (island.spin * state.duration < UPRIGHT_TURN) / TOWER_MARGIN
    essential = max(for_sinking, for_standing, for_motion, for_stretch * sqrt(2.0 / (1 + MAX_JOINT_SWEEPS)))
    island.is_strained = essential > STRAINED * most / state.duration
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)
