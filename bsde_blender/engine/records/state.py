"""The records of a world, as kernels see it. Units are SI, and vectors are in world axes unless marked."""

from enum import IntEnum
from typing import Annotated

from ..geometry.records import NONE, Geometry
from ..kernel.layout import F32, I8, I32, Array, Record, Ref, Table
from ..kernel.primitives import Counter, prefetch, prefetch_head, record_at
from ..kernel.program import kernel
from ..kernel.team import Team
from ..kernel.vectors import HUGE, Quat, Symmetric, Vec3, Vec3f, length
from .bonds import GlueState
from .collision import PairMemory, PairQuery, Tree
from .concave import Past
from .fluids import Immersion
from .forces import Drag, FieldState, Goal
from .joints import JointEnd, JointState
from .solver import GraphEdge, Group, Island, IslandNode, Manifold, Member, Solver, StepControl, Tally


class Motion(IntEnum):
    DYNAMIC = 0  # moved by physics
    SEMISTATIC = 1  # moves by its own velocity, and is never pushed
    STATIC = 2


DYNAMIC, SEMISTATIC, STATIC = Motion.DYNAMIC, Motion.SEMISTATIC, Motion.STATIC


class Stage(IntEnum):
    PAIRS = 0
    COLLISION = 1
    ISLANDS = 2
    SOLVING = 3
    TRIGGERS = 4


PAIRS, COLLISION, ISLANDS, SOLVING, TRIGGERS = Stage


class Trouble(IntEnum):
    """Why an error could not be brought within bounds."""

    STRAINED = 0  # MINSTEP forbids the substeps that it needs
    CRUSHED = 1  # between things that physics does not move
    TORN = 2  # its joints cannot all hold


STRAINED, CRUSHED, TORN = Trouble


class Touch(Record):
    """What the last collision of a pair found, in brief."""

    due: float  # the sum of both odometers at which the pair must be collided again
    safe_time: F32  # s for which its contacts can be trusted
    collision_rate: F32  # 1/s: collision passes that it needs while in touch
    patches: I8  # number of manifolds
    points: I8  # in the largest of them
    hits: bool  # it closes fast enough to bounce
    bouncy: bool  # and the bounce stage or the tracing is to know
    in_fluid: bool  # one of the two is a fluid


class Edge(Record):
    """A body's end of a pair. Walking the contact graph reads only these."""

    touch: Touch
    pair: I32
    other: I32  # body
    mirror: I32  # where the other end is among the other body's edges
    leads: bool  # this is the pair's side A
    ended: bool  # the bounds have parted


class Pair(Record):
    """Two shapes whose bounds overlap. A is no plane or scenery, and belongs to a dynamic body if either does."""

    shape_a: I32
    shape_b: I32
    axis: Vec3f  # the last direction of greatest separation, from A to B; zero at first
    manifolds: Table[Manifold]
    clearance: F32  # m that the two may overlap by
    touching: bool  # kept only for watched bodies
    point: Vec3f  # where that began
    memory: PairMemory


