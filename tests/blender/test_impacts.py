"""Impacts as points and as a CSV file."""

import csv
import math
import subprocess

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, floor, go_to


def dropped(height=2.0, place=(1, 2)):
    return ball((*place, height + 0.5), mass=3, elastic=0.5)


def read(name):
    data = bpy.data.objects["Impacts"].data.attributes[name].data
    return np.array([item.vector[:] if hasattr(item, "vector") else item.value for item in data])


def exported(folder):
    assert bpy.ops.bsde.export_impacts(filepath=str(folder / "hits.csv")) == {"FINISHED"}
    with open(folder / "hits.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_bouncing_ball_leaves_a_point_for_each_bounce():
    floor(), dropped()
    assert bpy.ops.bsde.impact_points() == {"FINISHED"}
    speed, fall = math.sqrt(2 * G * 2), math.sqrt(2 * 2 / G)
    assert read("time")[:2] == approx([fall, 2 * fall], abs=0.005)
    assert read("frame") == approx(1 + 24 * read("time"), abs=1e-4)
    assert read("speed")[:2] == approx([speed, speed / 2], rel=0.02)
    assert read("strength")[0] == approx(3 * 1.5 * speed, rel=0.03)
    assert read("position")[0] == approx((1, 2, 0), abs=0.01) and abs(read("direction")[0, 2]) == approx(1)
    names = bpy.context.object.data["names"]
    assert {names[read(side)[0]] for side in ("solid_a", "solid_b")} == {"Plane", "Sphere"}


def test_the_points_follow_edits_renames_and_a_cache_that_drops_frames(scene):
    floor()
    falling = dropped()
    bpy.ops.bsde.impact_points()
    falling.location, falling.name = (4, 0, 1.5), "Renamed"
    go_to(20)
    assert read("position")[0] == approx((4, 0, 0), abs=0.01) and read("time")[0] == approx(math.sqrt(2 / G), abs=0.005)
    falling.name = "Again"
    go_to(19)
    assert "Again" in list(bpy.data.objects["Impacts"].data["names"])
    for number in range(300):
        scene.collection.objects.link(copy := falling.copy())
        copy.location = 2 * (number % 20) - 40, 2 * (number // 20), 100
    scene.bsde.cache_limit, scene.frame_end = 1, 100
    go_to(100)
    assert studio.simulation().cached_frames[0] > 1 and read("time")[0] == approx(math.sqrt(2 / G), abs=0.005)
    bpy.ops.bsde.impact_points()
    assert sum(obj.name.startswith("Impacts") for obj in scene.objects) == 1


def test_a_bake_keeps_the_impacts_until_it_is_cleared(scene, tmp_path):
    floor()
    falling = dropped()
    live = exported(tmp_path)
    bpy.ops.bsde.bake()
    assert exported(tmp_path) == live and len(live) > 2
    falling.name = "Renamed"
    other = dropped(1, (5, 5))
    assert {row[side] for row in exported(tmp_path) for side in ("name_a", "name_b")} == {
        "Plane",
        "Renamed",
        other.name,
    }
    bpy.data.objects.remove(other)
    bpy.ops.bsde.clear_bake()
    assert not scene.bsde_tools.baked_impacts and len(exported(tmp_path)) == len(live)


@pytest.mark.skipif(not bpy.app.binary_path, reason="needs a blender")
def test_geometry_nodes_use_the_points_of_a_baked_shot_without_the_add_on(tmp_path):
    floor()
    falling = dropped(1)
    bpy.ops.bsde.impact_points()
    tree = bpy.data.node_groups.new("Dust", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("InputNamedAttribute", "InputSceneTime", "MeshCube", "InstanceOnPoints")
    frame, clock, puff, scatter = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    source, result, past = map(tree.nodes.new, ("NodeGroupInput", "NodeGroupOutput", "ShaderNodeMath"))
    frame.inputs["Name"].default_value, past.operation = "frame", "LESS_THAN"
    ends = (past, 0), (past, 1), (scatter, "Selection"), (scatter, "Points"), (scatter, "Instance"), (result, 0)
    starts = (frame, "Attribute"), (clock, "Frame"), (past, 0), (source, 0), (puff, 0), (scatter, 0)
    for (start, output), (end, socket) in zip(starts, ends, strict=True):
        tree.links.new(start.outputs[output], end.inputs[socket])
    bpy.context.object.modifiers.new("Dust", "NODES").node_group = tree
    falling.location.z = 2.5  # It now lands on frames 16.3 and 31.7.
    bpy.ops.bsde.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "dust.blend"))
    count = "sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)"
    script = f"import bpy; print('PUFFS', [bpy.context.scene.frame_set(frame) or {count} for frame in (16, 17, 33)])"
    command = [bpy.app.binary_path, "-b", "--factory-startup", tmp_path / "dust.blend", "--python-expr", script]
    assert "PUFFS [0, 1, 2]" in subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    floor()
    plain = ["Cube.001", 'Ball, "big";=1', "球", "Marble 2", "two\nlines"]
    risky = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", " =1", "007", "1e5", "3-4", "TRUE", "March 1", "Sep-2", "'x"]
    for number, name in enumerate(plain + risky):
        dropped(0.5, (2 * number, 0)).name = name
    rows = exported(tmp_path)
    names = {row[side] for row in rows for side in ("name_a", "name_b")}
    assert names == {"Plane", *plain, *(f"'{name}" for name in risky)}
    assert float(rows[0]["time"]) == approx(math.sqrt(1 / G), abs=0.005)


def test_an_export_that_cannot_be_written_says_so(tmp_path):
    with pytest.raises(RuntimeError, match="no moving solid"):
        bpy.ops.bsde.export_impacts(filepath=str(tmp_path / "hits.csv"))
    dropped()
    with pytest.raises(RuntimeError, match="a folder that exists"):
        bpy.ops.bsde.export_impacts(filepath=str(tmp_path / "nowhere" / "hits.csv"))
    assert exported(tmp_path) == [] and [path.name for path in tmp_path.iterdir()] == ["hits.csv"]


def test_copies_go_by_their_number_also_after_a_bake(scene, tmp_path):
    floor(), dropped()
    scene.cursor.location.z = 5
    bpy.ops.bsde.add_emitter()
    bpy.context.object.name = "Rain"
    live = exported(tmp_path)
    assert {"Rain 1", "Rain 2"} <= {row[side] for row in live for side in ("name_a", "name_b")}
    bpy.ops.bsde.bake()
    assert exported(tmp_path) == live
