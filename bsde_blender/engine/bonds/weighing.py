"""The stress that anchored clusters get from their own weight, found without a step."""

from ..geometry.records import NONE
from ..kernel.program import entry
from ..kernel.vectors import ZERO, unrotate
from ..records.bonds import Load
from ..records.state import State
from ..tolerances import STRESS_TOLERANCE
from .forming import form_clusters
from .stress import about_center, find_displacements, find_overloads, ready_nodes


@entry
def stress_of_weight(state: State, first_bond: int, last_bond: int) -> float:
    """The greatest among these bonds, as the strength that their glue would need."""
    form_clusters(state)
    solver, greatest = state.workers[0].solver, 0.0
    for cluster in state.glue.clusters:
        if cluster.body == NONE or cluster.anchor == NONE:
            continue
        ready_nodes(state, cluster, solver)
        gravity = unrotate(state.bodies[cluster.body].rotation, state.gravity)
        for index in range(cluster.pieces.count):
            piece, body = cluster.pieces[index], state.bodies[cluster.pieces[index].body]
            weight = Load(gravity * (body.mass * body.gravity_scale), ZERO)
            solver.nodes[index + 1].residual = about_center(weight, piece.seat)
        find_displacements(state, cluster, solver.nodes, STRESS_TOLERANCE)
        find_overloads(state, cluster, solver.nodes, 1.0)
        for local_bond in cluster.local_bonds:
            if first_bond <= local_bond.bond < last_bond:
                greatest = max(greatest, local_bond.stress / state.glue.bonds[local_bond.bond].share)
    return greatest
