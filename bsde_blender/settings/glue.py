"""What glue stores in the .blend. Every later release must read these names."""

from typing import Any, cast

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ..props import keyable, setting
from ..scene.reports.bonds import Bond
from ..scene.session import scripting

# The operator offers these too.
STRENGTH: dict[str, Any] = {
    "name": "Strength",
    "description": "The stress at which a bond cracks, in pascals: mortar 500,000, concrete 3 million",
    "default": 5e5,
    "min": 0.0,
    "max": 1e12,
    "step": 1e6,
    "precision": 0,
}
GAP: dict[str, Any] = {
    "name": "Gap",
    "description": "Pieces this close together count as touching. At zero it follows from their size",
    "unit": "LENGTH",
    "min": 0.0,
    "max": 1e4,
    "soft_max": 0.5,
    "step": 0.1,
    "precision": 4,
}
GROUND: dict[str, Any] = {
    "name": "Stick to Ground",
    "description": "Also bond the pieces to any static or animated solid that they touch",
    "default": True,
}


class Membership(PropertyGroup):
    glue: PointerProperty(**setting("Glue", "A glue that holds this solid"), type=Object)


class GlueSettings(PropertyGroup):
    enabled: BoolProperty(**setting("Glue", "This object holds the settings of a glue"))
    strength: FloatProperty(**keyable(**STRENGTH))
    gap: FloatProperty(**setting(**GAP))
    use_ground: BoolProperty(**setting(**GROUND))
    member_of: CollectionProperty(
        type=Membership, description="The glues that hold this solid", override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )

    def bonds(self) -> list[Bond]:
        """This glue's bonds, each with the frame on which it breaks, if it does in the scene's range."""
        glue = cast(Object, self.id_data)
        return scripting.bonds_of(scripting.home_of(glue), glue)


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((Membership, GlueSettings))


def register() -> None:
    _register_classes()
    Object.bsde_glue = PointerProperty(type=GlueSettings, name="BSDE Glue", override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    del Object.bsde_glue
    _unregister_classes()
