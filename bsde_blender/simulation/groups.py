"""Which bodies an edit can have reached by a frame.

Bodies that never come near each other leave each other's every bit alone. So those that have met, directly or through
others, form a group that can be simulated without the rest. Scenery passes nothing on, and belongs to a group only if
it has itself been edited. Sets of bodies are taken whole, and go by their owners.
"""

from bisect import bisect_left

import numpy as np

from ..engine.geometry import frames
from ..engine.world.vicinity import groups_of
from ..shot import ties, timelines
from ..shot.difference import Difference
from ..shot.values import Shot
from .frame import AWAKE, Trace
from .recording import Recording

MOST_COST = 0.5  # of going on with all bodies from a checkpoint
ADDING = 1e-4  # s, about, to put one body into a world
FEW = 16  # bodies, whose world is built in no time
BLAST_MARGIN = 1e-3  # of its radius and of a body's reach, for the rounding of what was recorded


def with_blasts_placed(difference: Difference, recording: Recording) -> Difference:
    """The same, but with each explosion put down to the bodies that were in its radius."""
    world, owners, rows = difference.world, dict(difference.owners), recording.rows
    for blast in difference.blasts:
        last = timelines.agreement(timelines.of_explosions([blast]), ())
        if not (recording.is_begun and recording.history.first <= blast.elapsed <= recording.reached):
            world = min(world, last)
            continue
        centers, _ = recording.centers(blast.elapsed, slice(None))
        margin = BLAST_MARGIN * (blast.radius + frames.length(recording.mass_offsets))
        is_near = frames.length(centers - blast.center) <= blast.radius + margin
        for row in np.flatnonzero(is_near & rows.column(lambda each: each.simulated, False)).tolist():
            owner = rows.id_of(row).owner
            owners[owner] = min(owners.get(owner, last), last)
    return Difference(world, owners, [])


class Groups:
    """By what a recording holds up to a frame, and by the ties of its shot and of the edited one."""

    def __init__(
        self, recording: Recording, shots: tuple[Shot, Shot], difference: Difference, last: int, unsaved: float
    ) -> None:
        """`unsaved` is the share of the work that comes after the last checkpoint which still holds."""
        self._owners = list(dict.fromkeys(shots[0].rows.owners + shots[1].rows.owners))
        self._numbers = numbers = {owner: number for number, owner in enumerate(self._owners)}
        self.movers = shots[0].movers | shots[1].movers
        self._is_mover = np.array([owner in self.movers for owner in self._owners], bool)
        self._weights = np.zeros(len(numbers), np.int64)
        self._weights[[numbers[owner] for owner in shots[1].rows.owners]] = shots[1].rows.lengths
        self._weights *= self._is_mover
        seconds = recording.timings.total()
        self._costs = ADDING * self._weights
        self._costs[: len(shots[0].bodies)] += seconds * _shares_of_work(recording, shots[0], last)
        self._allowed = MOST_COST * seconds * unsaved
        self._alike_until = np.full(len(numbers), np.inf)
        self._alike_until[[numbers[owner] for owner in difference.owners]] = list(difference.owners.values())
        self._is_carrier = np.zeros(len(numbers), bool)
        self._is_carrier[[numbers[x] for shot in shots for x in ties.carriers(shot) if x in numbers]] = True

        tied = [
            (numbers[a], numbers[b]) for shot in shots for a, b in ties.pairs(shot) if a in numbers and b in numbers
        ]
        sets = shots[0].rows.spread(np.arange(len(shots[0].bodies), dtype=np.int32))
        boxes = [(numbers[owner], box) for shot in shots for owner, box in ties.nozzles(shot).items()]
        traces = map(recording.history.trace, range(last + 1))
        met = [_meetings(trace, sets, shots[0].rows.objects, boxes) for trace in traces]
        links = np.concatenate([np.array(tied, np.int32).reshape(-1, 2), *met])
        times = np.repeat(np.arange(-1, last + 1, dtype=np.int32), [len(tied), *map(len, met)])
        matters = (self._is_mover | (self._alike_until < np.inf))[links].all(axis=1)
        links, times = links[matters], times[matters]
        of_movers = self._is_mover[links].all(axis=1)
        matters = ~of_movers
        matters[of_movers] = groups_of(len(numbers), links[of_movers])[1]
        self._links, self._times = links[matters], times[matters]

    def largest(self, last: int) -> tuple[frozenset[str], int]:
        """The owners of all that is touched by the edit up to a frame, and the last frame up to which they are few.

        That is negative if there is none.
        """
        until = bisect_left(range(last + 1), True, key=lambda frame: not self._is_small(self._members(frame))) - 1
        return frozenset(self._owners[number] for number in np.flatnonzero(self._members(until)).tolist()), until

    def share_of(self, owners: frozenset[str]) -> float:
        return float(self._weights[[self._numbers[owner] for owner in owners]].sum() / max(self._weights.sum(), 1))

    def note_meetings(self, pairs: set[tuple[str, str]], frame: int) -> None:
        """That the edit has brought about."""
        links = np.array([(self._numbers[a], self._numbers[b]) for a, b in pairs], np.int32)
        self._links, self._times = np.concatenate([self._links, links]), np.append(self._times, [frame] * len(links))

    def _members(self, frame: int) -> np.ndarray:
        is_edited = self._alike_until < frame
        holds = (self._times <= frame) & (self._is_mover | is_edited)[self._links].all(axis=1)
        leaders, _ = groups_of(len(is_edited), self._links[holds])
        is_reached = np.zeros(len(leaders), bool)
        is_reached[leaders[is_edited]] = True
        members: np.ndarray = is_reached[leaders]
        return members

    def _is_small(self, members: np.ndarray) -> bool:
        """Every body depends on one that carries a field."""
        if members.any() and (self._is_carrier & (self._is_mover | members)).any():
            return False
        count, cost = self._weights[members].sum(), self._costs[members].sum()
        is_few = count <= min(FEW, MOST_COST * self._weights.sum()) and cost - ADDING * count <= self._allowed
        return bool(is_few or cost <= self._allowed)


def copies_in(box: np.ndarray, ranges: np.ndarray, objects: int) -> np.ndarray:
    """Their rows, given some of a trace's ranges and the number of objects."""
    is_near = ties.meet(box, ranges["range"]["low"], ranges["range"]["high"])
    rows: np.ndarray = ranges["row"][is_near & (ranges["row"] >= objects)]
    return rows


def _meetings(trace: Trace, sets: np.ndarray, objects: int, nozzles: list[tuple[int, np.ndarray]]) -> np.ndarray:
    """Of sets, with those of copies that have come near an emitter."""
    found, ranges = [sets[trace.meetings["rows"]]], trace.ranges
    for number, box in nozzles:
        near = np.unique(sets[copies_in(box, ranges, objects)])
        found.append(np.column_stack([near, np.full_like(near, number)]))
    return np.concatenate(found)


def _shares_of_work(recording: Recording, shot: Shot, last: int) -> np.ndarray:
    """Of each set, by how long its bodies are awake."""
    awake = np.zeros(shot.rows.count)
    for frame in range(1, last + 1):
        awake += recording.modes(frame) & AWAKE
    sets = shot.rows.spread(np.arange(len(shot.bodies)))
    shares: np.ndarray = np.bincount(sets, awake, len(shot.bodies)) / max(awake.sum(), 1)
    return shares
