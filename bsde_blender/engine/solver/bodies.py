"""Moves bodies through a round: into the solver's rows, substep by substep, and back out."""

from ..collision.pair_query import driven_pose
from ..collision.pairs import acceleration_of
from ..fluids.response import respond_to_fluid
from ..kernel.primitives import prefetch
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
from ..records.forces import Drag
from ..records.solver import DIRECT, Solver, SolverBody
from ..records.state import DYNAMIC, SEMISTATIC, world_of
from ..tolerances import (
    BLOWN_UP,
    CCD_ROUNDS,
    HEAP,
    LIMP_SLEEP_SPEED,
    MAX_TURN,
    SLEEP_SPEED,
    TUMBLE_PRECISION,
    UNSWAYED_TURN,
)
from .burial import note_drift


@task
def load_bodies(solver: Solver, worker: int, start: int, stop: int) -> None:
    state = world_of(solver)
    for index in range(start, stop):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        origin = solver.origins[index]
        prefetch(state.bodies[solver.origins[min(index + 2, stop - 1)].body])
        body, solver_body.body, solver_body.substep = (
            state.bodies[origin.body],
            origin.body,
            state.islands[origin.island].substep,
        )
        island = state.islands[origin.island]
        solver_body.is_in_heap = body.motion == DYNAMIC and island.stop - island.start > HEAP
        row.velocity, row.spin, row.shift, row.turn = body.velocity + origin.drift, body.spin + origin.twirl, ZERO, ZERO
        solver_body.pushed, solver_body.held, solver_body.tumbles, solver_body.rotation = (
            False,
            body.held,
            body.tumbles,
            body.rotation,
        )
        solver_body.inverse_mass, solver_body.inverse_inertia = (
            body.inverse_mass,
            in_world(body.rotation, body.inverse_inertia),
        )
        solver_body.body_inertia, solver_body.body_inverse_inertia = body.inertia, body.inverse_inertia
        solver_body.acceleration, solver_body.angular_acceleration = (
            acceleration_of(state, body),
            solver_body.inverse_inertia @ body.torque,
        )
        solver_body.dragged = state.has_forces and body.motion == DYNAMIC and body.drag.rate + body.spin_drag.rate > 0.0
        if solver_body.dragged:
            solver_body.acceleration += body.push - body.pull
        solver_body.free_velocity, solver_body.free_spin, solver_body.lead, solver_body.is_undone = (
            row.velocity,
            row.spin,
            0.0,
            False,
        )
        if body.motion != DYNAMIC:
            solver_body.lead = state.duration - state.islands[origin.island].time_left
            solver_body.rotation = driven_pose(state, body, solver_body.lead)[1]
            if body.motion == SEMISTATIC:
                solver_body.acceleration, solver_body.angular_acceleration = body.goal.ramp, body.goal.spin_ramp
                solver_body.free_velocity = row.velocity = row.velocity + body.goal.ramp * (
                    solver_body.lead - 0.5 * state.duration
                )
                solver_body.free_spin = row.spin = row.spin + body.goal.spin_ramp * (
                    solver_body.lead - 0.5 * state.duration
                )
        elif body.is_wet:
            respond_to_fluid(state, body, solver_body, solver_body.substep * solver.substeps)
        if solver_body.dragged:
            solver_body.drag.rate, solver_body.drag.bias = body.drag.rate, body.drag.bias + solver_body.acceleration
            solver_body.spin_drag.rate, solver_body.spin_drag.bias = (
                body.spin_drag.rate,
                body.spin_drag.bias + solver_body.angular_acceleration,
            )
        if solver.attitudes.count > 0:
            solver.attitudes[index].rotation = solver_body.rotation


@kernel
def mean_change(drag: Drag, velocity: Vec3, substep: float) -> Vec3:
    return (drag.bias - velocity * drag.rate) * mean_decay(drag.rate * substep)


@task
def accelerate(solver: Solver, worker: int, start: int, stop: int) -> None:
    """Apply the outer forces, and again the impulses that the constraints gave in the substep before.

    Contacts keep their directions for a round, so that sum is their warm start, without a sweep over them.
    """
    for index in range(start, stop):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        push, twist = row.velocity - solver_body.free_velocity, row.spin - solver_body.free_spin
        if solver_body.dragged:
            solver_body.acceleration = mean_change(solver_body.drag, row.velocity, solver_body.substep)
            solver_body.angular_acceleration = mean_change(solver_body.spin_drag, row.spin, solver_body.substep)
        solver_body.free_velocity = row.velocity + solver_body.acceleration * solver_body.substep
        solver_body.free_spin = row.spin + solver_body.angular_acceleration * solver_body.substep
        row.velocity, row.spin = solver_body.free_velocity + push, solver_body.free_spin + twist


