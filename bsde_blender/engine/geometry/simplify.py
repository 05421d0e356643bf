"""Leaves out the vertices of a dense mesh that change its surface by less than a tolerance.

A vertex is merged into a neighbour that lies near the planes of all the triangles that it stands for (Garland and
Heckbert, 1997). No vertex moves, so corners stay sharp and circles stay round.
"""

from typing import Any

import numpy as np

from ..kernel.layout import I32, Record, Table
from ..kernel.memory import allocate, borrow
from ..kernel.primitives import append, release, resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Symmetric, Vec3, cross, dot, length, outer, sqrt, squared, unit
from .clean import next_side
from .records import NONE

FEW_TRIANGLES = 5_000  # a mesh with no more is left as it is
# The tolerance is a share of the mesh's longest side, well within a clearance of 0.5%. While so many triangles are
# left it widens, as far as the second figure for a detailed model and the third for the noise of a scan.
MANY_TRIANGLES, NOISY_TRIANGLES = 10_000, 20_000
TOLERANCES = 2e-4, 1.2e-3, 4e-3
THICKNESS_SHARE = 0.1  # and never more than this of the mesh's mean thickness
MOST_SIDES = 14  # at a vertex; wider fans make slivers, whose boxes overlap
SAME_FACING = 0.8  # cosine; no triangle turns further
SHORT_FIRST = 1e-8  # so that a flat region is thinned evenly


class Quadric(Record):
    """The weighted sum of the squared distances from some planes: xᵀ A x + 2 b · x + c."""

    a: Symmetric
    b: Vec3
    c: float
    weight: float
    first: I32  # of the sides that leave the vertex
    sweep: I32  # the last that changed its triangles
    mark: int


class Simplifier(Record):
    vertices: Table[Vec3]
    corners: Table[int]  # NONE for those of a triangle that is gone
    quadrics: Table[Quadric]
    links: Table[I32]  # for each side, the next that leaves the same vertex
    fan: Table[I32]
    other_fan: Table[I32]
    marks: int
    triangles: int


@kernel
def add_plane(quadric: Quadric, normal: Vec3, point: Vec3, weight: float) -> None:
    level = -dot(normal, point)
    quadric.a, quadric.b = quadric.a + outer(normal) * weight, quadric.b + normal * (level * weight)
    quadric.c, quadric.weight = quadric.c + level * level * weight, quadric.weight + weight


@kernel
def list_fan(job: Simplifier, vertex: int, fan: Table[I32]) -> None:
    """The sides that leave a vertex. Those that are gone are unlinked."""
    fan.count, side = 0, job.quadrics[vertex].first
    job.quadrics[vertex].first = NONE
    while side != NONE:
        following = job.links[side]
        if job.corners[side] != NONE:
            append(fan, side)
            job.links[side], job.quadrics[vertex].first = job.quadrics[vertex].first, side
        side = following


@kernel
def sides_to(job: Simplifier, fan: Table[I32], vertex: int) -> int:
    """How many of the fan's triangles have the vertex."""
    count = 0
    for side in fan:
        count += job.corners[next_side(side)] == vertex or job.corners[next_side(next_side(side))] == vertex
    return count


@kernel
def is_on_rim(job: Simplifier, fan: Table[I32]) -> bool:
    """In a closed fan each neighbour is once ahead and once behind."""
    balance = 0
    for side in fan:
        balance += job.corners[next_side(side)] - job.corners[next_side(next_side(side))]
    return balance != 0


@kernel
def keeps_topology(job: Simplifier, goal: int) -> bool:
    """The two may have no neighbours in common but the tips of their own triangles (Dey and others, 1999)."""
    shared = sides_to(job, job.fan, goal)
    list_fan(job, goal, job.other_fan)
    sides = job.fan.count + job.other_fan.count - 2 * shared
    if (
        shared != 2 - is_on_rim(job, job.fan)
        or sides > max(MOST_SIDES, job.other_fan.count)
        or sides < 3 * (shared - 1) + 1
    ):
        return False
    job.marks += 1
    for side in job.fan:
        for neighbour in (job.corners[next_side(side)], job.corners[next_side(next_side(side))]):
            job.quadrics[neighbour].mark = job.marks
    common = 0
    for side in job.other_fan:
        for neighbour in (job.corners[next_side(side)], job.corners[next_side(next_side(side))]):
            common += job.quadrics[neighbour].mark == job.marks
            job.quadrics[neighbour].mark = 0
    return common == shared


@kernel
def keeps_shape(job: Simplifier, vertex: int, goal: int, tolerance: float) -> bool:
    start, end = job.vertices[vertex], job.vertices[goal]
    for side in job.fan:
        second, third = job.corners[next_side(side)], job.corners[next_side(next_side(side))]
        if second != goal and third != goal:
            b, c = job.vertices[second], job.vertices[third]
            before, after = cross(b - start, c - start), cross(b - end, c - end)
            is_speck = min(squared(b - start), squared(c - start), squared(c - b)) < 16.0 * tolerance * tolerance
            if dot(before, after) <= SAME_FACING * (not is_speck) * sqrt(squared(before) * squared(after)):
                return False
            if abs(dot(start - end, after)) > 2.0 * tolerance * length(after):
                return False
    return True


