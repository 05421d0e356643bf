"""Chooses how each island is solved, from the errors that its last round had, and takes a round again if they are large."""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, clamp, reciprocal, sqrt
from ..records.direct import System
from ..records.solver import DIRECT, SWEEPS, Island
from ..records.state import State
from ..tolerances import (
    COSTLY_SWEEPS,
    ENERGY_DEFECT,
    FEW_BODIES,
    HEAP_DENT,
    HOPELESS_SWEEPS,
    HEAP_SQUEEZE,
    KEEP_RATE,
    LOST_ENERGY_DEFECT,
    MAX_CREEP,
    MAX_RESIDUAL,
    MAX_RETAKES,
    MAX_SQUEEZE,
    MAX_SUBSTEPS,
    MEAN_SQUEEZE,
    MIN_DIRECT_SUBSTEPS,
    MIN_SUBSTEPS,
    NET_STRETCH,
    RETAKE,
    RIM_SUBSTEPS,
    RIM_TURN,
    SLENDER,
    SMALL_ISLAND,
    SPARE_PRODUCTS,
    STANDING_SPEED,
    SUBSTEP_TURN,
    SUBSTEPS_PER_PASS,
    SWAY,
)
from .errors import AGITATION_UNIT, SQUEEZE_UNIT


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
    return state.steps < until and (island.stop - island.start > SMALL_ISLAND or island.control.retakes > 0)


@kernel
def may_factor(state: State, island: Island) -> bool:
    control = island.control
    if island.joints > 0:
        return not is_barred(state, island, control.no_mixed_until)
    return control.wants_direct and island.contacts > 0 and not is_barred(state, island, control.no_direct_until)


@kernel
def budget_of(island: Island) -> float:
    """The products of blocks that one factorisation may take."""
    return SLENDER * (island.stop - island.start) + SPARE_PRODUCTS


@entry
def divide_time(state: State, island: Island, method: int) -> None:
    """Set the island's rate of substeps, and the length of its next round."""
    needed, control = max(island.spin / SUBSTEP_TURN, SUBSTEPS_PER_PASS * island.collision_rate), island.control
    if method != DIRECT and island.contacts + island.joints > 0:
        needed = max(needed, MIN_SUBSTEPS / state.duration, control.sweep_rate)
    if method != SWEEPS:
        needed = max(needed, MIN_DIRECT_SUBSTEPS / state.duration, control.direct_rate)
    most, island.method = most_substeps(state), method
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)


@kernel
def kept(rate: float, needed: float) -> float:
    return rate if KEEP_RATE * rate < needed < rate else needed


@kernel
def direct_need(state: State, system: System, island: Island) -> float:
    allowed = ENERGY_DEFECT * system.energy + LOST_ENERGY_DEFECT * system.losses
    allowed += ENERGY_DEFECT * ENERGY_DEFECT * system.mass * system.gravity * system.extent
    worst, for_rim = system.residual / MAX_RESIDUAL, 0.0
    if island.method == DIRECT:
        worst = max(worst, abs(system.defect) * reciprocal(allowed))
        if island.stop - island.start <= FEW_BODIES:
            for_rim = min(island.tally.running / RIM_TURN, RIM_SUBSTEPS / state.duration)
    return max(min(sqrt(worst), 4.0) / island.substep, for_rim)


@entry
def review_round(state: State, system: System, island: Island) -> None:
    tally, control, members = island.tally, island.control, island.stop - island.start
    least, most = MIN_SUBSTEPS / state.duration, most_substeps(state) / state.duration
    rate, is_swept = 1.0 / island.substep, island.method != DIRECT
    mean = SQUEEZE_UNIT * tally.squares / max(tally.squeeze, 1)
    is_dense = is_swept and state.steps < control.no_direct_until
    is_calm = AGITATION_UNIT * tally.agitation <= STANDING_SPEED * tally.weight and not is_dense
    worst = tally.deepest / MAX_SQUEEZE if is_calm else max(tally.lasting / HEAP_SQUEEZE, tally.deepest / HEAP_DENT)
    for_sweeps = (rate if is_swept else least) * sqrt(max(mean / MEAN_SQUEEZE, worst, tally.gap / NET_STRETCH))
    for_sweeps = max(for_sweeps, tally.whip)
    for_direct = direct_need(state, system, island) if island.method != SWEEPS else 0.0
    sway = mean * members * members * ((rate / least) ** 2 if is_swept else 1.0)
    is_inexact = (members > 1 and sway > SWAY) or tally.creep > MAX_CREEP or island.joints > 0
    is_inexact |= for_sweeps > COSTLY_SWEEPS * least
    wobbles = members <= FEW_BODIES and tally.running * (island.substep * island.substeps if is_swept else HUGE) > RIM_TURN
    control.wants_direct = (is_calm and is_inexact) or wobbles or for_sweeps > HOPELESS_SWEEPS * most
    control.is_direct, control.is_agitated = not is_swept, not is_calm
    control.sweep_rate = min(kept(control.sweep_rate, for_sweeps), most)
    control.direct_rate = min(max(kept(control.direct_rate, for_direct), KEEP_RATE * control.direct_rate), most)
    needed = max(for_sweeps if is_swept else 0.0, for_direct)
    can_refine = island.rate < most * (1.0 - 1e-6) or (is_swept and not is_dense)
    is_undone = needed > RETAKE * rate and can_refine and control.retakes < MAX_RETAKES
    if not is_swept and system.has_failed:
        is_undone, control.no_direct_until = True, state.steps + 1
    control.retakes, island.is_undone = (control.retakes + 1) * is_undone, is_undone
    state.stats[0] += is_undone
    state.stats[1 + island.method] += members
