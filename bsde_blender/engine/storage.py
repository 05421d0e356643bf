"""Owns the memory of a world's state, hands out its slots, and lends it threads."""

import itertools
import os
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from .edits import copy_body, make_room, release_state
from .geometry.records import NONE
from .joints.records import JointState
from .kernel.memory import allocate, items
from .kernel.team import MAX_THREADS, serve
from .kernel.vectors import HUGE, IDENTITY
from .order import rank_of
from .state import STATIC, Body, Collider, State
from .timetable import Timetable

SPARE_PAIRS, PAIRS_PER_SHAPE = 200_000, 100  # a heap has about 8 for each shape, and a heap of sticks 50
GROWTH = 64  # slots at a time; the tables see to it that they are seldom moved
BODIES_PER_THREAD = 48  # with fewer, waking a thread takes longer than it saves


BLANK = allocate(Body)
BLANK["stepped"], BLANK["clump"], BLANK["knocked"] = NONE, NONE, -HUGE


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


class Storage:
    """What a world's solids and joints share. It refers to none of them, so a dropped world is freed at once."""

    def __init__(self) -> None:
        self.state = allocate(State)
        self.state["tree"]["root"] = NONE
        ground = self.state["ground"]
        ground["motion"], ground["rotation"], ground["present"] = STATIC, IDENTITY, True
        ground["carrier"] = ground["clump"] = NONE
        self.body_slots, self.collider_slots, self.joint_slots = Slots(), Slots(), Slots()
        self.shapes_in_use: dict[int, Any] = {}  # by body; kept alive for the kernels
        self.moulds: dict[Any, Any] = {}
        self.ids = itertools.count(1)
        self._serials = itertools.count()
        self.timetable = Timetable()
        self.scripted: dict[int, None] = {}  # bodies with a callback for each step, in order
        self.uncut: dict[int, None] = {}  # bodies that wait for the pieces of their meshes
        self.glued: set[int] = set()  # bodies
        self.deforming: dict[int, float] = {}  # by body: when its vertices arrive
        self._pool = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="bsde")
        self._cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._clock, self._awake = self.state["clock"], self.state["awake"]["count"]
        self._team, self._size, self._open = (
            self.state["team"],
            self.state["team"]["size"],
            self.state["team"]["open"]["value"],
        )
        self._grow(16, 16, 16)
        weakref.finalize(self, release_state, self.state).atexit = False

    @property
    def time(self) -> float:
        return float(self._clock)

    def _grow(self, bodies: int = 0, colliders: int = 0, joints: int = 0) -> None:
        make_room(self.state, bodies, colliders, joints, MAX_THREADS)
        self.bodies: Any = items(self.state["bodies"], Body)
        self.colliders: Any = items(self.state["colliders"], Collider)
        self.joints: Any = items(self.state["joints"], JointState)

    def new_body(self, like: Any = BLANK) -> int:
        if self.body_slots.count == len(self.bodies):
            self._grow(bodies=len(self.bodies) + GROWTH)
        index = self.body_slots.take()
        copy_body(self.state, like, index, self.next_rank(index))
        return index

    def next_rank(self, slot: int) -> int:
        return rank_of(next(self._serials), slot)

    def free_body(self, index: int) -> None:
        self.scripted.pop(index, None)
        self.uncut.pop(index, None)
        self.deforming.pop(index, None)
        self.glued.discard(index)
        self.body_slots.free.append(index)

    def new_collider(self) -> int:
        if self.collider_slots.count == len(self.colliders):
            self._grow(colliders=len(self.colliders) + GROWTH)
        self.state["max_pairs"] = SPARE_PAIRS + PAIRS_PER_SHAPE * self.collider_slots.count
        return self.collider_slots.take()

    def new_joint(self) -> int:
        if self.joint_slots.count == len(self.joints):
            self._grow(joints=len(self.joints) + GROWTH)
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

    @contextmanager
    def threads(self, wanted: int) -> Iterator[None]:
        """Within this, helper threads stand by to share the steps."""
        size = max(1, min(wanted or self._cores, MAX_THREADS, int(self._awake) // BODIES_PER_THREAD))
        self._size[...], self._open[...] = size, 1
        helpers = [self._pool.submit(serve, self._team, worker) for worker in range(1, size)]
        try:
            yield
        finally:
            self._open[...] = 0
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
