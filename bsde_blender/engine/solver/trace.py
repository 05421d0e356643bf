"""Notes what the states at the ends of steps do not show: sudden changes of course, and the impacts behind them."""

from ..bonds.carrying import seat_of
from ..geometry.records import NONE
from ..kernel.primitives import push
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Vec3, across, cross, dot, length, rotate
from ..records.solver import Manifold, Solver
from ..records.state import DYNAMIC, State
from ..tolerances import AUDIBLE_HIT, JOLT, STOPPED


@kernel
def add_waypoint(state: State, solver: Solver, index: int) -> None:
    body, waypoint = state.bodies[index], push(solver.waypoints)
    waypoint.solid, waypoint.time = index, state.clock + state.duration - body.time_left
    waypoint.position, waypoint.rotation = body.position - rotate(body.rotation, body.mass_offset), body.rotation
    waypoint.velocity, waypoint.angular_velocity = body.velocity, body.spin


@kernel
def falling(state: State, solver: Solver, row: int) -> Vec3:
    return (
        ZERO
        if row == 0 or state.bodies[solver.solver_bodies[row].body].held
        else solver.solver_bodies[row].acceleration
    )


@kernel
def velocity_before(state: State, solver: Solver, row: int, arm: Vec3) -> Vec3:
    if row == 0:
        return ZERO
    body = state.bodies[solver.solver_bodies[row].body]
    return body.velocity + cross(body.spin, arm) if body.motion == DYNAMIC else velocity_after(solver, row, arm)


@kernel
def velocity_after(solver: Solver, row: int, arm: Vec3) -> Vec3:
    return solver.rows[row].velocity + cross(solver.rows[row].spin, arm)


@kernel
def note_hit(state: State, solver: Solver, manifold: Manifold) -> None:
    a, b, normal = manifold.row_a, manifold.row_b, manifold.normal
    gained = dot(falling(state, solver, a) - falling(state, solver, b), normal) * manifold.first_push
    total, count, center = 0.0, 0, ZERO
    seat_a, seat_b = seat_of(state, manifold.body_a), seat_of(state, manifold.body_b)
    for index in range(manifold.count):
        arm_a, arm_b = manifold.points[index].arm + seat_a, manifold.points[index].arm + manifold.offset + seat_b
        before = (
            dot(velocity_before(state, solver, a, arm_a) - velocity_before(state, solver, b, arm_b), normal) + gained
        )
        after = dot(velocity_after(solver, a, arm_a) - velocity_after(solver, b, arm_b), normal)
        if before * abs(before) > AUDIBLE_HIT * state.bounce_pull * manifold.size and after < STOPPED * before:
            total, count, center = total + before, count + 1, center + arm_a
    if count > 0:
        body, hit = state.bodies[solver.solver_bodies[a].body], push(solver.hits)
        hit.time, hit.solid_a, hit.solid_b = (
            state.clock + state.duration - body.time_left + manifold.first_push,
            manifold.body_a,
            manifold.body_b,
        )
        hit.point = manifold.place + across(
            body.position + body.velocity * manifold.first_push + center / count - manifold.place, normal
        )
        hit.normal, hit.speed, hit.impulse = normal, total / count, manifold.impulse


@entry
def trace_round(state: State, solver: Solver) -> None:
    """While the bodies are as the round began, and the rows as it ended."""
    for manifold in solver.impacts:
        if manifold.impulse > 0.0:
            note_hit(state, solver, manifold)
    solver.first_waypoint = solver.waypoints.count
    for index in range(1, solver.rows.count):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        body = state.bodies[solver_body.body]
        change = length(row.velocity - body.velocity) + length(row.spin - body.spin) * body.reach
        steady = length(solver_body.acceleration) * solver_body.substep * solver.substeps
        if (
            solver_body.pushed
            and not solver_body.is_undone
            and body.motion == DYNAMIC
            and (change - steady) * state.duration > JOLT * body.size
        ):
            if body.cluster == NONE:
                add_waypoint(state, solver, solver_body.body)
            else:
                for piece in state.glue.clusters[body.cluster].pieces:
                    add_waypoint(state, solver, piece.body)


@entry
def end_trace(state: State, solver: Solver) -> None:
    for index in range(solver.first_waypoint, solver.waypoints.count):
        add_waypoint(state, solver, solver.waypoints[index].solid)
