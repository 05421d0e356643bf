"""Validation at the engine's boundary. Kernels check nothing, so every number from outside passes through here."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .kernel.vectors import Quat, Vec3, normalized

T = TypeVar("T")
Choice = TypeVar("Choice", bound=Enum)

LARGEST = 1e12  # products of a few such numbers stay finite in float32
SMALLEST_LENGTH = 1e-6  # m


def number(name: str, value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    if not low <= result <= high:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, not {result:g}")
    return result


def extent(name: str, value: Any) -> float:
    """A length that must not vanish."""
    return number(name, value, SMALLEST_LENGTH, 1 / SMALLEST_LENGTH)


def numbers(name: str, values: Any, count: int) -> list[float]:
    try:
        result = list(map(float, values))
    except (TypeError, ValueError, OverflowError):
        result = []
    if len(result) != count or not (sum(map(abs, result)) <= LARGEST or all(abs(value) <= LARGEST for value in result)):
        raise ValueError(f"{name} must be {count} finite numbers of at most {LARGEST:g}, not {values!r}")
    return result


def vector(name: str, values: Any) -> Vec3:
    return Vec3(*numbers(name, values, 3))


def direction(name: str, values: Any) -> Vec3:
    """Normalised."""
    given = vector(name, values)
    size = math.sqrt(math.fsum(part * part for part in given))
    if size < 1 / LARGEST:
        raise ValueError(f"{name} must not be zero")
    return Vec3(*(part / size for part in given))


def quaternion(name: str, values: Any) -> Quat:
    """As x, y, z, w; normalised."""
    parts = numbers(name, values, 4)
    if max(map(abs, parts)) < 1 / LARGEST:
        raise ValueError(f"{name} must not be zero")
    return normalized(Quat(*parts))


def rows(name: str, values: Any, width: int) -> NDArray[np.float64]:
    """A fresh array of shape (n, width)."""
    try:
        result = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be rows of {width} numbers") from None
    if result.size == 0:
        return result.reshape(0, width)
    if result.ndim != 2 or result.shape[1] != width:
        raise ValueError(f"{name} must be rows of {width} numbers, not of shape {result.shape}")
    if not (np.abs(result) <= LARGEST).all():
        raise ValueError(f"{name} must be finite and at most {LARGEST:g}")
    return result


def one_or_rows(name: str, values: Any, width: int) -> NDArray[np.float64]:
    """Like `rows`, but a single vector counts as one."""
    is_single = hasattr(values, "__len__") and len(values) > 0 and not hasattr(values[0], "__len__")
    return rows(name, [values] if is_single else values, width)


def quaternions(name: str, values: Any) -> NDArray[np.float64]:
    """Normalised, to the same bits as by `quaternion`."""
    result = one_or_rows(name, values, 4)
    x, y, z, w = result.T
    sizes = np.sqrt(x * x + y * y + z * z + w * w)
    if (sizes < 1 / LARGEST).any():
        raise ValueError(f"{name} must not be zero")
    return result * (1.0 / sizes)[:, None]


def mask(name: str, value: Any) -> int:
    return int(number(name, value, 0, 2**32 - 1))


def flag(name: str, value: Any) -> bool:
    return bool(value)


def not_negative(name: str, value: Any) -> float:
    return number(name, value, 0.0)


def endless(name: str, value: Any) -> float:
    """Not negative, and perhaps infinite."""
    return number(name, value, 0.0, math.inf)


def interval(name: str, values: Any) -> tuple[float, float]:
    low, high = numbers(name, values, 2)
    if low > high:
        raise ValueError(f"{name} must be a lower and an upper bound, not {values!r}")
    return low, high


def function(name: str, value: Any) -> Any:
    if not callable(value):
        raise ValueError(f"{name} must be a function, not {value!r}")
    return value


def optional(check: Callable[[str, Any], T]) -> Callable[[str, Any], T | None]:
    return lambda name, value: None if value is None else check(name, value)


def member_of(choices: type[Choice]) -> Callable[[str, Any], Choice]:
    """Accepts a member, its number or its name."""

    def check(name: str, value: Any) -> Choice:
        try:
            return choices[value] if isinstance(value, str) else choices(value)
        except (KeyError, ValueError):
            raise ValueError(f"{name} must be one of {', '.join(choices.__members__)}, not {value!r}") from None

    return check


def tensor(name: str, value: Any) -> NDArray[np.float64]:
    try:
        matrix = np.array(value, dtype=np.float64)
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix.tolist()
        is_symmetric = abs(xy - yx) + abs(xz - zx) + abs(yz - zy) <= 1e-6 * (xx + yy + zz)
        determinant = xx * (yy * zz - yz * yz) + xy * (xz * yz - xy * zz) + xz * (xy * yz - xz * yy)
        if is_symmetric and xx > 0 and determinant > 0 and 0 < (xx * yy - xy * xy) / determinant < math.inf:
            return matrix
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be a symmetric, positive definite 3 x 3 matrix")
