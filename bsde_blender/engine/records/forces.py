"""Records of force fields, and of what they come to for one body."""

from enum import IntEnum

from ..kernel.layout import F32, Record
from ..kernel.vectors import Quat, Vec3, Vec3f


class FieldType(IntEnum):
    FORCE = 0
    WIND = 1
    VORTEX = 2
    TURBULENCE = 3
    DRAG = 4
    HARMONIC = 5


class FieldShape(IntEnum):
    POINT = 0
    LINE = 1
    PLANE = 2


class Falloff(IntEnum):
    SPHERE = 0
    TUBE = 1
    CONE = 2


class Side(IntEnum):
    BOTH = 0
    POSITIVE = 1
    NEGATIVE = 2


FORCE, WIND, VORTEX, TURBULENCE, DRAG, HARMONIC = FieldType
POINT, LINE, PLANE = FieldShape
SPHERE, TUBE, CONE = Falloff
BOTH, POSITIVE, NEGATIVE = Side


class FieldState(Record):
    """As `Field` describes it."""

    type: int
    position: Vec3
    axis: Vec3
    strength: float
    shape: int
    flow: float
    falloff_type: int
    falloff_power: float
    distance_min: float
    distance_max: float
    radial_falloff: float
    radial_min: float
    radial_max: float
    z_direction: int
    use_gravity_falloff: bool
    use_global_coords: bool
    size: float
    seed: int
    noise: float
    linear_drag: float
    quadratic_drag: float
    harmonic_damping: float
    rest_length: float
    source: int  # the rank of a body that it does not act on, or NONE


class Drag(Record):
    """A velocity v, or a spin, changes by `bias` − `rate` · v in a second."""

    rate: F32
    bias: Vec3f


class Goal(Record):
    """Where a driven body is wanted at `time`, and how that place moves on average until then."""

    time: float  # 0 until it is first driven
    position: Vec3  # of the centre of mass
    rotation: Quat
    velocity: Vec3f
    spin: Vec3f
    gain: Vec3f  # per second, of these two since the goal before
    spin_gain: Vec3f
    ramp: Vec3f  # the acceleration that a semistatic body is given
    spin_ramp: Vec3f


class Sample(Record):
    """A body as the fields see it in one step, and the sum of what they do to it."""

    position: Vec3
    speed: float
    size: float
    weight: float
    time: float
    span: float  # of the step
    push: Vec3  # m/s²
    rate: float  # of drag
    is_gusty: bool
