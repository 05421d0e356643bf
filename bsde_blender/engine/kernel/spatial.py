"""Six-vectors and 6 x 6 matrices, for the motion of a rigid body and the impulses on it (Featherstone, 2008)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .program import formula
from .vectors import TINY, ZERO, Symmetric, Vec3, cross, dot, maximum, sqrt

LEAST_PIVOT = 1e-15  # of the entry that it came from; a smaller one is all rounding


class Vec6(NamedTuple):
    """A twist, which is a velocity and a spin, or a wrench, which is a force and a torque. Each is at some point."""

    linear: Vec3
    angular: Vec3

    def __add__(self, other: "Vec6") -> "Vec6":  # type: ignore[override]
        return Vec6(self.linear + other.linear, self.angular + other.angular)

    def __sub__(self, other: "Vec6") -> "Vec6":
        return Vec6(self.linear - other.linear, self.angular - other.angular)

    def __mul__(self, scale: float) -> "Vec6":  # type: ignore[override]
        return Vec6(self.linear * scale, self.angular * scale)


class Mat6(NamedTuple):
    """By rows."""

    a: Vec6
    b: Vec6
    c: Vec6
    d: Vec6
    e: Vec6
    f: Vec6

    def __matmul__(self, v: Vec6) -> Vec6:
        return _vector([power(row, v) for row in self])

    def __add__(self, other: "Mat6") -> "Mat6":  # type: ignore[override]
        return Mat6(*(own + part for own, part in zip(self, other, strict=True)))

    def __sub__(self, other: "Mat6") -> "Mat6":
        return Mat6(*(own - part for own, part in zip(self, other, strict=True)))


ZERO6 = Vec6(ZERO, ZERO)
NO_MATRIX = Mat6(*[ZERO6] * 6)


def _numbers(v: Vec6) -> list[Any]:
    return [*v.linear, *v.angular]


def _vector(numbers: Sequence[Any]) -> Vec6:
    return Vec6(Vec3(*numbers[:3]), Vec3(*numbers[3:]))


def _mirrored(m: Mat6) -> Mat6:
    """The symmetric matrix with this lower half. The compiler then drops the arithmetic of the upper half."""
    rows = [_numbers(row) for row in m]
    return Mat6(*(_vector([rows[max(i, j)][min(i, j)] for j in range(6)]) for i in range(6)))


@formula
def power(wrench: Vec6, twist: Vec6) -> float:
    return dot(wrench.linear, twist.linear) + dot(wrench.angular, twist.angular)


@formula
def twist_at(twist: Vec6, arm: Vec3) -> Vec6:
    """The same motion, at the end of the arm."""
    return Vec6(twist.linear + cross(twist.angular, arm), twist.angular)


@formula
def wrench_from(wrench: Vec6, arm: Vec3) -> Vec6:
    """One that acts at the end of the arm, as it is felt at its start."""
    return Vec6(wrench.linear, wrench.angular + cross(arm, wrench.linear))


@formula
def transposed(m: Mat6) -> Mat6:
    return Mat6(*(_vector(column) for column in zip(*map(_numbers, m), strict=True)))


@formula
def block_diagonal(mass: float, inertia: Symmetric) -> Mat6:
    xx, yy, zz, xy, xz, yz = inertia
    linear = Vec3(mass, 0.0, 0.0), Vec3(0.0, mass, 0.0), Vec3(0.0, 0.0, mass)
    angular = Vec3(xx, xy, xz), Vec3(xy, yy, yz), Vec3(xz, yz, zz)
    return Mat6(*(Vec6(row, ZERO) for row in linear), *(Vec6(ZERO, row) for row in angular))


@formula
def plus_outer(m: Mat6, v: Vec6, weight: float) -> Mat6:
    """m + weight · v vᵀ, for a symmetric m."""
    return _mirrored(Mat6(*(row + v * (part * weight) for row, part in zip(m, _numbers(v), strict=True))))


@formula
def outer_product(a: Vec6, b: Vec6) -> Mat6:
    """a bᵀ."""
    return Mat6(*(b * part for part in _numbers(a)))


@formula
def stiffness_between(stiffness: Mat6, arm_a: Vec3, arm_b: Vec3) -> Mat6:
    """For a symmetric stiffness at the end of both arms: the wrench at A's start for each twist at B's."""
    by_b = transposed(Mat6(*(wrench_from(row, arm_b) for row in stiffness)))
    return transposed(Mat6(*(wrench_from(row, arm_a) for row in by_b)))


@formula
def plus_stiffness(m: Mat6, stiffness: Mat6, arm: Vec3) -> Mat6:
    """A symmetric m, plus a stiffness at the end of the arm."""
    return _mirrored(m + stiffness_between(stiffness, arm, arm))


@formula
def mobility_at(mobility: Mat6, arm: Vec3) -> Mat6:
    """An inverse inertia, at the end of the arm."""
    half = transposed(Mat6(*(twist_at(row, arm) for row in mobility)))
    return _mirrored(Mat6(*(twist_at(row, arm) for row in half)))


@formula
def less_product(m: Mat6, p: Mat6, q: Mat6) -> Mat6:
    """m − p qᵀ."""
    return Mat6(*(own - q @ row for own, row in zip(m, p, strict=True)))


@formula
def less_square(m: Mat6, p: Mat6) -> Mat6:
    """m − p pᵀ, for a symmetric m."""
    return _mirrored(less_product(m, p, p))


@formula
def cholesky(m: Mat6) -> Mat6:
    """The lower L with L Lᵀ = m. Its diagonal is stored as reciprocals, so that solving needs no division."""
    rows = [_numbers(row) for row in m]
    for i in range(6):
        least = abs(rows[i][i]) * LEAST_PIVOT + TINY
        for j in range(i + 1):
            for k in range(j):
                rows[i][j] = rows[i][j] - rows[i][k] * rows[j][k]
            rows[i][j] = rows[i][j] * rows[j][j] if j < i else 1.0 / sqrt(maximum(rows[i][i], least))
    return Mat6(*map(_vector, rows))


@formula
def solve_lower(factor: Mat6, v: Vec6) -> Vec6:
    """L⁻¹ v."""
    rows, x = [_numbers(row) for row in factor], _numbers(v)
    for i in range(6):
        for k in range(i):
            x[i] = x[i] - rows[i][k] * x[k]
        x[i] = x[i] * rows[i][i]
    return _vector(x)


@formula
def solve_upper(factor: Mat6, v: Vec6) -> Vec6:
    """L⁻ᵀ v."""
    rows, x = [_numbers(row) for row in factor], _numbers(v)
    for i in reversed(range(6)):
        for k in range(i + 1, 6):
            x[i] = x[i] - rows[k][i] * x[k]
        x[i] = x[i] * rows[i][i]
    return _vector(x)


@formula
def solve_rows(factor: Mat6, m: Mat6) -> Mat6:
    """m L⁻ᵀ."""
    return Mat6(*(solve_lower(factor, row) for row in m))
