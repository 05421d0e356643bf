"""A shape's surface as triangles, and cutting it down to the part within a plane."""

import math

from ..geometry.records import BOX, CAVITY, CYLINDER, HULL, SPHERE
from ..kernel.layout import Table
from ..kernel.primitives import append, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Mat3, Vec3, cross, dot, perpendicular, sqrt
from ..records.collision import Placed
from ..records.fluids import WETTED, Shard

# Round shapes are made of rings in steps of 15° or 30°, widened to enclose the circle's area.
FINE = ((6**0.5 + 2**0.5) / 4, (6**0.5 - 2**0.5) / 4, 24.0)  # cosine, sine, steps in a turn
COARSE = (0.75**0.5, 0.5, 12.0)


@kernel
def add_shard(surface: Table[Shard], a: Vec3, b: Vec3, c: Vec3, kind: int) -> None:
    shard = push(surface)
    shard.a, shard.b, shard.c, shard.kind = a, b, c, kind


@kernel
def add_band(surface: Table[Shard], low: Vec3, high: Vec3, step: tuple[float, float, float]) -> None:
    """Revolve a line of the XZ plane about Z."""
    cosine, sine, count = step
    spoke = X_AXIS * sqrt(2.0 * math.pi / (count * sine))
    for _ in range(int(count)):
        following = spoke * cosine + cross(Z_AXIS, spoke) * sine
        first, last = spoke * low.x + Z_AXIS * low.z, following * high.x + Z_AXIS * high.z
        if low.x > 0.0:
            add_shard(surface, first, following * low.x + Z_AXIS * low.z, last, WETTED)
        if high.x > 0.0:
            add_shard(surface, first, last, spoke * high.x + Z_AXIS * high.z, WETTED)
        spoke = following


@kernel
def add_round(shape: Placed, surface: Table[Shard]) -> None:
    radius, end = shape.geometry.rolling_radius, Z_AXIS * shape.geometry.half.z
    around, along = (COARSE, FINE) if shape.kind == SPHERE else (FINE, COARSE)
    low, bands = X_AXIS * radius, 1 if shape.kind == CYLINDER else int(along[2]) // 4
    if shape.kind != SPHERE:
        add_band(surface, low - end, low + end, around)
    for band in range(bands):
        high = low * along[0] + cross(low, Y_AXIS) * along[1]
        if band == bands - 1:
            high = ZERO if shape.kind == CYLINDER else Z_AXIS * radius
        add_band(surface, low + end, high + end, around)
        add_band(surface, Vec3(high.x, 0.0, -high.z) - end, Vec3(low.x, 0.0, -low.z) - end, around)
        low = high


@entry
def build_surface(shape: Placed, up: Vec3, surface: Table[Shard]) -> None:
    surface.count = 0
    geometry, axes = shape.geometry, shape.axes
    if shape.kind == BOX:
        x, y, z = X_AXIS * geometry.half.x, Y_AXIS * geometry.half.y, Z_AXIS * geometry.half.z
        for center, u, v in ((x, y, z), (y, z, x), (z, x, y), (-x, z, y), (-y, x, z), (-z, y, x)):
            for first, second in ((u + v, v - u), (v - u, -u - v), (-u - v, u - v), (u - v, u + v)):
                add_shard(surface, center, center + first, center + second, WETTED)
    elif geometry.is_closed:
        for triangle in geometry.triangles:
            if not triangle.traits & CAVITY:
                vertices, corners = geometry.vertices, triangle.corners
                add_shard(surface, vertices[corners[0]], vertices[corners[1]], vertices[corners[2]], WETTED)
    elif shape.kind == HULL:
        for face in geometry.faces:
            apex = geometry.vertices[geometry.outline[face.first]]
            for corner in range(face.first + 1, face.first + face.count - 1):
                b, c = geometry.vertices[geometry.outline[corner]], geometry.vertices[geometry.outline[corner + 1]]
                add_shard(surface, apex, b, c, WETTED)
    else:
        add_round(shape, surface)
        if shape.kind == SPHERE:  # upright whatever the ball does, so that its facets favour no side
            axes = Mat3(perpendicular(up), cross(up, perpendicular(up)), up)
    offset = shape.origin - shape.center
    for shard in surface:
        shard.a, shard.b, shard.c = offset + axes @ shard.a, offset + axes @ shard.b, offset + axes @ shard.c


@entry
def cut_surface(surface: Table[Shard], spare: Table[Shard], normal: Vec3, level: float, lid: int) -> None:
    """Keep the part where normal · x < level, closed by a fan of shards of the kind `lid`."""
    spare.count = 0
    hub, has_hub = ZERO, False
    for shard in surface:
        a, b, c = shard.a, shard.b, shard.c
        over_a, over_b, over_c = dot(a, normal) - level, dot(b, normal) - level, dot(c, normal) - level
        if max(over_a, over_b, over_c) < 0.0:
            append(spare, shard)
        elif min(over_a, over_b, over_c) < 0.0:
            while (over_a < 0.0) == (over_b < 0.0) or (over_a < 0.0) == (
                over_c < 0.0
            ):  # until `a` is alone on its side
                a, b, c, over_a, over_b, over_c = b, c, a, over_b, over_c, over_a
            on_ab, on_ac = a + (b - a) * (over_a / (over_a - over_b)), a + (c - a) * (over_a / (over_a - over_c))
            if not has_hub:
                hub, has_hub = on_ab, True
            if over_a < 0.0:
                add_shard(spare, a, on_ab, on_ac, shard.kind)
                add_shard(spare, hub, on_ac, on_ab, lid)
            else:
                add_shard(spare, on_ab, b, c, shard.kind)
                add_shard(spare, on_ab, c, on_ac, shard.kind)
                add_shard(spare, hub, on_ab, on_ac, lid)
    surface.count = 0
    for shard in spare:
        append(surface, shard)
