"""From poses to channels, and from those to Bézier keys."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...engine.geometry import frames
from ...engine.kernel.layout import dtype_of
from ...engine.motion import channels
from ...engine.motion.fitting import Series, fit_keys
from ...simulation.paths import POSE
from .actions import Curve

# Keys miss no vertex by more than this many metres, nor by more than this share of a small solid's size.
PRECISION, PRECISION_SHARE = 1e-4, 1e-3
# Radians between frames. Near gimbal lock two angles make up for each other, which they stop doing if each errs alone.
ANGLE_SLACK = 0.005
MODES = {"QUATERNION": channels.QUATERNION, "AXIS_ANGLE": channels.AXIS_ANGLE}
MOUNTING, CHANNELS, SERIES = map(dtype_of, (channels.Mounting, channels.Channels, Series))
UNTURNED = (0.0, 0.0, 0.0, 1.0)


class Mounting(NamedTuple):
    """An object's own location is `linear` times the position plus `shift`, and its turn `outer`, the pose, `inner`."""

    linear: Any = (1, 0, 0, 0, 1, 0, 0, 0, 1)  # by columns
    shift: Any = (0, 0, 0)
    outer: Any = UNTURNED
    inner: Any = UNTURNED


def with_middles(times: np.ndarray) -> np.ndarray:
    """The samples that `curves` needs for keys at some of these times."""
    samples = np.empty(2 * len(times) - 1)
    samples[::2], samples[1::2] = times, 0.5 * (times[:-1] + times[1:])
    return samples


def poses_of(origins: np.ndarray, axes: np.ndarray) -> np.ndarray:
    poses = np.empty(len(origins), POSE)
    poses["position"], poses["rotation"] = origins, frames.to_quaternions(axes)
    return poses


def to_channels(poses: Any, mounting: Mounting, mode: str, near: Sequence[float]) -> tuple[np.ndarray, float]:
    """Rows of a location and a rotation that begins close to `near`, and the most that this changes between keys."""
    order = ["XYZ".index(letter) for letter in ("XYZ" if mode in MODES else mode)]
    first, start = near[order[0]] * (1 if mode in "XYZXY" else -1), ((0, 0, 0), (*near, 0)[:4])
    setting: Any = np.array(
        (*mounting, MODES.get(mode, channels.EULER), order, start, math.sin(first), math.cos(first)), MOUNTING
    )
    rows: Any = np.empty(len(poses), CHANNELS)
    largest = channels.to_channels(setting, poses, rows)
    return rows.view(np.float64).reshape(len(poses), -1), largest


def tolerances(allowed: float, reach: float, magnification: float) -> tuple[float, float]:
    """For each channel of the location and of the rotation, so that together they move no vertex further."""
    return allowed / 4 / magnification, allowed / 8 / reach


def curves(times: Any, rows: np.ndarray, columns: dict[str, tuple[range, float]]) -> list[Curve]:
    """The rows are the values at the scene's frames `with_middles`. Each path has some columns, and a tolerance."""
    names = [(path, component) for path, (own, _) in columns.items() for component in range(len(own))]
    slacks = {path: ANGLE_SLACK if path.startswith("rotation") else math.inf for path in columns}
    wanted: Any = np.array(
        [(x, rows.shape[1], limit, slacks[path], 0) for path, (own, limit) in columns.items() for x in own], SERIES
    )
    values: Any = np.ascontiguousarray(rows).ravel()
    points: Any = np.empty((len(names), 3, len(times) + 1), np.float32)
    fit_keys(wanted, times, values, points.ravel())
    counts = wanted["keys"].tolist()
    return [Curve(*name, *own[:, : 2 * count]) for name, own, count in zip(names, points, counts, strict=True)]
