"""What a joint stores in the .blend. Every later release must read these names and enum numbers."""

import math
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty
from bpy.types import Context, Object, PropertyGroup

from ..props import keyable, record, setting
from ..scene.data import solids
from ..scene.session import scripting

JOINT_TYPES = (
    ("BALL", "Ball", "Turns every way about the joint's origin", 0),
    ("HINGE", "Hinge", "Turns about the joint's Z axis", 1),
    ("SLIDER", "Slider", "Slides along the joint's Z axis without turning", 2),
    ("UNIVERSAL", "Universal", "Bends about the joint's X and Y axes, and passes on any twist about Z", 3),
    ("FIXED", "Fixed", "Holds the two together as one", 4),
    ("ROPE", "Rope", "Keeps Solid A within a distance of the joint's origin", 5),
    ("ROD", "Rod", "Keeps Solid A at a distance from the joint's origin", 6),
    ("SPRING", "Spring", "Pulls and pushes Solid A towards a distance from the joint's origin", 7),
    ("GENERIC", "Generic", "Each of the joint's six axes is locked, free, limited, sprung or driven", 8),
    ("GEAR", "Gear", "Two solids on hinges of their own turn each other", 9),
    ("RACK", "Rack", "A solid on a hinge and one on a slider move each other", 10),
    ("SCREW", "Screw", "Moves along the joint's Z axis as it turns about it", 11),
    ("PULLEY", "Pulley", "A rope runs from Solid A over two wheels to Solid B", 12),
    ("GRAB", "Grab", "Pulls a point of Solid A to the joint's origin, as a hand does", 13),
)
MOTORS = (
    ("NONE", "None", "Nothing drives the joint", 0),
    ("SPEED", "Speed", "Keeps moving at a speed. At zero it is a brake", 1),
    ("POSITION", "Position", "Moves to a target and holds it", 2),
)
SPRING_MODES = (
    ("FREQUENCY", "Frequency", "It swings and sags alike whatever its load weighs", 0),
    ("STIFFNESS", "Stiffness", "A real spring: a heavier load sags more and swings more slowly", 1),
)


def _strength(name: str, description: str, default: float = 0.0) -> Any:
    return FloatProperty(**keyable(name, description), default=default, min=0.0, max=1e12, step=1000, precision=1)


def _axis_group(name: str, unit: str, speed_unit: str, force: str, per: str, typical: float) -> type:
    """The settings of one way of moving. Sliding and turning differ only in their units."""

    def amount(label: str, description: str, default: float = 0.0, unit: Any = unit) -> Any:
        return FloatProperty(**keyable(label, description), default=default, unit=unit, min=-1e6, max=1e6, step=100)

    properties = {
        "locked": BoolProperty(**setting("Locked", "A generic joint does not move this way at all"), default=True),
        "use_limits": BoolProperty(**keyable("Limits", "Stop the movement at two ends")),
        "lower": amount("Lower", "One end of the movement, measured from how the solids start", -typical),
        "upper": amount("Upper", "The other end of the movement, measured from how the solids start", typical),
        "use_spring": BoolProperty(**keyable("Spring", "Swing back towards a resting place")),
        "spring_mode": EnumProperty(**setting("Given As", "How the spring's strength is set", items=SPRING_MODES)),
        "spring_stiffness": FloatProperty(
            **keyable("Stiffness", f"The {force} with which the spring pulls, for each {per} that it is moved"),
            default=1000.0,
            min=1e-9,
            max=1e12,
            soft_min=0.1,
            step=1000,
            precision=1,
        ),
        "spring_frequency": FloatProperty(
            **keyable("Frequency", "Swings per second of all that the joint carries. Higher is stiffer"),
            default=1.0,
            min=0.01,
            max=400.0,
            soft_max=30.0,
        ),
        "spring_damping": FloatProperty(
            **keyable("Damping", "At 0 the spring swings for ever; at 1 it returns without swinging"),
            default=0.2,
            subtype="FACTOR",
            min=0.0,
            max=100.0,
            soft_max=1.0,
        ),
        "spring_rest": amount("Rest", "Where the spring pulls to, measured from how the solids start"),
        "motor": EnumProperty(**keyable("Motor", "What drives Solid A against Solid B", items=MOTORS)),
        "motor_speed": amount("Speed", "Movement per second; the top speed towards a target", 2 * typical, speed_unit),
        "motor_target": amount("Target", "Where the motor moves to, measured from how the solids start"),
        "motor_force": _strength("Strength", f"The most {force} that the motor has. At zero nothing can stop it"),
    }
    return type(name, (PropertyGroup,), {"__annotations__": properties})


LinearAxis = _axis_group("BSDELinearAxis", "LENGTH", "VELOCITY", "newtons", "metre", 0.5)
AngularAxis = _axis_group("BSDEAngularAxis", "ROTATION", "ROTATION", "newton metres", "radian", math.pi / 4)


def _axis(group: type, name: str) -> Any:
    return PointerProperty(type=group, name=name, override={"LIBRARY_OVERRIDABLE"})


