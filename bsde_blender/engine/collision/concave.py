"""A pair with a concave mesh that physics moves.

The mesh is first met as its hull, which is quick. Where the hull misses, so does the mesh, and where it touches only at
points of the true surface, its contact is the right one. Otherwise the trees of both shapes are searched.
"""

from ..geometry.records import MESH, PLANE
from ..kernel.layout import I32, Table
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Mat3,
    Vec3,
    across,
    clamp,
    cross,
    dot,
    into,
    length,
    squared,
)
from ..records.collision import PairQuery, Placed
from ..records.concave import Past
from ..tolerances import (
    DEEP_HULL,
    DEEPEST_FEATURE,
    FACING_LEAN,
    HULL_PASSES,
    KNOWN_NORMAL,
    LEAST_DEFLECTION,
    MARGIN,
    MOST_CROSSINGS,
    MOST_SLICES,
    PRECISION,
    SAFE_TRAVEL,
    SAFE_TURN,
    SAME_NORMAL,
    TANGLE_PASSES,
    TOUCH_DISTANCE,
    UNSEARCHED,
)
from .convex import cap_of, kind_of
from .convex_facets import touch_convex
from .descent import axes_from, axes_in, begin_descent, next_leaves
from .facets import known_depth, offer_features, touch_leaves
from .patch import move_to
from .points import is_on_surface
from .rounding import round_off
from .tangles import list_crossings, untangle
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
                past.hull_waits = HULL_PASSES // 2 * (a.geometry.is_concave and b.geometry.is_concave and candidate.gap < 0.0)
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
def find_flow(query: PairQuery, past: Past, looks_back: bool) -> None:
    a, b, flow = query.a, query.b, query.concave.flow
    flow.velocity = a.velocity + cross(a.spin, a.origin - a.center) - b.velocity - cross(b.spin, a.origin - b.center)
    flow.spin, flow.shift, flow.strain = a.spin - b.spin, ZERO, Mat3(ZERO, ZERO, ZERO)
    if looks_back:
        was = axes_from(b.axes, past.axes)
        x, y, z = was @ into(a.axes, X_AXIS), was @ into(a.axes, Y_AXIS), was @ into(a.axes, Z_AXIS)
        flow.shift, flow.strain = a.origin - b.origin - b.axes @ past.origin, Mat3(X_AXIS - x, Y_AXIS - y, Z_AXIS - z)


@entry
def search_slice(query: PairQuery, past: Past, span: float) -> None:
    """From the query's time on, as if every point went straight."""
    concave, b, walk, looks_back = query.concave, query.b, query.concave.descent, past.passes > 0
    find_flow(query, past, looks_back)
    turn = length(concave.flow.spin) * span
    flow, reach = concave.flow, min(query.a.geometry.reach, b.geometry.reach)
    near = ZERO if query.a.geometry.reach <= b.geometry.reach else b.origin - query.a.origin
    come = length(flow.shift + flow.strain @ near) + reach * length(flow.strain.x + flow.strain.y + flow.strain.z)
    if come > 2.0 * SAFE_TRAVEL * query.size:  # The last pass was long ago, and found them far apart.
        share = 2.0 * SAFE_TRAVEL * query.size / come
        flow.shift, flow.strain = (
            flow.shift * share,
            Mat3(flow.strain.x * share, flow.strain.y * share, flow.strain.z * share),
        )
    walk.most_shift = min(2.0 * come, 2.0 * SAFE_TRAVEL * query.size)
    slack = 0.5 * MARGIN * query.size + 0.3 * min(come, query.size) if looks_back else MARGIN * query.size
    concave.slack = min(slack, 0.5 * concave.thickness)
    padding = MARGIN * query.size + clamp(known_depth(query, ZERO, -1.0), 0.0, DEEPEST_FEATURE * query.size) * (past.way_length == 0.0)
    begin_descent(query, max(span, 1.0 / HUGE), padding, min(FACING_LEAN + 0.5 * turn, SAFE_TURN))
    while next_leaves(query):
        if query.a.geometry.kind == MESH:
            touch_leaves(query)
        else:
            touch_convex(query)


