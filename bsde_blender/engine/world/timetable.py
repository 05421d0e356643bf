"""When solids appear and expire. One that waits costs nothing until its time."""

import heapq
import math
from collections.abc import Iterator, Mapping
from typing import Any

SIMULTANEOUS = 1e-9  # s


def is_due(settings: Mapping[str, Any], time: float) -> bool:
    return bool(settings["created"] <= time + SIMULTANEOUS < settings["created"] + settings["lifetime"])


class Timetable:
    def __init__(self) -> None:
        self.heap: list[tuple[float, int, int]] = []  # a time, and the index and id of a solid

    def enter(self, index: int, number: int, settings: Mapping[str, Any], now: float) -> bool:
        """Note when to look at a solid again, and return whether it is active now."""
        for time in (settings["created"], settings["created"] + settings["lifetime"]):
            if now + SIMULTANEOUS < time < math.inf:
                heapq.heappush(self.heap, (time, index, number))
        return is_due(settings, now)

    def strike(self, index: int) -> None:
        self.heap[:] = sorted(entry for entry in self.heap if entry[1] != index)

    def take(self, time: float) -> Iterator[tuple[int, int]]:
        """The index and id of the solids that may have changed by `time`. An entry can be out of date."""
        while self.heap and self.heap[0][0] <= time + SIMULTANEOUS:
            yield heapq.heappop(self.heap)[1:]
