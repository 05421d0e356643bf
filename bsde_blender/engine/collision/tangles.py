"""Meshes that lie deep inside each other, as when they start so. Their nearest features would only lock them together.

So the shortest straight move that frees them is sought by trial, and they are eased apart along that.
"""

import math

from ..geometry.records import MESH, TRIANGLE
from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, into, length, perpendicular, squared, unit
from ..records.collision import PairQuery, Placed
from ..records.concave import Facet, Past
from ..tolerances import CROSSING, DOWNWARD_COST, MOST_CROSSINGS, SUCCESSOR, WAY_GROWTH
from .descent import begin_descent, next_leaves
from .facets import load_facets, offer_features, vertex_at
from .points import holds_point
from .separation import descend, nearest_on_triangle, try_axis, try_faces
from .sweeps import measure_gap


@kernel
def overlap_along(a: Facet, b: Facet, axis: Vec3) -> float:
    p, q, r = dot(a.corners[0], axis), dot(a.corners[1], axis), dot(a.corners[2], axis)
    s, t, u = dot(b.corners[0], axis), dot(b.corners[1], axis), dot(b.corners[2], axis)
    return min(max(p, q, r) - min(s, t, u), max(s, t, u) - min(p, q, r))


@kernel
def facets_cross(a: Facet, b: Facet, depth: float) -> bool:
    """Whether no move of this length parts them, by their eleven separating axes."""
    if overlap_along(a, b, a.normal) <= depth or overlap_along(a, b, b.normal) <= depth:
        return False
    for first in range(3):
        u = a.corners[(first + 1) % 3] - a.corners[first]
        for second in range(3):
            v = b.corners[(second + 1) % 3] - b.corners[second]
            axis = cross(u, v)
            if squared(axis) > CROSSING * CROSSING * squared(u) * squared(v):
                if overlap_along(a, b, axis) <= depth * length(axis):
                    return False
    return True


@kernel
def note_crossing(query: PairQuery, point: Vec3, normal: Vec3) -> None:
    append(query.concave.crossings, point)
    append(query.concave.crossings, normal)


@kernel
def cross_facets(query: PairQuery, depth: float) -> None:
    facets, leaves = query.concave.facets, query.concave.descent.leaves
    load_facets(query)
    for first in range(leaves[1]):
        for second in range(2, 2 + leaves[3]):
            a, b = facets[first], facets[second]
            if facets_cross(a, b, depth):
                middle = (a.corners[0] + a.corners[1] + a.corners[2]) / 3.0
                for facet in (b, a, b):
                    p, q, r = facet.corners[0], facet.corners[1], facet.corners[2]
                    share = nearest_on_triangle(p - middle, q - middle, r - middle)
                    middle = p * share.x + q * share.y + r * share.z
                note_crossing(query, middle, a.normal)
                note_crossing(query, middle, -b.normal)


@kernel
def cross_convex(query: PairQuery, depth: float) -> None:
    b, leaves = query.b, query.concave.descent.leaves
    for index in range(leaves[2], leaves[2] + leaves[3]):
        for side in range(3):
            b.corners[side] = b.geometry.vertices[b.geometry.triangles[index].corners[side]]
        up = b.axes @ unit(cross(b.corners[1] - b.corners[0], b.corners[2] - b.corners[0]))
        b.kind, query.normal, query.advancing, query.separation = TRIANGLE, up, False, -HUGE
        if measure_gap(query) > 0.0:
            continue
        # The descent finds only a near way out, so it starts from the best of the plain ones.
        try_axis(query, up)
        try_faces(query, query.a)
        descend(query)
        if query.separation < -depth:
            note_crossing(query, query.witness + query.normal * (0.5 * query.separation), query.normal)


@kernel
def inner_point(shape: Placed, depth: float) -> Vec3:
    """So far under the surface that a shallow contact does not reach it."""
    if shape.geometry.kind != MESH:
        return shape.inside
    corners = shape.geometry.triangles[0].corners
    a, b, c = vertex_at(shape, corners[0]), vertex_at(shape, corners[1]), vertex_at(shape, corners[2])
    return (a + b + c) / 3.0 - unit(cross(b - a, c - a)) * (2.0 * depth)


@kernel
def is_buried(query: PairQuery, own: Placed, other: Placed, depth: float) -> bool:
    if own.geometry.reach > other.geometry.reach or (own.geometry.kind == MESH and not own.geometry.is_closed):
        return False
    return holds_point(other, inner_point(own, depth), query.concave.stack)


