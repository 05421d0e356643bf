"""The law of friction on a patch of contact, which both solvers share.

A patch that slides at v and twists at ω has one budget of friction for the two. Its force F and torque τ lie on the
ellipse (F / μN)² + (τ / μNρ)² = 1, where ρ is the mean distance of the pressure from its centre (Goyal, Ruina and
Papadopoulos, 1991). That is exact where only one of the two happens. In between, Coulomb friction summed over a disc
gives less (Farkas et al., 2003): a fast twist leaves √⅔ of the ellipse's force, and a fast slide ¾ of its torque.
"""

from ..kernel.program import formula
from ..kernel.vectors import TINY, Vec3, clamp, maximum, reciprocal, select, sqrt, squared
from ..tolerances import CREEPING_SPEED

LEAST_SLIDE, LEAST_TWIST = (2.0 / 3.0) ** 0.5, 0.75


@formula
def eased(share: float) -> float:
    return share * share * (3.0 - 2.0 * share)


@formula
def friction_shares(sliding: float, twisting: float, pace: float) -> tuple[float, float]:
    """By how much the two axes of the ellipse shrink, given v², (ρ ω)² and √(g · size)."""
    whole = reciprocal(sliding + twisting + (pace * CREEPING_SPEED) * (pace * CREEPING_SPEED))
    slides, twists = eased(sliding * whole), eased(twisting * whole)
    return 1.0 - (1.0 - LEAST_SLIDE) * twists, 1.0 - (1.0 - LEAST_TWIST) * slides * slides


@formula
def grip_shares(
    force: float, most_force: float, mass: float, torque: float, most_torque: float, inertia: float
) -> tuple[float, float]:
    """The shares of the two impulses that would stop all slip, which are left when they are brought onto the ellipse.

    The nearest point in kinetic energy divides them by 1 + x and 1 + q x, where q compares the two masses. The x that
    the larger of them needs alone is nearly right, and a last scaling of both makes up the rest.
    """
    most_force, most_torque = most_force + TINY**0.5, most_torque + TINY**0.5
    sliding, twisting, radius = force / most_force, torque / most_torque, most_torque / most_force
    q = (inertia + TINY) / (mass * radius * radius + TINY)
    x = maximum(maximum(sliding - 1.0, (twisting - 1.0) / q), 0.0)
    slide, twist = 1.0 / (1.0 + x), 1.0 / (1.0 + q * x)
    sliding, twisting = sliding * slide, twisting * twist
    scale = 1.0 / sqrt(maximum(sliding * sliding + twisting * twisting, 1.0))
    return slide * scale, twist * scale


@formula
def common_spin(a: Vec3, b: Vec3) -> Vec3:
    """That with which two bodies turn together. It fades to none as they come to differ by half of it."""
    mean = (a + b) * 0.5
    return mean * clamp(2.0 - 8.0 * squared(a - b) / (squared(mean) + TINY), 0.0, 1.0)
