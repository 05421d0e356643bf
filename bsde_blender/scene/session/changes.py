"""Which of a shot's inputs may have changed since they were read.

Reading is costly, so what was read of an object is kept until there is a hint against it. The hints are Blender's list
of updates, which leaves out four things that are made up for here: objects that some view layer does not evaluate, the
users of an action whose keys have changed, cleared animation, and the scene's custom properties. It also leaves out
whatever a script changes without telling Blender, so a bake, a render and an export `invalidate_all`.

A wrong hint costs only a reading. Frames are simulated again only if the shot that is read then differs.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Action, Depsgraph, Mesh, Object, Scene

from ..data import dependencies, influences, solids
from ..data.cast import Cast
from .consequences import Consequences, is_rig
from .edits import Edits

ANIMATED = (
    "shape_keys",
    "node_groups",
    "meshes",
    "curves",
    "lattices",
    "armatures",
    "metaballs",
    "textures",
    "cache_files",
)


class Changes:
    def __init__(self) -> None:
        self.uids: set[int] = set()  # of objects and the scene, until a reading takes them
        # Those that only a mesh may have changed. Blender takes an edit of a setting for one of the object's mesh too.
        self.doubted: set[int] = set()
        self.unwatched: set[int] = set()  # the inputs whose edits Blender may not list
        self._inputs: set[int] = set()  # that the shot was read from
        self._read: set[int] = set()  # the same without those that are only watched
        self._animated: dict[int, Any] = {}  # all data that had keys or drivers then
        self._seen: set[int] = set()  # those that every view layer showed then
        self._driving: tuple[list[str], list[str]] = [], []  # the paths and values of the scene's custom properties
        self._consequences = Consequences({})
        self._is_rewired = False  # What uses what may have changed since the last reading.

    def invalidate_all(self) -> None:
        self.uids |= self._inputs
        self._animated, self._consequences = {}, Consequences({})

    def begin_reading(self, objects: list[Object]) -> None:
        """So that an edit of these is seen also while they are being read."""
        self._inputs |= {obj.session_uid for obj in objects}

    def end_reading(self, scene: Scene, cast: Cast, inputs: set[int], listed: set[int], is_recast: bool) -> None:
        """Blender lists the edits of `listed` wherever those are kept."""
        self.uids, self.doubted = set(), set()
        self._inputs = inputs | {scene.session_uid}
        if is_recast or self._is_rewired or inputs != self._read:
            self._read, self._seen = inputs, _in_every_layer(scene, inputs).difference(cast.timetable)
            self._animated, self._consequences = _animated(scene) if inputs else {}, Consequences({})
            self._consequences.note_rigs(inputs)
            self._is_rewired = False
            self._driving = dependencies.driving_properties(scene) if inputs else [], []
        self.unwatched = inputs - self._seen - listed
        if scene.animation_data and scene.animation_data.drivers:  # which can read any object
            self.unwatched.add(scene.session_uid)
        self._driving = self._driving[0], dependencies.values_of(scene, self._driving[0])

    def watch(self, uids: set[int]) -> None:
        """Until the next reading."""
        self._inputs |= uids

    def has_driving_changed(self, scene: Scene) -> bool:
        paths, values = self._driving
        return dependencies.values_of(scene, paths) != values

    def has_lost_animation(self) -> bool:
        try:
            return not all(owner.animation_data for owner in self._animated.values())
        except ReferenceError:  # It was deleted.
            return True

    def note(self, scene: Scene, depsgraph: Depsgraph, edits: Edits) -> bool:
        """Once Blender has evaluated the edits. Returns whether the scene must be read again."""
        if edits.of_scene:
            hidden = self._seen - _in_every_layer(scene, self._seen)
            self._seen, self.unwatched = self._seen - hidden, self.unwatched | hidden
        if not edits.are_any:
            return False
        if edits.may_recast:
            self._consequences, self._is_rewired = Consequences(self._consequences.signatures), True
        listed, doubted = {obj.session_uid: obj for obj in self._listed(depsgraph)}, set[int]()
        changed = set(listed)
        if (edited := edits.data(depsgraph)) is None:
            keys = [update.id.original for update in depsgraph.updates if isinstance(update.id, Action)]
            changed |= self._consequences.of(keys) & self._inputs if keys and self._inputs else set()
        elif self._inputs and (
            edits.of_keys or any(map(is_rig, edited)) or not changed <= {data.session_uid for data in edited}
        ):
            reached, doubted = self._reached(edited)
            changed = {uid for uid, obj in listed.items() if uid in reached or _has_unseen_sources(obj)}
            changed |= reached & self._inputs if edits.of_keys else set()
        self.uids |= changed | self.unwatched
        self.doubted |= doubted
        return bool(changed or doubted or self.unwatched) or edits.of_collections

    def foresee(self, edited: list[ID]) -> None:
        """In place of `note`, for edits of objects and meshes that leave the cast as it is."""
        reached, doubted = self._reached(edited)
        self.uids |= reached & self._inputs | self.unwatched
        self.doubted |= doubted

    def _reached(self, edited: list[ID]) -> tuple[set[int], set[int]]:
        """All that these may have changed, and the inputs that only their meshes may have."""
        reached = self._consequences.of(data for data in edited if not isinstance(data, Mesh))
        return reached, (
            self._consequences.of(data for data in edited if isinstance(data, Mesh)) & self._inputs
        ) - reached

    def _listed(self, depsgraph: Depsgraph) -> Iterable[Object]:
        for update in depsgraph.updates:
            data = update.id.original
            if isinstance(data, Object) and (data.session_uid in self._inputs or _is_input(data)):
                is_shading = update.is_updated_shading and not (
                    update.is_updated_transform or update.is_updated_geometry
                )
                # Blender counts a change of animation as one of shading.
                if not is_shading or data.animation_data or data.session_uid in self._animated:
                    yield data


def _is_input(obj: Object) -> bool:
    is_part = solids.whole_of(obj) is not None
    return solids.is_solid(obj) or solids.is_joint(obj) or is_part or influences.is_influence(obj)


def _has_unseen_sources(obj: Object) -> bool:
    """Whether it may depend on data that it does not use by name: its family of metaballs, or the scene."""
    return obj.type == "META" or bool(obj.rigid_body) or any(each.type == "NODES" for each in obj.modifiers)


def _in_every_layer(scene: Scene, uids: set[int]) -> set[int]:
    shown = [obj for obj in scene.objects if obj.session_uid in uids] if uids else []
    for layer in scene.view_layers:
        shown = [obj for obj in shown if obj.visible_get(view_layer=layer)]
    return {obj.session_uid for obj in shown}


def _animated(scene: Scene) -> dict[int, ID]:
    owners = (*scene.objects, *(data for kind in ANIMATED for data in getattr(bpy.data, kind)))
    return {owner.session_uid: owner for owner in owners if owner.animation_data}
