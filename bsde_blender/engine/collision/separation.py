"""The signed distance between two convex shapes, and the direction in which it is greatest.

GJK (Gilbert, Johnson and Keerthi, 1988) finds the point of the difference A − B that is nearest to a target. For
shapes that overlap, the target is put just outside A − B along the best direction so far, and moved as that improves.
So one method serves both cases, and an overlap is undone the way that it came about.
"""

from typing import Annotated

from ..geometry.records import BOX, CAPSULE, CYLINDER, HULL, PLANE, SPHERE, TRIANGLE
from ..kernel.layout import Array, Record
from ..kernel.primitives import local
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    TINY,
    Z_AXIS,
    Vec3,
    across,
    clamp,
    cross,
    dot,
    into,
    length,
    lower,
    reciprocal,
    squared,
    unit,
    upper,
)
from ..records.collision import PairQuery, Placed
from ..tolerances import (
    ADVANCE_ACCURACY,
    MARGIN,
    MAX_GJK_ITERATIONS,
    PRECISION,
    STAND_OFF,
    TOUCH_DISTANCE,
    TRAVEL_PRECISION,
    UNSEEN_OVERLAP,
)
from .convex import support


class Simplex(Record):
    count: int
    points: Annotated[Array[Vec3], 4]  # of A − B
    on_a: Annotated[Array[Vec3], 4]
    weights: Annotated[Array[float], 4]


