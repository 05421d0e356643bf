"""The pose cache. Playback, scrubbing, rendering and baking all read it, so they cannot disagree."""

import numpy as np

from .. import engine
from ..engine.geometry import frames
from .shot import Shot, Solid

STATE = np.dtype([("position", "f8", 3), ("rotation", "f4", 4), ("velocity", "f4", 3), ("angular_velocity", "f4", 3)])


class PoseCache:
    """The states of a shot's simulated solids, one row each, on whole frames counted from the first."""

    def __init__(self, shot: Shot) -> None:
        self._conditions = conditions = shot.conditions
        self._world = engine.World(
            gravity=conditions.gravity[0],
            max_step=conditions.max_step,
            min_step=conditions.min_step,
            max_frame=conditions.max_frame,
            threads=conditions.threads,
        )
        self.problems: dict[int, str] = {}  # why the engine refused or stopped a solid, by uid
        added = self._add(shot.solids)
        self._uids = {body.index: solid.uid for solid, body in added}
        simulated = [body for solid, body in added if solid.simulated]
        self.uids = [self._uids[body.index] for body in simulated]  # of each row
        self._simulated = np.array([body.index for body in simulated], np.int64)
        self._mass_offsets = np.array([body.mass_offset for body in simulated]).reshape(-1, 3)
        tracks = {body.index: solid.track for solid, body in added if len(solid.track) > 1}
        self._driven = np.array(list(tracks), np.int64)
        if tracks:
            path = np.stack(list(tracks.values()), axis=1)
            self._driven_positions, self._driven_rotations = path[..., :3, 3], frames.to_quaternions(path[..., :3, :3])
        self._states = np.empty((16, len(simulated)), STATE)
        self.reached = 0
        self._record(0)

    def _add(self, solids: list[Solid]) -> list[tuple[Solid, "engine.Solid"]]:
        added = []
        starts = np.array([solid.track[0] for solid in solids]).reshape(-1, 4, 4)
        for solid, start, rotation in zip(solids, starts, frames.to_quaternions(starts[:, :3, :3]), strict=True):
            try:
                body = self._world.add(
                    solid.fit.shapes,
                    position=start[:3, 3].tolist(),
                    rotation=rotation.tolist(),
                    motion=engine.Motion[solid.motion],
                    mass_properties=solid.fit.mass_properties,
                    **solid.options,
                )
            except ValueError as error:
                self.problems[solid.uid] = "its " + str(error).removeprefix("solid: ")
            else:
                added.append((solid, body))
        return added

    def advance(self) -> None:
        """Simulate one more frame."""
        frame, conditions = self.reached + 1, self._conditions
        if len(conditions.gravity) > 1:
            self._world.gravity = conditions.gravity[frame - 1]
        if len(self._driven):
            goal = self._driven_positions[frame], self._driven_rotations[frame]
            self._world.drive(self._driven, *goal, conditions.frame_time)
        self._world.step(conditions.frame_time)
        for body in self._world.stopped:
            self.problems.setdefault(self._uids[body.index], f"it blew up on frame {conditions.first_frame + frame}")
        self._record(frame)
        self.reached = frame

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
        states = self._world.states(self._simulated)
        for name in STATE.names or ():
            self._states[name][frame] = getattr(states, name)


def _turned(rotations: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The rotations after `turns`, which are world axes times angles."""
    half = frames.length(turns)[:, None] / 2
    return frames.compose(np.concatenate([frames.unit(turns) * np.sin(half), np.cos(half)], axis=1), rotations)
