import math

import numpy as np
import pytest
from pytest import approx
from stage import CORNERS, FPS, G, Stage, grid_mesh

from bsde_blender.engine import Box, DeformingMesh, Hull, Motion, Plane

GRID = grid_mesh(24, 96)
X = GRID.vertices[:, :1]


@pytest.fixture
def world():
    return Stage()


def animate(world, sheet, offsets, seconds):
    for _ in range(round(seconds * FPS)):
        world.deform(sheet, GRID.vertices + offsets(world.world_time + 1 / FPS), 1 / FPS)
        world.step(1 / FPS)
        yield world.world_time


def add_sheet(world, **settings):
    return world.fix(DeformingMesh(GRID.vertices, GRID.triangles), **settings)


def test_a_sheet_lifts_and_carries_a_sleeping_crate_where_it_moves(world):
    sheet = add_sheet(world)
    moved, still = world.add_cube(0.5, (3, 0, 0.25)), world.add_cube(0.5, (-3, 0, 0.25))
    world.play(1)
    list(animate(world, sheet, lambda t: (X > 0) * np.array((0, 0.3, 0.5)) * (t - 1) ** 2, 2))
    assert moved.position == approx((3, 1.2, 2.25), abs=0.01) and still.position == approx((-3, 0, 0.25), abs=0.002)
    world.play(3)
    assert moved.position.z == approx(2.25, abs=0.003) and not moved.awake


@pytest.mark.parametrize("speed", [3, 60])
def test_a_sheet_strikes_a_small_ball_as_a_bat_does(speed):
    world = Stage(gravity=(0, 0, 0))
    sheet, ball = add_sheet(world), world.add_ball(0.02, (0.1, 0.2, 0.3), elastic=0.5)
    list(animate(world, sheet, lambda t: np.array((0, 0, speed * t)), 0.25))
    assert ball.velocity == approx((0, 0, 1.5 * speed), abs=0.02 * speed)


def test_a_raft_rides_and_pitches_with_a_long_swell(world):
    number = math.tau / 60
    pace = 0.3 * math.sqrt(G * number)
    sea = add_sheet(world, fluid=True)
    raft = world.add(Box((1, 0.5, 0.1)), density=500)
    for time in animate(world, sea, lambda t: np.sin(number * X - pace * t) * (0, 0, min(t / 2, 1)), 14):
        phase = number * raft.position.x - pace * time
        if time > 5:
            assert raft.position.z == approx(math.sin(phase), abs=0.02)
            assert -raft.euler.y == approx(number * math.cos(phase), abs=0.015)


def test_short_chop_hardly_moves_a_long_boat(world):
    sea = add_sheet(world, fluid=True)
    boat = world.add(Box((4, 1, 0.5)), density=500)
    heights = [boat.position.z for _ in animate(world, sea, lambda t: np.sin(math.pi * X - 5 * t) * (0, 0, 0.2), 4)]
    assert np.abs(heights).max() < 0.04


def test_the_water_under_a_surface_has_no_bottom(world):
    add_sheet(world, fluid=True)
    cork = world.add_ball(0.3, (0, 0, -8), density=500)
    world.play(12)
    assert cork.position.z == approx(0, abs=0.02)


def test_wrong_deforming_is_named(world):
    with pytest.raises(ValueError, match="'Sea': vertices must be 9409 rows, not 3"):
        world.deform(add_sheet(world, name="Sea"), np.zeros((3, 3)), 1)
    with pytest.raises(ValueError, match="'Floor' can only deform"):
        world.deform(world.fix(Plane(), name="Floor"), np.zeros((3, 3)), 1)


@pytest.mark.parametrize("speed", [1, 5, 30])
@pytest.mark.parametrize("way", ["the box slides", "the table slides", "the table shrinks"])
def test_a_box_leaves_a_table_without_striking_its_side_from_within(way, speed):
    world, slab = Stage(), Hull(CORNERS * (4, 4, 0.1) - (0, 0, 0.1))
    table = world.fix(DeformingMesh(slab.vertices, slab.triangles), motion=Motion.SEMISTATIC, drags=False)
    box = world.add_cube(0.4, (2.9, 1, 0.2), friction=0.7 * (way == "the table shrinks"), elastic=0)
    world.play(0.25)
    if way == "the table shrinks":
        world.deform(table, slab.vertices * (0.25, 1, 1), 3 / speed)
    else:
        (box if way == "the box slides" else table).velocity = (speed if way == "the box slides" else -speed, 0, 0)
    before = box.velocity[0]
    world.play(2.5 / speed)
    # Tipping over the edge adds less than a point gains by sliding off a dome as high as the box's centre.
    assert box.velocity[2] < 0 and box.velocity[0] == approx(before, abs=(2 / 3) ** 1.5 * (9.81 * 0.2) ** 0.5)
