"""Solves the islands of a round. Small groups go to one thread each; all threads share a large one."""

from ..kernel.primitives import address, append, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..records.solver import SWEEPS, Island
from ..records.state import State
from ..tolerances import MAX_SUBSTEPS
from .planning import divide_time, may_factor
from .solver import solve_group

# Neither size changes a result. In bodies plus contacts:
GROUP_SIZE = 192  # enough to fill the lanes of the first colours, and few enough to share out evenly
SHARED_SIZE = 1000  # from here on a sweep outlasts the waiting between threads
ALONE = MAX_SUBSTEPS + 1


@kernel
def weight_of(island: Island) -> int:
    return island.stop - island.start + island.contacts + 2 * island.joints


@task
def solve_small_groups(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        solve_group(state, state.workers[worker].solver, state.groups[index], 1)


@task
def plan_islands(state: State, worker: int, start: int, stop: int) -> None:
    """As if all were swept. One that may be factored is settled when its constraints have been listed."""
    for index in range(start, stop):
        island = state.islands[index]
        island.may_factor = may_factor(state, island)
        divide_time(state, island, SWEEPS)


@kernel
def kind_of(island: Island) -> int:
    """Islands of one kind share a group. Those that may be factored come first, and the large ones, 0, last."""
    return 0 if weight_of(island) >= SHARED_SIZE else ALONE if island.may_factor else island.substeps


@kernel
def order_islands(state: State) -> None:
    """A counting sort by kind."""
    starts = state.workers[0].stack
    for _ in range(ALONE + 2):
        append(starts, 0)
    for island in state.islands:
        starts[kind_of(island)] += 1
    for kind in range(ALONE, -1, -1):
        starts[kind] += starts[kind + 1]
    resize(state.island_order, state.islands.count)
    for index in range(state.islands.count):
        state.island_order[starts[kind_of(state.islands[index]) + 1]] = index
        starts[kind_of(state.islands[index]) + 1] += 1
    starts.count = 0


@kernel
def form_groups(state: State) -> int:
    """Of the small islands. Returns their number."""
    state.groups.count = kind = 0
    for place in range(state.islands.count):
        island = state.islands[state.island_order[place]]
        if kind_of(island) == 0:
            return place
        if kind_of(island) != kind or kind == ALONE or state.groups[state.groups.count - 1].weight >= GROUP_SIZE:
            group = push(state.groups)
            group.start, group.weight, kind = place, 0, kind_of(island)
        group = state.groups[state.groups.count - 1]
        group.stop, group.weight = place + 1, group.weight + weight_of(island)
    return state.islands.count


@entry
def solve_islands(state: State) -> None:
    share(state.team, plan_islands, address(state), 0, state.islands.count, 64)
    order_islands(state)
    small = form_groups(state)
    share(state.team, solve_small_groups, address(state), 0, state.groups.count, 1)
    for place in range(small, state.islands.count):
        state.large_group.start, state.large_group.stop = place, place + 1
        solve_group(state, state.workers[0].solver, state.large_group, state.team.size)
