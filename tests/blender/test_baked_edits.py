"""Editing a baked solid loses nothing, and a bake that is out of date says so."""

import sys

import bpy
import numpy as np
import pytest
import scatter
import studio
from mathutils import Matrix
from pytest import approx
from studio import corners, cube, fcurves, film, floor, key, position, select, tumbler


def baked(parent_moves=False):
    floor()
    brick, parent = tumbler(), studio.empty((3, 3, 1))
    brick.data.transform(Matrix.Translation((0.5, 0, 0)))
    parent.rotation_euler.z, brick.parent = 1, parent
    if parent_moves:
        key(parent, "rotation_euler", {1: (0, 0, 1), 49: (0, 1, 2)})
    bpy.ops.bsde.bake()
    select(brick)
    return brick


def apply_to_parent(brick):
    select(brick.parent)
    bpy.ops.object.transform_apply()


KEEPING = {
    "apply transform": lambda _: bpy.ops.object.transform_apply(),
    "apply rotation": lambda _: bpy.ops.object.transform_apply(location=False, scale=False),
    "apply scale": lambda _: bpy.ops.object.transform_apply(location=False, rotation=False),
    "set origin": lambda _: bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY"),
    "clear parent": lambda _: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "quaternions": lambda brick: setattr(brick, "rotation_mode", "QUATERNION"),
    "another order": lambda brick: setattr(brick, "rotation_mode", "ZXY"),
    "apply to the parent": apply_to_parent,
}
MOVING = {
    "move": lambda _: bpy.ops.transform.translate(value=(5, 0, 1)),
    "rotate": lambda _: bpy.ops.transform.rotate(value=1, orient_axis="X"),
    "scale": lambda _: bpy.ops.transform.resize(value=(2, 2, 2)),
    "mirror": lambda _: bpy.ops.transform.mirror(constraint_axis=(True, False, False)),
    "type": lambda brick: setattr(brick, "location", (7, 0, 2)),
    "delta": lambda brick: setattr(brick, "delta_location", (1, 0, 2)),
    "duplicate": lambda _: bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (0, 9, 0)}),
    "linked duplicate": lambda _: bpy.ops.object.duplicate_move_linked(TRANSFORM_OT_translate={"value": (0, 9, 0)}),
    "clear parent": lambda _: bpy.ops.object.parent_clear(),
}
AFTERWARDS = {
    "nothing": lambda path: None,
    "scrub": lambda path: studio.go_to(30),
    "reopen": studio.reopen,
    "bake again": lambda path: bpy.ops.bsde.bake(),
}


def meshes():
    return sorted((obj for obj in bpy.context.scene.objects if obj.type == "MESH"), key=lambda obj: obj.name)


@pytest.mark.parametrize("afterwards", AFTERWARDS)
@pytest.mark.parametrize("edit", [*KEEPING.values(), *MOVING.values()], ids=[*KEEPING, *MOVING])
def test_the_start_is_what_was_seen_on_the_first_frame(edit, afterwards, tmp_path):
    edit(baked())
    seen = np.concatenate([corners(obj) for obj in meshes()])
    AFTERWARDS[afterwards](tmp_path / "shot.blend")
    bpy.ops.bsde.clear_bake()
    assert np.concatenate([corners(obj, 1) for obj in meshes()]) == approx(seen, abs=1e-4)
    assert not bpy.data.actions


@pytest.mark.parametrize("frame", [1, 17])
@pytest.mark.parametrize(("edit", "parent_moves"), [*((edit, False) for edit in KEEPING), ("clear parent", True)])
def test_an_edit_that_keeps_the_picture_keeps_the_whole_bake_and_the_start(edit, parent_moves, frame):
    brick = baked(parent_moves)
    before = np.array([corners(brick, each) for each in range(1, 50, 4)])
    studio.go_to(frame)
    KEEPING[edit](brick)
    assert np.array([corners(brick, each) for each in range(1, 50, 4)]) == approx(before, abs=5e-4)
    bpy.ops.bsde.clear_bake()
    assert corners(brick, 1) == approx(before[0], abs=1e-4)


def test_a_move_in_mid_shot_takes_the_whole_bake_along_but_one_that_is_keyed_changes_only_its_frame():
    brick = baked()
    before = film([brick])[:, 0, :3, 3]
    studio.go_to(10)
    bpy.ops.transform.translate(value=(5, 0, 0))
    assert film([brick])[:, 0, :3, 3] == approx(before + (5, 0, 0), abs=1e-4)
    studio.go_to(10)
    bpy.ops.transform.translate(value=(0, 0, 2))
    brick.keyframe_insert("location")
    brick.location.z = 40
    brick.keyframe_insert("location", frame=3)
    assert np.flatnonzero(np.abs(film([brick])[:, 0, 2, 3] - before[:, 2]) > 1e-4).tolist() == [2, 9]


