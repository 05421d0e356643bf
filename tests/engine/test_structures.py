"""Things of irregular pieces break as mechanics says, however many the pieces are."""

import math

import numpy as np
import pytest
from pytest import approx
from stage import G, Stage, axes, norm

from benchmarks.masonry import add_block, add_building
from bsde_blender.engine import Box, Faces
from bsde_blender.engine.bonds.materials import MATERIALS
from bsde_blender.engine.geometry.topology import label_components

CONCRETE, WOOD = MATERIALS["CONCRETE"], MATERIALS["WOOD"]
WEIGHT = 2400 * G  # N/m³
COUNTS = (10, 100, 2000)


def cantilever(world, count):
    wall = world.fix(Box((0.5, 2, 2)), position=(-0.5, 0, 0))
    return [wall], add_block(world, (2.5, 0.4, 0.25), (1.25, 0, 0), count, 7), 3 * WEIGHT * 2.5**2 / 0.25


def beam_on_posts(world, count):
    for x in (-1.98, 1.98):
        world.fix(Box((0.02, 0.5, 0.1)), position=(x, 0, -0.225), friction=0)
    return [], add_block(world, (4, 0.3, 0.25), (0, 0, 0), count, 7), 0.75 * WEIGHT * 3.92**2 / 0.25


def column_in_a_gale(world, count):
    """Gravity leans by 0.1."""
    world.gravity = (0.1 * G, 0, -G)
    stress = 3 * 0.1 * WEIGHT * 4**2 / 0.3 - WEIGHT * 4
    return [world.add_floor()], add_block(world, (0.3, 0.3, 4), (0, 0, 2), count, 7), stress


def crushed_column(world, count):
    stress = WEIGHT * 3 * CONCRETE.strength / CONCRETE.compression
    return [world.add_floor()], add_block(world, (0.5, 0.5, 3), (0, 0, 1.5), count, 7), stress


def broken(glue):
    return np.isfinite(glue.break_times)


def loose_share(world, glue, pieces):
    """Of the volume: what no longer hangs from the anchor, or else from the largest fragment."""
    bonds, whole = glue.bonds(), ~broken(glue)
    labels = label_components(len(world.solids), bonds.solid_a[whole], bonds.solid_b[whole])
    volumes = np.bincount(labels[[piece.index for piece in pieces]], [piece.volume for piece in pieces])
    return 1 - (volumes[0] if 0 in bonds.solid_b else volumes.max()) / volumes.sum()


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("structure", [cantilever, beam_on_posts, column_in_a_gale, crushed_column])
def test_it_stands_at_15_percent_over_the_strength_of_beam_theory_and_falls_at_15_under(structure, count):
    world = Stage()
    anchors, pieces, stress = structure(world, count)
    glue = world.add_glue([*anchors, *pieces], 1.15 * stress, material=CONCRETE)
    assert world.farthest_move(0.25) < 1e-3 and loose_share(world, glue, pieces) < 0.02
    glue.strength = 0.85 * stress
    world.play(0.25)
    assert loose_share(world, glue, pieces) > 0.2


@pytest.mark.parametrize("counts", [(1, 1), (20, 4), (300, 34)])
def test_an_overhanging_building_has_the_stress_of_its_weight_on_the_front_row(counts):
    world = Stage()
    glue = world.add_glue([world.add_floor(), *add_building(world, *counts, overhangs=True)])
    weight = WEIGHT * (4 * 9 * 6 * 0.25 + 18 * 0.45**2 * 3)
    shared_evenly = weight * 2.5 / (3 * 0.45**3 / 6) - weight / (3 * 0.45**2)
    assert 0.99 < glue.weight_stress() / shared_evenly < 1.35  # Slabs that bend also twist the outer columns.


