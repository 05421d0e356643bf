"""The convex hull of points (Quickhull: Barber, Dobkin and Huhdanpaa, 1996).

The points are snapped to an integer grid, so that every test of which side a point is on is exact.
"""

from typing import Annotated

from ..kernel.layout import I32, Array, Record, Table
from ..kernel.primitives import append, pop, push, resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, cross, dot, length, squared, unit
from .records import NONE, Face

GRID = 2**20  # cells along each axis: six times a tetrahedron's volume then fits an int64
MAX_VERTICES = 512
HULL_ERROR = 0.007  # of the radius of a sphere that has so many
DETAIL = 1e-5  # bumps below this share of the hull's diameter are left out, and faces this flat are one


class Facet(Record):
    corners: Annotated[Array[I32], 3]
    normal: Vec3
    area: float
    alive: bool


class Outsider(Record):
    point: I32
    facet: I32  # one that it lies above
    height: float


class HullBuilder(Record):
    cells: Table[Vec3]  # whole numbers
    points: Table[Vec3]  # the same in metres
    tolerance: float
    facets: Table[Facet]
    outsiders: Table[Outsider]
    visible: Table[I32]
    corners: Table[I32]  # the points on the hull
    faces: Table[Face]
    outline: Table[I32]


@kernel
def is_above(hull: HullBuilder, facet: Facet, point: int) -> bool:
    origin = hull.cells[facet.corners[0]]
    normal = cross(hull.cells[facet.corners[1]] - origin, hull.cells[facet.corners[2]] - origin)
    offset = hull.cells[point] - origin
    return int(normal.x) * int(offset.x) + int(normal.y) * int(offset.y) + int(normal.z) * int(offset.z) > 0


@kernel
def add_facet(hull: HullBuilder, a: int, b: int, c: int) -> None:
    facet = push(hull.facets)
    facet.corners[0], facet.corners[1], facet.corners[2] = a, b, c
    normal = cross(hull.points[b] - hull.points[a], hull.points[c] - hull.points[a])
    facet.normal, facet.area, facet.alive = unit(normal), length(normal), True


@kernel
def farthest(hull: HullBuilder, origin: Vec3, line: Vec3, normal: Vec3) -> int:
    """The point farthest from a plane, or from a line if `normal` is zero, or else from `origin`."""
    best, best_distance = 0, -1.0
    for index in range(hull.cells.count):
        offset = hull.cells[index] - origin
        if squared(normal) > 0.0:
            distance = abs(dot(offset, normal))
        else:
            distance = squared(cross(offset, line) if squared(line) > 0.0 else offset)
        if distance > best_distance:
            best, best_distance = index, distance
    return best


@kernel
def begin_with_tetrahedron(hull: HullBuilder) -> None:
    nothing = Vec3(0.0, 0.0, 0.0)
    a = farthest(hull, hull.cells[0], nothing, nothing)
    origin = hull.cells[a]
    b = farthest(hull, origin, nothing, nothing)
    c = farthest(hull, origin, hull.cells[b] - origin, nothing)
    d = farthest(hull, origin, nothing, cross(hull.cells[b] - origin, hull.cells[c] - origin))
    add_facet(hull, a, b, c)
    if is_above(hull, hull.facets[0], d):
        b, c = c, b
    hull.facets.count = 0
    for first, second, third in ((a, b, c), (b, a, d), (c, b, d), (a, c, d)):
        add_facet(hull, first, second, third)
    for corner in (a, b, c, d):
        append(hull.corners, corner)


