"""Blender's events, and the timer that finishes in the background what the interface would not wait for."""

import inspect
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene, ViewLayer

from ..data import display, helper_scene, hosts, presence, span, threads
from ..editing import midshot
from ..editing.mentions import script_mentions
from . import passes
from .edits import Edits, forget_graphs, note_evaluated
from .files import adopt_file, after_failed_save, after_save, before_save
from .live import Live

# Seconds between looks at a job that runs elsewhere.
POLL = 0.1
PROGRESS = 0.25

_edits: dict[int, Edits] = {}  # that are being evaluated, by the uid of the scene
_shown_early: set[int] = set()  # the uids of scenes whose frame has its poses already
_passes = passes.Passes()
_object_count = 0
_status_drawn: Any = None


def watched_layer(scene: Scene) -> ViewLayer:
    return bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]


def _lives(front: Scene) -> list[tuple[Scene, Live]]:
    """Of all that a scene shows. Where an object is in several, the front one has the last word."""
    return [(scene, Live.of(scene)) for scene in reversed(span.with_backgrounds(front))]


def _moved_objects(depsgraph: Depsgraph, edits: Edits) -> list[Object]:
    """With those that were edited in other ways, but without the many that may share a mesh with those."""
    updated = _updated_objects(depsgraph) if edits.are_any else []
    edited = set(edits.data(depsgraph) or updated) if updated else set()
    return [obj for obj in updated if obj.parent or obj in edited]


def _updated_objects(depsgraph: Depsgraph) -> list[Object]:
    originals = (update.id.original for update in depsgraph.updates)
    return [data for data in originals if isinstance(data, Object)]


def _expect(front: Scene, depsgraph: Depsgraph | None) -> tuple[Edits, list[Object] | None]:
    """The edits that Blender is about to evaluate, and the objects that they may be of, or None for any."""
    edits = _edits[front.session_uid] = Edits.pending(depsgraph)
    found = [live.expect(edits) for _, live in _lives(front)]
    return edits, None if None in found else [obj for own in found for obj in own]


@persistent
def before_frame(front: Scene, *_: Any) -> None:
    # After the frame is evaluated, a script's edit could not be told from what animation has moved.
    if Live.busy:
        return
    # Edits are left over if the last frame went to the depsgraph of a render or an exporter.
    depsgraph, is_own_pass = watched_layer(front).depsgraph, front.session_uid not in _edits
    edits, edited = _expect(front, depsgraph)
    _shown_early.discard(front.session_uid)
    if threads.on_main_thread() and Live.mid_shot.is_holding(watched_layer(front)):
        return
    if threads.on_main_thread():
        with Live.undisturbed():
            if edits.are_any:
                Live.mid_shot.before_frame(front, front.objects if edited is None else edited)
                Live.baked_edits.carry_all(front, edits.of_keys, edited)
            Live.baked_edits.carry_moves(front)
    if edits.may_recast:
        tidy()
    for scene, live in _lives(front):
        if edits.are_any or live.stale:
            live.keep_playback_last(scene, edited)
        live.show_presence(scene, front.frame_current_final)  # Only what is visible is evaluated.
        # Cloth takes its step when the frame is first evaluated, which is before `after_frame`.
        if live.is_felt and depsgraph and not (edits.are_any or live.stale):
            live.show(scene, front, depsgraph, wait=True)
    is_alone = len(front.view_layers) == 1 and not (front.background_set or _passes.is_rendering)
    if is_own_pass and is_alone and threads.on_main_thread() and Live.of(front).can_show_early(edits):
        Live.of(front).foresee(edits)
        if _show(front, depsgraph, _must_wait(inspect.currentframe())):
            _shown_early.add(front.session_uid)
        _edits[front.session_uid] = edits._replace(is_noted=True)


def _must_wait(handler: FrameType) -> bool:
    """The artist's own scrubbing and playing do not. A script would be further up the stack."""
    return bpy.app.background or handler.f_back is not None or bool(passes.viewport_render())


