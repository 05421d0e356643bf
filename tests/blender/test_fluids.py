"""Fluids, and the presets for materials."""

import math
from pathlib import Path

import bmesh
import bpy
import pytest
import studio
from pytest import approx
from studio import G, make_solid, position, primitive


def raft(location=(0, 0, 0.5), **settings):
    """0.4 thick."""
    obj = studio.cube(location, **{"density": 250, **settings})
    obj.scale.z = 0.4
    return obj


POOLS = {
    "plane": lambda: primitive("plane"),
    "upturned plane": lambda: primitive("plane", rotation=(math.pi, 0, 0)),
    "cube": lambda: primitive("cube", (0, 0, -5), size=10),
    "cylinder": lambda: primitive("cylinder", (0, 0, -5), radius=5, depth=10),
}


@pytest.mark.parametrize("pool", POOLS)
def test_ticking_fluid_is_enough_to_float_a_raft_at_its_draught(scene, pool):
    scene.frame_end = 240
    water, boat = make_solid(POOLS[pool](), fluid=True), raft()
    start = position(water, 1)
    assert 0.2 - position(boat, 240)[2] == approx(0.1, rel=0.02)
    assert (position(water, 240) == start).all()


def test_a_concave_mirrored_fluid_lifts_only_where_it_is(scene):
    scene.frame_end = 240
    moat = make_solid(primitive("torus", major_radius=20, minor_radius=5), fluid=True)
    moat.scale.y = -1
    for vertex in moat.data.vertices:
        vertex.co.z = min(vertex.co.z, 2)
    afloat, in_the_hole = raft((20, 0, 2.5)), raft((0, 0, 2.5))
    assert 2.2 - position(afloat, 240)[2] == approx(0.1, rel=0.02)
    assert position(in_the_hole, 25)[2] == approx(2.5 - G / 2, abs=0.03)


def test_a_raft_drifts_with_the_current_and_rises_with_a_keyed_tide_also_when_baked(scene):
    scene.frame_end = 288
    sea, boat = make_solid(primitive("plane"), fluid=True, current=(1, 0, 0)), raft()
    studio.key(sea, "location", {1: (0, 0, 0), 100: (0, 0, 1)})
    bpy.ops.bsde.bake()
    before, after = position(boat, 264), position(boat, 288)
    assert after - before == approx((1, 0, 0), abs=0.03)
    assert after[2] == approx(1.1, abs=0.003)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_bead_sinks_through_honey_at_stokes_speed_at_any_unit_scale(scene, metres):
    scene.unit_settings.scale_length, scene.gravity.z = metres, -G / metres
    make_solid(primitive("plane"), fluid=True, density=1420, viscosity=10)
    bead = make_solid(primitive("uv_sphere", (0, 0, -0.1 / metres), radius=0.002 / metres), density=7800)
    assert bead.bsde.state(49).velocity[2] * metres == approx(2 / 9 * (1420 - 7800) * G * 0.002**2 / 10, rel=0.05)


def presets(kind):
    panels = studio.module("panels.solid")
    own = [] if panels.CAN_ADD_PRESETS else [panels.PRESETS_HOME / "presets" / "bsde" / kind]  # as the panel does
    files = (file for folder in (*bpy.utils.preset_paths(f"bsde/{kind}"), *own) for file in Path(folder).glob("*.py"))
    return {bpy.path.display_name(file.name).lower(): str(file) for file in files}


def choose(kind, name):
    bpy.ops.script.execute_preset(filepath=presets(kind)[name], menu_idname=f"BSDE_PT_{kind}_presets")


def test_the_presets_float_steel_on_mercury(scene):
    assert {"wood", "steel", "rubber", "ice", "glass", "stone", "cork", "foam"} <= presets("solid").keys()
    assert {"water", "sea water", "oil", "honey", "mercury"} <= presets("fluid").keys()
    scene.frame_end = 240
    make_solid(primitive("plane"), fluid=True)
    choose("fluid", "mercury")
    ingot = raft(mass=1)
    choose("solid", "steel")
    assert 0.2 - position(ingot, 240)[2] == approx(0.4 * 7.85 / 13.55, rel=0.02)


@pytest.mark.parametrize("upside_down_axes", [False, True])
def test_a_narrow_open_boat_floats_upright_on_its_whole_hull(scene, upside_down_axes):
    """A square beam of this density would lie on an edge, and the thin walls alone would displace almost nothing."""
    scene.frame_end = 240
    make_solid(primitive("plane"), fluid=True)
    boat = primitive("cube", (0, 0, 0.5), size=1, scale=(4, 1, 1), rotation=(0.2 + math.pi * upside_down_axes, 0, 0))
    shape = bmesh.new()
    shape.from_mesh(boat.data)
    shape.faces.remove(max(shape.faces, key=lambda face: (boat.matrix_world @ face.calc_center_median()).z))
    shape.to_mesh(boat.data)
    boat.modifiers.new("Planks", "SOLIDIFY").thickness = 0.03
    make_solid(boat, angular_damping=1, linear_damping=1)
    choose("solid", "boat")
    pose = studio.matrix(boat, 240)
    assert pose[2, 3] == approx(0.5 - 0.25, abs=0.02) and abs(pose[2, 2]) > math.cos(0.3)


def test_a_preset_applies_to_the_whole_selection():
    first, second, water, other = studio.cube(), studio.ball(), studio.cube(fluid=True), studio.cube()
    studio.select(first, second, water)
    bpy.ops.script.execute_preset(filepath=presets("solid")["boat"], menu_idname="BSDE_PT_solid_presets")
    assert [(x.bsde.density, x.bsde.boat) for x in (first, second, water, other)] == [(250, True)] * 2 + [
        (1000, False)
    ] * 2


def test_an_artist_saves_a_preset_and_removes_it():
    studio.cube(density=123, friction=0.25)
    bpy.ops.bsde.solid_preset_add(name="Test balsa")
    try:
        other = studio.cube()
        choose("solid", "test balsa")
    finally:
        bpy.ops.bsde.solid_preset_add(name="Test balsa", remove_name=True)
    assert (other.bsde.density, other.bsde.friction) == (123, 0.25)
    assert "test balsa" not in presets("solid")
