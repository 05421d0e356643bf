"""Clockwork whose gears are turned by nothing but their teeth. The hour hand goes round once for 12 of the minute hand.

Run this in Blender's Text Editor with the add-on enabled, then press play. It builds a new scene.
"""

import math

import bmesh
import bpy
from mathutils import Vector

PRESSURE_ANGLE = math.radians(20)
BACKLASH = 0.1  # modules
FACING_FRONT = (math.pi / 2, 0, 0)
CENTRE, APART = Vector((0, 0, 0.2)), 0.09  # of the dial, and from there to the idler
STEEL, BRASS, COPPER = (0.5, 0.55, 0.6, 1), (0.8, 0.5, 0.1, 1), (0.55, 0.18, 0.08, 1)
BLUE, WOOD = (0.02, 0.05, 0.25, 1), (0.05, 0.03, 0.02, 1)


def involute_outline(teeth, module):
    """The first tooth points along X."""
    pitch, flank = teeth * module / 2, []
    for height in (-1.25, -0.7, -0.35, 0, 0.35, 0.7, 1):
        radius = pitch + height * module
        roll = math.acos(min(pitch * math.cos(PRESSURE_ANGLE) / radius, 1))
        half = (math.pi / 2 - BACKLASH) / teeth + math.tan(PRESSURE_ANGLE) - PRESSURE_ANGLE - math.tan(roll) + roll
        flank.append((radius, half))
    tooth = [(radius, -half) for radius, half in flank] + flank[::-1]
    turns = [(radius, math.tau * index / teeth + angle) for index in range(teeth) for radius, angle in tooth]
    return [(radius * math.cos(angle), radius * math.sin(angle)) for radius, angle in turns]


def add_plate(name, color, outline, place, depth=0.008, turn=0.0):
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    back, front = ([shape.verts.new((x, y, z)) for x, y in outline] for z in (-depth / 2, depth / 2))
    for face in (back[::-1], front, *((back[i - 1], back[i], front[i], front[i - 1]) for i in range(len(outline)))):
        shape.faces.new(face)
    shape.to_mesh(mesh)
    shape.free()
    plate = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(plate)
    plate.location, plate.rotation_euler = place, (math.pi / 2, -turn, 0)
    plate.active_material = material = bpy.data.materials.new(name)
    material.diffuse_color = color
    if tree := material.node_tree:  # from Blender 5.0
        next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs[0].default_value = color
    return plate


def add_gear(name, color, teeth, module, place, turn=0.0):
    return add_plate(name, color, involute_outline(teeth, module), place, turn=turn)


def add_hand(name, length, place):
    return add_plate(name, BLUE, [(-0.008, 0), (0, -0.004), (length, 0), (0, 0.004)], place, 0.002, math.pi / 2)


def mount(gear, *others):
    """On an axle of its own. The others become its children, so that all are one solid. Returns the hinge."""
    bpy.context.view_layer.update()
    for other in others:
        other.parent, other.matrix_parent_inverse = gear, gear.matrix_world.inverted()
    gear.bsde.enabled = gear.bsde.use_children = True
    gear.bsde.density, gear.bsde.friction = 8500, 0.3
    bpy.ops.object.empty_add(type="ARROWS", radius=0.02, location=gear.location, rotation=FACING_FRONT)
    bpy.context.object.name = f"Axle of {gear.name}"
    hinge = bpy.context.object.bsde_joint
    hinge.enabled, hinge.type, hinge.solid_a = True, "HINGE", gear
    return hinge


def layer(number):
    return Vector((0, -0.012 * number, 0))


def add_train():
    """A gap of one gear faces a tooth of the next."""
    coarse, fine, idler = 2 * APART / 40, 2 * APART / 60, CENTRE + Vector((APART, 0, 0))
    mount(
        add_gear("Minute Pinion", (0.9, 0.9, 0.9, 1), 10, coarse, CENTRE + layer(0)),
        add_hand("Minute Hand", 0.11, CENTRE + layer(1.2)),
    )
    mount(
        add_gear("Idler Wheel", BRASS, 30, coarse, idler + layer(0), math.pi / 30),
        add_gear("Idler Pinion", STEEL, 12, fine, idler - layer(1), math.pi / 12),
    )
    mount(
        add_gear("Hour Wheel", COPPER, 48, fine, CENTRE - layer(1)), add_hand("Hour Hand", 0.065, CENTRE + layer(0.8))
    )
    great = add_gear("Great Wheel", STEEL, 44, coarse, CENTRE - Vector((27 * coarse, 0, 0)), math.pi / 44)
    motor = mount(great).angular_z
    motor.motor, motor.motor_speed = "SPEED", 0.6


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Clockwork")
    scene.frame_end = 240
    scene.timeline_markers.new("Still", frame=150)
    add_train()
    add_plate("Board", WOOD, [(-1, -1), (1, -1), (1, 1), (-1, 1)], CENTRE - layer(2.5))
    bpy.ops.object.camera_add(location=(0.1, -0.66, 0.33), rotation=(1.37, 0, 0.19))
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
    bpy.context.object.data.energy = 3
    scene.world = bpy.data.worlds.new("Sky")
    scene.view_settings.view_transform = "Standard"


if __name__ == "__main__":
    build()
