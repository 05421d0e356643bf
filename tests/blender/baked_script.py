"""Run by test_interface.py in a Blender with a window: editing a baked solid by hand, with undo and the redo panel."""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import call, play, press, redo, settled, type_keys, until, window  # noqa: E402


def cube(name="Cube"):
    return bpy.data.objects[name]


def check_shift(first, shift, name="Cube"):
    """The cube flies along Y at 1 m/s, so on frame 25 it is 1 further on."""
    for frame, way in ((25, 1), (1, 0)):
        bpy.context.scene.frame_current = frame
        yield from settled()
        seen = studio.corners(cube(name), frame).mean(axis=0)
        assert np.allclose(seen, first + shift + (0, way, 0), atol=1e-3), (frame, seen, shift)


def story():
    yield from press("ESC")  # the splash screen
    scene, first = bpy.context.scene, np.array((1.0, 2.0, 3.0))
    studio.make_solid(cube(), angular_velocity=(1, 2, 3), nogravity=True, velocity=(0, 1, 0))
    cube().location, scene.frame_end = first, 30
    call(bpy.ops.bsde.bake)
    yield from until(lambda: cube().bsde.bake.is_baked and not window().modal_operators)
    scene.frame_current = 13
    yield from settled()
    bpy.ops.ed.undo_push()
    yield from type_keys("G", "X", "NUMPAD_2", "RET")
    yield from redo(value=(3, 0, 0))
    yield from check_shift(first, (3, 0, 0))
    yield from type_keys("Z", ctrl=True)
    yield from check_shift(first, (0, 0, 0))
    yield from type_keys("Z", ctrl=True, shift=True)
    yield from check_shift(first, (3, 0, 0))
    yield from type_keys("G", "Y", "NUMPAD_5", "ESC")
    yield from check_shift(first, (3, 0, 0))
    call(bpy.ops.object.transform_apply)
    yield from settled()
    yield from redo()
    yield from check_shift(first, (3, 0, 0))
    yield from type_keys("Z", ctrl=True)
    yield from check_shift(first, (3, 0, 0))
    yield from type_keys("Z", ctrl=True, shift=True)
    yield from check_shift(first, (3, 0, 0))
    yield from type_keys("D", "Z", "NUMPAD_5", "RET", shift=True)
    yield from check_shift(first, (3, 0, 5), "Cube.001")
    assert "out of date" in bpy.context.scene.bsde.problems()[0]
    call(bpy.ops.bsde.clear_bake)
    yield from check_shift(first, (3, 0, 5), "Cube.001")
    yield from check_shift(first, (3, 0, 0))


play(story())
