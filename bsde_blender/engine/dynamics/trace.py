"""Notes what the states at the ends of steps do not show: sudden changes of course, and the impacts behind them."""

from ..clumps.carrying import seat_of
from ..geometry.records import NONE
from ..kernel.primitives import push
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Vec3, across, cross, dot, length, rotate
from ..state import DYNAMIC, State
from .records import Manifold, Solver

JOLT = 0.25  # a change of velocity that would take a body this many sizes off course in a step
HIT = 4.0  # times the square of the least speed that bounces
STOPPED = 0.5  # a point that keeps more of its closing speed has not hit yet


@kernel
def add_waypoint(state: State, solver: Solver, index: int) -> None:
    body, waypoint = state.bodies[index], push(solver.waypoints)
    waypoint.solid, waypoint.time = index, state.clock + state.duration - body.time_left
    waypoint.position, waypoint.rotation = body.position - rotate(body.rotation, body.mass_offset), body.rotation
    waypoint.velocity, waypoint.angular_velocity = body.velocity, body.spin


@kernel
def falling(state: State, solver: Solver, row: int) -> Vec3:
    return ZERO if row == 0 or state.bodies[solver.movers[row].body].held else solver.movers[row].acceleration


@kernel
def velocity_before(state: State, solver: Solver, row: int, arm: Vec3) -> Vec3:
    if row == 0:
        return ZERO
    body = state.bodies[solver.movers[row].body]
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
        if before * abs(before) > HIT * state.bounce_pull * manifold.size and after < STOPPED * before:
            total, count, center = total + before, count + 1, center + arm_a
    if count > 0:
        body, hit = state.bodies[solver.movers[a].body], push(solver.hits)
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
        row, mover = solver.rows[index], solver.movers[index]
        body = state.bodies[mover.body]
        change = length(row.velocity - body.velocity) + length(row.spin - body.spin) * body.reach
        steady = length(mover.acceleration) * mover.substep * solver.substeps
        if (
            mover.pushed
            and not mover.is_undone
            and body.motion == DYNAMIC
            and (change - steady) * state.duration > JOLT * body.size
        ):
            if body.clump == NONE:
                add_waypoint(state, solver, mover.body)
            else:
                for piece in state.glue.clumps[body.clump].pieces:
                    add_waypoint(state, solver, piece.body)


@entry
def end_trace(state: State, solver: Solver) -> None:
    for index in range(solver.first_waypoint, solver.waypoints.count):
        add_waypoint(state, solver, solver.waypoints[index].solid)
