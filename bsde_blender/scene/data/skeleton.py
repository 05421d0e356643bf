"""An armature's bones as its skin knows them, which in a control rig is not how they are parented."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import Object, PoseBone, Scene
from mathutils import Vector
from mathutils.geometry import intersect_point_line

ADRIFT = 0.25  # of an armature's size; a bone with no parent that is further from all others is a thing of its own
Parents = dict[str, str | None]  # by name, each after its own parent


def settings_of(bone: PoseBone) -> Any:
    """None unless it is a body. Reading `bsde` would store an empty group on every bone."""
    return bone.bsde if bone.is_property_set("bsde") and bone.bsde.enabled else None


def skins_of(scene: Scene, rigs: Iterable[Object]) -> dict[Object, list[Object]]:
    """The meshes that each armature deforms, or that hang on its bones."""
    found: dict[Object, list[Object]] = {rig: [] for rig in rigs}
    for obj in sorted((obj for obj in scene.objects if obj.type == "MESH") if found else (), key=lambda obj: obj.name):
        own = {each.object for each in obj.modifiers if each.type == "ARMATURE"}
        for rig in (own | ({obj.parent} if obj.parent_type in ("BONE", "ARMATURE") else set())) & found.keys():
            found[rig].append(obj)
    return found


def parents_of(rig: Object, skins: list[Object]) -> Parents:
    """Of the bones that carry something. Rigify hangs those on twins that do not, and some rigs on nothing."""
    holders = {skin.parent_bone for skin in skins if skin.parent == rig and skin.parent_type == "BONE"}
    bones = {x.name: x for x in rig.pose.bones if x.bone.use_deform or x.name in holders or settings_of(x)}
    parents: Parents = dict.fromkeys(bones)
    for name, bone in bones.items():
        above = (own for each in bone.parent_recursive for own in (each.name, re.sub("^(ORG|MCH)-", "DEF-", each.name)))
        parents[name] = next((own for own in above if own in bones and name not in lineage(parents, own)), None)
    roots = [name for name in bones if parents[name] is None]
    if len(roots) > 1:
        _gather(parents, roots, bones)
    return {name: parents[name] for name in sorted(bones, key=lambda name: len(list(lineage(parents, name))))}


def lineage(parents: Parents, name: str | None) -> Iterator[str]:
    """The bone, and all above it."""
    while name is not None:
        yield name
        name = parents[name]


def _gather(parents: Parents, roots: list[str], bones: dict[str, PoseBone]) -> None:
    """Hang each lesser tree on the nearest bone of the greatest, the nearest first."""
    trees = {root: [name for name in bones if root in lineage(parents, name)] for root in roots}
    main = trees.pop(max(trees, key=lambda root: sum(bones[name].bone.length for name in trees[root])))
    points = [end for bone in bones.values() for end in (bone.bone.head_local, bone.bone.tail_local)]
    size = Vector([max(column) - min(column) for column in zip(*points, strict=True)]).length

    def distance(root: str, name: str) -> float:
        point, bone = bones[root].bone.head_local, bones[name].bone
        share = min(max(intersect_point_line(point, bone.head_local, bone.tail_local)[1], 0), 1)
        return (bone.head_local.lerp(bone.tail_local, share) - point).length + 1e-3 * size * (1 - share)

    while trees:
        apart, root, nearest = min((distance(root, name), root, name) for root in trees for name in main)
        if apart > ADRIFT * size:
            return
        parents[root] = nearest
        main += trees.pop(root)
