"""The scenes of the benchmarks that run inside Blender. All settings are at their defaults."""

import random
import time

import bmesh
import bpy
from mathutils import Quaternion, Vector

SIZE, GRID = 0.5, 10


def empty_file(frames):
    """Returns its floor."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, -0.5), scale=(200, 200, 1))
    return bpy.context.object


def boxes(count, corner=(0, 0, 1), grid=GRID, size=SIZE):
    """Cubes in layers, turned at random, which just clear each other."""
    mesh, points = bpy.data.meshes.new("Box"), bmesh.new()
    bmesh.ops.create_cube(points, size=size)
    points.to_mesh(mesh)
    chance, made, first = random.Random(0), [], len(bpy.data.objects)
    for number in range(count):
        box = bpy.data.objects.new(f"Box {first + number:06}", mesh)
        box.location = Vector(corner) + 1.8 * size * Vector((number % grid, number // grid % grid, number // grid**2))
        box.rotation_euler = Quaternion([chance.gauss(0, 1) for _ in range(4)]).normalized().to_euler()
        bpy.context.scene.collection.objects.link(box)
        made.append(box)
    return made


def make_rocks(objects):
    """Give each a convex mesh of its own."""
    chance = random.Random(1)
    for rock in objects:
        points = bmesh.new()
        for _ in range(20):
            points.verts.new(Vector([chance.gauss(0, 1) for _ in range(3)]).normalized() * SIZE / 2)
        bmesh.ops.convex_hull(points, input=points.verts)
        rock.data = bpy.data.meshes.new("Rock")
        points.to_mesh(rock.data)


def select(objects):
    bpy.ops.object.select_all(action="DESELECT")
    for obj in objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = objects[0]


def make_solids(floor, falling):
    for objects, motion in (([floor], "STATIC"), (falling, "DYNAMIC")):
        select(objects)
        bpy.ops.bsde.add(motion=motion)
    select(falling[:1])
    bpy.context.view_layer.update()


def play():
    for frame in range(1, bpy.context.scene.frame_end + 1):
        bpy.context.scene.frame_set(frame)


def seconds(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began
