"""Half-metre cubes dropped in a 10 × 10 grid, beside Blender's built-in rigid body. Runs inside Blender.

Both run at their defaults, each time in a fresh file, so every figure includes the simulation.
"""

import argparse
import random
import time

import bpy

SIZE, PITCH, GRID = 0.5, 0.75, 10


def build(count, frames):
    """The floor, and the cubes, which are left selected."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = frames
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, -0.5), scale=(100, 100, 1))
    floor = bpy.context.object
    mesh = floor.data.copy()
    for vertex in mesh.vertices:
        vertex.co = [SIZE / 2 if coordinate > 0 else -SIZE / 2 for coordinate in vertex.co]
    chance, cubes = random.Random(0), []
    for number in range(count):
        cube = bpy.data.objects.new("Cube", mesh)
        cube.location = (number % GRID * PITCH, number // GRID % GRID * PITCH, 1 + number // GRID**2 * PITCH)
        cube.rotation_euler = [chance.uniform(-0.2, 0.2) for _ in range(3)]  # Square columns would just stand.
        scene.collection.objects.link(cube)
        cubes.append(cube)
    return floor, cubes


def select(objects):
    bpy.ops.object.select_all(action="DESELECT")
    for obj in objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = objects[0]


def set_up_bsde(floor, cubes):
    select([floor])
    bpy.ops.bsde.add(motion="STATIC")
    select(cubes)
    bpy.ops.bsde.add(motion="DYNAMIC")


def set_up_builtin(floor, cubes):
    select([floor])
    bpy.ops.rigidbody.objects_add(type="PASSIVE")
    select(cubes)
    bpy.ops.rigidbody.objects_add(type="ACTIVE")
    bpy.context.scene.rigidbody_world.point_cache.frame_end = bpy.context.scene.frame_end


def bake_builtin():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=bpy.context.scene.frame_end)


def play():
    for frame in range(1, bpy.context.scene.frame_end + 1):
        bpy.context.scene.frame_set(frame)


def measure(set_up, job, count, frames):
    """Seconds that `job` takes, after checking that the cubes did land on the floor."""
    floor, cubes = build(count, frames)
    set_up(floor, cubes)
    began = time.perf_counter()
    job()
    seconds = time.perf_counter() - began
    bpy.context.scene.frame_set(frames)
    lowest = min(cube.matrix_world.translation.z for cube in cubes)
    if not 0 < lowest < SIZE:
        raise RuntimeError(f"The lowest cube ended at a height of {lowest:.2f} m")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cubes", type=int, default=1000)
    parser.add_argument("--frames", type=int, default=250)
    parser.add_argument("--bsde-only", action="store_true", help="skip the built-in, which takes minutes")
    options = parser.parse_args()
    size = options.cubes, options.frames
    measure(set_up_bsde, play, 1, 24)  # Loads the engine, and compiles it if need be.

    rows = []
    for name, ours, theirs in (("Playback", play, play), ("Bake", bpy.ops.bsde.bake, bake_builtin)):
        bsde = measure(set_up_bsde, ours, *size)
        builtin = float("nan") if options.bsde_only else measure(set_up_builtin, theirs, *size)
        rows.append(f"| {name} | {bsde:.2f} s | {builtin:.1f} s | {builtin / bsde:.1f} |")
    print(f"\n{options.cubes} cubes, {options.frames} frames, Blender {bpy.app.version_string}\n")
    print("| | BSDE | Built-in | Times as fast |", "|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
