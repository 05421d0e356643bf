"""Moves bodies through a round: into the solver's rows, substep by substep, and back out."""

from ..collision.convex import spun
from ..collision.pairs import acceleration_of
from ..fluids.response import respond_to_fluid
from ..forces.records import Drag
from ..kernel.program import kernel, task
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Quat,
    Vec3,
    compose,
    cross,
    in_world,
    length,
    mean_decay,
    normalized,
    rotate,
    shortened,
    sqrt,
    squared,
    tangent_ratio,
    turned,
    unrotate,
)
from ..state import DYNAMIC, SEMISTATIC, world_of
from ..tolerances import SLEEP_SPEED
from .records import Mover, Row, Solver

FORESIGHT = 3.0  # rounds
BLOWN_UP = 1e9  # m/s, three times the speed of light
MAX_TURN = 1.0  # radians in a substep; reached only where MINSTEP forbids the rate that the spin asks for


@task
def load_bodies(solver: Solver, worker: int, start: int, stop: int) -> None:
    state = world_of(solver)
    for index in range(start, stop):
        row, mover = solver.rows[index], solver.movers[index]
        origin = solver.origins[index]
        body, mover.body, mover.substep = state.bodies[origin.body], origin.body, state.islands[origin.island].substep
        row.velocity, row.spin, row.shift, row.turn = body.velocity + origin.drift, body.spin + origin.twirl, ZERO, ZERO
        mover.pushed, mover.held, mover.tumbles, mover.rotation = False, body.held, body.tumbles, body.rotation
        mover.inverse_mass, mover.inverse_inertia = body.inverse_mass, in_world(body.rotation, body.inverse_inertia)
        mover.body_inertia, mover.body_inverse_inertia = body.inertia, body.inverse_inertia
        mover.acceleration, mover.angular_acceleration = (
            acceleration_of(state, body),
            mover.inverse_inertia @ body.torque,
        )
        mover.dragged = state.has_forces and body.motion == DYNAMIC and body.drag.rate + body.spin_drag.rate > 0.0
        if mover.dragged:
            mover.acceleration += body.push - body.pull
        mover.free_velocity, mover.free_spin, mover.lead, mover.is_undone = row.velocity, row.spin, 0.0, False
        if body.motion != DYNAMIC:
            mover.lead = state.duration - state.islands[origin.island].time_left
            mover.rotation = spun(body.rotation, body.spin * mover.lead)
            if body.motion == SEMISTATIC:
                mover.acceleration, mover.angular_acceleration = body.goal.ramp, body.goal.spin_ramp
                mover.free_velocity = row.velocity = row.velocity + body.goal.ramp * (mover.lead - 0.5 * state.duration)
                mover.free_spin = row.spin = row.spin + body.goal.spin_ramp * (mover.lead - 0.5 * state.duration)
        elif body.is_wet:
            respond_to_fluid(state, body, mover, mover.substep * solver.substeps)
        if mover.dragged:
            mover.drag.rate, mover.drag.bias = body.drag.rate, body.drag.bias + mover.acceleration
            mover.spin_drag.rate, mover.spin_drag.bias = (
                body.spin_drag.rate,
                body.spin_drag.bias + mover.angular_acceleration,
            )
        if solver.attitudes.count > 0:
            solver.attitudes[index].rotation = mover.rotation


@kernel
def mean_change(drag: Drag, velocity: Vec3, substep: float) -> Vec3:
    return (drag.bias - velocity * drag.rate) * mean_decay(drag.rate * substep)


@task
def accelerate(solver: Solver, worker: int, start: int, stop: int) -> None:
    """Apply the outer forces, and again the impulses that the constraints gave in the substep before.

    Contacts keep their directions for a round, so that sum is their warm start, without a sweep over them.
    """
    for index in range(start, stop):
        row, mover = solver.rows[index], solver.movers[index]
        push, twist = row.velocity - mover.free_velocity, row.spin - mover.free_spin
        if mover.dragged:
            mover.acceleration = mean_change(mover.drag, row.velocity, mover.substep)
            mover.angular_acceleration = mean_change(mover.spin_drag, row.spin, mover.substep)
        mover.free_velocity = row.velocity + mover.acceleration * mover.substep
        mover.free_spin = row.spin + mover.angular_acceleration * mover.substep
        row.velocity, row.spin = mover.free_velocity + push, mover.free_spin + twist


