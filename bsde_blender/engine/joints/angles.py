"""The three angles of a joint, each with the direction of the spin that changes it and no other."""

import math

from ..kernel.program import formula
from ..kernel.vectors import (
    Mat3,
    Quat,
    Vec3,
    arctangent,
    axes_of,
    compose,
    conjugate,
    cross,
    dot,
    length,
    maximum,
    nearest_integer,
    select,
    sqrt,
    squared,
    unit,
)
from ..tolerances import GIMBAL_LOCK


@formula
def continued(angle: float, before: float) -> float:
    """The angle, plus the whole turns that bring it nearest to what it was before."""
    return angle + nearest_integer((before - angle) * (0.5 / math.pi)) * (2.0 * math.pi)


@formula
def gimbal_angles(base_frame: Quat, part_frame: Quat) -> tuple[Mat3, Vec3]:
    """A gimbal turns about the base's X, then the new Y, then the part's Z."""
    base, part = axes_of(base_frame), axes_of(part_frame)
    middle = cross(part.z, base.x)
    scale = 1.0 / maximum(length(middle), GIMBAL_LOCK)
    middle = middle * scale
    first = arctangent(-dot(part.z, base.y), dot(part.z, base.z))
    third = arctangent(-dot(base.x, part.y), dot(base.x, part.x))
    angles = Vec3(first, arctangent(dot(part.z, base.x), 1.0 / scale), third)
    return Mat3(cross(middle, part.z) * scale, middle, cross(base.x, middle) * scale), angles


@formula
def swivel_angles(base_frame: Quat, part_frame: Quat) -> tuple[Mat3, Vec3]:
    """The opening of the cone about Z, the way round that cone, which has no angle, and the twist."""
    base, part = axes_of(base_frame), axes_of(part_frame)
    opening, cosine = cross(base.z, part.z), dot(base.z, part.z)
    cone = select(squared(opening) > 1e-12, unit(opening), base.x)
    twist = (base.z + part.z) * (1.0 / maximum(1.0 + cosine, GIMBAL_LOCK))
    q = compose(conjugate(base_frame), part_frame)
    angles = Vec3(arctangent(length(opening), cosine), cosine * 0.0, arctangent(2.0 * q.z * q.w, q.w * q.w - q.z * q.z))
    return Mat3(cone, cross(unit(twist), cone), twist), angles


@formula
def elliptical_opening(
    base_frame: Quat, part_frame: Quat, way: Vec3, angle: float, ellipse: float
) -> tuple[Vec3, float]:
    """The opening θ of a cone, stretched so that an ellipse becomes a circle, and the spin that changes it.

    With u the way of opening, it is θ g with g = √(ux² + k² uy²). A spin ω takes u round the cone at the rate
    ω · (z × u) / sin θ, and g changes by (k² − 1) ux uy / g for each radian of that.
    """
    base, z = axes_of(base_frame), axes_of(part_frame).z
    x, y, extra = dot(way, base.x), dot(way, base.y), ellipse * ellipse - 1.0
    stretch = sqrt(maximum(1.0 + extra * y * y, GIMBAL_LOCK * GIMBAL_LOCK))
    rounding = extra * x * y * angle / (stretch * maximum(length(cross(base.z, z)), GIMBAL_LOCK))
    return way * stretch + cross(z, way) * rounding, angle * stretch
