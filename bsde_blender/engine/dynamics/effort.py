"""Each island chooses how finely it is solved, and how long it can go before it is collided again.

A contact is a spring of stiffness m ω², where m is the reduced mass and ω is the most that the substep allows. Under a
load F it sinks by F / (m ω²). So the loads say what ω, and thus what rate of substeps, keeps the sinking unseen. They
are estimated by passing each body's weight down the contact graph, so they are known before anything has sunk.
"""

import math

from ..geometry.records import NONE
from ..joints.records import JointState
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import kernel, task
from ..kernel.vectors import ZERO, across, clamp, dot, length, reciprocal, sqrt, squared, trace, unit
from ..state import State, joined_body, joint_span
from ..tolerances import (
    JOINT_STRETCH,
    MAX_SQUEEZE,
    MAX_SUBSTEPS,
    MEAN_SQUEEZE,
    MIN_SUBSTEPS,
    NET_STRETCH,
    SPRING_ANGLE,
    SUBSTEP_TURN,
    SWING_STEP,
    TOWER_LEVELS,
)
from .records import PART, Bond, Island, Member

KEEP_RATE = 0.6  # a rate is kept while this share of it is needed, since each change of stiffness stirs a stack
MAX_OVERHANG = 1.5  # sizes; further off centre, the contact is on a wide body whose turning inertia is large too
FREE_STANDING = 3  # a body with more neighbours is steadied by them
LOOPED = 1.25  # joints for each body; a tree has at most 1, and a bridge hung at both ends hardly more
SWING_LOAD = 3.5  # times its weight: a pendulum let go from level pulls with 3, and a chain's whip adds to that
RINGING = 0.4  # substeps in a step for each unit of a ratio of inertias: ringing then dies within a few steps
MAX_SWEEPS = 32
STRAINED = 1.25  # times the highest rate allowed; sinking is then half as deep again as it should be
TOWER_WIDTH = 6  # bodies on a level, at most
SUBSTEPS_PER_PASS = 2.0  # at least


@kernel
def rests_on(state: State, member: Member, bond: Bond) -> bool:
    if bond.lift <= 0 or bond.other < 0:
        return bond.lift > 0
    other = state.members[bond.other]
    return 0 <= other.rank < member.rank and (bond.lift < PART or other.depth < member.depth)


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
def overhang_factor(state: State, member: Member, bond: Bond, size: float) -> float:
    """How much more it matters that a contact gives when all the load is on one face, a distance d off centre.

    It sinks more, by 1 + 12 d² / size² as a plate's edge does, and the tilt moves the load by an arm of 2 d.
    """
    offset = member.moment * reciprocal(member.load)
    farthest = squared(offset)
    if bond.other >= 0:
        apart = state.bodies[member.body].position - state.bodies[bond.other_body].position
        offset += across(apart, unit(state.gravity))
        state.members[bond.other].moment += offset * member.load
        farthest = max(farthest, squared(offset))
    leverage = min(farthest / (size * size), MAX_OVERHANG * MAX_OVERHANG)
    return (1.0 + 12.0 * leverage) * (1.0 + 4.0 * leverage)


@kernel
def inertia_ratio(state: State, joint: JointState) -> float:
    """Of a body to a lighter one that passes its torque on to a further joint. Their ringing lasts that many sweeps."""
    light, heavy = joined_body(state, joint.part), joined_body(state, joint.base)
    if trace(light.inverse_inertia) < trace(heavy.inverse_inertia):
        light, heavy = heavy, light
    return trace(light.inverse_inertia) * reciprocal(trace(heavy.inverse_inertia)) * (light.joints.count > 1)


@kernel
def rates_for_joint(state: State, joint: JointState, has_loops: bool) -> tuple[float, float]:
    """One rate keeps its stretch small. The other follows its swing, and its links as tension whips them sideways."""
    inverse_mass, whip, span = 0.0, 0.0, joint_span(state, joint)
    for end in (joint.part, joint.base):
        body = joined_body(state, end)
        arm, turning = end.anchor - body.mass_offset, body.inverse_inertia
        inverse_mass += body.inverse_mass
        whip += length(arm) * 0.5 * (trace(turning) - dot(unit(arm), turning @ unit(arm)))
    load = max(joint.peak, joint.weight * (1.0 if has_loops else SWING_LOAD))
    for_stretch = sqrt(load * inverse_mass / ((NET_STRETCH if has_loops else JOINT_STRETCH) * span)) / SPRING_ANGLE
    if joint.axes[3].locked or joint.axes[4].locked or joint.axes[5].locked:
        for_stretch = max(
            for_stretch, min(RINGING * inertia_ratio(state, joint) / state.duration, 2.0 / state.min_step)
        )
    return for_stretch, max(sqrt(load * whip), sqrt(length(state.gravity) / span) / SWING_STEP, joint.least_rate)


