"""The pose cache. Playback, scrubbing, rendering and baking all read it, so they cannot disagree."""

import numpy as np

from ..engine.geometry import frames
from .run import Run
from .shot import Shot

STATE = np.dtype([("position", "f8", 3), ("rotation", "f4", 4), ("velocity", "f4", 3), ("angular_velocity", "f4", 3)])


class PoseCache:
    """The states of a shot's simulated solids, one row each, on whole frames counted from the first."""

    def __init__(self, shot: Shot) -> None:
        self._conditions = shot.conditions
        self.run = Run(shot)
        self.uids = [solid.uid for solid in shot.solids if solid.simulated and solid.uid in self.run.bodies]  # by row
        simulated = [self.run.bodies[uid] for uid in self.uids]
        self._simulated = np.array([body.index for body in simulated], np.int64)
        self._mass_offsets = np.array([body.mass_offset for body in simulated]).reshape(-1, 3)
        self._states = np.empty((16, len(simulated)), STATE)
        self.vanished: list[frozenset[int]] = []  # on each frame, the solids with a behaviour that are not there
        self.reached = 0
        self._record(0)

    def advance(self) -> None:
        """Simulate one more frame."""
        self.run.step_to(self.reached + 1)
        self._record(self.reached + 1)
        self.reached += 1

    def velocities(self, frame: int, row: int) -> np.ndarray:
        """Linear and angular, as two rows."""
        state = self._states[frame, row]
        return np.array([state["velocity"], state["angular_velocity"]], np.float64)

    def turns(self, row: int, last: int) -> np.ndarray:
        """About how many radians a solid turns during each frame up to `last`."""
        spin = frames.length(self._states["angular_velocity"][: last + 1, row])
        return np.maximum(spin[:-1], spin[1:]) * self._conditions.frame_time

    def poses(self, times: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rigid matrices for pairs of a time, in frames up to `reached`, and a row. The two are broadcast."""
        times, rows = np.broadcast_arrays(times, rows)
        whole = np.floor(times).astype(np.int64)
        states = self._states[whole, rows]
        poses = frames.to_matrices(frames.to_axes(states["rotation"]), states["position"])
        if (between := times > whole).any():
            rows, share = rows[between], (times - whole)[between, None]
            after = self._states[whole[between] + 1, rows]
            poses[between] = self._interpolate(states[between], after, share, self._mass_offsets[rows])
        return poses

    def _interpolate(self, before: np.ndarray, after: np.ndarray, share: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        duration = self._conditions.frame_time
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

    def _record(self, frame: int) -> None:
        if frame == len(self._states):
            self._states = np.concatenate([self._states, np.empty_like(self._states)])
        self.vanished.append(self.run.vanished())
        if self.run.failure:
            self._states[frame] = self._states[max(frame - 1, 0)]
            self._states["velocity"][frame] = self._states["angular_velocity"][frame] = 0
            return
        states = self.run.world.states(self._simulated)
        for name in STATE.names or ():
            self._states[name][frame] = getattr(states, name)


def _turned(rotations: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The rotations after `turns`, which are world axes times angles."""
    half = frames.length(turns)[:, None] / 2
    return frames.compose(np.concatenate([frames.unit(turns) * np.sin(half), np.cos(half)], axis=1), rotations)
