"""Records of contacts, islands and the solver."""

from typing import Annotated

from ..kernel.layout import F32, I8, I32, LANES, Array, Record, Ref, Table, WideRecord, offset_of
from ..kernel.vectors import Quat, Symmetric, Symmetricf, Vec3, Vec3f
from .bonds import Node
from .direct import MAX_POINTS, System
from .forces import Drag
from .impacts import Impact
from .joints import Attitude, JointBatch


class ContactPoint(Record):
    arm: Vec3f  # from A's centre of mass
    separation: F32
    force: F32  # N in the last substep; the next step starts from it


class Manifold(Record):
    """Points of contact that share a normal. The solver keeps the separations current as the bodies move."""

    place: Vec3  # of the deepest point on B, when it was found
    normal: Vec3f  # from A to B
    drift: Vec3f  # the velocity that deforming gives B there
    offset: Vec3f  # A's centre of mass from B's
    count: I32
    points: Annotated[Array[ContactPoint], MAX_POINTS]
    friction_force: Vec3f  # on B
    friction_torque: Vec3f
    creep: Vec3f  # how far B has moved along the surface since friction took hold
    turn_creep: Vec3f  # and how far it has turned
    running: F32  # radians a second at which its point runs round the rim of a cylinder
    footprint: F32  # the mean distance of its pressure from the centre, over that of its points
    side: I8  # 1 if the normal is that of B's face, −1 if of A's, and 0 if it was found for a later moment
    friction: F32
    rolling: F32  # m: the torque that resists rolling, per newton of load
    elastic: F32
    size: F32
    yield_a: bool  # the contact may move that side
    yield_b: bool
    body_a: I32
    body_b: I32
    row_a: I32
    row_b: I32
    impulse: F32  # N s in this round
    first_push: F32  # s into the round
    bounces: I32  # in this substep
    strikes: bool  # its impacts are for the bounce stage, in any island
    watched: bool  # by the bounce stage
    queued: bool


class StepControl(Record):
    """What the errors of a body's last round ask of its next. An island takes the most, or has a vote."""

    sweep_rate: F32  # substeps per second
    calm_rate: F32  # the same within the tighter bounds of a calm island
    direct_rate: F32
    peak_rate: F32  # the most that the direct solver has needed of late
    restless_until: I32  # the step until which it counts as tumbling, and not as calm
    no_direct_until: I32  # and until which its island is taken to be too dense to factor
    no_mixed_until: I32  # and its joints alone too
    dense_size: I32  # the bodies of that island; a much smaller one gets a new try
    factorings: I32  # in this step so far
    energy_error: F32  # the share that it has gained or lost because its substeps could not be fine enough
    troubled_time: F32  # s for which it has had an error that could not be helped
    hard_rounds: I8  # in a row
    retakes: I8  # of this round
    wants_direct: bool  # sweeps would leave an error that matters in a calm island
    needs_direct: bool  # or one that matters in any
    is_direct: bool


class Tally(Record):
    """The errors of a round, in sizes. Sums are of integers, so the order of adding them makes no difference."""

    squeeze: int  # over all manifolds
    squares: int
    weight: int  # the same with overlaps that have not lasted
    agitation: int  # each of those, times how fast two moving bodies slide or turn on each other there
    deepest: float
    lasting: float  # the deepest that was there at the start too
    burden: float  # m/s²: the greatest force on a contact, over the mass of its lighter body
    creep: float  # of a contact that sticks
    running: float  # radians a second, of a point of contact round a rim
    gap: float  # of a joint
    is_keyed: bool  # a moving collider presses on it
    is_stuck: bool  # position correction cannot undo an overlap or the gap of a joint
    whip: float  # radians a second at which tension shakes a link


class IslandNode(Record):
    """What an active body adds to its island."""

    time_left: float
    control: StepControl
    body: I32  # NONE for one that is not solved itself
    member: I32
    first_edge: I32  # in State.surveyed, where `other` is a node
    last_edge: I32
    contacts: I32
    joints: I32
    safe_time: F32
    collision_rate: F32
    spin: F32
    alarm: F32
    is_cracked: bool
    inverse_mass: F32
    tries: I8
    cover: I8
    lies_on_buried: bool
    supported: bool
    driven: bool
    dormant: bool
    is_cluster: bool
    must_factor: bool
    is_hit: bool


