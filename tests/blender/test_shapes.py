"""Round, concave and assembled shapes, objects without geometry, and the flags."""

import math

import bmesh
import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, floor, make_solid, position, primitive


def test_a_cylinder_rolls_down_a_slope_at_two_thirds_of_the_sliding_rate(scene):
    slope = math.radians(20)
    scene.gravity = (G * math.sin(slope), 0, -G * math.cos(slope))
    floor()
    roller = make_solid(primitive("cylinder", (0, 0, 1), rotation=(math.pi / 2, 0, 0)), rolling_friction=0)
    assert position(roller, 49)[0] == approx(2 / 3 * G * math.sin(slope) * 2, rel=0.02)
    roller.bsde.rolling_friction = 0.5
    assert position(roller, 49)[0] == approx(0, abs=0.02)


@pytest.mark.parametrize("wall", [0.1, 0])
def test_a_falling_mug_holds_a_ball(wall):
    floor()
    mug = make_solid(primitive("cylinder", (0, 0, 1.3), vertices=16))
    mesh = bmesh.new()
    mesh.from_mesh(mug.data)
    bmesh.ops.delete(mesh, geom=[face for face in mesh.faces if face.normal.z > 0.5], context="FACES")
    mesh.to_mesh(mug.data)
    if wall:
        mug.modifiers.new("Solidify", "SOLIDIFY").thickness = wall
    marble = ball((0.1, 0, 3), elastic=0)
    assert position(mug, 49)[2] == approx(1, abs=0.06)
    assert position(marble, 49)[2] == approx(0.5 + wall, abs=0.12)


def test_two_rings_link_and_weigh_what_a_torus_does(scene):
    scene.frame_end = 120
    upper = make_solid(primitive("torus", rotation=(math.pi / 2, 0, 0)))
    lower = make_solid(primitive("torus", (0, 0, -1.2), rotation=(0, math.pi / 2, 0)))
    studio.joint("FIXED", upper)
    assert position(lower, 120)[2] == approx(-1.5, abs=0.06)
    assert lower.bsde.state().mass == approx(1000 * 2 * math.pi**2 * 0.25**2, rel=0.06)


def test_a_table_stands_on_the_legs_that_it_includes_and_tips_when_two_are_moved():
    floor()
    top = cube((0, 0, 1.5), use_children=True)
    top.scale = (3, 3, 0.2)
    bpy.context.view_layer.update()
    legs = [primitive("cube", (x, y, 0.9), size=1) for x in (-1, 1) for y in (-1, 1)]
    for leg in legs:
        leg.scale, leg.parent, leg.matrix_parent_inverse = (0.2, 0.2, 1), top, top.matrix_world.inverted()
    make_solid(legs[0])
    bpy.ops.curve.primitive_bezier_circle_add(location=(0, 0, -20))
    bpy.context.object.parent = top
    studio.configure(primitive("cube"), parent=top, scale=(0, 0, 0))
    assert position(top, 49) == approx((0, 0, 1.1), abs=0.003)
    assert position(legs[0], 49) == approx((-1, -1, 0.5), abs=0.003)
    assert top.bsde.state().mass == approx(1000 * (1.8 + 4 * 0.04))
    legs[2].location.x = legs[3].location.x = -0.5
    assert studio.matrix(top, 49)[2, 0] < -0.5


def test_a_stand_in_collides_as_it_was_placed_over_one_solid_for_all_that_use_it():
    floor()
    heads = [make_solid(primitive("monkey", (x, 0, 3))) for x in (0, 8)]
    block = primitive("cube", (0, 0, 2.5))
    block.scale, block.hide_viewport = (2, 2, 1.5), True
    for head in heads:
        head.bsde.collider = block
    assert [position(head, 49)[2] for head in heads] == approx([2, 2], abs=0.01)
    block.location = (0, 30, 0)  # Put aside, it is taken as their own mesh.
    assert [position(head, 49)[2] for head in heads] == approx([1, 1], abs=0.01)


