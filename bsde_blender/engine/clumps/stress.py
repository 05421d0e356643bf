"""The stress in a clump's seams, as if its pieces were rigid and its glue a thin, evenly elastic layer.

The pieces' small displacements x obey K x = load, which conjugate gradients solve. With a modulus of 1, the opening of
a seam is its stress in Pa. A clump that nothing anchors is in balance with its own inertia.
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
from ..state import State
from .records import Clump, Load, Node, Tie

WORK, LEAST_ITERATIONS, MOST_ITERATIONS = 150_000, 30, 2000  # the first in seams times iterations
GRIP = 0.7  # pressure adds this share of itself to the strength against shear (Mohr and Coulomb)


@formula
def along(start: Load, way: Load, share: float) -> Load:
    return Load(start.linear + way.linear * share, start.angular + way.angular * share)


@formula
def work(a: Load, b: Load) -> float:
    return dot(a.linear, b.linear) + dot(a.angular, b.angular)


@kernel
def opening(tie: Tie, a: Load, b: Load) -> Load:
    return Load(b.linear + cross(b.angular, tie.arm_b) - a.linear - cross(a.angular, tie.arm_a), b.angular - a.angular)


@kernel
def ready_nodes(clump: Clump, nodes: Table[Node], inertia: float) -> None:
    for node in nodes:
        node.give, node.turn_give = 0.0, NO_INERTIA
    for tie in clump.ties:
        for node, arm in ((nodes[tie.node_a], tie.arm_a), (nodes[tie.node_b], tie.arm_b)):
            node.give += tie.area
            node.turn_give += tie.bending + point_inertia(arm) * tie.area
    for node in nodes:
        node.inertia, node.turn_inertia = node.give * inertia, node.turn_give * inertia
        node.give, node.turn_give = 1.0 / node.give if node.give > 0.0 else 0.0, inverse(node.turn_give)
    clear(nodes[0])
    # The solver shares a weight among many supports in no particular way. Springs under them even that out.
    for index in range(clump.pieces.count if inertia == 0.0 else 0):
        if squared(clump.pieces[index].carried.linear) > 0.0:
            nodes[index + 1].inertia, nodes[index + 1].give = 1.0 / nodes[index + 1].give, 0.5 * nodes[index + 1].give


@kernel
def relieve(state: State, clump: Clump, nodes: Table[Node]) -> None:
    """Take from the loads the part that only accelerates the whole."""
    whole, force, torque = state.bodies[clump.body], ZERO, ZERO
    for index in range(clump.pieces.count):
        load = nodes[index + 1].residual
        force, torque = force + load.linear, torque + load.angular + cross(clump.pieces[index].seat, load.linear)
    speeding, turning = force / whole.mass, inverse(whole.inertia) @ torque
    for index in range(clump.pieces.count):
        piece, node = clump.pieces[index], nodes[index + 1]
        inertial = Load(
            (speeding + cross(turning, piece.seat)) * state.bodies[piece.body].mass, piece.inertia @ turning
        )
        node.residual = along(node.residual, inertial, -1.0)


@kernel
def respond(clump: Clump, nodes: Table[Node]) -> None:
    """response = K direction."""
    for node in nodes:
        node.response = Load(node.direction.linear * node.inertia, node.turn_inertia @ node.direction.angular)
    for tie in clump.ties:
        a, b = nodes[tie.node_a], nodes[tie.node_b]
        gap = opening(tie, a.direction, b.direction)
        force, torque = gap.linear * tie.area, tie.bending @ gap.angular
        a.response = along(a.response, Load(force, torque + cross(tie.arm_a, force)), -1.0)
        b.response = along(b.response, Load(force, torque + cross(tie.arm_b, force)), 1.0)


@kernel
def guess(node: Node) -> Load:
    return Load(node.residual.linear * node.give, node.turn_give @ node.residual.angular)


@entry
def find_displacements(state: State, clump: Clump, nodes: Table[Node], tolerance: float, inertia: float) -> bool:
    """From the nodes' loads, in `residual`, and a first guess in `place`. Returns whether that converged.

    `inertia` is how stiffly its mass holds a piece in place, as a share of how stiffly its seams do.
    """
    ready_nodes(clump, nodes, inertia)
    goal, error = 0.0, 0.0
    for node in nodes:
        goal += work(node.residual, guess(node)) * tolerance * tolerance
        node.direction = node.place
    if clump.anchor == NONE:
        relieve(state, clump, nodes)
    respond(clump, nodes)
    for node in nodes:
        node.residual = along(node.residual, node.response, -1.0)
        node.direction = guess(node)
        error += work(node.residual, node.direction)
    for _ in range(min(max(WORK // clump.ties.count, LEAST_ITERATIONS), MOST_ITERATIONS)):
        if not error > goal:
            break
        respond(clump, nodes)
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
def find_overloads(state: State, clump: Clump, nodes: Table[Node]) -> float:
    """Pulling and bending open a seam at its worst corner; sliding and twisting shear it. Returns the greatest."""
    worst, back = 0.0, conjugate(state.bodies[clump.body].rotation)
    for tie in clump.ties:
        seam = state.glue.seams[tie.seam]
        frame = compose(back, state.bodies[seam.body_a].rotation)
        normal, lengthwise = rotate(frame, seam.normal), rotate(frame, seam.along)
        gap = opening(tie, nodes[tie.node_a].place, nodes[tie.node_b].place)
        pull = dot(gap.linear, normal)
        bend = abs(dot(gap.angular, lengthwise)) * seam.half_width
        bend += abs(dot(gap.angular, cross(normal, lengthwise))) * seam.half_length
        radius = sqrt(seam.half_length * seam.half_length + seam.half_width * seam.half_width)
        shear = length(across(gap.linear, normal)) + abs(dot(gap.angular, normal)) * radius + GRIP * min(pull, 0.0)
        tie.stress = max(pull + bend, shear)
        tie.overload = tie.stress / seam.strength if seam.strength > 0.0 else math.inf
        worst = max(worst, tie.overload)
    return worst
