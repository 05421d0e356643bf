"""Sums up, once in each step, what fields, damping and following do to each body."""

from ..collision.convex import spun
from ..kernel.primitives import address, clear, local
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import ZERO, compose, conjugate, length, mean_decay, shortened, sqrt, trace, turn_of
from ..records.awake import mark_awake
from ..records.forces import Sample
from ..records.state import DYNAMIC, Body, State
from ..tolerances import CARRYING_FOLLOW, CATCHING_UP, STIRRING, TIGHTEST_FOLLOW
from .fields import add_field


@kernel
def sample_fields(state: State, index: int, sample: Sample, span: float) -> None:
    """At the middle of the step, which makes the step a leapfrog."""
    body = state.bodies[index]
    clear(sample)
    sample.position, sample.time = body.position + body.velocity * (0.5 * span), state.clock + 0.5 * span
    sample.speed, sample.size, sample.weight, sample.span = length(body.velocity), body.size, body.field_weight, span
    if body.inverse_mass > 0.0 and body.field_weight != 0.0:
        for field in state.fields:
            if field.source != body.rank:
                add_field(field, sample)


@kernel
def follow_goal(state: State, body: Body) -> None:
    """A critically damped spring, as a drag towards the velocity that closes the distance."""
    goal, span = body.goal, state.duration
    frequency, early = min(TIGHTEST_FOLLOW * body.follow * body.follow, 1.0 / span), state.clock - goal.time
    way = goal.position + goal.velocity * early - body.position
    turn = turn_of(compose(spun(goal.rotation, goal.spin * early), conjugate(body.rotation)))
    fastest = CATCHING_UP * sqrt(state.reference_gravity * body.size) + length(goal.velocity)
    if body.inverse_mass > 0.0:
        body.push -= state.gravity * (body.gravity_scale * min(body.follow / CARRYING_FOLLOW, 1.0))
        body.drag.rate += 2.0 * frequency
        body.drag.bias += (goal.velocity + shortened(way * (0.5 * frequency), fastest)) * (2.0 * frequency)
    if trace(body.inverse_inertia) > 0.0:
        body.spin_drag.rate += 2.0 * frequency
        body.spin_drag.bias += (goal.spin + turn * (0.5 * frequency)) * (2.0 * frequency)


@task
def sum_outer_forces(state: State, worker: int, start: int, stop: int) -> None:
    sample = local(Sample)
    for index in range(start, stop):
        body = state.bodies[state.active[index]]
        if body.motion != DYNAMIC:
            continue
        sample_fields(state, state.active[index], sample, state.duration)
        body.push, body.drag.rate, body.spin_drag.rate = (
            sample.push,
            body.linear_damping + sample.rate,
            body.angular_damping,
        )
        body.drag.bias = body.spin_drag.bias = ZERO
        if body.follow > 0.0 and body.goal.time > 0.0:
            follow_goal(state, body)
        resistance = body.drag.bias - body.velocity * body.drag.rate
        body.pull = body.push + resistance * mean_decay(body.drag.rate * state.duration)
        if sample.is_gusty:
            body.rest_time = 0.0


@entry
def apply_forces(state: State) -> None:
    share(state.team, sum_outer_forces, address(state), 0, state.active.count, 64)


@entry
def wake_in_fields(state: State) -> None:
    """After the fields have changed."""
    sample = local(Sample)
    for index in range(state.bodies.count):
        body = state.bodies[index]
        if body.present and body.motion == DYNAMIC and not (body.awake or body.dormant):
            sample_fields(state, index, sample, max(state.duration, state.min_step))
            if sample.is_gusty or length(sample.push - body.push) > STIRRING * state.reference_gravity:
                body.rest_time = 0.0
                mark_awake(state, index)
