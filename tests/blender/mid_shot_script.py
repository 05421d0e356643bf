"""Run by test_interface.py in a Blender with a window: editing, undoing and waiting in the middle of a shot."""

import math
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import area, call, play, press, redo, settled, type_keys, until, window  # noqa: E402
from scatter import places  # noqa: E402


def cube(name="Cube"):
    return bpy.data.objects[name]


def live():
    return studio.module("scene.session.live").Live.of(bpy.context.scene)


def check_start(location, name="Cube"):
    assert np.allclose(cube(name).location, location, atol=1e-4), (cube(name).location, location)


def tools():
    studio.make_solid(cube(), angular_velocity=(1, 2, 3), nogravity=True, velocity=(0, 1, 0))
    bpy.context.scene.frame_current = 25
    yield from until(lambda: abs(cube().matrix_world.translation.y - 1) < 1e-3)
    bpy.ops.ed.undo_push()
    yield from type_keys("G", "X", "NUMPAD_2", "RET")
    check_start((2, 0, 0))
    assert np.allclose(cube().matrix_world.translation, (2, 1, 0), atol=1e-3)
    yield from redo(value=(3, 0, 0))
    yield from settled()
    check_start((3, 0, 0))
    yield from type_keys("Z", ctrl=True)
    check_start((0, 0, 0))
    yield from type_keys("Z", ctrl=True, shift=True)
    check_start((3, 0, 0))
    yield from type_keys("G", "Y", "NUMPAD_5", "ESC")
    check_start((3, 0, 0))
    for sign in ((), ("MINUS",)):  # while it plays
        call(bpy.ops.screen.animation_play)
        yield from type_keys("G", "Z", "NUMPAD_1", *sign, "RET")
        call(bpy.ops.screen.animation_cancel, restore_frame=True)
        yield from settled()
        check_start((3, 0, 0 if sign else 1))
    cube().location.x = 4  # as typed into the sidebar
    yield from settled()
    check_start((4, 0, 0))

    yield from type_keys("R", "Z", "NUMPAD_3", "NUMPAD_0", "RET")
    assert np.allclose(cube().matrix_basis.to_3x3(), Matrix.Rotation(math.radians(30), 3, "Z"), atol=1e-4)
    check_start((4, 0, 0))
    yield from type_keys("D", "Z", "NUMPAD_5", "RET", shift=True)
    check_start((4, 0, 5), "Cube.001")
    yield from redo()
    yield from settled()
    check_start((4, 0, 5), "Cube.001")

    call(bpy.ops.object.visual_transform_apply)
    yield from settled()
    check_start((4, 0, 5), "Cube.001")
    yield from type_keys("Z", ctrl=True)
    yield from type_keys("Z", ctrl=True, shift=True)
    check_start((4, 0, 5), "Cube.001")


def waiting():
    scene = bpy.context.scene
    area("PROPERTIES").spaces[0].context = "SCENE"
    studio.make_solid(cube("Light"), motion="STATIC", trigger=True)
    scene.frame_end = scene.frame_current = 500_000
    yield from until(lambda: live().activity and live().activity[1] > 0)
    yield from press("LEFT_ARROW", shift=True)  # Blender takes input long before it has caught up.
    assert scene.frame_current == 1 and 1 < live().simulation.cached_frames[1] < scene.frame_end
    reached = live().simulation.reached
    yield from until(lambda: live().simulation.reached > reached + 100)  # It runs ahead while nobody asks.

    call(bpy.ops.bsde.mark_events)
    yield from until(lambda: live().activity and "Finding events" in live().activity[0])
    yield from press("ESC")
    assert not window().modal_operators and live().simulation.cached_frames[1] < scene.frame_end
    scene.frame_end, cube("Light").location = 100, (4, 3, 0)
    call(bpy.ops.bsde.mark_events)
    yield from until(lambda: not window().modal_operators)
    assert {marker.name for marker in scene.timeline_markers} == {"Cube touches Light"}


def copies():
    scene = bpy.context.scene
    bpy.data.batch_remove([obj for obj in scene.objects if obj != cube()])
    cube().bsde.enabled, scene.frame_current = False, 60
    cube().select_set(True)
    call(bpy.ops.bsde.add_emitter, count=5)
    yield from until(lambda: len(places(cube("Emitter"))) == 5)
    yield from settled()
    before, cache = places(cube("Emitter")), live().simulation.recording
    yield from type_keys("A", alt=True)
    yield from type_keys("Z", ctrl=True)
    assert live().simulation.recording is cache and (places(cube("Emitter")) == before).all()
    yield from type_keys("G", "X", "NUMPAD_2", "RET")
    assert np.allclose(places(cube("Emitter")), before + (2, 0, 0), atol=0.01)
    yield from type_keys("DEL")
    assert [obj.name for obj in bpy.data.objects] == ["Cube"] and not bpy.data.node_groups
    yield from type_keys("Z", ctrl=True)
    yield from type_keys("Z", ctrl=True)
    assert (places(cube("Emitter")) == before).all()


def reading():
    original, bpy.context.scene.frame_current = studio.make_solid(cube(), nogravity=True), 2
    for number in range(1000):
        copy = original.copy()
        copy.location = (3 * (number % 50), 3 * (number // 50), 500)
        bpy.context.scene.collection.objects.link(copy)
    seen, studio.module("scene.session.live").TIME_SLICE = set(), 0.005  # so that any machine needs several turns
    bpy.app.timers.register(lambda: seen.add(live().activity and live().activity[0]) or 0.0)
    yield from until(lambda: "Reading the scene" in seen or not live().stale)
    bpy.data.objects.remove(copy)  # in the middle of the reading
    yield from settled()
    assert "Reading the scene" in seen and len(live().simulation.rows) == 1000


def story():
    yield from press("ESC")  # the splash screen
    yield from tools()
    yield from waiting()
    yield from copies()
    yield from reading()


play(story())
