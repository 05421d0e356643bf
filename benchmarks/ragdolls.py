"""Fifty skinned ragdolls fall down a flight of stairs each. Runs inside Blender."""

import runpy
import time
from pathlib import Path

import bpy

COUNT, SECONDS = 50, 5
rigs = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "rigs.py"))
bpy.ops.wm.read_homefile(use_empty=True)
scene = rigs["new_scene"]("Ragdolls", 24 * SECONDS + 1, 1, (0, -9, 2), (0, 0, 0))
before, height = set(scene.objects), rigs["stairs"]()
for step in set(scene.objects) - before:
    step.scale.x = 2 * COUNT
rig = rigs["person"]()
rigs["select"](rig)
bpy.ops.bsde.ragdoll()
rig.bsde.velocity = (0, -2.5, 0)
for number in range(COUNT):
    if number:
        rigs["select"](rig, *rig.children)
        bpy.ops.object.duplicate(linked=True)
        rig = bpy.context.object
    rig.location, rig.rotation_euler.z = (4 * (number - COUNT / 2), 0.1, height + 0.05), number

print("\n| Work | Seconds |\n|---|---|")
for work, frames in (("Reading", [2]), ("Simulating", [scene.frame_end]), ("Showing", range(1, scene.frame_end + 1))):
    began = time.perf_counter()
    for frame in frames:
        scene.frame_set(frame)
    print(f"| {work} {SECONDS} s of {COUNT} ragdolls | {time.perf_counter() - began:.1f} |")
