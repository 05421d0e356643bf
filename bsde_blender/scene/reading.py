"""Read a shot from a scene."""

from collections.abc import Iterable
from typing import cast

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..engine.geometry import frames
from . import curves, solids, transforms
from .meshes import Fitter, Mesh, is_plain_mesh, stretches
from .shot import Conditions, Problem, Shot, Solid
from .stage import staged

COPIED_SETTINGS = ("density", "elastic", "friction", "nospin", "nomove", "nogravity", "nonsolid")
SHORTEST_FRAME = 1e-6  # seconds


def read_conditions(scene: Scene) -> Conditions:
    first, last, world = scene.frame_start, scene.frame_end, scene.bsde
    gravity = [scene.gravity[:] if scene.use_gravity else (0.0, 0.0, 0.0)]
    keyed = {c.array_index: c for c in curves.playing_on(scene) if c.data_path == "gravity" and not c.mute}
    if keyed and scene.use_gravity:
        gravity = [
            tuple(keyed[axis].evaluate(frame + 0.5) if axis in keyed else gravity[0][axis] for axis in range(3))
            for frame in range(first, last + 1)
        ]
    frame_time = min(world.time_scale * scene.render.fps_base / scene.render.fps, world.max_frame)
    frame_time = max(frame_time, SHORTEST_FRAME)
    # The engine saves up frames shorter than its least step, which would make extreme slow motion stutter.
    steps = world.max_step, min(world.min_step, world.max_step, frame_time), world.max_frame
    return Conditions(first, last, frame_time, tuple(gravity), *steps, world.threads)


class ShotReader:
    """Reads one scene again and again, keeping what is costly to read until told that its object has changed."""

    def __init__(self) -> None:
        self._meshes: dict[int, Mesh] = {}
        self._matrices: dict[int, np.ndarray] = {}  # (frames, 4, 4), for objects that are not plain
        self._timing: tuple[float, ...] = ()
        self._fitter = Fitter()

    def forget(self, uids: Iterable[int]) -> None:
        for uid in uids:
            self._meshes.pop(uid, None)
            self._matrices.pop(uid, None)

    def read(self, scene: Scene, objects: list[Object]) -> Shot:
        """The shot made by `objects`, which are the scene's solids in order."""
        conditions = read_conditions(scene)
        timing = (scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base)
        present = {obj.session_uid for obj in objects} if timing == self._timing else set()
        self.forget(self._meshes.keys() - present)
        self._timing = timing

        problems, usable = [], []
        for obj in objects:
            if cause := _obstacle(obj, scene):
                problems.append(Problem(obj.session_uid, obj.name, cause))
            elif not obj.bsde.hidden:
                usable.append(obj)
        plain = [transforms.is_plain(obj) for obj in usable]
        self._evaluate(scene, usable, plain)

        starts = np.array(
            [
                transforms.plain_matrix(obj) if is_plain else self._matrices[obj.session_uid][0]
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
                found.append(self._solid(obj, poses[row], stretch[row], plain[row]))
            except ValueError as error:
                problems.append(Problem(obj.session_uid, obj.name, str(error)))
        return Shot(conditions, found, problems)

    def _evaluate(self, scene: Scene, objects: list[Object], plain: list[bool]) -> None:
        """Fill in the meshes and matrices that are not known."""
        shared: dict[int, Mesh] = {}
        shaped, placed = [], []
        for obj, is_plain in zip(objects, plain, strict=True):
            if not is_plain and obj.session_uid not in self._matrices:
                placed.append(obj)
            if obj.session_uid in self._meshes:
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
            tracks = {obj: [obj.evaluated_get(depsgraph).matrix_world.copy()] for obj in placed}
            colliders = [obj for obj in placed if not solids.is_simulated(obj)]
            # One frame more than the range, because motion blur looks past the last.
            for frame in range(scene.frame_start + 1, scene.frame_end + 2) if colliders else ():
                depsgraph = stage.at(frame)
                for obj in colliders:
                    tracks[obj].append(obj.evaluated_get(depsgraph).matrix_world.copy())
        self._matrices.update({obj.session_uid: np.array(track, np.float64) for obj, track in tracks.items()})

    def _solid(self, obj: Object, pose: np.ndarray, stretch: np.ndarray, plain: bool) -> Solid:
        settings, uid, simulated = obj.bsde, obj.session_uid, solids.is_simulated(obj)
        track = pose[None]
        if not (plain or simulated) and (self._matrices[uid] != self._matrices[uid][0]).any():
            if not np.isfinite(self._matrices[uid]).all():
                raise ValueError("its animation is not finite")
            track = frames.rigid_part(self._matrices[uid])
        # Whatever the artist animates pushes with its true velocity, be it called static or an earlier bake.
        motion = settings.motion if simulated else "SEMISTATIC" if len(track) > 1 else "STATIC"
        fitted = self._fitter.fit(self._meshes[uid], stretch, pose[:3, :3], settings.solid_type, motion == "DYNAMIC")

        options = {name: getattr(settings, name) for name in COPIED_SETTINGS}
        options["nospin"] |= settings.solid_type == "AABB"
        options["mass"] = settings.mass or None
        if simulated:
            options |= {"velocity": tuple(settings.velocity), "angular_velocity": tuple(settings.angular_velocity)}
        carrier = _carrier(obj)
        return Solid(
            uid=uid,
            name=obj.name,
            motion=motion,
            simulated=simulated,
            options=options,
            fingerprint=(fitted.key, track.tobytes()),
            fit=fitted.fit,
            track=track,
            reach=fitted.reach,
            fixed=plain and carrier is None,
            carrier=carrier.session_uid if carrier else None,
        )


def _carrier(obj: Object) -> Object | None:
    return next(filter(solids.is_simulated, transforms.ancestors(obj)), None)


def _obstacle(obj: Object, scene: Scene) -> str | None:
    """What keeps an object out of the simulation whatever its mesh is."""
    if obj.type not in solids.GEOMETRY_TYPES:
        return "it has no geometry"
    if not solids.is_simulated(obj):
        carrier = _carrier(obj)
        return f"it cannot be a collider while it rides on {carrier.name!r}" if carrier else None
    body, world = obj.rigid_body, scene.rigidbody_world
    if body and world and world.enabled and body.type == "ACTIVE" and not body.kinematic:
        return "Blender's own Rigid Body moves it too; remove that"
    return None
