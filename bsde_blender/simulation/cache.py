"""A shot's recording as far as it has been asked for, kept across the edits that do not change it."""

import math
import time

from ..shot.agreement import agree
from ..shot.steps import Steps, finish
from ..shot.values import Shot
from .recording import Fault, Recording
from .simulator import Simulator


class Cache:
    def __init__(self, shot: Shot) -> None:
        """Finish `build` before anything else."""
        self.shot, self._simulator = shot, Simulator(shot)
        self.budget = math.inf  # bytes for the recording's frames

    def build(self) -> Steps["Cache"]:
        yield from self._simulator.build()
        return self

    @property
    def recording(self) -> Recording:
        return self._simulator.recording

    @property
    def faults(self) -> list[Fault]:
        recording, length = self.recording, self.shot.conditions.length
        found = list(recording.faults)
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

    def follow(self, shot: Shot) -> bool:
        """Whether the frames so far also hold for this shot, which then gives those to come."""
        recording, needed = self.recording, shot.conditions.length + 1  # with the one that motion blur looks into
        if shot != self._simulator.shot:
            is_ahead = recording.reached > needed
            # What went wrong on a frame that is now beyond the end must not be reported.
            if recording.failure or (is_ahead and recording.faults):
                return False
            if not agree(self._simulator.shot, shot, min(recording.reached, needed)):
                return False
            if not is_ahead:  # Otherwise it need never step again, and its own shot vouches for the later frames.
                self._simulator.follow(shot)
        self.shot = shot
        return True

    def get_ready(self, deadline: float = math.inf) -> bool:
        return self._simulator.get_ready(deadline)

    def simulate_to(self, goal: float, deadline: float = math.inf, keep_all: bool = False) -> bool:
        """Whether the recording reaches `goal`, after simulating until then or `deadline`."""
        needed = 0 if keep_all else max(int(goal) - 1, 0)  # Motion blur and accelerations look one frame back.
        if needed < self.recording.history.first:  # The same shot gives the same poses again.
            self._simulator = Simulator(self.shot)
            finish(self.build())
        recording = self.recording
        recording.history.trim(self.budget, needed)
        if recording.reached < goal and not self.get_ready(deadline):
            return False
        while recording.reached < goal:
            self._simulator.advance(self.shot.conditions.threads)
            recording.history.trim(self.budget, min(needed, recording.reached))
            if time.perf_counter() > deadline:
                break
        return recording.reached >= goal
