"""The strain of the bonds to an anchor.

Against something rigid, one piece can draw a third more than its share by the accident of its shape. So neighbouring
bonds in one plane count as one footing, whose section stays plane as in the theory of beams. That only ever lowers
a bond's stress, and by no more than such an accident, since a long footing is not loaded evenly.
"""

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import clear
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, cross, dot
from ..records.bonds import Cluster, Load, LocalBond, Node
from ..tolerances import SAME_NORMAL
from .levels import add_spring, along, find_give, give_way


@kernel
def opening(local_bond: LocalBond, nodes: Table[Node]) -> Load:
    return along(nodes[local_bond.node_b].place, nodes[local_bond.node_a].place, -1.0)


@kernel
def eldest(nodes: Table[Node], index: int) -> int:
    while nodes[index].elder != index:
        nodes[index].elder = nodes[nodes[index].elder].elder
        index = nodes[index].elder
    return index


@kernel
def lies_in_footing(cluster: Cluster, node: Node, local_bond: LocalBond) -> bool:
    return node.footing != NONE and dot(local_bond.axis, cluster.local_bonds[node.footing].axis) > SAME_NORMAL


@entry
def pool_footings(cluster: Cluster, nodes: Table[Node]) -> None:
    """Each gets its strain in the `load` of its eldest node's block, which the preconditioner is done with."""
    local_bonds, blocks = cluster.local_bonds, cluster.blocks
    for index in range(nodes.count):
        nodes[index].footing, nodes[index].elder, blocks[index].load = NONE, index, Load(ZERO, ZERO)
        clear(blocks[index].held)
    for index in range(local_bonds.count):
        node = nodes[local_bonds[index].node_a]
        stiffest = local_bonds[node.footing].stiffness if node.footing != NONE else 0.0
        if local_bonds[index].node_b == 0 and local_bonds[index].stiffness > stiffest:
            node.footing = index
    for local_bond in local_bonds:
        a, b = nodes[local_bond.node_a], nodes[local_bond.node_b]
        if b.footing != NONE and local_bond.stiffness > 0.0 and lies_in_footing(cluster, a, local_bonds[b.footing]):
            nodes[eldest(nodes, local_bond.node_b)].elder = eldest(nodes, local_bond.node_a)
    for local_bond in local_bonds:
        if local_bond.node_b == 0 and lies_in_footing(cluster, nodes[local_bond.node_a], local_bond):
            block, gap, place = blocks[eldest(nodes, local_bond.node_a)], opening(local_bond, nodes), local_bond.place
            force = (gap.linear + cross(gap.angular, place)) * local_bond.stiffness
            block.load = along(block.load, Load(force, local_bond.bending @ gap.angular + cross(place, force)), 1.0)
            add_spring(
                block.held, place, local_bond.stiffness * local_bond.length, local_bond.bending * local_bond.length
            )
    for index in range(nodes.count):
        block = blocks[index]
        if block.held.total > 0.0:
            find_give(block, block.held.total, block.held.first, block.held.second)
            block.load = give_way(block, block.load)
