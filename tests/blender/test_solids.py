"""Adding solids, and the shapes and masses that they get."""

import math

import bmesh
import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from studio import cube, floor, make_solid, position, primitive


def read(obj):
    return studio.simulation().bodies[obj.session_uid]


def kind(obj):
    return read(obj).fit_of().shapes[0].kind.name


def test_add_makes_solids_of_the_selection_and_remove_leaves_nothing_behind(scene):
    ground, box, lamp = primitive("plane"), primitive("cube", (0, 0, 3)), studio.empty()
    before = studio.census()
    lamp.select_set(False)
    ground.select_set(True)
    bpy.ops.bsde.add(motion="STATIC")
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.bsde.add()
    assert (ground.bsde.motion, ground.bsde.elastic, ground.bsde.friction) == ("STATIC", 1, 1)
    assert (box.bsde.motion, box.bsde.elastic, box.bsde.friction) == ("DYNAMIC", approx(0.3), approx(0.7))
    assert not lamp.bsde.enabled
    assert scene.render.use_lock_interface
    assert position(box, 49)[2] == approx(1, abs=0.01)
    bpy.ops.bsde.remove()
    assert position(box, 49)[2] == 3
    assert not box.constraints and studio.census() == before


def test_choosing_static_in_the_panel_changes_only_untouched_surface_values():
    box = cube(friction=0.2)
    bpy.ops.bsde.add(motion="STATIC")
    assert (box.bsde.motion, box.bsde.elastic, box.bsde.friction) == ("STATIC", 1, approx(0.2))


def test_every_setting_has_a_tooltip_and_limits():
    box = cube()
    for group in (box.bsde, box.bsde_joint, box.bsde_joint.linear_x, box.bsde_joint.angular_x, bpy.context.scene.bsde):
        for setting in group.bl_rna.properties:
            if setting.is_runtime and setting.type != "POINTER" and setting.identifier != "name":
                assert setting.description, setting.identifier
                assert setting.type != "FLOAT" or -1e20 < setting.hard_min < setting.hard_max < 1e20


@pytest.mark.parametrize(
    ("name", "dynamic", "static"),
    [
        ("cube", "OBB", "OBB"),
        ("uv_sphere", "SPHERE", "SPHERE"),
        ("cylinder", "CYLINDER", "CYLINDER"),
        ("ico_sphere", "HULL", "HULL"),
        ("cone", "HULL", "HULL"),
        ("monkey", "MESH", "MESH"),
        ("torus", "MESH", "MESH"),
        ("plane", "HULL", "MESH"),
    ],
)
def test_auto_picks_the_shape(name, dynamic, static):
    moving, still = make_solid(primitive(name, rotation=(1, 2, 3))), make_solid(primitive(name), motion="STATIC")
    assert (kind(moving), kind(still)) == (dynamic, static)


def test_auto_recognises_a_sphere_pulled_into_a_capsule():
    pill = make_solid(primitive("uv_sphere", ring_count=17))
    for vertex in pill.data.vertices:
        vertex.co.z += math.copysign(1, vertex.co.z)
    assert kind(pill) == "CCYLINDER"


def test_mass_counts_modifiers_and_mirrored_scale():
    box = cube(density=500)
    box.scale = (-2, 1, 0.5)
    assert box.bsde.state().mass == approx(500)
    box.modifiers.new("Array", "ARRAY").count = 3
    assert box.bsde.state().mass == approx(1500)
    box.bsde.mass = 7
    assert box.bsde.state().mass == 7


def filled_volume(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh())
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-6)
    bmesh.ops.holes_fill(mesh, edges=mesh.edges)
    return mesh.calc_volume()


def test_suzanne_and_text_weigh_what_blender_says_they_enclose():
    monkey = make_solid(primitive("monkey"))
    bpy.ops.object.text_add(location=(5, 0, 0))
    text = make_solid(bpy.context.object)
    text.data.body, text.data.extrude = "Boo 8", 0.1
    assert monkey.bsde.state().mass == approx(1000 * filled_volume(monkey), rel=0.02)
    assert text.bsde.state().mass == approx(1000 * filled_volume(text), rel=0.001)


def test_a_tilted_pole_with_its_origin_at_the_base_falls_over(scene):
    floor()
    pole = cube((0, 0, 0.05))
    pole.data.transform(Matrix.Diagonal((0.1, 0.1, 2, 1)) @ Matrix.Translation((0, 0, 0.5)))
    pole.rotation_euler.x = 0.3
    assert abs(studio.matrix(pole, 49)[2, 2]) < 0.05


def test_a_ball_stays_in_a_static_crate_without_a_lid():
    crate = make_solid(primitive("cube", size=4), motion="STATIC")
    mesh = bmesh.new()
    mesh.from_mesh(crate.data)
    bmesh.ops.delete(mesh, geom=[face for face in mesh.faces if face.normal.z > 0.5], context="FACES")
    mesh.to_mesh(crate.data)
    assert position(studio.ball((0, 0, 3)), 49)[2] == approx(-1.5, abs=0.01)


@pytest.mark.parametrize("solid_type", ["AABB", "OBB", "SPHERE", "CYLINDER", "CCYLINDER", "HULL", "MESH"])
def test_every_chosen_shape_rests_on_an_endless_plane(solid_type):
    make_solid(primitive("plane", (30, 0, 1)), motion="STATIC", solid_type="PLANE").scale.x = -1
    assert position(cube((0, 0, 2), solid_type=solid_type), 49)[2] == approx(1.5, abs=0.005)


def test_turned_copies_share_one_shape():
    boxes = [cube((3 * number, 0, 0)) for number in range(10)]
    for box, angles in zip(boxes, np.random.default_rng(0).uniform(-3, 3, (10, 3)), strict=True):
        box.rotation_euler = angles
    assert len({id(read(box).fit_of()) for box in boxes}) == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda obj: obj.data.clear_geometry(), "no vertices"),
        (lambda obj: setattr(obj, "scale", (1, 0, 1)), "scale is zero"),
        (lambda obj: setattr(obj.data.vertices[0], "co", (math.nan, 0, 0)), "not finite"),
        (lambda obj: setattr(obj.bsde, "solid_type", "PLANE"), "cannot be dynamic"),
        (lambda obj: setattr(obj.bsde, "mass", 1e17), "its mass must be between"),
        (lambda obj: setattr(obj, "location", (1e20, 0, 0)), "its position must be"),
        (lambda obj: bpy.ops.rigidbody.object_add(), "own Rigid Body"),
    ],
)
def test_what_cannot_be_simulated_is_named_and_the_rest_goes_on(spoil, cause):
    good, bad = cube(), cube((5, 0, 0))
    bad.name = "Bad"
    spoil(bad)
    assert position(good, 25)[2] == approx(-studio.G / 2, abs=0.03)
    (problem,) = studio.simulation().problems
    assert "'Bad'" in str(problem) and cause in str(problem)
