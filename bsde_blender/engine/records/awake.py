"""Waking a body and putting it to sleep, which every stage may do."""

from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO
from ..tolerances import NO_COVER
from .state import Body, State


@kernel
def mark_awake(state: State, index: int) -> None:
    body = state.bodies[index]
    if body.is_buried:  # No neighbour has dug it out, so the cause may be one that moves the whole heap.
        body.is_buried, body.cover, body.time_on_spot = False, NO_COVER, 0.0
    body.awake = True
    if not body.listed:
        body.listed = True
        append(state.awake, index)


@kernel
def fall_asleep(body: Body) -> None:
    body.awake, body.velocity, body.spin, body.speed, body.ccd_horizon = False, ZERO, ZERO, 0.0, HUGE
    body.time_left, body.tries, body.is_undone, body.control.retakes, body.alarm = 0.0, 0, False, 0, 0.0


@entry
def wake(state: State, index: int) -> None:
    """After a change of motion or material: wake the body, and have its pairs collided afresh."""
    body = state.bodies[index]
    body.rest_time, body.present, body.ccd_horizon = 0.0, True, HUGE
    for edge in body.edges:
        edge.touch.due = state.bodies[edge.other].edges[edge.mirror].touch.due = -HUGE
        if edge.touch.patches > 0:
            state.bodies[edge.other].rest_time = 0.0
    mark_awake(state, index)
