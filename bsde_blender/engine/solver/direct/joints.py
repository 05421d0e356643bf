"""The equations of a joint, measured anew after every move. A is its base and B its part."""

import math

from ...checks import LARGEST
from ...joints.angles import continued, elliptical_opening, gimbal_angles, swivel_angles
from ...joints.prepare import place_end
from ...joints.springs import braking_of, spring_of
from ...kernel.primitives import clear, push
from ...kernel.program import entry, kernel
from ...kernel.spatial import Vec6
from ...kernel.vectors import (
    TINY,
    ZERO,
    Quat,
    axes_of,
    compose,
    conjugate,
    cross,
    dot,
    length,
    rotate,
    sqrt,
    squared,
    unit,
)
from ...records.direct import (
    BASE_AXES,
    COUPLED,
    DRAG,
    LOCK,
    MOTOR,
    MUSCLE,
    SPENT,
    SPRING,
    STOP,
    SWING,
    DirectJoint,
    Equation,
    System,
)
from ...records.joints import AXES, UNLIMITED, AxisState, JointState
from ...records.solver import Link, Solver
from ...records.state import State, joint_span
from ...tolerances import CLOSING_SPEED, LIMP_CREEP, MOTOR_RIGIDITY, RUBBING_TIME, SAFE_TURN, TROUBLE
from .couplings import load_coupling, measure_coupling, store_couplings
from .equations import add_equation, open_constraint, sum_wrench
from .muscles import aim_muscle, measure_muscle


@kernel
def measure_swing(own: DirectJoint, base_frame: Quat, part_frame: Quat) -> None:
    """The swing as a vector, in two directions that turn smoothly as it passes through none."""
    base, halfway = axes_of(base_frame), unit(axes_of(base_frame).z + axes_of(part_frame).z)
    directions, angles = swivel_angles(base_frame, part_frame)
    second = unit(cross(halfway, base.x - (base.z + halfway) * (dot(base.x, halfway) / (1.0 + dot(base.z, halfway)))))
    for index, direction in enumerate((cross(second, halfway), second)):
        own.ways[SWING + index] = Vec6(ZERO, direction)
        own.values[SWING + index] = angles.x * dot(directions.x, direction)
    for index in range(3):
        own.ways[3 + index], own.ways[BASE_AXES + index] = Vec6(ZERO, directions[index]), Vec6(ZERO, base[index])
    own.values[3], own.values[5] = angles.x, continued(angles.z, own.values[5])


@kernel
def measure_axes(system: System, own: DirectJoint, joint: JointState) -> None:
    constraint = system.constraints[own.constraint]
    base, part = system.bodies[constraint.a].ahead, system.bodies[constraint.b].ahead
    base_arm, part_arm = rotate(base.rotation, own.base.anchor), rotate(part.rotation, own.part.anchor)
    apart = own.offset + (part_arm - base_arm) + (part.shift - base.shift)
    constraint.arm_a_ahead, constraint.arm_b_ahead = base_arm + apart, part_arm
    base_frame = compose(base.rotation, own.base.frame)
    axes = axes_of(base_frame)
    for index, direction in enumerate(
        (axes.x, axes.y, unit(apart) if joint.radial and squared(apart) > TINY else axes.z)
    ):
        own.ways[index], own.values[index] = Vec6(direction, ZERO), dot(apart, direction)
    part_frame = compose(part.rotation, own.part.frame)
    if own.has_muscle:
        measure_muscle(own, base_frame, part_frame)
    if joint.swivel:
        measure_swing(own, base_frame, part_frame)
        if joint.ellipse != 1.0:
            way, angle = own.ways[3].angular, own.values[3]
            way, own.values[3] = elliptical_opening(base_frame, part_frame, way, angle, joint.ellipse)
            own.ways[3] = Vec6(ZERO, way)
    elif own.turns:
        directions, angles = gimbal_angles(base_frame, part_frame)
        for index in range(3):
            axis, own.ways[3 + index] = joint.axes[3 + index], Vec6(ZERO, directions[index])
            own.values[3 + index] = continued(angles[index], axis.lower if axis.locked else own.values[3 + index])


