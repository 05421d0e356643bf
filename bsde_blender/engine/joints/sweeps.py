"""The joint solver, a batch of lanes at a time. In `Motions`, A is the base and B the part."""

from ..kernel.program import entry, inlined, kernel, task
from ..kernel.vectors import TINY, clamp, cross, dot, length, maximum, minimum, reciprocal, select, sqrt
from ..records.joints import AXES, AxisLanes, JointBatch, JointLanes, Wrench
from ..records.lanes import BIAS_RATE, IMPULSE_SCALE, Motions, read, write
from ..records.solver import Solver
from .axes import correction, measure_joints
from .balls import relax_balls, spring_balls, warm_start_balls


@inlined
def push_axis(c: JointLanes, axis: AxisLanes, m: Motions, impulse: float) -> Motions:
    linear, part_spin, base_spin = axis.linear * impulse, axis.response_part * impulse, axis.response_base * impulse
    c.impulse, c.moment = c.impulse + linear, c.moment + axis.angular_part * impulse
    c.part.spin_change, c.base.spin_change = c.part.spin_change + part_spin, c.base.spin_change + base_spin
    velocity_a, velocity_b = m.velocity_a - linear * c.base.inverse_mass, m.velocity_b + linear * c.part.inverse_mass
    return Motions(velocity_a, m.spin_a - base_spin, velocity_b, m.spin_b + part_spin)


@kernel
def take_back(c: JointLanes, m: Motions, share: float) -> Motions:
    """Undo a share of all that the joint has done in this substep."""
    linear, part_spin, base_spin = c.impulse * share, c.part.spin_change * share, c.base.spin_change * share
    c.impulse, c.moment = c.impulse - linear, c.moment - c.moment * share
    c.part.spin_change, c.base.spin_change = c.part.spin_change - part_spin, c.base.spin_change - base_spin
    velocity_a, velocity_b = m.velocity_a + linear * c.base.inverse_mass, m.velocity_b - linear * c.part.inverse_mass
    return Motions(velocity_a, m.spin_a + base_spin, velocity_b, m.spin_b - part_spin)


@kernel
def share_of(c: JointLanes, axis: AxisLanes, wrench: Wrench) -> float:
    """The impulse on a locked axis that a wrench comes to."""
    turning = dot(axis.response_part, cross(c.part.arm, wrench.linear) + wrench.angular)
    turning += dot(axis.response_base, cross(c.lever, wrench.linear) + wrench.angular)
    return axis.mass * (dot(axis.linear, wrench.linear) * (c.part.inverse_mass + c.base.inverse_mass) + turning)


@kernel
def repeat_load(batch: JointBatch, m: Motions, with_locks: bool) -> Motions:
    """The bodies have repeated the last substep's change of speed; aim it as the axes point now.

    A sweep finds the impulses of the locks from nothing, exactly, so it needs only the rest.
    """
    c = batch.lanes
    m = take_back(c, m, 1.0)
    for index in range(AXES):
        if batch.active >> index & 1:
            axis = c.axes[index]
            axis.hold = select(axis.locked > 0.0, 0.0, axis.hold)
            if with_locks:
                axis.hold += axis.locked * share_of(c, axis, c.borne)
            if with_locks or batch.extras >> index & 1:
                m = push_axis(c, axis, m, axis.hold + axis.spring + axis.motor)
    return m


@kernel
def drive(c: JointLanes, axis: AxisLanes, rate: float, springy: bool) -> float:
    """Solve an axis's spring and motor, and return the impulse that they add."""
    before = axis.spring + axis.motor
    if springy:
        # The spring is explicit, which keeps its energy. Its damper is implicit, as is what a substep cannot follow.
        damping = axis.damping + maximum(axis.stiffness * reciprocal(c.rate) - axis.mass, 0.0)
        spring = (axis.spring - axis.mass * rate) * damping - axis.mass * axis.stiffness * (axis.position - axis.rest)
        spring *= reciprocal(axis.mass + damping)
        rate, axis.spring = rate + (spring - axis.spring) * reciprocal(axis.mass), spring
    way = axis.target - axis.position
    stoppable = sqrt(2.0 * abs(way) * axis.braking)
    fastest = minimum(abs(axis.speed), stoppable)
    wanted = select(axis.servo > 0.0, clamp(way * (BIAS_RATE * c.rate), -fastest, fastest), axis.speed)
    axis.motor = clamp(axis.motor + axis.mass * (wanted - rate), -axis.max_impulse, axis.max_impulse)
    return axis.spring + axis.motor - before


