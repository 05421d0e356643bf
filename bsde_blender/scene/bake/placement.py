"""What surrounds a solid's own transform on each frame of a bake: its parent's space, its scale and its deltas."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...engine.geometry import frames
from .. import curves, span, transforms
from ..inputs.stage import staged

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
        with staged(scene, animated) as stage:
            probes = [stage.parent_probe(obj) for obj in animated]
            for frame in span.frames(scene):
                depsgraph = stage.at(frame)
                for obj, probe in zip(animated, probes, strict=True):
                    seen, space = obj.evaluated_get(depsgraph), probe.evaluated_get(depsgraph)
                    samples[obj].append((seen.matrix_world.copy(), space.matrix_world.copy(), *_values(seen)))
                yield
    for obj, rows in samples.items():
        world, parent_space, *values = (_series(column) for column in zip(*rows, strict=True))
        placements[obj.session_uid] = Placement(world, parent_space, dict(zip(SAMPLED, values, strict=True)))
        yield


def matrices_at(series: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Matrices between frames. The rotation is blended apart from the rest, or a turning parent would shrink."""
    if len(series) == 1:
        return series
    whole = np.minimum(times.astype(np.int64), len(series) - 2)
    share = (times - whole)[:, None]
    axes = frames.axes_of(series)
    rotations, stretches = frames.to_quaternions(axes), frames.in_axes(axes, series[:, :3, :3])
    turned = frames.to_axes(frames.blend(rotations[whole], rotations[whole + 1], share))
    stretch = stretches[whole] + share[..., None] * (stretches[whole + 1] - stretches[whole])
    origins = series[:, :3, 3]
    return frames.to_matrices(turned @ stretch, origins[whole] + share * (origins[whole + 1] - origins[whole]))


def _values(obj: Object) -> list[tuple[float, ...]]:
    return [getattr(obj, path)[:] for path in SAMPLED]


def _series(samples: tuple) -> np.ndarray:
    return np.array(samples[:1] if all(sample == samples[0] for sample in samples) else samples, np.float64)
