"""Keyframes that follow a series: judged by evaluating their Bézier curves, and by scipy's rotations."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from bsde_blender.engine.kernel.layout import dtype_of
from bsde_blender.engine.motion import channels
from bsde_blender.engine.motion.fitting import BETWEEN_FRAMES, Series, fit_keys
from bsde_blender.engine.motion.legs import Pose

TOLERANCE = 1e-4
TIMES = np.arange(0, 100.5, 0.5)


def fitted(values):
    """The keys' times, and the curve at all samples."""
    wanted, points = (
        np.array([(0, 1, TOLERANCE, np.inf, 0)], dtype_of(Series)),
        np.empty((3, len(TIMES) + 1), np.float32),
    )
    fit_keys(wanted, TIMES, values, points.ravel())
    keys, lefts, rights = points[:, : 2 * wanted["keys"][0]].reshape(3, -1, 2).astype(float)
    assert rights[:-1, 0] == approx(keys[:-1, 0] + np.diff(keys[:, 0]) / 3)
    at = keys[:, 0].searchsorted(TIMES, "right").clip(1, len(keys) - 1)
    s = (TIMES - keys[at - 1, 0]) / (keys[at, 0] - keys[at - 1, 0])
    inner = 3 * s * (1 - s) * ((1 - s) * rights[at - 1, 1] + s * lefts[at, 1])
    return keys[:, 0], (1 - s) ** 3 * keys[at - 1, 1] + inner + s**3 * keys[at, 1]


def test_a_fall_takes_two_keys_and_a_rest_stays_exactly_still():
    times, curve = fitted(values := 9 - (TIMES.clip(0, 30) / 10) ** 2)
    assert times.tolist() == [0, 30, 100]
    assert curve == approx(values, abs=1e-6) and not curve[TIMES >= 30].any()


@pytest.mark.parametrize("seed", range(20))
def test_any_series_is_met_on_frames_and_no_worse_than_by_straight_lines_between(seed):
    chance = np.random.default_rng(seed)
    kicks = chance.normal(size=len(TIMES)) * (chance.random(len(TIMES)) < chance.random()) * 10.0 ** -(2 + seed % 4)
    values = (kicks.cumsum() * (np.sin(TIMES / (1 + seed)) < 0.7)).cumsum()
    _, curve = fitted(values)
    errors, straight = np.abs(curve - values), np.abs(values[1::2] - (values[:-2:2] + values[2::2]) / 2)
    rounding = 1e-6 * np.abs(values).max()
    assert errors[::2].max() <= TOLERANCE + rounding
    assert (errors[1::2] <= straight + BETWEEN_FRAMES * TOLERANCE + rounding).all()


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
@pytest.mark.parametrize("spin", [(0.03, 0.07, 0.02), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)])
def test_euler_angles_give_the_rotation_and_never_flip(order, spin):
    turns = Rotation.from_rotvec(TIMES[:, None] * spin * np.pi / 2)
    poses, rows = np.zeros(len(TIMES), dtype_of(Pose)), np.zeros(len(TIMES), dtype_of(channels.Channels))
    mounting, axes = np.zeros((), dtype_of(channels.Mounting)), ["XYZ".index(letter) for letter in order]
    poses["rotation"], mounting["outer"], mounting["inner"] = turns.as_quat(), (0, 0, 0, 1), (0, 0, 0, 1)
    mounting["mode"], mounting["order"], mounting["cosine"] = channels.EULER, axes, 1
    channels.to_channels(mounting, poses, rows)
    angles = rows["rotation"][:, axes]
    assert (Rotation.from_euler(order.lower(), angles) * turns.inv()).magnitude().max() < 1e-6
    assert np.abs(np.diff(angles, axis=0)).max() < 1.5