@kernel
def nearest_on_triangle(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """The weights of the point nearest to zero."""
    normal = cross(b - a, c - a)
    weights = Vec3(dot(cross(b, c - b), normal), dot(cross(c, a - c), normal), dot(cross(a, b - a), normal))
    if min(weights.x, weights.y, weights.z) > 0.0 and squared(normal) > 1e-18 * squared(b - a) * squared(c - a):
        return weights / (weights.x + weights.y + weights.z)
    s = clamp(dot(a, a - b) / (squared(b - a) + TINY), 0.0, 1.0)
    t = clamp(dot(b, b - c) / (squared(c - b) + TINY), 0.0, 1.0)
    u = clamp(dot(c, c - a) / (squared(a - c) + TINY), 0.0, 1.0)
    on_ab, on_bc, on_ca = squared(a + (b - a) * s), squared(b + (c - b) * t), squared(c + (a - c) * u)
    if on_ab < on_bc and on_ab < on_ca:
        return Vec3(1.0 - s, s, 0.0)
    return Vec3(0.0, 1.0 - t, t) if on_bc < on_ca else Vec3(u, 0.0, 1.0 - u)


@kernel
def reduce(simplex: Simplex, target: Vec3) -> Vec3:
    """Keep only the points needed for the nearest one to the target, and return the way from there to the target."""
    points, weights, last = simplex.points, simplex.weights, simplex.count - 1
    newest = points[last] - target
    if last == 0:
        weights[0] = 1.0
        return -newest
    if last == 1:
        edge = points[0] - points[1]
        weights[0] = clamp(-dot(newest, edge) / (squared(edge) + TINY), 0.0, 1.0)
        weights[1] = 1.0 - weights[0]
        nearest = newest + edge * weights[0]
    else:
        # The target is outside, so of a tetrahedron only the faces at the newest point can be nearest.
        nearest, least = newest, HUGE
        for first in range(1 if last == 2 else 3):
            second = (first + 1) % 3
            a, b = points[first] - target, points[second] - target
            share = nearest_on_triangle(a, b, newest)
            point = a * share.x + b * share.y + newest * share.z
            if squared(point) < least:
                nearest, least = point, squared(point)
                weights[3 - first - second] = 0.0
                weights[first], weights[second], weights[last] = share.x, share.y, share.z
    simplex.count = 0
    for index in range(last + 1):
        if weights[index] > 0.0:
            kept = simplex.count
            points[kept], simplex.on_a[kept], weights[kept] = points[index], simplex.on_a[index], weights[index]
            simplex.count += 1
    return -nearest


@kernel
def extend(simplex: Simplex, query: PairQuery, direction: Vec3) -> float:
    """Find the next point, without counting it yet. Returns how far A reaches into B along the direction."""
    on_a = support(query.a, direction)
    simplex.on_a[simplex.count], simplex.points[simplex.count] = on_a, on_a - support(query.b, -direction)
    simplex.weights[simplex.count] = 0.0
    return dot(simplex.points[simplex.count], direction)


@kernel
def recall(simplex: Simplex, query: PairQuery) -> None:
    """Shapes that have hardly moved are then done in an iteration or two."""
    simplex.count = query.memory.count
    for index in range(simplex.count):
        simplex.on_a[index] = query.a.origin + query.a.axes @ query.memory.on_a[index]
        simplex.points[index] = simplex.on_a[index] - query.b.origin - query.b.axes @ query.memory.on_b[index]


@kernel
def remember(simplex: Simplex, query: PairQuery) -> None:
    query.memory.count = min(simplex.count, 3)
    for index in range(query.memory.count):
        query.memory.on_a[index] = into(query.a.axes, simplex.on_a[index] - query.a.origin)
        query.memory.on_b[index] = into(query.b.axes, simplex.on_a[index] - simplex.points[index] - query.b.origin)


@kernel
def margin(query: PairQuery, normal: Vec3) -> float:
    """The gap that counts as near, allowing for either body to fall on the other, be stopped, or be struck."""
    unforeseen = max(abs(dot(query.common_travel, normal)), query.stray) - (UNSEEN_OVERLAP - MARGIN) * query.size
    return max(MARGIN * query.size, unforeseen) + abs(dot(query.fall, normal))


@kernel
def closing_bound(query: PairQuery, normal: Vec3) -> float:
    return max(dot(query.a.velocity - query.b.velocity, normal) + query.a.swing + query.b.swing, 0.0)


@kernel
def gap_at_end(query: PairQuery, normal: Vec3, gap: float) -> float:
    """The least that can be left at the horizon of a gap along a normal."""
    return gap - closing_bound(query, normal) * (query.horizon - query.time)


@entry
def descend(query: PairQuery) -> None:
    """Improve on `query.normal`. Any direction will do that shows that the shapes stay apart."""
    simplex = local(Simplex)
    simplex.count = 0
    rounding = query.a.rounding + query.b.rounding
    tolerance = clamp(
        TRAVEL_PRECISION * query.speed * query.horizon, PRECISION * query.size, 0.05 * STAND_OFF * query.size
    )
    best = aim = query.normal
    least = extend(simplex, query, best)
    simplex.count, simplex.weights[0] = 1, 1.0
    stand_off = max(least + STAND_OFF * query.size, 0.0)
    remembers = query.has_memory and query.b.kind != TRIANGLE
    is_recalled = not remembers or query.memory.count == 0
    for _ in range(MAX_GJK_ITERATIONS):
        if gap_at_end(query, best, -least - rounding) > margin(query, best):
            break
        if not is_recalled:
            is_recalled = True
            recall(simplex, query)
        way = reduce(simplex, aim * stand_off)
        if squared(way) < tolerance * tolerance:
            break
        direction = unit(way)
        depth = extend(simplex, query, direction)
        if depth < least + 1e-3 * tolerance:
            best, least = direction, depth
        error, gap = depth - dot(aim * stand_off - way, direction), -least - rounding
        if (
            query.advancing
            and max(ADVANCE_ACCURACY * error, TOUCH_DISTANCE * query.size) < gap
            and gap_at_end(query, best, gap) <= 0.0
        ):
            break
        if error > tolerance:
            simplex.count += 1
        elif stand_off * length(cross(aim, best)) <= 10.0 * tolerance:
            break
        else:
            aim, stand_off = best, max(least + STAND_OFF * query.size, 0.0)
    witness = best * query.a.rounding
    for index in range(simplex.count):
        witness += simplex.on_a[index] * simplex.weights[index]
    if remembers and is_recalled:
        remember(simplex, query)
    query.normal, query.separation, query.witness = best, -least - rounding, witness


@kernel
def join_cores(query: PairQuery, on_a: Vec3, on_b: Vec3) -> bool:
    """Take two nearest points as the answer, unless the cores meet."""
    distance = length(on_b - on_a)
    if distance < STAND_OFF * query.size:
        return False
    query.normal, query.separation = (on_b - on_a) / distance, distance - query.a.rounding - query.b.rounding
    query.witness = on_a + query.normal * query.a.rounding
    return True


@kernel
def nearest_in_box(box: Placed, point: Vec3) -> Vec3:
    half = box.geometry.half
    return box.origin + box.axes @ lower(upper(into(box.axes, point - box.origin), -half), half)


@kernel
def separate_directly(query: PairQuery) -> bool:
    """The pairings that have a closed form."""
    a, b = query.a, query.b
    if b.kind == PLANE:
        query.normal = -b.axes.z
        query.witness = support(a, query.normal) + query.normal * a.rounding
        query.separation = dot(b.origin - query.witness, query.normal)
        return True
    if a.kind == SPHERE and b.kind == BOX:
        return join_cores(query, a.origin, nearest_in_box(b, a.origin))
    if a.kind == SPHERE and b.kind == TRIANGLE:
        center = into(b.axes, a.origin - b.origin)
        share = nearest_on_triangle(b.corners[0] - center, b.corners[1] - center, b.corners[2] - center)
        on_b = b.corners[0] * share.x + b.corners[1] * share.y + b.corners[2] * share.z
        return join_cores(query, a.origin, b.origin + b.axes @ on_b)
    if a.kind == BOX and b.kind == SPHERE:
        return join_cores(query, nearest_in_box(a, b.origin), b.origin)
    if a.rounding > 0.0 and b.rounding > 0.0:
        u, v, half_a, half_b = a.axes.z, b.axes.z, a.geometry.half.z, b.geometry.half.z
        offset, cosine = b.origin - a.origin, dot(a.axes.z, b.axes.z)
        s = (dot(offset, u) - cosine * dot(offset, v)) * reciprocal(1.0 - cosine * cosine - 1e-12)
        t = clamp(cosine * clamp(s, -half_a, half_a) - dot(offset, v), -half_b, half_b)
        s = clamp(dot(offset, u) + cosine * t, -half_a, half_a)
        return join_cores(query, a.origin + u * s, b.origin + v * t)
    return False


@kernel
def try_axis(query: PairQuery, axis: Vec3) -> None:
    for direction in (axis, -axis):
        gap = dot(support(query.b, -direction) - support(query.a, direction), direction)
        if gap - query.a.rounding - query.b.rounding > query.separation and squared(axis) > 0.5:
            query.normal, query.separation = direction, gap - query.a.rounding - query.b.rounding


@entry
def try_faces(query: PairQuery, shape: Placed) -> None:
    if shape.kind == HULL:
        for face in shape.geometry.faces:
            try_axis(query, shape.axes @ face.normal)
    else:
        is_round = shape.kind == CYLINDER or shape.kind == CAPSULE
        radial = unit(across(query.b.origin - query.a.origin, shape.axes.z))
        for axis in (shape.axes.z, shape.axes.y, radial if is_round else shape.axes.x):
            try_axis(query, axis)


@entry
def separate(query: PairQuery) -> None:
    """Set the query's normal, separation and witness. The normal holds a guess, or zero for shapes with no past."""
    if separate_directly(query):
        return
    has_past = squared(query.normal) > 0.5
    if not has_past:
        offset = query.b.origin - query.a.origin
        query.normal = unit(offset) if length(offset) > PRECISION * query.size else Z_AXIS
    descend(query)
    if not has_past and query.separation < -MARGIN * query.size:
        # Descent finds a near way out; for shapes that begin deep inside each other, look for the shortest.
        try_faces(query, query.a)
        try_faces(query, query.b)
        descend(query)
