"""Twenty thousand sweets are poured into a glass jar, by one emitter and with no object for any of them.

Run this in Blender's Text Editor with the add-on enabled, then press play, or bake. It builds a new scene.
"""

import math

import bmesh
import bpy
from mathutils import Vector

SWEET = 0.004  # m, the radius of a round one
COLORS = (
    (0.8, 0.02, 0.03),
    (0.95, 0.25, 0.01),
    (0.95, 0.7, 0.02),
    (0.1, 0.5, 0.04),
    (0.02, 0.2, 0.75),
    (0.9, 0.85, 0.8),
)
# The jar's outside as (radius, height) in metres, from the middle of its base to its lip.
OUTLINE = (
    (0, 0),
    (0.1, 0),
    (0.114, 0.005),
    (0.12, 0.02),
    (0.12, 0.215),
    (0.114, 0.24),
    (0.094, 0.262),
    (0.09, 0.272),
    (0.09, 0.29),
)
WALL = 0.004


def paint(name, color, roughness=0.25):
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def thin_glass():
    """It only reflects, so light reaches the sweets without caustics."""
    material = paint("Glass", (1, 1, 1))
    material.diffuse_color = (0.8, 0.9, 1, 0.15)
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    kinds = ("LayerWeight", "MapRange", "BsdfTransparent", "BsdfAnisotropic", "MixShader")
    angle, share, clear, mirror, mix = (nodes.new(f"ShaderNode{kind}") for kind in kinds)
    angle.inputs["Blend"].default_value, mirror.inputs["Roughness"].default_value = 0.12, 0.03
    share.inputs["To Min"].default_value, clear.inputs["Color"].default_value = 0.015, (0.96, 0.985, 0.98, 1)
    link(angle.outputs["Facing"], share.inputs["Value"])
    for source, socket in zip((share, clear, mirror), mix.inputs, strict=True):
        link(source.outputs[0], socket)
    link(mix.outputs[0], next(node for node in nodes if node.type == "OUTPUT_MATERIAL").inputs["Surface"])
    return material


def make_still(obj, material):
    obj.data.materials.append(material)
    obj.bsde.enabled, obj.bsde.motion, obj.bsde.elastic, obj.bsde.friction = True, "STATIC", 1, 1


def add_table():
    bpy.ops.mesh.primitive_plane_add(size=20)
    bpy.context.object.name = "Table"
    make_still(bpy.context.object, paint("Table", (0.015, 0.07, 0.11), 0.7))


def add_jar(scene):
    inside = [(max(radius - WALL, 0), max(height, WALL)) for radius, height in reversed(OUTLINE)]
    shape = bmesh.new()
    profile = [shape.verts.new((radius, 0, height)) for radius, height in (*OUTLINE, *inside)]
    edges = [shape.edges.new(pair) for pair in zip(profile, profile[1:], strict=False)]
    bmesh.ops.spin(shape, geom=profile + edges, axis=(0, 0, 1), angle=math.tau, steps=48)
    bmesh.ops.remove_doubles(shape, verts=shape.verts, dist=1e-6)
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    jar = bpy.data.objects.new("Jar", bpy.data.meshes.new("Jar"))
    shape.to_mesh(jar.data)
    jar.data.shade_smooth()
    scene.collection.objects.link(jar)
    make_still(jar, thin_glass())


def make_sweets(scene):
    """The originals, in a collection that is in no scene."""
    sweets = bpy.data.collections.new("Sweets")
    for color in COLORS:
        bpy.ops.mesh.primitive_uv_sphere_add(radius=SWEET)
        sweet = bpy.context.object
        sweet.name = "Sweet"
        sweet.data.materials.append(paint("Sugar", color))
        sweet.data.shade_smooth()
        sweets.objects.link(sweet)
        scene.collection.objects.unlink(sweet)
    return sweets


def add_spout(sweets, count):
    """These settings are all that BSDE needs."""
    bpy.ops.object.empty_add(type="SPHERE", radius=0.03, location=(-0.15, 0, 0.52))
    spout = bpy.context.object
    spout.name = "Spout"
    copies = spout.bsde_copies
    copies.enabled, copies.mode, copies.collection = True, "EMITTER", sweets
    copies.count, copies.frame_start, copies.frame_end = count, 1, 1 + count // 100
    copies.velocity, copies.spread, copies.size_random = (0.7, 0, -0.1), math.radians(7), 0.15
    spout.bsde.density, spout.bsde.friction, spout.bsde.rolling_friction = 1500, 0.4, 0.05


def add_camera_and_light(scene):
    place, target = Vector((0.25, -1.15, 0.55)), Vector((0, 0, 0.185))
    bpy.ops.object.camera_add(location=place, rotation=(target - place).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.lens, scene.camera.data.clip_start = 52, 0.01
    bpy.ops.object.light_add(type="SUN", rotation=(0.95, 0, -0.9))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 3, 0.3
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.55, 0.55, 0.6, 1)


def build(count=20_000):
    scene = bpy.context.window.scene = bpy.data.scenes.new("Sweets")
    scene.frame_end = count // 100 + 40
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.06
    scene.timeline_markers.new("Still", frame=count // 100 - 2)
    add_table()
    add_jar(scene)
    add_spout(make_sweets(scene), count)
    add_camera_and_light(scene)


if __name__ == "__main__":
    build()
