"""One step of a world.

A step is made of rounds. In each, every island that has time left is collided, and then solved for as long as its
contacts can be trusted. Most islands take the whole step in one round; small, fast bodies take more.
"""

from ..bonds.carrying import gather_clusters
from ..bonds.cracking import split_clusters
from ..bonds.forming import form_clusters
from ..collision.convex import spun
from ..collision.pairs import update_pairs
from ..collision.triggers import watch_triggers
from ..forces.outer import apply_forces
from ..joints.weighing import weigh_joints
from ..kernel.primitives import append, nanoseconds
from ..kernel.program import entry, kernel
from ..kernel.team import Team
from ..kernel.vectors import ZERO, length
from ..records.order import sort_bodies
from ..records.state import COLLISION, DYNAMIC, ISLANDS, PAIRS, SEMISTATIC, SOLVING, TRIGGERS, Body, State
from ..tolerances import BOUNCE_SPEED
from .colliding import collide
from .grouping import solve_islands
from .islands import find_islands
from .waking import make_active, recruit


@entry
def step(state: State, team: Team, duration: float) -> bool:
    """False if it was given up, because too many shapes overlap or it was interrupted."""
    state.team, state.stage_began = team, nanoseconds()
    form_clusters(state)
    if state.has_new_springs:
        weigh_joints(state)
    begin_step(state, duration)
    if state.has_forces:
        apply_forces(state)
    while state.active.count > 0:
        while state.fresh.count > 0:
            if state.is_interrupted or not update_pairs(state):
                return abandon_step(state)
            charge(state, PAIRS)
            collide(state)
            recruit(state)
            charge(state, COLLISION)
        if state.glue.clusters.count > 0:
            gather_clusters(state)
        find_islands(state)
        charge(state, ISLANDS)
        solve_islands(state)
        split_clusters(state)
        charge(state, SOLVING)
        if state.watching:
            watch_triggers(state)
            charge(state, TRIGGERS)
        keep_unfinished(state)
    end_step(state)
    return True


@kernel
def charge(state: State, stage: int) -> None:
    """Put the time since the last stage down to this one."""
    now = nanoseconds()
    state.stage_times[stage] += now - state.stage_began
    state.stage_began = now


@kernel
def speed_up(state: State, body: Body) -> None:
    """By half a step, so that during a step a driven body has its mean velocity."""
    if body.motion == SEMISTATIC:
        if body.goal.time < state.clock + 0.5 * state.duration:
            body.goal.ramp = body.goal.spin_ramp = ZERO
        body.velocity += body.goal.ramp * (0.5 * state.duration)
        body.spin += body.goal.spin_ramp * (0.5 * state.duration)


@kernel
def begin_step(state: State, duration: float) -> None:
    state.duration, state.steps = duration, state.steps + 1
    state.bounce_pull = BOUNCE_SPEED * BOUNCE_SPEED * max(length(state.gravity), 1e-4 * state.reference_gravity)
    state.active.count = state.fresh.count = 0
    sort_bodies(state, state.awake)
    for index in state.awake:
        if state.bodies[index].awake:
            state.bodies[index].time_left = duration
            speed_up(state, state.bodies[index])
            make_active(state, index)
            append(state.fresh, index)


@kernel
def keep_unfinished(state: State) -> None:
    for index in state.active:
        if state.bodies[index].motion == DYNAMIC and state.bodies[index].time_left > 0.0:
            append(state.fresh, index)
    state.active.count = 0
    for index in state.fresh:
        make_active(state, index)


@kernel
def end_step(state: State) -> None:
    """Move the semistatic bodies, and strike off the list whatever has come to rest."""
    kept = 0
    for index in state.awake:
        body = state.bodies[index]
        if body.awake and body.motion != DYNAMIC:
            body.time_left, body.awake = 0.0, body.speed > 0.0
            if body.awake:
                body.position += body.velocity * state.duration
                body.rotation = spun(body.rotation, body.spin * state.duration)
                body.odometer += body.speed * state.duration
                speed_up(state, body)
        body.listed = body.awake
        if body.listed:
            state.awake[kept] = index
            kept += 1
    state.awake.count = kept
    state.clock += state.duration


@kernel
def abandon_step(state: State) -> bool:
    for index in state.active:
        state.bodies[index].time_left = 0.0
    return False
