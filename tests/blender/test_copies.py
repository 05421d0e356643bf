"""Instances and emitted copies move as solids do."""

import math
import runpy

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from scatter import collection_of, emitter, instance_of, original, places, scatter, shown, simulate
from studio import G, floor

ROW = [(0, 0, 2), (3, 0, 2), (6, 0, 2)]


def by_x(points):
    return points[np.lexsort(np.round(points, 2).T[::-1])]


def pebble(radius=0.1):
    return original("uv_sphere", radius=radius)


def least_distance(points):
    return (np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(len(points))).min(initial=1e9)


def test_instances_move_as_the_same_objects_would():
    floor()
    brick, start = original(size=1), {"velocity": (1, 0, 2), "angular_velocity": (3, 7, 2)}
    brick.data.transform(Matrix.Translation((0.3, 0, 0.2)))
    host = simulate(scatter([(0, 0, 3)], brick, (1, 0.5, -0.25)))
    host.rotation_euler, host.scale = (0.3, 0.2, 0.1), (2, 2, 2)
    studio.configure(host.bsde, **start)
    twin = studio.make_solid(bpy.data.objects.new("Twin", brick.data), **start)
    bpy.context.scene.collection.objects.link(twin)
    twin.matrix_world = Matrix(shown(host, 1)[0])
    twin.location.y += 20
    for frame in (1, 10, 10.5, 20):
        expected = studio.matrix(twin, frame)
        expected[1, 3] -= 20
        assert shown(host)[0] == approx(expected, abs=1e-3)


def test_instances_of_several_sources_and_scales_rest_on_their_own_shapes_and_keep_their_materials():
    floor()
    box, ball, cone = original(size=1), pebble(0.5), original("cone", depth=1)
    for obj in (box, ball, cone):
        obj.data.materials.append(bpy.data.materials.new(obj.name))
    heights = np.array([1, 0.5, 2, 0.3, 1.5, 0.7])
    scales = [(2, 1, 1), (0.5, 0.5, 0.5), (2, 2, 2), (1, 1.5, 0.3), (1.5, 1.5, 1.5), (0.7, 0.7, 0.7)]
    host = scatter([(5 * n, 0, 1.5) for n in range(6)], collection_of(box, ball, cone), scales)
    looks = shown(host, 1, lambda each: each.object.data.materials[0].name).tolist()
    start = shown(simulate(host), 1)
    end = shown(host, 49)
    assert end[:, 2, 3] == approx(heights / 2, abs=0.005) and end[:, :3, :3] == approx(start[:, :3, :3], abs=0.01)
    assert shown(host, 49, lambda each: each.object.data.materials[0].name).tolist() == looks
    assert len(set(looks)) == 3 and not studio.problems()


@pytest.mark.parametrize("split", [True, False])
def test_nested_instances_fall_apart_or_hold_together(split):
    floor()
    box = original(size=1)
    pair = scatter([(0, 0, 0), (0, 0, 2)], box)
    pairs = scatter([(0, 0, 0), (0, 3, 0)], pair)
    for obj in (pair, pairs):
        bpy.context.scene.collection.objects.unlink(obj)
    host = simulate(scatter([(0, 0, 1), (5, 0, 1)], collection_of(box, pairs)), split_nested=split)
    host.bsde.nospin = True
    top = 1.5 if split else 2.5
    expected = [(0, 0, 0.5), (5, 0, 0.5), (5, 0, top), (5, 3, 0.5), (5, 3, top)]
    assert by_x(places(host, 49)) == approx(np.array(expected), abs=0.01)


def test_a_collection_instance_simulates_with_the_settings_of_its_solids():
    table, crate, plain = original(size=2), original(size=1), original(size=1)
    studio.make_solid(table, motion="STATIC")
    studio.make_solid(crate, density=500).location.z = 3
    plain.location.x = 5
    things = collection_of(table, crate, plain)
    things.instance_offset = (0, 0, -1)
    host = instance_of(things, (0, 10, 0))
    assert studio.simulation() is None and "Simulate Instances" in str(
        studio.module("scene.session.live").Live.of(bpy.context.scene).problems[0]
    )
    before = by_x(places(host, 1))
    assert bpy.ops.bsde.simulate_instances() == {"FINISHED"}
    assert (by_x(places(host, 1)) == before).all()
    assert by_x(places(host, 25)) == approx(np.array([(0, 10, 1), (0, 10, 2.5), (5, 10, 1 - G / 2)]), abs=0.03)
    assert not studio.module("scene.session.live").Live.of(bpy.context.scene).problems
    host.bsde_copies.enabled = False
    assert host.instance_collection == things and (by_x(places(host, 26)) == before).all()


