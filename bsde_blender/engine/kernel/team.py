"""Sharing a loop between threads. Each thread starts on its own stretch, for its cache's sake, then helps the rest.

Nobody waits for a thread that holds no block, so more threads than cores cost little.
"""

from typing import Annotated

from .layout import Array, Record
from .primitives import Counter, atomic_add, atomic_load, atomic_store, call, propagate, yield_thread
from .program import entry, kernel
from .vectors import minimum

MAX_THREADS = 64
SPINS_BEFORE_YIELD = 2000
LOW_HALF = 2**32 - 1


class Team(Record):
    open: Counter  # helpers serve while this is set
    done: Counter  # blocks finished
    cursors: Annotated[Array[Counter], MAX_THREADS]  # a stretch of blocks each: its end << 32 | the next to claim
    size: int
    task: int
    context: int
    start: int
    stop: int
    grain: int
    failure: int


@kernel
def drain(team: Team, worker: int) -> int:
    """Run blocks until none is left to claim, and count them."""
    finished = 0
    for offset in range(team.size):
        cursor = team.cursors[(worker + offset) % team.size]
        word = atomic_load(cursor)
        while word & LOW_HALF < word >> 32:
            word = atomic_add(cursor, 1)
            if word & LOW_HALF < word >> 32:
                # The job is read only after a claim, which keeps it from changing.
                start = team.start + (word & LOW_HALF) * team.grain
                status = call(team.task, team.context, worker, start, minimum(start + team.grain, team.stop))
                if status > 0:
                    team.failure = status
                finished += 1
                word = atomic_load(cursor)
    if finished > 0:
        atomic_add(team.done, finished)
    return finished


@entry
def serve(team: Team, worker: int) -> None:
    """A helper thread's whole part in a step."""
    spins = 0
    while atomic_load(team.open) != 0:
        spins = 0 if drain(team, worker) > 0 else spins + 1
        if spins > SPINS_BEFORE_YIELD:
            yield_thread()


@entry
def share(team: Team, task: int, context: int, start: int, stop: int, grain: int) -> None:
    """Run a task over [start, stop) in blocks of `grain`, and return when all are done. For worker 0 only."""
    blocks = (stop - start + grain - 1) // grain
    if blocks < 2 or team.size < 2:
        propagate(call(task, context, 0, start, stop))
        return
    team.task, team.context, team.start, team.stop, team.grain = task, context, start, stop, grain
    team.failure = 0
    atomic_store(team.done, 0)
    for worker in range(team.size):
        first, last = blocks * worker // team.size, blocks * (worker + 1) // team.size
        atomic_store(team.cursors[worker], last << 32 | first)
    drain(team, 0)
    spins = 0
    while atomic_load(team.done) < blocks:
        spins += 1
        if spins > SPINS_BEFORE_YIELD:
            yield_thread()
    propagate(team.failure)
