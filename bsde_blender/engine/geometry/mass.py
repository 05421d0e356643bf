"""Volume, centre of mass and inertia. Sums are written out, since `matmul` rounds differently from CPU to CPU."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kernel.vectors import Symmetric
from .frames import cross, dot, length, product, transform

Floats = NDArray[np.float64]


class MassProperties(NamedTuple):
    volume: float
    center: Floats  # (3,)
    inertia: Floats  # (3, 3) about the centre, at a density of 1
    cavity: float = 0.0  # the volume of sealed voids, which weigh nothing and keep a fluid out


def matrix_of(m: Symmetric) -> Floats:
    return np.array([[m.xx, m.xy, m.xz], [m.xy, m.yy, m.yz], [m.xz, m.yz, m.zz]])


def symmetric_of(matrix: Floats) -> Symmetric:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = matrix.tolist()
    return Symmetric(xx, yy, zz, xy, xz, yz)


def _inertia_of(second_moment: Floats) -> Floats:
    inertia: Floats = np.trace(second_moment) * np.eye(3) - second_moment
    return inertia


def _second_moment(weights: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
    """∫ x xᵀ is w (a aᵀ + b bᵀ + c cᵀ + s sᵀ), s = a + b + c.

    For a triangle w is A / 12, and for the tetrahedron between it and zero V / 20.
    """
    points, moment = [v.T.copy() for v in (a, b, c, a + b + c)], np.zeros((3, 3))
    for i, j in zip(*np.triu_indices(3), strict=True):
        moment[i, j] = moment[j, i] = (weights * sum(v[i] * v[j] for v in points)).sum()
    return moment


def polyhedron_mass(vertices: ArrayLike, triangles: ArrayLike) -> MassProperties:
    """Of a closed mesh, as a sum of tetrahedra. The volume is negative if the mesh is inside out."""
    points = np.asarray(vertices, dtype=np.float64)
    apex = points.mean(axis=0)
    corners = (points - apex)[np.asarray(triangles)]
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    volumes = dot(a, cross(b, c)) / 6
    volume = float(volumes.sum())
    if volume == 0:
        return MassProperties(0.0, apex, np.zeros((3, 3)))
    total = a + b + c
    center = (volumes[:, None] * total).sum(axis=0) / (4 * volume)
    second_moment = _second_moment(volumes / 20, a, b, c) - volume * np.outer(center, center)
    return MassProperties(volume, apex + center, _inertia_of(second_moment))


def sheet_mass(corners: Floats, thickness: float) -> MassProperties:
    """Of triangles, (n, 3, 3), as thin plates."""
    apex = corners[:, 0].mean(axis=0)
    a, b, c = (corners - apex).transpose(1, 0, 2)
    volumes, total = length(cross(b - a, c - a)) * (thickness / 2), a + b + c
    volume = float(volumes.sum())
    if volume == 0:
        return MassProperties(0.0, apex, np.zeros((3, 3)))
    center = (volumes[:, None] * total).sum(axis=0) / (3 * volume)
    moment = _second_moment(volumes / 12, a, b, c) - volume * np.outer(center, center)
    return MassProperties(
        volume, apex + center, _inertia_of(np.add(moment, np.eye(3) * volume * thickness * thickness / 36))
    )


def stretched_mass(mass: MassProperties, matrix: Floats) -> MassProperties:
    """The second moments, trace(I) / 2 − I, stretch with each of their two axes and grow with the volume."""
    growth = abs(float(dot(matrix[0], cross(matrix[1], matrix[2]))))
    moments = product(product(matrix, np.trace(mass.inertia) / 2 * np.eye(3) - mass.inertia), matrix.T)
    inertia = _inertia_of((moments + moments.T) * (growth / 2))
    return MassProperties(mass.volume * growth, transform(matrix, mass.center), inertia, mass.cavity * growth)


def combine(parts: Sequence[MassProperties]) -> MassProperties:
    """Of several parts of one density, by the parallel axis theorem."""
    volume = math.fsum(part.volume for part in parts)
    if len(parts) == 1 or volume == 0:
        return parts[0]
    center = np.sum([part.volume * part.center for part in parts], axis=0) / volume
    shifts = [part.volume * _inertia_of(np.outer(part.center - center, part.center - center)) for part in parts]
    inertia = np.sum([part.inertia for part in parts] + shifts, axis=0)
    return MassProperties(volume, center, inertia, math.fsum(part.cavity for part in parts))
