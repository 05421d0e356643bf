"""Measures the errors of a round of sweeps, before its results are kept."""

from ..kernel.primitives import gather, in_lane, lane
from ..kernel.program import entry, kernel, task
from ..kernel.vectors import (
    across,
    cross,
    dot,
    length,
    maximum,
    minimum,
    reciprocal,
    select,
    sqrt,
    trace,
    unit,
)
from ..records.joints import AXES, EndLanes
from ..records.solver import SHIFT, TURN, ContactBatch, Solver, Tally
from ..records.state import world_of
from ..tolerances import STANDING_SPEED
from .friction import common_spin

SQUEEZE_UNIT, MOST_SQUEEZE = 1e-6, 10.0  # a million manifolds then keep their sums within int64
AGITATION_UNIT, MOST_AGITATION = STANDING_SPEED / 16, 1.0


@kernel
def tally_of(solver: Solver, worker: int, row: int) -> Tally:
    state = world_of(solver)
    return state.workers[worker].tally if solver.shared else state.islands[solver.origins[row].island].tally


@kernel
def add_squeeze(tally: Tally, depth: float, lasting: float, agitation: float) -> None:
    units = int(min(lasting, MOST_SQUEEZE) * (1.0 / SQUEEZE_UNIT))
    tally.squeeze, tally.squares = tally.squeeze + units, tally.squares + units * units
    tally.deepest, tally.lasting = max(tally.deepest, depth), max(tally.lasting, lasting)
    units = int(min(depth, MOST_SQUEEZE) * (1.0 / SQUEEZE_UNIT))
    tally.weight += units
    tally.agitation += units * int(
        (agitation if agitation < MOST_AGITATION else MOST_AGITATION) * (1.0 / AGITATION_UNIT)
    )


@kernel
def merge_tallies(total: Tally, part: Tally) -> None:
    total.squeeze, total.squares = total.squeeze + part.squeeze, total.squares + part.squares
    total.weight += part.weight
    total.agitation, total.deepest = total.agitation + part.agitation, max(total.deepest, part.deepest)
    total.lasting, total.creep = max(total.lasting, part.lasting), max(total.creep, part.creep)
    total.running, total.gap = max(total.running, part.running), max(total.gap, part.gap)
    total.whip, total.burden = max(total.whip, part.whip), max(total.burden, part.burden)


@kernel
def measure_creep(solver: Solver, batch: ContactBatch) -> float:
    """Set how far the surfaces have moved past each other. Returns what turning together adds to the first order."""
    c, rows = batch.lanes, solver.rows
    turn_a, turn_b = gather(rows, c.row_a, TURN), gather(rows, c.row_b, TURN)
    moved = (
        gather(rows, c.row_b, SHIFT) + cross(turn_b, c.arm_b) - gather(rows, c.row_a, SHIFT) - cross(turn_a, c.arm_a)
    )
    c.turned = common = common_spin(turn_a, turn_b)
    second = cross(common, cross(common, c.arm_b - c.arm_a)) * 0.5
    c.crept = across(moved + second + cross(common, second) * (1.0 / 3.0), c.normal)
    c.twisted = dot(turn_b - turn_a, c.normal)
    return length(second)


@entry
def tally_batch(solver: Solver, worker: int, batch: ContactBatch) -> None:
    """Only the overlap that the springs see counts. The rest is being eased apart, which finer steps do not speed."""
    c, per_size = batch.lanes, reciprocal(batch.lanes.size)
    creep = maximum(measure_creep(solver, batch), select(c.slipped > 0.0, 0.0, length(c.crept))) * per_size
    deepest = lasting = per_size * 0.0
    for each in range(batch.count):
        point = batch.points[each]
        depth = select(point.impulse > 0.0, -point.gap * per_size, 0.0)
        deepest, lasting = maximum(deepest, depth), maximum(lasting, minimum(depth, -point.start_gap * per_size))
    burden = c.total_impulse * maximum(c.inverse_mass_a, c.inverse_mass_b) * (c.rate / solver.substeps)
    for each in range(batch.used):
        own = lane(c, each)
        if own.total_impulse + own.running > 0.0:
            tally = tally_of(solver, worker, own.row_a)
            add_squeeze(tally, in_lane(deepest, each), in_lane(lasting, each), own.agitation)
            tally.burden = max(tally.burden, in_lane(burden, each))
            tally.creep, tally.running = max(tally.creep, in_lane(creep, each)), max(tally.running, own.running)


@kernel
def whip_of(end: EndLanes) -> float:
    """Times a force, the square of the frequency at which it turns the body back."""
    way = unit(end.anchor)
    return length(end.anchor) * 0.5 * (trace(end.inverse_inertia) - dot(way, end.inverse_inertia @ way))


@task
def tally_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch = solver.joint_batches[index]
        c, per_span = batch.lanes, reciprocal(batch.lanes.span)
        gap = per_span * 0.0
        for which in range(AXES):
            if batch.are_balls:
                gap = maximum(gap, abs(c.axes[min(which, 2)].position) * per_span)
            elif batch.active >> which & 1:
                axis = c.axes[which]
                beyond = maximum(
                    axis.lower - axis.position, axis.position - select(axis.locked > 0.0, axis.lower, axis.upper)
                )
                gap = maximum(gap, beyond * select(which < 3, per_span, 1.0))
        gap *= c.intact
        whip = sqrt(length(c.borne.linear) * c.rate * (whip_of(c.part) + whip_of(c.base)))
        for each in range(batch.used):
            tally = tally_of(solver, worker, max(lane(c, each).part.row, lane(c, each).base.row))
            tally.gap, tally.whip = max(tally.gap, in_lane(gap, each)), max(tally.whip, in_lane(whip, each))
