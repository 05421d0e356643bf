import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipk
from stage import G, Stage, axes, norm, turn

from bsde_blender.engine import Axis, Box, Capsule, Cylinder, Motion, Sphere

ALONG_Y = (0, 1, 0)


def crossings(times, values):
    """When the values rise through zero."""
    return [
        times[i] - values[i] * (times[i + 1] - times[i]) / (values[i + 1] - values[i])
        for i in range(len(values) - 1)
        if values[i] < 0 <= values[i + 1]
    ]


def period(world, measure, seconds):
    times, values = zip(*((time, measure()) for time in world.frames(seconds, fps=60)), strict=True)
    return np.diff(crossings(times, values)).mean()


def gap(joint):
    return norm(joint.anchor_a - joint.anchor_b)


@pytest.mark.parametrize("kind", ["HINGE", "BALL", "ROD", "ROPE"])
@pytest.mark.parametrize(("length", "degrees"), [(0.05, 30), (1.0, 5), (1.0, 80), (12.0, 45)])
def test_a_pendulum_keeps_its_period_and_its_swing(kind, length, degrees):
    world, angle = Stage(), math.radians(degrees)
    is_rod = kind in ("HINGE", "BALL")  # a bar hung by its end; otherwise a bob on a massless line
    shape, drop = (
        (Box((length / 100, length / 100, length / 2)), length / 2) if is_rod else (Sphere(length / 50), length)
    )
    solid = world.add(
        shape, position=(drop * math.sin(angle), 0, -drop * math.cos(angle)), rotation=turn(ALONG_Y, -degrees)
    )
    world.add_joint(kind, solid, anchor=(0, 0, 0), axis=ALONG_Y)
    start = world.energy() + solid.mass * G * drop
    exact = 4 * math.sqrt((2 * length / 3 if is_rod else length) / G) * ellipk(math.sin(angle / 2) ** 2)
    assert period(world, lambda: solid.position[0], max(10, 2.2 * exact)) == approx(exact, rel=0.005)
    assert 0.95 < (world.energy() + solid.mass * G * drop) / start < 1.02


def tumbling_pair(kind, **settings):
    world, random = Stage(gravity=(0, 0, 0)), np.random.default_rng(1)
    a = world.add(Box((0.3, 0.2, 0.1)), position=(0.6, 0.1, 0), rotation=random.normal(size=4))
    b = world.add(Box((0.2, 0.4, 0.3)), position=(-0.5, 0, 0.2), rotation=random.normal(size=4))
    joint = world.add_joint(kind, a, b, anchor=(0, 0.2, 0.1), axis=(1, 2, 2), **settings)
    a.configure(velocity=(0.3, 1, -0.5), angular_velocity=(2, -1, 3))
    return world, a, b, joint


@pytest.mark.parametrize("kind", ["BALL", "HINGE", "SLIDER", "UNIVERSAL", "FIXED"])
def test_each_joint_holds_what_it_should_frees_the_rest_and_keeps_momentum(kind):
    world, a, b, joint = tumbling_pair(kind)
    momentum, spin, start = world.momentum(), world.angular_momentum(), axes(b).T @ axes(a)
    world.play(0.25)
    energy, turned = world.energy(), 0.0
    for _ in world.frames(4):
        apart = joint.anchor_a - joint.anchor_b
        assert norm(np.cross(apart, joint.axis_b) if kind == "SLIDER" else apart) < 5e-4
        if kind in ("HINGE", "SLIDER", "FIXED"):
            assert joint.axis_a == approx(joint.axis_b, abs=1e-3)
        if kind == "UNIVERSAL":
            assert np.dot(joint.axis_a, joint.axis_b) == approx(0, abs=1e-3)
        turned = max(turned, norm(axes(b).T @ axes(a) - start))
    assert turned < 2e-3 if kind in ("SLIDER", "FIXED") else turned > 0.5
    assert (abs(joint.position) > 0.1) if kind == "SLIDER" else gap(joint) < 5e-4
    assert world.momentum() == approx(momentum, abs=1e-4 * norm(momentum))
    assert world.angular_momentum() == approx(spin, abs=0.02 * norm(spin))
    assert world.energy() == approx(energy, rel=0.05)