def test_hidden_baked_solids_are_not_taken_for_moved_ones():
    brick = baked()
    before = film([brick])
    for hide in (brick.hide_set, lambda value: setattr(brick, "hide_viewport", value)):
        hide(True)
        studio.go_to(7)
        brick.bsde.friction = 0.1
        bpy.context.view_layer.update()
        studio.go_to(20)
        hide(False)
        assert (film([brick]) == before).all()


def test_carried_edits_are_undone_and_redone():
    before = corners(baked(), 30)
    studio.go_to(9)
    for _ in range(2):  # Only from the second step on does Blender keep the data that two steps share.
        bpy.ops.ed.undo_push()
    bpy.ops.object.transform_apply("EXEC_DEFAULT", True)
    bpy.ops.transform.translate("EXEC_DEFAULT", True, value=(1, 0, 0))
    undo, redo = bpy.ops.ed.undo, bpy.ops.ed.redo
    for step, shift in ((list, 1), (undo, 0), (undo, 0), (redo, 0), (redo, 1), (undo, 0)):
        step()
        assert corners(bpy.data.objects["Cube"], 30) == approx(before + (shift, 0, 0), abs=5e-4)
    bpy.ops.bsde.clear_bake()
    assert not bpy.data.actions


def test_a_solid_that_is_given_the_bake_of_another_starts_where_that_shows_it():
    other, brick = tumbler((0, 9, 0)), baked()
    studio.select(brick, other)
    bpy.ops.object.make_links_data(type="ANIMATION")
    brick.delta_location.y = other.delta_location.x = 3
    seen = [corners(obj, 1) for obj in (brick, other)]
    bpy.ops.bsde.clear_bake()
    assert np.array([corners(obj, 1) for obj in (brick, other)]) == approx(np.array(seen), abs=1e-4)


@pytest.mark.parametrize("operator", ["bake", "clear_bake"])
def test_keys_that_the_artist_changed_are_kept_and_named(operator, capfd):
    brick = baked()
    curve = fcurves(brick)[2]
    curve.keyframe_points[0].co.y += 2
    curve.keyframe_points[5].co.y = 77
    curve.update()
    seen = corners(brick, 1)
    getattr(bpy.ops.bsde, operator)()
    assert corners(brick, 1) == approx(seen, abs=1e-4)
    kept = bpy.data.actions["Cube Edited Bake"]
    assert kept.use_fake_user and "'Cube Edited Bake'" in "".join(capfd.readouterr())
    studio.module("scene.data.curves").assign(brick, kept)
    assert fcurves(brick)[2].keyframe_points[5].co.y == 77


def furnished():
    scene = bpy.context.scene
    ground, brick, bat = floor(), tumbler(), cube((5, 0, 1), motion="SEMISTATIC")
    bat.parent = studio.empty()
    key(bat.parent, "location", {1: (0, 0, 0), 49: (-9, 0, 0)})
    key(brick.bsde, "friction", {1: 0, 49: 1})
    key(scene, "gravity", {1: (0, 0, -9), 49: (0, 0, -5)})
    ground.modifiers.new("Lift", "DISPLACE").strength = 0.1
    brick.bsde.collider, brick.bsde.use_lifetime, brick.bsde.lifetime = studio.primitive("cube", (9, 9, 9)), True, 30
    hinge = studio.joint("HINGE", cube((0, 8, 5)), location=(1, 8, 5))
    host = scatter.simulate(scatter.scatter([(0, -8, 2)], scatter.original(size=0.5)))
    host.modifiers[0].node_group.interface.new_socket("Spread", socket_type="NodeSocketFloat")
    bpy.ops.object.effector_add(type="WIND")
    wind = bpy.context.object
    bpy.ops.object.camera_add()
    return locals()


def set_spread(modifier, value):
    name = modifier.node_group.interface.items_tree["Spread"].identifier
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, name).value = value
    else:
        modifier[name] = value
    modifier.id_data.update_tag()


