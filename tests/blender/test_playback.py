"""Press play and it simulates; any frame, in any order; an edit gives a new result."""

import math

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from studio import G, ball, cube, film, floor, matrix, position, tumbler


def test_a_thrown_cube_follows_a_parabola_between_frames_too():
    thrown = cube((0, 0, 10), velocity=(2, 0, 3))
    for frame in (1, 13, 13.5, 25):
        t = (frame - 1) / 24
        assert position(thrown, frame) == approx([2 * t, 0, 10 + 3 * t - G * t * t / 2], abs=0.03)
    sag = position(thrown, 13.5)[2] - (position(thrown, 13)[2] + position(thrown, 14)[2]) / 2
    assert sag == approx(G / 24**2 / 8, rel=0.05)


def test_a_cube_comes_to_rest_on_the_floor_and_its_own_transform_is_untouched():
    floor()
    dropped = cube((0, 0, 1))
    before = studio.own_transform(dropped)
    assert position(dropped, 49) == approx([0, 0, 0.5], abs=0.005)
    assert studio.own_transform(dropped) == before
    assert position(dropped, 1).tolist() == position(dropped, -5).tolist() == [0, 0, 1]


def pile():
    floor()
    return [tumbler((0.2 * level, 0, 1 + level)) for level in range(5)]


def test_frames_asked_for_in_any_order_match_those_played_in_turn():
    played = film(pile())
    bpy.ops.wm.read_homefile(use_empty=True)
    order = np.random.default_rng(0).permutation(49)
    assert (film(pile(), order + 1) == played[order]).all()


@pytest.mark.parametrize(
    ("edit", "height"),
    [
        (lambda obj, scene: setattr(obj, "location", (0, 0, 20)), 20 - G / 2),
        (lambda obj, scene: setattr(obj.bsde, "velocity", (0, 0, 5)), 15 - G / 2),
        (lambda obj, scene: setattr(obj.bsde, "nogravity", True), 10),
        (lambda obj, scene: setattr(obj.bsde, "motion", "STATIC"), 10),
        (lambda obj, scene: setattr(obj.bsde, "enabled", False), 10),
        (lambda obj, scene: setattr(obj.bsde, "hidden", True), 10),
        (lambda obj, scene: setattr(scene, "gravity", (0, 0, -2)), 9),
        (lambda obj, scene: setattr(scene, "use_gravity", False), 10),
        (lambda obj, scene: setattr(scene.bsde, "frame_start", 13), 10 - G / 8),
        (lambda obj, scene: setattr(scene.render, "fps", 48), 10 - G / 8),
        (lambda obj, scene: setattr(scene.bsde, "time_scale", 0.5), 10 - G / 8),
    ],
)
def test_an_edit_in_mid_shot_shows_on_the_next_frame_change(scene, edit, height):
    falling = cube((0, 0, 10))
    assert position(falling, 25)[2] == approx(10 - G / 2, abs=0.03)
    edit(falling, scene)
    assert position(falling, 25)[2] == approx(height, abs=0.03)


@pytest.mark.parametrize("hidden", [False, True])
def test_editing_and_deleting_the_ground_change_the_result(hidden):
    ground, dropped = floor(), cube((0, 0, 2))
    ground.modifiers.new("Triangulate", "TRIANGULATE")
    ground.hide_viewport = hidden
    assert position(dropped, 49)[2] == approx(0.5, abs=0.005)
    ground.data.transform(Matrix.Translation((0, 0, 1)))
    ground.data.update()
    assert position(dropped, 49)[2] == approx(1.5, abs=0.005)
    assert ground.hide_viewport == hidden
    bpy.data.objects.remove(ground)
    assert position(dropped, 49)[2] < -10


def test_edits_that_do_not_matter_keep_the_cache():
    bricks = pile()
    bricks[0].modifiers.new("Bevel", "BEVEL")
    studio.go_to(30)
    cache = studio.simulation().recording
    bricks[0].name = 'z"]\n名前'
    bricks[1].select_set(True)
    bricks[2].data.materials.append(bpy.data.materials.new("Paint"))
    studio.empty().location.x = 4
    studio.go_to(31)
    assert studio.simulation().recording is cache


def test_a_modifier_gives_a_new_result_when_added_changed_and_switched_off():
    ground, dropped = floor(), cube((0, 0, 2))
    assert position(dropped, 49)[2] == approx(0.5, abs=0.005)
    modifier = ground.modifiers.new("Lift", "DISPLACE")
    assert position(dropped, 49)[2] == approx(1, abs=0.005)
    modifier.strength = 2
    assert position(dropped, 49)[2] == approx(1.5, abs=0.005)
    modifier.show_viewport = False
    assert position(dropped, 49)[2] == approx(0.5, abs=0.005)


def test_playing_an_animated_scene_reads_it_only_once():
    studio.key(floor(), "location", {1: (0, 0, 0), 49: (1, 0, 0)})
    dropped = cube((0, 0, 1))
    studio.go_to(2)
    shot = studio.simulation().shot
    film([dropped])
    assert studio.simulation().shot is shot


def test_a_low_frame_rate_loses_no_time(scene):
    scene.render.fps = 1
    assert position(cube(), 3)[2] == approx(-2 * G, rel=0.01)


def test_a_long_scene_simulates_to_its_end(scene):
    scene.frame_end = 400
    assert position(cube(velocity=(24, 0, 0), nogravity=True), 400)[0] == approx(399, rel=1e-4)


