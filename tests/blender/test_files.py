"""The artist's work survives saving, recovering, appending, linking, overriding, and Blender's tools in mid-shot."""

import subprocess

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from scatter import original, scatter, simulate
from studio import G, cube, film, floor, matrix, own_transform, position, tumbler


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return str(path)


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=save(path))


def select(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


@pytest.fixture
def library(tmp_path):
    """A file saved in mid-shot, in which a brick with its own keys and constraint swings on a rope."""
    floor()
    brick = tumbler()
    brick.name = "Brick"
    brick.constraints.new("LIMIT_LOCATION").name = "Mine"
    studio.key(brick, "color", {1: (0, 0, 0, 1), 49: (1, 1, 1, 1)})
    studio.joint("ROPE", brick, location=(0, 0, 5))
    shot = bpy.data.collections.new("Shot")
    bpy.context.scene.collection.children.link(shot)
    for obj in bpy.context.scene.objects:
        shot.objects.link(obj)
    played = film([brick])
    path = save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 49
    return path, played


def bring_in(path, how):
    scene = bpy.context.scene
    with bpy.data.libraries.load(path, link=how != "append") as (_, loaded):
        loaded.collections = ["Shot"]
    (shot,) = loaded.collections
    if how == "override":
        studio.override(shot)
    else:
        scene.collection.children.link(shot)


def brick():
    return bpy.context.scene.objects["Brick"]


def has_its_own_work(obj):
    studio.go_to(1)
    is_in_place = obj.matrix_world.translation[:] == approx((1, 2, 3), abs=1e-6)
    studio.go_to(49)
    return is_in_place and obj.constraints["Mine"].enabled and obj.color[0] == 1


@pytest.mark.parametrize("how", ["append", "link", "override"])
def test_a_shot_from_another_file_plays_the_same_beside_local_solids_and_after_saving(library, how, tmp_path):
    path, played = library
    cube((30, 0, 1)), cube((30, 0, 3))  # They have the same IDs as those that arrive.
    bring_in(path, how)
    for _ in range(2):
        assert (film([brick()]) == played).all() and has_its_own_work(brick())
        order = [solid.name for solid in studio.simulation().shot.bodies]
        reopen(tmp_path / "shot.blend")
        studio.go_to(2)
        assert [solid.name for solid in studio.simulation().shot.bodies] == order


def test_an_override_keeps_its_settings_and_its_bake_and_can_clear_that(library, tmp_path):
    bring_in(library[0], "override")
    brick().bsde.velocity = (0, 3, 0)
    played = film([brick()])
    assert np.abs(played - library[1]).max() > 1
    bpy.ops.bsde.bake()
    reopen(tmp_path / "shot.blend")
    assert brick().bsde.bake.is_baked and np.abs(film([brick()]) - played).max() < 3e-4
    bpy.ops.bsde.clear_bake()
    for _ in range(2):
        assert (film([brick()]) == played).all() and has_its_own_work(brick())
        reopen(tmp_path / "shot.blend")


def test_a_plain_linked_prop_can_be_overridden_and_made_a_solid_and_a_joint(tmp_path):
    shot = bpy.data.collections.new("Shot")
    shot.objects.link(studio.primitive("cube"))
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {shot})
    bpy.ops.wm.read_homefile(use_empty=True)
    bring_in(str(tmp_path / "props.blend"), "override")
    prop = studio.make_solid(bpy.context.scene.objects["Cube"])
    studio.configure(prop.bsde_joint, enabled=True, type="SLIDER", solid_a=prop)
    studio.configure(prop.bsde_joint.linear_z, use_limits=True, lower=-2)
    bpy.ops.ed.undo_push()
    for _ in range(3):
        assert position(bpy.context.scene.objects["Cube"], 49)[2] == approx(-2, abs=0.01)
        reopen(tmp_path / "shot.blend")


def test_baked_events_tell_a_linked_trigger_from_a_local_solid_with_its_id(tmp_path):
    shot = bpy.data.collections.new("Shot")
    shot.objects.link(cube(motion="STATIC", trigger=True))
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {shot})
    bpy.ops.wm.read_homefile(use_empty=True)
    studio.ball((0, 0, 2))
    bring_in(str(tmp_path / "set.blend"), "link")
    bpy.ops.bsde.bake()
    reopen(tmp_path / "shot.blend")
    assert str(bpy.context.scene.bsde.events()[0]) == "Sphere touches Cube"


