"""All that a bake can change in a file, noted beforehand so that a failure at any point can be undone.

Putting values back works whatever was half done, where undoing each step would need that step to have finished.
"""

from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ..data import curves, display, hosts, presence, solids

OBJECT_PATHS = (*curves.TRANSFORM_PATHS, *presence.PATHS)
SCENE_VALUES = (("bsde", "last_baked_id"), ("bsde", "baked_inputs"), ("bsde_tools", "baked_impacts"))


class ObjectState:
    def __init__(self, obj: Object) -> None:
        self._obj, animation = obj, obj.animation_data
        self._values = _values(obj, OBJECT_PATHS)
        self._mutes = {constraint.name: constraint.mute for constraint in obj.constraints}
        bones = obj.pose.bones if solids.has_bones(obj) else ()
        display.reset([obj] * bool(bones))
        self._bones = [
            (bone, _values(bone, curves.OWN_PATHS), {x.name: x.mute for x in bone.constraints}) for bone in bones
        ]
        self._animation = animation and (
            (animation.action, curves.slot_handle(obj)),
            _values(animation, curves.MIXING),
            [(driver, _values(driver, ("data_path", "mute", "is_valid"))) for driver in animation.drivers],
        )
        record = obj.bsde.bake if solids.is_baked(obj) else None
        self._record = record and (_values(record, (*_stored(record), "action")), record.muted.keys())

    def restore(self, scene: Scene) -> None:
        obj = self._obj
        presence.reveal([obj])
        if self._animation:
            playing, mixing, drivers = self._animation
            curves.assign(obj, *playing)
            for owner, values in ((obj.animation_data, mixing), *drivers):
                _assign(owner, values)
        else:
            obj.animation_data_clear()
        _assign(obj, self._values)
        for constraint in obj.constraints:
            constraint.mute = self._mutes.get(constraint.name, constraint.mute)
        display.reset([obj] * bool(self._bones))
        for bone, values, mutes in self._bones:
            _assign(bone, values)
            for constraint in bone.constraints:
                constraint.mute = mutes.get(constraint.name, constraint.mute)
        if obj.bsde.is_property_set("bake"):
            obj.bsde.bake.action = None
            obj.bsde.property_unset("bake")
        if self._record:
            _assign(obj.bsde.bake, self._record[0])
            for name in self._record[1]:
                obj.bsde.bake.muted.add().name = name
        solids.prepare(obj, scene)


class Rollback:
    """Holds the data that it was given, so nothing of that may be removed while it is needed."""

    def __init__(self, scenes: list[Scene], objects: list[Object], all_hosts: list[Object]) -> None:
        presence.reveal(objects)
        self._scene, self._objects = scenes[0], [ObjectState(obj) for obj in objects]
        self._actions = {action: action.use_fake_user for action in bpy.data.actions}
        self._earlier = {*bpy.data.objects, *bpy.data.node_groups, *bpy.data.meshes}
        self._trees = {host: tree for host in all_hosts if (tree := hosts.tree_of(host))}
        self._scenes = {
            scene: (
                [getattr(getattr(scene, group), name) for group, name in SCENE_VALUES],
                [_values(event, _stored(event)) for event in scene.bsde.baked_events],
            )
            for scene in scenes
        }

    def restore(self) -> None:
        for state in self._objects:
            state.restore(self._scene)
        for host, tree in self._trees.items():
            hosts.assign(host, tree)
        for scene, (stored, events) in self._scenes.items():
            for (group, name), value in zip(SCENE_VALUES, stored, strict=True):
                setattr(getattr(scene, group), name, value)
            scene.bsde.baked_events.clear()
            for values in events:
                _assign(scene.bsde.baked_events.add(), values)
        bpy.data.batch_remove([action for action in bpy.data.actions if action not in self._actions])
        for action, has_fake_user in self._actions.items():
            action.use_fake_user = has_fake_user
        # Helper data that was half made is not marked as ours.
        for kind in (bpy.data.node_groups, bpy.data.objects, bpy.data.meshes):
            bpy.data.batch_remove([each for each in kind if not each.users and each not in self._earlier])
        hosts.remove_unused()
        display.remove_unused_anchors()


def _stored(group: Any) -> list[str]:
    own = (each for each in group.bl_rna.properties if each.is_runtime and each.identifier != "name")
    return [each.identifier for each in own if each.type not in ("POINTER", "COLLECTION")]


def _values(owner: Any, names: Any) -> dict[str, Any]:
    values = ((name, getattr(owner, name)) for name in names)
    return {name: _copied(value) for name, value in values}


def _copied(value: Any) -> Any:
    if isinstance(value, Matrix):
        return value.copy()
    return value[:] if hasattr(value, "__len__") else value


def _assign(owner: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if _copied(getattr(owner, name)) != value:
            setattr(owner, name, value)