def _solid(name: str, side: str, description: str) -> Any:
    def note_choice(settings: Any, context: Context) -> None:
        # Blender clears the pointer to a removed object, which must not silently pin the joint to the world.
        setattr(settings, f"has_{side}", getattr(settings, f"solid_{side}") is not None)

    return PointerProperty(**setting(name, description, update=note_choice), type=Object)


def _switched(settings: Any, context: Context) -> None:
    # Format 1 had no such setting, and its springs reckoned with two solids. So only a new joint gets the usual value.
    if not settings.id and not settings.is_property_set("spring_counts_load"):
        settings.spring_counts_load = True
    solids.prepare(settings.id_data, context.scene)


class JointSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Joint", "Join two solids at this object's origin", update=_switched))
    id: IntProperty(**record("The joint's place in the simulation's order"))
    type: EnumProperty(**setting("Type", "How the solids can move against each other", items=JOINT_TYPES))
    solid_a: _solid("Solid A", "a", "The solid that is held")
    solid_b: _solid("Solid B", "b", "The solid that it is held to. Leave this empty for the world")
    has_a: BoolProperty(**setting("Has Solid A", "Expect a Solid A. Switch this off if it was deleted on purpose"))
    has_b: BoolProperty(**setting("Has Solid B", "Expect a Solid B. Switch this off to hold Solid A to the world"))
    collide: BoolProperty(**keyable("Collide", "The two solids bump into each other instead of passing through"))
    spring_counts_load: BoolProperty(
        **setting("Whole Load", "Springs reckon with all that the joint carries. Off, only with its two solids")
    )

    end: PointerProperty(
        **setting("Tied At", "An object that marks where the line is tied to Solid A. If empty, that solid's origin"),
        type=Object,
    )
    length: FloatProperty(
        **keyable("Length", "The length of the rope, rod or relaxed spring. At zero it is as long as it starts"),
        unit="LENGTH",
        min=0.0,
        max=1e6,
    )
    tie_offset: FloatVectorProperty(
        **setting("Offset", "Where the line is tied, from the origin of Solid A and along its axes"),
        subtype="TRANSLATION",
        min=-1e6,
        max=1e6,
    )
    second_wheel: FloatVectorProperty(
        **setting("Second Wheel", "Where the rope comes down to Solid B, from the joint's origin and along its axes"),
        subtype="TRANSLATION",
        min=-1e6,
        max=1e6,
    )
    thickness: FloatProperty(
        **setting("Thickness", "Of the line that is shown"), default=0.02, unit="LENGTH", min=0.0, max=1e4, step=0.1
    )
    firmness: FloatProperty(
        **keyable("Firmness", "How quickly the solid follows, in swings per second of all that hangs on it"),
        default=4.0,
        min=0.01,
        max=1e3,
        soft_max=10.0,
    )
    ratio: FloatProperty(
        **keyable("Ratio", "How far Solid A goes for each turn or metre of Solid B. At zero gears go by their sizes"),
        min=-1e4,
        max=1e4,
    )
    lead: FloatProperty(
        **keyable("Lead", "The travel for each turn. Below zero it is the other way; at zero it goes by their sizes"),
        unit="LENGTH",
        min=-1e6,
        max=1e6,
    )
    use_cone: BoolProperty(**keyable("Cone", "Limit how far the joint swings from its Z axis"))
    cone_angle: FloatProperty(
        **keyable("Cone Angle", "How far the joint can swing from its Z axis"),
        default=math.pi / 4,
        subtype="ANGLE",
        min=0.0,
        max=math.pi,
    )
    cone_angle_y: FloatProperty(
        **keyable("About Y", "Makes the cone elliptical: Cone Angle is about X, and this about Y. At zero it is round"),
        subtype="ANGLE",
        min=0.0,
        max=math.pi,
    )
    cone_tilt: FloatVectorProperty(
        **setting("Tilt", "How far the middle of the cone is turned from the joint's Z axis, about X and about Y"),
        size=2,
        unit="ROTATION",
        min=-math.pi,
        max=math.pi,
        step=100,
    )

    linear_x: _axis(LinearAxis, "Along X")
    linear_y: _axis(LinearAxis, "Along Y")
    linear_z: _axis(LinearAxis, "Along Z")
    angular_x: _axis(AngularAxis, "About X")
    angular_y: _axis(AngularAxis, "About Y")
    angular_z: _axis(AngularAxis, "About Z")

    use_breaking: BoolProperty(**keyable("Breakable", "The joint lets go when it is loaded too hard"))
    break_force: _strength("Force", "The pull or push that breaks the joint, in newtons. At zero none does", 1e5)
    break_torque: _strength("Torque", "The twist or bend that breaks the joint, in newton metres. At zero none does")

    def broken_frame(self) -> float | None:
        """When the joint breaks, if it does in the scene's range."""
        events = scripting.all_events(scripting.home_of(cast(Object, self.id_data)))
        return next((e.frame for e in events if e.kind == "BREAK" and e.object == self.id_data), None)


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((LinearAxis, AngularAxis, JointSettings))


def register() -> None:
    _register_classes()
    Object.bsde_joint = PointerProperty(type=JointSettings, name="BSDE Joint", override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del Object.bsde_joint
    _unregister_classes()
