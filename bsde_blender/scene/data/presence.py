"""Hide solids before they appear and after they expire, and their children with them.

Playback only ever switches hiding on, and notes on the object that it did. So the artist's own setting can always be
told from ours, also in a copy, an autosave or an undo step.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Object, Scene

from . import behaviours, curves, solids, span
from .transforms import ancestors

PATHS = ("hide_viewport", "hide_render")
SHOWN = (False, False)
# Names of the curve modifier that holds an animated setting at hidden, by whose driver it is on.
OWN_DRIVER, ARTISTS_DRIVER = "BSDE Absent", "BSDE Absent Override"


class Entry(NamedTuple):
    solid: int  # the uid of the solid that the object comes and goes with
    first: float
    end: float  # the first frame on which it is gone


Timetable = dict[int, Entry]  # by uid


def lifespan(obj: Object, first_frame: int) -> tuple[float, float]:
    settings = obj.bsde
    first = settings.appear_frame if settings.use_appear else first_frame
    return first, first + settings.lifetime if settings.use_lifetime else math.inf


def followers(scene: Scene) -> list[Object]:
    """The objects whose visibility a bake has keyed or may key."""
    timed = timetable(scene, scene.objects)
    return [obj for obj in scene.objects if obj.session_uid in timed or (solids.is_baked(obj) and _leader(obj))]


def timetable(scene: Scene, objects: Iterable[Object]) -> Timetable:
    """Of those that playback may have to hide or show."""
    entries = {}
    for obj in objects:
        leader = _leader(obj)
        if leader and _is_timed(leader) and not (solids.is_baked(obj) or solids.is_baked(leader)):
            entries[obj.session_uid] = Entry(leader.session_uid, *lifespan(leader, span.first(scene)))
        elif obj.is_property_set("bsde") and obj.bsde.is_property_set("concealed"):
            entries[obj.session_uid] = Entry(0, -math.inf, math.inf)
    return entries


def absent(scene: Scene, entries: Timetable, frame: float, vanished: frozenset[int]) -> set[int]:
    frame = min(max(frame, span.first(scene)), span.last(scene))
    return {uid for uid, (solid, first, end) in entries.items() if solid in vanished or not first <= frame < end}


def show(scene: Scene, objects: Iterable[Object], absent_uids: set[int]) -> None:
    hidden = (not scene.bsde.show_absent, True)
    for obj in objects:
        _conceal(obj, hidden if obj.session_uid in absent_uids else SHOWN)


def reveal(objects: Iterable[Object]) -> dict[int, tuple[bool, ...]]:
    """Give the objects their own visibility. Returns what was concealed, by session_uid."""
    concealed = {}
    for obj in objects:
        if obj.is_property_set("bsde") and obj.bsde.is_property_set("concealed"):
            concealed[obj.session_uid] = obj.bsde.concealed[:]
            _conceal(obj, SHOWN)
    return concealed


def restore(objects: Iterable[Object], concealed: dict[int, tuple[bool, ...]]) -> None:
    for obj in objects:
        if obj.session_uid in concealed:
            _conceal(obj, concealed[obj.session_uid])


def _conceal(obj: Object, wanted: tuple[bool, ...]) -> None:
    settings = obj.bsde
    was_set = settings.is_property_set("concealed")
    if not (was_set or any(wanted)):
        return
    for index, (path, hide) in enumerate(zip(PATHS, wanted, strict=True)):
        if obj.animation_data:
            _overrule_animation(obj, path, hide)
        # In this order, so that an interruption cannot leave our hiding looking like the artist's.
        if hide and not getattr(obj, path):
            settings.concealed[index] = True
            setattr(obj, path, True)
        elif settings.concealed[index] and not hide:
            setattr(obj, path, False)
            settings.concealed[index] = False
    if not any(wanted):
        settings.property_unset("concealed")
    elif not settings.is_property_set("concealed"):
        settings.concealed = SHOWN


def _overrule_animation(obj: Object, path: str, hide: bool) -> None:
    """Keys would show the object again. A driver comes after them, and a modifier after the artist's own driver."""
    animation = obj.animation_data
    driver = animation.drivers.find(path)
    floor = (
        next((each for each in driver.modifiers if each.name in (OWN_DRIVER, ARTISTS_DRIVER)), None) if driver else None
    )
    if floor and not hide:
        if floor.name == OWN_DRIVER:
            obj.driver_remove(path)
        else:
            driver.modifiers.remove(floor)
    elif hide and not floor:
        if driver or animation.nla_tracks or any(curve.data_path == path for curve in curves.playing_on(obj)):
            floor = (driver or obj.driver_add(path)).modifiers.new("LIMITS")  # type: ignore[union-attr]
            floor.name, floor.use_min_y, floor.min_y = ARTISTS_DRIVER if driver else OWN_DRIVER, True, 1


def _leader(obj: Object) -> Object | None:
    if obj.parent is None:
        return obj if solids.is_solid(obj) else None
    return solids.whole_of(obj) or next(filter(solids.is_solid, (obj, *ancestors(obj))), None)


def _is_timed(obj: Object) -> bool:
    settings = obj.bsde
    is_timed = bool(settings.use_appear or settings.use_lifetime or behaviours.name_of(obj))
    return is_timed and not (settings.hidden or solids.makes_copies(obj))