def test_instances_land_on_the_mesh_that_their_object_shows_beside_them():
    host = scatter([], original(size=1))
    host.data.from_pydata([(-9, -9, 0), (9, -9, 0), (0, 9, 0)], [], [(0, 1, 2)])
    tree = host.modifiers[0].node_group
    nodes = {node.type: node for node in tree.nodes}
    spots, join = tree.nodes.new("GeometryNodeMeshLine"), tree.nodes.new("GeometryNodeJoinGeometry")
    spots.inputs["Count"].default_value, spots.inputs["Start Location"].default_value = 1, (0, 0, 2)
    scale = nodes["INSTANCE_ON_POINTS"].inputs["Scale"]
    tree.links.remove(scale.links[0])
    tree.links.new(spots.outputs[0], nodes["INSTANCE_ON_POINTS"].inputs[0])
    for node in ("GROUP_INPUT", "INSTANCE_ON_POINTS"):
        tree.links.new(nodes[node].outputs[0], join.inputs[0])
    tree.links.new(join.outputs[0], nodes["GROUP_OUTPUT"].inputs[0])
    assert places(simulate(host), 49) == approx(np.array([(0, 0, 0.5)]), abs=0.005)
    spots.inputs["Count"].default_value = 2
    assert places(host, 49)[:, 2] == approx([0.5, 1.5], abs=0.005)


def test_text_and_a_stand_in_give_a_copy_its_shape():
    floor()
    bpy.ops.object.text_add(location=(30, 0, 0))
    letter = bpy.context.object
    letter.data.body, letter.data.extrude = "I", 0.03
    monkey, stand_in = original("monkey"), original(size=1)
    hosts = [emitter(obj, (9 * n, 0, 3), count=1, use_random_rotation=False) for n, obj in enumerate((letter, monkey))]
    hosts[0].bsde.nospin, hosts[1].bsde.collider, stand_in.scale.z = True, stand_in, 0.4
    assert [places(host, 49)[0, 2] for host in hosts] == approx([0.03, 0.2], abs=0.002)
    stand_in.scale.z = 0.8
    assert places(hosts[1], 49)[0, 2] == approx(0.4, abs=0.002)


def test_an_emitter_follows_the_scenes_range_and_speed_and_its_own_keys(scene):
    scene.frame_start, scene.bsde.time_scale, scene.use_gravity = 11, 0.5, False
    host = emitter(pebble(0.01), (0, 0, 0), radius=0, count=0, frame_start=11, frame_end=35)
    assert not len(places(host, 20)) and not studio.problems()
    host.bsde_copies.count = 2
    studio.key(host.bsde_copies, "velocity", {11: (2, 0, 0), 35: (0, 4, 0)})
    assert places(host, 47) == approx(np.array([(1.5, 0, 0), (0, 1, 0)]), abs=1e-4)


def test_an_original_that_is_a_solid_gives_its_copies_its_settings():
    ball = studio.make_solid(pebble(), motion="STATIC", nogravity=True)
    host = emitter(ball, radius=0, count=1, velocity=(1, 0, 0))
    assert places(host, 25)[0] == approx([1, 0, 3], abs=1e-4)
    ball.bsde.nogravity = False
    assert places(host, 25)[0] == approx([1, 0, 3 - G / 2], abs=0.03)


def test_copies_and_objects_exchange_momentum_by_their_masses():
    host = simulate(scatter([(0, 0, 0)], pebble(0.5)))
    studio.configure(host.bsde, nogravity=True, density=3000, elastic=1, velocity=(4, 0, 0))
    ball = studio.ball((2, 0, 0), nogravity=True, elastic=1)
    assert host.bsde_copies.states(25).velocity[0] == approx([2, 0, 0], abs=0.03)
    assert ball.bsde.state(25).velocity == approx([6, 0, 0], abs=0.05)


