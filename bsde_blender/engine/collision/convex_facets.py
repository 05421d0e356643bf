"""A convex shape against one triangle of a mesh that physics moves, by the same rules as two meshes (see facets.py).

Scenery is met otherwise (triangles.py). That judges sides by the centre of the convex shape, which tells nothing when
this is a long rail and the triangle is a sliver of an axle.
"""

from ..geometry.records import HULL, NONE, SHEET, SPHERE, TRIANGLE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, across, cross, dot, into, unit
from ..records.collision import PairQuery
from ..records.concave import Facet
from ..tolerances import FACE_SLACK, FEW_FACES, MARGIN, SHARP, STRICT_LEAN, SUCCESSOR
from .convex import signed, support
from .facets import corner_lean, is_explained, known_depth, load_facets, offer_features
from .patch import approach, move_to, touch, touch_features
from .separation import gap_at_end, margin, try_axis, try_faces
from .triangles import lies_over


@entry
def guess_normal(query: PairQuery, facet: Facet) -> None:
    """The descent to the least overlap finds only a near one, so it starts from the best of the plain directions."""
    a, query.separation = query.a, -HUGE
    try_axis(query, facet.normal)
    if query.separation < 0.0 and a.kind != SPHERE:
        for manifold in query.previous:
            try_axis(query, manifold.normal)
        if a.kind == HULL and a.geometry.faces.count > FEW_FACES:
            try_axis(query, unit(facet.corners[0] + facet.corners[1] + facet.corners[2] - a.inside * 3.0))
        else:
            try_faces(query, a)


@kernel
def lean_of(query: PairQuery, facet: Facet, outward: Vec3) -> float:
    """How steeply the mesh goes on towards A from the triangle's nearest corner or edge."""
    corners, near = query.b.corners, FACE_SLACK * query.size
    local = into(query.b.axes, outward)
    top, count, last = max(dot(corners[0], local), dot(corners[1], local), dot(corners[2], local)), 0, 0
    for corner in range(3):
        rise = dot(corners[corner], local) - top
        if rise > -near:
            count, last = count + 1, last + corner
    if count == 3:
        return 0.0
    if count == 1:
        return corner_lean(query.b, facet.triangle.corners[last], outward, 1.0)
    side = (4 - last) % 3  # `last` is the sum of the two corners
    if facet.triangle.beyond[side] == NONE:
        return 0.0
    onward = query.b.geometry.vertices[facet.triangle.beyond[side]] - corners[side]
    return max(dot(unit(across(onward, unit(corners[(side + 1) % 3] - corners[side]))), local), 0.0)


@entry
def touch_inside(query: PairQuery, outward: Vec3) -> None:
    """A's deepest point against the face, if it comes down within that. `outward` is in the mesh's axes."""
    b, first = query.b, query.candidates.count
    up = unit(cross(b.corners[1] - b.corners[0], b.corners[2] - b.corners[0]))
    normal, on_plane = b.axes @ -outward, b.origin + b.axes @ b.corners[0]
    point = support(query.a, normal) + normal * query.a.rounding
    gap = dot(on_plane - point, normal)
    travel = (
        query.a.velocity - b.velocity + cross(query.a.spin, point - query.a.center) - cross(b.spin, point - b.center)
    ) * (query.horizon - query.time)
    spot = point + travel * (gap / dot(travel, normal)) if 0.0 < gap < dot(travel, normal) else point
    if lies_over(query, spot, up) and is_explained(query, point + normal * (0.5 * gap), normal, gap, False):
        query.normal, query.witness, query.separation = normal, point, min(gap, margin(query, normal))
        touch_features(query, gap - MARGIN * query.size)
        if query.candidates.count == first:
            offer_features(query, point + normal * (0.5 * gap), normal, gap, 1, 0.0)


@kernel
def touch_facet(query: PairQuery, facet: Facet) -> None:
    b, is_sheet = query.b, facet.triangle.traits & SHEET != 0
    move_to(query, query.lead)
    up = into(b.axes, facet.normal)
    guess_normal(query, facet)
    if gap_at_end(query, query.normal, query.separation) > margin(query, query.normal) or not approach(query):
        return
    normal, facing = query.normal, -dot(query.normal, b.axes @ up)
    # What has sunk in by over half is nearer to the wrong side.
    if query.separation < 0.0 and (
        known_depth(query, -normal, SUCCESSOR) > known_depth(query, normal, SUCCESSOR) if is_sheet else facing < -SHARP
    ):
        touch_inside(query, up * (-signed(1.0, facing) if is_sheet else 1.0))
        return
    if not is_sheet and facing < -query.concave.descent.lean:
        return
    lean, first = lean_of(query, facet, -normal), query.candidates.count
    if lean <= query.concave.descent.lean:
        touch(query)
        for index in range(first, query.candidates.count):
            query.candidates[index].lean = lean
    if lean > STRICT_LEAN:
        touch_inside(query, up * (signed(1.0, facing) if is_sheet else 1.0))


@entry
def touch_convex(query: PairQuery) -> None:
    """A against the triangles of the leaf that the descent has reached."""
    b = query.b
    move_to(query, query.lead)
    load_facets(query)
    for each in range(query.concave.descent.leaves[3]):
        facet, b.kind = query.concave.facets[2 + each], TRIANGLE
        for side in range(3):
            b.corners[side] = b.geometry.vertices[facet.triangle.corners[side]]
        touch_facet(query, facet)
