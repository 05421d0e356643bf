"""Draw a sketch in the viewport, and redraw it as the simulation brings what it lacks."""

from collections.abc import Callable
from typing import Any, cast
from weakref import WeakKeyDictionary

import bpy
import gpu
from bpy.types import Context
from mathutils import Matrix

from ..scene.data import solids
from ..scene.session.live import Live
from ..scene.simulation import Simulation
from . import redraw
from .sketch import Lines, Sketch

COLORS = {
    "scenery": (0.75, 0.75, 0.75, 0.8),
    "animated": (0.85, 0.45, 1.0, 1.0),
    "dynamic": (0.3, 1.0, 0.35, 1.0),
    "asleep": (0.15, 0.5, 1.0, 1.0),
    "center": (1.0, 0.9, 0.1, 1.0),
    "x": (1.0, 0.25, 0.3, 1.0),
    "y": (0.55, 0.9, 0.1, 1.0),
    "z": (0.2, 0.55, 1.0, 1.0),
    "limit": (1.0, 0.6, 0.1, 1.0),
    "needle": (1.0, 1.0, 1.0, 1.0),
    "contact": (1.0, 0.2, 0.15, 1.0),
    "bond": (0.1, 0.9, 0.6, 1.0),
    "broken": (1.0, 0.15, 0.15, 0.6),
    "path": (0.1, 0.9, 1.0, 1.0),
    "guess": (0.1, 0.9, 1.0, 0.5),
}
HIDDEN_BY_OBJECTS = {"scenery", "animated", "dynamic", "asleep"}  # The rest lies inside solids, so it is drawn on top.
# A shape can lie inside its mesh, so hidden lines show faintly, unless there are so many that they would be a haze.
HIDDEN, MOST_SEEN_THROUGH = 0.2, 10_000
WIDTH = 1.5  # pixels
NEARER = 0.998  # Outlines are moved this far towards the eye, or they would flicker on the faces that they lie on.
POLL = 0.05  # s


class Painter:
    """Keeps each overlay on the graphics card until the frame changes, so that turning the view costs nothing."""

    def __init__(self, simulation: Simulation) -> None:
        self.sketch = Sketch(simulation)
        self._batches: dict[str, tuple[Any, dict[str, Any]]] = {}

    def batches(self, context: Context, simulation: Simulation) -> list[tuple[str, Any]]:
        tools, sketch, elapsed = context.scene.bsde_tools, self.sketch, _shown(context, simulation)
        sleep, uid, recording = tools.show_sleeping, _launched(context, simulation), simulation.recording
        joint = None if tools.show_joints else _edited_joint(context)
        overlays: dict[str, tuple[Any, Any, Callable[[], Lines]]] = {
            "scenery": (tools.show_shapes, None, lambda: {"scenery": sketch.scenery}),
            "shapes": (
                tools.show_shapes or sleep,
                (elapsed, tools.show_shapes, sleep),
                lambda: sketch.shapes(simulation, elapsed, sleep, tools.show_shapes),
            ),
            "bonds": (tools.show_bonds, (elapsed, recording.is_begun), lambda: sketch.bonds(simulation, elapsed)),
            "contacts": (tools.show_contacts, int(elapsed), lambda: sketch.contacts(simulation, int(elapsed))),
            "centers": (tools.show_centers, elapsed, lambda: sketch.centers(simulation, elapsed)),
            "joints": (tools.show_joints or joint, (elapsed, joint), lambda: sketch.joints(simulation, elapsed, joint)),
            "path": (uid, (uid, min(simulation.reached, sketch.path_end())), lambda: sketch.path(simulation, uid)),
        }
        found: list[tuple[str, Any]] = []
        for name, (is_shown, key, make) in overlays.items():
            if is_shown:
                if name not in self._batches or self._batches[name][0] != key:
                    self._batches[name] = key, {role: _batch(lines) for role, lines in make().items() if len(lines)}
                found += self._batches[name][1].items()
        return found


