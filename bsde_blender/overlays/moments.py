"""What the engine knew on each frame besides poses: who slept, who touched, which glue held.

The pose cache does not keep this. It is noted while the cache stands on the frame shown. For any other frame the shot
is run a second time, which gives the same bits.
"""

import time
from typing import NamedTuple

import numpy as np

from ..scene.poses import PoseCache
from ..scene.simulation import Simulation

BUDGET = 256 * 2**20  # bytes; the frames farthest from the one shown are forgotten first


class Marks(NamedTuple):
    point: np.ndarray
    normal: np.ndarray
    value: np.ndarray


class Moment(NamedTuple):
    asleep: np.ndarray  # by the engine's index of a solid
    contacts: Marks  # with their force
    contact_solids: np.ndarray  # (n, 2) indices
    bonds: Marks  # with their area, which is negative once they have broken

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in (self.asleep, self.contact_solids, *self.contacts, *self.bonds))


class Moments:
    """Of one shot."""

    def __init__(self) -> None:
        self._known: dict[int, Moment] = {}
        self._size = 0
        self._replay: PoseCache | None = None

    def at(self, simulation: Simulation, elapsed: int) -> Moment | None:
        """None until `catch_up` has got there."""
        if elapsed not in self._known and simulation.reached == elapsed:
            self._note(simulation.cache, elapsed)
        return self._known.get(elapsed)

    def catch_up(self, simulation: Simulation, elapsed: int, deadline: float) -> None:
        if self._replay is None or self._replay.reached > elapsed:
            self._replay = PoseCache(simulation.shot, simulation.batches)
        replay = self._replay
        replay.run.world.threads = simulation.shot.conditions.threads
        if not replay.get_ready(deadline):
            return
        self._note(replay, elapsed)
        while replay.reached < elapsed:
            replay.advance()
            replay.history.trim(0, replay.reached)
            self._note(replay, elapsed)
            if time.perf_counter() > deadline:
                break

    def _note(self, cache: PoseCache, shown: int) -> None:
        if cache.reached not in self._known:
            self._known[cache.reached] = moment = _read(cache)
            self._size += moment.size
        while self._size > BUDGET and len(self._known) > 1:
            self._size -= self._known.pop(max(self._known, key=lambda frame: abs(frame - shown))).size


def _read(cache: PoseCache) -> Moment:
    world = cache.run.world
    indices = np.array([body.index for body in world.solids], np.int64)
    asleep = np.zeros(indices.max(initial=0) + 1, bool)
    asleep[indices] = ~world.states(indices).awake
    found = world.contacts()
    pressed = found.force > 0
    contacts = _marks(found.point[pressed], found.normal[pressed], found.force[pressed])
    solids = np.column_stack([found.solid_a, found.solid_b])[pressed].astype(np.int32)
    glues = [glue.bonds() for glue in cache.run.glues().values()] if cache.run.finish_cutting(0.0) else []
    parts = [(each.point, each.normal, np.where(np.isinf(each.break_time), each.area, -each.area)) for each in glues]
    none = np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
    return Moment(asleep, contacts, solids, _marks(*map(np.concatenate, zip(none, *parts, strict=True))))


def _marks(*arrays: np.ndarray) -> Marks:
    return Marks(*(array.astype(np.float32) for array in arrays))
