"""Finds the points at which two convex shapes touch, or will within the query's horizon."""

from ..geometry.records import PLANE
from ..kernel.layout import Table
from ..kernel.primitives import append, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, across, cross, dot, length, squared, unit
from ..records.collision import PairQuery
from ..tolerances import FACING, FLUSH, MARGIN, MAX_ADVANCES, PARALLEL, PRECISION, SLOW_TRAVEL, TOUCH_DISTANCE
from .convex import feature, place, signed, support
from .separation import closing_bound, gap_at_end, margin, separate


@kernel
def move_to(query: PairQuery, time: float) -> None:
    if time != query.time:
        query.time = time
        place(query.a, time)
        place(query.b, time)


@entry
def approach(query: PairQuery) -> bool:
    """Advance to the moment at which the shapes meet, by steps that cannot overshoot (Mirtich, 1996).

    False if they miss. A fast body thus gets its contact from where it will hit, and none from what it flies past.
    """
    is_slow = query.speed * query.horizon < (MARGIN if query.concave.is_exact else SLOW_TRAVEL) * query.size
    for advances in range(MAX_ADVANCES + 1):
        query.advancing = not is_slow and advances < MAX_ADVANCES
        separate(query)
        left = gap_at_end(query, query.normal, query.separation)
        if left > margin(query, query.normal):
            return False
        if not query.advancing or left > 0.0 or query.separation <= TOUCH_DISTANCE * query.size:
            break
        way = query.separation - 0.5 * TOUCH_DISTANCE * query.size
        move_to(query, query.time + way / closing_bound(query, query.normal))
    return True


@kernel
def offer(query: PairQuery, point: Vec3, gap: float) -> None:
    """Make a candidate of a point midway between the surfaces, if the gap there may close."""
    a, b = query.a, query.b
    closing = dot(
        a.velocity + cross(a.spin, point - a.center) - b.velocity - cross(b.spin, point - b.center), query.normal
    )
    if gap - max(closing, 0.0) * (query.horizon - query.time) <= margin(query, query.normal) or gap <= query.separation:
        found = push(query.candidates)
        found.place, found.closing, found.drift = point + query.normal * (0.5 * gap), closing, query.drift
        found.normal, found.arm, found.offset = query.normal, point - a.center, a.center - b.center
        found.breadth, found.lean = query.breadth, 0.0
        found.side = query.side if query.time == 0.0 else 0
        # A point that A has passed and is leaving was never an overlap, though its plane would make it one.
        back = query.time if closing > 0.0 else 0.0 if query.concave.is_exact else min(query.time, query.lead)
        found.separation, found.gap, found.time, found.taken = gap + closing * back, gap, query.time, False


@kernel
def clip(source: Table[Vec3], result: Table[Vec3], outward: Vec3, limit: float) -> None:
    """The part of a polygon or line where outward · x ≤ limit (Sutherland and Hodgman, 1974)."""
    result.count = 0
    if source.count == 0:
        return
    before = source[source.count - 1]
    excess_before = dot(before, outward) - limit
    for index in range(source.count):
        point = source[index]
        excess = dot(point, outward) - limit
        if (excess > 0.0) != (excess_before > 0.0) and (source.count > 2 or index == 1):
            append(result, before + (point - before) * (excess_before / (excess_before - excess)))
        if excess <= 0.0:
            append(result, point)
        before, excess_before = point, excess


@kernel
def clip_to_prism(query: PairQuery, incident: Table[Vec3], face: Table[Vec3]) -> Table[Vec3]:
    """What of `incident` lies over the face, seen along the normal."""
    spare = query.polygons[2]
    if face.count == 0:
        return incident
    winding = signed(1.0, dot(cross(face[1] - face[0], face[2] - face[0]), query.normal))
    before = face[face.count - 1]
    for corner in face:
        outward = cross(corner - before, query.normal) * winding
        slack = PRECISION * query.size * (abs(outward.x) + abs(outward.y) + abs(outward.z))
        clip(incident, spare, outward, dot(corner, outward) + slack)
        incident, spare, before = spare, incident, corner
    return incident


