"""Convex shapes in the world: where they are at a moment, their farthest point in a direction, and their faces."""

from ..geometry.compass import sector_of
from ..geometry.records import BOX, CAPSULE, CYLINDER, HULL, SPHERE, TRIANGLE, Forms
from ..kernel.layout import LANES, Table
from ..kernel.primitives import append, in_lane
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Quat,
    Vec3,
    absolute,
    axes_of,
    compose,
    cross,
    dot,
    into,
    length,
    normalized,
    rotate,
    select,
    sqrt,
    squared,
    turned,
    unit,
)
from ..records.collision import Placed
from ..tolerances import FLANK_COSINE, PRECISION

CAP_CORNERS = 12  # of the polygon that stands for a cylinder's cap; one of them is always at the lowest point
CAP_COSINE, CAP_SINE = 0.75**0.5, 0.5
DIAGONAL = 0.5**0.5


@kernel
def spun(rotation: Quat, turn: Vec3) -> Quat:
    """The rotation after a turn of any size, by doubling a small one."""
    doublings = 0
    while squared(turn) > 0.25 and doublings < 64:
        turn, doublings = turn * 0.5, doublings + 1
    part = turned(Quat(0.0, 0.0, 0.0, 1.0), turn)
    for _ in range(doublings):
        part = normalized(compose(part, part))
    return normalized(compose(part, rotation))


@entry
def place(shape: Placed, time: float) -> None:
    """Move the shape to where steady motion brings it."""
    rotation = shape.start_rotation
    if time > 0.0 and shape.swing > 0.0:
        rotation = spun(rotation, shape.spin * time)
    shape.center = shape.start + shape.velocity * time
    shape.origin = shape.center + rotate(rotation, shape.offset)
    shape.axes = axes_of(compose(rotation, shape.geometry.rotation))
    shape.inside = shape.origin + shape.axes @ shape.geometry.inside if shape.kind == HULL else shape.origin


@formula
def signed(size: float, sign: float) -> float:
    return select(sign < 0.0, -size, size)


@kernel
def largest_form(forms: Table[Forms], start: int, stop: int, x: Vec3, weight: float) -> int:
    """The index of the form that maximises slope · x − offset · weight."""
    best, index = dot(forms[start].slope, x) - forms[start].offset * weight, forms[start].index
    for row in range(start + 1, stop):
        value = dot(forms[row].slope, x) - forms[row].offset * weight
        index, best = select(value > best, forms[row].index, index), select(value > best, value, best)
    top, top_index = in_lane(best, 0), in_lane(index, 0)
    for each in range(1, LANES):
        value_there, index_there = in_lane(best, each), in_lane(index, each)
        wins = (value_there > top) | ((value_there == top) & (index_there < top_index))
        top, top_index = select(wins, value_there, top), select(wins, index_there, top_index)
    return int(top_index)


@kernel
def support(shape: Placed, direction: Vec3) -> Vec3:
    """The point of the core that lies farthest along a unit direction."""
    if shape.kind == SPHERE:
        return shape.origin
    d, geometry = into(shape.axes, direction), shape.geometry
    if shape.kind == HULL:
        start, stop = 0, geometry.vertex_forms.count
        if geometry.sectors.count > 2:
            start, stop = geometry.sectors[sector_of(d)], geometry.sectors[sector_of(d) + 1]
        point = geometry.vertices[largest_form(geometry.vertex_forms, start, stop, d, 0.0)]
    elif shape.kind == TRIANGLE:
        point = select(dot(shape.corners[1], d) > dot(shape.corners[0], d), shape.corners[1], shape.corners[0])
        point = select(dot(shape.corners[2], d) > dot(point, d), shape.corners[2], point)
    elif shape.kind == CYLINDER:
        point = unit(Vec3(d.x, d.y, 0.0)) * geometry.half.x + Z_AXIS * signed(geometry.half.z, d.z)
    else:
        point = Vec3(signed(geometry.half.x, d.x), signed(geometry.half.y, d.y), signed(geometry.half.z, d.z))
    return shape.origin + shape.axes @ point


