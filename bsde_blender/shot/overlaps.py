"""Joints that only keep two bodies from colliding, for those that are built into each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from .bodies import Bodies

UNHELD: dict[str, Any] = {"axes": (engine.Axis(),) * 6, "anchor": (0.0, 0.0, 0.0)}  # for a generic joint


def world_of(bodies: Bodies, indices: Iterable[int]) -> engine.World:
    """For queries. Its solids are these bodies as they start, in this order."""
    world = engine.World(threads=1)
    for index in indices:
        world.add(bodies.fit_of(index).shapes, motion=engine.Motion.STATIC, **placement(bodies.starts[index]))
    return world


def placement(pose: np.ndarray) -> dict[str, Any]:
    return {"position": pose[:3, 3], "rotation": frames.to_quaternions(pose[:3, :3])}


def overlapping(bodies: Bodies, indices: list[int]) -> set[tuple[int, int]]:
    """Pairs of these, each of which is one convex shape, with the lower index first."""
    world, found = world_of(bodies, indices), set()
    for index in indices:
        met = world.overlap(bodies.fit_of(index).shapes[0], *placement(bodies.starts[index]).values()).solid
        found |= {(indices[other], index) for other in met.tolist() if indices[other] < index}
    return found