def test_concave_instances_of_any_size_keep_their_hollows():
    floor()
    ring = original("torus", major_radius=1, minor_radius=0.2, major_segments=12, minor_segments=4)
    host = simulate(scatter([(0, 0, 1), (10, 0, 1)], ring, [(1, 1, 1), (2, 2, 1)]))
    for x in (0, 10):
        studio.cube((x, 0, 0.25), motion="STATIC").scale = (0.5, 0.5, 1)
    assert places(host, 49)[:, 2] == approx(0.2, abs=0.03)


def test_instances_wait_appear_expire_and_follow_keyed_settings():
    waiting, timed, keyed = (simulate(scatter([(0, 5 * n, 0)], original())) for n in range(3))
    studio.configure(waiting.bsde, wait="FRAME", wait_frame=25, velocity=(1, 0, 0))
    studio.configure(timed.bsde, use_appear=True, appear_frame=13, use_lifetime=True, lifetime=25)
    studio.key(keyed.bsde, "nogravity", {1: True, 25: False})
    assert [len(places(timed, frame)) for frame in (1, 12, 13, 37, 38)] == [0, 0, 1, 1, 0]
    assert places(timed, 37)[0, 2] == approx(-G / 2, abs=0.03)
    assert places(waiting, 49)[0] == approx([1, 0, -G / 2], abs=0.03)
    assert places(keyed, 49)[0, 2] == approx(-G / 2, abs=0.03)


def test_an_emitter_releases_evenly_at_its_speed_within_its_cone(scene):
    scene.use_gravity = False
    host = emitter(pebble(0.01), radius=1, count=241, velocity=(0, 0, 5), spread=0.5)
    host.rotation_euler.y = math.pi / 2
    host.bsde.collides = False
    assert [len(places(host, frame)) for frame in (1, 2, 13, 25, 49)] == [1, 11, 121, 241, 241]
    velocities = (places(host, 49) - places(host, 25)) / 5
    assert np.linalg.norm(velocities, axis=1) == approx(1, abs=1e-4)
    assert velocities[:, 0].min() >= math.cos(0.5) - 1e-4
    assert velocities.mean(axis=0) == approx([(1 + math.cos(0.5)) / 2, 0, 0], abs=0.05)
    assert velocities[:, 0].mean() == approx((1 + math.cos(0.5)) / 2, abs=0.01)


def test_copies_are_never_born_inside_each_other_and_wait_for_room(scene):
    scene.use_gravity = False
    ball = pebble()
    first, second = (emitter(ball, (x, 0, 0), count=500, frame_end=5, seed=seed) for seed, x in enumerate((0, 0.3)))
    for frame in (1, 3, 49):
        assert least_distance(np.vstack([places(first, frame), places(second)])) >= 0.2
    assert not first.bsde_copies.states(49).velocity.any()
    assert f"has {500 - len(places(first))} copies left at the end" in studio.problems()[0]
    first.bsde_copies.velocity = second.bsde_copies.velocity = (0, 0, 20)
    assert len(places(first, 49)) == 500 and not studio.problems()


def test_an_emitter_picks_from_a_collection_at_each_originals_scale():
    floor()
    things = [original(size=0.1 * (n + 1)) for n in range(3)]
    things[0].scale = (4, 4, 4)
    host = emitter(None, (0, 0, 1), collection=collection_of(*things), count=20, size=0.5, use_random_rotation=False)
    studio.key(host, "location", {1: (0, 0, 1), 26: (45, 0, 1)})
    studio.configure(host.bsde_copies, inherit=0, frame_end=20)
    heights = shown(host, 49, lambda each: each.object.data.vertices[1].co.z * each.matrix_world.to_scale().z)
    assert places(host)[:, 2] == approx(heights, abs=0.002)
    assert set(np.round(heights, 3).tolist()) == {0.1, 0.05, 0.075}


def test_a_mesh_emits_from_its_faces_and_a_moving_one_passes_on_its_velocity(scene):
    scene.use_gravity = False
    host = studio.primitive("plane", size=4)
    for frame in range(1, 51):
        studio.key(host, "location", {frame: ((frame - 1) / 12, 0, 1)})
    simulate(host, mode="EMITTER", source=pebble(0.01), count=200, frame_end=25)
    spots = places(host, 49) - (4, 0, 1)
    assert np.abs(spots).max(axis=0) == approx([1.95, 1.95, 0], abs=0.051) and len(spots) == 200
    assert len(host.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons) == 1


