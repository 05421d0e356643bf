"""From animation to physics and back."""

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, film, floor, key, key_steadily, matrix, position


def carried(**settings):
    """Keyed to travel at 3 m/s along X and turn at 2 rad/s about Z."""
    box = cube((0, 0, 10), **settings)
    key_steadily(box, "location", {1: (0, 0, 10), 49: (6, 0, 10)})
    key_steadily(box, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, 4)})
    return box


def assert_flies_on(box, released, frame=37, kick=0):
    time = (frame - released) / 24
    assert position(box, released) == approx(((released - 1) / 8, 0, 10), abs=1e-4)
    assert position(box, frame) == approx(((frame - 1) / 8, kick * time, 10 - G * time**2 / 2), abs=0.01)
    assert box.matrix_world.to_euler().z == approx((frame - 1) / 12, abs=0.01)


def test_a_solid_that_keys_release_keeps_its_velocity_and_spin():
    box = carried()
    key(box.bsde, "motion", {1: "SEMISTATIC", 13: "DYNAMIC"})
    key_steadily(box, "location", {13: (1.5, 0, 10), 49: (-20, 5, 10)})  # Later keys no longer count.
    assert position(box, 7.5) == approx((6.5 / 8, 0, 10), abs=1e-4)
    assert_flies_on(box, 13)


def test_a_solid_follows_its_keys_while_it_waits_for_a_frame_and_then_gains_its_starting_velocity():
    box = carried(wait="FRAME", wait_frame=13, velocity=(0, 2, 0))
    assert_flies_on(box, 13, kick=2)
    box.bsde.wait_frame = 25
    assert_flies_on(box, 25, kick=2)
    box.bsde.wait_frame = -5
    assert position(box, 25) == approx((0, 2, 10 - G / 2), abs=0.01)


def test_a_solid_goes_back_to_its_animation_and_is_released_again():
    box = carried(velocity=(0, 1, 0))
    key(box.bsde, "motion", {1: "SEMISTATIC", 5: "DYNAMIC", 20: "SEMISTATIC", 25: "DYNAMIC"})
    assert position(box, 19)[2] == approx(10 - G * (14 / 24) ** 2 / 2, abs=0.01)
    for frame in (20, 22.5):
        assert position(box, frame) == approx(((frame - 1) / 8, 0, 10), abs=1e-4)
    assert_flies_on(box, 25)  # The starting velocity was spent the first time.


def test_going_back_bats_nothing_away():
    floor()
    box, bystander = cube((0, 0, 0.5)), ball((3, 0, 0.5))
    key_steadily(box, "location", {1: (0, 0, 0.5), 10: (6, 0, 0.5)})
    key(box.bsde, "motion", {1: "DYNAMIC", 20: "SEMISTATIC"})
    assert position(box, 20) == approx((6, 0, 0.5), abs=1e-4)
    assert position(bystander, 49) == approx((3, 0, 0.5), abs=0.01)


def test_static_freezes_a_solid_where_it_is():
    box = cube((0, 0, 10))
    key(box.bsde, "motion", {1: "DYNAMIC", 13: "STATIC", 25: "DYNAMIC"})
    assert film([box], (13, 25, 37))[:, 0, 2, 3] == approx((10 - G / 8, 10 - G / 8, 10 - G / 4), abs=0.01)


def test_a_launched_semistatic_solid_coasts_until_it_is_dynamic():
    box = cube((0, 0, 10), velocity=(3, 0, 0))
    key(box.bsde, "motion", {1: "SEMISTATIC", 13: "DYNAMIC"})
    assert position(box, 37) == approx((4.5, 0, 10 - G / 2), abs=0.01)


def test_keyed_motion_bakes_as_it_plays_and_clears_to_the_artists_keys():
    floor()
    box = carried()
    key(box.bsde, "motion", {1: "SEMISTATIC", 9: "DYNAMIC", 30: "SEMISTATIC", 40: "DYNAMIC"})
    action, played = box.animation_data.action, film([box])
    bpy.ops.bsde.bake()
    assert film([box]) == approx(played, abs=1e-3)
    bpy.ops.bsde.clear_bake()
    assert box.animation_data.action == action and film([box], range(49, 0, -1))[::-1] == approx(played, abs=1e-5)


def test_a_driver_can_switch_the_motion():
    box = carried()
    box.driver_add("bsde.motion").driver.expression = "frame < 13"
    assert_flies_on(box, 13)


