"""Reads a frame out of a world, in the terms of its shot."""

from typing import Any

import numpy as np

from ..engine.world import vicinity
from ..shot.values import Shot
from .frame import (
    AWAKE,
    CONTACT,
    FREE,
    IMPACT,
    MEETING,
    NEW_RANGE,
    NORMAL_STEPS,
    PRESENT,
    STATE,
    TROUBLED,
    WAYPOINT,
    Event,
    Frame,
    Report,
    Trace,
    by_time,
    differing,
    in_order,
)
from .paths import merged
from .population import ABSENT, Population

MOST_CONTACTS = 5000  # that are recorded on one frame, the strongest first; more would be a haze in the viewport
LOADED = 1e-30  # N; a contact that presses at all


class Observer:
    def __init__(self, population: Population, shot: Shot) -> None:
        self._population, self._world, self._shot = population, population.world, shot
        self._rows = np.arange(shot.rows.count)
        # As they were on the last frame:
        self._states, self.modes, self._lives = population.states.copy(), self._read_modes(), population.lives.copy()
        self._ranges = np.zeros(shot.rows.count, vicinity.RANGE)
        is_scripted = shot.is_scripted and shot.rows.column(lambda each: "data" in each.options, False)
        self._scripted_copies = np.flatnonzero(is_scripted & (self._rows >= shot.rows.objects))

    def first_frame(self, report: Report) -> Frame:
        self._states, self.modes = self._population.read_states(self._rows), self._read_modes()
        self._lives = self._population.lives.copy()
        return Frame(0, self._states, Trace(self.modes), report._replace(lives=self._lives, faults=self._faults()))

    def frame(self, elapsed: int, began: float, births: list[np.ndarray], report: Report) -> Frame:
        """The one that has just been reached, from the world time `began`. This completes its report."""
        if report.failure:
            states, trace = self.states_at_rest(), Trace(self.modes)
        else:
            modes = self._read_modes()
            contacts = self._contacts(np.flatnonzero((modes | self.modes) & AWAKE))
            waypoints = merged([*births, self._waypoints(elapsed, began)])
            meetings = self._population.rows_of(vicinity.take_meetings(self._world)).astype(np.int32)
            trace = Trace(modes, waypoints, contacts, meetings.reshape(-1).view(MEETING), self._new_ranges())
            states = self._states = self._population.read_states(self._rows)
            self.modes = modes
        events = in_order(report.events + self._touches(), self._shot.rows)
        report = report._replace(lives=self._new_lives(elapsed), impacts=self._impacts(elapsed, began), events=events)
        return Frame(elapsed, states, trace, report._replace(faults=self._faults()))

    def states_at_rest(self) -> np.ndarray:
        states = self._states.copy()
        states["velocity"] = states["angular_velocity"] = 0
        return states

    def _faults(self) -> list[Any]:
        faults, self._population.faults = self._population.faults, []
        return list(dict.fromkeys(faults))

    def _read_modes(self) -> np.ndarray:
        indices = self._population.indices
        modes, added = np.full(len(indices), PRESENT, np.uint8), indices != ABSENT
        present, free, awake = self._world.modes(indices[added])
        modes[added] = PRESENT * present + FREE * free + AWAKE * awake
        for kind, solids in self._world.troubles.items():
            modes[self._population.rows_of(np.array([solid.index for solid in solids]))] |= TROUBLED << kind
        return modes

    def _new_lives(self, elapsed: int) -> np.ndarray:
        # A bake of copies can hide each only once, so one that its behaviour has hidden stays gone.
        lives, rows = self._population.lives, self._scripted_copies
        hidden = rows[(self.modes[rows] & PRESENT == 0) & (lives["born"][rows] <= elapsed)]
        lives["gone"][hidden] = np.minimum(lives["gone"][hidden], elapsed)
        changed: np.ndarray = lives[differing(lives, self._lives)]
        if len(changed):
            self._lives = lives.copy()
        return changed

    def _new_ranges(self) -> np.ndarray:
        added = np.flatnonzero(self._population.indices != ABSENT)
        ranges = vicinity.take_ranges(self._world, self._population.indices[added])
        places = differing(ranges, self._ranges[added])
        new = np.empty(len(places), NEW_RANGE)
        new["row"], new["range"] = added[places], ranges[places]
        self._ranges[new["row"]] = new["range"]
        return new

    def _waypoints(self, elapsed: int, began: float) -> np.ndarray:
        jolts = self._world.take_waypoints()
        waypoints = np.empty(len(jolts.time), WAYPOINT)
        waypoints["row"] = self._population.rows_of(jolts.solid)
        waypoints["time"] = self._in_frames(jolts.time, elapsed, began)
        for name in STATE.names or ():
            waypoints["state"][name] = getattr(jolts, name)
        return waypoints

    def _contacts(self, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.empty(0, CONTACT)
        found = self._world.contacts(self._population.indices[rows], LOADED)
        kept: Any = (
            found.force.argpartition(-MOST_CONTACTS)[-MOST_CONTACTS:] if len(found.force) > MOST_CONTACTS else ...
        )
        contacts = np.empty(min(len(found.force), MOST_CONTACTS), CONTACT)
        contacts["rows"] = self._population.rows_of(np.column_stack([found.solid_a[kept], found.solid_b[kept]]))
        contacts["point"], contacts["force"] = found.point[kept], found.force[kept]
        contacts["normal"] = np.rint(found.normal[kept] * NORMAL_STEPS)
        return contacts

    def _impacts(self, elapsed: int, began: float) -> np.ndarray:
        hits = self._world.take_impacts()
        impacts = np.empty(len(hits.time), IMPACT)
        impacts["time"] = self._in_frames(hits.time, elapsed, began)
        impacts["rows"] = self._population.rows_of(np.column_stack([hits.solid_a, hits.solid_b]))
        for name in ("point", "normal", "speed", "impulse"):
            impacts[name] = getattr(hits, name)
        return by_time(impacts)

    def _touches(self) -> list[Event]:
        conditions, found = self._shot.conditions, []
        for begins, moment, trigger, other, point, impulse in self._world.events:
            ids, kind = (self._population.id_of(trigger), self._population.id_of(other)), "BEGIN" if begins else "END"
            found.append(Event(kind, conditions.frame_of(moment), ids, point[:], impulse * conditions.units.force))
        self._world.events.clear()
        return found

    def _in_frames(self, times: np.ndarray, elapsed: int, began: float) -> np.ndarray:
        """Rounded, so that the end of the last step is exactly the frame."""
        shares: np.ndarray = np.round((times - began) / self._shot.conditions.duration(elapsed - 1), 9).clip(0, 1)
        return elapsed - 1 + shares
