"""Chooses how each island is solved, from the errors that its last round had, and takes a round again if they are large."""

import math

from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, clamp, reciprocal, sqrt
from ..records.direct import System
from ..records.solver import DIRECT, SWEEPS, Island
from ..records.state import State
from ..tolerances import (
    COSTLY_SWEEPS,
    ENERGY_DEFECT,
    FEW_BODIES,
    HARD_FACTORINGS,
    HEAP_DENT,
    HEAP_SQUEEZE,
    HOPELESS_SWEEPS,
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
    REFUSAL_STEPS,
    RETAKE,
    RIM_SUBSTEPS,
    RIM_TURN,
    SLEEP_SPEED,
    SLENDER,
    SMALL_ISLAND,
    SPARE_FACTORINGS,
    SPARE_PRODUCTS,
    STANDING_SPEED,
    STEP_FACTORINGS,
    SUBSTEP_TURN,
    SUBSTEPS_PER_PASS,
    SWAY,
    TUMBLING_SQUEEZE,
    UNEVEN_MASSES,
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
    return state.steps < until and 2 * (island.stop - island.start) > island.control.dense_size


@kernel
def is_calm(island: Island) -> bool:
    return 2 * island.restless < island.stop - island.start


@kernel
def may_factor(state: State, island: Island) -> bool:
    control = island.control
    if island.joints > 0:
        return not is_barred(state, island, control.no_mixed_until)
    is_wanted = control.needs_direct or (is_calm(island) and 2 * island.wishes >= island.stop - island.start)
    return is_wanted and island.contacts > 0 and not is_barred(state, island, control.no_direct_until)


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
    island.shares_impacts = method != DIRECT and island.stop - island.start <= SMALL_ISLAND
    most, island.method = most_substeps(state), method
    island.rate = clamp(rounded_up(min(needed * state.duration, most)), 1, most) / state.duration
    island.can_refine = island.rate * state.duration < most - 0.5 and control.retakes < MAX_RETAKES
    island.factorings_left = STEP_FACTORINGS + SPARE_FACTORINGS // max(island.contacts, 1) - control.factorings
    island.substep = island.time_left / max(math.ceil(island.time_left * island.rate - 1e-6), 1)
    trusted = min(island.safe_time, island.time_left)
    island.substeps = clamp(math.floor(trusted / island.substep + 1e-6), 1, MAX_SUBSTEPS)


@kernel
def kept(rate: float, needed: float) -> float:
    return rate if KEEP_RATE * rate < needed < rate else needed


@kernel
def direct_need(state: State, system: System, island: Island) -> float:
    swings = system.span * sqrt(system.gravity / system.extent) / math.tau
    allowed = ENERGY_DEFECT * system.energy * swings + LOST_ENERGY_DEFECT * system.losses
    allowed += SLEEP_SPEED * SLEEP_SPEED * swings * system.mass * system.gravity * system.extent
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
    is_dense = is_swept and is_barred(state, island, control.no_direct_until)
    tumbles = AGITATION_UNIT * tally.agitation > STANDING_SPEED * tally.weight
    is_restless = tumbles or is_dense
    is_hard = not is_swept and members > FEW_BODIES and system.factorings > HARD_FACTORINGS * island.substeps
    if is_restless or is_hard:
        control.restless_until = state.steps + (REFUSAL_STEPS if is_hard else 2)
    elif is_calm(island):
        control.restless_until = 0
    stays_calm, base = control.restless_until <= state.steps, rate if is_swept else least
    worst = max(
        mean / (TUMBLING_SQUEEZE if tumbles else MEAN_SQUEEZE),
        tally.lasting / HEAP_SQUEEZE,
        tally.deepest / HEAP_DENT,
        tally.gap / NET_STRETCH,
    )
    for_heap = max(base * sqrt(worst), tally.whip)
    for_calm = max(for_heap, base * sqrt(tally.deepest / MAX_SQUEEZE))
    for_sweeps = for_calm if stays_calm else for_heap
    for_direct = direct_need(state, system, island) if island.method != SWEEPS else 0.0
    is_uneven = island.lightest > UNEVEN_MASSES * island.heaviest
    sway = mean * members * members * (base / least) ** 2
    wobbles = tally.running * (island.substep * island.substeps if is_swept else HUGE) > RIM_TURN
    control.wants_direct = (members > 1 and sway > SWAY) or tally.creep > MAX_CREEP or for_calm > COSTLY_SWEEPS * least
    control.wants_direct |= wobbles and members <= FEW_BODIES
    control.needs_direct, control.is_direct = (
        for_heap > (COSTLY_SWEEPS * least if is_uneven else HOPELESS_SWEEPS * most),
        not is_swept,
    )
    control.sweep_rate = min(kept(control.sweep_rate, for_heap), most)
    control.calm_rate = min(kept(control.calm_rate, for_sweeps), most)
    control.direct_rate = min(max(kept(control.direct_rate, for_direct), KEEP_RATE * control.direct_rate), most)
    needed = max(for_sweeps if is_swept else 0.0, for_direct)
    can_factor = is_swept and not is_dense and control.needs_direct and control.retakes <= MAX_RETAKES
    is_undone = needed > RETAKE * rate and (island.can_refine or can_factor)
    if not is_swept and system.has_failed and island.contacts > 0:
        is_undone, control.no_direct_until, control.dense_size = True, state.steps + 1, members
    is_over = not is_undone and island.time_left < island.substep * (island.substeps + 0.5)
    control.factorings = 0 if is_over else control.factorings + system.factorings * (not is_swept)
    control.retakes, island.is_undone = (control.retakes + 1) * is_undone, is_undone
    state.stats[0] += is_undone
    if state.stats[7] > 0 and members >= state.stats[7]:
        for value in (
            state.clock,
            1.0 * members,
            1.0 * island.method,
            rate / 60,
            1.0 * island.substeps,
            mean,
            tally.lasting,
            tally.deepest,
            for_heap / 60,
            for_direct / 60,
            1.0 * is_restless,
            1.0 * is_undone,
            1.0 * system.factorings,
            system.residual,
        ):
            append(state.log, value)
    state.stats[1 + island.method] += members
