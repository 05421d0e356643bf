"""Depths of overlap against an oracle: qhull's hull of the Minkowski difference."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import nnls
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from stage import CORNERS, Stage, axes, convex_shapes, floors, grid_mesh, norm

from bsde_blender.engine import Box, Capsule, Cylinder, Hull, Sphere

KINDS = ["sphere", "box", "capsule", "cylinder", "hull"]
RIM = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.linspace(0, 2 * np.pi, 64, endpoint=False)])


def random_shape(kind, random):
    """The shape, the points of its core, and its rounding."""
    x, y, z = random.uniform(0.2, 1.0, 3)
    ends = np.array([(0, 0, z), (0, 0, -z)])
    cloud = random.normal(size=(14, 3)) * (x, y, z)
    return {
        "sphere": (Sphere(x), np.zeros((1, 3)), x),
        "box": (Box((x, y, z)), CORNERS * (x, y, z), 0.0),
        "capsule": (Capsule(x, 2 * z), ends, x),
        "cylinder": (Cylinder(x, 2 * z), (x * RIM[:, None] + ends).reshape(-1, 3), 0.0),
        "hull": (Hull(cloud), cloud, 0.0),
    }[kind]


def depth_of(difference):
    """The least distance that parts two overlapping shapes."""
    return -ConvexHull(difference).equations[:, 3].max()


def distance_to(points):
    """From zero to a convex hull, as a least-squares blend of its points."""
    weights, _ = nnls(np.vstack([points.T, np.full(len(points), 1e3)]), np.array([0, 0, 0, 1e3]))
    return norm(weights @ points / weights.sum())


@pytest.mark.parametrize(("kind_a", "kind_b"), list(itertools.combinations_with_replacement(KINDS, 2)))
def test_a_shallow_overlap_is_measured_exactly(kind_a, kind_b):
    random = np.random.default_rng(KINDS.index(kind_a) * 5 + KINDS.index(kind_b))
    for _ in range(25):
        (a, core_a, round_a), (b, core_b, round_b) = random_shape(kind_a, random), random_shape(kind_b, random)
        turn_a, turn_b = Rotation.random(2, random_state=random)
        difference = (turn_a.apply(core_a)[:, None] - turn_b.apply(core_b)).reshape(-1, 3)
        if len(difference) > 20:
            difference = difference[ConvexHull(difference).vertices]
        way, rounding = Rotation.random(random_state=random).apply((1, 0, 0)), round_a + round_b
        near, far = 0.0, 12.0
        for _ in range(30):  # bring B in along `way` until it touches
            middle = (near + far) / 2
            place = difference.mean(axis=0) + middle * way
            near, far = (near, middle) if distance_to(difference - place) > rounding + 1e-5 else (middle, far)
        place = place - way * random.uniform(0.0, 0.04)
        depth = rounding - distance_to(difference - place) if rounding else depth_of(difference - place)

        world = Stage(gravity=(0, 0, 0), min_step=1e-7)
        world.add(a, rotation=turn_a.as_quat())
        world.add(b, rotation=turn_b.as_quat(), position=place)
        world.step(1e-7)
        facets = 0.003 if "cylinder" in (kind_a, kind_b) else 0.0  # the oracle's cylinder has 64 sides
        assert -world.contacts().separation.min() == approx(depth, abs=5e-4 + facets)


@pytest.mark.parametrize("floor", ["plane", "box", "hull", "mesh"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_shape_comes_to_rest_on_every_floor(kind, floor):
    world = Stage()
    world.fix(floors(4.0)[floor])
    solid = world.add(convex_shapes(0.25)[kind], position=(0.03, 0.01, 0.75))
    world.play(3)
    assert solid.position == approx((0.03, 0.01, 0.25), abs=1e-3)
    assert not solid.awake
    assert world.contacts().force.sum() == approx(solid.mass * 9.81, rel=1e-3)


@pytest.mark.parametrize(("below", "above"), list(itertools.product(KINDS, KINDS)))
def test_every_shape_bears_every_shape(below, above):
    world = Stage()
    world.add_floor()
    world.add(convex_shapes(0.5)[below], position=(0, 0, 0.5), nospin=True)
    top = world.add(convex_shapes(0.5)[above], position=(0, 0, 1.6), nospin=True)
    world.play(2)
    assert top.position == approx((0, 0, 1.5), abs=3e-3)


def test_a_mesh_is_solid_from_both_sides():
    world = Stage(gravity=(0, 0, 9.81))
    world.fix(grid_mesh(4.0, 5))
    cube = world.add_cube(0.5, (0, 0, -1))
    world.play(2)
    assert cube.position[2] == approx(-0.25, abs=1e-3)


def test_a_small_box_sunk_in_a_wide_slab_leaves_by_the_top():
    world = Stage()
    world.fix(floors(40.0)["box"])
    cube = world.add_cube(0.2, (9, 5, -0.3))
    world.play(3)
    assert cube.position == approx((9, 5, 0.1), abs=1e-3)


@pytest.mark.parametrize("radius", [0.01, 0.3])
def test_a_pile_stays_in_a_mesh_bowl(radius):
    world = Stage()
    depth = 0.04 / radius
    world.fix(grid_mesh(50 * radius, 40, lambda x, y: depth * (x * x + y * y)))
    pile = world.pour(150, radius, seed=3, height=8 * radius)
    world.play(30 * radius**0.5)
    x, y, z = world.states([solid.index for solid in pile]).position.T
    assert (z > depth * (x * x + y * y) + 0.9 * radius).all()
    assert world.contacts().separation.min() > -0.03 * radius


@pytest.mark.parametrize("squash", [1, 0.05])
def test_a_hull_of_many_vertices_touches_with_its_lowest_one_however_it_is_turned(squash):
    random = np.random.default_rng(3)
    points = random.normal(size=(400, 3))
    hull = Hull(points / np.linalg.norm(points, axis=1, keepdims=True) * (1, 0.7, squash))
    world = Stage(gravity=(0, 0, 0))
    world.add_floor()
    for index in range(300):
        solid = world.add(hull, rotation=random.normal(size=4))
        solid.position = (3 * index, 0, 1e-4 - (hull.vertices @ axes(solid).T)[:, 2].min())
    world.step(1e-3)
    contacts = world.contacts()
    gaps = [contacts.separation[contacts.solid_a == index].min() for index in range(1, 301)]
    assert gaps == approx([1e-4] * 300, abs=1e-4)  # a face that is this nearly lowest may stand in
