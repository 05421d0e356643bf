"""The Voronoi cells of points in a box.

A cell is the box, clipped by the planes halfway to the other sites. Each corner is kept as the three planes that
meet there, so clipping needs no faces (Ray, Sokolov, Lefebvre and Lévy, "Meshless Voronoi on the GPU", 2018).
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from ..kernel.layout import I32, Array, Record, Table
from ..kernel.memory import allocate, items
from ..kernel.primitives import push, release
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, component, cross, dot, squared

WALLS = 6  # Planes are numbered by their site, after those of the box: low x, high x, low y and so on.


class Corner(Record):
    place: Vec3
    cell: I32
    planes: Annotated[Array[I32], 3]  # anticlockwise, as seen from outside
    is_cut: bool


class Clipper(Record):
    low: Vec3
    high: Vec3
    corners: Table[Corner]  # of all cells so far
    start: int  # of the present one's


class Cells(NamedTuple):
    """A row for each corner of each cell."""

    places: np.ndarray
    cells: np.ndarray
    planes: np.ndarray


@kernel
def plane_of(job: Clipper, sites: Table[Vec3], cell: int, plane: int) -> tuple[Vec3, float]:
    """Its outward normal and its level, from the cell's own site."""
    if plane >= WALLS:
        apart = sites[plane - WALLS] - sites[cell]
        return apart, 0.5 * squared(apart)
    axis, sign = plane >> 1, 1.0 if plane & 1 else -1.0
    level = component((job.high if plane & 1 else job.low) - sites[cell], axis)
    return Vec3(sign * (axis == 0), sign * (axis == 1), sign * (axis == 2)), sign * level


@kernel
def add_corner(job: Clipper, sites: Table[Vec3], cell: int, first: int, second: int, third: int) -> None:
    (a, p), (b, q) = plane_of(job, sites, cell, first), plane_of(job, sites, cell, second)
    (c, r), corner = plane_of(job, sites, cell, third), push(job.corners)
    corner.place = (cross(b, c) * p + cross(c, a) * q + cross(a, b) * r) / dot(a, cross(b, c))
    corner.cell, corner.is_cut = cell, False
    corner.planes[0], corner.planes[1], corner.planes[2] = first, second, third


@kernel
def is_edge_cut_off(job: Clipper, stop: int, first: int, second: int) -> bool:
    """At its other end, where the two planes come in the other order."""
    for index in range(job.start, stop):
        corner = job.corners[index]
        for side in range(3 if corner.is_cut else 0):
            if corner.planes[side] == second and corner.planes[(side + 1) % 3] == first:
                return True
    return False


@kernel
def clip_cell(job: Clipper, sites: Table[Vec3], cell: int, plane: int) -> None:
    (normal, level), stop, kept = plane_of(job, sites, cell, plane), job.corners.count, job.start
    for index in range(job.start, stop):
        job.corners[index].is_cut = dot(job.corners[index].place, normal) > level
    for index in range(job.start, stop):
        for side in range(3 if job.corners[index].is_cut else 0):
            first, second = job.corners[index].planes[side], job.corners[index].planes[(side + 1) % 3]
            if not is_edge_cut_off(job, stop, first, second):
                add_corner(job, sites, cell, first, second, plane)
    for index in range(job.start, job.corners.count):
        if not job.corners[index].is_cut:
            if kept < index:
                job.corners[kept] = job.corners[index]
            kept += 1
    job.corners.count = kept


@entry
def find_cells(job: Clipper, sites: Table[Vec3]) -> None:
    """Sites are taken in widening shells, until none can be near enough to cut a corner off."""
    for cell in range(sites.count):
        job.start, inner, outer, reach = job.corners.count, 0.0, HUGE, HUGE
        for octant in range(8):
            x, y, z = octant & 1, 2 + (octant >> 1 & 1), 4 + (octant >> 2)
            add_corner(job, sites, cell, x, y if (x + y + z) & 1 else z, z if (x + y + z) & 1 else y)
        for other in range(sites.count):
            outer = min(outer, 4.0 * squared(sites[other] - sites[cell])) if other != cell else outer
        while inner < 4.0 * reach and 0.0 < outer < HUGE:
            for other in range(sites.count):
                if inner < squared(sites[other] - sites[cell]) <= outer:
                    clip_cell(job, sites, cell, WALLS + other)
            reach = 0.0
            for index in range(job.start, job.corners.count):
                reach = max(reach, squared(job.corners[index].place))
            inner, outer = outer, min(4.0 * outer, 4.0 * reach)
        for index in range(job.start, job.corners.count):
            job.corners[index].place += sites[cell]


@entry
def release_clipper(job: Clipper) -> None:
    release(job)


def voronoi_cells(sites: np.ndarray, low: np.ndarray, high: np.ndarray) -> Cells:
    """The sites must lie in the box, and no five on one sphere."""
    job, points = allocate(Clipper), np.ascontiguousarray(sites, np.float64)
    job["low"], job["high"] = low, high
    try:
        find_cells(job, points)  # type: ignore[arg-type]
        corners: Any = items(job["corners"], Corner)
        return Cells(corners["place"].copy(), corners["cell"].astype(np.int64), corners["planes"].astype(np.int64))
    finally:
        release_clipper(job)
