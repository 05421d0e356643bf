"""Where the artist's animation puts a collider on every frame."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...engine.geometry import frames
from ..data import solids, span, transforms
from ..data.helper_scene import HelperScene, helper_scene_of

# A second look this soon after each frame tells which way, and how often, a collider turns: up to 16 turns a frame.
GLANCE = 1 / 32


class Track(NamedTuple):
    matrices: np.ndarray  # (frames, 4, 4)
    # (frames - 1, 3), axis times angle: the whole turns that comparing one frame with the next does not show
    laps: np.ndarray | None = None
    unsized: int = 0  # frames for which a collider is at first scaled to nothing; they hold its first real matrix
    launch: np.ndarray | None = None  # the matrices of the first frames, of a free solid whose parent is animated


def read(scene: Scene, helper: HelperScene, objects: list[Object]) -> dict[int, Track]:
    """By uid."""
    sampled = span.sampled(scene)
    matrices = _sample(helper, objects, sampled, 0.0)
    unsized = {obj: _fill_unsized(own) for obj, own in matrices.items() if not solids.is_simulated(obj)}
    turning = [obj for obj, own in matrices.items() if np.isfinite(own).all() and np.ptp(own[:, :3, :3], axis=0).any()]
    laps = {obj: laps_of(matrices[obj], soon) for obj, soon in _sample(helper, turning, sampled[:-1], GLANCE).items()}
    return {obj.session_uid: Track(own, laps.get(obj), unsized.get(obj, 0)) for obj, own in matrices.items()}


def read_launches(scene: Scene, helper: HelperScene, objects: list[Object], count: int) -> dict[int, Track]:
    samples = _sample(helper, objects, range(span.first(scene), span.first(scene) + count), 0.0)
    return {obj.session_uid: Track(own[:1], launch=own) for obj, own in samples.items()}


def _fill_unsized(matrices: np.ndarray) -> int:
    count = int((frames.length(matrices[:, :3, :3].swapaxes(1, 2)) != 0).all(axis=1).argmax())
    matrices[:count] = matrices[count]
    return count


def _sample(helper: HelperScene, objects: list[Object], sampled: range, subframe: float) -> dict[Object, np.ndarray]:
    samples: dict[Object, list] = {obj: [] for obj in objects}
    for frame in sampled if objects else ():
        depsgraph = helper.at(frame, subframe)
        for obj, rows in samples.items():
            rows.append(obj.evaluated_get(depsgraph).matrix_world.copy())
    return {obj: np.array(rows, np.float64) for obj, rows in samples.items()}


def laps_of(matrices: np.ndarray, soon: np.ndarray) -> np.ndarray | None:
    rate, seen = (
        frames.turn_between(matrices[:-1], np.nan_to_num(soon)) / GLANCE,
        frames.turn_between(matrices[:-1], matrices[1:]),
    )
    axis = frames.unit(rate)
    count = np.rint((frames.length(rate) - frames.dot(seen, axis)) / math.tau) * (frames.length(rate) > math.pi / 2)
    return axis * (count * math.tau)[:, None] if count.any() else None


def first_matrix(scene: Scene, obj: Object) -> np.ndarray:
    """Of any object, in the scene or not."""
    if transforms.is_plain(obj):
        return np.array(transforms.plain_matrix(obj), np.float64)
    with helper_scene_of(scene, [obj]) as helper:
        return np.array(obj.evaluated_get(helper.at(span.first(scene))).matrix_world, np.float64)
