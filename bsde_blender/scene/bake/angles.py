"""A series of rotations as the channels of a rotation mode, with no flips between neighbours."""

import numpy as np

from ...engine.geometry import frames

# Below this an axis or a first Euler angle is rounding noise.
UNDEFINED = 1e-5


def channels(axes: np.ndarray, mode: str, near: np.ndarray) -> np.ndarray:
    """Values (n, 3 or 4) for the rotations `axes` (n, 3, 3), beginning as close as can be to the values `near`."""
    if mode == "QUATERNION":
        return _same_side(frames.to_quaternions(axes)[:, [3, 0, 1, 2]], near)
    if mode == "AXIS_ANGLE":
        return _axis_angles(axes, near)
    return _eulers(axes, mode, near)


def _same_side(vectors: np.ndarray, near: np.ndarray) -> np.ndarray:
    agreement = (vectors * np.vstack([near, vectors[:-1]])).sum(axis=1)
    return vectors * np.cumprod(np.where(agreement < 0, -1.0, 1.0))[:, None]


def _unwrapped(angles: np.ndarray, near: np.ndarray) -> np.ndarray:
    turns = np.rint(np.diff(angles, axis=0, prepend=near[None]) / (2 * np.pi))
    return angles - 2 * np.pi * np.cumsum(turns, axis=0)


def _held(values: np.ndarray, defined: np.ndarray, before: np.ndarray) -> np.ndarray:
    """`values`, with each undefined one replaced by the last that was defined, or else by `before`."""
    latest = np.maximum.accumulate(np.where(defined, np.arange(1, len(values) + 1), 0))
    return np.concatenate([before[None], values])[latest]


def _axis_angles(axes: np.ndarray, near: np.ndarray) -> np.ndarray:
    quaternions = frames.to_quaternions(axes)
    vectors = quaternions[:, :3]
    defined = frames.length(vectors) > UNDEFINED
    directions = frames.unit(vectors)
    first = directions[defined.argmax()] if defined.any() else near[1:]
    directions = _same_side(_held(directions, defined, first), near[1:])
    angles = 2 * np.arctan2(frames.dot(vectors, directions), quaternions[:, 3])
    return np.hstack([_unwrapped(angles[:, None], near[:1]), directions])


def _eulers(axes: np.ndarray, mode: str, near: np.ndarray) -> np.ndarray:
    # Renaming the axes makes every order XYZ; an odd renaming is a mirror, which reverses the angles.
    order = ["XYZ".index(letter) for letter in mode]
    sign = 1.0 if mode in "XYZXY" else -1.0
    m, near = axes[:, order][:, :, order], near[order] * sign
    cos_second = np.hypot(m[:, 0, 0], m[:, 1, 0])
    first = _held(np.arctan2(m[:, 2, 1], m[:, 2, 2]), cos_second > UNDEFINED, np.asarray(near[0]))
    second = np.arctan2(-m[:, 2, 0], cos_second)
    # Found from the first angle, the third makes up for it in gimbal lock.
    sin, cos = np.sin(first), np.cos(first)
    third = np.arctan2(sin * m[:, 0, 2] - cos * m[:, 0, 1], cos * m[:, 1, 1] - sin * m[:, 1, 2])

    one = np.stack([first, second, third], axis=1)
    other = np.pi + one * (1, -1, 1)
    previous = np.vstack([near, one[:-1]])
    switches = _distance(other, previous) < _distance(one, previous)
    angles = _unwrapped(np.where(np.cumsum(switches)[:, None] % 2, other, one), near)
    return (angles * sign)[:, np.argsort(order)]


def _distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs((a - b + np.pi) % (2 * np.pi) - np.pi).sum(axis=1)
