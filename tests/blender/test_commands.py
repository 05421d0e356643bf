"""What takes a Blender of its own: the command line, enabling, and a file opened without the add-on."""

import json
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
def test_enabling_imports_nothing_heavy():
    expression = f"[name in sys.modules for name in ('{studio.EXTENSION}', 'numba', '{studio.EXTENSION}.scene.shot')]"
    assert answer(expression) == [True, False, False]


def test_disabling_restores_start_poses_and_enabling_resumes():
    brick = studio.tumbler()
    shown = studio.matrix(brick, 20)
    bpy.ops.preferences.addon_disable(module=studio.EXTENSION)
    start = studio.position(brick, 20)
    bpy.ops.preferences.addon_enable(module=studio.EXTENSION)
    assert start.tolist() == [1, 2, 3]
    assert (studio.matrix(brick, 20) == shown).all()
