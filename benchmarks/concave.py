"""What true concave shapes cost beside their hulls, and how long a mesh takes to its first frame. All on one thread."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bsde_blender.engine import Box, Hull, Motion, World
from bsde_blender.engine.geometry.fit import fit

from .laws import models
from .laws.models import Model
from .laws.trial import FPS, Z, turn

SEEDS = 12  # A heap is chaotic, and one run of it can take twice as long as the next.
TIMED, LONGEST = 3, 10  # s of a heap that are timed, and that it is given to fall asleep
STILL: Any = {"motion": Motion.STATIC, "friction": 1.0, "elastic": 1.0}
RING = models.torus(0.005, 0.0025)
CROCKERY = models.mug(0.04, 0.095, 0.004).moved(-0.047 * Z), models.bowl(0.075, 0.004).moved(-0.02 * Z)
Shapes = tuple[Any, ...]


def pour(shapes: list[Shapes], seed: int, count: int = 160) -> World:
    world, random = World(threads=1), np.random.default_rng(seed)
    world.add(Box((2, 2, 0.1), center=(0, 0, -0.1)), **STILL)
    world.add(models.cup(0.03, 0.08, 0.06, 0.003, 40).fixed(), **STILL)
    for index in range(count):
        place = (index % 4 - 1.5) * 0.016, (index // 4 % 4 - 1.5) * 0.016, 0.05 + index // 16 * 0.016
        world.add(shapes[0], position=place, rotation=random.normal(size=4))
    return world


def fill_bin(shapes: list[Shapes], seed: int) -> World:
    world, random = World(threads=1), np.random.default_rng(seed)
    world.add(Box((2, 2, 0.1), center=(0, 0, -0.1)), **STILL)
    for side in range(4):
        world.add(Box((0.01, 0.32, 0.5), center=(0.31, 0, 0.5)), rotation=turn(Z, side * math.pi / 2), **STILL)
    for index in range(54):
        place = (index % 3 - 1) * 0.19, (index // 3 % 3 - 1) * 0.19, 0.11 + index // 9 * 0.21
        world.add(shapes[index % len(shapes)], position=place, rotation=random.normal(size=4))
    return world


def measure(scene: Callable[[list[Shapes], int], World], shapes: list[Shapes]) -> tuple[float, int]:
    """The mean processor seconds for the first TIMED, and how many runs fell asleep."""
    seconds, asleep = 0.0, 0
    for seed in range(SEEDS):
        world, began = scene(shapes, seed), time.process_time()
        for _ in range(TIMED * FPS):
            world.step(1 / FPS)
        seconds += time.process_time() - began
        while world.world_time < LONGEST and world.states().awake.any():
            world.step(1 / FPS)
        asleep += not world.states().awake.any()
    return seconds / SEEDS, asleep


def segments(ring: Model, sides: int) -> Shapes:
    """A ring as exact convex parts."""
    loops = ring.vertices.reshape(-1, sides, 3)
    return tuple(Hull(loops[:, [side - 1, side]].reshape(-1, 3)) for side in range(sides))


def gear_train(count: int, teeth: int) -> tuple[float, float]:
    """Processor seconds for a frame, and the share by which the last gear's turn is off."""
    world, shapes, module = World(threads=1), models.gear(teeth, 0.01).moving(), 0.01
    for index in range(count):
        place = (index * module * (teeth + 0.05), 0, 0)
        gear = world.add(shapes, position=place, rotation=turn(Z, math.pi / teeth * (index % 2)))
        world.add_joint("HINGE", gear, None, anchor=place, axis=Z, motor_speed=None if index else 2.0)
    began, turned = time.process_time(), 0.0
    for _ in range(10 * FPS):
        before = gear.euler[2]
        world.step(1 / FPS)
        turned += math.remainder(gear.euler[2] - before, math.tau)
    return (time.process_time() - began) / (10 * FPS), abs(abs(turned) / 20 - 1)


def to_first_frame(model: Model) -> float:
    began, world = time.process_time(), World(threads=1)
    world.add(Box((10, 10, 1), center=(0, 0, -3)), **STILL)
    shapes, mass, _ = fit(*model)
    world.add(shapes, mass_properties=mass)
    world.step(1 / FPS)
    return time.process_time() - began


def main() -> None:
    scans = [[models.scan(count, noise).scaled(0.08).moving()] for count, noise in ((5_000, 0), (200_000, 0.0005))]
    rows = {
        "160 rings, beside their hulls": (pour, [RING.moving()], [RING.moving("HULL")]),
        "48 rings of 16 convex parts, beside meshes": (partial(pour, count=48), [segments(RING, 16)], [RING.moving()]),
        "54 mugs and bowls, beside their hulls": (
            fill_bin,
            *([each.moving(kind) for each in CROCKERY] for kind in ("AUTO", "HULL")),
        ),
        "54 scans of 200,000 triangles, beside 5,000": (fill_bin, *scans[::-1]),
    }
    print(f"| Scene | Seconds | Beside | Ratio | Asleep, of {SEEDS} |\n|---|---|---|---|---|")
    for name, (scene, own, other) in rows.items():
        (seconds, asleep), (beside, _) = measure(scene, own), measure(scene, other)
        print(f"| {name} | {seconds:.2f} | {beside:.2f} | {seconds / beside:.1f} | {asleep} |", flush=True)
    print("\n| Work | Figure |\n|---|---|")
    for count in (5_000, 200_000):
        seconds = max(to_first_frame(models.scan(count, 0.0005).scaled(scale)) for scale in (1, (0.01, 0.03, 0.02)))
        print(f"| {count:,} triangles to the first frame | {seconds:.2f} s |")
    for teeth in (10, 80):
        seconds, error = gear_train(10, teeth)
        print(f"| A train of ten gears of {teeth} teeth | {seconds * 1e3:.0f} ms a frame; last {error:.2%} off |")


if __name__ == "__main__":
    main()
