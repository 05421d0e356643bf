import math

import numpy as np
import pytest
from pytest import approx
from stage import G, Stage, axes, center_of, floors, norm, turn

from bsde_blender.engine import Box, Cylinder, Motion, Sphere


def slope(degrees, heading=0.0):
    """A world whose gravity leans, and the direction downhill."""
    downhill = np.array((math.cos(math.radians(heading)), math.sin(math.radians(heading)), 0))
    lean = math.radians(degrees)
    return Stage(gravity=G * (math.sin(lean) * downhill - (0, 0, math.cos(lean)))), downhill


def acceleration(world, solid, direction):
    world.play(0.25)
    before = np.dot(solid.velocity, direction)
    world.play(0.5)
    return (np.dot(solid.velocity, direction) - before) / 0.5


@pytest.mark.parametrize("gravity", [G, 1e-3, 1e-9])
def test_free_flight_follows_the_parabola_and_never_sleeps(gravity):
    world = Stage(gravity=(0, 0, -gravity))
    ball, dropped = world.add_ball(0.1, (0, 0, 0), velocity=(3, 0, 5 * gravity)), world.add_ball(0.1, (-5, 0, 0))
    for time in world.frames(10):
        assert ball.position == approx((3 * time, 0, gravity * time * (5 - time / 2)), abs=1e-9 * gravity + 1e-12)
    assert dropped.awake
    assert dropped.position[2] == approx(-50 * gravity)


@pytest.mark.parametrize("elastic", [0.3, 0.8])
@pytest.mark.parametrize(("radius", "height"), [(0.005, 0.1), (0.005, 1.0), (0.1, 1.0), (0.5, 1.0), (0.5, 20.0)])
def test_a_ball_rebounds_to_elastic_squared_of_its_height(radius, height, elastic):
    world = Stage()
    world.add_floor()
    ball = world.add_ball(radius, (0, 0, height + radius), elastic=elastic)
    best = 0.0
    for _ in world.frames(1.8 * math.sqrt(2 * height / G) + 0.05):
        if ball.position[2] - radius + ball.velocity[2] ** 2 / (2 * G) < 0.99 * height:
            best = max(best, ball.position[2] - radius + ball.velocity[2] ** 2 / (2 * G))
    assert best / height == approx(elastic**2, abs=0.01)


@pytest.mark.parametrize("floor", ["plane", "box", "mesh"])
@pytest.mark.parametrize(("radius", "height"), [(0.005, 0.1), (0.005, 1.3), (0.5, 1.0)])
def test_a_perfect_ball_keeps_its_energy_and_never_gains(radius, height, floor):
    world = Stage()
    world.fix(floors(10.0)[floor])
    ball = world.add_ball(radius, (0.011, 0.02, height + radius), elastic=1.0)
    for _ in world.frames(41 * math.sqrt(2 * height / G)):
        share = (ball.position[2] - radius + norm(ball.velocity) ** 2 / (2 * G)) / height
        assert 0.98 < share < 1.0002


def test_a_cube_that_lands_flat_bounces_flat():
    world = Stage()
    world.add_floor()
    cube = world.add_cube(0.3, (0, 0, 1.15), elastic=0.5)
    world.play(0.625)
    assert cube.position[2] - 0.15 + cube.velocity[2] ** 2 / (2 * G) == approx(0.25, abs=0.005)
    assert norm(cube.angular_velocity) < 0.01


def test_a_table_lands_on_its_four_legs_at_once():
    world = Stage()
    world.fix(floors(9.0)["mesh"])
    legs = [Box((0.1, 0.1, 0.5), center=(x, y, 0.5)) for x in (-1, 1) for y in (-1, 1)]
    table = world.add([Box((1.5, 1.5, 0.1), center=(0, 0, 1.1)), *legs], position=(0, 0, 0.4))
    world.play(2)
    assert table.position == approx((0, 0, 0), abs=1e-3)


