"""A tool that is used in mid-shot leaves the starts that it would have left on the first frame."""

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from studio import corners, select, tumbler

from bpy.ops import transform as aliased  # isort: skip


def snap(name, **options):
    area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area, region=area.regions[-1]):
        getattr(bpy.ops.view3d, f"snap_selected_to_{name}")(**options)


def push_by_matrix():
    for obj in bpy.context.selected_objects:
        obj.matrix_world = Matrix.Translation((1, 2, 0)) @ obj.matrix_world


TOOLS = {
    "move": lambda: aliased.translate(value=(2, -1, 0.5)),
    "move by a name in a variable": lambda: getattr(getattr(bpy.ops, "trans" + "form"), "trans" + "late")(
        value=(2, 0, 0)
    ),
    "rotate": lambda: aliased.rotate(value=0.7, orient_axis="Y"),
    "rotate about a point": lambda: aliased.rotate(value=2, center_override=(3, 1, 0)),
    "scale": lambda: aliased.resize(value=(2, 2, 2)),
    "mirror": lambda: aliased.mirror(constraint_axis=(True, False, False)),
    "mirror about a point": lambda: aliased.mirror(constraint_axis=(False, True, False), center_override=(0, 4, 0)),
    "duplicate and move": lambda: bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (0, 9, 0)}),
    "snap to the cursor": lambda: snap("cursor", use_offset=False),
    "snap with offset": lambda: snap("cursor", use_offset=True),
    "snap to the active": lambda: snap("active"),
    "snap to the grid": lambda: snap("grid"),
    "align centers": lambda: bpy.ops.object.align(align_axis={"X"}, relative_to="OPT_4"),
    "align bottoms": lambda: bpy.ops.object.align(align_axis={"Y", "Z"}, align_mode="OPT_1", relative_to="OPT_2"),
    "align roughly": lambda: bpy.ops.object.align(
        align_axis={"Z"}, align_mode="OPT_3", relative_to="OPT_3", bb_quality=False
    ),
    "align to the orientation": lambda: aliased.transform(mode="ALIGN"),
    "clear location": lambda: bpy.ops.object.location_clear(),
    "apply transform": lambda: bpy.ops.object.transform_apply(),
    "apply visual transform": lambda: bpy.ops.object.visual_transform_apply(),
    "apply our constraint": lambda: bpy.ops.constraint.apply(constraint="BSDE Playback"),
    "origin to cursor": lambda: bpy.ops.object.origin_set(type="ORIGIN_CURSOR"),
    "join": lambda: bpy.ops.object.join(),
    "set parent": lambda: bpy.ops.object.parent_set(),
    "set parent, keep transform": lambda: bpy.ops.object.parent_set(keep_transform=True),
    "clear parent, keep transform": lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "assign matrix_world": push_by_matrix,
}
ALONE = {"join", "set parent", "set parent, keep transform"}


def several():
    bricks = [tumbler((1.3, 2.2, 3.1)), tumbler((4.4, -2.1, 5.2)), tumbler((-3.2, 0.3, 9.4))]
    bricks[1].bsde.velocity, bricks[2].bsde.angular_velocity, bricks[2].rotation_mode = (
        (-3, 1, 0),
        (1, 0, 5),
        "QUATERNION",
    )
    return bricks


def under_a_parent():
    bricks, parent = several(), studio.empty((1, 1, 1))
    parent.rotation_euler, parent.scale = (0.4, 0, 1), (2, 2, 2)
    bricks[0].parent = bricks[1].parent = parent
    return bricks


def with_an_unselected_child():
    *bricks, child = several()
    child.parent, bricks[0].scale = bricks[0], (1, 1, 1)
    return bricks


def beside_a_plain_prop():
    return [*several()[:2], studio.primitive("cone", (0.2, 7.3, 1.1))]


def auto_keyed():
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    return several()


def starts_after(tool, arrange, frame):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.cursor.location = (2, 5, 1)
    select(*arrange())
    studio.go_to(frame)
    TOOLS[tool]()
    studio.go_to(frame + 1)
    points = np.concatenate([corners(obj, 1) for obj in bpy.context.scene.objects if obj.type == "MESH"])
    return np.sort(points @ (1, 0.37, 0.71))  # Blender joins in no fixed order.


