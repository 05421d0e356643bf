"""The bodies that one object stands for: itself, its instances, shards, bones or links, or the copies that it emits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.fit import Fit
from .deformation import Deformation
from .ids import Id
from .prototypes import Prototype

# What keys and drivers make of an object's options, by the number of frames since the first.
Changes = dict[int, dict[str, Any]]

ONLY_PROTOTYPE, UNSCALED = np.zeros(1, np.int64), np.ones((1, 3))


class Cues(NamedTuple):
    """When physics has a body and when its animation does. Frames are counted from the first."""

    motions: dict[int, str]  # by the frame from which each holds
    wait: str
    release: int  # the frame that it waits for, or 0
    trigger: str | None  # the owner of the bodies whose touch it waits for
    is_led: bool = False  # Muscles go by its animation while physics has it.

    def motion_at(self, elapsed: int) -> str:
        return self.motions[max(frame for frame in self.motions if frame <= elapsed)]


class Settings(NamedTuple):
    """Those of one object, for the bodies that take after it."""

    motion: str  # DYNAMIC if it is so on any frame
    simulated: bool  # The engine moves it, and not the artist's animation or a bake.
    options: dict[str, Any]  # for World.add
    changes: Changes = {}
    cues: Cues | None = None
    first: float = 0  # the frame on which it appears, counted from the first; an emitter decides that itself
    lifetime: float = math.inf  # frames

    @property
    def is_timed(self) -> bool:
        return self.first != 0 or self.lifetime < math.inf


class Animation(NamedTuple):
    """What the artist makes one body do."""

    track: np.ndarray  # (frames, 4, 4) rigid poses, or just the first if only its shape changes
    laps: np.ndarray | None = None  # whole turns between those frames
    deformation: Deformation | None = None

    def moving_frames(self) -> np.ndarray:
        """Those on the way to which it moves, counted from the first."""
        moves = (self.track[1:] != self.track[:-1]).any(axis=(1, 2))
        return 1 + np.flatnonzero(moves if self.laps is None else moves | self.laps.any(axis=1))


class Emitter(NamedTuple):
    """`matrices` and `launches` have a row for each frame, or just one if nothing changes."""

    due: np.ndarray  # (copies,) frames since the first
    seed: int
    region: str  # BALL, BOX, DISC or FACES
    corners: np.ndarray  # (triangles, 3, 3) of the faces; else one, whose first number is the radius
    matrices: np.ndarray  # in the world, or in the frame of the parent body
    launches: np.ndarray  # velocity x, y, z, the cosine of the spread, speed randomness, spin, inherit
    parent_body: Id | None  # that it rides on
    turns_at_random: bool


class Whole(NamedTuple):
    """Of bodies that make up one thing, whose settings are for all of them together."""

    arms: np.ndarray  # to each centre of mass from theirs, in the world
    shares: np.ndarray  # of their volume

    def part(self, index: int, options: dict[str, Any]) -> dict[str, Any]:
        """One body's part in some options of the whole."""
        own, arm, share = dict(options), self.arms[index], float(self.shares[index])
        if own.get("mass"):
            own["mass"] *= share
        for name in own.keys() & {"force", "torque"}:
            own[name] = tuple(part * share for part in own[name])
        if "angular_velocity" in own:
            own["velocity"] = tuple((own["velocity"] + frames.cross(np.array(own["angular_velocity"]), arm)).tolist())
        own.pop("mass_offset", None)
        return own


@dataclass(frozen=True, slots=True, eq=False)
class Bodies:
    """Each array has a row for each body. An object that is a solid itself has one."""

    owner: str
    name: str
    settings: list[Settings]
    fingerprint: tuple[Any, ...]  # stands for the prototypes and the arrays
    prototypes: list[Prototype]
    starts: np.ndarray  # (n, 4, 4), rigid poses of the origins; unused by an emitter
    reach: np.ndarray  # to the farthest vertex, from a copy's centre or an object's origin
    prototype: np.ndarray = field(default_factory=lambda: ONLY_PROTOTYPE)  # −1 for an instance that is no solid
    factors: np.ndarray = field(default_factory=lambda: UNSCALED)  # its size against its prototype's
    animations: dict[int, Animation] = field(default_factory=dict)  # by index
    emitter: Emitter | None = None
    are_copies: bool = False
    # Gives the fields that differ once its filled shapes are hollow; see rooms.py.
    as_room: Callable[[], dict[str, Any]] | None = None
    triggers: dict[int, int] = field(default_factory=dict)  # for a body that waits for another of these, by index
    whole: Whole | None = None
    hashed: dict[str, Any] = field(default_factory=dict, init=False)  # what timelines.py has worked out

    def __len__(self) -> int:
        return len(self.prototype)

    def id_of(self, index: int) -> Id:
        return Id(self.owner, index + self.are_copies)

    def settings_of(self, index: int = 0) -> Settings:
        return self.settings[self.prototypes[self.prototype[index]].settings]

    def options_for(self, index: int, options: dict[str, Any]) -> dict[str, Any]:
        """One body's part in some options of its settings."""
        return self.whole.part(index, options) if self.whole else options

    def trigger_of(self, index: int) -> Id | None:
        """What a body waits for. The part 0 of a host stands for any of its copies."""
        if index in self.triggers:
            return self.id_of(self.triggers[index])
        cues = self.settings_of(index).cues
        return Id(cues.trigger) if cues and cues.trigger else None

    def fit_of(self, index: int = 0) -> Fit:
        if self.factors is UNSCALED:
            return self.prototypes[self.prototype[index]].fit
        return self.prototypes[self.prototype[index]].scaled(tuple(self.factors[index].tolist()))

    def track_of(self, index: int = 0) -> np.ndarray:
        """The rigid pose on each frame, or just the first if the body is not animated."""
        return self.animations[index].track if index in self.animations else self.starts[index : index + 1]

    def column(self, values: list[Any], otherwise: Any) -> np.ndarray:
        """A value for each body, from one for each of `settings`. `otherwise` is for what is no solid."""
        column: np.ndarray = np.array([*(values[each.settings] for each in self.prototypes), otherwise])[self.prototype]
        return column

    @property
    def deformation(self) -> Deformation | None:
        """Only an object has one."""
        return self.animations[0].deformation if 0 in self.animations else None

    @property
    def mass(self) -> float | None:
        """Of an object that physics can move, on the first frame."""
        own, options = None if self.are_copies else self.fit_of().mass_properties, self.settings[0].options
        return (options["mass"] or options["density"] * own.volume) if own else None

    @property
    def moves(self) -> np.ndarray:
        return self.column([each.simulated for each in self.settings], False)

    @property
    def mass_offsets(self) -> np.ndarray:
        """The centres of mass in the bodies' own frames; zero for those that are never dynamic."""
        offsets: np.ndarray = np.array([*(each.center for each in self.prototypes), np.zeros(3)])[self.prototype]
        return offsets * self.factors

    @property
    def start_centers(self) -> np.ndarray:
        centers: np.ndarray = self.starts[:, :3, 3] + frames.transform(self.starts[:, :3, :3], self.mass_offsets)
        return centers
