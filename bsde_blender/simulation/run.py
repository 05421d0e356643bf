"""The cheapest way to the frames of a shot: from disk, from the run before the edit, or by simulating."""

import math
import time
from collections.abc import Generator

from ..shot.difference import Difference
from ..shot.steps import Steps
from ..shot.values import Shot
from .checkpoints import Checkpoint, Patch, Saved
from .frame import Frame
from .groups import Groups
from .recording import Recording
from .shelf import Shelf
from .simulator import Simulator
from .splicing import Splice

Work = Generator[Frame | None, None, None]  # frames, which the recording may have already, and pauses between them

CHECKPOINT_SHARE = 0.03  # of the time, at most, goes to taking checkpoints
CHECKPOINT_SPACING = 0.02  # of the work so far, at least, lies between two
FEW_PATCHES = 3
MOST_WASTE = 0.5  # of a whole run: what may be simulated of groups that then turn out to need more members


class Run:
    """Only the thread that is at its `work` touches its worlds, which it shares with the runs before it."""

    def __init__(self, shot: Shot, recording: Recording, earlier: "tuple[Run, Difference] | None" = None) -> None:
        """The recording has the frames that the edit has left as they were."""
        self.shot, self.recording = shot, recording
        self.earlier = earlier  # for as long as that has more to give
        self.checkpoints: list[Checkpoint] = []  # by frame; the list is replaced, and never changed
        self.shelf: Shelf | None = None
        self.shelved = 0  # frames that are known to be there
        self.threads, self.budget = shot.conditions.threads, math.inf
        self._stepping: Simulator | None = None
        self._latest: tuple[Simulator, Frame, float] | None = None  # if it is between two frames, with its work
        self.work = self._frames()

    @property
    def size(self) -> int:
        """In bytes."""
        return self.recording.history.size + sum(each.size for each in self.checkpoints)

    def interrupt(self) -> None:
        """From any thread. Its work then raises `Interrupted`."""
        if simulator := self._stepping:
            simulator.interrupt()

    def _frames(self) -> Work:
        self._inherit_checkpoints()
        yield from self._read_shelf()
        if self.earlier:
            yield from self._splice(*self.earlier)
        self.earlier = None
        yield from self._simulate()

    def _inherit_checkpoints(self) -> None:
        if not self.earlier:
            return
        run, difference = self.earlier
        run.work.close()
        # A behaviour's own data cannot be taken back, so its world can only go on from where it is.
        if run._latest and not run._latest[0].failure:
            run._keep(Checkpoint.of(*run._latest))
        run._latest = run._stepping = None
        self.checkpoints = [each for each in run.checkpoints if each.frame.elapsed <= difference.agreement]
        if run.shot.is_scripted:
            run.checkpoints = []
        if self.recording is run.recording:
            self.earlier = None

    def _keep(self, checkpoint: Checkpoint) -> None:
        others = (each for each in self.checkpoints if each.frame.elapsed != checkpoint.frame.elapsed)
        self.checkpoints = sorted([*others, checkpoint], key=lambda each: each.frame.elapsed)

    def _read_shelf(self) -> Work:
        if self.shelf and not self.shot.is_scripted:
            for frame in self.shelf.read(self.shot, beyond=self.recording.taken):
                self.shelved = frame.elapsed + 1
                yield frame

    def _splice(self, run: "Run", difference: Difference) -> Work:
        """Simulate only the group that the edit has touched, for as long as it keeps away from most others."""
        old, waste = run.recording, 0.0
        last = int(min(old.taken - 1, old.failed_on - 1, difference.world, self.shot.conditions.reach))
        is_usable = not (old.history.first or self.shot.is_scripted or run.shot.is_scripted) and old.failed_on > 1
        # The old recording is held until the new one is whole.
        if last < self.recording.taken or not is_usable or 2 * run.size > self.budget:
            return
        saved, whole = (max((x.work for x in own.checkpoints), default=0.0) for own in (self, run))
        groups = Groups(old, (run.shot, self.shot), difference, last, 1 - saved / whole if whole else 1.0)
        while waste <= MOST_WASTE * last:
            group, until = groups.largest(last)
            if until < self.recording.taken:
                return
            splice = Splice(run.shot, self.shot, group, groups.movers)
            intrusions, elapsed = yield from self._follow_group(run, splice, group, until)
            if not intrusions:
                return
            groups.note_meetings(intrusions, elapsed)
            waste += elapsed * groups.share_of(group) + 1

    def _follow_group(
        self, run: "Run", splice: Splice, group: frozenset[str], until: int
    ) -> Generator[Frame | None, None, tuple[set[tuple[str, str]], int]]:
        """Returns whom it may have met, if it had to stop for that, and when."""
        marked = {each.frame.elapsed: each for each in run.checkpoints if not splice.part.glues}  # Glue is not grafted.
        self._stepping, new = yield from _pausing(Simulator.build(splice.part))
        while not self._stepping.failure:
            old = run.recording.frame(new.elapsed)
            if intrusions := splice.intrusions(old, new):
                return intrusions, new.elapsed
            frame = splice.frame(old, new) if new.elapsed == self.recording.taken else None
            if frame and new.elapsed in marked:
                self._keep(marked[new.elapsed].patched(Patch(group, Saved.of(self._stepping), self.shot.rows), frame))
            if new.elapsed == until:
                self.earlier = None
                yield frame
                break
            yield frame
            new = self._stepping.advance(self.threads)
        return set(), until

    def _simulate(self) -> Work:
        began, self._stepping = time.perf_counter(), None
        if start := next((x for x in reversed(self.checkpoints) if x.frame.elapsed < self.recording.taken), None):
            simulator, frame, work = start.resume(self.shot), start.frame, start.work
        else:
            (simulator, frame), work = (yield from _pausing(Simulator.build(self.shot))), 0.0
        self.checkpoints = [] if self.shot.is_scripted else self.checkpoints
        is_quick = start and len(start.patches) <= FEW_PATCHES  # to resume from, and so not worth taking anew
        self._stepping, due = simulator, work + (time.perf_counter() - began) if is_quick else 0.0
        while True:
            if work >= due and not (simulator.failure or self.shot.is_scripted):
                began = time.perf_counter()
                self._keep(Checkpoint.of(simulator, frame, work))
                due = work + max((time.perf_counter() - began) / CHECKPOINT_SHARE, CHECKPOINT_SPACING * work)
            self._latest = simulator, frame, work
            yield frame
            began, self._latest = time.perf_counter(), None
            frame = simulator.advance(self.threads)
            work += time.perf_counter() - began


def _pausing(steps: Steps[tuple[Simulator, Frame]]) -> Generator[None, None, tuple[Simulator, Frame]]:
    try:
        while True:
            next(steps)
            yield None
    except StopIteration as end:
        built: tuple[Simulator, Frame] = end.value
        return built
