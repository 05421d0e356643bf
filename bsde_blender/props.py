"""What is stored in the .blend. Every later release must read these names and enum numbers."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from .scene import solids

MOTIONS = (
    ("DYNAMIC", "Dynamic", "Falls, collides and is pushed around", 0),
    ("SEMISTATIC", "Semistatic", "Follows its animation or starting velocity; pushes others and is never pushed", 1),
    ("STATIC", "Static", "Stays where you put it, as ground or an obstacle", 2),
)
SOLID_TYPES = (
    ("AUTO", "Auto", "A box, sphere, cylinder or capsule if the mesh is one; else a hull, or exact if static", 0),
    ("AABB", "Upright Box", "A box along the world's axes that never turns (AABB)", 1),
    ("OBB", "Box", "A box that turns with the object (OBB)", 2),
    ("SPHERE", "Sphere", "A perfectly round ball as wide as the mesh", 3),
    ("CYLINDER", "Cylinder", "A perfectly round cylinder along the object's Z axis", 4),
    ("CCYLINDER", "Capsule", "A cylinder with round ends along the object's Z axis", 5),
    ("PLANE", "Plane", "Endless ground through the top of the mesh, facing the object's Z axis", 6),
    ("HULL", "Convex Hull", "The mesh as if shrink-wrapped, with its hollows filled", 7),
    ("MESH", "Mesh", "The exact triangles, hollows included. A dynamic solid uses its convex hull instead", 8),
)


def _edited(settings: Any, context: Context) -> None:
    # Having a callback is also what makes Blender report a script's edit to the handlers.
    solids.prepare(settings.id_data, context.scene)


def _setting(name: str, description: str, **details: Any) -> dict[str, Any]:
    """Arguments for a solid's setting. The simulation reads it once, so it cannot be keyframed."""
    common = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}, "update": _edited}
    return {"name": name, "description": description, **common, **details}


class BakeRecord(PropertyGroup):
    """What a bake replaced on an object, for Clear Bake."""

    is_baked: BoolProperty(name="Baked", description="The object plays keyframes that Bake wrote", options=set())
    action: PointerProperty(type=bpy.types.Action, name="Action", description="The action from before the bake")
    action_slot_handle: IntProperty(description="That action's slot")
    action_blend_type: StringProperty(description="How that action blended with the NLA")
    action_extrapolation: StringProperty(description="What that action did outside its range")
    action_influence: FloatProperty(description="That action's weight in the NLA")
    location: FloatVectorProperty(description="The location from before the bake")
    rotation_euler: FloatVectorProperty(description="The Euler rotation from before the bake")
    rotation_quaternion: FloatVectorProperty(size=4, description="The quaternion from before the bake")
    rotation_axis_angle: FloatVectorProperty(size=4, description="The axis and angle from before the bake")
    scale: FloatVectorProperty(description="The scale from before the bake")
    matrix_parent_inverse: FloatVectorProperty(
        size=(4, 4), subtype="MATRIX", description="The parent inverse from before the bake"
    )
    muted: CollectionProperty(type=PropertyGroup, description="The constraints and drivers that the bake muted")


