"""Ordinary messy scenes just work, and what cannot work is named."""

import math

import bmesh
import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, film, floor, make_solid, position, primitive, tumbler


def flip_some(mesh):
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces[:][::2])


def split_all(mesh):
    bmesh.ops.split_edges(mesh, edges=mesh.edges)


def pierce(mesh):
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges, cuts=4, use_grid_fill=True)
    bmesh.ops.delete(mesh, geom=[mesh.faces[:][-1]], context="FACES_ONLY")


def make_ngons(mesh):
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges, cuts=3)


@pytest.mark.parametrize("mess", [flip_some, split_all, pierce, make_ngons])
def test_a_messy_mirrored_box_lands_and_weighs_as_a_clean_one(mess):
    ground, box = floor(), cube((0, 0, 2))
    ground.scale, box.scale = (1, -1, -1), (-2, 1, 0.5)
    for obj in (ground, box):
        mesh = bmesh.new()
        mesh.from_mesh(obj.data)
        mess(mesh)
        mesh.to_mesh(obj.data)
    landed = studio.matrix(box, 49)
    assert landed[2, 3] == approx(0.25, abs=0.005) and np.linalg.det(landed) == approx(-1, abs=1e-4)
    assert box.bsde.state().mass == approx(1000, rel=0.001)


def test_a_flat_plane_text_and_a_curve_fall_and_come_to_rest(scene):
    floor()
    sheet = make_solid(primitive("plane", (0, 0, 1), rotation=(0.4, 0, 0)))
    bpy.ops.object.text_add(location=(5, 0, 1))
    text = make_solid(bpy.context.object, solid_type="HULL")
    bpy.ops.curve.primitive_bezier_circle_add(location=(10, 0, 1))
    ring = make_solid(bpy.context.object, solid_type="HULL")
    ring.data.bevel_depth, sheet.name, text.name = 0.1, "ورقة", "文字 🧱"
    assert [position(obj, 49)[2] for obj in (sheet, text, ring)] == approx([0, 0, 0.1], abs=0.01)
    assert not studio.problems()


@pytest.mark.parametrize("how", ["exclude", "hide_viewport"])
def test_a_collider_in_a_hidden_collection_collides_moves_and_follows_edits(scene, how):
    lift, load, hidden = cube(motion="SEMISTATIC"), cube((0, 0, 1)), bpy.data.collections.new("Hidden")
    scene.collection.children.link(hidden)
    scene.collection.objects.unlink(lift)
    hidden.objects.link(lift)
    studio.key(lift, "location", {1: (0, 0, 0), 41: (0, 0, 1)})
    setattr(bpy.context.view_layer.layer_collection.children[0] if how == "exclude" else hidden, how, True)
    assert position(load, 49)[2] == approx(2, abs=0.01)
    lift.scale.z = 0.5
    assert position(load, 49)[2] == approx(1.75, abs=0.01)
    studio.key(lift, "location", {41: (0, 0, 2)})
    assert position(load, 49)[2] == approx(2.75, abs=0.01)


def test_a_million_triangles_are_ground():
    ground = make_solid(primitive("grid", x_subdivisions=708, y_subdivisions=708, size=70), motion="STATIC")
    points = np.empty((len(ground.data.vertices), 3), np.float32)
    ground.data.vertices.foreach_get("co", points.ravel())
    points[:, 2] = np.random.default_rng(0).uniform(0, 0.002, len(points))
    ground.data.vertices.foreach_set("co", points.ravel())
    dropped = [cube((0, 0, 1)), ball((20, 20, 1))]
    assert [position(obj, 49)[2] for obj in dropped] == approx([0.5, 0.5], abs=0.01)
    assert len(ground.data.loop_triangles) > 1_000_000


def test_a_distant_solid_leaves_a_pile_unchanged_bit_for_bit():
    floor()
    pile = [tumbler((0.2 * level, 0, 1 + level)) for level in range(8)]
    approved = film(pile)
    ball((40, 40, 3), density=1e5).name = "A first name"
    tumbler((40, 40, 6))
    assert (film(pile) == approved).all()


def test_a_solid_that_blows_up_is_named_and_the_rest_goes_on():
    good, bad = cube(), ball((5, 0, 0), force=(1e12, 0, 0), torque=(0, 1e12, 0), density=1)
    bad.name, bad.scale = "Speck", (0.001,) * 3
    assert position(good, 25)[2] == approx(-G / 2, abs=0.03)
    assert np.isfinite(film([bad])).all()
    assert studio.problems()[0].startswith("'Speck' is left out: it blew up on frame")
    assert bpy.ops.bsde.bake() == {"FINISHED"}


