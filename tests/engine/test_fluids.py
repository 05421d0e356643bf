import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from stage import CORNERS, G, Stage, axes, convex_shapes, norm, turn

from bsde_blender.engine import Box, Cylinder, Hull, Motion, Plane, Sphere, TriangleMesh

HONEY = {"density": 1420, "viscosity": 10.0}


def sea(shape=None, world=None, **settings):
    world = world or Stage()
    world.fix(shape or Plane(), **{"fluid": True, **settings})
    return world


def tank():
    block = Hull((CORNERS - (0, 0, 1)) * 10)
    return TriangleMesh(block.vertices, block.triangles)


POOLS = {
    "plane": Plane,
    "tilted plane": lambda: Plane((0.2, 0, 1)),
    "box": lambda: Box((10, 10, 10), center=(0, 0, -10)),
    "cylinder": lambda: Cylinder(10, 20, center=(0, 0, -10)),
    "mesh": tank,
}


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize(("density", "scale"), [(500, 1.0), (120, 0.05), (850, 3.0)])
def test_a_plank_rights_itself_and_floats_at_its_draught(density, scale, pool):
    world, half = sea(POOLS[pool]()), np.array((1.0, 0.2, 0.04)) * scale
    plank = world.add(Box(half), position=(0, 0, 0.5 * scale), rotation=turn((1, 0.2, 0), 70), density=density)
    world.play(10 + 4 * scale)
    assert abs(axes(plank)[2, 2]) == approx(1, abs=1e-4)
    assert half[2] - plank.position[2] == approx(2 * half[2] * density / 1000, rel=0.02)


@pytest.mark.parametrize("density", [60, 300, 800])
def test_a_ball_floats_at_the_depth_of_its_cap(density):
    world = sea()
    ball = world.add_ball(0.3, (0, 0, 1), density=density)
    world.play(10)
    draught = brentq(lambda h: h * h * (0.9 - h) / (4 * 0.3**3) - density / 1000, 0, 0.6)
    assert 0.3 - ball.position[2] == approx(draught, rel=0.02)
    assert not ball.awake


@pytest.mark.parametrize("kind", ["sphere", "box", "capsule", "cylinder", "hull"])
def test_lift_is_the_weight_of_the_fluid_that_is_truly_displaced(kind):
    """Half of a symmetric solid is in the side of a block of water."""
    for x, share in ((-5.0, 1.0), (0.0, 0.5)):
        world = sea(Box((10, 10, 10), center=(-10, 0, 0)))
        solid = world.add(convex_shapes(0.4)[kind], position=(x, 0, 0), density=3000)
        joint = world.add_joint("FIXED", solid)
        world.play(1)
        assert solid.mass * G - joint.force[2] == approx(share * solid.volume * 1000 * G, rel=0.005)


def test_a_buoy_pulls_on_its_rope_with_all_of_its_lift():
    world = sea()
    buoy = world.add_ball(0.2, (0, 0, -2), density=5)
    rope = world.add_joint("ROPE", buoy, anchor=(0, 0, -4))
    world.play(3)
    assert -rope.force[2] == approx(buoy.volume * 995 * G, rel=0.01)


@pytest.mark.parametrize(("radius", "density", "fluid"), [(0.002, 7800, HONEY), (5e-5, 1200, {}), (0.005, 500, HONEY)])
def test_a_small_sphere_moves_at_stokes_speed(radius, density, fluid):
    world = sea(**fluid)
    ball = world.add_ball(radius, (0, 0, -1), density=density)
    world.play(2)
    expected = 2 / 9 * (fluid.get("density", 1000) - density) * G * radius**2 / fluid.get("viscosity", 0.001)
    assert ball.velocity[2] == approx(expected, rel=0.02)


def test_a_plate_sinks_slower_flat_than_edgewise_at_the_speeds_of_its_frontal_area():
    speeds = []
    for half in ((0.5, 0.5, 0.05), (0.05, 0.5, 0.5)):
        world = sea()
        plate = world.add(Box(half), position=(0, 0, -2), density=2000, nospin=True)
        world.play(6)
        speeds.append(-plate.velocity[2])
    assert speeds == approx([math.sqrt(2 * 0.1 * G), math.sqrt(2 * 1.0 * G)], rel=0.02)


