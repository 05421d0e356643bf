"""F-curves in actions, before and after Blender 4.4 gave actions slots."""

import re
from array import array
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Action, FCurve

HAS_SLOTS = bpy.app.version >= (4, 4)

SAME_FRAME = 0.01  # Blender takes keys this close together for one.
BONE_PATH = re.compile(r'bones\["((?:[^"\\]|\\.)*)"\]')
OWN_PATHS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
DELTA_PATHS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
TRANSFORM_PATHS = frozenset((*OWN_PATHS, *DELTA_PATHS, "matrix_parent_inverse"))
MIXING = ("action_blend_type", "action_extrapolation", "action_influence", "use_nla")
STRIP_SETTINGS = (
    *("action_frame_start", "action_frame_end", "scale", "repeat", "frame_start_ui"),
    *("blend_type", "extrapolation", "blend_in", "blend_out", "use_reverse", "mute"),
)


def bone_in(path: str) -> str | None:
    return bpy.utils.unescape_identifier(found[1]) if (found := BONE_PATH.search(path)) else None


def slot_handle(owner: ID) -> int:
    return owner.animation_data.action_slot_handle if HAS_SLOTS and owner.animation_data else 0


def in_slot(action: Action | None, handle: int) -> Sequence[FCurve]:
    if action is None:
        return ()
    if not HAS_SLOTS:
        return action.fcurves  # type: ignore[attr-defined]
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)  # type: ignore[attr-defined]
    return next((bag.fcurves for bag in bags if bag.slot_handle == handle), ())


def playing_on(owner: ID) -> Sequence[FCurve]:
    return in_slot(owner.animation_data and owner.animation_data.action, slot_handle(owner))


def affecting(owner: ID) -> list[FCurve]:
    """The keys and drivers that can change the owner, those in NLA strips included."""
    animation = owner.animation_data
    if animation is None:
        return []
    found = [*playing_on(owner), *animation.drivers]
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
    for strip in strips:
        strips += strip.strips  # of a meta strip
        found += in_slot(strip.action, strip.action_slot_handle if HAS_SLOTS else 0)
    heard = (curve for curve in found if not (curve.mute or (curve.group and curve.group.mute)))
    return [curve for curve in heard if curve.driver or not curve.is_empty]


def outline(curve: FCurve) -> tuple[Any, ...]:
    """Like `describe`, but fast and blind to handles and modifiers."""
    points = array("f", bytes(8 * len(curve.keyframe_points)))
    curve.keyframe_points.foreach_get("co", points)
    return points, curve.driver and curve.driver.expression


def layering(owner: ID) -> list[Any]:
    """How the owner's action and NLA strips are timed and mixed."""
    animation = owner.animation_data
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
    mixing = [getattr(animation, name) for name in MIXING]
    return [mixing, *([getattr(strip, name) for name in STRIP_SETTINGS] for strip in strips)]


def copy_animation(source: ID, copy: ID) -> None:
    original, animation = source.animation_data, copy.animation_data_create()
    assign(copy, original.action, slot_handle(source))
    for name in MIXING:
        setattr(animation, name, getattr(original, name))
    for driver in original.drivers:
        animation.drivers.from_existing(src_driver=driver)
    for track in [track for track in original.nla_tracks if not track.mute]:
        strips = animation.nla_tracks.new().strips
        for strip in [strip for strip in track.strips if strip.action]:
            added = strips.new(strip.name, int(strip.frame_start), strip.action)
            for name in ("action_slot",) * HAS_SLOTS + STRIP_SETTINGS:
                setattr(added, name, getattr(strip, name))


def action_for(owner: ID, name: str) -> Action:
    """A new action that animates `owner` as its present one does, and nothing else."""
    present = owner.animation_data and owner.animation_data.action
    action = present.copy() if present else bpy.data.actions.new(name)
    action.name, action.use_fake_user, action.use_frame_range = name, False, False
    if HAS_SLOTS:
        for slot in [slot for slot in action.slots if slot.handle != slot_handle(owner)]:
            action.slots.remove(slot)
        if not action.slots:
            action.slots.new(owner.id_type, owner.name)
    return action


def channels_of(action: Action) -> Any:
    """What holds `fcurves` and `groups` in an action made by `action_for`."""
    if not HAS_SLOTS:
        return action
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(action.slots[0], ensure=True)  # type: ignore[attr-defined]


def assign(owner: ID, action: Action | None, handle: int | None = None) -> None:
    """Play `action` on `owner`, from the slot with `handle` or else its only one."""
    animation = owner.animation_data_create()
    animation.action = action
    if HAS_SLOTS and action:
        animation.action_slot = next((slot for slot in action.slots if handle in (None, slot.handle)), None)


def replace(channels: Any, path: str, index: int) -> FCurve:
    """An empty curve in place of any that animates `path[index]`."""
    if old := channels.fcurves.find(path, index=index):
        channels.fcurves.remove(old)
    curve = channels.fcurves.new(path, index=index)
    group = bone_in(path) or "Object Transforms"
    curve.group = channels.groups.get(group) or channels.groups.new(group)
    return curve


def contents(source: Any) -> list[tuple[str, Any]]:
    """Every setting of a curve, key or modifier that can be written, as plain values."""
    editable = (p for p in source.bl_rna.properties if not p.is_readonly and p.type not in ("POINTER", "COLLECTION"))
    values = ((p, getattr(source, p.identifier)) for p in editable if not p.identifier.startswith(("select", "co_ui")))
    return [(p.identifier, tuple(value) if getattr(p, "is_array", False) else value) for p, value in values]


def describe(curve: FCurve) -> tuple[Any, ...]:
    """Equal for curves that animate alike."""
    return curve.mute, curve.extrapolation, [contents(part) for part in (*curve.keyframe_points, *curve.modifiers)]


def copy_into(channels: Any, source: FCurve) -> None:
    curve = replace(channels, source.data_path, source.array_index)
    curve.keyframe_points.add(len(source.keyframe_points))
    pairs: list[Any] = list(zip(source.keyframe_points, curve.keyframe_points, strict=True))
    pairs += [(modifier, curve.modifiers.new(modifier.type)) for modifier in source.modifiers]
    # The curve comes last, because setting its path merges keys that are still on one frame.
    for original, copy in [*pairs, (source, curve)]:
        for name, value in contents(original):
            setattr(copy, name, value)
    curve.update()
