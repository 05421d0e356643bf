"""What an armature and its bones store. Every later release must read these names and enum numbers."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import Object, PoseBone, PropertyGroup

from ..props import keyable, record, setting
from .copies import SHARE, host_edited

ROLES = (
    ("RAGDOLL", "Ragdoll", "A limb that falls, and meets all solids", 0),
    ("CHAIN", "Chain", "Swings after the animation, as hair or a tail does", 1),
    ("COLLIDER", "Collider", "Follows the animation, and keeps the chains out", 2),
)
JOINTS = (
    ("BALL", "Ball", "Bends, leans and twists, as a hip does", 0),
    ("HINGE", "Hinge", "Only bends, as a knee does", 1),
    ("FREE", "Free", "Nothing holds it to its parent", 2),
)
SHAPES = (
    ("SKIN", "Skin", "The hull of the vertices that it moves, or a capsule if there are none", 0),
    ("CAPSULE", "Capsule", "A cylinder with round ends", 1),
)
# The operators offer these too.
MUSCLE: dict[str, Any] = {
    "name": "Muscle",
    "description": "How strongly joints turn towards the animated pose. At 0 they are limp",
    **SHARE,
}
DAMPING: dict[str, Any] = {
    "name": "Damping",
    "description": "How soon it stops swinging against its parent. At 1 it returns without swinging",
    "default": 0.3,
    **SHARE,
}
INFLUENCE = "How much of the simulation is shown. At 0 the animation plays; key it to fall and to get up again"


def _range(name: str, description: str, degrees: float) -> Any:
    return FloatVectorProperty(
        **setting(name, f"{description}: the least and the most, from the rest pose"),
        size=2,
        unit="ROTATION",
        default=(-math.radians(degrees), math.radians(degrees)),
        min=-math.pi,
        max=math.pi,
        step=100,
    )


def _size(name: str, description: str) -> Any:
    text = f"{description}, before the armature's scale. At zero it is found"
    return FloatProperty(**setting(name, text), unit="LENGTH", min=0.0, max=1e6, step=1)


class SkeletonSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Bones", "Simulate this armature's bones", update=host_edited))
    made_solid: BoolProperty(**record("The object is a solid only for the sake of its bones"))
    paused: StringProperty(**record("The IK constraints that playback has muted"))
    muscle: FloatProperty(**keyable(**MUSCLE))
    influence: FloatProperty(**keyable("Influence", INFLUENCE, **SHARE), default=1.0)


class BoneSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Body", "This bone is a body. Otherwise it goes with the nearest body above it"))
    role: EnumProperty(**setting("Role", "What moves the bone", items=ROLES))
    joint: EnumProperty(**setting("Joint", "How it is held to the body above it", items=JOINTS))
    shape: EnumProperty(**setting("Shape", "What it collides as", items=SHAPES))
    radius: _size("Radius", "Half the width of its capsule")
    length: _size("Length", "How far it reaches from its head")
    axes: FloatVectorProperty(
        **setting("Axes", "Turns the joint against the bone. The limb lies along Y, and bends about X"), subtype="EULER"
    )
    bend: _range("Bend", "How far it turns about X", 30)
    lean: _range("Lean", "How far it turns sideways", 30)
    twist: _range("Twist", "How far it turns about its own length", 15)
    muscle: FloatProperty(**keyable(**MUSCLE))
    influence: FloatProperty(**keyable("Influence", INFLUENCE, **SHARE), default=1.0)
    damping: FloatProperty(**setting(**DAMPING))
    mass: FloatProperty(
        **setting("Mass", "At zero it comes from the armature's density, or is a share of its mass"),
        unit="MASS",
        min=0.0,
        max=1e18,
        soft_max=100.0,
    )
    has_weight: BoolProperty(
        **setting("Weight", "Gravity pulls the chain down. Off, it rests just as it is posed"), default=True
    )


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((SkeletonSettings, BoneSettings))


def register() -> None:
    _register_classes()
    Object.bsde_bones = PointerProperty(type=SkeletonSettings, name="BSDE Bones", override={"LIBRARY_OVERRIDABLE"})
    PoseBone.bsde = PointerProperty(type=BoneSettings, name="BSDE Bone", override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del PoseBone.bsde
    del Object.bsde_bones
    _unregister_classes()
