"""Records of glue. A cluster's axes are the world's at the moment that it formed."""

from typing import NamedTuple

from ..kernel.layout import I32, Record, Table
from ..kernel.vectors import Quat, Symmetric, Vec3, Vec3f


class Bond(Record):
    """The patch over which two bodies are glued, as the rectangle with the same area and second moments."""

    body_a: int
    body_b: int
    arm_a: Vec3  # to its centre from the origin of each body, in that body's axes
    arm_b: Vec3
    normal: Vec3  # from A to B, in A's axes
    along: Vec3  # the direction of its length
    half_length: float
    half_width: float
    area: float
    is_spot: bool  # the two meet in a point or a line
    strength: float  # Pa
    break_time: float  # infinite while it is whole


class Load(NamedTuple):
    """A force and its torque; or the shift and turn that they cause."""

    linear: Vec3
    angular: Vec3


class Piece(Record):
    body: I32
    seat: Vec3  # its centre of mass from the cluster's, in the cluster's axes
    seat_rotation: Quat
    inertia: Symmetric  # in the cluster's axes
    pressed: Load  # by its contacts in this round, in world axes
    carried: Load  # apart from that, by the ground or rubble that it stands on
    borne: Load  # `pressed`, when the steady stress was last found
    struck: Load  # the impulses of blows, likewise
    capacity: float  # N: the most that it can pass on of a blow
    displacement: Load  # under steady loads, kept as the next first guess


class Node(Record):
    """A piece in the method of conjugate gradients. Node 0 is everything that anchors the cluster."""

    place: Load
    residual: Load
    direction: Load
    response: Load
    inertia: float  # the stiffness with which its mass, or the ground, holds it in place
    turn_inertia: Symmetric
    give: float  # the inverse of its own stiffness
    turn_give: Symmetric


class LocalBond(Record):
    """A bond in its cluster's axes."""

    bond: I32
    node_a: I32
    node_b: I32
    arm_a: Vec3f  # from the centres of mass
    arm_b: Vec3f
    area: float
    bending: Symmetric  # second moments of the area
    stress: float  # Pa
    overload: float  # stress over strength


class Cluster(Record):
    body: I32  # stands in for all pieces in islands and in the solver; NONE for a free slot
    anchor: I32  # a body that physics does not move, or NONE
    seat: Vec3  # in the anchor's axes
    seat_rotation: Quat
    pieces: Table[Piece]
    local_bonds: Table[LocalBond]
    piece_size: float  # the mean
    rallied: int  # the round in which its pieces were last brought to one clock
    rallied_time: float
    gathered: int  # the round in which its stand-in was last brought up to date
    unsettled: int  # steps for which its steady stress has failed to converge
    overload: float  # the greatest then
    has_cracked: bool


class GlueState(Record):
    bonds: Table[Bond]
    clusters: Table[Cluster]
    free_clusters: Table[I32]
    spare_bodies: Table[I32]  # for stand-ins
    loose: Table[I32]  # bodies whose cluster is to be formed
    active: Table[I32]  # clusters


class Pressure(Record):
    """The impulses of one manifold in a round, apart from those of its bounces."""

    total: float  # along the normal
    last: float  # the same in the last substep, as are the next two
    sliding: Vec3
    twisting: float
    mass: float  # that they act on
