"""A recording as far as it has been asked for, kept across edits as far as they allow, and the thread behind it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..engine.world.errors import Interrupted
from ..shot.difference import Difference, between
from ..shot.values import Shot
from . import folder
from .checkpoints import thinned
from .frame import Fault, Frame
from .groups import with_blasts_placed
from .recording import Recording
from .run import Run
from .shelf import Shelf

# Shares of the budget. Checkpoints take the first if the frames leave it, and keep the second even if those need it.
MOST_FOR_CHECKPOINTS, LEAST_FOR_CHECKPOINTS = 0.5, 0.25
FULL = 0.9  # Running ahead stops here, so that it never costs a frame that the artist has seen.
WORTH_STORING = 0.2  # s in the engine; a quicker shot would only litter the disk


class Cache:
    """Any thread may call it. Simulating is done by a thread of its own, which ends when it has nothing to do.

    A shot with behaviours runs a user's Python, which may touch Blender. So that is simulated by whoever waits for it.
    """

    def __init__(self, shot: Shot, shelf: Shelf | None = None) -> None:
        self.shot, self.shelf, self._run = shot, shelf, Run(shot, Recording(shot))
        self.budget = math.inf  # bytes for frames and checkpoints
        self.is_saved = False  # The shot is that of the file on disk, so its recording belongs on the shelf.
        self._wanted = 0  # frames, the first included
        self._needed = 0  # the earliest frame that must not be dropped
        self._ahead = 0  # frames that are wanted if there is room for them
        self._holds = 0
        self._changed = threading.Condition()  # guards all of this, and what `_run` has recorded
        self._turn = threading.Lock()  # held by the thread that is at work on a run
        self._worker: threading.Thread | None = None
        self._working: threading.Thread | None = None  # the one whose turn it is
        self._writer: threading.Thread | None = None
        self._error: Exception | None = None  # for the next thread that waits

    @property
    def recording(self) -> Recording:
        return self._run.recording

    @property
    def size(self) -> int:
        """In bytes."""
        return self._run.size

    @property
    def is_busy(self) -> bool:
        return self._worker is not None

    @property
    def faults(self) -> list[Fault]:
        recording, length = self.recording, self.shot.conditions.length
        found = recording.faults
        for bodies in self.shot.bodies[recording.rows.objects :] if recording.reached >= length else ():
            unborn = (recording.born[recording.rows.of_owner[bodies.owner]] > length) & (bodies.prototype >= 0)
            if (
                bodies.emitter
                and not recording.failure
                and (late := (unborn & (bodies.emitter.due <= length - 1)).sum())
            ):
                cause = "copies wait until there is room; make it larger, or give them more Velocity or time"
                found.append(Fault(bodies.owner, cause, f"has {late:,} copies left at the end"))
        return found

    def follow(self, shot: Shot) -> None:
        """Take an edited shot, without waiting. `recording` is replaced, unless all its frames still hold."""
        with self._changed:
            run, reach = self._run, shot.conditions.reach
            difference = between(run.shot, shot)
            self.is_saved &= difference.agreement >= min(reach, run.shot.conditions.reach)
            if difference.agreement < reach or reach > run.shot.conditions.reach:
                self._begin(shot, difference)
            self.shot = shot
            self.recording.go_on_with(shot)

    def get_ready(self, deadline: float = math.inf) -> bool:
        """Whether the first frame is final, and what the engine refuses is known, after waiting until `deadline`."""
        with self._changed:
            self._wanted = max(self._wanted, 1)
        return self._wait(lambda: self.recording.is_begun, deadline)

    def simulate_to(self, goal: float, deadline: float = math.inf, keep_all: bool = False) -> bool:
        """Whether the recording reaches `goal`, after waiting until then or `deadline`. The work goes on regardless."""
        with self._changed:
            self._needed = 0 if keep_all else max(int(goal) - 1, 0)  # Motion blur and accelerations look one back.
            if self._needed < self.recording.history.first:  # The same shot gives the same poses again.
                self._begin(self._run.shot, Difference(math.inf, {}, []), self._needed)
                self.recording.go_on_with(self.shot)
            self._wanted = math.ceil(goal) + 1 if goal else 0
            self._trim()
        return self._wait(lambda: self.recording.reached >= goal, deadline)

    def run_ahead(self, goal: float) -> None:
        """Have the frames up to this simulated meanwhile, until the next edit."""
        with self._changed:
            self._ahead = int(min(goal, self.shot.conditions.reach)) + 1
            self._start_worker()

    def pause(self) -> None:
        """Begin no further frame until one is asked for."""
        with self._changed:
            self._wanted = self._ahead = 0

    @contextmanager
    def holding(self, goal: float) -> Iterator[float]:
        """The time nearest to `goal` that the recording has. Meanwhile no frame is dropped."""
        with self._changed:
            self._holds += 1
            elapsed = min(goal, self.recording.reached)
        try:
            yield elapsed
        finally:
            with self._changed:
                self._holds -= 1

    def shelve(self, shelf: Shelf | None, is_saved: bool) -> None:
        """Say where recordings are kept, and whether the shot has just been saved or opened."""
        with self._changed:
            if shelf != self.shelf or (is_saved and shelf and not folder.stored(shelf.folder)):
                self._run.shelved = 0
            self.shelf, self.is_saved = shelf, self.is_saved or is_saved

    def store(self, wait: bool = False) -> None:
        """Put the frames on the shelf, if they belong there and it lacks them."""
        with self._changed:
            run, recording = self._run, self.recording
            count = min(recording.taken, run.shot.conditions.reach + 1)
            is_whole = not (recording.history.first or recording.failure or run.shot.is_scripted)
            is_worth = count > run.shelved + 1 and recording.timings.total() >= WORTH_STORING
            if self.shelf and self.is_saved and is_whole and is_worth:
                arguments = self.shelf, run.shot, recording.until(count - 1), self._writer
                run.shelved, self._writer = count, threading.Thread(target=_write, args=arguments, name="bsde shelf")
                self._writer.start()
            writer = self._writer
        if wait and writer:
            writer.join()

    def clear_shelf(self) -> None:
        with self._changed:
            self.is_saved, self._run.shelved = False, 0
        self.store(wait=True)

    def close(self, wait: bool = False) -> None:
        """Stop all work. Waiting takes until the engine has noticed."""
        with self._changed:
            self._wanted = self._ahead = 0
            worker = self._worker
            if worker:
                self._begin(self._run.shot, Difference(math.inf, {}, []), self.recording.reached)
        if wait and worker:
            worker.join()

    def _begin(self, shot: Shot, difference: Difference, last: float = math.inf) -> None:
        """Another run, which keeps the frames that hold, up to the `last`."""
        current = run = self._run
        if current.earlier and last == math.inf:  # It has yet to get all that the run before it knows.
            run = current.earlier[0]
            difference = between(run.shot, shot)
        elif current.earlier:
            run, difference = current.earlier
        old = run.recording
        difference = with_blasts_placed(difference, old)
        last = min(last, difference.agreement, old.failed_on - 1)
        if last >= old.taken - (not self._turn.locked()) and old.is_begun and old is current.recording:
            recording = old  # with the frame that is under way
        else:
            current.interrupt()
            recording = _beginning(run, shot, min(last, old.taken - 1))
        self._run = Run(shot, recording, (run, difference))
        self._wanted = self._ahead = 0

    def _wait(self, is_done: Callable[[], bool], deadline: float) -> bool:
        if self._working is threading.current_thread() and not is_done():
            raise RuntimeError("a behaviour cannot ask for a frame that has yet to be simulated")
        while self.shot.is_scripted and not is_done() and self._work_once():
            if time.perf_counter() > deadline:
                return is_done()
        with self._changed:
            self._start_worker()
            timeout = None if deadline == math.inf else deadline - time.perf_counter()
            self._changed.wait_for(lambda: is_done() or not self._worker, timeout)
            if error := self._error:
                self._error = None
                raise error
        return is_done()

    def _has_work(self) -> bool:
        taken = self.recording.taken
        return not self._error and (taken < self._wanted or (taken < self._ahead and self.size < FULL * self.budget))

    def _start_worker(self) -> None:
        if not (self._worker or self.shot.is_scripted) and self._has_work():
            self._worker = threading.Thread(target=self._serve, name="bsde simulation", daemon=True)
            self._worker.start()

    def _serve(self) -> None:
        while True:
            with self._changed:
                if self.shot.is_scripted or not self._has_work():
                    self._worker = None
                    self._changed.notify_all()
                    return
            self._work_once()

    def _work_once(self) -> bool:
        """False if that went wrong."""
        with self._turn:
            with self._changed:
                run = self._run
                if run.shot.is_scripted and threading.current_thread() is self._worker:
                    return True
                run.shelf, run.threads, run.budget = self.shelf, self.shot.conditions.threads, self.budget
            try:
                self._working = threading.current_thread()
                self._take(run, next(run.work))
            except Interrupted:
                pass
            except Exception as error:  # It may have left the recording half changed.
                with self._changed:
                    self._error, self._run = error, Run(self.shot, Recording(self.shot))
                return False
            finally:
                self._working = None
        return True

    def _take(self, run: Run, frame: Frame | None) -> None:
        with self._changed:
            if frame and frame.elapsed == run.recording.taken:
                run.recording.take(frame)
                self._trim()
                self._changed.notify_all()

    def _trim(self) -> None:
        run, history = self._run, self.recording.history
        room = min(
            max(self.budget - history.size, LEAST_FOR_CHECKPOINTS * self.budget), MOST_FOR_CHECKPOINTS * self.budget
        )
        run.checkpoints = thinned(run.checkpoints, room)
        if not self._holds:
            history.trim(self.budget - (self.size - history.size), self._needed)


def _beginning(run: Run, shot: Shot, last: float) -> Recording:
    """A recording for the shot, with the frames of a run up to the `last`, or up to a checkpoint if that is dropped."""
    if last >= run.recording.history.first:
        return run.recording.until(int(last))
    start = next((each.frame for each in reversed(run.checkpoints) if each.frame.elapsed <= last), None)
    return run.recording.until(start.elapsed, start) if start else Recording(shot)


def _write(shelf: Shelf, shot: Shot, recording: Recording, before: threading.Thread | None) -> None:
    if before:
        before.join()
    shelf.write(shot, recording)
