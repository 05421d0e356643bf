"""Breaks the seams that could not have borne the round just solved. Their island then takes that round again.

A wrecking ball thus meets the pieces that it frees and keeps its momentum, where it would rebound from the whole wall.
"""

import math

from ..dynamics.records import Island, Manifold, Solver
from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, clamp, cross, dot, length, sqrt, unrotate
from ..state import DYNAMIC, Body, State
from .forming import dissolve, form_clumps, is_torn
from .loads import SWAYING, impact_time, steady_load, sudden_impulse
from .records import Clump, Load, Node
from .stress import along, find_displacements, find_overloads

TRIES = 16  # at one round
CRUSHING = 2.0  # a blow of this many times the strength of all its seams frees a piece, whatever its direction
FIRST_TO_GO = 0.5  # seams within this share of the worst stress break together; the rest may be relieved by that
CARRY = 4.0  # pieces that the stress of a blow gets through in its short time
PATIENCE = 120  # steps that a clump is kept awake for its stress to converge
TAP = 0.5  # of the weakest seam's strength: a lighter change of load waits for the next step to be looked at
TOLERANCE = 1e-3  # of the load, for a clump that is near to breaking
SUDDEN_TOLERANCE = 0.1
CREEPING = 1e-3  # times √(g · size)


@kernel
def in_clump(whole: Body, load: Load) -> Load:
    return Load(unrotate(whole.rotation, load.linear), unrotate(whole.rotation, load.angular))


@kernel
def least_capacity(state: State, clump: Clump) -> float:
    """The bending moment that breaks the weakest seam."""
    capacity = HUGE
    for tie in clump.ties:
        seam = state.glue.seams[tie.seam]
        capacity = min(capacity, seam.strength * seam.area * seam.half_width / 3.0)
    return capacity


@kernel
def sudden_overload(state: State, clump: Clump, nodes: Table[Node]) -> float:
    """From blows and new pressure, which inertia keeps from reaching far. 0 where they are too light to look at."""
    whole, pace, hardest = state.bodies[clump.body], 1.0 / impact_time(state, clump), 0.0
    resize(nodes, clump.pieces.count + 1)
    for index in range(clump.pieces.count):
        piece, node = clump.pieces[index], nodes[index + 1]
        load = along(along(piece.pressed, piece.borne, -1.0), sudden_impulse(state, whole, piece), pace)
        if length(load.linear) > piece.capacity:
            load = along(Load(ZERO, ZERO), load, piece.capacity / length(load.linear))
        node.place, node.residual = Load(ZERO, ZERO), in_clump(whole, load)
        hardest = max(hardest, length(load.linear) * clump.piece_size + length(load.angular))
    if hardest < TAP * least_capacity(state, clump):
        return 0.0
    find_displacements(state, clump, nodes, SUDDEN_TOLERANCE, 1.0 / (6.0 * CARRY * CARRY))
    for index in range(clump.pieces.count):
        nodes[index + 1].place = along(nodes[index + 1].place, clump.pieces[index].displacement, 1.0)
    return find_overloads(state, clump, nodes)


@kernel
def steady_overload(state: State, clump: Clump, nodes: Table[Node]) -> float:
    """From weight and all else that lasts. 0 where even the longest lever could do no harm."""
    whole, bound, pace = state.bodies[clump.body], 0.0, 1.0 / (SWAYING * impact_time(state, clump))
    resize(nodes, clump.pieces.count + 1)
    for index in range(clump.pieces.count):
        piece, node = clump.pieces[index], nodes[index + 1]
        load = along(steady_load(state, whole, piece), sudden_impulse(state, whole, piece), pace)
        node.place, node.residual, piece.borne = piece.displacement, in_clump(whole, load), piece.pressed
        bound += length(load.linear) * 2.0 * whole.reach + length(load.angular)
    if 4.0 * bound < least_capacity(state, clump):
        return 0.0
    is_settled = find_displacements(state, clump, nodes, TOLERANCE / clamp(3.0 * clump.overload, 0.03, 1.0), 0.0)
    clump.unsettled = 0 if is_settled else clump.unsettled + 1
    whole.rest_time *= not 0 < clump.unsettled < PATIENCE
    for index in range(clump.pieces.count):
        clump.pieces[index].displacement = nodes[index + 1].place
    clump.overload = find_overloads(state, clump, nodes)
    return clump.overload


