"""Settle, and Use This Frame as Start."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import ball, cube, film, floor, go_to, joint, key, primitive


def settle(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    assert bpy.ops.bsde.settle() == {"FINISHED"}
    go_to(bpy.context.scene.frame_current)


def points(obj):
    seen = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([obj.matrix_world @ vertex.co for vertex in seen.to_mesh().vertices])


def lowest(obj):
    return points(obj)[:, 2].min()


def test_plain_objects_stack_on_what_is_visible_and_nothing_is_left_behind(scene):
    primitive("plane", size=20)
    primitive("cube", (0, 0, 1.5), size=1).hide_set(True)
    primitive("cube", (0, 0, 2), size=1).display_type = "WIRE"
    table = primitive("cube", (5, 0, 0.5), size=1)
    boxes = [primitive("cube", place, size=0.5) for place in ((0, 0, 3), (0, 0, 5), (5, 0, 4))]
    before = studio.census(), studio.own_transform(table)
    settle(*boxes)
    assert [lowest(box) for box in boxes] == approx([0, 0.5, 1], abs=0.003)
    assert (studio.census(), studio.own_transform(table)) == before
    assert not any(obj.keys() or obj.is_property_set("bsde") or obj.constraints for obj in scene.objects)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_mirrored_child_of_a_stretched_parent_tips_onto_a_face_and_keeps_its_shape(mode):
    primitive("plane", size=20)
    parent, box = studio.empty((1, 1, 1)), primitive("cube", (0, 0, 2), size=1, rotation=(0.3, 0.2, 0))
    parent.scale = (1, 2, 1) if mode != "XYZ" else (2, 2, 2)
    box.rotation_mode, box.scale, box.delta_rotation_euler = mode, (-1, 1, 0.5), (0, 0, 0.4)
    box.parent = parent
    go_to(1)
    before = points(box)
    settle(box)
    after = points(box)
    assert np.sort(after[:, 2])[:4] == approx(0, abs=0.005)
    assert np.linalg.norm(after - after[0], axis=1) == approx(np.linalg.norm(before - before[0], axis=1), abs=1e-4)
    assert box.scale[:] == (-1, 1, 0.5) and parent.location[:] == (1, 1, 1)


def test_children_go_along_unless_they_are_selected_too():
    primitive("plane", size=20)
    root, loose = studio.empty((0, 0, 5)), primitive("cube", (4, 0, 3), size=1)
    foot, head = primitive("cube", (0, 0, -1), size=1), primitive("cube", (0, 0, 1), size=0.5)
    foot.parent = head.parent = loose.parent = root
    settle(root, loose)
    assert [lowest(foot), lowest(head), lowest(loose)] == approx([0, 2.25, 0], abs=0.003)


def test_text_lands_on_instances_inside_a_closed_room(scene):
    primitive("cube", (0, 0, 5), size=10)
    shelf = primitive("cube", size=2)
    asset = bpy.data.collections.new("Shelf")
    shelf.users_collection[0].objects.unlink(shelf)
    asset.objects.link(shelf)
    bpy.ops.object.collection_instance_add(collection="Shelf", location=(0, 0, 2))
    bpy.ops.object.text_add(location=(0, 0, 6))
    text = bpy.context.object
    text.data.body, text.data.extrude = "I", 0.02
    box = primitive("cube", (3, 3, 4), size=1)
    settle(text, box)
    assert [lowest(text), lowest(box)] == approx([3, 0], abs=0.003)


def test_what_cannot_land_or_move_stays_and_is_named(capfd):
    primitive("plane", size=4)
    lands, misses, held, broken = (primitive("cube", (x, 0, 3), size=0.5) for x in (0, 9, 1, -1))
    misses.name, held.name, broken.name = "Misses", "Held", "Broken"
    held.constraints.new("COPY_LOCATION").target = studio.empty((1, 0, 3))
    broken.data.vertices[0].co.x = math.nan
    before = [studio.own_transform(obj) for obj in (misses, held, broken)]
    settle(lands, misses, held, broken)
    assert lowest(lands) == approx(0, abs=0.003)
    assert [studio.own_transform(obj) for obj in (misses, held, broken)] == before
    said = capfd.readouterr().out
    assert "nothing to land on: 'Misses'" in said and "keys: 'Held'" in said and "finite numbers: 'Broken'" in said


def test_a_ball_rolls_down_a_ramp_and_is_stopped_by_a_distant_wall():
    primitive("plane", size=100)
    primitive("cube", (0, 0, 0), size=8, rotation=(0, math.pi / 4, 0))
    primitive("cube", (13, 0, 0), size=4)
    rolling = primitive("uv_sphere", (0.5, 0, 7), radius=0.5)
    settle(rolling)
    assert rolling.location[:] == approx((10.5, 0, 0.5), abs=0.05)


def test_with_no_ground_at_all_nothing_moves():
    box = primitive("cube", (0, 0, 3))
    settle(box)
    assert box.location[:] == (0, 0, 3)


def test_a_keyed_object_keeps_its_keys_and_a_solid_starts_where_it_lands():
    floor()
    keyed, solid = primitive("cube", (3, 0, 3), size=1, rotation=(0.2, 0, 0)), cube((0, 0, 30))
    key(keyed, "location", {10: (3, 0, 3), 20: (5, 0, 3)})
    keyed.keyframe_insert("rotation_euler", frame=1)
    go_to(10)
    settle(keyed, solid)
    assert np.sort(points(keyed)[:, 2])[:4] == approx(0, abs=0.003)
    assert studio.position(keyed, 20) - studio.position(keyed, 10) == approx((2, 0, 0), abs=1e-5)
    assert film([solid], (1, 10))[:, 0, 2, 3] == approx(0.5, abs=0.003)


def carries_on(objects, frame, tolerance, **options):
    """The shot goes on from its new start as it did from `frame`."""
    scene = bpy.context.scene
    before = film(objects, range(frame, frame + 20))
    go_to(frame)
    assert bpy.ops.bsde.use_as_start(**options) == {"FINISHED"}
    assert scene.frame_current == scene.frame_start
    assert film(objects, range(scene.frame_start, scene.frame_start + 20)) == approx(before, abs=tolerance)


def test_a_thrown_brick_and_its_child_fly_on_from_the_new_start(scene):
    brick, child = studio.tumbler(), ball((0, 8, 0), velocity=(0, 3, 0))
    child.parent = brick
    carries_on([brick, child], 12, 2e-3)
    assert scene.frame_start == 1


def test_joints_keep_their_limits_lengths_and_breaks():
    door, carriage, bob, dropped, link = (cube((1, y, 0)) for y in (0, 3, 6, 9, 12))
    hinge = joint("HINGE", door, rotation=(-math.pi / 2, 0, 0)).bsde_joint.angular_z
    studio.configure(hinge, use_limits=True, lower=-0.2, upper=1.0)
    slider = joint("SLIDER", carriage, location=(1, 3, 0)).bsde_joint.linear_z
    studio.configure(slider, use_spring=True, spring_damping=0.05)
    joint("SPRING", bob, location=(0, 6, 2))
    weak = joint("FIXED", dropped, location=(1, 9, 0), use_breaking=True, break_force=100)
    second = cube((3, 12, 0))
    joint("BALL", link, location=(0, 12, 0)), joint("UNIVERSAL", second, link, (2, 12, 0), (0, math.pi / 2, 0))
    carries_on([door, carriage, bob, dropped, link, second], 8, 0.02)
    assert not weak.bsde_joint.enabled


def test_waits_appearances_and_lifetimes_keep_their_time():
    released, waiting = (cube((x, 0, 0), wait="FRAME", wait_frame=frame) for x, frame in ((0, 5), (2, 15)))
    come, to_come = (cube((x, 0, 0), use_appear=True, appear_frame=frame) for x, frame in ((4, 5), (6, 15)))
    gone, going = (cube((x, 0, 0), use_lifetime=True, lifetime=frames) for x, frames in ((8, 5), (10, 15)))
    to_come.bsde.velocity = (0, 2, 0)
    unhit = cube((12, 0, 0), wait="HIT")
    carries_on([released, waiting, come, unhit], 10, 2e-3)
    for frame, shown in ((1, [False, False, True]), (6, [True, False, True]), (7, [True, False, False])):
        go_to(frame)
        assert [not obj.hide_render for obj in (to_come, gone, going)] == shown
    assert studio.position(to_come, 18)[1] == approx(1, abs=1e-3)


def test_with_keys_the_scene_starts_on_that_frame_so_that_they_stay_in_step(scene):
    lift, box = cube((0, 0, 0), motion="SEMISTATIC"), cube((0, 0, 1))
    key(lift, "location", {1: (0, 0, 0), 49: (0, 0, 2)})
    carries_on([lift, box], 20, 5e-3)
    assert scene.frame_start == 20


def test_the_first_frame_cannot_be_made_the_start():
    cube()
    with pytest.raises(RuntimeError, match="Go to a frame from 2 to 49"):
        bpy.ops.bsde.use_as_start()


def test_a_glued_pair_spins_on_as_one():
    pair = cube((0, 0, 0), velocity=(0, 1, 0)), cube((1, 0, 0), velocity=(0, -1, 0))
    pair[0].select_set(True)
    bpy.ops.bsde.glue()
    carries_on(pair, 10, 5e-3)


@pytest.mark.parametrize("ground_x", [0, 50])
def test_a_glued_arch_is_put_down_whole_or_stays_if_it_misses(ground_x):
    primitive("plane", (ground_x, 0, 0), size=20)
    stones = [primitive("cube", (x, 0, z), size=1) for x, z in ((0, 3), (0, 4), (1, 4), (2, 4), (2, 3))]
    for stone in stones:
        stone.select_set(True)
    bpy.ops.bsde.glue()
    settle(*stones)
    heights = np.array([0, 1, 1, 1, 0]) + (2.5 if ground_x else 0)
    assert [lowest(stone) for stone in stones] == approx(heights, abs=0.005)
