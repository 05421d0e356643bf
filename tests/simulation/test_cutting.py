"""Cutting meshes into shards, without Blender."""

import math

import numpy as np
import pytest
from manifold3d import Manifold
from pytest import approx
from scipy.spatial import ConvexHull, cKDTree

from bsde_blender.engine.geometry.mass import polyhedron_mass
from bsde_blender.engine.geometry.topology import area_vectors, label_components
from bsde_blender.engine.geometry.voronoi import voronoi_cells
from bsde_blender.fracture.cut import Cut, Recipe, middles_of
from bsde_blender.fracture.cutting import cut_mesh
from bsde_blender.fracture.patterns import STYLES
from bsde_blender.fracture.solid import arrays_of
from bsde_blender.shot.steps import finish


def box(size, corner=(0, 0, 0)):
    return arrays_of(Manifold.cube(size).translate(corner))[:2]


def joined(*meshes):
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    return np.concatenate([x[0] for x in meshes]), np.concatenate(
        [x[1] + n for x, n in zip(meshes, firsts, strict=False)]
    )


def soup(vertices, triangles):
    """No vertex is shared, and every other face is flipped."""
    corners = np.arange(triangles.size).reshape(-1, 3)
    corners[::2] = corners[::2, ::-1]
    return vertices[triangles].reshape(-1, 3), corners


def cut(mesh, material="CONCRETE", count=40, seed=0, focus=None, wall=0.0):
    return finish(cut_mesh(*mesh, Recipe(material, count, seed, wall), focus and np.array(focus, float)))


def volumes(made):
    return np.array([made.shard(number)[1].mass_properties.volume for number in range(made.shard_count)])


def area(vertices, triangles):
    return np.linalg.norm(area_vectors(vertices[triangles]), axis=1).sum()


SQUARE = np.array([(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])
MESHES = {
    "box": (box((2, 1, 0.5)), 1),
    "channel": (arrays_of(Manifold.cube((2, 1, 1)) - Manifold.cube((3, 0.8, 1)).translate((-0.5, 0.1, 0.1)))[:2], 0.56),
    "hollow": (arrays_of(Manifold.cube((1, 1, 1)) - Manifold.cube((0.8,) * 3).translate((0.1,) * 3))[:2], 1 - 0.8**3),
    "overlapping": (joined(box((1, 1, 1)), box((1, 1, 1), (0.5, 0.5, 0.5))), 2 - 0.125),
    "stacked": (joined(box((1, 1, 0.7)), box((0.3, 0.3, 1), (0.2, 0.2, np.float32(0.7) + 1e-7))), 0.79),
    "soup": (soup(*box((1, 2, 3))), 6),
    "sheet": (SQUARE, 4 * 0.02),
    "tiny": (box((2e-3, 1e-3, 1e-3)), 2e-9),
}


def test_the_cells_fill_their_box_and_each_corner_is_nearest_to_its_own_site():
    sites = np.random.default_rng(1).random((300, 3)) ** 3
    places, cells, _ = voronoi_cells(sites, np.zeros(3), np.ones(3))
    assert sum(ConvexHull(places[cells == cell]).volume for cell in range(300)) == approx(1)
    assert np.linalg.norm(places - sites[cells], axis=1) == approx(cKDTree(sites).query(places)[0])


@pytest.mark.parametrize("material", STYLES)
@pytest.mark.parametrize("name", MESHES)
def test_the_shards_keep_the_volume_and_hang_together(name, material):
    mesh, volume = MESHES[name]
    made, skin = cut(mesh, material)
    assert volumes(made).sum() == approx(volume, rel=1e-3) and 25 <= made.shard_count <= 70
    assert polyhedron_mass(skin.vertices, skin.triangles).volume == approx(volume, rel=1e-3)
    assert not label_components(made.shard_count, *made.pairs.T.astype(int)).any()


def test_rough_shards_leave_the_surface_as_it_was():
    _, skin = cut(mesh := box((2, 1, 1)))
    outer = skin.triangles[skin.sources >= 0]
    assert area(skin.vertices, outer) == approx(area(*mesh), rel=1e-5)
    assert np.abs(np.abs(skin.vertices[outer] / (1, 0.5, 0.5) - 1).max(axis=-1) - 1).max() < 1e-9
    assert (skin.vertices > -1e-9).all() and (skin.vertices < np.array((2, 1, 1)) + 1e-9).all()
    face = area_vectors(skin.vertices[skin.triangles[(skin.bonds == np.bincount(skin.bonds + 1)[1:].argmax())]])
    assert np.linalg.matrix_rank(face, 1e-2 * np.abs(face).max()) == 3


def test_shards_are_finest_at_the_focus():
    made, _ = cut(box((4, 0.3, 3)), count=200, focus=(1, 0, 1))
    distances = np.array([math.dist(made.shard(number)[0], (1, 0, 1)) for number in range(made.shard_count)])
    assert 4 * np.median(volumes(made)[distances < 0.5]) < np.median(volumes(made)[distances > 2])


def test_glass_cracks_along_spokes_and_rings():
    faces = cut(box((1, 0.005, 1)), "GLASS", 150, focus=(0.4, 0, 0.6))[0].faces()
    normals = np.add.reduceat(area_vectors(faces.triangles), faces.triangle_counts.cumsum() - faces.triangle_counts)
    areas, outwards = np.linalg.norm(normals, axis=1), (middles_of(faces) - (0.4, 0, 0.6)) * (1, 0, 1)
    cosines = np.abs((normals * outwards).sum(axis=1)) / areas / np.linalg.norm(outwards, axis=1)
    assert np.average((cosines < 0.35) | (cosines > 0.94), weights=areas) > 0.7  # 0.45 if they ran at random


def test_wood_splits_along_its_length():
    made, _ = cut(box((0.3, 3, 0.3)), "WOOD", 60)
    sizes = np.median([np.ptp(made.vertices[made.triangles[made.shards == n]], axis=(0, 1)) for n in range(60)], axis=0)
    assert sizes[1] > 4 * sizes[0]


def test_a_cut_is_stored_whole_and_a_seed_changes_it():
    first, again, other = (cut(box((1, 1, 1)), seed=seed)[0] for seed in (1, 1, 2))
    assert all(map(np.array_equal, Cut.unpacked(first.packed()), again))
    assert not np.array_equal(volumes(first), volumes(other)) and Cut.unpacked(first.packed()[:-40]) is None


def test_a_sheet_is_as_thick_as_its_wall():
    assert volumes(cut(SQUARE, wall=0.1)[0]).sum() == approx(0.4)
