"""Records of joints. A joint measures its `part` in the frame of its `base`: three distances, then three angles."""

from typing import Annotated, NamedTuple

from ..kernel.layout import F32, I32, LANES, Array, Record, Ref, WideRecord
from ..kernel.vectors import Quat, Symmetric, Vec3, Vec3f

AXES = 6
UNLIMITED = 1e9  # m or radians; small enough for float32 to multiply


class AxisState(Record):
    locked: bool  # at `lower`
    limited: bool
    servo: bool  # the motor heads for `target`
    lower: F32
    upper: F32
    sprung: bool
    frequency: F32  # Hz
    stiffness: F32  # in place of that
    damping: F32
    rest: F32
    speed: F32
    target: F32
    max_force: F32  # 0 for no motor

    known_speed: F32  # what `speed` was when the joint was last woken
    mass: F32  # or inertia, that its spring and its servo reckon with
    weight: F32  # N or N m that gravity puts on it
    curving: F32  # the acceleration that turning alone gave it of late
    position: F32  # an angle counts whole turns
    limit_force: F32  # these three carry over to the next step
    spring_force: F32
    motor_force: F32


class JointEnd(Record):
    body: I32  # NONE for the world
    place: I32  # in that body's list of joints
    anchor: Vec3  # from the body's origin, in its axes
    frame: Quat


TURN, SLIDE, DISTANCE = 1, 2, 3  # about the Z of both frames, along the carrier's, and between the anchors


class Gauge(Record):
    """How far one end of a joint has moved against a carrier, such as the body that holds a gear's axle."""

    kind: I32  # 0 for none
    is_of_base: bool
    carrier: JointEnd
    factor: float  # makes it a length
    position: float  # an angle counts whole turns


class Coupling(Record):
    """Of a gear, rack, screw or pulley: the sum of both gauges, each times its factor, stays at `level`."""

    gauges: Annotated[Array[Gauge], 2]
    level: float
    is_slack: bool  # the sum may be less
    force: F32  # in the last substep


class Muscle(Record):
    """Turns the part against the base as their goals are turned against each other."""

    stiffness: F32  # N m for each radian
    damping: F32  # N m s, of the spin against that of the goals
    drag: F32  # and of the spin itself
    part_rotation: Quat  # in place of the goal of a body that was never driven
    base_rotation: Quat


class JointState(Record):
    part: JointEnd
    base: JointEnd
    radial: bool  # the third distance is that between the anchors
    swivel: bool  # the angles are the cone about Z, the way round it, and the twist; otherwise those of a gimbal
    ellipse: F32  # of a cone: its half angle about X over that about Y
    is_idle: bool  # it holds nothing, and only keeps its bodies from colliding
    must_factor: bool  # it has a coupling or a muscle, which sweeps do not solve
    collide: bool
    broken: bool
    reported: bool  # Python knows that it broke
    driven: bool  # a motor runs without end
    counts_load: bool  # its springs reckon with all that it carries, and not only with its two bodies
    is_weighed: bool
    lurch: F32  # m/s by which a motor was last told to change the speed of a surface
    lurch_step: I32  # the step in which it does
    break_force: F32
    break_torque: F32
    force: Vec3f  # on the part, in the last substep
    torque: Vec3f  # about the anchor
    axes: Annotated[Array[AxisState], AXES]
    muscle: Muscle
    coupling: Coupling


class Attitude(Record):
    rotation: Annotated[Quat, "f4"]
    padding: F32


class AxisLanes(WideRecord):
    """The axis changes at the rate linear · (v_part − v_base) + angular_part · ω_part − angular_base · ω_base."""

    linear: Vec3
    angular_part: Vec3
    angular_base: Vec3
    response_part: Vec3  # spin per unit of impulse
    response_base: Vec3
    inverse_mass: float
    mass: float
    position: float
    bias: float  # rate to make up for before the bodies move
    locked: float
    lower: float
    upper: float
    hold: float  # impulses
    spring: float
    motor: float
    stiffness: float  # times the substep
    damping: float  # likewise
    rest: float
    speed: float
    servo: float
    target: float
    max_impulse: float
    braking: float


class EndLanes(WideRecord):
    row: int
    inverse_mass: float
    inverse_inertia: Symmetric  # body axes
    anchor: Vec3  # from the centre of mass, in body axes
    frame: Quat
    arm: Vec3  # the anchor in world axes
    spin_change: Vec3  # that the joint has caused in this substep


class Wrench(NamedTuple):
    """Impulses on the part, in world axes."""

    linear: Vec3
    angular: Vec3  # about the anchor


class BallLanes(WideRecord):
    """In place of the axes; see balls.py."""

    of_part: Symmetric  # inverse inertias in world axes
    of_base: Symmetric
    mass: Symmetric
    bias: Vec3
    apart: Vec3
    impulse: Vec3  # on the part, in this substep


class JointLanes(WideRecord):
    part: EndLanes
    base: EndLanes
    offset: Vec3  # the part's centre of mass from the base's, as the round began
    rate: float
    span: float  # m
    closing_rate: float  # spans or radians per second, at most, by which an error is corrected
    radial: float
    swivel: float
    ellipse: float
    intact: float
    break_impulse: float
    break_moment: float
    impulse: Vec3  # on the part, in this substep
    moment: Vec3  # about the part's centre of mass
    lever: Vec3  # the part's anchor from the base's centre of mass
    borne: Wrench  # in the substep before
    ball: BallLanes
    axes: Annotated[Array[AxisLanes], AXES]


class JointBatch(Record):
    """Up to LANES joints with no moving body in common. The masks have a bit for each axis that any lane needs."""

    joints: Annotated[Array[Ref[JointState]], LANES]
    used: I32
    active: I32
    locks: I32
    extras: I32  # limits, springs or motors
    swivels: bool
    breakable: bool
    are_balls: bool
    padding: int
    lanes: JointLanes
