"""Finds where bodies touch, and makes bonds there."""

from ..collision.convex import place
from ..collision.pair_query import load_shape, sense_candidates
from ..collision.pairs import is_movable
from ..collision.tree import find_leaves, insert_leaf
from ..geometry.records import NONE, PLANE
from ..kernel.layout import Table
from ..kernel.primitives import append, clear, local, push, release, sort
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Vec3, absolute, splat, unrotate
from ..records.bonds import Bond
from ..records.collision import Placed, Tree
from ..records.order import slot_of
from ..records.state import DYNAMIC, Body, State
from ..tolerances import BOND_GAP, MARGIN, MOST_BONDS
from .patches import measure_contact, measure_face


@kernel
def load_still(state: State, shape: Placed, index: int) -> Body:
    body = state.bodies[state.colliders[index].body]
    load_shape(state, shape, state.colliders[index], 0.0)
    shape.start, shape.start_rotation = body.position, body.rotation
    shape.velocity, shape.spin, shape.swing, shape.age = ZERO, ZERO, 0.0, 0.0
    place(shape, 0.0)
    return body


@kernel
def place_bond(state: State, bond: Bond, body_a: int, body_b: int, center: Vec3) -> None:
    """Its shape is in world axes so far."""
    a, b, bond.body_a, bond.body_b = state.bodies[body_a], state.bodies[body_b], body_a, body_b
    bond.arm_a = unrotate(a.rotation, center - a.position) + a.mass_offset
    bond.arm_b = unrotate(b.rotation, center - b.position) + b.mass_offset
    bond.normal, bond.along = unrotate(a.rotation, bond.normal), unrotate(a.rotation, bond.along)


@kernel
def is_dynamic(state: State, shape: int) -> bool:
    return state.bodies[state.colliders[shape].body].motion == DYNAMIC


@kernel
def try_bond(state: State, shape_a: int, shape_b: int, gap: float, found: Table[Bond]) -> None:
    if not is_movable(state.colliders[shape_a]) or (is_dynamic(state, shape_b) and not is_dynamic(state, shape_a)):
        shape_a, shape_b = shape_b, shape_a
    if not is_movable(state.colliders[shape_a]) or state.colliders[shape_a].body == state.colliders[shape_b].body:
        return
    if 0 < state.bodies[state.colliders[shape_a].body].cut_from == state.bodies[state.colliders[shape_b].body].cut_from:
        return
    query = state.workers[0].query
    a, b = load_still(state, query.a, shape_a), load_still(state, query.b, shape_b)
    size = a.size if a.motion < b.motion else b.size if b.motion < a.motion else min(a.size, b.size)
    query.size = max(gap if gap >= 0.0 else BOND_GAP * size, 1e-4 * size) / MARGIN
    query.horizon = query.speed = query.time = query.lead = query.sunk_depth = query.candidates.count = 0
    query.fall = query.normal = query.sunk = query.common_travel = ZERO
    query.stray = 0.0
    sense_candidates(query, state.workers[1].stack)
    is_near = False
    for candidate in query.candidates:
        is_near |= candidate.gap <= MARGIN * query.size
    if is_near:
        bond = push(found)
        center = measure_contact(query, bond, size)
        place_bond(state, bond, state.colliders[shape_a].body, state.colliders[shape_b].body, center)


@kernel
def seek_neighbours(state: State, tree: Tree, shape: int, gap: float, near: Table[int]) -> None:
    """List the ranks of the shapes in the tree that are near this one, and then add it."""
    placed = state.workers[0].query.a
    body, geometry = load_still(state, placed, shape), state.colliders[shape].geometry
    x, y, z = absolute(placed.axes.x), absolute(placed.axes.y), absolute(placed.axes.z)
    half = x * geometry.half.x + y * geometry.half.y + z * geometry.half.z
    half += splat(geometry.rounding + (gap if gap >= 0.0 else BOND_GAP * body.size * (body.motion == DYNAMIC)))
    low, high = placed.origin - half, placed.origin + half
    if geometry.kind == PLANE:
        low, high = splat(-1e12), splat(1e12)
    found, near.count = state.workers[0].stack, 0
    find_leaves(tree, low, high, found)
    for other in found:
        append(near, state.colliders[other].rank)
    found.count = 0
    sort(near, 0, near.count)
    insert_leaf(tree, shape, low, high)


@entry
def find_bonds(state: State, bodies: Table[int], gap: float, only_anchors: bool) -> bool:
    """Add bonds to the table, not yet attached. A negative gap means the default. False if there are too many."""
    tree, near, budget = local(Tree), state.workers[0].partners, 10_000
    clear(tree)
    tree.root = NONE
    for index in bodies:
        shape = state.bodies[index].first_shape
        while shape != NONE and budget > 0:
            seek_neighbours(state, tree, shape, gap, near)
            budget += MOST_BONDS - near.count * (is_movable(state.colliders[shape]) and not only_anchors)
            for other in near:
                if not only_anchors or is_dynamic(state, shape) != is_dynamic(state, slot_of(other)):
                    try_bond(state, slot_of(other), shape, gap, state.glue.bonds)
            shape = state.colliders[shape].next
    release(tree)
    return budget > 0


@entry
def bond_faces(state: State, ends: Table[int], starts: Table[int], corners: Table[Vec3]) -> None:
    """Add a bond for each two bodies of `ends`, over the triangles from one of `starts` to the next."""
    for index in range(starts.count - 1):
        bond = push(state.glue.bonds)
        center = measure_face(corners, starts[index], starts[index + 1], bond)
        place_bond(state, bond, ends[2 * index], ends[2 * index + 1], center)


@entry
def attach_bonds(state: State, start: int) -> None:
    for index in range(start, state.glue.bonds.count):
        append(state.bodies[state.glue.bonds[index].body_a].bonds, index)
        append(state.bodies[state.glue.bonds[index].body_b].bonds, index)
