"""What contacts and joints have in common: their softness, and the velocities of the two bodies in each lane."""

from typing import NamedTuple

from ..kernel.layout import Table
from ..kernel.primitives import gather, scatter
from ..kernel.program import formula, kernel
from ..kernel.vectors import Vec3
from ..tolerances import SPRING_ANGLE, SPRING_DAMPING
from .solver import SPIN, VELOCITY, BodyState


@formula
def softness(angle: float) -> tuple[float, float]:
    """For a damped spring with ω h = angle, taken implicitly: the share of an overlap it undoes, and of λ it loses."""
    return angle / (2.0 * SPRING_DAMPING + angle), 1.0 / (1.0 + angle * (2.0 * SPRING_DAMPING + angle))


BIAS_RATE, IMPULSE_SCALE = softness(SPRING_ANGLE)


class Motions(NamedTuple):
    velocity_a: Vec3
    spin_a: Vec3
    velocity_b: Vec3
    spin_b: Vec3


@kernel
def read(rows: Table[BodyState], a: int, b: int) -> Motions:
    return Motions(gather(rows, a, VELOCITY), gather(rows, a, SPIN), gather(rows, b, VELOCITY), gather(rows, b, SPIN))


@kernel
def write(rows: Table[BodyState], a: int, b: int, m: Motions) -> None:
    scatter(rows, a, VELOCITY, m.velocity_a)
    scatter(rows, a, SPIN, m.spin_a)
    scatter(rows, b, VELOCITY, m.velocity_b)
    scatter(rows, b, SPIN, m.spin_b)