@kernel
def rates_for_joints(state: State, island: Island) -> tuple[float, float]:
    for_stretch, for_motion, has_loops = 0.0, 0.0, island.joints > LOOPED * (island.stop - island.start)
    for index in range(state.members[island.start].first_bond, state.members[island.stop - 1].last_bond):
        bond = state.bonds[index]
        if bond.lift >= PART and bond.patches > 0:
            stretch, motion = rates_for_joint(state, state.joints[bond.pair], has_loops)
            for_stretch, for_motion = max(for_stretch, stretch), max(for_motion, motion)
    return for_stretch, for_motion


@kernel
def rate_for_load(state: State, island: Island, order: Table[I32]) -> float:
    rank_from_the_ground(state, island, order)
    total, weighted, worst = 0.0, 0.0, 0.0
    levels = state.members[order[order.count - 1]].depth + 1 if order.count > 0 else 0
    # The stiffness that keeps a tower from buckling grows as its height cubed, and its load only as its height.
    is_tower = order.count <= TOWER_WIDTH * levels
    slenderness = max(levels / TOWER_LEVELS, 1.0) if is_tower else 1.0
    while order.count > 0:
        member, supports = state.members[pop(order)], 0
        for index in range(member.first_bond, member.last_bond):
            supports += rests_on(state, member, state.bonds[index])
        for index in range(member.first_bond, member.last_bond):
            if rests_on(state, member, state.bonds[index]):
                load, inverse_mass, size = member.load / supports, member.inverse_mass, member.size
                if state.bonds[index].other >= 0:
                    other = state.members[state.bonds[index].other]
                    other.load += load
                    inverse_mass, size = inverse_mass + other.inverse_mass, min(size, other.size)
                if state.bonds[index].lift >= PART:
                    joint = state.joints[state.bonds[index].pair]
                    joint.weight = load
                    continue
                squeeze = load * inverse_mass * member.leverage / size  # times ω²
                if is_tower and member.free_standing and supports == 1 and state.bonds[index].points > 2:
                    squeeze *= overhang_factor(state, member, state.bonds[index], size)
                total, weighted, worst = total + squeeze, weighted + squeeze * squeeze, max(worst, squeeze)
    return slenderness * sqrt(max(weighted * reciprocal(total) / MEAN_SQUEEZE, worst / MAX_SQUEEZE)) / SPRING_ANGLE


@kernel
def rounded_up(count: float) -> int:
    """To one of 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 …, so that islands tend to agree."""
    spacing = 1
    while count > 8 * spacing:
        spacing *= 2
    return spacing * math.ceil(count / spacing - 1e-6)


@kernel
def choose_effort(state: State, island: Island, scratch: Table[I32]) -> None:
    needed = max(island.spin / SUBSTEP_TURN, SUBSTEPS_PER_PASS * island.haste)
    for_load = 0.0
    if island.contacts + island.joints > 0:
        for_load = rate_for_load(state, island, scratch)
        needed = max(needed, for_load, MIN_SUBSTEPS / state.duration)
    for_stretch, for_motion = rates_for_joints(state, island) if island.joints > 0 else (0.0, 0.0)
    needed = max(needed, for_stretch, for_motion)
    if KEEP_RATE * island.rate < needed < island.rate:
        needed = island.rate
    most = max(math.floor(state.duration / state.min_step + 1e-6), 1)
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    # Where MINSTEP forbids the rate, joints make up for it with sweeps: their stiffness grows with sweeps + 1.
    shortfall = for_stretch / island.rate
    island.joint_sweeps = clamp(math.ceil(min(2.0 * shortfall * shortfall - 1.001, MAX_SWEEPS)), 1, MAX_SWEEPS)
    island.is_strained = (
        max(for_load, for_motion, for_stretch * sqrt(2.0 / (1 + MAX_SWEEPS))) > STRAINED * most / state.duration
    )
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)


@task
def choose_efforts(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        choose_effort(state, state.islands[index], state.workers[worker].stack)
