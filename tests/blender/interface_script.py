"""Run by test_interface.py in a Blender with a window: an artist's first minutes, with simulated keys."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import area, call, play, press, redo, until, window  # noqa: E402


def cube():
    return bpy.data.objects["Cube"]


def is_at(height):
    return lambda: abs(cube().matrix_world.translation.z - height) < 0.01


def first_minutes():
    yield from press("ESC")  # the splash screen
    bpy.context.scene.frame_end = 60
    call(bpy.ops.mesh.primitive_plane_add, size=20, location=(0, 0, -3))
    bpy.context.object.modifiers.new("Triangulate", "TRIANGULATE")
    call(bpy.ops.bsde.add, motion="STATIC")
    bpy.context.object.select_set(False)
    bpy.context.view_layer.objects.active = cube()
    cube().select_set(True)
    area("PROPERTIES").spaces[0].context = "PHYSICS"
    call(bpy.ops.bsde.add)

    yield from press("SPACE")
    yield from until(is_at(-2))
    yield from press("SPACE")
    yield from press("LEFT_ARROW", shift=True)
    yield from until(is_at(0))
    yield from press("RIGHT_ARROW", shift=True)
    yield from until(is_at(-2))
    bpy.data.objects["Plane"].location.z = -4  # An edit shows with no frame change.
    yield from until(is_at(-3))

    bpy.ops.ed.undo_push()
    names = studio.census()
    call(bpy.ops.bsde.bake)
    window().event_simulate("ESC", "PRESS")
    yield from until(lambda: not window().modal_operators)
    assert studio.census() == names and not cube().bsde.bake.is_baked

    call(bpy.ops.bsde.bake)
    yield from until(lambda: not window().modal_operators)
    yield
    assert cube().bsde.bake.is_baked and abs(cube().location.z + 3) < 0.01
    area("PROPERTIES").spaces[0].context = "SCENE"
    yield from press("Z", ctrl=True)
    yield from until(lambda: not cube().bsde.bake.is_baked)
    yield from until(is_at(-3))
    assert cube().location.z == 0 and studio.census() == names

    while cube().bsde.enabled:
        yield from press("Z", ctrl=True)
    assert is_at(0)() and not cube().constraints

    call(bpy.ops.mesh.primitive_torus_add, location=(5, 0, 0))
    call(bpy.ops.bsde.add)
    bpy.context.scene.frame_current = 60
    ring = bpy.data.objects["Torus"]  # It is cut in the background, and then the picture catches up by itself.
    yield from until(lambda: abs(ring.matrix_world.translation.z + 2.75) < 0.03)

    call(bpy.ops.bsde.connect, type="HINGE")
    yield
    yield from redo(type="ROPE")
    assert [obj.bsde_joint.type for obj in bpy.context.scene.objects if obj.bsde_joint.enabled] == ["ROPE"]


play(first_minutes())
