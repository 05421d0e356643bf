"""A file saved by release 0.1 in Blender 4.3, which every later release must open. Never save it again.

Its moving solids are cubes of 1 m. "Baked" was thrown up at 5 m/s from 1 m with keys on its colour, and baked
before the rest were added. It was saved on frame 30.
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
    assert bpy.context.scene.bsde.format_version == 1 and not studio.problems()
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
