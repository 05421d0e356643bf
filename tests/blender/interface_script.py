"""Run by test_interface.py in a Blender with a window: an artist's first minutes, with simulated keys."""

import os
import sys
import time
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402

GIVE_UP_AFTER = 300  # seconds; a first compile must fit


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(area for area in window().screen.areas if area.type == kind)


def press(key, **modifiers):
    view = area("VIEW_3D")
    spot = {"x": view.x + view.width // 2, "y": view.y + view.height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **spot)
    yield
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, **spot, **modifiers)
    yield


def call(operator, **options):
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D")):
        operator("INVOKE_DEFAULT", True, **options)


def until(condition):
    deadline = time.monotonic() + GIVE_UP_AFTER
    while not condition():
        assert time.monotonic() < deadline
        yield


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
    bpy.context.window_manager.operators[-1].properties.type = "ROPE"  # as the redo panel does
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D"), region=area("VIEW_3D").regions[-1]):
        bpy.ops.ed.undo_redo()
    yield
    assert [obj.bsde_joint.type for obj in bpy.context.scene.objects if obj.type == "EMPTY"] == ["ROPE"]


def step(steps):
    try:
        next(steps)
        return 0.1
    except StopIteration:
        print("REACHED THE END")
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(0)


minutes = first_minutes()
bpy.app.timers.register(lambda: step(minutes), first_interval=1, persistent=True)
