"""How large a round emitter must be to release its copies in time."""

import math
from typing import cast

import numpy as np
from bpy.types import Mesh, Object, Scene

UNKNOWN_REACH = 0.25
SMALLEST = 2.0  # in reaches of a copy
# Balls put down at random fill this share of a space while room is still easy to find. They jam at 0.38.
FILLED = 0.13
GROWTH = 1.05


def reach_of(obj: Object) -> float:
    """The radius of a ball around the object."""
    if obj.type != "MESH" or obj.modifiers or not cast(Mesh, obj.data).vertices:
        parts = obj.instance_collection.all_objects if obj.instance_collection else ()
        return max((each.dimensions.length / 2 for each in (obj, *parts)), default=0.0)
    vertices = cast(Mesh, obj.data).vertices
    points = np.empty((len(vertices), 3), np.float32)
    vertices.foreach_get("co", points.ravel())
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return float(np.linalg.norm((points - middle) * np.array(obj.scale), axis=1).max())


def copy_reach(emitter: Object) -> float:
    settings = emitter.bsde_copies
    sources = (settings.source, *(settings.collection.all_objects if settings.collection else ()))
    reaches = [reach for obj in sources if obj and 0 < (reach := reach_of(obj)) < math.inf]
    return settings.size * max(reaches, default=UNKNOWN_REACH)


def fit(emitter: Object, scene: Scene) -> None:
    """It holds so many copies at once, and is refilled each time that they have flown or fallen clear."""
    settings, reach = emitter.bsde_copies, copy_reach(emitter)
    frames = max(settings.frame_end - settings.frame_start, 0)
    seconds = frames * scene.render.fps_base / scene.render.fps * scene.bsde.time_scale
    speed, pull = settings.velocity.length, scene.gravity.length * scene.use_gravity

    def capacity(radius: float) -> float:
        way = radius + 2 * reach
        mean_speed = (speed + math.sqrt(speed * speed + 2 * pull * way)) / 2
        return FILLED * (radius / reach + 1) ** 3 * (1 + seconds * min(mean_speed / way, 1 / scene.bsde.max_step))

    radius = SMALLEST * reach
    while capacity(radius) < settings.count:
        radius *= GROWTH
    emitter.empty_display_size = radius
    settings.fitted_radius = emitter.empty_display_size


def is_fitted(obj: Object) -> bool:
    """Whether the radius is still the one that `fit` chose, and not the artist's own."""
    return obj.type == "EMPTY" and obj.empty_display_size == obj.bsde_copies.fitted_radius
