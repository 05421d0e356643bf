"""The forces on the part of a shape that is inside a fluid.

Lift is the weight of the displaced fluid, at its centre. Each wetted triangle that moves into the fluid feels the
pressure ½ ρ v², with v along its normal: a plate then has a drag coefficient of 1 and a ball of ½. Viscous drag is that
of Stokes on a ball of the same area.
"""

import math

from ..collision.convex import support
from ..collision.records import Probe
from ..collision.triangles import path_meets_box
from ..geometry.records import BOX, HULL, PLANE
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop, sort
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, in_world, into, length, splat, squared, unit
from ..state import Body, State, Worker
from ..tolerances import PRECISION
from .records import CUT, WATERLINE, WETTED, Shard
from .surface import build_surface, cut_surface

SPIN_DRAG = 10.0 / 3.0  # a ball's spin dies this much faster than its speed: 8 π μ r³ / I against 6 π μ r / m
MAX_CUTS = 8
ALIKE = 0.9  # cosine
BEARING = 0.5  # cosine; a boundary that faces up by more is a water line


@kernel
def find_crossings(probe: Probe, stack: Table[I32], up: Vec3) -> None:
    """The heights above the shape's centre at which a plumb line meets the fluid's mesh, in rising order."""
    fluid, heights = probe.b, probe.heights
    mesh, origin, line = fluid.geometry, into(fluid.axes, probe.a.origin - fluid.origin), into(fluid.axes, up)
    heights.count = 0
    append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        half = (node.high - node.low) * 0.5 + splat(PRECISION * probe.size)
        if not path_meets_box(origin - (node.low + node.high) * 0.5, line * (length(origin) + mesh.reach), half):
            continue
        if node.count == 0:
            append(stack, node.first)
            append(stack, node.first + 1)
        for index in range(node.first, node.first + node.count):
            corners = mesh.triangles[index].corners
            a, b, c = (
                mesh.vertices[corners[0]] - origin,
                mesh.vertices[corners[1]] - origin,
                mesh.vertices[corners[2]] - origin,
            )
            u, v, w = dot(cross(b, c), line), dot(cross(c, a), line), dot(cross(a, b), line)
            if (min(u, v, w) >= 0.0 or max(u, v, w) <= 0.0) and u + v + w != 0.0:
                append(heights, dot(a * u + b * v + c * w, line) / (u + v + w))
    sort(heights, 0, heights.count)


@kernel
def wet_stretch(probe: Probe, reach: float) -> tuple[float, float]:
    """Of the stretches of the plumb line that are in the fluid, the one that covers most of the shape."""
    heights, best, best_cover = probe.heights, (HUGE, -HUGE), 0.0
    index = heights.count - 1
    while index >= 0:
        top = heights[index]
        while index >= 0 and heights[index] > top - PRECISION * probe.size:  # an edge is met once for each triangle
            index -= 1
        bottom = heights[index] if index >= 0 else -HUGE
        while index >= 0 and heights[index] > bottom - PRECISION * probe.size:
            index -= 1
        if min(top, reach) - max(bottom, -reach) > best_cover:
            best, best_cover = (bottom, top), min(top, reach) - max(bottom, -reach)
    return best


@kernel
def find_boundaries(probe: Probe, stack: Table[I32], up: Vec3) -> bool:
    """List the planes of the fluid that cut the shape, by their normal and a point. False if the shape is dry."""
    shape, fluid, planes = probe.a, probe.b, probe.polygons[0]
    planes.count = 0
    if fluid.kind == PLANE:
        add_boundary(probe, up if dot(up, fluid.axes.z) >= 0.0 else -up, fluid.origin)
    elif fluid.kind == BOX:
        for axis in range(3):
            add_boundary(probe, fluid.axes[axis], fluid.origin + fluid.axes[axis] * fluid.geometry.half[axis])
            add_boundary(probe, -fluid.axes[axis], fluid.origin - fluid.axes[axis] * fluid.geometry.half[axis])
    elif fluid.kind == HULL:
        for face in fluid.geometry.faces:
            add_boundary(probe, fluid.axes @ face.normal, fluid.origin + fluid.axes @ face.normal * face.offset)
    else:
        find_crossings(probe, stack, up)
        bottom, top = wet_stretch(probe, shape.geometry.reach + shape.rounding)
        if top < bottom:
            return False
        add_boundary(probe, up, shape.origin + up * top)
        add_boundary(probe, -up, shape.origin + up * bottom)
    for index in range(0, planes.count, 2):
        if dot(support(shape, -planes[index]) - planes[index + 1], planes[index]) > shape.rounding:
            return False
    return True