@entry
def measure_joints_directly(state: State, system: System) -> None:
    for coupling in system.couplings:
        measure_coupling(state, system, coupling)
    for own in system.joints:
        measure_axes(system, own, state.joints[own.joint])
        constraint = system.constraints[own.constraint]
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            equation.way_ahead = own.ways[equation.measure] * equation.scale
            equation.position_ahead = (own.values[equation.measure] - equation.reference) * equation.scale


@kernel
def add_axis_equation(system: System, own: DirectJoint, role: int, index: int, scale: float, force: float) -> Equation:
    constraint = system.constraints[own.constraint]
    equation = add_equation(system, constraint, role)
    equation.axis = equation.measure = index
    equation.scale, equation.total = scale, force * system.substep / scale
    equation.impulse = equation.total = max(equation.total, 0.0) if role == STOP else equation.total
    closing = CLOSING_SPEED * sqrt(system.gravity / constraint.size) * system.span  # in spans or radians
    equation.unit = abs(scale) if index >= 3 else constraint.size
    equation.is_joint, equation.trouble = True, TROUBLE * equation.unit
    equation.most_correction = min(closing, SAFE_TURN) * equation.unit
    own.turns |= 3 <= index < AXES
    return equation


@kernel
def add_motor(system: System, own: DirectJoint, axis: AxisState, index: int, scale: float) -> None:
    equation = add_axis_equation(system, own, MOTOR, index, scale, axis.motor_force)
    equation.count, equation.strength, equation.speed = 1, axis.max_force / scale, axis.speed * scale
    if axis.servo:
        equation.reference, equation.braking = axis.target, braking_of(axis) * scale
    if axis.max_force >= 0.5 * LARGEST and axis.speed != 0.0:
        equation.rigidity *= MOTOR_RIGIDITY


@kernel
def add_axis(system: System, own: DirectJoint, joint: JointState, index: int, scale: float) -> None:
    axis, first = joint.axes[index], system.equations.count
    if axis.locked:
        add_axis_equation(system, own, LOCK, index, scale, axis.limit_force).reference = axis.lower
    for limit, sign in ((axis.lower, 1.0), (axis.upper, -1.0)):
        if axis.limited and abs(limit) < 0.5 * UNLIMITED:
            add_axis_equation(system, own, STOP, index, scale * sign, axis.limit_force).reference = limit
    if axis.sprung:
        equation, (stiffness, damping) = add_axis_equation(system, own, SPRING, index, scale, 0.0), spring_of(axis)
        equation.reference, equation.stiffness, equation.damping = axis.rest, stiffness / scale**2, damping / scale**2
        equation.measure = SWING + index - 3 if joint.swivel and 3 <= index < 5 else index
    if axis.max_force > 0.0 and not (joint.swivel and joint.axes[3].max_force > 0.0):
        add_motor(system, own, axis, index, scale)
    for each in range(first, system.equations.count):
        equation = system.equations[each]
        equation.curving = axis.curving * equation.scale * system.substep * (equation.measure == index)


@kernel
def add_muscle(state: State, solver: Solver, own: DirectJoint, lever: float) -> None:
    system, joint = solver.system, state.joints[own.joint]
    muscle, constraint = joint.muscle, system.constraints[own.constraint]
    spin = aim_muscle(
        state, own, joint, state.clock + state.duration - state.islands[solver.origins[1].island].time_left
    )
    if muscle.stiffness == 0.0:  # Its error could pass half a turn, where it jumps.
        base = compose(system.bodies[constraint.a].now.rotation, own.base.frame)
        own.target = compose(conjugate(base), compose(system.bodies[constraint.b].now.rotation, own.part.frame))
    rubbing = RUBBING_TIME * sqrt(constraint.size / system.gravity) * constraint.size * constraint.tension
    damping = muscle.damping + muscle.drag + rubbing * (muscle.drag > 0.0)
    creep = LIMP_CREEP * sqrt(system.gravity / constraint.size) * (muscle.drag > 0.0)
    for index in range(constraint.start, constraint.stop):
        system.equations[index].creep = creep * abs(system.equations[index].scale)
    for each in range(3):
        equation = add_axis_equation(system, own, SPRING, MUSCLE + each, lever, 0.0)
        equation.stiffness, equation.damping = muscle.stiffness / lever**2, damping / lever**2
        equation.speed = spin[each] * lever


