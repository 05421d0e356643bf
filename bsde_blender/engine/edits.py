"""What Python does to a world between steps. Each edit costs as much as the body has neighbours, and no more."""

import math

from .collision.pairs import leave_tree, remove_pairs
from .dynamics.waking import wake
from .forces.records import FieldState, Goal
from .geometry.records import NONE
from .joints.records import JointEnd
from .kernel.layout import Record, Table
from .kernel.primitives import append, local, release, resize
from .kernel.program import entry, formula, kernel
from .kernel.vectors import (
    HUGE,
    ZERO,
    Quat,
    Vec3,
    clamp,
    compose,
    conjugate,
    dot,
    length,
    normalized,
    reciprocal,
    rotate,
    squared,
    turn_of,
)
from .state import DYNAMIC, SEMISTATIC, Body, State, far_end, joined_body

ROUNDING = 1e-12


class Pose(Record):
    position: Vec3
    rotation: Quat


class Snapshot(Record):
    position: Vec3
    rotation: Quat
    velocity: Vec3
    angular_velocity: Vec3
    awake: bool


class ContactReport(Record):
    solid_a: int
    solid_b: int
    point: Vec3
    normal: Vec3
    separation: float
    force: float


@entry
def make_room(state: State, bodies: int, colliders: int, joints: int, workers: int) -> None:
    """Lengthen these tables to at least the given counts."""
    resize(state.bodies, max(bodies, state.bodies.count))
    resize(state.colliders, max(colliders, state.colliders.count))
    resize(state.joints, max(joints, state.joints.count))
    resize(state.workers, max(workers, state.workers.count))


@entry
def copy_body(state: State, source: Body, index: int, rank: int) -> None:
    """Into a free slot, which keeps only its own empty tables and its place in the list of the awake."""
    body, own = state.bodies[index], local(Body)
    own.edges, own.joints, own.seams, own.listed = body.edges, body.joints, body.seams, body.listed
    state.bodies[index] = source
    body.edges, body.joints, body.seams, body.listed = own.edges, own.joints, own.seams, own.listed
    body.rank, body.carrier, body.first_shape, body.present, body.awake = rank, index, NONE, False, False


@entry
def rouse(state: State, index: int) -> None:
    """After a change of motion or material: wake the body, and have its pairs collided afresh."""
    body = state.bodies[index]
    body.rest_time, body.present, body.foresight = 0.0, True, HUGE
    for edge in body.edges:
        edge.touch.due = state.bodies[edge.other].edges[edge.mirror].touch.due = -HUGE
        if edge.touch.patches > 0:
            state.bodies[edge.other].rest_time = 0.0
    wake(state, index)


@kernel
def nudge(state: State, end: JointEnd) -> None:
    if joined_body(state, end).motion == DYNAMIC and joined_body(state, end).present:
        rouse(state, end.body)


@entry
def rouse_joint(state: State, index: int) -> None:
    nudge(state, state.joints[index].part)
    nudge(state, state.joints[index].base)


@entry
def attach_joint(state: State, index: int) -> None:
    for side, end in enumerate((state.joints[index].part, state.joints[index].base)):
        if end.body != NONE:
            end.place = state.bodies[end.body].joints.count
            append(state.bodies[end.body].joints, 2 * index + side)
    rouse_joint(state, index)


@entry
def detach_joint(state: State, index: int) -> None:
    for end in (state.joints[index].part, state.joints[index].base):
        if end.body != NONE:
            joints = state.bodies[end.body].joints
            last = joints[joints.count - 1]
            joints[end.place], far_end(state, last ^ 1).place = last, end.place
            joints.count -= 1
    rouse_joint(state, index)


@entry
def withdraw(state: State, index: int) -> None:
    """Take a body out of the simulation, and wake what touched it. `rouse` puts it back."""
    body = state.bodies[index]
    for edge in body.edges:
        edge.ended = True
        if (edge.touch.patches > 0 or edge.touch.wading) and state.bodies[edge.other].motion == DYNAMIC:
            state.bodies[edge.other].rest_time = 0.0
            wake(state, edge.other)
    remove_pairs(state, index)
    for listed in body.joints:
        nudge(state, far_end(state, listed))
    body.present = body.awake = body.held = False
    body.tries = 0
    body.rate, body.pull, body.push = 0.0, ZERO, ZERO
    shape = body.first_shape
    while shape != NONE:
        leave_tree(state, state.colliders[shape])
        shape = state.colliders[shape].next


@entry
def wake_all(state: State) -> None:
    for index in range(state.bodies.count):
        if state.bodies[index].present and state.bodies[index].motion == DYNAMIC:
            rouse(state, index)


