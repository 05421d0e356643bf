"""Sweeps for ball joints that do nothing else, as in a net. Their three locks are one 3 × 3 block.

This solves the equations of `sweeps.py` in world axes, at half the cost. The two round differently, so such joints
never share a batch with others.
"""

import math

from ..kernel.primitives import gather
from ..kernel.program import formula, inlined, kernel
from ..kernel.vectors import (
    Symmetric,
    Vec3,
    compose,
    cross,
    in_world,
    inverse,
    reciprocal,
    rotate,
    shortened,
    unrotate,
)
from ..records.joints import AXES, JointLanes, JointState, Wrench
from ..records.lanes import BIAS_RATE, IMPULSE_SCALE, Motions, read, write
from ..records.solver import SHIFT, Solver
from .axes import attitude


@kernel
def is_plain_ball(joint: JointState) -> bool:
    for index in range(AXES):
        axis = joint.axes[index]
        is_free = not (axis.locked or axis.limited or axis.sprung or axis.max_force > 0.0)
        if not (axis.locked and axis.lower == 0.0 if index < 3 else is_free):
            return False
    return not joint.radial and min(joint.break_force, joint.break_torque) == math.inf


@formula
def give_at(inverse_mass: float, inverse_inertia: Symmetric, arm: Vec3) -> Symmetric:
    """The velocity of a point for each unit of impulse there: 1 / m − [r]× I⁻¹ [r]×."""
    (x, y, z), (xx, yy, zz, xy, xz, yz) = arm, inverse_inertia
    about_x = Vec3(xy * z - xz * y, yy * z - yz * y, yz * z - zz * y)
    about_y = Vec3(xz * x - xx * z, yz * x - xy * z, zz * x - xz * z)
    about_z = Vec3(xx * y - xy * x, xy * y - yy * x, xz * y - yz * x)
    u, v, w = cross(about_x, arm), cross(about_y, arm), cross(about_z, arm)
    return Symmetric(u.x + inverse_mass, v.y + inverse_mass, w.z + inverse_mass, u.y, u.z, v.z)


@inlined
def measure_balls(solver: Solver, c: JointLanes, m: Motions) -> None:
    part, base, ball = attitude(solver, c.part.row), attitude(solver, c.base.row), c.ball
    arm, base_arm = rotate(part, c.part.anchor), rotate(base, c.base.anchor)
    moved = gather(solver.rows, c.part.row, SHIFT) - gather(solver.rows, c.base.row, SHIFT)
    apart = c.offset + (arm - base_arm) + moved
    lever, on_part = base_arm + apart, cross(m.spin_b, arm)
    carried = cross(m.spin_a, (m.velocity_b + on_part - m.velocity_a) * 2.0 - cross(m.spin_a, lever))
    closing = shortened(apart * (BIAS_RATE * c.rate), c.closing_rate * c.span)
    of_part, of_base = in_world(part, c.part.inverse_inertia), in_world(base, c.base.inverse_inertia)
    give = give_at(c.part.inverse_mass, of_part, arm) + give_at(c.base.inverse_mass, of_base, lever)
    scale = reciprocal(give.xx + give.yy + give.zz)  # The determinant of a heavy body's would underflow.
    ball.mass, ball.of_part, ball.of_base = inverse(give * scale) * scale, of_part, of_base
    ball.bias = (cross(m.spin_b, on_part) - carried) * (0.5 * reciprocal(c.rate)) + closing
    c.part.arm, c.lever, ball.apart = arm, lever, apart


@inlined
def push_balls(c: JointLanes, m: Motions, impulse: Vec3) -> Motions:
    part_spin, base_spin = c.ball.of_part @ cross(c.part.arm, impulse), c.ball.of_base @ cross(c.lever, impulse)
    c.ball.impulse += impulse
    c.part.spin_change, c.base.spin_change = c.part.spin_change + part_spin, c.base.spin_change + base_spin
    velocity_a, velocity_b = m.velocity_a - impulse * c.base.inverse_mass, m.velocity_b + impulse * c.part.inverse_mass
    return Motions(velocity_a, m.spin_a - base_spin, velocity_b, m.spin_b + part_spin)


@inlined
def parting(c: JointLanes, m: Motions) -> Vec3:
    return m.velocity_b + cross(m.spin_b, c.part.arm) - m.velocity_a - cross(m.spin_a, c.lever)


@kernel
def warm_start_balls(solver: Solver, c: JointLanes) -> None:
    write(solver.rows, c.base.row, c.part.row, push_balls(c, read(solver.rows, c.base.row, c.part.row), c.borne.linear))


@kernel
def spring_balls(solver: Solver, c: JointLanes) -> None:
    """The bodies have repeated the last substep's change of speed. That is taken back, and found anew."""
    m, impulse = read(solver.rows, c.base.row, c.part.row), c.ball.impulse
    velocity_a, velocity_b = m.velocity_a + impulse * c.base.inverse_mass, m.velocity_b - impulse * c.part.inverse_mass
    m = Motions(velocity_a, m.spin_a + c.base.spin_change, velocity_b, m.spin_b - c.part.spin_change)
    c.ball.impulse = c.part.spin_change = c.base.spin_change = impulse * 0.0
    impulse = c.ball.mass @ (parting(c, m) + c.ball.bias) * (IMPULSE_SCALE - 1.0)
    write(solver.rows, c.base.row, c.part.row, push_balls(c, m, impulse))


@kernel
def relax_balls(solver: Solver, c: JointLanes) -> None:
    m = read(solver.rows, c.base.row, c.part.row)
    measure_balls(solver, c, m)
    write(solver.rows, c.base.row, c.part.row, push_balls(c, m, -(c.ball.mass @ parting(c, m))))
    if solver.elapsed == solver.substeps - 1:  # what the tally and the joints take from a batch
        c.borne = Wrench(c.ball.impulse, c.ball.impulse * 0.0)
        gaps = unrotate(compose(attitude(solver, c.base.row), c.base.frame), c.ball.apart)
        c.axes[0].position, c.axes[1].position, c.axes[2].position = gaps.x, gaps.y, gaps.z