@kernel
def hold_at_limit(c: JointLanes, axis: AxisLanes, rate: float, unit_length: float, springy: bool) -> float:
    """The nearer limit acts like a contact."""
    above, below = axis.position - axis.lower, axis.upper - axis.position
    side, gap = select(above < below, 1.0, -1.0), minimum(above, below)
    allowed = maximum(gap, 0.0) * c.rate
    if springy:
        allowed += correction(c, minimum(gap, 0.0), unit_length)
    impulse = axis.hold - axis.mass * (rate + side * allowed)
    if springy:
        impulse -= select(gap > 0.0, 0.0, impulse * IMPULSE_SCALE)
    return side * maximum(side * impulse, 0.0)


@kernel
def break_if_overloaded(batch: JointBatch, m: Motions) -> Motions:
    """A joint that breaks has given no more than its strength."""
    c = batch.lanes
    torque = length(c.moment - cross(c.part.arm, c.impulse))
    load = maximum(length(c.impulse) / (c.break_impulse + TINY), torque / (c.break_moment + TINY))
    c.intact = select(load > 1.0, 0.0, c.intact)
    for axis in c.axes:
        axis.hold, axis.spring, axis.motor = axis.hold * c.intact, axis.spring * c.intact, axis.motor * c.intact
        axis.mass *= c.intact
    return take_back(c, m, 1.0 - 1.0 / maximum(load, 1.0))


@entry
def sweep_joints(solver: Solver, batch: JointBatch, springy: bool) -> None:
    """A springy sweep comes before the bodies move, and one that relaxes after."""
    c = batch.lanes
    m = read(solver.rows, c.base.row, c.part.row)
    if springy:
        m = repeat_load(batch, m, False)
    for index in range(AXES):
        if batch.active >> index & 1:
            axis = c.axes[index]
            rate = dot(axis.linear, m.velocity_b - m.velocity_a)
            rate += dot(axis.angular_part, m.spin_b) - dot(axis.angular_base, m.spin_a)
            if springy:
                rate += axis.bias
            hold, added = axis.hold - axis.mass * rate, rate * 0.0
            if springy:
                hold -= hold * IMPULSE_SCALE
            if batch.extras >> index & 1:
                added = drive(c, axis, rate, springy)
                rate += added * reciprocal(axis.mass)
                limited = hold_at_limit(c, axis, rate, select(index < 3, c.span, 1.0), springy)
                hold = select(axis.locked > 0.0, hold, limited)
            else:
                hold = select(axis.locked > 0.0, hold, 0.0)
            m = push_axis(c, axis, m, added + (hold - axis.hold))
            axis.hold = hold
    if batch.breakable:
        m = break_if_overloaded(batch, m)
    if not springy:
        c.borne = Wrench(c.impulse, c.moment - cross(c.part.arm, c.impulse))
    write(solver.rows, c.base.row, c.part.row, m)


@task
def warm_start_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch = solver.joint_batches[index]
        base, part = batch.lanes.base.row, batch.lanes.part.row
        if batch.are_balls:
            warm_start_balls(solver, batch.lanes)
        else:
            write(solver.rows, base, part, repeat_load(batch, read(solver.rows, base, part), True))


@task
def push_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        if solver.joint_batches[index].are_balls:
            spring_balls(solver, solver.joint_batches[index].lanes)
        else:
            sweep_joints(solver, solver.joint_batches[index], True)


@task
def relax_joints(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        if solver.joint_batches[index].are_balls:
            relax_balls(solver, solver.joint_batches[index].lanes)
        else:
            measure_joints(solver, solver.joint_batches[index])
            sweep_joints(solver, solver.joint_batches[index], False)
