"""The helper threads. That they change no result is tested with each feature."""

import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bsde_blender.engine import Box, Motion, Plane, World
from bsde_blender.engine.kernel import crew
from bsde_blender.engine.kernel.team import MAX_THREADS


def heap(threads):
    world = World(threads=threads)
    world.add(Plane(), motion=Motion.STATIC)
    places = [(x + z / 9, y - z / 7, 0.6 + z) for x in range(7) for y in range(7) for z in range(8)]
    world.add_many(Box((0.45, 0.45, 0.45)), places)
    return world


def end_of(world):
    world.step(0.5)
    return world.states()[0].tobytes()


def helpers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("bsde")]


def comes_true(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_helpers_sleep_through_a_slow_callback():
    world, slept = heap(4), []

    def think(solid, duration):
        slept.append(comes_true(lambda: crew._idle[-1].team["asleep"]["value"][1:4].all()))

    world.step(1 / 60)
    world.solids[-1].think = think
    world.step(3 / 60)
    assert slept == [True] * 3


def test_helpers_end_when_there_is_no_work_and_come_back():
    world = heap(3)
    world.step(0.1)
    assert len(helpers()) >= 2
    assert comes_true(lambda: not helpers())
    world.step(0.1)
    assert len(helpers()) == 2


def test_many_worlds_share_one_crew():
    assert comes_true(lambda: not helpers())
    worlds = [heap(threads) for threads in (3, 2, 3, 1, 2)]
    for _ in range(30):
        for world in worlds:
            world.step(1 / 60)
    assert len(helpers()) == 2
    assert len({world.states()[0].tobytes() for world in worlds}) == 1


def test_worlds_can_step_at_the_same_time():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(end_of, [heap(3) for _ in range(6)])) == {end_of(heap(1))}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_process_gets_helpers_of_its_own():
    expected, forking = end_of(heap(3)), multiprocessing.get_context("fork")
    results = forking.Queue()
    child = forking.Process(target=lambda: results.put((end_of(heap(3)), len(helpers()))))
    child.start()
    assert results.get(timeout=60) == (expected, 2)
    child.join()


def test_the_default_takes_ever_more_work_for_each_further_thread():
    counts = [crew.threads_for(bodies, 0, cores=32) for bodies in (0, 10, 100, 1_000, 10_000, 100_000)]
    assert counts[:3] == [1, 1, 2] and counts[3] < 8 and counts[4] <= 16 and counts[5] == 32
    assert crew.threads_for(10**7, 0, cores=256) == MAX_THREADS


def test_a_given_number_of_threads_is_taken_if_each_has_work():
    assert [crew.threads_for(bodies, 12, cores=2) for bodies in (10, 1_000)] == [1, 12]
