"""What kernels know of a shape. Unless it deforms, it never changes, so solids and worlds share it."""

from enum import IntEnum
from typing import Annotated

from ..kernel.layout import I32, Array, Record, Table, WideRecord
from ..kernel.vectors import Mat3, Quat, Vec3, Vec3f


class SolidType(IntEnum):
    AABB = 1
    OBB = 2
    SPHERE = 3
    CYLINDER = 4
    CCYLINDER = 5
    PLANE = 6
    MESH = 7
    HULL = 8


BOX, SPHERE, CYLINDER, CAPSULE = SolidType.OBB, SolidType.SPHERE, SolidType.CYLINDER, SolidType.CCYLINDER
PLANE, MESH, HULL = SolidType.PLANE, SolidType.MESH, SolidType.HULL
TRIANGLE = 9  # one triangle of a mesh, during collision
NONE = -1
ASKEW = Vec3(0.3713, 0.5281, 0.7636)  # to anything modelled, so that a ray along it meets no edge
# The traits of a triangle. CORNER << i and EDGE << i mark those that can touch first, and are this triangle's to test.
CORNER, EDGE = 1, 8
SHEET = 64  # it has no inside, and is solid from both sides
CAVITY = 128  # it bounds a sealed void


class Forms(WideRecord):
    """Linear forms x ↦ slope · x − offset, packed so that the largest is found quickly."""

    slope: Vec3
    offset: float
    index: float


class Face(Record):
    normal: Vec3
    offset: float
    first: I32  # in the outline
    count: I32


class Triangle(Record):
    corners: Annotated[Array[I32], 3]
    beyond: Annotated[Array[I32], 3]  # the far corner of the neighbour across edge (i, i + 1), or NONE
    traits: I32


class MeshNode(Record):
    low: Vec3f
    high: Vec3f
    first: I32  # a leaf's first triangle, or the first of two children
    count: I32  # of triangles; 0 for a branch


class Boxes(WideRecord):
    """Turned boxes around parts of a mesh, one in each lane. A lane that is not used has a negative size."""

    axes: Mat3
    center: Vec3
    half: Vec3
    radius: float
    facing: Vec3  # The part can touch only with normals within the angle `cone` of this,
    cone: float
    is_sheet: float  # or, if this is 1, of its opposite.
    first: int  # a leaf's first triangle, or the row of a branch's children
    count: int  # of triangles; 0 for a branch


class Geometry(Record):
    """A core, grown by `rounding`. A sphere's core is a point, a capsule's a segment along Z. A plane faces +Z."""

    kind: int
    center: Vec3  # in the solid's frame
    rotation: Quat
    half: Vec3  # extents of the core
    rounding: float
    rolling_radius: float
    reach: float  # of the core, from the centre
    inside: Vec3  # from the centre, which is that of the bounds and may lie outside a slanted hull
    vertices: Table[Vec3]  # of a hull or mesh, from the centre
    vertex_forms: Table[Forms]
    sectors: Table[I32]  # where the rows for each sector of directions begin, or those for all; then where they end
    faces: Table[Face]
    face_forms: Table[Forms]
    outline: Table[I32]  # each face's vertices, anticlockwise
    profile: Table[Vec3]  # of a round hull: radius, 0 and height, upwards along the axis through `inside`
    axis: Vec3
    facet: float  # the width of the facets that a round hull stands for
    hull_error: float  # how far a hull may lie from the mesh where it follows it
    triangles: Table[Triangle]
    nodes: Table[MeshNode]
    fans: Table[I32]  # where each vertex's spokes begin, and then where the last ones end
    spokes: Table[I32]  # the far ends of its edges
    boxes: Table[Boxes]  # the root is the first of all; none for a mesh that is large or deforms
    is_concave: bool  # a mesh that physics can move, which has the tables of its hull too
    thickness: float  # its mean
    is_closed: bool
    is_turned: bool  # all of it is round about the axis of its hull
    velocities: Table[Vec3]  # of the vertices of a deforming mesh, which are as they were at `epoch`
    epoch: float
    duration: float  # for which they keep them
