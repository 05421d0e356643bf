"""The quick way to weigh a mesh agrees with the thorough one, and leaves it whatever needs mending."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import ConvexHull
from test_fit import box

from bsde_blender.engine.geometry.clean import CleanSurface, surface_of
from bsde_blender.engine.geometry.surface import Surface
from bsde_blender.engine.geometry.topology import area_vectors


def rock(seed):
    """Dented, and far from its origin."""
    chance = np.random.default_rng(seed)
    points = chance.normal(size=(30, 3))
    points /= np.linalg.norm(points, axis=1)[:, None]
    hull = ConvexHull(points)
    inwards = (area_vectors(points[hull.simplices]) * hull.equations[:, :3]).sum(axis=1) < 0
    triangles = np.where(inwards[:, None], hull.simplices[:, ::-1], hull.simplices).astype(np.int64)
    return points * chance.uniform(0.6, 1, (30, 1)) * (1, 2, 3) + 100, triangles


@pytest.mark.parametrize("seed", range(5))
def test_both_ways_agree_on_a_clean_mesh(seed):
    quick, thorough = surface_of(*rock(seed)), Surface(*rock(seed))
    assert isinstance(quick, CleanSurface) and quick.is_lopsided
    assert (quick.size, quick.area) == approx((thorough.size, thorough.area))
    for own, expected in zip(quick.mass_properties, thorough.mass_properties, strict=True):
        assert own == approx(expected)


def test_a_mesh_with_any_flaw_is_not_clean():
    vertices, triangles = box()
    assert isinstance(surface_of(vertices, triangles), CleanSurface)
    for flawed in (
        (vertices, triangles[1:]),
        (vertices, triangles[:, ::-1]),
        (vertices, np.concatenate([triangles[:1, ::-1], triangles[1:]])),
        (vertices, np.concatenate([triangles, triangles])),
        (np.concatenate([vertices, [(9, 9, 9)]]), triangles),
        (np.concatenate([vertices, vertices / 2 + 3]), np.concatenate([triangles, triangles[:, ::-1] + 8])),
        (vertices * (1, 1, 0), triangles),
    ):
        assert not isinstance(surface_of(*flawed), CleanSurface)