@pytest.mark.parametrize(("kind", "radius"), [("empty", 1), ("light", 0.25), ("camera", 0.25)])
def test_an_object_without_geometry_falls_as_a_ball(kind, radius):
    floor()
    getattr(bpy.ops.object, f"{kind}_add")(location=(0, 0, 2))
    bpy.ops.bsde.add()
    obj = bpy.context.object
    assert position(obj, 49)[2] == approx(radius, abs=0.005)
    assert obj.bsde.state().mass == approx(4000 / 3 * math.pi * radius**3)


def test_an_upright_box_lands_on_its_bounds_without_turning():
    floor()
    box = cube((0, 0, 2), solid_type="AABB", angular_velocity=(1, 2, 3))
    box.rotation_euler.x = math.pi / 4
    start, end = studio.film([box], (1, 49))[:, 0]
    assert end[:3, :3] == approx(start[:3, :3], abs=1e-5) and end[2, 3] == approx(math.sqrt(0.5), abs=0.005)


@pytest.mark.parametrize(
    ("settings", "height"),
    [
        ({}, 0.5),
        ({"nonsolid": True}, 0.5),
        ({"nomove": True}, 2),
        ({"nogravity": True}, 2),
        ({"hidden": True}, 2),
        ({"physical": False}, 2),
        ({"collides": False}, 2 - 2 * G),
    ],
)
def test_each_switch_decides_where_a_dropped_cube_ends(settings, height):
    floor()
    assert position(cube((0, 0, 2), **settings), 49)[2] == approx(height, abs=0.05)


@pytest.mark.parametrize("metres", [1, 0.1])
def test_force_and_torque_are_in_newtons_at_any_unit_scale(scene, metres):
    scene.unit_settings.scale_length, mass = metres, 1000 * metres**3
    box = cube(nogravity=True, force=(2 * mass, 0, 0), torque=(0, 0, 3 * mass * metres**2 / 6))
    state = box.bsde.state(25)
    assert [*(state.velocity * metres), *state.angular_velocity] == approx((2, 0, 0, 0, 0, 3), abs=0.01)


def test_copy_settings_makes_the_selection_move_alike_under_their_own_ids():
    plain, lamp = primitive("cube", (5, 0, 0), size=1), studio.empty()
    source = cube(velocity=(0, 2, 0), nogravity=True, use_lifetime=True, lifetime=40, density=55)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.bsde.copy_settings()
    assert position(plain, 25) == approx(np.array((5, 2, 0)), abs=1e-4)
    assert (plain.bsde.lifetime, plain.bsde.density) == (40, 55)
    assert plain.bsde.id != source.bsde.id and not lamp.bsde.enabled


@pytest.mark.parametrize("merged", [False, True])
def test_a_flush_array_of_cubes_lies_on_the_floor(merged):
    floor()
    beam = cube((0, 0, 0.5))
    studio.configure(beam.modifiers.new("Array", "ARRAY"), count=10, use_merge_vertices=merged)
    assert position(beam, 30)[2] == approx(0.5, abs=0.002)


def test_changing_one_friction_value_rebuilds_no_shape():
    ground = make_solid(primitive("monkey", (0, 0, -3)), motion="STATIC")
    rocks = [make_solid(primitive("cone", (3 * sides, 0, 0), vertices=sides)) for sides in range(3, 7)]
    rocks[1].modifiers.new("Bevel", "BEVEL")
    for edited in (ground, *rocks):
        before, cache = studio.simulation().bodies, studio.simulation().recording
        edited.bsde.friction = 0.2
        after = studio.simulation()
        assert after.recording is not cache and after.bodies[edited.session_uid].settings[0].options[
            "friction"
        ] == approx(0.2)
        assert all(after.bodies[uid].fit_of() is bodies.fit_of() for uid, bodies in before.items())
