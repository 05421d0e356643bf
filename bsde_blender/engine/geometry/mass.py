"""Volume, centre of mass and inertia. Sums are written out, since `matmul` rounds differently from CPU to CPU."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kernel.vectors import Symmetric

Floats = NDArray[np.float64]


class MassProperties(NamedTuple):
    volume: float
    center: Floats  # (3,)
    inertia: Floats  # (3, 3) about the centre, at a density of 1


def matrix_of(m: Symmetric) -> Floats:
    return np.array([[m.xx, m.xy, m.xz], [m.xy, m.yy, m.yz], [m.xz, m.yz, m.zz]])


def symmetric_of(matrix: Floats) -> Symmetric:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = matrix.tolist()
    return Symmetric(xx, yy, zz, xy, xz, yz)


def _inertia_of(second_moment: Floats) -> Floats:
    inertia: Floats = np.trace(second_moment) * np.eye(3) - second_moment
    return inertia


def polyhedron_mass(vertices: ArrayLike, triangles: ArrayLike) -> MassProperties:
    """Of a closed mesh, as a sum of tetrahedra. The volume is negative if the mesh is inside out."""
    points = np.asarray(vertices, dtype=np.float64)
    apex = points.mean(axis=0)
    corners = (points - apex)[np.asarray(triangles)]
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    volumes = (a * np.cross(b, c)).sum(axis=1) / 6
    volume = float(volumes.sum())
    if volume == 0:
        return MassProperties(0.0, apex, np.zeros((3, 3)))
    total = a + b + c
    center = (volumes[:, None] * total).sum(axis=0) / (4 * volume)
    # A tetrahedron with one corner at zero has ∫ x xᵀ dV = V / 20 · (a aᵀ + b bᵀ + c cᵀ + s sᵀ), s = a + b + c.
    products = sum(v[:, :, None] * v[:, None, :] for v in (a, b, c, total))
    second_moment = (volumes[:, None, None] * products).sum(axis=0) / 20 - volume * np.outer(center, center)
    return MassProperties(volume, apex + center, _inertia_of(second_moment))


def combine(parts: Sequence[MassProperties]) -> MassProperties:
    """Of several parts of one density, by the parallel axis theorem."""
    volume = sum(part.volume for part in parts)
    if len(parts) == 1 or volume == 0:
        return parts[0]
    center = np.sum([part.volume * part.center for part in parts], axis=0) / volume
    shifts = [part.volume * _inertia_of(np.outer(part.center - center, part.center - center)) for part in parts]
    return MassProperties(volume, center, np.sum([part.inertia for part in parts] + shifts, axis=0))
