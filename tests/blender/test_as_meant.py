"""A model is read as its maker meant it: rooms, walls, round things, and parents with their children."""

import math

import bmesh
import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import ball, cube, floor, make_solid, position, primitive

STILL = {"motion": "STATIC", "elastic": 1, "friction": 1}


def without_faces(obj, test):
    shape = bmesh.new()
    shape.from_mesh(obj.data)
    bmesh.ops.delete(shape, geom=[face for face in shape.faces if test(face.normal)], context="FACES_ONLY")
    shape.to_mesh(obj.data)
    shape.free()
    return obj


def family(parent):
    children = [primitive("cube", (x, 0, 2), size=0.5) for x in (-1, 1, 3)]
    for child in children:
        child.parent = parent
    studio.select(parent, *children)
    return children


@pytest.mark.parametrize("kind", ["cube", "cylinder", "uv_sphere", "ico_sphere", "cone"])
def test_a_closed_mesh_with_a_solid_inside_is_a_room_and_stays_solid_outside(kind):
    room = make_solid(primitive(kind), **STILL)
    room.scale = (4, 4, 4)
    inside, outside = ball((0, 0, -1)), cube((0, 0, 6), nospin=True)
    assert -3.55 < position(inside, 40)[2] < -2.5 and position(outside, 18)[2] > 4.3


def test_a_room_is_filled_again_when_its_tenant_leaves_or_is_only_partly_inside():
    room, box = make_solid(primitive("cube", size=4), **STILL), cube((0, 0, 1))
    assert position(box, 48)[2] == approx(-1.5, abs=0.005)
    studio.go_to(1)
    box.location.z = 1.8
    assert position(box, 48)[2] == approx(2.5, abs=0.005) and room.bsde.state(1).solid_type.name == "OBB"


def test_a_trigger_or_a_fluid_with_a_solid_inside_is_no_room():
    make_solid(primitive("cube", size=4), motion="STATIC", trigger=True, nonsolid=True)
    make_solid(primitive("cube", (10, 0, 0), size=4), motion="STATIC", fluid=True)
    assert position(cube(), 30)[2] < -5 and position(cube((10, 0, 0), density=500), 100)[2] > 1.5


def test_a_turning_drum_keeps_what_is_in_it():
    drum = make_solid(primitive("cylinder", radius=2, rotation=(math.pi / 2, 0, 0)), **STILL)
    studio.key_steadily(drum, "rotation_euler", {1: (math.pi / 2, 0, 0), 97: (math.pi / 2, 6, 0)})
    assert np.linalg.norm(studio.film([cube()], range(1, 97))[:, 0, :3, 3], axis=1).max() < 1.8


def test_an_emitter_and_settle_work_inside_a_room():
    make_solid(primitive("cube", size=6), **STILL)
    box = cube()
    studio.select(box)
    bpy.ops.bsde.settle()
    assert box.location.z == approx(-2.5, abs=0.005)
    bpy.ops.bsde.add_emitter()
    bpy.context.object.location, bpy.context.object.bsde_copies.count = (0, 0, 0), 5
    studio.go_to(49)
    assert np.abs(studio.simulation().recording.matrices(48, slice(None))[:, :3, 3]).max() < 3


def test_a_hollow_ball_with_a_bead_in_it_rattles_and_an_upturned_cup_covers():
    floor()
    shell, bead = ball((0, 0, 0.5)), make_solid(primitive("uv_sphere", (0, 0, 0.5), radius=0.1))
    shell.modifiers.new("Wall", "SOLIDIFY").thickness = 0.02
    cover = make_solid(without_faces(primitive("cube", (5, 0, 1)), lambda normal: normal.z < -0.9))
    under = cube((5, 0, 0.5))
    assert position(bead, 48)[2] == approx(0.12, abs=0.005) and position(under, 48) == approx((5, 0, 0.5), abs=0.002)
    assert cover.bsde.state(2).mass == approx(20 * 0.02 * 1000, rel=0.01)


def test_an_open_crate_is_a_shell_and_a_block_without_an_underside_is_solid():
    floor()
    crate = make_solid(without_faces(primitive("cube", (0, 0, 1)), lambda normal: normal.z > 0.9))
    block = make_solid(without_faces(primitive("cube", (5, 0, 1)), lambda normal: normal.z < -0.9))
    assert position(ball((0, 0, 3)), 72)[2] == approx(0.5, abs=0.003)
    assert (crate.bsde.state(2).mass, block.bsde.state(2).mass) == approx((400, 8000))
    crate.bsde.wall = 0.005
    assert crate.bsde.state(2).mass == approx(100)