@persistent
def after_frame(front: Scene, depsgraph: Depsgraph) -> None:
    note_evaluated(depsgraph)
    if Live.busy:
        return
    if depsgraph != watched_layer(front).depsgraph:
        if depsgraph != depsgraph.view_layer.depsgraph:  # Otherwise it is another view layer of the same frame change.
            _show_elsewhere(front, depsgraph)
        return
    edits = _edits.pop(front.session_uid, Edits())
    Live.baked_edits.after_frame(front)
    for scene, live in _lives(front) if edits.are_any and not edits.is_noted else ():
        live.note_edits(scene, depsgraph, edits)
    if Live.mid_shot.is_holding(watched_layer(front)):
        Live.mid_shot.after_edit(front, watched_layer(front), _moved_objects(depsgraph, edits))
        schedule()
        return
    edited = edits.data(depsgraph)
    Live.mid_shot.after_frame(_updated_objects(depsgraph) if edited is None else edited, _objects_by_uid(front))
    if _passes.begins_in_viewport():
        check_whole(front)
    _watch_solids(front)
    is_shown = front.session_uid in _shown_early and not Live.of(front).stale
    if not (is_shown or _show(front, depsgraph, _must_wait(inspect.currentframe()))):
        schedule()


def _objects_by_uid(scene: Scene) -> Callable[[set[int]], list[Object]]:
    def find(uids: set[int]) -> list[Object]:
        found = Live.of(scene).cast(scene).among(uids)
        return found if len(found) == len(uids) else [obj for obj in scene.objects if obj.session_uid in uids]

    return find


def _watch_solids(scene: Scene) -> None:
    """While the objects are as Blender has evaluated them, and before playback gives them other offsets."""
    live = Live.of(scene)
    if scene.frame_current_final > span.first(scene):
        cast = live.cast(scene)
        Live.mid_shot.watch(cast.objects.values(), watched_layer(scene), cast is not live.watched)
        live.watched = cast


def _show_elsewhere(front: Scene, depsgraph: Depsgraph) -> None:
    """In the depsgraph of a render or an exporter."""
    if _passes.begins_in_own_graph(depsgraph, front.frame_current_final):
        check_whole(front)
    _show(front, depsgraph, wait=True)


def _show(front: Scene, depsgraph: Depsgraph, wait: bool) -> bool:
    done = True
    for scene, live in _lives(front):
        while not (is_shown := live.show(scene, front, depsgraph, wait)) and wait:
            pass  # An edit on another thread has cut the wait short.
        done &= is_shown
        live.show_presence(scene, front.frame_current_final)  # A behaviour may have hidden its solid.
    return done


@persistent
def before_edit(front: Scene, *_: Any) -> None:
    if not Live.busy and threads.on_main_thread():
        _expect(front, watched_layer(front).depsgraph)


@persistent
def after_edit(front: Scene, depsgraph: Depsgraph) -> None:
    note_evaluated(depsgraph)
    if Live.busy:
        return
    if depsgraph != depsgraph.view_layer.depsgraph:  # An exporter of a single frame
        if front.session_uid in Live.scenes and not _passes.is_rendering:
            check_whole(front)
            _show(front, depsgraph, wait=True)
        return
    edits = _edits.pop(front.session_uid, None)
    if edits is None or depsgraph != watched_layer(front).depsgraph:
        edits = Edits.of_kinds(depsgraph)
        for _, live in _lives(front):
            live.expect(edits)
    for scene, live in _lives(front):
        live.note_edits(scene, depsgraph, edits)
    updated = _updated_objects(depsgraph)
    with Live.undisturbed():
        Live.baked_edits.after_edit(front, updated, depsgraph.id_type_updated("ACTION"))
        Live.mid_shot.after_edit(front, watched_layer(front), _moved_objects(depsgraph, edits))
    tidy()
    if any(live.may_be_stale or live.simulation or live.has_timed_solids for _, live in _lives(front)):
        schedule()
    # An exporter of the current frame takes the viewport's poses without a word to us, and no timer runs in a script.
    is_under_way = any(
        live.may_be_stale and front.frame_current_final > span.first(scene) for scene, live in _lives(front)
    )
    if is_under_way and front == bpy.context.scene and script_mentions("export"):
        show_current(wait=True)


@persistent
def after_undo(*_: Any) -> None:
    forget_graphs()
    _edits.clear()
    for live in Live.scenes.values():
        live.invalidate_all()
    scene = bpy.context.scene
    with Live.undisturbed():
        Live.baked_edits.after_undo(scene)
        Live.mid_shot.after_undo(scene.objects, watched_layer(scene))
    schedule()


def check_whole(front: Scene) -> None:
    """Before something keeps the poses for good. Scripts can change much that Blender never reports."""

    def check() -> None:
        with Live.undisturbed():
            Live.baked_edits.carry_all(front, has_new_keys=True)
        for scene, live in _lives(front):
            live.invalidate_all()
            if scene.is_property_set("bsde") and scene.bsde.baked_inputs and live.refresh(scene):
                if problem := live.outdated_bake(scene):
                    print(f"BSDE: {problem}", flush=True)

    if any(scene.is_property_set("bsde") and scene.bsde.format_version for scene in span.with_backgrounds(front)):
        threads.hand_to_main(check)


