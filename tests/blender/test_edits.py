"""An edit costs only what it can change: little is read again, and a saved shot comes back from disk."""

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import cube, film, floor, go_to, key, position, tumbler


def spy(monkeypatch, module, owner, method, note):
    """A list that grows by what `note` makes of the arguments of each call."""
    kind, calls = getattr(studio.module(module), owner), []
    original = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *given: calls.append(note(*given)) or original(*given))
    return calls


@pytest.fixture
def read(monkeypatch):
    return spy(monkeypatch, "scene.read.objects", "ObjectReader", "_bodies", lambda _, obj, *rest: obj.name)


@pytest.fixture
def simulated(monkeypatch):
    monkeypatch.setattr(studio.module("simulation.cache"), "WORTH_STORING", 0)
    return spy(monkeypatch, "simulation.simulator", "Simulator", "advance", lambda own, _: own.elapsed)


def afresh(objects, frames):
    studio.module("scene.session.live").Live.forget_file()
    return film(objects, frames)


@pytest.mark.parametrize("pause", [False, True])
def test_only_the_edited_solid_is_read_again_even_if_others_share_its_mesh(read, pause):
    floor()
    crates = [cube((3 * number, 0, 2)) for number in range(4)]
    for crate in crates:
        crate.data = crates[0].data
    go_to(9)
    for edit in (lambda: setattr(crates[1].bsde, "elastic", 0.9), lambda: setattr(crates[1], "location", (3, 0, 4))):
        read.clear()
        edit()
        if pause:
            bpy.context.view_layer.update()
        go_to(49)
        assert read == [crates[1].name]
    for vertex in crates[0].data.vertices:
        vertex.co *= 2
    assert position(crates[3], 49)[2] == approx(1, abs=0.01)
    assert (film(crates, [20, 49]) == afresh(crates, [20, 49])).all()


def test_a_box_becomes_a_room_when_a_solid_is_moved_into_it_and_solid_again_when_it_leaves():
    box, ball = cube(motion="STATIC"), studio.ball((0, 0, 9), elastic=0)
    box.scale = 6, 6, 6
    for start, end in ((5, 3.5), (1, -2.5), (5, 3.5)):
        ball.location.z = start
        assert position(ball, 49)[2] == approx(end, abs=0.02)


def rigged():
    """An arm of three bones with a target, and a bone apart."""
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    for name, head, parent in (
        *(("Upper", 0, None), ("Lower", 1, "Upper"), ("Hand", 2, "Lower")),
        *(("Target", 3, None), ("Dial", 5, None), ('Other "one"', 7, None)),
    ):
        studio.configure(bones.new(name), head=(head, 0, 1), tail=(head + 1, 0, 1), parent=bones.get(parent or ""))
    bpy.ops.object.mode_set(mode="OBJECT")
    key(rig.pose.bones["Upper"], "location", {1: (0, 0, 0), 49: (0, 0.2, 0)})
    return rig


def by_parent(rig, pad):
    studio.configure(pad, parent=rig, parent_type="BONE", parent_bone="Lower", location=(0, 0, 0))
    return "Upper"


def by_skin(rig, pad):
    pad.modifiers.new("Rig", "ARMATURE").object = rig
    pad.vertex_groups.new(name="Lower").add(range(8), 1, "REPLACE")
    return "Lower"


def by_inverse_kinematics(rig, pad):
    by_parent(rig, pad)
    studio.configure(rig.pose.bones["Hand"].constraints.new("IK"), target=rig, subtarget="Target")
    return "Target"


def by_constraint(rig, pad):
    studio.configure(pad.constraints.new("COPY_LOCATION"), target=rig, subtarget="Hand")
    return "Lower"


def by_driver(rig, pad):
    by_skin(rig, pad)
    driver = rig.pose.bones["Lower"].driver_add("location", 2).driver
    studio.configure(driver.variables.new().targets[0], id=rig, data_path='pose.bones["Dial"].location[2]')
    driver.type = "SUM"
    return "Dial"


def by_second_rig(rig, pad):
    follower = rigged()
    studio.configure(follower.pose.bones["Lower"].constraints.new("COPY_LOCATION"), target=rig, subtarget="Hand")
    by_parent(follower, pad)
    pad.location.y = -1
    return "Hand"


def by_shape_key(rig, pad):
    pad.shape_key_add()
    for point in (swell := pad.shape_key_add()).data:
        point.co.z += 1
    driver = swell.driver_add("value").driver
    studio.configure(driver.variables.new().targets[0], id=rig, data_path='pose.bones["Dial"].location[2]')
    driver.type = "SUM"
    return "Dial"


