"""Records of the narrow phase for meshes that physics moves."""

from typing import Annotated

from ..geometry.records import MeshBox, Triangle
from ..kernel.layout import F32, I32, Array, Record, Ref, Table
from ..kernel.vectors import Mat3, Mat3f, Vec3, Vec3f


class Past(Record):
    """What a pair with a concave mesh keeps from one collision pass to the next. Vectors are in B's axes."""

    origin: Vec3  # A's, from B's
    axes: Mat3f
    way_out: Vec3f  # from A to B, while they are tangled
    way_length: F32  # 0 unless they are
    passes: I32


class Flow(Record):
    """How A's material moves against B's, in some axes, at x from A's origin."""

    velocity: Vec3  # plus spin × x
    spin: Vec3
    shift: Vec3  # plus strain @ x: how far it has come since the last pass
    strain: Mat3


class Descent(Record):
    """A walk down the trees of both shapes, in A's axes."""

    axes: Mat3  # B's
    origin: Vec3
    flow: Flow
    fall: Vec3
    span: float  # s to look ahead
    most_shift: float  # that is looked back over
    turn: float  # radians, ahead and back
    padding: float
    lean: float  # radians by which surfaces may fail to face each other
    spare: Annotated[Array[MeshBox], 2]  # for a shape that has no boxes of its own
    spare_node: int
    leaves: Annotated[Array[I32], 4]  # the first triangle and the count, of A and of B
    stack: Table[I32]


class Facet(Record):
    """A triangle in the world."""

    triangle: Ref[Triangle]
    corners: Annotated[Array[Vec3], 3]
    normal: Vec3
    drift: Vec3  # the velocity that deforming gives it


class ConcaveQuery(Record):
    descent: Descent
    flow: Flow  # in the world
    facets: Annotated[Array[Facet], 4]  # two of A, and two of B
    slack: float  # the overlap that needs no explaining
    thickness: float
    has_doubt: bool  # a contact lay deeper than was known
    is_exact: bool  # the candidates are the surface's, and not the hull's
    stack: Table[I32]
    ways: Table[Vec3]
    crossings: Table[Vec3]