def test_keyed_gravity_acts_from_its_frame(scene):
    studio.key(scene, "gravity", {24: (0, 0, 0), 25: (0, 0, -2)})
    assert position(cube(), 49)[2] == approx(-1, abs=0.06)


def test_a_wheel_turning_over_half_a_turn_a_frame_is_right_on_subframes(scene):
    wheel = ball(angular_velocity=(0, 0, 4 * 24), nogravity=True)
    assert matrix(wheel, 1.5)[:2, 0] == approx([math.cos(2), math.sin(2)], abs=0.05)


@pytest.mark.parametrize("motion", ["SEMISTATIC", "STATIC"])
def test_an_animated_collider_lifts_what_rests_on_it(motion):
    handle, lift, load = studio.empty(), cube(motion=motion), cube((0, 0, 1))
    lift.parent = handle
    studio.key(handle, "location", {1: (0, 0, 0), 41: (0, 0, 1)})
    assert position(load, 49)[2] == approx(2, abs=0.01)
    studio.key(handle, "location", {41: (0, 0, 2)})
    assert position(load, 49)[2] == approx(3, abs=0.01)
    assert [scene.name for scene in bpy.data.scenes] == ["Scene"]


def test_a_semistatic_solid_keeps_its_velocity():
    assert position(cube(motion="SEMISTATIC", velocity=(1, 0, 0)), 25) == approx([1, 0, 0], abs=1e-4)


def test_keys_and_parents_set_only_where_a_dynamic_solid_starts():
    free, keyed, child = tumbler((0, 0, 0)), tumbler((0, 10, 0)), cube((0, 40, 0), velocity=(0, 0, 1e-6))
    studio.key(keyed, "location", {1: (0, 10, 0), 49: (5, 5, 5)})
    child.parent = free
    start = position(child, 1)
    for frame in (30, 10):
        assert matrix(keyed, frame)[:3] - matrix(free, frame)[:3] == approx(
            np.outer((0, 10, 0), (0, 0, 0, 1)), abs=1e-3
        )
        assert position(child, frame) - start == approx([0, 0, -G / 2 * ((frame - 1) / 24) ** 2], abs=0.04)


def test_a_constraint_added_in_mid_shot_does_not_disturb_playback():
    falling = cube()
    before = position(falling, 25)
    falling.constraints.new("LIMIT_LOCATION").use_min_z = True
    assert position(falling, 25) == approx(before, abs=1e-5)


def test_a_copy_gets_its_own_id_and_its_own_pose(scene):
    original = cube((0, 0, 10))
    studio.go_to(25)
    copy = original.copy()
    copy.name, copy.location.x, copy.bsde.nogravity = "A first name", 5, True
    scene.collection.objects.link(copy)
    assert position(copy, 25) == approx([5, 0, 10], abs=1e-5)
    assert (original.bsde.id, copy.bsde.id) == (1, 2)


def test_a_file_saved_in_mid_shot_holds_the_start_pose_and_opens_where_it_was(tmp_path):
    brick = tumbler()
    shown = matrix(brick, 20)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.context.view_layer.update()
    assert (np.array(brick.matrix_world) == shown).all()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert (np.array(bpy.data.objects["Cube"].matrix_world) == shown).all()
    assert bpy.context.scene.bsde.format_version == 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "again.blend"))
    with bpy.data.libraries.load(str(tmp_path / "shot.blend")) as (_, loaded):
        loaded.objects = ["Cube"]
    assert loaded.objects[0].constraints[0].inverse_matrix == Matrix.Identity(4)


def test_a_cold_render_shows_the_simulated_pose(scene, tmp_path):
    cube((0, 0, G / 2))
    bpy.ops.object.camera_add(location=(0, -3, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera, scene.frame_current = bpy.context.object, 25
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 9
    scene.render.film_transparent, scene.render.filepath = True, str(tmp_path / "frame.png")
    bpy.ops.render.render(write_still=True)
    alpha = np.array(bpy.data.images.load(scene.render.filepath).pixels).reshape(9, 9, 4)[..., 3]
    assert (alpha[4, 4], alpha[0, 4], alpha[8, 4]) == (1, 0, 0)


def test_cloth_feels_an_unbaked_solid_as_it_does_a_baked_one(scene, tmp_path):
    def cloth_after_the_hit():
        for frame in range(1, 25):
            studio.go_to(frame)
        return studio.corners(bpy.data.objects["Grid"], 24)[:, 1].mean()

    scene.frame_end = 24
    ball = studio.make_solid(studio.primitive("uv_sphere", (0, -3, 0)), velocity=(0, 5, 0), nogravity=True)
    ball.modifiers.new("Collision", "COLLISION")
    sheet = studio.primitive("grid", size=3, rotation=(1.57, 0, 0))
    sheet.modifiers.new("Cloth", "CLOTH").settings.effector_weights.gravity = 0
    live = cloth_after_the_hit()
    studio.select(ball)
    bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (9, 0, 0)})
    bpy.context.object.bsde.velocity = (0, 0, 1)
    studio.reopen(tmp_path / "shot.blend")
    assert cloth_after_the_hit() == approx(live, abs=0.01)
    assert position(bpy.data.objects["Sphere.001"], 13) == approx((9, -3, 0.5), abs=1e-4)
    bpy.ops.bsde.bake()
    assert 1 < live == approx(cloth_after_the_hit(), abs=0.05) and len(bpy.data.objects) == 3
