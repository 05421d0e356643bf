"""The stress that anchored clumps get from their own weight, found without a step."""

from ..geometry.records import NONE
from ..kernel.primitives import resize
from ..kernel.program import entry
from ..kernel.vectors import ZERO, unrotate
from ..state import State
from .forming import form_clumps
from .records import Load
from .stress import find_displacements, find_overloads

ATTEMPTS, TOLERANCE = 20, 1e-3


@entry
def stress_of_weight(state: State, first_seam: int, last_seam: int) -> float:
    """The greatest among these seams."""
    form_clumps(state)
    nodes, greatest = state.workers[0].solver.nodes, 0.0
    for clump in state.glue.clumps:
        if clump.body == NONE or clump.anchor == NONE:
            continue
        resize(nodes, clump.pieces.count + 1)
        gravity = unrotate(state.bodies[clump.body].rotation, state.gravity)
        for node in nodes:
            node.place = Load(ZERO, ZERO)
        for _ in range(ATTEMPTS):
            for index in range(clump.pieces.count):
                body = state.bodies[clump.pieces[index].body]
                nodes[index + 1].residual = Load(gravity * (body.mass * body.gravity_scale), ZERO)
            if find_displacements(state, clump, nodes, TOLERANCE, 0.0):
                break
        find_overloads(state, clump, nodes)
        for tie in clump.ties:
            greatest = max(greatest, tie.stress * (first_seam <= tie.seam < last_seam))
    return greatest
