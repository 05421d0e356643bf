"""Structures of irregular convex pieces, for the benchmark and the tests of glue. scipy cuts them."""

import numpy as np
from scipy.spatial import HalfspaceIntersection, cKDTree

from bsde_blender.engine import Hull, Solid, World

NEIGHBOURS = 60


def add_block(world: World, size: tuple, center: tuple, count: int, seed: int = 0, **settings: object) -> list[Solid]:
    """A box of concrete, as the Voronoi cells of random points."""
    half = np.array(size) / 2
    sites = np.random.default_rng(seed).uniform(-0.98, 0.98, (count, 3)) * half
    walls = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), -np.tile(half, 2)])
    nearest = cKDTree(sites).query(sites, k=list(range(1, min(count, NEIGHBOURS) + 1)))[1][:, 1:]
    pieces = []
    for site, others in zip(sites, sites[nearest], strict=True):
        planes = np.column_stack([others - site, ((site**2).sum() - (others**2).sum(axis=1)) / 2])
        corners = HalfspaceIntersection(np.vstack([walls, planes]), site).intersections
        pieces.append(world.add(Hull(corners - site), position=site + center, **{"density": 2400, **settings}))
    return pieces


def add_building(world: World, per_slab: int, per_column: int, overhangs: bool = False) -> list[Solid]:
    """Four storeys of 9 × 6 m, each on six columns. One that overhangs lacks a row of those on the ground floor."""
    pieces: list[Solid] = []
    for floor in np.arange(4) * 3.25:
        for x, y in ((x, y) for x in (-4, 0, 4) for y in (-2.5, 2.5) if floor or y < 0 or not overhangs):
            pieces += add_block(world, (0.45, 0.45, 3), (x, y, floor + 1.5), per_column, len(pieces))
        pieces += add_block(world, (9, 6, 0.25), (0, 0, floor + 3.125), per_slab, len(pieces))
    return pieces
