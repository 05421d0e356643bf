"""Gears, racks, screws and pulleys; cones that are off centre or elliptical; muscles."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from stage import FPS, G, Stage, axes, norm, turn

from bsde_blender.engine import Box, Capsule, Cylinder, Motion

Z = (0, 0, 1)


def add_wheel(world, radius, position, carrier=None, axis=Z, **joint):
    rotation = Rotation.align_vectors([axis], [Z])[0].as_quat()
    wheel = world.add(Cylinder(radius, 0.05), position=position, rotation=rotation, collides=False)
    # Limits make it count whole turns.
    return wheel, world.add_joint("HINGE", wheel, carrier, anchor=position, axis=axis, limits=(-1e5, 1e5), **joint)


def inertia_of(wheel):
    return wheel.inertia[2, 2]


@pytest.mark.parametrize("ratio", [None, 2.7, -0.4, 40])
def test_gears_hold_their_ratio_for_100_turns_against_a_brake(ratio):
    world = Stage()
    driver, first = add_wheel(world, 0.1, (0, 0, 0), motor_speed=20 * math.tau)
    driven, second = add_wheel(world, 0.3, (0.4, 0, 0), motor_force=500)
    world.add_joint("GEAR", driver, driven, ratio=ratio)
    for _ in world.frames(5):
        assert first.position / (ratio or 3) + second.position == approx(0, abs=1e-3)
    assert first.position == approx(100 * math.tau, rel=1e-3) and not world.troubles


@pytest.mark.parametrize("side", [0, 1])
def test_a_torque_on_either_gear_turns_the_inertia_of_both(side):
    world = Stage()
    wheels = add_wheel(world, 0.1, (0, 0, 0))[0], add_wheel(world, 0.3, (0.4, 0, 0))[0]
    world.add_joint("GEAR", *wheels)
    wheels[side].torque = (0, 0, 0.5)
    world.play(1)
    felt = inertia_of(wheels[side]) + inertia_of(wheels[1 - side]) * (9 if side else 1 / 9)
    assert wheels[side].angular_velocity.z == approx(0.5 / felt, rel=1e-3)


def test_bevel_gears_move_alike_where_they_meet():
    world = Stage()
    flat, _ = add_wheel(world, 0.2, (0, 0, 0), motor_speed=3)
    upright, _ = add_wheel(world, 0.1, (0.2, 0, 0.1), axis=(-1, 0, 0))
    world.add_joint("GEAR", flat, upright)
    world.play(0.5)
    assert np.cross(upright.angular_velocity, (0, 0, -0.1)) == approx((0, 0.6, 0), abs=2e-3)


def test_a_gearbox_that_floats_keeps_its_angular_momentum_and_its_ratio():
    world = Stage(gravity=(0, 0, 0))
    case = world.add(Box((0.3, 0.2, 0.02)), angular_velocity=(1, 2, 0.5), collides=False)
    driver, first = add_wheel(world, 0.1, (-0.2, 0, 0.1), case, motor_speed=15, motor_force=1)
    driven, second = add_wheel(world, 0.2, (0.1, 0, 0.1), case)
    world.add_joint("GEAR", driver, driven)
    momentum = world.angular_momentum()
    world.play(4)
    assert first.position > 40 and first.position == approx(-2 * second.position, rel=1e-4)
    assert norm(world.angular_momentum() - momentum) < 0.01 * norm(momentum)


def test_a_planet_rolls_round_its_sun():
    world = Stage()
    arm, _ = add_wheel(world, 0.35, (0, 0, -0.1), motor_speed=1)
    sun, _ = add_wheel(world, 0.2, (0, 0, 0), motor_speed=0)
    planet, _ = add_wheel(world, 0.1, (0.3, 0, 0), arm)
    world.add_joint("GEAR", sun, planet)
    world.play(1)
    assert planet.angular_velocity.z == approx(1 + 0.2 / 0.1, rel=1e-3)  # Willis


def test_a_keyed_gear_drives_and_a_new_ratio_makes_no_jump():
    world = Stage()
    driver, _ = add_wheel(world, 0.1, (0, 0, 0))
    driven, axle = add_wheel(world, 0.2, (0.3, 0, 0))
    driver.configure(motion=Motion.SEMISTATIC, angular_velocity=(0, 0, 4))
    gear = world.add_joint("GEAR", driver, driven)
    world.play(1)
    gear.ratio = 1
    world.play(1)
    assert axle.position == approx(-2 - 4, rel=1e-3)


def test_a_weight_on_a_rack_spins_its_pinion():
    world = Stage()
    pinion, axle = add_wheel(world, 0.2, (0, 0, 0), axis=(0, 1, 0))
    rack = world.add(Box((0.02, 0.02, 1)), position=(0.22, 0, 0))
    world.add_joint("SLIDER", rack, axis=Z)
    world.add_joint("RACK", pinion, rack)
    world.play(1)
    fall = G / 2 * rack.mass / (rack.mass + inertia_of(pinion) / 0.2**2)
    assert -rack.position.z == approx(fall, rel=2e-3) and axle.position * 0.2 == approx(fall, rel=2e-3)


def test_a_screw_lifts_its_load_for_100_turns_and_the_load_turns_it_back():
    world = Stage()
    nut = world.add(Cylinder(0.1, 0.1), density=1e5)
    screw = world.add_joint("SCREW", nut, lead=0.02, motor_speed=25 * math.tau)
    world.play(4)
    assert screw.position == approx(100 * math.tau, rel=1e-3)
    assert nut.position.z == approx(0.02 * screw.position / math.tau, rel=1e-5)
    screw.motor_speed, nut.velocity, nut.angular_velocity = None, (0, 0, 0), (0, 0, 0)
    world.play(1)
    assert -nut.velocity.z == approx(G / (1 + 0.1**2 / 2 * (math.tau / 0.02) ** 2), rel=0.01)


@pytest.mark.parametrize("ratio", [1, 3])
def test_a_pulley_is_atwoods_machine_and_goes_slack(ratio):
    world = Stage()
    a, b = world.add_cube(0.2, (0, 0, 0), mass=5), world.add_cube(0.2, (1, 0, 0), mass=2)
    world.add_joint("PULLEY", a, b, wheel_a=(0, 0, 9), wheel_b=(1, 0, 9), ratio=ratio)
    world.play(1)
    assert a.velocity.z == approx(-G * (5 - 2 / ratio) / (5 + 2 / ratio**2), rel=1e-3)
    assert a.position.z == approx(-ratio * b.position.z, rel=1e-4)
    a.velocity = b.velocity = (0, 0, 5)
    world.play(0.25)
    assert a.velocity.z == approx(5 - G / 4, rel=1e-3) == b.velocity.z


def test_a_gear_needs_two_axles_and_lets_go_with_one():
    world = Stage()
    driver, _ = add_wheel(world, 0.1, (0, 0, 0), motor_speed=5)
    loose = world.add(Cylinder(0.1, 0.05), position=(0.2, 0, 0), name="Loose", nogravity=True)
    with pytest.raises(ValueError, match="two axles, and solid 'Loose' has no hinge"):
        world.add_joint("GEAR", driver, loose)
    assert len(world.joints) == 1
    axle = world.add_joint("HINGE", loose, anchor=(0.2, 0, 0))
    gear = world.add_joint("GEAR", driver, loose)
    world.remove(axle)
    assert gear.broken


@pytest.mark.parametrize("degrees", [0, 30, 90, 200, 270])
def test_an_elliptical_cone_that_is_off_centre_stops_a_limb_on_its_rim(degrees):
    world, middle = Stage(gravity=(0, 0, 0)), Rotation.from_quat(turn((1, 0, 0), 15))
    limb = world.add(Capsule(0.05, 0.4), position=(0, 0, 0.25), angular_damping=8)
    world.add_joint("BALL", limb, anchor=(0, 0, 0), rotation_b=middle.as_quat(), cone_limit=1.0, cone_limit_y=0.3)
    limb.force = 20 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])
    worst = 0
    for _ in world.frames(3):
        x, y, z = middle.inv().apply(axes(limb)[:, 2])
        worst = max(worst, on_rim := math.acos(z) * math.hypot(y / 1.0, x / 0.3) / math.hypot(x, y))
    assert on_rim == approx(1, abs=0.002) and worst < 1.01


def add_arm(world, **muscle):
    arm = world.add(Capsule(0.05, 0.4, rotation=turn((0, 1, 0), 90)), position=(0.25, 0, 0), mass=2)
    return arm, world.add_joint("BALL", arm, anchor=(0, 0, 0), **muscle)


def test_a_muscle_holds_a_weight_as_a_spring_does_and_sleeps():
    world = Stage()
    arm, _ = add_arm(world, muscle_stiffness=100, muscle_damping=8)
    world.play(3)
    assert -arm.position.z / 0.25 == approx(2 * G * 0.25 / 100, rel=0.01) and not arm.awake


def test_a_muscle_follows_a_steady_swing_without_lag_while_both_bodies_fall():
    world = Stage()
    trunk, arm = world.add_cube(0.4, (-0.3, 0, 0)), world.add(Box((0.2, 0.05, 0.05)), position=(0.2, 0, 0))
    joint = world.add_joint("HINGE", arm, trunk, anchor=(0, 0, 0), muscle_stiffness=300, muscle_damping=15)
    for frame in range(1, 25):
        world.drive([arm.index], [(0, 0, 0)], [turn(Z, 3 * frame)], 1 / FPS)
        world.step(1 / FPS)
    assert math.degrees(joint.position) == approx(72, abs=0.1) and trunk.position.z == approx(-G / 2, rel=0.01)


def test_turn_damping_brakes_the_joint_and_not_the_whole():
    world = Stage(gravity=(0, 0, 0))
    a, b = (world.add_ball(0.5, (0, 0, z), angular_velocity=(0, 0, spin)) for z, spin in ((0, 7), (2, 3)))
    world.add_joint("BALL", a, b, turn_damping=inertia_of(a))
    world.play(0.5)
    assert (a.angular_velocity.z, b.angular_velocity.z) == approx((5 + 2 / math.e, 5 - 2 / math.e), rel=2e-3)
