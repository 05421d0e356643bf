"""Most small meshes need no mending. One pass tells, and weighs them, ten times faster than `Surface` can."""

from functools import cached_property
from typing import Any

import numpy as np

from ..kernel.layout import Record, Table
from ..kernel.memory import allocate
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, length, lower, unit, upper
from .mass import MassProperties
from .records import NONE
from .surface import SMALLEST_VOLUME, Surface
from .topology import area_vectors

MOST_TRIANGLES = 1_000  # Beyond this, numpy is as fast.
# A box or a round shape reaches equally far both ways from its centre. This share of its radius is well beyond what
# `recognise` forgives.
LOPSIDED = 0.08


class Survey(Record):
    size: float
    area: float
    volume: float
    center: Vec3
    squares: Vec3  # ∫ x², y², z² about the centre
    products: Vec3  # ∫ yz, zx, xy
    is_lopsided: bool


@kernel
def next_side(side: int) -> int:
    return side - 2 if side % 3 == 2 else side + 1


@kernel
def count_edges(corners: Table[int], links: Table[int], tail: int, head: int) -> int:
    count, side = 0, links[corners.count + tail]
    while side != NONE:
        count += corners[next_side(side)] == head
        side = links[side]
    return count


@kernel
def is_one_shell(vertex_count: int, corners: Table[int], links: Table[int]) -> bool:
    """Every edge runs once each way, and all vertices hang together. `links` is scratch, filled with NONE.

    It holds for each side the next that leaves the same vertex, then each vertex's first side, then two more for each.
    """
    firsts = corners.count
    for side in range(corners.count):
        links[side], links[firsts + corners[side]] = links[firsts + corners[side]], side
    seen, queue, done, found = firsts + vertex_count, firsts + 2 * vertex_count, 0, 1
    links[seen] = links[queue] = 0
    while done < found:
        tail, done = links[queue + done], done + 1
        side = links[firsts + tail]
        while side != NONE:
            head = corners[next_side(side)]
            if head == tail or count_edges(corners, links, head, tail) != 1:
                return False
            if links[seen + head] == NONE:
                links[seen + head], links[queue + found], found = 0, head, found + 1
            side = links[side]
    return found == vertex_count


@kernel
def weigh(survey: Survey, vertices: Table[Vec3], corners: Table[int], apex: Vec3) -> None:
    """As `polyhedron_mass` does. The second moments are about the apex."""
    volume, area, moment, squares, products = 0.0, 0.0, ZERO, ZERO, ZERO
    for side in range(0, corners.count, 3):
        a, b, c = vertices[corners[side]] - apex, vertices[corners[side + 1]] - apex, vertices[corners[side + 2]] - apex
        own = dot(a, cross(b, c)) / 6
        volume, area, moment = volume + own, area + length(cross(b - a, c - a)) / 2, moment + (a + b + c) * own
        for v in (a, b, c, a + b + c):
            squares = squares + Vec3(v.x * v.x, v.y * v.y, v.z * v.z) * (own / 20)
            products = products + Vec3(v.y * v.z, v.z * v.x, v.x * v.y) * (own / 20)
    survey.volume, survey.area, survey.squares, survey.products = volume, area, squares, products
    survey.center = apex + moment * (0.25 / volume if volume > 0.0 else 0.0)


@kernel
def is_lopsided(vertices: Table[Vec3], corners: Table[int], center: Vec3) -> bool:
    radius = 0.0
    for index in range(vertices.count):
        radius = max(radius, length(vertices[index] - center))
    for side in range(0, corners.count, 3):
        a, low, high = vertices[corners[side]], HUGE, -HUGE
        normal = unit(cross(vertices[corners[side + 1]] - a, vertices[corners[side + 2]] - a))
        for index in range(vertices.count):
            height = dot(vertices[index] - center, normal)
            low, high = min(low, height), max(high, height)
        if abs(low + high) > LOPSIDED * radius:
            return True
    return False


@entry
def survey_mesh(survey: Survey, vertices: Table[Vec3], corners: Table[int], links: Table[int]) -> None:
    """Leaves the volume at zero unless the mesh is one closed shell."""
    if is_one_shell(vertices.count, corners, links):
        low, high = vertices[0], vertices[0]
        for index in range(vertices.count):
            low, high = lower(low, vertices[index]), upper(high, vertices[index])
        survey.size = max(high.x - low.x, high.y - low.y, high.z - low.z)
        weigh(survey, vertices, corners, (low + high) * 0.5)
        weigh(survey, vertices, corners, survey.center)
        survey.is_lopsided = is_lopsided(vertices, corners, survey.center)


def mass_of(survey: Any) -> MassProperties:
    (xx, yy, zz), (yz, zx, xy) = survey["squares"].tolist(), survey["products"].tolist()
    inertia = np.array([[yy + zz, -xy, -zx], [-xy, xx + zz, -yz], [-zx, -yz, xx + yy]])
    return MassProperties(float(survey["volume"]), survey["center"].copy(), inertia)


class CleanSurface(Surface):
    """One closed shell that faces outwards."""

    is_closed = True

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, survey: Any) -> None:
        self.vertices, self.triangles = vertices, triangles
        self.size, self.area, self.is_lopsided = (
            float(survey["size"]),
            float(survey["area"]),
            bool(survey["is_lopsided"]),
        )
        self.mass_properties = mass_of(survey)

    @cached_property
    def corners(self) -> np.ndarray:
        return self.vertices[self.triangles]

    @cached_property
    def area_vectors(self) -> np.ndarray:  # type: ignore[override]
        return area_vectors(self.corners)


def surface_of(vertices: np.ndarray, triangles: np.ndarray) -> Surface:
    triangles = triangles.astype(np.int64, copy=False)
    if 0 < len(triangles) <= MOST_TRIANGLES and triangles.view(np.uint64).max() < len(vertices):
        survey, links = allocate(Survey), np.full(triangles.size + 3 * len(vertices), NONE, np.int64)
        points: Any = np.ascontiguousarray(vertices)
        survey_mesh(survey, points, triangles.ravel(), links)  # type: ignore[arg-type]
        area, volume = float(survey["area"]), float(survey["volume"])
        if volume > SMALLEST_VOLUME * area * np.sqrt(area):
            return CleanSurface(vertices, triangles, survey)
    return Surface(vertices, triangles)
