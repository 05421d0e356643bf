"""Owns the memory of a world's state, hands out its slots, and lends it threads."""

import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .edits import make_room, release_state
from .geometry.records import NONE
from .kernel.memory import allocate, items
from .kernel.team import MAX_THREADS, serve
from .state import Body, Collider, State
from .step import step

BODIES_PER_THREAD = 48  # with fewer, waking a thread takes longer than it saves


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
    def __init__(self) -> None:
        self.state = allocate(State)
        self.state["tree"]["root"] = NONE
        self.body_slots, self.collider_slots = Slots(), Slots()
        self._pool = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="bsde")
        self._cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._team = self.state["team"]
        self._awake = self.state["awake"]["count"]
        self._grow(16, 16)
        weakref.finalize(self, release_state, self.state).atexit = False

    def _grow(self, bodies: int, colliders: int) -> None:
        make_room(self.state, bodies, colliders, MAX_THREADS)
        self.bodies: Any = items(self.state["bodies"], Body)
        self.colliders: Any = items(self.state["colliders"], Collider)

    def new_body(self) -> int:
        if self.body_slots.count == len(self.bodies):
            self._grow(len(self.bodies) * 5 // 4, 0)
        return self.body_slots.take()

    def new_collider(self) -> int:
        if self.collider_slots.count == len(self.colliders):
            self._grow(0, len(self.colliders) * 5 // 4)
        return self.collider_slots.take()

    def run(self, duration: float, steps: int, threads: int) -> None:
        size = max(1, min(threads or self._cores, MAX_THREADS, int(self._awake) // BODIES_PER_THREAD))
        self._team["size"], self._team["open"]["value"] = size, 1
        helpers = [self._pool.submit(serve, self._team, worker) for worker in range(1, size)]
        try:
            for _ in range(steps):
                step(self.state, duration)
        finally:
            self._team["open"]["value"] = 0
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
