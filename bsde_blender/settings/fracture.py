"""What an object stores about its fracture. Every later release must read these names and enum numbers."""

import math
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Material, Object, PropertyGroup

from ..engine.bonds.materials import MATERIALS
from ..props import keyable, record, setting
from ..scene.session import scripting
from ..shot import limits
from .copies import host_edited

# The operator offers these too.
MATERIAL: dict[str, Any] = {
    "name": "Material",
    "description": "How it breaks. Choosing one sets Strength, Density, Friction and Elastic",
    "items": (
        ("CONCRETE", "Concrete", "Crumbles into rough chunks", 0),
        ("STONE", "Stone", "Splits into a few large chunks and many small ones", 1),
        ("GLASS", "Glass", "Cracks in spokes and rings", 2),
        ("CERAMIC", "Ceramic", "Shatters into curved plates", 3),
        ("WOOD", "Wood", "Bends, and tears into splinters along its length", 4),
    ),
}
COUNT: dict[str, Any] = {
    "name": "Count",
    "description": "About how many shards it is cut into",
    "default": 200,
    "min": 1,
    "max": limits.MOST_SHARDS,
    "soft_max": 5000,
}
# Friction and Elastic.
SURFACES = {
    "CONCRETE": (0.7, 0.15),
    "STONE": (0.6, 0.25),
    "GLASS": (0.4, 0.6),
    "CERAMIC": (0.45, 0.45),
    "WOOD": (0.5, 0.35),
}
FOCI = (
    ("HIT", "Hit", "Where it is first going to be hit", 0),
    ("OBJECT", "Object", "Around another object, such as an empty", 1),
    ("NONE", "Nowhere", "The shards are even all over", 2),
)
STICKING = (
    ("AUTO", "Auto", "A heavy structure is stuck to what it stands on, and anything to a frame that holds it", 0),
    ("ALWAYS", "Always", "It is stuck to every static or animated solid that it touches", 1),
    ("NEVER", "Never", "It only rests on the ground", 2),
)


def _material_edited(settings: Any, context: Context) -> None:
    material = MATERIALS[settings.material]
    settings.strength, settings.bend, settings.hold = material.strength / 1e6, material.bend, material.hold
    solid = settings.id_data.bsde
    solid.density, (solid.friction, solid.elastic) = material.density, SURFACES[settings.material]


def _switched(settings: Any, context: Context) -> None:
    if settings.enabled and not settings.is_property_set("strength"):
        _material_edited(settings, context)
    host_edited(settings, context)


class FractureSettings(PropertyGroup):
    enabled: BoolProperty(
        **setting("Fracture", "Let this object break into shards. Its mesh stays as it is", update=_switched)
    )
    made_solid: BoolProperty(**record("The object is a solid only for the sake of its shards"))
    material: EnumProperty(**setting(**MATERIAL, update=_material_edited))
    count: IntProperty(**setting(**COUNT))
    seed: IntProperty(**setting("Seed", "Another number gives other shards"), min=0)
    strength: FloatProperty(
        **keyable("Strength", "The stress of pulling or bending at which it cracks, in megapascals"),
        default=MATERIALS["CONCRETE"].strength / 1e6,
        min=0.0,
        max=1e6,
        soft_max=200.0,
        step=10,
        precision=2,
    )
    bend: FloatProperty(
        **setting(
            "Bend", "How far a crack opens before it tears, as with wood or reinforcement. At zero it is brittle"
        ),
        subtype="ANGLE",
        min=0.0,
        max=math.pi / 2,
    )
    hold: FloatProperty(
        **setting("Hold", "The share of its strength in bending that a crack keeps until it tears"),
        default=MATERIALS["CONCRETE"].hold,
        min=0.0,
        max=100.0,
        soft_max=3.0,
    )
    weak_group: StringProperty(**setting("Weaken", "A vertex group. It cracks more easily where the weight is high"))
    focus: EnumProperty(**setting("Finest At", "Where the shards are smallest"), items=FOCI)
    focus_object: PointerProperty(**setting("Object", "The shards are smallest around its origin"), type=Object)
    stick: EnumProperty(
        **setting("Stick to Ground", "Whether it is bonded to the colliders that it touches"), items=STICKING
    )
    inner_material: PointerProperty(
        **setting("Inside", "The material of the faces that cracks lay bare. Without one, they get the preset's"),
        type=Material,
    )

    def states(self, frame: float | None = None) -> Any:
        """The place, volume and fragment of every shard on `frame`, or on the current one."""
        host = cast(Object, self.id_data)
        return scripting.shard_states(scripting.home_of(host), host, frame)


def register() -> None:
    bpy.utils.register_class(FractureSettings)
    Object.bsde_fracture = PointerProperty(
        type=FractureSettings, name="BSDE Fracture", override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del Object.bsde_fracture
    bpy.utils.unregister_class(FractureSettings)
