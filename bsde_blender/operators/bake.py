"""Bake and Clear Bake."""

import time

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator

from ..scene import baking, handlers
from ..scene.compiling import kernels
from ..scene.live import PATIENCE, Live
from .solids import chosen


def _in_object_mode(operator: type[Operator], context: Context) -> bool:
    operator.poll_message_set("Switch to Object Mode")
    return context.mode in ("OBJECT", "POSE") and not Live.busy


class BSDE_OT_bake(Operator):
    """Turn the simulation into keyframes that play without the add-on. Esc cancels"""

    bl_idname = "bsde.bake"
    bl_label = "Bake to Keyframes"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return _in_object_mode(cls, context)

    def execute(self, context: Context) -> set:
        try:
            return self._succeed(baking.bake(context.scene))
        except baking.BakeError as error:
            return self._fail(error)

    def invoke(self, context: Context, event: Event) -> set:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = baking.bake_in_steps(context.scene)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set:
        """Takes every event, so that nothing is edited under the bake."""
        result = {"RUNNING_MODAL"}
        try:
            if event.type == "ESC":
                self.report({"INFO"}, "Bake cancelled")
                result = {"CANCELLED"}
            elif event.type == "TIMER":
                self._work(context)
        except StopIteration as end:
            result = self._succeed(end.value)
        except baking.BakeError as error:
            result = self._fail(error)
        except BaseException:
            self.cancel(context)
            raise
        if "RUNNING_MODAL" not in result:
            self.cancel(context)
        handlers.redraw()
        return result

    def cancel(self, context: Context) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        Live.of(context.scene).activity = None
        handlers.schedule()

    def _work(self, context: Context) -> None:
        deadline = time.perf_counter() + PATIENCE
        progress = next(self._steps)
        while kernels.loaded and time.perf_counter() < deadline:
            progress = next(self._steps)
        Live.of(context.scene).activity = ("Baking (Esc cancels)", progress)

    def _succeed(self, outcome: baking.Outcome) -> set:
        self.report({"INFO"}, str(outcome))
        for problem in outcome.problems:
            self.report({"WARNING"}, problem)
        return {"FINISHED"}

    def _fail(self, error: baking.BakeError) -> set:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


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
        return _in_object_mode(cls, context)

    def execute(self, context: Context) -> set:
        try:
            count = baking.clear(context.scene, chosen(context) if self.selected_only else context.scene.objects)
        except baking.BakeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Cleared the bake of {count} solid{'s' * (count != 1)}")
        handlers.show_current(wait=bpy.app.background)
        return {"FINISHED"}


CLASSES = (BSDE_OT_bake, BSDE_OT_clear_bake)
