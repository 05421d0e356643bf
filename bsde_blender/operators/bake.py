"""Bake and Clear Bake."""

from collections.abc import Generator

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Operator

from ..scene.data import span
from ..scene.session import handlers
from ..scene.session.keeping import MEGABYTE
from ..scene.session.live import Live
from ..scene.tools import baking
from ..simulation import folder
from .jobs import Job
from .solids import chosen


def in_object_mode(operator: type[Operator], context: Context) -> bool:
    operator.poll_message_set("Switch to Object Mode")
    return context.mode in ("OBJECT", "POSE") and not Live.busy


class BSDE_OT_bake(Job):
    """Turn the simulation into keyframes that play without the add-on. Esc cancels"""

    bl_idname = "bsde.bake"
    bl_label = "Bake to Keyframes"
    bl_options = {"UNDO"}
    doing = "Baking"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return in_object_mode(cls, context)

    def steps(self, context: Context) -> Generator[float, None, baking.Outcome]:
        return baking.bake_in_steps(context.scene)

    def finish(self, context: Context, outcome: baking.Outcome) -> None:
        self.report({"INFO"}, str(outcome))
        for problem in (*outcome.problems, *outcome.notes):
            self.report({"WARNING"}, problem)


class BSDE_OT_clear_bake(Operator):
    """Remove the baked keyframes, bringing back the start poses and any earlier animation"""

    bl_idname = "bsde.clear_bake"
    bl_label = "Clear Bake"
    bl_options = {"REGISTER", "UNDO"}

    selected_only: BoolProperty(
        name="Selected Only", description="Leave the keyframes of other solids as they are", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return in_object_mode(cls, context)

    def execute(self, context: Context) -> set:
        everything = [obj for scene in span.with_backgrounds(context.scene) for obj in scene.objects]
        try:
            count, notes = baking.clear(context.scene, chosen(context) if self.selected_only else everything)
        except baking.BakeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Cleared the bake of {count} solid{'s' * (count != 1)}")
        for note in notes:
            self.report({"WARNING"}, note)
        handlers.show_current(wait=bpy.app.background)
        return {"FINISHED"}


class BSDE_OT_clear_disk(Operator):
    """Delete all recordings in the folder beside this file, also those of other files. That costs only time"""

    bl_idname = "bsde.clear_disk_cache"
    bl_label = "Clear Disk Cache"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The file has not been saved")
        return bool(bpy.data.filepath)

    def execute(self, context: Context) -> set:
        for live in Live.scenes.values():
            if live.simulation:
                live.simulation.cache.clear_shelf()
        try:
            freed = folder.clear(folder.beside(bpy.data.filepath))
        except OSError as error:
            self.report({"ERROR"}, f"Cannot delete {error.filename!r}: {error.strerror}")
            return {"CANCELLED"}
        self.report({"INFO"}, f"Freed {freed / MEGABYTE:,.0f} MB")
        return {"FINISHED"}


class BSDE_OT_match_start(Operator):
    """Begin the simulation on the scene's Start"""

    bl_idname = "bsde.match_start"
    bl_label = "Match Scene Start"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set:
        context.scene.bsde.frame_start = context.scene.frame_start
        return {"FINISHED"}


CLASSES = (BSDE_OT_bake, BSDE_OT_match_start, BSDE_OT_clear_bake, BSDE_OT_clear_disk)
