"""Read the vehicles, each of which is a solid with some others as its wheels."""

from typing import Any, NamedTuple

from bpy.types import Object, PropertyGroup, Scene

from ...shot import vehicles
from ...shot.bodies import Bodies
from ...shot.units import Units
from ...shot.values import Conditions, Joint
from ..data import transforms
from ..data.problem import Problem
from . import ropes, schedules
from .remembering import Remembering

VERDICT = "is no vehicle"


class Vehicle(NamedTuple):
    """It holds no Blender data."""

    bodies: dict[int, Bodies]  # in place of those that were read, by uid
    joints: list[Joint]
    inputs: frozenset[int]
    premises: tuple


class VehicleReader(Remembering[Vehicle]):
    def read(
        self,
        scene: Scene,
        objects: list[Object],
        sets: dict[int, Bodies],
        conditions: Conditions,
        problems: list[Problem],
    ) -> list[Vehicle]:
        earlier, self._known, self.helpers = self._known, {}, set()
        for obj in [obj for obj in objects if _is_free(sets.get(obj.session_uid))]:
            own = obj.bsde_vehicle
            wheels = list(dict.fromkeys(each.object for each in own.wheels if each.object and each.object != obj))
            parts = {x.session_uid: sets[x.session_uid] for x in (obj, *wheels) if _is_free(sets.get(x.session_uid))}
            inputs = frozenset(
                x.session_uid for x in (obj, *((own.path, *transforms.ancestors(own.path)) if own.path else ()))
            )
            self.helpers |= inputs
            lost = (
                f"its wheel {x.name!r} is not a dynamic solid of this scene"
                for x in wheels
                if x.session_uid not in parts
            )
            problems += [Problem(obj.session_uid, obj.name, cause, "lacks a wheel") for cause in lost]
            try:
                if not ((known := earlier.get(obj.session_uid)) and known.premises == (conditions, parts)):
                    known = Vehicle(*_read(scene, obj, parts, conditions), inputs, (conditions, parts))
                self._known[obj.session_uid] = known
            except ValueError as error:
                problems.append(Problem(obj.session_uid, obj.name, str(error), VERDICT))
        return list(self._known.values())


def _is_free(bodies: Bodies | None) -> bool:
    return bodies is not None and not bodies.are_copies and bodies.settings[0].motion == "DYNAMIC"


def _controls(settings: PropertyGroup, _: Units) -> dict[str, Any]:
    return {
        name: getattr(settings, name) for name in ("throttle", "brake", "steering", "top_speed", "holds", "is_steady")
    }


def _read(
    scene: Scene, obj: Object, parts: dict[int, Bodies], conditions: Conditions
) -> tuple[dict[int, Bodies], list[Joint]]:
    own, (body, *wheels), path = obj.bsde_vehicle, parts.values(), None
    if len(wheels) < 2:
        raise ValueError("it needs two wheels or more")
    if own.path:
        if not (lines := ropes.lines_of(scene, own.path)[0]):
            raise ValueError(f"its path {own.path.name!r} has no length")
        path = lines[0]
    layout = vehicles.layout_of(body, wheels, own.is_flipped)
    wheels = [vehicles.as_wheel(wheel, body, layout, number) for number, wheel in enumerate(wheels)]
    body, build = (
        vehicles.as_body(body, layout),
        vehicles.Build(*(getattr(own, name) for name in vehicles.Build._fields)),
    )
    keyed = schedules.read(scene, [obj] * schedules.is_keyed(obj, "bsde_vehicle"), "bsde_vehicle", _controls)
    controls = keyed.get(obj.session_uid) or (_controls(own, conditions.units), {})
    joints = vehicles.joints_of(body, wheels, layout, build, path, (controls[0], controls[1]), conditions)
    return dict(zip(parts, (body, *wheels), strict=True)), joints
