"""Read the joints of a shot."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PropertyGroup, Scene
from mathutils import Quaternion

from ... import engine
from ...engine.geometry import frames
from ...shot.bodies import Bodies
from ...shot.ids import Id
from ...shot.joint_types import AXES, GEARED, KINDS, RADIAL, TIED, resized
from ...shot.units import Units
from ...shot.values import Joint
from ..data import solids
from ..data.directory import Directory, owner_name
from ..data.problem import Problem
from ..data.units import units_of
from .copies import Instances
from .schedules import Schedule
from .tracks import first_matrix

End = tuple[Bodies, int]  # with the index of the body there
StartOf = Callable[[Object], np.ndarray]
SAME_PLACE = 1e-4  # Two copies belong to one instance if their originals were taken to them by matrices this alike.


class Read(NamedTuple):
    """Of one joint object. It holds while that and the bodies at its ends stay the same."""

    owner: str
    ends: dict[int, Bodies | None]  # by uid
    joints: list[Joint]


Known = dict[int, Read]  # by uid


class JointReader:
    """Gives the joints that hold a dynamic body. Those that cannot work are added to `problems`."""

    def __init__(
        self,
        scene: Scene,
        bodies: dict[int, Bodies],
        directory: Directory,
        schedules: dict[int, Schedule],
        problems: list[Problem],
    ) -> None:
        self._scene, self._bodies, self._directory = scene, bodies, directory
        self._schedules, self._problems, self._units = schedules, problems, units_of(scene)
        self._has_gears = False

    def of_scene(self, objects: list[Object], start_of: StartOf, known: Known) -> list[Joint]:
        """A host stands for its instance that is nearest to the joint."""
        self._has_gears = any(obj.bsde_joint.type in GEARED for obj in objects)
        joints, in_scene = [], cache(lambda: set(self._scene.objects))
        for obj in objects:
            with self._reporting(obj):
                own = known.get(uid := obj.session_uid)
                if not own or any(self._bodies.get(end) is not bodies for end, bodies in own.ends.items()):
                    known.pop(uid, None)
                    own = self._of_object(obj, _ends(obj.bsde_joint, in_scene(), self._bodies), start_of)
                    if not obj.bsde_joint.end:  # whose edits are not followed here
                        known[uid] = own
                self._directory.enter(obj, own.owner)
                joints += own.joints
        return joints

    def _of_object(self, obj: Object, ends: list[Object], start_of: StartOf) -> Read:
        owner, joints = owner_name(obj, "joint", obj.bsde_joint.id), []
        if not any(end.bsde.hidden for end in ends):
            placement = _placement(obj, start_of)
            chosen: list[End] = []
            is_grab = obj.bsde_joint.type == "GRAB"
            for end in ends:
                chosen.append(self._nearest(end, placement["anchor_a"] if is_grab else start_of(obj)[:3, 3], chosen))
            if solids.makes_copies(tied_end(obj) or obj) and not is_grab:  # Its own origin is no part of the instance.
                placement["anchor_a"] = tuple(chosen[0][0].starts[chosen[0][1], :3, 3].tolist())
            joints = self._joint(obj, Id(owner), chosen, placement)
        return Read(owner, {end.session_uid: self._bodies.get(end.session_uid) for end in ends}, joints)

    def of_copies(self, objects: dict[Object, list[int]], instances: dict[int, Instances]) -> list[Joint]:
        """A joint that is instanced along with its solids, by some hosts, joins each copy of them."""
        joints: list[Joint] = []
        start_of = cache(lambda obj: first_matrix(self._scene, obj))
        for obj, hosts in objects.items():
            owner, count = self._directory.enter(obj, f"copies of {obj.name_full}"), len(joints)
            ends = [end for end in (obj.bsde_joint.solid_a, obj.bsde_joint.solid_b) if end]
            with self._reporting(obj):
                for host in hosts:
                    for chosen, matrix in self._copies_of(ends, host, instances[host], start_of):
                        placement = _placement(obj, lambda each, matrix=matrix: frames.product(matrix, start_of(each)))  # type: ignore[misc]
                        size = float(frames.length(matrix[:3, :3].T).mean())
                        joints += self._joint(obj, Id(owner, len(joints) - count + 1), chosen, placement, size)
        return joints

    def _copies_of(
        self, ends: list[Object], host: int, instances: Instances, start_of: StartOf
    ) -> Iterator[tuple[list[End], np.ndarray]]:
        """The bodies at the ends of each copy of a joint, and the matrix that takes the original there."""
        inner = {end: own for end in ends if (own := instances.copies_of(end.session_uid))}
        outer = {end: self._bodies.get(end.session_uid) for end in ends if end not in inner}
        for indices in zip(*inner.values(), strict=False) if all(outer.values()) else ():
            places = dict(zip(inner, indices, strict=True))
            first, *other = (
                frames.product(instances.placed[places[end]], frames.affine_inverse(start_of(end))) for end in inner
            )
            if all(np.abs(each - first).max() <= SAME_PLACE * np.abs(first).max() for each in other):
                yield [(self._bodies[host], places[end]) if end in inner else (outer[end], 0) for end in ends], first

    def _nearest(self, end: Object, point: np.ndarray, taken: list[End]) -> End:
        bodies = self._bodies[end.session_uid]
        if bodies.emitter:
            raise ValueError(f"{end.name!r} is an emitter, whose copies have no place on the first frame")
        free = [
            index
            for index in np.flatnonzero(bodies.prototype >= 0).tolist()
            if not any(bodies is a and index == b for a, b in taken)
        ]
        if not free:
            raise ValueError(f"it joins {end.name!r} to itself")
        return bodies, free[frames.length(bodies.start_centers[free] - point).argmin() if len(free) > 1 else 0]

    def _joint(self, obj: Object, own: Id, ends: list[End], placement: dict[str, Any], size: float = 1) -> list[Joint]:
        motions = {bodies.settings_of(index).motion for bodies, index in ends}
        may_drive = self._has_gears and "SEMISTATIC" in motions and obj.bsde_joint.type in ("HINGE", "SLIDER")
        if "DYNAMIC" not in motions and not may_drive:
            return []
        start, changes = self._schedules.get(obj.session_uid) or (lasting(obj.bsde_joint, self._units), {})
        if size != 1:
            start = resized(obj.bsde_joint.type, start, size)
            changes = {elapsed: resized(obj.bsde_joint.type, each, size) for elapsed, each in changes.items()}
        first, *second = (bodies.id_of(index) for bodies, index in ends)
        kind = "GENERIC" if obj.bsde_joint.type == "GRAB" else obj.bsde_joint.type
        return [Joint(own, kind, (first, second[0] if second else None), placement | start, changes)]

    @contextmanager
    def _reporting(self, obj: Object) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._problems.append(Problem(obj.session_uid, obj.name, str(error)))


def tied_end(obj: Object) -> Object | None:
    """The object at whose origin a rope, rod, spring or grab holds its solid."""
    settings = obj.bsde_joint
    return (settings.end or settings.solid_a or settings.solid_b) if settings.type in TIED else None


def _ends(settings: PropertyGroup, in_scene: set[Object], bodies: dict[int, Bodies]) -> list[Object]:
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
        if obj.session_uid not in bodies and not obj.bsde.hidden:
            raise ValueError(f"{obj.name!r} is left out")
        ends.append(obj)
    if not ends:
        raise ValueError("it has no solid")
    return ends


def _placement(obj: Object, start_of: StartOf) -> dict[str, Any]:
    settings, matrix = obj.bsde_joint, start_of(obj)
    if not np.isfinite(matrix).all():
        raise ValueError("its transform is not finite")
    origin = tuple(matrix[:3, 3].tolist())
    if settings.type == "PULLEY":
        return {"anchor": origin, "wheel_b": _on(matrix, settings.second_wheel)}
    if settings.type not in TIED:
        own = frames.to_quaternions(frames.axes_of(matrix))
        if settings.type == "BALL" and any(settings.cone_tilt):
            tilt = Quaternion((*settings.cone_tilt, 0))
            base = frames.compose(own, np.array((*tilt[1:], tilt.w)))
            return {"anchor": origin, "rotation": tuple(base.tolist()), "rotation_a": tuple(own.tolist())}
        return {"anchor": origin, "rotation": tuple(own.tolist())}
    return {
        "anchor_a": _on(start_of(tied_end(obj)), (0, 0, 0) if settings.end else settings.tie_offset),
        "anchor_b": origin,
    }


def _on(matrix: np.ndarray, offset: Any) -> tuple[float, ...]:
    return tuple((matrix[:3, 3] + frames.transform(matrix[:3, :3], np.array(offset))).tolist())


def lasting(settings: PropertyGroup, units: Units) -> dict[str, Any]:
    """The options that can change during the shot."""
    options: dict[str, Any] = {"collide": settings.collide}
    if not settings.spring_counts_load:
        options["spring_counts_load"] = False
    kind = KINDS[settings.type]
    if settings.type == "GENERIC":
        options["axes"] = tuple(
            engine.Axis(locked=True) if getattr(settings, name).locked else engine.Axis(**_axis(settings, name, units))
            for name in AXES
        )
    elif settings.type == "GRAB":
        pulling = engine.Axis(spring_frequency=settings.firmness, spring_damping=1.0)
        options["axes"] = (pulling,) * 3 + (engine.Axis(),) * 3
    elif kind.axis:
        options |= _axis(settings, kind.axis, units)
    if settings.type in (*RADIAL, "PULLEY"):
        options["length"] = settings.length or None
    if settings.type in ("GEAR", "PULLEY"):
        options["ratio"] = settings.ratio or None
    if settings.type in ("RACK", "SCREW"):
        options["lead"] = settings.lead or None
    if settings.type == "BALL" and settings.use_cone:
        options["cone_limit"] = settings.cone_angle
        if settings.cone_angle_y:
            options["cone_limit_y"] = settings.cone_angle_y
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
        if axis.spring_mode == "STIFFNESS":
            unit = units.force / units.length if name.startswith("linear") else units.torque
            options["spring_stiffness"] = axis.spring_stiffness / unit
        if has_motor:
            options["spring_rest"] = axis.spring_rest
    if has_motor and axis.motor != "NONE":
        options["motor_force"] = axis.motor_force / (units.force if name.startswith("linear") else units.torque) or None
        if axis.motor == "SPEED":
            options["motor_speed"] = axis.motor_speed
        else:
            options |= {"motor_target": axis.motor_target, "motor_speed": abs(axis.motor_speed) or None}
    return options
