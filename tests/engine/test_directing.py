"""Fields, damping, conveyors, layers, waiting, following, blasts, and the traces of impacts."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from stage import FPS, G, Stage, norm, turn

from bsde_blender.engine import Box, Field, Motion


@pytest.fixture
def world():
    return Stage()


@pytest.fixture
def space():
    return Stage(gravity=(0, 0, 0))


def test_damping_slows_exponentially(space):
    cube = space.add_cube(
        1, (0, 0, 0), velocity=(3, 0, 0), angular_velocity=(0, 0, 5), linear_damping=0.7, angular_damping=2
    )
    space.play(2)
    assert cube.velocity.x == approx(3 * math.exp(-1.4), rel=1e-4)
    assert cube.position.x == approx(3 * (1 - math.exp(-1.4)) / 0.7, rel=1e-3)
    assert cube.angular_velocity.z == approx(5 * math.exp(-4), rel=1e-3)


@pytest.mark.parametrize("damping", [2, 500])
def test_a_damped_fall_has_a_top_speed(world, damping):
    ball = world.add_ball(0.1, (0, 0, 0), linear_damping=damping)
    world.play(6)
    assert ball.velocity.z == approx(-G / damping, rel=1e-3)


LAWS = {
    "force": (Field("FORCE", strength=6, falloff_power=2), lambda x, v: 6 * x / norm(x) / (1 + norm(x)) ** 2),
    "gravitation": (Field("FORCE", strength=-3, use_gravity_falloff=True), lambda x, v: -3 * x / norm(x) ** 3),
    "plane": (Field("FORCE", strength=2, shape="PLANE"), lambda x, v: np.array((0, 0, 2.0))),
    "wind": (Field("WIND", strength=4, flow=1, rotation=turn((0, 1, 0), 90)), lambda x, v: (4, 0, 0) - v),
    "vortex": (Field("VORTEX", strength=1.5), lambda x, v: 1.5 * np.cross((0, 0, 1), x) * norm(x) / norm(x[:2])),
    "drag": (Field("DRAG", linear_drag=0.3, quadratic_drag=1), lambda x, v: -v * (0.3 + norm(v))),
    "harmonic": (Field("HARMONIC", strength=9, harmonic_damping=0.1), lambda x, v: -9 * x - 0.6 * v),
    "rest length": (Field("HARMONIC", strength=4, rest_length=1), lambda x, v: -4 * (x - x / norm(x))),
    "tube": (
        Field("WIND", strength=5, falloff_type="TUBE", radial_falloff=1, radial_min=0.5),
        lambda x, v: np.array((0, 0, 5 / (0.5 + norm(x[:2])))),
    ),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_field_moves_a_body_by_its_law(space, name):
    field, law = LAWS[name]
    ball = space.add_ball(0.05, (1, 0.5, 0.8), velocity=(0, 1.2, 0))
    space.fields = [field]
    space.play(2)
    exact = solve_ivp(lambda t, y: [*y[3:], *law(y[:3], y[3:])], (0, 2), (1, 0.5, 0.8, 0, 1.2, 0), rtol=1e-9).y[:3, -1]
    assert ball.position == approx(exact, abs=0.005 * norm(exact) + 0.002)


def test_a_field_spares_what_is_out_of_range_behind_it_or_deaf_to_it(space):
    far, behind, inside = (space.add_ball(0.1, (0, 0, z)) for z in (3, -1, 1))
    deaf = space.add_ball(0.1, (1, 0, 1), field_weight=0)
    bearer = space.add_ball(0.1, (0, 1, 1))
    space.fields = [Field("FORCE", distance_max=2, z_direction="POSITIVE", source=bearer)]
    space.play(1)
    assert [norm(ball.velocity) for ball in (far, behind, deaf, bearer, inside)] == approx([0, 0, 0, 0, 1])


def test_turbulence_is_smooth_unbiased_and_differs_from_place_to_place(space):
    places = np.random.default_rng(1).uniform(-50, 50, (400, 3))
    for place in (*places, *(places + (0.002, 0, 0))):
        space.add_ball(0.0005, place)
    space.fields = [Field("TURBULENCE", strength=1, size=2)]
    space.step(1 / 60)
    here, beside = np.split(space.states().velocity * 60, 2)
    assert np.abs(here - beside).max() < 0.02 and np.abs(here).max() <= 1
    assert np.abs(here.mean(axis=0)).max() < 0.05 < 0.15 < here.std(axis=0).min()


def test_a_rising_wind_wakes_a_crate_and_moves_it_once_it_beats_friction(world):
    world.add_floor()
    crate = world.add(Box((0.5, 0.5, 0.1)), position=(0, 0, 0.1), friction=0.5)
    for share, speed in ((0, 0), (0.9, 0), (1.2, 0.2 * 0.5 * G * 2)):
        world.fields = [Field("WIND", strength=share * 0.5 * G, rotation=turn((0, 1, 0), 90))]
        world.play(2)
        assert crate.velocity.x == approx(speed, rel=0.02) and crate.awake == (speed > 0)


def test_a_wrong_field_is_named():
    with pytest.raises(ValueError, match="field: shape must be one of POINT"):
        Field("WIND", shape="SURFACE")


def test_a_conveyor_speeds_a_crate_up_by_friction_and_stays_put(world):
    belt = world.fix(Box((1, 9, 0.1)), position=(0, 0, -0.1), rotation=turn((0, 0, 1), -90), surface_velocity=(0, 2, 0))
    crate = world.add_cube(0.3, (0, 0, 0.15), friction=0.4)
    world.play(0.25)
    assert crate.velocity.x == approx(0.4 * G * 0.25, rel=0.03)
    world.play(2)
    assert crate.velocity == approx((2, 0, 0), abs=1e-3) and belt.position == (0, 0, -0.1)
    belt.surface_velocity = (0, 0, 0)
    world.play(2)
    assert not crate.awake


def test_a_turntable_carries_a_crate_round(world):
    world.add_floor(surface_spin=(0, 0, 1))
    crate = world.add_cube(0.3, (1, 0, 0.15), velocity=(0, 1, 0), angular_velocity=(0, 0, 1))
    world.play(2)
    assert crate.position[:2] == approx((math.cos(2), math.sin(2)), abs=0.03)
    assert crate.euler.z == approx(2, abs=0.02)


def test_solids_meet_only_on_a_shared_layer(world):
    world.add_floor(layers=0b011)
    first, second, lost = (world.add_cube(1, (0, 0, z), layers=layers) for z, layers in ((1, 1), (2.5, 2), (4, 4)))
    world.play(3)
    assert (first.position.z, second.position.z) == approx((0.5, 0.5), abs=0.01) and lost.position.z < -10
    second.layers = 4
    world.play(1)
    assert second.position.z < -1


def test_dormant_solids_hang_in_the_air_until_one_of_them_is_hit(world):
    pair = [world.add_cube(1, (x, 0, 5), dormant=True) for x in (0, 1)]
    apart = world.add_cube(1, (0, 5, 5), dormant=True)
    world.play(1)
    assert [cube.position.z for cube in pair] == [5, 5] and not pair[0].awake
    world.add_ball(0.2, (-3, 0, 5), velocity=(8, 0, 0), nogravity=True)
    world.play(1)
    assert all(cube.position.z < 4 and not cube.dormant for cube in pair)
    assert apart.dormant and apart.position == (0, 5, 5)


def follow_circle(world, solid, seconds):
    for frame in range(1, round(seconds * FPS) + 1):
        angle = 2 * frame / FPS
        goal = np.array((math.cos(angle), math.sin(angle), 1))
        world.drive([solid.index], [goal], [turn((0, 0, 1), math.degrees(angle))], 1 / FPS)
        world.step(1 / FPS)
    return norm(solid.position - goal), abs(math.remainder(solid.euler.z - angle, math.tau))


def test_following_is_tighter_the_stronger_it_is():
    misses = []
    for strength in (0, 0.2, 0.5, 1):
        world = Stage()
        misses.append(follow_circle(world, world.add_cube(0.3, (1, 0, 1), follow=strength), 3))
    distances = [distance for distance, _ in misses]
    assert distances == sorted(distances, reverse=True) and max(misses[-1]) < 0.005


def test_a_follower_is_stopped_by_a_wall(world):
    world.fix(Box((0.05, 5, 5)))
    cube = world.add_cube(0.3, (1, 0, 1), follow=1, friction=0)
    follow_circle(world, cube, math.pi / 2)
    assert 0.19 < cube.position.x < 0.27


def test_a_blast_throws_what_is_near_faster_and_frees_the_dormant(space):
    near, far, outside = (space.add_cube(0.2, (0, y, 0), dormant=True) for y in (1, -3, 5))
    fixed = space.add_cube(0.2, (1, 0, 0), motion=Motion.STATIC)
    space.play(0.5)
    space.explode((0, 0, 0), speed=8, radius=4)
    space.play(0.25)
    assert [solid.velocity.y for solid in (near, far, outside, fixed)] == approx([6, -2, 0, 0])
    assert norm(near.angular_velocity) > 0


@pytest.mark.parametrize("elastic", [0, 0.5])
def test_a_landing_is_one_impact_with_its_time_speed_and_impulse(world, elastic):
    floor = world.add_floor()
    crate = world.add_cube(0.4, (1, 2, 2.2), elastic=elastic)
    world.tracing = True
    world.play(0.75)
    impacts, speed = world.take_impacts(), math.sqrt(4 * G)
    assert (impacts.solid_a.tolist(), impacts.solid_b.tolist()) == ([crate.index], [floor.index])
    assert impacts.time[0] == approx(speed / G, abs=0.003) and impacts.point[0] == approx((1, 2, 0), abs=0.002)
    assert impacts.speed[0] == approx(speed, rel=0.02)
    assert impacts.impulse[0] == approx(crate.mass * speed * (1 + elastic), rel=0.05)


def test_resting_rolling_and_sliding_are_no_impacts(world):
    world.add_floor()
    for level in range(4):
        world.add_cube(0.5, (0, 0, 0.25 + level / 2))
    world.add_ball(0.2, (2, 0, 0.2), velocity=(3, 0, 0))
    world.add_cube(0.5, (0, 2, 0.25), velocity=(3, 0, 0), friction=0.2)
    world.tracing = True
    world.play(2)
    assert len(world.take_impacts().time) == 0


def test_waypoints_enclose_every_bounce_within_a_frame(space):
    for side in (-1, 1):
        space.fix(Box((0.1, 1, 1)), position=(0.5 * side, 0, 0))
    space.add_ball(0.1, (0, 0, 0), velocity=(50, 0, 0), elastic=1)
    space.tracing = True
    space.step(1 / FPS)
    waypoints = space.take_waypoints()
    assert np.count_nonzero(np.diff(np.sign(waypoints.velocity[:, 0]))) == 3
    assert waypoints.position[:, 0] == approx(0.3 - abs((50 * waypoints.time + 0.3) % 1.2 - 0.6), abs=0.002)
    assert len(space.take_waypoints().time) == 0


def test_a_crate_keeps_its_place_on_a_lift_that_eases_in_and_out(world):
    lift = world.fix(Box((2, 2, 0.5)), position=(0, 0, -0.5), motion=Motion.SEMISTATIC)
    crate = world.add_cube(1, (0, 0, 0.5))
    for share in np.minimum(np.arange(1, 61) / 48, 1):
        goal = np.array((2, 0, 3)) * share * share * (3 - 2 * share) - (0, 0, 0.5)
        world.drive([lift.index], [goal], [(0, 0, 0, 1)], 1 / FPS)
        world.step(1 / FPS)
        assert lift.position == approx(goal, abs=1e-6)
        assert crate.position - lift.position == approx((0, 0, 1), abs=0.002)