@kernel
def collapse(job: Simplifier, vertex: int, goal: int, sweep: int) -> None:
    old, new = job.quadrics[vertex], job.quadrics[goal]
    new.a, new.b, new.c, new.weight = new.a + old.a, new.b + old.b, new.c + old.c, new.weight + old.weight
    new.sweep, old.first = sweep, NONE
    for side in job.fan:
        second, third = next_side(side), next_side(next_side(side))
        if job.corners[second] == goal or job.corners[third] == goal:
            job.corners[side] = job.corners[second] = job.corners[third] = NONE
            job.triangles -= 1
        else:
            job.corners[side], job.links[side], new.first = goal, new.first, side


@kernel
def try_vertex(job: Simplifier, vertex: int, tolerance: float, sweep: int) -> None:
    """Its neighbours are tried from the cheapest on."""
    quadric, tried = job.quadrics[vertex], -HUGE
    list_fan(job, vertex, job.fan)
    for _ in range(min(job.fan.count, MOST_SIDES)):
        goal, least = NONE, tolerance * tolerance
        for side in job.fan:
            neighbour = job.corners[next_side(side)]
            point = job.vertices[neighbour]
            cost = (dot(point, quadric.a @ point + quadric.b * 2.0) + quadric.c) / quadric.weight
            cost += SHORT_FIRST * squared(point - job.vertices[vertex])
            if tried < cost < least and job.quadrics[neighbour].sweep != sweep:
                goal, least = neighbour, cost
        if goal == NONE:
            return
        if keeps_shape(job, vertex, goal, tolerance) and keeps_topology(job, goal):
            collapse(job, vertex, goal, sweep)
            return
        tried = least


@kernel
def gather_planes(job: Simplifier) -> None:
    """Planes are weighted by length rather than area, so that a wide face does not outvote a small step."""
    resize(job.quadrics, job.vertices.count)
    resize(job.links, job.corners.count)
    for quadric in job.quadrics:
        quadric.first = NONE
    for side in range(job.corners.count):
        quadric = job.quadrics[job.corners[side]]
        job.links[side], quadric.first = quadric.first, side
    for vertex in range(job.vertices.count):
        list_fan(job, vertex, job.fan)
        point, has_rim = job.vertices[vertex], is_on_rim(job, job.fan)
        for side in job.fan:
            ends = job.corners[next_side(side)], job.corners[next_side(next_side(side))]
            normal = cross(job.vertices[ends[0]] - point, job.vertices[ends[1]] - point)
            add_plane(job.quadrics[vertex], unit(normal), point, sqrt(length(normal)))
            for end in ends:
                if has_rim and sides_to(job, job.fan, end) == 1:
                    edge = job.vertices[end] - point
                    add_plane(job.quadrics[vertex], unit(cross(normal, edge)), point, 4.0 * length(edge))


@entry
def simplify(job: Simplifier, tolerance: float, wider: float, widest: float) -> None:
    gather_planes(job)
    allowed, sweep = 0.25 * tolerance, 0
    while job.triangles > FEW_TRIANGLES:
        before, sweep = job.triangles, sweep + 1
        for vertex in range(job.vertices.count):
            if job.quadrics[vertex].first != NONE and job.quadrics[vertex].sweep != sweep:
                try_vertex(job, vertex, allowed, sweep)
        if job.triangles > 0.85 * before:
            limit = (
                widest if job.triangles > NOISY_TRIANGLES else wider if job.triangles > MANY_TRIANGLES else tolerance
            )
            if allowed >= limit and job.triangles > 0.98 * before:
                break
            allowed = max(min(1.5 * allowed, limit), allowed)
    release(job.quadrics)
    release(job.links)
    release(job.fan)
    release(job.other_fan)


def simplified(vertices: np.ndarray, triangles: np.ndarray, thickness: float) -> tuple[np.ndarray, np.ndarray]:
    """The triangles that are left, and the place that each of them had."""
    if len(triangles) <= FEW_TRIANGLES:
        return triangles, np.arange(len(triangles))
    job, corners, size = allocate(Simplifier), triangles.astype(np.int64).ravel(), float(np.ptp(vertices, axis=0).max())
    points: Any = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    job["vertices"], job["corners"], job["triangles"] = borrow(points), borrow(corners), len(triangles)
    simplify(job, *(min(share * size, THICKNESS_SHARE * thickness) for share in TOLERANCES))
    kept = np.flatnonzero(corners[::3] != NONE)
    return corners.reshape(-1, 3)[kept], kept
