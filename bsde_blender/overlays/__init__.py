"""Viewport overlays. What they draw is imported only once one has something to show."""

import sys
from typing import Any

import bpy

from ..scene.session.live import Live

_handle: Any = None


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _draw() -> None:
    context = bpy.context
    # A render steps the engine on its own thread.
    if context.space_data.overlay.show_overlays and not (Live.busy or bpy.app.is_job_running("RENDER")):
        if Live.of(context.scene).simulation:
            from . import painter

            painter.draw(context)


def register() -> None:
    global _handle
    _handle = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handle, "WINDOW")
    if painter := sys.modules.get(f"{__name__}.painter"):
        painter.stop()
