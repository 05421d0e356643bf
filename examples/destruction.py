"""Three things break, each with Fracture at its defaults: a wine glass, a statue and a building.

Run this in Blender's Text Editor with the add-on enabled, then press play, or bake. It builds three scenes.
"""

import math

import bmesh
import bpy
from mathutils import Vector


def paint(name, color, roughness=0.6, transmission=0.0):
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    shader["Base Color"].default_value, shader["Roughness"].default_value = material.diffuse_color, roughness
    shader["Transmission Weight"].default_value = transmission
    return material


def add(kind, material, location=(0, 0, 0), scale=(1, 1, 1)):
    """A primitive that is 2 wide before `scale`. It becomes the selection."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, scale=scale)
    bpy.context.object.active_material = material
    return bpy.context.object


def new_scene(name, frames, still, ground, place, target, lens=50):
    scene = bpy.context.window.scene = bpy.data.scenes.new(name)
    scene.frame_end, scene.view_settings.view_transform = frames, "Standard"
    scene.timeline_markers.new("Still", frame=still)
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    bpy.ops.object.camera_add(
        location=place, rotation=(Vector(target) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
    )
    scene.camera = bpy.context.object
    scene.camera.data.lens, scene.camera.data.clip_start = lens, 0.01
    bpy.ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.8))
    bpy.context.object.data.energy = 3
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.4, 0.47, 0.6, 1)
    add("plane", paint("Ground", ground)).scale = (200, 200, 1)
    bpy.ops.bsde.add(motion="STATIC")
    return scene


def add_shot(radius, location, velocity):
    ball = add("uv_sphere", paint("Steel", (0.03, 0.03, 0.035), 0.3), location, (radius,) * 3)
    ball.data.shade_smooth()
    bpy.ops.bsde.add()
    ball.name, ball.bsde.density, ball.bsde.velocity = "Shot", 7800, velocity


def wine_glass():
    """It falls from a table, at a quarter of real speed."""
    scene = new_scene("Wine Glass", 160, 44, (0.1, 0.05, 0.03), (0, -0.8, 0.35), (0, 0, 0.05))
    scene.bsde.time_scale = 0.25
    foot = [(0, 0), (0.035, 0), (0.035, 0.002), (0.008, 0.006), (0.004, 0.014), (0.0035, 0.08)]
    bowl = [
        (0.006 + 0.036 * math.sin(a) ** 0.8, 0.13 - 0.044 * math.cos(a))
        for a in (n * math.pi / 16 for n in range(1, 9))
    ]
    bowl += [(0.041, 0.15), (0.037, 0.175), (0.033, 0.195)]
    inside = [(radius - 0.002, height + 0.002 * (height < 0.12)) for radius, height in reversed(bowl)]
    shape = bmesh.new()
    profile = [shape.verts.new((radius, 0, height)) for radius, height in (*foot, *bowl, *inside, (0, 0.0875))]
    edges = [shape.edges.new(pair) for pair in zip(profile, profile[1:], strict=False)]
    bmesh.ops.spin(shape, geom=profile + edges, axis=(0, 0, 1), angle=math.tau, steps=48)
    bmesh.ops.remove_doubles(shape, verts=shape.verts, dist=1e-6)
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    glass = add("cube", paint("Glass", (1, 1, 1), 0.0, 1.0), (-0.1, 0, 0.8))
    shape.to_mesh(glass.data)
    glass.data.shade_smooth()
    glass.name, glass.rotation_euler = "Glass", (0, 1.75, 0.3)
    bpy.ops.bsde.fracture(material="GLASS")
    return scene


def statue():
    """A heavy bullet goes through a marble bust, in slow motion."""
    scene = new_scene("Statue", 100, 10, (0.08, 0.09, 0.1), (0.25, -1.7, 1.35), (0.05, 0, 1.2))
    scene.bsde.time_scale = 0.1
    add("cube", paint("Plinth", (0.04, 0.04, 0.05)), (0, 0, 0.5), (0.16, 0.16, 0.5))
    bpy.ops.bsde.add(motion="STATIC")
    marble = paint("Marble", (0.75, 0.72, 0.66), 0.35)
    parts = [
        add("cylinder", marble, (0, 0, 1.015), (0.1, 0.1, 0.015)),
        add("cylinder", marble, (0, 0.03, 1.14), (0.05, 0.05, 0.12)),
    ]
    bust = add("monkey", marble, (0, 0, 1.27))
    bust.scale = (0.16,) * 3
    bpy.ops.object.modifier_add(type="SUBSURF")
    bust.modifiers[0].levels = 2
    bpy.ops.object.modifier_apply(modifier=bust.modifiers[0].name)
    bust.data.shade_smooth()
    for part in parts:
        part.select_set(True)
    bpy.ops.object.join()
    bust.name = "Bust"
    add_shot(0.015, (-4, 0, 1.2), (800, 0, 0))
    scene.objects["Shot"].select_set(False)
    bust.select_set(True)
    bpy.ops.bsde.fracture(material="STONE", count=400)
    bpy.ops.bsde.add_debris()
    return scene


def building(count=1200):
    """A ball takes out the front row of columns on the ground floor."""
    scene = new_scene("Building", 110, 38, (0.16, 0.14, 0.1), (-17, -26, 7), (0, -2, 5.8), lens=36)
    concrete, parts = paint("Concrete", (0.55, 0.53, 0.5), 0.9), []
    for floor in (0, 3.25, 6.5, 9.75):
        places = [(x, y, floor + 1.5) for x in (-4, 0, 4) for y in (-2.5, 2.5)]
        parts += [add("cube", concrete, place, (0.225, 0.225, 1.5)) for place in places]
        parts.append(add("cube", concrete, (0, 0, floor + 3.125), (4.5, 3, 0.125)))
    add_shot(0.7, (-14, -2.5, 1.6), (25, 0, 2.5))
    bpy.ops.object.select_all(action="DESELECT")
    for part in parts:
        part.select_set(True)
    bpy.context.view_layer.objects.active = parts[0]
    bpy.ops.object.join()
    parts[0].name = "Building"
    bpy.ops.bsde.fracture(material="CONCRETE", count=count)
    bpy.ops.bsde.add_debris()
    return scene


if __name__ == "__main__":
    wine_glass()
    statue()
    building()
