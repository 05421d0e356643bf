"""Each island chooses how finely it is solved, and how long it can go before it is collided again.

A contact is a spring of stiffness m ω², where m is the reduced mass and ω is the most that the substep allows. Under a
load F it sinks by F / (m ω²). So the loads say what ω, and thus what rate of substeps, keeps the sinking unseen. They
are estimated by passing each body's weight down the contact graph, so they are known before anything has sunk.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import kernel, task
from ..kernel.vectors import clamp, length, reciprocal, sqrt
from ..state import DYNAMIC, Body, Edge, State
from ..tolerances import MAX_SQUEEZE, MAX_SUBSTEPS, MEAN_SQUEEZE, MIN_SUBSTEPS, SPRING_ANGLE, SUBSTEP_TURN
from .records import Island

KEEP_RATE = 0.6  # a rate is kept while this share of it is needed, since each change of stiffness stirs a stack
SUBSTEPS_PER_PASS = 2.0  # at least


@kernel
def rests_on(state: State, body: Body, edge: Edge) -> bool:
    other = state.bodies[edge.other]
    is_lower = other.motion != DYNAMIC or 0 <= other.rank < body.rank
    return edge.touch.patches > 0 and edge.touch.lift > 0 and is_lower


@kernel
def rank_from_the_ground(state: State, island: Island, order: Table[I32]) -> None:
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position]]
        body.rank = NONE
        body.load = length(state.gravity) * body.gravity_scale * reciprocal(body.inverse_mass) + length(body.force)
        is_grounded = body.inverse_mass == 0.0
        for edge in body.edges:
            is_grounded |= edge.touch.patches > 0 and edge.touch.lift > 0 and state.bodies[edge.other].motion != DYNAMIC
        if is_grounded:
            body.rank = order.count
            append(order, state.members[position])
    for index in order:
        for edge in state.bodies[index].edges:
            if edge.touch.patches > 0 and edge.touch.lift < 0:
                other = state.bodies[edge.other]
                if other.motion == DYNAMIC and other.rank == NONE:
                    other.rank = order.count
                    append(order, edge.other)


@kernel
def rate_for_load(state: State, island: Island, order: Table[I32]) -> float:
    rank_from_the_ground(state, island, order)
    total, weighted, worst = 0.0, 0.0, 0.0
    while order.count > 0:
        body = state.bodies[pop(order)]
        supports = 0
        for edge in body.edges:
            supports += rests_on(state, body, edge)
        for edge in body.edges:
            if rests_on(state, body, edge):
                other, load, size = state.bodies[edge.other], body.load / supports, body.size
                if other.motion == DYNAMIC:
                    other.load += load
                    size = min(size, other.size)
                squeeze = load * (body.inverse_mass + other.inverse_mass) / size  # times ω²
                total, weighted, worst = total + load, weighted + load * squeeze, max(worst, squeeze)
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
    needed, before = 0.0, 0.0
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position]]
        needed, before = max(needed, length(body.spin) / SUBSTEP_TURN), max(before, body.rate)
    if island.contacts > 0:
        for_load = rate_for_load(state, island, scratch)
        needed = max(needed, for_load, MIN_SUBSTEPS / state.duration, SUBSTEPS_PER_PASS * island.haste)
    if KEEP_RATE * before < needed < before:
        needed = before
    most = max(math.floor(state.duration / state.min_step + 1e-6), 1)
    rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position]]
        body.rate, body.time_left = rate, island.time_left

    remaining = max(math.ceil(island.time_left * rate - 1e-6), 1)
    island.substep = island.time_left / remaining
    island.substeps = clamp(
        math.floor(min(island.safe_time, island.time_left) / island.substep + 1e-6), 1, MAX_SUBSTEPS
    )


@task
def choose_efforts(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        choose_effort(state, state.islands[index], state.workers[worker].stack)
