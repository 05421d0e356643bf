"""What a joint's spring and friction reckon with, and joints that cannot all hold."""

import math

import numpy as np
import pytest
from pytest import approx
from stage import G, Stage, axes

from bsde_blender.engine import Box, Motion, Trouble

UPRIGHT = (0, 0, 0, 1)


def period_of(world, measure, seconds):
    values = np.array([measure() for _ in world.frames(seconds, 120)])
    values -= (values.max() + values.min()) / 2
    rising = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return np.diff(rising - values[rising] / (values[rising + 1] - values[rising])).mean() / 120


def loaded_slider(**spring):
    """1 kg on the spring, and 99 kg fixed to that."""
    world = Stage()
    pan, load = world.add_cube(0.1, (0, 0, 0)), world.add_cube(0.1, (0, 0, 0.2), density=99_000)
    joint = world.add_joint("SLIDER", pan, None, axis=(0, 0, 1), **spring)
    world.add_joint("FIXED", load, pan)
    return world, pan, joint


@pytest.mark.parametrize(
    ("spring", "hertz"),
    [
        ({"spring_frequency": 2}, 2),
        ({"spring_frequency": 20, "spring_counts_load": False}, 2),
        ({"spring_stiffness": 1e4}, 10 / math.tau),
    ],
)
def test_a_spring_swings_and_sags_as_its_whole_load_asks(spring, hertz):
    world, pan, joint = loaded_slider(spring_damping=0, **spring)
    assert period_of(world, lambda: pan.position.z, 3) == approx(1 / hertz, rel=0.01)
    world, pan, joint = loaded_slider(spring_damping=1, **spring)
    sag = G / (math.tau * hertz) ** 2
    assert abs(joint.sags[2]) == approx(sag, rel=0.01)
    world.play(20)
    assert pan.position.z == approx(-sag, rel=0.02)


def test_a_spring_is_weighed_again_when_its_load_changes():
    world, pan, _ = loaded_slider(spring_frequency=2, spring_damping=1)
    world.play(2)
    world.solids[1].density = 1000
    world.play(3)
    assert pan.position.z == approx(-G / (math.tau * 2) ** 2, rel=0.02)


@pytest.mark.parametrize("kind", ["HINGE", "BALL"])
def test_each_joint_of_a_tail_bends_as_a_rod_of_the_length_beyond_it(kind):
    """A level rod of length l on a spring of ω turns by 3 g / 2 l ω²."""
    world, links, drop = Stage(), [None], 0.0
    for index in range(8):
        links.append(world.add(Box((0.025, 0.002, 0.002)), position=(0.05 * index + 0.025, 0, 0)))
        place = {"anchor": (0.05 * index, 0, 0), "axis": (0, 1, 0) if kind == "HINGE" else (1, 0, 0)}
        world.add_joint(kind, links[-1], links[-2], spring_frequency=10, spring_damping=1, **place)
        beyond = 0.05 * (8 - index)
        drop += 1.5 * G / (beyond * (math.tau * 10) ** 2) * (beyond - 0.025)
    world.play(3)
    assert -links[-1].position.z == approx(drop, rel=0.03)


@pytest.mark.parametrize(("share", "holds"), [(1.1, True), (0.9, False)])
def test_a_ball_joints_friction_holds_an_arm_out_whichever_way_it_points(share, holds):
    world = Stage()
    arm = world.add_cube(0.1, (0.3, 0.4, 0))
    world.add_joint("BALL", arm, None, anchor=(0, 0, 0), axis=(0, 0, 1), motor_force=share * arm.mass * G * 0.5)
    world.play(1)
    assert (arm.position.z > -1e-3) == holds


def test_a_door_swings_on_two_hinges_that_are_slightly_out_of_line():
    world = Stage()
    door = world.add(Box((0.4, 0.02, 1)), position=(0.4, 0, 0), velocity=(0, 0.4, 0), angular_velocity=(0, 0, 1))
    world.add_joint("HINGE", door, None, anchor=(0, 0, 0.8), axis=(0, 0, 1))
    world.add_joint("HINGE", door, None, anchor=(0.003, 0.002, -0.8), axis=(0.01, 0, 1))
    world.play(1)
    assert axes(door)[:, 0] == approx((math.cos(1), math.sin(1), 0), abs=0.01)
    assert not world.troubles


def test_a_chain_that_is_pulled_beyond_its_length_stays_calm_and_is_named():
    world = Stage()
    hand, links = world.add_cube(0.1, (1.1, 0, 0), motion=Motion.SEMISTATIC), []
    for index in range(5):
        links.append(world.add(Box((0.09, 0.02, 0.02)), position=(0.2 * index + 0.1, 0, 0)))
        world.add_joint("BALL", links[-1], links[-2] if index else None, anchor=(0.2 * index, 0, 0))
    world.add_joint("BALL", links[-1], hand, anchor=(1, 0, 0))
    for frame in range(1, 49):
        world.drive([hand.index], [(1.1 + 0.1 * min(frame / 24, 1), 0, 0)], [UPRIGHT], 1 / 24)
        world.step(1 / 24)
    assert set() < set(world.troubles[Trouble.TORN]) <= set(links)
    assert world.farthest_move(1) < 0.001
