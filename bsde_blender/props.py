"""What a solid stores in the .blend. Every later release must read these names and enum numbers."""

from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from .scene.data import behaviours, solids
from .scene.reports.events import Event
from .scene.session import scripting

MOTIONS = (
    ("DYNAMIC", "Dynamic", "Falls, collides and is pushed around", 0),
    ("SEMISTATIC", "Semistatic", "Follows its animation or starting velocity; pushes others and is never pushed", 1),
    ("STATIC", "Static", "Stays where you put it, as ground or an obstacle", 2),
)
SOLID_TYPES = (
    ("AUTO", "Auto", "A box, sphere, cylinder or capsule if the mesh is one; else its hull if convex, or the mesh", 0),
    ("AABB", "Upright Box", "A box along the world's axes that never turns (AABB)", 1),
    ("OBB", "Box", "A box that turns with the object (OBB)", 2),
    ("SPHERE", "Sphere", "A perfectly round ball as wide as the mesh", 3),
    ("CYLINDER", "Cylinder", "A perfectly round cylinder along the object's Z axis", 4),
    ("CCYLINDER", "Capsule", "A cylinder with round ends along the object's Z axis", 5),
    ("PLANE", "Plane", "Endless ground through the top of the mesh, facing the object's Z axis", 6),
    ("HULL", "Convex Hull", "The mesh as if shrink-wrapped, with its hollows filled", 7),
    ("MESH", "Mesh", "The exact triangles, hollows included", 8),
)
WAITS = (
    ("NONE", "Nothing", "The solid moves from the first frame", 0),
    ("FRAME", "Frame", "The solid holds still, or follows its animation, until a frame", 1),
    ("HIT", "Hit", "The solid holds still until something touches it", 2),
    ("TRIGGER", "Trigger", "The solid holds still, or follows its animation, until something touches a trigger", 3),
)
LAYER_COUNT = 20
FRAMES = {"min": -1048574, "max": 1048574}  # Blender's own range


def _edited(settings: Any, context: Context) -> None:
    # Having a callback is also what makes Blender report a script's edit to the handlers.
    solids.prepare(settings.id_data, context.scene)


def _motion_edited(settings: Any, context: Context) -> None:
    # A script gets exactly what it sets. In the panel, Elastic and Friction follow unless the artist has changed them.
    if context.area and context.area.type == "PROPERTIES":
        other = "STATIC" if settings.motion == "DYNAMIC" else "DYNAMIC"
        solids.suit_surface(settings, settings.chosen_motion or other, settings.motion)
    settings.chosen_motion = settings.motion
    _edited(settings, context)


def setting(name: str, description: str, **details: Any) -> dict[str, Any]:
    """Arguments for a setting of a solid or joint. The simulation reads it once, so it cannot be keyframed."""
    common = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}, "update": _edited}
    return {"name": name, "description": description, **common, **details}


def keyable(name: str, description: str, **details: Any) -> dict[str, Any]:
    """Arguments for a setting that keys and drivers can change during the shot."""
    return setting(name, description, options={"ANIMATABLE"}, **details)


def record(description: str) -> dict[str, Any]:
    """Arguments for what the add-on notes on an object, which must also be saved on a library override."""
    return {"description": description, "options": {"HIDDEN"}, "override": {"LIBRARY_OVERRIDABLE"}}


def _speed(name: str, description: str, **details: Any) -> dict[str, Any]:
    limits = {"min": -1e6, "max": 1e6, "soft_min": -100.0, "soft_max": 100.0}
    return setting(name, description, subtype="VELOCITY", unit="VELOCITY", step=10, **limits, **details)


def _load(name: str, description: str) -> dict[str, Any]:
    return keyable(name, description, subtype="XYZ", min=-1e12, max=1e12, step=1000, precision=1)


def _spin(name: str, description: str, **details: Any) -> dict[str, Any]:
    limits = {"min": -1e4, "max": 1e4, "soft_min": -100.0, "soft_max": 100.0}
    return setting(name, description, subtype="EULER", unit="ROTATION", step=1000, **limits, **details)


