"""Drag a solid with the mouse while the shot plays."""

from typing import Any

import bpy
from bpy.types import Context, Event, Object, Operator
from bpy_extras import view3d_utils
from mathutils import Vector

from ..scene.data import span
from ..scene.session.live import Live
from .solids import select_only

HELD = 24  # frames, for a hand that is added without the mouse


class BSDE_OT_grab(Operator):
    """Drag solids with the mouse while the shot plays. Each pull is stored as an empty with keys that you can edit"""

    bl_idname = "bsde.grab"
    bl_label = "Grab"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT" and not Live.busy

    def execute(self, context: Context) -> set:
        """Holds the active solid where it is for a second. A script then keys the new empty."""
        from ..scene.tools import grabbing

        if not context.object:
            self.report({"ERROR"}, "Select the solid to grab")
        elif hand := self._take_hold(context, context.object, None, "ERROR"):
            grabbing.let_go(hand, hand.bsde.appear_frame + HELD)
            select_only(context, [hand])
            return {"FINISHED"}
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set:
        render = context.scene.render
        self._hand: Object | None = None
        self._has_pulled = False
        self._timer = context.window_manager.event_timer_add(render.fps_base / render.fps, window=context.window)
        self._ticked = 0.0
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("HAND")
        context.workspace.status_text_set("Drag a solid to pull it     Space plays     Esc or right click ends")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set:
        if self._hand:
            self._drag(context, event)
        elif event.type in ("ESC", "RIGHTMOUSE", "RET") and event.value == "PRESS":
            self.cancel(context)
            return {"FINISHED"} if self._has_pulled else {"CANCELLED"}
        elif not (event.type == "LEFTMOUSE" and event.value == "PRESS" and self._press(context, event)):
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)

    def _take_hold(self, context: Context, obj: Object, point: Vector | None, level: Any) -> Object | None:
        from ..scene.tools import grabbing

        collection = context.collection if context.collection.is_editable else context.scene.collection
        try:
            return grabbing.take_hold(context.scene, obj, point, collection)
        except ValueError as error:
            self.report({level}, str(error))
            return None

    def _press(self, context: Context, event: Event) -> bool:
        """Whether it is on a viewport, and not on one of its panels."""
        regions = [
            x for area in context.screen.areas if area.type == "VIEW_3D" for x in area.regions if _is_over(x, event)
        ]
        if [region.type for region in regions] != ["WINDOW"] or event.alt or context.mode != "OBJECT":
            return False
        self._region = regions[0]
        view = self._region, self._region.data, self._pointer(event)
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        is_hit, self._point, _, _, obj, _ = context.scene.ray_cast(context.evaluated_depsgraph_get(), *ray)
        if hand := is_hit and self._take_hold(context, obj.original, self._point, "WARNING"):
            self._hand, self._offset = hand, hand.location - self._point
            if context.screen.is_animation_playing:  # Playback would skip frames, and each needs its key first.
                bpy.ops.screen.animation_cancel(restore_frame=False)
        return True

    def _drag(self, context: Context, event: Event) -> None:
        from ..scene.tools import grabbing

        scene, hand, is_over = context.scene, self._hand, context.scene.frame_current >= span.last(context.scene)
        if event.type == "TIMER" and self._timer.time_duration > self._ticked and not is_over:
            self._ticked = self._timer.time_duration
            place = view3d_utils.region_2d_to_location_3d(
                self._region, self._region.data, self._pointer(event), self._point
            )
            grabbing.pull(hand, scene.frame_current + grabbing.LEAD, place + self._offset)
            scene.frame_set(scene.frame_current + 1)
        elif event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self._hand = None
            grabbing.remove(hand)
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._hand, self._has_pulled = None, True
            grabbing.let_go(hand, scene.frame_current + 1)
            bpy.ops.ed.undo_push(message="Grab")
            if not is_over:  # so that a throw is seen to fly
                bpy.ops.screen.animation_play()

    def _pointer(self, event: Event) -> tuple[int, int]:
        return event.mouse_x - self._region.x, event.mouse_y - self._region.y


def _is_over(region: Any, event: Event) -> bool:
    return (
        min(region.width, region.height) > 1
        and 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    )


CLASSES = (BSDE_OT_grab,)