def test_a_crushed_solid_is_named_in_the_panel_and_by_the_bake(scene, capfd):
    floor()
    crate, press = cube((0, 0, 0.5)), cube((0, 0, 2), motion="SEMISTATIC")
    crate.name, press.scale, scene.frame_end = "Crate", (3, 3, 1), 40
    studio.key(press, "location", {1: (0, 0, 2), 25: (0, 0, 1.2)})
    studio.go_to(8)
    assert not scene.bsde.problems()
    studio.go_to(40)
    assert "'Crate' is crushed" in scene.bsde.problems()[0]
    bpy.ops.bsde.bake()
    assert "'Crate' is crushed" in "".join(capfd.readouterr())


def test_a_joint_that_is_pulled_beyond_its_reach_is_named(scene):
    link, hand = cube((1, 0, 0)), cube((3, 0, 0), motion="SEMISTATIC")
    link.name = "Link"
    studio.joint("BALL", link)
    studio.joint("BALL", link, hand, (2, 0, 0))
    studio.key(hand, "location", {1: (3, 0, 0), 25: (4, 0, 0)})
    studio.go_to(25)
    assert "'Link' pulls a joint open" in scene.bsde.problems()[0]


def test_absurd_animation_and_gravity_are_named(scene):
    box, runaway = cube(), cube((5, 0, 0), motion="SEMISTATIC")
    studio.key(runaway, "location", {1: (5, 0, 0), 49: (1e20, 0, 0)})
    assert position(box, 25)[2] == approx(-G / 2, abs=0.03)
    assert "'Cube.001' is left out: its animation" in studio.problems()[0]
    scene.gravity.z = -1e30
    assert position(box, 25)[2] == 0 and "stopped the simulation on frame 2: gravity" in studio.problems()[1]


def test_a_collider_constrained_to_a_simulated_solid_is_named():
    leader, follower = cube(), cube(motion="SEMISTATIC", collides=False)
    follower.constraints.new("COPY_LOCATION").target = leader
    assert "'Cube.001' may not collide where it is shown: a constraint aims at 'Cube'" in studio.problems()[0]


def test_keyed_scale_on_a_solid_that_waits_is_named():
    studio.key(cube(wait="FRAME"), "scale", {1: (1, 1, 1), 49: (1, 1, 2)})
    assert studio.problems() == ["'Cube' collides at its first size: only a collider follows animated scale"]


def copies(original, count):
    for _ in range(count):
        bpy.context.scene.collection.objects.link(original.copy())


def test_ten_thousand_solids_at_one_spot_are_refused_by_name():
    box = cube()
    copies(box, 9_999)
    assert position(box, 25)[2] == 0
    (problem,) = studio.problems()
    assert "'Cube" in problem and "too many solids lie inside each other" in problem
    with pytest.raises(RuntimeError, match="inside each other"):
        bpy.ops.bsde.bake()


def test_a_bake_beyond_the_limit_is_refused_before_it_starts(scene):
    copies(cube(), 20)
    scene.frame_end, names = 1_000_000, studio.census()
    with pytest.raises(RuntimeError, match="21 solids over 1,000,000 frames"):
        bpy.ops.bsde.bake()
    assert studio.census() == names


def test_animation_over_too_long_a_range_is_refused_until_that_is_shortened(scene):
    box = cube((0, 0, 10))
    studio.key(floor(), "location", {1: (0, 0, 0), 49: (1, 0, 0)})
    scene.frame_end = 1_000_000
    assert position(box, 25)[2] == 10 and "shorten the range" in studio.problems()[0]
    scene.frame_end = 49
    assert position(box, 25)[2] == approx(10 - G / 2, abs=0.03) and not studio.problems()


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MOST_SOLIDS", 2, "'Scene' is not simulated: it has 3 solids, and the limit is 2"),
        ("MOST_TRIANGLES", 100, "'Grid' is left out: it has 200 triangles, and the limit is 100"),
        ("MOST_DYNAMIC_TRIANGLES", 100, "'Sphere' is left out: it has 960 triangles, and the limit is 100"),
    ],
)
def test_each_limit_is_named_when_it_is_passed(monkeypatch, limit, value, message):
    monkeypatch.setattr(studio.module("shot.limits"), limit, value)
    cube(), make_solid(primitive("grid", (0, 0, -9)), motion="STATIC")
    cube((5, 0, 0)) if limit == "MOST_TRIANGLES" else ball((5, 0, 0))
    assert studio.problems()[0].startswith(message)


def test_a_solid_that_falls_for_ever_stays_on_its_parabola(scene):
    scene.frame_end = 14_401
    assert position(cube(), 14_401)[2] == approx(-G * 600**2 / 2, rel=0.01)


def test_the_range_fps_base_and_frames_before_zero(scene):
    studio.configure(scene, frame_start=0, frame_end=100)
    studio.configure(scene.render, fps=60, fps_base=2.5)
    box = cube(velocity=(1, 0, 0), angular_velocity=(0, 0, 1))
    assert [position(box, frame)[0] for frame in (24, -10, 100, 500)] == approx([1, 0, 100 / 24, 100 / 24], abs=1e-4)
    assert studio.matrix(box, 12)[0, 0] == approx(math.cos(0.5), abs=1e-4)
