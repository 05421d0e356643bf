"""What the body of a vehicle stores. Every later release must read these names and enum numbers."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ..props import keyable, setting
from ..scene.tools import driving
from .copies import SHARE

FRONT, REAR = ("FRONT", "Front", "The front wheels", 1), ("REAR", "Rear", "The rear wheels", 2)
# The operator offers these too.
THROTTLE: dict[str, Any] = {
    "name": "Throttle",
    "description": "The share of its top speed that it drives towards. Below zero it reverses, and at zero it coasts",
    **SHARE,
    "min": -1.0,
}
FLIPPED: dict[str, Any] = {"name": "Turn Round", "description": "Take its other end as the front"}


class WheelSettings(PropertyGroup):
    object: PointerProperty(**setting("Wheel", "A dynamic solid"), type=Object, poll=lambda self, x: x != self.id_data)


class VehicleSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Vehicle", "This solid rides on its wheels"))
    wheels: CollectionProperty(type=WheelSettings, name="Wheels", override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})
    throttle: FloatProperty(**keyable(**THROTTLE))
    brake: FloatProperty(**keyable("Brake", "At 1 it stops as hard as a road car can"), **SHARE)
    steering: FloatProperty(
        **keyable("Steering", "The angle of the wheels that steer. Above zero it turns left"),
        subtype="ANGLE",
        min=-math.radians(80),
        max=math.radians(80),
        soft_min=-math.radians(40),
        soft_max=math.radians(40),
    )
    path: PointerProperty(
        **setting("Follow Curve", "It steers along this curve, and slows for its bends and its end"),
        type=Object,
        poll=lambda self, obj: obj.type == "CURVE",
    )
    top_speed: FloatProperty(
        **keyable("Top Speed", "Its speed at full throttle"), default=driving.TOP_SPEED, unit="VELOCITY", min=0, max=1e4
    )
    acceleration: FloatProperty(
        **setting("Acceleration", "How fast it gains speed on level ground, if its tyres grip"),
        default=5.0,
        unit="ACCELERATION",
        min=0.0,
        max=1e4,
    )
    frequency: FloatProperty(
        **setting("Ride", "How often a second it bobs on its springs: a limousine 1, a sports car 2"),
        default=driving.FREQUENCY,
        min=0.2,
        max=100.0,
        soft_max=10.0,
    )
    damping: FloatProperty(
        **setting("Damping", "At 0 it bobs for ever; at 1 it returns without bobbing", **SHARE), default=0.4
    )
    driven: EnumProperty(
        **setting("Driven", "The wheels that the engine turns", items=(("ALL", "All", "All wheels", 0), FRONT, REAR))
    )
    steered: EnumProperty(
        **setting("Steered", "The wheels that steer", items=(FRONT, REAR, ("NONE", "None", "It goes straight on", 3)))
    )
    is_flipped: BoolProperty(**setting(**FLIPPED))
    holds: BoolProperty(**keyable("Handbrake", "Once it stands with no throttle, it stays put"), default=True)
    is_steady: BoolProperty(
        **keyable("Keep Grip", "At speed it steers no harder than it can without skidding or tipping"), default=True
    )


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((WheelSettings, VehicleSettings))


def register() -> None:
    _register_classes()
    Object.bsde_vehicle = PointerProperty(type=VehicleSettings, name="BSDE Vehicle", override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del Object.bsde_vehicle
    _unregister_classes()
