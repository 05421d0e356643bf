"""Read a shot from a scene."""

from collections.abc import Iterable
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from .. import influences, solids, span, transforms
from ..problem import Problem
from ..shot import Conditions, Shot, Solid
from ..steps import STRIDE, Steps, finish
from . import boats, conditions, deformation, fields, gluing, joints, options, parts, schedules, tracks, vetting
from .meshes import Fitter, Mesh, Part, is_plain_mesh, stretches
from .stage import staged
from .tracks import Track

MESH_SHARE = 0.2  # of a reading's progress


class ShotReader:
    """Reads one scene again and again, keeping what is costly to read until told that its object has changed."""

    def __init__(self) -> None:
        self._meshes: dict[int, Mesh] = {}
        self._films = deformation.FilmReader()
        self._fields = fields.FieldReader()
        self._tracks: dict[int, Track] = {}  # for objects that are not plain
        self._schedules: dict[tuple[int, str], schedules.Schedule] = {}  # by uid and group of settings
        self._timing: tuple[Any, ...] = ()
        self._conditions: Conditions | None = None
        self._scene_uid = 0
        self.signature = ""  # of the conditions
        self._fitter = Fitter()
        self._is_fitting = False  # still true after a reading that was dropped
        self.helpers: list[int] = []  # the uids of joints, parts, stand-ins, fields, explosions and glues

    def forget(self, uids: Iterable[int]) -> None:
        for uid in uids:
            for known in (self._meshes, self._films.known, self._tracks, self._fields.known):
                known.pop(uid, None)
            for group in ("bsde", "bsde_joint", "bsde_glue"):
                self._schedules.pop((uid, group), None)
            if uid == self._scene_uid:
                self._conditions = None

    def read(self, scene: Scene, objects: list[Object]) -> Shot:
        """The shot made by `objects`, which are the scene's solids in order."""
        return finish(self.read_in_steps(scene, objects))

    def read_in_steps(self, scene: Scene, objects: list[Object]) -> Steps[Shot]:
        """Drop it at any edit. What it has read and fitted by then is kept."""
        world = self._read_conditions(scene)
        timing = (span.frames(scene), scene.render.fps, scene.render.fps_base, world.units)
        problems: list[Problem] = []
        joint_objects, others = solids.joints_in_order(scene), list(filter(influences.is_influence, scene.objects))
        field_objects = list(filter(influences.is_field, others))
        keyed = sum(schedules.is_keyed(obj, "bsde_joint") for obj in joint_objects)
        keyed += sum(schedules.is_keyed(obj, "bsde_glue") for obj in others) + sum(
            map(fields.is_animated, field_objects)
        )
        if refusal := vetting.refusal(scene, objects, keyed):
            return Shot(world, [], [], [Problem(0, scene.name, refusal, "is not simulated")])
        usable = vetting.usable(scene, objects, problems)
        assembly = parts.Assembly(scene, usable)
        markers = [marker for obj in joint_objects for marker in (obj, joints.tied_end(obj)) if marker]
        self.helpers = [obj.session_uid for obj in (*assembly.helpers, *markers, *others)]
        present = {*(obj.session_uid for obj in objects), *self.helpers} if timing == self._timing else set()
        self.forget({*self._meshes, *self._tracks, *self._fields.known, *(uid for uid, _ in self._schedules)} - present)
        self._timing = timing
        plain = [transforms.is_plain(obj) for obj in usable]
        unplain = [obj for obj, is_plain in zip(usable, plain, strict=True) if not is_plain]
        placed = [obj for obj in (*assembly.helpers, *markers) if not transforms.is_plain(obj)]
        yield from self._evaluate(scene, [*usable, *assembly.helpers], unplain, placed)
        problems += self._films.read(scene, usable, assembly, self._meshes)

        self._read_schedules(scene, usable, "bsde", options.directed)
        keyed_joints = self._read_schedules(scene, joint_objects, "bsde_joint", joints.lasting)

        found = yield from self._solids(usable, plain, assembly, world, problems)
        links = joints.read(scene, joint_objects, found, self._start, keyed_joints, problems)
        glue_objects = list(filter(influences.is_glue, others))
        keyed_glues = self._read_schedules(scene, glue_objects, "bsde_glue", options.glue)
        glues = gluing.read(glue_objects, usable, found, keyed_glues, world.units)
        # A field that is meant for smoke or particles alone is no problem.
        is_felt = bool(field_objects) and any(
            obj.bsde.field_weight or solids.has_keyed(obj, "field_weight") for obj in objects if solids.can_fall(obj)
        )
        acting = self._fields.read(scene, field_objects if is_felt else [], problems)
        explosions = fields.read_explosions(scene, list(filter(influences.is_explosion, others)), problems)
        return Shot(world, found, links, problems, glues, acting, explosions)

    def _read_conditions(self, scene: Scene) -> Conditions:
        signature, self._scene_uid = conditions.signature(scene), scene.session_uid
        if self._conditions is None or signature != self.signature:
            self._conditions, self.signature = conditions.read(scene), signature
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
        uid = obj.session_uid
        if uid in self._films.known:
            return self._meshes[uid]._replace(film=self._films.known[uid])
        return self._meshes[uid] if solids.has_geometry(obj) else Mesh.of_marker(obj)

    def _solids(
        self,
        usable: list[Object],
        plain: list[bool],
        assembly: parts.Assembly,
        world: Conditions,
        problems: list[Problem],
    ) -> Steps[list[Solid]]:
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

        found, taking_part = [], {obj.session_uid for obj in usable}
        if not self._is_fitting:
            self._fitter.begin_reading()
        self._is_fitting = True
        for row, obj in enumerate(usable):
            if not row % STRIDE:
                yield MESH_SHARE + (1 - MESH_SHARE) * row / len(usable)
            try:
                if not (finite[row] and sized[row]):
                    raise ValueError("its scale is zero" if finite[row] else "its transform is not finite")
                own = Part(self._mesh(obj), stretch[row], parts.solid_type(obj))
                pieces = assembly.parts(obj, own, poses[row], self._mesh, self._start)
                found.append(self._solid(obj, poses[row], pieces, plain[row], world))
            except ValueError as error:
                problems.append(Problem(obj.session_uid, obj.name, str(error) + vetting.hint(obj, self._mesh(obj))))
            else:
                problems += vetting.warnings(obj, None if plain[row] else self._tracks[obj.session_uid], taking_part)
        self._is_fitting = False
        return found

    def _evaluate(
        self, scene: Scene, meshes: list[Object], tracked: list[Object], helpers: list[Object]
    ) -> Steps[None]:
        """Fill in the meshes and matrices that are not known. Only the first frame of `helpers` matters."""
        shared: dict[int, Mesh] = {}
        shaped = []
        placed = [obj for obj in (*tracked, *helpers) if obj.session_uid not in self._tracks]
        for row, obj in enumerate(meshes):
            if not row % STRIDE:
                yield MESH_SHARE * row / len(meshes)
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
            depsgraph = stage.at(span.first(scene))
            for obj in shaped:
                self._meshes[obj.session_uid] = Mesh.read_evaluated(obj.evaluated_get(depsgraph))
            for obj in placed:
                self._tracks[obj.session_uid] = Track(np.array([obj.evaluated_get(depsgraph).matrix_world], np.float64))
            unread = set(placed)
            colliders = [obj for obj in dict.fromkeys(tracked) if obj in unread and vetting.needs_track(obj)]
            self._tracks |= tracks.read(scene, stage, colliders)

    def _solid(self, obj: Object, pose: np.ndarray, pieces: list[Part], plain: bool, world: Conditions) -> Solid:
        settings, uid, simulated = obj.bsde, obj.session_uid, solids.is_simulated(obj)
        track, laps, growths, deforming, unsized = pose[None], None, None, None, 0
        if not plain and vetting.needs_track(obj):
            matrices, laps, unsized = self._tracks[uid]
            if not (np.abs(matrices) <= checks.LARGEST).all():
                raise ValueError("its animation is not finite, or leaves the engine's range")
            # Also if it holds still throughout the range, because the range must have no bearing on a result.
            track, growths = frames.rigid_part(matrices), deformation.growth(matrices)
        schedule = self._schedules.get((uid, "bsde")) or schedules.Schedule(options.directed(settings, world.units), {})
        (lasting, changes), cues = options.cues(obj, schedule, simulated, world)
        if simulated:
            falls = "DYNAMIC" in (cues.motions.values() if cues else [settings.motion]) or solids.is_keyed_dynamic(obj)
            motion = "DYNAMIC" if falls else "SEMISTATIC"
            if settings.boat and motion == "DYNAMIC":
                fitted = boats.fit(self._fitter, pieces, pose[:3, :3])
            else:
                fitted = self._fitter.fit(pieces, pose[:3, :3], motion == "DYNAMIC", settings.fluid)
            if settings.balance_at_origin and (mass := fitted.fit.mass_properties):
                fitted = fitted._replace(fit=fitted.fit._replace(mass_properties=mass._replace(center=np.zeros(3))))
        else:
            # Whatever the artist animates pushes with its true velocity, be it called static or an earlier bake.
            motion = "SEMISTATIC" if len(track) > 1 else "STATIC"
            fitted, deforming = deformation.fit_collider(self._fitter, obj, pose[:3, :3], pieces, growths)
        carrier = vetting.carrier_of(obj)
        return Solid(
            uid=uid,
            name=obj.name,
            motion=motion,
            simulated=simulated,
            options=lasting | options.initial(obj, simulated, world, unsized),
            changes=changes,
            shape_key=fitted.key,
            course=(track.tobytes(), None if laps is None else laps.tobytes(), deforming and deforming.until(None)),
            fit=fitted.fit,
            track=track,
            laps=laps,
            reach=fitted.reach,
            fixed=plain and carrier is None,
            carrier=carrier.session_uid if carrier else None,
            cues=cues,
            deformation=deforming,
        )
