"""The whole course of single bodies, from a recording that has dropped no frame. Times are frames since the first."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine.kernel.layout import dtype_of
from ..engine.motion.courses import MOST_PARTS, Course, choose_times, follow_course
from . import paths
from .recording import Recording

BATCH = 2**19  # states that are gathered at once


class Track:
    def __init__(self, course: Any, states: np.ndarray, durations: np.ndarray, waypoints: np.ndarray) -> None:
        self._course: Any = course, states, durations, waypoints

    def times(self, skips_rests: bool) -> np.ndarray:
        """Whole frames, and times between them where it bounces or turns fast."""
        course, states, durations, waypoints = self._course
        course["skips_rests"], room = skips_rests, 2 * (len(states) + len(waypoints) + 2 * MOST_PARTS)
        times: Any = np.empty(room)
        while (count := choose_times(course, states, durations, waypoints, times)) < 0:
            times = np.empty(4 * len(times))
        return np.asarray(times[:count])

    def poses(self, times: Any) -> np.ndarray:
        poses: Any = np.empty(len(times), paths.POSE)
        course, states, durations, waypoints = self._course
        follow_course(course, states, durations, waypoints, times, poses)
        return np.asarray(poses)

    def matrices(self, times: np.ndarray) -> np.ndarray:
        poses = self.poses(times)
        return paths.matrices(poses["position"], poses["rotation"])


class Tracks:
    """Of the objects, up to a frame."""

    def __init__(self, recording: Recording, last: int) -> None:
        self._recording, self._last, objects = recording, last, recording.rows.objects
        each_frame = (recording.history.trace(frame).waypoints for frame in range(last + 1))
        self._waypoints = paths.merged([each[: each["row"].searchsorted(objects)] for each in each_frame])
        self._firsts = self._waypoints["row"].searchsorted(np.arange(objects + 1)).tolist()
        self._durations = recording.conditions.duration(np.arange(last))

    def of(self, rows: list[int]) -> Iterator[Track]:
        step = max(BATCH // (self._last + 1), 1)
        for some in (rows[first : first + step] for first in range(0, len(rows), step)):
            courses = np.zeros(len(some), dtype_of(Course))
            courses["row"], courses["mass_offset"] = some, self._recording.mass_offsets[some]
            for place, states in enumerate(self._recording.history.tracks(np.array(some), self._last)):
                waypoints = self._waypoints[self._firsts[some[place]] : self._firsts[some[place] + 1]]
                yield Track(courses[place : place + 1], states, self._durations, waypoints)
