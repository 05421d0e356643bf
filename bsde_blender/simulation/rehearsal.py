"""Finds where things are going to be hit, from a run of their shot in which they cannot break."""

import numpy as np

from ..engine.geometry import frames
from ..shot import timelines
from ..shot.steps import Steps
from ..shot.values import Shot
from .recording import Recording
from .simulator import Simulator

# Frames after a first blow, in which a harder one takes its place, as when a glass lands on its foot and then its bowl.
AFTERMATH = 2
MOST_WORK = 100_000  # awake bodies × frames, so that a busy shot is not simulated twice


class Rehearsal:
    """Remembers its answer for as long as the frames that gave it hold."""

    def __init__(self) -> None:
        self._premises: tuple = ()
        self._frames = 0
        self._found: dict[str, np.ndarray] = {}

    def hits(self, shot: Shot, least_speeds: dict[str, float]) -> Steps[dict[str, np.ndarray]]:
        """By owner, the first blow of such a speed on a single body, in that body's own frame."""
        digests = timelines.digests(shot)
        if self._premises != (least_speeds, digests[self._frames : self._frames + 1], len(digests)):
            self._frames, self._found = yield from _run(shot, least_speeds)
            self._premises = least_speeds, digests[self._frames : self._frames + 1], len(digests)
        return self._found


def _run(shot: Shot, least_speeds: dict[str, float]) -> Steps[tuple[int, dict[str, np.ndarray]]]:
    (simulator, first), recording = (yield from Simulator.build(shot)), Recording(shot)
    recording.take(first)
    ends, energies, found = dict.fromkeys(least_speeds, shot.conditions.length), dict.fromkeys(least_speeds, 0.0), {}
    work = 0
    while simulator.elapsed < max(ends.values()) and work < MOST_WORK and not simulator.failure:
        recording.take(frame := simulator.advance(shot.conditions.threads))
        impacts, work = frame.report.impacts, work + int(simulator.world.states().awake.sum())
        for owner in [owner for owner, end in ends.items() if frame.elapsed <= end]:
            row = shot.rows.of_owner[owner].start
            own = impacts[(impacts["rows"] == row).any(axis=1) & (impacts["speed"] > least_speeds[owner])]
            if (own["impulse"] * own["speed"]).max(initial=0) > energies[owner]:
                hit = own[(own["impulse"] * own["speed"]).argmax()]
                pose = recording.matrices(float(hit["time"]), np.array([row]))[0]
                found[owner] = frames.transform(pose[:3, :3].T, hit["point"] - pose[:3, 3])
                energies[owner], ends[owner] = (
                    hit["impulse"] * hit["speed"],
                    min(ends[owner], frame.elapsed + AFTERMATH),
                )
        yield frame.elapsed / shot.conditions.length
    return simulator.elapsed, found
