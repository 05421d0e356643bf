"""How far the joint of a limb turns. Its frame has Z along the limb, and bends about X.

Limits count from the rest pose. Where the animation goes beyond them they give way to it, or a limb would jump as soon
as physics took it over.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.trigonometry import cosine

GRAIN = math.radians(3)  # in which limits give way, so that they seldom change
STRAIGHT = math.radians(0.1)  # a hinge that its animation twists or leans less is a pure hinge
Range = tuple[tuple[float, float], ...]  # the least and the greatest angle about X, Y and Z


class Turning(NamedTuple):
    """The axes have a row for each frame, and are in the world."""

    own: np.ndarray
    resting: np.ndarray  # where those would be if the limb stood to its parent as in the rest pose
    limits: Range
    is_hinge: bool

    def placement(self) -> dict[str, Any]:
        own, base = (tuple(frames.to_quaternions(each).tolist()) for each in (self.own[0], self._bases[0]))
        return {"rotation": base, "rotation_a": own}

    def ranges(self) -> list[Range]:
        """For each frame, the limits with room for its pose. Those of a cone count from its middle."""
        turn = frames.in_axes(self._bases, self.own)
        (x, y, z), limits = turn[:, :, 2].T, np.tile(np.array(self.limits, float), (len(turn), 1, 1))
        if self.is_hinge:
            angles = np.column_stack(
                [np.arctan2(-y, z), np.arcsin(x.clip(-1, 1)), np.arctan2(-turn[:, 0, 1], turn[:, 0, 0])]
            )
            angles[:, 1:] *= np.abs(angles[:, 1:]) > STRAIGHT
            limits[:, 1:] = 0.0
        else:
            halves, twist = np.maximum(np.ptp(self.limits[:2], axis=1) / 2, GRAIN), frames.to_quaternions(turn)[:, 2:]
            opening = (
                np.arccos(z.clip(-1, 1)) * np.hypot(y / halves[0], x / halves[1]) / np.maximum(np.hypot(x, y), 1e-9)
            )
            limits[:, :2] = (np.maximum(np.ceil(opening / GRAIN) * GRAIN, 1)[:, None] * halves)[..., None] * (-1, 1)
            twist *= np.copysign(1, twist[:, 1:])
            angles = np.column_stack([0 * x, 0 * x, 2 * np.arctan2(*twist.T)])
        limits[..., 0] -= np.ceil(np.maximum(limits[..., 0] - angles - STRAIGHT, 0) / GRAIN) * GRAIN
        limits[..., 1] += np.ceil(np.maximum(angles - limits[..., 1] - STRAIGHT, 0) / GRAIN) * GRAIN
        if self.is_hinge:  # The engine makes the axis that turns least the middle one of its gimbal.
            leaning = np.abs(limits[:, 1]).max(axis=1)
            limits[:, 2, 0], limits[:, 2, 1] = (
                np.minimum(limits[:, 2, 0], -leaning),
                np.maximum(limits[:, 2, 1], leaning),
            )
        return [tuple(map(tuple, each)) for each in (limits.round(6) + 0.0).tolist()]

    def options(self, reached: Range, friction: float | None) -> dict[str, Any]:
        if self.is_hinge:
            turning = (engine.Axis(limits=each, motor_force=friction) for each in reached)
            return {"axes": (*[engine.Axis(locked=True)] * 3, *turning)}
        return {
            "cone_limit": reached[0][1],
            "cone_limit_y": reached[1][1],
            "limits": reached[2],
            "motor_force": friction,
        }

    @property
    def _bases(self) -> np.ndarray:
        middle = np.array([*np.mean(self.limits[:2], axis=1), 0.0]) * (not self.is_hinge)
        along = cosine(float(frames.length(middle)) / 2)
        return frames.product(
            self.resting, frames.to_axes(np.append(frames.unit(middle) * math.sqrt(1 - along * along), along))
        )
