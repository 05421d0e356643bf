"""Elastic impacts, one manifold at a time and each at its own moment within the substep.

An impact is passed on to whatever the two bodies touch, before the contact solver can share it out: that is what sends
one ball off the end of Newton's cradle. Each impact is (1 + e) times the impulse that would just stop it, so none
gains energy. Whatever is too slow to bounce, or bounces too often, is left to the contact solver.
"""

from typing import Annotated

from ..collision.convex import spun
from ..geometry.records import NONE
from ..kernel.layout import Array, Record
from ..kernel.primitives import address, append, local
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Symmetric,
    Vec3,
    across,
    cross,
    dot,
    in_world,
    length,
    perpendicular,
    reciprocal,
    sqrt,
    unit,
)
from ..records.solver import BodyState, ContactPoint, Manifold, Solver, SolverBody
from ..records.state import DYNAMIC, State
from ..tolerances import BOUNCE_SWEEPS, EARLY, MAX_BOUNCES, SAME_PLANE, TOUCH_DISTANCE

MAX_STRIKING = 32


class Side(Record):
    """One body in an impact."""

    inverse_mass: float
    inverse_inertia: Symmetric
    velocity: Vec3  # at the moment of impact
    spin: Vec3
    velocity_change: Vec3
    spin_change: Vec3


class Impact(Record):
    a: Side
    b: Side
    count: int
    arms: Annotated[Array[Vec3], MAX_STRIKING]  # of the points that strike together
    impulses: Annotated[Array[float], MAX_STRIKING]


@kernel
def falling(solver_body: SolverBody) -> Vec3:
    """A body that is held up does not speed up."""
    return ZERO if solver_body.held else solver_body.acceleration


@kernel
def gap_and_closing(solver: Solver, manifold: Manifold, point: ContactPoint) -> tuple[float, float]:
    a, b, normal = solver.rows[manifold.row_a], solver.rows[manifold.row_b], manifold.normal
    lever_a, lever_b = cross(point.arm, normal), cross(point.arm + manifold.offset, normal)
    gap = point.separation + dot(b.shift - a.shift, normal) + dot(lever_b, b.turn) - dot(lever_a, a.turn)
    return max(gap, 0.0), dot(a.velocity - b.velocity, normal) + dot(lever_a, a.spin) - dot(lever_b, b.spin)


@kernel
def time_of_impact(state: State, solver: Solver, manifold: Manifold) -> float:
    """When in this substep the first point hits hard enough to bounce; HUGE if none does."""
    pull = dot(
        falling(solver.solver_bodies[manifold.row_a]) - falling(solver.solver_bodies[manifold.row_b]), manifold.normal
    )
    h, first = solver.solver_bodies[manifold.row_a].substep, HUGE
    for index in range(manifold.count):
        gap, closing = gap_and_closing(solver, manifold, manifold.points[index])
        if closing > 0.0 and gap <= (closing + max(pull, 0.0) * h) * h * EARLY:
            speed_squared = closing * closing + 2.0 * pull * gap
            if speed_squared > state.bounce_pull * manifold.size:
                first = min(first, 2.0 * gap / (closing + sqrt(speed_squared)))
    return first


@kernel
def add_arm(impact: Impact, arm: Vec3, normal: Vec3) -> None:
    """Of more points than there is room for, those that lie farthest out in eight directions are sure to be kept."""
    if impact.count < MAX_STRIKING:
        impact.arms[impact.count], impact.impulses[impact.count] = arm, 0.0
        impact.count += 1
        return
    outward = perpendicular(normal)
    for slot in range(8):
        if dot(arm - impact.arms[slot], outward) > 0.0:
            impact.arms[slot] = arm
        outward += cross(normal, outward)


@kernel
def add_striking(solver: Solver, manifold: Manifold, impact: Impact, time: float) -> None:
    pull = dot(
        falling(solver.solver_bodies[manifold.row_a]) - falling(solver.solver_bodies[manifold.row_b]), manifold.normal
    )
    for index in range(manifold.count):
        gap, closing = gap_and_closing(solver, manifold, manifold.points[index])
        if gap - (closing + 0.5 * pull * time) * time < TOUCH_DISTANCE * manifold.size:
            add_arm(impact, manifold.points[index].arm, manifold.normal)


@kernel
def strikes_with(manifold: Manifold, other: Manifold) -> bool:
    if other.row_a != manifold.row_a or other.row_b != manifold.row_b or address(other) == address(manifold):
        return False
    return dot(other.normal, manifold.normal) > SAME_PLANE and other.elastic == manifold.elastic


@kernel
def gather_striking(state: State, solver: Solver, manifold: Manifold, impact: Impact, time: float) -> None:
    """All points at which the two bodies meet on this plane now, so that a table lands on four legs at once."""
    impact.count = 0
    add_striking(solver, manifold, impact, time)
    body = state.bodies[solver.solver_bodies[manifold.row_a].body]
    if body.cluster != NONE:
        for other in solver.impacts:
            if strikes_with(manifold, other):
                add_striking(solver, other, impact, time)
    for edge in body.edges:
        if edge.leads and edge.touch.patches > 0:
            for other in state.pairs[edge.pair].manifolds:
                if strikes_with(manifold, other):
                    add_striking(solver, other, impact, time)


