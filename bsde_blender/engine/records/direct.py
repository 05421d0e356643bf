"""Records of the direct solver. It works in float64 on one island at a time."""

from enum import IntEnum
from typing import Annotated

from ..kernel.layout import I8, I32, Array, Record, Table
from ..kernel.spatial import Mat6, Vec6
from ..kernel.vectors import Quat, Symmetric, Vec3

MAX_POINTS = 4  # of a manifold


class Role(IntEnum):
    LOCK = 0  # a joint's axis stays where it is
    SPRING = 1
    STOP = 2  # a point of contact or a joint's limit, which pushes and never pulls
    SPENT = 3  # of a joint that has broken
    MOTOR = 4  # this and the next two come in sets, whose impulses are bounded together
    SLIDE = 5  # the friction of a contact, which has an anchor
    DRAG = 6  # that of a ball joint


LOCK, SPRING, STOP, SPENT, MOTOR, SLIDE, DRAG = Role
SIDES = 4  # of a coupling: the body and the carrier of each gauge
SWING, BASE_AXES, MUSCLE, COUPLED, MEASURES = 6, 8, 11, 14, 15  # where a joint's measures go on after its six axes


class Pose(Record):
    shift: Vec3  # since the round began
    turn: Vec3
    rotation: Quat


class DirectBody(Record):
    row: I32
    moves: bool  # constraints can move it
    is_held: bool  # by one, in this substep
    was_pushed: bool  # in this round
    place: I32  # in the order of elimination; NONE until it has one
    degree: I32  # neighbours that are yet to be eliminated
    first_edge: I32  # of a linked list
    mark: I32  # the edge by which the neighbour under examination reaches it
    marked_by: I32
    column_start: I32  # in System.columns
    column_stop: I32
    mass: float
    inertia: Symmetric  # world axes
    added_mass: float  # the parts of those two that it does not really have
    added_inertia: Symmetric
    tension: Symmetric  # N m for each radian, by which its constraints would turn it back
    sway: float  # N for each metre, likewise
    motion: Vec6
    free: Vec6  # the motion if no constraint acted
    given: Vec6  # the change of motion that the joints gave in the last substep, where sweeps will repeat it
    change: Vec6  # the right-hand side, and then the solution
    diagonal: Mat6  # its block of the matrix, and then of the factor
    start_rotation: Quat
    now: Pose
    ahead: Pose  # after the substep that is being tried
    spin_ahead: Vec3


class GraphLink(Record):
    """One of the two ends of a block off the diagonal. The ends are neighbours in the table."""

    other: I32
    next: I32


class Block(Record):
    """Its rows are those of the body that is eliminated later."""

    matrix: Mat6


class Equation(Record):
    """One direction in which a constraint acts. An angle is multiplied by `scale`, so that all are lengths.

    In one solve, its impulse would be `offset − slope · rate` if nothing bounded it. That is its `trial`.
    """

    role: I8
    count: I8  # of the set that it begins, or 0
    axis: I8  # of a joint
    measure: I8
    reference: float  # the value of that measure at which its position is zero
    scale: float  # negative for an upper limit
    unit: float  # of its position: the length that its errors are judged against
    first_error: float  # as the round began
    trouble: float  # an error that is worth a report
    is_joint: bool
    is_keyed: bool
    way: Vec6  # its rate is the power of this and of B's twist against A
    way_ahead: Vec6
    position: float
    position_ahead: float
    curving: float  # by how much the mean rate over a substep exceeds the rate at its start
    rigidity: float  # kg: the slope that stands for no give at all
    most_correction: float  # of its position in one round
    stiffness: float  # of a spring
    damping: float
    strength: float  # of a motor
    speed: float  # that it wants, or at which a muscle's target moves
    coupled_rate: float  # what the sides of a coupling add to its rate
    braking: float  # the deceleration that a servo can count on; 0 for any other motor
    slope: float
    offset: float
    bound: float  # of a set's impulse, and more by `grip` for each unit of the impulse of the stops
    grip: float
    creep: float  # the rate at which a set that sticks reaches its bound
    rate: float
    trial: float
    impulse: float
    pushed: float  # the impulse that was given before the bodies moved
    least_push: float  # the impulse that an error may give, beyond what it gave in the last substep
    most_push: float
    held: float  # the same in the last substep
    total: float  # the whole impulse of that
    before: float  # and of the one before
    jump: float  # by which a bounce has moved the start of its path
    share: float  # of the trial that gets through, in the linear law of this iteration
    barrier: float  # what that law adds, on the way along the central path
    load: float  # the impulse and the slack there
    slack: float
    slips: bool
    direction: float  # its part of the unit vector along which its set slips
    alignment: float  # of the set's impulse with that direction
    limit: float  # the bound of the set in this iteration


