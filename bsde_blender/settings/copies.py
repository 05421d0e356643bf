"""What an object stores about its copies. Every later release must read these names and enum numbers."""

import math
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty
from bpy.types import Context, PropertyGroup

from ..props import keyable, record, setting
from ..scene.data import display, hosts, sizing, solids
from ..scene.session import scripting

MODES = (
    ("INSTANCES", "Instances", "Each instance that this object shows becomes a solid", 0),
    ("EMITTER", "Emitter", "Release copies of an object or a collection over time", 1),
)
FRAMES = {"min": -1048574, "max": 1048574}
SHARE = {"subtype": "FACTOR", "min": 0.0, "max": 1.0}


def host_edited(settings: Any, context: Context) -> None:
    obj = settings.id_data
    if settings.enabled and not obj.bsde.enabled and not settings.made_solid:
        settings.made_solid = obj.bsde.enabled = True
    elif settings.made_solid and not settings.enabled:
        settings.made_solid = obj.bsde.enabled = False
    solids.prepare(obj, context.scene)
    hosts.prepare(obj)
    if not settings.enabled:
        hosts.remove_unused()
        display.remove_unused_anchors()


def _flow_edited(settings: Any, context: Context) -> None:
    if sizing.is_fitted(settings.id_data):
        sizing.fit(settings.id_data, context.scene)
    host_edited(settings, context)


def _flow(name: str, description: str, **details: Any) -> dict[str, Any]:
    """A setting that decides how much room an emitter needs."""
    return setting(name, description, update=_flow_edited, **details)


def _setting(name: str, description: str, **details: Any) -> dict[str, Any]:
    return setting(name, description, update=host_edited, **details)


def _keyable(name: str, description: str, **details: Any) -> dict[str, Any]:
    return keyable(name, description, update=host_edited, **details)


class CopiesSettings(PropertyGroup):
    enabled: BoolProperty(**_setting("Copies", "Simulate this object's instances, or the copies that it emits"))
    made_solid: BoolProperty(**record("The object is a solid only for the sake of its copies"))
    fitted_radius: FloatProperty(**record("The radius that an emitter was last given to suit its Count"))
    mode: EnumProperty(**_setting("Mode", "Where the copies come from", items=MODES))
    split_nested: BoolProperty(
        **_setting("Split Nested", "Instances inside an instance move apart. Off, they hold together as one solid"),
        default=True,
    )

    source: PointerProperty(
        **_flow("Object", "The object to release copies of"),
        type=bpy.types.Object,
        poll=lambda self, obj: obj != self.id_data,
    )
    collection: PointerProperty(
        **_flow("Collection", "Each copy is one of this collection's objects, picked at random"),
        type=bpy.types.Collection,
    )
    count: IntProperty(**_flow("Count", "How many copies to release"), default=100, min=0, soft_max=50_000)
    frame_start: IntProperty(**_flow("Frame Start", "When the first copy is released"), default=1, **FRAMES)
    frame_end: IntProperty(
        **_flow("End", "When the last copy is released, if there has been room for all"), default=100, **FRAMES
    )
    seed: IntProperty(**_setting("Seed", "Another number gives other places, turns and sizes"), min=0)
    size: FloatProperty(
        **_flow("Scale", "The size of a copy against its original"), default=1.0, min=1e-4, max=1e4, soft_max=10.0
    )
    size_random: FloatProperty(
        **_setting("Smaller By", "Each copy is up to this much smaller, at random", **SHARE | {"max": 0.9})
    )
    use_random_rotation: BoolProperty(
        **_setting("Random Turn", "Turn each copy at random. Off, it is turned as the emitter is"), default=True
    )
    velocity: FloatVectorProperty(
        **keyable("Velocity", "How fast a copy leaves, along the emitter's own axes", update=_flow_edited),
        subtype="VELOCITY",
        unit="VELOCITY",
        min=-1e6,
        max=1e6,
        soft_min=-100.0,
        soft_max=100.0,
        step=10,
    )
    spread: FloatProperty(
        **_keyable("Spread", "How far a copy's direction may stray from the velocity's"),
        subtype="ANGLE",
        min=0.0,
        max=math.pi,
    )
    speed_random: FloatProperty(**_keyable("Slower By", "Each copy leaves up to this much slower, at random", **SHARE))
    spin: FloatProperty(
        **_keyable("Spin", "How far a copy turns per second, about a random axis"),
        unit="ROTATION",
        min=0.0,
        max=1e4,
        soft_max=100.0,
        step=1000,
    )
    inherit: FloatProperty(
        **_keyable("Inherit", "The share of a moving emitter's velocity that a copy keeps", **SHARE),
        default=1.0,
    )
    show_emitter: BoolProperty(**_setting("Render Emitter", "Show the emitter's own mesh in renders"), default=True)

    def states(self, frame: float | None = None) -> Any:
        """The place and motion of every copy on `frame`, or on the current one."""
        host = cast(bpy.types.Object, self.id_data)
        return scripting.copy_states(scripting.home_of(host), host, frame)


def register() -> None:
    bpy.utils.register_class(CopiesSettings)
    bpy.types.Object.bsde_copies = PointerProperty(
        type=CopiesSettings, name="BSDE Copies", override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del bpy.types.Object.bsde_copies
    bpy.utils.unregister_class(CopiesSettings)
