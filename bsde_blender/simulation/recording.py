"""All that has come of a shot. Playback, overlays, scripts and the bake read only this, so they cannot disagree.

It only ever grows, by whole frames, and one thread may read it while another adds to it. Bodies go by their rows, and
times are frames since the first unless marked.
"""

import copy
import math
from collections import Counter
from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..shot.values import Shot
from . import paths
from .frame import (
    AWAKE,
    BYTES,
    CONTACT,
    IMPACT,
    PRESENT,
    STATE,
    TROUBLED,
    Event,
    Fault,
    Frame,
    Plan,
    Report,
    Trace,
    planned_lives,
    starting_states,
)
from .history import History

Selection = slice | np.ndarray  # of rows


class Recording:
    """Until it is given a first frame, it shows where the bodies are meant to start."""

    def __init__(self, shot: Shot) -> None:
        self.conditions, self.rows = shot.conditions, shot.rows
        is_scripted = shot.is_scripted and self.rows.column(lambda each: "data" in each.options, False)
        self.scripted = np.flatnonzero(is_scripted)
        self.history = History()
        self.history.append(starting_states(self.rows), Trace(np.full(self.rows.count, PRESENT, np.uint8)))
        self._plan = Plan.of(self.rows)
        self._begin(planned_lives(self.rows))

    def _begin(self, lives: np.ndarray) -> None:
        self._lives, self._reports = lives, list[Report]()
        self.born, self.gone, self.left_out = lives["born"], lives["gone"], lives["left_out"]
        self.mass_offsets = lives["mass_offset"]
        self.events: list[Event] = []
        self.bonds: dict[str, np.ndarray] = {}  # by the owner of their glue
        self.sags: dict[str, tuple[float, ...]] = {}
        self.timings: Counter[str] = Counter()
        self.failed_on = math.inf  # the first frame that the world did not reach
        self._faults: dict[tuple[str | None, str], tuple[int, Fault]] = {}  # with their frames
        self._impacts: tuple[int, np.ndarray] = 0, np.empty(0, IMPACT)  # of so many frames
        self.taken = 0  # frames

    def take(self, frame: Frame) -> None:
        """The next."""
        history = self.history if self.taken else History()
        self._note(frame.report)
        history.append(frame.states, frame.trace)
        self.history, self.taken = history, self.taken + 1

    def go_on_with(self, shot: Shot) -> None:
        """One that agrees on all its frames."""
        self.conditions = shot.conditions
        if shot.rows is not self.rows:
            self._plan = Plan.of(shot.rows)
            self._plan.impose(self._lives)

    def frame(self, elapsed: int) -> Frame:
        return Frame(elapsed, self.history.frame(elapsed), self.history.trace(elapsed), self._reports[elapsed])

    def until(self, last: int, dropped: Frame | None = None) -> "Recording":
        """Another that ends on a frame. If that has been dropped, it must be given."""
        own = copy.copy(self)
        own._begin(self._lives.copy())
        for report in self._reports[: last + 1]:
            own._note(report)
        own.history, own.taken = History(last) if dropped else self.history.until(last), last + 1
        if dropped:
            own.history.append(dropped.states, dropped.trace)
        return own

    def _note(self, report: Report) -> None:
        """Lists and dicts are replaced or appended to, so that a reader never finds them half changed."""
        elapsed = len(self._reports)
        self._lives[report.lives["row"]] = report.lives
        if not elapsed:
            self._plan.impose(self._lives)
        self.events += report.events
        if not elapsed:
            self.bonds, self.sags = {owner: own.copy() for owner, own in report.bonds.items()}, report.sags
        for owner, breaks in report.breaks.items():
            for name, own in (("break_time", breaks[~breaks["is_torn"]]), ("tear_time", breaks[breaks["is_torn"]])):
                self.bonds[owner][name][own["bond"]] = own["time"]
        for fault in [*report.faults, *filter(None, [report.failure])]:
            # Each verdict is given once, however many copies or frames it is for.
            if not (fault.is_minor and any(owner == fault.owner for owner, _ in self._faults)):
                self._faults = self._faults | {fault[::2]: self._faults.get(fault[::2], (elapsed, fault))}
        self.failed_on = min(self.failed_on, max(elapsed, 1)) if report.failure else self.failed_on
        self.timings = self.timings + Counter(report.timings)
        self._reports.append(report)

    @property
    def reached(self) -> int:
        return max(self.taken - 1, 0)

    @property
    def is_begun(self) -> bool:
        return self.taken > 0

    @property
    def faults(self) -> list[Fault]:
        """Like the next two, it leaves out the frames beyond the end, which were simulated when that was later."""
        return [fault for elapsed, fault in self._faults.values() if elapsed <= self.conditions.reach]

    @property
    def failure(self) -> Fault | None:
        """Why the whole world has stopped."""
        if self.failed_on > self.conditions.reach:
            return None
        return next(filter(None, (report.failure for report in self._reports)), None)

    @property
    def troubles(self) -> dict[str, list[str]]:
        """By the name of each kind, the owners of the bodies that were in it."""
        modes = self.modes(max(min(self.reached, self.conditions.reach), self.history.first))
        rows = {kind.name: np.flatnonzero(modes & TROUBLED << kind).tolist() for kind in engine.Trouble}
        return {name: list(dict.fromkeys(self.rows.id_of(x).owner for x in own)) for name, own in rows.items() if own}

    @property
    def impacts(self) -> np.ndarray:
        """In order of time. Like events, they outlast the frames that `history` drops."""
        (count, found), taken = self._impacts, self.taken
        if count < taken:
            found = np.concatenate([found, *(report.impacts for report in self._reports[count:taken])])
            self._impacts = taken, found
        return found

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
        return self._way_to(int(time) + 1, np.arange(self.rows.count)[rows]).poses(time)

    def matrices(self, time: float, rows: Selection) -> np.ndarray:
        return paths.matrices(*self.poses(time, rows))

    def centers(self, time: float, rows: Selection) -> tuple[np.ndarray, np.ndarray]:
        """Like `poses`, but of the centres of mass."""
        return self._centered(rows, *self.poses(time, rows))

    def centers_to(self, frame: int, rows: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `centers`, each at its own time from the frame before `frame` up to that."""
        positions, rotations = self.poses(frame, rows)
        if (early := times < frame).any():
            positions[early], rotations[early] = self._way_to(frame, rows[early]).poses(times[early])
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
        gravity = self.conditions.gravity
        times = self._way_to(frame, rows).bends(starts, math.hypot(*gravity[min(frame, len(gravity) - 1)]))
        return rows[times % 1 > 0], times[times % 1 > 0]

    def _centered(self, rows: Selection, positions: np.ndarray, rotations: np.ndarray) -> tuple[Any, Any]:
        return positions + frames.rotate(rotations, self.mass_offsets[rows]), rotations

    def _way_to(self, frame: int, rows: np.ndarray) -> paths.Way:
        before, after = (self.history.frame(each).view(BYTES)[rows].view(STATE) for each in (frame - 1, frame))
        waypoints, duration = self.history.trace(frame).waypoints, float(self.conditions.duration(frame - 1))
        return paths.Way(rows, self.mass_offsets[rows], before, after, waypoints, duration)
