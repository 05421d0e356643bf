"""Which solids can have felt each other. Two that never had a pair have not changed a bit of each other's motion."""

from typing import Any

import numpy as np

from ..collision.tree import overlap
from ..geometry.records import NONE
from ..kernel.layout import I32, Record, Table, dtype_of
from ..kernel.memory import items
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3f, lower, splat, upper
from ..records.state import Meeting, State
from .world import World


class Range(Record):
    """All that the padded bounds of a body covered for a while. Rounding both ends alike loses no overlap."""

    low: Vec3f
    high: Vec3f


RANGE = dtype_of(Range)
NOWHERE: Any = np.array(((HUGE,) * 3, (-HUGE,) * 3), RANGE)


@entry
def read_ranges(state: State, indices: Table[int], ranges: Table[Range]) -> None:
    for place in range(indices.count):
        body = state.bodies[indices[place]]
        ranges[place].low, ranges[place].high = body.range_low, body.range_high
        low, high, shape = splat(HUGE), splat(-HUGE), body.first_shape
        while shape != NONE:
            collider = state.colliders[shape]
            if collider.leaf != NONE:
                low, high = lower(low, collider.low), upper(high, collider.high)
            shape = collider.next
        body.range_low, body.range_high = low, high


@entry
def find_overlaps(some: Table[Range], others: Table[Range], partners: Table[int]) -> None:
    low, high = splat(HUGE), splat(-HUGE)
    for own in some:
        low, high = lower(low, own.low), upper(high, own.high)
    for place in range(others.count):
        other, partners[place] = others[place], NONE
        for index in range(some.count if overlap(low, high, other.low, other.high) else 0):
            if overlap(some[index].low, some[index].high, other.low, other.high):
                partners[place] = index
                break


@kernel
def leader_of(leaders: Table[I32], member: int) -> int:
    while leaders[member] != member:
        leaders[member] = leaders[leaders[member]]
        member = leaders[member]
    return member


@entry
def unite(leaders: Table[I32], meetings: Table[Meeting], unites: Table[bool]) -> None:
    """Disjoint sets, with the paths halved (Tarjan and van Leeuwen, 1984)."""
    for place in range(meetings.count):
        a, b = leader_of(leaders, meetings[place].body_a), leader_of(leaders, meetings[place].body_b)
        leaders[max(a, b)], unites[place] = min(a, b), a != b
    for member in range(leaders.count):
        leaders[member] = leaders[leaders[member]]


def begin_charting(world: World) -> None:
    world._storage.state["charting"] = True


def take_meetings(world: World) -> np.ndarray:
    """The indices of each two solids between which a pair has been made since the last call."""
    table = world._storage.state["meetings"]
    found = items(table, Meeting).copy().view(np.int32).reshape(-1, 2)
    table["count"] = 0
    return found


def take_ranges(world: World, indices: Any) -> np.ndarray:
    """Since the last call. Solids whose ranges lie apart can have had no pair in that time."""
    ranges: Any = np.empty(len(indices), RANGE)
    read_ranges(world._storage.state, indices, ranges)
    return np.asarray(ranges)


def first_overlaps(some: Any, others: Any) -> np.ndarray:
    """For each of the `others`, the place of a range among `some` that it overlaps, or NONE."""
    partners: Any = np.empty(len(others), np.int64)
    find_overlaps(some, others, partners)
    return np.asarray(partners)


def groups_of(count: int, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of so many members, the first that links tie it to; and whether each link joined two groups."""
    leaders: Any = np.arange(count, dtype=np.int32)
    unites: Any = np.empty(len(links), bool)
    meetings: Any = np.ascontiguousarray(links, np.int32).reshape(-1).view(dtype_of(Meeting))
    unite(leaders, meetings, unites)
    return leaders, unites
