"""Fracture the selected objects."""

from collections.abc import Generator
from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object

from ..scene.data import hosts, solids
from ..scene.session.live import Live
from ..scene.tools.baking import BakeError
from ..settings.fracture import COUNT, MATERIAL
from .jobs import Job
from .solids import chosen

# What the operator may change, in the order in which it is put back.
CHANGED = (
    *(("bsde_fracture", name) for name in ("enabled", "material", "count", "stick", "strength", "bend", "hold")),
    *(("bsde", name) for name in ("enabled", "motion", "density", "elastic", "friction")),
)


class BSDE_OT_fracture(Job):
    """Let the selected objects break into shards where they are hit or overloaded. Their meshes stay as they are"""

    bl_idname = "bsde.fracture"
    bl_label = "Fracture"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Cutting"

    material: EnumProperty(**MATERIAL)
    count: IntProperty(**COUNT)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a mesh, text or curve, in Object Mode")
        is_any = any(obj.type in hosts.BREAKABLE_TYPES for obj in chosen(context))
        return context.mode == "OBJECT" and is_any and not Live.busy

    def steps(self, context: Context) -> Generator[float, None, list[Object]]:
        objects = sorted((x for x in chosen(context) if x.type in hosts.BREAKABLE_TYPES), key=lambda x: x.session_uid)
        for obj in objects:
            _check(obj)
        before = [(getattr(obj, group), name) for obj in objects for group, name in CHANGED]
        values: list[Any] = [(getattr(own, name), own.is_property_set(name)) for own, name in before]
        live = Live.of(context.scene)
        try:
            for obj in objects:
                self._set_up(obj)
            with Live.undisturbed():
                context.view_layer.update()
            live.invalidate_all()
            while not live.refresh(context.scene, wait=False):
                yield live.activity[1] if live.activity else 0.0
        except GeneratorExit:
            for (own, name), (value, was_set) in zip(before, values, strict=True):
                setattr(own, name, value)
                if not was_set:
                    own.property_unset(name)
            live.invalidate_all()
            raise
        return objects

    def _set_up(self, obj: Object) -> None:
        settings = obj.bsde_fracture
        if solids.is_solid(obj) and obj.bsde.motion == "STATIC":  # It was meant to stay where it is.
            settings.stick = "ALWAYS"
        if not solids.has_keyed(obj, "motion"):
            solids.set_motion(obj.bsde, "DYNAMIC")
        obj.bsde.enabled = True
        settings.material, settings.count, settings.enabled = self.material, self.count, True

    def finish(self, context: Context, objects: list[Object]) -> None:
        simulation, uids = Live.of(context.scene).simulation, {obj.session_uid for obj in objects}
        for problem in simulation.problems if simulation else ():
            if problem.uid in uids:
                self.report({"WARNING"}, str(problem))
        counts = [len(own) for uid, own in (simulation.copies if simulation else {}).items() if uid in uids]
        if sum(counts) > len(counts):
            self.report({"INFO"}, f"Cut into {sum(counts):,} shards")


def _check(obj: Object) -> None:
    if solids.is_baked(obj) or hosts.is_baked(obj):
        raise BakeError(f"{obj.name!r} is baked; clear the bake first")
    if hosts.has_copies(obj):
        raise BakeError(f"{obj.name!r} stands for its copies, which cannot be fractured")
    if whole := solids.whole_of(obj):
        raise BakeError(f"{obj.name!r} is part of {whole.name!r}; untick Include Children there first")
    if solids.is_solid(obj) and obj.bsde.fluid:
        raise BakeError(f"{obj.name!r} is a fluid, which cannot be fractured")


CLASSES = (BSDE_OT_fracture,)