def test_an_emitter_rides_on_a_simulated_solid():
    rocket = studio.cube(nogravity=True, velocity=(3, 0, 0), angular_velocity=(0, 0, 1))
    host = emitter(pebble(0.01), (0, 2, 0), radius=0, count=1, frame_start=25)
    host.parent, host.bsde.nogravity = rocket, True
    born, velocity = np.array([3 - 2 * math.sin(1), 2 * math.cos(1), 0]), [3 - 2 * math.cos(1), -2 * math.sin(1), 0]
    assert places(host, 25)[0] == approx(born, abs=0.01)
    assert places(host, 49)[0] == approx(born + velocity, abs=0.02)


def test_copies_expire_after_their_own_lifetime_and_keep_their_identity():
    host = emitter(pebble(0.01), count=25)
    studio.configure(host.bsde, use_lifetime=True, lifetime=10)
    assert [len(places(host, frame)) for frame in (5, 20, 30, 35)] == [5, 10, 5, 0]
    before, after = (shown(host, frame, lambda each: each.random_id).tolist() for frame in (20, 21))
    assert before[1:] == after[:-1] and len(set(before)) == 10


def test_a_trigger_names_the_copy_that_touches_it():
    gate = studio.cube(motion="STATIC", trigger=True)
    simulate(scatter([(5, 0, 2), (0, 0, 2)], pebble()))
    assert str(gate.bsde.events()[0]) == "Scatter 2 touches Cube"


FAULTS = {
    "nothing to release": lambda: emitter(None),
    "no instances": lambda: simulate(studio.primitive("cube")),
    "has no faces": lambda: emitter(bpy.data.objects.new("Bare", bpy.data.meshes.new("Bare"))),
    "the limit is": lambda: emitter(pebble(), count=2**31 - 1),
    "scale is zero": lambda: simulate(scatter(ROW, pebble(), (0, 0, 0))),
    "not finite": lambda: simulate(scatter([(math.nan, 0, 0)], pebble())),
    "only a mesh": lambda: simulate(bpy.ops.object.light_add() and bpy.context.object),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_what_cannot_have_copies_is_named_and_the_rest_goes_on(cause):
    host, box = FAULTS[cause](), studio.cube((50, 0, 0))
    assert studio.position(box, 25)[2] == approx(-G / 2, abs=0.03)
    (problem,) = studio.problems()
    assert repr(host.name) in problem and cause in problem


def test_thousands_of_instances_at_one_spot_are_refused():
    host = simulate(scatter([(0, 0, 1)] * 5000, pebble()))
    assert "'Scatter' stopped the simulation" in studio.problems()[0]
    assert (places(host, 10)[:, 2] == 1).all()


def test_add_emitter_releases_the_selection():
    floor()
    things = [studio.primitive("cube", (x, 0, 0.1), size=0.2) for x in (0, 1)]
    things[0].select_set(True)
    assert bpy.ops.bsde.add_emitter(count=20) == {"FINISHED"}
    host = bpy.context.object
    assert set(shown(host, 49, lambda each: each.object.name)) == {obj.name for obj in things}
    assert len(places(host)) == 20 and places(host)[:, 2].min() > 0.09


@pytest.mark.parametrize("kind, end, speed", [("uv_sphere", 24, 0), ("cube", 24, 3), ("uv_sphere", 1, 0)])
def test_a_new_emitter_makes_room_for_its_count_until_the_artist_sets_its_radius(kind, end, speed):
    studio.primitive(kind).scale = (0.02,) * 3
    bpy.ops.bsde.add_emitter()
    host = bpy.context.object
    studio.configure(host.bsde_copies, frame_end=end, velocity=(speed, 0, 0), count=1500)
    assert len(places(host, end + 2)) == 1500
    host.empty_display_size = 0.125
    host.bsde_copies.count = 3000
    assert host.empty_display_size == 0.125


def test_the_sweets_all_land_in_their_jar():
    runpy.run_path(str(studio.ROOT / "examples" / "sweets.py"))["build"](count=300)
    scene = bpy.context.scene
    bpy.ops.bsde.bake()
    x, y, z = places(scene.objects["Spout"], scene.frame_end).T
    assert len(z) == 300 and np.hypot(x, y).max() < 0.116 and 0.007 < z.min() and z.max() < 0.03
    assert len(scene.objects) == 5
