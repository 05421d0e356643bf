"""Small balls poured into a box, at the defaults, with and without bounce and beside release 0.2.0.

The overlap is the worst on any frame, and is measured from the positions alone.
"""

import argparse
import json
import time

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.release import measure_release
from bsde_blender.engine import Box, Motion, Sphere, World

DIAMETER, COUNT, FRAMES = 0.012, 3000, 48
HALF_WIDTH, WALL = 0.09, 0.01


def filled_world(elastic: float, threads: int, seed: int = 0) -> World:
    """The balls start in a loose column, whose top is 0.6 m up."""
    world, chance, still = World(threads=threads), np.random.default_rng(seed), {"motion": Motion.STATIC}
    still |= {"elastic": 1.0, "friction": 1.0}
    world.add(Box((1, 1, WALL)), position=(0, 0, -WALL), **still)
    for axis in (0, 1):
        for side in (-1, 1):
            half, place = [HALF_WIDTH + 2 * WALL] * 2 + [0.3], [0.0, 0.0, 0.3]
            half[axis], place[axis] = WALL, side * (HALF_WIDTH + WALL)
            world.add(Box(half), position=place, **still)
    ball = Sphere(DIAMETER / 2)
    for number in range(COUNT):
        cell = np.array([number % 10 - 4.5, number // 10 % 10 - 4.5, number // 100 + 8]) + chance.uniform(-0.1, 0.1, 3)
        world.add(ball, position=cell * 1.3 * DIAMETER, elastic=elastic)
    return world


def overlap_of(places: np.ndarray) -> float:
    """In diameters."""
    nearest = cKDTree(places).query(places, k=2)[0][:, 1].min()
    clearance = min(places[:, 2].min(), HALF_WIDTH - np.abs(places[places[:, 2] < 0.6, :2]).max())
    return float(max(1 - nearest / DIAMETER, 0.5 - clearance / DIAMETER, 0))


def pour(elastic: float, threads: int) -> tuple[float, float]:
    """Seconds, and the overlap."""
    world, seconds, overlap = filled_world(elastic, threads), 0.0, 0.0
    for _ in range(FRAMES):
        began = time.perf_counter()
        world.step(1 / 24)
        seconds += time.perf_counter() - began
        overlap = max(overlap, overlap_of(world.states().position[-COUNT:]))
    return seconds, overlap


def measure() -> list[tuple[float, float]]:
    filled_world(0.3, 1).step(1 / 24)  # Loads the engine.
    return [pour(elastic, threads) for threads in (1, 2) for elastic in (0.0, 0.3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the bare figures of whichever engine is imported")
    if parser.parse_args().json:
        print(json.dumps(measure()))
        return
    print("| | Threads | Without bounce | With | Ratio | Overlap without | With |\n|---|---|---|---|---|---|---|")
    for name, figures in (("Now", measure()), ("0.2.0", measure_release(__file__))):
        for threads, (dull, first), (lively, second) in zip((1, 2), figures[::2], figures[1::2], strict=True):
            times = f"{dull:.1f} s | {lively:.1f} s | {lively / dull:.2f}"
            print(f"| {name} | {threads} | {times} | {first:.1%} | {second:.1%} |")


if __name__ == "__main__":
    main()
