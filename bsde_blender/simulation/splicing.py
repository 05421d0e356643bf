"""Puts the frames of an edited shot together from an earlier recording and from a small world with the edited group."""

from collections.abc import Iterable

import numpy as np

from ..engine.world import vicinity
from ..shot import ties
from ..shot.values import Shot
from .frame import BYTES, STATE, Event, Frame, Report, Trace, by_time, in_order
from .groups import copies_in
from .paths import merged


class Splice:
    """The small world speaks for the group and all scenery, and the recording for the others that move."""

    def __init__(self, earlier: Shot, shot: Shot, group: frozenset[str], movers: frozenset[str]) -> None:
        self._others, self._rows, self._earlier = movers - group, shot.rows, earlier.rows
        self.part = ties.part_of(shot, {owner for owner in shot.rows.owners if owner not in self._others})
        self._links = {joint.id.owner for joint in earlier.joints if self._are_others(filter(None, joint.bodies))}
        self._links |= {glue.owner for glue in earlier.glues if self._are_others(glue.bodies)}
        self._old_places, self._new_places = earlier.rows.places_in(shot.rows), self.part.rows.places_in(shot.rows)
        self._is_other, self._is_member = earlier.rows.among(self._others), self.part.rows.among(group)
        self._other_rows, self._member_rows = np.flatnonzero(self._is_other), np.flatnonzero(self._is_member)
        self._nozzles = {owner: box for owner, box in ties.nozzles(shot).items() if owner in self._others}
        self._old_ranges = np.full(earlier.rows.count, vicinity.NOWHERE)
        self._new_ranges = np.full(self.part.rows.count, vicinity.NOWHERE)

    def intrusions(self, old: Frame, new: Frame) -> set[tuple[str, str]]:
        """The owners in the group that may have met others on the way to the next frame, each with those."""
        if not len(old.trace.ranges) + len(new.trace.ranges):
            return set()
        for ranges, frame in ((self._old_ranges, old), (self._new_ranges, new)):
            ranges[frame.trace.ranges["row"]] = frame.trace.ranges["range"]
        partners = vicinity.first_overlaps(self._new_ranges[self._member_rows], self._old_ranges[self._other_rows])
        members, others = self._member_rows[partners[partners >= 0]], self._other_rows[partners >= 0]
        pairs = zip(members.tolist(), others.tolist(), strict=True)
        found, rows = {(self.part.rows.id_of(a).owner, self._earlier.id_of(b).owner) for a, b in pairs}, self.part.rows
        for owner, box in self._nozzles.items():
            near = copies_in(box, new.trace.ranges, rows.objects)
            found |= {(rows.id_of(row).owner, owner) for row in near[self._is_member[near]].tolist()}
        return found

    def frame(self, old: Frame, new: Frame) -> Frame:
        states = self._column(old.states.view(BYTES), new.states.view(BYTES)).view(STATE)
        waypoints, *others = map(self._records, old.trace[1:], new.trace[1:])
        if len(new.trace.waypoints):
            waypoints = merged([waypoints])
        trace = Trace(self._column(old.trace.modes, new.trace.modes), waypoints, *others)
        return Frame(new.elapsed, states, trace, self._report(old.report, new.report))

    def _report(self, old: Report, new: Report) -> Report:
        impacts = self._records(old.impacts, new.impacts)
        bonds = {owner: _renumbered(own, self._old_places) for owner, own in old.bonds.items() if owner in self._links}
        return Report(
            self._records(old.lives, new.lives),
            by_time(impacts) if len(new.impacts) else impacts,
            in_order([*filter(self._is_of_others, old.events), *new.events], self._rows),
            [each for each in old.faults if each.owner in self._others or each.owner in self._links] + new.faults,
            None,
            bonds | {owner: _renumbered(own, self._new_places) for owner, own in new.bonds.items()},
            {owner: own for owner, own in old.breaks.items() if owner in self._links} | new.breaks,
            {owner: own for owner, own in old.sags.items() if owner in self._links} | new.sags,
            old.timings,
        )

    def _are_others(self, bodies: Iterable) -> bool:
        return any(body.owner in self._others for body in bodies)

    def _is_of_others(self, event: Event) -> bool:
        return self._are_others(event.ids) or event.ids[0].owner in self._links

    def _column(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        column = np.empty(self._rows.count, old.dtype)
        column[self._old_places[self._other_rows]], column[self._new_places] = old[self._other_rows], new
        return column

    def _records(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        if len(old):
            rows = old[_column_of_rows(old)].reshape(len(old), -1)
            is_kept = self._is_other[rows[:, 0]] | self._is_other[rows[:, -1]]
            old = _renumbered(_as_bytes(old)[is_kept].view(old.dtype), self._old_places)
        if not len(new):
            return old
        return np.concatenate([_as_bytes(old), _as_bytes(_renumbered(new, self._new_places))]).view(old.dtype)


def _column_of_rows(records: np.ndarray) -> str:
    return "row" if "row" in (records.dtype.names or ()) else "rows"


def _as_bytes(records: np.ndarray) -> np.ndarray:
    return records.view(np.dtype((np.void, records.itemsize)))


def _renumbered(records: np.ndarray, places: np.ndarray) -> np.ndarray:
    own, name = _as_bytes(records).copy().view(records.dtype), _column_of_rows(records)
    own[name] = places[records[name]]
    return own
