"""A pair with a concave mesh that physics moves.

The mesh is first met as its hull, which is quick. Where the hull misses, so does the mesh, and where it touches only at
points of the true surface, its contact is the right one. Otherwise the trees of both shapes are searched.
"""

from ..geometry.records import MESH, PLANE
from ..kernel.layout import I32, Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    Z_AXIS,
    ZERO,
    Vec3,
    across,
    dot,
    into,
    length,
    squared,
)
from ..records.collision import PairQuery, Placed
from ..records.concave import Past
from ..tolerances import (
    DEEP_HULL,
    HULL_PASSES,
    MARGIN,
    MOST_CROSSINGS,
    SAME_NORMAL,
    TOUCH_DISTANCE,
)
from .convex import cap_of, kind_of
from .descent import axes_in
from .doubts import check_tangle
from .facets import known_depth, offer_features
from .patch import move_to
from .points import is_on_surface
from .rounding import round_off
from .slices import search_trees
from .tangles import list_crossings
from .thinning import thin_out


@kernel
def has_concave(query: PairQuery) -> bool:
    return query.a.geometry.is_concave or query.b.geometry.is_concave


@kernel
def is_scenery(shape: Placed) -> bool:
    return shape.geometry.kind == MESH and not shape.geometry.is_concave


@entry
def hull_is_true(query: PairQuery, past: Past, stack: Table[I32]) -> bool:
    """Whether the candidates of the hulls are shallow, and lie on the meshes. A broad face bridges a wheel's treads."""
    a, b = query.a, query.b
    if b.kind == PLANE:
        return True
    for candidate in query.candidates:
        if candidate.gap < -MARGIN * query.size - max(known_depth(query, candidate.normal, SAME_NORMAL), 0.0):
            past.hull_waits = HULL_PASSES * (candidate.gap < -DEEP_HULL * query.size)
            return False
    for candidate in query.candidates:
        move_to(query, candidate.time)
        for shape, side in ((a, 1.0), (b, -1.0)):
            point, facet = candidate.place - candidate.normal * (candidate.gap * (side > 0.0)), shape.geometry.facet
            aside = TOUCH_DISTANCE * query.size
            if facet > 0.0:
                axis, radius = cap_of(shape, shape.axes, candidate.normal * side)
                if radius == 0.0:
                    aside += 0.5 * facet * (candidate.breadth > 2.0 * facet)
                elif length(across(point - shape.inside, axis)) > radius - aside:
                    aside += shape.geometry.hull_error
            if shape.geometry.is_concave and not is_on_surface(shape, point, candidate.normal, aside, stack):
                past.hull_waits = (
                    HULL_PASSES // 2 * (a.geometry.is_concave and b.geometry.is_concave and candidate.gap < 0.0)
                )
                return False
    return True


@entry
def swap_sides(query: PairQuery) -> None:
    """A convex shape meets triangles as A."""
    query.spare_shape = query.a
    query.a = query.b
    query.b = query.spare_shape
    for manifold in query.previous:
        manifold.normal = -manifold.normal
    for candidate in query.candidates:
        candidate.place -= candidate.normal * candidate.gap
        candidate.arm += candidate.offset
        candidate.normal, candidate.offset, candidate.side = -candidate.normal, -candidate.offset, -candidate.side


@kernel
def drop_sheltered(query: PairQuery, shelter: Vec3) -> None:
    """Those that push another way than the surface that A keeps to, from no higher than that."""
    kept = 0
    for candidate in query.candidates:
        is_low = dot(candidate.place, shelter) > query.shelter_level - 2.0 * TOUCH_DISTANCE * query.size
        if not is_low or dot(candidate.normal, shelter) > SAME_NORMAL:
            query.candidates[kept] = candidate
            kept += 1
    query.candidates.count = kept


@entry
def touch_surfaces(query: PairQuery, past: Past, pushes: bool) -> None:
    """Replace the candidates of the hulls. Shapes that do not push each other are not eased apart either."""
    concave, shelter, start = query.concave, query.shelter, HUGE
    for candidate in query.candidates:
        start = min(start, candidate.time - query.lead)
    start = 0.0 if start == HUGE or is_scenery(query.b) else max(start, 0.0)
    concave.thickness = query.a.geometry.thickness + query.b.geometry.thickness
    concave.has_doubt, concave.is_exact, query.candidates.count, query.shelter = False, True, 0, ZERO
    is_swapped = query.b.geometry.kind != MESH
    if is_swapped:
        swap_sides(query)
    search_trees(query, past, start)
    if pushes and start == 0.0:
        check_tangle(query, past)
    elif not pushes and list_crossings(query, ZERO, 0.0, MOST_CROSSINGS):
        point = concave.crossings[0] if concave.crossings.count > 0 else query.a.center
        offer_features(query, point, concave.crossings[1] if concave.crossings.count > 0 else Z_AXIS, 0.0, 0, 0.0)
    query.b.kind = kind_of(query.b.geometry)
    if is_swapped:
        swap_sides(query)
    query.shelter = shelter
    if squared(shelter) > 0.0 and past.way_length == 0.0:
        drop_sheltered(query, shelter)
    if past.way_length == 0.0:
        round_off(query)
    thin_out(query)


@entry
def refine_hulls(query: PairQuery, past: Past, pushes: bool, stack: Table[I32]) -> None:
    """Given the candidates of the hulls, unless they wait, leave those of the true shapes."""
    if past.hull_waits > 0:
        past.hull_waits -= 1
        touch_surfaces(query, past, pushes)
    elif query.candidates.count == 0 and not is_scenery(query.b):
        past.way_length = 0.0
    elif query.candidates.count == 0 or past.way_length > 0.0 or not hull_is_true(query, past, stack):
        touch_surfaces(query, past, pushes)
    a, b = (query.a, query.b) if query.b.geometry.kind == MESH else (query.b, query.a)
    time = query.time
    move_to(query, 0.0)
    past.origin, past.axes, past.passes = into(b.axes, a.origin - b.origin), axes_in(b.axes, a.axes), past.passes + 1
    move_to(query, time)
