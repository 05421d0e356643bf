"""Blender's events, and the timer that finishes in the background what the interface would not wait for."""

import inspect
import sys
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils import Matrix

from .. import solids
from ..compiling import EXTENSION, kernels
from ..copies import hosts
from ..inputs import stage
from ..live import Live, activity
from . import display, gestures, presence, threads

# The kinds of data whose edits can change a shot. The scene's own settings are compared on every frame instead.
SHOT_DATA: Any = ("OBJECT", "COLLECTION", "ACTION", "MESH", "CURVE", "META", "KEY", "NODETREE", "TEXTURE", "ARMATURE")
# Seconds between looks at a job that runs elsewhere.
POLL = 0.1

_edited_before_frame: dict[int, bool] = {}
_offsets_while_saving: dict[int, Matrix] = {}
_concealed_while_saving: dict[int, tuple[bool, ...]] = {}
_object_count = 0
_status_drawn: tuple[str, float] | None = None


def watched_layer(scene: Scene) -> ViewLayer:
    return bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]


def _selected(scene: Scene) -> Iterable[Object]:
    return filter(None, watched_layer(scene).objects.selected)  # A removed object lingers as None.


def _has_edits(depsgraph: Depsgraph | None) -> bool:
    return depsgraph is None or any(map(depsgraph.id_type_updated, SHOT_DATA))


def _is_running(operator_prefix: str) -> bool:
    windows = bpy.context.window_manager.windows
    return any(op.bl_idname.startswith(operator_prefix) for window in windows for op in window.modal_operators)


@persistent
def before_frame(scene: Scene, *_: Any) -> None:
    # After the frame is evaluated, a script's edit could not be told from what animation has moved.
    if not Live.busy:
        edited = _edited_before_frame[scene.session_uid] = _has_edits(watched_layer(scene).depsgraph)
        live = Live.of(scene)
        tidy()
        with threads.writing(scene):
            if edited or live.stale:
                display.keep_last(scene.objects)
            live.show_presence(scene, edited or live.stale)  # Blender evaluates only what is visible.


@persistent
def after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if Live.busy:
        return
    live = Live.of(scene)
    watched = depsgraph == watched_layer(scene).depsgraph
    edited = watched and _edited_before_frame.pop(scene.session_uid, True)
    if edited:
        live.note_edits(scene, depsgraph, edited_data=True)
    elif not watched and depsgraph == depsgraph.view_layer.depsgraph:
        return  # Another view layer of the same frame change.
    # Renders and exporters have their own depsgraph, and a script is further up the stack.
    here = inspect.currentframe()
    by_hand = watched and not bpy.app.background and here is not None and here.f_back is None
    with threads.writing(scene):
        if not live.show(scene, depsgraph, wait=not by_hand or _is_running("RENDER_OT_opengl")):
            schedule()
        live.show_presence(scene)  # A behaviour may have hidden its solid.
    if watched and live.simulation:
        live.gestures.remember(_selected(scene), edited)


@persistent
def after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if not Live.busy and depsgraph.mode == "VIEWPORT":
        live = Live.of(scene)
        live.note_edits(scene, depsgraph, _has_edits(depsgraph))
        tidy()
        if live.simulation:
            live.gestures.after_edit(scene, _selected(scene))
        if live.stale or live.simulation or live.has_timed_solids:
            schedule()


@persistent
def after_undo(*_: Any) -> None:
    for live in Live.scenes.values():
        live.doubt_everything()
    scene = bpy.context.scene
    Live.of(scene).gestures.after_undo(scene, _selected(scene))
    schedule()


@persistent
def before_save(*_: Any) -> None:
    """The file holds the start poses, so it opens properly without the add-on."""
    stage.sweep()
    for scene in bpy.data.scenes:
        solids.in_order(scene)  # Once the file is closed, a copy cannot be told from its original.
        solids.joints_in_order(scene)
    for obj in bpy.data.objects:
        solids.prepare_override(obj)
    for obj in [obj for obj in bpy.data.objects if obj.is_property_set("bsde_copies")]:
        hosts.prepare(obj)  # A duplicate gets helper data of its own.
    hosts.remove_unused()
    display.keep_anchors(True)
    _concealed_while_saving.update(presence.reveal(bpy.data.objects))
    _offsets_while_saving.update(display.reset(bpy.data.objects))


