"""The size and shape of the patch over which two bodies are glued."""

from typing import Annotated

import numpy as np

from ..kernel.layout import Array, Record, Table
from ..kernel.primitives import clear, local
from ..kernel.program import kernel
from ..kernel.vectors import HUGE, Vec3, cross, dot, perpendicular, sqrt, unit
from ..records.bonds import CORNERS, Bond
from ..records.collision import PairQuery
from ..tolerances import BOND_SPOT, SAME_PATCH, SLIVER

COMPASS = 32  # directions in which a patch's outline is sought
COSINE, SINE = np.round((np.cos(2 * np.pi / COMPASS), np.sin(2 * np.pi / COMPASS)), 12).tolist()


class Patch(Record):
    """Its points have x and y in its plane."""

    origin: Vec3
    u: Vec3
    v: Vec3
    outline: Annotated[Array[Vec3], COMPASS]
    farthest: Annotated[Array[float], COMPASS]
    area: float
    first: Vec3  # moment
    second: Vec3  # xx, yy and xy


@kernel
def begin_patch(patch: Patch, origin: Vec3, normal: Vec3) -> None:
    clear(patch)
    patch.origin, patch.u, patch.v = origin, perpendicular(normal), cross(normal, perpendicular(normal))
    for index in range(COMPASS):
        patch.farthest[index] = -HUGE


@kernel
def add_point(patch: Patch, place: Vec3) -> Vec3:
    point = Vec3(dot(place - patch.origin, patch.u), dot(place - patch.origin, patch.v), 0.0)
    x, y = 0.8, 0.6  # askew, so that no side of a box lies square to a direction
    for index in range(COMPASS):
        if point.x * x + point.y * y > patch.farthest[index]:
            patch.farthest[index], patch.outline[index] = point.x * x + point.y * y, point
        x, y = x * COSINE - y * SINE, x * SINE + y * COSINE
    return point


@kernel
def add_side(patch: Patch, p: Vec3, q: Vec3) -> None:
    """The triangle between it and the origin."""
    part, s = 0.5 * cross(p, q).z, p + q
    patch.area, patch.first = patch.area + part, patch.first + s * (part / 3.0)
    for each in (p, q, s):
        patch.second += Vec3(each.x * each.x, each.y * each.y, each.x * each.y) * (part / 12.0)


@kernel
def end_patch(patch: Patch, bond: Bond, narrowest: float, spot: float) -> Vec3:
    """Fill in the bond's shape in world axes, and return its centre. One that is too narrow gets a dab of glue."""
    bond.normal, bond.along, bond.half_width, mean = cross(patch.u, patch.v), patch.u, 0.0, patch.first * 0.0
    for index in range(COMPASS):
        mean += patch.outline[index] / COMPASS
    if patch.area > narrowest * narrowest:
        mean, second = patch.first / patch.area, patch.second / patch.area
        xx, yy, xy = second.x - mean.x * mean.x, second.y - mean.y * mean.y, second.z - mean.x * mean.y
        spread = sqrt(0.25 * (xx - yy) * (xx - yy) + xy * xy)
        most, least = 0.5 * (xx + yy) + spread, max(0.5 * (xx + yy) - spread, 0.0)
        if spread > 1e-6 * most:
            x, y = (most - yy, xy) if xx > yy else (xy, most - xx)
            bond.along = unit(patch.u * x + patch.v * y)
        bond.area, bond.half_length, bond.half_width = patch.area, sqrt(3.0 * most), sqrt(3.0 * least)
    bond.is_spot = not bond.half_width > narrowest
    if bond.is_spot:
        bond.area, bond.half_length, bond.half_width = 4.0 * spot * spot, spot, spot
    for index in range(CORNERS):
        point, corner = patch.outline[index * (COMPASS // CORNERS)] - mean, bond.corners[index]
        arm = patch.u * point.x + patch.v * point.y
        corner.lengthwise, corner.crosswise = dot(arm, bond.along), dot(arm, cross(bond.normal, bond.along))
        if bond.is_spot:
            corner.lengthwise, corner.crosswise = spot if index & 1 else -spot, spot if index & 2 else -spot
    return patch.origin + patch.u * mean.x + patch.v * mean.y


@kernel
def measure_contact(query: PairQuery, bond: Bond, size: float) -> Vec3:
    """The patch within the points at which two shapes touch."""
    patch, nearest = local(Patch), 0
    for index in range(query.candidates.count):
        nearest = index if query.candidates[index].gap < query.candidates[nearest].gap else nearest
    normal = query.candidates[nearest].normal
    begin_patch(patch, query.candidates[nearest].place, normal)
    for candidate in query.candidates:
        if dot(candidate.normal, normal) > SAME_PATCH:
            add_point(patch, candidate.place)
    for index in range(COMPASS):
        add_side(patch, patch.outline[index], patch.outline[(index + 1) % COMPASS])
    return end_patch(patch, bond, SLIVER * size, BOND_SPOT * size)


@kernel
def measure_face(corners: Table[Vec3], start: int, stop: int, bond: Bond) -> Vec3:
    """The patch of some triangles, of three corners each, that face from A to B."""
    patch, normal = local(Patch), corners[0] * 0.0
    for index in range(3 * start, 3 * stop, 3):
        normal += cross(corners[index + 1] - corners[index], corners[index + 2] - corners[index])
    begin_patch(patch, corners[3 * start], unit(normal))
    for index in range(3 * start, 3 * stop, 3):
        p, q, r = (
            add_point(patch, corners[index]),
            add_point(patch, corners[index + 1]),
            add_point(patch, corners[index + 2]),
        )
        for tail, head in ((p, q), (q, r), (r, p)):
            add_side(patch, tail, head)
    return end_patch(patch, bond, 0.0, 0.0)
