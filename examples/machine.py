"""A motor turns a bent shaft and a crank, whose piston pushes a ball off a table and through a trigger.

It has a hinge, universal, fixed, ball and slider joint. Run this in Blender's Text Editor with the add-on enabled, then
press play. It builds a new scene, with a marker where the ball passes the trigger.
"""

import math

import bpy
from mathutils import Vector

HUB = Vector((0, 0, 1.5))  # where the crank's shaft ends
THROW, ROD = 0.5, 2.0  # of the crank, and the length of its connecting rod
BEND = math.radians(25)  # between the motor's shaft and the crank's
X, Y, Z = Vector((1, 0, 0)), Vector((0, 1, 0)), Vector((0, 0, 1))
STEEL, BRASS, RED, GREY = (0.45, 0.5, 0.55, 1), (0.8, 0.5, 0.1, 1), (0.7, 0.05, 0.03, 1), (0.15, 0.16, 0.18, 1)


def add_part(kind, name, color, place, half_size, axis=Z, **settings):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=place, rotation=Z.rotation_difference(axis).to_euler())
    part = bpy.context.object
    part.name, part.scale, part.active_material = name, half_size, bpy.data.materials.new(name)
    part.active_material.diffuse_color = color
    if tree := part.active_material.node_tree:  # from Blender 5.0
        next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs[0].default_value = color
    for setting, value in {"enabled": True, **settings}.items():
        setattr(part.bsde, setting, value)
    return part


def add_bar(name, color, start, end):
    return add_part("cylinder", name, color, (start + end) / 2, (0.07, 0.07, (end - start).length / 2), end - start)


def join(kind, held, base, place, axis=Z):
    """A joint is an object: its origin is the anchor and its Z the axis. A base of None is the world."""
    bpy.ops.object.empty_add(type="ARROWS", radius=0.3, location=place, rotation=Z.rotation_difference(axis).to_euler())
    bpy.context.object.name = f"{kind.title()} {held.name}"
    joint = bpy.context.object.bsde_joint
    joint.enabled, joint.type, joint.solid_a, joint.solid_b = True, kind, held, base
    return joint


def add_drive():
    """Returns the crank."""
    elbow, slant = HUB + 1.2 * Y, Y * math.cos(BEND) + Z * math.sin(BEND)
    drive = add_bar("Drive Shaft", BRASS, elbow, elbow + 1.4 * slant)
    motor = join("HINGE", drive, None, elbow + 1.4 * slant, slant).angular_z
    motor.motor, motor.motor_speed = "SPEED", math.pi
    add_part("cylinder", "Motor", GREY, elbow + 1.75 * slant, (0.3, 0.3, 0.33), slant, motion="STATIC")
    shaft = add_bar("Crank Shaft", STEEL, HUB, elbow)
    join("HINGE", shaft, None, HUB + 0.6 * Y, Y)
    join("UNIVERSAL", drive, shaft, elbow, Y)
    crank = add_part("cylinder", "Crank", BRASS, HUB, (THROW + 0.12, THROW + 0.12, 0.05), Y)
    join("FIXED", crank, shaft, HUB)
    return crank


def add_piston(crank):
    pin = HUB - THROW * X - 0.15 * Y
    wrist = pin + ROD * X
    rod = add_bar("Rod", STEEL, pin, wrist)
    piston = add_part("cube", "Piston", RED, wrist + 0.3 * X, (0.3, 0.2, 0.2))
    join("BALL", rod, crank, pin)
    join("BALL", rod, piston, wrist)
    join("SLIDER", piston, None, wrist, X)


def add_target():
    fixed = {"motion": "STATIC", "elastic": 1, "friction": 1}
    add_part("plane", "Floor", (0.35, 0.33, 0.3, 1), (0, 0, 0), (40, 40, 1), **fixed)
    add_part("cube", "Table", GREY, (2.85, -0.15, 0.62), (0.65, 0.4, 0.62), **fixed)
    add_part("uv_sphere", "Ball", (0.05, 0.25, 0.7, 1), (2.75, -0.15, 1.49), (0.25, 0.25, 0.25)).data.shade_smooth()
    gate = add_part("cube", "Gate", GREY, (4.6, -0.15, 0.4), (1, 1, 0.4), trigger=True, nonsolid=True, **fixed)
    gate.display_type, gate.hide_render = "WIRE", True


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Machine")
    scene.frame_end = 120
    scene.timeline_markers.new("Still", frame=34)
    add_piston(add_drive())
    add_target()
    bpy.ops.object.camera_add(location=(-3.2, -8.6, 4.4), rotation=(1.26, 0, -0.53))
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.6))
    bpy.context.object.data.energy = 3
    scene.world = bpy.data.worlds.new("Sky")
    scene.view_settings.view_transform = "Standard"
    bpy.ops.bsde.mark_events()


if __name__ == "__main__":
    build()