@kernel
def tumbled(solver_body: SolverBody, rotation: Quat, spin: Vec3) -> tuple[Quat, Vec3]:
    """Euler's equations by the midpoint rule, with the turn that matches it: energy and angular momentum are kept."""
    time = solver_body.substep * tangent_ratio(squared(spin) * solver_body.substep * solver_body.substep)
    before = middle = unrotate(rotation, spin)
    for _ in range(12):
        better = before + solver_body.body_inverse_inertia @ cross(solver_body.body_inertia @ middle, middle) * (
            0.5 * time
        )
        change, middle = squared(better - middle), better
        if change * squared(middle) * time * time <= TUMBLE_PRECISION * squared(before):
            break
    half = middle * (0.5 * time)
    rotation = normalized(compose(rotation, Quat(half.x, half.y, half.z, 1.0)))
    return rotation, rotate(rotation, middle * 2.0 - before)


@task
def advance(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        h, spin = solver_body.substep, row.spin
        solver_body.held = squared(row.velocity - solver_body.free_velocity) > 0.0
        if solver_body.held:
            solver_body.pushed = True
            row.shift += row.velocity * h
        else:
            row.shift += (row.velocity - solver_body.acceleration * (0.5 * h)) * h  # on the parabola
        if squared(spin) * h * h > MAX_TURN * MAX_TURN:
            spin = shortened(spin, MAX_TURN / h)
            solver_body.free_spin += spin - row.spin
            row.spin = spin
        row.turn += spin * h
        if solver_body.tumbles and not (solver_body.held and squared(spin) * h * h < UNSWAYED_TURN * UNSWAYED_TURN):
            impulse = row.spin - solver_body.free_spin
            solver_body.rotation, row.spin = tumbled(solver_body, solver_body.rotation, spin)
            solver_body.free_spin = row.spin - impulse
        elif solver_body.inverse_mass == 0.0 and not solver_body.held:
            row.turn -= solver_body.angular_acceleration * (0.5 * h * h)
            solver_body.rotation = turned(
                solver_body.rotation, (spin - solver_body.angular_acceleration * (0.5 * h)) * h
            )
        else:
            solver_body.rotation = turned(solver_body.rotation, spin * h)
        if solver.attitudes.count > 0:
            solver.attitudes[index].rotation = solver_body.rotation


@task
def store_bodies(solver: Solver, worker: int, start: int, stop: int) -> None:
    state = world_of(solver)
    gravity = length(state.gravity)
    for index in range(start, stop):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        body = state.bodies[solver_body.body]
        prefetch(state.bodies[solver.solver_bodies[min(index + 2, stop - 1)].body])
        if body.motion != DYNAMIC:
            continue
        island = state.islands[solver.origins[index].island]
        body.control, body.is_undone = island.control, island.is_undone
        body.tries = island.tries + island.has_cracked if island.is_undone else 0
        if island.is_undone:
            continue
        time, shift, velocity = solver_body.substep * solver.substeps, row.shift, row.velocity
        if (
            not (solver_body.pushed or solver_body.dragged) and squared(velocity - solver_body.free_velocity) == 0.0
        ):  # free flight, in full precision
            shift = (body.velocity + solver_body.acceleration * (0.5 * time)) * time
            velocity = body.velocity + solver_body.acceleration * time
        turn, body.troubles = length(row.turn), body.troubles | island.troubles
        body.time_left = island.time_left - time if island.time_left - time > 0.5 * solver_body.substep else 0.0
        # A body in short rounds would trace the whole step again in each of them.
        body.ccd_horizon = min(CCD_ROUNDS * max(island.substep, island.safe_time), HUGE)
        if not length(shift) + turn + length(velocity) + length(row.spin) < BLOWN_UP:
            body.broken, body.velocity, body.spin = True, ZERO, ZERO
            state.has_broken = True
            continue
        if body.stepped != state.steps:
            body.stepped, body.velocity_change, body.spin_change = state.steps, ZERO, ZERO
        body.velocity_change += velocity - body.velocity
        body.spin_change += row.spin - body.spin
        body.last_span, body.mean_velocity, body.mean_spin = time, shift / time, row.turn / time
        body.position, body.alarm = body.position + shift, state.island_nodes[body.island_node].alarm
        body.rotation, body.velocity, body.spin, body.held = solver_body.rotation, velocity, row.spin, solver_body.held
        body.odometer += length(shift) + turn * body.lever
        body.speed = length(velocity) + length(row.spin) * body.lever
        slowest = LIMP_SLEEP_SPEED if island.method == DIRECT and solver.system.is_limp else SLEEP_SPEED
        is_still = length(shift) + turn * body.reach <= slowest * sqrt(gravity * body.size) * time
        body.rest_time = body.rest_time + time if is_still else 0.0
        note_drift(body, state.island_nodes[body.island_node].cover, gravity, time)