_painters: "WeakKeyDictionary[Simulation, Painter]" = WeakKeyDictionary()


def draw(context: Context) -> None:
    live, tools = Live.of(context.scene), context.scene.bsde_tools
    simulation = live.simulation
    others = tools.show_shapes or tools.show_centers or tools.show_joints or tools.show_bonds
    others = others or tools.show_contacts or tools.show_sleeping
    if not (others or _edited_joint(context) or _launched(context, simulation)):
        return
    if _is_behind(context) or _lacks_frames(context, simulation):
        _schedule()
    if _is_there(context, simulation):
        _paint(context, _painter(simulation).batches(context, simulation))


def stop() -> None:
    _painters.clear()
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)


def _painter(simulation: Simulation) -> Painter:
    if simulation not in _painters:
        _painters[simulation] = Painter(simulation)
    return _painters[simulation]


def _shown(context: Context, simulation: Simulation) -> float:
    return simulation.time_of(context.scene.frame_current_final)


def _is_there(context: Context, simulation: Simulation) -> bool:
    return simulation.recording.history.first <= _shown(context, simulation) <= simulation.reached


def _is_behind(context: Context) -> bool:
    """Whether playback itself has yet to catch up with an edit or the playhead."""
    live = Live.of(context.scene)
    return bool(live.stale or (live.simulation and not _is_there(context, live.simulation)))


def _edited_joint(context: Context) -> int:
    """The uid of the active joint, or 0. It is drawn unasked, since nothing else shows where a rope runs."""
    obj = context.view_layer.objects.active
    return obj.session_uid if obj and solids.is_joint(obj) and obj.select_get() else 0


def _launched(context: Context, simulation: Simulation) -> int:
    """The uid of the solid whose path is wanted, or 0."""
    obj = context.view_layer.objects.active
    if not (context.scene.bsde_tools.show_path and obj and solids.is_solid(obj) and obj.select_get()):
        return 0
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    return obj.session_uid if any(obj.bsde.velocity) and obj.session_uid in simulation.rows and not is_playing else 0


def _lacks_frames(context: Context, simulation: Simulation) -> bool:
    """That are being simulated."""
    recording, end = simulation.recording, _painter(simulation).sketch.path_end()
    lacks_path = _launched(context, simulation) and recording.reached < end
    return simulation.cache.is_busy and bool(lacks_path or not recording.is_begun)


def _schedule() -> None:
    if not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=POLL)


def _catch_up() -> float | None:
    if Live.busy or bpy.app.is_job_running("RENDER") or _is_behind(bpy.context):
        return POLL
    redraw()  # which asks again if it must
    return None


def _batch(lines: Any) -> tuple[Any, int]:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="pos", comp_type="F32", len=3, fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, 2 * len(lines))
    buffer.attr_fill("pos", lines.reshape(-1, 3))
    return gpu.types.GPUBatch(type="LINES", buf=buffer), len(lines)


def _paint(context: Context, batches: list[tuple[str, Any]]) -> None:
    shader, view = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR"), context.region_data
    closer = Matrix.Translation((0, 0, (1 - NEARER) * view.view_distance))
    with gpu.matrix.push_pop():  # type: ignore[attr-defined]
        gpu.matrix.load_matrix((Matrix.Scale(NEARER, 4) if view.is_perspective else closer) @ view.view_matrix)
        gpu.state.blend_set("ALPHA")
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", WIDTH * context.preferences.system.ui_scale)
        for role, (batch, count) in batches:
            *color, alpha = COLORS[role]
            passes = [("LESS_EQUAL", 1.0), ("GREATER", HIDDEN)][: 1 + (count <= MOST_SEEN_THROUGH)]
            for test, strength in passes if role in HIDDEN_BY_OBJECTS else [("NONE", 1.0)]:
                gpu.state.depth_test_set(cast(Any, test))
                shader.uniform_float("color", (*color, alpha * strength))
                batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
