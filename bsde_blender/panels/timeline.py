"""A strip under the ruler of the timeline that shows which frames are cached."""

from typing import Any

import bpy

from ..scene.session.live import Live

# Pixels at a resolution scale of one. The foot is taken by markers, the scroll bar and Blender's own caches.
RULER, HEIGHT = 23, 4
RANGE, CACHED, STOPPED = (0.2, 0.75, 0.7, 0.2), (0.2, 0.75, 0.7, 0.9), (0.9, 0.25, 0.2, 0.9)

_handles: list[Any] = []


def draw() -> None:
    context = bpy.context
    simulation = Live.of(context.scene).simulation
    if not (simulation and simulation.moving) or bpy.app.is_job_running("RENDER"):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader, scale = gpu.shader.from_builtin("UNIFORM_COLOR"), context.preferences.system.ui_scale
    low, high = (context.region.height - depth * scale for depth in (RULER + HEIGHT, RULER))
    view: Any = context.region.view2d
    whole = simulation.shot.conditions.first_frame, simulation.shot.conditions.last_frame
    gpu.state.blend_set("ALPHA")
    for span, colour in ((whole, RANGE), (simulation.cached_frames, STOPPED if simulation.failure else CACHED)):
        left, right = (view.view_to_region(frame, 0, clip=False)[0] for frame in span)
        shader.uniform_float("color", colour)
        corners = [(left, low), (right, low), (left, high), (right, high)]
        batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)
    gpu.state.blend_set("NONE")


def register() -> None:
    _handles.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