@kernel
def search_trees(query: PairQuery, past: Past, start: float) -> None:
    """Slice by slice, as far as the first with a contact. The round that meets that ends with the slice."""
    horizon, turning = query.horizon, length(query.a.spin) + length(query.b.spin)
    rate = max(query.speed * LEAST_DEFLECTION / (SAFE_TRAVEL * query.size), turning / SAFE_TURN, 1.0 / HUGE)
    # A round is seldom as long as the horizon allows. If it is, what little was not searched is found in looking back.
    unsearched = UNSEARCHED * query.size / (query.speed + 1.0 / HUGE) * (query.a.geometry.kind == MESH)
    stop = max(min(horizon, query.likely_span), horizon - unsearched, start)
    span = min(max(1.0 / rate, horizon / MOST_SLICES), max(stop, 1.0 / HUGE))
    query.candidates.count, query.lead, fall = 0, start, query.fall
    query.fall *= (span / horizon) ** 2 if span < horizon else 1.0
    while True:
        # A convex shape is moved on to where it hits, and its round ends a slice after that. It is also traced past
        # the horizon, since a near miss there would leave a plane in the way that gravity could still bring it to.
        end, first = min(query.lead + span, stop), HUGE
        query.horizon = end if query.a.geometry.kind == MESH else end + min(span, horizon)
        move_to(query, query.lead)
        search_slice(query, past, query.horizon - query.lead)
        for candidate in query.candidates:
            first = min(first, candidate.time)
        if first <= end or end >= stop:
            break
        query.candidates.count, query.lead = 0, end
    query.horizon, query.lead, query.fall = horizon, 0.0, fall
    move_to(query, 0.0)


@kernel
def has_lost_support(query: PairQuery) -> bool:
    """Whether a contact that was pressed in has nothing to follow it."""
    for manifold in query.previous:
        is_pressed = False
        for index in range(manifold.count):
            is_pressed |= manifold.points[index].separation < -0.5 * TOUCH_DISTANCE * query.size
        for candidate in query.candidates:
            is_pressed &= dot(candidate.normal, manifold.normal) < KNOWN_NORMAL
        if is_pressed:
            return True
    return False


@kernel
def has_crossed(query: PairQuery) -> bool:
    """Now, or on the way here: a thin wall can pass right through another."""
    depth = PRECISION * query.size
    return list_crossings(query, ZERO, depth, 1) or list_crossings(query, query.concave.way_back, depth, 1)


@kernel
def check_tangle(query: PairQuery, past: Past) -> None:
    """Contacts that came unannounced may be the far side of a wall, and a deep overlap may have no contacts at all."""
    concave, deepest, has_facets = query.concave, 0.0, query.a.geometry.kind == MESH
    depth = min(MARGIN * query.size, 0.5 * concave.thickness)
    for candidate in query.candidates:
        deepest = max(deepest, -candidate.gap)
    if concave.has_doubt and not has_crossed(query):
        drop_deeper_than(query, concave.slack)
    elif past.passes == 0 or past.way_length > 0.0:
        if list_crossings(query, ZERO, depth * (1.0 if past.passes == 0 else 0.5), 1):
            untangle(query, past, depth * 0.5)
        else:
            past.way_length = 0.0
    elif has_facets and has_lost_support(query):
        if list_crossings(query, ZERO, TOUCH_DISTANCE * query.size + deepest, 1):
            untangle(query, past, TOUCH_DISTANCE * query.size)
    elif past.passes % TANGLE_PASSES == 0 and (has_facets or deepest > 0.5 * SAFE_TRAVEL * query.size):
        explained = min(deepest, 0.25 * SAFE_TRAVEL * query.size)
        if list_crossings(query, ZERO, depth + 2.0 * explained, 1):
            untangle(query, past, depth * 0.5)


@kernel
def drop_deeper_than(query: PairQuery, depth: float) -> None:
    kept = 0
    for candidate in query.candidates:
        if candidate.gap >= -depth:
            query.candidates[kept] = candidate
            kept += 1
    query.candidates.count = kept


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