@kernel
def load_side(side: Side, row: BodyState, solver_body: SolverBody, yields: bool, time: float) -> None:
    side.inverse_mass = solver_body.inverse_mass * yields
    side.inverse_inertia = in_world(solver_body.rotation, solver_body.body_inverse_inertia) * (1.0 * yields)
    side.velocity, side.spin = row.velocity + falling(solver_body) * time, row.spin
    side.velocity_change = side.spin_change = ZERO


@kernel
def approach_at(impact: Impact, arm_a: Vec3, arm_b: Vec3) -> Vec3:
    a, b = impact.a, impact.b
    at_a = a.velocity + a.velocity_change + cross(a.spin + a.spin_change, arm_a)
    return at_a - (b.velocity + b.velocity_change + cross(b.spin + b.spin_change, arm_b))


@kernel
def mass_along(impact: Impact, arm_a: Vec3, arm_b: Vec3, direction: Vec3) -> float:
    a, b, lever_a, lever_b = impact.a, impact.b, cross(arm_a, direction), cross(arm_b, direction)
    turning = dot(lever_a, a.inverse_inertia @ lever_a) + dot(lever_b, b.inverse_inertia @ lever_b)
    return reciprocal(a.inverse_mass + b.inverse_mass + turning)


@kernel
def strike(impact: Impact, arm_a: Vec3, arm_b: Vec3, impulse: Vec3) -> None:
    impact.a.velocity_change -= impulse * impact.a.inverse_mass
    impact.a.spin_change -= impact.a.inverse_inertia @ cross(arm_a, impulse)
    impact.b.velocity_change += impulse * impact.b.inverse_mass
    impact.b.spin_change += impact.b.inverse_inertia @ cross(arm_b, impulse)


@kernel
def rebound(manifold: Manifold, impact: Impact) -> None:
    normal, total, center = manifold.normal, 0.0, ZERO
    for _ in range(BOUNCE_SWEEPS):
        largest = 0.0
        for index in range(impact.count):
            arm_a, arm_b = impact.arms[index], impact.arms[index] + manifold.offset
            change = dot(approach_at(impact, arm_a, arm_b), normal) * mass_along(impact, arm_a, arm_b, normal)
            change = max(change, -impact.impulses[index])
            strike(impact, arm_a, arm_b, normal * change)
            impact.impulses[index] += change
            total, center, largest = total + change, center + arm_a * change, max(largest, abs(change))
        if largest <= 1e-6 * total:
            break
    arm_a = center * reciprocal(total)
    arm_b = arm_a + manifold.offset
    strike(impact, arm_a, arm_b, normal * (total * manifold.elastic))
    slip = across(approach_at(impact, arm_a, arm_b), normal)
    manifold.impulse += total * (1.0 + manifold.elastic)
    grip = manifold.friction * total * (1.0 + manifold.elastic)
    strike(impact, arm_a, arm_b, unit(slip) * min(length(slip) * mass_along(impact, arm_a, arm_b, unit(slip)), grip))


@kernel
def watch(solver: Solver, manifold: Manifold) -> None:
    if not manifold.watched:
        manifold.watched, manifold.bounces = True, 0
        append(solver.impacts, manifold)
    if manifold.strikes and not manifold.queued and manifold.bounces < MAX_BOUNCES:
        manifold.queued = True
        append(solver.queue, manifold)


@kernel
def pass_on(state: State, solver: Solver, index: int, side: Side, time: float) -> None:
    """Change a row's motion from `time` on, by moving its start back along the new path; then alert its contacts."""
    if index == 0 or state.bodies[solver.solver_bodies[index].body].motion != DYNAMIC:
        return
    row, solver_body = solver.rows[index], solver.solver_bodies[index]
    push, twist = row.velocity - solver_body.free_velocity, row.spin - solver_body.free_spin
    row.velocity, row.spin = row.velocity + side.velocity_change, row.spin + side.spin_change
    solver_body.free_velocity, solver_body.free_spin, solver_body.pushed = row.velocity - push, row.spin - twist, True
    row.shift, row.turn = row.shift - side.velocity_change * time, row.turn - side.spin_change * time
    solver_body.rotation = spun(solver_body.rotation, side.spin_change * -time)
    for edge in state.bodies[solver_body.body].edges:
        if edge.touch.patches > 0:
            for manifold in state.pairs[edge.pair].manifolds:
                if manifold.elastic > 0.0:
                    watch(solver, manifold)


@entry
def bounce(state: State, solver: Solver) -> None:
    impact = local(Impact)
    solver.queue.count = 0
    for manifold in solver.impacts:
        manifold.watched, manifold.bounces = True, 0
        watch(solver, manifold)
    for manifold in solver.queue:
        time = time_of_impact(state, solver, manifold)
        manifold.queued = False
        if time < HUGE:
            manifold.bounces += 1
            load_side(
                impact.a, solver.rows[manifold.row_a], solver.solver_bodies[manifold.row_a], manifold.yield_a, time
            )
            load_side(
                impact.b, solver.rows[manifold.row_b], solver.solver_bodies[manifold.row_b], manifold.yield_b, time
            )
            gather_striking(state, solver, manifold, impact, time)
            rebound(manifold, impact)
            manifold.first_push = min(
                manifold.first_push, solver.elapsed * solver.solver_bodies[manifold.row_a].substep + time
            )
            pass_on(state, solver, manifold.row_a, impact.a, time)
            pass_on(state, solver, manifold.row_b, impact.b, time)
