"""Show a pose without touching the artist's transform.

Each simulated solid ends its stack with a Child Of constraint aimed at an empty that stays at the origin. The
constraint's inverse matrix is then simply an offset that multiplies the object's own world matrix.

The empty has a user only while Blender saves, when the offsets are neutral. An autosave, of which we are not told,
thus leaves it out, and a constraint without its target does nothing.
"""

from collections.abc import Collection, Iterable

import bpy
from bpy.types import Constraint, Object
from mathutils import Matrix

from . import pins

CONSTRAINT = "BSDE Playback"
# Each write makes Blender search its objects for the target, so the name sorts first: 30 times faster at 10,000.
ANCHOR = "!BSDE"
RELAY = f"{ANCHOR}.Relay"  # see relays.py
IDENTITY = Matrix.Identity(4)
Removed = dict[int, Matrix | list[str]]  # by uid: an offset, or the names of the bones that showed poses

_last_offsets: dict[int, Matrix] = {}  # by uid; these outlast the constraint, and the object


def is_attached(obj: Object) -> bool:
    return CONSTRAINT in obj.constraints


def is_ours(constraint: Constraint) -> bool:
    if constraint.type != "CHILD_OF":
        return False
    return constraint.name == CONSTRAINT or (constraint.target is not None and _is_anchor(constraint.target))


def attach(obj: Object) -> None:
    stack = obj.constraints
    constraint = next(filter(is_ours, stack), None)
    if constraint is None:
        constraint = stack.new("CHILD_OF")
        constraint.show_expanded = False  # An open constraint draws a dashed line to its target.
    if constraint.name != CONSTRAINT:
        constraint.name = CONSTRAINT
    if constraint.target is None:
        constraint.target = _anchor()
        constraint.set_inverse_pending = False
    if constraint.target.use_fake_user and not constraint.target.library:
        constraint.target.use_fake_user = False
    if relay := relay_of(obj):
        attach(relay)
    if stack[-1] != constraint:
        stack.move(stack.find(CONSTRAINT), len(stack) - 1)


def _anchor() -> Object:
    return bpy.data.objects.get((ANCHOR, None)) or bpy.data.objects.new(ANCHOR, None)


def pin(obj: Object, names: Collection[str]) -> None:
    """Make just these bones ready to show poses."""
    if names or pins.pinned(obj):
        pins.attach(obj, names, _anchor() if names else None)


def attach_all(objects: Iterable[Object]) -> None:
    """To those that lack it. Naming a constraint makes Blender look at the whole file, and copying one does not."""
    model = None
    for obj in objects:
        if not any(map(is_ours, obj.constraints)):
            if model:
                obj.constraints.copy(model)
            attach(obj)
            model = obj.constraints[CONSTRAINT]


def keep_last(objects: Iterable[Object]) -> None:
    """Move playback after any constraint that the artist has added since."""
    for obj in objects:
        if len(obj.constraints) > 1 and CONSTRAINT in obj.constraints:
            attach(obj)


def detach(obj: Object) -> None:
    for constraint in [constraint for constraint in obj.constraints if is_ours(constraint)]:
        obj.constraints.remove(constraint)


def relay_of(obj: Object) -> Object | None:
    target = obj.constraints[CONSTRAINT].target
    return target if target and target.constraints else None


def has_relays() -> bool:
    return any(name.startswith(RELAY) for name in bpy.data.objects.keys())  # noqa: SIM118 (its items are no names)


def offset_of(obj: Object) -> Matrix:
    constraint = _holder(obj)
    return constraint.inverse_matrix.copy() if constraint else IDENTITY


def set_offset(obj: Object, offset: Matrix) -> None:
    if constraint := _holder(obj):
        constraint.inverse_matrix = _last_offsets[obj.session_uid] = offset


def set_offsets(objects: dict[int, Object], uids: list[int], numbers: list[float], has_relays: bool) -> None:
    """`set_offset` for thousands, on every frame. Each matrix is sixteen of the numbers, by rows."""
    rows = zip(*[iter(numbers)] * 4, strict=True)
    offsets = list(map(Matrix, zip(*[rows] * 4, strict=True)))
    _last_offsets.update(zip(uids, offsets, strict=True))
    for uid, offset in zip(uids, offsets, strict=True):
        if constraint := _holder(objects[uid]) if has_relays else objects[uid].constraints.get(CONSTRAINT):
            constraint.inverse_matrix = offset


def _holder(obj: Object) -> Constraint | None:
    """Of the object's offset."""
    constraint: Constraint | None = obj.constraints.get(CONSTRAINT)
    target = constraint and constraint.target
    return target.constraints[0] if target and target.constraints else constraint


def note_offset(obj: Object) -> None:
    """For one that came by another way than `set_offset`, as in a copy or an undo step."""
    _last_offsets[obj.session_uid] = offset_of(obj)


def last_offset(uid: int) -> Matrix:
    return _last_offsets.get(uid, IDENTITY)


def forget_offsets() -> None:
    _last_offsets.clear()


def reset(objects: Iterable[Object]) -> Removed:
    """Put the objects and their bones at their own transforms."""
    removed: Removed = {}
    for obj in objects:
        if (offset := offset_of(obj)) != IDENTITY:
            removed[obj.session_uid] = offset
            set_offset(obj, IDENTITY)
        elif names := pins.acting(obj):
            removed[obj.session_uid] = names
            pins.switch(obj, ())
    return removed


def restore(objects: Iterable[Object], removed: Removed) -> None:
    for obj in objects:
        if isinstance(own := removed.get(obj.session_uid), list):
            pins.switch(obj, own)
        elif own is not None:
            set_offset(obj, own)


def is_in_use() -> bool:
    return any((is_attached(obj) and not _is_anchor(obj)) or pins.pinned(obj) for obj in bpy.data.objects)


def has_anchor() -> bool:
    return bpy.data.objects.get((ANCHOR, None)) is not None


def remove_unused_anchors() -> None:
    for anchor in _unused_anchors():
        bpy.data.objects.remove(anchor)


def keep_anchors(kept: bool) -> None:
    """Have those that are in use saved, or not."""
    unused = _unused_anchors()
    for anchor in [obj for obj in bpy.data.objects if _is_anchor(obj) and not obj.library]:
        anchor.use_fake_user = kept and anchor not in unused


def _unused_anchors() -> list[Object]:
    ours = {obj: each.target for obj in bpy.data.objects for each in obj.constraints if is_ours(each)}
    used = {target for obj, target in ours.items() if not _is_anchor(obj)}
    used |= {ours.get(relay) for relay in used}
    rigs = bpy.data.objects if bpy.data.armatures else ()
    used |= {bone.constraints[pins.PLACE].target for obj in rigs for bone in pins.pinned(obj)}
    return [obj for obj in bpy.data.objects if _is_anchor(obj) and obj not in used and not obj.library]


def _is_anchor(obj: Object) -> bool:
    return obj.name.partition(".")[0] == ANCHOR and obj.type == "EMPTY"
