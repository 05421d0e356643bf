"""The action of a bake, and what it records about itself in custom properties."""

import hashlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action, FCurve, Object

from ..data import curves, solids

BAKED_PATHS = "bsde_baked_paths"  # the data paths that the bake keyed
FIRST_FRAME = "bsde_first_frame"
DIGEST = "bsde_digest"  # of those curves as we wrote them, which tells whether the artist has changed them
# Set where the first frame may no longer be the start that the solid's record holds.
MOVED = "bsde_moved"
MARKS = (BAKED_PATHS, FIRST_FRAME, DIGEST, MOVED)
CONSTANT, LINEAR = 0, 1  # Keyframe.interpolation, as foreach_set takes it


def is_playing(obj: Object) -> bool:
    """Whether the object moves by the keys of a bake that can be changed."""
    return solids.is_baked(obj) and "location" in paths(obj) and not (obj.library or obj.animation_data.action.library)


def paths(obj: Object) -> list[str]:
    action = obj.animation_data and obj.animation_data.action
    return action.get(BAKED_PATHS, "").split() if action else []


def curves_of(obj: Object) -> list[FCurve]:
    baked = paths(obj)
    return [curve for curve in curves.playing_on(obj) if curve.data_path in baked]


def first_frame(obj: Object) -> int:
    action = obj.animation_data.action
    if FIRST_FRAME in action.keys():
        return action[FIRST_FRAME]
    return round(min((curve.range()[0] for curve in curves_of(obj) if not curve.is_empty), default=1))


def digest(obj: Object) -> str:
    return _digest(curves_of(obj))


def is_edited(obj: Object) -> bool:
    """Whether the artist has changed the baked curves."""
    return bool(paths(obj)) and obj.animation_data.action.get(DIGEST, digest(obj)) != digest(obj)


def may_have_moved(obj: Object) -> bool:
    """It has if it plays edited keys, or those of another solid."""
    return "location" in paths(obj) and bool(
        obj.animation_data.action.get(MOVED) or digest(obj) != obj.bsde.bake.digest
    )


def is_on_keys(obj: Object, frame: float) -> bool:
    own = (
        curve for curve in curves_of(obj) if curve.data_path in curves.OWN_PATHS and not (curve.mute or curve.is_empty)
    )
    return all(getattr(obj, curve.data_path)[curve.array_index] == curve.evaluate(frame) for curve in own)


def is_bent(curve: FCurve) -> bool:
    return bool(curve.modifiers) or not {CONSTANT, LINEAR}.issuperset(_interpolations(curve))


def adopt(obj: Object) -> None:
    """For a bake of release 0.2 or earlier, which has no digest. Curves that a bake never writes show an edit."""
    action = obj.animation_data.action if paths(obj) else None
    if action and action.get(DIGEST) is None and not action.library:
        action[DIGEST], action[MOVED] = "" if any(map(is_bent, curves_of(obj))) else digest(obj), True


def write(action: Action, keyed: Any, interpolation: int, first: int) -> None:
    """`keyed` gives the path, component and points of each curve."""
    channels, baked = curves.channels_of(action), set(action.get(BAKED_PATHS, "").split())
    for path, component, points in keyed:
        baked.add(path)
        write_curve(channels, path, component, points, interpolation)
    action[BAKED_PATHS], action[FIRST_FRAME] = " ".join(sorted(baked)), first
    action[DIGEST] = _digest([curve for curve in channels.fcurves if curve.data_path in baked])


def write_curve(channels: Any, path: str, component: int, points: Any, interpolation: int) -> None:
    curve = curves.replace(channels, path, component)
    curve.keyframe_points.add(len(points))
    curve.keyframe_points.foreach_set("co", points.astype("f4").ravel())
    curve.keyframe_points.foreach_set("interpolation", [interpolation] * len(points))
    curve.update()


def replace_path(obj: Object, old: str, new: str) -> None:
    action = obj.animation_data.action
    channels = curves.channels_of(action)
    for curve in [curve for curve in channels.fcurves if curve.data_path == old]:
        channels.fcurves.remove(curve)
    action[BAKED_PATHS] = " ".join(sorted({*paths(obj), new}))


def strip(action: Action) -> None:
    """Make it an ordinary action."""
    for name in MARKS:
        action.pop(name, None)


@contextmanager
def rewriting(obj: Object) -> Iterator[None]:
    """For changes of our own to the baked curves, which must not count as the artist's."""
    action, was_edited = obj.animation_data.action, is_edited(obj)
    if action.users > 1 and len(bpy.data.user_map(subset=[action])[action]) > 1:  # A linked duplicate shares it.
        action = curves.action_for(obj, f"{obj.name} Bake")
        curves.assign(obj, action)
    yield
    obj.bsde.bake.digest = digest(obj)
    action[DIGEST], action[MOVED] = "" if was_edited else obj.bsde.bake.digest, True
    action.update_tag()


def _interpolations(curve: FCurve) -> array:
    kinds = array("i", bytes(4 * len(curve.keyframe_points)))
    curve.keyframe_points.foreach_get("interpolation", kinds)
    return kinds


def _digest(own: list[FCurve]) -> str:
    """A curve that is bent is never ours, so its handles count only to tell one edit from the next."""
    total = hashlib.blake2b(digest_size=12)
    for curve in sorted(own, key=lambda curve: (curve.data_path, curve.array_index)):
        kinds = _interpolations(curve)
        total.update(f"{curve.data_path} {curve.array_index} {curve.mute} {curve.extrapolation}".encode())
        total.update(curves.outline(curve)[0].tobytes() + kinds.tobytes())
        if curve.modifiers or max(kinds, default=LINEAR) > LINEAR:
            total.update(repr(curves.describe(curve)).encode())
    return total.hexdigest()
