"""What comes of one frame. Bodies go by their rows, and times are frames since the first unless marked."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.kernel.layout import dtype_of
from ..engine.motion.legs import Jolt, Motion
from ..engine.world.vicinity import RANGE
from ..shot.ids import Id
from ..shot.values import Rows

STATE, WAYPOINT = dtype_of(Motion), dtype_of(Jolt)
# numpy copies records field by field, and plain bytes several times faster.
BYTES = np.dtype((np.void, STATE.itemsize))
CONTACT = np.dtype([("rows", "i4", 2), ("point", "f4", 3), ("normal", "i1", 3), ("force", "f4")])
MEETING = np.dtype([("rows", "i4", 2)])
NEW_RANGE = np.dtype([("row", "i4"), ("range", RANGE)])
LIFE = np.dtype([("row", "i4"), ("left_out", "?"), ("born", "f8"), ("gone", "f8"), ("mass_offset", "f8", 3)])
IMPACT = np.dtype(
    [("time", "f8"), ("rows", "i4", 2), ("point", "f4", 3), ("normal", "f4", 3), ("speed", "f4"), ("impulse", "f4")]
)
# The point and the normal are in the world, on the first frame. The times are infinite until they have come.
BOND = np.dtype(
    [
        ("rows", "i4", 2),
        ("point", "f8", 3),
        ("normal", "f8", 3),
        ("area", "f8"),
        ("break_time", "f8"),
        ("tear_time", "f8"),
    ]
)
BREAK = np.dtype([("bond", "i8"), ("is_torn", "?"), ("time", "f8")])
NORMAL_STEPS = 127  # of a contact's normal, for a length of 1
PRESENT, FREE, AWAKE = 1, 2, 4  # the bits of a body's mode; see `engine.World.modes`
TROUBLED = 8  # and the first of those for each kind of `engine.Trouble`


class Event(NamedTuple):
    kind: str  # BEGIN or END of a touch, or BREAK
    frame: float  # the scene's
    ids: tuple[Id, Id]  # the trigger and what touches it, or the joint and its first body
    point: tuple[float, ...]
    impulse: float  # N s


class Fault(NamedTuple):
    """What the engine refused or stopped."""

    owner: str | None  # None for the world as a whole
    cause: str
    verdict: str = "is left out"
    is_minor: bool = False  # It is not worth a word if the owner has another.


class Trace(NamedTuple):
    """What is known of the way to a frame besides the states."""

    modes: np.ndarray  # of every body
    waypoints: np.ndarray = np.empty(0, WAYPOINT)
    contacts: np.ndarray = np.empty(0, CONTACT)  # of the bodies that have moved
    meetings: np.ndarray = np.empty(0, MEETING)  # of bodies that have come near each other
    ranges: np.ndarray = np.empty(0, NEW_RANGE)  # of those that have been elsewhere than on the way to the frame before


class Report(NamedTuple):
    """What is kept of a frame even when its states are dropped."""

    lives: np.ndarray = np.empty(0, LIFE)  # that have changed
    impacts: np.ndarray = np.empty(0, IMPACT)
    events: list[Event] = []
    faults: list[Fault] = []
    failure: Fault | None = None  # why the whole world has stopped here
    bonds: dict[str, np.ndarray] = {}  # on the first frame, by the owner of their glue
    breaks: dict[str, np.ndarray] = {}
    sags: dict[
        str, tuple[float, ...]
    ] = {}  # on the first frame, by a sprung joint's owner: how far weight moves its axes
    timings: dict[str, float] = {}  # seconds of computing, by the engine's stage


class Frame(NamedTuple):
    elapsed: int
    states: np.ndarray
    trace: Trace
    report: Report


def starting_states(rows: Rows) -> np.ndarray:
    states = np.zeros(rows.count, STATE)
    states["position"], states["rotation"] = rows.starts[:, :3, 3], frames.to_quaternions(rows.starts[:, :3, :3])
    return states


def planned_lives(rows: Rows) -> np.ndarray:
    """As far as they are known before a world is built."""
    lives, first = np.zeros(rows.count, LIFE), rows.column(lambda each: each.first, 0.0)
    lives["row"], lives["born"] = np.arange(rows.count), first.clip(0)
    lives["gone"] = first + rows.column(lambda each: each.lifetime, math.inf)
    for bodies in rows.sets[rows.objects :]:
        own = lives[rows.of_owner[bodies.owner].start : rows.of_owner[bodies.owner].stop]
        own["mass_offset"], own["left_out"] = bodies.mass_offsets, bodies.prototype < 0
        if bodies.emitter:
            own["born"] = math.inf
    return lives


class Plan(NamedTuple):
    """The lives that the shot alone decides. Frames may come from a shot that differs in those which end later."""

    rows: np.ndarray
    lives: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> "Plan":
        is_open = rows.column(lambda each: "data" in each.options, False) | rows.spread(
            [bool(x.emitter) for x in rows.sets]
        ).astype(bool)
        return cls(np.flatnonzero(~is_open), planned_lives(rows)[~is_open])

    def impose(self, lives: np.ndarray) -> None:
        for name in ("born", "gone"):
            lives[name][self.rows] = self.lives[name]


def differing(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The places at which two arrays of records have other bytes."""
    kind = np.dtype((np.void, a.dtype.itemsize))
    return np.flatnonzero(a.view(kind) != b.view(kind))


def in_order(events: list[Event], rows: Rows) -> list[Event]:
    """Those of one moment go by their bodies, so that no slot in the engine has a say."""
    return sorted(events, key=lambda each: (each.frame, each.kind, [rows.row_of(x) or 0 for x in each.ids], each.ids))


def by_time(impacts: np.ndarray) -> np.ndarray:
    """Likewise."""
    ordered: np.ndarray = impacts[np.lexsort((*impacts["rows"].T[::-1], impacts["time"]))]
    return ordered
