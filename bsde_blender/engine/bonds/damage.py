"""What the energy of a blow pays for: rubble by its volume, and cracks by their area."""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, length, reciprocal, sqrt
from ..records.bonds import Bond, Cluster
from ..records.state import Body, State
from ..tolerances import PUNCHING, TEARING
from .breaking import break_bond
from .forming import volume_of


@kernel
def crushing_cost(body: Body, bond: Bond) -> float:
    return bond.failing.crushing * bond.strength / bond.share * volume_of(body)


@kernel
def cracking_cost(bond: Bond) -> float:
    return bond.failing.cracking * bond.strength * bond.area


@kernel
def cost_above(state: State, cluster: Cluster, overload: float, is_crushing: bool) -> float:
    """Of crushing the pieces that have more, or of cracking such bonds."""
    cost = 0.0
    for index in range(cluster.pieces.count if is_crushing else 0):
        cost += cluster.pieces[index].crushing if cluster.pieces[index].intensity > overload else 0.0
    for index in range(0 if is_crushing else cluster.local_bonds.count):
        if cluster.local_bonds[index].overload > overload:
            cost += cracking_cost(state.glue.bonds[cluster.local_bonds[index].bond])
    return cost


@kernel
def affordable(state: State, cluster: Cluster, low: float, high: float, budget: float, is_crushing: bool) -> float:
    """The least overload, from `low` up, above which all can be paid for."""
    if cost_above(state, cluster, low, is_crushing) <= budget:
        return low
    for _ in range(14):
        middle = sqrt(low * high)
        low, high = (low, middle) if cost_above(state, cluster, middle, is_crushing) <= budget else (middle, high)
    return high


@kernel
def weigh_pieces(state: State, cluster: Cluster) -> float:
    """A mean of fourth powers, which is near to the stress at the surface for a piece of any depth. Gives the most."""
    for piece in cluster.pieces:
        piece.intensity = piece.bonded_area = piece.crushing = 0.0
    for local_bond in cluster.local_bonds:
        bond, square = state.glue.bonds[local_bond.bond], float(local_bond.intensity) ** 2
        for node in (local_bond.node_a, local_bond.node_b):
            if node > 0 and local_bond.stiffness > 0.0:
                piece = cluster.pieces[node - 1]
                piece.crushing += crushing_cost(state.bodies[piece.body], bond) * bond.area
                piece.intensity += square * square * bond.area
                piece.bonded_area += bond.area
    most = 0.0
    for piece in cluster.pieces:
        piece.crushing *= reciprocal(piece.bonded_area)
        piece.intensity = sqrt(sqrt(piece.intensity * reciprocal(piece.bonded_area)))
        most = max(most, piece.intensity)
    return most


@entry
def crush(state: State, cluster: Cluster, lowest: float, budget: float, now: float) -> float:
    """Free a zone of pieces, and return what that has cost. Near its rim, the stronger bonds keep chunks together."""
    least, cost = affordable(state, cluster, lowest, max(weigh_pieces(state, cluster), lowest), budget, True), 0.0
    for piece in cluster.pieces:
        if piece.intensity > least:
            cost, state.bodies[piece.body].knocked = cost + piece.crushing + 1.0 / HUGE, now
    for local_bond in cluster.local_bonds:
        a = cluster.pieces[local_bond.node_a - 1].intensity if local_bond.node_a > 0 else 0.0
        b = cluster.pieces[local_bond.node_b - 1].intensity if local_bond.node_b > 0 else 0.0
        share = state.glue.bonds[local_bond.bond].share
        if max(a, b) > least and not least < min(a, b) < least * share:
            break_bond(state, local_bond, now, min(a, b) > TEARING * least)
    return cost


@kernel
def plug_cost(state: State, cluster: Cluster, place: Vec3, radius: float, size: float) -> float:
    """Of crushing the cone that a striker can punch out. In a wall that is all, however much energy it has left."""
    reach, cost = 2.0 * radius, 0.0
    for _ in range(8):
        volume, around, sample = 0.0, 0.0, max(reach, 3.0 * size)  # which has enough pieces to tell the thickness
        for piece in cluster.pieces:
            if length(piece.seat - place) < sample:
                volume, around = volume + volume_of(state.bodies[piece.body]), around + piece.crushing
        reach = sqrt(reach * (radius + PUNCHING * volume / (math.pi * sample * sample)))
        cost = around * reach * reach / (sample * sample)
    return cost


@entry
def run_cracks(state: State, cluster: Cluster, place: Vec3, budget: float, now: float) -> None:
    """Outwards from a place, along the bonds that are weaker than their glue."""
    for local_bond in cluster.local_bonds:
        is_fault = state.glue.bonds[local_bond.bond].share < 1.0 and local_bond.stiffness > 0.0
        local_bond.overload = (
            is_fault * state.bodies[cluster.body].reach / max(length(local_bond.place - place), local_bond.length)
        )
    least = affordable(state, cluster, 0.25, 1e4, budget, False)
    for local_bond in cluster.local_bonds:
        if local_bond.overload > least:
            break_bond(state, local_bond, now, True)
