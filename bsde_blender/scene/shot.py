"""A shot: everything that the simulation depends on, as plain values. Equal shots give equal results."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..engine.geometry.fit import Fit
from .problem import Problem
from .units import Units

if TYPE_CHECKING:
    from .inputs.deformation import Deformation

# What keys and drivers make of an object's options, by the number of frames since the first.
Changes = dict[int, dict[str, Any]]


@dataclass(frozen=True)
class Conditions:
    first_frame: int
    last_frame: int
    durations: tuple[float, ...]  # simulated seconds: one for all frames, or one for each
    gravity: tuple[tuple[float, ...], ...]  # likewise
    max_step: float
    min_step: float
    max_frame: float
    units: Units
    threads: int = field(compare=False)

    @property
    def length(self) -> int:
        """How many frames follow the first."""
        return self.last_frame - self.first_frame

    def duration(self, elapsed: Any) -> Any:
        """Of the frame, or each of the frames, that begins `elapsed` whole frames after the first."""
        return self._durations[np.minimum(elapsed, len(self.durations) - 1)]

    def time_of(self, frame: float) -> float:
        elapsed = frame - self.first_frame
        whole = int(min(max(elapsed, 0), len(self.durations) - 1))
        return float(self._beginnings[whole] + (elapsed - whole) * self.durations[whole])

    def frame_of(self, time: float) -> float:
        whole = max(int(self._beginnings.searchsorted(time, "right")) - 1, 0)
        return float(self.first_frame + whole + (time - self._beginnings[whole]) / self.durations[whole])

    @cached_property
    def _durations(self) -> np.ndarray:
        return np.array(self.durations)

    @cached_property
    def _beginnings(self) -> np.ndarray:
        return np.cumsum([0.0, *self.durations[:-1]])


class Cues(NamedTuple):
    """When physics has a solid and when its animation does. Frames are counted from the first."""

    motions: dict[int, str]  # by the frame from which each holds
    wait: str
    release: int  # the frame that it waits for, or 0
    trigger: int | None  # the uid of the solid that it waits for

    def motion_at(self, elapsed: int) -> str:
        return self.motions[max(frame for frame in self.motions if frame <= elapsed)]


@dataclass(frozen=True)
class Solid:
    uid: int  # the object's session_uid
    name: str = field(compare=False)
    motion: str  # DYNAMIC if it is so on any frame
    simulated: bool  # the engine moves it, so its poses are cached, shown and baked
    options: dict[str, Any]  # for World.add
    changes: Changes
    shape_key: tuple[Any, ...]  # stands for `fit`
    course: tuple[Any, ...]  # stands for `track`, `laps` and `deformation`
    fit: Fit = field(compare=False)
    track: np.ndarray = field(compare=False)  # (frames, 4, 4) rigid poses if the artist animates it, else (1, 4, 4)
    laps: np.ndarray | None = field(compare=False)  # whole turns between the frames of `track`
    reach: float = field(compare=False)  # from its origin to its farthest vertex
    fixed: bool = field(compare=False)  # without playback, its world matrix is the same on every frame
    carrier: int | None = field(compare=False)  # the uid of its nearest simulated ancestor
    cues: Cues | None = None
    deformation: "Deformation | None" = field(default=None, compare=False)  # `fit` is then its first frame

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
    changes: Changes


@dataclass(frozen=True)
class Glue:
    uid: int
    name: str = field(compare=False)
    solids: tuple[int, ...]  # uids
    options: dict[str, Any]  # for World.add_glue
    changes: Changes


@dataclass(frozen=True)
class Field:
    uid: int
    name: str = field(compare=False)
    states: tuple[dict[str, Any] | None, ...]  # for engine.Field, or None while it is off: for all frames or for each
    carrier: int | None  # the uid of the simulated solid in whose frame it is placed
    source: int  # the uid of the object that it is part of and does not push


class Explosion(NamedTuple):
    elapsed: int
    center: tuple[float, ...]
    speed: float
    radius: float
    carrier: int | None  # as for a field


@dataclass(frozen=True)
class Shot:
    conditions: Conditions
    solids: list[Solid]
    joints: list[Joint]
    problems: list[Problem] = field(compare=False)
    glues: list[Glue] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    explosions: list[Explosion] = field(default_factory=list)