@entry
def read_bodies(state: State, indices: Table[int], rows: Table[Snapshot]) -> None:
    for place in range(indices.count):
        body, row = state.bodies[indices[place]], rows[place]
        row.position, row.rotation = body.position - rotate(body.rotation, body.mass_offset), body.rotation
        # The sign of a zero can depend on the other lanes of a batch. Adding zero makes it positive.
        row.velocity, row.angular_velocity, row.awake = body.velocity + ZERO, body.spin + ZERO, body.awake


@entry
def read_contacts(state: State, rows: Table[ContactReport]) -> int:
    """Fills as many rows as there are, and returns the number needed."""
    count = 0
    for pair in state.pairs:
        a, b = state.colliders[pair.shape_a].body, state.colliders[pair.shape_b].body
        for manifold in pair.manifolds:
            for index in range(manifold.count):
                if count < rows.count:
                    row, point = rows[count], manifold.points[index]
                    row.solid_a, row.solid_b, row.point = a, b, state.bodies[a].position + point.arm
                    row.normal, row.separation, row.force = manifold.normal, point.separation, point.force
                count += 1
    return count


@kernel
def is_kept_up(state: State, goal: Goal, duration: float) -> bool:
    return goal.time > 0.0 and abs(goal.time - state.clock) < 0.5 * duration


@kernel
def lead(state: State, index: int, position: Vec3, rotation: Quat, duration: float) -> None:
    """Move on the goal of a dynamic body. A goal that was not kept up to now has no speed to go by."""
    body = state.bodies[index]
    goal = body.goal
    pace = is_kept_up(state, goal, duration) / duration
    shift, turn = position - goal.position, turn_of(compose(rotation, conjugate(goal.rotation)))
    is_moving = pace == 0.0 or length(shift) > ROUNDING * length(position) or length(turn) > ROUNDING
    goal.time, goal.position, goal.rotation = state.clock + duration, position, rotation
    goal.velocity, goal.spin, goal.ramp, goal.spin_ramp = shift * pace, turn * pace, ZERO, ZERO
    if body.present and body.follow > 0.0 and is_moving:
        body.rest_time = 0.0
        wake(state, index)


@formula
def agreed(a: Vec3, b: Vec3) -> Vec3:
    """As much of `a` as `b` bears out."""
    return a * clamp(dot(a, b) * reciprocal(squared(a)), 0.0, 1.0)


@kernel
def carry(state: State, index: int, position: Vec3, rotation: Quat, duration: float) -> None:
    """A gain of speed that keeps up is spread over the time, since each jump would make a passenger slip or hop."""
    body = state.bodies[index]
    shift, turn, goal = position - body.position, turn_of(compose(rotation, conjugate(body.rotation))), body.goal
    # A body that has arrived, but for rounding, stands still so that what rests on it can sleep.
    is_moving = length(shift) > ROUNDING * length(body.position) or length(turn) > ROUNDING
    velocity, spin = shift * (is_moving / duration), turn * (is_moving / duration)
    pace = (is_moving and is_kept_up(state, goal, duration)) / duration
    gain, spin_gain = (velocity - goal.velocity) * pace, (spin - goal.spin) * pace
    goal.ramp, goal.spin_ramp = agreed(gain, goal.gain), agreed(spin_gain, goal.spin_gain)
    goal.velocity, goal.spin, goal.gain, goal.spin_gain = velocity, spin, gain, spin_gain
    goal.time, goal.position, goal.rotation = state.clock + duration, position, rotation
    body.velocity, body.spin = velocity - goal.ramp * (0.5 * duration), spin - goal.spin_ramp * (0.5 * duration)
    if body.present and (is_moving or body.speed > 0.0):
        rouse(state, index)


@entry
def drive_bodies(state: State, indices: Table[int], poses: Table[Pose], duration: float) -> None:
    for place in range(indices.count):
        body, rotation = state.bodies[indices[place]], normalized(poses[place].rotation)
        position = poses[place].position + rotate(rotation, body.mass_offset)
        if body.motion == SEMISTATIC:
            carry(state, indices[place], position, rotation, duration)
        else:
            lead(state, indices[place], position, rotation, duration)


@entry
def set_fields(state: State, fields: Table[FieldState]) -> None:
    state.fields.count, state.has_forces = 0, state.has_forces or fields.count > 0
    for field in fields:
        append(state.fields, field)


@entry
def release_state(state: State) -> None:
    release(state)


@entry
def lend_bodies(state: State, indices: Table[int]) -> None:
    for index in indices:
        append(state.glue.spare_bodies, index)


@entry
def wake_glued(state: State, first_seam: int, last_seam: int) -> None:
    for listed in range(first_seam, last_seam):
        for index in (state.glue.seams[listed].body_a, state.glue.seams[listed].body_b):
            if state.bodies[index].clump != NONE and state.glue.seams[listed].break_time == math.inf:
                state.bodies[index].rest_time = 0.0
                wake(state, index)