def _damping(name: str, what: str) -> dict[str, Any]:
    description = f"How fast {what} dies away: at 1, about a third is left after a second"
    return keyable(name, description, min=0.0, max=1e4, soft_max=10.0, step=10)


class MutedRecord(PropertyGroup):
    """A constraint or driver, by its name. Blender 5.3 cannot name the items of a bare PropertyGroup."""


class BakeRecord(PropertyGroup):
    """What a bake replaced on an object, for Clear Bake."""

    is_baked: BoolProperty(**record("The object plays keyframes that Bake wrote"))
    only_visibility: BoolProperty(**record("The bake did not key the object's own transform"))
    hide_viewport: BoolProperty(**record("Whether it was disabled in viewports before the bake"))
    hide_render: BoolProperty(**record("Whether it was disabled in renders before the bake"))
    action: PointerProperty(type=bpy.types.Action, **record("The action from before the bake"))
    digest: StringProperty(**record("Of the baked keys, as they were last written for this object"))
    action_slot_handle: IntProperty(**record("That action's slot"))
    action_blend_type: StringProperty(**record("How that action blended with the NLA"))
    action_extrapolation: StringProperty(**record("What that action did outside its range"))
    action_influence: FloatProperty(**record("That action's weight in the NLA"))
    location: FloatVectorProperty(**record("The location from before the bake"))
    rotation_euler: FloatVectorProperty(**record("The Euler rotation from before the bake"))
    rotation_quaternion: FloatVectorProperty(size=4, **record("The quaternion from before the bake"))
    rotation_axis_angle: FloatVectorProperty(size=4, **record("The axis and angle from before the bake"))
    scale: FloatVectorProperty(**record("The scale from before the bake"))
    matrix_parent_inverse: FloatVectorProperty(
        size=(4, 4), subtype="MATRIX", **record("The parent inverse from before the bake")
    )
    pose: StringProperty(**record("The transforms of the baked bones from before the bake"))
    muted: CollectionProperty(
        type=MutedRecord,
        description="The constraints and drivers that the bake muted",
        override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
    )


class SolidSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Solid", "Take part in the BSDE simulation"))
    id: IntProperty(**record("The solid's place in the simulation's order"))
    motion: EnumProperty(**keyable("Motion", "What moves this solid", items=MOTIONS, update=_motion_edited))
    chosen_motion: StringProperty(**record("The motion that was last set, apart from keys"))
    solid_type: EnumProperty(**setting("Shape", "The shape that other solids collide with", items=SOLID_TYPES))
    radius: FloatProperty(
        **setting("Radius", "Half the width of the shape of a light, camera or other object without geometry"),
        default=0.25,
        unit="LENGTH",
        min=1e-5,
        max=1e5,
    )
    use_children: BoolProperty(**setting("Include Children", "The object's children collide and move as parts of it"))
    collider: PointerProperty(
        **setting("Stand-In", "A simpler object whose shape collides in place of this one's"),
        type=bpy.types.Object,
        poll=lambda self, obj: obj != self.id_data and obj.type in solids.GEOMETRY_TYPES,
    )

    density: FloatProperty(
        **keyable("Density", "Kilograms per cubic metre: cork 240, wood 700, water 1000, stone 2600, steel 7800"),
        default=1000.0,
        min=0.001,
        max=1e9,
        soft_min=1.0,
        soft_max=25_000.0,
        step=1000,
        precision=1,
    )
    mass: FloatProperty(
        **keyable("Mass", "A fixed mass, whatever the size. At zero the mass comes from the density and the volume"),
        unit="MASS",
        min=0.0,
        max=1e18,
        soft_max=1e6,
        step=100,
    )
    elastic: FloatProperty(
        **keyable("Elastic", "The share of its speed kept in a bounce. The values of both solids are multiplied"),
        default=solids.DYNAMIC_SURFACE["elastic"],
        subtype="FACTOR",
        min=0.0,
        max=1.0,
    )
    friction: FloatProperty(
        **keyable("Friction", "Grip: 0 slides for ever, 1 holds on a 45° slope. Both solids' values are multiplied"),
        default=solids.DYNAMIC_SURFACE["friction"],
        subtype="FACTOR",
        min=0.0,
        max=10.0,
        soft_max=1.0,
    )
    rolling_friction: FloatProperty(
        **keyable("Rolling Friction", "How soon a round shape stops rolling: about the steepest slope it rests on"),
        default=0.005,
        min=0.0,
        max=1.0,
        soft_max=0.2,
        step=0.1,
        precision=3,
    )
    viscosity: FloatProperty(
        **keyable("Viscosity", "How thick the fluid is, in pascal seconds: water 0.001, oil 0.08, honey 10"),
        default=0.001,
        min=0.0,
        max=1e6,
        soft_max=100.0,
        precision=4,
    )
    current: FloatVectorProperty(
        **_speed("Current", "The flow that carries things along, on the world's axes", options={"ANIMATABLE"})
    )

    velocity: FloatVectorProperty(
        **_speed("Velocity", "How fast the solid travels on its first frame, along the world's axes")
    )
    angular_velocity: FloatVectorProperty(
        **_spin("Spin", "How far the solid turns per second on the first frame, about the world's axes")
    )
    force: FloatVectorProperty(**_load("Force", "A steady push at the centre of mass: newtons along the world's axes"))
    torque: FloatVectorProperty(**_load("Torque", "A steady twist: newton metres about the world's axes"))
    linear_damping: FloatProperty(**_damping("Damping", "the solid's speed"))
    angular_damping: FloatProperty(**_damping("Spin Damping", "the solid's spin"))
    field_weight: FloatProperty(
        **keyable("Field Weight", "How strongly force fields act on this solid. At zero it ignores them"),
        default=1.0,
        min=-1e4,
        max=1e4,
        soft_min=0.0,
        soft_max=2.0,
    )
    conveyor_velocity: FloatVectorProperty(
        **_speed("Belt Speed", "The surface runs along the object's own axes, like a belt", options={"ANIMATABLE"})
    )
    conveyor_spin: FloatVectorProperty(
        **_spin("Belt Spin", "The surface turns so far per second about the object's own axes", options={"ANIMATABLE"})
    )
    layers: BoolVectorProperty(
        **keyable("Layers", "Two solids meet only if they share a layer"),
        size=LAYER_COUNT,
        subtype="LAYER_MEMBER",
        default=[layer == 0 for layer in range(LAYER_COUNT)],
    )

    wait: EnumProperty(**setting("Wait For", "What must happen before physics takes the solid over", items=WAITS))
    wait_frame: IntProperty(**setting("Frame", "The frame on which the solid is let go"), default=24, **FRAMES)
    wait_trigger: PointerProperty(
        **setting("Trigger", "The solid is let go when something touches this other solid"),
        type=bpy.types.Object,
        poll=lambda self, obj: solids.is_solid(obj),
    )
    follow: FloatProperty(
        **keyable("Follow Animation", "How firmly the solid is pulled along its own animation while it still collides"),
        subtype="FACTOR",
        min=0.0,
        max=1.0,
    )
    follow_passes: BoolProperty(
        **setting("Fade Collisions", "Pass through other solids while following firmly, so as to arrive exactly")
    )
    deforming: BoolProperty(
        **setting("Deforming", "Read the mesh anew on every frame. Armatures, keys and oceans are noticed without this")
    )
    slips: BoolProperty(
        **setting("Slip While Deforming", "As the surface is scaled or bent it pushes things, but drags nothing along")
    )

    balance_at_origin: BoolProperty(
        **setting("Balance at Origin", "The centre of mass is the object's origin, and not the middle of its volume")
    )
    wall: FloatProperty(
        **setting(
            "Wall",
            "Weigh the mesh as a hollow shell of this thickness. At 0 a closed mesh is filled, and an open one has a "
            "wall of 1% of its length",
        ),
        min=0,
        max=1e6,
        soft_max=0.1,
        step=0.01,
        precision=4,
        unit="LENGTH",
    )
    boat: BoolProperty(
        **setting("Boat Hull", "Keep water out: collide and float as a filled hull, with the weight low near the keel")
    )
    nospin: BoolProperty(**keyable("No Spin", "The solid slides and falls but never turns"))
    nomove: BoolProperty(**keyable("No Move", "Pushes and gravity do not move the solid, though it can still turn"))
    nogravity: BoolProperty(**keyable("No Gravity", "The solid floats until something hits it"))
    nonsolid: BoolProperty(
        **keyable("Non-Solid", "The solid is pushed by others but pushes nothing, like light debris")
    )
    is_kept: BoolProperty(**record("Its bake is approved, and Bake leaves it alone"))
    hidden: BoolProperty(**setting("Sit Out", "Leave the solid out of the simulation but keep its settings"))
    fluid: BoolProperty(**setting("Fluid", "Solids float or sink in this shape. A flat mesh is an endless sea's level"))
    trigger: BoolProperty(**setting("Trigger", "List what begins and ends touching this solid, and when"))
    collides: BoolProperty(**keyable("Collides", "Off, the solid passes through everything"), default=True)
    physical: BoolProperty(**keyable("Physical", "Off, the solid stays put and pushes nothing"), default=True)

    use_appear: BoolProperty(**setting("Appear", "The solid waits unseen and untouchable until a frame"))
    appear_frame: IntProperty(
        **setting("Appear Frame", "The first frame on which the solid is there"), default=1, **FRAMES
    )
    use_lifetime: BoolProperty(**setting("Expire", "The solid vanishes some time after it appears"))
    lifetime: IntProperty(**setting("Lifetime", "For how many frames the solid is there"), default=50, min=1, max=2**21)
    concealed: BoolVectorProperty(
        size=2, description="Whether playback has set Disable in Viewports, and in Renders", options={"HIDDEN"}
    )

    behaviour: StringProperty(
        **setting("Behaviour", "Steer the solid with functions that a script has registered under this name"),
        search=lambda self, context, text: sorted(behaviours.registered),
    )
    thinks: BoolProperty(**setting("Thinks", "Off, the solid moves without its behaviour"), default=True)

    bake: PointerProperty(type=BakeRecord, **record("What the bake replaced"))

    def state(self, frame: float | None = None) -> Any:
        """The solid's motion, mass and bounds on `frame`, or on the current one."""
        obj = cast(bpy.types.Object, self.id_data)
        return scripting.state(scripting.home_of(obj), obj, frame)

    def events(self) -> list[Event]:
        """What touches this trigger in the scene's range."""
        obj = cast(bpy.types.Object, self.id_data)
        return [event for event in scripting.all_events(scripting.home_of(obj)) if event.object == obj]


