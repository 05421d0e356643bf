"""Files saved by releases 0.1 to 0.3 in Blender 4.3, which every later release must open. Never save them again.

The first one's moving solids are cubes of 1 m. "Baked" was thrown up at 5 m/s from 1 m with keys on its colour,
and baked before the rest were added. It was saved on frame 30.
"""

import math
from pathlib import Path

import bpy
import pytest
import studio
from pytest import approx
from studio import G, position


@pytest.fixture
def objects():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("fixtures") / "format_1.blend"))
    return bpy.data.objects


def test_its_joints_fluid_and_keys_simulate(objects):
    assert bpy.context.scene.bsde.format_version == 2 and not studio.problems()
    assert position(objects["Raft"], 240)[2] == approx(0.25, abs=0.02)  # a quarter as dense as the pool
    assert math.dist(position(objects["Bob"], 30), (10, 0, 5)) == approx(2, abs=0.005)
    assert studio.matrix(objects["Wheel"], 25)[0, 0] == approx(math.cos(1), abs=0.01)  # its motor makes 1 rad/s
    assert position(objects["Late"], 49)[2] == approx(-G / 2, abs=0.03)  # keyed to fall from frame 25


def test_its_bake_plays_and_can_be_cleared(objects):
    baked = objects["Baked"]
    for is_baked in (True, False):
        assert baked.bsde.bake.is_baked == is_baked
        assert position(baked, 13)[2] == approx(1 + 2.5 - G / 8, abs=0.02)
        bpy.ops.bsde.clear_bake()
    assert baked.location.z == 1 and {curve.data_path for curve in studio.fcurves(baked)} == {"color"}


def test_glue_forces_waits_and_baked_copies_of_release_0_2():
    """The emitter let three copies go from 50 m on frame 1, and was baked before the rest were added."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("fixtures") / "directed.blend"))
    objects = bpy.data.objects
    assert position(objects["Shelf"], 25) == approx((1, 0, 5))  # glued to a post
    assert position(objects["Waiting"], 37)[2] == approx(-G / 8, abs=0.01)  # until frame 25
    assert position(objects["Blown"], 25)[2] == approx(2 / 2, abs=0.01)  # weightless, in a wind of 2
    for is_baked in (True, False):
        studio.go_to(25)
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        heights = [each.matrix_world.translation.z for each in shown if each.is_instance and each.object.type == "MESH"]
        assert studio.module("scene.data.hosts").is_baked(objects["Spout"]) == is_baked
        assert [height for height in heights if height < 49] == approx([50 - G / 2] * 3, abs=1.1)
        bpy.ops.bsde.clear_bake()


def test_springs_of_format_1_move_as_they_did_in_release_0_2():
    """A level tail of four links on hinges of 10 Hz. The places of its tip are those that 0.2.0 gave."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("fixtures") / "springs.blend"))
    tip = bpy.data.objects["Link 3"]
    assert position(tip, 3) == approx((0.3473, 0, -0.0366), abs=0.002)
    assert position(tip, 6) == approx((0.2591, 0, -0.2177), abs=0.002)


def test_format_2_keeps_its_springs_and_its_bake():
    """The same tail with Whole Load, a cube of 1,000 kg on 100,000 N/m, and a baked cube as in the first file."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("fixtures") / "format_2.blend"))
    objects = bpy.data.objects
    assert objects["Baked"].bsde.bake.is_baked and position(objects["Baked"], 13)[2] == approx(3.5 - G / 8, abs=0.02)
    assert -0.015 < position(objects["Link 3"], 60)[2] < -0.005
    assert position(objects["Weight"], 60)[2] == approx(-1000 * G / 1e5, rel=0.01)


def test_shards_bones_ropes_vehicles_and_takes_of_release_0_3():
    """A plate breaks, a limb falls, a rope swings and a car drives off. It has two takes, and shows the second."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("fixtures") / "rigs.blend"))
    scene, objects = bpy.context.scene, bpy.data.objects
    for step in (lambda: None, lambda: bpy.ops.bsde.show_take(name="first"), bpy.ops.bsde.clear_bake):
        step()
        assert not scene.bsde.problems() and position(objects["Car"], 25)[1] < -1
        assert objects["Armature"].evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones[0].head.z < 0.5
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        assert sum(each.is_instance and each.parent.name == "Plate" for each in shown) == 8
        assert studio.corners(objects["Curve"])[:, 2].min() < 1.5
    assert scene.bsde.seed == 1 and len(set(objects["Plate"].bsde_fracture.states(25).fragment)) > 1
