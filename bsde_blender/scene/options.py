"""A solid's settings as the engine takes them, and how keys and drivers change those of solids and joints."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from bpy.types import Object, PropertyGroup, Scene

from . import behaviours, curves, presence
from .shot import Changes, Conditions
from .stage import staged
from .units import Units

Options = dict[str, Any]

MATERIAL = ("density", "elastic", "friction", "rolling_friction")
FLAGS = ("nospin", "nomove", "nogravity", "nonsolid", "fluid", "trigger", "collides", "physical")
# What the engine is told when an option is no longer given, where that is not None.
SWITCHED_OFF = {"force": (0, 0, 0), "torque": (0, 0, 0), "break_force": math.inf, "break_torque": math.inf}


class Schedule(NamedTuple):
    start: Options
    changes: Changes


def lasting(settings: PropertyGroup, units: Units) -> Options:
    """The options that can change during the shot."""
    options = {name: getattr(settings, name) for name in (*MATERIAL, *FLAGS)}
    options["nospin"] |= settings.solid_type == "AABB"
    options["mass"] = None if options["fluid"] else settings.mass or None
    if options["fluid"]:
        options |= {"viscosity": settings.viscosity / units.viscosity, "current": settings.current[:]}
    for name, unit in (("force", units.force), ("torque", units.torque)):
        if any(load := getattr(settings, name)):
            options[name] = tuple(part / unit for part in load)
    return options


def initial(obj: Object, simulated: bool, conditions: Conditions) -> Options:
    """The options that are given once."""
    settings, options = obj.bsde, behaviours.options_of(obj)
    if simulated:
        options |= {"velocity": settings.velocity[:], "angular_velocity": settings.angular_velocity[:]}
    if settings.use_appear or settings.use_lifetime:
        created, gone = map(conditions.time_of, presence.span(obj, conditions.first_frame))
        options |= {"created": created, "lifetime": gone - created}
    return options


def is_keyed(obj: Object, group: str) -> bool:
    """Whether anything animates the object's `bsde` or `bsde_joint` settings."""
    return bool(obj.animation_data) and any(c.data_path.startswith(f"{group}.") for c in curves.affecting(obj))


def read_schedules(
    scene: Scene, objects: list[Object], group: str, options_of: Callable[[PropertyGroup, Units], Options]
) -> dict[int, Schedule]:
    """By uid. Each frame is simulated with the settings at its middle, so a switch acts from the frame of its key."""
    schedules: dict[int, Schedule] = {}
    if not objects:
        return schedules
    latest: dict[int, Options] = {}
    units = Units.of(scene)
    with staged(scene, objects) as stage:
        for elapsed in range(scene.frame_end - scene.frame_start + 1):
            depsgraph = stage.at(scene.frame_start + elapsed, subframe=0.5)
            for obj in objects:
                uid, now = obj.session_uid, options_of(getattr(obj.evaluated_get(depsgraph), group), units)
                if not elapsed:
                    schedules[uid] = Schedule(now, {})
                elif now != latest[uid]:
                    schedules[uid].changes[elapsed] = _difference(latest[uid], now)
                latest[uid] = now
    return schedules


def _difference(before: Options, now: Options) -> Options:
    changes = {name: now.get(name) for name in before | now if now.get(name) != before.get(name)}
    for name in changes.keys() - now.keys():
        changes[name] = SWITCHED_OFF.get(name)
    if changes.keys() & {"mass", "density"}:  # Each overwrites the other in the engine.
        changes.pop("mass", None)
        changes |= {"mass": now["mass"]} if now["mass"] else {"density": now["density"]}
    return changes
