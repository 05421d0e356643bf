"""Finds the points at which two convex shapes touch, or will within the probe's horizon."""

from ..geometry.records import PLANE
from ..kernel.layout import Table
from ..kernel.primitives import append, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, across, cross, dot, squared, unit
from ..tolerances import MARGIN, PRECISION, SLOW_TRAVEL, TOUCH_DISTANCE
from .convex import feature, place, signed, support
from .records import Probe
from .separation import closing_bound, gap_at_end, margin, separate

MAX_ADVANCES = 16
FACING = 0.3  # cosine; a face that is turned further from the normal is too steep to measure against
FLUSH = 0.9999  # cosine; a face this near to the normal lends its own, which is exact
PARALLEL = 0.98  # cosine; two lines that cross at a wider angle touch in one point


@kernel
def move_to(probe: Probe, time: float) -> None:
    if time != probe.time:
        probe.time = time
        place(probe.a, time)
        place(probe.b, time)


@entry
def approach(probe: Probe) -> bool:
    """Advance to the moment at which the shapes meet, by steps that cannot overshoot (Mirtich, 1996).

    False if they miss. A fast body thus gets its contact from where it will hit, and none from what it flies past.
    """
    is_slow = probe.speed * probe.horizon < SLOW_TRAVEL * probe.size
    for advances in range(MAX_ADVANCES + 1):
        probe.advancing = not is_slow and advances < MAX_ADVANCES
        separate(probe)
        left = gap_at_end(probe, probe.normal, probe.separation)
        if left > margin(probe, probe.normal):
            return False
        if not probe.advancing or left > 0.0 or probe.separation <= TOUCH_DISTANCE * probe.size:
            break
        way = probe.separation - 0.5 * TOUCH_DISTANCE * probe.size
        move_to(probe, probe.time + way / closing_bound(probe, probe.normal))
    return True


@kernel
def offer(probe: Probe, point: Vec3, gap: float) -> None:
    """Make a candidate of a point midway between the surfaces, if the gap there may close."""
    a, b = probe.a, probe.b
    closing = dot(
        a.velocity + cross(a.spin, point - a.center) - b.velocity - cross(b.spin, point - b.center), probe.normal
    )
    if gap - max(closing, 0.0) * (probe.horizon - probe.time) <= margin(probe, probe.normal) or gap <= probe.separation:
        found = push(probe.candidates)
        found.place, found.closing, found.drift = point + probe.normal * (0.5 * gap), closing, probe.drift
        found.normal, found.arm, found.offset = probe.normal, point - a.center, a.center - b.center
        found.separation, found.gap, found.time, found.taken = gap + closing * probe.time, gap, probe.time, False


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
def clip_to_prism(probe: Probe, incident: Table[Vec3], face: Table[Vec3]) -> Table[Vec3]:
    """What of `incident` lies over the face, seen along the normal."""
    spare = probe.polygons[2]
    if face.count == 0:
        return incident
    winding = signed(1.0, dot(cross(face[1] - face[0], face[2] - face[0]), probe.normal))
    before = face[face.count - 1]
    for corner in face:
        outward = cross(corner - before, probe.normal) * winding
        slack = PRECISION * probe.size * (abs(outward.x) + abs(outward.y) + abs(outward.z))
        clip(incident, spare, outward, dot(corner, outward) + slack)
        incident, spare, before = spare, incident, corner
    return incident


@kernel
def touch_lines(probe: Probe) -> float:
    """Two round sides that lie along each other touch at the ends of their overlap."""
    line_a, line_b, spare = probe.polygons[0], probe.polygons[1], probe.polygons[2]
    along, least = unit(line_b[1] - line_b[0]), HUGE
    if abs(dot(unit(line_a[1] - line_a[0]), along)) > PARALLEL:
        clip(line_a, spare, along, dot(line_b[1], along))
        clip(spare, line_a, -along, -dot(line_b[0], along))
        radii = probe.a.geometry.rolling_radius + probe.b.geometry.rolling_radius
        for point in line_a:
            way = across(line_b[0] - point, along)
            gap = dot(way, probe.normal) + squared(across(way, probe.normal)) / (2.0 * radii)
            gap = max(gap, probe.separation)
            offer(probe, point + probe.normal * (0.5 * gap), gap)
            least = min(least, gap)
    return least


@entry
def touch_features(probe: Probe, deepest_allowed: float) -> float:
    """Offer the corners of the patch in which the two facing features overlap. Returns the least gap among them."""
    a, b, on_a, on_b = probe.a, probe.b, probe.polygons[0], probe.polygons[1]
    flatness = TOUCH_DISTANCE * probe.size
    normal_a = feature(a, b, probe.normal, probe.witness, flatness, on_a)
    if on_a.count == 0:
        return HUGE
    normal_b = feature(b, a, -probe.normal, probe.witness + probe.normal * probe.separation, flatness, on_b)
    if b.kind == PLANE:
        normal_b = b.axes.z
    elif on_b.count == 0:
        return HUGE
    elif on_a.count == 2 and on_b.count == 2:
        return touch_lines(probe)
    # Measure against the face that lies more squarely; `side` is 1 if that is B's.
    if dot(normal_a, probe.normal) > PRECISION - dot(normal_b, probe.normal):
        face, incident, face_normal, side = on_a, on_b, normal_a, -1.0
    else:
        face, incident, face_normal, side = on_b, on_a, -normal_b, 1.0
    facing, least = dot(face_normal, probe.normal), HUGE
    if facing > FLUSH:
        probe.normal, facing = face_normal, 1.0
    if facing > FACING:
        on_face = face[0] if face.count > 0 else b.origin
        for point in clip_to_prism(probe, incident, face):
            gap = side * dot(on_face - point, face_normal) / facing
            if gap >= deepest_allowed:
                offer(probe, point + probe.normal * (0.5 * side * gap), gap)
                least = min(least, gap)
    return least


@kernel
def touch(probe: Probe) -> None:
    """Offer the points of contact of shapes whose separation has just been found."""
    slack = 0.25 * TOUCH_DISTANCE * probe.size
    first = probe.candidates.count
    least = touch_features(probe, probe.separation - MARGIN * probe.size)
    if least > probe.separation + slack or probe.candidates.count == first:
        offer(probe, probe.witness + probe.normal * (0.5 * probe.separation), probe.separation)


@kernel
def is_sheltered(probe: Probe) -> bool:
    """Whether B lies wholly behind the surface that A keeps to."""
    if squared(probe.shelter) == 0.0 or probe.b.kind == PLANE:
        return False
    nearest = dot(support(probe.b, -probe.shelter), probe.shelter) - probe.b.rounding
    return nearest > probe.shelter_level - TOUCH_DISTANCE * probe.size


@kernel
def touch_sheltered(probe: Probe) -> None:
    """Only a face of B that continues the sheltering surface can touch."""
    move_to(probe, probe.lead)
    probe.normal, probe.witness = probe.shelter, support(probe.a, probe.shelter)
    probe.separation = dot(support(probe.b, -probe.shelter) - probe.witness, probe.shelter)
    touch_features(probe, -MARGIN * probe.size)
