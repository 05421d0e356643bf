"""What the overlays would draw. Drawing itself needs a window, and is in overlays_script.py."""

import math

import bpy
import numpy as np
import studio
from mathutils import Vector
from pytest import approx
from studio import G, ball, cube, floor, go_to, joint


def sketch_at(frame):
    go_to(frame)
    simulation = studio.simulation()
    return studio.module("overlays.sketch").Sketch(simulation), simulation


def bounds(lines):
    return np.array([lines.min(axis=(0, 1)), lines.max(axis=(0, 1))])


def test_shapes_and_centres_are_where_the_solids_are_shown_also_after_scrubbing_back():
    floor()
    brick, lift = studio.tumbler(), ball((9, 0, 1), motion="SEMISTATIC")
    for vertex in brick.data.vertices:
        vertex.co.x += 2
    studio.key(lift, "location", {1: (9, 0, 1), 30: (9, 0, 5)})
    cube((-9, 0, 1), use_appear=True, appear_frame=20)
    go_to(40)
    sketch, simulation = sketch_at(12)
    lines = sketch.shapes(simulation, 11, False, awake_too=True)
    corners = np.array([[brick.matrix_world @ vertex.co for vertex in brick.data.vertices]])
    assert len(lines["dynamic"]) == 12 and bounds(lines["dynamic"]) == approx(bounds(corners), abs=1e-4)
    assert bounds(lines["animated"]) == approx(np.add(lift.location, [[-0.5], [0.5]]), abs=0.01)
    assert sketch.centers(simulation, 11)["center"].mean(axis=(0, 1)) == approx(corners.mean(axis=(0, 1)), abs=1e-4)
    assert len(sketch.scenery) == 4 and len(sketch.shapes(simulation, 25, False, awake_too=True)["dynamic"]) == 24


def test_contacts_and_sleep_are_those_of_the_frame_shown():
    floor()
    box = cube((0, 0, 1.5), mass=4, elastic=0)
    sketch, simulation = sketch_at(49)
    end = simulation.recording.contacts(48)
    assert end["force"].sum() == approx(4 * G, rel=0.02)
    assert np.abs(end["point"]) == approx(np.tile((0.5, 0.5, 0), (4, 1)), abs=0.01)
    assert len(sketch.shapes(simulation, 48, True, awake_too=False)["asleep"]) == 12
    assert len(sketch.contacts(simulation, 48)["contact"]) == 20

    go_to(5)
    assert not sketch.contacts(simulation, 4) and not sketch.shapes(simulation, 4, True, awake_too=False)
    assert simulation.reached == 48 and box.matrix_world.translation.z > 1


def test_a_hinges_needle_stops_at_the_end_of_its_limits_and_a_broken_joint_is_gone():
    door, dropped = cube((1, 0, 0), angular_damping=2), cube((5, 0, 0))
    hinge = joint("HINGE", door, rotation=(-math.pi / 2, 0, 0)).bsde_joint.angular_z
    studio.configure(hinge, use_limits=True, lower=-0.2, upper=1.0)
    joint("SLIDER", dropped, location=(5, 0, 0), rotation=(0, math.pi / 2, 0), use_breaking=True, break_force=1)
    sketch, simulation = sketch_at(49)
    lines = sketch.joints(simulation, 48)
    rim = lines["limit"][1:, 0]
    assert np.arctan2(-rim[[0, -1], 2], rim[[0, -1], 0]) == approx([-0.2, 1.0], abs=1e-4)
    tip = max(lines["needle"].reshape(-1, 3), key=np.linalg.norm)
    assert math.atan2(-tip[2], tip[0]) == approx(1.0, abs=0.01)
    assert np.abs(lines["z"][0, :, [0, 2]]).max() < 1e-6 and len(lines["z"]) == 1
    assert len(sketch.joints(simulation, 0)["z"]) == 2
    assert len(sketch.joints(simulation, 0, only=hinge.id_data.session_uid)["z"]) == 1


def test_the_path_is_a_guess_until_it_is_simulated_and_then_has_the_bounce():
    floor()
    thrown = ball((0, 0, 1), velocity=(3, 0, 4))
    sketch, simulation = sketch_at(1)
    x, _, z = sketch.path(simulation, thrown.session_uid)["guess"].reshape(-1, 3).T
    assert z == approx(1 + 4 * x / 3 - G * (x / 3) ** 2 / 2, abs=1e-4)
    simulation.cache.simulate_to(sketch.path_end())
    lines = sketch.path(simulation, thrown.session_uid)
    assert not len(lines["guess"]) and lines["path"][..., 2].min() == approx(0.5, abs=0.01)
    assert lines["path"][-1, 1] == approx(studio.position(thrown, 49), abs=1e-4)


def test_bonds_go_with_their_pieces():
    pieces = cube((0, 0, 0)), cube((1, 0, 0))
    pieces[0].select_set(True)
    bpy.ops.bsde.glue()
    go_to(40)
    sketch, simulation = sketch_at(25)
    lines = sketch.bonds(simulation, 24)
    assert lines["bond"].mean(axis=(0, 1)) == approx((0.5, 0, -G / 2), abs=0.01) and not len(lines["broken"])


def test_the_switches_change_nothing_without_a_window(scene):
    cube()
    go_to(20)
    cache = studio.simulation().recording
    for name in studio.module("panels.tools").OVERLAYS:
        setattr(scene.bsde_tools, f"show_{name}", True)
    go_to(21)
    assert studio.simulation().recording is cache


def test_copies_are_outlined_where_they_are_shown(scene):
    floor()
    studio.primitive("cube", (20, 0, 3), size=1)
    scene.cursor.location.z = 4
    bpy.ops.bsde.add_emitter()
    sketch, simulation = sketch_at(30)
    shown = [
        each.matrix_world.copy()
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.object.data and each.object.data.polygons
    ]
    corners = np.array([[matrix @ Vector(corner) for corner in bpy.data.objects["Cube"].bound_box] for matrix in shown])
    lines = sketch.shapes(simulation, 29, True, awake_too=True)
    drawn = np.concatenate(list(lines.values()))
    assert len(shown) > 3 and len(drawn) == 12 * len(shown)
    assert bounds(drawn) == approx(bounds(corners), abs=1e-3)
    assert len(sketch.centers(simulation, 29)["center"]) == 3 * len(shown)
    assert len(sketch.contacts(simulation, 29)["contact"]) > 0
