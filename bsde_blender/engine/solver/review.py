"""Judges a round by the errors that it had, as an adaptive integrator does, and says what the next one needs.

Sweeps are quick, and their contacts are springs as stiff as the substep allows. So an overlap falls as the square of
the rate, and an overlap that is too deep says what rate would have done. The direct solver has next to no overlap, and
reports what sweeps would have had under its loads. Its own errors are those of moving on curves, and of energy.

An island is calm while its bodies do not slide or roll over each other. Small errors show in such a structure, and they
add up. So it has the tighter bounds, and it is solved directly as soon as sweeps leave anything that matters. A heap
that tumbles hides its errors and is slow to factor, so it is swept for as long as finer sweeps can help.

A round that needed much more than it got is taken again. What cannot be helped is noted on the bodies as a Trouble.
"""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, clamp, reciprocal, sqrt
from ..records.direct import System
from ..records.solver import DIRECT, SWEEPS, Island, Solver
from ..records.state import STRAINED, State
from ..tolerances import (
    COSTLY_SWEEPS,
    EASING_STEPS,
    ENERGY_DEFECT,
    FEW_BODIES,
    HARD_FACTORINGS,
    HARD_ROUNDS,
    HARD_WORK,
    HEAP,
    HEAP_DENT,
    HEAP_SQUEEZE,
    HELD_RATE,
    HOPELESS_SWEEPS,
    KEEP_RATE,
    LARGE_COSTLY_SWEEPS,
    LARGE_SWAY,
    LOST_ENERGY_DEFECT,
    MAX_CREEP,
    MAX_RESIDUAL,
    MAX_RETAKES,
    MAX_SQUEEZE,
    MEAN_SQUEEZE,
    MIN_SUBSTEPS,
    MODEST_ISLAND,
    MOST_REFINEMENT,
    NET_STRETCH,
    RATE_DECAY,
    RATE_SWINGS,
    REFUSAL_STEPS,
    RETAKE,
    RIM_SUBSTEPS,
    RIM_TURN,
    RIM_WOBBLE,
    RUBBLE_SUBSTEPS,
    SLEEP_SPEED,
    SMALL_ISLAND,
    STANDING_SPEED,
    STIRRED_SPEED,
    SWAY,
    TROUBLE,
    TROUBLED_TIME,
    TUMBLING_SQUEEZE,
    UNEVEN_MASSES,
    VISIBLE_DROP,
)
from .direct.tallies import blame_stuck
from .planning import is_broken, is_calm, is_rubble, is_too_dense, most_substeps
from .tallies import AGITATION_UNIT, SQUEEZE_UNIT


@kernel
def kept(rate: float, needed: float) -> float:
    return max(needed, RATE_DECAY * rate) if needed > KEEP_RATE * rate else needed


@kernel
def members_of(island: Island) -> int:
    return island.stop - island.start


@kernel
def tumbles(island: Island) -> bool:
    speed = STIRRED_SPEED if island.method == DIRECT else STANDING_SPEED
    return AGITATION_UNIT * island.tally.agitation > speed * island.tally.weight


@kernel
def is_dense(state: State, island: Island) -> bool:
    return island.method != DIRECT and is_too_dense(state, island)


@kernel
def eased(state: State, island: Island, needed: float, mean: float) -> float:
    """The next rate of a heap, whose springs sag or stiffen with it. A sudden change would set all of it moving."""
    rate, change = island.control.sweep_rate, 1.0 + island.substep * island.substeps / (EASING_STEPS * state.duration)
    may_stiffen = not (tumbles(island) or island.is_hit or island.lies_on_buried)
    for_rest = sqrt(mean / MEAN_SQUEEZE) / island.substep if may_stiffen else 0.0
    return max(needed, clamp(for_rest, rate / change, rate * change))