class Constraint(Record):
    """A manifold or a joint. Its equations are for a point at the end of both arms."""

    a: I32
    b: I32
    moves_a: bool
    moves_b: bool
    block: I32  # NONE unless it moves both
    start: I32  # in System.equations
    stop: I32
    arm_a: Vec3
    arm_b: Vec3
    arm_a_ahead: Vec3
    arm_b_ahead: Vec3
    size: float
    rigidity: float
    give: float  # the most that an impulse can change its rates by
    least_impulse: float  # that matters to the lighter body
    free: Vec6  # B's twist against A if no constraint acted
    wrench: Vec6  # the impulse on B in the last substep
    tension: float  # N, of late
    coupled_way: Vec6  # on B, of its last equation, if that is a coupling's


class DirectPoint(Record):
    """A point of contact, as the round began. It lies `radius` from its pivot, towards the other body."""

    pivot: Vec3  # from the centre of mass of the body that carries it
    arm: Vec3  # from A's, when last measured
    level: float  # what is added to its height to give the gap
    weight: float  # in the centre of pressure
    runs: bool  # round the rim of a cylinder


class DirectContact(Record):
    constraint: I32
    pair: I32
    patch: I32
    side: float  # 1 if A's points meet B's face, −1 if B's meet A's, and 0 if all keep their directions
    offset: Vec3  # A's centre of mass from B's, as the round began
    normal: Vec3  # likewise
    tangent: Vec3
    axis: Vec3  # of a cylinder that carries the points
    rounding: float
    rim_radius: float
    spoke: Vec3  # from the axis to the point that runs, as the cylinder stood when the round began
    spoke_ahead: Vec3
    agitation: float  # as in ContactLanes
    is_keyed: bool  # one side is a moving collider
    impulse: float  # along the normal, in this round
    count: int
    points: Annotated[Array[DirectPoint], MAX_POINTS]


class DirectEnd(Record):
    anchor: Vec3  # from the centre of mass, in body axes
    frame: Quat


class DirectJoint(Record):
    constraint: I32
    joint: I32
    is_broken: bool
    part: DirectEnd
    base: DirectEnd
    offset: Vec3  # the part's centre of mass from the base's, as the round began
    turns: bool  # some equation is for an angle
    has_muscle: bool
    target: Quat  # of that: the part's frame in the base's, as the round began
    values: Annotated[Array[float], MEASURES]  # when last measured
    ways: Annotated[Array[Vec6], MEASURES]


class Side(Record):
    body: I32
    same_as: I32  # the first side that has this body, which takes the wrench of both
    moves: bool
    end: DirectEnd
    center: Vec3  # as the round began
    way: Vec6  # the wrench on its centre of mass for each unit of impulse
    way_ahead: Vec6
    blocks: Annotated[Array[I32], SIDES]  # with each earlier side, if both move


class DirectCoupling(Record):
    """One equation that acts on up to four bodies."""

    joint: I32  # of the system
    equation: I32
    sides: Annotated[Array[Side], SIDES]
    positions: Annotated[Array[float], 2]


class System(Record):
    """The constraints of one island, and the sparse matrix that couples its bodies."""

    bodies: Table[DirectBody]  # the first stands for all that stands still
    of_row: Table[I32]
    constraints: Table[Constraint]
    equations: Table[Equation]
    contacts: Table[DirectContact]
    joints: Table[DirectJoint]
    couplings: Table[DirectCoupling]
    links: Table[GraphLink]
    blocks: Table[Block]
    order: Table[I32]  # bodies, as they are eliminated
    waiting: Table[I32]
    columns: Table[I32]  # for each in turn, the links to its neighbours at that moment
    fills: Table[I32]  # and the block between each two of those
    is_chainlike: bool
    is_limp: bool  # most of its joints have damping, as those of a rope or a ragdoll do
    is_factored: bool  # the factor is that of the present laws
    substep: float
    span: float  # s of the round
    early: float  # the share of a substep's forces that acts before the bodies move
    gravity: float  # m/s², the scale of all accelerations
    mass: float
    extent: float  # m
    has_failed: bool
    factorings: int  # in this round
    residual: float  # the worst of this round, in sizes: how far a position ended from where it was solved to be
    defect: float  # J that the joints' locks gave in this round, which should be none
    energy: float  # J: the most that the bodies had as motion
    losses: float  # J that all other equations gave or took