@kernel
def add_boundary(probe: Probe, normal: Vec3, point: Vec3) -> None:
    if dot(point - probe.a.origin, normal) < 1.1 * (probe.a.geometry.reach + probe.a.rounding):
        append(probe.polygons[0], normal)
        append(probe.polygons[0], point)


@kernel
def cut_to_boundaries(probe: Probe, up: Vec3) -> None:
    """Cut by the plane that takes off most, and pass over those much like it: each cut multiplies the shards."""
    shape, planes = probe.a, probe.polygons[0]
    for _ in range(MAX_CUTS):
        normal, point, deepest = ZERO, ZERO, 0.0
        for index in range(0, planes.count, 2):
            depth = dot(support(shape, planes[index]) - planes[index + 1], planes[index]) + shape.rounding
            if depth > deepest and squared(planes[index]) > 0.0:
                normal, point, deepest = planes[index], planes[index + 1], depth
        if deepest == 0.0:
            return
        lid = WATERLINE if dot(normal, up) > BEARING else CUT
        cut_surface(probe.surface, probe.spare, normal, dot(point - shape.center, normal), lid)
        for index in range(0, planes.count, 2):
            if dot(planes[index], normal) > ALIKE:
                planes[index] = ZERO


@kernel
def measure(surface: Table[Shard]) -> tuple[float, Vec3, float]:
    """The volume, its first moment, and the wetted area."""
    volume, moment, area = 0.0, ZERO, 0.0
    for shard in surface:
        part = dot(shard.a, cross(shard.b, shard.c)) / 6.0
        volume, moment = volume + part, moment + (shard.a + shard.b + shard.c) * (0.25 * part)
        if shard.kind == WETTED:
            area += 0.5 * length(cross(shard.b - shard.a, shard.c - shard.a))
    return volume, moment, area


@kernel
def add_pressure(state: State, probe: Probe, body: Body, density: float, velocity: Vec3, spin: Vec3) -> None:
    wet = body.immersion
    for shard in probe.surface:
        area = cross(shard.b - shard.a, shard.c - shard.a) * 0.5
        if shard.kind == WATERLINE:
            wet.stiffness -= density * dot(area, state.gravity)
        elif shard.kind == WETTED:
            normal = unit(area)
            for arm in ((shard.a + shard.b) * 0.5, (shard.b + shard.c) * 0.5, (shard.c + shard.a) * 0.5):
                speed = max(dot(velocity + cross(spin, arm), normal), 0.0)
                force = area * (-0.5 * density * speed * speed / 3.0)
                wet.force, wet.torque = wet.force + force, wet.torque + cross(arm, force)
                wet.drag += density * speed * length(area) / 3.0


@entry
def immerse(state: State, worker: Worker, body: Body, fluid: Body, volume: float) -> None:
    """Add to the body's immersion, for the probe's shape A of the given true volume."""
    probe = worker.probe
    up = -unit(state.gravity) if squared(state.gravity) > 0.0 else probe.b.axes.z
    if not find_boundaries(probe, worker.stack, up):
        return
    build_surface(probe.a, up, probe.surface)
    whole_volume, _, whole_area = measure(probe.surface)
    cut_to_boundaries(probe, up)
    wet_volume, moment, wet_area = measure(probe.surface)
    if not wet_volume > 0.0:
        return

    wet, density = body.immersion, fluid.density * volume / whole_volume
    wet.flow = fluid.current + fluid.velocity + cross(fluid.spin, body.position - probe.b.center)
    wet.displaced += density * wet_volume
    wet.force -= state.gravity * (density * wet_volume * body.gravity_scale)
    wet.torque -= cross(moment, state.gravity) * density
    velocity, spin = body.velocity - wet.flow, body.spin - fluid.spin
    add_pressure(state, probe, body, fluid.density, velocity, spin)
    share = wet_area / whole_area * volume * body.density / body.mass
    viscous = 6.0 * math.pi * fluid.viscosity * body.stokes_radius * share
    wet.force -= velocity * viscous
    wet.torque -= in_world(body.rotation, body.inertia) @ spin * (SPIN_DRAG * viscous / body.mass)
    wet.drag += SPIN_DRAG * viscous
    body.is_wet = True
