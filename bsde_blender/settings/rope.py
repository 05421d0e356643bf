"""What a curve stores as a rope. Every later release must read these names and enum numbers."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ..props import record, setting
from ..scene.tools import roping
from ..shot import limits
from .copies import host_edited

# The operator offers these too.
KIND: dict[str, Any] = {
    "name": "Kind",
    "description": "How it looks. Choosing one sets Stiffness, Density and Friction",
    "items": (
        ("ROPE", "Rope", "Three twisted strands, which hang limp", 0),
        ("CABLE", "Cable", "Smooth and springy, as a hose or a power cord is", 1),
        ("CHAIN", "Chain", "Steel links", 2),
    ),
}
SLACK: dict[str, Any] = {
    "name": "Slack",
    "description": "How much longer it is than the curve. At 0.1 it is a tenth longer, and hangs down",
    "min": 0.0,
    "max": 100.0,
    "soft_max": 1.0,
    "step": 1,
}


def _kind_edited(settings: Any, context: Context) -> None:
    roping.suit_kind(settings.id_data)
    host_edited(settings, context)


def _holder(name: str) -> Any:
    text = "The solid, armature or other object that this end is tied to. If empty, it goes with the curve's object"
    return PointerProperty(**setting(name, text), type=Object, poll=lambda self, obj: obj != self.id_data)


class RopeSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Rope", "Simulate this curve as a rope, cable or chain", update=host_edited))
    made_solid: BoolProperty(**record("The object is a solid only for the sake of its links"))
    kind: EnumProperty(**setting(**KIND, update=_kind_edited))
    radius: FloatProperty(
        **setting("Radius", "Half its thickness"), default=0.02, unit="LENGTH", min=1e-4, max=1e4, step=0.1, precision=3
    )
    links: IntProperty(
        **setting("Links", "How many rigid pieces each strand has. At zero, as many as suit its thickness"),
        min=0,
        max=limits.MOST_LINKS,
        soft_max=400,
    )
    stiffness: FloatProperty(
        **setting("Stiffness", "The length that can stick out before it droops. At zero it is limp"),
        unit="LENGTH",
        min=0.0,
        max=1e4,
        soft_max=10.0,
    )
    slack: FloatProperty(**setting(**SLACK))
    pin_start: BoolProperty(**setting("Tie Start", "Hold the curve's first point"))
    start_object: _holder("Start Tied To")
    start_bone: StringProperty(**setting("Bone", "The bone that the start is tied to"))
    pin_end: BoolProperty(**setting("Tie End", "Hold the curve's last point"))
    end_object: _holder("End Tied To")
    end_bone: StringProperty(**setting("Bone", "The bone that the end is tied to"))


def register() -> None:
    bpy.utils.register_class(RopeSettings)
    Object.bsde_rope = PointerProperty(type=RopeSettings, name="BSDE Rope", override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del Object.bsde_rope
    bpy.utils.unregister_class(RopeSettings)