class SolidSettings(PropertyGroup):
    enabled: BoolProperty(**_setting("Solid", "Take part in the BSDE simulation"))
    id: IntProperty(name="ID", description="The solid's place in the simulation's order", options={"HIDDEN"})
    motion: EnumProperty(**_setting("Motion", "What moves this solid", items=MOTIONS))
    # The panel edits `motion` through this, which stores nothing itself.
    motion_choice: EnumProperty(
        **_setting("Motion", "What moves this solid", items=MOTIONS, override=set()),
        get=lambda self: next(number for name, _, _, number in MOTIONS if name == self.motion),
        set=lambda self, choice: solids.set_motion(self, next(item[0] for item in MOTIONS if item[3] == choice)),
    )
    solid_type: EnumProperty(**_setting("Shape", "The shape that other solids collide with", items=SOLID_TYPES))

    density: FloatProperty(
        **_setting("Density", "Kilograms per cubic metre: cork 240, wood 700, water 1000, stone 2600, steel 7800"),
        default=1000.0,
        min=0.001,
        max=1e9,
        soft_min=1.0,
        soft_max=25_000.0,
        step=1000,
        precision=1,
    )
    mass: FloatProperty(
        **_setting("Mass", "A fixed mass, whatever the size. At zero the mass comes from the density and the volume"),
        unit="MASS",
        min=0.0,
        max=1e18,
        soft_max=1e6,
        step=100,
    )
    elastic: FloatProperty(
        **_setting("Elastic", "The share of its speed kept in a bounce. The values of both solids are multiplied"),
        default=solids.DYNAMIC_SURFACE["elastic"],
        subtype="FACTOR",
        min=0.0,
        max=1.0,
    )
    friction: FloatProperty(
        **_setting("Friction", "Grip: 0 slides for ever, 1 holds on a 45° slope. Both solids' values are multiplied"),
        default=solids.DYNAMIC_SURFACE["friction"],
        subtype="FACTOR",
        min=0.0,
        max=10.0,
        soft_max=1.0,
    )

    velocity: FloatVectorProperty(
        **_setting("Velocity", "How fast the solid travels on the first frame, along the world's axes"),
        subtype="VELOCITY",
        unit="VELOCITY",
        min=-1e6,
        max=1e6,
        soft_min=-100.0,
        soft_max=100.0,
        step=10,
    )
    angular_velocity: FloatVectorProperty(
        **_setting("Spin", "How far the solid turns per second on the first frame, about the world's axes"),
        subtype="XYZ",
        unit="ROTATION",
        min=-1e4,
        max=1e4,
        soft_min=-100.0,
        soft_max=100.0,
        step=1000,
    )

    nospin: BoolProperty(**_setting("No Spin", "The solid slides and falls but never turns"))
    nomove: BoolProperty(**_setting("No Move", "Pushes and gravity do not move the solid, though it can still turn"))
    nogravity: BoolProperty(**_setting("No Gravity", "The solid floats until something hits it"))
    nonsolid: BoolProperty(
        **_setting("Non-Solid", "The solid is pushed by others but pushes nothing, like light debris")
    )
    hidden: BoolProperty(**_setting("Sit Out", "Leave the solid out of the simulation but keep its settings"))

    bake: PointerProperty(type=BakeRecord)


def _duration(name: str, description: str, **details: Any) -> dict[str, Any]:
    common = {"subtype": "TIME_ABSOLUTE", "unit": "TIME_ABSOLUTE", "precision": 4, "step": 0.1, "options": set()}
    return {"name": name, "description": description, **common, **details}


class WorldSettings(PropertyGroup):
    format_version: IntProperty(description="The layout of these settings; 0 before any solid", options={"HIDDEN"})
    last_id: IntProperty(description="The highest ID given to a solid", options={"HIDDEN"})

    time_scale: FloatProperty(
        name="Speed",
        description="Simulated seconds per second of animation. Below 1 is slow motion",
        default=1.0,
        min=0.001,
        max=100.0,
        soft_max=4.0,
        options=set(),
    )
    max_step: FloatProperty(
        **_duration("Max Step", "The longest step of the simulation. Shorter is more exact and slower"),
        default=1 / 60,
        min=1e-4,
        max=0.1,
    )
    min_step: FloatProperty(
        **_duration("Min Step", "The shortest step that the engine may choose for hard cases"),
        default=1e-4,
        min=1e-6,
        max=0.1,
    )
    max_frame: FloatProperty(
        **_duration("Max Frame", "The most time simulated in one frame. A longer frame plays in slow motion"),
        default=60.0,
        min=1e-3,
        max=3600.0,
    )
    threads: IntProperty(
        name="Threads",
        description="Processor threads to simulate on; 0 uses all. The result is the same on any number",
        min=0,
        max=256,
        options=set(),
    )


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((BakeRecord, SolidSettings, WorldSettings))


def register() -> None:
    _register_classes()
    bpy.types.Object.bsde = PointerProperty(type=SolidSettings, name="BSDE Solid", override={"LIBRARY_OVERRIDABLE"})
    bpy.types.Scene.bsde = PointerProperty(type=WorldSettings, name="BSDE World")


def unregister() -> None:
    del bpy.types.Scene.bsde
    del bpy.types.Object.bsde
    _unregister_classes()
