"""Two meshes touch where a corner of one meets a face of the other, or where two edges cross.

A pair of such features counts where the surfaces around both fall away from the contact, so that it is a local minimum
of the distance (Merlhiot, 2007). Its gap has a sign. The far side of a thin wall passes the same test with a deep
overlap, so an overlap counts only as far as the last contacts, or the motion since then, explain it.
"""

from ..geometry.records import CORNER, EDGE, NONE, SHEET
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, across, clamp, cross, dot, into, length, sqrt, squared, unit
from ..records.collision import PairQuery, Placed
from ..records.concave import Facet
from ..tolerances import (
    CROSSING,
    DEEPEST_FEATURE,
    FACE_SLACK,
    KNOWN_NORMAL,
    LANDING_SPANS,
    SHARP,
    SUCCESSOR,
    TOUCH_DISTANCE,
)
from .patch import offer
from .points import holds_point
from .separation import margin
from .triangles import corner_at


@kernel
def vertex_at(shape: Placed, index: int) -> Vec3:
    return shape.origin + shape.axes @ corner_at(shape, index)


@entry
def load_facets(query: PairQuery) -> None:
    """Those of the two leaves that the descent has reached."""
    leaves = query.concave.descent.leaves
    for side in range(2):
        shape, loaded = query.b if side == 1 else query.a, query.concave.descent.loaded
        if loaded[side] == leaves[2 * side]:
            continue
        loaded[side] = leaves[2 * side]
        for each in range(leaves[2 * side + 1] * (shape.geometry.triangles.count > 0)):
            facet, triangle = query.concave.facets[2 * side + each], shape.geometry.triangles[leaves[2 * side] + each]
            facet.triangle, facet.drift, corners = triangle, ZERO, facet.corners
            for corner in range(3):
                corners[corner] = vertex_at(shape, triangle.corners[corner])
                if shape.geometry.velocities.count > 0:
                    facet.drift += shape.axes @ shape.geometry.velocities[triangle.corners[corner]] / 3.0
            facet.normal = unit(cross(corners[1] - corners[0], corners[2] - corners[0]))


@kernel
def corner_lean(shape: Placed, vertex: int, direction: Vec3, limit: float) -> float:
    """The sine at which the steepest edge from a vertex goes on along a direction. It stops once past the limit."""
    geometry, local, point, lean = shape.geometry, into(shape.axes, direction), corner_at(shape, vertex), 0.0
    for spoke in range(geometry.fans[vertex], geometry.fans[vertex + 1]):
        edge = corner_at(shape, geometry.spokes[spoke]) - point
        rise = dot(edge, local)
        if rise > 0.0 and rise * rise > lean * lean * squared(edge):
            lean = rise / length(edge)
            if lean > limit:
                break
    return lean


@kernel
def wings_of(shape: Placed, facet: Facet, side: int) -> tuple[Vec3, Vec3]:
    """The directions from an edge into its triangle and into the neighbour. An open edge has the first twice."""
    start = facet.corners[side]
    along = unit(facet.corners[(side + 1) % 3] - start)
    inward, beyond = cross(facet.normal, along), facet.triangle.beyond[side]
    return inward, inward if beyond == NONE else unit(across(vertex_at(shape, beyond) - start, along))


@kernel
def edge_lean(shape: Placed, facet: Facet, side: int, direction: Vec3) -> float:
    inward, onward = wings_of(shape, facet, side)
    if not facet.triangle.traits & SHEET and dot(inward, onward) < 0.0 and dot(direction, facet.normal) < -SHARP:
        return HUGE  # from within
    return max(dot(inward, direction), dot(onward, direction), 0.0)


@kernel
def travel_at(query: PairQuery, point: Vec3) -> Vec3:
    """A's against B, in the span that is looked ahead."""
    flow = query.concave.flow
    return (flow.velocity - query.drift + cross(flow.spin, point - query.a.origin)) * query.concave.descent.span


@kernel
def come_by(query: PairQuery, point: Vec3) -> Vec3:
    """How far A has come against B since the last pass."""
    flow = query.concave.flow
    return flow.shift + flow.strain @ (point - query.a.origin) - query.drift * query.concave.descent.span


@kernel
def known_depth(query: PairQuery, normal: Vec3, cosine: float) -> float:
    """The deepest overlap of the last contacts that had about this normal; negative if there were none."""
    depth = -HUGE
    for manifold in query.previous:
        if dot(manifold.normal, normal) > cosine:
            for index in range(manifold.count):
                depth = max(depth, -manifold.points[index].separation, 0.0)
    return depth


