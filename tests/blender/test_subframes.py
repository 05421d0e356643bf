"""Between frames a solid is where it really was, in playback and in a bake."""

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from scatter import original, places, scatter, simulate
from studio import G, ball, cube, floor

FRAMES = np.arange(1, 4, 1 / 16).tolist()
SECONDS = (np.array(FRAMES) - 1) / 24


def thrown(kind, location, **settings):
    """A ball of radius 0.5, as a function of the frame that gives its centre."""
    if kind == "object":
        obj = ball(location, **settings)
        return lambda frame: studio.position(obj, frame)
    host = simulate(scatter([location], original("uv_sphere", radius=0.5)))
    studio.configure(host.bsde, **settings)
    return lambda frame: places(host, frame)[0]


def check_live_and_baked(center, expected, within):
    for _ in range(2):
        assert np.array([center(frame) for frame in FRAMES]) == approx(expected, abs=within)
        bpy.ops.bsde.bake()


@pytest.mark.parametrize("kind", ["object", "copy"])
@pytest.mark.parametrize("height", [0.3, 25 / 24, 1.9, 50 / 24])
def test_a_fast_ball_reaches_the_floor_between_two_frames(kind, height):
    floor()
    center = thrown(kind, (0, 0, 0.5 + height), velocity=(0, 0, -50), elastic=0.8)
    speed = np.sqrt(50**2 + 2 * G * height)
    after = SECONDS - (speed - 50) / G
    heights = np.where(after < 0, height - 50 * SECONDS - G / 2 * SECONDS**2, 0.8 * speed * after - G / 2 * after**2)
    check_live_and_baked(center, np.outer(0.5 + heights, (0, 0, 1)), 0.02)


@pytest.mark.parametrize("kind", ["object", "copy"])
def test_a_ball_rattles_between_two_walls_several_times_in_a_frame(kind, scene):
    scene.use_gravity = False
    for x in (-1.25, 1.25):
        cube((x, 0, 0), motion="STATIC", elastic=1, friction=0).scale = (1, 10, 10)
    center = thrown(kind, (0, 0, 0), velocity=(50, 0, 0), elastic=1)
    check_live_and_baked(center, np.outer(np.abs((50 * SECONDS + 0.75) % 1 - 0.5) - 0.25, (1, 0, 0)), 0.02)


def test_a_crate_stays_on_its_lift_between_frames():
    lift = cube((0, 0, -0.5), motion="SEMISTATIC", elastic=1, friction=1)
    lift.scale = (4, 4, 1)
    studio.key(lift, "location", {1: (0, 0, -0.5), 49: (2, 0, 2.5)})
    crate = cube((0, 0, 0.5))
    frames = np.arange(1, 49.1, 0.25)
    for _ in range(2):
        both = studio.film([lift, crate], frames.tolist())[..., :3, 3]
        assert np.abs(both[:, 1] - both[:, 0] - (0, 0, 1)).max() < 0.002
        bpy.ops.bsde.bake()


def test_the_cache_holds_each_impact_with_both_names():
    floor().name = "Floor"
    ball((0, 0, 0.5 + G / 8), elastic=0).name = "Ball"
    simulate(scatter([(5, 0, 0.5 + G / 2)], original("uv_sphere", radius=0.5))).bsde.elastic = 0
    studio.go_to(49)
    table = studio.module("scene.reports.impacts").so_far(bpy.context.scene, studio.simulation())
    names = table.names(bpy.context.scene)
    found = [(row["frame"], row["speed"], *(names[place] for place in row["solids"])) for row in table.rows]
    assert [set(row[2:]) for row in found] == [{"Floor", "Ball"}, {"Floor", "Scatter 1"}]
    assert np.array([row[:2] for row in found]) == approx(np.array([(13, G / 2), (25, G)]), abs=0.2)


def test_a_solid_with_keyed_motion_shows_and_bakes_its_animation_its_flight_and_its_return():
    box = cube()
    for frame in range(1, 51):
        studio.key(box, "location", {frame: ((frame - 1) / 12, 0, 0)})
    studio.key(box.bsde, "motion", {1: "SEMISTATIC", 13: "DYNAMIC", 37: "SEMISTATIC"})
    frames = np.array([1, 6.5, 13, 20.5, 36, 37, 42.5, 49])
    fall = np.where((frames > 13) & (frames < 37), -G / 2 * ((frames - 13) / 24) ** 2, 0)
    for step in (bpy.ops.bsde.bake, bpy.ops.bsde.clear_bake, bpy.ops.bsde.bake):
        seen = studio.film([box], frames.tolist())[:, 0, :3, 3]
        assert seen == approx(np.column_stack([(frames - 1) / 12, 0 * frames, fall]), abs=0.03)
        step()