def test_a_steel_drum_with_a_wall_floats():
    make_solid(primitive("plane", size=50), fluid=True, motion="STATIC")
    drum = make_solid(primitive("cylinder", radius=0.6, depth=0.4), density=7800, wall=0.002)
    draught = 7.8 * 0.002 * (2 + 2 * 0.4 / 0.6)
    assert position(drum, 250)[2] == approx(0.2 - draught, abs=0.003)


@pytest.mark.parametrize("make_parent", [studio.empty, lambda: primitive("cube", size=0.5)])
def test_a_parent_that_is_selected_with_its_children_is_one_solid(make_parent):
    parent = make_parent()
    children = family(parent)
    bpy.ops.bsde.add(motion="DYNAMIC")
    assert parent.bsde.enabled and parent.bsde.use_children and not any(child.bsde.enabled for child in children)
    assert position(children[0], 25)[2] == approx(2 - 9.81 / 2, abs=0.03)


def test_separate_parts_and_solids_that_were_there_keep_a_family_apart():
    parent = studio.empty()
    children = family(parent)
    bpy.ops.bsde.add(motion="DYNAMIC", separate=True)
    bpy.ops.bsde.add(motion="DYNAMIC")
    assert all(child.bsde.enabled for child in children) and not parent.bsde.enabled


def test_objects_of_any_scale_share_the_work_on_their_mesh(monkeypatch):
    meshes, calls = studio.module("shot.meshes"), []
    fit = meshes.fit
    monkeypatch.setattr(meshes, "fit", lambda *given, **options: calls.append(1) or fit(*given, **options))
    rings = [make_solid(primitive("torus"))]
    for index in range(1, 5):
        rings.append(rings[0].copy())
        bpy.context.collection.objects.link(rings[-1])
        rings[-1].location.x, rings[-1].scale = 10 * index, (1 + index / 4, -1, 2)
    masses = [ring.bsde.state(2).mass for ring in rings]
    assert len(calls) == 1 and masses[1:] == approx([masses[0] * 2 * (1 + index / 4) for index in range(1, 5)])


def test_a_mesh_without_faces_is_named_and_left_out():
    wire, box = make_solid(without_faces(primitive("monkey"), lambda normal: True)), cube((5, 0, 0))
    assert position(wire, 25)[2] == 0 and position(box, 25)[2] < -4
    assert "'Suzanne' is left out: its mesh has no faces" in studio.problems()[0]
    wire.bsde.solid_type = "HULL"
    assert position(wire, 25)[2] < -4


def test_a_box_with_a_wall_holds_a_ball_in_playback_and_in_settle():
    floor()
    box, bead = make_solid(primitive("cube", (0, 0, 2.2), size=4), wall=0.05), ball((0, 0, 2))
    assert (position(box, 48)[2], position(bead, 48)[2]) == approx((2, 0.5), abs=0.005)
    studio.go_to(1)
    studio.select(box, bead)
    bpy.ops.bsde.settle()
    assert (box.location.z, bead.location.z) == approx((2, 0.5), abs=0.005)


def test_a_room_can_be_snug_and_have_children():
    room = make_solid(primitive("cube", size=1.2), use_children=True, **STILL)
    primitive("cube", (3, 0, 0)).parent = room
    assert position(cube(), 48)[2] == approx(-0.1, abs=0.005)


def test_a_card_on_a_slab_makes_no_room_and_one_on_the_floor_within_does():
    slab, card = make_solid(primitive("cube", size=4), **STILL), make_solid(primitive("plane", (0, 0, 2), size=1))
    assert slab.bsde.state(2).solid_type.name == "OBB"
    card.location.z = -2
    assert position(card, 48)[2] == approx(-2, abs=0.005)


def test_a_parent_does_not_take_along_a_child_that_is_not_selected():
    root, model = studio.empty(), studio.empty()
    ground, children = primitive("plane"), family(model)
    ground.parent = model.parent = root
    studio.select(root, model, *children)
    bpy.ops.bsde.add(motion="DYNAMIC")
    assert model.bsde.enabled and not root.bsde.enabled and not ground.bsde.enabled


def instanced(obj, **settings):
    collection = bpy.data.collections.new("Prop")
    collection.objects.link(obj)
    bpy.context.collection.objects.unlink(obj)
    host = studio.empty()
    host.instance_type, host.instance_collection = "COLLECTION", collection
    bpy.ops.bsde.simulate_instances()
    studio.configure(host.bsde, **settings)
    return host


def test_an_instance_can_be_a_room():
    instanced(primitive("cube", size=8), **STILL)
    assert position(ball(), 48)[2] == approx(-3.5, abs=0.005)


def test_the_wall_of_an_instance_does_not_grow_with_it():
    host = instanced(primitive("cube", size=1), wall=0.01)
    host.scale = (4, 4, 4)
    studio.go_to(2)
    assert studio.simulation().bodies[host.session_uid].fit_of(0).mass_properties.volume == approx(6 * 16 * 0.01)
