"""A muscle is three springs, between the way that a joint is turned and the way that its bodies' goals are."""

from ...collision.convex import spun
from ...kernel.program import kernel
from ...kernel.spatial import Vec6
from ...kernel.vectors import ZERO, Quat, Vec3, axes_of, compose, conjugate, reciprocal, turn_of, unrotate
from ...records.direct import MUSCLE, DirectJoint
from ...records.joints import JointEnd, JointState
from ...records.state import State, joined_body


@kernel
def wanted_frame(state: State, end: JointEnd, otherwise: Quat, now: float) -> tuple[Quat, Vec3]:
    """With its spin. A goal that is no longer driven stays where it was last put."""
    goal = joined_body(state, end).goal
    if goal.time == 0.0:
        return compose(otherwise, end.frame), ZERO
    is_moving = goal.time > state.clock + 0.5 * state.duration
    spin = (goal.spin + ZERO) * (1.0 * is_moving)
    return compose(spun(goal.rotation, spin * (now - goal.time)), end.frame), spin


@kernel
def aim_muscle(state: State, own: DirectJoint, joint: JointState, now: float) -> Vec3:
    """Sets the target, and returns the spin at which the dampers together do nothing, in the base's frame."""
    muscle = joint.muscle
    part, part_spin = wanted_frame(state, joint.part, muscle.part_rotation, now)
    base, base_spin = wanted_frame(state, joint.base, muscle.base_rotation, now)
    own.target = compose(conjugate(base), part)
    return unrotate(base, part_spin - base_spin) * (muscle.damping * reciprocal(muscle.damping + muscle.drag))


@kernel
def measure_muscle(own: DirectJoint, base_frame: Quat, part_frame: Quat) -> None:
    error = turn_of(compose(compose(conjugate(base_frame), part_frame), conjugate(own.target)))
    for index in range(3):
        own.ways[MUSCLE + index], own.values[MUSCLE + index] = Vec6(ZERO, axes_of(base_frame)[index]), error[index]