class Body(Record):
    """What walking the contact graph reads comes first, to lie in few cache lines."""

    odometer: float  # m: a bound on how far any point of the surface has ever moved
    speed: float  # a bound on the speed of any point of the surface
    time_left: float  # s of this step still to simulate; 0 for a body that is not active
    ccd_horizon: float  # s that its pairs are traced ahead, at most; so also its longest round
    alarm: F32  # m/s by which impacts on it or near it may soon change its velocity
    cover: I8  # see burial.py
    is_buried: bool
    recruits: bool  # it touches one that keeps another time
    edges: Table[Edge]
    rank: int  # see order.py
    motion: I32
    collided: I32  # the collision pass that it last took part in
    rebounded: I32  # the collision pass in which the bounds of one of its shapes last changed
    island_node: I32  # its place among the active bodies
    root: I32  # the stand-in of its cluster, or itself
    cluster: I32  # or NONE
    inverse_mass: float
    gravity_scale: float
    size: float  # see tolerances.py
    force: Vec3
    pull: Vec3f  # m/s²: the mean in this step of `push` and `drag`, if nothing is in the way
    spin: Vec3
    joints: Table[I32]  # twice the index, plus 1 where it is the base
    mass: float
    is_wet: bool
    nonsolid: bool
    watched: bool  # its touches are recorded
    is_fluid: bool
    held: bool  # by a constraint, when its last round ended
    is_undone: bool  # its last round was dropped
    tries: I8  # at its next round, which cracking glue has undone
    dormant: bool  # it holds still until something touches it
    slides: bool  # its surface moves
    drags: bool  # its deformation takes along what it touches
    layers: int  # a bit for each
    reach: float  # bounding radius about the centre of mass

    control: StepControl
    position: Vec3  # of the centre of mass
    rotation: Quat
    velocity: Vec3
    mass_offset: Vec3  # centre of mass from the origin, in body axes
    lever: float  # how far the surface moves per radian: the reach, or 0 for a ball
    first_shape: I32
    flex: F32  # the speed of the fastest vertex of a deforming mesh
    stepped: int  # the last step that moved it
    last_span: float  # s of its last round
    friction: float
    elastic: float
    rolling_friction: float

    inertia: Symmetric  # body axes
    inverse_inertia: Symmetric  # body axes
    tumbles: bool  # its inertia differs from axis to axis
    torque: Vec3

    surface_velocity: Vec3f  # body axes
    surface_spin: Vec3f

    linear_damping: F32
    angular_damping: F32
    field_weight: F32
    follow: F32
    goal: Goal
    push: Vec3f  # m/s², of fields and following
    drag: Drag
    spin_drag: Drag

    density: float
    viscosity: float
    current: Vec3f
    stokes_radius: float  # of a ball with the same area
    immersion: Immersion

    velocity_change: Vec3f  # in that step
    spin_change: Vec3f
    mean_velocity: Vec3f  # in that round
    mean_spin: Vec3f

    bonds: Table[I32]
    knocked: float  # when a blow last broke one of its bonds
    sag: Vec3f  # its displacement in the cluster that it last left, as a first guess for the next
    sag_turn: Vec3f
    cut_from: I32  # a number that shards of one thing share, or 0
    is_cracked: bool  # one of them has broken
    spent: float  # J that blows have spent on its cluster in the tries at this round
    strained_step: I32  # the last in which the steady stress of its cluster was found
    piece: I32  # of its cluster

    range_low: Vec3f  # of all the bounds that it has had since they were last asked for
    range_high: Vec3f

    recruited: I32  # the collision pass after which it was last made fresh
    rest_time: float
    spot: Vec3  # near which it has stayed
    time_on_spot: float
    troubles: I8  # a bit for each kind of Trouble that it was ever in
    is_solid: bool  # neither a free slot nor the stand-in of a cluster
    present: bool  # neither hidden nor removed
    awake: bool
    listed: bool  # in State.awake
    broken: bool  # its motion stopped being finite


class Collider(Record):
    """A shape, as part of one body."""

    geometry: Ref[Geometry]
    rank: int  # see order.py
    body: I32
    next: I32  # of the same body
    leaf: I32  # in the tree
    moves: I32  # of its leaf
    volume: float  # its share of the body's
    moved: I32  # the collision pass in which its bounds last changed
    low: Vec3  # padded bounds
    high: Vec3
    is_alone: bool  # its body has no other
    finder: I32  # the worker that holds its new partners
    first_partner: I32
    last_partner: I32


class Event(Record):
    """A pair of shapes begins or ends touching."""

    begins: bool
    time: float
    body_a: int
    body_b: int
    point: Vec3
    impulse: float


class Meeting(Record):
    """Two bodies between which a pair was made."""

    body_a: I32
    body_b: I32