def test_baking_a_linked_solid_is_refused_by_name(library):
    bring_in(library[0], "link")
    with pytest.raises(RuntimeError, match="'Brick' is linked"):
        bpy.ops.bsde.bake()


def autosave(path):
    """Written as Blender's timer does: without a word to the handlers."""
    handlers = bpy.app.handlers.save_pre[:]
    bpy.app.handlers.save_pre.clear()
    try:
        return save(path)
    finally:
        bpy.app.handlers.save_pre.extend(handlers)


def test_an_autosave_of_mid_shot_recovers(library, tmp_path):
    bring_in(library[0], "append")
    studio.configure(cube((30, 0, 1)).bsde, use_appear=True, appear_frame=40)
    studio.go_to(30)
    bpy.ops.wm.open_mainfile(filepath=autosave(tmp_path / "autosave.blend"))
    assert (film([brick()]) == library[1]).all() and has_its_own_work(brick())
    assert not bpy.data.objects["Cube"].hide_render


@pytest.mark.skipif(not bpy.app.binary_path, reason="needs a blender")
def test_an_autosave_of_mid_shot_opens_at_the_start_without_the_add_on(tmp_path):
    tumbler()
    simulate(scatter([(7, 8, 9)], original()))
    studio.go_to(30)
    look = "[print('AT', *each.matrix_world.translation) for each in C.evaluated_depsgraph_get().object_instances]"
    script = ["--python-expr", f"from bpy import context as C; {look}"]
    command = [bpy.app.binary_path, "-b", "--factory-startup", autosave(tmp_path / "autosave.blend"), *script]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "AT 1.0 2.0 3.0" in printed and "AT 7.0 8.0 9.0" in printed


def test_playback_survives_purging_unused_data():
    box = cube()
    fallen = position(box, 20)
    bpy.data.orphans_purge()
    assert (position(box, 20) == fallen).all() and position(box, 25)[2] == approx(-G / 2, abs=0.03)


@pytest.mark.parametrize("deleted", [True, False])
def test_no_helper_is_saved_after_the_last_solid_has_gone(deleted, tmp_path):
    box = cube()
    studio.go_to(10)
    if deleted:
        bpy.data.objects.remove(box)
    else:
        box.bsde.enabled = False
    studio.go_to(11)
    reopen(tmp_path / "shot.blend")
    assert {obj.name for obj in bpy.data.objects} <= {"Cube"} and not any(o.constraints for o in bpy.data.objects)


def test_deleting_the_last_solid_leaves_no_helper_and_can_be_undone():
    cube()
    studio.go_to(10)
    bpy.ops.ed.undo_push()
    bpy.ops.object.delete()
    bpy.ops.ed.undo_push()
    for _ in range(2):
        assert not bpy.data.objects
        bpy.ops.ed.undo()
        assert position(bpy.data.objects["Cube"], 25)[2] == approx(-G / 2, abs=0.03)
        bpy.ops.ed.redo()
        studio.go_to(5)


def test_a_scripts_transform_operators_move_the_start_along_the_worlds_axes_in_mid_shot():
    starts = []
    for frame in (1, 20):
        thrown = tumbler((0, 50 * frame, 0))
        studio.go_to(frame)
        bpy.ops.transform.translate(value=(2, 0, 0))
        studio.go_to(frame)
        bpy.ops.transform.rotate(value=0.5, orient_axis="Z")
        studio.go_to(frame)
        for _ in range(2):
            bpy.ops.transform.translate(value=(0, 0, 1))
        starts.append(matrix(thrown, 1))
        starts[-1][1, 3] -= 50 * frame
    assert starts[1] == approx(starts[0], abs=1e-3) and starts[1][:3, 3] == approx([2, 0, 2], abs=1e-3)


def test_a_property_set_just_before_a_transform_operator_is_taken_as_it_is():
    thrown = tumbler()
    studio.go_to(20)
    thrown.location.y = 7
    bpy.ops.transform.translate(value=(2, 0, 0))
    thrown.location.z = 9
    bpy.context.view_layer.update()
    assert position(thrown, 1) == approx([3, 7, 9], abs=1e-4)


def test_a_scene_from_a_newer_release_is_left_alone(scene):
    box = cube()
    scene.bsde.format_version = 3
    assert position(box, 25)[2] == 0 and "saved by a newer BSDE Physics" in studio.problems()[0]