@pytest.mark.parametrize("incoming", [1, 2, 3])
@pytest.mark.parametrize("speed", [0.2, 1.0, 5.0])
def test_newtons_cradle_sends_off_as_many_as_came_in(incoming, speed):
    world = Stage(gravity=(0, 0, 0))
    places = [0.025 * index - 0.03 * (index < incoming) for index in range(5)]
    balls = [world.add_ball(0.0125, (x, 0, 0), elastic=1.0) for x in places]
    for ball in balls[:incoming]:
        ball.velocity = (speed, 0, 0)
    world.play(0.5)
    assert [ball.velocity[0] for ball in balls] == approx([0] * (5 - incoming) + [speed] * incoming, abs=0.01 * speed)


@pytest.mark.parametrize("heading", [0, 20, 45, 133])
@pytest.mark.parametrize("half", [(0.01, 0.02, 0.004), (0.5, 0.5, 0.2), (2.0, 0.6, 0.2)])
def test_a_block_holds_just_under_the_friction_angle_and_slides_above(half, heading):
    angle = math.degrees(math.atan(0.5))
    for degrees in (angle - 1, angle + 5):
        world, downhill = slope(degrees, heading)
        world.sleep = False
        world.add_floor()
        block = world.add(Box(half), position=(0, 0, half[2]), friction=0.5)
        if degrees < angle:
            world.play(1)
            assert world.farthest_move(10) < 1e-4 * half[2]
        else:
            expected = G * (math.sin(math.radians(degrees)) - 0.5 * math.cos(math.radians(degrees)))
            assert acceleration(world, block, downhill) == approx(expected, rel=0.01)
            assert norm(np.cross(block.velocity, downhill)) < 0.01 * norm(block.velocity)


@pytest.mark.parametrize("floor", ["plane", "box", "mesh"])
@pytest.mark.parametrize("radius", [0.02, 0.5])
@pytest.mark.parametrize(("kind", "share"), [("ball", 5 / 7), ("cylinder", 2 / 3)])
def test_round_solids_roll_down_a_slope_without_bumps(kind, share, radius, floor):
    world, downhill = slope(20)
    world.fix(floors(8.0)[floor])
    shape = Sphere(radius) if kind == "ball" else Cylinder(radius, 2 * radius, rotation=turn((1, 0, 0), 90))
    solid = world.add(shape, position=(-3, 0.03, radius))
    assert acceleration(world, solid, downhill) == approx(share * G * math.sin(math.radians(20)), rel=0.02)
    for _ in world.frames(1):
        assert solid.position[2] == approx(radius, rel=0.003)
        assert solid.position[1] == approx(0.03, abs=0.002)


def test_a_sliding_cube_stops_after_the_distance_that_friction_gives():
    world = Stage()
    world.add_floor(friction=0.8)
    cube = world.add_cube(0.2, (0, 0, 0.1), velocity=(3, 4, 0), friction=0.5)
    world.play(2)
    assert cube.position[:2] == approx(np.array((0.6, 0.8)) * 25 / (2 * 0.4 * G), rel=0.01)


def test_a_rolling_marble_stops_as_rolling_friction_says():
    world = Stage()
    world.add_floor()
    marble = world.add_ball(0.008, (0, 0, 0.008), velocity=(0.2, 0, 0), angular_velocity=(0, 25, 3))
    world.play(8)
    assert not marble.awake
    assert marble.position[0] == approx(0.2**2 / (2 * 5 / 7 * 0.005 * G), rel=0.02)


def test_a_pole_falls_about_its_centre_of_mass_wherever_its_origin_is():
    world = Stage()
    world.add_floor()
    pole = world.add(Box((0.05, 0.05, 1), center=(0, 0, 1)), position=(0, 0, 0.02), rotation=turn((1, 0, 0), 15))
    world.play(4)
    assert center_of(pole)[2] == approx(0.05, abs=1e-3)


def test_a_t_handle_flips_and_keeps_its_energy_and_angular_momentum():
    world = Stage(gravity=(0, 0, 0))
    parts = [Box((0.05, 0.006, 0.006)), Box((0.006, 0.006, 0.025), center=(0, 0, 0.031))]
    handle = world.add(parts, angular_velocity=(0.05, 0.05, 30))
    energy, momentum = world.energy(), world.angular_momentum()
    ups = [axes(handle)[2, 2] for _ in world.frames(20)]
    assert min(ups) < -0.99
    assert world.energy() == approx(energy, rel=1e-3)
    assert norm(world.angular_momentum() - momentum) < 1e-3 * norm(momentum)


