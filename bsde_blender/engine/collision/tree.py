"""A tree of boxes that changes leaf by leaf, kept good by the surface area heuristic.

Insertion and rotation follow Catto, "Dynamic Bounding Volume Hierarchies" (GDC 2019).
"""

from ..geometry.records import NONE
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop, push, resize
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import HUGE, Vec3, lower, squared, upper
from ..records.collision import Tree, TreeNode


@formula
def overlap(low_a: Vec3, high_a: Vec3, low_b: Vec3, high_b: Vec3) -> bool:
    """Swapping one box's corners tests whether it lies within the other."""
    x = (low_a.x <= high_b.x) & (low_b.x <= high_a.x)
    return x & (low_a.y <= high_b.y) & (low_b.y <= high_a.y) & (low_a.z <= high_b.z) & (low_b.z <= high_a.z)


@formula
def area(low: Vec3, high: Vec3) -> float:
    x, y, z = high - low
    return x * y + y * z + z * x


@kernel
def joint_area(a: TreeNode, b: TreeNode) -> float:
    return area(lower(a.low, b.low), upper(a.high, b.high))


@kernel
def new_node(tree: Tree) -> int:
    if tree.free.count > 0:
        return pop(tree.free)
    push(tree.nodes)
    return tree.nodes.count - 1


@kernel
def replace_child(tree: Tree, parent: int, old: int, new: int) -> None:
    tree.nodes[new].parent = parent
    if parent == NONE:
        tree.root = new
    else:
        children = tree.nodes[parent].children
        children[0 if children[0] == old else 1] = new


@kernel
def refit(tree: Tree, node: TreeNode) -> bool:
    """Returns whether the box changed."""
    left, right = tree.nodes[node.children[0]], tree.nodes[node.children[1]]
    low, high = lower(left.low, right.low), upper(left.high, right.high)
    changed = squared(low - node.low) + squared(high - node.high) > 0.0
    node.low, node.high = low, high
    return changed


@kernel
def improve(tree: Tree, index: int) -> None:
    """Swap a child with one of its nephews, if that shrinks the branch between them."""
    node = tree.nodes[index]
    best_gain, uncle, nephew = 0.0, NONE, NONE
    for side in range(2):
        branch, other = tree.nodes[node.children[side]], node.children[1 - side]
        if branch.collider == NONE:
            for kept in range(2):
                gain = area(branch.low, branch.high) - joint_area(tree.nodes[branch.children[kept]], tree.nodes[other])
                if gain > best_gain:
                    best_gain, uncle, nephew = gain, other, branch.children[1 - kept]
    if uncle != NONE:
        between = tree.nodes[nephew].parent
        replace_child(tree, between, nephew, uncle)
        replace_child(tree, index, uncle, nephew)
        refit(tree, tree.nodes[between])


@kernel
def best_sibling(tree: Tree, leaf: TreeNode) -> int:
    """Walk down towards the least growth in area, until nothing deeper can beat the best seen."""
    index = best = tree.root
    best_cost, inherited = joint_area(tree.nodes[index], leaf), 0.0
    while tree.nodes[index].collider == NONE:
        node = tree.nodes[index]
        inherited += joint_area(node, leaf) - area(node.low, node.high)
        least_bound, least_distance = HUGE, HUGE
        for candidate in node.children:
            child = tree.nodes[candidate]
            cost = inherited + joint_area(child, leaf)
            if cost < best_cost:
                best, best_cost = candidate, cost
            if child.collider == NONE:
                bound = inherited + (joint_area(child, leaf) - area(child.low, child.high))
                distance = squared(child.low + child.high - leaf.low - leaf.high)
                if bound < least_bound or (bound == least_bound and distance < least_distance):
                    index, least_bound, least_distance = candidate, bound, distance
        if least_bound == HUGE or least_bound + area(leaf.low, leaf.high) >= best_cost:
            break
    return best


@entry
def insert_leaf(tree: Tree, collider: int, low: Vec3, high: Vec3) -> int:
    index = new_node(tree)
    leaf = tree.nodes[index]
    leaf.low, leaf.high, leaf.collider, leaf.parent = low, high, collider, NONE
    if tree.root == NONE:
        tree.root = index
        return index
    sibling = best_sibling(tree, leaf)
    above = new_node(tree)
    replace_child(tree, tree.nodes[sibling].parent, sibling, above)
    branch = tree.nodes[above]
    branch.children[0], branch.children[1], branch.collider = sibling, index, NONE
    tree.nodes[sibling].parent = tree.nodes[index].parent = above
    while above != NONE:
        refit(tree, tree.nodes[above])
        improve(tree, above)
        above = tree.nodes[above].parent
    return index


@entry
def remove_leaf(tree: Tree, index: int) -> None:
    append(tree.free, index)
    parent = tree.nodes[index].parent
    if parent == NONE:
        tree.root = NONE
        return
    append(tree.free, parent)
    children, above = tree.nodes[parent].children, tree.nodes[parent].parent
    replace_child(tree, above, parent, children[0] + children[1] - index)
    while above != NONE and refit(tree, tree.nodes[above]):
        above = tree.nodes[above].parent


@kernel
def move_leaf(tree: Tree, index: int, low: Vec3, high: Vec3) -> None:
    """Where it is in the tree, which is several times quicker than inserting it again."""
    tree.nodes[index].low, tree.nodes[index].high = low, high
    above = tree.nodes[index].parent
    while above != NONE and refit(tree, tree.nodes[above]):
        above = tree.nodes[above].parent


@kernel
def find_leaves(tree: Tree, low: Vec3, high: Vec3, found: Table[I32]) -> None:
    """List the colliders whose boxes meet this one.

    The search goes level by level, with no branch on what a box test finds, so that many nodes are fetched at once.
    """
    found.count = 0
    if tree.root == NONE:
        return
    append(found, tree.root)
    read, leaves = 0, 0
    while read < found.count:
        level_end = count = found.count
        resize(found, count + 2 * (count - read) + 1)
        for place in range(read, level_end):
            node = tree.nodes[found[place]]
            meets = overlap(node.low, node.high, low, high)
            found[leaves], found[count], found[count + 1] = node.collider, node.children[0], node.children[1]
            leaves += meets & (node.collider != NONE)
            count += 2 * (meets & (node.collider == NONE))
        read, found.count = level_end, count
    found.count = leaves
