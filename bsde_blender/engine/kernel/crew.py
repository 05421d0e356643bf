"""The threads behind a `Team`. All worlds share them: a world borrows a crew for each step."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .memory import allocate
from .team import MAX_THREADS, Team, serve

BODIES_PER_THREAD = 48  # a second thread begins to pay at twice this many awake bodies
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for(bodies: int, wanted: int, cores: int = CORES) -> int:
    """How many threads a step of so many awake bodies takes. A `wanted` of 0 leaves the choice to the work.

    A step hands its work out hundreds of times, and each thread adds a fixed cost to each time. What the n-th thread
    saves falls as 1 / (n (n - 1)), so the count that pays grows only as the root of the work.
    """
    shares = bodies // BODIES_PER_THREAD
    paying = (1 + math.isqrt(1 + 4 * shares)) // 2  # the greatest n with n (n - 1) <= shares
    return max(1, min(wanted, shares, MAX_THREADS) if wanted else min(cores, paying, MAX_THREADS))


class Crew:
    def __init__(self) -> None:
        self.team = allocate(Team)
        self._size = self.team["size"]
        self._helpers: dict[int, threading.Thread] = {}

    def muster(self, size: int) -> None:
        """Start the helpers that are missing. One ends when it has long had no work, and none survives a fork."""
        self._size[...] = size
        for worker in range(1, size):
            if worker not in self._helpers or not self._helpers[worker].is_alive():
                helper = threading.Thread(target=serve, args=(self.team, worker), name=f"bsde {worker}", daemon=True)
                with suppress(RuntimeError):  # If the system has no thread to give, the others do its share.
                    helper.start()
                self._helpers[worker] = helper


_idle: list[Crew] = []


@contextmanager
def team_of(size: int) -> Iterator[Any]:
    try:
        crew = _idle.pop()
    except IndexError:
        crew = Crew()
    try:
        crew.muster(size)
        yield crew.team
    finally:
        _idle.append(crew)
