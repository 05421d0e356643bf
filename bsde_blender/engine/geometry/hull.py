"""Makes the arrays of a convex hull from any cloud of points."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import SMALLEST_LENGTH
from ..kernel.layout import F32, I32, LANES, Record, Table, dtype_of
from ..kernel.memory import allocate, items
from ..kernel.primitives import append, release, resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, Vec3, across, length, lower, squared, unit, upper
from .clean import Survey, mass_of, weigh
from .compass import FEW_VERTICES, SECTORS, list_rivals
from .mass import Floats, MassProperties
from .quickhull import DETAIL, GRID, HullBuilder, build_hull
from .records import Face, Forms

ROW = 5 * LANES  # numbers in a row of `Forms`
THINNEST = 0.002  # of the diameter: what a flat or straight cloud is thickened to, like card


class HullArrays(NamedTuple):
    center: Floats
    half: Floats
    reach: float
    area: float
    mass_properties: MassProperties
    vertices: Floats  # from the centre
    triangles: NDArray[np.int32]
    tables: dict[str, NDArray[Any]]  # the rest of its `Geometry`


def _thickened(points: Floats) -> Floats:
    """The points themselves if they span a volume; otherwise copies to either side, in each direction they lack."""
    offsets = points - points[0]
    diameter = 0.0
    axes: list[Floats] = []
    for _ in range(3):
        distances = np.sqrt((offsets * offsets).sum(axis=1))
        distance = float(distances.max())
        diameter = diameter or distance
        if diameter < SMALLEST_LENGTH:
            raise ValueError("points must not all lie at one spot")
        if distance > 10 * DETAIL * diameter:
            axis = offsets[distances.argmax()] / distance
        else:
            axis = np.cross(axes[0], axes[1] if len(axes) > 1 else np.eye(3)[np.abs(axes[0]).argmin()])
            axis /= np.sqrt((axis * axis).sum())
            points = np.concatenate([points + side * THINNEST * diameter * axis for side in (-0.5, 0.5)])
        axes.append(axis)
        offsets = offsets - (offsets * axis).sum(axis=1)[:, None] * axis
    return points


class HullJob(Record):
    builder: HullBuilder
    center: Vec3
    half: Vec3
    reach: float
    survey: Survey
    numbers: Table[I32]  # of each point among the vertices
    vertices: Table[Vec3]
    corners: Table[int]
    chosen: Table[I32]
    sectors: Table[I32]
    forms: Table[F32]  # of the vertices, then of the faces


@entry
def spans_volume(points: Table[Vec3]) -> bool:
    """The test of `_thickened`, which few clouds fail."""
    first, second, diameter = ZERO, ZERO, 0.0
    for _ in range(3):
        farthest = ZERO
        for index in range(points.count):
            offset = across(across(points[index] - points[0], first), second)
            farthest = offset if squared(offset) > squared(farthest) else farthest
        diameter = max(diameter, length(farthest))
        if diameter < SMALLEST_LENGTH or length(farthest) <= 10 * DETAIL * diameter:
            return False
        first, second = second, unit(farthest)
    return True


@kernel
def snap_points(job: HullJob, points: Table[Vec3]) -> None:
    low, high = points[0], points[0]
    for index in range(points.count):
        low, high = lower(low, points[index]), upper(high, points[index])
    job.center, job.half = (low + high) * 0.5, (high - low) * 0.5
    job.builder.tolerance = DETAIL * 2 * max(job.half.x, job.half.y, job.half.z)
    cell = job.half / (GRID / 2)
    for index in range(points.count):
        offset = points[index] - job.center
        cells = Vec3(nearest(offset.x / cell.x), nearest(offset.y / cell.y), nearest(offset.z / cell.z))
        append(job.builder.cells, cells)
        append(job.builder.points, Vec3(cells.x * cell.x, cells.y * cell.y, cells.z * cell.z))


@kernel
def nearest(value: float) -> float:
    """Halves go away from zero, so that a symmetric cloud stays so."""
    return float(math.floor(value + 0.5) if value >= 0.0 else -math.floor(0.5 - value))


@kernel
def pack_forms(job: HullJob, of_faces: bool) -> None:
    """Rows of `Forms` for the chosen vertices or faces; the last is repeated to fill the lanes."""
    start, rows = job.forms.count, (job.chosen.count + LANES - 1) // LANES
    resize(job.forms, start + rows * ROW)
    for place in range(rows * LANES):
        index, at = job.chosen[min(place, job.chosen.count - 1)], start + place // LANES * ROW + place % LANES
        slope = job.builder.faces[index].normal if of_faces else job.vertices[index]
        job.forms[at], job.forms[at + LANES], job.forms[at + 2 * LANES] = slope.x, slope.y, slope.z
        job.forms[at + 3 * LANES] = job.builder.faces[index].offset if of_faces else 0.0
        job.forms[at + 4 * LANES] = float(index)


@kernel
def choose_all(job: HullJob, count: int) -> None:
    job.chosen.count = 0
    for index in range(count):
        append(job.chosen, index)


@kernel
def pack_all_forms(job: HullJob) -> None:
    append(job.sectors, 0)
    for sector in range(SECTORS if job.vertices.count > FEW_VERTICES else 1):
        if job.vertices.count > FEW_VERTICES:
            list_rivals(job.vertices, sector, job.chosen)
        else:
            choose_all(job, job.vertices.count)
        pack_forms(job, False)
        append(job.sectors, job.forms.count // ROW)
    choose_all(job, job.builder.faces.count)
    pack_forms(job, True)


@entry
def make_hull(job: HullJob, points: Table[Vec3]) -> None:
    hull = job.builder
    snap_points(job, points)
    build_hull(hull)
    resize(job.numbers, points.count)
    for index in range(hull.corners.count):
        job.numbers[hull.corners[index]] = index
        append(job.vertices, hull.points[hull.corners[index]])
        job.reach = max(job.reach, length(job.vertices[index]))
    for facet in hull.facets:
        for corner in range(3):
            append(job.corners, int(job.numbers[facet.corners[corner]]))
    for index in range(hull.outline.count):
        hull.outline[index] = job.numbers[hull.outline[index]]
    pack_all_forms(job)
    weigh(job.survey, job.vertices, job.corners, ZERO)
    weigh(job.survey, job.vertices, job.corners, job.survey.center)


@entry
def release_hull(job: HullJob) -> None:
    release(job)


def convex_hull(points: Any) -> HullArrays:
    if len(points) == 0:
        raise ValueError("points must not be empty")
    job = allocate(HullJob)
    try:
        make_hull(job, points if spans_volume(points) else _thickened(points))  # type: ignore[arg-type]
        vertices, triangles = items(job["vertices"], Vec3).copy(), items(job["corners"], int).astype(np.int32)
        faces, outline = items(job["builder"]["faces"], Face).copy(), items(job["builder"]["outline"], I32).copy()
        forms, sectors = items(job["forms"], F32).copy().view(dtype_of(Forms)), items(job["sectors"], I32).copy()
        center, survey = job["center"].copy(), job["survey"]
        mass = mass_of(survey)
        tables = {
            "faces": faces,
            "outline": outline,
            "vertex_forms": forms[: sectors[-1]],
            "face_forms": forms[sectors[-1] :],
            "sectors": sectors,
        }
        sizes = job["half"].copy(), float(job["reach"]), float(survey["area"])
        mass = mass._replace(center=mass.center + center)
        return HullArrays(center, *sizes, mass, vertices, triangles.reshape(-1, 3), tables)
    finally:
        release_hull(job)
