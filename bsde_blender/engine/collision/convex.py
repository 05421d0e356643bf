"""Convex shapes in the world: where they are at a moment, their farthest point in a direction, and their faces."""

from ..geometry.compass import sector_of
from ..geometry.records import BOX, CAPSULE, CYLINDER, HULL, SPHERE, TRIANGLE, Forms, Geometry
from ..kernel.layout import LANES, Table
from ..kernel.primitives import append, in_lane
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Mat3,
    Quat,
    Vec3,
    absolute,
    across,
    axes_of,
    compose,
    cross,
    dot,
    into,
    length,
    normalized,
    perpendicular,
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
def kind_of(geometry: Geometry) -> int:
    """What it is first met as: a mesh that physics can move, as its hull."""
    return int(HULL) if geometry.is_concave else geometry.kind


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
def outermost_ring(geometry: Geometry, d: Vec3) -> int:
    """The corner of a round hull's profile that lies farthest along a direction."""
    rise, lean, profile = dot(d, geometry.axis), length(across(d, geometry.axis)), geometry.profile
    low, count = 0, profile.count
    while count > 1:  # It is convex, so it gains up to that corner and then loses.
        half = count // 2
        step = profile[low + half] - profile[low + half - 1]
        gains = step.x * lean + step.z * rise > 0.0
        low, count = low + half * gains, count - half if gains else half
    return low


@kernel
def on_ring(geometry: Geometry, ring: int, d: Vec3) -> Vec3:
    corner = geometry.profile[ring]
    return geometry.inside + geometry.axis * corner.z + unit(across(d, geometry.axis)) * corner.x


@kernel
def support(shape: Placed, direction: Vec3) -> Vec3:
    """The point of the core that lies farthest along a unit direction."""
    if shape.kind == SPHERE:
        return shape.origin
    d, geometry = into(shape.axes, direction), shape.geometry
    if shape.kind == HULL and geometry.profile.count > 0:
        point = on_ring(geometry, outermost_ring(geometry, d), d)
    elif shape.kind == HULL:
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


@entry
def cap_polygon(
    center: Vec3, axis: Vec3, radius: float, d: Vec3, other: Vec3, flatness: float, polygon: Table[Vec3]
) -> None:
    # A cap that lies flat has a corner towards the other body, where the load would tip it, and ignores its tilt.
    lean, aside = across(d, axis), across(other - center, axis)
    drop = length(lean) * radius
    if drop < 2.0 * flatness:
        lean, drop = aside if length(aside) > 0.1 * radius else perpendicular(axis), 0.0
    lowest = spoke = unit(lean) * radius
    # On a tilted cap the lowest point runs round the rim faster than steps can follow. Two corners close beside it
    # catch the rocking.
    cosine = 1.0 - flatness / max(drop, flatness)
    aside = cross(axis, lowest) * sqrt(1.0 - cosine * cosine)
    for corner in range(CAP_CORNERS):
        append(polygon, center + spoke)
        if cosine > FLANK_COSINE and (corner == 0 or corner == CAP_CORNERS - 1):
            append(polygon, center + lowest * cosine + (aside if corner == 0 else -aside))
        spoke = spoke * CAP_COSINE + cross(axis, spoke) * CAP_SINE


@kernel
def cylinder_feature(shape: Placed, d: Vec3, other: Vec3, flatness: float, polygon: Table[Vec3]) -> Vec3:
    radius, end = shape.geometry.half.x, Z_AXIS * signed(shape.geometry.half.z, d.z)
    if abs(d.z) < DIAGONAL:
        append(polygon, unit(Vec3(d.x, d.y, 0.0)) * radius + end)
        append(polygon, unit(Vec3(d.x, d.y, 0.0)) * radius - end)
        return ZERO
    cap_polygon(end, Z_AXIS, radius, d, other, flatness, polygon)
    return unit(end)


@kernel
def facing_band(geometry: Geometry, d: Vec3) -> int:
    """Of a round hull: band i lies between rings i − 1 and i, so the first and the last are its caps."""
    ring, profile, rise = outermost_ring(geometry, d), geometry.profile, dot(d, geometry.axis)
    lean, best, most = length(across(d, geometry.axis)), ring, -HUGE
    for band in (ring, ring + 1):
        if band == 0 or band == profile.count:
            facing = signed(1.0, band - 0.5) * rise if profile[ring].x > 0.0 else -1.0
        else:
            slope = unit(profile[band] - profile[band - 1])
            facing = lean * slope.z - rise * slope.x
        if facing > most:
            best, most = band, facing
    return best


@entry
def round_feature(geometry: Geometry, d: Vec3, other: Vec3, flatness: float, polygon: Table[Vec3]) -> Vec3:
    band = facing_band(geometry, d)
    if 0 < band < geometry.profile.count:
        append(polygon, on_ring(geometry, band - 1, d))
        append(polygon, on_ring(geometry, band, d))
        return ZERO
    rim = geometry.profile[max(band - 1, 0)]
    cap_polygon(geometry.inside + geometry.axis * rim.z, geometry.axis, rim.x, d, other, flatness, polygon)
    return geometry.axis * signed(1.0, band - 0.5)


@kernel
def cap_of(shape: Placed, axes: Mat3, toward: Vec3) -> tuple[Vec3, float]:
    """The axis of a cylinder or a round hull, and the radius of its cap if that faces this way; else 0."""
    geometry = shape.geometry
    if geometry.profile.count > 0:
        band = facing_band(geometry, into(axes, toward))
        is_cap = band == 0 or band == geometry.profile.count
        return axes @ geometry.axis, geometry.profile[max(band - 1, 0)].x * is_cap
    return axes.z, geometry.half.x * (shape.kind == CYLINDER and abs(dot(toward, axes.z)) >= DIAGONAL)


@entry
def feature(shape: Placed, other: Placed, direction: Vec3, near: Vec3, flatness: float, polygon: Table[Vec3]) -> Vec3:
    """Fill `polygon` with the face, or the straight line, of the surface at `near` that looks along `direction`.

    Returns the face's normal, or zero for a line. A sphere has neither. Heights within `flatness` count as level.
    """
    polygon.count = 0
    d, geometry, normal = into(shape.axes, direction), shape.geometry, ZERO
    if shape.kind == BOX:
        normal = box_face(shape, d, polygon)
    elif shape.kind == HULL and geometry.profile.count > 0:
        normal = round_feature(geometry, d, into(shape.axes, other.center - shape.origin), flatness, polygon)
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
