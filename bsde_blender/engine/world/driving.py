"""Sends bodies on their way to the poses that an animation gives them."""

from ..kernel.layout import Record, Table
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    ZERO,
    Quat,
    Vec3,
    clamp,
    compose,
    conjugate,
    dot,
    length,
    minimum,
    normalized,
    reciprocal,
    rotate,
    select,
    squared,
    turn_of,
)
from ..records.awake import mark_awake, wake
from ..records.forces import Goal
from ..records.state import SEMISTATIC, Body, State

ROUNDING = 1e-12


class Pose(Record):
    position: Vec3
    rotation: Quat


@kernel
def center_at(body: Body, pose: Pose) -> Vec3:
    return pose.position + rotate(normalized(pose.rotation), body.mass_offset)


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
    is_pulled = body.follow > 0.0
    for listed in body.joints:
        is_pulled |= state.joints[listed >> 1].muscle.stiffness > 0.0
    if body.present and is_pulled and is_moving:
        body.rest_time = 0.0
        mark_awake(state, index)


@formula
def agreed(a: Vec3, b: Vec3) -> Vec3:
    """As much of `a` as `b` bears out."""
    return a * clamp(dot(a, b) * reciprocal(squared(a)), 0.0, 1.0)


@formula
def limited_gain(before: Vec3, now: Vec3, after: Vec3) -> Vec3:
    """What a velocity gains over the middle one of three spans, given its mean in each (van Leer, 1977).

    It is the mean of the gains on either side, cut down so that a sudden start or stop stays sudden. Standing still
    lasts right up to the edge of the span, so the gain from there or to there has taken only half as long.
    """
    first, second = now - before, after - now
    mean = first * select(squared(before) == 0.0, 1.0, 0.5) + second * select(squared(after) == 0.0, 1.0, 0.5)
    return mean * clamp(2.0 * minimum(dot(first, mean), dot(second, mean)) * reciprocal(squared(mean)), 0.0, 1.0)


@formula
def leading_up_to(given: Vec3, now: Vec3, after: Vec3) -> Vec3:
    """The velocity of the span before the first. One that is steady from the start is taken to have been so before."""
    is_steady = (dot(now, after) > 0.5 * squared(now)) & (dot(now * 3.0 - after, now) > 0.0)
    return select(is_steady, now * 2.0 - after, given)


@kernel
def motion_between(body: Body, position: Vec3, rotation: Quat, goal: Pose, duration: float) -> tuple[Vec3, Vec3]:
    """A body that has arrived, but for rounding, stands still so that what rests on it can sleep."""
    shift = center_at(body, goal) - position
    turn = turn_of(compose(normalized(goal.rotation), conjugate(rotation)))
    pace = (length(shift) > ROUNDING * length(position) or length(turn) > ROUNDING) / duration
    return shift * pace, turn * pace


@kernel
def carry(state: State, index: int, pose: Pose, onward: Pose, knows_onward: bool, duration: float) -> None:
    """A gain of speed is spread over the time, since each jump would make a passenger slip or hop."""
    body, goal = state.bodies[index], state.bodies[index].goal
    position, rotation = center_at(body, pose), normalized(pose.rotation)
    velocity, spin = motion_between(body, body.position, body.rotation, pose, duration)
    is_moving, is_known = squared(velocity) + squared(spin) > 0.0, is_kept_up(state, goal, duration)
    pace = (is_moving and is_known) / duration
    gain, spin_gain = (velocity - goal.velocity) * pace, (spin - goal.spin) * pace
    goal.ramp, goal.spin_ramp = agreed(gain, goal.gain), agreed(spin_gain, goal.spin_gain)
    if knows_onward and is_moving:
        next_velocity, next_spin = motion_between(body, position, rotation, onward, duration)
        before = goal.velocity if is_known else leading_up_to(body.velocity, velocity, next_velocity)
        spin_before = goal.spin if is_known else leading_up_to(body.spin, spin, next_spin)
        goal.ramp = limited_gain(before, velocity, next_velocity) / duration
        goal.spin_ramp = limited_gain(spin_before, spin, next_spin) / duration
    goal.velocity, goal.spin, goal.gain, goal.spin_gain = velocity, spin, gain, spin_gain
    goal.time, goal.position, goal.rotation = state.clock + duration, position, rotation
    body.velocity, body.spin = velocity - goal.ramp * (0.5 * duration), spin - goal.spin_ramp * (0.5 * duration)
    if body.present and (is_moving or body.speed > 0.0):
        wake(state, index)


@entry
def drive_bodies(state: State, indices: Table[int], poses: Table[Pose], onward: Table[Pose], duration: float) -> None:
    """`onward` has the poses of the call after this one, or is empty."""
    for place in range(indices.count):
        body, pose = state.bodies[indices[place]], poses[place]
        if body.motion == SEMISTATIC:
            carry(state, indices[place], pose, onward[place] if onward.count > 0 else pose, onward.count > 0, duration)
        else:
            lead(state, indices[place], center_at(body, pose), normalized(pose.rotation), duration)
