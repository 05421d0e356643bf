"""Triggers, appearing and expiring, behaviours, and a solid's state."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, floor, position


def frame_after_falling(distance):
    return 1 + 24 * math.sqrt(2 * distance / G)


def test_a_trigger_lists_who_passes_when_and_where_in_playback_and_after_a_bake(scene, tmp_path):
    gate, stone = cube(motion="STATIC", trigger=True, nonsolid=True), ball((0, 0, 4))
    for _ in range(2):
        enters, leaves = gate.bsde.events()
        assert (enters.kind, enters.other, leaves.kind) == ("BEGIN", stone, "END")
        assert (enters.frame, leaves.frame) == approx((frame_after_falling(3), frame_after_falling(5)), abs=0.45)
        assert enters.point[:] == approx((0, 0, 0.5), abs=0.15)
        bpy.ops.bsde.bake()
    bpy.ops.bsde.clear_bake()
    assert len(scene.bsde.events()) == 2 and not scene.bsde.baked_events


def test_a_solid_trigger_feels_the_momentum_of_what_lands_on_it():
    ground, stone = floor(), ball((0, 0, 2.5), mass=3, elastic=0)
    ground.bsde.trigger = True
    assert ground.bsde.events()[0].impulse == approx(3 * math.sqrt(4 * G), rel=0.05)
    assert position(stone, 49)[2] == approx(0.5, abs=0.005)


def test_markers_are_replaced_but_not_the_artists(scene):
    cube(motion="STATIC", trigger=True, nonsolid=True).name = "Gate"
    stone = ball((0, 0, 4))
    stone.name = '{own} "石"'
    scene.timeline_markers.new("Mine", frame=3)
    bpy.ops.bsde.mark_events()
    stone.location.z = 9
    bpy.ops.bsde.mark_events()
    expected = {("Mine", 3), ('{own} "石" touches Gate', round(frame_after_falling(8)))}
    assert {(marker.name, marker.frame) for marker in scene.timeline_markers} == expected


def frames_seen(obj, path):
    return [frame for frame in range(1, 50) if studio.go_to(frame) is None and not getattr(obj, path)]


def test_a_solid_falls_from_when_it_appears_and_drops_its_load_when_it_expires():
    late = cube((5, 0, 0), use_appear=True, appear_frame=13)
    cube((0, 0, -1), motion="STATIC", use_lifetime=True, lifetime=24)
    load = cube()
    assert position(late, 37)[2] == approx(-G / 2, abs=0.03)
    assert (position(load, 25)[2], position(load, 49)[2]) == approx((0, -G / 2), abs=0.03)


def test_an_animated_solid_appears_where_its_keys_are_and_not_before():
    bat = cube(motion="SEMISTATIC", use_appear=True, appear_frame=30)
    studio.key(bat, "location", {1: (-5, 0, 0), 25: (5, 0, 0), 35: (5, 0, 0), 45: (8, 0, 0)})
    passed, hit = ball(nogravity=True), ball((7, 0, 0), nogravity=True)
    assert position(passed, 49)[0] == 0 and position(hit, 49)[0] > 8.9


@pytest.mark.parametrize("motion", ["DYNAMIC", "STATIC"])
def test_visibility_follows_and_the_artists_own_survives_playback_and_bakes(motion):
    cube((9, 0, 0))
    box, child = cube(motion=motion, use_appear=True, appear_frame=10, use_lifetime=True, lifetime=20), studio.empty()
    studio.key(box, "hide_render", {1: False, 15: True, 18: False, 40: True})
    child.parent, child.hide_render = box, True
    action, names, there = box.animation_data.action, studio.census(), list(range(10, 30))
    for step in (bpy.ops.bsde.bake, bpy.ops.bsde.bake, bpy.ops.bsde.clear_bake, bpy.ops.bsde.bake):
        assert frames_seen(box, "hide_viewport") == frames_seen(child, "hide_viewport") == there
        assert frames_seen(box, "hide_render") == [frame for frame in there if not 15 <= frame < 18]
        assert frames_seen(child, "hide_render") == []
        step()
    bpy.ops.bsde.clear_bake()
    assert box.animation_data.action == action and studio.census() == names and not child.animation_data
    box.bsde.enabled = False
    assert len(frames_seen(box, "hide_viewport")) == len(frames_seen(child, "hide_viewport")) == 49
    assert frames_seen(box, "hide_render") == [*range(1, 15), *range(18, 40)] and child.hide_render


def test_a_saved_file_holds_the_artists_visibility_and_absent_solids_can_be_shown(scene, tmp_path):
    box = cube(use_appear=True, appear_frame=10)
    studio.go_to(2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "shot.blend")) as (_, loaded):
        loaded.objects = ["Cube"]
    assert box.hide_viewport and not (loaded.objects[0].hide_viewport or loaded.objects[0].hide_render)
    scene.bsde.show_absent = True
    studio.go_to(2)
    assert box.visible_get() and box.hide_render


@pytest.mark.parametrize("own", [None, "keys", "driver"])
def test_a_render_shows_a_solid_only_while_it_is_there(scene, tmp_path, own):
    box = cube(nogravity=True, use_appear=True, appear_frame=2, use_lifetime=True, lifetime=2)
    if own == "driver":
        box.driver_add("hide_render").driver.expression = "frame == 3"
    if own == "keys":
        studio.key(box, "hide_render", {1: False, 3: True, 4: False})
    modifiers = [len(each.modifiers) for each in getattr(box.animation_data, "drivers", ())]
    bpy.ops.object.camera_add(location=(0, 0, 1))
    scene.camera, scene.frame_end, scene.render.engine = bpy.context.object, 5, "CYCLES"
    studio.configure(scene.cycles, samples=1, use_denoising=False)
    studio.configure(scene.render, resolution_x=4, resolution_y=4, film_transparent=True, filepath=f"{tmp_path}/")
    bpy.ops.render.render(animation=True)
    cover = [bpy.data.images.load(str(path)).pixels[3] for path in sorted(tmp_path.glob("*.png"))]
    assert cover == [0, 1, 0 if own else 1, 0, 0]
    studio.go_to(2)
    assert [len(each.modifiers) for each in getattr(box.animation_data, "drivers", ())] == modifiers


@pytest.fixture
def behaviour(scene):
    yield lambda **callbacks: scene.bsde.register_behaviour("Test", **callbacks)
    scene.bsde.unregister_behaviour("Test")


def test_a_behaviour_steers_with_its_data_until_switched_off(behaviour):
    def thrust(solid, dt):
        solid.force = (0, 0, solid.mass * solid.data["lift"])

    rocket = cube(behaviour="Test")
    rocket["lift"] = G + 2
    assert position(rocket, 25)[2] == approx(-G / 2, abs=0.03)
    assert "no script has registered 'Test'" in studio.problems()[0]
    behaviour(think=thrust)
    assert position(rocket, 25)[2] == approx(1, abs=0.01) and not studio.problems()
    rocket["lift"] = G + 4
    assert position(rocket, 25)[2] == approx(2, abs=0.02)
    rocket.bsde.thinks = False
    assert position(rocket, 25)[2] == approx(-G / 2, abs=0.03)


def test_a_bubble_that_its_behaviour_bursts_is_hidden_also_in_a_bake(behaviour):
    behaviour(collide=lambda solid, event: solid.configure(hidden=True))
    floor()
    bubble = ball((0, 0, 3), behaviour="Test")
    for _ in range(2):
        assert frames_seen(bubble, "hide_render") == list(range(1, math.ceil(frame_after_falling(2.5))))
        bpy.ops.bsde.bake()


def test_a_behaviour_that_raises_stops_the_simulation_by_name_and_can_be_mended(behaviour):
    behaviour(update=lambda solid, dt: solid.time < 0.49 or 1 / 0)
    cube((5, 0, 0), behaviour="Test").name = "Culprit"
    other = cube()
    assert position(other, 49)[2] == position(other, 12)[2] < -0.9
    (problem,) = studio.problems()
    assert "'Culprit' stopped the simulation on frame 13" in problem and "ZeroDivisionError" in problem
    with pytest.raises(RuntimeError, match="Culprit"):
        bpy.ops.bsde.bake()
    behaviour(update=lambda solid, dt: None)
    assert position(other, 25)[2] == approx(-G / 2, abs=0.03)


def test_the_state_of_a_thrown_cube_is_that_of_mechanics_also_when_baked():
    box = cube(velocity=(3, 0, 0), angular_velocity=(0, 0, math.pi / 4), density=600)
    for _ in range(2):
        state = box.bsde.state(25)
        assert state.position == approx((3, 0, -G / 2), abs=0.03)
        assert [*state.velocity, *state.angular_velocity] == approx((3, 0, -G, 0, 0, math.pi / 4), abs=0.01)
        assert state.net_force == approx((0, 0, -600 * G), abs=30)
        assert (state.mass, state.time, state.active) == (approx(600), approx(1), True)
        assert state.inertia == approx(np.eye(3) * 100)
        assert state.extents == approx((math.sqrt(2), math.sqrt(2), 1), abs=0.001)
        bpy.ops.bsde.bake()
    with pytest.raises(ValueError, match="'Empty' is not a solid"):
        studio.empty().bsde.state()
