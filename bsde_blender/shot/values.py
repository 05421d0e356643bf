"""A shot: everything that the simulation depends on, as plain values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .bodies import Bodies, Changes, Settings
from .ids import Id
from .units import Units

if TYPE_CHECKING:
    from .. import engine
    from .vehicles import Wheel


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
    seed: int = 0

    @property
    def length(self) -> int:
        """How many frames follow the first."""
        return self.last_frame - self.first_frame

    @property
    def reach(self) -> int:
        """The same with the frame that motion blur looks into."""
        return self.length + 1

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
    # Options that let it take the pose of its animation. Each holds from its frame on, unless the joint is limp.
    poses: Changes = field(default_factory=dict)
    wheel: "Wheel | None" = None


@dataclass(frozen=True)
class Gluing:
    """The bodies that one glue holds together."""

    owner: str
    bodies: tuple[Id, ...]
    options: dict[str, Any]  # for World.add_glue
    changes: Changes
    faces: "engine.Faces | None" = field(default=None, compare=False)  # between shards, which come first
    fingerprint: bytes = b""  # stands for those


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


@dataclass(frozen=True, eq=False)
class Shot:
    conditions: Conditions
    bodies: list[Bodies] = field(default_factory=list)  # objects first, then copies
    joints: list[Joint] = field(default_factory=list)
    glues: list[Gluing] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    explosions: list[Explosion] = field(default_factory=list)

    @cached_property
    def rows(self) -> "Rows":
        return Rows(self.bodies)

    @cached_property
    def awaited(self) -> list[tuple[str, Id]]:
        """The owners of bodies that wait for a trigger, each with that."""
        found = [
            (x.owner, Id(own.cues.trigger)) for x in self.bodies for own in x.settings if own.cues and own.cues.trigger
        ]
        copies = self.bodies[self.rows.objects :]
        return found + [(each.owner, each.id_of(index)) for each in copies for index in each.triggers.values()]

    @cached_property
    def movers(self) -> frozenset[str]:
        """The owners of all bodies that can pass on what others do. The rest is scenery, which goes its own way."""
        simulated = (each.owner for each in self.bodies for own in each.settings if own.simulated)
        return frozenset([*simulated, *(awaited.owner for _, awaited in self.awaited)])

    @cached_property
    def is_scripted(self) -> bool:
        """Whether a user's Python has a say in it."""
        return any("data" in own.options for each in self.bodies for own in each.settings)


class Rows:
    """A shot's bodies in one list, which is how the simulator and the recording keep them."""

    def __init__(self, sets: list[Bodies]) -> None:
        self.sets = sets
        self.objects = len(sets)  # They have the first rows.
        while self.objects and sets[self.objects - 1].are_copies:
            self.objects -= 1
        self.lengths = np.array([1] * self.objects + [len(each) for each in sets[self.objects :]], np.int64)
        self._firsts = [0, *self.lengths.cumsum().tolist()]
        self.count: int = self._firsts[-1]
        self.owners = [each.owner for each in sets]
        self.of_owner = dict(zip(self.owners, map(range, self._firsts, self._firsts[1:]), strict=True))
        self._sets = self.spread(np.arange(len(sets))).tolist()

    @cached_property
    def starts(self) -> np.ndarray:
        return np.concatenate([np.empty((0, 4, 4)), *[each.starts for each in self.sets]])

    def places_in(self, other: "Rows") -> np.ndarray:
        """For each row, the one that its body has there, or −1."""
        if self.owners == other.owners and np.array_equal(self.lengths, other.lengths):
            return np.arange(self.count)
        theirs = map(other.of_owner.get, self.owners)
        firsts = self.spread(
            [x.start if x and len(x) == n else -1 for x, n in zip(theirs, self.lengths.tolist(), strict=True)]
        )
        places: np.ndarray = np.where(firsts < 0, -1, firsts + np.arange(self.count) - self.spread(self._firsts[:-1]))
        return places.astype(np.int64)

    def among(self, owners: Iterable[str]) -> np.ndarray:
        """Whether each row belongs to one of these."""
        chosen = np.zeros(self.count, bool)
        chosen[[row for owner in owners for row in self.of_owner.get(owner, ())]] = True
        return chosen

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

    def spread(self, values: Any) -> np.ndarray:
        """A value for each row, from one for each set."""
        return np.repeat(values, self.lengths)

    def column(self, value_of: Callable[[Settings], Any], otherwise: Any) -> np.ndarray:
        """Something of each row's settings."""
        own = [value_of(each.settings[0]) for each in self.sets[: self.objects]]
        copies = [each.column(list(map(value_of, each.settings)), otherwise) for each in self.sets[self.objects :]]
        return np.concatenate([np.array([*own, otherwise])[:-1], *copies])
