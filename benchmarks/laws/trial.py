"""A scene as plain data that any engine can be given, and what came of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box

G = 9.81
FPS = 24
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
X, Y, Z = np.eye(3)


class Dice:
    """All that is left to chance in one scene."""

    def __init__(self, family: str, seed: int) -> None:
        self.random = np.random.default_rng([seed, *family.encode()])

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def spread(self, low: float, high: float) -> float:
        """Evenly over the orders of magnitude."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def pick(self, *choices: Any) -> Any:
        return choices[self.count(0, len(choices) - 1)]

    def size(self) -> float:
        return self.spread(0.01, 10.0)

    def densities(self, count: int) -> list[float]:
        """The greatest is up to 1,000 times the least."""
        shares = self.random.uniform(size=count)
        shares = (shares - shares.min()) / (np.ptp(shares) or 1.0)
        return list(300.0 * self.spread(1.0, 1000.0) ** shares)


def turn(axis: Any, angle: float) -> Any:
    return Rotation.from_rotvec(np.multiply(axis, angle)).as_quat()


def ease(share: Any) -> Any:
    share = np.clip(share, 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@dataclass
class Part:
    shapes: Sequence[Any]
    position: Any = (0.0, 0.0, 0.0)
    rotation: Any = UPRIGHT
    velocity: Any = (0.0, 0.0, 0.0)
    spin: Any = (0.0, 0.0, 0.0)
    density: float = 1000.0
    friction: float = 0.7
    elastic: float = 0.3
    rolling_friction: float = 0.005
    moves: bool = True
    path: Callable[[float], tuple[Any, Any]] | None = None  # of a keyed part: its position and rotation at a time

    @property
    def mass(self) -> float:
        return self.density * sum(shape.mass_properties.volume for shape in self.shapes)


@dataclass
class Joint:
    """BALL, HINGE, SLIDER or FIXED."""

    kind: str
    a: int
    b: int | None
    anchor: Any
    axis: Any = (0.0, 0.0, 1.0)
    speed: float | None = None  # of a motor
    force: float | None = None


class Track(NamedTuple):
    """By frame and then by part, in the scene's own axes. Velocities are those of the centres of mass."""

    times: Any
    position: Any
    rotation: Any
    velocity: Any
    spin: Any

    def point(self, part: int | None, start: Any) -> Any:
        """Where a point goes that is fixed in a part, or in the world."""
        if part is None:
            return np.broadcast_to(start, (len(self.times), 3))
        turns = Rotation.from_quat(self.rotation[:, part])
        return self.position[:, part] + turns.apply(turns[0].inv().apply(start - self.position[0, part]))

    def seen_from(self, carrier: int, part: int) -> Any:
        way = self.position[:, part] - self.position[:, carrier]
        return Rotation.from_quat(self.rotation[:, carrier]).inv().apply(way)


@dataclass
class Trial:
    """`law` gives the errors of a track by name, each as a share of its bound."""

    dice: Dice
    size: float
    parts: list[Part] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    seconds: float = 1.0
    gravity: float = G
    solids_meet: bool = True
    law: Callable[[Track], dict[str, float]] = lambda _: {}

    def __post_init__(self) -> None:
        self.heading = Rotation.from_rotvec(Z * self.dice.between(0.0, math.tau))

    @property
    def pace(self) -> float:
        """The seconds in which a thing of this size falls over."""
        return math.sqrt(self.size / G)

    @property
    def frames(self) -> int:
        return math.ceil(self.seconds * FPS)

    def add(self, *shapes: Any, **settings: Any) -> int:
        self.parts.append(Part(shapes, **settings))
        return len(self.parts) - 1

    def fix(self, *shapes: Any, **settings: Any) -> int:
        return self.add(*shapes, **{"moves": False, "friction": 1.0, "elastic": 1.0, **settings})

    def key(self, *shapes: Any, path: Callable[[float], tuple[Any, Any]], **settings: Any) -> int:
        position, rotation = path(0.0)
        return self.fix(*shapes, path=path, position=position, rotation=rotation, **settings)

    def add_floor(self, half_width: float, **settings: Any) -> int:
        return self.fix(Box((half_width, half_width, self.size), center=(0, 0, -self.size)), **settings)

    def join(self, *arguments: Any, **settings: Any) -> None:
        self.joints.append(Joint(*arguments, **settings))

    def widest_gap(self, track: Track) -> float:
        """Of any joint's pin; for a slider, across its axis."""
        widest = 0.0
        for joint in self.joints:
            gap = track.point(joint.a, joint.anchor) - track.point(joint.b, joint.anchor)
            if joint.kind == "SLIDER":
                gap = np.cross(
                    gap, track.point(joint.b, joint.anchor + joint.axis) - track.point(joint.b, joint.anchor)
                )
            widest = max(widest, np.linalg.norm(gap, axis=1).max())
        return float(widest)

    def energy(self, track: Track) -> Any:
        """By frame, for parts of one shape that is centred on their origin."""
        total = np.zeros(len(track.times))
        for index, part in enumerate(self.parts):
            if part.moves:
                spin = Rotation.from_quat(track.rotation[:, index]).inv().apply(track.spin[:, index])
                inertia = part.shapes[0].mass_properties.inertia * part.density
                total += part.mass * (0.5 * (track.velocity[:, index] ** 2).sum(axis=1))
                total += part.mass * self.gravity * track.position[:, index, 2] + 0.5 * (spin @ inertia * spin).sum(
                    axis=1
                )
        return total
