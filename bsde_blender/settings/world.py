"""What a scene stores in the .blend. Every later release must read these names."""

from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ..props import FRAMES
from ..scene.data import behaviours
from ..scene.reports.events import Event
from ..scene.session import scripting


class EventRecord(PropertyGroup):
    """An event of the simulation that was baked."""

    kind: StringProperty(description="BEGIN, END or BREAK")
    frame: FloatProperty(description="When it happens")
    ids: IntVectorProperty(size=2, description="The trigger and what touches it, or the joint and its solid")
    numbers: IntVectorProperty(size=2, description="Which copy of each it is, from 1; 0 for the object itself")
    point: FloatVectorProperty(description="Where it happens")
    impulse: FloatProperty(description="How hard, in newton seconds")


class MarkerRecord(PropertyGroup):
    """A timeline marker that Events to Markers made, and will replace unless the artist has changed it."""

    frame: IntProperty(description="Where it was put")


def _duration(name: str, description: str, **details: Any) -> dict[str, Any]:
    common = {"subtype": "TIME_ABSOLUTE", "unit": "TIME_ABSOLUTE", "precision": 4, "step": 0.1, "options": set()}
    return {"name": name, "description": description, **common, **details}


class WorldSettings(PropertyGroup):
    format_version: IntProperty(description="The layout of these settings; 0 before any solid", options={"HIDDEN"})
    last_id: IntProperty(description="The highest ID given to a solid or joint", options={"HIDDEN"})
    baked_events: CollectionProperty(type=EventRecord, description="The events of the last bake")
    last_baked_id: IntProperty(description="The highest ID when those were stored", options={"HIDDEN"})
    baked_inputs: StringProperty(description="Digests of what the last bake was made from", options={"HIDDEN"})
    markers: CollectionProperty(type=MarkerRecord, description="The markers made from events")
    show_absent: BoolProperty(
        name="Show Absent",
        description="Show solids in the viewport before they appear and after they expire, so that you can edit them",
        options=set(),
        update=lambda self, context: None,  # so that Blender reports the edit
    )

    frame_start: IntProperty(
        name="Simulation Start",
        description="The frame on which the simulation begins, whatever range is played or rendered",
        default=1,
        options=set(),
        update=lambda self, context: None,
        **FRAMES,
    )
    pinned_frame: IntProperty(description="The scene's Start when it was taken for frame_start", options={"HIDDEN"})
    time_scale: FloatProperty(
        name="Speed",
        description="Simulated seconds per second of animation. Below 1 is slow motion",
        default=1.0,
        min=0.001,
        max=100.0,
        soft_max=4.0,
    )
    seed: IntProperty(
        name="Seed",
        description="Each number gives another plausible outcome of the same set-up. At 0 nothing is left to chance",
        min=0,
        options=set(),
        update=lambda self, context: None,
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
        description="Most threads to simulate on; 0 takes as many as pay. The result is the same on any number",
        min=0,
        max=256,
        options=set(),
    )

    cache_limit: IntProperty(
        name="Cache Limit",
        description="Megabytes of memory for poses and checkpoints. Beyond this the earliest frames are dropped, and "
        "simulated again when you go back to them",
        default=2048,
        min=1,
        max=2**20,
        soft_min=64,
        soft_max=2**16,
        options=set(),
    )

    disk_limit: IntProperty(
        name="Disk Limit",
        description="Megabytes for recordings in the folder bsde_cache beside the saved file, which spare simulating "
        "when it is opened again. 0 neither writes nor reads any",
        default=4096,
        min=0,
        max=2**24,
        soft_max=2**16,
        options=set(),
    )

    register_behaviour = staticmethod(behaviours.register)
    unregister_behaviour = staticmethod(behaviours.unregister)

    def events(self) -> list[Event]:
        """Every touch of a trigger and every breaking joint up to the scene's End, in order of time."""
        return scripting.all_events(cast(bpy.types.Scene, self.id_data))

    def simulate_until_rest(self, min_time: float = 0.0, max_time: float = 30.0) -> Any:
        """Go to the first frame after `min_time` on which all sleeps, or to `max_time`. End moves there if need be."""
        from ..scene.tools import resting

        return resting.simulate_until_rest(cast(bpy.types.Scene, self.id_data), min_time, max_time)

    def problems(self) -> list[str]:
        """What the panel would warn of, in the frames simulated so far. That includes a bake that is out of date."""
        return scripting.problems(cast(bpy.types.Scene, self.id_data))


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((EventRecord, MarkerRecord, WorldSettings))


def register() -> None:
    _register_classes()
    bpy.types.Scene.bsde = PointerProperty(type=WorldSettings, name="BSDE World")


def unregister() -> None:
    del bpy.types.Scene.bsde
    _unregister_classes()