def by_empty(rig, pad):
    pad.parent = studio.empty()
    pad.location = 0, 0, 0
    return by_parent(rig, pad.parent)


@pytest.mark.parametrize("pause", [False, True])
@pytest.mark.parametrize(
    "tie", [by_parent, by_skin, by_inverse_kinematics, by_constraint, by_driver, by_second_rig, by_shape_key, by_empty]
)
def test_a_collider_is_read_again_for_just_the_bones_that_move_it(read, tie, pause):
    rig, pad, crate = rigged(), cube((2, 0, 1), motion="SEMISTATIC"), cube((2, 0, 2.1))
    used = tie(rig, pad)
    before = film([crate], [30])

    def pose(name, frame):
        rig.pose.bones[name].location.z = frame / 50
        if pause:
            bpy.context.view_layer.update()
        rig.pose.bones[name].keyframe_insert("location", frame=frame)
        read.clear()
        return film([crate], [31, 30])[1:]

    for frame in (5, 20):  # The first key makes Blender build its graph again.
        assert (pose('Other "one"', frame) == before).all() and not read
    for frame in (5, 20):
        earlier, before = before, pose(used, frame)
        assert set(read) == {pad.name} and (before != earlier).any()
    assert (before == afresh([crate], [30])).all()


@pytest.mark.parametrize("kind", ["objects", "images", "meshes", "actions"])
def test_deleting_data_that_blender_has_evaluated_is_safe(kind):
    crate, prop = tumbler(), studio.primitive("cone", (9, 9, 9))
    key(prop, "location", {1: (9, 9, 9)})
    bpy.ops.object.empty_add(type="IMAGE")
    bpy.context.object.data = image = bpy.data.images.new("Picture", 4, 4)
    before = film([crate], [9])
    doomed = {"objects": prop, "images": image, "meshes": prop.data, "actions": prop.animation_data.action}[kind]
    bpy.data.batch_remove([doomed])
    assert (film([crate], [9]) == before).all()


def recordings(folder):
    return list(folder.glob("bsde_cache/*"))


@pytest.mark.parametrize("plays_first", [True, False])
def test_a_saved_shot_is_not_simulated_when_it_is_opened_again(tmp_path, simulated, plays_first):
    floor()
    tumbler().name = "Brick"
    if not plays_first:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    played = film([bpy.data.objects["Brick"]], [49, 7.5])
    if plays_first:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    simulated.clear()
    assert (film([bpy.data.objects["Brick"]], [49, 7.5]) == played).all() and not simulated
    bpy.data.objects["Brick"].location.z += 1
    assert (film([bpy.data.objects["Brick"]], [49, 7.5]) != played).any()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert len(recordings(tmp_path)) == 1  # What was never saved is not stored.


def test_a_copy_saved_for_a_farm_has_its_recording_beside_it(tmp_path, simulated):
    tumbler()
    go_to(49)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "copy.blend"), copy=True)
    simulated.clear()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "copy.blend"))
    go_to(49)
    assert not simulated


def test_clear_removes_the_recordings_and_a_limit_of_zero_writes_none(tmp_path, simulated, scene):
    tumbler()
    go_to(49)
    assert not bpy.ops.bsde.clear_disk_cache.poll()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert recordings(tmp_path)
    bpy.ops.bsde.clear_disk_cache()
    go_to(48)
    assert not (tmp_path / "bsde_cache").exists()
    scene.bsde.disk_limit = 0
    studio.reopen(tmp_path / "shot.blend")
    go_to(49)
    studio.reopen(tmp_path / "shot.blend")
    assert not recordings(tmp_path)


def test_a_lifetime_counts_from_a_first_frame_that_has_been_moved(scene):
    crate = cube(use_lifetime=True, lifetime=20)
    go_to(25)
    assert crate.hide_render
    scene.bsde.frame_start = 13
    go_to(26)
    assert not crate.hide_render


def test_clearing_the_animation_of_a_lattice_is_seen():
    lift, crate = cube(motion="SEMISTATIC"), cube((0, 0, 1))
    bpy.ops.object.add(type="LATTICE", radius=2)
    lattice = lift.modifiers.new("Cage", "LATTICE").object = bpy.context.object
    for point in lattice.data.points:
        key(point, "co_deform", {25: np.add(point.co, (0, 0, 0.5)), 1: point.co[:]})
    assert position(crate, 49)[2] > 1.5
    go_to(1)
    lattice.data.animation_data_clear()
    assert position(crate, 49)[2] == approx(1, abs=0.01)
