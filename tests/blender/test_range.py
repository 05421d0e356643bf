"""The simulation has its own first frame, and the scene's range has no bearing on any pose."""

import math
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
import scatter
import studio
from pytest import approx
from studio import G, cube, film, floor, key, key_steadily, position, tumbler

LATE = 30  # Nothing that the scenes below animate begins before this frame.


def test_the_first_solid_takes_the_scenes_start_and_a_later_start_is_pre_roll(scene):
    scene.frame_end, scene.frame_start = 200, 101
    box = cube()
    scene.frame_start = 125
    assert scene.bsde.frame_start == 101 and position(box, 125)[2] == approx(-G / 2, abs=0.01)
    bpy.ops.bsde.bake()
    assert [position(box, frame)[2] for frame in (101, 125)] == approx([0, -G / 2], abs=0.01)
    bpy.ops.bsde.clear_bake()
    bpy.ops.bsde.match_start()
    assert [position(box, frame)[2] for frame in (125, 149)] == approx([0, -G / 2], abs=0.01)


def test_a_first_frame_that_was_chosen_stays_and_one_that_was_taken_goes_with_the_last_solid(scene):
    bpy.data.objects.remove(cube())
    scene.frame_start = 20
    studio.go_to(25)
    box = cube()
    assert scene.bsde.frame_start == 20
    scene.bsde.frame_start = -23
    bpy.data.objects.remove(box)
    studio.go_to(1)
    assert position(cube(), 1)[2] == approx(-G / 2, abs=0.01)


@pytest.mark.skipif(not bpy.app.binary_path, reason="needs a blender")
@pytest.mark.parametrize("is_old", [False, True])
def test_a_farm_renders_a_chunk_from_the_simulations_own_start(scene, tmp_path, is_old):
    path = Path(__file__).with_name("fixtures") / "directed.blend"
    if not is_old:
        cube(wait="FRAME", wait_frame=25).name, path = "Waiting", tmp_path / "shot.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    script = (
        "import bpy; C = bpy.context; C.scene.render.engine = 'CYCLES'; C.scene.cycles.samples = 1;"
        "C.scene.cycles.use_denoising = False; C.scene.render.resolution_percentage = 1;"
        "C.scene.camera = bpy.data.objects.new('', bpy.data.cameras.new(''));"
        "C.scene.collection.objects.link(C.scene.camera); bpy.app.handlers.render_post.append(lambda *_:"
        "print('AT', bpy.data.objects['Waiting'].constraints[0].inverse_matrix.translation.z))"
    )
    frames = ["-o", f"{tmp_path}/", "-s", "37", "-e", "38", "-a"]
    command = [bpy.app.binary_path, "-b", path, "--python-expr", script, *frames]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    heights = [float(line.split()[1]) for line in printed.splitlines() if line.startswith("AT")]
    assert heights == approx([-G / 2 * (frames / 24) ** 2 for frames in (12, 13)], abs=0.01), printed


def late_paddle(ground):
    key(ground, "rotation_euler", {LATE: (0, 0, 0), 60: (0.2, 0, 9)})


def late_growth(ground):
    key(ground, "scale", {LATE: (1, 1, 1), 60: (2, 1, 3)})


def late_shape_key(ground):
    ground.shape_key_add()
    bent = ground.shape_key_add()
    bent.data[1].co.z += 1
    key(bent, "value", {LATE: 0, 60: 1})


def late_change_of_faces(ground):
    ground.modifiers.new("Wave", "WAVE").height = 0.05
    key_steadily(ground.modifiers.new("Array", "ARRAY"), "count", {LATE: 1, LATE + 1: 2})


def late_release(ground):
    key(studio.make_solid(studio.primitive("ico_sphere", (0.3, 0, 1))).bsde, "motion", {1: "STATIC", LATE: "DYNAMIC"})


def late_forces(ground):
    for kind, strength in (("WIND", 3), ("FORCE", 2), ("VORTEX", 1)):
        bpy.ops.object.effector_add(type=kind)
        key(bpy.context.object.field, "strength", {LATE: strength, 60: -strength})
    bpy.ops.bsde.add_explosion(frame=LATE + 10, speed=2)


def late_conditions(ground):
    key(bpy.context.scene, "gravity", {LATE: (0, 0, -9), 60: (2, 0, -9)})
    key(bpy.context.scene.bsde, "time_scale", {LATE: 1, 60: 0.3})


def late_breaking(ground):
    rope = studio.joint("BALL", cube((0, 0, 7)), location=(1, 0, 7), break_force=1)
    key(rope.bsde_joint, "use_breaking", {1: False, LATE + 5: True})


def late_emitter(ground):
    spout = scatter.emitter(scatter.original(size=0.2), (0, 0, 2), count=20, frame_end=50)
    key(spout, "location", {LATE: (0, 0, 2), 60: (1, 0, 2)})
    key(bpy.context.scene.bsde, "time_scale", {LATE: 1, 40: 0.2})


KINDS = [late_paddle, late_growth, late_shape_key, late_change_of_faces, late_release, late_forces]
KINDS += [late_conditions, late_breaking, late_emitter]


