"""Queries beside Rapier's, snapshots beside a step, and adding many solids beside adding each. All on 10,000 solids."""

import time

import numpy as np
import rapier3d as rp

from bsde_blender.engine import Box, Sphere, World

from .rapier import Bsde, Rapier
from .scenes import STEP, Item, Scene, floor, mixed_shape

SOLIDS, QUERIES, SETTLING = 10_000, 10_000, 90


def best_time(job, runs=5):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def heap(random):
    places = np.indices((25, 25, 16)).reshape(3, -1).T * 1.5 + (-18, -18, 1) + random.uniform(-0.1, 0.1, (SOLIDS, 3))
    return Scene([floor(100.0)] + [Item(*mixed_shape(n, random), tuple(place)) for n, place in enumerate(places)], "")


def row(name, ours, other, theirs):
    print(f"| {name} | {1e3 * ours:.2f} | {other} | {1e3 * theirs:.2f} | {ours / theirs:.2f} |", flush=True)


def queries(world, peer, random):
    """Rapier's rays and poses are made beforehand, and its answers are not unpacked."""
    starts = random.uniform((-20, -20, 12), (20, 20, 14), (QUERIES, 3))
    ways, spots = random.normal(size=(QUERIES, 3)) / 4 + (0, 0, -1), starts * (1, 1, 0.1)
    peer.update_query_pipeline()
    pipeline, ball, options = peer.query_pipeline, rp.SharedShape.ball(0.3), rp.ShapeCastOptions(100.0)
    rays = [rp.Ray(tuple(start), tuple(way)) for start, way in zip(starts.tolist(), ways.tolist(), strict=True)]
    poses, spotted = (
        [rp.Isometry3(tuple(p), rp.Rotation3.identity()) for p in each.tolist()] for each in (starts, spots)
    )
    paths, found = list(zip(poses, map(tuple, ways.tolist()), strict=True)), []
    jobs = {
        "rays": (
            lambda: world.cast_ray(starts, ways),
            lambda: [pipeline.cast_ray_and_get_normal(ray, 100.0, True) for ray in rays],
        ),
        "sweeps of a ball": (
            lambda: world.cast_shape(Sphere(0.3), starts, ways),
            lambda: [pipeline.cast_shape(pose, way, ball, options) for pose, way in paths],
        ),
        "overlaps of a ball": (
            lambda: world.overlap(Sphere(0.3), spots),
            lambda: [pipeline.intersect_shape(pose, ball, lambda hit: not found.append(hit)) for pose in spotted],
        ),
    }
    for name, (ours, theirs) in jobs.items():
        # Each run follows a change, so ours builds its tree every time.
        own = best_time(lambda ours=ours: (setattr(world.solids[1], "friction", 0.7), ours()))
        row(f"{QUERIES:,} {name}", own, "Rapier", best_time(theirs))


def main():
    random = np.random.default_rng(0)
    scene = heap(random)
    ours = Bsde(scene, 2)
    for _ in range(SETTLING):
        ours.step()
    world = ours.world
    print("| Call | ms | Beside | ms | Ratio |\n|---|---|---|---|---|")
    step = best_time(lambda: world.step(STEP))
    row("The first snapshot", best_time(world.snapshot, runs=1), "a step", step)
    snapshot = world.snapshot()
    row(f"A later snapshot, of {len(snapshot) / 2**20:.0f} MB", best_time(world.snapshot), "a step", step)
    row("Restore", best_time(lambda: world.restore(snapshot)), "a step", step)
    row("Restore into a new world", best_time(lambda: World().restore(snapshot)), "a step", step)
    queries(world, Rapier(scene, 2, ours.poses()).world, random)
    places, turns, box = random.uniform(-99, 99, (SOLIDS, 3)), random.normal(size=(SOLIDS, 4)), Box((0.5, 0.5, 0.5))

    def add_each():
        world = World()
        for place, turn in zip(places, turns, strict=True):
            world.add(box, position=place, rotation=turn)

    row("add_many", best_time(lambda: World().add_many(box, places, turns)), "add for each", best_time(add_each))


if __name__ == "__main__":
    main()
