"""A bake matches playback, and Clear Bake gives everything back."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import cube, empty, fcurves, film, floor, key, own_transform, position, tumbler

MODES = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"]
SUBFRAMES = np.arange(1.3, 48, 0.5)


def check_round_trip(*objects):
    """Bake, compare with playback on and between frames, clear, and compare again."""
    played, between = film(objects), film(objects, SUBFRAMES)
    studio.go_to(1)
    before, names = [own_transform(obj) for obj in objects], studio.census()
    assert np.ptp(played, axis=0).max() > 0.5
    assert bpy.ops.bsde.bake() == {"FINISHED"}
    assert not any(constraint.enabled for obj in objects for constraint in obj.constraints)
    assert np.abs(film(objects) - played).max() < 3e-4
    assert np.abs(film(objects, SUBFRAMES) - between).max() < 0.06
    bpy.ops.bsde.clear_bake()
    assert np.abs(film(objects) - played).max() < 1e-4
    studio.go_to(1)
    assert [own_transform(obj) for obj in objects] == before
    assert studio.census() == names


@pytest.mark.parametrize("mode", MODES)
def test_a_bake_matches_playback_in_every_rotation_mode(mode):
    brick = tumbler()
    brick.delta_location, brick.delta_rotation_euler, brick.delta_scale = (1, 0, 0), (0, 0.5, 1), (1, 2, 1)
    brick.rotation_mode = mode
    brick.delta_rotation_quaternion = (1, 2, 0, 1)
    check_round_trip(brick)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("spin", [(0, 6, 0), (0, 6, 0.01), (90, 0, 0)])
def test_no_flips_through_gimbal_lock_or_at_high_spin(mode, spin):
    wheel = studio.ball(angular_velocity=spin, nogravity=True)
    wheel.rotation_mode = mode
    check_round_trip(wheel)


def stretched(parent):
    parent.scale, parent.rotation_euler = (1, 2, 0.5), (0.5, 0.2, 1)


def mirrored(parent):
    parent.scale = (-2, 2, 2)


def turning(parent):
    key(parent, "rotation_euler", {1: (0, 0, 0), 49: (0, 1, 3)})


@pytest.mark.parametrize("arrange", [stretched, mirrored, turning])
def test_a_bake_matches_playback_under_a_parent(arrange):
    parent, brick = empty((1, 1, 1)), tumbler()
    arrange(parent)
    brick.parent = parent
    check_round_trip(brick)


def test_a_bake_matches_playback_under_an_animated_bone():
    bpy.ops.object.armature_add()
    rig, brick = bpy.context.object, tumbler()
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 49: (2, 1, 0)})
    brick.parent, brick.parent_type, brick.parent_bone = rig, "BONE", "Bone"
    check_round_trip(brick)


def test_a_bake_matches_playback_for_solids_parented_to_solids():
    chain = [cube((3, 0, 0), velocity=(0, 0, 1), angular_velocity=(0, spin, 1)) for spin in (1, 2, 3)]
    chain[0].parent, chain[1].parent = chain[1], chain[2]
    check_round_trip(*chain)


def test_a_mirrored_solid_stays_mirrored():
    brick = tumbler()
    brick.scale.y *= -1
    check_round_trip(brick)
    bpy.ops.bsde.bake()
    assert {curve.data_path for curve in fcurves(brick)} == {"location", "rotation_euler"}


def test_constraints_drivers_and_nla_strips_do_not_act_twice():
    constrained, driven, layered = tumbler((0, 0, 0)), tumbler((0, 5, 0)), tumbler((0, 10, 0))
    follow = constrained.constraints.new("COPY_LOCATION")
    follow.target, follow.name = empty((0, -5, 0)), 'a "quoted" name'
    driven.driver_add("location", 0).driver.expression = "frame / 10"
    key(layered, "location", {1: (0, 10, 0), 49: (3, 10, 0)})
    animation = layered.animation_data
    animation.nla_tracks.new().strips.new("Slide", 1, animation.action)
    animation.action, animation.action_blend_type = None, "ADD"
    check_round_trip(constrained, driven, layered)
    assert follow.enabled and not driven.animation_data.drivers[0].mute and animation.action_blend_type == "ADD"


def test_earlier_animation_plays_on_in_the_bake_and_comes_back_after_it():
    brick = tumbler()
    key(brick, "location", {1: (1, 2, 3), 20: (9, 9, 9)})
    key(brick, "scale", {30: (1, 0.5, 0.25), 40: (0.1, 0.1, 0.1)})
    key(brick, "color", {1: (0, 0, 0, 1), 49: (1, 0, 0, 1)})
    action = brick.animation_data.action
    check_round_trip(brick)
    assert brick.animation_data.action == action
    bpy.ops.bsde.bake()
    studio.go_to(49)
    assert brick.color[0] == 1


def test_keys_added_after_a_bake_survive_clearing_it():
    brick = tumbler()
    key(brick, "location", {1: (1, 2, 3), 20: (9, 9, 9)})
    bpy.ops.bsde.bake()
    key(brick, "color", {1: (0, 0, 0, 1), 49: (1, 0, 0, 1)})
    bpy.ops.bsde.clear_bake()
    brick.bsde.enabled = False
    assert position(brick, 49) == approx([9, 9, 9])
    assert brick.color[0] == 1
    assert {curve.data_path for curve in fcurves(brick)} == {"location", "color"}


def test_still_stretches_are_thinned(scene):
    scene.frame_end = 250
    floor()
    dropped = cube((0, 0, 1))
    played = film([dropped])
    bpy.ops.bsde.bake()
    assert all(len(curve.keyframe_points) < 40 for curve in fcurves(dropped))
    assert np.abs(film([dropped]) - played).max() < 1e-4


def test_baking_again_uses_the_new_settings_and_the_first_start_pose():
    thrown = cube((0, 0, 10), nogravity=True, velocity=(1, 0, 0))
    bpy.ops.bsde.bake()
    studio.go_to(30)
    thrown.bsde.velocity = (0, 2, 0)
    bpy.ops.bsde.bake()
    assert position(thrown, 25) == approx([0, 2, 10], abs=1e-3)
    assert [action.name for action in bpy.data.actions] == ["Cube Bake"]
    assert thrown.bsde.enabled and thrown.bsde.motion == "DYNAMIC"


def test_a_new_solid_lands_on_a_baked_one():
    floor()
    cube((0, 0, 1))
    bpy.ops.bsde.bake()
    assert position(cube((0, 0, 3)), 49)[2] == approx(1.5, abs=0.01)


@pytest.mark.parametrize("baked_before", [False, True])
def test_a_bake_cancelled_at_any_point_changes_nothing(scene, baked_before):
    scene.frame_end = 6
    bricks = [tumbler((0, 3 * number, 0)) for number in range(3)]
    key(bricks[0], "location", {1: (0, 0, 0), 6: (1, 0, 0)})
    if baked_before:
        bpy.ops.bsde.bake()
    played, names = film(bricks), studio.census()
    for pauses in range(1, 12):
        steps = studio.module("scene.tools.baking").bake_in_steps(scene)
        for _ in range(pauses):
            next(steps)
        steps.close()
        assert studio.census() == names
        assert (film(bricks) == played).all()


def test_a_scene_of_one_frame_bakes(scene):
    scene.frame_end = 1
    brick = tumbler()
    bpy.ops.bsde.bake()
    assert position(brick, 1) == approx([1, 2, 3])


def test_clear_bake_works_after_saving_and_opening(tmp_path):
    key(tumbler(), "rotation_euler", {1: (0, 0, 0), 49: (0, 0, math.pi)})
    bpy.ops.bsde.bake()
    studio.go_to(30)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.bsde.clear_bake()
    brick = bpy.data.objects["Cube"]
    assert brick.location[:] == (1, 2, 3) and brick.animation_data.action.name == "CubeAction"


def test_baking_nothing_is_an_error():
    floor()
    with pytest.raises(RuntimeError, match="no moving solid"):
        bpy.ops.bsde.bake()
