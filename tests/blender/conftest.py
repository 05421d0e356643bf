import logging

import bpy
import pytest

logging.raiseExceptions = False  # The glTF add-on of Blender 4.2 goes on logging to the output of an earlier test.


@pytest.fixture(autouse=True)
def scene(capfd):
    """A fresh file: frames 1 to 49 at 24 a second, which is two seconds."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 49
    yield bpy.context.scene
    # Blender prints an exception in a handler and carries on.
    assert "Traceback" not in "".join(capfd.readouterr())
