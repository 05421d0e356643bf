"""Runs inside Blender: how long a new installation takes to its first simulated frame, with and without kernels."""

import os
import subprocess
import tempfile

import bpy

FIRST_FRAME = """
import bpy, importlib, os, time
def seconds():
    return time.perf_counter(), sum(os.times()[:4])
began = seconds()
compiler = importlib.import_module("bl_ext.user_default.bsde_blender.engine.kernel.compiler")
compiler.CARRIED /= {folder!r}
bpy.data.objects["Cube"].bsde.enabled = True
bpy.context.scene.frame_set(2)
assert bpy.data.objects["Cube"].matrix_world.translation.z < 0
print("TOOK {{:.1f}} s, and {{:.1f}} s of processor time".format(*(b - a for a, b in zip(began, seconds()))))
"""

for label, folder in (("With the zip's kernels", "."), ("Compiling them", "none")) if bpy.app.binary_path else ():
    with tempfile.TemporaryDirectory() as cache:
        script, env = FIRST_FRAME.format(folder=folder), os.environ | {"BSDE_CACHE": cache}
        command = [bpy.app.binary_path, "-b", "--python-exit-code", "1", "--python-expr", script]
        output = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(f"{label}:{output.split('TOOK')[1].splitlines()[0]}", flush=True)
