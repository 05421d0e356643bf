"""Measures the six axes of a batch of joints where the bodies are now, and finds how each responds to an impulse.

The axes are then made independent of the locked ones (Gram–Schmidt, in the metric of the inverse mass). One sweep thus
solves a joint exactly, however long its arms, and a motor or spring feels the inertia that the joint really leaves it.
"""

from ..kernel.primitives import any_lane, gather
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    TINY,
    Mat3,
    Quat,
    Vec3,
    across,
    axes_of,
    clamp,
    compose,
    cross,
    dot,
    in_world,
    length,
    maximum,
    reciprocal,
    rotate,
    select,
    squared,
    unit,
)
from ..records.joints import AXES, AxisLanes, JointBatch, JointLanes
from ..records.lanes import BIAS_RATE, Motions, read
from ..records.solver import SHIFT, Solver
from ..tolerances import DEPENDENT
from .angles import continued, elliptical_opening, gimbal_angles, swivel_angles


@kernel
def correction(c: JointLanes, error: float, unit_length: float) -> float:
    return clamp(error * (BIAS_RATE * c.rate), -c.closing_rate * unit_length, c.closing_rate * unit_length)


@kernel
def attitude(solver: Solver, rows: int) -> Quat:
    first = gather(solver.attitudes, rows, 0)
    return Quat(first.x, first.y, first.z, gather(solver.attitudes, rows, 4).z)


@kernel
def measure_distances(c: JointLanes, m: Motions, axes: Mat3, apart: Vec3) -> None:
    c.lever = lever = c.base.arm + apart
    on_part = m.velocity_b + cross(m.spin_b, c.part.arm) - m.velocity_a
    # The acceleration that turning alone gives. Left out, the joint would stretch on every curve and lose energy.
    carried = cross(m.spin_a, on_part * 2.0 - cross(m.spin_a, lever))
    outward = axes.z
    if any_lane(c.radial):
        is_radial, slip = c.radial > 0.0, on_part - cross(m.spin_a, c.base.arm)
        outward = select(is_radial & (squared(apart) > TINY), unit(apart), axes.z)
        on_line = cross(m.spin_a, cross(m.spin_a, c.base.arm))
        on_line -= outward * (squared(across(slip, outward)) / maximum(length(apart), 0.01 * c.span + TINY))
        carried = select(is_radial, on_line, carried)
    curving = cross(m.spin_b, cross(m.spin_b, c.part.arm)) - carried
    for index, direction in enumerate((axes.x, axes.y, outward)):
        axis = c.axes[index]
        axis.linear, axis.angular_part, axis.angular_base = (
            direction,
            cross(c.part.arm, direction),
            cross(lever, direction),
        )
        axis.position = dot(apart, direction)
        axis.bias = dot(curving, direction) * (0.5 * reciprocal(c.rate))
        axis.bias += axis.locked * correction(c, axis.position - axis.lower, c.span)


@kernel
def measure_angles(batch: JointBatch, base_frame: Quat, part_frame: Quat) -> None:
    c = batch.lanes
    directions, angles = gimbal_angles(base_frame, part_frame)
    if batch.swivels:
        ways, swivelled = swivel_angles(base_frame, part_frame)
        way, opening = elliptical_opening(base_frame, part_frame, ways.x, swivelled.x, c.ellipse)
        swivel_directions, swivelled = Mat3(way, ways.y, ways.z), Vec3(opening, swivelled.y, swivelled.z)
        directions, angles = (
            select(c.swivel > 0.0, swivel_directions, directions),
            select(c.swivel > 0.0, swivelled, angles),
        )
    for index in range(3):
        axis = c.axes[3 + index]
        axis.angular_part = axis.angular_base = directions[index]
        axis.linear = directions[index] * 0.0
        axis.position = continued(angles[index], select(axis.locked > 0.0, axis.lower, axis.position))
        axis.bias = axis.locked * correction(c, axis.position - axis.lower, 1.0)


@kernel
def coupling(c: JointLanes, a: AxisLanes, b: AxisLanes) -> float:
    """How fast a unit impulse on one axis moves the other."""
    turning = dot(a.angular_part, b.response_part) + dot(a.angular_base, b.response_base)
    return dot(a.linear, b.linear) * (c.part.inverse_mass + c.base.inverse_mass) + turning


@kernel
def detach(batch: JointBatch, index: int, others: int, in_lanes: bool) -> None:
    """Take out of an axis what the locked axes among `others` would undo of it."""
    c, axis = batch.lanes, batch.lanes.axes[index]
    for each in range(AXES):
        if (batch.locks & others) >> each & 1:
            lock = c.axes[each]
            share = select(in_lanes, coupling(c, axis, lock) * lock.mass * lock.locked, 0.0)
            axis.linear -= lock.linear * share
            axis.angular_part -= lock.angular_part * share
            axis.angular_base -= lock.angular_base * share
            axis.response_part -= lock.response_part * share
            axis.response_base -= lock.response_base * share
            axis.bias -= lock.bias * share
    left = coupling(c, axis, axis)
    axis.mass = select(
        in_lanes, select(left > DEPENDENT * axis.inverse_mass, reciprocal(left) * c.intact, 0.0), axis.mass
    )


@entry
def measure_joints(solver: Solver, batch: JointBatch) -> None:
    c = batch.lanes
    part, base = attitude(solver, c.part.row), attitude(solver, c.base.row)
    c.moment += cross(rotate(part, c.part.anchor) - c.part.arm, c.impulse)
    c.part.arm, c.base.arm = rotate(part, c.part.anchor), rotate(base, c.base.anchor)
    moved = gather(solver.rows, c.part.row, SHIFT) - gather(solver.rows, c.base.row, SHIFT)
    base_frame, apart = compose(base, c.base.frame), c.offset + (c.part.arm - c.base.arm) + moved
    measure_distances(c, read(solver.rows, c.base.row, c.part.row), axes_of(base_frame), apart)
    if batch.active >= 1 << 3:
        measure_angles(batch, base_frame, compose(part, c.part.frame))

    part_inverse, base_inverse = in_world(part, c.part.inverse_inertia), in_world(base, c.base.inverse_inertia)
    for index in range(AXES):
        if batch.active >> index & 1:
            axis = c.axes[index]
            axis.response_part, axis.response_base = part_inverse @ axis.angular_part, base_inverse @ axis.angular_base
            axis.inverse_mass = coupling(c, axis, axis)
            detach(batch, index, (1 << index) - 1, c.rate >= 0.0)
    for index in range(AXES):
        if batch.extras >> index & 1:
            detach(batch, index, -(2 << index), c.axes[index].locked <= 0.0)
