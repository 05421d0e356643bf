"""Show poses on bones, without touching the artist's action or pose.

A bone that physics moves ends its stack with two constraints, both aimed at the empty of `display.py`. The first wipes
its pose and the second is its world matrix, so no second armature is needed and nothing depends on anything. Blender
solves IK after all constraints, so a chain with such a bone in it is paused while they act.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from bpy.types import Constraint, Object, PoseBone
from mathutils import Matrix

WIPE, PLACE = "BSDE Wipe", "BSDE Playback"
SOLVERS = ("IK", "SPLINE_IK")


def is_pin(constraint: Constraint) -> bool:
    return constraint.name in (WIPE, PLACE)


def pinned(obj: Object) -> list[PoseBone]:
    may_have = obj.pose and obj.is_property_set("bsde_bones")
    return [bone for bone in obj.pose.bones if PLACE in bone.constraints] if may_have else []


def attach(obj: Object, names: Collection[str], anchor: Object | None) -> None:
    """To just these bones."""
    if not names:
        switch(obj, ())
    for bone in obj.pose.bones:
        stack = bone.constraints
        if bone.name in names and [each.name for each in stack[-2:]] == [WIPE, PLACE]:
            for pin in [pin for pin in stack[-2:] if pin.target is None]:
                pin.target = anchor
            continue
        for pin in list(filter(is_pin, stack)):
            stack.remove(pin)
        if bone.name in names:
            wipe, place = stack.new("COPY_TRANSFORMS"), stack.new("CHILD_OF")
            for pin, name in ((wipe, WIPE), (place, PLACE)):
                pin.name, pin.target, pin.influence, pin.show_expanded = name, anchor, 0.0, False
            wipe.owner_space, place.set_inverse_pending = "POSE", False


def acting(obj: Object) -> list[str]:
    return [bone.name for bone in pinned(obj) if bone.constraints[PLACE].influence]


def switch(obj: Object, names: Collection[str]) -> None:
    """Let the pins of just these bones act."""
    for bone in pinned(obj):
        for pin in filter(is_pin, bone.constraints):
            if pin.influence != (bone.name in names):
                pin.influence = bone.name in names
    paused = json.loads(obj.bsde_bones.paused or "[]")
    wanted = [own for own, solver, _ in solvers_of(obj, names) if own in paused or not solver.mute]
    if wanted != paused:
        for bone in obj.pose.bones:
            for solver in [each for each in bone.constraints if [bone.name, each.name] in paused + wanted]:
                solver.mute = [bone.name, solver.name] in wanted
        obj.bsde_bones.paused = json.dumps(wanted)


def solvers_of(obj: Object, names: Collection[str]) -> Iterator[tuple[list[str], Any, list[str]]]:
    """The IK that bends any of these bones: its bone's name and its own, itself, and its chain."""
    for bone in obj.pose.bones if names else ():
        for solver in [each for each in bone.constraints if each.type in SOLVERS]:
            chain = [bone, *bone.parent_recursive][solver.type == "IK" and not solver.use_tail :]
            own = [each.name for each in chain[: solver.chain_count or None]]
            if not set(own).isdisjoint(names):
                yield [bone.name, solver.name], solver, own


def place(obj: Object, names: Iterable[str], matrices: Iterable[Any]) -> None:
    bones: Any = obj.pose.bones
    for name, matrix in zip(names, matrices, strict=True):
        if (bone := bones.get(name)) and (pin := bone.constraints.get(PLACE)):
            pin.inverse_matrix = Matrix(matrix)
