"""Ragdoll and Bone Chain: write a plan of bodies into the settings of bones."""

import math
from typing import Any

from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ..data import skeleton, solids
from ..data.transforms import across
from . import anatomy
from .anatomy import Part

FLESH = {"elastic": 0.0, "friction": 0.7, "rolling_friction": 0.1}
CHAIN_RANGE: dict[str, Any] = {"bend": (-70, 70), "lean": (-70, 70), "twist": (-20, 20)}


class Ragdoll:
    """The plan for one armature. Its chains stay as they are."""

    def __init__(self, scene: Scene, rig: Object) -> None:
        self._rig, self._skins, self._chains = rig, _vetted_skins(scene, rig), _with_role(rig, "CHAIN")
        self._tree = anatomy.Tree(rig, self._skins, self._chains)
        self._parts, self._is_humanoid = anatomy.plan(self._tree)
        if not self._parts:
            cause = "all of them are in chains" if self._chains else "none of them has Deform ticked"
            raise ValueError(f"{rig.name!r} has no usable bones: {cause if rig.data.bones else 'it has none at all'}")

    def __str__(self) -> str:
        return f"Made {len(self._parts)} bodies with {'human' if self._is_humanoid else 'general'} limits"

    def write(self, muscle: float, mass: float) -> None:
        rig, parents = self._rig, self._tree.parents
        _clear(rig, self._chains)
        for name, part in self._parts.items():
            is_held = any(above in self._parts for above in skeleton.lineage(parents, parents[name]))
            _write(rig.pose.bones[name], part, "RAGDOLL", is_held, has_skin=bool(self._skins))
        _switch_on(rig, self._skins)
        rig.bsde_bones.muscle, rig.bsde.mass = muscle, mass


def bone_chain(scene: Scene, rig: Object, names: list[str], muscle: float, damping: float) -> None:
    """Unless it is a ragdoll, the rest of the body gets colliders."""
    skins = _vetted_skins(scene, rig)
    chains = _with_role(rig, "CHAIN") | set(names)
    if not _with_role(rig, "RAGDOLL") - chains:
        tree = anatomy.Tree(rig, skins, chains)
        parts, is_humanoid = anatomy.plan(tree)
        _clear(rig, chains)
        for name, part in parts.items() if skins or is_humanoid else ():
            _write(rig.pose.bones[name], part, "COLLIDER", True, has_skin=bool(skins))
    for bone in map(rig.pose.bones.__getitem__, names):
        onward = [child.head_local for child in bone.bone.children if child.name in chains]
        along = (onward[0] if len(onward) == 1 else bone.bone.tail_local) - bone.bone.head_local
        along = along if along.length else bone.bone.tail_local - bone.bone.head_local
        _write(bone, Part(along)._replace(**CHAIN_RANGE), "CHAIN", True, has_skin=bool(skins))
        bone.bsde.shape, bone.bsde.muscle, bone.bsde.damping = "CAPSULE", muscle, damping
    _switch_on(rig, skins)


def _vetted_skins(scene: Scene, rig: Object) -> list[Object]:
    if solids.is_baked(rig):
        raise ValueError(f"{rig.name!r} is baked; clear the bake first")
    if not all(rig.matrix_world.to_scale()[:]):
        raise ValueError(f"{rig.name!r} has no usable bones: its scale is zero")
    return skeleton.skins_of(scene, [rig])[rig]


def _with_role(rig: Object, role: str) -> set[str]:
    return {bone.name for bone in rig.pose.bones if (own := skeleton.settings_of(bone)) and own.role == role}


def _clear(rig: Object, kept: set[str]) -> None:
    for bone in [bone for bone in rig.pose.bones if bone.name not in kept]:
        bone.property_unset("bsde")


def _write(bone: PoseBone, part: Part, role: str, is_held: bool, has_skin: bool) -> None:
    """About X, the limb's Y turns towards Z. It leans towards X."""
    rest: Any = bone.bone.matrix_local.to_3x3()
    y, wanted = part.along.normalized(), (part.flexion, rest.col[2], rest.col[1])
    x: Any = next(across(y, way) for way in wanted if way and abs(way.normalized().dot(y)) < 0.99)
    lean = part.lean or (0, 0)
    if part.outward and x.dot(part.outward) < 0:
        lean = -lean[1], -lean[0]
    values: dict[str, Any] = {
        "role": role,
        "joint": ("BALL" if part.lean else "HINGE") if is_held else "FREE",
        "axes": (rest.transposed() @ Matrix((x, y[:], x.cross(y))).transposed()).to_euler(),
        "length": part.along.length,
        "radius": 0.0 if has_skin else part.radius,
    }
    ranges = {"bend": part.bend, "lean": lean, "twist": part.twist}
    for name, value in (values | {name: list(map(math.radians, own)) for name, own in ranges.items()}).items():
        setattr(bone.bsde, name, value)
    bone.bsde.enabled = True


def _switch_on(rig: Object, skins: list[Object]) -> None:
    """Add Dynamic may have made one lump of the character before."""
    solids.remove([skin for skin in skins if solids.is_simulated(skin)])
    if not solids.has_bones(rig):
        for name, value in (FLESH | {"use_children": False, "motion": "DYNAMIC"}).items():
            setattr(rig.bsde, name, value)
    rig.bsde_bones.enabled = rig.bsde.enabled = True
