"""A convex shape against the world: where it first touches on a straight path, and what it overlaps.

The distance between two convex shapes is a convex function of the way travelled. So its tangent reaches zero no later
than it does, and moving on to there never passes the first touch (conservative advancement; van den Bergen, 2004).
"""

from ..geometry.records import MESH, NONE, PLANE, TRIANGLE, Geometry
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, local, pop, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    Z_AXIS,
    ZERO,
    Mat3,
    Vec3,
    axes_of,
    compose,
    cross,
    dot,
    into,
    length,
    rotate,
    splat,
    squared,
    unit,
)
from ..records.collision import PairQuery
from ..records.queries import Cast, QueryTree, Target
from ..tolerances import MAX_GJK_ITERATIONS, MAX_SWEEP_ADVANCES, PRECISION
from .convex import support
from .query_tree import box_around, entry_distance, push_children, slopes_of
from .rays import note_hit, vertex_of
from .separation import Simplex, extend, reduce


@kernel
def holds_zero(simplex: Simplex) -> bool:
    """Whether zero is inside a tetrahedron: the four that it makes with the faces then have volumes of one sign."""
    a, b, c, d = simplex.points[0], simplex.points[1], simplex.points[2], simplex.points[3]
    w, x, y, z = dot(b, cross(c, d)), -dot(a, cross(c, d)), dot(a, cross(b, d)), -dot(a, cross(b, c))
    return min(w, x, y, z) > 0.0 or max(w, x, y, z) < 0.0


@entry
def measure_gap(pair: PairQuery) -> float:
    """A lower bound on the distance, exact to the precision, by GJK. Where the cores meet, the normal stays."""
    a, b = pair.a, pair.b
    if b.kind == PLANE:
        pair.normal = -b.axes.z
        pair.witness = support(a, pair.normal) + pair.normal * a.rounding
        return dot(b.origin - pair.witness, pair.normal)
    simplex, tolerance = local(Simplex), 0.25 * PRECISION * pair.size
    simplex.count = 0
    apart = -extend(simplex, pair, pair.normal)
    for _ in range(MAX_GJK_ITERATIONS):
        simplex.count += 1
        if simplex.count == 4 and holds_zero(simplex):
            return -a.rounding - b.rounding
        way = reduce(simplex, ZERO)
        if squared(way) < tolerance * tolerance:
            break
        gap = -extend(simplex, pair, unit(way))
        if gap > apart:
            apart, pair.normal = gap, unit(way)
        if length(way) - apart < tolerance:
            break
    pair.witness = pair.normal * a.rounding
    for index in range(min(simplex.count, 3)):
        pair.witness += simplex.on_a[index] * simplex.weights[index]
    return max(apart, 0.0) - a.rounding - b.rounding


@kernel
def advance(pair: PairQuery, cast: Cast, start: Vec3, target: Target) -> None:
    distance, offset = 0.0, pair.b.origin - start
    pair.normal = unit(offset) if squared(offset) > 0.0 else Z_AXIS
    normal = -cast.direction
    for _ in range(MAX_SWEEP_ADVANCES):
        pair.a.origin = start + cast.direction * distance
        gap = measure_gap(pair)
        if gap <= PRECISION * pair.size:
            break
        closing = dot(cast.direction, pair.normal)
        if gap > closing * (cast.distance - distance):
            return
        # Short of touching, where the direction between two shapes is still well defined.
        distance, normal = distance + (gap - 0.5 * PRECISION * pair.size) / closing, -pair.normal
    before = cast.solid, cast.distance
    note_hit(cast, target, distance, -pair.normal if distance > 0.0 and pair.a.rounding > 0.0 else normal)
    if cast.solid != before[0] or cast.distance != before[1]:
        cast.point = pair.witness if distance > 0.0 else start


@kernel
def sweep_at(pair: PairQuery, cast: Cast, start: Vec3, target: Target, stack: Table[I32]) -> None:
    b, shape = pair.b, target.geometry
    b.geometry, b.kind, b.rounding, b.origin, b.axes = shape, shape.kind, shape.rounding, target.origin, target.axes
    own = pair.a.geometry
    pair.size = min(own.reach + own.rounding, shape.reach + shape.rounding)
    if shape.kind != MESH:
        advance(pair, cast, start, target)
        return
    axes = Mat3(into(b.axes, pair.a.axes.x), into(b.axes, pair.a.axes.y), into(b.axes, pair.a.axes.z))
    half = box_around(axes, own.half) + splat(own.rounding + PRECISION * pair.size)
    center, direction = into(b.axes, start - b.origin), into(b.axes, cast.direction)
    b.kind, slopes, floor = TRIANGLE, slopes_of(direction), stack.count
    append(stack, 0)
    while stack.count > floor:
        node = shape.nodes[pop(stack)]
        if entry_distance(node, center, slopes, half) <= cast.distance and not (
            cast.solid == target.body and cast.distance == 0.0
        ):
            if node.count == 0:
                push_children(shape.nodes, node.first, direction, stack)
            for index in range(node.first, node.first + node.count):
                for side in range(3):
                    b.corners[side] = vertex_of(target, shape.triangles[index].corners[side])
                advance(pair, cast, start, target)


@kernel
def visit(tree: QueryTree, cast: Cast, start: Vec3, target: Target, layers: int, listed_as: int) -> None:
    if target.layers & layers != 0 and target.body != cast.ignored:
        sweep_at(tree.pair, cast, start, target, tree.stack)
        if listed_as != NONE and cast.solid != NONE:
            found = push(tree.found)
            found.query, found.solid, cast.solid = listed_as, cast.solid, NONE


@entry
def cast_shapes(tree: QueryTree, shape: Geometry, casts: Table[Cast], layers: int, lists_all: bool) -> None:
    """An overlap test is a cast of no length that `lists_all` it meets."""
    a, tree.found.count = tree.pair.a, 0
    a.geometry, a.kind, a.rounding = shape, shape.kind, shape.rounding
    for number in range(casts.count):
        cast, listed_as = casts[number], number if lists_all else NONE
        start, a.axes = (
            cast.start + rotate(cast.rotation, shape.center),
            axes_of(compose(cast.rotation, shape.rotation)),
        )
        half = box_around(a.axes, shape.half) + splat(shape.rounding + PRECISION * (shape.reach + shape.rounding))
        slopes = slopes_of(cast.direction)
        for plane in tree.planes:
            visit(tree, cast, start, tree.targets[plane], layers, listed_as)
        if tree.nodes.count > 0:
            append(tree.stack, 0)
        while tree.stack.count > 0:
            node = tree.nodes[pop(tree.stack)]
            if entry_distance(node, start, slopes, half) <= cast.distance:
                if node.count == 0:
                    push_children(tree.nodes, node.first, cast.direction, tree.stack)
                for place in range(node.first, node.first + node.count):
                    visit(tree, cast, start, tree.targets[tree.order[place]], layers, listed_as)
