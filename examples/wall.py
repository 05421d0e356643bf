"""A ball knocks down a wall that carries Suzanne and a word, on uneven ground.

Run this in Blender's Text Editor with the add-on enabled, then press play. It builds a new scene.
"""

import math
import random

import bpy
from mathutils import Matrix, Vector, noise

BRICK = Vector((0.5, 0.25, 0.25))
COLUMNS, COURSES = 11, 10
TOP = COURSES * BRICK.z


def paint(name, color, roughness=0.7):
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def make_solid(name, material, **settings):
    """Make the object just added a solid. These settings are all that BSDE needs."""
    obj = bpy.context.object
    obj.name = name
    obj.data.materials.append(material)
    obj.bsde.enabled = True
    for setting, value in settings.items():
        setattr(obj.bsde, setting, value)
    return obj


def add_ground():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=120, y_subdivisions=120, size=60, location=(-12, 6, 0))
    ground = make_solid("Ground", paint("Sand", (0.2, 0.15, 0.085)), motion="STATIC", elastic=1, friction=1)
    for vertex in ground.data.vertices:
        x, y, _ = vertex.co + ground.location
        away = math.hypot(max(abs(x) - 3, 0), max(abs(y) - 0.5, 0))  # The wall needs a level footing.
        bumps = 0.45 * min(away / 1.5, 1) * noise.noise(vertex.co * 0.6, noise_basis="PERLIN_ORIGINAL")
        vertex.co.z = bumps + 0.006 * max(y, 0) ** 2
    ground.data.shade_smooth()


def add_wall():
    clays = [paint("Clay", (0.42 * shade, 0.1 * shade**1.5, 0.05 * shade)) for shade in (0.7, 0.9, 1.1, 1.3)]
    chance = random.Random(1)
    for course in range(COURSES):
        count = COLUMNS - course % 2
        for column in range(count):
            x = (column - (count - 1) / 2) * (BRICK.x + 0.015)
            bpy.ops.mesh.primitive_cube_add(size=1, location=(x, 0, (course + 0.5) * BRICK.z))
            make_solid("Brick", chance.choice(clays), density=1900, elastic=0.1).scale = BRICK


def add_ornaments():
    bpy.ops.object.text_add(location=(-0.75, 0, TOP + 0.012), rotation=(math.pi / 2, 0, 0))
    text = make_solid("Text", paint("Enamel", (0.85, 0.85, 0.8), 0.4), density=700, solid_type="HULL").data
    text.body, text.align_x, text.extrude, text.size = "BSDE", "CENTER", 0.1, 1.1

    bpy.ops.mesh.primitive_monkey_add(size=0.9, location=(1.3, 0.05, TOP))
    monkey = make_solid("Suzanne", paint("Gold", (0.9, 0.55, 0.08), 0.35), solid_type="HULL")
    monkey.data.transform(Matrix.Rotation(-0.6, 4, "X"))  # She rests on her chin and the back of her head.
    monkey.location.z -= min(vertex.co.z for vertex in monkey.data.vertices)


def add_ball():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.55, location=(-2.2, 9, 2.2))
    make_solid(
        "Ball", paint("Iron", (0.03, 0.06, 0.1), 0.3), density=4000, velocity=(2.4, -10, 3.2)
    ).data.shade_smooth()


def add_camera_and_light(scene):
    place, target = Vector((5.6, -10.5, 3.0)), Vector((0.2, -1, 1.3))
    bpy.ops.object.camera_add(location=place, rotation=(target - place).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.lens = 42
    bpy.ops.object.light_add(type="SUN", rotation=(1.1, 0, -0.8))
    bpy.context.object.data.energy = 4
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.22, 0.36, 0.6, 1)


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Wall")
    scene.frame_end = 96
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.timeline_markers.new("Still", frame=31)
    add_ground()
    add_wall()
    add_ornaments()
    add_ball()
    add_camera_and_light(scene)


if __name__ == "__main__":
    build()
