"""Whatever an object can do, a copy can, and Settle and the bake treat it as playback does."""

import math

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix, Vector
from pytest import approx
from scatter import collection_of, emitter, instance_of, original, places, scatter, simulate
from studio import G, cube, floor, joint, make_solid, position, primitive, problems, select


@pytest.fixture(autouse=True)
def long_shot(scene):
    scene.frame_end = 200


def put_away(*objects):
    """A collection of them that is in no scene."""
    collection = collection_of(*objects)
    for obj in objects:
        bpy.context.collection.objects.unlink(obj)
    return collection


def heard(events):
    return [(event.kind, round(event.frame, 3), event.names, tuple(event.numbers)) for event in events]


@pytest.mark.parametrize("size", [1, 2])
def test_each_instance_of_a_pendulum_swings_about_its_own_pivot(size):
    bob = cube((2, 0, 0))
    pendulum = put_away(bob, joint("BALL", bob))
    hosts = [simulate(instance_of(pendulum, (0, y, 9))) for y in (0, 9)]
    hosts[1].rotation_euler.z, hosts[1].scale = 1, (size,) * 3
    for host, arm in zip(hosts, (2, 2 * size), strict=True):
        path = np.array([places(host, frame)[0] for frame in range(1, 40)]) - host.location
        assert np.linalg.norm(path, axis=1) == approx(arm, rel=2e-3)
        assert path[:, 2].min() == approx(-arm, rel=0.02)
    assert problems() == []


def test_a_joint_to_a_host_holds_its_nearest_instance():
    host = simulate(scatter([(0, 0, 5), (3, 0, 5), (6, 0, 5)], original(size=1)))
    joint("ROPE", host, location=(3, 0, 7))
    assert places(host, 25)[:, 2] == approx([5 - G / 2, 5, 5 - G / 2], abs=0.01)


@pytest.mark.parametrize("glued", [False, True])
def test_glue_in_a_collection_holds_each_instance_together(scene, glued):
    """The upper cube's centre is beyond the edge of the lower one, but that of the pair is not."""
    pieces = [cube((0, 0, 0.5)), cube((0.7, 0, 1.5))]
    select(*pieces)
    if glued:
        bpy.ops.bsde.glue()
    step = put_away(*scene.objects)
    floor()
    for host in [simulate(instance_of(step, (0, y, 0))) for y in (0, 5)]:
        assert places(host, 60)[:, 2].max() == approx(1.5 if glued else 0.5, abs=0.02)


def test_a_host_that_is_glued_bonds_its_instances():
    ground, host = floor(), simulate(scatter([(0, 0, 0.5), (0.7, 0, 1.5)], original(size=1)))
    assert places(host, 60)[1, 2] == approx(0.5, abs=0.02)
    select(host, ground)
    bpy.ops.bsde.glue()
    assert places(host, 60)[1] == approx((0.7, 0, 1.5), abs=0.02)


def test_instances_wait_for_a_trigger_and_can_be_one():
    target = simulate(scatter([(9, 0, 0)], original(size=1)))
    target.bsde.motion = "STATIC"
    cube((9, 0, 1 + G / 2))
    host = simulate(scatter([(0, 0, 5), (3, 0, 5)], original(size=1)))
    studio.configure(host.bsde, wait="TRIGGER", wait_trigger=target)
    assert places(host, 24)[:, 2] == approx(5)
    assert (places(host, 40)[:, 2] < 4).all()


def roly_poly(obj):
    """A ball whose origin is 0.3 m under its centre."""
    obj.data.transform(Matrix.Translation((0, 0, 0.3)))
    return make_solid(obj, balance_at_origin=True, angular_damping=2)


def test_a_copy_that_balances_at_its_origin_rights_itself():
    floor()
    host = simulate(instance_of(collection_of(roly_poly(original("uv_sphere", radius=0.5))), (0, 0, 0.6)))
    host.rotation_euler.x = math.pi / 2
    assert places(host, 200)[0, 2] == approx(0.2, abs=0.005)