@kernel
def tumble(row: Row, mover: Mover, spin: Vec3) -> None:
    """Euler's equations by the midpoint rule, with the turn that matches it: energy and angular momentum are kept."""
    time = mover.substep * tangent_ratio(squared(spin) * mover.substep * mover.substep)
    before = middle = unrotate(mover.rotation, spin)
    for _ in range(12):
        better = before + mover.body_inverse_inertia @ cross(mover.body_inertia @ middle, middle) * (0.5 * time)
        change, middle = squared(better - middle), better
        if change * squared(middle) * time * time <= 1e-15 * squared(before):
            break
    half = middle * (0.5 * time)
    mover.rotation = normalized(compose(mover.rotation, Quat(half.x, half.y, half.z, 1.0)))
    impulse = row.spin - mover.free_spin
    row.spin = rotate(mover.rotation, middle * 2.0 - before)
    mover.free_spin = row.spin - impulse


@task
def advance(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        row, mover = solver.rows[index], solver.movers[index]
        h, spin = mover.substep, row.spin
        mover.held = squared(row.velocity - mover.free_velocity) > 0.0
        if mover.held:
            mover.pushed = True
            row.shift += row.velocity * h
        else:
            row.shift += (row.velocity - mover.acceleration * (0.5 * h)) * h  # on the parabola
        if squared(spin) * h * h > MAX_TURN * MAX_TURN:
            spin = shortened(spin, MAX_TURN / h)
            mover.free_spin += spin - row.spin
            row.spin = spin
        row.turn += spin * h
        if mover.tumbles:
            tumble(row, mover, spin)
        else:
            mover.rotation = turned(mover.rotation, spin * h)
        if solver.attitudes.count > 0:
            solver.attitudes[index].rotation = mover.rotation


@task
def store_bodies(solver: Solver, worker: int, start: int, stop: int) -> None:
    state = world_of(solver)
    gravity = length(state.gravity)
    for index in range(start, stop):
        row, mover = solver.rows[index], solver.movers[index]
        body = state.bodies[mover.body]
        if body.motion != DYNAMIC:
            continue
        island = state.islands[solver.origins[index].island]
        body.tries = island.tries + 1 if island.is_undone else 0
        if island.is_undone:
            continue
        time, shift, velocity = mover.substep * solver.substeps, row.shift, row.velocity
        if (
            not (mover.pushed or mover.dragged) and squared(velocity - mover.free_velocity) == 0.0
        ):  # free flight, in full precision
            shift = (body.velocity + mover.acceleration * (0.5 * time)) * time
            velocity = body.velocity + mover.acceleration * time
        turn = length(row.turn)
        body.rate, body.strained = island.rate, body.strained or island.is_strained
        body.time_left = island.time_left - time if island.time_left - time > 0.5 * mover.substep else 0.0
        # A body in short rounds would trace the whole step again in each of them.
        body.foresight = min(FORESIGHT * max(island.substep, island.safe_time), HUGE)
        if not length(shift) + turn + length(velocity) + length(row.spin) < BLOWN_UP:
            body.broken, body.velocity, body.spin = True, ZERO, ZERO
            state.has_broken = True
            continue
        if body.stepped != state.steps:
            body.stepped, body.velocity_change, body.spin_change = state.steps, ZERO, ZERO
        body.velocity_change += velocity - body.velocity
        body.spin_change += row.spin - body.spin
        body.last_span, body.mean_velocity, body.mean_spin = time, shift / time, row.turn / time
        body.position += shift
        body.rotation, body.velocity, body.spin, body.held = mover.rotation, velocity, row.spin, mover.held
        body.odometer += length(shift) + turn * body.lever
        body.speed = length(velocity) + length(row.spin) * body.lever
        is_still = length(shift) + turn * body.reach <= SLEEP_SPEED * sqrt(gravity * body.size) * time
        body.rest_time = body.rest_time + time if is_still else 0.0
