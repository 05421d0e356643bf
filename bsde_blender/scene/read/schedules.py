"""How keys and drivers change the settings of solids and joints during a shot.

Each frame is simulated with the settings at its middle, so a switch acts from the frame of its key.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PropertyGroup, Scene

from ...shot.bodies import Changes
from ...shot.units import Units
from ..data import curves, span
from ..data.helper_scene import helper_scene_of
from ..data.units import units_of

Options = dict[str, Any]
OptionsOf = Callable[[Any, Units], Options]

# What the engine is told when an option is no longer given, where that is not None.
SWITCHED_OFF = {
    **dict.fromkeys(("force", "torque", "surface_velocity", "surface_spin"), (0, 0, 0)),
    **dict.fromkeys(("break_force", "break_torque"), math.inf),
    **dict.fromkeys(("linear_damping", "angular_damping", "follow"), 0.0),
    **dict.fromkeys(("field_weight", "layers"), 1),
}
# Blender takes a curve's value for True from here on.
TRUE = 1 - 2.0**-23


class Schedule(NamedTuple):
    start: Options
    changes: Changes


class Posed:
    """A group of settings as its curves have it at one moment."""

    def __init__(self, settings: PropertyGroup, values: dict[tuple[str, int], float]) -> None:
        self._settings, self._values, self._path = settings, values, settings.path_from_id()
        self._keyed = {path for path, _ in values}

    def __getattr__(self, name: str) -> Any:
        value, path = getattr(self._settings, name), f"{self._path}.{name}"
        if isinstance(value, PropertyGroup):
            return Posed(value, self._values)
        if path not in self._keyed:
            return value
        rna: Any = self._settings.bl_rna.properties[name]
        if not rna.is_animatable:
            return value
        if getattr(rna, "is_array", False):
            return tuple(_typed(rna, self._values.get((path, index), part)) for index, part in enumerate(value))
        return _typed(rna, self._values[path, 0])


class ScheduleReader:
    """Keeps what it has read until its object is taken out of `known`."""

    def __init__(self) -> None:
        self.known: dict[int, dict[str, Schedule]] = {}  # by uid and group of settings

    def read(self, scene: Scene, objects: list[Object], group: str, options_of: OptionsOf) -> dict[int, Schedule]:
        """By uid, of those that have keys or drivers."""
        keyed = {obj.session_uid: obj for obj in objects if is_keyed(obj, group)}
        unknown = [obj for uid, obj in keyed.items() if group not in self.known.get(uid, ())]
        for uid, schedule in read(scene, unknown, group, options_of).items():
            self.known.setdefault(uid, {})[group] = schedule
        return {uid: self.known[uid][group] for uid in keyed}


def is_keyed(obj: Object, group: str) -> bool:
    """Whether anything animates this group of the object's settings."""
    return bool(obj.animation_data) and bool(_curves(obj, group))


def read(scene: Scene, objects: list[Object], group: str, options_of: OptionsOf) -> dict[int, Schedule]:
    """By uid."""
    frames, units = span.sampled(scene), units_of(scene)
    plain = {obj for obj in objects if not (obj.animation_data.nla_tracks or obj.animation_data.drivers)}
    samples = (
        *(_from_curves(obj, group, frames) for obj in plain),
        _from_helper_scene(scene, [obj for obj in objects if obj not in plain], group, frames),
    )
    schedules: dict[int, Schedule] = {}
    latest: dict[int, Options] = {}
    for uid, elapsed, settings in (sample for source in samples for sample in source):
        now = options_of(settings, units)
        if not elapsed:
            schedules[uid] = Schedule(now, {})
        elif now != latest[uid]:
            schedules[uid].changes[elapsed] = _difference(latest[uid], now)
        latest[uid] = now
    return schedules


def _curves(obj: Object, group: str) -> list[Any]:
    return [curve for curve in curves.affecting(obj) if curve.data_path.startswith(f"{group}.")]


def _from_curves(obj: Object, group: str, frames: range) -> Iterator[tuple[int, int, Any]]:
    """Only the frames on which a value changes. This is many times faster than having Blender evaluate each."""
    keyed, middles = _curves(obj, group), np.add(frames, 0.5).tolist()
    channels = [(curve.data_path, curve.array_index) for curve in keyed]
    values = np.array([list(map(curve.evaluate, middles)) for curve in keyed])
    for elapsed in (0, *(1 + np.flatnonzero(np.diff(values).any(axis=0))).tolist()):
        moment = dict(zip(channels, values[:, elapsed].tolist(), strict=True))
        yield obj.session_uid, elapsed, Posed(getattr(obj, group), moment)


def _from_helper_scene(
    scene: Scene, objects: list[Object], group: str, frames: range
) -> Iterator[tuple[int, int, Any]]:
    if objects:
        with helper_scene_of(scene, objects) as helper:
            for elapsed, frame in enumerate(frames):
                depsgraph = helper.at(frame, subframe=0.5)
                for obj in objects:
                    yield obj.session_uid, elapsed, getattr(obj.evaluated_get(depsgraph), group)


def _typed(rna: Any, value: float) -> Any:
    if rna.type == "BOOLEAN":
        return value > TRUE
    if rna.type == "ENUM":
        return next((item.identifier for item in rna.enum_items if item.value == int(value)), rna.default)
    return min(max(value, rna.hard_min), rna.hard_max)


def _difference(before: Options, now: Options) -> Options:
    changes = {name: now.get(name) for name in before | now if now.get(name) != before.get(name)}
    for name in changes.keys() - now.keys():
        changes[name] = SWITCHED_OFF.get(name)
    if changes.keys() & {"mass", "density"}:  # Each overwrites the other in the engine.
        changes.pop("mass", None)
        changes |= {"mass": now["mass"]} if now["mass"] else {"density": now["density"]}
    return changes
