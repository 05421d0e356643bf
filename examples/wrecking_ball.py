"""A wrecking ball swings through a glued brick wall, which stands but for where it is hit.

Run this in Blender's Text Editor with the add-on enabled, then press play. It builds a new scene.
"""

import math
import random

import bmesh
import bpy
from mathutils import Euler, Vector

BRICK = Vector((0.5, 0.25, 0.25))
COLUMNS, COURSES = 20, 16
PIVOT, CABLE, RADIUS = Vector((0, 0, 9)), 7.0, 0.7
DRAWN_BACK = math.radians(65)


def paint(name, color, roughness=0.7):
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def add(kind, name, material, location, scale, rotation=(0, 0, 0)):
    """A primitive that is 2 wide before `scale`."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, rotation=rotation, scale=scale)
    obj = bpy.context.object
    obj.name, obj.active_material = name, material
    return obj


def configure(group, **settings):
    for name, value in settings.items():
        setattr(group, name, value)


def add_camera_and_light(scene, place, target, sun, sky_color):
    bpy.ops.object.camera_add(location=place, rotation=(target - place).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.lens = 40
    bpy.ops.object.light_add(type="SUN", rotation=sun)
    configure(bpy.context.object.data, energy=4, color=(1, 0.93, 0.82))
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (*sky_color, 1)
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 540


def brick_mesh(length, material):
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Brick")
    bmesh.ops.create_cube(shape, size=1)
    bmesh.ops.scale(shape, vec=(length, BRICK.y, BRICK.z), verts=shape.verts)
    bmesh.ops.bevel(shape, geom=shape.edges, offset=0.012, affect="EDGES")
    shape.to_mesh(mesh)
    mesh.materials.append(material)
    return mesh


def add_wall(scene):
    clays = [paint("Clay", (0.42 * shade, 0.11 * shade**1.5, 0.055 * shade)) for shade in (0.7, 0.9, 1.1, 1.3)]
    meshes = {share: [brick_mesh(share * BRICK.x, clay) for clay in clays] for share in (0.5, 1)}
    wall, chance = bpy.data.collections.new("Wall"), random.Random(1)
    scene.collection.children.link(wall)
    bpy.ops.object.select_all(action="DESELECT")
    for course in range(COURSES):
        x = -COLUMNS * BRICK.x / 2
        for share in [0.5, *[1] * (COLUMNS - 1), 0.5] if course % 2 else [1] * COLUMNS:
            brick = bpy.data.objects.new("Brick", chance.choice(meshes[share]))
            brick.location = (x + share * BRICK.x / 2, 0, (course + 0.5) * BRICK.z)
            x += share * BRICK.x
            wall.objects.link(brick)
            configure(brick.bsde, enabled=True, solid_type="OBB", density=1900, elastic=0.1)
            brick.select_set(True)
    bpy.ops.bsde.glue()


def add_ball():
    """It waits, drawn back, until frame 10. The cable is a part of it, and hangs from a ball joint."""
    iron, swing = paint("Iron", (0.02, 0.025, 0.035), 0.3), Euler((DRAWN_BACK, 0, 0))
    ball = add("uv_sphere", "Ball", iron, PIVOT + swing.to_matrix() @ Vector((0, 0, -CABLE)), (RADIUS,) * 3, swing)
    ball.data.shade_smooth()
    configure(ball.bsde, enabled=True, density=7800, use_children=True, wait="FRAME", wait_frame=10)
    add("cylinder", "Cable", iron, (0, 0, CABLE / 2), (0.035, 0.035, CABLE / 2)).parent = ball
    bpy.ops.object.empty_add(location=PIVOT)
    configure(bpy.context.object.bsde_joint, enabled=True, type="BALL", solid_a=ball)


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Wrecking Ball")
    scene.frame_end = 120
    scene.timeline_markers.new("Still", frame=52)
    ground = add("cube", "Ground", paint("Dust", (0.3, 0.22, 0.12)), (0, 0, -0.5), (200, 200, 0.5))
    configure(ground.bsde, enabled=True, motion="STATIC", elastic=1, friction=1)
    add_wall(scene)
    add_ball()
    add_camera_and_light(scene, Vector((7.6, -9.6, 2)), Vector((0.5, -1, 2)), (1.0, 0, -0.5), (0.25, 0.4, 0.65))


if __name__ == "__main__":
    build()
