"""A shot: everything that the simulation depends on, as plain values. Equal shots give equal results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .bodies import Bodies, Changes, Settings
from .ids import Id
from .units import Units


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

    def time_at(self, elapsed: float) -> float:
        """The simulated seconds so many frames after the first."""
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


@dataclass(frozen=True)
class Joint:
    id: Id
    type: str
    bodies: tuple[Id, Id | None]  # None is the world
    options: dict[str, Any]  # for World.add_joint
    changes: Changes


@dataclass(frozen=True)
class Gluing:
    """The bodies that one glue holds together."""

    owner: str
    bodies: tuple[Id, ...]
    options: dict[str, Any]  # for World.add_glue
    changes: Changes


@dataclass(frozen=True)
class Field:
    owner: str
    states: tuple[dict[str, Any] | None, ...]  # for engine.Field, or None while it is off: for all frames or for each
    parent_body: Id | None  # the simulated one in whose frame it is placed
    source: Id | None  # the body that it is part of and does not push


class Explosion(NamedTuple):
    elapsed: int
    center: tuple[float, ...]
    speed: float
    radius: float
    parent_body: Id | None  # as for a field


@dataclass(frozen=True)
class Shot:
    conditions: Conditions
    bodies: list[Bodies] = field(default_factory=list)  # objects first, then copies
    joints: list[Joint] = field(default_factory=list)
    glues: list[Gluing] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    explosions: list[Explosion] = field(default_factory=list)


class Rows:
    """A shot's bodies in one list, which is how the simulator and the recording keep them."""

    def __init__(self, sets: list[Bodies]) -> None:
        self.sets = sets
        bounds = np.cumsum([0, *map(len, sets)]).tolist()
        self.count: int = bounds[-1]
        self.of_owner = {each.owner: range(a, b) for each, a, b in zip(sets, bounds, bounds[1:], strict=False)}
        self.objects = sum(not each.are_copies for each in sets)  # They have the first rows.
        self._sets, self._firsts = np.repeat(np.arange(len(sets)), np.diff(bounds)).tolist(), bounds

    def row_of(self, body: Id) -> int | None:
        rows = self.of_owner.get(body.owner)
        return None if rows is None else rows[max(body.part - 1, 0)]

    def locate(self, row: int) -> tuple[Bodies, int]:
        """The set that a row is in, and its index there."""
        number = self._sets[row]
        return self.sets[number], row - self._firsts[number]

    def id_of(self, row: int) -> Id:
        bodies, index = self.locate(row)
        return bodies.id_of(index)

    def spread(self, values: list[Any]) -> np.ndarray:
        """A value for each row, from one for each set."""
        return np.repeat(values, list(map(len, self.sets)))

    def column(self, value_of: Callable[[Settings], Any], otherwise: Any) -> np.ndarray:
        """Something of each row's settings."""
        own = [value_of(each.settings[0]) for each in self.sets[: self.objects]]
        copies = [each.column(list(map(value_of, each.settings)), otherwise) for each in self.sets[self.objects :]]
        return np.concatenate([np.array([*own, otherwise])[:-1], *copies])
