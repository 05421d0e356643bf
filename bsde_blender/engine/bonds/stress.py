"""The stress in a cluster's bonds, by a rigid-body-spring model (Kawai, 1978; Bolander and Saito, 1998).

Each bond is a layer of springs, as stiff as the material between the centres of its two pieces. The pieces' small
displacements x obey K x = load, which conjugate gradients solve. The modulus is taken as 1, so the opening of a bond
over its length is its stress in Pa. A cluster that nothing anchors is in balance with its own inertia.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import clear, resize
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, across, clamp, cross, dot, inverse, sqrt, squared
from ..records.bonds import CORNERS, Bond, Cluster, Load, LocalBond, Node
from ..records.solver import Solver
from ..records.state import State
from ..tolerances import FOOTING_SCATTER, MOST_STRESS_ITERATIONS, PRECISION, PRESSURE_SCATTER
from .footings import eldest, lies_in_footing, opening, pool_footings
from .levels import along, build_levels, guess_displacements, ready_levels


@formula
def work(a: Load, b: Load) -> float:
    return dot(a.linear, b.linear) + dot(a.angular, b.angular)


@formula
def about_center(load: Load, seat: Vec3) -> Load:
    return Load(load.linear, load.angular + cross(seat, load.linear))


@kernel
def ready_nodes(state: State, cluster: Cluster, solver: Solver) -> None:
    """With no loads and no springs."""
    if cluster.blocks.count == 0:
        build_levels(state, cluster, solver.live_bonds)
    resize(solver.nodes, cluster.pieces.count + 1)
    for node in solver.nodes:
        clear(node)


@kernel
def relieve(state: State, cluster: Cluster, nodes: Table[Node]) -> None:
    """Take from the loads the part that only accelerates the whole."""
    whole, total = state.bodies[cluster.body], Load(ZERO, ZERO)
    for index in range(1, nodes.count):
        total = along(total, nodes[index].residual, 1.0)
    speeding, turning = total.linear / whole.mass, inverse(whole.inertia) @ total.angular
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        force = (speeding + cross(turning, piece.seat)) * cluster.blocks[index + 1].mass
        node.residual = along(node.residual, about_center(Load(force, piece.inertia @ turning), piece.seat), -1.0)


@entry
def respond(cluster: Cluster, nodes: Table[Node]) -> None:
    """response = K direction."""
    for node in nodes:
        shift, way = node.direction.linear + cross(node.direction.angular, node.spring_place), node.spring_way
        force = (way * dot(shift, way) if squared(way) > 0.0 else shift) * node.spring
        node.response = about_center(Load(force, node.turn_spring @ node.direction.angular), node.spring_place)
    for local_bond in cluster.local_bonds:
        a, b = nodes[local_bond.node_a], nodes[local_bond.node_b]
        gap = along(b.direction, a.direction, -1.0)
        force = (gap.linear + cross(gap.angular, local_bond.place)) * local_bond.stiffness
        load = about_center(Load(force, local_bond.bending @ gap.angular), local_bond.place)
        a.response, b.response = along(a.response, load, -1.0), along(b.response, load, 1.0)


@kernel
def error_of(cluster: Cluster, nodes: Table[Node]) -> float:
    """The work that the residual would do, by the preconditioner's guess."""
    guess_displacements(cluster, nodes)
    error = 0.0
    for index in range(1, nodes.count):
        error += work(nodes[index].residual, cluster.blocks[index].load)
    return error