class Worker(Record):
    """Scratch memory of one thread."""

    query: PairQuery
    solver: Solver
    tally: Tally  # its part of a shared island's
    stack: Table[I32]
    partners: Table[int]  # ranks of shapes
    padding: Annotated[Array[int], 16]


class State(Record):
    team: Ref[Team]  # borrowed for the step under way
    gravity: Vec3
    reference_gravity: float  # in the world's own unit of length
    bounce_pull: float  # m/s²; times a pair's size, the square of the least speed at which it bounces
    min_step: float
    sleep: bool
    duration: float  # of the step under way
    clock: float  # when it began
    steps: int
    stage_began: int  # ns
    stage_times: Annotated[Array[int], len(Stage)]  # ns
    watching: bool  # some body is or was watched
    events: Table[Event]
    tracing: bool  # waypoints and hits are noted
    charting: bool  # meetings are noted
    meetings: Table[Meeting]
    is_interrupted: bool  # by another thread
    has_forces: bool  # there are or were fields, damping or following
    fields: Table[FieldState]

    bodies: Table[Body]
    colliders: Table[Collider]
    joints: Table[JointState]
    glue: GlueState
    ground: Body  # what a joint to the world holds on to
    pairs: Table[Pair]
    pasts: Table[Past]  # for each pair, as far as the last that has a concave mesh
    free_pairs: Table[I32]
    max_pairs: int
    crowded_body: int
    tree: Tree
    planes: Table[I32]  # colliders too large for the tree

    awake: Table[I32]  # bodies
    active: Table[I32]  # those with time left in this step
    fresh: Table[I32]  # those that the next collision pass is for
    moved: Table[I32]  # colliders
    ranks: Table[int]  # scratch memory for sorting
    collision_pass: int
    flood: int  # counts the rounds
    recruiting: bool  # an active body touches one that is not
    has_recruits: bool  # `active` has grown, and so is out of order
    has_broken: bool
    has_broken_joints: bool
    has_new_springs: bool  # or servos, that have yet to be weighed

    island_nodes: Table[IslandNode]
    surveyed: Table[GraphEdge]
    surveyed_count: Counter
    members: Table[Member]  # island by island
    graph_edges: Table[GraphEdge]
    islands: Table[Island]
    island_order: Table[I32]
    groups: Table[Group]
    large_group: Group  # the one that all threads are sharing
    workers: Table[Worker]


@kernel
def world_of(solver: Solver) -> State:
    return record_at(State, solver.world)


@kernel
def joined_body(state: State, end: JointEnd) -> Body:
    return state.ground if end.body == NONE else state.bodies[end.body]


@kernel
def root_of(state: State, end: JointEnd) -> Body:
    return state.ground if end.body == NONE else state.bodies[state.bodies[end.body].root]


@kernel
def far_end(state: State, listed: int) -> JointEnd:
    """The other end of an entry in a body's list of joints."""
    return state.joints[listed >> 1].part if listed & 1 else state.joints[listed >> 1].base


@kernel
def holds(state: State, listed: int) -> bool:
    joint = state.joints[listed >> 1]
    part, base = joined_body(state, joint.part), joined_body(state, joint.base)
    return not (joint.broken or joint.is_idle) and part.present and base.present and part.root != base.root


@kernel
def joint_span(state: State, joint: JointState) -> float:
    """The length that a joint's stretch is judged against: that of the shorter body that it moves, or of its rod."""
    span = HUGE
    for end in (joint.part, joint.base):
        body = joined_body(state, end)
        if body.motion == DYNAMIC:
            span = min(span, 2.0 * max(body.reach, length(end.anchor - body.mass_offset)))
    return max(span, joint.axes[2].position * joint.radial)


@kernel
def prefetch_edges(body: Body) -> None:
    for index in range(0, min(body.edges.count, 24), 2):
        prefetch(body.edges[index])


@kernel
def prefetch_neighbours(state: State, body: Body) -> None:
    """Its edges should have been sent for earlier."""
    for index in range(min(body.edges.count, 24)):
        prefetch_head(state.bodies[body.edges[index].other])
