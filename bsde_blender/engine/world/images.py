"""Copies of a world's memory and of its own values, which snapshots and checkpoints are made of.

The kernels' records are copied as they lie in memory, by the same walk over their layout that frees them.
"""

from collections import Counter, deque
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernel.memory import allocate
from ..records.solver import Hit, Waypoint
from ..records.state import State
from .edits import give_traces, load_state, release_state, save_state
from .events import TouchEvent
from .reports import traces
from .storage import Storage

if TYPE_CHECKING:
    from .world import World

# Fields of the state that hold nothing from one step to the next. They stay with the world.
SCRATCH = (
    *("team", "workers", "stage_began", "stage_times", "ranks", "island_nodes", "surveyed"),
    *("members", "graph_edges", "islands", "island_order", "groups"),
)
WORLD_VALUES = (
    *("gravity", "max_step", "min_step", "max_frame", "sleep", "tracing", "fields"),
    *("real_time", "_carried"),
)


def memory_of(storage: Storage) -> memoryview:
    image = _without_scratch(storage.state)
    image["is_interrupted"] = False
    memory = np.empty(save_state(image, 0), np.uint8)
    save_state(image, memory.ctypes.data)
    return memory.data


def load_memory(storage: Storage, memory: memoryview, addresses: dict[int, int]) -> None:
    """`addresses` says where each shape is that was at an address then. It is empty if none has moved."""
    loaded, replaced = allocate(State), _without_scratch(storage.state)
    load_state(loaded, np.frombuffer(memory, np.uint8).ctypes.data)
    for name in SCRATCH:
        loaded[name] = storage.state[name]
    storage.state[...] = loaded
    release_state(replaced)
    storage.make_room()
    if addresses:
        then, now = np.array(sorted({0: 0, **addresses}.items()), np.int64).T
        pointers = storage.colliders["geometry"]
        pointers[:] = now[then.searchsorted(pointers, "right") - 1]  # That of a free collider is never followed.


def general_of(world: "World") -> dict[str, Any]:
    storage = world._storage
    return {name: getattr(world, name) for name in WORLD_VALUES} | {
        "stopped": world.stopped[:],
        "events": [list(each) for each in (world.events, world._collisions)],
        "touching": np.array([(*pair, count) for pair, count in world._touches.touching.items()], np.int64),
        "traces": [traces(storage, "waypoints", Waypoint), traces(storage, "hits", Hit)],
    }


def restore_general(world: "World", general: dict[str, Any]) -> None:
    vars(world).update({name: general[name] for name in WORLD_VALUES}, stopped=general["stopped"][:])
    events, collisions = ([TouchEvent(*each) for each in group] for group in general["events"])
    world.events[:], world._collisions = events, deque(collisions)
    world._touches.touching = Counter({(a, b): count for a, b, count in general["touching"].reshape(-1, 3).tolist()})
    give_traces(world._storage.state, *general["traces"])


def _without_scratch(state: Any) -> Any:
    image, blank = state.copy(), allocate(State)
    for name in SCRATCH:
        image[name] = blank[name]
    return image
