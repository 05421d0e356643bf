"""Read a shot from a scene."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..engine import checks
from ..engine.geometry import frames
from . import behaviours, conditions, joints, limits, options, parts, schedules, solids, tracks, transforms
from .meshes import Fitter, Mesh, Part, is_plain_mesh, stretches
from .shot import Conditions, Problem, Shot, Solid
from .stage import staged
from .tracks import Track

NOTICEABLE_GROWTH = 0.02  # of a collider's size; shapes follow meshes no closer


class ShotReader:
    """Reads one scene again and again, keeping what is costly to read until told that its object has changed."""

    def __init__(self) -> None:
        self._meshes: dict[int, Mesh] = {}
        self._tracks: dict[int, Track] = {}  # for objects that are not plain
        self._schedules: dict[tuple[int, str], schedules.Schedule] = {}  # by uid and group of settings
        self._timing: tuple[Any, ...] = ()
        self._conditions: Conditions | None = None
        self._scene_uid = 0
        self.signature: tuple[Any, ...] = ()  # of the conditions
        self._fitter = Fitter()
        self.helpers: list[int] = []  # the uids of joints, parts and stand-ins
        self.has_keyed_conditions = False

    def forget(self, uids: Iterable[int]) -> None:
        for uid in uids:
            self._meshes.pop(uid, None)
            self._tracks.pop(uid, None)
            self._schedules.pop((uid, "bsde"), None)
            self._schedules.pop((uid, "bsde_joint"), None)
            if uid == self._scene_uid:
                self._conditions = None

    def read(self, scene: Scene, objects: list[Object]) -> Shot:
        """The shot made by `objects`, which are the scene's solids in order."""
        world = self._read_conditions(scene)
        timing = (scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base, world.units)
        problems: list[Problem] = []
        if refusal := _refusal(scene, objects):
            return Shot(world, [], [], [Problem(0, scene.name, refusal, "is not simulated")])
        usable = _usable(scene, objects, problems)
        assembly, joint_objects = parts.Assembly(scene, usable), solids.joints_in_order(scene)
        markers = [marker for obj in joint_objects for marker in (obj, joints.tied_end(obj)) if marker]
        self.helpers = [obj.session_uid for obj in (*assembly.helpers, *markers)]
        present = {*(obj.session_uid for obj in objects), *self.helpers} if timing == self._timing else set()
        self.forget({*self._meshes, *self._tracks, *(uid for uid, _ in self._schedules)} - present)
        self._timing = timing
        plain = [transforms.is_plain(obj) for obj in usable]
        unplain = [obj for obj, is_plain in zip(usable, plain, strict=True) if not is_plain]
        placed = [obj for obj in (*assembly.helpers, *markers) if not transforms.is_plain(obj)]
        self._evaluate(scene, [*usable, *assembly.helpers], unplain, placed)

        self._read_schedules(scene, usable, "bsde", options.lasting)
        keyed_joints = self._read_schedules(scene, joint_objects, "bsde_joint", joints.lasting)

        found = self._solids(usable, plain, assembly, world, problems)
        links = joints.read(scene, joint_objects, found, self._start, keyed_joints, problems)
        return Shot(world, found, links, problems)

    def _read_conditions(self, scene: Scene) -> Conditions:
        signature, self._scene_uid = conditions.signature(scene), scene.session_uid
        if self._conditions is None or signature != self.signature:
            self._conditions, self.signature = conditions.read(scene), signature
        self.has_keyed_conditions = conditions.is_keyed(scene)
        return self._conditions

    def _read_schedules(
        self, scene: Scene, objects: list[Object], group: str, options_of: schedules.OptionsOf
    ) -> dict[int, schedules.Schedule]:
        keyed = {obj.session_uid: obj for obj in objects if schedules.is_keyed(obj, group)}
        unknown = [obj for uid, obj in keyed.items() if (uid, group) not in self._schedules]
        for uid, schedule in schedules.read(scene, unknown, group, options_of).items():
            self._schedules[uid, group] = schedule
        return {uid: self._schedules[uid, group] for uid in keyed}

    def _start(self, obj: Object) -> np.ndarray:
        """The world matrix on the first frame."""
        if transforms.is_plain(obj):
            return np.array(transforms.plain_matrix(obj), np.float64)
        return self._tracks[obj.session_uid].matrices[0]

    def _mesh(self, obj: Object) -> Mesh:
        return self._meshes[obj.session_uid] if obj.type in solids.GEOMETRY_TYPES else Mesh.of_marker(obj)

    def _solids(
        self,
        usable: list[Object],
        plain: list[bool],
        assembly: parts.Assembly,
        world: Conditions,
        problems: list[Problem],
    ) -> list[Solid]:
        starts = np.array(
            [
                transforms.plain_matrix(obj) if is_plain else self._tracks[obj.session_uid].matrices[0]
                for obj, is_plain in zip(usable, plain, strict=True)
            ],
            np.float64,
        ).reshape(-1, 4, 4)
        finite = np.isfinite(starts).all(axis=(1, 2))
        starts[~finite] = np.eye(4)
        poses = frames.rigid_part(starts)
        stretch = stretches(poses[:, :3, :3], starts)
        sized = stretch.diagonal(axis1=1, axis2=2).all(axis=1)

        found = []
        self._fitter.begin_reading()
        for row, obj in enumerate(usable):
            try:
                if not (finite[row] and sized[row]):
                    raise ValueError("its scale is zero" if finite[row] else "its transform is not finite")
                own = Part(self._mesh(obj), stretch[row], parts.solid_type(obj))
                pieces = assembly.parts(obj, own, poses[row], self._mesh, self._start)
                found.append(self._solid(obj, poses[row], pieces, plain[row], world))
            except ValueError as error:
                problems.append(Problem(obj.session_uid, obj.name, str(error)))
            else:
                problems += _warnings(obj, None if plain[row] else self._tracks[obj.session_uid])
        return found

    def _evaluate(self, scene: Scene, meshes: list[Object], tracked: list[Object], helpers: list[Object]) -> None:
        """Fill in the meshes and matrices that are not known. Only the first frame of `helpers` matters."""
        shared: dict[int, Mesh] = {}
        shaped = []
        placed = [obj for obj in (*tracked, *helpers) if obj.session_uid not in self._tracks]
        for obj in meshes:
            if obj.session_uid in self._meshes or obj.type not in solids.GEOMETRY_TYPES:
                continue
            if is_plain_mesh(obj):
                if obj.data.session_uid not in shared:
                    shared[obj.data.session_uid] = Mesh.read(cast(bpy.types.Mesh, obj.data))
                self._meshes[obj.session_uid] = shared[obj.data.session_uid]
            else:
                shaped.append(obj)
        if not (shaped or placed):
            return
        with staged(scene, list(dict.fromkeys(shaped + placed))) as stage:
            depsgraph = stage.at(scene.frame_start)
            for obj in shaped:
                self._meshes[obj.session_uid] = Mesh.read_evaluated(obj.evaluated_get(depsgraph))
            for obj in placed:
                self._tracks[obj.session_uid] = Track(np.array([obj.evaluated_get(depsgraph).matrix_world], np.float64))
            unread = set(placed)
            colliders = [obj for obj in dict.fromkeys(tracked) if obj in unread and not solids.is_simulated(obj)]
            self._tracks |= tracks.read(scene, stage, colliders)

    def _solid(self, obj: Object, pose: np.ndarray, pieces: list[Part], plain: bool, world: Conditions) -> Solid:
        settings, uid, simulated = obj.bsde, obj.session_uid, solids.is_simulated(obj)
        track, laps = pose[None], None
        if not (plain or simulated):
            matrices, laps = self._tracks[uid]
            if not (np.abs(matrices) <= checks.LARGEST).all():
                raise ValueError("its animation is not finite, or leaves the engine's range")
            if (matrices != matrices[0]).any():
                track = frames.rigid_part(matrices)
        # Whatever the artist animates pushes with its true velocity, be it called static or an earlier bake.
        motion = settings.motion if simulated else "SEMISTATIC" if len(track) > 1 else "STATIC"
        fitted = self._fitter.fit(pieces, pose[:3, :3], motion == "DYNAMIC", settings.fluid)
        carrier = _carrier(obj)
        lasting, changes = self._schedules.get((uid, "bsde")) or (options.lasting(settings, world.units), {})
        return Solid(
            uid=uid,
            name=obj.name,
            motion=motion,
            simulated=simulated,
            options=lasting | options.initial(obj, simulated, world),
            changes=changes,
            fingerprint=(fitted.key, track.tobytes(), None if laps is None else laps.tobytes()),
            fit=fitted.fit,
            track=track,
            laps=laps,
            reach=fitted.reach,
            fixed=plain and carrier is None,
            carrier=carrier.session_uid if carrier else None,
        )


