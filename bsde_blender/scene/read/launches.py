"""The motion that a solid starts with because its parent is already moving on the first frame."""

import numpy as np
from bpy.types import Object

from ...engine.geometry import frames
from ...shot.values import Conditions
from ..data import solids, transforms
from . import vetting
from .schedules import Options

SAMPLES = 3  # frames, which give a velocity and how it changes
NAMES = ("velocity", "angular_velocity")


def is_carried_in(obj: Object) -> bool:
    """Whether it is free from the first frame on, and an animation that is not its own moves it there."""
    if not solids.is_simulated(obj) or solids.is_directed(obj) or transforms.is_animated(obj):
        return False
    parent_body = vetting.parent_body_of(obj)
    has_parent = obj.parent is not None or any(each.type == "CHILD_OF" for each in obj.constraints)
    return has_parent and (parent_body is None or solids.is_directed(parent_body) or is_carried_in(parent_body))


def inherited(
    obj: Object, center: np.ndarray, pose: np.ndarray, samples: np.ndarray | None, conditions: Conditions
) -> Options:
    """For each of velocity and spin that the solid leaves at zero. `center` is that of its mass, in its own axes."""
    velocity = spin = np.zeros(3)
    if samples is not None and np.isfinite(samples).all() and (duration := float(conditions.duration(0))) > 0:
        poses = frames.rigid_part(samples)
        places = poses[:, :3, 3] + frames.transform(poses[:, :3, :3], center)
        velocity = _at_start(np.diff(places, axis=0)) / duration
        spin = _at_start(frames.turn_between(poses[:-1], poses[1:])) / duration
    thrown = [each for each in transforms.ancestors(obj) if solids.is_simulated(each) and not solids.is_directed(each)]
    if giver := next((each for each in thrown if any(each.bsde.velocity[:] + each.bsde.angular_velocity[:])), None):
        spin = np.array(giver.bsde.angular_velocity) if any(giver.bsde.angular_velocity) else spin
        if transforms.is_plain(giver):
            arm = pose[:3, 3] + frames.transform(pose[:3, :3], center) - transforms.plain_matrix(giver).translation
            velocity = np.array(giver.bsde.velocity) + frames.cross(spin, arm)
    found = zip(NAMES, (velocity, spin), strict=True)
    return {name: tuple(value.tolist()) for name, value in found if value.any() and not any(getattr(obj.bsde, name))}


def _at_start(moves: np.ndarray) -> np.ndarray:
    """From those of the first two frames, as the engine has it for an animated solid. A jump is no steady motion."""
    first, second = moves
    start = 1.5 * first - 0.5 * second
    is_steady = frames.dot(first, second) > 0.5 * frames.dot(first, first) and frames.dot(start, first) > 0
    result: np.ndarray = start * is_steady
    return result
