"""The keyframes that make one object move as playback shows it."""

from collections.abc import Callable, Iterator

import numpy as np
from bpy.types import Object, Scene
from mathutils import Quaternion

from ...engine.geometry import frames
from ...engine.motion.courses import LARGEST_TURN, MOST_PARTS
from ...simulation.tracks import Track, Tracks
from ..data import curves, presence, span, transforms
from ..data.helper_scene import helper_scene_of
from ..simulation import Simulation
from . import fitting
from .actions import Curve
from .fitting import Mounting
from .placement import Placement

# Shear or a change of scale below this share is rounding error.
ROUNDING = 2e-5
# How closely the keys follow channels other than location and rotation.
UNCHANGED = 1e-6

Others = dict[str, np.ndarray]  # channels by path, with a row for each time or one for all


class Keyer:
    """For the objects of one bake."""

    def __init__(self, simulation: Simulation, placements: dict[int, Placement], metres_per_unit: float) -> None:
        self._simulation, self._placements = simulation, placements
        self._tracks = Tracks(simulation.recording, simulation.shot.conditions.length)
        self._precision = fitting.PRECISION / metres_per_unit

    def curves(self, objects: list[Object]) -> Iterator[list[Curve]]:
        """Of each."""
        rows = self._simulation.rows
        for obj, track in zip(objects, self._tracks.of([rows[obj.session_uid] for obj in objects]), strict=True):
            yield list(self._curves_of(obj, track))

    def _curves_of(self, obj: Object, track: Track) -> Iterator[Curve]:
        placement, path = self._placements[obj.session_uid], transforms.rotation_path(obj)
        times, rows, others = self._sample(obj, track, getattr(obj, path)[:])
        times += self._simulation.shot.conditions.first_frame
        reach = float(self._simulation.bodies[obj.session_uid].reach[0])
        magnification = frames.length(placement.parent_space[:, :3, :3].swapaxes(1, 2)).max() if obj.parent else 1.0
        allowed = min(self._precision, fitting.PRECISION_SHARE * reach)
        for_location, for_rotation = fitting.tolerances(allowed, reach, magnification)
        turning = range(3, 3 + len(getattr(obj, path))), for_rotation
        yield from fitting.curves(times, rows, {"location": (range(3), for_location), path: turning})
        for name, values in others.items():
            values = np.broadcast_to(values, (len(times), values.shape[-1]))
            yield from fitting.curves(times, values, {name: (range(values.shape[1]), UNCHANGED)})

    def _sample(self, obj: Object, track: Track, near: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, Others]:
        mounting = self._fixed_mounting(obj)
        times = track.times(skips_rests=mounting is not None)
        while True:
            samples = fitting.with_middles(times)
            poses, others = (track.poses(samples), {}) if mounting else self._local_poses(obj, track, samples)
            rows, largest = fitting.to_channels(poses, mounting or Mounting(), obj.rotation_mode, near)
            if largest <= 2 * LARGEST_TURN:
                return samples, rows, others
            # Near gimbal lock the angles race although the solid turns slowly.
            jumps = np.abs(np.diff(rows[::2, 3:], axis=0)).max(axis=1)
            coarse = np.flatnonzero((jumps > LARGEST_TURN) & (np.diff(times) >= 2 / MOST_PARTS))
            if not len(coarse):
                return samples, rows, others
            quarters = times[coarse, None] + np.diff(times)[coarse, None] * (0.25, 0.5, 0.75)
            times = np.sort(np.concatenate([times, quarters.ravel()]))

    def _parent_body(self, obj: Object) -> int | None:
        mount = self._simulation.reading.mounts.get(obj.session_uid)
        return mount.parent_body if mount and mount.parent_body in self._simulation.rows else None

    def _fixed_mounting(self, obj: Object) -> Mounting | None:
        """If all that surrounds the object's own transform holds still, and stretches nothing."""
        world, space, values = self._placements[obj.session_uid]
        if self._parent_body(obj) or any(len(series) > 1 for series in (world, space, *values.values())):
            return None
        signs, shift = np.sign(values["scale"][0] * values["delta_scale"][0]), -values["delta_location"][0]
        outer = self._delta_turn(obj).inverted()
        if not obj.parent and signs.min() > 0:
            return Mounting(shift=shift, outer=(*outer[1:], outer.w))
        back = frames.affine_inverse(space[0])
        lengths = frames.in_axes(frames.axes_of(back), back[:3, :3])
        if not (np.abs(lengths - lengths[2, 2] * np.eye(3)) <= ROUNDING / 10 * lengths[2, 2]).all() or not signs.all():
            return None
        unturned = frames.rigid_inverse(frames.rigid_part(world[0])) @ world[0]
        turns = np.array(outer.to_matrix()) @ frames.axes_of(back), frames.axes_of(unturned[:3, :3] * signs)
        return Mounting(back[:3, :3].T.ravel().tolist(), back[:3, 3] + shift, *frames.to_quaternions(np.array(turns)))

    def _local_poses(self, obj: Object, track: Track, times: np.ndarray) -> tuple[np.ndarray, Others]:
        world, _, values = self._placements[obj.session_uid]
        unturned = frames.rigid_inverse(frames.rigid_part(world)) @ world
        local_poses = np.linalg.pinv(self._parent_space(obj, times)) @ track.matrices(times)
        local = local_poses @ frames.matrices_at(unturned, times)

        delta_scale = values["delta_scale"][0]
        own_scale = _lerp(values["scale"], times) * delta_scale
        # The first frame's scale gives the axes, because a later one may be zero.
        axes = frames.axes_of((local_poses @ unturned[0])[:, :3, :3] * np.sign(own_scale[0]))
        stretch = frames.in_axes(axes, local[:, :3, :3])
        origins, scale = local[:, :3, 3], stretch.diagonal(axis1=1, axis2=2)
        noise = ROUNDING * np.abs(scale).max(axis=0)

        others = {path: values[path][:1] for path in curves.DELTA_PATHS if len(values[path]) > 1}
        if obj.parent and (np.abs(stretch - scale[:, None] * np.eye(3)) > noise).any():
            # Under a stretched parent a rigid turn needs shear, which only the parent inverse can hold.
            by_column = (np.array(obj.matrix_parent_inverse) @ local).swapaxes(1, 2)
            others["matrix_parent_inverse"] = by_column.reshape(-1, 16)
            axes, origins, scale = np.broadcast_to(np.eye(3), axes.shape), 0 * origins, np.ones_like(scale)
        if (np.abs(scale - own_scale) > noise).any():
            others["scale"] = scale / delta_scale
        axes = np.array(self._delta_turn(obj).to_matrix()).T @ axes
        return fitting.poses_of(origins - values["delta_location"][0], axes), others

    def _parent_space(self, obj: Object, times: np.ndarray) -> np.ndarray:
        """As playback shows it, which is moved along if an ancestor is simulated."""
        space = self._placements[obj.session_uid].parent_space
        if (parent_body := self._parent_body(obj)) is None:
            return frames.matrices_at(space, times)
        on_parent_body = frames.rigid_inverse(frames.rigid_part(self._placements[parent_body].world)) @ space
        (track,) = self._tracks.of([self._simulation.rows[parent_body]])
        return track.matrices(times) @ frames.matrices_at(on_parent_body, times)

    def _delta_turn(self, obj: Object) -> Quaternion:
        if obj.rotation_mode == "AXIS_ANGLE":  # which has no delta
            return Quaternion()
        first = self._placements[obj.session_uid].values[f"delta_{transforms.rotation_path(obj)}"][0]
        return transforms.quaternion(first.tolist(), obj.rotation_mode)


