"""All that has come of a shot. Playback, overlays, scripts and the bake read only this, so they cannot disagree.

Only the simulator writes it. Bodies go by their rows, and times are frames since the first unless marked.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..shot.ids import Id
from ..shot.values import Rows, Shot
from . import paths
from .history import AWAKE, BYTES, CONTACT, PRESENT, STATE, History
from .paths import Waypoints

IMPACT = np.dtype(
    [("time", "f8"), ("rows", "i4", 2), ("point", "f4", 3), ("normal", "f4", 3), ("speed", "f4"), ("impulse", "f4")]
)
# The point and the normal are in the world, on the first frame. A whole bond has an infinite time.
BOND = np.dtype([("rows", "i4", 2), ("point", "f8", 3), ("normal", "f8", 3), ("area", "f8"), ("break_time", "f8")])
Selection = slice | np.ndarray  # of rows


class Event(NamedTuple):
    kind: str  # BEGIN or END of a touch, or BREAK
    frame: float  # the scene's
    ids: tuple[Id, Id]  # the trigger and what touches it, or the joint and its first body
    point: tuple[float, ...]
    impulse: float  # N s


class Fault(NamedTuple):
    """What the engine refused or stopped."""

    owner: str | None  # None for the world as a whole
    cause: str
    verdict: str = "is left out"


class Recording:
    def __init__(self, shot: Shot, rows: Rows) -> None:
        self.conditions, self.rows = shot.conditions, rows
        self.history = History(rows.count)
        self.is_begun = False  # Until the world has all its bodies, the first frame holds only where they start.
        self.mass_offsets = np.zeros((rows.count, 3))
        self.left_out = np.zeros(rows.count, bool)
        self.born, self.gone = np.zeros(rows.count), np.full(rows.count, math.inf)
        self.scripted = np.flatnonzero(rows.column(lambda each: "data" in each.options, False))
        self.events: list[Event] = []
        self.bonds: dict[str, np.ndarray] = {}  # by the owner of their glue
        self.faults: list[Fault] = []
        self.failure: Fault | None = None  # why the whole world has stopped
        self.failed_on = math.inf  # the first frame that it did not reach
        self.troubles: dict[str, list[str]] = {}  # by the name of each kind, the owners of the bodies that were in it
        self.sags: dict[str, tuple[float, ...]] = {}  # by a sprung joint's owner: how far weight moves each of its axes
        self.timings: dict[str, float] = {}  # seconds of computing, by the engine's stage
        self._impacts = [np.empty(0, IMPACT)]
        self._waypoints: tuple[int, Waypoints] | None = None  # of the objects up to a frame, once a bake has asked

    @property
    def reached(self) -> int:
        return self.history.last

    @property
    def impacts(self) -> np.ndarray:
        """In order of time. Like events, they outlast the frames that `history` drops."""
        if len(self._impacts) > 1:
            self._impacts = [np.concatenate(self._impacts)]
        return self._impacts[0]

    def note_impacts(self, impacts: np.ndarray) -> None:
        self._impacts += [impacts] * bool(len(impacts))

    def note_fault(self, fault: Fault) -> Fault:
        """Each verdict is given once, however many copies or frames it is for."""
        if not any((each.owner, each.verdict) == (fault.owner, fault.verdict) for each in self.faults):
            self.faults.append(fault)
        return fault

    def modes(self, frame: int) -> np.ndarray:
        return self.history.trace(frame).modes

    def vanished(self, time: float) -> np.ndarray:
        """The rows of the bodies with a behaviour that are not there."""
        frame = min(max(int(time), self.history.first), self.reached)
        return self.scripted[self.modes(frame)[self.scripted] & PRESENT == 0]

    def present(self, time: float) -> np.ndarray:
        there = (self.born <= time) & (time < self.gone)
        gone = self.vanished(time)
        there[gone[self.born[gone] <= int(time)]] = False  # One that was born since that frame is there.
        return there

    def contacts(self, frame: int) -> np.ndarray:
        """Those that bear a load. A body at rest has the ones that were noted when it last moved."""
        found, wanted = [np.empty(0, CONTACT)], self.modes(frame) & PRESENT != 0
        is_there = wanted.copy()
        for earlier in range(frame, self.history.first, -1):
            contacts = self.history.trace(earlier).contacts
            found.append(contacts[wanted[contacts["rows"][:, 0]] & is_there[contacts["rows"][:, 1]]])
            wanted &= (self.modes(earlier) | self.modes(earlier - 1)) & AWAKE == 0
        return np.concatenate(found)

    def velocities(self, frame: int, row: int) -> np.ndarray:
        """Linear and angular, as two rows."""
        state = self.history.frame(frame)[row]
        return np.array([state["velocity"], state["angular_velocity"]], np.float64)

    def poses(self, time: float, rows: Selection) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the origins and the quaternions, at a time that `history` holds."""
        if time == int(time):
            states = self.history.frame(int(time))[rows]
            return states["position"], states["rotation"]
        numbers = np.arange(self.rows.count)[rows]
        times = np.full(len(numbers), time)
        return paths.poses(self._legs_to(int(time) + 1, numbers, times), times, self.mass_offsets[rows])

    def matrices(self, time: float, rows: Selection) -> np.ndarray:
        return _matrices(*self.poses(time, rows))

    def centers(self, time: float, rows: Selection) -> tuple[np.ndarray, np.ndarray]:
        """Like `poses`, but of the centres of mass."""
        return self._centered(rows, *self.poses(time, rows))

    def centers_to(self, frame: int, rows: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `centers`, each at its own time from the frame before `frame` up to that."""
        positions, rotations = self.poses(frame, rows)
        if (early := times < frame).any():
            legs = self._legs_to(frame, rows[early], times[early])
            positions[early], rotations[early] = paths.poses(legs, times[early], self.mass_offsets[rows[early]])
        return self._centered(rows, positions, rotations)

    def turns_to(self, frame: int) -> np.ndarray:
        """About how many radians each row turns on the way to a frame."""
        before, after = (frames.length(self.history.frame(each)["angular_velocity"]) for each in (frame - 1, frame))
        turns: np.ndarray = np.maximum(before, after) * self.conditions.duration(frame - 1)
        return turns

    def corners_to(self, frame: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and times at which some bodies are jolted on the way to a frame."""
        points = self.history.trace(frame).waypoints
        points = points[np.isin(points["row"], rows) & (points["time"] < frame)]
        rows, starts = np.concatenate([rows, points["row"]]), np.append(np.full(len(rows), frame - 1), points["time"])
        legs = self._legs_to(frame, rows, starts)
        times = paths.kinks(legs, self.mass_offsets[rows])
        # A jolt near the middle of a leg looks like a steady force, but bends the path far more than gravity could.
        gravity = self.conditions.gravity
        falling = math.hypot(*gravity[min(frame, len(gravity) - 1)]) * legs.seconds[:, 0]
        is_bent = frames.length(legs.after["velocity"] - legs.before["velocity"]) > 2 * falling
        times = paths.on_grain(np.where(is_bent & (times == starts), (starts + legs.end[:, 0]) / 2, times))
        return rows[times % 1 > 0], times[times % 1 > 0]

    def turns(self, row: int, last: int) -> np.ndarray:
        """About how many radians an object turns during each frame up to `last`. No frame may have been dropped."""
        spin, points = frames.length(self.history.track(row)["angular_velocity"][: last + 1]), self._points(row, last)
        fastest = np.maximum(spin[:-1], spin[1:])
        np.maximum.at(fastest, points["time"].astype(np.int64), frames.length(points["state"]["angular_velocity"]))
        turns: np.ndarray = fastest * self.conditions.duration(np.arange(last))
        return turns

    def corners(self, row: int, last: int) -> np.ndarray:
        """The times up to `last` at which an object's path may have a corner. No frame may have been dropped."""
        jolts = self._points(row, last)["time"]
        kinks = paths.kinks(self._legs_of(row, np.append(np.arange(last), jolts)), self.mass_offsets[row])
        return np.unique(paths.on_grain(np.append(jolts, kinks)))

    def path(self, row: int, times: np.ndarray) -> np.ndarray:
        """The rigid matrices of one object. No frame may have been dropped."""
        states = self.history.track(row)[times.astype(np.int64)]
        poses = _matrices(states["position"], states["rotation"])
        if (between := times % 1 > 0).any():
            legs = self._legs_of(row, times[between])
            poses[between] = _matrices(*paths.poses(legs, times[between], self.mass_offsets[row]))
        return poses

    def _centered(self, rows: Selection, positions: np.ndarray, rotations: np.ndarray) -> tuple[Any, Any]:
        return positions + frames.rotate(rotations, self.mass_offsets[rows]), rotations

    def _legs_to(self, frame: int, rows: np.ndarray, times: np.ndarray) -> paths.Legs:
        before, after = (self.history.frame(each).view(BYTES)[rows].view(STATE) for each in (frame - 1, frame))
        waypoints = Waypoints(self.history.trace(frame).waypoints)
        return waypoints.legs(rows, times, before, after, self.conditions.duration(frame - 1))

    def _legs_of(self, row: int, times: np.ndarray) -> paths.Legs:
        track, whole = self.history.track(row), times.astype(np.int64)
        waypoints, rows = Waypoints(self._points(row, math.inf)), np.full(len(times), row)
        return waypoints.legs(rows, times, track[whole], track[whole + 1], self.conditions.duration(whole))

    def _points(self, row: int, before: float) -> np.ndarray:
        if self._waypoints is None or self._waypoints[0] != self.reached:
            traces = (self.history.trace(frame).waypoints for frame in range(self.reached + 1))
            self._waypoints = self.reached, Waypoints.merged([each[each["row"] < self.rows.objects] for each in traces])
        points = self._waypoints[1].of(row, row + 1)
        earlier: np.ndarray = points[points["time"] < before]
        return earlier


def _matrices(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return frames.to_matrices(frames.to_axes(rotations), positions)
