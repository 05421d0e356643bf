"""Turns joints into the lanes that the joint solver sweeps, and writes its results back."""

import math

from ..collision.pair_query import driven_pose
from ..geometry.records import NONE
from ..kernel.layout import LANES
from ..kernel.primitives import clear, lane
from ..kernel.program import kernel, task
from ..kernel.vectors import ZERO, Quat, Vec3, compose, length, rotate, sqrt
from ..records.joints import AXES, UNLIMITED, AxisLanes, AxisState, EndLanes, JointBatch, JointEnd, Wrench
from ..records.lanes import read
from ..records.solver import KINDS, PLAIN_BALL, Link, Solver
from ..records.state import DYNAMIC, State, joined_body, joint_span, world_of
from ..tolerances import CLOSING_SPEED
from .axes import measure_joints
from .balls import measure_balls
from .springs import braking_of, spring_of


@kernel
def place_end(state: State, solver: Solver, end: JointEnd, row: int) -> tuple[Vec3, Vec3, Quat]:
    """The point that a row's shift counts from, and the anchor and frame in the axes of that row."""
    body = joined_body(state, end)
    anchor = end.anchor - body.mass_offset
    if row == 0:  # a body that stands still has no row to give its pose
        return body.position + rotate(body.rotation, anchor), ZERO, compose(body.rotation, end.frame)
    if body.motion != DYNAMIC:
        return driven_pose(state, body, solver.solver_bodies[row].lead)[0], anchor, end.frame
    if body.cluster == NONE:
        return body.position, anchor, end.frame
    piece = state.glue.clusters[body.cluster].pieces[body.piece]
    anchor = piece.seat + rotate(piece.seat_rotation, anchor)
    return state.bodies[body.root].position, anchor, compose(piece.seat_rotation, end.frame)


@kernel
def load_end(state: State, solver: Solver, end: JointEnd, row: int, lanes: EndLanes) -> Vec3:
    center, lanes.anchor, lanes.frame = place_end(state, solver, end, row)
    solver_body, lanes.row = solver.solver_bodies[row], row
    lanes.inverse_mass, lanes.inverse_inertia = solver_body.inverse_mass, solver_body.body_inverse_inertia
    return center


@kernel
def load_axis(axis: AxisState, lanes: AxisLanes, substep: float) -> None:
    lanes.locked, lanes.position = 1.0 * axis.locked, axis.position
    lanes.lower = axis.lower if axis.locked or axis.limited else -UNLIMITED
    lanes.upper = axis.upper if axis.limited else UNLIMITED
    lanes.hold = axis.limit_force * substep * axis.limited
    if axis.sprung:
        stiffness, damping = spring_of(axis)
        lanes.stiffness, lanes.damping = stiffness * substep, damping * substep
        lanes.rest, lanes.spring = axis.rest, axis.spring_force * substep
    if axis.max_force > 0.0:
        lanes.speed, lanes.servo, lanes.target = axis.speed, 1.0 * axis.servo, axis.target
        lanes.max_impulse, lanes.motor = axis.max_force * substep, axis.motor_force * substep
        lanes.braking = braking_of(axis)


@kernel
def load_joint(solver: Solver, link: Link, batch: JointBatch, each: int) -> None:
    state = world_of(solver)
    joint, c = state.joints[link.pair], lane(batch.lanes, each)
    batch.joints[each], batch.used = joint, each + 1
    substep = solver.solver_bodies[max(link.row_a, link.row_b)].substep
    part = load_end(state, solver, joint.part, link.row_a, c.part)
    c.offset = part - load_end(state, solver, joint.base, link.row_b, c.base)
    c.rate, c.intact, c.radial, c.swivel = 1.0 / substep, 1.0, 1.0 * joint.radial, 1.0 * joint.swivel
    c.span = span = joint_span(state, joint)
    c.closing_rate = CLOSING_SPEED * sqrt(state.reference_gravity / span)
    c.break_impulse, c.break_moment = joint.break_force * substep, joint.break_torque * substep
    c.borne = Wrench(joint.force * substep, joint.torque * substep)
    if batch.are_balls:
        return
    batch.swivels, c.ellipse = batch.swivels | joint.swivel, joint.ellipse
    batch.breakable |= min(joint.break_force, joint.break_torque) < math.inf
    for index in range(AXES):
        axis = joint.axes[index]
        has_extras = not axis.locked and (axis.limited or axis.sprung or axis.max_force > 0.0)
        batch.locks |= axis.locked << index
        batch.extras |= has_extras << index
        batch.active = batch.locks | batch.extras
        load_axis(axis, c.axes[index], substep)


@task
def prepare_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch, first = solver.joint_batches[index], solver.joints.links[solver.joints.slots[index * LANES]]
        c, are_balls = batch.lanes, first.bucket % KINDS == KINDS - PLAIN_BALL
        if are_balls:  # They leave most of the batch untouched.
            for end in (c.part, c.base):
                clear(end)
            clear(c.ball)
        else:
            clear(batch)
        batch.are_balls = are_balls
        for each in range(LANES):
            if solver.joints.slots[index * LANES + each] != NONE:
                load_joint(solver, solver.joints.links[solver.joints.slots[index * LANES + each]], batch, each)
        if are_balls:
            measure_balls(solver, c, read(solver.rows, c.base.row, c.part.row))
        else:
            measure_joints(solver, batch)


@task
def store_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch = solver.joint_batches[index]
        for each in range(batch.used):
            joint, c = batch.joints[each], lane(batch.lanes, each)
            if solver.solver_bodies[max(c.part.row, c.base.row)].is_undone:
                continue
            joint.force, joint.torque = c.borne.linear * c.rate, c.borne.angular * c.rate
            if not (c.intact > 0.0 and length(joint.force) + length(joint.torque) < math.inf):
                joint.broken = world_of(solver).has_broken_joints = True
            for which in range(3 if batch.are_balls else AXES):
                axis, lanes = joint.axes[which], c.axes[which]
                if batch.are_balls:
                    axis.position = lanes.position
                elif axis.locked or axis.limited or axis.sprung or axis.max_force > 0.0:
                    axis.position, axis.limit_force = lanes.position, lanes.hold * c.rate * axis.limited
                    axis.spring_force, axis.motor_force = lanes.spring * c.rate, lanes.motor * c.rate
