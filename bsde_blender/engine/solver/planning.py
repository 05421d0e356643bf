"""Chooses how an island is solved in its next round, and in how many substeps, from what its last round asked for."""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import clamp
from ..records.solver import DIRECT, SWEEPS, Island
from ..records.state import State
from ..tolerances import (
    MAX_RETAKES,
    MAX_SUBSTEPS,
    MIN_DIRECT_SUBSTEPS,
    MIN_SUBSTEPS,
    RUBBLE_CONTACTS,
    SLENDER,
    SMALL_ISLAND,
    SPARE_FACTORINGS,
    SPARE_PRODUCTS,
    STEP_FACTORINGS,
    SUBSTEP_TURN,
    SUBSTEPS_PER_PASS,
)


@kernel
def rounded_up(count: float) -> int:
    """To one of 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 …, so that islands tend to agree."""
    spacing = 1
    while count > 8 * spacing:
        spacing *= 2
    return spacing * math.ceil(count / spacing - 1e-6)


@kernel
def most_substeps(state: State) -> int:
    return max(math.floor(state.duration / state.min_step + 1e-6), 1)


@kernel
def is_barred(state: State, island: Island, until: int) -> bool:
    return state.steps < until and 2 * (island.stop - island.start) > island.control.dense_size


@kernel
def is_broken(island: Island) -> bool:
    """Whether it is mostly pieces that have come out of glue, whose corners would crumble under a load."""
    return 2 * island.cracked > island.stop - island.start


@kernel
def is_rubble(island: Island) -> bool:
    return island.contacts + island.joints > RUBBLE_CONTACTS and is_broken(island) and island.stop - island.start > 1


@kernel
def is_tied(island: Island) -> bool:
    """By bonds that yield. They only brake, which sweeps do as well."""
    return is_rubble(island) and 4 * island.joints > RUBBLE_CONTACTS


@kernel
def is_too_dense(state: State, island: Island) -> bool:
    """For its contacts to be factored."""
    return is_rubble(island) or is_barred(state, island, island.control.no_direct_until)


@kernel
def is_calm(island: Island) -> bool:
    return 2 * island.restless < island.stop - island.start


@kernel
def may_factor(state: State, island: Island) -> bool:
    control = island.control
    if island.joints > 0:
        return island.must_factor or not (is_barred(state, island, control.no_mixed_until) or is_tied(island))
    members = island.stop - island.start
    # Sweeps would share an impact out in their own order, which shows when it strikes a neat arrangement.
    is_struck = island.is_hit and members <= SMALL_ISLAND and island.restless == 0
    is_wanted = control.needs_direct or is_struck or (is_calm(island) and 2 * island.wishes >= members)
    return is_wanted and island.contacts > 0 and not is_too_dense(state, island)


@kernel
def budget_of(island: Island) -> float:
    """The products of blocks that one factorisation may take."""
    return SLENDER * (island.stop - island.start) + SPARE_PRODUCTS


@entry
def divide_time(state: State, island: Island, method: int) -> None:
    """Set the island's rate of substeps, and the length of its next round."""
    needed, control = max(island.spin / SUBSTEP_TURN, SUBSTEPS_PER_PASS * island.collision_rate), island.control
    if method != DIRECT and island.contacts + island.joints > 0:
        needed = max(
            needed, MIN_SUBSTEPS / state.duration, control.calm_rate if is_calm(island) else control.sweep_rate
        )
    if method != SWEEPS:
        needed = max(needed, MIN_DIRECT_SUBSTEPS / state.duration, control.direct_rate)
    most, island.method = most_substeps(state), method
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    island.can_refine = island.rate * state.duration < most - 0.5 and control.retakes < MAX_RETAKES
    island.factorings_left = STEP_FACTORINGS + SPARE_FACTORINGS // max(island.contacts, 1) - control.factorings
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)
