"""Sharing a loop between threads. Each thread starts on its own stretch, for its cache's sake, then helps the rest.

Nobody waits for a thread that holds no block, so a helper that is late, asleep or gone costs nothing but its share.
A helper touches a world only while it holds a block, so a team can serve one world after another.
"""

from typing import Annotated

from .layout import Array, Record
from .primitives import (
    Counter,
    atomic_add,
    atomic_load,
    atomic_store,
    call,
    nanoseconds,
    pause,
    propagate,
    sleep_while,
    wake_sleeper,
    yield_thread,
)
from .program import entry, kernel
from .vectors import minimum

MAX_THREADS = 64
LOW_HALF = 2**32 - 1
# A wait is mostly over within a few microseconds. So a thread first spins, and looks less and less often.
LOOKS_PER_RATE, MOST_PAUSES = 16, 8
# Then it offers its core to others. When that has lasted a few times as long as waking takes, it sleeps.
YIELDING_TIME = 200_000  # ns
RETIRING_TIME = 2  # s of sleep, after which a helper's thread ends


class Team(Record):
    done: Counter  # blocks finished
    cursors: Annotated[Array[Counter], MAX_THREADS]  # a stretch of blocks each: its end << 32 | the next to claim
    asleep: Annotated[Array[Counter], MAX_THREADS]
    size: int  # the threads that a job may have
    width: int  # those that this job has
    task: int
    context: int
    start: int
    stop: int
    grain: int
    failure: int


@kernel
def has_block(word: int) -> bool:
    return word & LOW_HALF < word >> 32


@kernel
def drain(team: Team, worker: int) -> None:
    """Run blocks until none is left to claim."""
    finished, width = 0, team.width
    for offset in range(width):
        cursor = team.cursors[(worker + offset) % width]
        while has_block(atomic_load(cursor)):
            word = atomic_add(cursor, 1)
            if has_block(word):
                # The job is read only after a claim, which keeps it from changing.
                start = team.start + (word & LOW_HALF) * team.grain
                status = call(team.task, team.context, worker, start, minimum(start + team.grain, team.stop))
                if status > 0:
                    team.failure = status
                finished += 1
    if finished > 0:
        atomic_add(team.done, finished)
        if atomic_load(team.asleep[0]) != 0:
            wake_sleeper(team.done)


@kernel
def changes_soon(counter: Counter, seen: int) -> bool:
    """Wait for it without sleeping."""
    for look in range(LOOKS_PER_RATE * MOST_PAUSES):
        for _ in range(1 + look // LOOKS_PER_RATE):
            pause()
        if atomic_load(counter) != seen:
            return True
    deadline = nanoseconds() + YIELDING_TIME
    while nanoseconds() < deadline:
        yield_thread()
        if atomic_load(counter) != seen:
            return True
    return False


@kernel
def is_woken(asleep: Counter, cursor: Counter) -> bool:
    """Sleep until a job comes, or until it is time to retire."""
    deadline = nanoseconds() + RETIRING_TIME * 10**9
    atomic_add(asleep, 1 - atomic_load(asleep))
    while atomic_load(asleep) != 0 and not has_block(atomic_load(cursor)):
        if nanoseconds() >= deadline:
            return False
        sleep_while(asleep, 1, RETIRING_TIME)
    atomic_store(asleep, 0)
    return True


@entry
def serve(team: Team, worker: int) -> None:
    """A helper thread's whole life."""
    cursor = team.cursors[worker]
    while True:
        word = atomic_load(cursor)
        if has_block(word):
            drain(team, worker)
        elif not (changes_soon(cursor, word) or is_woken(team.asleep[worker], cursor)):
            return


@entry
def share(team: Team, task: int, context: int, start: int, stop: int, grain: int) -> None:
    """Run a task over [start, stop) in blocks of `grain`, and return when all are done. For worker 0 only."""
    blocks = (stop - start + grain - 1) // grain
    width = minimum(team.size, blocks)
    if width < 2:
        propagate(call(task, context, 0, start, stop))
        return
    team.task, team.context, team.start, team.stop, team.grain = task, context, start, stop, grain
    team.width, team.failure = width, 0
    atomic_store(team.done, 0)
    for worker in range(width):
        first, last = blocks * worker // width, blocks * (worker + 1) // width
        atomic_store(team.cursors[worker], last << 32 | first)
    for worker in range(1, width):
        if atomic_load(team.asleep[worker]) != 0:
            atomic_store(team.asleep[worker], 0)
            wake_sleeper(team.asleep[worker])
    drain(team, 0)
    done = atomic_load(team.done)
    while done < blocks:
        if not changes_soon(team.done, done):
            # Unlike a store, an addition is seen by the helpers before this thread reads anything more.
            atomic_add(team.asleep[0], 1)
            sleep_while(team.done, done, 1)
            atomic_store(team.asleep[0], 0)
        done = atomic_load(team.done)
    propagate(team.failure)