# The operator that adds an explosion offers these too.
BLAST_SPEED: dict[str, Any] = {
    "name": "Speed",
    "description": "The speed given to a solid at the centre. It falls to nothing at the radius",
    "default": 15.0,
    "unit": "VELOCITY",
    "min": 0.0,
    "max": 1e6,
    "soft_max": 100.0,
}
BLAST_RADIUS: dict[str, Any] = {
    "name": "Radius",
    "description": "How far the explosion reaches, times the object's scale",
    "default": 3.0,
    "unit": "LENGTH",
    "min": 1e-4,
    "max": 1e6,
}


def _show_radius(settings: Any, context: Context) -> None:
    settings.id_data.empty_display_size = settings.radius


class ExplosionSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Explosion", "Throw solids away from this object's origin"))
    frame: IntProperty(**setting("Frame", "When it goes off"), default=24, **FRAMES)
    speed: FloatProperty(**setting(**BLAST_SPEED))
    radius: FloatProperty(**setting(**BLAST_RADIUS, update=_show_radius))


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (MutedRecord, BakeRecord, SolidSettings, ExplosionSettings)
)


def register() -> None:
    _register_classes()
    bpy.types.Object.bsde = PointerProperty(type=SolidSettings, name="BSDE Solid", override={"LIBRARY_OVERRIDABLE"})
    bpy.types.Object.bsde_explosion = PointerProperty(
        type=ExplosionSettings, name="BSDE Explosion", override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del bpy.types.Object.bsde_explosion
    del bpy.types.Object.bsde
    _unregister_classes()
