"""Islands: which bodies must be solved together, waking those that are touched, and putting still ones to sleep."""

from ..kernel.primitives import append, clear, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, length, reciprocal, sqrt
from ..state import DYNAMIC, Body, State
from ..tolerances import REFERENCE_GRAVITY, SLEEP_TIME
from .records import DRIVEN, FIXED, Island


@kernel
def wake(state: State, index: int) -> None:
    body = state.bodies[index]
    body.awake = True
    if not body.listed:
        body.listed = True
        append(state.awake, index)


@kernel
def recruit_neighbours(state: State, body: Body) -> None:
    for edge in body.edges:
        other = state.bodies[edge.other]
        if edge.touch.patches > 0 and other.motion == DYNAMIC and other.time_left == 0.0:
            other.time_left = body.time_left
            wake(state, edge.other)
            append(state.active, edge.other)


@entry
def recruit(state: State) -> None:
    """Make active, and fresh, whatever the fresh bodies touch, directly or through others.

    A body that has already finished the step runs on with the one that hit it: it gains a part of a step in time,
    but nothing in energy, and is never put back to a place that it has left.
    """
    first = state.active.count
    if state.recruiting:
        state.recruiting = False
        for index in state.fresh:
            recruit_neighbours(state, state.bodies[index])
    state.fresh.count = 0
    while first < state.active.count:
        append(state.fresh, state.active[first])
        recruit_neighbours(state, state.bodies[state.active[first]])
        first += 1


@kernel
def enlist(state: State, index: int) -> None:
    state.bodies[index].visited, state.bodies[index].member = state.flood, state.members.count
    push(state.members).body = index


@kernel
def flood(state: State, seed: int) -> None:
    island = push(state.islands)
    clear(island)
    island.start = position = state.members.count
    enlist(state, seed)
    contacts, safe_time, haste, gravity = 0, HUGE, 0.0, length(state.gravity)
    while position < state.members.count:
        body, first_bond = state.bodies[state.members[position].body], state.bonds.count
        for edge in body.edges:
            touch = edge.touch
            if touch.patches > 0:
                other, bond = state.bodies[edge.other], push(state.bonds)
                if other.motion == DYNAMIC and other.visited != state.flood:
                    enlist(state, edge.other)
                bond.other = other.member if other.motion == DYNAMIC else DRIVEN if other.speed > 0.0 else FIXED
                bond.other_body, bond.pair, bond.patches = edge.other, edge.pair, touch.patches * edge.leads
                bond.points, bond.lift, bond.bouncy = touch.points, touch.lift, touch.bouncy
                contacts += bond.patches
                safe_time, haste = min(safe_time, touch.safe_time), max(haste, touch.haste)
                island.supported |= bond.other < 0
                island.driven |= bond.other == DRIVEN
        member = state.members[position]
        member.first_bond, member.last_bond = first_bond, state.bonds.count
        member.inverse_mass, member.size = body.inverse_mass, body.size
        member.load = gravity * body.gravity_scale * reciprocal(body.inverse_mass) + length(body.force)
        island.time_left, island.rate = max(island.time_left, body.time_left), max(island.rate, body.rate)
        island.spin = max(island.spin, length(body.spin))
        position += 1
    island.stop, island.contacts, island.safe_time, island.haste = position, contacts, safe_time, haste


@entry
def find_islands(state: State) -> None:
    state.flood += 1
    state.members.count = state.bonds.count = state.islands.count = 0
    for index in state.active:
        if state.bodies[index].motion == DYNAMIC and state.bodies[index].visited != state.flood:
            flood(state, index)


@kernel
def sleep_if_still(state: State, island: Island) -> None:
    """Only what is held up can rest, or what nothing pulls at: a body in the air never sleeps."""
    gravity = length(state.gravity)
    if not state.sleep or island.driven:
        return
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position].body]
        is_pulled = gravity * body.gravity_scale + length(body.force) + length(body.torque) > 0.0
        is_adrift = not island.supported and (is_pulled or length(body.velocity) + length(body.spin) > 0.0)
        patience = SLEEP_TIME * sqrt(body.reach / (gravity if gravity > 0.0 else REFERENCE_GRAVITY))
        if is_adrift or body.time_left > 0.0 or body.rest_time < patience:
            return
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position].body]
        body.awake, body.velocity, body.spin, body.speed = False, ZERO, ZERO, 0.0
