"""Large heaps of small things: they do not run into each other, and their insides rest until something moves them."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import cKDTree

from bsde_blender.engine import Box, Motion, Sphere, World

WIDTH, COUNT, HALF = 0.05, 1400, 0.25
STILL = {"motion": Motion.STATIC, "elastic": 1, "friction": 1}


def poured(sleep=True, threads=0):
    """Returns the world, its floor and the balls, which are still falling."""
    world, chance, ball = World(sleep=sleep, threads=threads), np.random.default_rng(0), Sphere(WIDTH / 2)
    floor = world.add(Box((1, 1, 0.1)), position=(0, 0, -0.1), **STILL)
    for axis in np.vstack([np.eye(3)[:2], -np.eye(3)[:2]]):
        world.add(Box(np.array([1, 1, 3]) - 0.9 * np.abs(axis)), position=axis * (HALF + 0.1), **STILL)
    cells = np.array([(n % 8 - 3.5, n // 8 % 8 - 3.5, n // 64 + 6) for n in range(COUNT)])
    return world, floor, world.add_many(ball, (cells + chance.uniform(-0.08, 0.08, cells.shape)) * 1.2 * WIDTH)


def states(world, balls):
    return world.states([ball.index for ball in balls])


def trickle(world, frames):
    """It keeps the surface moving."""
    for frame in range(frames):
        if frame % 2 == 0:
            world.add(Sphere(WIDTH / 2), position=(0.1 * np.sin(frame), 0.1 * np.cos(frame), 1.3), velocity=(0, 0, -1))
        world.step(1 / 24)


@pytest.fixture(scope="module")
def half_buried():
    world, *_ = poured()
    world.step(0.5)
    trickle(world, 40)
    return world.snapshot()


@pytest.fixture
def heap(half_buried):
    world = World()
    world.restore(half_buried)
    floor, balls = world.solids[0], world.solids[5 : 5 + COUNT]
    assert 0 < states(world, balls).awake.mean() < 0.6
    return world, floor, balls


def test_balls_that_land_in_a_column_do_not_run_into_each_other():
    world, _, balls = poured()
    for _ in range(18):
        world.step(1 / 24)
        places = states(world, balls).position
        assert cKDTree(places).query(places, k=2)[0][:, 1].min() > 0.95 * WIDTH


def test_a_heap_whose_inside_rests_is_about_as_high_as_one_that_does_not(heap):
    """Poured balls fill between 0.55 and 0.64 of the room, by how much they are shaken (Scott and Kilgour, 1969)."""
    world, _, balls = poured(sleep=False)
    world.step(0.5)
    trickle(world, 40)
    assert states(heap[0], heap[2]).position[:, 2].mean() == approx(
        states(world, balls).position[:, 2].mean(), rel=0.04
    )


def test_all_of_it_falls_when_its_floor_is_taken_away(heap):
    world, floor, balls = heap
    before = states(world, balls).position[:, 2]
    world.remove(floor)
    world.step(0.3)
    fallen = before - states(world, balls).position[:, 2]
    assert fallen.min() > 0.1 and np.median(fallen) > 0.85 * 9.81 * 0.3**2 / 2  # The walls hold it back a little.


def test_all_of_it_goes_up_with_its_floor(heap):
    world, floor, balls = heap
    before = states(world, balls).position[:, 2]
    floor.configure(motion=Motion.SEMISTATIC, velocity=(0, 0, 0.02))
    world.step(1 / 60)
    assert states(world, balls).awake.mean() > 0.98
    world.step(0.5)
    assert np.median(states(world, balls).position[:, 2] - before) == approx(0.01, abs=0.003)


def test_a_heavy_body_wakes_all_of_it(heap):
    world, _, balls = heap
    top = states(world, balls).position[:, 2].max()
    world.add(Sphere(0.1), position=(0, 0, top + 0.15), velocity=(0, 0, -3), density=7800)
    world.step(0.1)
    assert states(world, balls).awake.mean() > 0.98


def test_it_has_the_same_bits_on_any_threads(half_buried):
    ends = []
    for threads in (1, 3):
        world = World(threads=threads)
        world.restore(half_buried)
        trickle(world, 8)
        ends.append(world.states().position.tobytes())
    assert ends[0] == ends[1]


def test_all_of_it_floats_up_in_a_fluid_that_comes_later(heap):
    world, _, balls = heap
    world.add(Box((1, 1, 0.1)), position=(0, 0, 0.1), fluid=True, density=13_000, motion=Motion.STATIC)
    world.step(0.5)
    assert states(world, balls).position[:, 2].min() > 1.5 * WIDTH
