"""Breaks the bonds that could not have borne the round just solved. Their island then takes that round again.

A wrecking ball thus meets the pieces that it frees and keeps its momentum, where it would rebound from the whole wall.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, cross, dot, length, sqrt
from ..records.bonds import Cluster, Load, Node
from ..records.solver import Island, Manifold, Solver
from ..records.state import Body, State
from ..tolerances import (
    CLOSE_CALL,
    CONVERGENCE_STEPS,
    CRACK_PASSES,
    CREEPING,
    FIRST_TO_GO,
    MAX_CRACKINGS,
    ROUGH_TOLERANCE,
    STRESS_TOLERANCE,
)
from .blows import parts_by_blow
from .breaking import break_bond, has_parted, tear_ties
from .forming import dissolve, form_clusters, is_torn
from .loads import in_cluster, steady_load
from .stress import find_displacements, find_overloads, ready_nodes


@kernel
def is_out_of_danger(state: State, cluster: Cluster) -> bool:
    """Even if all its loads had the longest lever, and the weakest bond bore them alone."""
    whole, moment = state.bodies[cluster.body], 0.0
    for piece in cluster.pieces:
        load = steady_load(state, whole, piece)
        moment += length(load.linear) * 2.0 * whole.reach + length(load.angular)
    for local_bond in cluster.local_bonds:
        bond = state.glue.bonds[local_bond.bond]
        if bond.strength * bond.area * bond.half_width / 3.0 <= 4.0 * moment:
            return False
    return True


@kernel
def steady_overload(state: State, cluster: Cluster, nodes: Table[Node], tolerance: float) -> float:
    """From weight and all else that lasts."""
    whole = state.bodies[cluster.body]
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        node.place, node.residual = piece.displacement, in_cluster(whole, piece, steady_load(state, whole, piece))
        if piece.is_supported:  # The solver shares a weight among supports in no particular way. Springs even that out.
            node.spring = cluster.blocks[index + 1].bonded.total
    cluster.unsettled = 0 if find_displacements(state, cluster, nodes, tolerance) else cluster.unsettled + 1
    whole.rest_time *= not 0 < cluster.unsettled < CONVERGENCE_STEPS
    for index in range(cluster.pieces.count):
        cluster.pieces[index].displacement = nodes[index + 1].place
    return find_overloads(state, cluster, nodes, 1.0)


@entry
def parts_under_load(state: State, cluster: Cluster, solver: Solver, now: float) -> bool:
    """A crack runs on for as long as the bonds at its tip are overloaded."""
    is_parted = False
    for _ in range(0 if is_out_of_danger(state, cluster) else CRACK_PASSES):
        ready_nodes(state, cluster, solver)
        worst = steady_overload(state, cluster, solver.nodes, ROUGH_TOLERANCE)
        if 1.0 / CLOSE_CALL < worst < CLOSE_CALL and cluster.crack_passes == 0:
            worst = steady_overload(state, cluster, solver.nodes, STRESS_TOLERANCE)
        cluster.crack_passes = (cluster.crack_passes + 1) * (worst > 1.0)
        if not worst > 1.0:
            break
        for local_bond in cluster.local_bonds:
            if local_bond.overload > max(min(worst, HUGE) * FIRST_TO_GO / cluster.crack_passes, 1.0):
                break_bond(state, local_bond, now, False)
        state.bodies[cluster.body].rest_time, is_parted = 0.0, has_parted(cluster, solver.nodes)
        if is_parted:
            break
    for piece in cluster.pieces:
        piece.borne, state.bodies[piece.body].strained_step = length(piece.pressed.linear), state.steps
    return is_parted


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
def gives_way_to_colliders(state: State, cluster: Cluster, now: float) -> bool:
    """Those that ram an anchored cluster, and the anchors that move away from it."""
    has_broken = False
    for local_bond in cluster.local_bonds:
        is_footing = local_bond.node_a * local_bond.node_b == 0 and local_bond.stiffness > 0.0
        if is_footing and is_torn(state, state.glue.bonds[local_bond.bond]):
            state.glue.bonds[local_bond.bond].break_time, has_broken = now, True
    for piece in cluster.pieces:
        body = state.bodies[piece.body]
        if is_rammed(state, body):
            body.knocked, body.is_cracked, has_broken = now, True, True
            for listed in body.bonds:
                bond = state.glue.bonds[listed]
                bond.break_time = now if bond.break_time == math.inf else bond.break_time
    return has_broken


@entry
def crack_clusters(state: State, solver: Solver, island: Island) -> None:
    now = state.clock + state.duration - island.time_left
    for position in range(island.start, island.stop if island.tries < MAX_CRACKINGS else island.start):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            is_forced = cluster.anchor != NONE and gives_way_to_colliders(state, cluster, now)
            cluster.has_cracked = is_forced or parts_by_blow(state, cluster, solver, island, now)
            island.has_cracked |= cluster.has_cracked
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            if not island.has_cracked and state.bodies[cluster.pieces[0].body].strained_step != state.steps:
                cluster.has_cracked = parts_under_load(state, cluster, solver, now)
            for piece in cluster.pieces:
                piece.pressed = piece.carried = piece.struck = Load(ZERO, ZERO)
                piece.blow_energy, piece.is_supported = 0.0, False


@entry
def split_clusters(state: State) -> None:
    tear_ties(state)
    for slot in state.glue.active:
        if state.glue.clusters[slot].has_cracked:
            dissolve(state, state.glue.clusters[slot].pieces[0].body)
    form_clusters(state)
