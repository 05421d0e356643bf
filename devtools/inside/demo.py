"""Runs inside Blender: build an example, bake it, and leave a .blend, a still and a film in a folder."""

import os
import runpy
import sys
import time
from pathlib import Path

import bpy

example, folder = Path(sys.argv[1]), Path(sys.argv[2])
stem = folder / example.stem
runpy.run_path(str(example), run_name="__main__")
scene = bpy.context.scene
render = scene.render

print("==> Baking", flush=True)
began = time.perf_counter()
bpy.ops.bsde.bake()  # type: ignore[attr-defined]
print(f"==> Baked in {time.perf_counter() - began:.1f} s", flush=True)
bpy.ops.wm.save_as_mainfile(filepath=f"{stem}.blend")

# Cycles on the processor is the one renderer that needs no display.
render.engine = "CYCLES"  # type: ignore[assignment]
render.use_persistent_data = True
scene.cycles.use_denoising = False
scene.cycles.max_bounces = 2

# Blender 4 prints several lines for every sample, so its output is dropped and frames are counted instead.
sys.stdout.flush()
terminal = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

print("==> Rendering a still", file=terminal)
scene.frame_set(scene.timeline_markers["Still"].frame)
scene.cycles.samples = 32
render.filepath = f"{stem}.png"
bpy.ops.render.render(write_still=True)

print("==> Rendering the preview", file=terminal)
scene.cycles.samples = 3
render.resolution_percentage = 50
if bpy.app.version >= (5, 0):
    render.image_settings.media_type = "VIDEO"
render.image_settings.file_format = "FFMPEG"
render.ffmpeg.format = "MPEG4"
render.filepath = f"{stem}.mp4"
bpy.app.handlers.render_write.append(
    lambda *_: print(f"    frame {scene.frame_current} of {scene.frame_end}", end="\r", file=terminal)
)
bpy.ops.render.render(animation=True)
print(file=terminal)
