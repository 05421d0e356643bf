"""Show a recording on bones."""

import numpy as np
from bpy.types import Object

from ...engine.geometry import frames
from ...simulation.frame import FREE
from ...simulation.recording import Recording
from ..data import pins
from ..read.skeletons import Skeleton
from ..simulation import Simulation

ACTING = 0.2  # the Muscle from which the small bones of a limb, such as fingers, play their animation in full


class Poser:
    """Works out where the pinned bones of one armature are."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton, limbs = skeleton, skeleton.limbs
        self._owners = np.array([skeleton.indices[name] for name in skeleton.pinned], np.int64)
        self._tracks = np.stack([limb.track for limb in limbs], axis=1)
        self._length = len(self._tracks)
        self._influence, self._muscle = (
            np.stack([np.broadcast_to(getattr(limb, name), self._length) for limb in limbs], axis=1)
            for name in ("influence", "muscle")
        )
        self._is_chain = np.array([limb.role == "CHAIN" for limb in limbs])
        self._is_simulated = np.array([limb.is_simulated for limb in limbs])
        self._is_carried = np.zeros((0, len(limbs)), bool)  # on the frames that have been looked at

    def matrices(self, recording: Recording, rows: slice, elapsed: float) -> np.ndarray | None:
        """None while they are where the artist has them."""
        time = min(elapsed, self._length - 1)
        influence = _between(self._influence, time) * self._is_simulated
        if elapsed <= 0 or not influence.any() or not len(self._owners):
            return None
        poses = recording.matrices(elapsed, np.arange(rows.start, rows.stop))
        if (influence < self._is_simulated).any():
            poses = self._blended(poses, _matrices_between(self._tracks, time), influence)
        return poses[self._owners] @ self._seats(recording, rows, time)

    def _blended(self, poses: np.ndarray, animated: np.ndarray, influence: np.ndarray) -> np.ndarray:
        """Joint by joint, so that no limb shrinks on the way."""
        parents = np.array([-1 if limb.parent is None else limb.parent for limb in self.skeleton.limbs])
        ours, theirs = (frames.rigid_inverse(np.concatenate([x, [np.eye(4)]])[parents]) @ x for x in (poses, animated))
        shown = np.concatenate([_mixed(theirs, ours, influence), [np.eye(4)]])
        for index, parent in enumerate(parents.tolist()):
            shown[index] = shown[parent] @ shown[index]
        return shown

    def _seats(self, recording: Recording, rows: slice, time: float) -> np.ndarray:
        """The small bones of a limp limb stay as they were when it last acted."""
        seats = self.skeleton.seats
        if len(seats) == 1:
            return seats[0]
        whole = int(time)
        if len(self._is_carried) <= whole:
            known = [
                min(max(frame, recording.history.first), recording.reached)
                for frame in range(len(self._is_carried), whole + 1)
            ]
            self._is_carried = np.concatenate([self._is_carried, [recording.modes(x)[rows] & FREE == 0 for x in known]])
        share = np.maximum(self._muscle[: whole + 1] / ACTING, self._is_carried[: whole + 1] | self._is_chain).clip(
            max=1
        )
        last = np.where(share >= 1, np.arange(1, whole + 2)[:, None], 0).max(axis=0)[self._owners]
        held, now = seats[np.minimum(last, len(seats) - 1), np.arange(len(last))], _matrices_between(seats, time)
        return _mixed(held, now, share[-1, self._owners])


def _between(series: np.ndarray, time: float) -> np.ndarray:
    whole = int(time)
    return series[whole] + (time - whole) * (series[min(whole + 1, len(series) - 1)] - series[whole])


def _matrices_between(series: np.ndarray, time: float) -> np.ndarray:
    whole = int(time)
    return (
        series[whole]
        if time == whole
        else _mixed(series[whole], series[whole + 1], np.full(series.shape[1], time - whole))
    )


def _mixed(a: np.ndarray, b: np.ndarray, share: np.ndarray) -> np.ndarray:
    if ((share == 0) | (share == 1)).all():
        return np.where(share[:, None, None], b, a)
    axes, share = frames.axes_of(both := np.array([a, b])), share[:, None]
    turned = frames.to_axes(frames.blend(frames.to_quaternions(axes[0]), frames.to_quaternions(axes[1]), share))
    first, second = frames.in_axes(axes, both[..., :3, :3])
    return frames.to_matrices(
        turned @ (first + share[..., None] * (second - first)), a[:, :3, 3] + share * (b - a)[:, :3, 3]
    )


def put_on(rig: Object, skeleton: Skeleton, matrices: np.ndarray | None, before: np.ndarray | None) -> None:
    """`before` is what it shows now, or empty if that is not known."""
    if (matrices is None) != (before is None) or (before is not None and not before.size):
        pins.switch(rig, () if matrices is None else set(skeleton.pinned))
    if matrices is not None:
        is_alike = before is not None and before.shape == matrices.shape
        changed = np.flatnonzero((matrices != before).any(axis=(1, 2))) if is_alike else np.arange(len(matrices))
        pins.place(rig, [skeleton.pinned[index] for index in changed.tolist()], matrices[changed].tolist())


UNKNOWN = np.empty(0)


class BoneWriter:
    """Remembers what each armature shows, so that nothing is written twice."""

    def __init__(self) -> None:
        self._of: Simulation | None = None
        self._posers: dict[int, Poser] = {}  # by uid
        self._shown: dict[int, np.ndarray | None] = {}

    def show(self, simulation: Simulation, objects: dict[int, Object], elapsed: float) -> None:
        if simulation is not self._of:
            self._of, self._shown = simulation, {}
            self._posers = {uid: Poser(each) for uid, each in simulation.reading.skeletons.items() if each.pinned}
        for uid, poser in self._posers.items():
            matrices = poser.matrices(simulation.recording, simulation.rows_of(poser.skeleton.bodies), elapsed)
            put_on(objects[uid], poser.skeleton, matrices, self._shown.get(uid, UNKNOWN))
            self._shown[uid] = matrices
