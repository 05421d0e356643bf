"""The forces on the part of a shape that is inside a fluid.

Lift is the weight of the displaced fluid, at its centre. Each wetted triangle that moves into the fluid feels the
pressure ½ ρ v², with v along its normal: a plate then has a drag coefficient of 1 and a ball of ½. Viscous drag is that
of Stokes on a ball of the same area.
"""

import math
from typing import NamedTuple

from ..collision.convex import support
from ..collision.pair_query import load_query
from ..geometry.records import BOX, HULL, PLANE
from ..kernel.layout import I32, Table
from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Vec3, cross, dot, in_world, length, squared, unit
from ..records.collision import PairQuery
from ..records.fluids import CUT, WATERLINE, WETTED, Shard
from ..records.state import Body, Pair, State, Worker
from ..tolerances import MAX_CUTS, SAME_BOUNDARY, SPIN_DRAG, WATER_LINE
from .surface import build_surface, cut_surface
from .waterline import fit_waves, wet_stretch

MAX_OVERLAPS = 4  # fluids that can displace another around one shape


class Whole(NamedTuple):
    """A shape before any cut."""

    volume: float  # of its triangles
    area: float
    true_volume: float
    sign: float  # −1 to take forces away


@kernel
def find_boundaries(query: PairQuery, stack: Table[I32], up: Vec3) -> bool:
    """List the planes of the fluid that cut the shape, by their normal and a point. False if the shape is dry."""
    shape, fluid, planes = query.a, query.b, query.polygons[0]
    planes.count = 0
    if fluid.kind == PLANE:
        add_boundary(query, up if dot(up, fluid.axes.z) >= 0.0 else -up, fluid.origin)
    elif fluid.kind == BOX:
        for axis in range(3):
            add_boundary(query, fluid.axes[axis], fluid.origin + fluid.axes[axis] * fluid.geometry.half[axis])
            add_boundary(query, -fluid.axes[axis], fluid.origin - fluid.axes[axis] * fluid.geometry.half[axis])
    elif fluid.kind == HULL:
        for face in fluid.geometry.faces:
            add_boundary(query, fluid.axes @ face.normal, fluid.origin + fluid.axes @ face.normal * face.offset)
    else:
        bottom, top = wet_stretch(query, stack, shape.origin, up)
        if top < bottom:
            return False
        normal, top = fit_waves(query, stack, up, top) if fluid.geometry.velocities.count > 0 else (up, top)
        add_boundary(query, normal, shape.origin + up * top)
        add_boundary(query, -up, shape.origin + up * bottom)
    for index in range(0, planes.count, 2):
        if dot(support(shape, -planes[index]) - planes[index + 1], planes[index]) > shape.rounding:
            return False
    return True


@kernel
def add_boundary(query: PairQuery, normal: Vec3, point: Vec3) -> None:
    if dot(point - query.a.origin, normal) < 1.1 * (query.a.geometry.reach + query.a.rounding):
        append(query.polygons[0], normal)
        append(query.polygons[0], point)


@kernel
def cut_to_boundaries(query: PairQuery, up: Vec3) -> None:
    """Cut by the plane that takes off most, and pass over those much like it: each cut multiplies the shards."""
    shape, planes = query.a, query.polygons[0]
    for _ in range(MAX_CUTS):
        normal, point, deepest = ZERO, ZERO, 0.0
        for index in range(0, planes.count, 2):
            depth = dot(support(shape, planes[index]) - planes[index + 1], planes[index]) + shape.rounding
            if depth > deepest and squared(planes[index]) > 0.0:
                normal, point, deepest = planes[index], planes[index + 1], depth
        if deepest == 0.0:
            return
        lid = WATERLINE if dot(normal, up) > WATER_LINE else CUT
        cut_surface(query.surface, query.spare, normal, dot(point - shape.center, normal), lid)
        for index in range(0, planes.count, 2):
            if dot(planes[index], normal) > SAME_BOUNDARY:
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
def add_pressure(state: State, query: PairQuery, body: Body, density: float, velocity: Vec3, spin: Vec3) -> None:
    wet = body.immersion
    for shard in query.surface:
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


@kernel
def outranks(state: State, pair: Pair, other: Pair) -> bool:
    """Where two fluids overlap around a shape, only the denser is there."""
    first, second = state.bodies[state.colliders[pair.shape_b].body], state.bodies[state.colliders[other.shape_b].body]
    is_older = state.colliders[pair.shape_b].rank < state.colliders[other.shape_b].rank
    is_first = first.density > second.density or (first.density == second.density and is_older)
    return first.is_fluid and pair.shape_a == other.shape_a and is_first


@kernel
def cut_to_fluid(state: State, worker: Worker, body: Body, pair: Pair, up: Vec3) -> bool:
    """False if nothing of the shape is in it."""
    load_query(state, worker.query, pair, body.time_left)
    is_wet = find_boundaries(worker.query, worker.stack, up)
    if is_wet:
        cut_to_boundaries(worker.query, up)
    return is_wet


@kernel
def add_forces(state: State, query: PairQuery, body: Body, fluid: Body, flow: Vec3, whole: Whole) -> None:
    """Of the fluid on what is left of the surface."""
    wet_volume, moment, wet_area = measure(query.surface)
    if not wet_volume > 0.0:
        return
    wet, density = body.immersion, fluid.density * whole.sign * whole.true_volume / whole.volume
    wet.displaced += density * wet_volume
    wet.force -= state.gravity * (density * wet_volume * body.gravity_scale)
    wet.torque -= cross(moment, state.gravity) * density
    velocity, spin = body.velocity - flow, body.spin - fluid.spin
    add_pressure(state, query, body, fluid.density * whole.sign, velocity, spin)
    share = whole.sign * wet_area / whole.area * whole.true_volume * body.density / body.mass
    viscous = 6.0 * math.pi * fluid.viscosity * body.stokes_radius * share
    wet.force -= velocity * viscous
    wet.torque -= in_world(body.rotation, body.inertia) @ spin * (SPIN_DRAG * viscous / body.mass)
    wet.drag += SPIN_DRAG * viscous
    wet.flow, body.is_wet = flow, True


@entry
def immerse(state: State, worker: Worker, body: Body, pair: Pair) -> None:
    """Add to the body's immersion. What lies in fluids that outrank this is left out, by inclusion and exclusion."""
    query, fluid, rivals = worker.query, state.bodies[state.colliders[pair.shape_b].body], worker.query.cluster
    rivals.count = 0
    for edge in body.edges:
        if edge.leads and rivals.count < MAX_OVERLAPS and outranks(state, state.pairs[edge.pair], pair):
            append(rivals, edge.pair)
    for chosen in range(1 << rivals.count):
        load_query(state, query, pair, body.time_left)
        up = -unit(state.gravity) if squared(state.gravity) > 0.0 else query.b.axes.z
        if not find_boundaries(query, worker.stack, up):
            return
        flow = fluid.current + query.drift + fluid.velocity + cross(fluid.spin, body.position - query.b.center)
        build_surface(query.a, up, query.surface)
        volume, _, area = measure(query.surface)
        cut_to_boundaries(query, up)
        sign = 1.0
        for index in range(rivals.count):
            if chosen >> index & 1:
                sign *= -1.0 * cut_to_fluid(state, worker, body, state.pairs[rivals[index]], up)
        if sign != 0.0:
            add_forces(state, query, body, fluid, flow, Whole(volume, area, state.colliders[pair.shape_a].volume, sign))