@entry
def is_explained(query: PairQuery, point: Vec3, normal: Vec3, gap: float, is_two_way: bool) -> bool:
    """Whether the overlap around a point is real. A little more than the past explains is, if it is inside both.

    Two sheets that lie on each other could touch either way round. They keep to the side that they were on.
    """
    concave = query.concave
    if is_two_way:
        was_so, was_not = known_depth(query, normal, SUCCESSOR) >= 0.0, known_depth(query, -normal, SUCCESSOR) >= 0.0
        if (was_not and not was_so) or (was_not == was_so and gap + dot(come_by(query, point), normal) < 0.0):
            return False
    touch = min(TOUCH_DISTANCE * query.size, concave.slack)
    if gap >= -touch or gap < -DEEPEST_FEATURE * query.size:
        return gap >= -touch
    unknown, come = -gap - max(known_depth(query, normal, KNOWN_NORMAL), 0.0), dot(come_by(query, point), normal)
    if unknown <= touch + max(come, 0.0):
        if unknown > touch:
            concave.has_doubt = True
            concave.way_back = come_by(query, point) * -clamp((-gap - 0.25 * concave.thickness) / come, 0.0, 1.0)
        return True
    if unknown > concave.slack + come:
        return False
    for shape in (query.a, query.b):  # Off the middle, where two equal walls would meet.
        if shape.geometry.is_closed and not holds_point(shape, point + normal * (0.2 * gap), concave.stack):
            return False
    return True


@entry
def skims(query: PairQuery, shape: Placed, vertex: int, on_plane: Vec3, outward: Vec3, gap: float) -> bool:
    """Whether a corner lies no deeper under another face than in this contact, and so slides along that instead.

    A box that slides off a table has sunk into the top by a hair, and would otherwise strike the side from within.
    """
    height = dot(vertex_at(shape, vertex) - on_plane, outward)
    limit = query.concave.descent.lean
    return height > min(gap, 0.0) - TOUCH_DISTANCE * query.size and corner_lean(shape, vertex, -outward, limit) <= limit


@entry
def offer_features(query: PairQuery, point: Vec3, normal: Vec3, gap: float, side: int, lean: float) -> None:
    found = query.candidates.count
    query.normal, query.side, query.separation = normal, side, -HUGE
    offer(query, point, gap)
    if query.candidates.count > found:
        query.candidates[found].lean = lean


@kernel
def lands_on(
    query: PairQuery, shapes: tuple[Placed, Placed], vertex: int, face: Facet, spot: Vec3, outward: Vec3, gap: float
) -> bool:
    """Whether a corner that comes down at `spot` is this face's to stop."""
    exact, near = FACE_SLACK * query.size, TOUCH_DISTANCE * query.size + max(-gap, 0.0)
    # Faces that meet at an angle leave a wedge between their prisms, which they share.
    wedge = exact + abs(gap)
    for side in range(3):
        edge = face.corners[(side + 1) % 3] - face.corners[side]
        outside, width = dot(cross(spot - face.corners[side], edge), face.normal), length(edge)
        if outside > wedge * width:
            return False
        if outside > -near * width:
            inward, onward = wings_of(shapes[1], face, side)
            is_open = face.triangle.beyond[side] == NONE
            is_sharp = not is_open and dot(onward, outward) < 0.0 and dot(onward, inward) > -SHARP
            shared = -gap * dot(onward, outward) * (not is_open and not is_sharp)
            if outside > (exact + max(shared, 0.0)) * width:
                return False
            if is_sharp and dot(onward, inward) < 1.0 - CROSSING:
                if skims(query, shapes[0], vertex, face.corners[side], -unit(across(inward, onward)), gap):
                    return False
    return True


@entry
def touch_face(query: PairQuery, own: Facet, corner: int, face: Facet, side: int, outward: Vec3) -> None:
    """A corner against one side of a face. `side` is 1 if the face is B's."""
    point, normal = own.corners[corner], outward * (-1.0 * side)
    gap, travel = dot(point - face.corners[0], outward), travel_at(query, point)
    closing, walk = dot(travel, normal), query.concave.descent
    if gap - max(closing, 0.0) > margin(query, normal) or gap < -walk.padding - walk.most_shift:
        return
    shapes, vertex = (query.a, query.b) if side > 0 else (query.b, query.a), own.triangle.corners[corner]
    lands = TOUCH_DISTANCE * query.size < gap < LANDING_SPANS * closing
    spot = point + travel * (side * gap / closing) if lands else point
    if lands_on(query, shapes, vertex, face, spot, outward, 0.0 if lands else gap):
        lean = corner_lean(shapes[0], vertex, -outward, walk.lean)
        is_two_way = own.triangle.traits & face.triangle.traits & SHEET != 0
        if lean <= walk.lean and is_explained(query, point - outward * (0.5 * gap), normal, gap, is_two_way):
            offer_features(query, point - outward * (0.5 * gap), normal, gap, side, lean)


@kernel
def end_skims(
    query: PairQuery, shapes: tuple[Placed, Placed], vertex: int, facet: Facet, side: int, normal: Vec3, gap: float
) -> bool:
    """Whether the end of one edge slides along a face of the other."""
    along = unit(facet.corners[(side + 1) % 3] - facet.corners[side])
    for wing in wings_of(shapes[1], facet, side):
        outward = cross(along, wing)
        for sign in (1.0, -1.0):
            if abs(dot(outward, normal)) < SHARP and skims(
                query, shapes[0], vertex, facet.corners[side], outward * sign, gap
            ):
                return True
    return False


