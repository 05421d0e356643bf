"""The shapes of limbs, from the skin that their bones move."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ... import engine
from ...engine.geometry import frames
from ...engine.geometry.fit import Fit
from ..data import span
from ..data.helper_scene import helper_scene_of

MOST_VERTICES = 20_000  # of one mesh; more say nothing new about a hull
SHARED = 0.4  # of its weight, from which a vertex is part of a limb; so those at a joint are part of both
# A limb's hull has the outermost vertex in each of these directions, once it is stretched to a cube.
DIRECTIONS = frames.unit(np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if any(each)], float))
COVERED = 0.6  # of a limb's length; a skin with vertices along less has only a ring of them there
SLENDER = 6.0  # radii in the length of a bone of which nothing else is known
Weights = dict[str, dict[int, float]]  # by bone, and by the number of a vertex


def read(scene: Scene, skins: dict[Object, list[Object]]) -> dict[Object, tuple[np.ndarray, Weights]]:
    """For each armature, the vertices in the world on the first frame, and how much each bone has to say in them."""
    found = {rig: (np.empty((0, 3)), Weights()) for rig in skins}
    if meshes := list(dict.fromkeys(skin for own in skins.values() for skin in own)):
        with helper_scene_of(scene, meshes) as helper:
            depsgraph = helper.at(span.first(scene))
            for rig, own in skins.items():
                points = [np.empty((0, 3))]
                weights: Weights = defaultdict(dict)
                for skin in own:
                    points.append(_read_skin(rig, skin, depsgraph, sum(map(len, points)), weights))
                found[rig] = np.concatenate(points), {name: x for name, x in weights.items() if name in rig.pose.bones}
    return found


def _read_skin(rig: Object, skin: Object, depsgraph: Any, first: int, weights: Weights) -> np.ndarray:
    evaluated = skin.evaluated_get(depsgraph)
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    points, stride = np.empty((len(mesh.vertices), 3), np.float32), len(mesh.vertices) // MOST_VERTICES + 1
    mesh.vertices.foreach_get("co", points.ravel())
    names, chosen = skin.vertex_groups.keys(), range(0, len(points), stride)
    if skin.parent == rig and skin.parent_type == "BONE":
        weights[skin.parent_bone] |= dict.fromkeys(range(first, first + len(chosen)), 1.0)
    else:
        for number, vertex in enumerate(map(mesh.vertices.__getitem__, chosen), first):
            for each in vertex.groups:
                if each.weight and each.group < len(names):
                    weights[names[each.group]][number] = each.weight
    evaluated.to_mesh_clear()
    matrix = np.array(evaluated.matrix_world, np.float64)
    return np.nan_to_num(frames.transform(matrix[:3, :3], points[::stride].astype(np.float64)) + matrix[:3, 3])


def points_by_limb(points: np.ndarray, weights: Weights, limbs: dict[str, str | None]) -> dict[str, np.ndarray]:
    """`limbs` names the limb of each bone that carries something."""
    shares: dict[str | None, np.ndarray] = defaultdict(lambda: np.zeros(len(points)))
    for name, own in weights.items():
        if name in limbs:
            shares[limbs[name]][list(own)] += list(own.values())
    total = sum(shares.values())
    return {limb: points[own > SHARED * total] for limb, own in shares.items() if limb}


def fit(points: np.ndarray, frame: np.ndarray, length: float, radius: float, is_hull: bool) -> Fit:
    """The points are in the limb's own axes, and `frame` has the axes that have Z along it. A radius of 0 is found."""
    own = frames.transform(frame.T, points)
    shape: Any = None
    found = float(np.sqrt(np.mean(frames.dot(own[:, :2], own[:, :2])))) if len(own) else 0.0
    if is_hull and found > 1e-3 * length:
        if np.ptp(own[:, 2]) < COVERED * length:
            own = np.concatenate([own, *(own * (0.8, 0.8, 0) + (0, 0, end) for end in (0, length))])
        if np.ptp(own, axis=0).min() > 0.05 * found:
            outermost = np.unique((DIRECTIONS[:, None] * (own / np.ptp(own, axis=0))).sum(axis=2).argmax(axis=1))
            try:
                shape = engine.Hull(frames.transform(frame, own[outermost]))
            except ValueError:  # It is flat, as a card of hair is.
                shape = None
    if shape is None or shape.mass_properties.volume < 0.1 * found * found * length:
        radius = radius or (found if found > 1e-3 * length else length / SLENDER)
        shape = engine.Capsule(
            radius, max(length - radius, 0.0), frame[:, 2] * length / 2, frames.to_quaternions(frame)
        )
    return Fit((shape,), shape.mass_properties)