@kernel
def review_calm(state: State, system: System, island: Island) -> bool:
    """Returns whether the island is calm. One that was hard to factor is not tried again for a while."""
    control = island.control
    is_hard = island.method == DIRECT and system.factorings > HARD_FACTORINGS * island.substeps
    is_hard &= not system.is_chainlike and system.factorings * island.contacts > HARD_WORK
    control.hard_rounds = (control.hard_rounds + 1) * is_hard
    if control.hard_rounds >= HARD_ROUNDS:
        control.restless_until = state.steps + REFUSAL_STEPS
    elif tumbles(island) or is_dense(state, island) or island.lies_on_buried:
        control.restless_until = max(control.restless_until * (not is_calm(island)), state.steps + 2)
    elif is_calm(island):
        control.restless_until = 0
    return control.restless_until <= state.steps


@kernel
def review_sweeps(state: State, island: Island, stays_calm: bool) -> float:
    """Returns the rate that sweeps need, and says whether the direct solver would do better."""
    tally, control, members = island.tally, island.control, members_of(island)
    least, most = MIN_SUBSTEPS / state.duration, most_substeps(state) / state.duration
    measured_at = least if island.method == DIRECT else 1.0 / island.substep
    is_wedged = island.lies_on_buried and members <= HEAP  # and so overlaps alike at any rate
    mean = 0.0 if is_wedged else SQUEEZE_UNIT * tally.squares / max(tally.squeeze, 1)
    is_heap = (
        island.lies_on_buried
        or is_rubble(island)
        or (members > HEAP and island.joints == 0 and is_dense(state, island))
    )
    worst = max(mean / (TUMBLING_SQUEEZE if tumbles(island) or is_heap else MEAN_SQUEEZE), tally.gap / NET_STRETCH)
    worst = max(worst, 0.0 if is_wedged else tally.lasting / HEAP_SQUEEZE, tally.deepest / HEAP_DENT)
    for_heap = max(
        min(measured_at * sqrt(worst), RUBBLE_SUBSTEPS / state.duration if is_rubble(island) else HUGE), tally.whip
    )
    needed = max(for_heap, measured_at * sqrt(tally.deepest / MAX_SQUEEZE)) if stays_calm else for_heap
    control.sweep_rate = min(
        eased(state, island, for_heap, mean) if is_heap else kept(control.sweep_rate, for_heap), most
    )
    control.calm_rate = min(kept(control.calm_rate, needed), most)

    control.wants_direct = tally.is_keyed
    mean = max(mean, SQUEEZE_UNIT * tally.weight / max(island.contacts, 1))
    if members <= MODEST_ISLAND:
        control.wants_direct |= has_flaw(state, island)
        sways = mean * (members * measured_at / least) ** 2 > SWAY or island.method == DIRECT
        control.wants_direct |= (members > 1 and sways) or needed > COSTLY_SWEEPS * least
    else:
        levels = min(tally.burden / state.reference_gravity, members) * (2.0 if island.method == DIRECT else 1.0)
        sways = min(mean * (measured_at / least) ** 2, MEAN_SQUEEZE) * levels * levels > LARGE_SWAY
        control.wants_direct |= sways or needed > LARGE_COSTLY_SWEEPS * least
    control.wants_direct &= not island.lies_on_buried
    is_uneven = island.lightest > UNEVEN_MASSES * island.heaviest or (members <= SMALL_ISLAND and not is_heap)
    control.needs_direct = for_heap > (COSTLY_SWEEPS * least if is_uneven else HOPELESS_SWEEPS * most)
    return needed


@kernel
def has_flaw(state: State, island: Island) -> bool:
    """One that sweeps have because they keep their directions for a round, however fine their substeps are."""
    wobbles = members_of(island) <= FEW_BODIES and island.tally.running * state.duration > RIM_WOBBLE
    return wobbles or island.tally.creep > MAX_CREEP


@kernel
def energy_at_stake(system: System) -> float:
    """That of the motion, or of the slowest motion that can be seen."""
    return system.energy + SLEEP_SPEED * system.mass * system.gravity * system.extent