def test_a_duplicate_made_in_mid_shot_starts_where_its_original_does():
    original = tumbler()
    studio.go_to(20)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.y += 10
    for frame in (20, 1):
        assert position(copy, frame) - position(original, frame) == approx([0, 10, 0], abs=1e-4)


TOOLS = {
    "apply visual": lambda: bpy.ops.object.visual_transform_apply(),
    "clear parent": lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "parent anew": lambda: bpy.ops.object.parent_set(keep_transform=True),
    "apply scale": lambda: bpy.ops.object.transform_apply(location=False, rotation=False),
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("parent_falls", [False, True])
def test_tools_that_keep_the_look_keep_the_start_in_mid_shot(tool, parent_falls):
    parent, other, thrown = tumbler((20, 0, 0)), tumbler((40, 0, 0)), tumbler()
    parent.scale, other.scale, thrown.parent = (2, 2, 2), (1, 1, 1), parent
    parent.bsde.enabled = other.bsde.enabled = parent_falls
    select(*((thrown, other) if tool == "parent anew" else (thrown,)))
    start, shown = position(thrown, 1), position(thrown, 20)
    TOOLS[tool]()
    assert position(thrown, 20) == approx(shown, abs=1e-3)
    assert position(thrown, 1) == approx(start, abs=1e-4)


@pytest.mark.parametrize("work", ["constraint", "keys"])
def test_apply_visual_transform_keeps_the_start_of_a_constrained_or_keyed_solid(work):
    thrown = tumbler()
    if work == "keys":
        studio.key(thrown, "location", {1: (1, 2, 3), 49: (9, 9, 9)})
    else:
        thrown.constraints.new("COPY_LOCATION").target = studio.empty((4, 4, 4))
    select(thrown)
    played = film([thrown], (1, 10, 20))
    bpy.ops.object.visual_transform_apply()
    assert np.abs(film([thrown], (1, 10, 20)) - played).max() < 1e-4


def test_solids_in_a_collection_instance_are_named(library):
    with bpy.data.libraries.load(library[0], link=True) as (_, loaded):
        loaded.collections = ["Shot"]
    studio.configure(studio.empty(), instance_type="COLLECTION", instance_collection=loaded.collections[0])
    assert studio.simulation() is None
    studio.cube()
    (problem,) = studio.module("scene.tools.baking").bake(bpy.context.scene).problems
    assert problem.startswith("'Empty' is left out: its solids are in a collection instance")


def test_a_solid_that_falls_along_with_its_parent_keeps_its_start_when_set_free():
    parent, child = cube(), cube((3, 0, 0))
    child.parent = parent
    studio.go_to(20)
    TOOLS["clear parent"]()
    assert position(child, 1) == approx([3, 0, 0], abs=1e-5)


def test_parenting_to_a_constrained_object_in_mid_shot_keeps_the_start():
    thrown, holder = tumbler(), studio.empty()
    holder.constraints.new("COPY_LOCATION").target = studio.empty((4, 4, 4))
    select(thrown, holder)
    studio.go_to(20)
    bpy.ops.object.parent_set()
    assert position(thrown, 1) == approx([1, 2, 3], abs=1e-5)


def test_apply_visual_transform_in_mid_shot_changes_no_bit():
    thrown = tumbler()
    thrown.scale.x, thrown.rotation_euler.z = -1, 7
    before, shown = own_transform(thrown), matrix(thrown, 20)
    bpy.ops.object.visual_transform_apply()
    assert own_transform(thrown) == before and (matrix(thrown, 20) == shown).all()


def test_a_start_that_is_typed_or_assigned_in_mid_shot_is_taken_as_given():
    thrown = tumbler()
    studio.go_to(20)
    thrown.location.x = 7
    bpy.context.view_layer.update()
    assert thrown.location[:] == (7, 2, 3)
    thrown.matrix_world = Matrix.Translation((4, 5, 6))
    bpy.context.view_layer.update()
    assert position(thrown, 1).tolist() == [4, 5, 6]


def test_scenes_that_share_a_solid_simulate_independently(scene):
    box, moon = cube(), bpy.data.scenes.new("Moon")
    moon.gravity = (0, 0, -2)
    moon.collection.objects.link(box)
    for start in (0, 3):
        box.location.z = start
        for each, fall in ((scene, G / 2), (moon, 1), (scene, G / 2)):
            each.frame_set(25)
            seen = box.evaluated_get(each.view_layers[0].depsgraph)
            assert seen.matrix_world.translation.z == approx(start - fall, abs=0.03)
