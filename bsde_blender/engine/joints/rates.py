"""The rates of substeps that an island's joints need."""

from ..kernel.program import kernel
from ..kernel.vectors import dot, length, reciprocal, sqrt, trace, unit
from ..records.joints import JointNeeds, JointState
from ..records.solver import PART, Island
from ..records.state import State, joined_body, joint_span, root_of
from ..tolerances import JOINT_STRETCH, LOOPED, NET_STRETCH, RINGING, SPRING_ANGLE, SWING_LOAD, SWING_STEP


@kernel
def inertia_ratio(state: State, joint: JointState) -> float:
    """Of a body to a lighter one that passes its torque on to a further joint. Their ringing lasts that many sweeps."""
    light, heavy = root_of(state, joint.part), root_of(state, joint.base)
    if trace(light.inverse_inertia) < trace(heavy.inverse_inertia):
        light, heavy = heavy, light
    return trace(light.inverse_inertia) * reciprocal(trace(heavy.inverse_inertia)) * (light.joints.count > 1)


@kernel
def survey_joint(state: State, joint: JointState, needs: JointNeeds) -> None:
    """All that its rates depend on but the load, which is known only once the island is."""
    inverse_mass, whip, span = 0.0, 0.0, joint_span(state, joint)
    for end in (joint.part, joint.base):
        body = root_of(state, end)
        arm, turning = end.anchor - joined_body(state, end).mass_offset, body.inverse_inertia
        inverse_mass += body.inverse_mass
        whip += length(arm) * 0.5 * (trace(turning) - dot(unit(arm), turning @ unit(arm)))
    needs.weight, needs.peak, needs.give, needs.whip, needs.for_ringing = (
        0.0,
        joint.peak,
        inverse_mass / span,
        whip,
        0.0,
    )
    needs.for_swing = max(sqrt(length(state.gravity) / span) / SWING_STEP, joint.least_rate)
    if joint.axes[3].locked or joint.axes[4].locked or joint.axes[5].locked:
        needs.for_ringing = min(RINGING * inertia_ratio(state, joint) / state.duration, 2.0 / state.min_step)


@kernel
def rates_for_joint(needs: JointNeeds, has_loops: bool) -> tuple[float, float]:
    """One rate keeps its stretch small. The other follows its swing, and its links as tension whips them sideways."""
    load = max(needs.peak, needs.weight * (1.0 if has_loops else SWING_LOAD))
    for_stretch = sqrt(load * needs.give / (NET_STRETCH if has_loops else JOINT_STRETCH)) / SPRING_ANGLE
    return max(for_stretch, needs.for_ringing), max(sqrt(load * needs.whip), needs.for_swing)


@kernel
def rates_for_joints(state: State, island: Island) -> tuple[float, float]:
    for_stretch, for_motion, has_loops = 0.0, 0.0, island.joints > LOOPED * (island.stop - island.start)
    for index in range(state.members[island.start].first_edge, state.members[island.stop - 1].last_edge):
        graph_edge = state.graph_edges[index]
        if graph_edge.lift >= PART and graph_edge.patches > 0:
            stretch, motion = rates_for_joint(state.joint_needs[graph_edge.pair], has_loops)
            for_stretch, for_motion = max(for_stretch, stretch), max(for_motion, motion)
    return for_stretch, for_motion