@kernel
def review_direct(state: State, system: System, island: Island) -> float:
    """Returns the rate that the direct solver needs. Its errors fall at least as the square of that."""
    worst, for_rim, control = system.residual / MAX_RESIDUAL, 0.0, island.control
    swings = system.span * sqrt(system.gravity / system.extent) / math.tau
    if island.method == DIRECT:
        allowed = ENERGY_DEFECT * energy_at_stake(system) * swings + LOST_ENERGY_DEFECT * system.losses
        worst = max(worst, abs(system.defect) * reciprocal(allowed) * (not system.is_limp))
        if members_of(island) <= FEW_BODIES:
            for_rim = min(island.tally.running / RIM_TURN, RIM_SUBSTEPS / state.duration)
    needed = max(min(sqrt(worst), MOST_REFINEMENT) / island.substep, for_rim)
    # A rate that rose and fell with each swing would pump energy in or out, so without losses it is held for long.
    is_lossless = island.method == DIRECT and system.losses < ENERGY_DEFECT * system.energy * swings
    control.peak_rate = max(
        needed, control.peak_rate * (1.0 / (1.0 + swings / RATE_SWINGS) if is_lossless else KEEP_RATE)
    )
    if not is_lossless or not HELD_RATE * control.direct_rate < control.peak_rate < control.direct_rate:
        rate = control.peak_rate * (RETAKE if is_lossless else 1.0)
        control.direct_rate = min(rate, most_substeps(state) / state.duration)
    return needed


@kernel
def note_troubles(state: State, solver: Solver, island: Island, is_short: bool) -> None:
    """An overlap or a gap counts once it has lasted long enough to be seen. An error of energy stays for good."""
    tally, control, system = island.tally, island.control, solver.system
    error = max(tally.lasting, tally.gap) if island.method != DIRECT else 0.0
    is_strained = (
        is_short and not is_broken(island) and max(error, system.residual * (island.method != SWEEPS)) > TROUBLE
    )
    control.troubled_time = (control.troubled_time + island.substep * island.substeps) * (
        (tally.is_stuck and not is_broken(island)) or is_strained
    )
    is_finest = island.rate * state.duration > most_substeps(state) - 0.5
    if (
        island.method == DIRECT
        and not system.is_limp
        and (is_short or is_finest)
        and abs(system.defect) > system.losses
    ):
        at_stake = system.energy + VISIBLE_DROP * system.mass * system.gravity * system.extent
        control.energy_error += system.defect * reciprocal(at_stake)
    has_lasted = control.troubled_time > TROUBLED_TIME
    if has_lasted and tally.is_stuck:
        blame_stuck(state, solver)
    elif (has_lasted and is_strained) or abs(control.energy_error) > TROUBLE:
        island.troubles |= 1 << STRAINED


@kernel
def judge_round(state: State, solver: Solver, island: Island) -> None:
    system = solver.system
    control, is_direct, stays_calm = island.control, island.method == DIRECT, review_calm(state, system, island)
    needed = review_sweeps(state, island, stays_calm) * (not is_direct)
    if island.method != SWEEPS:
        needed = max(needed, review_direct(state, system, island))
    is_short = needed * island.substep > RETAKE
    can_switch = not is_direct and not is_dense(state, island) and control.retakes <= MAX_RETAKES
    should_switch = (is_short and control.needs_direct) or (stays_calm and control.wants_direct)
    island.is_undone = (is_short and island.can_refine) or (can_switch and should_switch)
    if not island.is_undone:
        note_troubles(state, solver, island, is_short)


@entry
def review_round(state: State, solver: Solver, island: Island) -> None:
    system, control, is_direct = solver.system, island.control, island.method == DIRECT
    if is_direct and system.has_failed and island.contacts > 0:  # it was given up, so its tally says nothing
        review_calm(state, system, island)
        island.is_undone, control.no_direct_until, control.dense_size = True, state.steps + 1, members_of(island)
    else:
        judge_round(state, solver, island)
    is_over = not island.is_undone and island.time_left < island.substep * (island.substeps + 0.5)
    control.factorings = 0 if is_over else control.factorings + system.factorings * is_direct
    control.retakes, control.is_direct = (control.retakes + 1) * island.is_undone, is_direct
