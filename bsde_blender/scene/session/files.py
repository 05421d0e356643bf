"""What a file needs before and after it is saved, and when an older one is opened."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..bake import actions, staleness
from ..data import display, helper_scene, hosts, presence, solids
from .live import Live

_offsets_while_saving: display.Removed = {}
_concealed_while_saving: dict[int, tuple[bool, ...]] = {}


@persistent
def before_save(*_arguments: Any) -> None:
    """The file holds the start poses, so it opens properly without the add-on."""
    helper_scene.sweep()
    with Live.undisturbed():
        Live.baked_edits.carry_all(bpy.context.scene, has_new_keys=True)
    for scene in bpy.data.scenes:
        solids.in_order(scene, scene.objects)  # Once the file is closed, a copy cannot be told from its original.
        solids.joints_in_order(scene, scene.objects)
        if scene.is_property_set("bsde") and scene.bsde.baked_inputs and scene.is_editable:
            changed, gone, _ = staleness.changed_objects(scene)
            staleness.note_verdict(scene, bool(changed or gone))
    for obj in bpy.data.objects:
        solids.prepare_override(obj)
    for obj in list(filter(hosts.may_host, bpy.data.objects)):
        hosts.prepare(obj)  # A duplicate gets helper data of its own.
    hosts.remove_unused()
    display.keep_anchors(True)
    _concealed_while_saving.update(presence.reveal(bpy.data.objects))
    _offsets_while_saving.update(display.reset(bpy.data.objects))


@persistent
def after_save(path: str, *_: Any) -> None:
    after_failed_save()
    for scene in bpy.data.scenes:
        if live := Live.scenes.get(scene.session_uid):
            is_current = live.simulation and not live.stale
            live.keeping.after_save(scene, live.simulation.cache if is_current else None, path)


@persistent
def after_failed_save(*_: Any) -> None:
    display.restore(bpy.data.objects, _offsets_while_saving)
    _offsets_while_saving.clear()
    display.keep_anchors(False)
    presence.restore(bpy.data.objects, _concealed_while_saving)
    _concealed_while_saving.clear()


def adopt_file() -> None:
    """Give a file of release 0.2 or earlier what later ones store. This precedes a command line's change of range."""
    for obj in filter(solids.is_baked, bpy.data.objects):
        actions.adopt(obj)
    for scene in [scene for scene in bpy.data.scenes if scene.is_property_set("bsde") and scene.bsde.format_version]:
        is_baked = any(solids.is_baked(obj) or hosts.is_baked(obj) for obj in solids.in_order(scene, scene.objects))
        if is_baked and not scene.bsde.baked_inputs:
            staleness.note(scene)
            scene.bsde.last_baked_id = scene.bsde.last_id
        staleness.adopt(scene)
        if scene.bsde.format_version < solids.FORMAT_VERSION and not scene.library:
            scene.bsde.format_version = solids.FORMAT_VERSION
    Live.baked_edits.watch(bpy.context.scene)
