"""Run by test_interface.py in a Blender with a window: the sidebar, and dragging a cube while the shot plays."""

import sys
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
from hands import area, call, play, press, settled, until, window  # noqa: E402


def mouse(kind, value, point):
    region = area("VIEW_3D").regions[-1]
    x, y = location_3d_to_region_2d(region, region.data, point)
    window().event_simulate(kind, value, x=region.x + int(x), y=region.y + int(y))


def dragging():
    yield from press("ESC")  # the splash screen
    scene, cube = bpy.context.scene, bpy.data.objects["Cube"]
    scene.frame_end = 2000
    call(bpy.ops.bsde.add)
    call(bpy.ops.mesh.primitive_plane_add, size=40, location=(0, 0, -1))
    call(bpy.ops.bsde.add, motion="STATIC")
    area("VIEW_3D").spaces[0].show_region_ui = True
    yield from settled()
    next(region for region in area("VIEW_3D").regions if region.type == "UI").active_panel_category = "BSDE"
    names = studio.census()

    call(bpy.ops.bsde.grab)
    yield from press("SPACE")
    yield from until(lambda: scene.frame_current > 5)
    for is_taken_back in (True, False):
        mouse("MOUSEMOVE", "NOTHING", (0, 0, 1))
        mouse("LEFTMOUSE", "PRESS", (0, 0, 1))
        yield from until(lambda: "Grab Cube" in scene.objects)
        mouse("MOUSEMOVE", "NOTHING", (0, 0, 3.5))
        yield from until(lambda: cube.matrix_world.translation.z > 2)
        if is_taken_back:
            yield from press("ESC")
            yield from until(lambda: cube.matrix_world.translation.z < 0.01)
            assert studio.census() == names
        mouse("LEFTMOUSE", "RELEASE", (0, 0, 3.5))
        frame, seen = scene.frame_current, cube.matrix_world.copy()
        yield
    yield from until(lambda: cube.matrix_world.translation.z < 1)
    yield from press("SPACE")
    yield from press("ESC")
    yield from until(lambda: not window().modal_operators)
    assert (studio.matrix(cube, frame) == seen).all() and not scene.bsde.problems()

    scene.frame_end = frame + 10
    for scene.bsde.seed in (0, 1):
        call(bpy.ops.bsde.keep_take)
        yield from until(lambda: not window().modal_operators)
    call(bpy.ops.bsde.show_take, name="Take 1")
    assert abs(studio.matrix(cube, frame) - seen).max() < 3e-4
    call(bpy.ops.bsde.export, filepath=str(path := Path(sys.argv[-1]) / "shot.glb"))
    yield from until(lambda: not window().modal_operators)
    assert path.stat().st_size > 1000


play(dragging())
