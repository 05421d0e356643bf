"""Breaks the bonds that could not have borne the round just solved. Their island then takes that round again.

A wrecking ball thus meets the pieces that it frees and keeps its momentum, where it would rebound from the whole wall.
"""

import math

from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, cross, dot, sqrt
from ..records.bonds import Cluster, Load
from ..records.solver import Island, Manifold, Solver
from ..records.state import Body, State
from ..tolerances import (
    CREEPING,
    HEAP,
    MAX_CRACKINGS,
    STIRRED_SPEED,
)
from .blows import parts_by_blow
from .breaking import tear_ties
from .burdens import parts_under_load
from .forming import dissolve, form_clusters, is_torn
from .levels import along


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
        if piece.is_squeezed or is_rammed(state, body):
            body.knocked, body.is_cracked, has_broken = now, True, True
            for listed in body.bonds:
                bond = state.glue.bonds[listed]
                bond.break_time = now if bond.break_time == math.inf else bond.break_time
    return has_broken


@kernel
def is_tumbling(state: State, cluster: Cluster) -> bool:
    """A small fragment in motion, whose loads are all blows."""
    whole = state.bodies[cluster.body]
    return (
        whole.is_cracked
        and cluster.pieces.count < HEAP
        and whole.speed > STIRRED_SPEED * sqrt(state.reference_gravity * whole.reach)
    )


@kernel
def parts_when_pinched(state: State, cluster: Cluster, solver: Solver, island: Island, now: float) -> bool:
    """However great the force, it only breaks what goes first."""
    for piece in cluster.pieces:
        piece.pressed, piece.borne = along(piece.pressed, piece.struck, 1.0 / (island.substep * island.substeps)), HUGE
    return parts_under_load(state, cluster, solver, now)


@entry
def crack_clusters(state: State, solver: Solver, island: Island) -> None:
    now = state.clock + state.duration - island.time_left
    # In a heap of rubble, no one could tell a piece that broke off at the end of a round from one that did before it.
    is_settling = island.cracked > HEAP and not (island.is_struck or island.driven)
    for position in range(island.start, island.stop if island.tries < MAX_CRACKINGS else island.start):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            is_forced = cluster.anchor != NONE and gives_way_to_colliders(state, cluster, now)
            if cluster.is_pinched:
                cluster.has_cracked = parts_when_pinched(state, cluster, solver, island, now)
            else:
                cluster.has_cracked = is_forced or parts_by_blow(state, cluster, solver, island, now)
            island.has_cracked |= cluster.has_cracked and not is_settling
    for position in range(island.start, island.stop):
        slot = state.bodies[state.members[position].body].cluster
        if slot != NONE:
            cluster = state.glue.clusters[slot]
            is_due = state.bodies[cluster.pieces[0].body].strained_step != state.steps
            if is_due and not (island.has_cracked or cluster.has_cracked or is_tumbling(state, cluster)):
                cluster.has_cracked = parts_under_load(state, cluster, solver, now)
            cluster.is_pinched = False
            for piece in cluster.pieces:
                piece.is_squeezed = False
                piece.pressed = piece.carried = piece.struck = Load(ZERO, ZERO)
                piece.blow_energy, piece.supports, piece.upwards = 0.0, 0, ZERO


@entry
def split_clusters(state: State) -> None:
    tear_ties(state)
    for slot in state.glue.active:
        if state.glue.clusters[slot].has_cracked:
            dissolve(state, state.glue.clusters[slot].pieces[0].body)
    form_clusters(state)
