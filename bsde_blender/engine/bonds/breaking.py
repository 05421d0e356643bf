"""The end of a bond. A brittle one is gone at once. A ductile one first yields, as a joint with dry friction."""

import math

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import append, clear
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, IDENTITY, NO_INERTIA, compose, conjugate, imaginary, length, rotate
from ..records.bonds import Bond, Cluster, LocalBond, Node
from ..records.joints import AXES, UNLIMITED
from ..records.state import DYNAMIC, State
from .footings import eldest


@kernel
def break_bond(state: State, local_bond: LocalBond, now: float, tears: bool) -> None:
    bond = state.glue.bonds[local_bond.bond]
    if bond.break_time == math.inf:
        bond.break_time, bond.is_yielding = now, bond.tie != NONE and bond.strength > 0.0 and not tears
    local_bond.stiffness, local_bond.bending = 0.0, NO_INERTIA
    for body in (state.bodies[bond.body_a], state.bodies[bond.body_b]):
        if body.motion == DYNAMIC:
            body.is_cracked = True


@entry
def loose_share(cluster: Cluster, nodes: Table[Node]) -> float:
    """Of its mass, that cracks have cut off from its anchor or its heaviest part. Those pieces are marked."""
    blocks, main, loose = cluster.blocks, 0, 0.0
    for index in range(nodes.count):
        nodes[index].elder, nodes[index].part_mass = index, 0.0
    for local_bond in cluster.local_bonds:
        if local_bond.stiffness > 0.0:
            nodes[eldest(nodes, local_bond.node_b)].elder = eldest(nodes, local_bond.node_a)
    for index in range(1, nodes.count):
        part = eldest(nodes, index)
        nodes[part].part_mass += blocks[index].mass
        main = part if nodes[part].part_mass > nodes[main].part_mass else main
    main = eldest(nodes, 0) if cluster.anchor != NONE else main
    for index in range(1, nodes.count):
        cluster.pieces[index - 1].is_loose = eldest(nodes, index) != main
        loose += blocks[index].mass * cluster.pieces[index - 1].is_loose
    return loose / (loose + nodes[main].part_mass)


@kernel
def tie_up(state: State, listed: int) -> None:
    """Once its two pieces are in different clusters, and before they have moved apart."""
    bond = state.glue.bonds[listed]
    # It turns about its edge, so its force has a lever of one half width, and its own friction half of one. A section
    # cracks under the moment of its strength with a lever of a third.
    joint, force = state.joints[bond.tie], min(bond.failing.hold * bond.strength * bond.area / 4.5, HUGE)
    clear(joint)
    joint.part.body, joint.part.anchor, joint.part.frame = bond.body_a, bond.arm_a, IDENTITY
    joint.base.body, joint.base.anchor = bond.body_b, bond.arm_b
    joint.base.frame = compose(conjugate(state.bodies[bond.body_b].rotation), state.bodies[bond.body_a].rotation)
    joint.collide = joint.reported = joint.is_weighed = bond.is_tied = True
    joint.break_force = joint.break_torque = math.inf
    for index in range(AXES):
        axis = joint.axes[index]
        axis.lower, axis.upper, axis.max_force = (
            -UNLIMITED,
            UNLIMITED,
            force * (1.0 if index < 3 else 0.5 * bond.half_width),
        )
    for side, end in enumerate((joint.part, joint.base)):
        end.place = state.bodies[end.body].joints.count
        append(state.bodies[end.body].joints, 2 * bond.tie + side)
    append(state.glue.tied, listed)


@kernel
def is_spent(state: State, bond: Bond) -> bool:
    """It has bent as far as it can, or has opened as far as that bend would open the far side of a piece."""
    a, b = state.bodies[bond.body_a], state.bodies[bond.body_b]
    turn = compose(conjugate(a.rotation), compose(b.rotation, state.joints[bond.tie].base.frame))
    on_a = a.position + rotate(a.rotation, bond.arm_a - a.mass_offset)
    gap = length(b.position + rotate(b.rotation, bond.arm_b - b.mass_offset) - on_a)
    reach = max(a.reach * (a.inverse_mass > 0.0), b.reach * (b.inverse_mass > 0.0))
    return max(2.0 * length(imaginary(turn)), gap / (2.0 * reach)) > bond.failing.bend or bond.strength == 0.0


@entry
def tear_ties(state: State) -> None:
    tied, kept = state.glue.tied, 0
    for listed in tied:
        bond = state.glue.bonds[listed]
        bond.is_yielding = bond.is_yielding and not is_spent(state, bond)
        state.joints[bond.tie].broken, bond.tear_time = not bond.is_yielding, state.clock + state.duration
        tied[kept], kept = listed, kept + bond.is_yielding
    tied.count = kept
