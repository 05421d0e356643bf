"""The first simulated frame on a new machine: from the zip's own kernels, or after a compile in the background."""

import ast
import os
import shutil
import subprocess
import zipfile

import bpy
import pytest
import studio

FALL = f"""
import bpy, importlib, time
kernels = importlib.import_module("{studio.EXTENSION}.scene.session.compiling").kernels
compiler = importlib.import_module("{studio.EXTENSION}.engine.kernel.compiler")
{{preparation}}
print("ready at once:", kernels.compile_in_background())
while not (kernels.load_in_background() or kernels.error):
    time.sleep(0.02)
cube = bpy.data.objects["Cube"]
cube.bsde.enabled, cube.bsde.angular_velocity = True, (1, 2, 3)
bpy.context.scene.frame_set(25)
print("pose:", [tuple(row) for row in cube.matrix_world])
"""


def first_run(cache, preparation=""):
    """Whether a new Blender needed no compile, and the pose that it simulates."""
    script = FALL.format(preparation=preparation)
    command = [bpy.app.binary_path, "-b", "--python-exit-code", "1", "--python-expr", script]
    env = os.environ | {"BSDE_CACHE": str(cache)}
    result = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    said = dict(line.split(": ", 1) for line in result.stdout.splitlines() if line.startswith(("ready", "pose")))
    return said["ready at once"] == "True", ast.literal_eval(said["pose"])


def test_the_zip_carries_the_kernels_for_this_machine():
    compiler = studio.module("engine.kernel.compiler")
    assert compiler.read_bundle(compiler.CARRIED / compiler.bundle_name())


@pytest.mark.skipif(not bpy.app.binary_path, reason="needs a blender")
def test_the_zip_needs_no_compile_and_one_without_kernels_compiles_to_the_same_result(tmp_path):
    compiler = studio.module("engine.kernel.compiler")
    is_ready, pose = first_run(tmp_path / "empty")
    assert is_ready and not (tmp_path / "empty").exists()
    assert pose[2][3] == pytest.approx(-studio.G / 2, abs=1e-3)

    # The build has left every entry in the cache. Compiling one of them again tests as much as compiling all.
    cache = tmp_path / "cache"
    (cache / "parts").mkdir(parents=True)
    for part in (compiler.folder() / "parts").glob("*.zip"):
        with zipfile.ZipFile(part) as archive:
            if archive.namelist() != ["bsde_read_bodies"]:
                shutil.copy(part, cache / "parts")
    assert first_run(cache, "compiler.CARRIED = compiler.CARRIED / 'none'") == (False, pose)
    assert (cache / compiler.bundle_name()).exists()
