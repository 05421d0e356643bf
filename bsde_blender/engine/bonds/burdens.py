"""What its weight, and all other loads that last, do to a cluster.

The solver shares a weight among supports in no particular way, since to it the cluster is rigid. Springs at the
supports even that out. Those that would have to pull are taken away, and those that would pass their friction slide.
"""

from ..kernel.layout import Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, across, cross, dot, length, rotate, shortened, squared, unit, unrotate
from ..records.bonds import Cluster, Load, Node
from ..records.solver import Solver
from ..records.state import State
from ..tolerances import (
    CHIP,
    CLOSE_CALL,
    CONVERGENCE_STEPS,
    CRACK_PASSES,
    FIRST_TO_GO,
    RELEASES,
    ROUGH_TOLERANCE,
    SAFE_ON_SPRINGS,
    STRESS_TOLERANCE,
    SUPPORT_STIFFNESS,
)
from .breaking import break_bond, loose_share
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
def release_supports(state: State, cluster: Cluster, nodes: Table[Node]) -> bool:
    """Returns whether any has lifted or begun to slide."""
    rotation, is_any = state.bodies[cluster.body].rotation, False
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        if node.spring > 0.0 and not piece.is_loose:
            up, shift = (
                unit(piece.upwards),
                rotate(rotation, node.place.linear + cross(node.place.angular, node.spring_place)),
            )
            is_sliding = squared(node.spring_way) > 0.0
            force = piece.carried.linear - (up * dot(shift, up) if is_sliding else shift) * node.spring
            grip = piece.friction * max(dot(force, up), 0.0)
            if dot(force, up) < 0.0 or (length(across(force, up)) > grip and not is_sliding):
                node.spring, node.spring_way, is_any = (
                    node.spring * (dot(force, up) >= 0.0),
                    unrotate(rotation, up),
                    True,
                )
                force = up * dot(piece.carried.linear, up) + shortened(across(force, up), grip)
                piece.carried = Load(force, cross(piece.support, force))
    return is_any


@entry
def bear(state: State, cluster: Cluster, nodes: Table[Node], tolerance: float) -> float:
    """Returns the greatest overload."""
    whole = state.bodies[cluster.body]
    for index in range(cluster.pieces.count):
        piece = cluster.pieces[index]
        nodes[index + 1].residual = in_cluster(whole, piece, steady_load(state, whole, piece))
    cluster.unsettled = 0 if find_displacements(state, cluster, nodes, tolerance) else cluster.unsettled + 1
    whole.rest_time *= not 0 < cluster.unsettled < CONVERGENCE_STEPS
    return find_overloads(state, cluster, nodes, 1.0)


@kernel
def steady_overload(state: State, cluster: Cluster, solver: Solver) -> float:
    nodes, rotation = solver.nodes, state.bodies[cluster.body].rotation
    ready_nodes(state, cluster, solver)
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        node.place, node.spring = (
            piece.displacement,
            SUPPORT_STIFFNESS * cluster.blocks[index + 1].bonded.total * (piece.supports > 0 or piece.is_loose),
        )
        node.turn_spring = cluster.blocks[index + 1].bonded.second * (1.0 * piece.is_loose)
        node.spring_place = piece.seat + unrotate(rotation, piece.support)
    worst = bear(state, cluster, nodes, ROUGH_TOLERANCE)
    is_whole = not state.bodies[cluster.body].is_cracked
    if worst > 1.0 / CLOSE_CALL or (
        (is_whole or state.bodies[cluster.body].rest_time > 0.0) and worst > SAFE_ON_SPRINGS
    ):
        tolerance = STRESS_TOLERANCE if is_whole and worst < CLOSE_CALL else ROUGH_TOLERANCE
        worst = bear(state, cluster, nodes, tolerance)
        for _ in range(RELEASES):
            if not release_supports(state, cluster, nodes):
                break
            worst = bear(state, cluster, nodes, tolerance)
    for index in range(cluster.pieces.count):
        cluster.pieces[index].displacement = nodes[index + 1].place
    return worst


@entry
def parts_under_load(state: State, cluster: Cluster, solver: Solver, now: float) -> bool:
    """A crack runs on for as long as the bonds at its tip are overloaded."""
    loose, share = 0.0, 1.0
    for _ in range(0 if is_out_of_danger(state, cluster) else CRACK_PASSES):
        worst, share = min(steady_overload(state, cluster, solver), HUGE), share * FIRST_TO_GO
        if not worst > 1.0:
            break
        for local_bond in cluster.local_bonds:
            if local_bond.overload > max(worst * share, 1.0):
                break_bond(state, local_bond, now, False)
        state.bodies[cluster.body].rest_time, state.bodies[cluster.body].is_cracked = 0.0, True
        loose = loose_share(cluster, solver.nodes)
        if loose > CHIP:
            break
    for piece in cluster.pieces:
        piece.borne, state.bodies[piece.body].strained_step = length(piece.pressed.linear), state.steps
    return loose > 0.0
