"""Breaks the bonds that could not have borne the round just solved. Their island then takes that round again.

A wrecking ball thus meets the pieces that it frees and keeps its momentum, where it would rebound from the whole wall.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, clamp, cross, dot, length, sqrt, unrotate
from ..records.bonds import Cluster, Load, Node
from ..records.solver import Island, Manifold, Solver
from ..records.state import DYNAMIC, Body, State
from ..tolerances import (
    BLOW_REACH,
    CONVERGENCE_STEPS,
    CREEPING,
    CRUSHING,
    FIRST_TO_GO,
    MAX_CRACKINGS,
    STRESS_TOLERANCE,
    SUDDEN_TOLERANCE,
    SWAYING,
    TAP,
)
from .forming import dissolve, form_clusters, is_torn
from .loads import impact_time, steady_load, sudden_impulse
from .stress import along, find_displacements, find_overloads


@kernel
def in_cluster(whole: Body, load: Load) -> Load:
    return Load(unrotate(whole.rotation, load.linear), unrotate(whole.rotation, load.angular))


@kernel
def least_capacity(state: State, cluster: Cluster) -> float:
    """The bending moment that breaks the weakest bond."""
    capacity = HUGE
    for local_bond in cluster.local_bonds:
        bond = state.glue.bonds[local_bond.bond]
        capacity = min(capacity, bond.strength * bond.area * bond.half_width / 3.0)
    return capacity


@kernel
def sudden_overload(state: State, cluster: Cluster, nodes: Table[Node]) -> float:
    """From blows and new pressure, which inertia keeps from reaching far. 0 where they are too light to look at."""
    whole, pace, hardest = state.bodies[cluster.body], 1.0 / impact_time(state, cluster), 0.0
    resize(nodes, cluster.pieces.count + 1)
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        load = along(along(piece.pressed, piece.borne, -1.0), sudden_impulse(state, whole, piece), pace)
        if length(load.linear) > piece.capacity:
            load = along(Load(ZERO, ZERO), load, piece.capacity / length(load.linear))
        node.place, node.residual = Load(ZERO, ZERO), in_cluster(whole, load)
        hardest = max(hardest, length(load.linear) * cluster.piece_size + length(load.angular))
    if hardest < TAP * least_capacity(state, cluster):
        return 0.0
    find_displacements(state, cluster, nodes, SUDDEN_TOLERANCE, 1.0 / (6.0 * BLOW_REACH * BLOW_REACH))
    for index in range(cluster.pieces.count):
        nodes[index + 1].place = along(nodes[index + 1].place, cluster.pieces[index].displacement, 1.0)
    return find_overloads(state, cluster, nodes)


@kernel
def steady_overload(state: State, cluster: Cluster, nodes: Table[Node]) -> float:
    """From weight and all else that lasts. 0 where even the longest lever could do no harm."""
    whole, bound, pace = state.bodies[cluster.body], 0.0, 1.0 / (SWAYING * impact_time(state, cluster))
    resize(nodes, cluster.pieces.count + 1)
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        load = along(steady_load(state, whole, piece), sudden_impulse(state, whole, piece), pace)
        node.place, node.residual, piece.borne = piece.displacement, in_cluster(whole, load), piece.pressed
        bound += length(load.linear) * 2.0 * whole.reach + length(load.angular)
    if 4.0 * bound < least_capacity(state, cluster):
        return 0.0
    is_settled = find_displacements(
        state, cluster, nodes, STRESS_TOLERANCE / clamp(3.0 * cluster.overload, 0.03, 1.0), 0.0
    )
    cluster.unsettled = 0 if is_settled else cluster.unsettled + 1
    whole.rest_time *= not 0 < cluster.unsettled < CONVERGENCE_STEPS
    for index in range(cluster.pieces.count):
        cluster.pieces[index].displacement = nodes[index + 1].place
    cluster.overload = find_overloads(state, cluster, nodes)
    return cluster.overload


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
        if edge.touch.patches > 0 and state.bodies[state.bodies[edge.other].root].inverse_mass == 0.0:
            for manifold in state.pairs[edge.pair].manifolds:
                if will_hit(state, manifold, body.time_left):
                    return True
    return False


@kernel
def free_pieces(state: State, cluster: Cluster, island: Island, now: float) -> bool:
    """Those that are hit too hard to pass it on, which spares the rest of the cluster."""
    has_broken, whole = False, state.bodies[cluster.body]
    for piece in cluster.pieces:
        body, piece.capacity = state.bodies[piece.body], 0.0
        for listed in body.bonds:
            bond = state.glue.bonds[listed]
            piece.capacity += CRUSHING * bond.strength * bond.area if bond.break_time == math.inf else 0.0
        is_crushed = length(sudden_impulse(state, whole, piece).linear) > piece.capacity * impact_time(state, cluster)
        if is_crushed or (cluster.anchor != NONE and is_rammed(state, body)):
            body.knocked = now if island.is_struck else body.knocked
            for listed in body.bonds:
                state.glue.bonds[listed].break_time, has_broken = min(state.glue.bonds[listed].break_time, now), True
    return has_broken


@kernel
def tear_from_anchors(state: State, cluster: Cluster, now: float) -> bool:
    has_broken = False
    for local_bond in cluster.local_bonds:
        if local_bond.node_a * local_bond.node_b == 0 and is_torn(state, state.glue.bonds[local_bond.bond]):
            state.glue.bonds[local_bond.bond].break_time, has_broken = now, True
    return has_broken


@kernel
def break_worst(state: State, cluster: Cluster, worst: float, share: float, now: float) -> bool:
    for local_bond in cluster.local_bonds:
        if worst > 1.0 and local_bond.overload > clamp(share * worst, 1.0, HUGE):
            state.glue.bonds[local_bond.bond].break_time = now
    return worst > 1.0


@kernel
def gives_way(state: State, cluster: Cluster, nodes: Table[Node], island: Island, now: float) -> bool:
    if free_pieces(state, cluster, island, now) or (cluster.anchor != NONE and tear_from_anchors(state, cluster, now)):
        return True
    if not break_worst(
        state, cluster, sudden_overload(state, cluster, nodes), FIRST_TO_GO / (1 + island.tries * island.is_struck), now
    ):
        return False
    for local_bond in cluster.local_bonds:
        bond = state.glue.bonds[local_bond.bond]
        if bond.break_time < math.inf and local_bond.overload > CRUSHING and island.is_struck:
            for body in (state.bodies[bond.body_a], state.bodies[bond.body_b]):
                if body.motion == DYNAMIC:
                    body.knocked = now
    return True


@entry
def crack_clusters(state: State, solver: Solver, island: Island) -> None:
    now = state.clock + state.duration - island.time_left
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            cluster.has_cracked = island.tries < MAX_CRACKINGS and gives_way(state, cluster, solver.nodes, island, now)
            island.has_cracked |= cluster.has_cracked
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            if not island.has_cracked and state.bodies[cluster.pieces[0].body].strained_step != state.steps:
                cluster.has_cracked = break_worst(
                    state, cluster, steady_overload(state, cluster, solver.nodes), FIRST_TO_GO, now
                )
                for piece in cluster.pieces:
                    state.bodies[piece.body].strained_step = state.steps
                state.bodies[cluster.body].rest_time *= not cluster.has_cracked
            for piece in cluster.pieces:
                piece.pressed = piece.carried = piece.struck = Load(ZERO, ZERO)


@entry
def split_clusters(state: State) -> None:
    for slot in state.glue.active:
        if state.glue.clusters[slot].has_cracked:
            dissolve(state, state.glue.clusters[slot].pieces[0].body)
    form_clusters(state)
