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
from ..state import State
from ..tolerances import (
    MAX_SQUEEZE,
    MAX_SUBSTEPS,
    MEAN_SQUEEZE,
    MIN_SUBSTEPS,
    PINNING,
    SPRING_ANGLE,
    SUBSTEP_TURN,
    SUBSTEPS_PER_PASS,
    TOWER_LEVELS,
)
from .records import PART, Bond, Island, Member

KEEP_RATE = 0.7  # a rate is kept while this share of it is needed, since each change of stiffness stirs a stack
MAX_OVERHANG = 1.5  # sizes; further off centre, the contact is on a wide body whose turning inertia is large too
FREE_STANDING = 3  # a body with more neighbours is steadied by them
MAX_SWEEPS = 32
STRAINED = 1.15  # times the highest rate allowed; a loaded cube then sinks by about half a percent
TOWER_MARGIN = 2.0  # a tower still stands at its rate over this
UPRIGHT_TURN = 0.01  # radians in a step; what turns faster is tumbling, not standing
TOWER_WIDTH = 6  # bodies on a level, at most


@kernel
def rests_on(state: State, member: Member, bond: Bond) -> bool:
    if bond.lift <= 0 or bond.other < 0:
        return bond.lift > 0
    other = state.members[bond.other]
    return 0 <= other.rank < member.rank and (bond.lift < PART or other.depth < member.depth)


@kernel
def pins(state: State, member: Member, bond: Bond) -> bool:
    """Whether a far lighter body lies under this one. It may bear everything, as a coin under a crate does."""
    return bond.lift == 1 and bond.other >= 0 and state.members[bond.other].inverse_mass > PINNING * member.inverse_mass


@kernel
def rank_from_the_ground(state: State, island: Island, order: Table[I32]) -> None:
    for position in range(island.start, island.stop):
        member = state.members[position]
        member.rank, member.moment, is_grounded = NONE, ZERO, member.inverse_mass == 0.0
        member.free_standing = member.last_bond - member.first_bond <= FREE_STANDING
        for index in range(member.first_bond, member.last_bond):
            is_grounded |= (state.bonds[index].lift > 0) & (state.bonds[index].other < 0)
        if is_grounded:
            member.rank, member.depth = order.count, 0
            append(order, position)
    for position in order:
        for index in range(state.members[position].first_bond, state.members[position].last_bond):
            bond = state.bonds[index]
            if (bond.lift < 0 or bond.lift >= PART) and bond.other >= 0 and state.members[bond.other].rank == NONE:
                other, member = state.members[bond.other], state.members[position]
                other.rank, other.depth = order.count, member.depth + 1
                other.free_standing &= member.free_standing
                append(order, bond.other)


@kernel
def overhang_factor(state: State, member: Member, bond: Bond) -> float:
    """How much more it matters that a contact gives when all the load is on one face, a distance d off centre.

    It sinks more, by 1 + 12 d² / size² as a plate's edge does, and the tilt moves the load by an arm of 2 d.
    """
    offset = member.moment * reciprocal(member.load)
    farthest = squared(offset / member.size)
    if bond.other >= 0:
        apart = state.bodies[member.body].position - state.bodies[bond.other_body].position
        offset += across(apart, unit(state.gravity))
        state.members[bond.other].moment += offset * member.load
        farthest = max(farthest, squared(offset / state.members[bond.other].size))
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
        for index in range(member.first_bond, member.last_bond):
            supports += rests_on(state, member, state.bonds[index])
        for index in range(member.first_bond, member.last_bond):
            may_crush = pins(state, member, state.bonds[index])
            if may_crush or rests_on(state, member, state.bonds[index]):
                load, inverse_mass, size = (
                    member.load / (1 if may_crush else supports),
                    member.inverse_mass,
                    member.size,
                )
                if state.bonds[index].other >= 0:
                    other = state.members[state.bonds[index].other]
                    other.load += load
                    inverse_mass, size = inverse_mass + other.inverse_mass, min(size, other.size)
                if state.bonds[index].lift >= PART:
                    state.joint_needs[state.bonds[index].pair].weight = load
                    continue
                squeeze = load * inverse_mass * member.leverage / size  # times ω²
                total, weighted, worst = total + squeeze, weighted + squeeze * squeeze, max(worst, squeeze)
                if is_tower and member.free_standing and supports == 1 and state.bonds[index].points > 2:
                    tilting += squeeze * squeeze * (overhang_factor(state, member, state.bonds[index]) - 1.0)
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
def choose_effort(state: State, island: Island, scratch: Table[I32]) -> None:
    needed = max(island.spin / SUBSTEP_TURN, SUBSTEPS_PER_PASS * island.haste)
    for_sinking, for_standing = 0.0, 0.0
    if island.contacts + island.joints > 0:
        for_sinking, for_standing = rates_for_load(state, island, scratch)
        needed = max(needed, for_standing, MIN_SUBSTEPS / state.duration)
    for_stretch, for_motion = rates_for_joints(state, island) if island.joints > 0 else (0.0, 0.0)
    needed = max(needed, for_stretch, for_motion)
    if KEEP_RATE * island.rate < max(for_standing, for_stretch, for_motion, SUBSTEPS_PER_PASS * island.haste):
        needed = max(needed, island.rate)
    most = max(math.floor(state.duration / state.min_step + 1e-6), 1)
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    # Where MINSTEP forbids the rate, joints make up for it with sweeps: their stiffness grows with sweeps + 1.
    shortfall = for_stretch / island.rate
    island.joint_sweeps = clamp(math.ceil(min(2.0 * shortfall * shortfall - 1.001, MAX_SWEEPS)), 1, MAX_SWEEPS)
    for_standing *= (island.spin * state.duration < UPRIGHT_TURN) / TOWER_MARGIN
    essential = max(for_sinking, for_standing, for_motion, for_stretch * sqrt(2.0 / (1 + MAX_SWEEPS)))
    island.is_strained = essential > STRAINED * most / state.duration
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)
