"""A collision pass: every pair of a fresh body that has moved enough to need it, and the fluids around that body."""

from ..collision.narrow import smooth_seams, update_edge
from ..collision.pair_query import ccd_horizon_of, stray_of
from ..collision.pairs import acceleration_of
from ..fluids.immersion import immerse
from ..kernel.primitives import address, prefetch, prefetch_head
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import length
from ..records.state import (
    DYNAMIC,
    Body,
    Edge,
    State,
    Worker,
    far_end,
    holds,
    joined_body,
    prefetch_edges,
    prefetch_neighbours,
)
from .burial import digs_out, take_lead


@kernel
def find_buoyancy(state: State, worker: Worker, body: Body, edge: Edge) -> None:
    """A body feels the fluid that it is in. A fluid that has moved or changed wakes what is near."""
    if edge.leads:
        immerse(state, worker, body, state.pairs[edge.pair])
    else:
        body.recruits = True


@task
def collide_bodies(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        body = state.bodies[state.fresh[index]]
        fall = length(acceleration_of(state, body)) * 0.5 * body.time_left * body.time_left
        fixed_touches, has_changed, body.recruits = 0, False, False
        prefetch_head(state.bodies[state.fresh[min(index + 4, state.fresh.count - 1)]])
        prefetch_edges(state.bodies[state.fresh[min(index + 2, state.fresh.count - 1)]])
        prefetch_neighbours(state, state.bodies[state.fresh[min(index + 1, state.fresh.count - 1)]])
        for edge in body.edges:
            if edge.leads and edge.touch.due < body.odometer + state.bodies[edge.other].odometer:
                prefetch_head(state.pairs[edge.pair])
                prefetch(state.bodies[edge.other].edges[edge.mirror])
        for edge in body.edges:
            if (
                edge.leads
                and edge.touch.patches > 0
                and edge.touch.due < body.odometer + state.bodies[edge.other].odometer
            ):
                prefetch(state.pairs[edge.pair].manifolds[0])
        for edge in body.edges:
            other = state.bodies[edge.other]
            if not edge.leads and other.collided == state.collision_pass:
                continue  # the other body sees to it
            is_dynamic = other.motion == DYNAMIC
            time_left = max(body.time_left, other.time_left) if is_dynamic else body.time_left
            horizon = min(time_left, ccd_horizon_of(body, other))
            travel = body.speed * horizon + other.speed * (horizon if is_dynamic else state.duration)
            if edge.touch.patches == 0:
                travel += fall + stray_of(body, other, body.size, horizon)
            if body.odometer + other.odometer + travel > edge.touch.due:
                update_edge(state, state.workers[worker], body, edge, time_left)
                has_changed |= not is_dynamic
            if edge.touch.in_fluid:
                find_buoyancy(state, state.workers[worker], body, edge)
            if edge.touch.patches > 0:
                fixed_touches += not is_dynamic
                if other.is_buried and not digs_out(state, body, edge):
                    if not edge.leads:
                        take_lead(state, edge)
                elif is_dynamic and other.time_left != body.time_left:
                    body.recruits = True
        for listed in body.joints:
            other = joined_body(state, far_end(state, listed))
            if holds(state, listed) and other.motion == DYNAMIC and other.time_left != body.time_left:
                body.recruits = True
        if body.recruits:
            state.recruiting = True
        if fixed_touches > 1 and has_changed:
            smooth_seams(state, state.workers[worker], body)


@entry
def collide(state: State) -> None:
    share(state.team, collide_bodies, address(state), 0, state.fresh.count, 16)
