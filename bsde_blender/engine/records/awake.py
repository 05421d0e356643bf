"""Waking a body, which every stage may do."""

from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE
from .state import State


@kernel
def mark_awake(state: State, index: int) -> None:
    body = state.bodies[index]
    body.awake = True
    if not body.listed:
        body.listed = True
        append(state.awake, index)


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