@kernel
def sort_outsiders(hull: HullBuilder, first_new: int) -> int:
    """Hand the points of lost facets to the new ones, drop those now inside, and return the highest of all."""
    highest, height, index = NONE, hull.tolerance, 0
    while index < hull.outsiders.count:
        outsider = hull.outsiders[index]
        if outsider.facet == NONE or not hull.facets[outsider.facet].alive:
            outsider.facet, outsider.height = NONE, -HUGE
            for candidate in range(first_new, hull.facets.count):
                facet = hull.facets[candidate]
                above = dot(hull.points[outsider.point] - hull.points[facet.corners[0]], facet.normal)
                if above > outsider.height and is_above(hull, facet, outsider.point):
                    outsider.facet, outsider.height = candidate, above
        if outsider.facet == NONE:
            hull.outsiders[index] = hull.outsiders[hull.outsiders.count - 1]
            pop(hull.outsiders)
            continue
        if outsider.height > height:
            highest, height = outsider.point, outsider.height
        index += 1
    return highest


@kernel
def is_visible_edge(hull: HullBuilder, start: int, end: int) -> bool:
    for index in hull.visible:
        corners = hull.facets[index].corners
        for side in range(3):
            if corners[side] == start and corners[(side + 1) % 3] == end:
                return True
    return False


@kernel
def add_corner(hull: HullBuilder, point: int) -> None:
    """Replace the facets that the point sees with a cone from their horizon."""
    append(hull.corners, point)
    hull.visible.count = 0
    for index in range(hull.facets.count):
        facet = hull.facets[index]
        if facet.alive and is_above(hull, facet, point):
            facet.alive = False
            append(hull.visible, index)
    for index in hull.visible:
        for side in range(3):
            start, end = hull.facets[index].corners[side], hull.facets[index].corners[(side + 1) % 3]
            if not is_visible_edge(hull, end, start):
                add_facet(hull, start, end, point)


@kernel
def wrap_outline(hull: HullBuilder, face: Face) -> None:
    """Gift-wrap the corners that lie in a face's plane, starting from the one farthest from their first."""
    flat = hull.visible
    flat.count = 0
    for corner in hull.corners:
        if dot(hull.points[corner], face.normal) - face.offset > -hull.tolerance:
            append(flat, corner)
    start, origin = flat[0], hull.points[flat[0]]
    for corner in flat:
        if squared(hull.points[corner] - origin) > squared(hull.points[start] - origin):
            start = corner
    face.first, face.count, current = hull.outline.count, 0, start
    while face.count < flat.count and (face.count == 0 or current != start):
        append(hull.outline, current)
        face.count += 1
        here, following = hull.points[current], current
        for corner in flat:
            edge, other = hull.points[following] - here, hull.points[corner] - here
            turn, in_line = dot(cross(edge, other), face.normal), 1e-9 * (squared(edge) + squared(other))
            if turn < -in_line or (turn <= in_line and squared(other) > squared(edge)):
                following = corner
        current = following


@kernel
def merge_facets(hull: HullBuilder) -> None:
    """One face for each plane, taken from the largest facet in it."""
    while True:
        largest, area = NONE, 0.0
        for index in range(hull.facets.count):
            if hull.facets[index].area > area:
                largest, area = index, hull.facets[index].area
        if largest == NONE:
            return
        face = push(hull.faces)
        face.normal = hull.facets[largest].normal
        face.offset = dot(face.normal, hull.points[hull.facets[largest].corners[0]])
        for facet in hull.facets:
            depth = 0.0
            for corner in facet.corners:
                depth = max(depth, face.offset - dot(hull.points[corner], face.normal))
            if depth < hull.tolerance:
                facet.area = 0.0
        wrap_outline(hull, face)


@entry
def build_hull(hull: HullBuilder) -> None:
    """The points must span a volume."""
    begin_with_tetrahedron(hull)
    resize(hull.outsiders, hull.points.count)
    for index in range(hull.points.count):
        hull.outsiders[index].point, hull.outsiders[index].facet = index, NONE
    point = sort_outsiders(hull, 0)
    while point != NONE and hull.corners.count < MAX_VERTICES:
        first_new = hull.facets.count
        add_corner(hull, point)
        point = sort_outsiders(hull, first_new)
    kept = 0
    for facet in hull.facets:
        if facet.alive:
            hull.facets[kept] = facet
            kept += 1
    hull.facets.count = kept
    merge_facets(hull)
