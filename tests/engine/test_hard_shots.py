"""Shots that other engines fail at their defaults. Nothing here changes a setting to pass."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import pdist
from stage import CORNERS, G, Stage, axes, floors, grid_mesh, lathe, norm, turn

from bsde_blender.engine import Box, Cylinder, Hull, Motion, Sphere, TriangleMesh


def tower(world, edge, count=20, base=(0, 0, 0), twist=0.0, jitter=0.0):
    random = np.random.default_rng(count)
    for level in range(count):
        place = np.array((*random.uniform(-jitter, jitter, 2), level + 0.5)) * edge + base
        world.add_cube(edge, place, rotation=turn((0, 0, 1), twist * level))
    return edge * count


@pytest.mark.parametrize("sleep", [True, False])
@pytest.mark.parametrize(("twist", "jitter"), [(0, 0), (7, 0.02)])
@pytest.mark.parametrize("edge", [0.01, 0.1, 1, 10])
def test_a_tower_of_twenty_cubes_stands(edge, twist, jitter, sleep):
    world = Stage(sleep=sleep)
    world.add_floor()
    height = tower(world, edge, twist=twist, jitter=jitter)
    assert world.farthest_move(60) < 0.003 * height


@pytest.mark.parametrize("count", [2, 7, 12, 30, 45])
@pytest.mark.parametrize("edge", [0.05, 2])
def test_towers_of_other_heights_stand(edge, count):
    world = Stage(sleep=False)
    world.fix(floors(10 * edge)["mesh"])
    height = tower(world, edge, count, twist=31, jitter=0.03)
    assert world.farthest_move(30) < 0.003 * height


@pytest.mark.parametrize("floor", ["box", "mesh"])
def test_a_small_tower_stands_far_from_the_origin_beside_a_giant(floor):
    world, base = Stage(sleep=False), np.array((7000.0, -7000.0, 1000.0))
    world.fix(floors(40.0)[floor], position=base)
    world.add_cube(10, base + (5.005, 0, 5))
    height = tower(world, 0.01, base=base)
    assert world.farthest_move(20) < 0.003 * height


def test_a_small_tower_stands_on_a_giant():
    world = Stage(sleep=False)
    world.add_floor()
    world.add_cube(10, (0, 0, 5))
    height = tower(world, 0.01, base=(3, 2, 10))
    assert world.farthest_move(20) < 0.003 * height


@pytest.mark.parametrize("sleep", [True, False])
@pytest.mark.parametrize(("heading", "levels"), [(0, 18), (33, 18), (10, 28)])
def test_a_block_tower_stands(heading, levels, sleep):
    world, block = Stage(sleep=sleep), Box((0.0375, 0.0125, 0.0075))
    world.add_floor()
    for level in range(levels):
        angle = math.radians(heading + 90 * (level % 2))
        for side in (-0.025, 0, 0.025):
            place = (-math.sin(angle) * side, math.cos(angle) * side, 0.015 * (level + 0.5))
            world.add(block, position=place, rotation=turn((0, 0, 1), math.degrees(angle)))
    assert world.farthest_move(60) < 0.003 * 0.015 * levels


@pytest.mark.parametrize("length", [0.04, 0.215, 3.0])
@pytest.mark.parametrize(("share", "stands"), [(0.9, True), (0.98, True), (1.02, False)])
def test_overhanging_bricks_stand_just_inside_balance_only(share, stands, length):
    world, height = Stage(sleep=False), 0.3 * length
    world.fix(Box((length, length, length), center=(-length, 0, -length)))
    x = -length / 2
    for level in range(6):
        x += share * length / (2 * (6 - level))
        world.add(Box((length / 2, length / 4, height / 2)), position=(x, 0, height * (level + 0.5)))
    moved = world.farthest_move(60 if stands else 10)
    assert moved < 0.003 * 6 * height if stands else moved > height


def test_dominoes_stand_then_all_fall_then_lie_still():
    world = Stage()
    world.add_floor()
    row = [world.add(Box((0.004, 0.012, 0.024)), position=(0.03 * i, 0, 0.024)) for i in range(50)]
    assert world.farthest_move(2) < 1e-4
    row[0].configure(angular_velocity=(0, 12, 0), velocity=(0.3, 0, 0))
    world.play(6)
    assert all(axes(domino)[2, 2] < 0.6 for domino in row)
    assert world.farthest_move(1) == 0


@pytest.mark.parametrize("edge", [0.1, 1, 10])
@pytest.mark.parametrize("heavy_edge", [1, 10])
def test_a_cube_bears_one_a_thousand_times_heavier(edge, heavy_edge):
    world = Stage(sleep=False)
    world.add_floor()
    light = world.add_cube(edge, (0, 0, edge / 2))
    world.add_cube(heavy_edge * edge, (0, 0, edge * (1 + heavy_edge / 2)), mass=1000 * light.mass)
    assert world.farthest_move(5) < 0.005 * edge


@pytest.mark.parametrize("edge", [0.1, 1])
def test_a_cube_bears_a_motor_that_presses_it_to_a_wall_with_a_thousand_times_its_weight(edge):
    world = Stage(gravity=(0, 0, 0))
    world.add_floor()
    light = world.add_cube(edge, (0, 0, edge / 2))
    piston = world.add_cube(edge, (0, 0, 1.5 * edge))
    world.add_joint("SLIDER", piston, motor_speed=-0.5 * edge, motor_force=1000 * light.mass * G)
    world.play(2)
    assert light.position[2] == approx(edge / 2, abs=0.025 * edge)


@pytest.mark.parametrize("floor", ["box", "mesh"])
@pytest.mark.parametrize(("mass", "drop"), [(300, 0), (300, 4.5), (3000, 4.5)])
def test_a_plank_ends_between_the_floor_and_a_crate_that_is_dropped_on_it(mass, drop, floor):
    world = Stage()
    world.fix(floors(20.0)[floor])
    plank = world.add(Box((0.5, 0.15, 0.01)), position=(0, 0, 0.01))
    crate = world.add_cube(1, (0, 0, 0.52 + drop), mass=mass)
    world.play(4)
    assert 0.0095 < plank.position[2] < 0.02  # the crate may bounce off centre, and tip the plank
    assert crate.position[2] == approx(0.52, abs=1e-3)
    assert world.contacts().separation.min() > -5e-4


@pytest.mark.parametrize(("shape", "height"), [(Box((1, 1, 1)), 1), (Sphere(1), 1), (Hull(CORNERS * (1, 1, 0)), 0.003)])
def test_a_solid_that_starts_centred_in_a_mesh_floor_rises_out_of_it(shape, height):
    world = Stage()
    world.fix(grid_mesh(20, 1))
    solid = world.add(shape)
    world.play(3)
    assert solid.position == approx((0, 0, height), abs=2e-3)


@pytest.mark.parametrize("speed", [30, 100, 200])
@pytest.mark.parametrize("shape", [Cylinder(0.003, 0.16), Box((0.05, 0.05, 0.002)), Cylinder(0.012, 0.002)])
def test_nothing_thin_slaps_through_a_mesh(shape, speed):
    random, sheet = np.random.default_rng(speed), grid_mesh(60, 1)
    for index in range(30):
        world = Stage(gravity=(0, 0, 0))
        world.fix(sheet)
        throw = {"velocity": (0, 0, -speed), "angular_velocity": random.uniform(-100, 100, 3) * (index % 2)}
        solid = world.add(shape, position=(3, 0.1, 0.5), rotation=random.normal(size=4), **throw)
        world.play(0.125)
        assert solid.position[2] > 0


def test_a_bar_that_lands_across_two_triangles_stays_above_both():
    random, sheet = np.random.default_rng(0), grid_mesh(60, 21)
    for index in range(300):
        world = Stage(gravity=(0, 0, 0))
        world.fix(sheet)
        throw = {"velocity": (0, 0, -100), "angular_velocity": random.uniform(-100, 100, 3) * (index % 2)}
        bar = world.add(Box((0.02, 0.02, 0.5)), position=(3, 0.1, 1.75), rotation=random.normal(size=4), **throw)
        world.play(0.125)
        assert bar.position[2] > 0


def bowl(radius=0.12, wall=0.004, rings=12, segments=48):
    angles = np.linspace(0, math.pi / 2, rings + 1)
    inside, outside = ([(r * math.sin(a), radius - r * math.cos(a)) for a in angles] for r in (radius - wall, radius))
    return lathe(inside + outside[::-1], segments)


def pour_coins(world, seed):
    random, coin = np.random.default_rng(seed), Cylinder(0.012, 0.002)
    world.fix(bowl())
    places = [(0.028 * (i % 4 - 1.5), 0.028 * (i // 4 % 4 - 1.5), 0.13 + 0.028 * (i // 16)) for i in range(200)]
    return [world.add(coin, position=place, rotation=random.normal(size=4), density=8000) for place in places]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_coins_poured_into_a_bowl_all_stay_and_come_to_rest(seed):
    world = Stage()
    coins = pour_coins(world, seed)
    world.play(6)
    states, contacts = world.states([coin.index for coin in coins]), world.contacts()
    assert np.linalg.norm(states.position - (0, 0, 0.12), axis=1).max() < 0.116
    assert not states.awake.any()
    assert contacts.separation.min() > -1e-4
    bearing = (contacts.force > 0) & (contacts.separation < 1e-5)
    assert {coin.index for coin in coins} <= {*contacts.solid_a[bearing], *contacts.solid_b[bearing]}


WALLS = {
    "static": lambda world: world.fix(Box((0.005, 1, 1))),
    "semistatic": lambda world: world.fix(Box((0.005, 1, 1)), motion=Motion.SEMISTATIC, velocity=(-5, 0, 0)),
    "dynamic": lambda world: world.add(Box((0.005, 1, 1)), velocity=(-5, 0, 0), density=8000),
    "mesh": lambda world: world.fix(grid_mesh(2, 23), rotation=turn((0, 1, 0), 90)),
}


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("missile", ["ball", "rod"])
def test_nothing_fast_passes_through_a_thin_wall(missile, wall):
    random = np.random.default_rng(0)
    for _ in range(20):
        world = Stage()
        barrier = WALLS[wall](world)
        speed = random.choice([20, 200])
        shot = world.add(
            Sphere(0.005) if missile == "ball" else Box((0.15, 0.005, 0.005)),
            position=(-random.uniform(0.3, 1.5), 0, 0),
            rotation=random.normal(size=4),
            velocity=speed * np.array((1, *random.uniform(-0.1, 0.1, 2))),
            angular_velocity=60 * random.normal(size=3),
        )
        for _ in world.frames(0.2, fps=60):
            seen = np.array(shot.position) - barrier.position
            assert seen[0] < 0 or abs(seen[1:]).max() > 0.9
            if abs(seen[1:]).max() > 0.9:
                break


@pytest.mark.parametrize("on_ice", [False, True])
def test_a_moving_wall_does_not_overtake_a_spinning_ball_that_needs_finer_steps(on_ice):
    random = np.random.default_rng(1)
    for _ in range(30):
        world = Stage()
        wall = world.add(Box((0.005, 1, 1)), velocity=(-5, 0, 0), density=8000, friction=0.7 * (not on_ice))
        world.add_floor(position=(0, 0, -1 if on_ice else -100))
        velocity, spin = (
            random.uniform(10, 60) * np.array((1, *random.uniform(-0.1, 0.1, 2))),
            900 * random.normal(size=3),
        )
        ball = world.add_ball(
            0.005, (-0.4, 0, 0), velocity=velocity, angular_velocity=spin, elastic=random.uniform(0, 0.3)
        )
        for _ in world.frames(0.1, fps=60):
            assert ball.position[0] < wall.position[0]


@pytest.mark.parametrize("wall", ["static", "mesh"])
@pytest.mark.parametrize("clearance", [0.0002, 0.003, 0.05])
def test_a_near_miss_is_a_miss(clearance, wall):
    for start in np.linspace(-3, -0.02, 12):
        world = Stage(gravity=(0, 0, 0))
        WALLS[wall](world)
        ball = world.add_ball(0.005, (start, 1.005 + clearance, 0), velocity=(200, 0, 0))
        world.play(0.1)
        assert ball.velocity == approx((200, 0, 0), abs=1e-3)


@pytest.mark.parametrize("speed", [5, 50, 200])
def test_a_fast_ball_stays_in_a_closed_mesh_box_and_knocks_no_other_out(speed):
    world, random = Stage(), np.random.default_rng(speed)
    cage = Hull(CORNERS * 0.1)
    world.fix(TriangleMesh(cage.vertices, cage.triangles))
    balls = [world.add_ball(0.005, place * 0.012, elastic=0.9) for place in CORNERS]
    for ball in balls[:3]:
        ball.velocity = speed * random.normal(size=3) / 1.7
    for _ in world.frames(1):
        assert abs(world.states().position).max() < 0.1


@pytest.mark.parametrize("elastic", [0.3, 1.0])
def test_a_heavy_bat_knocks_no_ball_through_a_mesh_just_behind_it(elastic):
    random = np.random.default_rng(0)
    for _ in range(40):
        world = Stage(gravity=(0, 0, 0))
        WALLS["mesh"](world)
        ball = world.add_ball(0.02, (-0.02 - random.uniform(0.001, 0.01), 0, 0), elastic=elastic)
        velocity = random.uniform(1, 40) * np.array((0.6, 0.8, 0))
        world.add_ball(
            0.02, ball.position - velocity * random.uniform(0.05, 0.1), velocity=velocity, elastic=1, density=3e4
        )
        assert all(ball.position[0] < 0 or abs(ball.position[1]) > 0.9 for _ in world.frames(0.12, fps=60))


def test_a_top_stands_and_precesses():
    world = Stage()
    world.add_floor()
    parts = [
        Cylinder(0.025, 0.008, center=(0, 0, 0.02)),
        Hull([(0, 0, 0), *(CORNERS * (0.003, 0.003, 0.002) + (0, 0, 0.014))]),
    ]
    top = world.add(parts, rotation=turn((1, 0, 0), 10))
    top.angular_velocity = 300 * axes(top)[:, 2]
    headings = []
    for _ in world.frames(5):
        up = axes(top)[:, 2]
        assert up[2] > math.cos(math.radians(15))
        headings.append(math.atan2(up[1], up[0]))
    expected = top.mass * G * top.mass_offset[2] / (top.inertia[2, 2] * 300)
    assert np.ptp(np.unwrap(headings)) / 5 == approx(expected, rel=0.1)


def tiles(world, width, shape=Box):
    half = (width / 2, width / 2, 0.05)
    tile = Box(half) if shape is Box else Hull(CORNERS * half)
    for x in range(-2, round(7 / width)):
        for y in range(-2, round(3 / width)):
            world.fix(tile, position=(x * width, y * width, -0.05))


@pytest.mark.parametrize("floor", ["mesh", "tiles", "hull tiles"])
@pytest.mark.parametrize("shape", ["box", "ball"])
@pytest.mark.parametrize(("edge", "speed", "heading"), [(0.3, 3, 0), (0.3, 0.5, 20), (0.04, 6, 13), (1.0, 12, 5)])
def test_a_frictionless_solid_slides_over_seams_without_a_snag(edge, speed, heading, shape, floor):
    world = Stage()
    if floor == "mesh":
        world.fix(grid_mesh(16, 200))
    else:
        tiles(world, 0.5, Box if floor == "tiles" else Hull)
    velocity = speed * np.array((math.cos(math.radians(heading)), math.sin(math.radians(heading)), 0))
    solid = world.add(
        Box((edge / 2,) * 3) if shape == "box" else Sphere(edge / 2),
        position=(0, 0, edge / 2),
        velocity=velocity,
        friction=0.0,
    )
    for time in world.frames(6 / speed):
        assert norm(np.array(solid.position) - velocity * time - (0, 0, edge / 2)) < 0.001


@pytest.mark.parametrize("edge", [0.01, 1.0])
@pytest.mark.parametrize("gravity", [0, G])
@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("way", [(1, 0, 0), (0, 0, 1)], ids=["beside", "above"])
def test_solids_that_start_half_inside_each_other_ease_apart_and_keep_no_speed(way, count, gravity, edge):
    world = Stage(gravity=(0, 0, -gravity))
    world.add_floor()
    cubes = [world.add_cube(edge, (np.array(way) * index / 2 + (0, 0, 0.5)) * edge) for index in range(count)]
    for _ in world.frames(2 + 6 * math.sqrt(edge)):
        assert max(norm(cube.velocity) for cube in cubes) < 0.1 * math.sqrt(G * edge)
    assert max(norm(cube.velocity) for cube in cubes) < 0.002 * math.sqrt(G * edge)
    places = np.array([cube.position for cube in cubes])
    assert pdist(places).min() > 0.99 * edge
    assert pdist(places).max() < 1.03 * (count - 1) * edge


@pytest.mark.parametrize("size", [0.01, 0.3])
def test_a_rolling_coin_comes_to_rest(size):
    world = Stage()
    world.add_floor()
    speed = 1.5 * math.sqrt(G * size)
    coin = world.add(
        Cylinder(size, size / 6),
        position=(0, 0, size * 1.01),
        rotation=turn((1, 0, 0), 85),
        velocity=(speed, 0, 0),
        angular_velocity=(0, speed / size, 0),
    )
    world.play(200 * math.sqrt(size))
    assert not coin.awake


@pytest.mark.parametrize("scale", [0.01, 100.0])
def test_a_scaled_scene_behaves_alike_in_scaled_time(scale):
    def settled(k):
        pace = math.sqrt(k)
        world = Stage(max_step=pace / 60, min_step=pace * 1e-4, max_frame=pace)
        world.fix(floors(12.0 * k)["mesh"])
        world.pour(36, 0.1 * k, seed=5)
        for _ in range(20):
            world.step(pace / 24)
        return world.states().position / k

    assert np.median(np.linalg.norm(settled(scale) - settled(1.0), axis=1)) < 1e-3
