"""Boxes that tumble into a heap, beside Blender's built-in rigid body. Runs inside Blender.

Both run at their defaults, each time in a fresh file, so every figure includes the simulation.
"""

import argparse
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
from stage import SIZE, boxes, empty_file, make_solids, play, seconds, select


def make_rigid_bodies(floor, falling):
    for objects, kind in (([floor], "PASSIVE"), (falling, "ACTIVE")):
        select(objects)
        bpy.ops.rigidbody.objects_add(type=kind)
    bpy.context.scene.rigidbody_world.point_cache.frame_end = bpy.context.scene.frame_end


def bake_builtin():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=bpy.context.scene.frame_end)


def measure(set_up, job, count, frames):
    """Seconds that `job` takes, after checking that the boxes did land on the floor."""
    floor, falling = empty_file(frames), boxes(count)
    set_up(floor, falling)
    taken = seconds(job)
    bpy.context.scene.frame_set(frames)
    if not 0 < (lowest := min(box.matrix_world.translation.z for box in falling)) < SIZE:
        raise RuntimeError(f"The lowest box ended at a height of {lowest:.2f} m")
    return taken


def film():
    """The corners of the boxes on every frame."""
    scene, found = bpy.context.scene, []
    falling = [obj for obj in scene.objects if obj.name.startswith("Box")]
    corners = np.array([(*vertex.co, 1) for vertex in falling[0].data.vertices]).T
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        found.append(np.array([obj.matrix_world for obj in falling]) @ corners)
    return np.array(found)


def count_keys():
    """For each channel and frame."""
    bags = (x for action in bpy.data.actions for x in ([action] if bpy.app.version < (4, 4) else bags_of(action)))
    return np.mean([len(curve.keyframe_points) for bag in bags for curve in bag.fcurves]) / bpy.context.scene.frame_end


def bags_of(action):
    return action.layers[0].strips[0].channelbags


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boxes", type=int, default=800)
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--bsde-only", action="store_true", help="skip the built-in, which takes minutes")
    options = parser.parse_args()
    size = options.boxes, options.frames
    measure(make_solids, play, 1, 24)  # Loads the engine.

    rows, films = [], []
    for name, ours, theirs in (("Playback", play, play), ("Bake", bpy.ops.bsde.bake, bake_builtin)):
        bsde = measure(make_solids, ours, *size)
        films.append(film())
        keys = count_keys() if name == "Bake" else 0
        builtin = float("nan") if options.bsde_only else measure(make_rigid_bodies, theirs, *size)
        rows.append(f"| {name} | {bsde:.2f} s | {builtin:.1f} s | {builtin / bsde:.1f} |")
    print(f"\n{options.boxes} boxes, {options.frames} frames, Blender {bpy.app.version_string}\n")
    print("| | BSDE | Built-in | Times as fast |", "|---|---|---|---|", *rows, sep="\n")
    error = np.linalg.norm(films[0] - films[1], axis=2).max()
    print(f"\n{keys:.2f} keys for each channel and frame; no corner is more than {1000 * error:.3f} mm from playback")


if __name__ == "__main__":
    main()
