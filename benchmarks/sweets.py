"""The processor time that `examples/sweets.py` takes to simulate. Runs inside Blender."""

import runpy
import time
from pathlib import Path

import bpy

runpy.run_path(str(Path(__file__).parents[1] / "examples" / "sweets.py"), run_name="__main__")
scene, began = bpy.context.scene, (time.process_time(), time.perf_counter())
scene.frame_set(scene.frame_end)
processor, clock = time.process_time() - began[0], time.perf_counter() - began[1]
there = len(scene.objects["Spout"].bsde_copies.states().number)
print(f"\n{there:,} sweets, {scene.frame_end} frames: {processor:.0f} processor seconds, {clock:.0f} by the clock")
