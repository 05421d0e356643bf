import numpy as np
from pytest import approx

from bsde_blender.engine.geometry.trigonometry import acute_angle, cosine


def test_angles_are_as_exact_as_numpys():
    angles = np.concatenate([np.linspace(0, np.pi / 2, 200), np.logspace(-30, -1, 30)])
    assert acute_angle(3 * np.sin(angles), 3 * np.cos(angles)) == approx(angles, rel=2e-15, abs=0)
    assert list(map(cosine, 2 * angles)) == approx(np.cos(2 * angles), abs=1e-15)
    assert cosine(0.0) == 1
