"""Joints, against what mechanics predicts."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, configure, cube, joint, position

ABOUT_Y = (-math.pi / 2, 0, 0)  # turns a joint's Z to the world's Y


def angle_about_y(obj, frame):
    axis = studio.matrix(obj, frame)[:3, 0]
    return math.atan2(-axis[2], axis[0])


@pytest.mark.parametrize("kind", ["BALL", "HINGE", "UNIVERSAL", "ROD", "ROPE"])
def test_a_pendulum_keeps_its_period_and_its_swing_in_playback_and_in_a_bake(scene, kind):
    scene.frame_end, swing = 241, 0.1
    bob = ball((2 * math.sin(swing), 0, -2 * math.cos(swing)))
    joint(kind, bob, rotation=ABOUT_Y if kind == "HINGE" else (0, 0, 0))
    x = studio.film([bob])[:, 0, 0, 3]
    rising = np.flatnonzero((x[:-1] < 0) & (x[1:] >= 0))
    period = np.diff(rising - x[rising] / (x[rising + 1] - x[rising])).mean() / 24
    length = 2 if kind in ("ROD", "ROPE") else 2 + 0.4 * 0.5**2 / 2  # a bob that turns too swings slower
    assert period == approx(math.tau * math.sqrt(length / G) * (1 + swing**2 / 16), rel=0.005)
    assert np.abs(x[-40:]).max() > 0.95 * x[0]
    bpy.ops.bsde.bake()
    assert studio.film([bob])[:, 0, 0, 3] == approx(x, abs=2e-4)


def test_a_slider_runs_down_its_axis_to_its_limit():
    box = cube()
    rail = joint("SLIDER", box, rotation=(0, math.pi / 3, 0))
    configure(rail.bsde_joint.linear_z, use_limits=True, lower=-3, upper=0)
    axis = np.array((math.sin(math.pi / 3), 0, 0.5))
    assert position(box, 25) == approx(-axis * G / 4, abs=0.01)
    assert position(box, 49) == approx(-axis * 3, abs=0.01)


def test_a_motor_turns_in_simulated_time_and_goes_to_a_target(scene):
    scene.bsde.time_scale = 0.5
    wheel = cube()
    motor = joint("HINGE", wheel, rotation=ABOUT_Y).bsde_joint.angular_z
    configure(motor, motor="SPEED", motor_speed=2)
    assert angle_about_y(wheel, 25) == approx(1, abs=0.02)
    configure(motor, motor="POSITION", motor_target=-0.7)
    assert angle_about_y(wheel, 49) == approx(-0.7, abs=0.002)


@pytest.mark.parametrize("metres", [1, 0.1])
def test_a_motors_strength_is_in_newton_metres_at_any_unit_scale(scene, metres):
    scene.unit_settings.scale_length = metres
    wheel, inertia = cube(), 1000 * metres**5 / 6
    configure(joint("HINGE", wheel).bsde_joint.angular_z, motor="SPEED", motor_speed=50, motor_force=3 * inertia)
    assert wheel.bsde.state(25).angular_velocity == approx((0, 0, 3), abs=0.03)


@pytest.mark.parametrize("kind", ["SPRING", "SLIDER", "GENERIC"])
def test_a_spring_sags_by_gravity_over_its_angular_frequency_squared(kind):
    weight = ball((0, 0, -2))
    spring = joint(kind, weight).bsde_joint.linear_z
    configure(spring, locked=False, use_spring=True, spring_frequency=1.5, spring_damping=1)
    assert position(weight, 49) == approx((0, 0, -2 - G / (3 * math.pi) ** 2), abs=0.002)


def test_a_rope_tied_to_a_corner_hangs_the_box_from_there_at_its_length(scene):
    box = cube((0, 0, -1))
    joint("ROPE", box, length=2, end=studio.empty((0, 0, -0.5)))
    assert position(box, 49) == approx((0, 0, -2.5), abs=0.005)


def test_a_ball_joint_stays_in_its_cone():
    bob = ball((0, 0, -2), velocity=(4, 0, 0))
    joint("BALL", bob, use_cone=True, cone_angle=0.3)
    assert studio.film([bob])[:, 0, 0, 3].max() == approx(2 * math.sin(0.3), abs=0.02)


@pytest.mark.parametrize(("collide", "height"), [(False, -0.5), (True, 0.5)])
def test_joined_solids_collide_only_when_asked(collide, height):
    box = cube((0, 0, 1))
    rail = joint("SLIDER", box, studio.floor(), collide=collide)
    configure(rail.bsde_joint.linear_z, use_limits=True, lower=-1.5)
    assert position(box, 49)[2] == approx(height, abs=0.01)


@pytest.mark.parametrize("metres", [1, 0.1])
@pytest.mark.parametrize(("strength", "holds"), [(1.1, True), (0.9, False)])
def test_a_joint_breaks_just_past_its_strength_and_a_bake_remembers_when(scene, strength, holds, metres):
    scene.unit_settings.scale_length = metres
    box = cube()
    weld = joint("FIXED", box, use_breaking=True, break_force=strength * 1000 * metres**3 * G * metres)
    assert position(box, 25)[2] == approx(0 if holds else -G / 2, abs=0.1)
    bpy.ops.bsde.bake()
    assert weld.bsde_joint.broken_frame() == (None if holds else approx(1.4, abs=0.5))


def test_a_solid_follows_the_animated_one_that_it_is_fixed_to():
    hand, tool = cube(motion="SEMISTATIC"), cube((0, 2, 0))
    studio.key(hand, "location", {1: (0, 0, 0), 25: (3, 0, 1)})
    joint("FIXED", tool, hand)
    assert position(tool, 40) == approx((3, 2, 1), abs=0.005)


def test_moving_or_editing_a_joint_gives_a_new_result_and_renaming_does_not():
    bob = ball((0, 0, -1))
    hook = joint("ROPE", bob, length=2)
    assert position(bob, 49)[2] == approx(-2, abs=0.005)
    hook.location.z = 0.5
    assert position(bob, 49)[2] == approx(-1.5, abs=0.005)
    cache, hook.name = studio.simulation().recording, "Another"
    assert studio.simulation().recording is cache
    hook.bsde_joint.enabled = False
    assert position(bob, 25)[2] == approx(-1 - G / 2, abs=0.03)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda link, other: bpy.data.objects.remove(other), "Solid B was deleted"),
        (lambda link, other: other.users_collection[0].objects.unlink(other), "not in this scene"),
        (lambda link, other: setattr(other.bsde, "enabled", False), "not a solid"),
        (lambda link, other: setattr(link, "solid_b", link.solid_a), "to itself"),
        (lambda link, other: configure(link, solid_a=None, solid_b=None), "no solid"),
    ],
)
def test_a_joint_that_cannot_work_is_named_and_the_rest_goes_on(spoil, cause):
    box, post = cube(), cube((3, 0, 0), motion="STATIC")
    weld = joint("FIXED", box, post)
    assert position(box, 25)[2] == approx(0, abs=0.005)
    spoil(weld.bsde_joint, post)
    assert position(box, 25)[2] == approx(-G / 2, abs=0.03)
    (problem,) = studio.problems()
    assert repr(weld.name) in problem and cause in problem


@pytest.mark.parametrize("active", [0, 2])
def test_connect_makes_a_chain_from_the_start_poses_even_in_mid_shot(scene, active):
    links = [cube((1.2 * number, 0, 0)) for number in (0, 3, 1, 4, 2)]
    links[0].bsde.motion = "STATIC"
    studio.go_to(20)
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = links[active]
    bpy.ops.bsde.connect(type="BALL", pattern="CHAIN")
    joints = bpy.context.selected_objects
    assert sorted(position(each, 1)[0] for each in joints) == approx([0.6, 1.8, 3.0, 4.2])
    assert len({each.bsde_joint.id for each in joints}) == 4
    ends = studio.film([links[3]])[:, 0, :3, 3]
    assert np.linalg.norm(ends - (0.6, 0, 0), axis=1).max() < 4.21 and ends[:, 2].min() < -3.5


def test_connect_joins_each_to_the_active_one_and_a_single_object_to_the_world():
    spokes = [studio.primitive("cube", (x, 0, 0), size=1) for x in (-2, 2)]
    hub = studio.primitive("cube", size=1)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.bsde.connect(type="FIXED")
    assert {each.bsde_joint.solid_b for each in bpy.context.selected_objects} == {hub}
    studio.module("operators.solids").select_only(bpy.context, [hub])
    bpy.ops.bsde.connect(type="HINGE", axis="Z")
    configure(bpy.context.object.bsde_joint.angular_z, motor="POSITION", motor_target=math.pi / 2)
    assert position(spokes[1], 49) == approx((0, 2, 0), abs=0.01)


@pytest.mark.parametrize("metres", [1, 0.1])
def test_a_stiffness_is_in_newtons_per_metre_and_its_sag_is_shown(scene, metres):
    scene.unit_settings.scale_length = metres
    weight, mass = cube(), 1000 * metres**3
    rail = joint("SLIDER", weight)
    configure(rail.bsde_joint.linear_z, use_spring=True, spring_mode="STIFFNESS", spring_damping=1)
    rail.bsde_joint.linear_z.spring_stiffness = 100 * mass
    assert position(weight, 60)[2] == approx(-G / 100, rel=0.01)
    shown = studio.module("scene.reports.springs").sag_of(studio.simulation(), rail, "linear_z")
    assert shown == approx(G / 100, rel=0.01)


def test_a_pendant_on_a_runner_starts_with_its_speed_and_hangs_still():
    runner, pendant = cube(motion="SEMISTATIC"), ball((0, 0, -2))
    studio.key_steadily(runner, "location", {1: (0, 0, 0), 49: (12, 0, 0)})
    joint("BALL", pendant, runner)
    places = studio.film([runner, pendant], range(1, 45))[..., :3, 3]
    assert np.abs(places[:, 1] - places[:, 0] - (0, 0, -2)).max() < 0.002


def test_a_child_of_a_turning_parent_leaves_along_the_tangent_unless_it_has_a_velocity():
    arm, child, thrown = studio.empty(), cube((2, 0, 0), nogravity=True), cube((-2, 0, 0), velocity=(0, 0, 1))
    studio.key_steadily(arm, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 1.5)})
    child.parent = thrown.parent = arm
    assert position(child, 25) == approx((2, 3, 0), abs=0.02)
    assert child.bsde.state(25).angular_velocity == approx((0, 0, 1.5), abs=0.01)
    assert position(thrown, 25) == approx((-2, 0, 1 - G / 2), abs=0.03)
