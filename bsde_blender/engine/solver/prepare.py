"""Turns manifolds into the lanes that the contact solver sweeps, and writes its results back."""

from typing import Annotated

from ..geometry.records import NONE
from ..kernel.layout import LANES, Array, WideRecord
from ..kernel.primitives import clear, lane, local, prefetch
from ..kernel.program import formula, kernel, task
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Symmetric,
    Vec3,
    across,
    clamp,
    cross,
    dot,
    length,
    maximum,
    minimum,
    perpendicular,
    reciprocal,
    select,
    shortened,
    sqrt,
    squared,
)
from ..records.lanes import IMPULSE_SCALE, read
from ..records.solver import MAX_POINTS, ContactBatch, Link, Solver
from ..records.state import world_of
from ..tolerances import ANCHOR_RECOVERY, ANCHOR_SLACK, PUSH_OUT_SPEED, TOUCH_DISTANCE, UNLOADED_WEIGHT
from .contacts import normal_load
from .friction import common_spin, friction_shares
from .overlap import find_excess, pinned_side

FETCHED_BATCHES = 16


class Draft(WideRecord):
    """What preparing needs and solving does not."""

    offset: Vec3
    count: float
    torque: Vec3
    creep: Vec3
    twist_creep: float
    footprint: float
    arms: Annotated[Array[Vec3], MAX_POINTS]


@kernel
def load_lane(solver: Solver, link: Link, batch: ContactBatch, drafts: Draft, each: int) -> None:
    manifold, contact, draft = batch.manifolds[each], lane(batch.lanes, each), lane(drafts, each)
    a, b = solver.solver_bodies[link.row_a], solver.solver_bodies[link.row_b]
    manifold.row_a = contact.row_a = link.row_a
    manifold.row_b = contact.row_b = link.row_b
    contact.rate, manifold.impulse, manifold.first_push = 1.0 / a.substep, 0.0, HUGE
    contact.normal, contact.friction, contact.rolling = manifold.normal, manifold.friction, manifold.rolling
    if manifold.yield_a:
        contact.inverse_mass_a, contact.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    if manifold.yield_b:
        contact.inverse_mass_b, contact.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    contact.running = manifold.running
    contact.pinned = pinned_side(a, b, manifold.normal)
    contact.slide_impulse, draft.torque = manifold.friction_force, manifold.friction_torque
    draft.offset, contact.size, draft.count = manifold.offset, manifold.size, manifold.count
    draft.creep, draft.twist_creep, draft.footprint = (
        manifold.creep,
        dot(manifold.turn_creep, manifold.normal),
        manifold.footprint,
    )
    for index in range(manifold.count):
        point, lanes = manifold.points[index], lane(batch.points[index], each)
        draft.arms[index], lanes.start_gap, lanes.impulse = point.arm, point.separation, point.force


@formula
def stiffest_mass(uu: float, uv: float, vv: float) -> float:
    """One over the larger eigenvalue of a 2 x 2 inverse mass. One mass for both axes keeps friction against slip."""
    return reciprocal(0.5 * (uu + vv + sqrt((uu - vv) * (uu - vv) + 4.0 * uv * uv)))


@formula
def plane_response(inverse_inertia: Symmetric, u: Vec3, v: Vec3) -> Vec3:
    """uᵀ I⁻¹ u, uᵀ I⁻¹ v and vᵀ I⁻¹ v."""
    by_u = inverse_inertia @ u
    return Vec3(dot(u, by_u), dot(v, by_u), dot(v, inverse_inertia @ v))


@kernel
def prepare_points(batch: ContactBatch, draft: Draft, gravity: float) -> None:
    c, count = batch.lanes, batch.count
    c.push_out_speed = sqrt(c.size * gravity) * PUSH_OUT_SPEED
    substep = reciprocal(c.rate)
    total, deepest = batch.points[0].impulse, batch.points[0].start_gap
    for index in range(1, count):
        total += batch.points[index].impulse
        deepest = select(draft.count > index, minimum(deepest, batch.points[index].start_gap), deepest)
    center, weights = c.arm_a, c.slide_mass  # both zero so far
    for index in range(count):
        point, arm, is_used = batch.points[index], draft.arms[index], draft.count > index
        point.lever_a, point.lever_b = cross(arm, c.normal), cross(arm + draft.offset, c.normal)
        point.response_a, point.response_b = c.inverse_inertia_a @ point.lever_a, c.inverse_inertia_b @ point.lever_b
        turning = dot(point.lever_a, point.response_a) + dot(point.lever_b, point.response_b)
        point.mass = select(is_used, reciprocal(c.inverse_mass_a + c.inverse_mass_b + turning), 0.0)
        height = (point.start_gap - deepest) * reciprocal(TOUCH_DISTANCE * c.size)
        weight = select(is_used, point.impulse * reciprocal(total) + UNLOADED_WEIGHT / (1.0 + height * height), 0.0)
        center, weights = center + arm * weight, weights + weight
        # No spring can keep up more than this. A larger force is left from an impact or a jam, and would only kick.
        point.gap, point.impulse = (
            point.start_gap,
            minimum(point.impulse * substep, point.mass * c.push_out_speed / IMPULSE_SCALE),
        )
    c.arm_a = select(draft.count > 1.0, center * reciprocal(weights), draft.arms[0])
    c.arm_b = c.arm_a + draft.offset
    for index in range(count):
        batch.points[index].twist_radius = (
            length(across(draft.arms[index] - c.arm_a, c.normal)) * draft.footprint + c.rolling
        )


