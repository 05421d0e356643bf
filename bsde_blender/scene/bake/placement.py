"""What surrounds a solid's own transform on each frame of a bake: its parent's space, its scale and its deltas."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ..data import curves, span, transforms
from ..data.helper_scene import helper_scene_of

SAMPLED = ("scale", *curves.DELTA_PATHS)


class Placement(NamedTuple):
    """Without playback. Each array has a row for every frame, or just one if nothing changes."""

    world: np.ndarray
    parent_space: np.ndarray
    values: dict[str, np.ndarray]  # by data path


def read_placements(scene: Scene, objects: list[Object], placements: dict[int, Placement]) -> Iterator[None]:
    """Fill in `placements` by session_uid, pausing often so that the artist can cancel."""
    samples: dict[Object, list] = {obj: [] for obj in objects}
    animated = []
    for obj in objects:
        if transforms.is_plain(obj):
            samples[obj].append((transforms.plain_matrix(obj), transforms.parent_space(obj), *_values(obj)))
        else:
            animated.append(obj)
    if animated:
        with helper_scene_of(scene, animated) as helper:
            probes = [helper.parent_probe(obj) for obj in animated]
            for frame in span.frames(scene):
                depsgraph = helper.at(frame)
                for obj, probe in zip(animated, probes, strict=True):
                    seen, space = obj.evaluated_get(depsgraph), probe.evaluated_get(depsgraph)
                    samples[obj].append((seen.matrix_world.copy(), space.matrix_world.copy(), *_values(seen)))
                yield
    for obj, rows in samples.items():
        world, parent_space, *values = (_series(column) for column in zip(*rows, strict=True))
        placements[obj.session_uid] = Placement(world, parent_space, dict(zip(SAMPLED, values, strict=True)))
        yield


def _values(obj: Object) -> list[tuple[float, ...]]:
    return [getattr(obj, path)[:] for path in SAMPLED]


def _series(samples: tuple) -> np.ndarray:
    return np.array(samples[:1] if all(sample == samples[0] for sample in samples) else samples, np.float64)
