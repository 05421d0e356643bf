"""Impacts, each at its own moment within the substep, by generalised reflections (Smith et al., 2012).

Manifolds that strike at the same moment and share a body rebound together. Those that merely touch take no part. They
may be left closing, and then strike in the next generation, before the contact solver can share the impact out: that
is what sends one ball off the end of Newton's cradle. Whatever is too slow to bounce, or bounces too often, is left to
the contact solver.
"""

import math

from ..collision.convex import spun
from ..geometry.records import NONE
from ..kernel.primitives import append, prefetch, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.spatial import ZERO6, Vec6
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, in_world, reciprocal, sqrt
from ..records.impacts import Side
from ..records.solver import ContactPoint, Manifold, Solver, SolverBody
from ..records.state import State, world_of
from ..tolerances import EARLY, LEAST_BOUNCES, MAX_BOUNCES, TOUCH_DISTANCE
from .rebound import rebound
from .stages import IMPACT_BLOCK, run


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
    a, b = solver.solver_bodies[manifold.row_a], solver.solver_bodies[manifold.row_b]
    pull, h, first = dot(falling(a) - falling(b), manifold.normal), a.substep, HUGE
    shown = manifold.elastic * manifold.elastic if b.is_in_heap else 1.0
    for index in range(manifold.count):
        gap, closing = gap_and_closing(solver, manifold, manifold.points[index])
        if closing > 0.0 and gap <= (closing + max(pull, 0.0) * h) * h * EARLY:
            speed_squared = closing * closing + 2.0 * pull * gap
            if speed_squared * shown > state.bounce_pull * manifold.size:
                first = min(first, 2.0 * gap / (closing + sqrt(speed_squared)))
    return first


@kernel
def touches_at(solver: Solver, manifold: Manifold, point: ContactPoint, time: float) -> bool:
    a, b = solver.solver_bodies[manifold.row_a], solver.solver_bodies[manifold.row_b]
    gap, closing = gap_and_closing(solver, manifold, point)
    pull = dot(falling(a) - falling(b), manifold.normal)
    return gap - (closing + 0.5 * pull * time) * time < TOUCH_DISTANCE * manifold.size


@kernel
def is_struck(solver_body: SolverBody) -> bool:
    """Whether an impact can move it, and so joins all that strike it."""
    return solver_body.inverse_mass + solver_body.inverse_inertia.xx > 0.0


@kernel
def is_spent(solver: Solver, manifold: Manifold) -> bool:
    """Whether it has bounced as often as can do any good.

    A light body turns back two heavy ones in about π √(M / m) bounces (Galperin, 2003). With a loss in each, the three
    come to move as one after a number that goes as 1 / (1 − e).
    """
    if manifold.bounces < LEAST_BOUNCES:
        return False
    island = world_of(solver).islands[solver.origins[manifold.row_a].island]
    needed = math.pi * sqrt(island.lightest * reciprocal(island.heaviest))
    more = manifold.bounces - LEAST_BOUNCES
    return more >= min(needed, MAX_BOUNCES) or more * (1.0 - manifold.elastic) >= LEAST_BOUNCES * manifold.elastic - 1.0


@kernel
def watch(solver: Solver, manifold: Manifold) -> None:
    if not manifold.watched:
        manifold.watched, manifold.bounces = True, 0
        append(solver.impacts, manifold)
    if not manifold.queued and not is_spent(solver, manifold):
        manifold.queued = True
        append(solver.queue, manifold)


@kernel
def list_contenders(state: State, solver: Solver) -> None:
    """The queued manifolds that will hit in this substep, in a list for each of their bodies."""
    solver.contenders.count = 0
    for manifold in solver.queue:
        time, manifold.queued = time_of_impact(state, solver, manifold), False
        if time < HUGE:
            contender = push(solver.contenders)
            contender.manifold, contender.time, contender.is_taken = manifold, time, False
            for row in (manifold.row_a, manifold.row_b):
                body = solver.solver_bodies[row]
                body.first_contender, body.first_impact, body.side = NONE, HUGE, NONE
    solver.queue.count = 0
    for index in range(solver.contenders.count - 1, -1, -1):
        contender = solver.contenders[index]
        for end, row in enumerate((contender.manifold.row_a, contender.manifold.row_b)):
            body = solver.solver_bodies[row]
            if is_struck(body):
                contender.next[end], body.first_contender = body.first_contender, 2 * index + end
                body.first_impact = min(body.first_impact, contender.time)


@kernel
def is_due(solver: Solver, index: int) -> bool:
    """Whether nothing hits either of its bodies noticeably sooner."""
    contender, is_touching = solver.contenders[index], False
    manifold = contender.manifold
    a, b = solver.solver_bodies[manifold.row_a], solver.solver_bodies[manifold.row_b]
    first = min(a.first_impact, b.first_impact)
    for each in range(manifold.count if first < contender.time else 0):
        point = manifold.points[each]
        is_touching |= touches_at(solver, manifold, point, first) and gap_and_closing(solver, manifold, point)[1] > 0.0
    return is_touching or first >= contender.time


