"""Run by test_interface.py in a Blender with a window: the overlays catch up by themselves, and the tools undo."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import area, call, play, press, redo, until, window  # noqa: E402


def drawn():
    """The roles of the lines that are on the graphics card, and the frames that they are for."""
    painters = studio.module("overlays.painter")._painters.values()
    return {role: key for painter in painters for key, roles in painter._batches.values() for role in roles}


def height(name):
    return bpy.data.objects[name].matrix_world.translation.z


def run(operator):
    call(operator)
    yield from until(lambda: not window().modal_operators)
    yield


def story():
    yield from press("ESC")  # the splash screen
    bpy.context.scene.frame_end = 150
    area("VIEW_3D").spaces[0].shading.type = "WIREFRAME"  # which software draws faster
    call(bpy.ops.mesh.primitive_plane_add, size=40, location=(0, 0, -3))
    call(bpy.ops.bsde.add, motion="STATIC")
    call(bpy.ops.mesh.primitive_cube_add, location=(5, 0, 0))
    names = studio.census()
    yield from run(bpy.ops.bsde.settle)
    assert abs(height("Cube.001") + 2) < 0.01 and studio.census() == names
    yield from press("Z", ctrl=True)
    assert height("Cube.001") == 0

    call(bpy.ops.bsde.add)
    bpy.context.object.bsde.velocity = (0, 1, 0)
    yield from until(lambda: "path" in drawn() and "guess" not in drawn())
    for name in studio.module("panels.tools").OVERLAYS:
        setattr(bpy.context.scene.bsde_tools, f"show_{name}", True)
    bpy.context.scene.frame_current = 140
    yield from until(lambda: drawn().get("contact") == 139 and "asleep" in drawn())
    bpy.context.scene.frame_current = 13
    yield from until(lambda: "dynamic" in drawn() and not {"contact", "asleep"} & set(drawn()))

    bpy.ops.ed.undo_push()
    shown = height("Cube.001")
    yield from run(bpy.ops.bsde.use_as_start)
    assert bpy.context.scene.frame_current == 1 and abs(height("Cube.001") - shown) < 1e-4
    yield from redo(trim=True)
    assert bpy.context.scene.frame_start == 13 and abs(height("Cube.001") - shown) < 1e-4
    yield from press("Z", ctrl=True)
    assert bpy.data.objects["Cube.001"].location.z == 0 and bpy.context.scene.frame_start == 1
    area("PROPERTIES").spaces[0].context = "SCENE"
    yield


play(story())
