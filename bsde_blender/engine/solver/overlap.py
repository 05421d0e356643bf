"""Position correction, for bodies that overlap by more than their load explains, as when they start inside each other.

A spring would throw them apart. Instead they are moved, at no speed, and the springs are not told of what is left.
"""

from ..kernel.primitives import any_lane, gather, scatter
from ..kernel.program import kernel, task
from ..kernel.vectors import Vec3, dot, length, maximum, minimum, reciprocal, select, squared, turned
from ..records.lanes import BIAS_RATE, IMPULSE_SCALE
from ..records.solver import SHIFT, TURN, ContactBatch, Solver, SolverBody
from ..tolerances import CORRECTION_SPEED, CORRECTION_STEP, LOAD_MARGIN, PINNING, SPRUNG_OVERLAP
from .contacts import measure_gaps


@kernel
def pinned_side(a: SolverBody, b: SolverBody, normal: Vec3) -> float:
    """A correction shared by mass would press a light body into its support. So the heavy one above is lifted."""
    if a.inverse_mass > PINNING * b.inverse_mass > 0.0 and dot(normal, b.acceleration) < -0.5 * length(b.acceleration):
        return 1.0
    if b.inverse_mass > PINNING * a.inverse_mass > 0.0 and dot(normal, a.acceleration) > 0.5 * length(a.acceleration):
        return -1.0
    return 0.0


@kernel
def find_excess(solver: Solver, batch: ContactBatch) -> None:
    c, size = batch.lanes, batch.lanes.size
    step = minimum(c.push_out_speed * reciprocal(c.rate) * (CORRECTION_SPEED * solver.substeps), size * CORRECTION_STEP)
    # What a press drives into a fixed surface is lifted out as fast, so that it is the press that goes through.
    step += select(c.inverse_mass_b > 0.0, 0.0, c.sinking_speed * reciprocal(c.rate) * solver.substeps)
    for index in range(batch.count):
        point = batch.points[index]
        sinking = (
            point.impulse * reciprocal(point.mass * c.rate) * (IMPULSE_SCALE / ((1.0 - IMPULSE_SCALE) * BIAS_RATE))
        )
        point.deepest_gap = -(sinking * LOAD_MARGIN + size * SPRUNG_OVERLAP)
        excess = select(point.mass > 0.0, point.deepest_gap - point.start_gap, 0.0)
        point.correction = select(
            excess > 0.0, minimum(excess + size * (0.5 * SPRUNG_OVERLAP), step), -maximum(point.start_gap, 0.0)
        )
        if not solver.has_excess and any_lane(excess):
            solver.has_excess = True


@task
def correct_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    """The contact solver's sweep, on displacements in place of velocities."""
    rows = solver.rows
    for index in range(start, stop):
        batch = solver.batches[index]
        c, a, b = batch.lanes, batch.lanes.row_a, batch.lanes.row_b
        shift_a, turn_a, shift_b, turn_b = (
            gather(rows, a, SHIFT),
            gather(rows, a, TURN),
            gather(rows, b, SHIFT),
            gather(rows, b, TURN),
        )
        stirred = squared(shift_a) + squared(turn_a) + squared(shift_b) + squared(turn_b)
        for each in range(batch.count):
            stirred = maximum(stirred, maximum(batch.points[each].correction, batch.points[each].corrected))
        if not any_lane(stirred):
            continue
        free_a, free_b = select(c.pinned > 0.0, 0.0, 1.0), select(c.pinned < 0.0, 0.0, 1.0)
        for _ in range(2):  # a second time evens out the tilt that the first point gave
            for each in range(batch.count):
                point = batch.points[each]
                give = free_a * (c.inverse_mass_a + dot(point.lever_a, point.response_a))
                give += free_b * (c.inverse_mass_b + dot(point.lever_b, point.response_b))
                parted = dot(c.normal, shift_b - shift_a) + (dot(point.lever_b, turn_b) - dot(point.lever_a, turn_a))
                change = maximum(
                    select(point.mass > 0.0, reciprocal(give), 0.0) * (point.correction - parted), -point.corrected
                )
                point.corrected += change
                on_a, on_b = change * free_a, change * free_b
                shift_a, turn_a = shift_a - c.normal * (on_a * c.inverse_mass_a), turn_a - point.response_a * on_a
                shift_b, turn_b = shift_b + c.normal * (on_b * c.inverse_mass_b), turn_b + point.response_b * on_b
        scatter(rows, a, SHIFT, shift_a)
        scatter(rows, a, TURN, turn_a)
        scatter(rows, b, SHIFT, shift_b)
        scatter(rows, b, TURN, turn_b)


@task
def hide_excess(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch = solver.batches[index]
        measure_gaps(solver.rows, batch)
        for each in range(batch.count):
            point = batch.points[each]
            point.hidden = maximum(point.deepest_gap - point.gap, 0.0)
            point.start_gap, point.gap = point.start_gap + point.hidden, point.gap + point.hidden


@task
def apply_correction(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        row, solver_body = solver.rows[index], solver.solver_bodies[index]
        if squared(row.shift) + squared(row.turn) > 0.0:
            solver_body.rotation, solver_body.pushed = turned(solver_body.rotation, row.turn), True
            if solver.attitudes.count > 0:
                solver.attitudes[index].rotation = solver_body.rotation