@pytest.mark.parametrize(
    "arrange",
    [lambda: several()[:1], several, under_a_parent, with_an_unselected_child, beside_a_plain_prop, auto_keyed],
)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_in_mid_shot_does_what_it_does_on_the_first_frame(tool, arrange):
    if (tool in ALONE and len(arrange()) == 1) or (tool.startswith("set parent") and arrange is beside_a_plain_prop):
        pytest.skip("needs several solids")
    assert starts_after(tool, arrange, 20) == approx(starts_after(tool, arrange, 1), abs=5e-4)


def test_curves_that_are_joined_in_mid_shot_keep_their_starts():
    rings = []
    for x in (0, 5):
        bpy.ops.curve.primitive_bezier_circle_add(location=(x, 0, 0))
        rings.append(studio.make_solid(bpy.context.object, solid_type="HULL", angular_velocity=(x, 1, 2)))
        rings[-1].data.bevel_depth = 0.1
    before = np.concatenate([corners(ring, 1) for ring in rings])
    select(*rings)
    studio.go_to(20)
    bpy.ops.object.join()
    assert corners(rings[0], 1) == approx(before, abs=1e-3)


def test_what_cannot_be_carried_over_is_put_back_and_said(scene, capfd):
    bricks = several()
    select(*bricks)
    before = [studio.own_transform(brick) for brick in bricks]
    studio.go_to(20)
    aliased.resize(value=(3, 1, 1))
    assert [studio.own_transform(brick) for brick in bricks] == before
    (problem,) = scene.bsde.problems()
    assert "was put back: several solids can be scaled unevenly only" in problem and problem in capfd.readouterr().out
    bpy.ops.object.visual_transform_apply()
    assert "Use This Frame as Start" in scene.bsde.problems()[0]
    aliased.translate(value=(1, 0, 0))
    assert not scene.bsde.problems()


def test_moving_a_solid_whose_keys_hold_its_start_says_so(scene):
    brick = tumbler()
    studio.key(brick, "location", {1: (1, 2, 3)})
    scene.tool_settings.use_keyframe_insert_auto = True
    studio.go_to(20)
    aliased.translate(value=(1, 0, 0))
    assert "its keys decide where it starts" in scene.bsde.problems()[0]
    assert studio.position(brick, 1) == approx([1, 2, 3]) and brick.evaluated_get(bpy.context.view_layer.depsgraph)
    assert [curve.evaluate(20) for curve in studio.fcurves(brick)][:3] == approx([2, 2, 3], abs=1e-5)


def test_a_typed_start_that_happens_to_put_the_solid_on_the_cursor_is_taken_as_it_is():
    box = studio.cube(nogravity=True, velocity=(1, 0, 0))
    studio.go_to(25)
    box.location.x = -1
    bpy.context.view_layer.update()
    assert box.location[:] == (-1, 0, 0)


@pytest.mark.parametrize("tool", ["rotate", "join", "apply our constraint"])
def test_a_correction_outlasts_undo_and_redo(tool):
    wanted = starts_after(tool, several, 1)
    bpy.ops.wm.read_homefile(use_empty=True)
    select(*several())
    studio.go_to(20)
    bpy.ops.ed.undo_push()
    name, options = {
        "rotate": ("transform.rotate", {"value": 0.7, "orient_axis": "Y"}),
        "join": ("object.join", {}),
        "apply our constraint": ("constraint.apply", {"constraint": "BSDE Playback"}),
    }[tool]
    group, _, name = name.partition(".")
    getattr(getattr(bpy.ops, group), name)("EXEC_DEFAULT", True, **options)
    bpy.ops.ed.undo()
    bpy.ops.ed.redo()
    points = np.concatenate([corners(obj, 1) for obj in bpy.context.scene.objects])
    assert np.sort(points @ (1, 0.37, 0.71)) == approx(wanted, abs=5e-4)