@kernel
def side_of(solver: Solver, row: int) -> int:
    body, sides = solver.solver_bodies[row], solver.impact.sides
    if body.side == NONE or not is_struck(body):
        body.side, side = sides.count, push(sides)
        side.row, side.strikes, side.change = row, 0, ZERO6
        side.inverse_mass, side.inverse_inertia = body.inverse_mass, in_world(body.rotation, body.body_inverse_inertia)
    sides[body.side].strikes += is_struck(body)
    return body.side


@kernel
def add_strike(solver: Solver, index: int) -> None:
    contender = solver.contenders[index]
    contender.is_taken = True
    if not is_due(solver, index):
        watch(solver, contender.manifold)
        return
    manifold, points, strike = contender.manifold, solver.impact.points, push(solver.impact.strikes)
    strike.contender, strike.a, strike.b = index, side_of(solver, manifold.row_a), side_of(solver, manifold.row_b)
    strike.yield_a, strike.yield_b, strike.first_point = manifold.yield_a, manifold.yield_b, points.count
    strike.normal, strike.offset = manifold.normal, manifold.offset
    strike.elastic, strike.grip = manifold.elastic, manifold.friction
    for each in range(manifold.count):
        if touches_at(solver, manifold, manifold.points[each], contender.time):
            push(points).arm = manifold.points[each].arm
    strike.last_point = points.count


@kernel
def gather_impact(solver: Solver, first: int) -> float:
    """All strikes that are due and that bodies link to this one. Returns their moment."""
    impact, time, place = solver.impact, HUGE, 0
    impact.sides.count = impact.strikes.count = impact.points.count = 0
    add_strike(solver, first)
    while place < impact.sides.count:
        link, place = solver.solver_bodies[impact.sides[place].row].first_contender, place + 1
        while link != NONE:
            if not solver.contenders[link >> 1].is_taken:
                add_strike(solver, link >> 1)
            link = solver.contenders[link >> 1].next[link & 1]
    for strike in impact.strikes:
        time = min(time, solver.contenders[strike.contender].time)
    for side in impact.sides:
        row = solver.rows[side.row]
        side.before = Vec6(row.velocity + falling(solver.solver_bodies[side.row]) * time, row.spin)
    return time


@kernel
def alert_contacts(state: State, solver: Solver, index: int) -> None:
    for edge in state.bodies[index].edges:
        if edge.touch.patches > 0:
            for manifold in state.pairs[edge.pair].manifolds:
                if manifold.elastic > 0.0:
                    watch(solver, manifold)


@kernel
def pass_on(state: State, solver: Solver, side: Side, time: float) -> None:
    """Change a row's motion from `time` on, by moving its start back along the new path."""
    row, solver_body, (velocity, spin) = solver.rows[side.row], solver.solver_bodies[side.row], side.change
    given, twist = row.velocity - solver_body.free_velocity, row.spin - solver_body.free_spin
    row.velocity, row.spin = row.velocity + velocity, row.spin + spin
    solver_body.free_velocity, solver_body.free_spin, solver_body.pushed = row.velocity - given, row.spin - twist, True
    row.shift, row.turn = row.shift - velocity * time, row.turn - spin * time
    solver_body.rotation = spun(solver_body.rotation, spin * -time)
    alert_contacts(state, solver, solver_body.body)


@kernel
def settle_impact(state: State, solver: Solver, time: float) -> None:
    rebound(solver.impact)
    for strike in solver.impact.strikes:
        manifold = solver.contenders[strike.contender].manifold
        manifold.bounces, manifold.impulse = manifold.bounces + 1, manifold.impulse + strike.impulse
        began = solver.elapsed * solver.solver_bodies[manifold.row_a].substep
        manifold.first_push = min(manifold.first_push, began + time)
    for side in solver.impact.sides:
        if side.strikes > 0:
            pass_on(state, solver, side, time)


@task
def screen_impacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    """Mark those that will hit in this substep. They are few, and the rest of the stage takes one thread."""
    for index in range(start, stop):
        manifold = solver.impacts[index]
        prefetch(solver.impacts[min(index + 4, stop - 1)])
        is_pinched = manifold.watched and is_spent(solver, manifold)  # and stays so for the round
        manifold.watched, manifold.bounces = True, manifold.bounces * is_pinched
        is_free = manifold.strikes and not is_spent(solver, manifold)
        solver.is_due[index] = is_free and time_of_impact(world_of(solver), solver, manifold) < HUGE


@entry
def bounce(state: State, solver: Solver) -> None:
    solver.queue.count, listed = 0, solver.impacts.count
    resize(solver.is_due, listed)
    run(solver, screen_impacts, 0, listed, IMPACT_BLOCK)
    for index in range(listed):
        if solver.is_due[index]:
            watch(solver, solver.impacts[index])
    while solver.queue.count > 0:
        list_contenders(state, solver)
        for index in range(solver.contenders.count):
            if not solver.contenders[index].is_taken:
                time = gather_impact(solver, index)
                if solver.impact.strikes.count > 0:
                    settle_impact(state, solver, time)