@kernel
def prepare_friction(solver: Solver, batch: ContactBatch, draft: Draft) -> None:
    c = batch.lanes
    load, leverage = normal_load(batch)
    substep, m = reciprocal(c.rate), read(solver.rows, c.row_a, c.row_b)
    slip = across(m.velocity_b + cross(m.spin_b, c.arm_b) - m.velocity_a - cross(m.spin_a, c.arm_a), c.normal)
    twisting = dot(m.spin_b - m.spin_a, c.normal) * leverage * reciprocal(load)
    stirring = (length(slip) + length(m.spin_b - m.spin_a) * c.size) * reciprocal(c.push_out_speed)
    c.agitation = select(c.inverse_mass_b > 0.0, stirring, 0.0)
    c.sinking_speed = maximum(dot(m.velocity_a, c.normal), 0.0)
    for_slide, for_twist = friction_shares(squared(slip), twisting * twisting, c.push_out_speed)
    c.is_patch = select(draft.count > 1.0, 1.0, 0.0)
    for_slide, for_twist = select(draft.count > 1.0, for_slide, 1.0), select(draft.count > 1.0, for_twist, 1.0)
    c.friction, c.twist_friction = c.friction * for_slide, c.friction * for_twist
    pace, common = c.rate * (ANCHOR_RECOVERY / solver.substeps), common_spin(m.spin_a, m.spin_b)
    c.slide_bias = (draft.creep - shortened(draft.creep, c.size * ANCHOR_SLACK)) * pace
    c.twist_bias = (draft.twist_creep - clamp(draft.twist_creep, -ANCHOR_SLACK, ANCHOR_SLACK)) * pace
    c.curving = cross(common, cross(common, draft.offset)) * substep
    c.slide_bias += c.curving * 0.5
    u = perpendicular(c.normal)
    v = cross(c.normal, u)
    linear = c.inverse_mass_a + c.inverse_mass_b
    slide = plane_response(c.inverse_inertia_a, cross(c.arm_a, u), cross(c.arm_a, v))
    slide += plane_response(c.inverse_inertia_b, cross(c.arm_b, u), cross(c.arm_b, v))
    roll = plane_response(c.inverse_inertia_a, u, v) + plane_response(c.inverse_inertia_b, u, v)
    c.slide_mass = stiffest_mass(slide.x + linear, slide.y, slide.z + linear)
    c.roll_mass = stiffest_mass(roll.x, roll.y, roll.z)
    c.twist_mass = reciprocal(dot(c.normal, c.inverse_inertia_a @ c.normal + c.inverse_inertia_b @ c.normal))
    c.slide_impulse = shortened(across(c.slide_impulse, c.normal) * substep, c.friction * load)
    c.twist_impulse = clamp(
        dot(draft.torque, c.normal) * substep, -c.twist_friction * leverage, c.twist_friction * leverage
    )
    c.roll_impulse = shortened(across(draft.torque, c.normal) * substep, c.rolling * load)


@kernel
def fetch_manifolds(solver: Solver, index: int) -> None:
    """Manifolds lie scattered in memory, so they are sent for well before they are read."""
    pairs, batch = world_of(solver).pairs, solver.batches[index]
    for each in range(LANES):
        if solver.contacts.slots[index * LANES + each] != NONE:
            link = solver.contacts.links[solver.contacts.slots[index * LANES + each]]
            batch.manifolds[each], batch.used = pairs[link.pair].manifolds[link.patch], each + 1
            prefetch(batch.manifolds[each])


@task
def prepare_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    draft = local(Draft)
    for index in range(start, stop):
        if (index - start) % FETCHED_BATCHES == 0:
            for ahead in range(index, min(index + FETCHED_BATCHES, stop)):
                fetch_manifolds(solver, ahead)
        batch = solver.batches[index]
        batch.count, batch.rolls, batch.points = 0, False, solver.points[solver.first_points[index]]  # type: ignore[assignment]
        for each in range(batch.used):
            manifold = batch.manifolds[each]
            batch.count, batch.rolls = max(batch.count, manifold.count), batch.rolls | (manifold.rolling > 0.0)
        clear(draft)
        clear(batch.lanes)
        for each in range(batch.count):
            clear(batch.points[each])
        for each in range(batch.used):
            load_lane(solver, solver.contacts.links[solver.contacts.slots[index * LANES + each]], batch, draft, each)
        prepare_points(batch, draft, world_of(solver).reference_gravity)
        prepare_friction(solver, batch, draft)
        find_excess(solver, batch)


@kernel
def store_lanes(solver: Solver, batch: ContactBatch) -> None:
    for each in range(batch.used):
        manifold, contact = batch.manifolds[each], lane(batch.lanes, each)
        if solver.has_undone and solver.solver_bodies[manifold.row_a].is_undone:
            manifold.impulse = 0.0
            continue
        manifold.impulse += contact.total_impulse
        manifold.first_push = min(manifold.first_push, contact.idle_substeps / contact.rate)
        manifold.friction_force = contact.slide_impulse * contact.rate
        manifold.friction_torque = (contact.normal * contact.twist_impulse + contact.roll_impulse) * contact.rate
        if contact.slipped == 0.0:
            manifold.creep += contact.crept + cross(contact.turned, manifold.creep)
            manifold.turn_creep += contact.normal * contact.twisted
        elif contact.slipped == 2.0:
            manifold.creep = manifold.turn_creep = ZERO
        for index in range(manifold.count):
            point = lane(batch.points[index], each)
            manifold.points[index].separation, manifold.points[index].force = (
                point.gap - point.hidden,
                point.impulse * contact.rate,
            )


@task
def store_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        ahead = solver.batches[min(index + 2, stop - 1)]
        for each in range(ahead.used):
            prefetch(ahead.manifolds[each])
        store_lanes(solver, solver.batches[index])
