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
from ..kernel.vectors import ZERO, across, clamp, dot, length, reciprocal, sqrt, squared, unit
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
)
from .records import PART, Bond, Island, Member

KEEP_RATE = 0.6  # a rate is kept while this share of it is needed, since each change of stiffness stirs a stack
MAX_OVERHANG = 1.5  # sizes; further off centre, the contact is on a wide body whose turning inertia is large too
FREE_STANDING = 3  # a body with more neighbours is steadied by them
LOOPED = 1.25  # joints for each body; a tree has at most 1, and a bridge hung at both ends hardly more
SUBSTEPS_PER_PASS = 2.0  # at least


@kernel
def rests_on(state: State, member: Member, bond: Bond) -> bool:
    return bond.lift > 0 and (bond.other < 0 or 0 <= state.members[bond.other].rank < member.rank)


@kernel
def rank_from_the_ground(state: State, island: Island, order: Table[I32]) -> None:
    for position in range(island.start, island.stop):
        member = state.members[position]
        member.rank, member.moment, is_grounded = NONE, ZERO, member.inverse_mass == 0.0
        member.free_standing = member.last_bond - member.first_bond <= FREE_STANDING
        for index in range(member.first_bond, member.last_bond):
            is_grounded |= (state.bonds[index].lift > 0) & (state.bonds[index].other < 0)
        if is_grounded:
            member.rank = order.count
            append(order, position)
    for position in order:
        for index in range(state.members[position].first_bond, state.members[position].last_bond):
            bond = state.bonds[index]
            if (bond.lift < 0 or bond.lift >= PART) and bond.other >= 0 and state.members[bond.other].rank == NONE:
                state.members[bond.other].rank = order.count
                state.members[bond.other].free_standing &= state.members[position].free_standing
                append(order, bond.other)


@kernel
def overhang_factor(state: State, member: Member, bond: Bond, size: float) -> float:
    """How much more a contact gives when all the load is on one face, off centre: by 1 + d² / k², as a plate's edge."""
    offset = member.moment * reciprocal(member.load)
    farthest = squared(offset)
    if bond.other >= 0:
        apart = state.bodies[member.body].position - state.bodies[bond.other_body].position
        offset += across(apart, unit(state.gravity))
        state.members[bond.other].moment += offset * member.load
        farthest = max(farthest, squared(offset))
    return 1.0 + 12.0 * min(farthest / (size * size), MAX_OVERHANG * MAX_OVERHANG)


@kernel
def rate_for_joint(state: State, island: Island, joint: JointState, load: float) -> float:
    """Enough to keep its stretch small, and to follow its links as the tension whips them sideways."""
    inverse_mass, whip = 0.0, 0.0
    for end in (joint.part, joint.base):
        body = joined_body(state, end)
        arm, turning = end.anchor - body.mass_offset, body.inverse_inertia
        inverse_mass += body.inverse_mass
        whip += length(arm) * 0.5 * (turning.xx + turning.yy + turning.zz - dot(unit(arm), turning @ unit(arm)))
    has_loops = island.joints > LOOPED * (island.stop - island.start)
    stretch = load * inverse_mass / ((NET_STRETCH if has_loops else JOINT_STRETCH) * joint_span(state, joint))
    return max(sqrt(stretch) / SPRING_ANGLE, sqrt(load * whip), joint.least_rate)


@kernel
def rate_for_joints(state: State, island: Island) -> float:
    """By the forces that they bore last, which include what swinging adds, or else by the weight that hangs on them."""
    rate = 0.0
    for index in range(state.members[island.start].first_bond, state.members[island.stop - 1].last_bond):
        bond = state.bonds[index]
        if bond.lift >= PART and bond.patches > 0:
            joint = state.joints[bond.pair]
            rate = max(rate, rate_for_joint(state, island, joint, max(length(joint.force), joint.weight)))
    return rate


@kernel
def rate_for_load(state: State, island: Island, order: Table[I32]) -> float:
    rank_from_the_ground(state, island, order)
    total, weighted, worst = 0.0, 0.0, 0.0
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
                squeeze = load * inverse_mass / size  # times ω²
                if member.free_standing and supports == 1 and state.bonds[index].points > 2:
                    squeeze *= overhang_factor(state, member, state.bonds[index], size)
                total, weighted, worst = total + squeeze, weighted + squeeze * squeeze, max(worst, squeeze)
    return sqrt(max(weighted * reciprocal(total) / MEAN_SQUEEZE, worst / MAX_SQUEEZE)) / SPRING_ANGLE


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
    if island.contacts + island.joints > 0:
        needed = max(needed, rate_for_load(state, island, scratch), MIN_SUBSTEPS / state.duration)
    if island.joints > 0:
        needed = max(needed, rate_for_joints(state, island))
    if KEEP_RATE * island.rate < needed < island.rate:
        needed = island.rate
    most = max(math.floor(state.duration / state.min_step + 1e-6), 1)
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)


@task
def choose_efforts(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        choose_effort(state, state.islands[index], state.workers[worker].stack)
