"""The action of a bake, and what it records about itself in custom properties."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import bpy
from bpy.types import Action, FCurve, Object

from ..data import curves, solids

BAKED_PATHS = "bsde_baked_paths"  # the data paths that the bake keyed
FIRST_FRAME = "bsde_first_frame"
DIGEST = "bsde_digest"  # of those curves as we wrote them, which tells whether the artist has changed them
# Set where the first frame may no longer be the start that the solid's record holds.
MOVED = "bsde_moved"
MARKS = (BAKED_PATHS, FIRST_FRAME, DIGEST, MOVED)
CONSTANT, LINEAR, BEZIER = range(3)  # Keyframe.interpolation, as foreach_set takes it
POINTS = "co", "handle_left", "handle_right"


class Curve(NamedTuple):
    """Each array is float32, with the frame and the value of each key. Without handles it goes in steps."""

    path: str
    component: int
    keys: Any
    lefts: Any = None
    rights: Any = None


def is_playing(obj: Object) -> bool:
    """Whether the object moves by the keys of a bake that can be changed."""
    return solids.is_baked(obj) and "location" in paths(obj) and not (obj.library or obj.animation_data.action.library)


def paths(obj: Object) -> list[str]:
    return paths_in(obj.animation_data.action if obj.animation_data else None)


def paths_in(action: Action | None) -> list[str]:
    return list(map(unquote, action.get(BAKED_PATHS, "").split())) if action else []


def _listed(paths: Iterable[str]) -> str:
    return " ".join(map(quote, sorted(paths)))


def curves_of(obj: Object) -> list[FCurve]:
    baked = set(paths(obj))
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
    return bool(paths(obj)) and obj.animation_data.action.get(DIGEST) not in (None, digest(obj))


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


def _is_bent(curve: FCurve) -> bool:
    return bool(curve.modifiers) or not {CONSTANT, LINEAR}.issuperset(_interpolations(curve))


def adopt(obj: Object) -> None:
    """For a bake of release 0.2 or earlier, which has no digest. Curves that those never wrote show an edit."""
    action = obj.animation_data.action if paths(obj) else None
    if action and action.get(DIGEST) is None and not action.library:
        action[DIGEST], action[MOVED] = "" if any(map(_is_bent, curves_of(obj))) else digest(obj), True


def write(action: Action, keyed: list[Curve], first: int) -> None:
    channels, earlier = curves.channels_of(action), paths_in(action)
    write_curves(channels, keyed)
    baked = {*earlier, *(each.path for each in keyed)}
    action[BAKED_PATHS], action[FIRST_FRAME] = _listed(baked), first
    if earlier:
        action[DIGEST] = _digest([curve for curve in channels.fcurves if curve.data_path in baked])
    else:  # Reading the keys back would take as long as writing them.
        action[DIGEST] = _hashed(_fresh_contents(each) for each in sorted(keyed, key=lambda each: each[:2]))


def write_curves(channels: Any, keyed: Iterable[Curve]) -> None:
    for path, component, *points in keyed:
        keys, count = curves.replace(channels, path, component).keyframe_points, len(points[0]) // 2
        keys.add(count)  # as Bézier keys
        zeros = array("i", bytes(4 * count))  # which is CONSTANT, and a free handle
        for name in ("interpolation",) if points[1] is None else ("handle_left_type", "handle_right_type"):
            keys.foreach_set(name, zeros)
        for name, values in zip(POINTS, points, strict=True):
            keys.foreach_set(name, points[0] if values is None else values)


def replace_path(obj: Object, old: str, new: str) -> None:
    action = obj.animation_data.action
    channels = curves.channels_of(action)
    for curve in [curve for curve in channels.fcurves if curve.data_path == old]:
        channels.fcurves.remove(curve)
    action[BAKED_PATHS] = _listed({*paths(obj), new})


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
    return _hashed(map(_contents, sorted(own, key=lambda curve: (curve.data_path, curve.array_index))))


def _contents(curve: FCurve) -> list[Any]:
    kinds = _interpolations(curve)
    found: list[Any] = [f"{curve.data_path} {curve.array_index} {curve.mute} {curve.extrapolation}".encode()]
    for name in POINTS if BEZIER in kinds else POINTS[:1]:
        found.append(points := array("f", bytes(8 * len(kinds))))
        curve.keyframe_points.foreach_get(name, points)
    is_eased = curve.modifiers or max(kinds, default=BEZIER) > BEZIER
    return [*found, kinds, repr(curves.describe(curve)).encode() if is_eased else b""]


def _fresh_contents(own: Curve) -> list[Any]:
    """The same of a curve that has just been written."""
    points, kind = (own[2:3], CONSTANT) if own.lefts is None else (own[2:], BEZIER)
    return [f"{own.path} {own.component} False CONSTANT".encode(), *points, array("i", [kind]) * (len(own.keys) // 2)]


def _hashed(contents: Iterable[list[Any]]) -> str:
    total = hashlib.blake2b(digest_size=12)
    for part in (part for each in contents for part in each):
        total.update(part)
    return total.hexdigest()
