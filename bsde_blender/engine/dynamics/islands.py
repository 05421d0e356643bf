"""Islands: which bodies must be solved together, waking those that are touched, and putting still ones to sleep."""

import math

from ..clumps.carrying import scatter_to_pieces
from ..clumps.records import Clump
from ..collision.convex import spun
from ..collision.pairs import acceleration_of
from ..collision.probing import time_ahead
from ..geometry.records import NONE
from ..kernel.primitives import append, clear, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, clamp, length, sqrt
from ..state import DYNAMIC, Body, State, far_end, holds, joined_body, prefetch_edges
from ..tolerances import REFERENCE_GRAVITY, SAFE_BOBBING, SAFE_TRAVEL, SLEEP_TIME
from .records import DRIVEN, FIXED, PART, Bond, Island

CUBE_REACH = 0.75**0.5  # for an edge of 1


@kernel
def wake(state: State, index: int) -> None:
    body = state.bodies[index]
    body.awake = True
    if not body.listed:
        body.listed = True
        append(state.awake, index)


@kernel
def activate(state: State, index: int, time_left: float) -> None:
    """Bring a body to the clock of one that touches it: out of sleep, or back along the round that it last took."""
    body = state.bodies[index]
    if body.motion != DYNAMIC or body.time_left >= time_left:
        return
    back = time_ahead(state, body, time_left)
    if back > 0.0:
        pull = ZERO if body.held else acceleration_of(state, body)
        body.position -= (body.mean_velocity + pull * (0.5 * (body.last_span - back))) * back
        body.rotation, body.velocity = spun(body.rotation, body.mean_spin * -back), body.velocity - pull * back
        body.odometer += (length(body.mean_velocity) + length(body.mean_spin) * body.lever) * back
        body.last_span -= back
    if body.time_left == 0.0:
        append(state.active, index)
    body.time_left = time_left
    wake(state, index)
    if body.recruited != state.collision_pass:
        body.recruited = state.collision_pass
        append(state.fresh, index)


@kernel
def recruit_neighbours(state: State, index: int) -> None:
    body = state.bodies[index]
    for edge in body.edges:
        if edge.touch.patches > 0 or edge.touch.wading:
            activate(state, edge.other, body.time_left)
            if state.bodies[edge.other].motion == DYNAMIC:
                activate(state, index, state.bodies[edge.other].time_left)
    for listed in body.joints:
        if holds(state, listed) and far_end(state, listed).body != NONE:
            activate(state, far_end(state, listed).body, body.time_left)


@kernel
def rally(state: State, index: int) -> None:
    """The pieces of a clump keep one clock, and a moving anchor takes them along."""
    body = state.bodies[index]
    if body.clump != NONE:
        clump = state.glue.clumps[body.clump]
        if clump.rallied != state.flood + 1 or clump.rallied_time < body.time_left:
            clump.rallied, clump.rallied_time = state.flood + 1, body.time_left
            for piece in clump.pieces:
                activate(state, piece.body, body.time_left)
    elif body.motion != DYNAMIC and body.speed > 0.0:
        for listed in body.seams:
            seam = state.glue.seams[listed]
            other = seam.body_a + seam.body_b - index
            if state.bodies[other].clump != NONE and seam.break_time == math.inf:
                activate(state, other, body.time_left)


@entry
def recruit(state: State) -> None:
    """The next fresh bodies are those that these touch, directly or through others, and that were not keeping time."""
    collided = state.fresh.count
    if state.recruiting:
        state.recruiting = False
        for index in state.fresh:
            recruit_neighbours(state, index)
    if state.glue.clumps.count > 0:
        for index in state.fresh:
            rally(state, index)
    for place in range(collided, state.fresh.count):
        state.fresh[place - collided] = state.fresh[place]
    state.fresh.count -= collided


@kernel
def enlist(state: State, index: int) -> None:
    state.bodies[index].visited, state.bodies[index].member = state.flood, state.members.count
    push(state.members).body = index


@kernel
def add_bond(state: State, island: Island, other: Body) -> Bond:
    index = other.carrier
    if other.clump != NONE:
        other = state.bodies[index]
    if other.motion == DYNAMIC and other.visited != state.flood:
        enlist(state, index)
    bond = push(state.bonds)
    bond.other_body = index
    bond.other = other.member if other.motion == DYNAMIC else DRIVEN if other.speed > 0.0 or other.slides else FIXED
    island.supported |= bond.other < 0
    island.driven |= bond.other == DRIVEN
    return bond


@kernel
def hurry(island: Island, safe_time: float, haste: float) -> None:
    island.safe_time, island.haste = min(island.safe_time, safe_time), max(island.haste, haste)


