"""What one object takes from an armature, so that an edit of any other bone can be told apart.

A signature holds stored data and nothing that is evaluated, so it is the same on every frame. When in doubt it takes
more: a wrong difference only costs a reading.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse
from typing import Any

from bpy.types import ID, FCurve, Object

from . import curves, pins

KEY_COLUMNS = {"co": 2, "handle_left": 2, "handle_right": 2, "amplitude": 1, "back": 1, "period": 1}
UNHEEDED = ("matrix", "select", "hide", "active", "show_", "custom_shape", "dimensions", "rna_type")
PLACING = ("rotation_mode", "parent", "parent_type", "parent_bone", "parent_vertices", *sorted(curves.TRANSFORM_PATHS))
RESTING = "matrix_local", "length"


class Rig:
    """An armature object as it is now."""

    def __init__(self, obj: Object) -> None:
        self._obj, self._bones = obj, obj.pose.bones
        self._curves: dict[str | None, list[FCurve]] = defaultdict(list)  # by bone, or None for the rest
        self._animated = set()
        for owner in (obj, obj.data):
            for curve in curves.affecting(owner):
                self._curves[curves.bone_in(curve.data_path)].append(curve)
                self._animated.add((curve.data_path, curve.array_index))
        self._solvers: dict[str, list[str]] = defaultdict(list)  # by bone, those whose IK bends it
        for bone in self._bones:
            for chain in (each for each in bone.constraints if each.type in ("IK", "SPLINE_IK")):
                for above in bone.parent_recursive[: chain.chain_count or None]:
                    self._solvers[above.name].append(bone.name)
        self._described: dict[str | None, Any] = {}

    def signature(self, user: ID) -> Any:
        """It differs whenever the user may move or deform differently."""
        needed: dict[str | None, None] = {}
        waiting = [None, *self._bones_for(user)]
        while waiting:
            if (name := waiting.pop()) not in needed and (name is None or name in self._bones):
                needed[name] = None
                waiting += self._sources_of(name)
        for name in needed.keys() - self._described.keys():
            self._described[name] = self._describe(name)
        return {name: self._described[name] for name in needed}

    def _bones_for(self, user: Any) -> Iterator[str | None]:
        rig = self._obj
        if not isinstance(user, Object):  # Shape keys and armatures can only read it through drivers.
            is_driven = user.id_type in ("KEY", "ARMATURE")
            yield from self._read_by((), curves.affecting(user)) if is_driven else self._bones.keys()
            return
        for bone in user.pose.bones if user.pose else ():
            yield from self._read_by(bone.constraints, ())
        if user.parent == rig and user.parent_type != "OBJECT":
            yield from [user.parent_bone] if user.parent_type == "BONE" else self._bones.keys()
        for modifier in user.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == rig and not modifier.use_bone_envelopes:
                yield from user.vertex_groups.keys()
            elif modifier.type == "HOOK" and modifier.object == rig:
                yield modifier.subtarget
            elif modifier.type == "NODES" or rig in (getattr(modifier, name) for name in _names(modifier)):
                yield from self._bones.keys()
        yield from self._read_by(user.constraints, curves.affecting(user))

    def _sources_of(self, name: str | None) -> Iterator[str | None]:
        owner: Any = self._obj if name is None else self._bones[name]
        yield from self._read_by(owner.constraints, self._curves[name])
        if name is not None:
            yield from (*self._solvers[name], owner.parent and owner.parent.name)
            if (bone := owner.bone).bbone_segments > 1:
                handles = bone.bbone_custom_handle_start, bone.bbone_custom_handle_end, *bone.children
                yield from (each.name for each in handles if each)

    def _read_by(self, constraints: Iterable[Any], own: Iterable[FCurve]) -> Iterator[str | None]:
        """Names of bones, among which are some that other armatures have."""
        for aiming in (
            each for constraint in constraints for each in (constraint, *getattr(constraint, "targets", ()))
        ):
            yield from (getattr(aiming, name, None) for name in ("subtarget", "pole_subtarget", "space_subtarget"))
        for driver in (curve.driver for curve in own if curve.driver):
            if not driver.is_simple_expression and driver.type == "SCRIPTED":  # Python can reach any bone.
                yield from self._bones.keys()
            for target in (target for variable in driver.variables for target in variable.targets):
                is_numbered = "bones[" in target.data_path and not curves.bone_in(target.data_path)
                yield from self._bones.keys() if is_numbered else (target.bone_target, curves.bone_in(target.data_path))

    def _describe(self, name: str | None) -> str:
        rig: Any = self._obj
        if name is None:
            playing = [each.animation_data and _playing(each) for each in (rig, rig.data)]
            own = [self._values(rig, PLACING), rig.data.pose_position, playing, self._values(rig.pose)]
            own += [self._custom(rig), self._custom(rig.data), rig.pose.ik_param and self._values(rig.pose.ik_param)]
        else:
            bone = self._bones[name]
            own = [self._values(bone), self._values(bone.bone), self._values(bone.bone, RESTING), self._custom(bone)]
        for constraint in filterfalse(pins.is_pin, (rig if name is None else self._bones[name]).constraints):
            own += map(self._values, (constraint, *getattr(constraint, "targets", ())))
            if action := getattr(constraint, "action", None):
                own += map(_of_curve, curves.in_slot(action, getattr(constraint, "action_slot_handle", 0)))
        return repr((own, list(map(_of_curve, self._curves[name]))))

    def _values(self, struct: Any, names: Iterable[str] | None = None) -> list[Any]:
        """Without the channels that are animated."""
        found, prefix = [], "" if isinstance(struct, ID) else _path_to(struct)
        for name in names or _names(struct):
            value = _plain(getattr(struct, name))
            parts = enumerate(value if isinstance(value, tuple) else (value,))
            found.append([part for index, part in parts if (prefix + name, index) not in self._animated])
        return found

    def _custom(self, owner: Any) -> list[Any]:
        prefix = "" if isinstance(owner, ID) else owner.path_from_id()
        still = (item for item in owner.items() if (f'{prefix}["{item[0]}"]', 0) not in self._animated)
        return [(name, _plain(value)) for name, value in still if not hasattr(value, "keys") or isinstance(value, ID)]


def _names(struct: Any) -> list[str]:
    kind: Any = type(struct)
    return _names_of(kind)


@cache
def _names_of(kind: Any) -> list[str]:
    own = (each for each in kind.bl_rna.properties if not each.is_readonly and each.type != "COLLECTION")
    return [each.identifier for each in own if not each.identifier.startswith(UNHEEDED)]


def _path_to(struct: Any) -> str:
    try:
        return f"{struct.path_from_id()}."
    except ValueError:  # Blender has no path to it, so no keys either.
        return "?"


def _playing(owner: Any) -> list[Any]:
    animation = owner.animation_data
    tracks = [
        (track.is_solo, [_of_curve(x) for strip in track.strips for x in strip.fcurves])
        for track in animation.nla_tracks
    ]
    return [curves.layering(owner), animation.use_tweak_mode, tracks]


def _of_curve(curve: Any) -> list[Any]:
    found, keys = [curve.data_path, curve.array_index, curve.extrapolation], curve.keyframe_points
    for name, width in (*KEY_COLUMNS.items(), ("interpolation", 0), ("easing", 0)):
        values = array("f" if width else "i", bytes(4 * max(width, 1) * len(keys)))
        keys.foreach_get(name, values)
        found.append(hash(values.tobytes()))
    found += map(curves.contents, curve.modifiers)
    if driver := curve.driver:
        parts = [driver, *driver.variables, *(target for each in driver.variables for target in each.targets)]
        found += [[_plain(getattr(part, name)) for name in _names(part)] for part in parts]
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, ID):
        return value.session_uid
    if isinstance(value, set):
        return repr(sorted(value))
    if hasattr(value, "bl_rna"):
        return getattr(value, "name", None)
    return tuple(map(_plain, value)) if hasattr(value, "__len__") and not isinstance(value, str) else value
