"""The keyframes that make one object move as playback shows it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...engine.geometry import frames
from ...simulation import paths
from ...simulation.tracks import Track, Tracks
from ..data import curves, presence, span, transforms
from ..data.helper_scene import helper_scene_of
from ..simulation import Simulation
from . import angles
from .placement import Placement

# Radians between keys. Beyond this, straight interpolation visibly leaves the true path in motion blur.
LARGEST_TURN = 0.5
MOST_KEYS_PER_FRAME = 32
# Thinning moves no vertex further than this many metres, nor further than this share of a small solid's size.
THINNING = 1e-4
THINNING_SHARE = 1e-3
# Shear or a change of scale below this share is rounding error.
ROUNDING = 2e-5
# Channels other than location and rotation are thinned only where they hold their value this closely.
UNCHANGED = 1e-7


class Curve(NamedTuple):
    path: str
    component: int
    points: np.ndarray  # (keys, 2) of frame and value


class Keyer:
    def __init__(
        self, obj: Object, simulation: Simulation, placements: dict[int, Placement], track: Track, tracks: Tracks
    ) -> None:
        self._obj, self._simulation, self._placements = obj, simulation, placements
        self._track, self._tracks = track, tracks
        self._reach = float(simulation.bodies[obj.session_uid].reach[0])
        self._placement = placements[obj.session_uid]
        self._rotation_path = transforms.rotation_path(obj)

    def curves(self, metres_per_unit: float) -> Iterator[Curve]:
        first, last = self._simulation.shot.conditions.first_frame, self._simulation.shot.conditions.last_frame
        times, channels = self._sample(last - first)
        allowed = min(THINNING / metres_per_unit, THINNING_SHARE * self._reach)
        magnification = frames.length(self._placement.parent_space[:, :3, :3].swapaxes(1, 2)).max()
        # Half the allowance goes to the location's three channels and half to the rotation's.
        tolerances = {"location": allowed / 4 / magnification, self._rotation_path: allowed / 8 / self._reach}
        for path, values in channels.items():
            tolerance = tolerances.get(path, UNCHANGED)
            values = np.broadcast_to(values, (len(times), values.shape[-1]))
            for component, kept in enumerate(_worth_keeping(values, tolerance).T):
                yield Curve(path, component, np.stack([times[kept] + first, values[kept, component]], axis=1))

    def _sample(self, last: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Every whole frame, and times between them where the solid or one of its angles turns fast, or it bounces."""
        parts = np.ceil(self._track.turns() / LARGEST_TURN).clip(1, MOST_KEYS_PER_FRAME)
        numbers = np.concatenate([[0], np.cumsum(parts)])
        times = np.interp(np.arange(numbers[-1] + 1), numbers, np.arange(last + 1))
        times = np.union1d(paths.on_grain(times), self._track.corners())
        while True:
            channels = self._channels(times)
            # Near gimbal lock the angles race although the solid turns slowly.
            jumps = np.abs(np.diff(channels[self._rotation_path], axis=0)).max(axis=1, initial=0)
            coarse = np.flatnonzero((jumps > LARGEST_TURN) & (np.diff(times) >= 2 / MOST_KEYS_PER_FRAME))
            if not len(coarse):
                return times, channels
            quarters = times[coarse, None] + np.diff(times)[coarse, None] * (0.25, 0.5, 0.75)
            times = np.sort(np.concatenate([times, quarters.ravel()]))

    def _channels(self, times: np.ndarray) -> dict[str, np.ndarray]:
        obj, values = self._obj, self._placement.values
        poses = self._track.matrices(times)
        unturned = frames.rigid_inverse(frames.rigid_part(self._placement.world)) @ self._placement.world
        local_poses = np.linalg.pinv(self._parent_space(times)) @ poses
        local = local_poses @ frames.matrices_at(unturned, times)

        delta_scale = values["delta_scale"][0]
        own_scale = _lerp(values["scale"], times) * delta_scale
        # The first frame's scale gives the axes, because a later one may be zero.
        axes = frames.axes_of((local_poses @ unturned[0])[:, :3, :3] * np.sign(own_scale[0]))
        stretch = frames.in_axes(axes, local[:, :3, :3])
        origins, scale = local[:, :3, 3], stretch.diagonal(axis1=1, axis2=2)
        noise = ROUNDING * np.abs(scale).max(axis=0)

        channels = {path: values[path][:1] for path in curves.DELTA_PATHS if len(values[path]) > 1}
        if obj.parent and (np.abs(stretch - scale[:, None] * np.eye(3)) > noise).any():
            # Under a stretched parent a rigid turn needs shear, which only the parent inverse can hold.
            by_column = (np.array(obj.matrix_parent_inverse) @ local).swapaxes(1, 2)
            channels["matrix_parent_inverse"] = by_column.reshape(-1, 16)
            axes, origins, scale = np.broadcast_to(np.eye(3), axes.shape), 0 * origins, np.ones_like(scale)
        if (np.abs(scale - own_scale) > noise).any():
            channels["scale"] = scale / delta_scale
        channels["location"] = origins - values["delta_location"][0]
        near = np.array(getattr(obj, self._rotation_path))
        channels[self._rotation_path] = angles.channels(self._delta_rotation().T @ axes, obj.rotation_mode, near)
        return channels

    def _parent_space(self, times: np.ndarray) -> np.ndarray:
        """As playback shows it, which is moved along if an ancestor is simulated."""
        mount = self._simulation.reading.mounts.get(self._obj.session_uid)
        space, parent_body = self._placement.parent_space, mount.parent_body if mount else None
        if parent_body is None or parent_body not in self._simulation.rows:
            return frames.matrices_at(space, times)
        on_parent_body = frames.rigid_inverse(frames.rigid_part(self._placements[parent_body].world)) @ space
        parent_body_poses = next(self._tracks.of([self._simulation.rows[parent_body]])).matrices(times)
        return parent_body_poses @ frames.matrices_at(on_parent_body, times)

    def _delta_rotation(self) -> np.ndarray:
        if self._obj.rotation_mode == "AXIS_ANGLE":  # which has no delta
            return np.eye(3)
        first = self._placement.values[f"delta_{self._rotation_path}"][0]
        return np.array(transforms.quaternion(first, self._obj.rotation_mode).to_matrix())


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
            keyed[obj].append(Curve(path, 0, np.stack([times[changes], values[changes]], axis=1)))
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


def _worth_keeping(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Which keys to keep: a run that stays within one band of width `tolerance` needs only its ends."""
    bands = np.rint(values / tolerance)
    kept = np.ones(values.shape, bool)
    kept[1:-1] = (bands[1:-1] != bands[:-2]) | (bands[1:-1] != bands[2:])
    return kept
