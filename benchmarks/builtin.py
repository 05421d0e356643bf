"""Half-metre cubes dropped in a 10 × 10 grid, beside Blender's built-in rigid body. Runs inside Blender.

Both run at their defaults, each time in a fresh file, so every figure includes the simulation.
"""

import argparse
import random
import time

import bmesh
import bpy
from mathutils import Vector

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


def build_rubble(count, shapes):
    """Rocks on a floor, apart from each other. `shapes` of them have a convex mesh of their own."""
    floor, rocks = build(count, 24)
    chance = random.Random(1)
    for rock in rocks[:shapes]:
        points = bmesh.new()
        for _ in range(20):
            points.verts.new(Vector([chance.gauss(0, 1) for _ in range(3)]).normalized() * SIZE / 2)
        bmesh.ops.convex_hull(points, input=points.verts)
        rock.data = bpy.data.meshes.new("Rock")
        points.to_mesh(rock.data)
    set_up_bsde(floor, rocks)
    bpy.context.view_layer.update()
    return rocks


def measure_start(count=5000, shapes=2000):
    """Seconds until the first simulated frame shows, and until it does again after an edit of one friction value."""
    rocks, seconds = build_rubble(count, shapes), []
    for _ in range(2):
        began = time.perf_counter()
        bpy.context.scene.frame_set(2)
        seconds.append(time.perf_counter() - began)
        if not rocks[0].matrix_world.translation.z < rocks[0].location.z:
            raise RuntimeError("The rocks did not fall")
        rocks[0].bsde.friction = 0.2
    return seconds


def measure_glue(columns=100, courses=50):
    """Seconds that Glue takes on a wall of plain objects, and the number of bonds."""
    _, bricks = build(columns * courses, 1)
    for number, brick in enumerate(bricks):
        course, column = divmod(number, columns)
        brick.location, brick.rotation_euler = ((column + course % 2 / 2) * SIZE, 0, (course + 0.5) * SIZE), (0, 0, 0)
    select(bricks)
    began = time.perf_counter()
    bpy.ops.bsde.glue()
    return time.perf_counter() - began, len(bpy.data.objects["Glue"].bsde_glue.bonds())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cubes", type=int, default=1000)
    parser.add_argument("--frames", type=int, default=250)
    parser.add_argument("--bsde-only", action="store_true", help="skip the built-in, which takes minutes")
    options = parser.parse_args()
    size = options.cubes, options.frames
    measure(set_up_bsde, play, 1, 24)  # Loads the engine.

    rows = []
    for name, ours, theirs in (("Playback", play, play), ("Bake", bpy.ops.bsde.bake, bake_builtin)):
        bsde = measure(set_up_bsde, ours, *size)
        builtin = float("nan") if options.bsde_only else measure(set_up_builtin, theirs, *size)
        rows.append(f"| {name} | {bsde:.2f} s | {builtin:.1f} s | {builtin / bsde:.1f} |")
    print(f"\n{options.cubes} cubes, {options.frames} frames, Blender {bpy.app.version_string}\n")
    print("| | BSDE | Built-in | Times as fast |", "|---|---|---|---|", *rows, sep="\n")
    start, edit = measure_start()
    print(f"\n5,000 solids, 2,000 of them distinct hulls: first frame in {start:.2f} s, after an edit in {edit:.2f} s")
    print("5,000 bricks: glued in {:.2f} s, with {:,} bonds".format(*measure_glue()))


if __name__ == "__main__":
    main()