@kernel
def touch_lines(query: PairQuery) -> float:
    """Two round sides that lie along each other touch at the ends of their overlap."""
    line_a, line_b, spare = query.polygons[0], query.polygons[1], query.polygons[2]
    along, least = unit(line_b[1] - line_b[0]), HUGE
    if abs(dot(unit(line_a[1] - line_a[0]), along)) > PARALLEL:
        clip(line_a, spare, along, dot(line_b[1], along))
        clip(spare, line_a, -along, -dot(line_b[0], along))
        radii = query.a.geometry.rolling_radius + query.b.geometry.rolling_radius
        for point in line_a:
            way = across(line_b[0] - point, along)
            gap = dot(way, query.normal) + squared(across(way, query.normal)) / (2.0 * radii)
            gap = max(gap, query.separation)
            offer(query, point + query.normal * (0.5 * gap), gap)
            least = min(least, gap)
    return least


@kernel
def breadth_of(face: Table[Vec3]) -> float:
    """About its least width: twice its area over its perimeter. A plane has no corners."""
    area, perimeter = ZERO, 0.0
    for index in range(face.count):
        start, end = face[index] - face[0], face[(index + 1) % face.count] - face[0]
        area, perimeter = area + cross(start, end), perimeter + length(end - start)
    return length(area) / perimeter if perimeter > 0.0 else HUGE


@entry
def touch_features(query: PairQuery, deepest_allowed: float) -> float:
    """Offer the corners of the patch in which the two facing features overlap. Returns the least gap among them."""
    a, b, on_a, on_b = query.a, query.b, query.polygons[0], query.polygons[1]
    flatness = TOUCH_DISTANCE * query.size
    normal_a = feature(a, b, query.normal, query.witness, flatness, on_a)
    query.side, query.breadth = 1, 0.0
    if on_a.count == 0:
        return HUGE
    normal_b = feature(b, a, -query.normal, query.witness + query.normal * query.separation, flatness, on_b)
    if b.kind == PLANE:
        normal_b = b.axes.z
    elif on_b.count == 0:
        query.side = -1
        return HUGE
    elif on_a.count == 2 and on_b.count == 2:
        return touch_lines(query)
    # Measure against the face that lies more squarely; `side` is 1 if that is B's.
    if dot(normal_a, query.normal) > PRECISION - dot(normal_b, query.normal):
        face, incident, face_normal, side = on_a, on_b, normal_a, -1.0
    else:
        face, incident, face_normal, side = on_b, on_a, -normal_b, 1.0
    facing, least, query.side = dot(face_normal, query.normal), HUGE, int(side)
    query.breadth = breadth_of(face) if a.geometry.facet + b.geometry.facet > 0.0 else 0.0
    if facing > FLUSH:
        query.normal, facing = face_normal, 1.0
    if facing > FACING:
        on_face = face[0] if face.count > 0 else b.origin
        for point in clip_to_prism(query, incident, face):
            gap = side * dot(on_face - point, face_normal) / facing
            if gap >= deepest_allowed:
                offer(query, point + query.normal * (0.5 * side * gap), gap)
                least = min(least, gap)
    return least


@kernel
def touch(query: PairQuery) -> None:
    """Offer the points of contact of shapes whose separation has just been found."""
    slack = 0.25 * TOUCH_DISTANCE * query.size
    first = query.candidates.count
    least = touch_features(query, query.separation - MARGIN * query.size)
    if least > query.separation + slack or query.candidates.count == first:
        offer(query, query.witness + query.normal * (0.5 * query.separation), query.separation)


@kernel
def is_sheltered(query: PairQuery) -> bool:
    """Whether B lies wholly behind the surface that A keeps to."""
    if squared(query.shelter) == 0.0 or query.b.kind == PLANE:
        return False
    nearest = dot(support(query.b, -query.shelter), query.shelter) - query.b.rounding
    return nearest > query.shelter_level - TOUCH_DISTANCE * query.size


@kernel
def touch_sheltered(query: PairQuery) -> None:
    """Only a face of B that continues the sheltering surface can touch."""
    move_to(query, query.lead)
    query.normal, query.witness = query.shelter, support(query.a, query.shelter)
    query.separation = dot(support(query.b, -query.shelter) - query.witness, query.shelter)
    touch_features(query, -MARGIN * query.size)
