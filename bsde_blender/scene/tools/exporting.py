"""Export Simulation: Blender's own exporters, given what they can carry, and the options that carry motion.

They follow objects and bones, live or baked. For all else, a stand-in is made for as long as the export takes.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from bpy.types import LayerCollection, NodeTree, Object, Scene

from ...shot.steps import Steps
from ..bake import real
from ..bake.filming import ObjectFilm, StrandFilm
from ..data import curves, hosts, influences, lines, presence, solids
from ..session import handlers
from ..session.live import Live
from . import baking
from .baking import BakeError
from .realizing import film


class Format(NamedTuple):
    name: str
    operator: str
    options: dict[str, Any]
    is_cache: bool = False  # It can hold any change of a mesh, and not only a rigid or a skinned one.


DEFORMERS = ("OCEAN", "WAVE", "CLOTH", "SOFT_BODY", "MESH_CACHE", "MESH_SEQUENCE_CACHE")
GLTF = {
    **dict.fromkeys(
        ("use_active_scene", "export_apply", "export_cameras", "export_lights", "export_frame_range"), True
    ),
    "export_animation_mode": "SCENE",
    "export_anim_scene_split_object": False,
}
FBX = dict.fromkeys(("bake_anim_use_all_actions", "bake_anim_use_nla_strips", "add_leaf_bones"), False)
USD = Format("USD", "wm.usd_export", {"export_animation": True, "selected_objects_only": True}, is_cache=True)
FORMATS = {
    ".glb": Format("glTF", "export_scene.gltf", GLTF | {"export_format": "GLB"}),
    ".gltf": Format("glTF", "export_scene.gltf", GLTF | {"export_format": "GLTF_SEPARATE"}),
    ".fbx": Format("FBX", "export_scene.fbx", FBX | {"bake_anim_simplify_factor": 0.0}),
    ".abc": Format("Alembic", "wm.alembic_export", {"as_background_job": False, "selected": True}, is_cache=True),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), USD),
}


def format_of(path: Path) -> Format:
    """Raises BakeError if that cannot be written there."""
    if not (found := FORMATS.get(path.suffix.lower())):
        raise BakeError(f"Cannot write {path.name!r}: its name must end in one of {', '.join(FORMATS)}")
    group, name = found.operator.split(".")
    if name not in dir(getattr(bpy.ops, group)):
        cause = "it was built without one" if group == "wm" else "enable its add-on in the Preferences"
        raise BakeError(f"Cannot write {path.name!r}: this Blender has no {found.name} exporter; {cause}")
    try:
        is_new = not path.exists()
        path.open("ab").close()
        if is_new:
            path.unlink()
    except OSError as error:
        raise BakeError(f"Cannot write {str(path)!r}: {error.strerror}") from error
    return found


def export(scene: Scene, path: Path, selected: list[Object] | None) -> Steps[list[str]]:
    """All that renders, or what is selected of that. Returns what to tell the artist."""
    chosen, live = format_of(path), Live.of(scene)
    handlers.check_whole(scene)
    objects, notes = _rendered(scene, selected), []
    if not objects:
        raise BakeError("There is nothing to export")
    thrown = [obj for obj in objects if obj.data and obj.data in (scene.bsde_tools.debris, scene.bsde_tools.impacts)]
    if not chosen.is_cache:
        waving = [obj for obj in objects if any(each.type in DEFORMERS for each in obj.modifiers)]
        notes += [f"{obj.name!r} keeps one shape, because {chosen.name} cannot hold its modifier" for obj in waving]
        objects = [obj for obj in objects if obj not in thrown]
        notes += [f"{obj.name!r} is left out, because {chosen.name} has no particles" for obj in thrown]
    with ExitStack() as cleanup:
        stage = real.Stage(scene, bpy.data.collections.new(scene.name), shrinks=True)
        # In a file that has no action, the glTF exporter looks for no motion.
        stage.made += [stage.collection, bpy.data.actions.new(scene.name)]
        cleanup.callback(_clear_away, stage)
        _expose(scene, objects, cleanup)
        try:
            stand_ins = yield from _stand_in(stage, objects)
        except ValueError as error:
            raise BakeError(f"Nothing was exported: {error}") from error
        notes += map(str, [*live.problems, *filter(None, [live.outdated_bake(scene)])])
        for obj in [obj for obj in objects if obj not in stand_ins]:
            stage.collection.objects.link(obj)
        for original, stand_in in [pair for pair in stand_ins.items() if pair[1] and pair[0].is_editable]:
            cleanup.callback(_swap_names, original, stand_in)
            _swap_names(original, stand_in)
        if chosen.is_cache:
            _select(scene, set(stage.collection.objects), cleanup)
        cleanup.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        _write(scene, chosen, path, stage.collection.name)
    return notes


def _expose(scene: Scene, objects: list[Object], cleanup: ExitStack) -> None:
    """Exporters take what the viewport has evaluated, and that of USD sees no motion without animation data."""
    timed = presence.timetable(scene, objects)
    for obj in [obj for obj in objects if obj.is_editable]:
        if obj.hide_viewport and not (obj.session_uid in timed or _has_keyed_hiding(obj)):
            cleanup.callback(setattr, obj, "hide_viewport", True)
            obj.hide_viewport = False
        if solids.has_bones(obj) and not obj.animation_data:
            cleanup.callback(obj.animation_data_clear)
            obj.animation_data_create()


def _stand_in(stage: real.Stage, objects: list[Object]) -> Steps[dict[Object, Object | None]]:
    """Returns the objects that are replaced, each with its one stand-in if it has just one."""
    scene, trees = stage.scene, dict[Object, NodeTree]()
    yield from Live.of(scene).simulate_in_steps(scene)
    if (simulation := Live.of(scene).simulation) and simulation.failure:
        raise ValueError(str(simulation.failure))
    timed, films = presence.timetable(scene, objects), list[StrandFilm | ObjectFilm]()
    for obj in objects:
        if lines.has_line(obj) or (hosts.has_links(obj) and (hosts.is_live(obj) or hosts.is_baked(obj))):
            films.append(StrandFilm(stage, obj))
        elif (obj.session_uid in timed or _has_keyed_hiding(obj) or _is_on_scaled_bone(obj)) and obj.type != "ARMATURE":
            films.append(ObjectFilm(stage, obj))
    yield from film(stage, films)
    with Live.undisturbed():
        if (simulation := Live.of(scene).simulation) and simulation.reading.instances:
            yield from baking.key_copies(scene, simulation, trees)
        trees |= {obj: hosts.tree_of(obj) for obj in filter(hosts.is_baked, objects)}
        scene.collection.children.link(stage.collection)
        replaced = {each.original: each.make() for each in films}
        for host in [obj for obj in objects if obj in trees and obj not in replaced]:
            yield from real.make_copies(stage, host, trees[host])
            replaced[host] = None
    return replaced


def _rendered(scene: Scene, selected: list[Object] | None) -> list[Object]:
    """On some frame. Joints, glue, fields and explosions are left out, unless they are seen or carry something."""
    enabled = set(_objects_in(handlers.watched_layer(scene).layer_collection))
    if selected is not None:
        own = {*selected, *(child for obj in selected for child in obj.children_recursive)}
        enabled &= own | {obj.find_armature() for obj in own}
    parents = {obj.parent for obj in enabled}
    return [
        obj for obj in scene.objects if obj in enabled and _renders(obj) and (obj in parents or not _is_helper(obj))
    ]


def _objects_in(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from _objects_in(child)


def _renders(obj: Object) -> bool:
    is_concealed = obj.is_property_set("bsde") and obj.bsde.concealed[1]
    return not obj.hide_render or is_concealed or _has_keyed_hiding(obj) or obj.type == "ARMATURE"


def _has_keyed_hiding(obj: Object) -> bool:
    return any(curve.data_path == "hide_render" for curve in curves.affecting(obj))


def _is_on_scaled_bone(obj: Object) -> bool:
    """A round trip through glTF takes such an object far away."""
    return bool(obj.parent) and obj.parent_type == "BONE" and abs(obj.parent.matrix_world.median_scale - 1) > 1e-4


def _is_helper(obj: Object) -> bool:
    return (
        obj.type == "EMPTY" and not obj.instance_collection and (solids.is_joint(obj) or influences.is_influence(obj))
    )


def _swap_names(a: Object, b: Object) -> None:
    first, second = a.name, b.name
    a.name = ".BSDE Swap"
    b.name, a.name = first, second


def _select(scene: Scene, objects: set[Object], cleanup: ExitStack) -> None:
    """Alembic and USD forget their collection as soon as anything is hidden or shown, but they mind the selection."""
    handlers.watched_layer(scene).update()
    for obj in scene.objects:
        if obj in objects and obj.hide_select:
            cleanup.callback(setattr, obj, "hide_select", True)
            obj.hide_select = False
        if obj in objects and obj.hide_get():
            cleanup.callback(obj.hide_set, True)
            obj.hide_set(False)
        if obj.select_get() != (obj in objects):
            cleanup.callback(obj.select_set, obj not in objects)
            obj.select_set(obj in objects)


def _write(scene: Scene, chosen: Format, path: Path, collection: str) -> None:
    group, name = chosen.operator.split(".")
    span = {"start": scene.frame_start, "end": scene.frame_end} if chosen.name == "Alembic" else {}
    try:
        result = getattr(getattr(bpy.ops, group), name)(
            filepath=str(path), collection=collection, **chosen.options, **span
        )
    except RuntimeError as error:
        raise BakeError(f"The {chosen.name} exporter failed: {str(error).strip()}") from error
    if result != {"FINISHED"}:
        raise BakeError(f"The {chosen.name} exporter could not write {str(path)!r}")


def _clear_away(stage: real.Stage) -> None:
    with Live.undisturbed():
        stage.remove_all()
        hosts.remove_unused()
    Live.start_over(stage.scene)
