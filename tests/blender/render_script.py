"""Run by test_interface.py in a Blender with a window: Render Animation twenty times, with an edit before each."""

import gc
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import call, play, press, until  # noqa: E402
from scatter import emitter, original  # noqa: E402

FOLDER = Path(sys.argv[-1])


def is_covered(path):
    image = bpy.data.images.load(str(path))
    return np.mean(image.pixels[:][3::4]) > 0.5


def story():
    yield from press("ESC")  # the splash screen
    scene, box = bpy.context.scene, bpy.data.objects["Cube"]
    bpy.context.preferences.view.render_display_type = "NONE"
    studio.make_solid(box, nogravity=True)
    bat = studio.cube((0, 30, 0), motion="SEMISTATIC")
    studio.key(bat, "location", {1: (0, 30, 0), 3: (1, 30, 0)})
    studio.key(box.bsde, "friction", {1: 0, 3: 1})
    studio.key(scene, "gravity", {1: (0, 0, 0), 3: (0, 0, -1)})
    sparks = emitter(original(), (0, -30, 0), radius=5, count=3, frame_end=2)
    studio.configure(scene.camera, location=(0, 0, 3), rotation_euler=(0, 0, 0))
    studio.configure(scene.render, engine="CYCLES", resolution_x=4, resolution_y=4, film_transparent=True)
    studio.configure(scene.cycles, samples=1, use_denoising=False)
    scene.frame_end, scene.render.use_motion_blur, box.bsde.velocity = 3, True, (120, 0, 0)
    for take in range(20):
        passes_on = 2 + take % 2
        box.location.x, bat.scale.z = -5 * (passes_on - 1), 1 + take
        sparks.bsde_copies.seed = take
        scene.render.filepath = f"{FOLDER}/{take}/"
        call(bpy.ops.render.render, animation=True)
        yield from until(lambda: not bpy.app.is_job_running("RENDER"))
        covered = [is_covered(path) for path in sorted((FOLDER / str(take)).glob("*.png"))]
        assert covered == [frame == passes_on for frame in (1, 2, 3)], (take, covered)
    yield from until(lambda: len(bpy.data.scenes) == 1)
    gc.collect()  # If a handler's stack frame has kept a render engine alive, that now prints a traceback.


play(story())
