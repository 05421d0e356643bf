"""See objects as they are on other frames, without moving the artist's playhead or evaluating the whole scene."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Depsgraph, DriverTarget, Object, Scene

from . import curves, dependencies, display, threads

MARK = "bsde_stage"


class HelperScene:
    """A short-lived scene that links only the objects of interest, with playback taken off them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def at(self, frame: int, subframe: float = 0.0) -> Depsgraph:
        # Unlike view_layer.update(), this leaves the depsgraph inactive, so nothing is written back to the objects.
        self._scene.frame_set(frame, subframe=subframe)
        return self._scene.view_layers[0].depsgraph

    def parent_probe(self, obj: Object) -> Object:
        """An empty whose world matrix is the space of the object's own transform, for any kind of parent."""
        probe = bpy.data.objects.new(".BSDE Probe", None)
        probe[MARK] = True
        for name in ("parent", "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse"):
            setattr(probe, name, getattr(obj, name))
        self._scene.collection.objects.link(probe)
        return probe


@contextmanager
def helper_scene_of(scene: Scene, objects: Sequence[Object]) -> Iterator[HelperScene]:
    with ExitStack() as cleanup:
        cleanup.callback(display.restore, scene.objects, display.reset(scene.objects))
        helper = bpy.data.scenes.new(".BSDE Stage")
        helper[MARK] = True
        cleanup.callback(sweep)
        _imitate(scene, helper)
        for target in _clock_readers(scene, helper):
            target.id = helper
            cleanup.callback(setattr, target, "id", scene)
        for obj in objects:
            helper.collection.objects.link(obj)
            if obj.hide_viewport:  # Blender does not evaluate disabled objects.
                obj.hide_viewport = False
                cleanup.callback(setattr, obj, "hide_viewport", True)
        yield HelperScene(helper)


def _imitate(scene: Scene, helper: Scene) -> None:
    helper.render.fps, helper.render.fps_base = scene.render.fps, scene.render.fps_base
    helper.frame_start, helper.frame_end = scene.frame_start, scene.frame_end
    helper.gravity, helper.use_gravity, helper.bsde.time_scale = scene.gravity, scene.use_gravity, scene.bsde.time_scale
    for name, value in scene.items():
        if name not in scene.bl_rna.properties:
            helper[name] = value
    if scene.animation_data:
        curves.copy_animation(scene, helper)


def _clock_readers(scene: Scene, helper: Scene) -> list[DriverTarget]:
    """Driver variables that read the scene's frame or custom properties, and so would see the artist's playhead."""
    targets = dependencies.driver_targets([helper, *scene.objects])
    return [target for target in targets if target.id == scene and target.data_path.startswith(("frame_", '["'))]


def sweep() -> None:
    """Remove finished helper scenes. Doing so on a render's thread crashes Blender, so those wait for a later call."""
    if threads.on_main_thread():
        for helper in [scene for scene in bpy.data.scenes if scene.get(MARK)]:
            bpy.data.batch_remove([helper, *(obj for obj in helper.collection.objects if obj.get(MARK))])
