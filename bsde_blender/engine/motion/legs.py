"""Where bodies are between frames. Times are in frames.

A path is made of legs between known states: those of whole frames, and the waypoints around each jolt. A leg is a
parabola, or two straight lines that meet in a kink.
"""

from typing import Annotated

from ..collision.convex import spun
from ..kernel.layout import Record, Ref, Table
from ..kernel.primitives import local
from ..kernel.program import entry, kernel
from ..kernel.vectors import Quat, Vec3, Vec3f, dot, imaginary, length, normalized, rotate, squared

# Under a steady force the mean of the two velocities gives the distance. Missing it by this share of what the change
# of velocity would bend the path shows a jolt.
UNSTEADY = 0.25


class Motion(Record):
    position: Vec3  # of the origin
    rotation: Annotated[Quat, "f4"]
    velocity: Vec3f  # of the centre of mass
    angular_velocity: Vec3f


class Jolt(Record):
    """A waypoint. Tables of them are sorted by row and time."""

    row: int
    time: float
    state: Motion


class Pose(Record):
    position: Vec3
    rotation: Quat


class Moment(Record):
    """Of one body, on the way from one frame to the next."""

    row: int
    time: float
    mass_offset: Vec3


class Leg(Record):
    before: Ref[Motion]
    after: Ref[Motion]
    start: float
    end: float
    seconds: float
    center: Vec3  # of mass, at the start
    chord: Vec3
    change: Vec3  # of velocity, times the seconds
    kink: float  # as a share of the leg
    is_kinked: bool


@kernel
def jolt_after(jolts: Table[Jolt], row: int, time: float) -> int:
    low, high = 0, jolts.count
    while low < high:
        middle = (low + high) >> 1
        if jolts[middle].row < row or (jolts[middle].row == row and jolts[middle].time <= time):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def find_leg(leg: Leg, jolts: Table[Jolt], moment: Moment, before: Motion, after: Motion, duration: float) -> None:
    """Given the states on the frames around the moment, and the seconds between those.

    A kink at the share k of a leg makes the chord miss the mean velocity by (1/2 - k) of the change of velocity.
    """
    frame, following, known = float(int(moment.time)), jolt_after(jolts, moment.row, moment.time), 0
    leg.before, leg.after, leg.start, leg.end = before, after, frame, frame + 1.0
    if following > 0 and jolts[following - 1].row == moment.row and jolts[following - 1].time >= frame:
        leg.before, leg.start, known = jolts[following - 1].state, jolts[following - 1].time, known + 1
    if following < jolts.count and jolts[following].row == moment.row and jolts[following].time <= frame + 1.0:
        leg.after, leg.end, known = jolts[following].state, jolts[following].time, known + 1
    leg.seconds = (leg.end - leg.start) * duration
    leg.center = leg.before.position + rotate(leg.before.rotation, moment.mass_offset)
    leg.chord = leg.after.position + rotate(leg.after.rotation, moment.mass_offset) - leg.center
    first, last = leg.before.velocity * leg.seconds, leg.after.velocity * leg.seconds
    leg.change, miss = last - first, leg.chord - (first + last) * 0.5
    leg.kink = min(max(0.5 - dot(miss, leg.change) / max(squared(leg.change), 1e-300), 0.0), 1.0)
    leg.is_kinked = known == 2 or squared(miss) > 0.25 * UNSTEADY * UNSTEADY * squared(leg.change)


@kernel
def kink_of(leg: Leg) -> float:
    """Its time, or that of the start if the leg has none."""
    return leg.start + (leg.end - leg.start) * leg.kink if leg.is_kinked else leg.start


@kernel
def pose_on(leg: Leg, moment: Moment, pose: Pose) -> None:
    share = (moment.time - leg.start) / (leg.end - leg.start)
    # Turning on from one state and back from the next is right even beyond half a turn.
    onward = spun(leg.before.rotation, leg.before.angular_velocity * (share * leg.seconds))
    back = spun(leg.after.rotation, leg.after.angular_velocity * ((share - 1.0) * leg.seconds))
    weight = -share if dot(imaginary(onward), imaginary(back)) + onward.w * back.w < 0.0 else share
    axis = imaginary(onward) * (1.0 - share) + imaginary(back) * weight
    pose.rotation = normalized(Quat(axis.x, axis.y, axis.z, onward.w * (1.0 - share) + back.w * weight))
    bend = max(share - leg.kink, 0.0) - share * (1.0 - leg.kink) if leg.is_kinked else 0.5 * share * (share - 1.0)
    pose.position = leg.center + leg.chord * share + leg.change * bend - rotate(pose.rotation, moment.mass_offset)


@entry
def find_poses(
    moments: Table[Moment],
    before: Table[Motion],
    after: Table[Motion],
    jolts: Table[Jolt],
    duration: float,
    poses: Table[Pose],
) -> None:
    """All within one frame."""
    leg = local(Leg)
    for place in range(moments.count):
        find_leg(leg, jolts, moments[place], before[place], after[place], duration)
        pose_on(leg, moments[place], poses[place])


@entry
def find_bends(
    moments: Table[Moment],
    before: Table[Motion],
    after: Table[Motion],
    jolts: Table[Jolt],
    duration: float,
    gravity: float,
) -> None:
    """Move each moment from the start of its leg to where that has a corner, if it has one."""
    leg = local(Leg)
    for place in range(moments.count):
        moment = moments[place]
        find_leg(leg, jolts, moment, before[place], after[place], duration)
        # A jolt near the middle of a leg looks like a steady force, but bends the path far more than gravity could.
        is_bent = length(leg.change) > 2.0 * gravity * leg.seconds * leg.seconds
        moment.time = 0.5 * (leg.start + leg.end) if is_bent and kink_of(leg) == moment.time else kink_of(leg)
