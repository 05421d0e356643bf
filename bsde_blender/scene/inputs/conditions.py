"""Read what holds for a whole scene: its range, clock, gravity and steps."""

from typing import Any

from bpy.types import Scene

from .. import curves, influences, limits
from ..shot import Conditions
from ..units import Units
from .stage import staged

KEYABLE = ("gravity", "use_gravity", "bsde.time_scale")
SHORTEST_FRAME = 1e-6  # seconds


def is_keyed(scene: Scene) -> bool:
    return any(curve.data_path in KEYABLE for curve in curves.affecting(scene))


def signature(scene: Scene) -> tuple[Any, ...]:
    """Changes whenever the conditions may have, and is cheap enough to take on every frame."""
    world, render = scene.bsde, scene.render
    keyed = {(c.data_path, c.array_index): curves.outline(c) for c in curves.affecting(scene) if c.data_path in KEYABLE}
    values: Any = (scene.gravity, [scene.use_gravity], [world.time_scale])
    # A keyed value differs from frame to frame without any edit.
    keyable = [
        keyed.get((path, index), value)
        for path, parts in zip(KEYABLE, values, strict=True)
        for index, value in enumerate(parts)
    ]
    timing = scene.frame_start, scene.frame_end, render.fps, render.fps_base
    # Excluding a collection switches its fields off, and Blender reports no edit of them.
    enabled = [collection.session_uid for collection in influences.enabled_collections(scene)]
    return *timing, *keyable, world.max_step, world.min_step, world.max_frame, world.threads, Units.of(scene), enabled


def read(scene: Scene) -> Conditions:
    first, last, world = scene.frame_start, scene.frame_end, scene.bsde
    samples = [_sample(scene)]
    if is_keyed(scene):
        with staged(scene, []) as stage:
            frames = range(first, min(last, first + limits.MOST_ANIMATED_FRAMES) + 1)
            samples = [_sample(stage.at(frame, subframe=0.5).scene_eval) for frame in frames]
    gravity, speeds = (column[:1] if len(set(column)) == 1 else column for column in zip(*samples, strict=True))
    seconds = (speed * scene.render.fps_base / scene.render.fps for speed in speeds)
    durations = tuple(max(min(each, world.max_frame), SHORTEST_FRAME) for each in seconds)
    steps = world.max_step, min(world.min_step, world.max_step), world.max_frame
    return Conditions(first, last, durations, gravity, *steps, Units.of(scene), world.threads)


def _sample(scene: Scene) -> tuple[tuple[float, ...], float]:
    return scene.gravity[:] if scene.use_gravity else (0.0, 0.0, 0.0), scene.bsde.time_scale