def test_a_universal_joint_turns_its_output_as_hooke_found():
    world, bend = Stage(gravity=(0, 0, 0)), math.radians(30)
    out_axis = (math.sin(bend), 0, math.cos(bend))
    drive = world.add(Capsule(0.1, 0.6), position=(0, 0, -0.6))
    driven = world.add(Capsule(0.1, 0.6), position=0.6 * np.array(out_axis), rotation=turn(ALONG_Y, 30))
    world.add_joint("HINGE", drive, motor_speed=1.0)
    world.add_joint("HINGE", driven, axis=out_axis)
    world.add_joint("UNIVERSAL", driven, drive, anchor=(0, 0, 0), axis_a=ALONG_Y, axis_b=(1, 0, 0))
    world.play(0.5)
    speeds = [norm(driven.angular_velocity) for _ in world.frames(4)]
    assert (min(speeds), max(speeds)) == approx((math.cos(bend), 1 / math.cos(bend)), rel=0.005)


def test_a_flywheel_on_a_thin_shaft_follows_its_motor_without_ringing():
    world = Stage(gravity=(0, 0, 0))
    shaft, wheel = world.add(Cylinder(0.07, 1.2)), world.add(Cylinder(0.62, 0.1), position=(0, 0, 0.6))
    world.add_joint("HINGE", shaft, motor_speed=3.0)
    world.add_joint("FIXED", wheel, shaft)
    world.play(0.4)
    assert [wheel.angular_velocity[2] for _ in world.frames(1)] == approx([3.0] * 24, rel=0.01)


def door(world, **settings):
    """A bar that reaches 1 m from a hinge on the Y axis. Also its inertia about the hinge."""
    bar = world.add(Box((0.5, 0.05, 0.05)), position=(0.5, 0, 0))
    return (
        bar,
        world.add_joint("HINGE", bar, anchor=(0, 0, 0), axis=ALONG_Y, **settings),
        bar.inertia[1, 1] + bar.mass / 4,
    )


def test_a_hinge_stops_at_its_limit_and_bears_the_weight():
    world = Stage()
    bar, hinge, _ = door(world, limits=(-0.2, 0.6))
    assert max(hinge.position for _ in world.frames(3)) < 0.605
    assert hinge.position == approx(0.6, abs=0.002)
    assert hinge.force == approx((0, 0, bar.mass * G), abs=0.01 * bar.mass * G)
    assert hinge.torque[1] == approx(-bar.mass * G * 0.5 * math.cos(0.6), rel=0.01)
    assert not bar.awake


def test_a_limit_can_lie_several_turns_away():
    world = Stage(gravity=(0, 0, 0))
    _, hinge, _ = door(world, limits=(0, 20), motor_speed=10, motor_force=200)
    world.play(3)
    assert hinge.position == approx(20, abs=0.005)


def test_a_motor_speeds_up_as_its_torque_allows_and_then_holds_its_speed():
    world = Stage(gravity=(0, 0, 0))
    bar, _, inertia = door(world, motor_speed=4.0, motor_force=10.0)
    world.play(1)
    assert bar.angular_velocity[1] == approx(10 / inertia, rel=0.01)
    world.play(2)
    assert bar.angular_velocity[1] == approx(4, rel=1e-3)


@pytest.mark.parametrize(("strength", "lifts"), [(1.1, True), (0.9, False)])
def test_a_position_motor_lifts_only_what_its_force_can(strength, lifts):
    world = Stage()
    cube = world.add_cube(0.2, (0, 0, 0))
    slider = world.add_joint("SLIDER", cube, motor_target=0.5, motor_speed=1.0, motor_force=strength * cube.mass * G)
    highest = max(slider.position for _ in world.frames(2))
    assert slider.position == approx(0.5 if lifts else -0.1 * G * 2, rel=0.01)
    assert highest < 0.505


def test_a_weak_position_motor_brakes_in_time():
    world = Stage(gravity=(0, 0, 0))
    _, hinge, _ = door(world, motor_target=-5.0, motor_force=20.0)
    assert min(hinge.position for _ in world.frames(4)) == approx(-5, abs=0.01)
    assert hinge.position == approx(-5, abs=1e-3)