def test_a_copy_of_a_boat_floats_on_its_whole_hull():
    make_solid(primitive("plane"), fluid=True)
    boat = original()
    boat.data.clear_geometry()
    corners = [(x, y, z) for z in (0, 1) for x, y in ((-2, -1.5), (2, -1.5), (2, 1.5), (-2, 1.5))]
    boat.data.from_pydata(corners, [], [(3, 2, 1, 0), *((n, (n + 1) % 4, (n + 1) % 4 + 4, n + 4) for n in range(4))])
    boat.modifiers.new("Planks", "SOLIDIFY").thickness = 0.03
    make_solid(boat, boat=True, use_mass=True, mass=3000, linear_damping=2)
    assert places(simulate(scatter([(0, 0, 0)], collection_of(boat))), 150)[0, 2] == approx(-3 / 12, abs=0.02)


def test_settle_drops_a_solid_on_its_stand_in():
    floor()
    stand_in = primitive("cube", (9, 0, 0), size=3)
    stand_in.hide_viewport = True
    crate = cube((0, 0, 4), collider=stand_in)
    select(crate)
    bpy.ops.bsde.settle()
    assert crate.location.z == approx(1.5, abs=0.01)
    assert position(crate, 50) == approx(crate.location[:], abs=0.01)


def test_settle_leaves_a_solid_balanced_at_its_origin():
    floor()
    toy = roly_poly(primitive("uv_sphere", (0, 0, 2), radius=0.5, rotation=(1.5, 0, 0)))
    select(toy)
    bpy.ops.bsde.settle()
    assert toy.location.z == approx(0.2, abs=0.02)


def test_events_keep_their_numbers_through_a_bake_a_rename_and_a_reopening(scene, tmp_path):
    scene.frame_end = 40
    floor().bsde.trigger = True
    spout = emitter(original(size=0.3), count=5, frame_end=10)
    spout.name = "Spout 2"
    before = heard(scene.bsde.events())
    assert {numbers for *_, numbers in before} == {(0, number) for number in range(1, 6)}
    bpy.ops.bsde.bake()
    assert heard(scene.bsde.events()) == before
    spout.name = "Tap"
    studio.reopen(tmp_path / "shot.blend")
    renamed = [(kind, frame, (names[0], f"Tap {numbers[1]}"), numbers) for kind, frame, names, numbers in before]
    assert heard(bpy.context.scene.bsde.events()) == renamed


def test_a_solid_that_is_added_after_a_bake_adds_its_events_once(scene):
    scene.frame_end = 30
    floor().bsde.trigger = True
    cube((0, 0, 1), elastic=0).name = "Early"
    bpy.ops.bsde.bake()
    cube((5, 0, 2), elastic=0).name = "Late"
    assert [(event.kind, event.other.name) for event in scene.bsde.events()] == [("BEGIN", "Early"), ("BEGIN", "Late")]


@pytest.mark.parametrize("keyed", ["original", "host"])
def test_an_animated_instance_pushes_as_an_object_does_also_in_a_bake(scene, keyed):
    scene.frame_end = 49
    floor()
    blade = make_solid(original(size=1, location=(0, 0, 0.5)), motion="STATIC")
    host, crate = simulate(instance_of(collection_of(blade), (0, 3, 0))), cube((2, 3, 0.5), elastic=0)
    moved = blade if keyed == "original" else host
    studio.key_steadily(moved, "location", {1: moved.location.copy(), 49: moved.location + Vector((2, 0, 0))})
    for _ in ("played", "baked"):
        assert places(host, 31.5)[0] == approx((30.5 / 24, 3, 0.5), abs=1e-3)
        assert position(crate, 49)[0] == approx(3, abs=0.02)
        assert scene.bsde.problems() == []
        bpy.ops.bsde.bake()


