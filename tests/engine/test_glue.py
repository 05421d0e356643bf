import math

import numpy as np
import pytest
from pytest import approx
from stage import G, Stage, floors, norm, turn

from bsde_blender.engine import Box, Motion, Sphere

BRICK = Box((0.1, 0.05, 0.05))


@pytest.fixture
def world():
    return Stage()


def wall(world, columns, rows, **settings):
    spots = [
        ((column + row % 2 / 2 - columns / 2) * 0.2, 0, 0.05 + row / 10)
        for row in range(rows)
        for column in range(columns)
    ]
    return [world.add(BRICK, position=spot, density=2000, **settings) for spot in spots]


def cantilever(world, count, strength):
    post = world.add_cube(0.2, (0, 0, 2), motion=Motion.STATIC)
    beam = [world.add_cube(0.2, (0.2 * (index + 1), 0, 2)) for index in range(count)]
    return beam, world.add_glue([post, *beam], strength)


def broken(glue):
    return np.isfinite(glue.bonds().break_time)


def test_bonds_have_the_areas_that_touch_and_none_lies_at_an_edge(world):
    cubes = [world.add_cube(1, spot) for spot in ((0, 0, 0), (1, 0, 0), (0, 0.25, 1), (1, 0.25, 1), (5, 0, 0))]
    bonds = world.add_glue(cubes).bonds()
    found = {(a, b): area for a, b, area in zip(bonds.solid_a, bonds.solid_b, bonds.area, strict=True)}
    assert found == approx({(0, 1): 1, (0, 2): 0.75, (1, 3): 0.75, (2, 3): 1}, rel=1e-4)
    assert bonds.point[1] == approx((0, 0.125, 0.5), abs=1e-4) and bonds.normal[1] == approx((0, 0, 1))


@pytest.mark.parametrize("floor", floors(10))
def test_a_tilted_brick_is_glued_to_any_kind_of_floor(world, floor):
    ground, brick = (
        world.fix(floors(10)[floor]),
        world.add(BRICK, position=(0.3, 0.1, 0.05), rotation=turn((0, 0, 1), 20)),
    )
    assert world.add_glue([brick, ground]).bonds().area == approx([0.02], rel=1e-3)
    world.gravity = (0, 0, G)
    world.play(1)
    assert brick.position == approx((0.3, 0.1, 0.05))


def test_a_gap_is_bridged_only_if_asked(world):
    cubes = [world.add_cube(1, (x, 0, 0)) for x in (0, 1.2)]
    assert [len(world.add_glue(cubes, gap=gap).bonds().area) for gap in (None, 0.25)] == [0, 1]


@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize("margin", [0.95, 1.05])
def test_a_cantilever_is_rigid_until_its_root_passes_the_bending_strength(world, count, margin):
    span = 0.2 * count
    beam, glue = cantilever(world, count, margin * 3 * 1000 * G * span * span / 0.2)  # M / W
    assert glue.weight_stress() * margin == approx(glue.strength, rel=0.005)
    world.play(2)
    if margin > 1:
        assert beam[-1].position == approx((span, 0, 2), abs=1e-9) and not beam[-1].awake
    else:
        assert broken(glue).tolist() == [True] + [False] * (count - 1) and beam[-1].position.z < 1


def test_weakening_glue_wakes_and_drops_what_it_holds(world):
    beam, glue = cantilever(world, 3, 1e6)
    world.play(2)
    glue.strength = 0
    world.play(1)
    assert broken(glue).all() and beam[-1].position.z < 0


@pytest.mark.parametrize("margin", [0.9, 1.1])
def test_a_weight_on_a_rope_tears_a_piece_off_at_strength_times_area(world, margin):
    ceiling, hook = world.add_cube(0.1, (0, 0, 3), motion=Motion.STATIC), world.add_cube(0.1, (0, 0, 2.9))
    weight = world.add_ball(0.2, (0, 0, 2), mass=100)
    world.add_joint("ROPE", weight, hook)
    glue = world.add_glue([ceiling, hook], math.inf)
    world.play(1)
    glue.strength = margin * 101 * G / 0.01
    world.play(1)
    assert broken(glue).tolist() == [margin < 1] and (weight.position.z < 1) == (margin < 1)


