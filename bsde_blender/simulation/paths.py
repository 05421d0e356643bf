"""Where bodies are between two frames. Times are frames since the first."""

from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.kernel.layout import dtype_of
from ..engine.motion.courses import GRAIN
from ..engine.motion.legs import Moment, Pose, find_bends, find_poses
from .frame import WAYPOINT

POSE = dtype_of(Pose)


class Way(NamedTuple):
    """Of some bodies, to a frame. The first four have a row for each."""

    rows: np.ndarray
    mass_offsets: np.ndarray
    before: Any
    after: Any
    waypoints: Any
    duration: float

    def poses(self, times: Any) -> tuple[np.ndarray, np.ndarray]:
        """Positions of the origins, and quaternions."""
        poses: Any = np.empty(len(self.rows), POSE)
        find_poses(self._moments(times), self.before, self.after, self.waypoints, self.duration, poses)
        return poses["position"], poses["rotation"]

    def bends(self, starts: np.ndarray, gravity: float) -> np.ndarray:
        """When the legs that start at these times have a corner. For one without, that is its start."""
        moments = self._moments(starts)
        find_bends(moments, self.before, self.after, self.waypoints, self.duration, gravity)
        times: np.ndarray = np.rint(moments["time"] / GRAIN) * GRAIN
        return times

    def _moments(self, times: Any) -> Any:
        moments = np.empty(len(self.rows), dtype_of(Moment))
        moments["row"], moments["time"], moments["mass_offset"] = self.rows, times, self.mass_offsets
        return moments


def merged(waypoints: list[np.ndarray]) -> np.ndarray:
    """Sorted by row and time."""
    kind = np.dtype((np.void, WAYPOINT.itemsize))  # which is copied faster
    points = np.concatenate([np.empty(0, kind), *(each.view(kind) for each in waypoints)]).view(WAYPOINT)
    return points.view(kind)[np.lexsort((points["time"], points["row"]))].view(WAYPOINT)


def matrices(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return frames.to_matrices(frames.to_axes(rotations), positions)


def centers_of(states: np.ndarray, mass_offsets: np.ndarray) -> np.ndarray:
    return states["position"] + frames.rotate(states["rotation"], mass_offsets)
