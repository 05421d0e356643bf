"""A series of poses as an object's location and rotation channels, with no flips between neighbours."""

import math
from typing import Annotated

from ..kernel.layout import Array, Record, Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    Mat3,
    Quat,
    Vec3,
    arctangent,
    axes_of,
    component,
    compose,
    dot,
    imaginary,
    length,
    nearest_integer,
    normalized,
    sqrt,
    unit,
)
from .legs import Pose

QUATERNION, AXIS_ANGLE, EULER = range(3)
UNDEFINED = 1e-5  # Below this an axis or a first Euler angle is rounding noise.


class Channels(Record):
    location: Vec3
    rotation: Annotated[Array[float], 4]  # in Blender's order; Euler angles leave the last unused


class Mounting(Record):
    """How the channels follow from a pose, and where the angles are to begin."""

    linear: Mat3
    shift: Vec3
    outer: Quat
    inner: Quat
    mode: int
    order: Annotated[Array[int], 3]  # of the Euler axes
    near: Channels
    sine: float  # of the first of those angles, as if the order were XYZ
    cosine: float


@kernel
def wrapped(angle: float) -> float:
    return angle - 2.0 * math.pi * nearest_integer(angle / (2.0 * math.pi))


@kernel
def to_quaternion(q: Quat, before: Channels, own: Channels) -> None:
    last = before.rotation
    side = -1.0 if q.w * last[0] + q.x * last[1] + q.y * last[2] + q.z * last[3] < 0.0 else 1.0
    own.rotation[0], own.rotation[1], own.rotation[2], own.rotation[3] = q.w * side, q.x * side, q.y * side, q.z * side


@kernel
def to_axis_angle(q: Quat, last_axis: Vec3, before: Channels, own: Channels) -> None:
    axis = unit(imaginary(q)) if length(imaginary(q)) > UNDEFINED else last_axis
    axis = -axis if dot(axis, Vec3(before.rotation[1], before.rotation[2], before.rotation[3])) < 0.0 else axis
    angle = 2.0 * arctangent(dot(imaginary(q), axis), q.w)
    own.rotation[0] = angle + 2.0 * math.pi * nearest_integer((before.rotation[0] - angle) / (2.0 * math.pi))
    own.rotation[1], own.rotation[2], own.rotation[3] = axis.x, axis.y, axis.z


@kernel
def to_euler(q: Quat, mounting: Mounting, before: Channels, own: Channels) -> None:
    """Renaming the axes makes every order XYZ. An odd renaming is a mirror, which reverses the angles."""
    i, j, k = mounting.order[0], mounting.order[1], mounting.order[2]
    sign, v = 1.0 if (i + 1) % 3 == j else -1.0, imaginary(q)
    x, y, z = axes_of(Quat(component(v, i) * sign, component(v, j) * sign, component(v, k) * sign, q.w))
    level = sqrt(x.x * x.x + x.y * x.y)
    if level > UNDEFINED:
        mounting.sine, mounting.cosine = y.z / level, z.z / level
    sine, cosine = mounting.sine, mounting.cosine
    # Found from the first angle, the third makes up for it in gimbal lock.
    third = arctangent(sine * z.x - cosine * y.x, cosine * y.y - sine * z.y)
    one = Vec3(arctangent(sine, cosine), arctangent(-x.z, level), third) * sign
    other = Vec3(math.pi + one.x, math.pi - one.y, math.pi + one.z)
    last = Vec3(before.rotation[i], before.rotation[j], before.rotation[k])
    a, b = one - last, other - last
    to_one = abs(wrapped(a.x)) + abs(wrapped(a.y)) + abs(wrapped(a.z))
    angles = other if abs(wrapped(b.x)) + abs(wrapped(b.y)) + abs(wrapped(b.z)) < to_one else one
    for place, axis in enumerate((i, j, k)):
        angle = component(angles, place)
        own.rotation[axis] = angle + 2.0 * math.pi * nearest_integer((before.rotation[axis] - angle) / (2.0 * math.pi))
    own.rotation[3] = 0.0


@kernel
def turn_of_pose(mounting: Mounting, pose: Pose) -> Quat:
    return normalized(compose(mounting.outer, compose(pose.rotation, mounting.inner)))


@entry
def to_channels(mounting: Mounting, poses: Table[Pose], series: Table[Channels]) -> float:
    """Returns the largest change of a rotation channel over two steps."""
    near, largest = mounting.near.rotation, 0.0
    axis = Vec3(near[1], near[2], near[3])
    for place in range(poses.count if mounting.mode == AXIS_ANGLE else 0):  # It begins with the first that it has.
        if length(imaginary(turn_of_pose(mounting, poses[place]))) > UNDEFINED:
            axis = unit(imaginary(turn_of_pose(mounting, poses[place])))
            break
    for place in range(poses.count):
        before, own = series[place - 1] if place > 0 else mounting.near, series[place]
        own.location, q = mounting.linear @ poses[place].position + mounting.shift, turn_of_pose(mounting, poses[place])
        if mounting.mode == QUATERNION:
            to_quaternion(q, before, own)
        elif mounting.mode == AXIS_ANGLE:
            to_axis_angle(q, axis, before, own)
            axis = Vec3(own.rotation[1], own.rotation[2], own.rotation[3])
        else:
            to_euler(q, mounting, before, own)
        for channel in range(4 if place > 1 and place % 2 == 0 else 0):
            largest = max(largest, abs(own.rotation[channel] - series[place - 2].rotation[channel]))
    return largest
