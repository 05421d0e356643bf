"""Records of what fluids do to a body."""

from ..kernel.layout import Record
from ..kernel.vectors import Vec3

WETTED, CUT, WATERLINE = 0, 1, 2


class Shard(Record):
    """A triangle of a closed surface, anticlockwise from outside, measured from the body's centre of mass."""

    a: Vec3
    b: Vec3
    c: Vec3
    kind: int  # part of the body, or where the fluid ends: beside or below it, or above


class Immersion(Record):
    force: Vec3
    torque: Vec3
    displaced: float  # kg of fluid
    drag: float  # N s/m: a bound on how fast the drag grows with speed
    stiffness: float  # N/m: how fast the lift grows with depth
    flow: Vec3  # the fluid's velocity
