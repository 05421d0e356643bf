"""Smooth random vectors, with the same bits on every CPU."""

import math

from ..kernel.program import kernel
from ..kernel.vectors import ZERO, Vec3

MASK = 2**31 - 1


@kernel
def scrambled(number: int) -> int:
    for _ in range(2):
        number &= MASK
        number = (number ^ number >> 15) * 0x2C1B3C6D
    return (number & MASK) ^ (number & MASK) >> 13


@kernel
def corner_value(x: int, y: int, z: int, seed: int) -> Vec3:
    """Each part is even between −1 and 1."""
    bits = scrambled(x + scrambled(y + scrambled(z + scrambled(seed))))
    return Vec3((bits & 1023) - 511.5, (bits >> 10 & 1023) - 511.5, (bits >> 20 & 1023) - 511.5) / 511.5


@kernel
def weight_of(share: float, is_far: int) -> float:
    corrected = share * share * (3.0 - 2.0 * share)
    return corrected if is_far else 1.0 - corrected


@kernel
def noise(point: Vec3, seed: int) -> Vec3:
    """Random values on a lattice of spacing 1, blended."""
    x, y, z, total = math.floor(point.x), math.floor(point.y), math.floor(point.z), ZERO
    for corner in range(8):
        i, j, k = corner & 1, corner >> 1 & 1, corner >> 2
        weight = weight_of(point.x - x, i) * weight_of(point.y - y, j) * weight_of(point.z - z, k)
        total += corner_value(x + i, y + j, z + k, seed) * weight
    return total


@kernel
def turbulence(point: Vec3, seed: int) -> Vec3:
    """Three octaves, each half as large and half as strong."""
    total, scale = ZERO, 1.0
    for octave in range(3):
        total += noise(point * scale, seed + octave) / scale
        scale *= 2.0
    return total / 1.75
