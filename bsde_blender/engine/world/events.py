"""Turns the touches of pairs of shapes into events of pairs of solids."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..kernel.memory import items
from ..kernel.vectors import Vec3
from ..records.state import Event
from .solid import Solid
from .storage import Storage


class TouchEvent(NamedTuple):
    begins: bool  # otherwise the touch ends
    time: float  # of the world
    solid: Solid  # the trigger
    other: Solid
    point: Vec3
    impulse: float  # N s that the two exchanged as they met; 0 where they pass through each other, and at an end


class Touches:
    def __init__(self) -> None:
        self.touching: Counter[tuple[int, int]] = Counter()

    def collect(self, storage: Storage, solids: Mapping[int, Solid]) -> Iterator[TouchEvent]:
        """Each event twice, once as either solid sees it, in order of time."""
        raw = items(storage.state["events"], Event).tolist()
        storage.state["events"]["count"] = 0
        raw.sort(key=lambda event: (event[1], not event[0], solids[event[2]]._rank, solids[event[3]]._rank))
        impulses: Counter[tuple[int, int]] = Counter()
        for _, _, a, b, _, impulse in raw:
            impulses[min(a, b), max(a, b)] += impulse
        for begins, time, a, b, point, _ in raw:
            pair = min(a, b), max(a, b)
            self.touching[pair] += 1 if begins else -1
            if self.touching[pair] == begins:
                impulse = impulses.pop(pair, 0.0) if begins else 0.0
                for own, other in sorted((pair, pair[::-1]), key=lambda ends: solids[ends[0]]._rank):
                    yield TouchEvent(begins, time, solids[own], solids[other], Vec3(*point.tolist()), impulse)
            if self.touching[pair] == 0:
                del self.touching[pair]
