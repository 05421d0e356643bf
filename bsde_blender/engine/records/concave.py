"""Records of the narrow phase for meshes that physics moves."""

from typing import Annotated

from ..geometry.records import Boxes, Triangle
from ..kernel.layout import F32, I32, LANES, Array, Record, Ref, Table
from ..kernel.vectors import Mat3, Mat3f, Vec3, Vec3f


class Past(Record):
    """What a pair with a concave mesh keeps between collision passes. B is a mesh, and vectors are in its axes."""

    origin: Vec3  # A's, from B's
    axes: Mat3f
    way_out: Vec3f  # from A to B, while they are tangled
    way_length: F32  # 0 unless they are
    passes: I32
    hull_waits: I32  # passes for which the hulls are known to overlap, and are not tried


class Flow(Record):
    """How A's material moves against B's, at x from A's origin."""

    velocity: Vec3  # plus spin × x
    spin: Vec3
    shift: Vec3  # plus strain @ x: how far it has come since the last pass
    strain: Mat3


class Outlook(Record):
    """The other shape as one of the two sees it, in its own axes."""

    axes: Mat3
    origin: Vec3
    flow: Flow  # of the other's material over the span, at x from its own origin
    fall: Vec3


class Descent(Record):
    """A walk down the trees of both shapes."""

    outlooks: Annotated[Array[Outlook], 2]
    span: float  # s to look ahead
    most_shift: float  # that is looked back over
    turn: float  # radians, ahead and back
    padding: float
    lean: float  # radians by which surfaces may fail to face each other
    spare: Annotated[Array[Boxes], 3]  # for shapes that have no boxes of their own: A, B, and the children of B
    spare_node: int
    children: Annotated[Array[I32], LANES]
    leaves: Annotated[Array[I32], 4]  # the first triangle and the count, of A and of B
    loaded: Annotated[Array[I32], 2]  # the first triangles of the leaves whose facets are at hand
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
    way_back: Vec3  # that takes A to where that contact had just begun
    is_exact: bool  # the candidates are the surface's, and not the hull's
    is_thinned: bool  # and some that could bear a load were dropped
    stack: Table[I32]
    ways: Table[Vec3]
    crossings: Table[Vec3]
