"""A shot: everything that the simulation depends on, as plain values. Equal shots give equal results."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry.fit import Fit
from .units import Units


class Conditions(NamedTuple):
    first_frame: int
    last_frame: int
    frame_time: float  # simulated seconds
    gravity: tuple[tuple[float, ...], ...]  # one vector, or one for each frame
    max_step: float
    min_step: float
    max_frame: float
    threads: int
    units: Units

    def time_of(self, frame: float) -> float:
        return (frame - self.first_frame) * self.frame_time

    def frame_of(self, time: float) -> float:
        return self.first_frame + time / self.frame_time


@dataclass(frozen=True)
class Solid:
    uid: int  # the object's session_uid
    name: str = field(compare=False)
    motion: str
    simulated: bool  # the engine moves it, so its poses are cached, shown and baked
    options: dict[str, Any]  # for World.add
    fingerprint: tuple[Any, ...]  # stands for `fit` and `track`
    fit: Fit = field(compare=False)
    track: np.ndarray = field(compare=False)  # (frames, 4, 4) rigid poses if the artist animates it, else (1, 4, 4)
    reach: float = field(compare=False)  # from its origin to its farthest vertex
    fixed: bool = field(compare=False)  # without playback, its world matrix is the same on every frame
    carrier: int | None = field(compare=False)  # the uid of its nearest simulated ancestor

    @property
    def mass(self) -> float | None:
        if self.fit.mass_properties is None:
            return None
        return self.options["mass"] or self.options["density"] * self.fit.mass_properties.volume


@dataclass(frozen=True)
class Joint:
    uid: int
    name: str = field(compare=False)
    type: str
    solids: tuple[int, int | None]  # uids; None is the world
    options: dict[str, Any]  # for World.add_joint


class Problem(NamedTuple):
    """Why an object is not simulated as the artist asked."""

    uid: int
    name: str
    cause: str
    verdict: str = "is left out"

    def __str__(self) -> str:
        return f"{self.name!r} {self.verdict}: {self.cause}"


@dataclass(frozen=True)
class Shot:
    conditions: Conditions
    solids: list[Solid]
    joints: list[Joint]
    problems: list[Problem] = field(compare=False)