def test_instances_that_wait_leave_with_the_velocity_of_their_host():
    host = simulate(scatter([(0, 0, 0), (0, 3, 0)], original(size=1)))
    studio.configure(host.bsde, wait="FRAME", wait_frame=13)
    studio.key_steadily(host, "location", {1: (0, 0, 0), 25: (4, 0, 0)})
    assert places(host, 37) == approx(np.array([(6, 0, -G / 2), (6, 3, -G / 2)]), abs=0.01)
    studio.key_steadily(host, "location", {25: (8, 0, 0)})
    assert places(host, 37)[:, 0] == approx(12, abs=0.01)


def test_a_dynamic_copy_of_an_animated_object_is_shown_where_it_collides():
    floor()
    crate = make_solid(original(size=1))
    studio.key(crate, "location", {1: (0, 0, 2), 30: (9, 0, 2)})
    assert places(simulate(instance_of(collection_of(crate))), 60)[0] == approx((0, 0, 0.5), abs=0.01)


def test_instances_that_nodes_animate_carry_their_load():
    host = simulate(scatter([(0, 0, 0)], original(size=1)))
    host.bsde.motion = "STATIC"
    studio.key_steadily(host.data.vertices[0], "co", {1: (0, 0, 0), 49: (0, 0, 2)})
    assert position(cube((0, 0, 1), elastic=0), 37)[2] == approx(2.5, abs=0.02)


@pytest.mark.parametrize("split", [False, True])
def test_a_lone_solid_in_a_collection_balances_at_its_own_origin(split):
    toy = roly_poly(original("uv_sphere", radius=0.5, location=(3, 0, 1)))
    host = simulate(instance_of(collection_of(toy), (0, 2, 0)), split_nested=split)
    assert host.bsde_copies.states(1).center_of_mass[0] == approx((3, 2, 1), abs=1e-5)


def test_a_trigger_in_a_collection_releases_only_its_own_instance(scene):
    plate = cube((0, 0, 0), motion="STATIC")
    trap = put_away(plate, cube((3, 0, 4), wait="TRIGGER", wait_trigger=plate))
    sprung, left = (simulate(instance_of(trap, (0, y, 0))) for y in (0, 5))
    cube((0, 0, 2))
    assert places(sprung, 48)[:, 2].min() < -3
    assert places(left, 48)[:, 2].max() == approx(4)
    assert problems() == []


@pytest.mark.parametrize("kind", ["ROPE", "SLIDER", "GENERIC"])
def test_the_distances_of_a_joint_grow_with_its_instance(kind):
    weight = cube((0, 0, -0.5), elastic=0)
    link = joint(kind, weight, length=1)
    studio.configure(link.bsde_joint.linear_z, locked=False, use_limits=True, lower=-0.5, upper=0.5)
    host = simulate(instance_of(put_away(weight, link)))
    host.scale = (3, 3, 3)
    assert places(host, 100)[0, 2] == approx(-3, abs=0.02)


def test_a_stand_in_that_encloses_a_small_solid_stays_where_it_was_put():
    floor()
    stand_in = primitive("cube", (0, 0, 1.7), size=1)
    stand_in.hide_viewport = True
    pebble = make_solid(primitive("cube", (0, 0, 2), size=0.4), collider=stand_in, elastic=0)
    assert position(pebble, 60)[2] == approx(0.8, abs=0.01)


def test_still_instances_are_not_read_on_every_frame():
    for host in (scatter([(0, 0, 0)], original(size=1)), instance_of(collection_of(original(size=1)))):
        simulate(host).bsde.motion = "STATIC"
    assert [bodies.animations for bodies in studio.simulation().shot.bodies] == [{}, {}]


def test_too_many_animated_instances_hold_still_and_say_so(scene):
    scene.frame_end = 60_000
    host = simulate(scatter([(2 * x, 0, 0) for x in range(20)], original(size=1)))
    host.bsde.motion = "STATIC"
    studio.key(host, "location", {1: (0, 0, 0), 9: (0, 0, 5)})
    assert len(problems()) == 1 and host.name in problems()[0] and "1,000,000" in problems()[0]
