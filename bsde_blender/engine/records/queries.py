"""Records of rays, sweeps and overlap tests."""

from ..geometry.records import Geometry, MeshNode
from ..kernel.layout import I32, Record, Ref, Table
from ..kernel.vectors import Mat3, Quat, Vec3
from .collision import PairQuery


class Target(Record):
    """A shape of a body, where it is now."""

    geometry: Ref[Geometry]
    body: int
    layers: int
    origin: Vec3
    axes: Mat3
    age: float  # s since a deforming mesh's epoch
    low: Vec3
    high: Vec3


class Found(Record):
    query: int
    solid: int


class QueryTree(Record):
    """The step's own tree lags behind the bodies, and touching it would change results. So queries have their own."""

    targets: Table[Target]
    planes: Table[I32]  # targets too large for the tree
    order: Table[I32]  # the other targets, leaf by leaf
    centers: Table[Vec3]  # of the targets
    nodes: Table[MeshNode]
    stack: Table[I32]
    pair: PairQuery
    found: Table[Found]


class Cast(Record):
    """A ray, or the path of a shape, and the first thing that it meets."""

    start: Vec3
    rotation: Quat
    direction: Vec3
    distance: float  # at first the farthest that counts
    ignored: int  # a body, or NONE
    solid: int  # NONE for a miss
    point: Vec3
    normal: Vec3


class Loose(Record):
    """A shape that a body has yet to get a collider for."""

    geometry: Ref[Geometry]
    body: int