def _carrier(obj: Object) -> Object | None:
    return next(filter(solids.is_simulated, transforms.ancestors(obj)), None)


def _warnings(obj: Object, track: Track | None) -> Iterator[Problem]:
    """How a solid that takes part may still not do what the artist expects."""
    if (name := behaviours.name_of(obj)) and name not in behaviours.registered:
        yield Problem(obj.session_uid, obj.name, f"no script has registered {name!r}", "moves without its behaviour")
    if track is None:
        return
    if leader := _simulated_target(obj):
        cause = f"a constraint aims at {leader.name!r}, which is simulated; use a joint instead"
        yield Problem(obj.session_uid, obj.name, cause, "may not collide where it is shown")
    sizes = frames.length(track.matrices[:, :3, :3].swapaxes(1, 2))
    if (np.ptp(sizes, axis=0) > NOTICEABLE_GROWTH * sizes[0]).any():
        yield Problem(obj.session_uid, obj.name, "a shape does not follow animated scale", "collides at its first size")


def _simulated_target(obj: Object) -> Object | None:
    constraints = (each for owner in (obj, *transforms.ancestors(obj)) for each in owner.constraints)
    targets = (getattr(each, "target", None) for each in constraints if each.enabled and each.influence)
    chains = (above for target in targets if target for above in (target, *transforms.ancestors(target)))
    return next(filter(solids.is_simulated, chains), None)


