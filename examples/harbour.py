"""Crates and barrels tumble off a quay and drift in a harbour, past a moored buoy and a raft.

Run this in Blender's Text Editor with the add-on enabled, then press play. It builds a new scene.
"""

import math
import random

import bpy
from mathutils import Vector

DEPTH = 4


def add(kind, name, color, location, scale=(1, 1, 1), rotation=(0, 0, 0), **settings):
    """Add a primitive that is 2 wide before `scale`, and make it a solid."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, rotation=rotation)
    obj = bpy.context.object
    obj.name, obj.scale = name, scale
    obj.active_material = bpy.data.materials.new(name)
    obj.active_material.diffuse_color = color
    if tree := obj.active_material.node_tree:  # from Blender 5.0
        next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs[0].default_value = color
    obj.bsde.enabled = True
    for setting, value in settings.items():
        setattr(obj.bsde, setting, value)
    return obj


def add_harbour():
    add("plane", "Sea", (0.03, 0.2, 0.3, 1), (0, 0, 0), (60, 60, 1), fluid=True, density=1025, current=(0.1, -0.1, 0))
    stone = {"motion": "STATIC", "elastic": 1, "friction": 1}
    add("plane", "Bed", (0.3, 0.25, 0.15, 1), (0, 0, -DEPTH), (60, 60, 1), **stone)
    add("cube", "Quay", (0.4, 0.38, 0.35, 1), (-8, 0, -1.5), (3, 12, 2.5), **stone)
    add(
        "cube", "Chute", (0.2, 0.2, 0.22, 1), (-5.5, 0, 2.1), (2.2, 2.2, 0.05), (0, 0.5, 0), **stone
    ).bsde.friction = 0.3


def add_cargo():
    """One piece appears over the chute every few frames."""
    chance = random.Random(3)
    for number in range(18):
        place = (-6.6, 1.4 * (number % 3 - 1), 3.9)
        timing = {"use_appear": True, "appear_frame": 1 + 7 * number, "density": chance.uniform(150, 650)}
        if number % 4 == 3:
            add("cylinder", "Barrel", (0.6, 0.08, 0.04, 1), place, (0.35, 0.35, 0.5), (math.pi / 2, 0, 0), **timing)
        else:
            shade, size = chance.uniform(0.6, 1.1), (0.5, chance.uniform(0.35, 0.5), chance.uniform(0.25, 0.35))
            add("cube", "Crate", (0.7 * shade, 0.4 * shade, 0.15 * shade, 1), place, size, (0, 0.5, 0), **timing)


def add_buoy():
    buoy = add("uv_sphere", "Buoy", (1, 0.55, 0.02, 1), (2, -4, 0.2), (0.45, 0.45, 0.45), density=200)
    buoy.data.shade_smooth()
    bpy.ops.object.empty_add(location=(2, -4, -DEPTH))
    rope = bpy.context.object.bsde_joint
    rope.enabled, rope.type, rope.solid_a, rope.length = True, "ROPE", buoy, DEPTH + 0.5


def add_raft():
    """Three logs and a deck that move as one."""
    deck = add("cube", "Raft", (0.75, 0.6, 0.4, 1), (1, 3.5, 0.5), (1.4, 1, 0.04), density=400, use_children=True)
    bpy.context.view_layer.update()
    for y in (2.8, 3.5, 4.2):
        log = add("cylinder", "Log", (0.25, 0.13, 0.05, 1), (1, y, 0.16), (0.3, 0.3, 1.6), (0, math.pi / 2, 0))
        log.parent, log.matrix_parent_inverse = deck, deck.matrix_world.inverted()
    add("cube", "Load", (0.1, 0.35, 0.12, 1), (1.6, 3.5, 0.85), (0.3, 0.3, 0.3), density=600)


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Harbour")
    scene.frame_end = 300
    scene.timeline_markers.new("Still", frame=135)
    add_harbour()
    add_cargo()
    add_buoy()
    add_raft()
    place = Vector((7, -13, 6.5))
    bpy.ops.object.camera_add(
        location=place, rotation=(Vector((-1, 0, 0.4)) - place).to_track_quat("-Z", "Y").to_euler()
    )
    scene.camera = bpy.context.object
    scene.camera.data.lens = 36
    scene.world = bpy.data.worlds.new("Sky")
    scene.view_settings.view_transform = "Standard"
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0.3, 0.4))
    bpy.context.object.data.energy = 3


if __name__ == "__main__":
    build()