@entry
def add_couplings(state: State, solver: Solver, index: int) -> None:
    """The equation of the joint at this place, if it has one, which comes last in its constraint."""
    system = solver.system
    for coupling in system.couplings:
        if coupling.joint == index:
            own, stored = system.joints[index], state.joints[system.joints[index].joint].coupling
            role, scale = (STOP, -1.0) if stored.is_slack else (LOCK, 1.0)
            coupling.equation, size = system.equations.count, system.constraints[index].size
            equation = add_axis_equation(system, own, role, COUPLED, scale, stored.force)
            equation.reference, equation.unit, equation.trouble = stored.level, size, TROUBLE * size
            equation.most_correction *= size
            load_coupling(state, solver, coupling)


@entry
def load_joint_directly(state: State, solver: Solver, link: Link, index: int) -> None:
    system, joint = solver.system, state.joints[link.pair]
    own, constraint = push(system.joints), system.constraints[index]
    clear(own)
    own.constraint, own.joint = index, link.pair
    part, own.part.anchor, own.part.frame = place_end(state, solver, joint.part, link.row_a)
    base, own.base.anchor, own.base.frame = place_end(state, solver, joint.base, link.row_b)
    own.offset, constraint.tension = part - base, length(joint.force)
    constraint.arm_a_ahead, constraint.arm_b_ahead = own.base.anchor, own.part.anchor
    lever = open_constraint(solver, constraint, joint_span(state, joint))
    for each in range(AXES):
        own.values[each] = joint.axes[each].position
        add_axis(system, own, joint, each, lever if each >= 3 else 1.0)
    if joint.swivel and joint.axes[3].max_force > 0.0:  # its friction is one torque, whichever way it turns
        for each in range(3):
            equation = add_axis_equation(system, own, DRAG, 3 + each, lever, joint.axes[3 + each].motor_force)
            equation.count, equation.measure = 3 * (each == 0), BASE_AXES + each
            equation.strength = joint.axes[3].max_force / lever
    own.has_muscle = joint.muscle.stiffness + joint.muscle.damping + joint.muscle.drag > 0.0
    if own.has_muscle:
        add_muscle(state, solver, own, lever)
    if joint.coupling.gauges[0].kind != 0:
        add_couplings(state, solver, index)


@entry
def break_worst_joint(state: State, system: System) -> bool:
    """Whether one has broken. In that substep it gives just its strength, and the rest must be solved again."""
    worst, most = 0, 1.0
    for index in range(system.joints.count):
        own, joint = system.joints[index], state.joints[system.joints[index].joint]
        if not own.is_broken and min(joint.break_force, joint.break_torque) < math.inf:
            wrench = sum_wrench(system, system.constraints[own.constraint]) * (1.0 / system.substep)
            load = max(
                length(wrench.linear) / (joint.break_force + TINY), length(wrench.angular) / (joint.break_torque + TINY)
            )
            if load > most:
                worst, most = index, load
    if most > 1.0:
        own = system.joints[worst]
        own.is_broken, system.is_factored = True, False
        for index in range(system.constraints[own.constraint].start, system.constraints[own.constraint].stop):
            equation = system.equations[index]
            equation.role, equation.offset, equation.slope = SPENT, equation.impulse / most, 0.0
            equation.share, equation.alignment, equation.count = 1.0, 0.0, 0
    return most > 1.0


@entry
def store_joints_directly(state: State, system: System) -> None:
    rate = 1.0 / system.substep
    store_couplings(state, system)
    for own in system.joints:
        joint, constraint = state.joints[own.joint], system.constraints[own.constraint]
        joint.force, joint.torque = constraint.wrench * rate
        if own.is_broken or not length(joint.force) + length(joint.torque) < math.inf:
            joint.broken = state.has_broken_joints = True
        for axis in joint.axes:
            axis.limit_force = axis.spring_force = axis.motor_force = 0.0
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.axis >= AXES:
                continue
            axis, force = joint.axes[equation.axis], equation.total * equation.scale * rate
            axis.position = own.values[equation.axis]
            if equation.measure == equation.axis:
                axis.curving = equation.curving * rate / equation.scale
            if equation.role == LOCK or equation.role == STOP:
                axis.limit_force += force
            elif equation.role == SPRING:
                axis.spring_force = force
            else:
                axis.motor_force = force
