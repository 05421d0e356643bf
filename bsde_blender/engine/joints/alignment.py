"""Lines up two joints between the same solids that are meant to share an axis.

A rigid door on two hinges that are a millimetre out of line cannot turn at all. Real hinges have play, and nobody
places an empty more exactly than that by hand.
"""

from typing import NamedTuple

from ..kernel.vectors import Vec3, across, cross, dot, length
from ..tolerances import ALIGNED_ANGLE, ALIGNED_OFFSET
from .types import JointType


class Line(NamedTuple):
    kind: JointType
    anchor: Vec3
    axis: Vec3


def lined_up(own: Line, guide: Line, span: float) -> Line | None:
    """`own` on the axis of `guide`, if it is nearly there. `span` is the length of the solid that they hold."""
    is_parallel = length(cross(own.axis, guide.axis)) < ALIGNED_ANGLE
    axis = guide.axis if dot(own.axis, guide.axis) > 0 else -guide.axis
    offset = across(own.anchor - guide.anchor, guide.axis)
    is_near = length(offset) < ALIGNED_OFFSET * span
    match guide.kind, own.kind:
        case JointType.HINGE, JointType.HINGE if is_near and is_parallel:
            return Line(own.kind, own.anchor - offset, axis)
        case JointType.HINGE, JointType.BALL if is_near:
            return Line(own.kind, own.anchor - offset, own.axis)
        case JointType.SLIDER, JointType.SLIDER if is_parallel:
            return Line(own.kind, own.anchor, axis)
    return None
