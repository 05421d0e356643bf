"""The pose cache. Playback, scrubbing, rendering and baking all read it, so they cannot disagree."""

from typing import Any

import numpy as np

from ..engine.geometry import frames
from .history import STATE, History
from .run import Run
from .shot import Shot


class PoseCache:
    """The states of a shot's simulated solids, one row each, on whole frames counted from the first."""

    def __init__(self, shot: Shot) -> None:
        self._conditions = shot.conditions
        self.run = Run(shot)
        self.uids = [solid.uid for solid in shot.solids if solid.simulated and solid.uid in self.run.bodies]  # by row
        simulated = [self.run.bodies[uid] for uid in self.uids]
        self._simulated = np.array([body.index for body in simulated], np.int64)
        self._mass_offsets = np.array([body.mass_offset for body in simulated]).reshape(-1, 3)
        self.history = History(len(simulated))
        self.vanished: list[frozenset[int]] = []  # on each frame, the solids with a behaviour that are not there
        self._record()

    @property
    def reached(self) -> int:
        return self.history.last

    def advance(self) -> None:
        """Simulate one more frame."""
        self.run.step_to(self.reached + 1)
        self._record()

    def velocities(self, frame: int, row: int) -> np.ndarray:
        """Linear and angular, as two rows."""
        state = self.history.frame(frame)[row]
        return np.array([state["velocity"], state["angular_velocity"]], np.float64)

    def poses(self, time: float) -> np.ndarray:
        """The rigid matrix of every solid, at a time in frames that `history` holds."""
        whole = int(time)
        states = self.history.frame(whole)
        if time == whole:
            return _matrices(states)
        share, duration = np.full((len(states), 1), time - whole), self._conditions.duration(whole)
        return _interpolate(states, self.history.frame(whole + 1), share, duration, self._mass_offsets)

    def turns(self, row: int, last: int) -> np.ndarray:
        """About how many radians a solid turns during each frame up to `last`. No frame may have been dropped."""
        spin = frames.length(self.history.track(row)["angular_velocity"][: last + 1])
        return np.maximum(spin[:-1], spin[1:]) * self._conditions.duration(np.arange(last))

    def path(self, row: int, times: np.ndarray) -> np.ndarray:
        """The rigid matrices of one solid. No frame may have been dropped."""
        track, whole = self.history.track(row), times.astype(np.int64)
        poses = _matrices(track[whole])
        if (between := times > whole).any():
            share, whole = (times - whole)[between, None], whole[between]
            durations = self._conditions.duration(whole)[:, None]
            poses[between] = _interpolate(track[whole], track[whole + 1], share, durations, self._mass_offsets[row])
        return poses

    def _record(self) -> None:
        vanished = self.run.vanished()
        self.vanished.append(self.vanished[-1] if self.vanished[-1:] == [vanished] else vanished)
        if self.run.failure:
            states = self.history.frame(self.reached)
            states["velocity"] = states["angular_velocity"] = 0
        else:
            states, read = np.empty(len(self.uids), STATE), self.run.world.states(self._simulated)
            for name in STATE.names or ():
                states[name] = getattr(read, name)
        self.history.append(states)


def _matrices(states: np.ndarray) -> np.ndarray:
    return frames.to_matrices(frames.to_axes(states["rotation"]), states["position"])


def _interpolate(before: np.ndarray, after: np.ndarray, share: np.ndarray, duration: Any, offsets: np.ndarray) -> Any:
    # Turning on from one frame and back from the next is right even beyond half a turn per frame.
    onward = _turned(before["rotation"], before["angular_velocity"] * (share * duration))
    backward = _turned(after["rotation"], after["angular_velocity"] * ((share - 1) * duration))
    axes = frames.to_axes(frames.blend(onward, backward, share))

    start, end = (s["position"] + frames.transform(frames.to_axes(s["rotation"]), offsets) for s in (before, after))
    bulge = (before["velocity"] - after["velocity"]) * (duration / 2)
    # The parabola holds under a steady force. Across an impact it would dip into the ground, so the chord is used.
    miss = end - start - (before["velocity"] + after["velocity"]) * (duration / 2)
    steady = frames.length(miss) <= 0.25 * frames.length(bulge)
    center = start + share * (end - start) + share * (1 - share) * bulge * steady[:, None]
    return frames.to_matrices(axes, center - frames.transform(axes, offsets))


def _turned(rotations: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The rotations after `turns`, which are world axes times angles."""
    half = frames.length(turns)[:, None] / 2
    return frames.compose(np.concatenate([frames.unit(turns) * np.sin(half), np.cos(half)], axis=1), rotations)
