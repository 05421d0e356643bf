"""Read the bodies of the objects that are solids themselves."""

from collections.abc import Collection
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from ...shot.bodies import Animation, Bodies
from ...shot.meshes import Fitter, Mesh, Part, stretches
from ...shot.prototypes import Prototype
from ...shot.rooms import refitted
from ...shot.steps import STRIDE, Steps
from ...shot.values import Conditions
from ..data import behaviours, solids, span, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from ..data.problem import Problem
from . import deformation, launches, meshes, options, parts, schedules, tracks, vetting
from .lists import Lists
from .tracks import Track

MESH_SHARE = 0.2  # of a reading's progress


class Mount(NamedTuple):
    """Of a simulated object whose world matrix changes even without playback."""

    parent_body: int | None  # the uid of its nearest simulated ancestor


class Read(NamedTuple):
    """Of one object."""

    bodies: Bodies | None
    mount: Mount | None
    problems: list[Problem]


class ObjectReader:
    def __init__(self, keyed: schedules.ScheduleReader) -> None:
        self._keyed = keyed
        self._meshes: dict[int, Mesh] = {}
        self._vertex_caches = deformation.VertexCacheReader()
        self._tracks: dict[int, Track] = {}  # for objects that are not plain
        self._fitter = Fitter()
        self._read: dict[int, Read] = {}
        self._tied: set[int] = set()  # those of them that the roles of other objects have a say in
        self._composite: set[int] = set()  # and those whose parts any of `_involved` has a say in
        self._involved: set[int] = set()
        self._scripted: set[int] = set()

    @property
    def known(self) -> set[int]:
        return {*self._meshes, *self._tracks, *self._read}

    def forget(self, uids: Collection[int]) -> None:
        for uid in uids:
            for known in (self._meshes, self._vertex_caches.known, self._tracks, self._read):
                known.pop(uid, None)
        for uid in () if self._involved.isdisjoint(uids) else self._composite:
            self._read.pop(uid, None)

    def reshaped(self, objects: list[Object]) -> set[int]:
        """The uids of those that may not be as they were read, if nothing but meshes has been edited."""
        digest_of = cache(lambda data: meshes.read(data).digest)

        def holds(obj: Object) -> bool:
            if obj.type not in solids.GEOMETRY_TYPES:
                return transforms.is_plain(obj) and not solids.makes_copies(obj)
            known = self._meshes.get(obj.session_uid)
            is_plain = obj.session_uid not in self._tracks and meshes.is_plain(obj)
            return known is not None and is_plain and digest_of(obj.data) == known.digest

        return {obj.session_uid for obj in objects if not holds(obj)}

    def recast(self, alike: set[int]) -> None:
        """Given the objects whose roles are the same."""
        self._read = {uid: self._read[uid] for uid in (self._read.keys() & alike) - self._tied}
        self._tied, self._composite = set(), set()

    def read(
        self, scene: Scene, lists: Lists, conditions: Conditions, directory: Directory, problems: list[Problem]
    ) -> Steps[tuple[dict[int, Bodies], dict[int, Mount]]]:
        """By uid. Afterwards `start_of` also knows the markers of joints."""
        while self._scripted:  # Blender reports no edit of what a behaviour is given.
            self._read.pop(self._scripted.pop(), None)
        unread = [obj for uid, obj in lists.usable.items() if uid not in self._read]
        self._fitter.begin_reading(is_whole=not self._read)
        yield from self._read_objects(scene, unread, lists, conditions, directory)
        found = [(uid, self._read[uid]) for uid in lists.usable]
        problems += [problem for _, own in found for problem in own.problems]
        return {uid: x.bodies for uid, x in found if x.bodies is not None}, {
            uid: x.mount for uid, x in found if x.mount
        }

    def _read_objects(
        self, scene: Scene, objects: list[Object], lists: Lists, conditions: Conditions, directory: Directory
    ) -> Steps[None]:
        assembly, plain = lists.assembly, list(map(transforms.is_plain, objects))
        assembly.begin_reading()
        self._involved = assembly.involved
        unplain = [obj for obj, is_plain in zip(objects, plain, strict=True) if not is_plain]
        others = (obj for obj in (*assembly.helpers, *lists.markers) if obj.session_uid not in self._tracks)
        placed = [obj for obj in others if not transforms.is_plain(obj)]
        yield from self._evaluate(scene, [*objects, *assembly.helpers], unplain, placed)
        faults = self._vertex_caches.read(scene, objects, assembly, self._meshes)
        keyed = self._keyed.read(scene, objects, "bsde", options.directed)

        tracks = [
            None if is_plain else self._tracks[obj.session_uid] for obj, is_plain in zip(objects, plain, strict=True)
        ]
        firsts = [
            track.matrices[0] if track else transforms.plain_matrix(obj)
            for obj, track in zip(objects, tracks, strict=True)
        ]
        starts = np.array(firsts, np.float64).reshape(-1, 4, 4)
        finite = np.isfinite(starts).all(axis=(1, 2))
        starts[~finite] = np.eye(4)
        poses = frames.rigid_part(starts)
        stretch = stretches(poses[:, :3, :3], starts)
        sized = stretch.diagonal(axis1=1, axis2=2).all(axis=1)

        for row, (obj, track) in enumerate(zip(objects, tracks, strict=True)):
            if not row % STRIDE:
                yield MESH_SHARE + (1 - MESH_SHARE) * row / len(objects)
            uid, bodies, mount = obj.session_uid, None, None
            try:
                if not (finite[row] and sized[row]):
                    raise ValueError("its scale is zero" if finite[row] else "its transform is not finite")
                own = Part(self._mesh(obj), stretch[row], parts.solid_type(obj))
                pieces = assembly.parts(obj, own, poses[row], self._mesh, self.start_of)
                bodies = self._bodies(obj, poses[row], pieces, track, keyed.get(uid), conditions, directory)
            except ValueError as error:
                problems = [Problem(uid, obj.name, str(error) + vetting.hint(obj, self._mesh(obj)))]
            else:
                problems = list(vetting.warnings(obj, track, directory))
                if bodies.settings[0].simulated and ((parent := vetting.parent_body_of(obj)) or track):
                    mount = Mount(parent.session_uid if parent else None)
            self._read[uid] = Read(bodies, mount, faults.get(uid, []) + problems)
            if behaviours.name_of(obj):
                self._scripted.add(uid)
            if assembly.is_composite(obj):
                self._composite.add(uid)
            if track or obj.parent or obj.bsde.use_children or obj.bsde.collider or obj.bsde.wait_trigger:
                self._tied.add(uid)

    def start_of(self, obj: Object) -> np.ndarray:
        """The world matrix on the first frame."""
        if transforms.is_plain(obj):
            return np.array(transforms.plain_matrix(obj), np.float64)
        return self._tracks[obj.session_uid].matrices[0]

    def _mesh(self, obj: Object) -> Mesh:
        uid = obj.session_uid
        if uid in self._vertex_caches.wanted:
            return self._meshes[uid]._replace(vertex_cache=self._vertex_caches.known[uid])
        return self._meshes[uid] if solids.has_geometry(obj) else meshes.of_marker(obj)

    def _evaluate(self, scene: Scene, shown: list[Object], tracked: list[Object], helpers: list[Object]) -> Steps[None]:
        """Fill in the meshes and matrices that are not known. Only the first frame of `helpers` matters."""
        shared: dict[int, Mesh] = {}
        shaped = []
        placed = [obj for obj in (*tracked, *helpers) if obj.session_uid not in self._tracks]
        for row, obj in enumerate(shown):
            if not row % STRIDE:
                yield MESH_SHARE * row / len(shown)
            if obj.session_uid in self._meshes or obj.type not in solids.GEOMETRY_TYPES:
                continue
            if meshes.is_plain(obj):
                if obj.data.session_uid not in shared:
                    shared[obj.data.session_uid] = meshes.read(obj.data)
                self._meshes[obj.session_uid] = shared[obj.data.session_uid]
            else:
                shaped.append(obj)
        if not (shaped or placed):
            return
        with helper_scene_of(scene, list(dict.fromkeys(shaped + placed))) as helper:
            depsgraph = helper.at(span.first(scene))
            for obj in shaped:
                self._meshes[obj.session_uid] = meshes.read_evaluated(obj.evaluated_get(depsgraph))
            for obj in placed:
                self._tracks[obj.session_uid] = Track(np.array([obj.evaluated_get(depsgraph).matrix_world], np.float64))
            unread = set(placed)
            colliders = [obj for obj in dict.fromkeys(tracked) if obj in unread and vetting.needs_track(obj)]
            self._tracks |= tracks.read(scene, helper, colliders)
            carried = [obj for obj in dict.fromkeys(tracked) if obj in unread and launches.is_carried_in(obj)]
            self._tracks |= tracks.read_launches(scene, helper, carried, launches.SAMPLES)

    def _bodies(
        self,
        obj: Object,
        pose: np.ndarray,
        pieces: list[Part],
        track: Track | None,
        schedule: schedules.Schedule | None,
        conditions: Conditions,
        directory: Directory,
    ) -> Bodies:
        simulated, animation, growths, unsized = solids.is_simulated(obj), None, None, 0
        if track and vetting.needs_track(obj):
            matrices, laps, unsized, _ = track
            if not (np.abs(matrices) <= checks.LARGEST).all():
                raise ValueError("its animation is not finite, or leaves the engine's range")
            # Also if it holds still throughout the range, because the range must have no bearing on a result.
            animation, growths = Animation(frames.rigid_part(matrices), laps), deformation.growth(matrices)
        elif simulated and (obj.bsde.follow or solids.has_keyed(obj, "follow")):  # It goes back to its own place.
            animation = Animation(np.broadcast_to(pose, (conditions.length + span.OVERRUN + 1, 4, 4)))
        # Whatever the artist animates pushes with its true velocity, be it called static or an earlier bake.
        motion = "SEMISTATIC" if simulated or animation else "STATIC"
        settings = options.read(obj, schedule, motion, simulated, conditions, directory, unsized)
        if simulated:
            motions = settings.cues.motions.values() if settings.cues else [obj.bsde.motion]
            if "DYNAMIC" in motions or solids.is_keyed_dynamic(obj):
                settings = settings._replace(motion="DYNAMIC")
            fitted = self._fitter.fit(pieces, pose[:3, :3], options.form(obj, settings.motion == "DYNAMIC"))
            is_free = fitted.fit.mass_properties and not solids.is_directed(obj) and obj.bsde.wait != "HIT"
            if is_free and (obj.parent or track):
                center, samples = fitted.fit.mass_properties.center, track.launch if track else None
                launch = launches.inherited(obj, center, pose, samples, conditions)
                settings = settings._replace(options=settings.options | launch)
        else:
            fitted, deforming = deformation.fit_collider(self._fitter, obj, pose[:3, :3], pieces, growths)
            if deforming:
                animation = (animation or Animation(pose[None]))._replace(deformation=deforming)
        form = options.form(obj, settings.motion == "DYNAMIC")
        can_be_room = fitted.fit.is_filled and not (animation and animation.deformation)
        starts = animation.track[:1] if animation else pose[None]
        animations = {0: animation} if animation else {}
        return Bodies(
            owner=directory.owner_of(obj),
            name=obj.name,
            settings=[settings],
            fingerprint=(fitted.key, starts.tobytes()),
            prototypes=[Prototype(fitted.fit, 0, {})],
            starts=starts,
            reach=np.array([fitted.reach]),
            animations=animations,
            as_room=partial(refitted, self._fitter, pieces, pose[:3, :3], form) if can_be_room else None,
        )
