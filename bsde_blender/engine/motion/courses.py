"""The whole course of one body, and the times at which keyframes must meet it. Times are frames since the first."""

from ..kernel.layout import Record, Table
from ..kernel.primitives import local
from ..kernel.program import entry, kernel
from ..kernel.vectors import Vec3, imaginary, length, nearest_integer, normalized, squared
from .legs import Jolt, Leg, Moment, Motion, Pose, find_leg, jolt_after, kink_of, pose_on

LARGEST_TURN = 0.5  # radians between samples; a curve that misses the mean of two can be trusted over no more
MOST_PARTS = 32  # of a frame, for turning
GRAIN = 2.0**-12  # frames; float32 keys hold no finer times in a shot of a few thousand frames
APART = 3 / 256  # frames; Blender takes keys within 0.01 of each other for one


class Course(Record):
    row: int
    mass_offset: Vec3
    skips_rests: bool


@kernel
def is_still(a: Motion, b: Motion) -> bool:
    turn = squared(imaginary(a.rotation) - imaginary(b.rotation)) + abs(a.rotation.w - b.rotation.w)
    speeds = squared(a.velocity) + squared(b.velocity) + squared(a.angular_velocity) + squared(b.angular_velocity)
    return squared(a.position - b.position) + turn + speeds == 0.0


@kernel
def add_time(times: Table[float], count: int, time: float, end: float) -> int:
    """Between the last and the `end`, if there is room."""
    time = nearest_integer(time / GRAIN) * GRAIN
    last, placed = times[count - 1], min(max(time, times[count - 1] + APART), end - APART)
    if not last < time < end or placed < last + APART or count + 1 >= times.count:
        return count
    times[count] = placed
    return count + 1


@entry
def choose_times(
    course: Course, states: Table[Motion], durations: Table[float], jolts: Table[Jolt], times: Table[float]
) -> int:
    """Whole frames, and where it bounces or turns fast. Returns how many, or −1 if there is no room for them."""
    count, moment, leg, rested = 0, local(Moment), local(Leg), False
    moment.row, moment.mass_offset = course.row, course.mass_offset
    following = jolt_after(jolts, course.row, -1.0)
    for frame in range(states.count - 1):
        before, after, first, end = states[frame], states[frame + 1], following, frame + 1.0
        spin = max(length(before.angular_velocity), length(after.angular_velocity))
        while following < jolts.count and jolts[following].row == course.row and jolts[following].time < end:
            spin, following = max(spin, length(jolts[following].state.angular_velocity)), following + 1
        rests = course.skips_rests and first == following and is_still(before, after)
        if count + 2 * (following - first + MOST_PARTS) >= times.count:
            return -1
        if not (rests and rested):
            times[count], count = frame, count + 1
        rested, part = rests, 1
        parts = 1 + int(min(spin * durations[frame] / LARGEST_TURN, MOST_PARTS - 1.0))
        for corner in range(0 if rests else 2 * (following - first + 1)):  # the start of each leg, and its kink
            moment.time = float(frame) if corner < 2 else jolts[first + (corner >> 1) - 1].time
            if corner & 1:
                find_leg(leg, jolts, moment, before, after, durations[frame])
                moment.time = kink_of(leg)
            while frame + part / parts < moment.time:
                count, part = add_time(times, count, frame + part / parts, end), part + 1
            count = add_time(times, count, moment.time, end)
        for later in range(part, parts):
            count = add_time(times, count, frame + later / parts, end)
    times[count] = states.count - 1
    return count + 1


@entry
def follow_course(
    course: Course,
    states: Table[Motion],
    durations: Table[float],
    jolts: Table[Jolt],
    times: Table[float],
    poses: Table[Pose],
) -> None:
    moment, leg = local(Moment), local(Leg)
    moment.row, moment.mass_offset = course.row, course.mass_offset
    for place in range(times.count):
        frame, moment.time = int(times[place]), times[place]
        following = jolt_after(jolts, course.row, frame)
        is_jolted = following < jolts.count and jolts[following].row == course.row and jolts[following].time < frame + 1
        if moment.time == frame or (not is_jolted and is_still(states[frame], states[frame + 1])):
            poses[place].position, poses[place].rotation = states[frame].position, normalized(states[frame].rotation)
        else:
            find_leg(leg, jolts, moment, states[frame], states[frame + 1], durations[frame])
            pose_on(leg, moment, poses[place])
