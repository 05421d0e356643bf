"""Runs a stage of a round over the bodies or batches of a group, on all threads if they share the group."""

from ..kernel.layout import LANES
from ..kernel.primitives import address, call, propagate
from ..kernel.program import kernel
from ..kernel.team import share
from ..records.solver import Solver, SweepOrder
from ..records.state import world_of

BODY_BLOCK, BATCH_BLOCK, IMPACT_BLOCK = 128, 16, 128


@kernel
def run(solver: Solver, stage: int, start: int, stop: int, grain: int) -> None:
    if solver.shared and stop > start:
        share(world_of(solver).team, stage, address(solver), start, stop, grain)
    elif stop > start:
        propagate(call(stage, address(solver), 0, start, stop))


@kernel
def over_bodies(solver: Solver, stage: int) -> None:
    run(solver, stage, 1, solver.rows.count, BODY_BLOCK)


@kernel
def over_colors(solver: Solver, schedule: SweepOrder, stage: int) -> None:
    for color in range(schedule.colors.count - 1):
        run(solver, stage, schedule.colors[color], schedule.colors[color + 1], BATCH_BLOCK)


@kernel
def over_batches(solver: Solver, schedule: SweepOrder, stage: int) -> None:
    run(solver, stage, 0, schedule.slots.count // LANES, BATCH_BLOCK)
