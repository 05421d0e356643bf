"""The threads behind a `Team`. All worlds share them: a world borrows a crew for each step."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .memory import allocate
from .team import MAX_THREADS, Team, serve

BODIES_PER_THREAD = 48  # With twice this many awake bodies, a second thread saves a quarter of a step.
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
        self._seats = [threading.Lock() for _ in range(MAX_THREADS)]  # No two threads may be the same worker.

    def muster(self, size: int) -> None:
        """Start the helpers that are missing. One ends when it has long had no work."""
        self._size[...] = size
        for worker in range(1, size):
            if not self._seats[worker].locked():
                with suppress(RuntimeError):  # If the system has no thread to give, the others do its share.
                    threading.Thread(target=self._help, args=[worker], name=f"bsde {worker}", daemon=True).start()

    def _help(self, worker: int) -> None:
        if self._seats[worker].acquire(blocking=False):
            serve(self.team, worker)
            self._seats[worker].release()


_idle: list[Crew] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # No helper survives a fork.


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
