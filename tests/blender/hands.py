"""Works a Blender with a window as an artist would. A story is a generator that yields to let Blender respond."""

import os
import sys
import time
import traceback

import bpy
import studio

GIVE_UP_AFTER = 300  # seconds


def window():
    return bpy.context.window_manager.windows[0]


def area(kind):
    return next(area for area in window().screen.areas if area.type == kind)


def press(key, **modifiers):
    view = area("VIEW_3D")
    spot = {"x": view.x + view.width // 2, "y": view.y + view.height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **spot)
    yield
    text = {"unicode": key[-1]} if key[:-1] == "NUMPAD_" else {}
    window().event_simulate(key, "PRESS", **spot, **modifiers, **text)
    window().event_simulate(key, "RELEASE", **spot, **modifiers)
    yield


def call(operator, **options):
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D")):
        operator("INVOKE_DEFAULT", True, **options)


def until(condition):
    deadline = time.monotonic() + GIVE_UP_AFTER
    while not condition():
        assert time.monotonic() < deadline
        yield


def settled():
    yield
    yield from until(lambda: not bpy.app.timers.is_registered(studio.module("scene.session.handlers").catch_up))


def type_keys(*keys, **modifiers):
    yield from press(keys[0], **modifiers)
    for key in keys[1:]:
        yield from press(key)
    yield from settled()


def redo(**properties):
    """Change the last operator as its redo panel does."""
    for name, value in properties.items():
        setattr(bpy.context.window_manager.operators[-1].properties, name, value)
    with bpy.context.temp_override(window=window(), area=area("VIEW_3D"), region=area("VIEW_3D").regions[-1]):
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield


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


def play(story):
    bpy.app.timers.register(lambda: step(story), first_interval=1, persistent=True)