def heap(kind, end):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = end
    ground = studio.make_solid(studio.primitive("cube", (0, 0, -3), size=6), motion="STATIC")
    bricks = [cube((0.3 * level, 0.1, 0.6 + 1.2 * level), angular_velocity=(1, 2, level)) for level in range(3)]
    kind(ground)
    return bricks


@pytest.mark.parametrize("kind", KINDS)
def test_a_chunk_has_the_poses_of_the_whole_shot_whatever_is_animated_after_it(kind):
    frames = [LATE - 6, LATE - 5.25, LATE - 4.75]
    whole = film(heap(kind, 60), frames)
    bricks = heap(kind, 60)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = LATE - 6, LATE - 5
    assert (film(bricks, frames) == whole).all()


@pytest.mark.parametrize("kind", KINDS)
def test_changing_the_end_keeps_the_cache_and_gives_the_poses_of_a_fresh_run(kind):
    whole = film(heap(kind, 60))
    bricks, scene = heap(kind, 20), bpy.context.scene
    studio.go_to(20.5)
    cache = studio.simulation().recording
    for end in (45, 25, 60):
        scene.frame_end = end
        assert (film(bricks) == whole[:end]).all() and studio.simulation().recording is cache


def test_an_edit_beyond_a_shortened_end_is_seen_when_the_end_is_raised_again(scene):
    ground, box = floor(), cube((0, 0, 0.5))
    key(ground, "location", {25: (0, 0, 0), 48: (0, 0, 1)})
    assert position(box, 49)[2] == approx(1.5, abs=0.01)
    scene.frame_end = 20
    key(ground, "location", {48: (0, 0, -1)})
    studio.go_to(10)
    scene.frame_end = 70
    assert position(box, 70)[2] == approx(-0.5, abs=0.01)


def test_time_stretching_simulates_to_the_last_frame_that_is_shown(scene):
    scene.render.frame_map_old, scene.render.frame_map_new = 200, 100
    assert position(cube(), 48)[2] == approx(-G / 2 * (95 / 24) ** 2, rel=0.002)


def test_solids_of_a_background_scene_move_hide_and_bake(scene):
    floor()
    brick, late = tumbler(), cube((9, 0, 3), use_appear=True, appear_frame=20)
    alone = film([brick])
    front = bpy.context.window.scene = bpy.data.scenes.new("Front")
    front.background_set, front.frame_end = scene, 60

    def shown(frame):
        front.frame_set(frame)
        return np.array(brick.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)

    assert (shown(10) == alone[9, 0]).all() and late.hide_render
    assert (shown(30) == alone[29, 0]).all() and not late.hide_render
    brick.location.x += 1
    assert shown(10)[0, 3] == approx(alone[9, 0, 0, 3] + 1, abs=1e-4)
    assert brick.bsde.state().position == approx(shown(10)[:3, 3], abs=1e-5)
    played = shown(55)
    bpy.ops.bsde.bake()
    assert brick.bsde.bake.is_baked and shown(55) == approx(played, abs=3e-4)
    bpy.ops.bsde.clear_bake()
    assert not brick.bsde.bake.is_baked


def test_an_emitters_stream_keeps_its_spacing_through_slow_motion(scene):
    scene.use_gravity = False
    key(scene.bsde, "time_scale", {15: 1, 20: 0.1, 35: 0.1, 40: 1})
    spout = scatter.emitter(scatter.original(size=0.01), radius=0, count=12, frame_end=45, velocity=(10, 0, 0))
    gaps = -np.diff(spout.bsde_copies.states(49).center_of_mass[:, 0])
    assert len(gaps) == 11 and gaps == approx(gaps.mean(), abs=10 / 60)  # Copies leave between the engine's steps.


@pytest.mark.parametrize("name", ["max_step", "min_step", "max_frame", "time_scale"])
def test_a_setting_that_is_not_a_number_is_named_and_can_be_mended(scene, name):
    box, right = cube(), getattr(scene.bsde, name)
    setattr(scene.bsde, name, math.nan)
    label = scene.bsde.bl_rna.properties[name].name
    assert position(box, 25)[2] == 0 and studio.problems() == [f"'Scene' is not simulated: its {label} is not a number"]
    setattr(scene.bsde, name, right)
    assert position(box, 25)[2] == approx(-G / 2, abs=0.01)


def test_a_first_frame_after_the_end_is_named_and_not_baked(scene):
    scene.frame_start, scene.frame_end = 101, 150
    studio.cube()
    scene.frame_start, scene.frame_end = 1, 60
    assert ["First Frame, 101" in problem for problem in scene.bsde.problems()] == [True]
    with pytest.raises(RuntimeError, match="Match Scene"):
        bpy.ops.bsde.bake()
    bpy.ops.bsde.match_start()
    assert not scene.bsde.problems()


def test_a_scene_says_that_the_bake_of_its_background_is_out_of_date(scene):
    box, front = studio.cube(), bpy.data.scenes.new("Front")
    front.background_set, scene.frame_end, front.frame_end = scene, 9, 9
    bpy.ops.bsde.bake()
    assert not front.bsde.problems()
    bpy.context.window.scene, box.bsde.velocity = front, (1, 0, 0)
    assert ["'Cube' has changed" in problem for problem in front.bsde.problems()] == [True]
