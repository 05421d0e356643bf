"""A glued building of 2,000 pieces is hit by a ball, beside release 0.2.0."""

import argparse
import json
import time

import numpy as np

from benchmarks.masonry import add_building
from benchmarks.release import measure_release
from bsde_blender.engine import Motion, Plane, Sphere, World

FRAMES = 100
STRENGTH = 8e6  # Pa, which Glue gives it: three times the stress of its weight
# The radius, the start and the velocity of a steel ball.
BLOWS = {"One column": (0.6, (-4, -6, 1.8), (0, 15, 0)), "A row of columns": (0.7, (-9, -2.5, 1.6), (25, 0, 2.5))}


def demolish(radius: float, start: tuple, velocity: tuple, per_slab: int = 300, per_column: int = 34) -> list[float]:
    """Processor seconds on one thread, the share of the bonds that have broken, and the height that is left."""
    world = World(threads=1)
    ground = world.add(Plane(), motion=Motion.STATIC, friction=1, elastic=1)
    pieces = add_building(world, per_slab, per_column)
    glue, began = world.add_glue([ground, *pieces], STRENGTH), time.process_time()
    world.add(Sphere(radius), position=start, velocity=velocity, density=7800)
    for _ in range(FRAMES):
        world.step(1 / 24)
    seconds = time.process_time() - began
    return [seconds, np.isfinite(glue.bonds().break_time).mean(), max(piece.position[2] for piece in pieces)]


def measure() -> list[list[float]]:
    demolish(*BLOWS["One column"], 1, 1)  # Loads the engine.
    return [demolish(*blow) for blow in BLOWS.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the bare figures of whichever engine is imported")
    if parser.parse_args().json:
        print(json.dumps(measure()))
        return
    print("| The ball hits | Now | Broken | Height left | 0.2.0 | Broken | Height left | Ratio |\n" + "|---" * 8 + "|")
    for name, now, then in zip(BLOWS, measure(), measure_release(__file__), strict=True):
        columns = " | ".join(
            f"{seconds:.1f} s | {share:.0%} | {height:.0f} m" for seconds, share, height in (now, then)
        )
        print(f"| {name} | {columns} | {now[0] / then[0]:.2f} |")


if __name__ == "__main__":
    main()
