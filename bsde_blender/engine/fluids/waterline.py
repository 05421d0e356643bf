"""Where a fluid with a triangle mesh begins and ends along a plumb line, and the plane of its waves under a shape."""

from ..collision.triangles import corner_at, path_meets_box
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop, sort
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Vec3,
    across,
    cross,
    dot,
    into,
    length,
    perpendicular,
    splat,
    sqrt,
    squared,
    unit,
)
from ..records.collision import PairQuery
from ..tolerances import PRECISION

SAMPLES = 5  # along each side of a shape's footprint


@entry
def find_crossings(query: PairQuery, stack: Table[I32]) -> None:
    """The heights above `query.witness` at which a line along `query.normal` meets the fluid's mesh, in rising order.

    `query.drift` becomes the velocity of the mesh at the highest.
    """
    fluid, heights = query.b, query.heights
    mesh, origin, line = fluid.geometry, into(fluid.axes, query.witness - fluid.origin), into(fluid.axes, query.normal)
    heights.count, highest, query.drift = 0, -HUGE, ZERO
    append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        half = (node.high - node.low) * 0.5 + splat(PRECISION * query.size)
        if not path_meets_box(origin - (node.low + node.high) * 0.5, line * (length(origin) + mesh.reach), half):
            continue
        if node.count == 0:
            append(stack, node.first)
            append(stack, node.first + 1)
        for index in range(node.first, node.first + node.count):
            i, j, k = (
                mesh.triangles[index].corners[0],
                mesh.triangles[index].corners[1],
                mesh.triangles[index].corners[2],
            )
            a, b, c = corner_at(fluid, i) - origin, corner_at(fluid, j) - origin, corner_at(fluid, k) - origin
            u, v, w = dot(cross(b, c), line), dot(cross(c, a), line), dot(cross(a, b), line)
            if (min(u, v, w) >= 0.0 or max(u, v, w) <= 0.0) and u + v + w != 0.0:
                height = dot(a * u + b * v + c * w, line) / (u + v + w)
                append(heights, height)
                if height > highest and mesh.velocities.count > 0:
                    velocity = mesh.velocities[i] * u + mesh.velocities[j] * v + mesh.velocities[k] * w
                    highest, query.drift = height, fluid.axes @ velocity / (u + v + w)
    sort(heights, 0, heights.count)


@kernel
def wet_stretch(query: PairQuery, stack: Table[I32], point: Vec3, up: Vec3) -> tuple[float, float]:
    """Of the stretches of the plumb line that are in the fluid, the one that covers most of the shape."""
    query.witness, query.normal = point, up
    find_crossings(query, stack)
    heights, best, best_cover = query.heights, (HUGE, -HUGE), -HUGE
    index, reach = heights.count - 1, query.a.geometry.reach + query.a.rounding
    while index >= 0:
        top = heights[index]
        while index >= 0 and heights[index] > top - PRECISION * query.size:  # an edge is met once for each triangle
            index -= 1
        bottom = heights[index] if index >= 0 else -HUGE
        while index >= 0 and heights[index] > bottom - PRECISION * query.size:
            index -= 1
        if min(top, reach) - max(bottom, -reach) > best_cover:
            best, best_cover = (bottom, top), min(top, reach) - max(bottom, -reach)
    return best


@kernel
def footprint(query: PairQuery, up: Vec3) -> tuple[Vec3, Vec3]:
    """Two level half sides, at right angles, with the first along the shape's greatest length."""
    shape, longest = query.a, perpendicular(up) * (PRECISION * query.size)
    for axis in range(3):
        side = across(shape.axes[axis] * shape.geometry.half[axis], up)
        longest = side if squared(side) > squared(longest) else longest
    u = unit(longest)
    v, length_u, length_v = cross(up, u), 0.0, 0.0
    for axis in range(3):
        side = shape.axes[axis] * shape.geometry.half[axis]
        length_u, length_v = length_u + dot(side, u) * dot(side, u), length_v + dot(side, v) * dot(side, v)
    return u * (sqrt(length_u) + shape.rounding), v * (sqrt(length_v) + shape.rounding)


@kernel
def fit_waves(query: PairQuery, stack: Table[I32], up: Vec3, top: float) -> tuple[Vec3, float]:
    """The normal and height of the plane that fits the surface best, which gives the same lift and the same moment.

    `query.drift` becomes the mean velocity of the water.
    """
    u, v = footprint(query, up)
    mean, slope, flow, spread = 0.0, ZERO, ZERO, 0.0
    for index in range(SAMPLES * SAMPLES):
        x, y = (2 * (index // SAMPLES) + 1) / SAMPLES - 1.0, (2 * (index % SAMPLES) + 1) / SAMPLES - 1.0
        bottom, height = wet_stretch(query, stack, query.a.origin + u * x + v * y, up)
        rise = height - top if height > bottom else 0.0
        mean, flow, spread = mean + rise, flow + query.drift, spread + x * x
        slope += (u * (x / squared(u)) + v * (y / squared(v))) * rise
    # Waves stir the water only to about the depth of their own height.
    depth = max(top - query.a.geometry.reach - query.a.rounding, 0.0)
    waves = abs(dot(query.b.geometry.half, into(query.b.axes, up))) + query.size
    query.drift = flow / (SAMPLES * SAMPLES * (1.0 + depth * depth / (waves * waves)))
    return unit(up - slope / spread), top + mean / (SAMPLES * SAMPLES)