@persistent
def before_render(front: Scene, *_: Any) -> None:
    _passes.is_rendering = True
    if not Live.busy:
        check_whole(front)


@persistent
def after_render(*_: Any) -> None:
    _passes.is_rendering = False


@persistent
def before_load(*_: Any) -> None:
    Live.forget_file()
    _edits.clear()
    forget_graphs()


@persistent
def after_load(*_: Any) -> None:
    before_load()
    display.keep_anchors(False)
    adopt_file()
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
        if display.has_anchor() and not display.is_in_use():
            display.remove_unused_anchors()
        _object_count = len(objects)


def show_current(wait: bool) -> bool:
    context, front = bpy.context, bpy.context.scene
    for scene, live in _lives(front):
        live.expect(Edits.pending(context.view_layer.depsgraph))
        live.keep_playback_last(scene, [])
        live.show_presence(scene, front.frame_current_final)
    depsgraph = context.evaluated_depsgraph_get()
    _watch_solids(front)
    with Live.undisturbed():
        done = _show(front, depsgraph, wait)
        context.view_layer.update()  # Or our own writes would come back as edits.
    Live.baked_edits.after_frame(front)
    return done


def schedule() -> None:
    if not bpy.app.background and threads.on_main_thread() and not bpy.app.timers.is_registered(catch_up):
        bpy.app.timers.register(catch_up, first_interval=POLL / 2, persistent=True)


def catch_up() -> float | None:
    if Live.busy or bpy.app.is_job_running("RENDER") or midshot.is_dragging():
        return POLL
    scene = bpy.context.scene
    Live.mid_shot.after_edit(scene, watched_layer(scene), [])  # Letting go of a drag is not always an update.
    helper_scene.sweep()
    # Reading the scene after every stroke would slow modelling; leaving the mode is an edit that brings us back.
    modelling = bpy.context.mode not in ("OBJECT", "POSE") and Live.of(bpy.context.scene).stale
    began = time.perf_counter()
    done = modelling or show_current(wait=False)
    redraw()
    if done and not bpy.app.timers.is_registered(follow_progress):
        bpy.app.timers.register(follow_progress)
    # The thread that simulates needs no help, and posing many solids on its way would leave no time for input.
    return None if done else 0.0 if Live.of(scene).stale else 2 * (time.perf_counter() - began)


def follow_progress() -> float | None:
    """A timer that shows the cache growing while the simulation runs ahead."""
    is_busy = False
    for _, live in _lives(bpy.context.scene):
        if simulation := not live.stale and live.simulation:
            is_busy |= simulation.cache.is_busy
            if simulation.reached >= simulation.shot.conditions.length:
                simulation.cache.store()
    redraw()
    return PROGRESS if is_busy else None


def redraw() -> None:
    global _status_drawn
    status = Live.of(bpy.context.scene).activity, Live.mid_shot.notice
    status_changed, _status_drawn = status != _status_drawn, status
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("PROPERTIES", "DOPESHEET_EDITOR"):
                area.tag_redraw()
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type == "UI" and region.active_panel_category == "BSDE":
                    region.tag_redraw()
        if status_changed and all(op.bl_idname.startswith("BSDE_OT") for op in window.modal_operators):
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)  # The one way to redraw the bar; it would wipe a tool's hints.


HANDLERS = (
    ("frame_change_pre", before_frame),
    ("frame_change_post", after_frame),
    ("depsgraph_update_pre", before_edit),
    ("depsgraph_update_post", after_edit),
    ("render_init", before_render),
    ("render_complete", after_render),
    ("render_cancel", after_render),
    ("undo_post", after_undo),
    ("redo_post", after_undo),
    ("save_pre", before_save),
    ("save_post", after_save),
    ("save_post_fail", after_failed_save),
    ("load_pre", before_load),
    ("load_post", after_load),
)


def register() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    if not bpy.app.background:
        bpy.app.timers.register(adopt_file)  # The file cannot be read while an add-on is being enabled.
        bpy.app.timers.register(threads.serve, persistent=True)
    schedule()


def unregister() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    for timer in filter(bpy.app.timers.is_registered, (catch_up, follow_progress, adopt_file, threads.serve)):
        bpy.app.timers.unregister(timer)
    display.reset(bpy.data.objects)
    display.keep_anchors(True)
    presence.reveal(bpy.data.objects)
    before_load()