@pytest.mark.parametrize("frequency", [0.5, 2.0, 8.0])
@pytest.mark.parametrize("kind", ["HINGE", "SLIDER", "SPRING", "BALL"])
def test_a_spring_rings_at_its_frequency_and_dies_away_at_its_damping(kind, frequency):
    world = Stage(gravity=(0, 0, 0), sleep=False)
    bar = world.add(Box((0.05, 0.05, 0.5)), position=(0, 0, 0.5))
    axis = ALONG_Y if kind == "HINGE" else (0, 0, 1)
    world.add_joint(kind, bar, anchor=(0, 0, 0), axis=axis, spring_frequency=frequency, spring_damping=0.03)
    way, rest = (0, 0.0) if kind in ("HINGE", "BALL") else (2, 0.5)
    bar.apply_impulse(np.eye(3)[way] * bar.mass * 0.2 * frequency)
    times, values = zip(*((t, bar.position[way] - rest) for t in world.frames(4 / frequency, fps=240)), strict=True)
    assert np.diff(crossings(times, values)).mean() == approx(1 / frequency, rel=0.01)
    first, fourth = (max(part) for part in np.array_split(values, 4)[::3])
    assert fourth / first == approx(math.exp(-3 * math.tau * 0.03), rel=0.03)


def test_a_ball_joint_keeps_within_its_cone_and_twist():
    world, a, b, joint = tumbling_pair("BALL", cone_limit=0.4, limits=(-0.1, 0.3))
    a.torque = (8, -3, 5)
    cones, twists = zip(
        *((math.acos(min(np.dot(joint.axis_a, joint.axis_b), 1)), joint.position) for _ in world.frames(3)), strict=True
    )
    assert max(cones) == approx(0.4, abs=0.01)
    assert -0.11 < min(twists) and max(twists) < 0.31
    assert max(twists) > 0.29 or min(twists) < -0.09


def test_a_rope_hangs_slack_then_holds_and_a_rod_also_props():
    world = Stage()
    on_rope, on_rod = world.add_ball(0.1, (0, 0, 1)), world.add_ball(0.1, (5, 0, 1))
    world.add_joint("ROPE", on_rope, anchor=(0, 0, 0), length=2.0)
    world.add_joint("ROD", on_rod, anchor=(5, 0, 0))
    world.play(0.5)
    assert on_rope.position[2] == approx(1 - G / 8, abs=0.01)
    world.play(2)
    assert (on_rope.position[2], on_rod.position[2]) == approx((-2, 1), abs=1e-3)


@pytest.mark.parametrize("free", range(6))
def test_a_generic_joint_moves_on_its_one_free_axis_only(free):
    world, frame = Stage(gravity=(0, 0, 0)), turn((1, 2, 3), 40)
    ball = world.add_ball(0.3, (0, 0, 0))
    six = [Axis(locked=index != free) for index in range(6)]
    world.add_joint("GENERIC", ball, rotation=frame, axes=six)
    marker = Stage().add_ball(1, (0, 0, 0), rotation=frame)
    ball.configure(velocity=axes(marker) @ (1, 2, 3), angular_velocity=axes(marker) @ (4, 5, 6))
    world.play(2)
    seen = np.concatenate([axes(marker).T @ ball.velocity, axes(marker).T @ ball.angular_velocity])
    assert seen == approx(np.eye(6)[free] * (free + 1), abs=0.01)


def test_a_generic_joint_mixes_limits_and_springs():
    world = Stage(gravity=(3, -2, -G))
    cube, held = world.add_cube(0.2, (0, 0, 0)), Axis(locked=True)
    sprung = Axis(spring_frequency=2.0, spring_damping=1.0)
    world.add_joint("GENERIC", cube, axes=[Axis(limits=(-1, 0.25)), held, sprung, held, held, held])
    world.play(3)
    assert cube.position == approx((0.25, 0, -G / (4 * math.pi) ** 2), abs=1e-3)


@pytest.mark.parametrize(("strength", "breaks"), [(1.1, False), (0.9, True)])
@pytest.mark.parametrize("by", ["break_force", "break_torque"])
def test_a_joint_breaks_just_past_its_strength(by, strength, breaks):
    world = Stage()
    bar = world.add(Box((0.5, 0.05, 0.05)), position=(0.5, 0, 0))
    load = bar.mass * G * (1 if by == "break_force" else 0.5)
    joint = world.add_joint("FIXED", bar, anchor=(0, 0, 0), **{by: strength * load})
    world.play(1)
    assert joint.broken == breaks
    assert bar.position[2] == approx(-G / 2 if breaks else 0, abs=0.05 if breaks else 1e-3)


