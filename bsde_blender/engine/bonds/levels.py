"""The preconditioner of the stress: a first guess at how loads displace a cluster's pieces.

A guess from each piece's own bonds passes a load on by one piece in an iteration, so a building would need thousands.
Here neighbours are merged into blocks, and those into larger ones. Each block is a rigid body on the bonds that leave
it, and the guess is the sum of how all of them give (after Bramble, Pasciak and Xu, "Parallel multilevel
preconditioners", 1990). A block's bonds count as long as the way between two such blocks, or it would be too stiff.
"""

from ..geometry.records import NONE
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, clear, push, resize
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import ZERO, Symmetric, Vec3, cross, inverse, length, point_inertia, reciprocal
from ..records.bonds import Block, Cluster, Load, Node, Springs
from ..records.state import State


@formula
def along(start: Load, way: Load, share: float) -> Load:
    return Load(start.linear + way.linear * share, start.angular + way.angular * share)


@kernel
def add_spring(springs: Springs, place: Vec3, stiffness: float, turning: Symmetric) -> None:
    springs.total, springs.first = springs.total + stiffness, springs.first + place * stiffness
    springs.second += turning + point_inertia(place) * stiffness


@kernel
def find_give(block: Block, total: float, first: Vec3, second: Symmetric) -> None:
    block.give, block.center = reciprocal(total), first * reciprocal(total)
    block.turn_give = inverse(second + point_inertia(block.center) * -total)


@kernel
def give_way(block: Block, load: Load) -> Load:
    turn = block.turn_give @ (load.angular - cross(block.center, load.linear))
    return Load(load.linear * block.give - cross(turn, block.center), turn)


@kernel
def tie_blocks(cluster: Cluster, live: Table[I32]) -> None:
    """Give the highest blocks their springs and partners. The bonds inside one are struck off `live`."""
    blocks, kept = cluster.blocks, 0
    for index in live:
        local_bond = cluster.local_bonds[index]
        first, second = blocks[local_bond.node_a].top, blocks[local_bond.node_b].top
        if first == second:
            continue
        live[kept], kept = index, kept + 1
        a, b = blocks[first], blocks[second]
        apart = length((a.middle if first else local_bond.place) - (b.middle if second else local_bond.place))
        is_lowest = max(first, second) <= cluster.pieces.count
        share = 1.0 if is_lowest else local_bond.length / max(apart, local_bond.length)
        closeness = local_bond.stiffness * share / (a.mass + b.mass) if first * second > 0 else 0.0
        for block, other in ((a, second), (b, first)):
            add_spring(block.bonded, local_bond.place, local_bond.stiffness * share, local_bond.bending * share)
            if closeness > block.closeness:
                block.closeness, block.partner = closeness, other
    live.count = kept


@kernel
def merge_blocks(cluster: Cluster, start: int) -> None:
    """Those from `start` on pair off. One whose partner is taken joins that pair."""
    blocks, stop = cluster.blocks, cluster.blocks.count
    for is_late in range(2):
        for index in range(start, stop):
            partner = blocks[index].partner or index
            if blocks[index].parent == NONE and (is_late or blocks[partner].parent == NONE):
                if blocks[partner].parent == NONE:
                    clear(push(blocks))
                    blocks[blocks.count - 1].parent, blocks[partner].parent = NONE, blocks.count - 1
                blocks[index].parent = blocks[partner].parent
    for index in range(start, stop):
        block, parent = blocks[index], blocks[blocks[index].parent]
        parent.mass += block.mass
        parent.middle += (block.middle - parent.middle) * (block.mass / parent.mass)
    for index in range(1, cluster.pieces.count + 1):
        blocks[index].top = blocks[blocks[index].top].parent


@entry
def build_levels(state: State, cluster: Cluster, live: Table[I32]) -> None:
    blocks, start, live.count = cluster.blocks, 1, 0
    resize(blocks, cluster.pieces.count + 1)
    for index in range(blocks.count):
        block, piece = blocks[index], cluster.pieces[max(index - 1, 0)]
        clear(block)
        block.parent, block.top, block.middle, block.mass = NONE, index, piece.seat, state.bodies[piece.body].mass
    for index in range(cluster.local_bonds.count):
        append(live, index)
    while True:
        tie_blocks(cluster, live)
        stop, has_partners = blocks.count, False
        for index in range(start, stop):
            has_partners |= blocks[index].partner > 0
        if not has_partners:
            return
        merge_blocks(cluster, start)
        start = stop


@entry
def ready_levels(cluster: Cluster, nodes: Table[Node]) -> None:
    """For the springs that the nodes now have."""
    for block in cluster.blocks:
        clear(block.held)
    for index in range(1, cluster.blocks.count):
        block, held = cluster.blocks[index], cluster.blocks[index].held
        if index < nodes.count:
            add_spring(held, nodes[index].spring_place, nodes[index].spring, nodes[index].turn_spring)
        if block.parent != NONE:
            above = cluster.blocks[block.parent].held
            above.total, above.first = above.total + held.total, above.first + held.first
            above.second += held.second
        bonded = block.bonded
        find_give(block, held.total + bonded.total, held.first + bonded.first, held.second + bonded.second)


@entry
def guess_displacements(cluster: Cluster, nodes: Table[Node]) -> None:
    """From the nodes' `residual`, into the `load` of their blocks."""
    blocks = cluster.blocks
    for index in range(blocks.count):
        blocks[index].load = nodes[index].residual if 0 < index < nodes.count else Load(ZERO, ZERO)
    for block in blocks:
        load = block.load
        if block.parent != NONE:
            blocks[block.parent].load = along(blocks[block.parent].load, load, 1.0)
        block.load = give_way(block, load)
    for index in range(blocks.count - 1, 0, -1):
        if blocks[index].parent != NONE:
            blocks[index].load = along(blocks[index].load, blocks[blocks[index].parent].load, 1.0)