@entry
def touch_edges(query: PairQuery, a: Facet, side_a: int, b: Facet, side_b: int, normal: Vec3) -> None:
    start_a, start_b, walk = a.corners[side_a], b.corners[side_b], query.concave.descent
    u, v = a.corners[(side_a + 1) % 3] - start_a, b.corners[(side_b + 1) % 3] - start_b
    offset, both = start_b - start_a, cross(u, v)
    gap, along_a, along_b = dot(offset, normal), cross(v, both) / squared(both), cross(u, both) / squared(both)
    point = start_a + u * clamp(dot(offset, along_a), 0.0, 1.0)
    travel = travel_at(query, point)
    closing = dot(travel, normal)
    if gap - max(closing, 0.0) > margin(query, normal) or gap < -walk.padding - walk.most_shift:
        return
    if TOUCH_DISTANCE * query.size < gap < LANDING_SPANS * closing:
        offset -= travel * (gap / closing)
    s, t, length_a, length_b = dot(offset, along_a), dot(offset, along_b), length(u), length(v)
    within_a, within_b = min(s, 1.0 - s) * length_a, min(t, 1.0 - t) * length_b
    exact = FACE_SLACK * query.size
    if min(within_a, within_b) < -exact - max(-gap, 0.0):
        return
    lean = max(edge_lean(query.a, a, side_a, normal), edge_lean(query.b, b, side_b, -normal))
    if lean > walk.lean:
        return
    near = TOUCH_DISTANCE * query.size + max(-gap, 0.0)
    end_a, end_b = a.triangle.corners[(side_a + (s > 0.5)) % 3], b.triangle.corners[(side_b + (t > 0.5)) % 3]
    # Under a valley, the edges on either side leave a wedge between their prisms, which they share.
    if within_a < -exact and -within_a > exact - gap * corner_lean(query.a, end_a, normal, 1.0):
        return
    if within_b < -exact and -within_b > exact - gap * corner_lean(query.b, end_b, -normal, 1.0):
        return
    if within_a < near and end_skims(query, (query.a, query.b), end_a, b, side_b, normal, gap):
        return
    if within_b < near and end_skims(query, (query.b, query.a), end_b, a, side_a, normal, gap):
        return
    if is_explained(
        query, point + normal * (0.5 * gap), normal, gap, a.triangle.traits & b.triangle.traits & SHEET != 0
    ):
        offer_features(query, start_a + u * s + normal * (0.5 * gap), normal, gap, 1, lean)


@kernel
def touch_corners(query: PairQuery, own: Facet, face: Facet, side: int) -> None:
    """Most corners are ruled out by their own two edges."""
    allowed = query.concave.descent.lean * query.concave.descent.lean
    for corner in range(3):
        if own.triangle.traits & CORNER << corner:
            u, v = (
                own.corners[(corner + 1) % 3] - own.corners[corner],
                own.corners[(corner + 2) % 3] - own.corners[corner],
            )
            rise_u, rise_v = dot(u, face.normal), dot(v, face.normal)
            rise_u, rise_v, most_u, most_v = (
                rise_u * abs(rise_u),
                rise_v * abs(rise_v),
                allowed * squared(u),
                allowed * squared(v),
            )
            if -rise_u <= most_u and -rise_v <= most_v:
                touch_face(query, own, corner, face, side, face.normal)
            if face.triangle.traits & SHEET and rise_u <= most_u and rise_v <= most_v:
                touch_face(query, own, corner, face, side, -face.normal)


@kernel
def touch_all_edges(query: PairQuery, a: Facet, b: Facet) -> None:
    lean = query.concave.descent.lean
    for side_a in range(3):
        if a.triangle.traits & EDGE << side_a:
            u = a.corners[(side_a + 1) % 3] - a.corners[side_a]
            inward_a = cross(a.normal, u)
            for side_b in range(3):
                if b.triangle.traits & EDGE << side_b:
                    v = b.corners[(side_b + 1) % 3] - b.corners[side_b]
                    both, least = cross(u, v), CROSSING * CROSSING * squared(u) * squared(v)
                    if squared(both) > least:
                        rise_a, rise_b = dot(both, inward_a), -dot(both, cross(b.normal, v))
                        allowed = lean * lean * squared(both)
                        rise_a, rise_b = rise_a * abs(rise_a), rise_b * abs(rise_b)
                        for sign in (1.0, -1.0):
                            if sign * rise_a <= allowed * squared(u) and sign * rise_b <= allowed * squared(v):
                                touch_edges(query, a, side_a, b, side_b, both * (sign / sqrt(squared(both))))


@entry
def touch_leaves(query: PairQuery) -> None:
    facets, leaves = query.concave.facets, query.concave.descent.leaves
    load_facets(query)
    for second in range(2, 2 + leaves[3]):
        b = facets[second]
        query.drift = b.drift
        for first in range(leaves[1] * (squared(b.normal) > 0.5)):
            touch_corners(query, facets[first], b, 1)
            touch_corners(query, b, facets[first], -1)
            touch_all_edges(query, facets[first], b)
    query.drift = ZERO