def test_a_joint_holds_a_solid_once_it_is_released():
    bob = ball((2, 0, 5), wait="FRAME", wait_frame=10)
    studio.joint("ROD", bob, location=(0, 0, 5))
    assert position(bob, 10) == approx((2, 0, 5))
    assert position(bob, 28)[2] < 3.5 and np.linalg.norm(position(bob, 28) - (0, 0, 5)) == approx(2, abs=0.01)


def test_a_trigger_releases_what_waits_for_it():
    gate = cube((5, 0, 0), motion="STATIC", nonsolid=True)
    ball((5, 0, 1 + G * (11.5 / 24) ** 2 / 2))  # It arrives on frame 12.5.
    assert_flies_on(carried(wait="TRIGGER", wait_trigger=gate), 13)


def test_a_missing_trigger_is_named():
    box = cube((0, 0, 3), wait="TRIGGER")
    assert studio.problems() == ["'Cube' waits for ever: it has no trigger"]
    assert position(box, 30) == approx((0, 0, 3))


@pytest.mark.parametrize("kick", [0, 3])
def test_a_solid_hangs_in_the_air_until_it_is_hit(kick):
    target = cube((0, 0, 5), wait="HIT", velocity=(0, kick, 0))
    ball((-4, 0, 5), velocity=(6, 0, 0), nogravity=True)
    assert position(target, 12) == approx((0, 0, 5))
    x, y, z = position(target, 37)
    assert x > 1 and z < 1 and y == approx(kick, abs=0.25)


def test_a_solid_follows_its_keys_more_closely_the_higher_the_setting():
    misses = []
    for follow in (0.1, 0.5, 1):
        box = carried(follow=follow, collides=False)
        misses.append(np.linalg.norm(position(box, 25) - (3, 0, 10)))
    assert misses[0] > misses[1] > misses[2] and misses[2] < 0.01


def test_a_follower_is_stopped_by_a_wall():
    wall = cube((3, 0, 10), motion="STATIC")
    wall.scale = (1, 20, 20)
    assert position(carried(follow=0.5), 49)[0] < 2.05


def test_keying_follow_to_zero_lets_go():
    box = carried()
    key_steadily(box.bsde, "follow", {1: 1, 12.9: 1, 13: 0})
    assert matrix(box, 37)[:3, 3] == approx((4.5, 0, 10 - G / 2), abs=0.1)


def test_the_centre_of_mass_can_be_put_at_the_origin():
    box = cube(balance_at_origin=True)
    for vertex in box.data.vertices:
        vertex.co.z += 0.4
    assert box.bsde.state(1).center_of_mass == approx((0, 0, 0))
    box.bsde.balance_at_origin = False
    assert box.bsde.state(1).center_of_mass == approx((0, 0, 0.4), abs=1e-6)


def test_an_animated_solid_that_is_its_own_trigger_is_let_go_when_it_touches_something():
    cube((2.45, 0, 10), motion="STATIC", nonsolid=True)
    box = cube((0, 0, 10), wait="TRIGGER")
    key_steadily(box, "location", {1: (0, 0, 10), 49: (6, 0, 10)})
    box.bsde.wait_trigger = box
    assert position(box, 37) == approx((4.5, 0, 10 - G / 2), abs=0.01)


def test_the_panel_gives_a_collider_its_surface_values_but_not_one_that_is_dynamic_on_other_frames():
    settings, window = cube(friction=0.2).bsde, bpy.context.window_manager.windows[0]
    with bpy.context.temp_override(window=window, area=next(a for a in window.screen.areas if a.type == "PROPERTIES")):
        settings.motion = "SEMISTATIC"
        assert (settings.elastic, settings.friction) == approx((1, 0.2))
        key(settings, "motion", {1: "SEMISTATIC", 10: "DYNAMIC", 20: "SEMISTATIC"})
        assert (settings.elastic, settings.friction) == approx((0.3, 0.2))


def test_a_solid_that_is_swung_round_leaves_along_the_tangent():
    arm, stone = studio.empty(), ball((2, 0, 0), wait="FRAME", wait_frame=13, nogravity=True)
    stone.parent = arm
    key_steadily(arm, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, 4 * np.pi)})
    assert stone.bsde.state(20).velocity == approx((0, -4 * np.pi, 0), abs=0.4)  # A chord would be off by 1.6.
