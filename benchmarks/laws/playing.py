"""Plays a trial in an engine, frame by frame as Blender would, and BSDE at its defaults as one such engine."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import World

from .trial import FPS, Joint, Part, Track, Trial


def placed(trial: Trial, position: Any, rotation: Any) -> tuple[Any, Any]:
    return trial.heading.apply(position), (trial.heading * Rotation.from_quat(rotation)).as_quat()


def keyed_poses(trial: Trial, frame: float) -> dict[int, tuple[Any, Any]]:
    return {index: placed(trial, *part.path(frame / FPS)) for index, part in enumerate(trial.parts) if part.path}


def play(trial: Trial, engine: Any) -> Track:
    """The engine has been built from the trial, turned to its heading."""
    states = [engine.states()]
    for frame in range(1, trial.frames + 1):
        engine.advance(frame)
        states.append(engine.states())
    position, rotation, velocity, spin = (np.array(column) for column in zip(*states, strict=True))
    if not all(np.isfinite(column).all() for column in (position, rotation, velocity, spin)):
        raise FloatingPointError("it blew up")
    back, shape = trial.heading.inv(), position.shape
    position, velocity, spin = (back.apply(each.reshape(-1, 3)).reshape(shape) for each in (position, velocity, spin))
    rotation = (back * Rotation.from_quat(rotation.reshape(-1, 4))).as_quat().reshape(*shape[:2], 4)
    return Track(np.arange(len(states)) / FPS, position, rotation, velocity, spin)


def solid_settings(trial: Trial, part: Part) -> dict[str, Any]:
    position, rotation = placed(trial, part.position, part.rotation)
    return {
        "position": position,
        "rotation": rotation,
        "velocity": trial.heading.apply(part.velocity),
        "angular_velocity": trial.heading.apply(part.spin),
        "motion": "DYNAMIC" if part.moves else "SEMISTATIC" if part.path else "STATIC",
        "density": part.density,
        "friction": part.friction,
        "elastic": part.elastic,
        "rolling_friction": part.rolling_friction,
        "collides": trial.solids_meet,
    }


def joint_settings(trial: Trial, joint: Joint) -> dict[str, Any]:
    anchor, axis = trial.heading.apply(joint.anchor), trial.heading.apply(joint.axis)
    return {"anchor": anchor, "axis": axis, "motor_speed": joint.speed, "motor_force": joint.force}


class Bsde:
    def __init__(self, trial: Trial, threads: int = 1) -> None:
        self.trial, self.world = trial, World(gravity=(0, 0, -trial.gravity), threads=threads)
        solids = [self.world.add(list(part.shapes), **solid_settings(trial, part)) for part in trial.parts]
        for joint in trial.joints:
            other = None if joint.b is None else solids[joint.b]
            self.world.add_joint(joint.kind, solids[joint.a], other, **joint_settings(trial, joint))

    def advance(self, frame: int) -> None:
        if keyed := keyed_poses(self.trial, frame):
            positions, rotations = zip(*keyed.values(), strict=True)
            onward = tuple(zip(*keyed_poses(self.trial, frame + 1).values(), strict=True))
            self.world.drive(list(keyed), positions, rotations, 1 / FPS, onward)
        self.world.step(1 / FPS)

    def states(self) -> tuple[Any, ...]:
        return tuple(self.world.states()[:4])