class Member(Record):
    """A body of an island, in brief, so that the stages after the flood read little memory and read it in order."""

    body: I32
    island_node: I32
    first_edge: I32
    last_edge: I32


class GraphEdge(Record):
    """A member's end of a touching pair, or of a joint."""

    other: I32  # member, or for a body that physics does not move, FIXED or DRIVEN
    other_body: I32
    pair: I32  # or joint
    patches: I8  # 0 at one of the two ends, so that a pair or joint is counted once
    points: I8
    end: I8  # CONTACT, or which end of a joint this is
    bouncy: bool


FIXED, DRIVEN = -1, -2
KINDS = MAX_POINTS  # within a colour, constraints are sorted into this many kinds, so that a batch wastes few lanes
PLAIN_BALL = 1  # in place of the points of a joint, which say what kind it is
CONTACT, PART, BASE = 0, 1, 2
SWEEPS, MIXED, DIRECT = 0, 1, 2  # in a mixed round, joints are solved directly and contacts are swept


class Island(Record):
    """Bodies that touch, or may within the step."""

    start: int  # in State.members
    stop: int
    contacts: int
    joints: int
    supported: bool  # by something that physics does not move
    driven: bool  # by a moving semistatic body
    lies_on_buried: bool
    dormant: int  # members
    clusters: int
    cracked: int  # members that have broken out of glue
    tries: int  # at this round before
    is_struck: bool  # a piece, by something that was never glued
    blow_speed: float  # the fastest at which two of its bodies have met in this round
    is_undone: bool  # the round's results are dropped, and it is taken again
    has_cracked: bool  # which is one reason for that; its errors are the other
    time_left: float
    safe_time: float
    collision_rate: float
    spin: float  # the fastest
    lightest: float  # inverse masses
    heaviest: float
    control: StepControl
    restless: int  # members that count so
    wishes: int  # and that want to be solved directly
    may_factor: bool
    must_factor: bool  # its joints, at any cost
    can_refine: bool
    factorings_left: int  # in this step
    is_hit: bool  # two of its bodies are about to strike each other
    method: int
    rate: float  # substeps per second
    substeps: int  # in this round
    substep: float  # s
    tally: Tally
    troubles: int


class Group(Record):
    """Islands that take the same number of substeps, and so share SIMD lanes. One that may be factored is alone."""

    start: int  # in State.island_order
    stop: int
    weight: int  # bodies and contacts


class BodyState(Record):
    """What constraints read and write of a body: one cache line."""

    velocity: Vec3f
    after_velocity: F32
    spin: Vec3f
    after_spin: F32
    shift: Vec3f  # since the round began
    after_shift: F32
    turn: Vec3f
    after_turn: F32


VELOCITY, SPIN, SHIFT, TURN = (offset_of(BodyState, name) for name in ("velocity", "spin", "shift", "turn"))


class Contender(Record):
    """A manifold that will hit within the substep."""

    manifold: Ref[Manifold]
    time: float
    next: Annotated[Array[I32], 2]  # in the lists of its two bodies: twice the index, plus 1 where that body is B
    is_taken: bool


class SolverBody(Record):
    """The rest of a row's body."""

    body: I32
    pushed: bool  # by any constraint in this round
    held: bool  # by one in the last substep
    tumbles: bool
    dragged: bool
    is_in_heap: bool
    is_undone: bool
    substep: float
    lead: float  # s by which a semistatic body is ahead of its stored pose
    acceleration: Vec3
    angular_acceleration: Vec3f
    free_velocity: Vec3f  # what the row would hold had no constraint acted in this substep
    free_spin: Vec3f
    inverse_mass: F32
    inverse_inertia: Symmetricf  # world axes, as the round began
    rotation: Quat
    body_inertia: Symmetric
    body_inverse_inertia: Symmetric
    drag: Drag  # these two hold the other accelerations too
    spin_drag: Drag
    first_impact: float  # these three are for the bounce stage
    first_contender: I32
    side: I32


class PointLanes(WideRecord):
    lever_a: Vec3  # arm × normal
    lever_b: Vec3
    response_a: Vec3  # spin per unit of impulse
    response_b: Vec3
    mass: float
    start_gap: float
    gap: float
    impulse: float
    twist_radius: float
    deepest_gap: float  # that its load explains
    correction: float  # how far it is to be moved apart
    corrected: float  # the impulse, times time, that has done so
    hidden: float  # overlap that the spring is not told of