@pytest.mark.parametrize("edge", [0.03, 0.5, 4.0])
@pytest.mark.parametrize("kind", ["sphere", "box", "capsule", "cylinder", "hull"])
def test_a_dropped_float_settles_within_ten_seconds(kind, edge):
    world = sea()
    solid = world.add(convex_shapes(edge / 2)[kind], position=(0, 0, 1.5 * edge), density=150)
    world.play(10)
    assert np.ptp([solid.position[2] for _ in world.frames(3)]) < 0.01 * edge


def test_a_beach_ball_from_the_deep_rises_at_its_terminal_speed_and_settles():
    world = sea()
    ball = world.add_ball(0.2, (0, 0, -3), density=3)
    terminal = math.sqrt(8 / 3 * 0.2 * G / 0.5)
    rising = [(ball.velocity[2], ball.position[2]) for _ in world.frames(10)]
    assert max(speed for speed, _ in rising) == approx(terminal, rel=0.05)
    assert max(height for _, height in rising) < 0.2 + terminal**2 / (2 * G)
    assert not ball.awake
    assert ball.position[2] == approx(0.2 - 0.0128, abs=0.002)


def test_a_feather_in_honey_creeps_up_calmly():
    world = sea(**HONEY)
    feather = world.add(Box((0.05, 0.01, 0.0002)), position=(0, 0, -0.02), rotation=turn((1, 1, 0), 30), density=20)
    feather.configure(velocity=(3, 0, 0), angular_velocity=(50, 20, 0))
    world.play(0.5)
    heights = [feather.position[2] for _ in world.frames(5)]
    assert norm(feather.velocity) < 0.01
    assert norm(feather.angular_velocity) < 0.1
    assert np.diff(heights).min() > 0


@pytest.mark.parametrize("how", [{"current": (1, 0, 0)}, {"velocity": (1, 0, 0), "motion": Motion.SEMISTATIC}])
def test_a_float_drifts_with_a_current_or_a_moving_fluid(how):
    world = sea(Box((50, 50, 5), center=(0, 0, -5)), **how)
    crate = world.add(Box((0.3, 0.3, 0.1)), density=500)
    world.play(10)
    assert crate.velocity == approx((1, 0, 0), abs=0.01)


def test_a_rising_tide_wakes_and_lifts_a_stranded_crate():
    world = Stage()
    world.add_floor()
    crate = world.add(Box((0.3, 0.3, 0.1)), position=(0, 0, 0.1), density=500)
    tide = world.fix(Plane(), position=(0, 0, -0.5), fluid=True, motion=Motion.SEMISTATIC)
    world.play(2)
    assert not crate.awake
    tide.velocity = (0, 0, 0.25)
    world.play(6)
    assert crate.position[2] == approx(1, abs=0.005)


def test_the_level_is_measured_against_gravity():
    world = sea(Sphere(30), Stage(gravity=(-G, 0, 0)), position=(-30, 0, 0))
    crate = world.add(Box((0.1, 0.3, 0.3)), position=(1, 0, 0), density=500, nospin=True)
    world.play(5)
    assert crate.position[0] == approx(0, abs=0.25)  # a round fluid has facets
    assert abs(crate.velocity[0]) < 0.01


@pytest.mark.parametrize("copies", [2, 3])
def test_overlapping_pools_lift_once(copies):
    world = Stage()
    for index in range(copies):
        world.fix(Box((3, 3, 2)), position=(index / 2, 0, -2), fluid=True)
    raft = world.add(Box((0.5, 0.5, 0.1)), position=(-2, 0, 0.2), density=700)
    world.play(6)
    assert raft.position.z == approx(0.1 - 0.2 * 0.7, abs=0.002) and abs(raft.euler.y) < 0.005


def test_a_raft_floats_between_oil_and_the_water_that_it_overlaps():
    world = Stage()
    world.fix(Box((3, 3, 2)), position=(0, 0, -1), fluid=True, density=800)
    world.fix(Box((3, 3, 2)), position=(0, 0, -2), fluid=True, density=1000)
    raft = world.add(Box((0.5, 0.5, 0.1)), position=(0, 0, 0.2), density=950)
    world.play(15)
    assert raft.position.z == approx(0.1 - 0.2 * 0.75, abs=0.003)