@kernel
def add_bonds(state: State, island: Island, body: Body) -> None:
    for edge in body.edges:
        touch = edge.touch
        if touch.patches > 0:
            bond = add_bond(state, island, state.bodies[edge.other])
            bond.pair, bond.patches = edge.pair, touch.patches * edge.leads
            bond.points, bond.lift, bond.bouncy = touch.points, touch.lift, touch.bouncy
            island.contacts += bond.patches
            hurry(island, touch.safe_time, touch.haste)
    for listed in body.joints:
        if holds(state, listed):
            joint, end = state.joints[listed >> 1], far_end(state, listed)
            bond = add_bond(state, island, joined_body(state, end))
            bond.pair, bond.lift, bond.patches = listed >> 1, PART + (listed & 1), listed & 1 == 0 or bond.other < 0
            bond.points, bond.bouncy = 1 + joint.axes[3].locked + joint.axes[5].locked + joint.swivel, False
            island.joints += bond.patches
            island.driven |= joint.driven
    if body.is_wet:
        island.driven |= length(body.immersion.flow) > 0.0
        if body.immersion.stiffness > 0.0:
            island.supported = True
            haste = max(body.speed / SAFE_TRAVEL, sqrt(length(state.gravity) * body.size) / SAFE_BOBBING) / body.size
            hurry(island, 1.0 / haste, haste)


@kernel
def add_clump(state: State, island: Island, clump: Clump) -> None:
    for piece in clump.pieces:
        add_bonds(state, island, state.bodies[piece.body])
    island.supported |= clump.anchor != NONE
    island.driven |= clump.anchor != NONE and state.bodies[clump.anchor].speed > 0.0
    island.clumps += 1


@kernel
def move_pieces(state: State, island: Island) -> None:
    for position in range(island.start, island.stop if island.clumps > 0 else island.start):
        slot = state.bodies[state.members[position].body].clump
        if slot != NONE:
            scatter_to_pieces(state, state.glue.clumps[slot])


@kernel
def flood(state: State, seed: int) -> None:
    island = push(state.islands)
    clear(island)
    island.start, island.stop, island.safe_time = state.members.count, state.members.count, HUGE
    enlist(state, seed)
    while island.stop < state.members.count:
        body, first_bond = state.bodies[state.members[island.stop].body], state.bonds.count
        prefetch_edges(state.bodies[state.members[min(island.stop + 3, state.members.count - 1)].body])
        if body.clump == NONE:
            add_bonds(state, island, body)
        else:
            add_clump(state, island, state.glue.clumps[body.clump])
        hurry(island, body.foresight, 1.0 / body.foresight)
        member = state.members[island.stop]
        member.first_bond, member.last_bond = first_bond, state.bonds.count
        member.inverse_mass, member.size = body.inverse_mass, body.size
        member.leverage = clamp(body.reach / (CUBE_REACH * body.size), 1.0, 2.5)
        member.load = (length(state.gravity) * body.gravity_scale + length(body.pull)) * body.mass + length(body.force)
        island.dormant, island.tries = island.dormant + body.dormant, max(island.tries, body.tries)
        island.time_left, island.rate = max(island.time_left, body.time_left), max(island.rate, body.rate)
        island.spin = max(island.spin, length(body.spin))
        island.stop += 1


@kernel
def put_to_sleep(state: State, island: Island) -> None:
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position].body]
        body.awake, body.velocity, body.spin, body.speed, body.foresight = False, ZERO, ZERO, 0.0, HUGE
        body.time_left, body.tries = 0.0, 0


@kernel
def stays_dormant(state: State, island: Island) -> bool:
    """One body that is free to move, or a moving collider, frees the whole island."""
    is_moved = island.dormant < island.stop - island.start or island.driven
    for position in range(island.start, island.stop):
        state.bodies[state.members[position].body].dormant = not is_moved
    return not is_moved


@entry
def find_islands(state: State) -> None:
    state.flood += 1
    state.members.count = state.bonds.count = state.islands.count = 0
    for own in state.active:
        index = state.bodies[own].carrier
        if state.bodies[index].motion == DYNAMIC and state.bodies[index].visited != state.flood:
            flood(state, index)
            island = state.islands[state.islands.count - 1]
            if island.dormant > 0 and stays_dormant(state, island):
                put_to_sleep(state, island)
                move_pieces(state, island)
                state.islands.count -= 1


@kernel
def sleep_if_still(state: State, island: Island) -> None:
    """Only what is held up can rest, or what nothing pulls at: a body in the air never sleeps."""
    gravity = length(state.gravity)
    if not state.sleep or island.driven:
        return
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position].body]
        is_pulled = gravity * body.gravity_scale + length(body.force) + length(body.torque) + length(body.pull) > 0.0
        is_adrift = not island.supported and (is_pulled or length(body.velocity) + length(body.spin) > 0.0)
        patience = SLEEP_TIME * sqrt(body.reach / (gravity if gravity > 0.0 else REFERENCE_GRAVITY))
        if is_adrift or body.time_left > 0.0 or body.rest_time < patience:
            return
    put_to_sleep(state, island)
