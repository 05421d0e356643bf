"""How BSDE's step scales with threads, with the number of solids, and with sleep."""

import math
import multiprocessing
import resource
import time
from collections.abc import Callable

from bsde_blender.engine import Box, Motion, Plane, World
from bsde_blender.engine.kernel import library

from .rapier import Bsde
from .scenes import STEP, STEPS, pile

LARGE_STEPS = 120
RUNS = 3  # the best counts


def seconds_per_step(world: World, steps: int) -> float:
    began = time.perf_counter()
    for _ in range(steps):
        world.step(STEP)
    return (time.perf_counter() - began) / steps


def best_of(runs: int, measure: Callable[[], float]) -> float:
    return min(measure() for _ in range(runs))


def large_pile(count: int) -> tuple[float, float]:
    """Seconds per step, and megabytes added at the peak. To be run in a process of its own."""
    scene = pile(count)
    library.load()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = seconds_per_step(Bsde(scene, 2).world, LARGE_STEPS)
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def jostled(awake: int, asleep: int) -> World:
    """Stacks of two cubes on a turntable, which keeps them awake, beside a field of sleeping ones."""
    world, cube, side = World(), Box((0.25, 0.25, 0.25)), math.isqrt(asleep) + 1
    world.add(Plane(), motion=Motion.STATIC, friction=1.0)
    for index in range(asleep):
        world.add(cube, position=(20 + index % side, index // side, 0.25))
    world.add(
        Box((8.0, 8.0, 0.1)), position=(0, 0, 1), motion=Motion.SEMISTATIC, angular_velocity=(0, 0, 0.3), friction=1.0
    )
    for index in range(awake):
        world.add(cube, position=(index // 2 % 7 - 3, index // 14 - 3, 1.35 + 0.5 * (index % 2)))
    seconds_per_step(world, 120)
    assert world.states().awake.sum() == awake + 1
    return world


def main() -> None:
    print("| Work | Figure |\n|---|---|")
    one, two, eight = (best_of(RUNS, lambda n=n: seconds_per_step(Bsde(pile(), n).world, STEPS)) for n in (1, 2, 8))
    print(f"| pile, two threads against one | {one / two:.2f} times as fast ({1e3 * two:.1f} and {1e3 * one:.1f} ms) |")
    print(f"| pile, eight threads against two | {eight / two:.2f} times the time |", flush=True)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [[pool.apply(large_pile, [count]) for count in (5_000, 50_000)] for _ in range(RUNS)]
    (small, _), (large, megabytes) = map(min, zip(*runs, strict=True))
    print(f"| pile of 50,000 against 5,000 | {large / small:.1f} times the time, {megabytes:.0f} MB added |")
    worlds = jostled(100, 0), jostled(100, 50_000), jostled(9, 0)
    alone, among, few = (best_of(5, lambda world=world: seconds_per_step(world, STEPS)) for world in worlds)
    print(f"| 100 awake among 50,000 asleep | {among / alone:.2f} times the time ({1e6 * among:.0f} µs) |")
    print(f"| Ten moving solids, Python included | {1e6 * few:.0f} µs a step |\n")

    simulation = Bsde(pile(), 2).world
    seconds_per_step(simulation, STEPS)
    print("| Stage of the pile, two threads | ms a step |\n|---|---|")
    for stage, seconds in simulation.timings.items():
        print(f"| {stage} | {1e3 * seconds / STEPS:.2f} |")


if __name__ == "__main__":
    main()
