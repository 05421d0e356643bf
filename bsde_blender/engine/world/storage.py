"""Owns the memory of a world's state, and hands out its slots."""

import weakref
from typing import Any

from ..geometry.records import NONE
from ..kernel.memory import allocate, items
from ..kernel.team import MAX_THREADS
from ..kernel.vectors import HUGE, IDENTITY
from ..records.joints import JointState
from ..records.order import rank_of
from ..records.state import STATIC, Body, Collider, State
from .edits import copy_body, make_room, release_state
from .timetable import Timetable

SPARE_PAIRS, PAIRS_PER_SHAPE = 200_000, 100  # a heap has about 8 for each shape, and a heap of sticks 50
GROWTH = 64  # slots at a time; the tables see to it that they are seldom moved
ORDERED = ("scripted", "unready", "deforming", "glues")  # the dicts that a snapshot holds


BLANK = allocate(Body)
BLANK["stepped"], BLANK["cluster"], BLANK["knocked"] = NONE, NONE, -HUGE
BLANK["range_low"], BLANK["range_high"] = HUGE, -HUGE


class Slots:
    """Indices into a table, with the freed ones used again."""

    def __init__(self) -> None:
        self.count = 0
        self.free: list[int] = []

    def take(self) -> int:
        if self.free:
            return self.free.pop()
        self.count += 1
        return self.count - 1

    def take_many(self, count: int) -> list[int]:
        """The same as so many calls of `take` would give."""
        reused = [self.free.pop() for _ in range(min(count, len(self.free)))]
        first, self.count = self.count, self.count + count - len(reused)
        return [*reused, *range(first, self.count)]


class Storage:
    """What a world's solids and joints share. It refers to none of them, so a dropped world is freed at once."""

    def __init__(self) -> None:
        self.state = allocate(State)
        self.state["tree"]["root"] = NONE
        ground = self.state["ground"]
        ground["motion"], ground["rotation"], ground["present"] = STATIC, IDENTITY, True
        ground["root"] = ground["cluster"] = NONE
        self.body_slots, self.collider_slots, self.joint_slots = Slots(), Slots(), Slots()
        self.shapes_in_use: dict[int, Any] = {}  # by body; kept alive for the kernels
        self.prototypes: dict[Any, Any] = {}
        self.last_id = self.ranks = 0  # how many of each have been given out
        self.serials = 0  # likewise, but a restore does not take it back
        self.changes = 0  # counts all that can change the answer to a query
        self.glues: dict[int, tuple[int, int, float]] = {}  # by serial: the first bond, the end, and the strength
        self.timetable = Timetable()
        self.scripted: dict[int, None] = {}  # bodies with a callback for each step, in order
        self.unready: dict[int, None] = {}  # bodies whose meshes have yet to be made ready to move
        self.glued: set[int] = set()  # bodies
        self.deforming: dict[int, float] = {}  # by body: when its vertices arrive
        self._clock, self._awake = self.state["clock"], self.state["awake"]["count"]
        self.make_room(16, 16, 16)
        weakref.finalize(self, release_state, self.state).atexit = False

    @property
    def time(self) -> float:
        return float(self._clock)

    @property
    def awake_bodies(self) -> int:
        return int(self._awake)

    def make_room(self, bodies: int = 0, colliders: int = 0, joints: int = 0) -> None:
        make_room(self.state, bodies, colliders, joints, MAX_THREADS)
        self.bodies: Any = items(self.state["bodies"], Body)
        self.colliders: Any = items(self.state["colliders"], Collider)
        self.joints: Any = items(self.state["joints"], JointState)

    def new_body(self, like: Any = BLANK) -> int:
        if self.body_slots.count == len(self.bodies):
            self.make_room(bodies=len(self.bodies) + GROWTH)
        index = self.body_slots.take()
        copy_body(self.state, like, index, rank_of(self.ranks, index))
        self.ranks += 1
        return index

    def next_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def next_serial(self) -> int:
        self.serials += 1
        return self.serials

    def take_slots(self, bodies: int, colliders: int) -> tuple[list[int], list[int]]:
        """Many at once. The caller fills in their records."""
        taken = self.body_slots.take_many(bodies), self.collider_slots.take_many(colliders)
        self.make_room(self.body_slots.count, self.collider_slots.count)
        self.state["max_pairs"] = SPARE_PAIRS + PAIRS_PER_SHAPE * (self.collider_slots.count - 1)
        return taken

    def books(self) -> dict[str, Any]:
        """A copy of all that is kept here and not in the records, as JSON can hold it."""
        return {
            "slots": [(each.count, each.free[:]) for each in (self.body_slots, self.collider_slots, self.joint_slots)],
            "counts": (self.last_id, self.ranks, self.serials),
            "timetable": self.timetable.heap[:],
            "glued": list(self.glued),
            **{name: list(getattr(self, name).items()) for name in ORDERED},
        }

    def restore_books(self, books: dict[str, Any]) -> None:
        for slots, stored in zip((self.body_slots, self.collider_slots, self.joint_slots), books["slots"], strict=True):
            slots.count, slots.free = stored[0], stored[1][:]
        self.last_id, self.ranks, serials = books["counts"]
        self.serials, self.changes, self.glued = max(self.serials, serials), self.changes + 1, set(books["glued"])
        self.timetable.heap = list(map(tuple, books["timetable"]))
        for name in ORDERED:
            setattr(self, name, dict(books[name]))
        self.prototypes.clear()  # A solid that is cast from one would not set the state's flags again.

    def free_body(self, index: int) -> None:
        self.scripted.pop(index, None)
        self.unready.pop(index, None)
        self.deforming.pop(index, None)
        self.glued.discard(index)
        self.bodies[index]["is_solid"] = False
        self.changes += 1
        self.body_slots.free.append(index)

    def new_collider(self) -> int:
        if self.collider_slots.count == len(self.colliders):
            self.make_room(colliders=len(self.colliders) + GROWTH)
        self.state["max_pairs"] = SPARE_PAIRS + PAIRS_PER_SHAPE * self.collider_slots.count
        return self.collider_slots.take()

    def new_joint(self) -> int:
        if self.joint_slots.count == len(self.joints):
            self.make_room(joints=len(self.joints) + GROWTH)
        return self.joint_slots.take()

    def free_joint(self, index: int) -> None:
        self.joints[index] = allocate(JointState)
        self.joint_slots.free.append(index)

    def note_behaviour(self, index: int, is_scripted: bool, is_watched: bool) -> None:
        if is_scripted:
            self.scripted[index] = None
        else:
            self.scripted.pop(index, None)
        if is_watched:
            self.state["watching"] = True