@persistent
def after_save(*_: Any) -> None:
    display.restore(bpy.data.objects, _offsets_while_saving)
    _offsets_while_saving.clear()
    display.keep_anchors(False)
    presence.restore(bpy.data.objects, _concealed_while_saving)
    _concealed_while_saving.clear()


@persistent
def before_load(*_: Any) -> None:
    Live.scenes.clear()
    Live.last_shown = None


@persistent
def after_load(*_: Any) -> None:
    before_load()
    display.keep_anchors(False)
    if bpy.app.background:
        show_current(wait=True)
    schedule()


def tidy() -> None:
    """Remove the helper data of solids that were deleted."""
    global _object_count
    objects = bpy.data.objects
    if threads.on_main_thread() and len(objects) != _object_count and not bpy.app.is_job_running("RENDER"):
        if len(objects) < _object_count:
            hosts.remove_unused()
        if display.has_anchor() and not any(display.CONSTRAINT in obj.constraints for obj in objects):
            display.remove_unused_anchors()
        _object_count = len(objects)


def show_current(wait: bool) -> bool:
    context, live = bpy.context, Live.of(bpy.context.scene)
    display.keep_last(context.scene.objects)
    live.show_presence(context.scene, live.stale)
    depsgraph = context.evaluated_depsgraph_get()
    with Live.undisturbed():
        done = live.show(context.scene, depsgraph, wait)
        live.show_presence(context.scene)
        context.view_layer.update()  # Or our own writes would come back as edits.
    live.gestures.remember(_selected(context.scene))
    return done


def schedule() -> None:
    if not bpy.app.background and threads.on_main_thread() and not bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.register(catch_up, first_interval=POLL / 2, persistent=True)


def catch_up() -> float | None:
    if Live.busy or bpy.app.is_job_running("RENDER") or gestures.is_dragging():
        return POLL
    scene = bpy.context.scene
    Live.of(scene).gestures.after_pause(scene, _selected(scene))
    stage.sweep()
    compiled = kernels.compile_in_background()
    # Reading the scene after every stroke would slow modelling; leaving the mode is an edit that brings us back.
    modelling = bpy.context.mode not in ("OBJECT", "POSE") and Live.of(bpy.context.scene).stale
    done = modelling or show_current(wait=False)
    redraw()
    if kernels.error or (compiled and done):
        return None
    return 0.0 if kernels.loaded and not Live.of(bpy.context.scene).cutting else POLL


def redraw() -> None:
    global _status_drawn
    status = activity(bpy.context.scene)
    status_changed, _status_drawn = status != _status_drawn, status
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("PROPERTIES", "DOPESHEET_EDITOR"):
                area.tag_redraw()
        if status_changed and all(op.bl_idname.startswith("BSDE_OT") for op in window.modal_operators):
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)  # The one way to redraw the bar; it would wipe a tool's hints.


HANDLERS = (
    ("frame_change_pre", before_frame),
    ("frame_change_post", after_frame),
    ("depsgraph_update_post", after_edit),
    ("undo_post", after_undo),
    ("redo_post", after_undo),
    ("save_pre", before_save),
    ("save_post", after_save),
    ("save_post_fail", after_save),
    ("load_pre", before_load),
    ("load_post", after_load),
)


def register() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    schedule()


def unregister() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.unregister(catch_up)
    kernels.cancel()
    if pieces := sys.modules.get(f"{EXTENSION}.engine.geometry.pieces"):
        pieces.cancel()
    display.reset(bpy.data.objects)
    display.keep_anchors(True)
    presence.reveal(bpy.data.objects)
    before_load()
