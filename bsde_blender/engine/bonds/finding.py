"""Finds where bodies touch, and how large and what shape each patch is."""

from typing import Annotated

import numpy as np

from ..collision.convex import place
from ..collision.pair_query import load_shape, sense_candidates
from ..collision.pairs import is_movable
from ..collision.tree import find_leaves, insert_leaf
from ..geometry.records import NONE, PLANE
from ..kernel.layout import Array, Record, Table
from ..kernel.primitives import append, clear, local, push, release, sort
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, absolute, cross, dot, perpendicular, splat, sqrt, unit, unrotate
from ..records.bonds import Bond
from ..records.collision import PairQuery, Placed, Tree
from ..records.order import slot_of
from ..records.state import DYNAMIC, Body, State
from ..tolerances import BOND_GAP, BOND_SPOT, MARGIN, MOST_BONDS, SAME_PATCH, SLIVER

COMPASS = 32  # directions in which a patch's outline is sought
COSINE, SINE = np.round((np.cos(2 * np.pi / COMPASS), np.sin(2 * np.pi / COMPASS)), 12).tolist()


class Outline(Record):
    corners: Annotated[Array[Vec3], COMPASS]  # x and y in the patch's plane


@kernel
def trace_outline(query: PairQuery, outline: Outline, origin: Vec3, u: Vec3, v: Vec3) -> None:
    x, y = 0.8, 0.6  # askew, so that no side of a box lies square to a direction
    for index in range(COMPASS):
        farthest = -HUGE
        for candidate in query.candidates:
            corner = Vec3(dot(candidate.place - origin, u), dot(candidate.place - origin, v), 0.0)
            if corner.x * x + corner.y * y > farthest and dot(candidate.normal, cross(u, v)) > SAME_PATCH:
                farthest, outline.corners[index] = corner.x * x + corner.y * y, corner
        x, y = x * COSINE - y * SINE, x * SINE + y * COSINE


@kernel
def measure_patch(query: PairQuery, bond: Bond, size: float) -> Vec3:
    """Fill in the bond's shape in world axes, and return its centre."""
    outline, nearest = local(Outline), 0
    for index in range(query.candidates.count):
        nearest = index if query.candidates[index].gap < query.candidates[nearest].gap else nearest
    normal, origin = query.candidates[nearest].normal, query.candidates[nearest].place
    u = perpendicular(normal)
    v = cross(normal, u)
    trace_outline(query, outline, origin, u, v)
    area, first, mean, xx, yy, xy = 0.0, ZERO, ZERO, 0.0, 0.0, 0.0
    for index in range(COMPASS):
        p, q = outline.corners[index], outline.corners[(index + 1) % COMPASS]
        part, s = 0.5 * cross(p, q).z, p + q
        area, first, mean = area + part, first + s * (part / 3.0), mean + p / COMPASS
        xx += (p.x * p.x + q.x * q.x + s.x * s.x) * part / 12.0
        yy += (p.y * p.y + q.y * q.y + s.y * s.y) * part / 12.0
        xy += (p.x * p.y + q.x * q.y + s.x * s.y) * part / 12.0
    bond.normal, bond.along, bond.half_width = normal, u, 0.0
    if area > SLIVER * SLIVER * size * size:
        mean = first / area
        xx, yy, xy = xx / area - mean.x * mean.x, yy / area - mean.y * mean.y, xy / area - mean.x * mean.y
        spread = sqrt(0.25 * (xx - yy) * (xx - yy) + xy * xy)
        most, least = 0.5 * (xx + yy) + spread, max(0.5 * (xx + yy) - spread, 0.0)
        if spread > 1e-6 * most:
            bond.along = unit(u * (most - yy) + v * xy if xx > yy else u * xy + v * (most - xx))
        bond.area, bond.half_length, bond.half_width = area, sqrt(3.0 * most), sqrt(3.0 * least)
    bond.is_spot = bond.half_width < SLIVER * size
    if bond.is_spot:
        bond.area, bond.half_length, bond.half_width = (
            4.0 * BOND_SPOT * BOND_SPOT * size * size,
            BOND_SPOT * size,
            BOND_SPOT * size,
        )
    return origin + u * mean.x + v * mean.y


@kernel
def load_still(state: State, shape: Placed, index: int) -> Body:
    body = state.bodies[state.colliders[index].body]
    load_shape(state, shape, state.colliders[index], 0.0)
    shape.start, shape.start_rotation = body.position, body.rotation
    shape.velocity, shape.spin, shape.swing, shape.age = ZERO, ZERO, 0.0, 0.0
    place(shape, 0.0)
    return body


@kernel
def try_bond(state: State, shape_a: int, shape_b: int, gap: float, found: Table[Bond]) -> None:
    if not is_movable(state.colliders[shape_a]):
        shape_a, shape_b = shape_b, shape_a
    if not is_movable(state.colliders[shape_a]) or state.colliders[shape_a].body == state.colliders[shape_b].body:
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
        center = measure_patch(query, bond, size)
        bond.body_a, bond.body_b = state.colliders[shape_a].body, state.colliders[shape_b].body
        bond.arm_a = unrotate(a.rotation, center - a.position) + a.mass_offset
        bond.arm_b = unrotate(b.rotation, center - b.position) + b.mass_offset
        bond.normal, bond.along = unrotate(a.rotation, bond.normal), unrotate(a.rotation, bond.along)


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
def find_bonds(state: State, bodies: Table[int], gap: float) -> bool:
    """Add bonds to the table, not yet attached. A negative gap means the default. False if there are too many."""
    tree, near, budget = local(Tree), state.workers[0].partners, 10_000
    clear(tree)
    tree.root = NONE
    for index in bodies:
        shape = state.bodies[index].first_shape
        while shape != NONE and budget > 0:
            seek_neighbours(state, tree, shape, gap, near)
            budget += MOST_BONDS - near.count * is_movable(state.colliders[shape])
            for other in near:
                try_bond(state, slot_of(other), shape, gap, state.glue.bonds)
            shape = state.colliders[shape].next
    release(tree)
    return budget > 0


@entry
def attach_bonds(state: State, start: int) -> None:
    for index in range(start, state.glue.bonds.count):
        append(state.bodies[state.glue.bonds[index].body_a].bonds, index)
        append(state.bodies[state.glue.bonds[index].body_b].bonds, index)
