"""The whole course of single bodies, from a recording that has dropped no frame. Times are frames since the first."""

from collections.abc import Iterator

import numpy as np

from ..engine.geometry import frames
from . import paths
from .paths import Waypoints
from .recording import Recording

BATCH = 2**19  # states that are gathered at once


class Track:
    def __init__(self, recording: Recording, row: int, states: np.ndarray, waypoints: np.ndarray) -> None:
        self._row, self._states, self._waypoints = row, states, Waypoints(waypoints)
        self._mass_offset, self._duration = recording.mass_offsets[row], recording.conditions.duration
        self._last = len(states) - 1
        self._jolts = waypoints[waypoints["time"] < self._last]

    def turns(self) -> np.ndarray:
        """About how many radians it turns during each frame."""
        spin, jolts = frames.length(self._states["angular_velocity"]), self._jolts
        fastest = np.maximum(spin[:-1], spin[1:])
        np.maximum.at(fastest, jolts["time"].astype(np.int64), frames.length(jolts["state"]["angular_velocity"]))
        turns: np.ndarray = fastest * self._duration(np.arange(self._last))
        return turns

    def corners(self) -> np.ndarray:
        """The times at which its path may have one."""
        jolts = self._jolts["time"]
        kinks = paths.kinks(self._legs(np.append(np.arange(self._last), jolts)), self._mass_offset)
        return np.unique(paths.on_grain(np.append(jolts, kinks)))

    def matrices(self, times: np.ndarray) -> np.ndarray:
        states = self._states[times.astype(np.int64)]
        poses = paths.matrices(states["position"], states["rotation"])
        if (between := times % 1 > 0).any():
            poses[between] = paths.matrices(*paths.poses(self._legs(times[between]), times[between], self._mass_offset))
        return poses

    def _legs(self, times: np.ndarray) -> paths.Legs:
        whole, rows = times.astype(np.int64), np.full(len(times), self._row)
        return self._waypoints.legs(rows, times, self._states[whole], self._states[whole + 1], self._duration(whole))


class Tracks:
    """Of the objects, up to a frame."""

    def __init__(self, recording: Recording, last: int) -> None:
        self._recording, self._last = recording, last
        each_frame = (recording.history.trace(frame).waypoints for frame in range(last + 1))
        self._waypoints = Waypoints.merged([each[each["row"] < recording.rows.objects] for each in each_frame])

    def of(self, rows: list[int]) -> Iterator[Track]:
        step = max(BATCH // (self._last + 1), 1)
        for some in (rows[first : first + step] for first in range(0, len(rows), step)):
            for row, states in zip(some, self._recording.history.tracks(np.array(some), self._last), strict=True):
                yield Track(self._recording, row, states, self._waypoints.of(row, row + 1))
