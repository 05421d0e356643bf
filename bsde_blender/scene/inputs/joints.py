"""Read the joints of a shot."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from bpy.types import Object, PropertyGroup, Scene

from ... import engine
from ...engine.geometry import frames
from .. import solids
from ..joint_types import AXES, KINDS, RADIAL
from ..problem import Problem
from ..shot import Joint, Solid
from ..units import Units
from .schedules import Schedule


def read(
    scene: Scene,
    objects: list[Object],
    found: list[Solid],
    start_of: Callable[[Object], np.ndarray],
    schedules: dict[int, Schedule],
    problems: list[Problem],
) -> list[Joint]:
    """The joints that hold a dynamic solid. Those that cannot work are added to `problems`."""
    motions, units, joints = {solid.uid: solid.motion for solid in found}, Units.of(scene), []
    in_scene = set(scene.objects) if objects else set()
    for obj in objects:
        try:
            ends = _ends(obj.bsde_joint, in_scene, motions)
            if any(end.bsde.hidden for end in ends) or all(motions[end.session_uid] != "DYNAMIC" for end in ends):
                continue
            start, changes = schedules.get(obj.session_uid) or (lasting(obj.bsde_joint, units), {})
            options = _placement(obj, start_of) | start
        except ValueError as error:
            problems.append(Problem(obj.session_uid, obj.name, str(error)))
        else:
            pair = ends[0].session_uid, ends[1].session_uid if len(ends) == 2 else None
            joints.append(Joint(obj.session_uid, obj.name, obj.bsde_joint.type, pair, options, changes))
    return joints


def tied_end(obj: Object) -> Object | None:
    """The object at whose origin a rope, rod or spring holds its solid."""
    settings = obj.bsde_joint
    return (settings.end or settings.solid_a or settings.solid_b) if settings.type in RADIAL else None


def _ends(settings: PropertyGroup, in_scene: set[Object], motions: dict[int, str]) -> list[Object]:
    ends = []
    for label, obj, was_set in (("A", settings.solid_a, settings.has_a), ("B", settings.solid_b, settings.has_b)):
        if obj is None:
            if was_set:
                raise ValueError(f"its Solid {label} was deleted")
            continue
        if obj not in in_scene:
            raise ValueError(f"{obj.name!r} was deleted or is not in this scene")
        obj = solids.whole_of(obj) or obj
        if not solids.is_solid(obj):
            raise ValueError(f"{obj.name!r} is not a solid")
        if obj.session_uid not in motions and not obj.bsde.hidden:
            raise ValueError(f"{obj.name!r} is left out")
        ends.append(obj)
    if not ends:
        raise ValueError("it has no solid")
    if len(ends) == 2 and ends[0] == ends[1]:
        raise ValueError(f"it joins {ends[0].name!r} to itself")
    return ends


def _placement(obj: Object, start_of: Callable[[Object], np.ndarray]) -> dict[str, Any]:
    settings, matrix = obj.bsde_joint, start_of(obj)
    if not np.isfinite(matrix).all():
        raise ValueError("its transform is not finite")
    origin = tuple(matrix[:3, 3].tolist())
    if settings.type not in RADIAL:
        return {"anchor": origin, "rotation": tuple(frames.to_quaternions(frames.axes_of(matrix)).tolist())}
    near = start_of(tied_end(obj))[:3, 3]
    return {"anchor_a": tuple(near.tolist()), "anchor_b": origin}


def lasting(settings: PropertyGroup, units: Units) -> dict[str, Any]:
    """The options that can change during the shot."""
    options: dict[str, Any] = {"collide": settings.collide}
    kind = KINDS[settings.type]
    if settings.type == "GENERIC":
        options["axes"] = tuple(
            engine.Axis(locked=True) if getattr(settings, name).locked else engine.Axis(**_axis(settings, name, units))
            for name in AXES
        )
    elif kind.axis:
        options |= _axis(settings, kind.axis, units)
    if settings.type in RADIAL:
        options["length"] = settings.length or None
    if settings.type == "BALL" and settings.use_cone:
        options["cone_limit"] = settings.cone_angle
    if settings.use_breaking:
        options["break_force"] = settings.break_force / units.force or math.inf
        options["break_torque"] = settings.break_torque / units.torque or math.inf
    return options


def _axis(settings: PropertyGroup, name: str, units: Units) -> dict[str, Any]:
    axis, has_motor = getattr(settings, name), KINDS[settings.type].has_motor
    options: dict[str, Any] = {}
    if axis.use_limits:
        options["limits"] = tuple(sorted((axis.lower, axis.upper)))
    if axis.use_spring or settings.type == "SPRING":
        options |= {"spring_frequency": axis.spring_frequency, "spring_damping": axis.spring_damping}
        if has_motor:
            options["spring_rest"] = axis.spring_rest
    if has_motor and axis.motor != "NONE":
        options["motor_force"] = axis.motor_force / (units.force if name.startswith("linear") else units.torque) or None
        if axis.motor == "SPEED":
            options["motor_speed"] = axis.motor_speed
        else:
            options |= {"motor_target": axis.motor_target, "motor_speed": abs(axis.motor_speed) or None}
    return options
