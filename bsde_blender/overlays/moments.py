"""What the engine knew on each frame besides poses: who slept, and who touched.

The pose cache does not keep this. It is noted while the cache stands on the frame shown. For any other frame the shot
is run a second time, which gives the same bits.
"""

import time
from typing import NamedTuple

import numpy as np

from ..scene.running.poses import PoseCache
from ..scene.running.simulation import Simulation

BUDGET = 256 * 2**20  # bytes; the frames farthest from the one shown are forgotten first


class Moment(NamedTuple):
    asleep: np.ndarray  # by the engine's index of a solid
    # A row for each contact that bears a load:
    solids: np.ndarray  # (n, 2) indices
    point: np.ndarray
    normal: np.ndarray
    force: np.ndarray

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self)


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
    solids = np.column_stack([found.solid_a, found.solid_b])[pressed].astype(np.int32)
    return Moment(
        asleep, solids, *(each[pressed].astype(np.float32) for each in (found.point, found.normal, found.force))
    )
