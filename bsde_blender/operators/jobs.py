"""Long work that shows its progress and that Esc cancels."""

import time
from collections.abc import Generator
from typing import Any

import bpy
from bpy.types import Context, Event, Operator

from ..scene.session import handlers
from ..scene.session.live import TIME_SLICE, Live
from ..scene.tools.baking import BakeError


class Job(Operator):
    """Subclasses give `steps`, which yields progress from 0 to 1, and `finish`, which gets what that returns."""

    doing: str
    _timer: Any = None

    def steps(self, context: Context) -> Generator[float, None, Any]:
        raise NotImplementedError

    def finish(self, context: Context, outcome: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set:
        self._steps = self.steps(context)
        while not (result := self._advance(context)):
            pass
        return result

    def invoke(self, context: Context, event: Event) -> set:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = self.steps(context)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set:
        """Takes every event, so that nothing is edited under the job."""
        result: set | None = {"CANCELLED"}
        try:
            if event.type == "ESC":
                self.report({"INFO"}, f"{self.bl_label} cancelled")
            else:
                result = self._work(context) if event.type == "TIMER" else None
        finally:
            if result:
                self.cancel(context)
        handlers.redraw()
        return result or {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if not self._timer:  # Blender also calls this when a file browser is closed.
            return
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        Live.of(context.scene).activity = None
        handlers.schedule()

    def _work(self, context: Context) -> set | None:
        deadline = time.perf_counter() + TIME_SLICE
        while not (result := self._advance(context)) and time.perf_counter() < deadline:
            pass
        if not result:
            Live.of(context.scene).activity = (f"{self.doing} (Esc cancels)", self._progress)
        return result

    def _advance(self, context: Context) -> set | None:
        """The operator's result, once there is one."""
        try:
            self._progress = next(self._steps)
        except StopIteration as end:
            self.finish(context, end.value)
            return {"FINISHED"}
        except BakeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return None