def test_a_clump_tumbles_and_lands_like_one_solid_of_its_shape():
    glued, single = Stage(), Stage()
    spots, spin = (
        np.array([(-0.3, -0.1, 0), (0.1, -0.1, 0), (0.1, 0.3, 0)]) + (1 / 30, -1 / 30, 0),
        np.array((1.0, 2, 3)),
    )
    pieces = [
        glued.add_cube(0.4, spot + (0, 0, 3), velocity=np.cross(spin, spot), angular_velocity=spin) for spot in spots
    ]
    glued.add_glue(pieces, math.inf)
    whole = single.add([Box((0.2,) * 3, spot) for spot in spots], position=(0, 0, 3), angular_velocity=spin)
    for stage in (glued, single):
        stage.add_floor()
        stage.play(0.625)
    assert pieces[0].rotation == approx(whole.rotation, abs=1e-3)
    glued.play(6)
    assert norm(pieces[0].position - pieces[2].position) == approx(0.4 * 2**0.5, abs=1e-9)
    assert min(piece.bbox_world[0, 2] for piece in pieces) == approx(0, abs=1e-3) and not pieces[0].awake


def test_a_wall_stands_shrugs_off_a_tap_and_breaks_where_it_is_hit(world):
    floor, bricks = world.add_floor(), wall(world, 30, 20)
    glue, start = world.add_glue([floor, *bricks]), world.states().position
    world.add_ball(0.04, (2, -0.5, 1.5), velocity=(0, 5, 0))
    world.play(1)
    assert not broken(glue).any() and world.states().position[: len(start)] == approx(start, abs=1e-9)
    ball = world.add_ball(0.3, (-1, -1, 1.2), velocity=(0, 10, 0), density=7800)
    world.play(1.5)
    moved = np.linalg.norm(world.states().position[: len(start)] - start, axis=1) > 0.01
    distance = np.hypot(start[:, 0] + 1, start[:, 2] - 1.15)
    assert moved[distance < 0.25].all() and not moved[start[:, 0] > 1.5].any()
    assert ball.position.y > 5


def test_a_free_wall_with_weak_glue_stands_whole_and_sleeps(world):
    world.add_floor()
    bricks = wall(world, 30, 20)
    glue = world.add_glue(bricks, 3e5)
    assert world.farthest_move(3) < 2e-4 and not broken(glue).any() and not bricks[0].awake


@pytest.mark.parametrize("margin", [0.9, 1.1])
def test_a_beam_on_two_posts_snaps_in_the_middle(world, margin):
    for x in (0, 4):
        world.fix(Box((0.02, 0.2, 0.1)), position=(x, 0, 1.8), friction=0)
    beam = [world.add_cube(0.2, (0.2 * index, 0, 2)) for index in range(21)]
    glue = world.add_glue(beam, margin * 0.75 * 1000 * G * 4 * 4 / 0.2)  # w L² / 8 W
    world.play(1)
    assert broken(glue)[9:11].any() == (margin < 1) == (beam[10].position.z < 1.9)


def test_breaking_keeps_momentum():
    world = Stage(gravity=(0, 0, 0))
    glue = world.add_glue(wall(world, 8, 8), 3e6)
    world.add_ball(0.15, (0.1, -0.5, 0.3), velocity=(0, 8, 0), density=7800)
    before, energy = (*world.momentum(), *world.angular_momentum()), world.energy()
    world.play(0.5)
    assert 0 < broken(glue).mean() < 1 and world.energy() < energy
    assert (*world.momentum(), *world.angular_momentum()) == approx(before, abs=0.01 * before[1])


def test_a_blast_breaks_the_near_end_of_a_wall(world):
    floor, bricks = world.add_floor(), wall(world, 30, 6)
    world.add_glue([floor, *bricks])
    world.play(1)
    world.explode((-3, -0.3, 0.2), 10, 1.5)
    world.play(0.25)
    assert norm(bricks[-30].velocity) > 3 and norm(bricks[-1].velocity) < 1e-3


