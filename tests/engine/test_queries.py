"""Rays, sweeps and overlaps, against least squares over every convex part of every solid."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation
from stage import Stage, axes, convex_shapes, grid_mesh, ring, turn

from bsde_blender.engine import Box, Capsule, Cylinder, DeformingMesh, Hull, Motion, Plane, Sphere, TriangleMesh

CLOSE = 2e-4  # m; the oracle's cylinders are prisms of 200 sides
AROUND = np.linspace(0, math.tau, 200, endpoint=False)
POINT = [(np.zeros((1, 3)), 0.0)]


def parts_of(shape):
    """Each as the points whose hull is its core, and the radius by which that is grown."""
    if isinstance(shape, TriangleMesh):
        return [(corners, 0.0) for corners in shape.vertices[shape.triangles]]
    if isinstance(shape, Hull):
        return [(shape.vertices, 0.0)]
    if isinstance(shape, Sphere):
        core, radius = [(0, 0, 0)], shape.radius
    elif isinstance(shape, Capsule):
        core, radius = [(0, 0, -shape.height / 2), (0, 0, shape.height / 2)], shape.radius
    elif isinstance(shape, Cylinder):
        rim = [(shape.radius * math.cos(a), shape.radius * math.sin(a)) for a in AROUND]
        core, radius = [(x, y, z * shape.height) for x, y in rim for z in (-0.5, 0.5)], 0.0
    else:
        half = (60, 60, 5) if isinstance(shape, Plane) else shape.half_extents
        core, radius = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * half, 0.0
        core = core - (0, 0, 5 * isinstance(shape, Plane))
    return [(Rotation.from_quat(shape.rotation).apply(core) + shape.center, radius)]


def gap(a, b):
    """Zero or less if they meet."""
    (own, own_radius), (other, other_radius) = a, b
    apart = np.maximum(own.min(axis=0) - other.max(axis=0), other.min(axis=0) - own.max(axis=0)).max()
    if apart > own_radius + other_radius + 0.01:
        return apart - own_radius - other_radius
    sums = 1e4 * np.repeat(np.eye(2), [len(own), len(other)], axis=1)  # Each set's weights must add up to 1.
    points = np.hstack([(own - own[0]).T, -(other - own[0]).T])
    weights, _ = nnls(np.vstack([points, sums]), [0, 0, 0, 1e4, 1e4], maxiter=10_000)
    return np.linalg.norm(points @ weights) - own_radius - other_radius


def gaps(parts, world):
    placed = {
        solid.index: [(p @ axes(solid).T + solid.position, r) for shape in solid.shapes for p, r in parts_of(shape)]
        for solid in world.solids
    }
    return {index: min(gap(a, b) for a in parts for b in own) for index, own in placed.items()}


def clutter(seed):
    """Every other one has not been stepped."""
    world, random = Stage(gravity=(0, 0, -1)), np.random.default_rng(seed)
    world.fix(Plane((0, 0.1, 1), -2.5))
    world.fix(grid_mesh(3, 3, lambda x, y: 0.3 * np.sin(2 * x * y)), position=(0, 0, -1), rotation=turn((1, 2, 0), 20))
    compound = [Box((0.5, 0.1, 0.1), rotation=turn((0, 0, 1), 30)), Sphere(0.2, (0.5, 0, 0))]
    for shape in [*convex_shapes(0.35).values(), compound] * 2:
        place = {"position": random.uniform(-1.5, 1.5, 3), "rotation": random.normal(size=4)}
        world.add(shape, velocity=random.normal(size=3), angular_velocity=random.normal(size=3), **place)
    world.play(0.2 * (seed % 2))
    return world, random


def swept(parts, rotation, start, end):
    turned = [(Rotation.from_quat(rotation).apply(points), radius) for points, radius in parts]
    return [(np.vstack([points + start, points + end]), radius) for points, radius in turned]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ["ray", *convex_shapes(1)])
def test_a_cast_stops_at_its_first_touch(name, seed):
    (world, random), shape, count = clutter(seed), convex_shapes(0.15).get(name), 24
    starts, rotations = random.uniform(-2.4, 2.4, (count, 3)), random.normal(size=(count, 4))
    ways = random.uniform(-1, 1, (count, 3)) - starts
    ways[::6] = np.eye(3)[random.integers(3, size=count // 6)]
    hits = world.cast_shape(shape, starts, ways, 4, rotations=rotations) if shape else world.cast_ray(starts, ways, 4)
    parts = parts_of(shape) if shape else POINT
    assert (hits.solid >= 0).sum() > count / 3
    for start, way, rotation, solid, distance, point, normal in zip(starts, ways, rotations, *hits, strict=True):
        way = way / np.linalg.norm(way)
        end = start + way * min(distance, 4)
        if distance > 0.01:
            assert min(gaps(swept(parts, rotation, start, end - 0.01 * way), world).values()) > 1e-7
        if solid >= 0:
            assert gaps(swept(parts, rotation, end, end), world)[solid] < CLOSE
        if solid >= 0 and distance > 0:
            assert gaps([(point[None], 0.0)], world)[solid] < CLOSE and np.dot(normal, way) < 0
            back = end + 0.005 * normal
            assert gaps(swept(parts, rotation, back, back), world)[solid] == approx(0.005, abs=2 * CLOSE)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", convex_shapes(1))
def test_an_overlap_lists_what_a_shape_meets(name, seed):
    (world, random), shape = clutter(seed), convex_shapes(0.4)[name]
    places, rotations = random.uniform(-2.4, 1.6, (30, 3)), random.normal(size=(30, 4))
    found = world.overlap(shape, places, rotations)
    assert len(found.solid) > 10
    for number, (place, rotation) in enumerate(zip(places, rotations, strict=True)):
        apart = gaps(swept(parts_of(shape), rotation, place, place), world)
        met = found.solid[found.query == number].tolist()
        assert met == sorted(set(met))
        assert {index for index in apart if apart[index] < 1e-7} <= set(met) <= {i for i in apart if apart[i] < CLOSE}


def test_queries_follow_every_change_and_heed_layers():
    world = Stage()
    assert world.cast_ray((0, 0, 9), (0, 0, -1)).solid.tolist() == [-1] and not len(world.overlap(Sphere(1), []).solid)
    sheet = grid_mesh(4, 2)
    floor = world.fix(DeformingMesh(sheet.vertices, sheet.triangles), layers=2)
    ball = world.add_ball(0.5, (0, 0, 5), nogravity=True)

    def height(**options):
        return world.cast_ray((0, 0, 9), (0, 0, -3), **options).point[0, 2]

    assert (height(), height(layers=2), height(ignore=ball.index)) == (5.5, 0, 0) and math.isnan(height(max_distance=3))
    ball.position = (0, 0, 6)
    assert height() == 6.5
    ball.hidden = True
    world.deform(floor, sheet.vertices + (0, 0, 1), 1)
    world.play(0.5)
    assert height() == approx(0.5)
    world.remove(floor)
    assert math.isnan(height())


def test_a_concave_solid_can_be_asked_for_before_the_first_step():
    world = Stage()
    world.add(ring(1.0, 0.2))
    assert world.cast_ray([(0, 0, 2), (1, 0, 2)], (0, 0, -1)).distance == approx([math.inf, 1.8], abs=0.03)


def test_no_ray_slips_between_triangles_or_stalls_along_a_face():
    world = Stage()
    world.fix(grid_mesh(2, 8))
    corners = [(x / 8, y / 8, 1) for x in range(-8, 9) for y in range(-8, 9)]
    assert (world.cast_ray(corners, (0, 0, -1)).distance == 1).all()
    assert world.cast_shape(Box((0.1,) * 3), (-2, 0, 0.101), (1, 0, 0)).solid[0] == -1


def test_asking_changes_no_result():
    def story(asks):
        world = Stage()
        world.add_floor(motion=Motion.STATIC)
        world.pour(40, 0.1, seed=1)
        for _ in world.frames(0.7):
            if asks:
                world.cast_shape(Sphere(0.1), (0, 0, 3), (0, 0, -1))
        return world.states().position.tobytes()

    assert story(True) == story(False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda world: world.cast_ray((0, 0, 0), (0, 0, 0)), "directions must not be zero"),
        (lambda world: world.cast_ray((0, 0, math.nan), (0, 0, 1)), "origins must be finite"),
        (lambda world: world.cast_ray([(0, 0, 0)] * 2, [(0, 0, 1)] * 3), "one row or equally many"),
        (lambda world: world.cast_ray((0, 0, 0), (0, 0, 1), -1), "max_distance"),
        (lambda world: world.overlap(Plane(), (0, 0, 0)), "shape must be a sphere"),
    ],
)
def test_a_wrong_query_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(Stage())
