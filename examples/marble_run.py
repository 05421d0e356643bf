"""Marbles roll down a spiral, circle a funnel, shoot out of a chute and topple a row of dominoes.

The tracks are plain meshes, and each marble waits for its frame. Run this in Blender's Text Editor with the add-on
enabled, then press play. It builds a new scene.
"""

import math

import bpy
from mathutils import Vector

MARBLE = 0.11  # its radius
TOWER, SPIRAL, TOP, PITCH, TURNS = Vector((-1.9, 0.9, 0)), 1.15, 3.4, 0.55, 2
FUNNEL, RIM = Vector((0.9, 0.62, 0)), 1.1
Z = Vector((0, 0, 1))
WOOD, TEAL, CORAL, INK = (0.5, 0.28, 0.11), (0.03, 0.36, 0.4), (0.85, 0.2, 0.07), (0.02, 0.025, 0.05)
GLASS = [(0.8, 0.02, 0.02), (0.95, 0.55, 0.01), (0.02, 0.15, 0.8), (0.05, 0.5, 0.05), (0.9, 0.9, 0.9), (0.4, 0.03, 0.6)]
FIXED = {"motion": "STATIC", "elastic": 1, "friction": 1}


def finish(obj, name, color, roughness=0.45, **settings):
    """Paints an object, and makes it a solid if it has settings."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color = (*color, 1)
    shader.inputs["Roughness"].default_value = roughness
    obj.name, obj.active_material = name, material
    for setting, value in settings.items():
        obj.bsde.enabled = True
        setattr(obj.bsde, setting, value)
    return obj


def add_skin(name, color, rings, thickness=0.025):
    """A static surface through rows of points."""
    width, mesh = len(rings[0]), bpy.data.meshes.new(name)
    corners = [row * width + column for row in range(len(rings) - 1) for column in range(width - 1)]
    faces = [(first, first + width, first + width + 1, first + 1) for first in corners]
    mesh.from_pydata([point for ring in rings for point in ring], [], faces)
    mesh.shade_smooth()
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.modifiers.new("Thickness", "SOLIDIFY").thickness = thickness
    obj.modifiers.new("Sharp Rims", "EDGE_SPLIT")
    return finish(obj, name, color, **FIXED)


def add_groove(name, color, path, radius, bank=0.0):
    """A half pipe whose bottom follows `path`, with its right side raised by `bank` for a left turn."""
    rings = []
    for before, point, after in zip([path[0], *path], path, [*path[1:], path[-1]], strict=False):
        right = (after - before).cross(Z).normalized()
        angles = [bank + 1.25 * step / 6 for step in range(6, -7, -1)]
        rings.append([point + radius * (right * math.sin(angle) + Z * (1 - math.cos(angle))) for angle in angles])
    add_skin(name, color, rings)


def add_post(top):
    bpy.ops.mesh.primitive_cylinder_add(radius=0.04, depth=top.z, location=(top.x, top.y, top.z / 2))
    finish(bpy.context.object, "Post", WOOD).data.shade_smooth()


def on_spiral(turns):
    angle = math.tau * turns
    return TOWER + Vector((SPIRAL * math.sin(angle), -SPIRAL * math.cos(angle), TOP - PITCH * turns))


def add_spiral():
    path = [on_spiral(step / 64) for step in range(-20, 64 * TURNS + 1)]
    path += [path[-1] + Vector((0.2, 0, -0.012)) * step for step in range(1, 14)]
    add_groove("Spiral", TEAL, path, 0.17, bank=0.3)
    for turns in (-0.25, 0.1, 0.45):
        add_post(on_spiral(turns) + 0.21 * (on_spiral(turns) - TOWER).xy.normalized().to_3d() + 0.2 * Z)


def add_funnel():
    profile = [(0.25, 0.9), (0.27, 1.05), (0.33, 1.2), (0.5, 1.36), (0.8, 1.56), (RIM, 1.75), (RIM + 0.08, 2.0)]
    around = [Vector((math.cos(step * math.tau / 64), math.sin(step * math.tau / 64), 0)) for step in range(65)]
    add_skin("Funnel", CORAL, [[FUNNEL + way * radius + Z * height for way in around] for radius, height in profile])
    for step in (6, 27, 44):
        add_post(FUNNEL + around[step] * 0.95 + Z * 1.63)


def add_finish():
    way = Vector((0.94, -0.342, 0))
    path = [FUNNEL + way * (step / 10) + Z * (0.24 + (18 - step) ** 2 / 1100) for step in range(-6, 19)]
    add_groove("Chute", TEAL, path, 0.33)
    add_post(path[-4] - 0.03 * Z)
    place, heading = FUNNEL + way * 2.0, math.atan2(way.y, way.x)
    for number in range(24):
        bpy.ops.mesh.primitive_cube_add(size=1, location=place + 0.22 * Z, rotation=(0, 0, heading))
        finish(bpy.context.object, "Domino", INK, density=1500, friction=0.5, elastic=0.1).scale = (0.06, 0.24, 0.44)
        heading -= 0.24 * (1 < number < 13)
        place = place + 0.24 * Vector((math.cos(heading), math.sin(heading), 0))


def add_marbles():
    for number in range(12):
        place = on_spiral(-0.28 + 0.036 * (11 - number)) + Z * (MARBLE + 0.005)
        bpy.ops.mesh.primitive_uv_sphere_add(radius=MARBLE, location=place)
        glass = {"density": 2500, "elastic": 0.4, "linear_damping": 0.25}
        marble = finish(bpy.context.object, "Marble", GLASS[number % 6], 0.08, **glass)
        marble.bsde.wait, marble.bsde.wait_frame = "FRAME", 1 + 42 * number
        marble.data.shade_smooth()


def add_set(scene):
    bpy.ops.mesh.primitive_plane_add(size=80)
    finish(bpy.context.object, "Floor", (0.5, 0.44, 0.36), 0.7, rolling_friction=0.05, **FIXED)
    place, target = Vector((1.2, -10.4, 6.2)), Vector((0.35, -0.2, 1.38))
    bpy.ops.object.camera_add(location=place, rotation=(target - place).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.lens = 39
    bpy.ops.object.light_add(type="SUN", rotation=(0.75, 0, -0.9))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 3, 0.2
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.4, 0.46, 0.55, 1)


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Marble Run")
    scene.frame_end = 1050
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.timeline_markers.new("Still", frame=498)
    add_set(scene)
    add_spiral()
    add_funnel()
    add_finish()
    add_marbles()


if __name__ == "__main__":
    build()
