"""What takes a Blender of its own: the command line, enabling, and a file opened without the add-on."""

import json
import math
import subprocess

import bpy
import numpy as np
import pytest
import studio

needs_executable = pytest.mark.skipif(not bpy.app.binary_path, reason="the bpy wheel has no blender executable")


def blender(*arguments):
    return subprocess.run([bpy.app.binary_path, "-b", *map(str, arguments)], capture_output=True, text=True)


def answer(expression, *arguments):
    result = blender(*arguments, "--python-expr", f"import bpy, json, sys; print('ANSWER', json.dumps({expression}))")
    return json.loads(result.stdout.split("ANSWER")[1].splitlines()[0])


@pytest.fixture
def save(tmp_path):
    def save():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "my shot.blend"))
        return tmp_path / "my shot.blend"

    return save


@needs_executable
def test_a_file_baked_on_the_command_line_plays_without_the_add_on(save, tmp_path):
    studio.floor()
    played = studio.matrix(studio.tumbler(), 40)
    source = save()
    untouched = source.read_bytes()
    assert blender(source, "-c", "bsde", "bake", "--output", tmp_path / "out.blend").returncode == 0
    expression = "[hasattr(bpy.types.Object, 'bsde'), [row[:] for row in bpy.data.objects['Cube'].matrix_world]]"
    enabled, matrix = answer(expression, "--factory-startup", tmp_path / "out.blend")
    assert not enabled
    assert np.abs(matrix - played).max() < 3e-4
    assert source.read_bytes() == untouched


@needs_executable
def test_the_exit_code_says_what_happened(save, tmp_path):
    output = tmp_path / "out.blend"
    bake = ("-c", "bsde", "bake", "--output")
    assert blender(save(), *bake, output).returncode == 1
    studio.cube()
    assert blender(save(), "-c", "bsde", "bake").returncode == 2
    assert blender(save(), *bake, tmp_path / "missing" / "out.blend").returncode == 1
    assert blender(*bake, output).returncode == 1
    assert not output.exists()
    studio.cube((5, 0, 0)).scale.z = 0
    result = blender(save(), *bake, output)
    assert result.returncode == 3 and "'Cube.001' is left out: its scale is zero" in result.stderr
    assert output.exists()


@needs_executable
def test_an_unbaked_file_opens_at_its_start_without_the_add_on(save):
    studio.matrix(studio.tumbler(), 40)
    assert answer("bpy.data.objects['Cube'].matrix_world.translation[:]", "--factory-startup", save()) == [1, 2, 3]


@needs_executable
def test_a_failed_command_leaves_an_earlier_output_whole(save, tmp_path):
    studio.cube()
    (output := tmp_path / "out.blend").write_bytes(b"earlier")
    (tmp_path / "out.blend@").mkdir()  # where Blender would write first
    assert blender(save(), "-c", "bsde", "bake", "--output", output).returncode == 1
    assert output.read_bytes() == b"earlier"


@needs_executable
def test_opening_and_baking_a_file_run_no_code_from_it(scene, save, tmp_path):
    proof = tmp_path / "proof"
    box, code = studio.cube(behaviour="script.py"), f"open({str(proof)!r}, 'w').close() or 1"
    bpy.data.texts.new("script.py").write(code)
    for driver in (box.bsde.driver_add("friction"), scene.bsde.driver_add("time_scale")):
        driver.driver.expression = code
    source = save()
    proof.unlink(missing_ok=True)
    assert blender(source, "-c", "bsde", "bake", "--output", tmp_path / "out.blend").returncode == 3
    assert not proof.exists()


@needs_executable
def test_a_farm_renders_any_frame_cold_with_a_blur_that_follows_the_spin(scene, save, tmp_path):
    """A bar that turns a whole time on each frame looks still on every frame, and is a disc in motion blur."""
    scene.frame_end = 100
    bar = studio.cube((-99, 0, 0), nogravity=True, velocity=(24, 0, 0), angular_velocity=(0, 0, 24 * math.tau))
    bar.scale, bar.cycles.motion_steps = (20, 2, 1), 5
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    studio.configure(scene.camera.data, type="ORTHO", ortho_scale=15)
    studio.configure(scene.render, engine="CYCLES", resolution_x=15, resolution_y=15, film_transparent=True)
    studio.configure(scene.render, use_motion_blur=True, motion_blur_shutter=0.5)
    studio.configure(scene.cycles, samples=256, use_denoising=False, use_adaptive_sampling=False)
    assert blender(save(), "-o", f"{tmp_path}/", "-f", 100).returncode == 0
    alpha = np.array(bpy.data.images.load(str(tmp_path / "0100.png")).pixels).reshape(15, 15, 4)[..., 3]
    covered = 2 * math.asin(1 / 5) / math.pi  # of the time, at 5 m from the middle
    assert [alpha[7, 7], alpha[12, 7], alpha[7, 12], alpha[3, 4]] == pytest.approx([1, *[covered] * 3], abs=0.04)


@needs_executable
def test_enabling_imports_nothing_heavy():
    names = [studio.EXTENSION + part for part in ("", ".engine.world", ".scene.simulation")]
    assert answer(f"[name in sys.modules for name in {names}]") == [True, False, False]


def test_disabling_restores_start_poses_and_enabling_resumes():
    brick = studio.tumbler()
    shown = studio.matrix(brick, 20)
    bpy.ops.preferences.addon_disable(module=studio.EXTENSION)
    start = studio.position(brick, 20)
    bpy.ops.preferences.addon_enable(module=studio.EXTENSION)
    assert start.tolist() == [1, 2, 3]
    assert (studio.matrix(brick, 20) == shown).all()
