"""Gears, pulleys and vehicles, as Connect and Vehicle make them."""

import math

import bpy
import figures
import numpy as np
import pytest
import studio

curve = figures.EXAMPLE["curve"]


def connect(kind, *objects, **options):
    studio.select(*objects)
    bpy.ops.bsde.connect(type=kind, **options)
    return bpy.context.object.bsde_joint


def wheel(radius, x):
    return studio.primitive("cylinder", (x, 0, 0), radius=radius, depth=0.1, rotation=(math.pi / 2, 0, 0))


def spin(obj, frame):
    return obj.bsde.state(frame).angular_velocity[1]


def test_gears_take_their_ratio_from_their_sizes():
    small, large = wheel(0.2, 0), wheel(0.6, 0.8)
    studio.configure(connect("HINGE", small).angular_z, motor="SPEED", motor_speed=6)
    connect("HINGE", large)
    connect("GEAR", small, large)
    assert abs(spin(small, 30)) == pytest.approx(6, rel=1e-3) and spin(large, 30) == pytest.approx(
        -spin(small, 30) / 3, rel=1e-3
    )


def test_a_pinion_drives_a_rack_and_a_screw_sinks_as_it_turns():
    pinion, rack = wheel(0.2, 0), studio.primitive("cube", (0, 0, -0.25), scale=(2, 0.05, 0.05))
    studio.configure(connect("HINGE", pinion).angular_z, motor="SPEED", motor_speed=3)
    connect("SLIDER", rack, axis="X")
    connect("RACK", pinion, rack)
    screw = studio.primitive("cylinder", (5, 0, 0), radius=0.1)
    connect("SCREW", screw).lead = 0.5
    assert rack.bsde.state(30).velocity[0] == pytest.approx(-0.2 * spin(pinion, 30), rel=1e-3)
    state = screw.bsde.state(30)
    assert state.velocity[2] < -1 and state.velocity[2] == pytest.approx(
        0.5 * state.angular_velocity[2] / math.tau, rel=1e-3
    )


def test_a_pulley_joint_is_atwoods_machine_with_a_line():
    light, heavy = studio.cube(mass=2), studio.cube((2, 0, 0), mass=3)
    joint = connect("PULLEY", light, heavy).id_data
    assert [studio.position(x, 25)[2] for x in (light, heavy)] == pytest.approx(
        [studio.G / 10, -studio.G / 10], rel=0.01
    )
    assert studio.corners(joint, 25)[:, 2].min() == pytest.approx(-studio.G / 10, abs=0.03)


def test_a_gear_without_two_axles_is_named_and_nothing_changes(scene):
    small, large = wheel(0.2, 0), wheel(0.6, 0.8)
    connect("HINGE", small)
    with pytest.raises(RuntimeError, match="needs two axles, and 'Cylinder.001' has no hinge"):
        connect("GEAR", small, large)
    assert len(scene.objects) == 3 and not large.keys()


def vehicle(*others, **options):
    body, wheels = figures.EXAMPLE["car"]()
    studio.select(body, *wheels, *others)
    assert bpy.ops.bsde.vehicle(**options) == {"FINISHED"}
    return body


def ground():
    return studio.make_solid(studio.primitive("plane", size=2000), motion="STATIC", friction=1)


@pytest.mark.parametrize("frequency", [1.0, 2.0])
def test_it_stands_as_modelled_and_bobs_at_its_ride_frequency(scene, frequency):
    scene.frame_end, _, body = 97, ground(), vehicle()
    assert studio.position(body, 49) == pytest.approx((0, 0, 0.7), abs=2e-3) and len(scene.objects) == 6
    studio.configure(body.bsde_vehicle, frequency=frequency, damping=0.02, holds=False)
    body.bsde.velocity = (0, 0, -0.3)
    heights = studio.film([body])[:, 0, 2, 3] - 0.7
    spectrum = np.abs(np.fft.rfft(heights, 24 * 100))
    assert spectrum.argmax() / 100 == pytest.approx(frequency, rel=0.05)


def test_it_parks_on_a_slope_and_rolls_without_the_handbrake(scene):
    scene.frame_end, scene.gravity = 240, (0, -studio.G * math.sin(0.35), -studio.G * math.cos(0.35))
    _, body = ground(), vehicle()
    assert np.abs(studio.position(body, 240) - studio.position(body, 72)).max() < 1e-3
    body.bsde_vehicle.holds = False
    assert studio.position(body, 72)[1] < -10


def test_it_drives_over_bumps_at_thirty_metres_a_second(scene):
    scene.frame_end, _ = 120, ground()
    for number in range(8):
        place = (0.8 * (number % 3 - 1), -25 - 13 * number, -0.92)
        studio.make_solid(studio.primitive("cylinder", place, depth=2, rotation=(0, math.pi / 2, 0)), motion="STATIC")
    body = vehicle(throttle=1)
    body.bsde_vehicle.top_speed, body.bsde.velocity = 30, (0, -30, 0)
    poses = studio.film([body])[:, 0]
    assert poses[:, 2, 2].min() > 0.98 and poses[-1, 1, 3] < -140 and 0.71 < poses[:, 2, 3].max() < 1.1
    assert np.abs(poses[:, 0, 3]).max() < 3


def test_keys_drive_steer_and_stop_it_and_its_bake_plays(scene):
    scene.frame_end, _, body = 150, ground(), vehicle()
    own = body.bsde_vehicle
    for name, keys in (
        ("throttle", {1: 0.1, 100: 0.1, 101: 0}),
        ("steering", {24: 0, 30: 0.3}),
        ("brake", {100: 0, 101: 1}),
    ):
        studio.key(own, name, keys)
    state = body.bsde.state(90)
    speed = np.linalg.norm(state.velocity)
    assert speed == pytest.approx(0.1 * own.top_speed, rel=0.05)
    assert state.angular_velocity[2] == pytest.approx(speed * math.tan(0.3) / 2.7, rel=0.1)
    assert np.linalg.norm(body.bsde.state(150).velocity) < 0.01
    played = studio.film(parts := [body, *(each.object for each in own.wheels)])
    bpy.ops.bsde.bake()
    assert np.abs(studio.film(parts) - played).max() < 5e-4 and not scene.bsde.problems()


def test_it_follows_a_curve_and_stops_at_its_end(scene):
    scene.frame_end, _ = 400, ground()
    line = np.array([(8 * (1 - math.cos(y / 10)), -y, 0) for y in np.linspace(0, 80, 400)])
    places = studio.film([vehicle(curve(line))])[:, 0, :2, 3]
    assert np.linalg.norm(places[:, None] - line[:, :2], axis=2).min(axis=1)[:200].max() < 0.6
    assert np.linalg.norm(places[-1] - line[-1, :2]) < 2.5 and np.abs(places[-1] - places[-10]).max() < 0.01


@pytest.mark.parametrize("turn", [1, -1])
def test_it_goes_round_a_circle_the_way_that_it_faces(scene, turn):
    scene.frame_end, _ = 120, ground()
    bpy.ops.curve.primitive_bezier_circle_add(radius=15, location=(15 * turn, 0, 0))
    places = studio.film([vehicle(bpy.context.object)])[:, 0, :2, 3]
    assert np.abs(np.linalg.norm(places - (15 * turn, 0), axis=1) - 15).max() < 1 and places[:, 1].min() < -10


def test_too_few_wheels_are_named():
    studio.select(body := studio.primitive("cube"), wheel(0.3, 2))
    with pytest.raises(RuntimeError, match="'Cube' needs three wheels"):
        bpy.ops.bsde.vehicle()
    assert not body.keys()