@pytest.mark.parametrize("seed", range(8))
def test_a_closed_scene_keeps_its_momentum_and_never_gains_energy(seed):
    world, random = Stage(gravity=(0, 0, 0)), np.random.default_rng(seed)
    solids = world.pour(72, 0.2, seed)
    for solid in solids:
        solid.configure(
            velocity=random.normal(size=3) - 2 * (np.array(solid.position) - (0, 0, 1)),
            angular_velocity=3 * random.normal(size=3),
            elastic=random.uniform(),
            friction=random.uniform(),
            density=10 ** random.uniform(2, 4),
        )
    momentum, spin, energy = world.momentum(), world.angular_momentum(), world.energy()
    scale, start = sum(solid.mass * norm(solid.velocity) for solid in solids), energy
    for _ in world.frames(1.5):
        assert world.energy() < energy + 1e-4 * start
        energy = world.energy()
    assert energy < 0.8 * start
    assert norm(world.momentum() - momentum) < 1e-5 * scale
    assert norm(world.angular_momentum() - spin) < 0.01 * scale


def test_a_semistatic_platform_carries_its_load_and_is_not_slowed():
    world = Stage()
    platform = world.fix(Box((2, 2, 0.1), center=(0, 0, -0.1)), motion=Motion.SEMISTATIC)
    cube = world.add_cube(0.4, (1, 0, 0.2), density=1e5)
    world.play(2)
    assert not cube.awake
    for frame in range(1, 49):
        angle = 45 * (frame / 48) ** 2
        world.drive([platform.index], [(0, 0, (frame / 48) ** 2)], [turn((0, 0, 1), angle)], 1 / 24)
        world.step(1 / 24)
    assert platform.position == approx((0, 0, 1), abs=1e-9)
    assert platform.rotation == approx(turn((0, 0, 1), 45), abs=1e-9)
    assert cube.position == approx((math.sqrt(0.5), math.sqrt(0.5), 1.2), abs=0.01)


def test_a_cube_that_lands_flat_without_a_bounce_stays_on_its_spot():
    world = Stage()
    world.add_floor()
    cube = world.add_cube(1, (0, 0, 1.5), elastic=0)
    world.play(2)
    assert cube.position[:2] == approx((0, 0), abs=1e-4)


@pytest.mark.parametrize("ratio", [30, 1000])
@pytest.mark.parametrize("offset", [0, 0.01])
def test_a_light_ball_between_two_heavy_ones_loses_no_energy(ratio, offset):
    world, material = Stage(gravity=(0, 0, 0)), {"elastic": 1, "friction": 0}
    heavy = [world.add_ball(0.03, (0.3 * side, 0, 0), velocity=(-2 * side, 0, 0), **material) for side in (-1, 1)]
    world.add_ball(0.03, (offset, 0, 0), density=1000 / ratio, **material)
    energy = world.energy()
    world.play(0.5)
    assert world.energy() == pytest.approx(energy, rel=0.001)
    assert heavy[0].velocity.x < -1.9 and heavy[1].velocity.x > 1.9


@pytest.mark.parametrize("speed", [0.3, 1, 3])
def test_a_bouncy_cube_that_two_colliders_strike_at_once_stays_between_them(speed):
    world = Stage(gravity=(0, 0, 0))
    cube = world.add_cube(0.1, (0, 0, 0), elastic=0.5)
    jaws = [
        world.fix(Box((0.05, 0.2, 0.2)), position=(0.11 * side, 0, 0), motion=Motion.SEMISTATIC) for side in (-1, 1)
    ]
    world.drive([jaw.index for jaw in jaws], [(-0.099, 0, 0), (0.099, 0, 0)], [(0, 0, 0, 1)] * 2, 0.011 / speed)
    world.step(0.011 / speed)
    assert not world.stopped and norm(cube.position) < 0.002
