"""Records of the broad phase's tree and of the narrow phase's scratch memory."""

from typing import Annotated

from ..geometry.records import Geometry
from ..kernel.layout import I32, Array, Record, Ref, Table
from ..kernel.vectors import Mat3, Quat, Vec3
from .concave import ConcaveQuery
from .fluids import Shard
from .solver import Manifold


class TreeNode(Record):
    low: Vec3
    high: Vec3
    parent: I32
    children: Annotated[Array[I32], 2]
    collider: I32  # NONE for a branch


class Tree(Record):
    nodes: Table[TreeNode]
    free: Table[I32]
    root: int


class Placed(Record):
    """A convex shape in the world, at some moment of the step."""

    geometry: Ref[Geometry]
    kind: int
    rounding: float
    axes: Mat3
    origin: Vec3
    inside: Vec3  # a point well within it
    center: Vec3  # of its body's mass
    corners: Annotated[Array[Vec3], 3]  # of a triangle, in the shape's axes

    start: Vec3  # the body's centre and rotation at time 0 of the query
    start_rotation: Quat
    offset: Vec3  # the shape from that centre, in body axes
    velocity: Vec3
    spin: Vec3
    age: float  # s from a deforming mesh's epoch to time 0
    swing: float  # a bound on the speed that the spin gives the surface


class Candidate(Record):
    """A point of contact, in the terms of a manifold."""

    place: Vec3
    normal: Vec3
    arm: Vec3
    offset: Vec3
    drift: Vec3
    separation: float  # carried back to time 0
    gap: float  # when it was found
    closing: float
    time: float
    side: int
    breadth: float  # of the face that it lies on
    lean: float  # the sine by which the features of two meshes miss being the nearest of their neighbourhood
    rank: float  # among those of a concave mesh, which are thinned out
    group: int  # the candidate whose normal it then takes
    taken: bool


class PairMemory(Record):
    """Where the last search ended, from which the next is quick."""

    count: I32  # of the points that spanned the nearest features of two convex cores, each in the axes of its shape
    on_a: Annotated[Array[Vec3], 3]
    on_b: Annotated[Array[Vec3], 3]
    leaves: Table[I32]  # of a mesh: all that meet a box in its axes
    low: Vec3
    high: Vec3


class PairQuery(Record):
    """One pair of shapes under examination."""

    a: Placed
    b: Placed
    size: float
    horizon: float  # s to look ahead
    likely_span: float  # s that the round will hardly go beyond
    fall: Vec3  # how far gravity could bring them together in that time
    common_travel: Vec3  # how far both move in a round, and so how far one runs on if the other is stopped
    stray: float  # how far impacts nearby may take either off its path in a round
    speed: float  # a bound on how fast their surfaces move past each other
    drift: Vec3  # the part of B's velocity that comes from deforming
    shelter: Vec3  # the normal of another surface that A keeps to, or zero
    shelter_level: float  # shelter · x on that surface
    sunk: Vec3  # the normal along which A was last deep in B, or zero
    sunk_place: Vec3  # on B
    sunk_depth: float
    advancing: bool  # shapes that will meet are to be moved on until they do
    lead: float  # s: the first moment to look at

    time: float  # the moment that a, b and the fields below are for
    normal: Vec3  # from A to B
    separation: float
    witness: Vec3  # A's nearest point to B
    memory: Ref[PairMemory]
    has_memory: bool  # only while a pair's own shapes are met, for its contacts
    leaves: Table[I32]
    side: int  # 1 if B's face lies more squarely to the normal, −1 if A's does
    breadth: float  # of that face, where a round hull needs to know

    polygons: Annotated[Array[Table[Vec3]], 3]
    candidates: Table[Candidate]
    cluster: Table[I32]
    previous: Table[Manifold]
    surface: Table[Shard]
    spare: Table[Shard]
    heights: Table[float]
    concave: ConcaveQuery
    spare_shape: Placed
    spare_candidate: Candidate
