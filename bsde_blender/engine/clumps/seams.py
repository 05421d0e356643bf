"""Finds where bodies touch, and how large and what shape each patch is."""

from typing import Annotated

import numpy as np

from ..collision.convex import place
from ..collision.pairs import is_convex
from ..collision.probing import find_candidates, load_shape
from ..collision.records import Placed, Probe, Tree
from ..collision.tree import find_leaves, insert_leaf
from ..geometry.records import NONE, PLANE
from ..kernel.layout import Array, Record, Table
from ..kernel.primitives import append, clear, local, push, release, sort
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, absolute, cross, dot, perpendicular, splat, sqrt, unit, unrotate
from ..order import slot_of
from ..state import DYNAMIC, Body, State
from ..tolerances import MARGIN
from .records import Seam

GAP = 0.05  # of the smaller piece: what counts as touching, unless a gap is given
SLIVER = 0.02  # of the size: a narrower patch is a line or a point
SPOT = 0.15  # of the size: the half width of the dab of glue that such a contact gets
COMPASS = 32  # directions in which a patch's outline is sought
COSINE, SINE = np.round((np.cos(2 * np.pi / COMPASS), np.sin(2 * np.pi / COMPASS)), 12).tolist()
SAME_PATCH = 0.9  # cosine
MOST_SEAMS = 100  # for each shape; a wall has 3


class Outline(Record):
    corners: Annotated[Array[Vec3], COMPASS]  # x and y in the patch's plane


@kernel
def trace_outline(probe: Probe, outline: Outline, origin: Vec3, u: Vec3, v: Vec3) -> None:
    x, y = 0.8, 0.6  # askew, so that no side of a box lies square to a direction
    for index in range(COMPASS):
        farthest = -HUGE
        for candidate in probe.candidates:
            corner = Vec3(dot(candidate.place - origin, u), dot(candidate.place - origin, v), 0.0)
            if corner.x * x + corner.y * y > farthest and dot(candidate.normal, cross(u, v)) > SAME_PATCH:
                farthest, outline.corners[index] = corner.x * x + corner.y * y, corner
        x, y = x * COSINE - y * SINE, x * SINE + y * COSINE


@kernel
def measure_patch(probe: Probe, seam: Seam, size: float) -> Vec3:
    """Fill in the seam's shape in world axes, and return its centre."""
    outline, nearest = local(Outline), 0
    for index in range(probe.candidates.count):
        nearest = index if probe.candidates[index].gap < probe.candidates[nearest].gap else nearest
    normal, origin = probe.candidates[nearest].normal, probe.candidates[nearest].place
    u = perpendicular(normal)
    v = cross(normal, u)
    trace_outline(probe, outline, origin, u, v)
    area, first, mean, xx, yy, xy = 0.0, ZERO, ZERO, 0.0, 0.0, 0.0
    for index in range(COMPASS):
        p, q = outline.corners[index], outline.corners[(index + 1) % COMPASS]
        part, s = 0.5 * cross(p, q).z, p + q
        area, first, mean = area + part, first + s * (part / 3.0), mean + p / COMPASS
        xx += (p.x * p.x + q.x * q.x + s.x * s.x) * part / 12.0
        yy += (p.y * p.y + q.y * q.y + s.y * s.y) * part / 12.0
        xy += (p.x * p.y + q.x * q.y + s.x * s.y) * part / 12.0
    seam.normal, seam.along, seam.half_width = normal, u, 0.0
    if area > SLIVER * SLIVER * size * size:
        mean = first / area
        xx, yy, xy = xx / area - mean.x * mean.x, yy / area - mean.y * mean.y, xy / area - mean.x * mean.y
        spread = sqrt(0.25 * (xx - yy) * (xx - yy) + xy * xy)
        most, least = 0.5 * (xx + yy) + spread, max(0.5 * (xx + yy) - spread, 0.0)
        if spread > 1e-6 * most:
            seam.along = unit(u * (most - yy) + v * xy if xx > yy else u * xy + v * (most - xx))
        seam.area, seam.half_length, seam.half_width = area, sqrt(3.0 * most), sqrt(3.0 * least)
    seam.is_spot = seam.half_width < SLIVER * size
    if seam.is_spot:
        seam.area, seam.half_length, seam.half_width = 4.0 * SPOT * SPOT * size * size, SPOT * size, SPOT * size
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
def try_seam(state: State, shape_a: int, shape_b: int, gap: float, found: Table[Seam]) -> None:
    if not is_convex(state.colliders[shape_a]):
        shape_a, shape_b = shape_b, shape_a
    if not is_convex(state.colliders[shape_a]) or state.colliders[shape_a].body == state.colliders[shape_b].body:
        return
    probe = state.workers[0].probe
    a, b = load_still(state, probe.a, shape_a), load_still(state, probe.b, shape_b)
    size = a.size if a.motion < b.motion else b.size if b.motion < a.motion else min(a.size, b.size)
    probe.size = max(gap if gap >= 0.0 else GAP * size, 1e-4 * size) / MARGIN
    probe.horizon = probe.speed = probe.time = probe.lead = probe.sunk_depth = probe.candidates.count = 0
    probe.fall = probe.normal = probe.sunk = ZERO
    find_candidates(probe, state.workers[1].stack)
    is_near = False
    for candidate in probe.candidates:
        is_near |= candidate.gap <= MARGIN * probe.size
    if is_near:
        seam = push(found)
        center = measure_patch(probe, seam, size)
        seam.body_a, seam.body_b = state.colliders[shape_a].body, state.colliders[shape_b].body
        seam.arm_a = unrotate(a.rotation, center - a.position) + a.mass_offset
        seam.arm_b = unrotate(b.rotation, center - b.position) + b.mass_offset
        seam.normal, seam.along = unrotate(a.rotation, seam.normal), unrotate(a.rotation, seam.along)


@kernel
def seek_neighbours(state: State, tree: Tree, shape: int, gap: float, near: Table[int]) -> None:
    """List the ranks of the shapes in the tree that are near this one, and then add it."""
    placed = state.workers[0].probe.a
    body, geometry = load_still(state, placed, shape), state.colliders[shape].geometry
    x, y, z = absolute(placed.axes.x), absolute(placed.axes.y), absolute(placed.axes.z)
    half = x * geometry.half.x + y * geometry.half.y + z * geometry.half.z
    half += splat(geometry.rounding + (gap if gap >= 0.0 else GAP * body.size * (body.motion == DYNAMIC)))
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
def find_seams(state: State, bodies: Table[int], gap: float) -> bool:
    """Add seams to the table, not yet attached. A negative gap means the default. False if there are too many."""
    tree, near, budget = local(Tree), state.workers[0].partners, 10_000
    clear(tree)
    tree.root = NONE
    for index in bodies:
        shape = state.bodies[index].first_shape
        while shape != NONE and budget > 0:
            seek_neighbours(state, tree, shape, gap, near)
            budget += MOST_SEAMS - near.count * is_convex(state.colliders[shape])
            for other in near:
                try_seam(state, slot_of(other), shape, gap, state.glue.seams)
            shape = state.colliders[shape].next
    release(tree)
    return budget > 0


@entry
def attach_seams(state: State, start: int) -> None:
    for index in range(start, state.glue.seams.count):
        append(state.bodies[state.glue.seams[index].body_a].seams, index)
        append(state.bodies[state.glue.seams[index].body_b].seams, index)