def test_a_moving_collider_ploughs_through_an_anchored_wall(world):
    floor, bricks = world.add_floor(), wall(world, 10, 5)
    world.add_glue([floor, *bricks], 1e9)
    world.add_cube(0.25, (0, -0.3, 0.35), motion=Motion.SEMISTATIC, velocity=(0, 0.5, 0))
    world.play(2)
    assert bricks[35].position.y > 0.1 and bricks[0].position.y == 0


def test_pieces_ride_a_moving_anchor(world):
    arm = world.add_cube(0.2, (0, 0, 2), motion=Motion.SEMISTATIC)
    tip = world.add_cube(0.2, (0.2, 0, 2))
    world.add_glue([arm, tip])
    world.play(2)
    arm.configure(velocity=(0, 0, 1), angular_velocity=(0, 0, math.pi / 2))
    world.play(1)
    assert tip.position == approx((0, 0.2, 3), abs=1e-6)


def test_removing_or_moving_a_piece_frees_what_hung_on_it(world):
    for act in (world.remove, lambda solid: solid.configure(position=(9, 9, 9))):
        beam, _ = cantilever(world, 4, 1e7)
        world.play(1)
        act(beam[1])
        world.play(1)
        assert beam[0].position.z == 2 and beam[3].position.z < 0
        for solid in world.solids:
            world.remove(solid)


def test_a_glued_raft_floats_at_its_mean_density_and_glued_balls_stay_together(world):
    world.fix(Box((9, 9, 2)), position=(0, 0, -2), fluid=True)
    raft = [world.add(Box((0.5, 1, 0.1)), position=(x, 0, 0.2), density=d) for x, d in ((-1, 200), (0, 1400), (1, 200))]
    balls = [world.add(Sphere(0.2), position=(5, 0, z), density=500) for z in (1, 1.4)]
    world.add_glue(raft + balls)
    world.play(8)
    assert raft[1].position.z == approx(0.1 - 0.2 * 0.6, abs=0.003)
    assert norm(balls[0].position - balls[1].position) == approx(0.4)


def test_a_dormant_clump_waits_for_its_hit(world):
    bricks = wall(world, 3, 3, dormant=True)
    world.add_glue(bricks, 1e7)
    world.play(1)
    assert bricks[0].position.z == 0.05
    world.add_ball(0.03, (0, 0, 1))
    world.play(1)
    assert bricks[0].position.z < -0.5


def test_a_breaking_wall_is_the_same_on_any_number_of_threads():
    ends = []
    for threads in (1, 3):
        world = Stage(threads=threads)
        world.add_floor()
        world.add_glue(wall(world, 20, 15), 5e4)
        world.add_ball(0.3, (0, -0.6, 0.8), velocity=(0, 10, 0), density=7800)
        world.play(1)
        ends.append(world.states().position.tobytes())
    assert ends[0] == ends[1]


def test_a_thousand_solids_at_one_spot_are_refused(world):
    with pytest.raises(ValueError, match="glue: its solids have over 100 neighbours"):
        world.add_glue([world.add(BRICK) for _ in range(1000)])


def test_a_wall_breaks_alike_in_centimetres():
    counts = []
    for unit in (1, 0.01):
        world = Stage(gravity=(0, 0, -G / unit), unit=unit)
        spots = [np.array((column + row % 2 / 2, 0, row + 0.5)) * 0.2 / unit for row in range(5) for column in range(7)]
        glue = world.add_glue([world.add_floor(), *(world.add_cube(0.2 / unit, spot) for spot in spots)], 1e5 / unit**2)
        world.add_ball(0.1 / unit, np.array((0.65, -0.3, 0.5)) / unit, velocity=(0, 15 / unit, 0), density=7800)
        world.play(0.1)
        counts.append(broken(glue).sum())
    assert counts[1] == approx(counts[0], rel=0.25) and counts[0] > 5