@kernel
def box_face(shape: Placed, d: Vec3, polygon: Table[Vec3]) -> Vec3:
    half, lean = shape.geometry.half, absolute(d)
    if lean.x > lean.y and lean.x > lean.z:
        normal, depth, u, v = X_AXIS * signed(1.0, d.x), half.x, Y_AXIS * half.y, Z_AXIS * half.z
    elif lean.y > lean.z:
        normal, depth, u, v = Y_AXIS * signed(1.0, d.y), half.y, Z_AXIS * half.z, X_AXIS * half.x
    else:
        normal, depth, u, v = Z_AXIS * signed(1.0, d.z), half.z, X_AXIS * half.x, Y_AXIS * half.y
    for corner in (u + v, v - u, -u - v, u - v):
        append(polygon, normal * depth + corner)
    return normal


@kernel
def cylinder_feature(shape: Placed, d: Vec3, other: Vec3, flatness: float, polygon: Table[Vec3]) -> Vec3:
    radius, end = shape.geometry.half.x, Z_AXIS * signed(shape.geometry.half.z, d.z)
    lean = Vec3(d.x, d.y, 0.0)
    if abs(d.z) < DIAGONAL:
        append(polygon, unit(lean) * radius + end)
        append(polygon, unit(lean) * radius - end)
        return ZERO
    # A cap that lies flat has a corner towards the other body, where the load would tip it, and ignores its tilt.
    drop, aside = length(lean) * radius, Vec3(other.x, other.y, 0.0)
    if drop < 2.0 * flatness:
        lean, drop = aside if length(aside) > 0.1 * radius else X_AXIS, 0.0
    lowest = spoke = unit(lean) * radius
    # On a tilted cap the lowest point runs round the rim faster than steps can follow. Two corners close beside it
    # catch the rocking.
    cosine = 1.0 - flatness / max(drop, flatness)
    aside = cross(Z_AXIS, lowest) * sqrt(1.0 - cosine * cosine)
    for corner in range(CAP_CORNERS):
        append(polygon, end + spoke)
        if cosine > FLANK_COSINE and (corner == 0 or corner == CAP_CORNERS - 1):
            append(polygon, end + lowest * cosine + (aside if corner == 0 else -aside))
        spoke = spoke * CAP_COSINE + cross(Z_AXIS, spoke) * CAP_SINE
    return unit(end)


@entry
def feature(shape: Placed, other: Placed, direction: Vec3, near: Vec3, flatness: float, polygon: Table[Vec3]) -> Vec3:
    """Fill `polygon` with the face, or the straight line, of the surface at `near` that looks along `direction`.

    Returns the face's normal, or zero for a line. A sphere has neither. Heights within `flatness` count as level.
    """
    polygon.count = 0
    d, geometry, normal = into(shape.axes, direction), shape.geometry, ZERO
    if shape.kind == BOX:
        normal = box_face(shape, d, polygon)
    elif shape.kind == HULL:
        # The score is a face's alignment, less a penalty for lying away from the point.
        weight = 4.0 / length(geometry.half)
        target = d + into(shape.axes, near - shape.origin) * weight
        face = geometry.faces[largest_form(geometry.face_forms, 0, geometry.face_forms.count, target, weight)]
        normal = face.normal
        for corner in range(face.first, face.first + face.count):
            append(polygon, geometry.vertices[geometry.outline[corner]])
    elif shape.kind == TRIANGLE:
        normal = unit(cross(shape.corners[1] - shape.corners[0], shape.corners[2] - shape.corners[0]))
        normal = normal * signed(1.0, dot(normal, d))
        for point in shape.corners:
            append(polygon, point)
    elif shape.kind == CYLINDER:
        normal = cylinder_feature(shape, d, into(shape.axes, other.center - shape.origin), flatness, polygon)
    elif shape.kind == CAPSULE and geometry.half.z > PRECISION * shape.rounding:
        append(polygon, d * shape.rounding + geometry.half)
        append(polygon, d * shape.rounding - geometry.half)
    for index in range(polygon.count):
        polygon[index] = shape.origin + shape.axes @ polygon[index]
    return shape.axes @ normal