def test_a_weak_joint_takes_little_from_what_breaks_it():
    world = Stage(gravity=(0, 0, 0))
    cube = world.add_cube(0.2, (0, 0, 0), velocity=(10, 0, 0))
    world.add_joint("FIXED", cube, break_force=100.0)
    world.play(0.5)
    assert cube.velocity[0] == approx(10, abs=0.1)


@pytest.mark.parametrize("how", ["asked", "broken", "removed"])
def test_jointed_solids_collide_only_when_asked_or_parted(how):
    world = Stage()
    floor, cube = world.add_floor(), world.add_cube(0.2, (0, 0, 0.1))
    joint = world.add_joint("SLIDER", cube, floor, limits=(-0.05, 0))
    world.play(1)
    assert cube.position[2] == approx(0.05, abs=1e-3)
    if how == "removed":
        world.remove(joint)
    else:
        joint.configure(**{"collide" if how == "asked" else "broken": True})
    world.play(1)
    assert cube.position[2] == approx(0.1, abs=1e-3)


def test_a_solid_follows_the_semistatic_one_that_it_is_fixed_to():
    world = Stage()
    hand = world.add_cube(0.1, (0, 0, 0), motion=Motion.SEMISTATIC, velocity=(1, 0, 0.5), angular_velocity=(0, 0, 2))
    tool = world.add_cube(0.02, (0.5, 0, 0))
    world.add_joint("FIXED", hand, tool)
    for time in world.frames(2):
        expected = (time + 0.5 * math.cos(2 * time), 0.5 * math.sin(2 * time), 0.5 * time)
        assert tool.position == approx(expected, abs=2e-3)


def chain(world, links, length, ratio):
    """Level, from the origin along X, with a ball on its end."""
    link = Capsule(length / 8, length * 0.75, rotation=turn(ALONG_Y, 90))
    solids = [world.add(link, position=((index + 0.5) * length, 0, 0)) for index in range(links)]
    solids.append(world.add_ball(2 * length, ((links + 2) * length, 0, 0), mass=ratio * solids[0].mass))
    pairs = zip(solids, [None, *solids], strict=False)
    return solids[-1], [world.add_joint("BALL", a, b, anchor=(i * length, 0, 0)) for i, (a, b) in enumerate(pairs)]


@pytest.mark.parametrize(("links", "length"), [(20, 0.03), (20, 0.25), (20, 1.0), (7, 0.1), (40, 0.2)])
def test_a_wrecking_ball_hardly_stretches_its_chain_and_reaches_the_far_side(links, length):
    world, reach = Stage(), (links + 2) * length
    ball, joints = chain(world, links, length, 500)
    stretch, height = 0.0, -reach
    for _ in world.frames(4.2 * math.sqrt(reach / G), fps=60):
        stretch = max(stretch, sum(map(gap, joints)) / (links * length))
        height = max(height, ball.position[2]) if ball.position[0] < 0 else height
    assert stretch < 0.005
    assert -0.03 * reach < height < 0.01 * reach


def test_a_net_gives_the_same_bits_on_any_number_of_threads():
    def hung(threads):
        world = Stage(threads=threads)
        knots = [[world.add_ball(0.2, (x / 2, y / 2, 0)) for y in range(20)] for x in range(20)]
        for x, row in enumerate(knots):
            for y, knot in enumerate(row):
                world.add_joint("BALL", knot, knots[x - 1][y] if x else None)
                if y:
                    world.add_joint("HINGE" if y % 5 == 0 else "BALL", knot, row[y - 1], axis=(1, 0, 0))
        world.play(1.5)
        assert max(map(gap, world.joints)) < 0.02
        return world.states().position.tobytes()

    assert hung(1) == hung(2) == hung(5)


def test_removing_a_solid_drops_what_hung_on_it():
    world = Stage()
    hook, ball = world.add_cube(0.1, (0, 0, 0), motion=Motion.STATIC), world.add_ball(0.1, (0, 0, -1))
    joint = world.add_joint("ROD", ball, hook)
    world.play(2)
    assert not ball.awake
    world.remove(hook)
    world.play(0.5)
    assert ball.velocity[2] == approx(-G / 2)
    assert world.joints == []
    with pytest.raises(ValueError, match="removed"):
        joint.length = 2
