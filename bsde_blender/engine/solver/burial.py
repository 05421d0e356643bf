"""Lets the inside of a poured heap rest while its surface still moves.

An island sleeps only as a whole, so a jar that is being filled would cost as much as all that is in it. A grain that
has kept its place, with all others for some contacts around, is therefore buried: it sleeps, and bears those that touch
it as scenery would. A body's cover is the number of contacts between it and the nearest that is restless. When that
shrinks, it digs out its buried neighbours, so whatever moves always has a few layers of free bodies around it.

That is sound for loose grains, whose motion is local. It is not for a structure, which can tip as a whole, nor near
anything that can move a whole heap. So only bodies that have travelled are buried, and a joint, glue, a fluid, a moving
collider or a far heavier body takes away all cover.
"""

from ..geometry.records import NONE
from ..kernel.program import kernel
from ..kernel.vectors import dot, length, sqrt, squared
from ..records.awake import fall_asleep
from ..records.solver import Island
from ..records.state import DYNAMIC, Body, Edge, State
from ..tolerances import (
    BURYING_COVER,
    BURYING_SPEED,
    FREE_COVER,
    GRAIN_DRIFT,
    GRAIN_MASSES,
    GRAIN_SPEED,
    GRAIN_TIME,
    GRAIN_TRAVEL,
    LARGE_HEAP,
    NO_COVER,
    SLEEP_TIME,
)


@kernel
def can_move_heap(body: Body, grain: Body) -> bool:
    if body.motion != DYNAMIC:
        return body.speed > 0.0 or body.slides
    is_tied = body.joints.count > 0 or body.cluster != NONE
    return is_tied or body.is_wet or grain.inverse_mass > GRAIN_MASSES * body.inverse_mass


@kernel
def cover_from(body: Body, grain: Body) -> int:
    """The most that a grain can have while it touches this body."""
    if can_move_heap(body, grain):
        return NO_COVER
    return body.cover + 1 if body.motion == DYNAMIC and not body.is_buried else BURYING_COVER


@kernel
def digs_out(state: State, body: Body, edge: Edge) -> bool:
    """Whether it wakes the buried grain that it touches there."""
    pair = state.pairs[edge.pair]
    is_concave = state.colliders[pair.shape_a].geometry.is_concave or state.colliders[pair.shape_b].geometry.is_concave
    is_near = cover_from(body, state.bodies[edge.other]) <= FREE_COVER
    return is_near or is_concave or body.motion != DYNAMIC


@kernel
def take_lead(state: State, edge: Edge) -> None:
    """Swap the sides of a pair, since side A is always one that is solved."""
    pair, memory = state.pairs[edge.pair], state.pairs[edge.pair].memory
    pair.shape_a, pair.shape_b, pair.axis, memory.count = pair.shape_b, pair.shape_a, -pair.axis, 0
    edge.leads, state.bodies[edge.other].edges[edge.mirror].leads = True, False
    for own in pair.manifolds:
        for index in range(own.count):
            own.points[index].arm += own.offset
        own.normal, own.offset, own.side = -own.normal, -own.offset, -own.side
        own.friction_force, own.friction_torque = -own.friction_force, -own.friction_torque
        own.creep, own.turn_creep = -own.creep, -own.turn_creep
        own.yield_a, own.yield_b, own.body_a, own.body_b = own.yield_b, own.yield_a, own.body_b, own.body_a


@kernel
def note_drift(body: Body, cover: int, gravity: float, time: float) -> None:
    """After a round of so long. Its neighbours allow it this cover."""
    drift, pace = GRAIN_DRIFT * body.size, sqrt(gravity * body.size)
    if squared(body.position - body.spot) > drift * drift or body.speed > GRAIN_SPEED * pace:
        body.spot, body.time_on_spot = body.position, 0.0
    body.time_on_spot += time
    body.cover = min(cover, 0) if body.time_on_spot * pace < GRAIN_TIME * body.size else cover


@kernel
def can_stop_unseen(state: State, body: Body) -> bool:
    """One in the open must be as still as any that sleeps, since it may be about to tip. Others may yet creep."""
    gravity = length(state.gravity)
    if body.rest_time * sqrt(gravity) >= SLEEP_TIME * sqrt(body.reach):
        return True
    for edge in body.edges:
        other = state.bodies[edge.other]
        is_above = dot(body.position - other.position, state.gravity) > 0.5 * body.size * gravity
        if edge.touch.patches > 0 and other.motion == DYNAMIC and is_above:
            return body.speed < BURYING_SPEED * sqrt(gravity * body.size)
    return False


@kernel
def bury(state: State, island: Island) -> None:
    is_heap = island.stop - island.start >= LARGE_HEAP or island.lies_on_buried
    if not (state.sleep and is_heap and island.supported) or island.driven or island.joints + island.clusters > 0:
        return
    for position in range(island.start, island.stop if island.lightest <= GRAIN_MASSES * island.heaviest else 0):
        body = state.bodies[state.members[position].body]
        if body.time_left > 0.0 or not body.awake:
            return
        is_grain = body.odometer > GRAIN_TRAVEL * body.size and not body.is_wet
        if body.cover >= BURYING_COVER and is_grain and can_stop_unseen(state, body):
            fall_asleep(body)
            body.is_buried = True
