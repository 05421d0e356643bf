"""The pose cache. Playback, scrubbing, rendering and baking all read it, so they cannot disagree."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.geometry import frames
from ..agreement import Source, agree
from ..copies.batch import Batch
from ..copies.swarm import Swarms
from ..inputs import crowding
from ..shot import Shot
from ..steps import Steps, finish
from . import paths
from .history import IMPACT, STATE, WAYPOINT, History, Trace
from .paths import Waypoints
from .run import Run


class PoseCache:
    """The states of a shot's moving objects and then of its copies, one row each. Times are frames since the first."""

    run: Run
    swarms: Swarms
    _source: Source  # that the frames to come are simulated from

    def __init__(self, shot: Shot, batches: Sequence[Batch] = ()) -> None:
        finish(self._build(shot, list(batches)))

    @classmethod
    def in_steps(cls, shot: Shot, batches: list[Batch]) -> Steps["PoseCache"]:
        cache = cls.__new__(cls)
        yield from cache._build(shot, batches)
        return cache

    @property
    def reached(self) -> int:
        return self.history.last

    @property
    def cuts(self) -> set:
        return self.run.cuts.union(*(swarm.cuts for swarm in self.swarms))

    def get_ready(self, deadline: float) -> bool:
        """Whether frames can be simulated, after working towards that until `deadline`."""
        return self.run.finish_cutting(deadline) and all(swarm.get_ready(deadline) for swarm in self.swarms)

    def serves(self, shot: Shot, batches: list[Batch]) -> bool:
        """Whether the frames so far also hold for this shot, which then gives those to come."""
        if (shot, batches) == self._source:
            return True
        needed = shot.conditions.length + 1  # with the one that motion blur looks into
        is_ahead = self.reached > needed
        # What went wrong on a frame that is now beyond the end must not be reported.
        if self.run.failure or (is_ahead and self.run.problems):
            return False
        if not agree(self._source, (shot, batches), min(self.reached, needed)):
            return False
        if not is_ahead:  # Otherwise it need never step again, and its own shot stays to vouch for the later frames.
            self._source, self._conditions = (shot, batches), shot.conditions
            self.run.follow(shot)
            self.swarms.follow(batches, shot.conditions)
        return True

    def advance(self) -> None:
        """Simulate one more frame."""
        self.get_ready(math.inf)
        elapsed, began = self.reached, self.run.world.world_time
        self.swarms.begin_frame(elapsed)
        self.run.step_to(elapsed + 1)
        self.swarms.end_frame(elapsed + 1)
        self._record(self._trace(elapsed, began))

    def velocities(self, frame: int, row: int) -> np.ndarray:
        """Linear and angular, as two rows."""
        state = self.history.frame(frame)[row]
        return np.array([state["velocity"], state["angular_velocity"]], np.float64)

    def poses(self, time: float) -> np.ndarray:
        """The rigid matrix of every simulated object, at a time that `history` holds."""
        return _matrices(*self._at(time, slice(0, len(self.uids)), self._mass_offsets))

    def centers(self, time: float, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The centres of mass and the quaternions of copies."""
        return self._at(time, rows, None)

    def centers_to(self, frame: int, rows: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `centers`, each at its own time from the frame before `frame` up to that."""
        states = self.history.frame(frame)[rows]
        centers, rotations = states["position"], states["rotation"]
        if (early := times < frame).any():
            legs = self._legs_to(frame, rows[early], times[early])
            centers[early], rotations[early] = paths.poses(legs, times[early], None)
        return centers, rotations

    def turns_to(self, frame: int) -> np.ndarray:
        """About how many radians each row turns on the way to a frame."""
        before, after = (frames.length(self.history.frame(each)["angular_velocity"]) for each in (frame - 1, frame))
        return np.maximum(before, after) * self._conditions.duration(frame - 1)

    def corners_to(self, frame: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and times at which copies are jolted on the way to a frame."""
        points = self.history.trace(frame).waypoints
        points = points[np.isin(points["row"], rows) & (points["time"] < frame)]
        rows, starts = np.concatenate([rows, points["row"]]), np.append(np.full(len(rows), frame - 1), points["time"])
        times = paths.on_grain(paths.kinks(self._legs_to(frame, rows, starts), None))
        return rows[times % 1 > 0], times[times % 1 > 0]

    def turns(self, row: int, last: int) -> np.ndarray:
        """About how many radians a solid turns during each frame up to `last`. No frame may have been dropped."""
        spin, points = frames.length(self.history.track(row)["angular_velocity"][: last + 1]), self._points(row, last)
        fastest = np.maximum(spin[:-1], spin[1:])
        np.maximum.at(fastest, points["time"].astype(np.int64), frames.length(points["state"]["angular_velocity"]))
        return fastest * self._conditions.duration(np.arange(last))

    def corners(self, row: int, last: int) -> np.ndarray:
        """The times up to `last` at which a solid's path may have a corner. No frame may have been dropped."""
        jolts = self._points(row, last)["time"]
        kinks = paths.kinks(self._legs_of(row, np.append(np.arange(last), jolts)), self._mass_offsets[row])
        return np.unique(paths.on_grain(np.append(jolts, kinks)))

    def path(self, row: int, times: np.ndarray) -> np.ndarray:
        """The rigid matrices of one solid. No frame may have been dropped."""
        states = self.history.track(row)[times.astype(np.int64)]
        poses = _matrices(states["position"], states["rotation"])
        if (between := times % 1 > 0).any():
            legs = self._legs_of(row, times[between])
            poses[between] = _matrices(*paths.poses(legs, times[between], self._mass_offsets[row]))
        return poses

    def _build(self, shot: Shot, batches: list[Batch]) -> Steps[None]:
        self._source, self._conditions = (shot, batches), shot.conditions
        if jam := crowding.jam(shot, batches):
            shot, batches = Shot(shot.conditions, [], [], []), []
        self.run = yield from Run.in_steps(shot)
        if jam:
            self.run.failure = jam
            self.run.problems.append(jam)
        self.run.world.tracing = True
        self.uids = [solid.uid for solid in shot.solids if solid.simulated and solid.uid in self.run.bodies]  # by row
        simulated = [self.run.bodies[uid] for uid in self.uids]
        self._simulated = np.array([body.index for body in simulated], np.int64)
        self._mass_offsets = np.array([body.mass_offset for body in simulated]).reshape(-1, 3)
        self.swarms = Swarms(batches, self.run, shot.conditions, len(simulated))
        self.history = History(len(simulated) + sum(map(len, batches)))
        self.vanished: list[frozenset[int]] = []  # on each frame, the solids with a behaviour that are not there
        self._waypoints: Waypoints | None = None  # of all frames, once a bake has asked
        self._record(self._trace(0, 0.0))

    def _at(self, time: float, rows: slice, mass_offsets: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        if time == int(time):
            states = self.history.frame(int(time))[rows]
            return states["position"], states["rotation"]
        numbers = np.arange(rows.start, rows.stop)
        times = np.full(len(numbers), time)
        return paths.poses(self._legs_to(int(time) + 1, numbers, times), times, mass_offsets)

    def _legs_to(self, frame: int, rows: np.ndarray, times: np.ndarray) -> paths.Legs:
        before, after = (self.history.frame(each)[rows] for each in (frame - 1, frame))
        waypoints = Waypoints(self.history.trace(frame).waypoints)
        return waypoints.legs(rows, times, before, after, self._conditions.duration(frame - 1))

    def _legs_of(self, row: int, times: np.ndarray) -> paths.Legs:
        track, whole, waypoints = (
            self.history.track(row),
            times.astype(np.int64),
            Waypoints(self._points(row, math.inf)),
        )
        rows = np.full(len(times), row)
        return waypoints.legs(rows, times, track[whole], track[whole + 1], self._conditions.duration(whole))

    def _points(self, row: int, before: float) -> np.ndarray:
        if self._waypoints is None:
            traces = (self.history.trace(frame).waypoints for frame in range(self.reached + 1))
            self._waypoints = Waypoints.merged([points[points["row"] < len(self.uids)] for points in traces])
        points = self._waypoints.of(row, row + 1)
        return points[points["time"] < before]

    def _record(self, trace: Trace) -> None:
        vanished = self.run.vanished()
        self.vanished.append(self.vanished[-1] if self.vanished[-1:] == [vanished] else vanished)
        if self.run.failure and self.reached >= 0:
            states, trace = self.history.frame(self.reached), trace._replace(waypoints=trace.waypoints[:0])
            states["velocity"] = states["angular_velocity"] = 0
        else:
            own = _states(self.run.world.states(self._simulated))
            states = np.concatenate([own, *(swarm.states() for swarm in self.swarms)])
        self.history.append(states, trace)
        self._waypoints = None

    def _trace(self, elapsed: int, began: float) -> Trace:
        """Of the frame that started `elapsed` frames after the first, at the world time `began`."""
        jolts, hits = self.run.world.take_waypoints(), self.run.world.take_impacts()
        duration = self._conditions.duration(elapsed)
        impacts, waypoints = np.empty(len(hits.time), IMPACT), np.empty(len(jolts.time), WAYPOINT)
        for own, read in ((impacts, hits), (waypoints, jolts)):
            # Rounded, so that the end of the last step is exactly the frame.
            own["time"] = elapsed + np.round((read.time - began) / duration, 9).clip(0, 1)
        impacts["solids"] = np.column_stack([hits.solid_a, hits.solid_b])
        for name in ("point", "normal", "speed", "impulse"):
            impacts[name] = getattr(hits, name)
        rows = self._rows_of(jolts.solid)
        waypoints["row"], waypoints["state"] = rows, _states(jolts)
        found = self.swarms.with_births(waypoints[rows >= 0])
        return Trace(Waypoints.merged(found).points, impacts[impacts["time"].argsort(kind="stable")])

    def _rows_of(self, indices: np.ndarray) -> np.ndarray:
        """-1 for the engine's solids that have none."""
        known = np.concatenate([self._simulated, *(swarm.indices for swarm in self.swarms)])
        rows = np.full(max(known.max(initial=0), indices.max(initial=0)) + 2, -1)  # The last is for unborn copies.
        rows[known] = np.arange(len(known))
        return rows[indices]


def _states(read: Any) -> np.ndarray:
    states = np.empty(len(read.position), STATE)
    for name in STATE.names or ():
        states[name] = getattr(read, name)
    return states


def _matrices(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return frames.to_matrices(frames.to_axes(rotations), positions)
