"""Runs inside Blender: how long another Blender takes from installing the zip to its first simulated frame."""

import os
import statistics
import subprocess
import tempfile

import bpy

RUNS = 5
FIRST_FRAME = """
import bpy, os, time
began = time.perf_counter()
bpy.ops.extensions.package_install_files(filepath=os.environ["BSDE_ZIP"], repo="user_default", enable_on_install=True)
installed = time.perf_counter()
bpy.data.objects["Cube"].bsde.enabled = True
bpy.context.scene.frame_set(2)
assert bpy.data.objects["Cube"].matrix_world.translation.z < 0
print("TOOK", installed - began, time.perf_counter() - installed)
"""


def seconds():
    with tempfile.TemporaryDirectory() as settings:
        command = [bpy.app.binary_path, "-b", "--python-exit-code", "1", "--python-expr", FIRST_FRAME]
        env = os.environ | {"BLENDER_USER_RESOURCES": settings}
        output = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return map(float, output.split("TOOK")[1].split()[:2])


if bpy.app.binary_path:
    installing, first_frame = map(statistics.median, zip(*(seconds() for _ in range(RUNS)), strict=True))
    print(f"Installing and enabling: {installing:.2f} s\nFrom there to the first frame: {first_frame:.2f} s")
