"""Which of a shot's inputs may have changed since they were read.

Reading is costly, so what was read of an object is kept until there is a hint against it. The hints are Blender's list
of updates, which leaves out four things that are made up for here: objects that some view layer does not evaluate, the
users of an action whose keys have changed, cleared animation, and the scene's custom properties. It also leaves out
whatever a script changes without telling Blender, so a bake, a render and an export `invalidate_all`.

A wrong hint costs only a reading. The cache is dropped only if the shot that is read then differs.
"""

from collections.abc import Iterable

import bpy
from bpy.types import Action, Depsgraph, Object, Scene

from ..data import dependencies, influences, solids


class Changes:
    def __init__(self) -> None:
        self.uids: set[int] = set()  # of objects and the scene, until a reading takes them
        self._inputs: set[int] = set()  # that the shot was read from
        self._animated: set[int] = set()  # all data that had keys or drivers then
        self._seen: set[int] = set()  # those that every view layer showed then
        self._unwatched: set[int] = set()  # those whose edits Blender may not list
        self._object_count = 0
        self._driving: tuple[list[str], list[str]] = [], []  # the paths and values of the scene's custom properties

    def invalidate_all(self) -> None:
        self.uids |= self._inputs

    def begin_reading(self, scene: Scene, objects: list[Object]) -> None:
        """So that an edit of these is seen also while they are being read."""
        self._inputs |= {obj.session_uid for obj in objects}
        self._object_count = len(scene.objects)

    def end_reading(self, scene: Scene, inputs: set[int], listed: set[int], timed: Iterable[int]) -> None:
        """Blender lists the edits of `listed` wherever those are kept. Playback may hide the `timed` ones."""
        self._seen = _in_every_layer(scene, inputs).difference(timed)
        self._unwatched = inputs - self._seen - listed
        self._animated = _animated(scene) if inputs else set()
        if scene.animation_data and scene.animation_data.drivers:  # which can read any object
            self._unwatched.add(scene.session_uid)
        self._inputs = inputs | {scene.session_uid}
        paths = dependencies.driving_properties(scene) if inputs else []
        self._driving = paths, dependencies.values_of(scene, paths)
        self.uids.clear()

    def watch(self, uids: set[int]) -> None:
        """Until the next reading."""
        self._inputs |= uids

    def has_driving_changed(self, scene: Scene) -> bool:
        paths, values = self._driving
        return dependencies.values_of(scene, paths) != values

    def has_lost_animation(self, scene: Scene) -> bool:
        return bool(self._animated) and not self._animated <= _animated(scene)

    def note(self, scene: Scene, depsgraph: Depsgraph, edited_data: bool) -> bool:
        """Returns whether the scene must be read again."""
        if depsgraph.id_type_updated("SCENE"):  # which is how Blender reports that something was hidden or excluded
            self._unwatched |= self._seen - _in_every_layer(scene, self._seen)
        changed, actions = set(self._unwatched) if edited_data else set(), []
        for update in depsgraph.updates:
            data = update.id.original
            if isinstance(data, Action):
                actions.append(data)
            elif isinstance(data, Object) and (data.session_uid in self._inputs or _is_input(data)):
                is_shading = update.is_updated_shading and not (
                    update.is_updated_transform or update.is_updated_geometry
                )
                # Blender counts a change of animation as one of shading.
                if not is_shading or data.animation_data or data.session_uid in self._animated:
                    changed.add(data.session_uid)
        if self._inputs:
            changed |= dependencies.animated_by(actions) & self._inputs
        self.uids |= changed
        return bool(changed) or depsgraph.id_type_updated("COLLECTION") or len(scene.objects) != self._object_count


def _is_input(obj: Object) -> bool:
    is_part = solids.whole_of(obj) is not None
    return solids.is_solid(obj) or solids.is_joint(obj) or is_part or influences.is_influence(obj)


def _in_every_layer(scene: Scene, uids: set[int]) -> set[int]:
    shown = [obj for obj in scene.objects if obj.session_uid in uids] if uids else []
    for layer in scene.view_layers:
        shown = [obj for obj in shown if obj.visible_get(view_layer=layer)]
    return {obj.session_uid for obj in shown}


def _animated(scene: Scene) -> set[int]:
    owners = (*scene.objects, *bpy.data.shape_keys, *bpy.data.node_groups)
    return {owner.session_uid for owner in owners if owner.animation_data}
