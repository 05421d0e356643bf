"""The keyframes that make bones move as playback shows them, once their constraints are muted."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...engine.geometry import frames
from ...shot.steps import Steps
from ..data import pins, transforms
from ..data.helper_scene import helper_scene_of
from ..read.skeletons import pose_matrices
from ..show.bones import UNKNOWN, Poser, put_on
from ..simulation import Simulation
from . import fitting
from .actions import Curve
from .swap import is_overriding

SCALE_PRECISION = 1e-5


def curves_of(scene: Scene, simulation: Simulation, rigs: list[Object]) -> Steps[dict[Object, list[Curve]]]:
    """Blender evaluates the poses, since the bones around a pinned one can do anything."""
    conditions = simulation.shot.conditions
    times = fitting.with_middles(np.arange(conditions.length + 1.0))
    posers = {rig: Poser(simulation.reading.skeletons[rig.session_uid]) for rig in rigs}
    samples: dict[Object, list[np.ndarray]] = {rig: [] for rig in rigs}
    shown: dict[Object, np.ndarray | None] = dict.fromkeys(rigs, UNKNOWN)
    with helper_scene_of(scene, rigs) as helper:
        for time in times.tolist():
            for rig, poser in posers.items():
                matrices = poser.matrices(simulation.recording, simulation.rows_of(poser.skeleton.bodies), time)
                put_on(rig, poser.skeleton, matrices, shown[rig])
                shown[rig] = matrices
            depsgraph = helper.at(conditions.first_frame + int(time), time % 1)
            for rig in rigs:
                samples[rig].append(pose_matrices(rig.evaluated_get(depsgraph)))
            yield time / len(times)
    found = {}
    for rig, poser in posers.items():
        pins.switch(rig, ())
        names = {
            *poser.skeleton.pinned,
            *(name for *_, chain in pins.solvers_of(rig, poser.skeleton.pinned) for name in chain),
        }
        bones = [bone for bone in rig.pose.bones if bone.name in names or not is_overriding(rig)]
        allowed, matrices = (
            fitting.PRECISION / scene.unit_settings.scale_length / max(rig.matrix_world.to_scale()[:]),
            np.array(samples[rig]),
        )
        found[rig] = [
            curve for bone in bones for curve in _keyed(bone, bones, matrices, times + conditions.first_frame, allowed)
        ]
        yield 1.0
    return found


def _keyed(bone: Any, bones: list[Any], matrices: np.ndarray, times: np.ndarray, allowed: float) -> list[Curve]:
    """`allowed` is in the armature's units. All the keyed bones from the root to a fingertip share it."""
    every, own = bone.id_data.pose.bones, bone.bone
    above = {"parent_matrix_local": own.parent.matrix_local} if own.parent else {}
    local = []
    for pose in matrices[:, [every.find(bone.name), every.find((bone.parent or bone).name)]].tolist():
        given = above and above | {"parent_matrix": Matrix(pose[1])}
        local.append(own.convert_local_to_pose(Matrix(pose[0]), own.matrix_local, **given, invert=True))
    basis, beyond = np.array(local, np.float64), [own, *own.children_recursive]
    axes, path = frames.axes_of(basis), transforms.rotation_path(bone)
    rows, _ = fitting.to_channels(
        fitting.poses_of(basis[:, :3, 3], axes), fitting.Mounting(), bone.rotation_mode, getattr(bone, path)[:]
    )
    reach = max((each.tail_local - own.head_local).length for each in beyond) + own.length
    for_location, for_rotation = fitting.tolerances(allowed / max(len(bones) ** 0.5, 1), reach, 1.0)
    found = fitting.curves(
        times,
        rows,
        {"location": (range(3), for_location), path: (range(3, 3 + len(getattr(bone, path))), for_rotation)},
    )
    scales = frames.in_axes(axes, basis[:, :3, :3]).diagonal(axis1=1, axis2=2)
    found += fitting.curves(times, scales, {"scale": (range(3), max(SCALE_PRECISION, for_rotation))})
    return [curve._replace(path=bone.path_from_id(curve.path)) for curve in found]