MATTERING = [
    "ground.location.z = 1",
    "ground.data.vertices[0].co.z = 1",
    "ground.modifiers[0].strength = 1",
    "bpy.data.objects.remove(bat)",
    "brick.bsde.velocity.x = 9",
    "brick.bsde.collider.scale.x = 2",
    "brick.delta_location.x = 1",
    "key(bat.parent, 'location', {20: (0, 3, 0)})",
    "key(brick.bsde, 'friction', {20: 0})",
    "key(scene, 'gravity', {20: (1, 0, 0)})",
    "hinge.bsde_joint.angular_z.use_limits = True",
    "host.modifiers[0].node_group.nodes['Instance on Points'].inputs['Instance Index'].default_value = 1",
    "set_spread(host.modifiers[0], 2.0)",
    "wind.field.strength = 9",
    "cube((20, 0, 0))",
    "scene.frame_end = 60",
    "scene.bsde.frame_start = 5",
    "scene.render.fps = 30",
]


@pytest.mark.parametrize("edit", MATTERING)
def test_a_bake_says_when_its_scene_has_changed(scene, edit):
    names = furnished()
    bpy.ops.bsde.bake()
    assert not scene.bsde.problems()
    exec(edit, globals(), names)
    assert ["out of date" in problem for problem in scene.bsde.problems()] == [True]
    bpy.ops.bsde.bake()
    assert not scene.bsde.problems()


def test_a_bake_is_not_put_out_of_date_by_what_cannot_change_it(scene, tmp_path):
    names = furnished()
    bpy.ops.bsde.bake()
    for number, obj in enumerate(list(scene.objects)):
        obj.name = f"Renamed {number}"
    names["ground"].data.materials.append(bpy.data.materials.new("Paint"))
    names["ground"].modifiers[0].show_expanded = False
    names["brick"].modifiers.new("Normals", "WEIGHTED_NORMAL")
    animation = names["bat"].parent.animation_data
    animation.nla_tracks.new().strips.new("Pushed Down", 1, animation.action)
    animation.action = None
    key(names["bat"], "color", {1: (0, 0, 0, 1), 49: (1, 1, 1, 1)})
    bpy.context.object.location.x, scene.frame_start, scene.frame_end, scene.bsde.threads = 4, 10, 40, 1
    studio.go_to(35)
    assert not scene.bsde.problems()
    studio.reopen(tmp_path / "shot.blend")
    assert not bpy.context.scene.bsde.problems()


def everything():
    objects = sorted(bpy.context.scene.objects, key=lambda obj: obj.name)
    poses = film(objects, [3, 5])  # Blender does not place what has yet to appear.
    stacks = [[(each.name, each.mute) for each in obj.constraints] for obj in objects]
    drivers = [[(c.data_path, c.mute) for c in getattr(obj.animation_data, "drivers", ())] for obj in objects]
    actions = {action.name: action.use_fake_user for action in bpy.data.actions}
    own = [(studio.own_transform(obj), obj.hide_render, obj.bsde.bake.is_baked) for obj in objects]
    return poses, stacks, drivers, actions, own, scatter.everything(), len(bpy.context.scene.bsde.baked_events)


class Sabotage:
    """Raises in the n-th call of a function of the bake's own."""

    def __init__(self, call):
        self.left = call

    def __call__(self, frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename.endswith(
            ("swap.py", "actions.py", "events.py", "posing.py", "hosts.py")
        ):
            callers = []
            while frame := frame.f_back:
                callers.append(frame.f_code.co_name)
            self.left -= "_bake_scene" in callers and not code.co_name.startswith("<")
            if self.left == 0:
                self.left = -1
                raise MemoryError


@pytest.mark.parametrize("baked_before", [False, True])
def test_a_bake_that_fails_anywhere_restores_everything(scene, baked_before):
    scene.frame_end = 5
    held, driven = tumbler((0, 0, 0)), tumbler((0, 5, 0))
    held.constraints.new("COPY_LOCATION").target, held.bsde.trigger = studio.empty((0, 4.8, 0)), True
    driven.driver_add("location", 0).driver.expression = "frame / 10"
    key(cube((9, 0, 0), use_appear=True, appear_frame=3), "location", {1: (9, 0, 0), 5: (9, 1, 0)})
    scatter.emitter(scatter.original(), (20, 0, 0), count=1)
    if baked_before:
        bpy.ops.bsde.bake()
        key(driven, "color", {1: (0, 0, 0, 1)})
        studio.go_to(1)
        bpy.data.objects["Cube.002"].location.y += 1
    before, failures = everything(), 0
    while True:
        sys.setprofile(Sabotage(1 + 5 * failures))
        try:
            studio.module("scene.tools.baking").bake(scene)
            break
        except MemoryError:
            failures += 1
        finally:
            sys.setprofile(None)
        poses, *rest = everything()
        assert poses == approx(before[0], abs=1e-5), failures
        assert rest == list(before[1:]), failures
    assert failures > 20
    bpy.ops.bsde.clear_bake()
    assert not held.constraints[0].mute and position(driven, 1)[0] == approx(0.1)
