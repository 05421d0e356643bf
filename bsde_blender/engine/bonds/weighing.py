"""The stress that anchored clusters get from their own weight, found without a step."""

from ..geometry.records import NONE
from ..kernel.primitives import resize
from ..kernel.program import entry
from ..kernel.vectors import ZERO, unrotate
from ..records.bonds import Load
from ..records.state import State
from ..tolerances import WEIGHING_SOLVES, WEIGHING_TOLERANCE
from .forming import form_clusters
from .stress import find_displacements, find_overloads


@entry
def stress_of_weight(state: State, first_bond: int, last_bond: int) -> float:
    """The greatest among these bonds."""
    form_clusters(state)
    nodes, greatest = state.workers[0].solver.nodes, 0.0
    for cluster in state.glue.clusters:
        if cluster.body == NONE or cluster.anchor == NONE:
            continue
        resize(nodes, cluster.pieces.count + 1)
        gravity = unrotate(state.bodies[cluster.body].rotation, state.gravity)
        for node in nodes:
            node.place = Load(ZERO, ZERO)
        for _ in range(WEIGHING_SOLVES):
            for index in range(cluster.pieces.count):
                body = state.bodies[cluster.pieces[index].body]
                nodes[index + 1].residual = Load(gravity * (body.mass * body.gravity_scale), ZERO)
            if find_displacements(state, cluster, nodes, WEIGHING_TOLERANCE, 0.0):
                break
        find_overloads(state, cluster, nodes)
        for local_bond in cluster.local_bonds:
            greatest = max(greatest, local_bond.stress * (first_bond <= local_bond.bond < last_bond))
    return greatest
