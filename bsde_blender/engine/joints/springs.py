"""What follows for an axis's spring and servo from the mass that it moves."""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import reciprocal, sqrt
from ..records.joints import AxisState, JointState
from ..records.state import State
from ..tolerances import BRAKING, FASTEST_SPRING, MIN_SUBSTEPS, STEPS_PER_PERIOD

HARDEST_BRAKING = 1e15  # keeps that of an unlimited motor within float32


@kernel
def spring_of(axis: AxisState) -> tuple[float, float]:
    """Its stiffness and its damping."""
    pace = 2.0 * math.pi * axis.frequency
    stiffness = axis.stiffness if axis.stiffness > 0.0 else axis.mass * pace * pace
    return stiffness, 2.0 * axis.damping * sqrt(stiffness * axis.mass)


@entry
def sag_of(axis: AxisState) -> float:
    return axis.weight * reciprocal(spring_of(axis)[0]) * axis.sprung


@kernel
def braking_of(axis: AxisState) -> float:
    """The deceleration that a servo plans to stop with."""
    return BRAKING * min(axis.max_force / axis.mass, HARDEST_BRAKING)


@kernel
def least_rate(state: State, joint: JointState) -> float:
    """Substeps per second that follow its springs, and that tell a blow from a load if it can break."""
    frequency = 0.0
    for axis in joint.axes:
        if axis.sprung:
            frequency = max(frequency, sqrt(spring_of(axis)[0] * reciprocal(axis.mass)) / (2.0 * math.pi))
    can_break = min(joint.break_force, joint.break_torque) < math.inf
    return max(
        STEPS_PER_PERIOD * min(frequency, FASTEST_SPRING / state.duration), can_break * MIN_SUBSTEPS / state.duration
    )