def _refusal(scene: Scene, objects: list[Object]) -> str | None:
    """Why the scene as a whole cannot be simulated."""
    if scene.bsde.format_version > solids.FORMAT_VERSION:
        return "it was saved by a newer BSDE Physics; update the add-on"
    if len(objects) > limits.MOST_SOLIDS:
        return f"it has {len(objects):,} solids, and the limit is {limits.MOST_SOLIDS:,}"
    animated = sum(
        schedules.is_keyed(obj, "bsde") or not (transforms.is_plain(obj) or solids.is_simulated(obj)) for obj in objects
    )
    animated += conditions.is_keyed(scene) + sum(schedules.is_keyed(obj, "bsde_joint") for obj in scene.objects)
    return limits.animation_excess(scene.frame_end - scene.frame_start + 1, animated) if animated else None


def _usable(scene: Scene, objects: list[Object], problems: list[Problem]) -> list[Object]:
    usable = []
    for obj in objects:
        if obj.bsde.hidden or solids.whole_of(obj) or solids.makes_copies(obj):
            continue
        if cause := _obstacle(obj, scene):
            problems.append(Problem(obj.session_uid, obj.name, cause))
        else:
            usable.append(obj)
    return usable


def _obstacle(obj: Object, scene: Scene) -> str | None:
    """What keeps an object out of the simulation whatever its mesh is."""
    if not solids.is_simulated(obj):
        carrier = _carrier(obj)
        return f"it cannot be a collider while it rides on {carrier.name!r}" if carrier else None
    body, world = obj.rigid_body, scene.rigidbody_world
    if body and world and world.enabled and body.type == "ACTIVE" and not body.kinematic:
        return "Blender's own Rigid Body moves it too; remove that"
    return None
