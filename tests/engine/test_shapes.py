import pickle

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from stage import CORNERS, turn

from bsde_blender.engine import Box, Capsule, Cylinder, Hull, Plane, Sphere, TriangleMesh, World

PLACE, TURN = np.array((1.0, -2.0, 0.5)), turn((1, 2, 3), 50)
INSIDE = {
    Box((0.3, 0.5, 0.9), PLACE, TURN): lambda p: (abs(p) < (0.3, 0.5, 0.9)).all(axis=1),
    Sphere(0.8, PLACE): lambda p: (p * p).sum(axis=1) < 0.64,
    Cylinder(0.4, 1.6, PLACE, TURN): lambda p: (np.hypot(p[:, 0], p[:, 1]) < 0.4) & (abs(p[:, 2]) < 0.8),
    Capsule(0.4, 1.0, PLACE, TURN): lambda p: np.linalg.norm(p - np.clip(p, -0.5, 0.5) * (0, 0, 1), axis=1) < 0.4,
    Hull(Rotation.from_quat(TURN).apply(np.vstack([np.eye(3), np.zeros(3)])) + PLACE): (
        lambda p: (p > 0).all(axis=1) & (p.sum(axis=1) < 1)
    ),
}


@pytest.mark.parametrize("shape", INSIDE, ids=lambda shape: type(shape).__name__)
def test_mass_properties_match_a_sum_over_small_cells(shape):
    cells = np.random.default_rng(0).uniform(-1, 1, (3_000_000, 3))
    points = Rotation.from_quat(TURN).apply(cells[INSIDE[shape](cells)]) + PLACE
    volume = 8 * len(points) / len(cells)
    spread = np.cov(points.T) * volume
    assert shape.mass_properties.volume == approx(volume, rel=0.01)
    assert shape.mass_properties.center == approx(points.mean(axis=0), abs=0.003)
    assert shape.mass_properties.inertia == approx(np.trace(spread) * np.eye(3) - spread, abs=0.015 * np.trace(spread))


def test_a_solid_of_two_halves_has_the_mass_of_the_whole():
    world = World()
    whole = world.add(Box((2, 1, 1), center=(3, 0, 0)))
    halves = world.add([Box((1, 1, 1), center=(x, 0, 0)) for x in (2, 4)])
    assert halves.mass == approx(whole.mass) == 16_000
    assert halves.mass_offset == approx((3, 0, 0))
    assert halves.inertia == approx(whole.inertia)


@pytest.mark.parametrize("seed", range(40))
def test_a_hull_matches_qhull(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(random.integers(4, 400), 3)) * 10 ** random.uniform(-1, 1, 3)
    if seed % 2:  # many points in line, in plane and on top of each other
        points = np.round(points / points.std(axis=0) * 1.5)
    points = Rotation.random(random_state=seed).apply(points) * 10 ** random.uniform(-3, 3) + random.normal(size=3)
    hull, size = Hull(points), np.ptp(points, axis=0).max()
    assert hull.mass_properties.volume == approx(ConvexHull(points).volume, rel=1e-3)
    assert (points @ hull.planes[:, :3].T - hull.planes[:, 3]).max() < 1e-4 * size


def test_a_turned_and_finely_divided_cube_has_six_faces():
    cells = np.stack(np.meshgrid(*3 * [np.linspace(-1, 1, 9)]), axis=-1).reshape(-1, 3)
    assert len(Hull(Rotation.from_quat(TURN).apply(cells).astype(np.float32)).planes) == 6


def test_the_hull_of_a_dense_ball_is_capped_but_close():
    points = np.random.default_rng(0).normal(size=(100_000, 3))
    hull = Hull(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert len(hull.vertices) <= 512
    assert hull.planes[:, 3].min() > 0.99


@pytest.mark.parametrize("points", [CORNERS * (1, 1, 0), CORNERS * (1, 0, 0)], ids=["flat", "straight"])
def test_points_that_span_no_volume_get_a_thin_one(points):
    assert 0 < Hull(Rotation.from_quat(TURN).apply(points)).mass_properties.volume < 0.03


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Sphere(-1), "radius"),
        (lambda: Sphere(float("nan")), "radius"),
        (lambda: Box((1, 0, 1)), "half_extents"),
        (lambda: Capsule(1, -1), "height"),
        (lambda: Plane((0, 0, 0)), "normal"),
        (lambda: Hull([]), "points"),
        (lambda: Hull(np.ones((5, 3))), "one spot"),
        (lambda: Hull(CORNERS * float("inf")), "finite"),
        (lambda: TriangleMesh(CORNERS, [(0, 1, 8)]), "indices"),
        (lambda: TriangleMesh(CORNERS, [(0, 1, 1)]), "area"),
    ],
)
def test_a_bad_shape_is_refused_with_its_cause(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_a_shape_outlives_the_one_that_it_was_pickled_from():
    hull = pickle.loads(pickle.dumps(Hull(Box((0.5, 0.5, 0.5)).hull.vertices)))
    clutter = [np.full(size, np.nan) for size in range(1, 200)]
    world = World()
    world.add(Plane(), motion="STATIC")
    cube = world.add(hull, position=(0, 0, 1))
    for _ in range(90):
        world.step(1 / 60)
    assert cube.position[2] == pytest.approx(0.5, abs=0.01) and clutter
