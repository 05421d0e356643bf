"""Keyframed and driven settings, and colliders that are animated in every way."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, film, floor, key, position


def switch(group, name, values_by_frame):
    """Keys that hold their value until the next."""
    key(group, name, values_by_frame)
    for curve in studio.fcurves(group.id_data):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT"


def push_down(owner):
    animation = owner.animation_data
    animation.nla_tracks.new().strips.new("Strip", int(animation.action.frame_range[0]), animation.action)
    animation.action = None


@pytest.mark.parametrize(("name", "held"), [("nogravity", True), ("nomove", True), ("physical", False)])
def test_a_keyed_switch_lets_go_on_the_frame_of_its_key_also_in_a_bake(name, held):
    box = cube()
    switch(box.bsde, name, {1: held, 25: not held})
    for _ in range(2):
        assert position(box, 49)[2] == approx(-G / 2, abs=0.03)
        assert position(box, 25)[2] == 0
        bpy.ops.bsde.bake()


@pytest.mark.parametrize("means", ["keys", "strip", "driver"])
def test_a_force_that_ends_leaves_a_steady_speed(means):
    box = cube(nogravity=True, mass=2)
    if means == "driver":
        box.bsde.driver_add("force", 0).driver.expression = "4 if frame < 25 else 0"
    else:
        switch(box.bsde, "force", {1: (4, 0, 0), 25: (0, 0, 0)})
    if means == "strip":
        push_down(box)
    assert position(box, 49)[0] == approx(1 + 2, abs=0.02)
    shot = studio.simulation().shot
    film([box])
    assert studio.simulation().shot is shot


def test_adding_moving_and_deleting_a_key_each_give_a_new_result():
    box = cube(nogravity=True)
    assert position(box, 49)[2] == 0
    switch(box.bsde, "nogravity", {1: True, 25: False})
    assert position(box, 49)[2] == approx(-G / 2, abs=0.03)
    studio.fcurves(box)[0].keyframe_points[1].co.x = 37
    assert position(box, 49)[2] == approx(-G / 8, abs=0.03)
    box.animation_data_clear()
    box.bsde.nogravity = True
    assert position(box, 49)[2] == 0


def test_a_setting_driven_by_a_controller_follows_edits_to_that():
    box, controller = cube(nogravity=True, mass=1), studio.empty()
    driver = box.bsde.driver_add("force", 0).driver
    driver.expression = "var"
    studio.configure(driver.variables.new().targets[0], id=controller, data_path="location.x")
    for push in (2, 4):
        controller.location.x = push
        assert position(box, 25)[0] == approx(push / 2, abs=0.02)


@pytest.mark.parametrize("keyed", ["box", "ground"])
def test_a_box_asleep_on_a_slope_slides_when_friction_is_keyed_away(scene, keyed):
    scene.gravity, scene.frame_end = (2, 0, -G), 73
    objects = {"ground": floor(), "box": cube((0, 0, 0.5))}
    switch(objects[keyed].bsde, "friction", {1: 1, 49: 0})
    assert position(objects["box"], 73)[0] == approx(1, abs=0.03)


def test_keyed_mass_and_density_change_what_a_force_does():
    box = cube(nogravity=True, force=(1000, 0, 0))
    switch(box.bsde, "mass", {1: 500, 25: 0})
    switch(box.bsde, "density", {1: 100, 13: 1000})
    assert position(box, 49)[0] == approx(1 + 2 + 0.5, abs=0.02)
    assert (box.bsde.state(20).mass, box.bsde.state(30).mass) == approx((500, 1000))


def test_a_keyed_motor_and_a_keyed_winch():
    wheel, load = cube(), cube((5, 0, -2))
    motor = studio.joint("HINGE", wheel).bsde_joint.angular_z
    motor.motor = "SPEED"
    switch(motor, "motor_speed", {1: 1, 25: -2})
    key(studio.joint("ROPE", load, location=(5, 0, 0)).bsde_joint, "length", {1: 2, 40: 1})
    studio.go_to(49)
    assert wheel.matrix_world.to_euler().z == approx(-1, abs=0.03)
    assert position(load, 49)[2] == approx(-1, abs=0.01)


def test_curves_are_read_as_blender_evaluates_them_in_a_strip():
    box = cube()
    joint = studio.joint("HINGE", box)
    key(box.bsde, "elastic", {1: 0, 20: 1})
    studio.fcurves(box)[0].keyframe_points[1].co.y = 3  # beyond the setting's limit
    key(box.bsde, "nospin", {5: True, 9: False})
    box.bsde.keyframe_insert("torque", index=1, frame=1)
    key(joint.bsde_joint.angular_z, "motor", {1: "NONE", 10: "POSITION", 20: "SPEED"})
    key(joint.bsde_joint.angular_z, "motor_target", {1: 0, 49: 2})
    direct = studio.simulation().shot
    push_down(box), push_down(joint)
    for obj in (box, joint):
        obj.update_tag()
    stripped = studio.simulation().shot
    assert stripped is not direct and studio.module("shot.difference").between(direct, stripped).agreement == math.inf
    assert direct.bodies[0].settings[0].changes and direct.joints[0].changes


def test_a_joint_keyed_to_be_breakable_lets_go_then():
    box = cube()
    joint = studio.joint("FIXED", box, break_force=1).bsde_joint
    switch(joint, "use_breaking", {1: False, 25: True})
    assert joint.broken_frame() == approx(25, abs=0.5)


@pytest.mark.parametrize("means", ["keys", "strip", "driver"])
def test_slow_motion_follows_the_same_parabola(scene, means):
    if means == "driver":
        scene.bsde.driver_add("time_scale").driver.expression = "1 if frame < 13 else 0.25"
    else:
        switch(scene.bsde, "time_scale", {1: 1, 13: 0.25})
    if means == "strip":
        push_down(scene)
    thrown, late = cube(velocity=(2, 0, 0)), cube((0, 5, 0), use_appear=True, appear_frame=25)
    for _ in range(2):
        for frame, t in ((49, 0.875), (7, 0.25), (30.5, 0.5 + 17.5 / 96)):
            assert position(thrown, frame) == approx([2 * t, 0, -G * t * t / 2], abs=0.025)
        assert position(late, 49)[2] == approx(-G / 32, abs=0.01)
        bpy.ops.bsde.bake()


def test_a_ramp_of_speed_is_integrated_and_events_keep_their_frames(scene):
    scene.bsde.driver_add("time_scale").driver.expression = "(frame - 1) / 48"  # so t = (frame - 1)² / 2304
    bullet = ball(velocity=(10, 0, 0), nogravity=True)
    gate = cube((5, 0, 0), motion="STATIC", trigger=True, nonsolid=True)
    assert position(bullet, 49)[0] == approx(10, abs=0.001)
    assert gate.bsde.events()[0].frame == approx(1 + math.sqrt(0.4 * 2304), abs=0.5)
    scene.animation_data.drivers[0].driver.expression = "(frame - 1) / 96"
    assert position(bullet, 49)[0] == approx(5, abs=0.001)


def test_editing_a_key_of_gravity_gives_a_new_result_and_playing_does_not(scene):
    box = cube()
    switch(scene, "gravity", {1: (0, 0, 0), 25: (0, 0, -2)})
    assert position(box, 49)[2] == approx(-1, abs=0.01)
    cache = studio.simulation().recording
    film([box])
    assert studio.simulation().recording is cache
    studio.fcurves(scene)[2].keyframe_points[1].co.y = -4
    assert position(box, 49)[2] == approx(-2, abs=0.02)
    switch(scene, "use_gravity", {1: True, 37: False})
    assert position(box, 49)[2] == approx(-1.5, abs=0.02)


@pytest.mark.parametrize("per_frame", [1, 4, -8])
def test_a_keyed_wheel_drives_at_its_true_speed_even_beyond_half_a_turn_a_frame(per_frame):
    wheel, load = cube(motion="SEMISTATIC"), cube((0, 0, 2))
    wheel.driver_add("rotation_euler", 2).driver.expression = f"{per_frame} * (frame - 1)"
    studio.joint("FIXED", load, wheel, location=(0, 0, 1))
    for obj in (wheel, load):
        assert obj.bsde.state(25).angular_velocity == approx([0, 0, 24 * per_frame], abs=0.5)


def by_constraint(lift):
    handle = studio.empty()
    lift.constraints.new("COPY_LOCATION").target = handle
    key(handle, "location", {1: (0, 0, 0), 41: (0, 0, 1)})
    return lambda: key(handle, "location", {41: (0, 0, 2)})


def by_bone(lift):
    bpy.ops.object.armature_add(location=(0, 0, -1))
    rig = bpy.context.object
    lift.parent, lift.parent_type, lift.parent_bone = rig, "BONE", "Bone"
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 41: (0, 1, 0)})
    return lambda: key(rig.pose.bones[0], "location", {41: (0, 2, 0)})


def by_driver(lift, variable="frame"):
    driver = lift.driver_add("location", 2).driver
    driver.expression = f"smoothstep(1, 41, {variable})"
    return lambda: setattr(driver, "expression", "2 * " + driver.expression)


def by_scene_property(lift, path="frame_current"):
    raise_higher, variable = by_driver(lift, "var"), lift.animation_data.drivers[0].driver.variables.new()
    studio.configure(variable.targets[0], id_type="SCENE", id=bpy.context.scene, data_path=path)
    return raise_higher


def by_keyed_scene_property(lift):
    for frame in (1, 41):
        bpy.context.scene["clock"] = float(frame)
        bpy.context.scene.keyframe_insert('["clock"]', frame=frame)
    return by_scene_property(lift, '["clock"]')


@pytest.mark.parametrize("animate", [by_constraint, by_bone, by_driver, by_scene_property, by_keyed_scene_property])
def test_a_lift_gives_the_same_poses_played_or_jumped_to_and_follows_edits(animate):
    films = []
    for order in (np.arange(49), np.random.default_rng(1).permutation(49)):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.frame_end = 49
        raise_higher, load = animate(cube(motion="SEMISTATIC")), cube((0, 0, 1))
        films.append(film([load], order + 1)[order.argsort()])
    assert (films[0] == films[1]).all()
    assert position(load, 49)[2] == approx(2, abs=0.01)
    shot = studio.simulation().shot
    film([load])
    assert studio.simulation().shot is shot
    raise_higher()
    assert position(load, 49)[2] == approx(3, abs=0.01)
