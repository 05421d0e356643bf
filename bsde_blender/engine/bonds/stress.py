"""The stress in a cluster's bonds, as if its pieces were rigid and its glue a thin, evenly elastic layer.

The pieces' small displacements x obey K x = load, which conjugate gradients solve. With a modulus of 1, the opening of
a bond is its stress in Pa. A cluster that nothing anchors is in balance with its own inertia.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import clear
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    NO_INERTIA,
    ZERO,
    across,
    compose,
    conjugate,
    cross,
    dot,
    inverse,
    length,
    point_inertia,
    rotate,
    sqrt,
    squared,
)
from ..records.bonds import Cluster, Load, LocalBond, Node
from ..records.state import State
from ..tolerances import GRIP, LEAST_STRESS_ITERATIONS, MOST_STRESS_ITERATIONS, STRESS_WORK


@formula
def along(start: Load, way: Load, share: float) -> Load:
    return Load(start.linear + way.linear * share, start.angular + way.angular * share)


@formula
def work(a: Load, b: Load) -> float:
    return dot(a.linear, b.linear) + dot(a.angular, b.angular)


@kernel
def opening(local_bond: LocalBond, a: Load, b: Load) -> Load:
    return Load(
        b.linear + cross(b.angular, local_bond.arm_b) - a.linear - cross(a.angular, local_bond.arm_a),
        b.angular - a.angular,
    )


@kernel
def ready_nodes(cluster: Cluster, nodes: Table[Node], inertia: float) -> None:
    for node in nodes:
        node.give, node.turn_give = 0.0, NO_INERTIA
    for local_bond in cluster.local_bonds:
        for node, arm in ((nodes[local_bond.node_a], local_bond.arm_a), (nodes[local_bond.node_b], local_bond.arm_b)):
            node.give += local_bond.area
            node.turn_give += local_bond.bending + point_inertia(arm) * local_bond.area
    for node in nodes:
        node.inertia, node.turn_inertia = node.give * inertia, node.turn_give * inertia
        node.give, node.turn_give = 1.0 / node.give if node.give > 0.0 else 0.0, inverse(node.turn_give)
    clear(nodes[0])
    # The solver shares a weight among many supports in no particular way. Springs under them even that out.
    for index in range(cluster.pieces.count if inertia == 0.0 else 0):
        if squared(cluster.pieces[index].carried.linear) > 0.0:
            nodes[index + 1].inertia, nodes[index + 1].give = 1.0 / nodes[index + 1].give, 0.5 * nodes[index + 1].give


@kernel
def relieve(state: State, cluster: Cluster, nodes: Table[Node]) -> None:
    """Take from the loads the part that only accelerates the whole."""
    whole, force, torque = state.bodies[cluster.body], ZERO, ZERO
    for index in range(cluster.pieces.count):
        load = nodes[index + 1].residual
        force, torque = force + load.linear, torque + load.angular + cross(cluster.pieces[index].seat, load.linear)
    speeding, turning = force / whole.mass, inverse(whole.inertia) @ torque
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        inertial = Load(
            (speeding + cross(turning, piece.seat)) * state.bodies[piece.body].mass, piece.inertia @ turning
        )
        node.residual = along(node.residual, inertial, -1.0)


@kernel
def respond(cluster: Cluster, nodes: Table[Node]) -> None:
    """response = K direction."""
    for node in nodes:
        node.response = Load(node.direction.linear * node.inertia, node.turn_inertia @ node.direction.angular)
    for local_bond in cluster.local_bonds:
        a, b = nodes[local_bond.node_a], nodes[local_bond.node_b]
        gap = opening(local_bond, a.direction, b.direction)
        force, torque = gap.linear * local_bond.area, local_bond.bending @ gap.angular
        a.response = along(a.response, Load(force, torque + cross(local_bond.arm_a, force)), -1.0)
        b.response = along(b.response, Load(force, torque + cross(local_bond.arm_b, force)), 1.0)


@kernel
def guess(node: Node) -> Load:
    return Load(node.residual.linear * node.give, node.turn_give @ node.residual.angular)


@entry
def find_displacements(state: State, cluster: Cluster, nodes: Table[Node], tolerance: float, inertia: float) -> bool:
    """From the nodes' loads, in `residual`, and a first guess in `place`. Returns whether that converged.

    `inertia` is how stiffly its mass holds a piece in place, as a share of how stiffly its bonds do.
    """
    ready_nodes(cluster, nodes, inertia)
    goal, error = 0.0, 0.0
    for node in nodes:
        goal += work(node.residual, guess(node)) * tolerance * tolerance
        node.direction = node.place
    if cluster.anchor == NONE:
        relieve(state, cluster, nodes)
    respond(cluster, nodes)
    for node in nodes:
        node.residual = along(node.residual, node.response, -1.0)
        node.direction = guess(node)
        error += work(node.residual, node.direction)
    for _ in range(min(max(STRESS_WORK // cluster.local_bonds.count, LEAST_STRESS_ITERATIONS), MOST_STRESS_ITERATIONS)):
        if not error > goal:
            break
        respond(cluster, nodes)
        stiffness, before, error = 0.0, error, 0.0
        for node in nodes:
            stiffness += work(node.direction, node.response)
        if not stiffness > 0.0:
            break
        for node in nodes:
            node.place = along(node.place, node.direction, before / stiffness)
            node.residual = along(node.residual, node.response, -before / stiffness)
            error += work(node.residual, guess(node))
        for node in nodes:
            node.direction = along(guess(node), node.direction, error / before)
    return not error > goal


@entry
def find_overloads(state: State, cluster: Cluster, nodes: Table[Node]) -> float:
    """Pulling and bending open a bond at its worst corner; sliding and twisting shear it. Returns the greatest."""
    worst, back = 0.0, conjugate(state.bodies[cluster.body].rotation)
    for local_bond in cluster.local_bonds:
        bond = state.glue.bonds[local_bond.bond]
        frame = compose(back, state.bodies[bond.body_a].rotation)
        normal, lengthwise = rotate(frame, bond.normal), rotate(frame, bond.along)
        gap = opening(local_bond, nodes[local_bond.node_a].place, nodes[local_bond.node_b].place)
        pull = dot(gap.linear, normal)
        bend = abs(dot(gap.angular, lengthwise)) * bond.half_width
        bend += abs(dot(gap.angular, cross(normal, lengthwise))) * bond.half_length
        radius = sqrt(bond.half_length * bond.half_length + bond.half_width * bond.half_width)
        shear = length(across(gap.linear, normal)) + abs(dot(gap.angular, normal)) * radius + GRIP * min(pull, 0.0)
        local_bond.stress = max(pull + bend, shear)
        local_bond.overload = local_bond.stress / bond.strength if bond.strength > 0.0 else math.inf
        worst = max(worst, local_bond.overload)
    return worst
