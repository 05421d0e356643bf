"""Read where, when and how an emitter releases its copies."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from ...engine.geometry.trigonometry import cosine
from ...shot import limits
from ...shot.bodies import Emitter
from ...shot.values import Conditions
from ..data import curves, hosts, solids, span, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from . import meshes
from .conditions import series

REGIONS = {"CUBE": "BOX", "CIRCLE": "DISC"}  # by how an empty is drawn; any other is a ball


def read(scene: Scene, host: Object, conditions: Conditions, directory: Directory) -> Emitter:
    settings = host.bsde_copies
    parent_body = next(filter(solids.is_simulated, transforms.ancestors(host)), None)
    keyed = any(curve.data_path.startswith("bsde_copies.") for curve in curves.affecting(host))
    sampled = span.sampled(scene)[: None if keyed or not transforms.is_plain(host) else 1]
    if excess := limits.animation_excess(len(sampled) - span.OVERRUN, 1):
        raise ValueError(excess)
    matrices: list[np.ndarray] = []
    launches, tree = [], hosts.tree_of(host)
    before = hosts.signal(tree, hosts.HIDE)
    with helper_scene_of(scene, [host]) as helper:
        for frame in sampled:
            depsgraph = helper.at(frame)
            seen = host.evaluated_get(depsgraph)
            if not matrices:
                region, corners = _region(seen)
            matrices.append(np.array(seen.matrix_world, np.float64))
            if parent_body:
                space = frames.rigid_part(np.array(parent_body.evaluated_get(depsgraph).matrix_world, np.float64))
                matrices[-1] = frames.product(frames.rigid_inverse(space), matrices[-1])
            own = seen.bsde_copies
            launches.append((*own.velocity, cosine(own.spread), own.speed_random, own.spin, own.inherit))
    hosts.signal(tree, before)
    if not (np.abs(matrices) <= checks.LARGEST).all():
        raise ValueError("its transform is not finite")
    return Emitter(
        due=_due(scene, settings, conditions),
        seed=settings.seed,
        region=region,
        corners=corners,
        matrices=np.array(matrices),
        launches=np.array(launches, np.float32).astype(np.float64),  # which drops the cosine's last bits
        parent_body=directory.body_of(parent_body),
        turns_at_random=settings.use_random_rotation,
    )


def _due(scene: Scene, settings: Any, conditions: Conditions) -> np.ndarray:
    """In frames since the first, and evenly in simulated time, so that slow motion slows the stream too."""
    first = conditions.first_frame
    start, end = settings.frame_start, max(settings.frame_end, settings.frame_start)
    _, durations = series(scene, range(first, max(end, first) + 1))  # also beyond the scene's End
    if len(durations) == 1:
        return np.linspace(start, end, settings.count) - first
    clock = replace(conditions, durations=durations)
    times = np.linspace(clock.time_at(start - first), clock.time_at(end - first), settings.count).tolist()
    # Rounded, so that a copy that is due on a whole frame is there on it.
    return np.round([clock.frame_of(time) - first for time in times], 6)


def _region(seen: Object) -> tuple[str, np.ndarray]:
    if seen.type == "EMPTY":
        return REGIONS.get(seen.empty_display_type, "BALL"), np.full((1, 3, 3), seen.empty_display_size)
    vertices, triangles, *_ = meshes.read_evaluated(seen)
    if not np.isfinite(vertices).all():
        raise ValueError("its mesh has vertices that are not finite numbers")
    corners = vertices[triangles] if len(triangles) else np.repeat(vertices[:, None], 3, axis=1)
    return ("FACES", corners.astype(np.float64)) if len(corners) else ("BALL", np.zeros((1, 3, 3)))
