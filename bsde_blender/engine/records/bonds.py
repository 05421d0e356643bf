"""Records of glue. A cluster's axes are the world's at the moment that it formed."""

from typing import Annotated, NamedTuple

from ..kernel.layout import F32, I32, Array, Record, Table
from ..kernel.vectors import Quat, Symmetric, Symmetricf, Vec3, Vec3f

CORNERS = 8  # of a bond's outline


class Failing(Record):
    """How a bond fails; see `Material`. The first five are shares of its strength."""

    cohesion: F32
    compression: F32
    crushing: F32
    cracking: F32  # m
    hold: F32
    grip: F32
    bend: F32
    sound_speed: F32
    shatters: bool


class Corner(Record):
    lengthwise: F32
    crosswise: F32


class Bond(Record):
    """The patch over which two bodies are glued. Its halves are those of the rectangle with the same second moments."""

    body_a: int
    body_b: int
    arm_a: Vec3  # to its centre from the origin of each body, in that body's axes
    arm_b: Vec3
    normal: Vec3  # from A to B, in A's axes
    along: Vec3  # the direction of its length
    half_length: float
    half_width: float
    area: float
    corners: Annotated[Array[Corner], CORNERS]  # from its centre
    is_spot: bool  # the two meet in a point or a line
    strength: float  # Pa
    share: float  # of its glue's strength, that this is
    failing: Failing
    break_time: float  # infinite while it is whole
    tie: I32  # the joint that takes over when it yields, or NONE for one that is brittle
    is_yielding: bool  # it has cracked, and has yet to tear
    tear_time: float  # when it last was
    is_tied: bool  # its joint is in use


class Load(NamedTuple):
    """A force and its torque; or the shift and turn that they cause."""

    linear: Vec3
    angular: Vec3


class Piece(Record):
    body: I32
    seat: Vec3  # its centre of mass from the cluster's, in the cluster's axes
    seat_rotation: Quat
    inertia: Symmetric  # in the cluster's axes
    pressed: Load  # by the contacts that have lasted through this round, in world axes
    carried: Load  # apart from that, by the ground or rubble that it stands on
    supports: I32  # the contacts that it has with those
    support: Vec3  # their mean place from its centre, in world axes
    friction: float  # of the last of them
    upwards: Vec3  # and the sum of their normals
    is_loose: bool  # Cracks have cut it off, and its cluster has yet to be formed anew.
    is_squeezed: bool  # by more than its bonds can bear, through loose things that a moving collider drives
    borne: float  # the size of `pressed`, when the steady stress was last found
    struck: Load  # the impulses of blows
    blow_energy: float  # J that they have taken out of the motion
    intensity: float  # of their stress, as the mean over its bonds
    bonded_area: float
    crushing: float  # J that it takes
    displacement: Load  # under steady loads, kept as the next first guess


class Node(Record):
    """A piece in the method of conjugate gradients. Node 0 is everything that anchors the cluster.

    Torques are about the cluster's centre, and shifts are of that point, so both add up over any set of pieces.
    """

    place: Load
    residual: Load
    direction: Load
    response: Load
    spring: float  # the stiffness with which its mass, or the ground, holds it in place
    turn_spring: Symmetric
    spring_place: Vec3
    spring_way: Vec3  # the only direction in which that acts, or zero for all
    pressure: float  # the greatest mean on any of its bonds
    footing: I32  # its stiffest bond to an anchor, among the cluster's
    elder: I32  # a node of the same footing or part, or itself
    part_mass: float


class Springs(Record):
    """The sum of some stiffnesses, and its first and second moments about the cluster's centre."""

    total: float
    first: Vec3
    second: Symmetric


class Block(Record):
    """Pieces that the preconditioner moves as one. The first blocks are the nodes."""

    load: Load
    center: Vec3  # of stiffness, where shifting and turning do not disturb each other
    give: float  # the inverse of its stiffness
    turn_give: Symmetric
    parent: I32  # NONE for the last
    top: I32  # while the levels are built: the highest block that this one is in
    partner: I32  # and the neighbour that it is tied to most
    closeness: float
    middle: Vec3  # of its mass
    mass: float
    bonded: Springs  # to all outside it
    held: Springs  # the springs of its nodes


class LocalBond(Record):
    """A bond in its cluster's axes, as a short beam."""

    node_a: I32
    node_b: I32
    place: Vec3  # from the cluster's centre
    stiffness: float  # area over length; 0 once it has broken
    bending: Symmetricf  # second moments of that
    bond: I32
    length: F32
    axis: Vec3f
    lengthwise: Vec3f  # the axes of the patch, as seen along the beam
    crosswise: Vec3f
    overload: float  # stress over strength
    stress: F32  # Pa
    intensity: F32  # its greatest stress of any sign, over its glue's strength


class Cluster(Record):
    body: I32  # stands in for all pieces in islands and in the solver; NONE for a free slot
    anchor: I32  # a body that physics does not move, or NONE
    seat: Vec3  # in the anchor's axes
    seat_rotation: Quat
    pieces: Table[Piece]
    local_bonds: Table[LocalBond]
    blocks: Table[Block]  # empty until its stress is first needed
    density: float  # the mean
    rallied: int  # the round in which its pieces were last brought to one clock
    rallied_time: float
    gathered: int  # the round in which its stand-in was last brought up to date
    unsettled: int  # steps for which its steady stress has failed to converge
    is_pinched: bool  # between a moving collider and something that does not give way
    has_cracked: bool  # apart


class GlueState(Record):
    bonds: Table[Bond]
    clusters: Table[Cluster]
    free_clusters: Table[I32]
    spare_bodies: Table[I32]  # for stand-ins
    loose: Table[I32]  # bodies whose cluster is to be formed
    active: Table[I32]  # clusters
    tied: Table[I32]  # bonds


class Pressure(Record):
    """The impulses of one manifold in a round, apart from those of its bounces."""

    total: float  # along the normal
    last: float  # the same in the last substep, as are the next two
    sliding: Vec3
    twisting: float
    mass: float  # that they act on