def knock_out(count, radius, speed):
    world = Stage()
    floor, pieces = world.add_floor(), add_block(world, (4, 0.25, 3), (0, 0, 1.5), count)
    glue = world.add_glue([floor, *pieces], CONCRETE.strength, material=CONCRETE)
    ball = world.add_ball(radius, (0.3, -0.2 - radius, 1.7), velocity=(0, speed, 0), density=7800)
    energies = [world.energy(), *(world.energy() for _ in world.frames(0.25))]
    return 3 * loose_share(world, glue, pieces), ball.velocity.y, np.diff(energies) / energies[0]


@pytest.mark.parametrize(("radius", "speed"), [(0.35, 9), (0.16, 28)])
def test_a_ball_knocks_the_same_volume_out_of_ten_times_the_pieces_and_gains_no_energy(radius, speed):
    (coarse, *first), (fine, *second) = (knock_out(count, radius, speed) for count in (80, 800))
    assert 1 / 1.5 < coarse / fine < 1.5 and fine > math.pi * radius**2 * 0.25
    for velocity, gains in (first, second):
        assert velocity > 0 and gains.max() < 1e-4


def test_no_piece_stays_inside_another():
    world = Stage()
    floor, pieces = world.add_floor(), add_block(world, (1, 1, 1), (0, 0, 0.5), 120)
    glue = world.add_glue([floor, *pieces], CONCRETE.strength, material=CONCRETE)
    world.add_ball(0.1, (0, -0.7, 0.6), velocity=(0, 35, 0), density=7800)
    world.play(3)
    assert broken(glue).sum() > 30 and world.contacts().separation.min() > -0.02 * 0.2


def wooden_arm(world, hold):
    post, beam = world.fix(Box((0.1,) * 3), position=(-0.1, 0, 3)), world.add(Box((1, 0.1, 0.1)), position=(1, 0, 3))
    stress = 3 * 1000 * G * 2**2 / 0.2
    return beam, world.add_glue([post, beam], 0.9 * stress, material=WOOD._replace(hold=hold))


def test_a_yielding_bond_bends_before_it_tears():
    world = Stage()
    beam, glue = wooden_arm(world, 0.7)
    world.play(0.125)
    root = np.array(beam.position) + axes(beam) @ (-1, 0, -0.1)
    assert broken(glue).all() and norm(root - (0, 0, 2.9)) < 0.005 and 0 < 3 - beam.position.z < 0.5 * G * 0.125**2 / 2
    world.play(3)
    assert beam.position.z < 0 and not world.joints


def test_one_that_holds_more_than_its_load_stays_cracked_and_can_be_removed():
    world = Stage()
    beam, glue = wooden_arm(world, 1.5)
    world.play(2)
    assert broken(glue).all() and beam.position.z == approx(3, abs=0.02) and world.joints_of(beam) == []
    snapshot = world.snapshot()
    world.remove(beam)
    free = world.add_cube(0.2, (1, 0, 3))
    world.play(0.5)
    assert free.position.z == approx(3 - G / 8, abs=0.01)
    world.restore(snapshot)
    world.play(1)
    assert beam.position.z == approx(3, abs=0.02)


def test_given_faces_bond_with_their_own_area_and_strength():
    world = Stage()
    top, middle, low = (
        world.add_cube(1, (0, 0, z), motion=motion) for z, motion in ((2, "STATIC"), (1, "DYNAMIC"), (0, "DYNAMIC"))
    )
    triangle = np.array([[(-0.1, -0.1, 0.5), (-0.1, 0.2, 0.5), (0.2, -0.1, 0.5)]])
    glue = world.add_glue([top, middle, low], faces=Faces(np.array([[1, 2]]), np.array([0.5]), np.array([1]), triangle))
    assert glue.bonds().area == approx([0.045, 1]) and glue.weight_stress() == approx(1000 * G / 0.045 / 0.5, rel=0.01)
    with pytest.raises(ValueError, match="between two of the solids"):
        world.add_glue([middle], faces=Faces(np.array([[0, 1]]), np.ones(1), np.ones(1, int), triangle))
