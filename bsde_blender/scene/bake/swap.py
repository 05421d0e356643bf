"""Put a baked action on an object, and take it off again so that the object is as it was."""

import json
from collections.abc import Iterable, Iterator

import bpy
from bpy.types import Action, Constraint, FCurve, Object, PoseBone

from ..data import curves, display, pins, presence
from . import actions
from .actions import BAKED_PATHS

# Put before a driver's path. In Blender 5.2 even a muted driver makes keys on its channel lag now and then.
PARKED = "bsde_parked_"
KEPT_TRANSFORM = (*curves.OWN_PATHS, "matrix_parent_inverse")
# How an action must play for NLA strips beneath it to have no say.
OVERRIDING = {"action_blend_type": "REPLACE", "action_extrapolation": "HOLD", "action_influence": 1.0}


def is_overriding(obj: Object) -> bool:
    return not obj.animation_data or all(getattr(obj.animation_data, name) == x for name, x in OVERRIDING.items())


def put_on(obj: Object, baked: Action) -> None:
    record, animation = obj.bsde.bake, obj.animation_data_create()
    record.action, record.action_slot_handle = animation.action, curves.slot_handle(obj)
    paths = set(actions.paths_in(baked))
    bones = {name for path in paths if (name := curves.bone_in(path))}
    record.only_visibility = "location" not in paths
    if bones:
        display.pin(obj, ())
        record.pose = json.dumps(
            {name: [getattr(obj.pose.bones[name], x)[:] for x in curves.OWN_PATHS] for name in bones}
        )
    presence.reveal([obj])
    for path in (*KEPT_TRANSFORM, *presence.PATHS):
        setattr(record, path, getattr(obj, path))
    for name, value in OVERRIDING.items():
        setattr(record, name, getattr(animation, name))
        if bones or not record.only_visibility:
            setattr(animation, name, value)
    display.detach(obj)
    for driver in animation.drivers:
        if driver.data_path in paths:
            driver.data_path = PARKED + driver.data_path
    for name, rival in _rivals(obj):
        if not rival.mute:
            rival.mute = True
            record.muted.add().name = name
    curves.assign(obj, baked)
    record.digest, record.is_baked = baked[actions.DIGEST], True


def take_off(obj: Object) -> Action | None:
    """Undo `put_on`. Returns the baked action, unless the artist has put another in its place."""
    record, animation = obj.bsde.bake, obj.animation_data_create()
    baked = animation.action
    if baked is None or baked.get(BAKED_PATHS):
        keyed_paths = set(actions.paths_in(baked)) if baked else {"matrix_parent_inverse", *presence.PATHS}
        _give_back_action(obj, keyed_paths)
    else:
        baked, keyed_paths = None, set(presence.PATHS)
        _shelve(record.action)
    for path in (*KEPT_TRANSFORM, *presence.PATHS):
        # Unless the bake keyed them, the artist may have changed the others since.
        if path in keyed_paths or (path.startswith(("location", "rotation")) and not record.only_visibility):
            setattr(obj, path, getattr(record, path))
    for bone, values in _posed(obj).items():
        for path, value in zip(curves.OWN_PATHS, values, strict=True):
            setattr(bone, path, value)
    for name in OVERRIDING:
        setattr(animation, name, getattr(record, name))
    for name, rival in _rivals(obj):
        if name in record.muted:
            rival.mute = False
    for driver in animation.drivers:
        if driver.data_path.startswith(PARKED):
            driver.data_path, driver.is_valid = driver.data_path.removeprefix(PARKED), True
    if not (animation.action or animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()
    record.action = None
    obj.bsde.property_unset("bake")
    return baked


def renew_unbaked_curves(obj: Object, baked: Action) -> None:
    """Give an earlier bake of an object that has none now the curves that the artist has keyed since."""
    paths, channels = set(actions.paths_in(baked)), curves.channels_of(baked)
    now, then = ([x for x in own if x.data_path not in paths] for own in (curves.playing_on(obj), channels.fcurves))
    if list(map(curves.describe, now)) != list(map(curves.describe, then)):
        for curve in then:
            channels.fcurves.remove(curve)
        for curve in now:
            curves.copy_into(channels, curve)


def discard(baked: Iterable[Action | None]) -> None:
    """Those that nothing uses. Their count of users cannot say, since Duplicate leaves it one too high."""
    spent = [action for action in baked if action and not action.use_fake_user]
    users = bpy.data.user_map(subset=spent) if spent else {}
    bpy.data.batch_remove([action for action, own in users.items() if not own])


def _give_back_action(obj: Object, keyed_paths: set[str]) -> None:
    """Play the action from before the bake, or a copy that also has what the artist has keyed since."""
    record = obj.bsde.bake
    earlier = curves.in_slot(record.action, record.action_slot_handle)
    now, then = (
        {(c.data_path, c.array_index): curves.describe(c) for c in group if c.data_path not in keyed_paths}
        for group in (curves.playing_on(obj), earlier)
    )
    if now == then or obj.animation_data.action is None:
        curves.assign(obj, record.action, record.action_slot_handle)
        return
    merged = curves.action_for(obj, f"{obj.name}Action")
    actions.strip(merged)
    channels = curves.channels_of(merged)
    for curve in [curve for curve in channels.fcurves if curve.data_path in keyed_paths]:
        channels.fcurves.remove(curve)
    for curve in earlier:
        if curve.data_path in keyed_paths:
            curves.copy_into(channels, curve)
    curves.assign(obj, merged)
    _shelve(record.action)


def _shelve(action: Action | None) -> None:
    """Keep an action in the file although nothing plays it."""
    if action:
        action.use_fake_user = True


def _posed(obj: Object) -> dict[PoseBone, list[list[float]]]:
    """The bones that the bake keys, with the transforms that they had."""
    kept = json.loads(obj.bsde.bake.pose or "{}")
    return {obj.pose.bones[name]: values for name, values in kept.items() if name in obj.pose.bones}


def _rivals(obj: Object) -> Iterator[tuple[str, Constraint | FCurve]]:
    """What would move the object off its baked keys. The keys already hold its effect."""
    for constraint in () if obj.bsde.bake.only_visibility else obj.constraints:
        yield f"constraint {constraint.name}", constraint
    bones = _posed(obj)
    for bone in bones:
        yield from ((f"constraint {each.name} of {bone.name}", each) for each in bone.constraints)
    for (name, own), solver, _ in pins.solvers_of(obj, [bone.name for bone in bones]):
        yield f"constraint {own} of {name}", solver
    for driver in obj.animation_data.drivers:
        if driver.data_path.startswith(PARKED):
            yield f"driver {driver.data_path} {driver.array_index}", driver