@entry
def find_displacements(state: State, cluster: Cluster, nodes: Table[Node], tolerance: float) -> bool:
    """From the nodes' springs, their loads in `residual`, and a first guess in `place`. Says whether that converged."""
    ready_levels(cluster, nodes)
    goal = error_of(cluster, nodes) * tolerance * tolerance
    if cluster.anchor == NONE:  # In a free fall, only rounding errors are left.
        relieve(state, cluster, nodes)
        goal = max(error_of(cluster, nodes) * tolerance * tolerance, PRECISION * goal)
    for node in nodes:
        node.direction = node.place = node.place if goal > 0.0 else Load(ZERO, ZERO)
    respond(cluster, nodes)
    for node in nodes:
        node.residual = along(node.residual, node.response, -1.0)
    before = math.inf
    for _ in range(MOST_STRESS_ITERATIONS):
        error, stiffness = error_of(cluster, nodes), 0.0
        if not error > goal:
            return True
        for index in range(1, nodes.count):
            nodes[index].direction = along(cluster.blocks[index].load, nodes[index].direction, error / before)
        respond(cluster, nodes)
        for node in nodes:
            stiffness += work(node.direction, node.response)
        if not stiffness > 0.0:
            break
        for node in nodes:
            node.place = along(node.place, node.direction, error / stiffness)
            node.residual = along(node.residual, node.response, -error / stiffness)
        before = error
    return False


@kernel
def stress_in(bond: Bond, local_bond: LocalBond, strain: Load, allowance: float) -> tuple[float, float]:
    """At its worst corner: the pull that would be as near to breaking it, and the greatest stress of any kind."""
    mean, axis = strain.linear + cross(strain.angular, local_bond.place), local_bond.axis
    lengthwise, crosswise = cross(strain.angular, local_bond.lengthwise), cross(strain.angular, local_bond.crosswise)
    pull, push, sliding = 0.0, 0.0, 0.0
    for index in range(CORNERS):
        traction = mean + lengthwise * bond.corners[index].lengthwise + crosswise * bond.corners[index].crosswise
        pull, push = max(pull, dot(traction, axis)), max(push, -dot(traction, axis))
        sliding = max(sliding, squared(across(traction, axis)))
    shear = sqrt(sliding) + bond.failing.grip * min(dot(mean, axis), 0.0)
    crushing = -dot(mean, axis) / bond.failing.compression
    return max(pull - allowance, (shear - allowance) / bond.failing.cohesion, crushing), max(pull, push, sqrt(sliding))


@kernel
def find_pressures(cluster: Cluster, nodes: Table[Node]) -> None:
    """Irregular rigid pieces turn a share of their pressure into stray pulls and shears, as a real solid does not."""
    for node in nodes:
        node.pressure = 0.0
    for local_bond in cluster.local_bonds:
        gap = opening(local_bond, nodes)
        pressure = -dot(gap.linear + cross(gap.angular, local_bond.place), local_bond.axis) / local_bond.length
        for index in (local_bond.node_a, local_bond.node_b):
            nodes[index].pressure = max(nodes[index].pressure, pressure * (index > 0 and local_bond.stiffness > 0.0))


@entry
def find_overloads(state: State, cluster: Cluster, nodes: Table[Node], scale: float) -> float:
    """For this multiple of the displacements. Returns the greatest."""
    if cluster.anchor != NONE:
        pool_footings(cluster, nodes)
    find_pressures(cluster, nodes)
    worst = 0.0
    for local_bond in cluster.local_bonds:
        bond, is_whole = state.glue.bonds[local_bond.bond], local_bond.stiffness > 0.0
        allowance = PRESSURE_SCATTER * min(nodes[local_bond.node_a].pressure, nodes[local_bond.node_b].pressure)
        stress, greatest = stress_in(bond, local_bond, opening(local_bond, nodes), allowance * local_bond.length)
        stress, greatest = stress / local_bond.length, greatest * scale / local_bond.length
        if local_bond.node_b == 0 and lies_in_footing(cluster, nodes[local_bond.node_a], local_bond):
            pooled, _ = stress_in(bond, local_bond, cluster.blocks[eldest(nodes, local_bond.node_a)].load, 0.0)
            stress = clamp(pooled, stress / FOOTING_SCATTER, stress)
        local_bond.stress = stress * scale * is_whole
        local_bond.overload = local_bond.stress / bond.strength if bond.strength > 0.0 else HUGE * is_whole
        local_bond.intensity = min(greatest * bond.share / bond.strength, 1e9) if bond.strength > 0.0 else 1e9
        worst = max(worst, local_bond.overload)
    return worst
