"""Vectors, quaternions and matrices. One source serves floats in Python, and scalars and SIMD lanes in kernels."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, TypeVar

from .program import formula

T = TypeVar("T")
TINY = 1e-30  # keeps a division by zero finite, in float32 too
HUGE = 1e30


class Vec3(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: Iterable[float]) -> "Vec3":  # type: ignore[override]
        x, y, z = other
        return Vec3(self.x + x, self.y + y, self.z + z)

    def __radd__(self, other: Iterable[float]) -> "Vec3":
        return self + other

    def __sub__(self, other: Iterable[float]) -> "Vec3":
        x, y, z = other
        return Vec3(self.x - x, self.y - y, self.z - z)

    def __rsub__(self, other: Iterable[float]) -> "Vec3":
        return -self + other

    def __neg__(self) -> "Vec3":
        return Vec3(-self.x, -self.y, -self.z)

    def __mul__(self, scale: float) -> "Vec3":  # type: ignore[override]
        return Vec3(self.x * scale, self.y * scale, self.z * scale)

    def __rmul__(self, scale: float) -> "Vec3":  # type: ignore[override]
        return self * scale

    def __truediv__(self, divisor: float) -> "Vec3":
        return self * (1.0 / divisor)


class Quat(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class Mat3(NamedTuple):
    """By columns."""

    x: Vec3
    y: Vec3
    z: Vec3

    def __matmul__(self, v: Vec3) -> Vec3:
        return self.x * v.x + self.y * v.y + self.z * v.z


class Symmetric(NamedTuple):
    """A symmetric 3 x 3 matrix, such as an inertia tensor."""

    xx: float
    yy: float
    zz: float
    xy: float
    xz: float
    yz: float

    def __matmul__(self, v: Vec3) -> Vec3:
        return Vec3(
            self.xx * v.x + self.xy * v.y + self.xz * v.z,
            self.xy * v.x + self.yy * v.y + self.yz * v.z,
            self.xz * v.x + self.yz * v.y + self.zz * v.z,
        )

    def __add__(self, other: "Symmetric") -> "Symmetric":  # type: ignore[override]
        return Symmetric(*(own + part for own, part in zip(self, other, strict=True)))

    def __mul__(self, scale: float) -> "Symmetric":  # type: ignore[override]
        xx, yy, zz, xy, xz, yz = self
        return Symmetric(xx * scale, yy * scale, zz * scale, xy * scale, xz * scale, yz * scale)


Vec3f = Annotated[Vec3, "f4"]
Mat3f = Annotated[Mat3, "f4"]
Symmetricf = Annotated[Symmetric, "f4"]
ZERO = Vec3(0.0, 0.0, 0.0)
X_AXIS, Y_AXIS, Z_AXIS = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)
IDENTITY = Quat(0.0, 0.0, 0.0, 1.0)
NO_INERTIA = Symmetric(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@formula
def sqrt(x: Any) -> float:
    root: float = math.sqrt(x) if isinstance(x, float) else x.sqrt()
    return root


@formula
def nearest_integer(x: Any) -> float:
    whole: float = float(round(x)) if isinstance(x, float) else x.nearest_integer()
    return whole


@formula
def select(condition: Any, yes: T, no: T) -> T:
    """`yes if condition else no`, lane by lane and without a branch."""
    chosen: T = condition.select(yes, no) if hasattr(condition, "select") else yes if condition else no
    return chosen


@formula
def minimum(a: Any, b: Any) -> Any:
    return select(a < b, a, b)


@formula
def maximum(a: Any, b: Any) -> Any:
    return select(a > b, a, b)


@formula
def clamp(x: Any, low: Any, high: Any) -> Any:
    return minimum(maximum(x, low), high)


@formula
def reciprocal(x: float) -> float:
    """1 / x, or 0 where x is not positive: the mass of a row that nothing can move."""
    return select(x > TINY, 1.0 / maximum(x, TINY), 0.0)


@formula
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def squared(v: Vec3) -> float:
    return dot(v, v)


@formula
def length(v: Vec3) -> float:
    return sqrt(dot(v, v))


@formula
def unit(v: Vec3) -> Vec3:
    """The direction of v; zero stays zero."""
    return v * reciprocal(length(v))


@formula
def across(v: Vec3, normal: Vec3) -> Vec3:
    """The part of v that is perpendicular to a unit normal."""
    return v - normal * dot(v, normal)


@formula
def shortened(v: Vec3, limit: float) -> Vec3:
    """v, scaled down if it is longer than `limit`."""
    size = length(v)
    # A limit of zero must also stop a vector so short that its length underflows.
    return v * select(size >= limit, limit / maximum(size, TINY), 1.0)


@formula
def perpendicular(v: Vec3) -> Vec3:
    """Some unit vector at right angles to the unit vector v."""
    zero = v.x - v.x
    return unit(select(abs(v.x) > 0.5, Vec3(v.y, -v.x, zero), Vec3(zero, v.z, -v.y)))


@formula
def splat(x: float) -> Vec3:
    return Vec3(x, x, x)


@formula
def lower(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(*map(minimum, a, b))


@formula
def upper(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(*map(maximum, a, b))


@formula
def absolute(v: Vec3) -> Vec3:
    return Vec3(abs(v.x), abs(v.y), abs(v.z))


@formula
def component(v: Vec3, axis: int) -> float:
    return select(axis == 0, v.x, select(axis == 1, v.y, v.z))


@formula
def imaginary(q: Quat) -> Vec3:
    return Vec3(q.x, q.y, q.z)


@formula
def conjugate(q: Quat) -> Quat:
    return Quat(-q.x, -q.y, -q.z, q.w)


@formula
def compose(p: Quat, q: Quat) -> Quat:
    """The rotation q, followed by p."""
    u, v = imaginary(p), imaginary(q)
    return Quat(*(v * p.w + u * q.w + cross(u, v)), p.w * q.w - dot(u, v))


@formula
def normalized(q: Quat) -> Quat:
    scale = 1.0 / sqrt(squared(imaginary(q)) + q.w * q.w)
    return Quat(q.x * scale, q.y * scale, q.z * scale, q.w * scale)


@formula
def rotate(q: Quat, v: Vec3) -> Vec3:
    twice = cross(imaginary(q), v) * 2.0
    return v + twice * q.w + cross(imaginary(q), twice)


@formula
def unrotate(q: Quat, v: Vec3) -> Vec3:
    return rotate(conjugate(q), v)


@formula
def tangent_ratio(angle_squared: float) -> float:
    """tan(a / 2) / (a / 2) by its series: within 1e-6 up to half a radian, and the same bits on every CPU."""
    return 1.0 + angle_squared * (1.0 / 12.0 + angle_squared * (1.0 / 120.0 + angle_squared * (17.0 / 20160.0)))


@formula
def turned(q: Quat, turn: Vec3) -> Quat:
    """q after turning by a rotation vector in world axes, of up to about a radian."""
    half = turn * (0.5 * tangent_ratio(squared(turn)))
    return normalized(compose(Quat(half.x, half.y, half.z, 1.0), q))


def shortest_turn(start: Vec3, end: Vec3) -> Quat:
    """The rotation that takes one unit vector to another. For Python only."""
    between = start + end
    if squared(between) < 1e-20:
        return Quat(*perpendicular(start), 0.0)
    return normalized(Quat(*cross(start, between), 0.5 * squared(between)))


@formula
def turn_of(q: Quat) -> Vec3:
    """The shortest rotation vector of a unit quaternion. The angle is halved until a short series will do."""
    tangent = imaginary(q) * (select(q.w < 0.0, -1.0, 1.0) / (1.0 + abs(q.w)))  # of a quarter of the angle
    for _ in range(3):
        tangent = tangent / (1.0 + sqrt(1.0 + squared(tangent)))
    t = squared(tangent)
    return tangent * (32.0 * (1.0 - t * (1.0 / 3.0 - t * (1.0 / 5.0 - t * (1.0 / 7.0 - t / 9.0)))))


@formula
def arctangent(y: float, x: float) -> float:
    """atan2 within 1e-7, with the same bits on every CPU (Abramowitz and Stegun, 4.4.49)."""
    ratio = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), TINY)
    series = 0.0028662257
    for term in (
        -0.0161657367,
        0.0429096138,
        -0.07528964,
        0.1065626393,
        -0.1420889944,
        0.1999355085,
        -0.3333314528,
        1.0,
    ):
        series = ratio * ratio * series + term
    angle = select(abs(y) > abs(x), 0.5 * math.pi - ratio * series, ratio * series)
    angle = select(x < 0.0, math.pi - angle, angle)
    return select(y < 0.0, -angle, angle)


@formula
def decay(x: float) -> float:
    """e to the −x, for x ≥ 0, within 1e-8 and with the same bits on every CPU."""
    small = minimum(x, 256.0) / 256.0
    kept = 1.0 / (1.0 + small * (1.0 + small * (0.5 + small * (1.0 / 6.0 + small / 24.0))))
    for _ in range(8):
        kept = kept * kept
    return kept


@formula
def mean_decay(x: float) -> float:
    """The mean of `decay` between 0 and x."""
    return select(x < 1e-4, 1.0 - 0.5 * x, (1.0 - decay(x)) / maximum(x, 1e-4))


@formula
def logarithm(x: float) -> float:
    """The natural one, for x ≥ 1. Roots bring x near to 1, where a short series will do."""
    for _ in range(8):
        x = sqrt(x)
    ratio = (x - 1.0) / (x + 1.0)
    return 512.0 * ratio * (1.0 + ratio * ratio * (1.0 / 3.0 + ratio * ratio / 5.0))


@formula
def axes_of(q: Quat) -> Mat3:
    x, y, z, w = q
    return Mat3(
        Vec3(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)),
        Vec3(2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)),
        Vec3(2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@formula
def into(axes: Mat3, v: Vec3) -> Vec3:
    """v in the given axes: the transpose times v."""
    return Vec3(dot(axes.x, v), dot(axes.y, v), dot(axes.z, v))


@formula
def in_world(q: Quat, tensor: Symmetric) -> Symmetric:
    """R T Rᵀ: a tensor given in the axes of a body with rotation q."""
    x, y, z = axes_of(conjugate(q))
    tx, ty, tz = tensor @ x, tensor @ y, tensor @ z
    return Symmetric(dot(x, tx), dot(y, ty), dot(z, tz), dot(x, ty), dot(x, tz), dot(y, tz))


@formula
def outer(v: Vec3) -> Symmetric:
    """v vᵀ."""
    return Symmetric(v.x * v.x, v.y * v.y, v.z * v.z, v.x * v.y, v.x * v.z, v.y * v.z)


@formula
def point_inertia(v: Vec3) -> Symmetric:
    """Of a unit mass at v."""
    x, y, z = v
    return Symmetric(y * y + z * z, x * x + z * z, x * x + y * y, -x * y, -x * z, -y * z)


@formula
def trace(m: Symmetric) -> float:
    return m.xx + m.yy + m.zz


@formula
def inverse(m: Symmetric) -> Symmetric:
    """The inverse of a positive definite matrix, or zero for a singular one."""
    xx, xy, xz = m.yy * m.zz - m.yz * m.yz, m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy
    cofactors = Symmetric(xx, m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy, xy, xz, m.xy * m.xz - m.xx * m.yz)
    determinant = m.xx * xx + m.xy * xy + m.xz * xz
    return cofactors * select(determinant > 0.0, 1.0 / select(determinant > 0.0, determinant, 1.0), 0.0)
