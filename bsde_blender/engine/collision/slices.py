"""Searches the trees of a pair with a concave mesh, in slices of time that are short enough to count as straight."""

from ..geometry.records import MESH
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Mat3,
    clamp,
    cross,
    into,
    length,
)
from ..records.collision import PairQuery
from ..records.concave import Past
from ..tolerances import (
    DEEPEST_FEATURE,
    FACING_LEAN,
    LEAST_DEFLECTION,
    MARGIN,
    MOST_SLICES,
    SAFE_TRAVEL,
    SAFE_TURN,
    UNSEARCHED,
)
from .convex_facets import touch_convex
from .descent import axes_from, begin_descent, next_leaves
from .facets import known_depth, touch_leaves
from .patch import move_to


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
    padding = MARGIN * query.size + clamp(known_depth(query, ZERO, -1.0), 0.0, DEEPEST_FEATURE * query.size) * (
        past.way_length == 0.0
    )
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