@entry
def list_crossings(query: PairQuery, shift: Vec3, depth: float, most: int) -> bool:
    """Whether the shapes overlap by more than `depth` once A is shifted. Lists about `most` places, with normals."""
    a, crossings, horizon, fall = query.a, query.concave.crossings, query.horizon, query.fall
    origin, inside = a.origin, a.inside
    a.origin, a.inside, crossings.count, query.horizon, query.fall = origin + shift, inside + shift, 0, query.time, ZERO
    begin_descent(query, 0.0, 0.0, math.pi)
    while crossings.count < 2 * most and next_leaves(query):
        if a.geometry.kind == MESH:
            cross_facets(query, depth)
        else:
            cross_convex(query, depth)
    overlaps = crossings.count > 0 or is_buried(query, a, query.b, depth) or is_buried(query, query.b, a, depth)
    a.origin, a.inside, query.horizon, query.fall = origin, inside, horizon, fall
    return overlaps


@kernel
def list_ways(query: PairQuery) -> None:
    """Against gravity, along the faces that cross, and all round B's axes. Ways that are much alike count once."""
    ways, crossings = query.concave.ways, query.concave.crossings
    ways.count = 0
    for index in range(2 + 27 + crossings.count // 2):
        if index < 2:
            way = unit(query.fall) * (1.0 - 2.0 * index)
        elif index < 2 + crossings.count // 2:
            way = crossings[2 * (index - 2) + 1] * (1.0 * (ways.count < 14))
        else:
            cell = index - 2 - crossings.count // 2
            way = query.b.axes @ unit(Vec3(cell % 3 - 1.0, cell // 3 % 3 - 1.0, cell // 9 - 1.0))
        is_new = squared(way) > 0.5
        for other in ways:
            is_new &= dot(way, other) < (SUCCESSOR if index < 2 + crossings.count // 2 else 0.999)
        if is_new:
            append(ways, way)


@entry
def find_way_out(query: PairQuery, past: Past, depth: float, longest: float) -> bool:
    """Among the listed ways. Sheets of scenery have no inside, so a way down through one must be much the shorter."""
    distance, is_scenery = depth, not query.b.geometry.is_concave
    while distance < longest:
        distance *= WAY_GROWTH
        for way in query.concave.ways:
            step = distance / DOWNWARD_COST if is_scenery and dot(way, unit(query.fall)) < -0.3 else distance
            if not list_crossings(query, way * -step, 0.5 * depth, 1):
                past.way_out, past.way_length = into(query.b.axes, way), step
                return True
    return False


@entry
def untangle(query: PairQuery, past: Past, depth: float) -> None:
    """Replace the contacts that stand in the way out by some that lead along it. The crossings have been listed."""
    ways, reach = query.concave.ways, min(query.a.geometry.reach + query.a.rounding, query.b.geometry.reach)
    is_found = False
    if past.way_length > 0.0:
        ways.count = 0
        append(ways, query.b.axes @ past.way_out)
        is_found = find_way_out(query, past, depth, 0.99 * past.way_length)
    if not is_found:
        list_crossings(query, ZERO, depth, MOST_CROSSINGS)
        list_ways(query)
        farthest = query.b.geometry.reach if query.b.geometry.is_concave else 0.0
        if not find_way_out(query, past, depth, 3.0 * (reach + farthest)):
            past.way_length = 0.0
            return
    way, kept = unit(query.b.axes @ past.way_out), 0
    for candidate in query.candidates:
        if candidate.gap > -depth and dot(candidate.normal, way) > -CROSSING and past.way_length < query.size:
            query.candidates[kept] = candidate
            kept += 1
    query.candidates.count = kept
    list_crossings(query, ZERO, depth, MOST_CROSSINGS)
    crossings = query.concave.crossings
    if crossings.count == 0 or past.way_length >= query.size:  # It is moved without being turned.
        crossings.count, u = 0, perpendicular(way) * (0.5 * reach)
        middle = query.a.center if query.a.geometry.reach <= query.b.geometry.reach else query.b.center
        for spoke in (u, cross(way, u), -u, cross(u, way)):
            note_crossing(query, middle + spoke, way)
    for index in range(0, crossings.count, 2):
        offer_features(query, crossings[index], way, -past.way_length, 0, 0.0)