@kernel
def will_hit(state: State, manifold: Manifold, horizon: float) -> bool:
    a, b = state.bodies[manifold.body_a], state.bodies[manifold.body_b]
    for index in range(manifold.count):
        point = manifold.points[index]
        at_b = b.velocity + cross(b.spin, point.arm + manifold.offset) + manifold.drift
        closing = dot(a.velocity + cross(a.spin, point.arm) - at_b, manifold.normal)
        if closing > CREEPING * sqrt(state.reference_gravity * manifold.size) and point.separation <= closing * horizon:
            return True
    return False


@kernel
def is_rammed(state: State, body: Body) -> bool:
    """By a moving collider, which no anchored glue can stop."""
    for edge in body.edges:
        if edge.touch.patches > 0 and state.bodies[state.bodies[edge.other].carrier].inverse_mass == 0.0:
            for manifold in state.pairs[edge.pair].manifolds:
                if will_hit(state, manifold, body.time_left):
                    return True
    return False


@kernel
def free_pieces(state: State, clump: Clump, island: Island, now: float) -> bool:
    """Those that are hit too hard to pass it on, which spares the rest of the clump."""
    has_broken, whole = False, state.bodies[clump.body]
    for piece in clump.pieces:
        body, piece.capacity = state.bodies[piece.body], 0.0
        for listed in body.seams:
            seam = state.glue.seams[listed]
            piece.capacity += CRUSHING * seam.strength * seam.area if seam.break_time == math.inf else 0.0
        is_crushed = length(sudden_impulse(state, whole, piece).linear) > piece.capacity * impact_time(state, clump)
        if is_crushed or (clump.anchor != NONE and is_rammed(state, body)):
            body.knocked = now if island.is_struck else body.knocked
            for listed in body.seams:
                state.glue.seams[listed].break_time, has_broken = min(state.glue.seams[listed].break_time, now), True
    return has_broken


@kernel
def tear_from_anchors(state: State, clump: Clump, now: float) -> bool:
    has_broken = False
    for tie in clump.ties:
        if tie.node_a * tie.node_b == 0 and is_torn(state, state.glue.seams[tie.seam]):
            state.glue.seams[tie.seam].break_time, has_broken = now, True
    return has_broken


@kernel
def break_worst(state: State, clump: Clump, worst: float, share: float, now: float) -> bool:
    for tie in clump.ties:
        if worst > 1.0 and tie.overload > clamp(share * worst, 1.0, HUGE):
            state.glue.seams[tie.seam].break_time = now
    return worst > 1.0


@kernel
def gives_way(state: State, clump: Clump, nodes: Table[Node], island: Island, now: float) -> bool:
    if free_pieces(state, clump, island, now) or (clump.anchor != NONE and tear_from_anchors(state, clump, now)):
        return True
    if not break_worst(
        state, clump, sudden_overload(state, clump, nodes), FIRST_TO_GO / (1 + island.tries * island.is_struck), now
    ):
        return False
    for tie in clump.ties:
        seam = state.glue.seams[tie.seam]
        if seam.break_time < math.inf and tie.overload > CRUSHING and island.is_struck:
            for body in (state.bodies[seam.body_a], state.bodies[seam.body_b]):
                if body.motion == DYNAMIC:
                    body.knocked = now
    return True


@entry
def crack_clumps(state: State, solver: Solver, island: Island) -> None:
    now = state.clock + state.duration - island.time_left
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].clump
        if slot != NONE:
            clump = state.glue.clumps[slot]
            clump.has_cracked = island.tries < TRIES and gives_way(state, clump, solver.nodes, island, now)
            island.is_undone |= clump.has_cracked
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].clump
        if slot != NONE:
            clump = state.glue.clumps[slot]
            if not island.is_undone and state.bodies[clump.pieces[0].body].strained_step != state.steps:
                clump.has_cracked = break_worst(
                    state, clump, steady_overload(state, clump, solver.nodes), FIRST_TO_GO, now
                )
                for piece in clump.pieces:
                    state.bodies[piece.body].strained_step = state.steps
                state.bodies[clump.body].rest_time *= not clump.has_cracked
            for piece in clump.pieces:
                piece.pressed = piece.carried = piece.struck = Load(ZERO, ZERO)


@entry
def split_clumps(state: State) -> None:
    for slot in state.glue.active:
        if state.glue.clumps[slot].has_cracked:
            dissolve(state, state.glue.clumps[slot].pieces[0].body)
    form_clumps(state)