def visibility_curves(scene: Scene, vanished: Callable[[float], frozenset[int]]) -> dict[Object, list[Curve]]:
    """Keys that hide each object while it is absent, and whenever the artist hides it."""
    timetable, times = presence.timetable(scene, scene.objects), np.array(span.frames(scene))
    absent = [presence.absent(scene, timetable, frame, vanished(frame)) for frame in times.tolist()]
    ever = set().union(*absent)
    objects = [obj for obj in scene.objects if obj.session_uid in ever]
    presence.reveal(objects)
    keyed: dict[Object, list[Curve]] = {obj: [] for obj in objects}
    for obj, own in _own_hiding(scene, objects, times).items():
        hidden = own | np.array([obj.session_uid in uids for uids in absent])[:, None]
        for path, values in zip(presence.PATHS, hidden.T, strict=True):
            changes = np.concatenate([[True], values[1:] != values[:-1]])
            keyed[obj].append(Curve(path, 0, np.stack([times[changes], values[changes]], 1, dtype="f4").ravel()))
    return keyed


def _own_hiding(scene: Scene, objects: list[Object], times: np.ndarray) -> dict[Object, np.ndarray]:
    """The artist's two visibility settings on each frame, or once if they hold still."""
    own = {obj: np.array([[getattr(obj, path) for path in presence.PATHS]]) for obj in objects}
    samples: dict[Object, list] = {obj: [] for obj in objects if obj.animation_data}
    if samples:
        with helper_scene_of(scene, list(samples)) as helper:
            for frame in times.tolist():
                depsgraph = helper.at(frame)
                for obj, rows in samples.items():
                    rows.append([getattr(obj.evaluated_get(depsgraph), path) for path in presence.PATHS])
    for obj, rows in samples.items():
        # The helper scene shows an object that is hidden without keys.
        own[obj] = np.array(rows) | (own[obj] & ~np.any(rows, axis=0))
    return own


def _lerp(series: np.ndarray, times: np.ndarray) -> np.ndarray:
    if len(series) == 1:
        return series
    return np.stack([np.interp(times, np.arange(len(series)), column) for column in series.T], axis=1)
