"""Which bodies take part in a round: waking those that are touched, and putting still islands to sleep."""

import math

from ..bonds.carrying import scatter_to_pieces
from ..collision.convex import spun
from ..collision.pair_query import time_ahead
from ..collision.pairs import acceleration_of
from ..geometry.records import NONE
from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, length, sqrt
from ..records.awake import fall_asleep, mark_awake
from ..records.order import sort_bodies
from ..records.solver import Island
from ..records.state import DYNAMIC, State, far_end, holds
from ..tolerances import SLEEP_TIME
from .burial import cover_from, digs_out


@kernel
def make_active(state: State, index: int) -> None:
    state.bodies[index].island_node = state.active.count
    append(state.active, index)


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
        make_active(state, index)
        state.has_recruits = True
    body.time_left = time_left
    mark_awake(state, index)
    if body.recruited != state.collision_pass:
        body.recruited = state.collision_pass
        append(state.fresh, index)


@kernel
def recruit_neighbours(state: State, index: int) -> None:
    body = state.bodies[index]
    for edge in body.edges:
        if edge.touch.patches > 0 or edge.touch.in_fluid:
            other = state.bodies[edge.other]
            if other.is_buried and not digs_out(state, body, edge):
                continue
            if other.is_buried:
                other.is_buried, other.cover = False, cover_from(body, other)
            activate(state, edge.other, body.time_left)
            if state.bodies[edge.other].motion == DYNAMIC:
                activate(state, index, state.bodies[edge.other].time_left)
    for listed in body.joints:
        if holds(state, listed) and far_end(state, listed).body != NONE:
            activate(state, far_end(state, listed).body, body.time_left)


@kernel
def rally(state: State, index: int) -> None:
    """The pieces of a cluster keep one clock, and a moving anchor takes them along."""
    body = state.bodies[index]
    if body.cluster != NONE:
        cluster = state.glue.clusters[body.cluster]
        if cluster.rallied != state.flood + 1 or cluster.rallied_time < body.time_left:
            cluster.rallied, cluster.rallied_time = state.flood + 1, body.time_left
            for piece in cluster.pieces:
                activate(state, piece.body, body.time_left)
    elif body.motion != DYNAMIC and body.speed > 0.0:
        for listed in body.bonds:
            bond = state.glue.bonds[listed]
            other = bond.body_a + bond.body_b - index
            if state.bodies[other].cluster != NONE and bond.break_time == math.inf:
                activate(state, other, body.time_left)


@entry
def recruit(state: State) -> None:
    """The next fresh bodies are those that these touch, directly or through others, and that were not keeping time."""
    collided = state.fresh.count
    if state.recruiting:
        state.recruiting = False
        for index in state.fresh:  # which grows meanwhile
            if state.bodies[index].recruits or state.bodies[index].recruited == state.collision_pass:
                recruit_neighbours(state, index)
    if state.glue.clusters.count > 0:
        for index in state.fresh:
            rally(state, index)
    for place in range(collided, state.fresh.count):
        state.fresh[place - collided] = state.fresh[place]
    state.fresh.count -= collided
    sort_bodies(state, state.fresh)
    if state.fresh.count == 0 and state.has_recruits:
        state.has_recruits = False
        sort_bodies(state, state.active)
        for place in range(state.active.count):
            state.bodies[state.active[place]].island_node = place


@kernel
def move_pieces(state: State, island: Island) -> None:
    for position in range(island.start, island.stop if island.clusters > 0 else island.start):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            scatter_to_pieces(state, state.glue.clusters[slot])


@kernel
def put_to_sleep(state: State, island: Island) -> None:
    for position in range(island.start, island.stop):
        fall_asleep(state.bodies[state.members[position].body])


@kernel
def stays_dormant(state: State, island: Island) -> bool:
    """One body that is free to move, or a moving collider, frees the whole island."""
    is_moved = island.dormant < island.stop - island.start or island.driven
    for position in range(island.start, island.stop):
        state.bodies[state.members[position].body].dormant = not is_moved
    return not is_moved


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
        patience = SLEEP_TIME * sqrt(body.reach / (gravity if gravity > 0.0 else state.reference_gravity))
        if is_adrift or body.time_left > 0.0 or body.rest_time < patience:
            return
    put_to_sleep(state, island)
