"""Read what holds for a whole scene: its range, clock, gravity and steps."""

import math
from typing import Any

from bpy.types import Scene

from ...shot import limits
from ...shot.units import Units
from ...shot.values import Conditions
from ..data import curves, influences, span
from ..data.helper_scene import helper_scene_of
from ..data.units import units_of

KEYABLE = ("gravity", "use_gravity", "bsde.time_scale")
SHORTEST_FRAME = 1e-6  # seconds


def is_keyed(scene: Scene) -> bool:
    return any(curve.data_path in KEYABLE for curve in curves.affecting(scene))


def signature(scene: Scene) -> str:
    """Changes whenever the conditions may have, and is cheap enough to take on every frame. As text, NaN equals NaN."""
    world, render = scene.bsde, scene.render
    keyed = {(c.data_path, c.array_index): curves.outline(c) for c in curves.affecting(scene) if c.data_path in KEYABLE}
    values: Any = (scene.gravity, [scene.use_gravity], [world.time_scale])
    # A keyed value differs from frame to frame without any edit.
    keyable = [
        keyed.get((path, index), value)
        for path, parts in zip(KEYABLE, values, strict=True)
        for index, value in enumerate(parts)
    ]
    timing = span.frames(scene), render.fps, render.fps_base, keyed and curves.layering(scene)
    # Excluding a collection switches its fields off, and Blender reports no edit of them.
    enabled = [collection.session_uid for collection in influences.enabled_collections(scene)]
    steps = world.max_step, world.min_step, world.max_frame, world.threads, world.seed
    has_rival = bool(scene.rigidbody_world and scene.rigidbody_world.enabled)
    return repr((timing, keyable, steps, units_of(scene), enabled, has_rival))


def fault(scene: Scene) -> str | None:
    """Blender keeps a setting within its bounds, but lets NaN through."""
    settings = [(scene.bsde, name) for name in ("max_step", "min_step", "max_frame", "time_scale")]
    for owner, name in (*settings, (scene.render, "fps_base"), (scene.unit_settings, "scale_length")):
        if math.isnan(getattr(owner, name)):
            return f"its {owner.bl_rna.properties[name].name} is not a number"
    return None


def read(scene: Scene) -> Conditions:
    first, last, world = span.first(scene), span.last(scene), scene.bsde
    if fault(scene):  # Nothing will be simulated, but a shot needs conditions.
        return Conditions(first, last, (1.0,), ((0.0, 0.0, 0.0),), 1.0, 1.0, 1.0, Units(1, 1, 1, 1, 1), 0)
    gravity, durations = series(scene, span.sampled(scene))
    steps = world.max_step, min(world.min_step, world.max_step), world.max_frame
    return Conditions(first, last, durations, gravity, *steps, units_of(scene), world.threads, world.seed)


def series(scene: Scene, frames: range) -> tuple[tuple[Any, ...], tuple[float, ...]]:
    """The gravity and the simulated seconds of each of the frames, or just once if they hold still."""
    samples = [_sample(scene)]
    if is_keyed(scene):
        with helper_scene_of(scene, []) as helper:
            wanted = frames[: limits.MOST_ANIMATED_FRAMES + span.OVERRUN]
            samples = [_sample(helper.at(frame, subframe=0.5).scene_eval) for frame in wanted]
    gravity, speeds = (column[:1] if len(set(column)) == 1 else column for column in zip(*samples, strict=True))
    seconds = (speed * scene.render.fps_base / scene.render.fps for speed in speeds)
    return gravity, tuple(max(min(each, scene.bsde.max_frame), SHORTEST_FRAME) for each in seconds)


def _sample(scene: Scene) -> tuple[tuple[float, ...], float]:
    return scene.gravity[:] if scene.use_gravity else (0.0, 0.0, 0.0), scene.bsde.time_scale
