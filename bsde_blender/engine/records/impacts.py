"""Records of impacts that happen at one moment, and that share bodies."""

from ..kernel.layout import I32, Record, Table
from ..kernel.spatial import Vec6
from ..kernel.vectors import Symmetric, Vec3


class Side(Record):
    """One body in an impact."""

    row: I32
    strikes: I32  # that can move it
    inverse_mass: float
    inverse_inertia: Symmetric
    before: Vec6  # its motion at the moment of impact
    change: Vec6


class StrikePoint(Record):
    arm: Vec3  # from A's centre of mass
    mass: float
    closing: float  # before the impact
    impulse: float  # that would just stop it


class Strike(Record):
    """One manifold in an impact."""

    contender: I32
    a: I32  # sides
    b: I32
    yield_a: bool
    yield_b: bool
    first_point: I32
    last_point: I32
    normal: Vec3
    offset: Vec3  # A's centre of mass from B's
    elastic: float
    grip: float  # at first the coefficient of friction, and then the most impulse that it can give
    center: Vec3  # of its impulses
    impulse: float
    friction: Vec3
    next_friction: Vec3


class Impact(Record):
    sides: Table[Side]
    strikes: Table[Strike]
    points: Table[StrikePoint]