class ContactLanes(WideRecord):
    row_a: int
    row_b: int
    rate: float  # 1 / substep
    size: float
    push_out_speed: float
    pinned: float  # for correction: 1 if A is held down by a far heavier B, −1 if B is by A
    inverse_mass_a: float
    inverse_mass_b: float
    normal: Vec3
    inverse_inertia_a: Symmetric
    inverse_inertia_b: Symmetric
    arm_a: Vec3  # to the centre of pressure
    arm_b: Vec3
    friction: float
    rolling: float
    twist_friction: float
    slide_mass: float
    twist_mass: float
    roll_mass: float
    slide_bias: Vec3  # what is added to the speed of slip, to bring the surfaces back to their anchor
    twist_bias: float
    curving: Vec3  # and what is added to that in each substep, where the two turn together
    agitation: float  # how fast two moving bodies slid or turned on each other at the start, over √(g · size)
    sinking_speed: float  # of A along the normal at the start
    is_patch: float  # 1 if it has more than one point
    turned: Vec3  # the turn that both have made together in this round
    running: float
    crept: Vec3  # how far B has moved along the surface in this round
    twisted: float
    slipped: float  # 1 if friction gave way in some substep, 2 if in the last
    slide_impulse: Vec3
    twist_impulse: float
    total_impulse: float  # over the round
    idle_substeps: float  # before the first of it
    roll_impulse: Vec3


class ContactBatch(Record):
    """Up to LANES manifolds with no moving body in common."""

    manifolds: Annotated[Array[Ref[Manifold]], LANES]
    used: I32
    count: I32  # of points
    points: Ref[Annotated[Array[PointLanes], MAX_POINTS]]  # in the solver's table, which has only those in use
    rolls: bool
    padding: I32
    lanes: ContactLanes


class Link(Record):
    """A manifold, or a joint with its part as A, on its way to a lane."""

    pair: I32
    patch: I32
    row_a: I32
    row_b: I32
    bucket: I32


class Colors(Record):
    taken: int  # a bit for each
    overflow: int  # the number taken beyond those bits


class SweepOrder(Record):
    """The order in which one kind of constraint is swept."""

    links: Table[Link]
    buckets: Table[I32]
    slots: Table[I32]  # the link in each lane of each batch, or NONE
    colors: Table[I32]  # the first batch of each, and then the end of the last


class Origin(Record):
    """Where a row comes from, and the colours that its constraints have taken."""

    body: I32
    island: I32
    drift: Vec3f  # what a moving surface adds to the velocity and spin of its body
    twirl: Vec3f
    colors: Annotated[Array[Colors], 2]  # for contacts, and for joints


class Waypoint(Record):
    solid: int
    time: float
    position: Vec3
    rotation: Quat
    velocity: Vec3
    angular_velocity: Vec3


class Hit(Record):
    time: float
    solid_a: int
    solid_b: int
    point: Vec3
    normal: Vec3
    speed: float
    impulse: float


class Solver(Record):
    """The scratch memory for one group."""

    world: int  # the address of the State
    shared: bool  # all threads work on this group
    has_clusters: bool
    has_undone: bool  # some island's round
    has_excess: bool  # some contact is deeper than its load explains
    substeps: int
    elapsed: int  # of those
    regions: int
    region_rows: int
    rows: Table[BodyState]
    solver_bodies: Table[SolverBody]
    origins: Table[Origin]
    attitudes: Table[Attitude]  # kept only for joints
    contacts: SweepOrder
    batches: Table[ContactBatch]
    points: Table[PointLanes]
    first_points: Table[I32]  # of each batch
    joints: SweepOrder
    joint_batches: Table[JointBatch]
    system: System
    impacts: Table[Ref[Manifold]]  # those that may bounce
    is_due: Table[bool]  # for each of them
    queue: Table[Ref[Manifold]]
    contenders: Table[Contender]
    impact: Impact
    nodes: Table[Node]
    live_bonds: Table[I32]
    waypoints: Table[Waypoint]  # these two last until Python takes them
    hits: Table[Hit]
    first_waypoint: int  # of this round
