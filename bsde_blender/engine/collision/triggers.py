"""Records when watched bodies begin and end touching. It looks back over each round, so nothing is missed."""

from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, clamp, cross, dot
from ..records.collision import Placed
from ..records.state import DYNAMIC, Pair, State
from ..tolerances import MARGIN, TOUCH_DISTANCE
from .narrow import is_sensed_only
from .pair_query import aim_query, load_shape, sense_candidates
from .pairs import record_event


@kernel
def follow_contact(state: State, pair: Pair, start: float, span: float) -> None:
    """A pair that pushes has been followed by the solver."""
    a, b = state.bodies[state.colliders[pair.shape_a].body], state.bodies[state.colliders[pair.shape_b].body]
    gap, parting, point, impulse, first_push, size = HUGE, 0.0, a.position, 0.0, span, 0.0
    for manifold in pair.manifolds:
        impulse, first_push, size = impulse + manifold.impulse, min(first_push, manifold.first_push), manifold.size
        for index in range(manifold.count):
            if manifold.points[index].separation < gap:
                arm, gap, point = manifold.points[index].arm, manifold.points[index].separation, manifold.place
                sliding = b.velocity + cross(b.spin, arm + manifold.offset) - a.velocity - cross(a.spin, arm)
                parting = dot(sliding, manifold.normal)
    if not pair.touching and (impulse > 0.0 or gap <= TOUCH_DISTANCE * size):
        record_event(state, pair, start + (first_push if impulse > 0.0 else span * (gap > 0.0)), point, impulse)
    if pair.touching and gap > MARGIN * size:
        since = gap / parting if parting > 0.0 else span
        record_event(state, pair, start + clamp(span - since, first_push * (impulse > 0.0), span), point, 0.0)


@kernel
def retrace(state: State, shape: Placed, index: int, time: float, way: float) -> None:
    """Place a shape as it was at `time` of the step, moving forwards (1) or backwards (−1) as it did on average."""
    load_shape(state, shape, state.colliders[index], state.duration - time)
    body = state.bodies[state.colliders[index].body]
    if body.motion == DYNAMIC and body.stepped == state.steps:
        shape.velocity, shape.spin = body.mean_velocity, body.mean_spin
    shape.velocity, shape.spin = shape.velocity * way, shape.spin * way


@entry
def first_meeting(state: State, pair: Pair, time: float, way: float, horizon: float, near: float) -> float:
    """How long from `time` until the shapes are within `near` sizes of each other, or HUGE. Sets the witness."""
    query = state.workers[0].query
    retrace(state, query.a, pair.shape_a, time, way)
    retrace(state, query.b, pair.shape_b, time, way)
    aim_query(state, query, pair, horizon)
    query.fall = query.normal = query.common_travel = ZERO
    query.stray = 0.0
    sense_candidates(query, state.workers[0].stack)
    first = HUGE
    for candidate in query.candidates:
        left = candidate.gap - near * query.size
        meeting = candidate.time + (
            0.0 if left <= 0.0 else left / candidate.closing if candidate.closing > 0.0 else HUGE
        )
        if meeting <= horizon and meeting < first:
            first, query.witness = meeting, candidate.place
    return first


@kernel
def follow_passage(state: State, pair: Pair, start: float, span: float) -> None:
    """A pair that passes through itself is traced from the round's start, and back from its end."""
    query, began = state.workers[0].query, 0.0
    if not pair.touching:
        began = first_meeting(state, pair, start, 1.0, span, TOUCH_DISTANCE)
        if began == HUGE:
            return
        record_event(state, pair, start + began, query.witness, 0.0)
    if first_meeting(state, pair, start + span, 1.0, 0.0, MARGIN) == HUGE:
        since = first_meeting(state, pair, start + span, -1.0, span, TOUCH_DISTANCE)
        point = query.witness if since < HUGE else pair.point
        record_event(state, pair, start + max(span - since, began), point, 0.0)


@kernel
def is_active(state: State, index: int) -> bool:
    island_node = state.bodies[index].island_node
    return island_node < state.active.count and state.active[island_node] == index


@entry
def watch_triggers(state: State) -> None:
    for index in state.active:
        body = state.bodies[index]
        if body.is_undone:
            continue
        span = body.last_span if body.motion == DYNAMIC else state.duration
        start = state.duration - body.time_left - span if body.motion == DYNAMIC else 0.0
        for edge in body.edges:
            other = state.bodies[edge.other]
            if (body.watched or other.watched) and (edge.leads or not is_active(state, edge.other)):
                if is_sensed_only(body, other):
                    follow_passage(state, state.pairs[edge.pair], start, span)
                elif edge.leads:
                    follow_contact(state, state.pairs[edge.pair], start, span)
