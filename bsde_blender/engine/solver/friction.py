"""The law of friction on a patch of contact, which both solvers share.

A patch that slides at v and twists at ω has one budget of friction for the two. Its force F and torque τ lie on the
ellipse (F / μN)² + (τ / μNρ)² = 1, where ρ is the mean distance of the pressure from its centre (Goyal, Ruina and
Papadopoulos, 1991). That is exact where only one of the two happens. In between, Coulomb friction summed over a disc
gives less (Farkas et al., 2003): a fast twist leaves √⅔ of the ellipse's force, and a fast slide ¾ of its torque.
"""

from ..kernel.program import formula
from ..kernel.vectors import TINY, Vec3, clamp, maximum, reciprocal, sqrt, squared
from ..tolerances import CREEPING_SPEED

LEAST_SLIDE, LEAST_TWIST = (2.0 / 3.0) ** 0.5, 0.75
LEAST_BOUND = 1e-18  # keeps a bound of zero from dividing, and all that follows within float32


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

    The nearest point in kinetic energy divides them by 1 + x and 1 + q x, where q compares the two masses. The search
    starts from the x that the larger of them needs alone. One step of Newton's method on the reciprocal of the
    ellipse's norm, which is nearly linear in x (Moré and Sorensen, 1983), then comes within a percent or two.
    """
    per_force, per_torque = 1.0 / (most_force + LEAST_BOUND), 1.0 / (most_torque + LEAST_BOUND)
    sliding, twisting = force * per_force, torque * per_torque
    per_radius = (most_force + LEAST_BOUND) * per_torque
    q = clamp(inertia * reciprocal(mass) * per_radius * per_radius, 1e-9, 1e9)
    x = maximum(maximum(sliding - 1.0, (twisting - 1.0) / q), 0.0)
    slide, twist = 1.0 / (1.0 + x), 1.0 / (1.0 + q * x)
    along, about = (sliding * slide) * (sliding * slide), (twisting * twist) * (twisting * twist)
    norm = maximum(along + about, 1.0)
    x += (sqrt(norm) - 1.0) * norm / (along * slide + about * twist * q + TINY)
    return 1.0 / (1.0 + x), 1.0 / (1.0 + q * x)


@formula
def common_spin(a: Vec3, b: Vec3) -> Vec3:
    """That with which two bodies turn together. It fades to none as they come to differ by half of it."""
    mean = (a + b) * 0.5
    return mean * clamp(2.0 - 8.0 * squared(a - b) / (squared(mean) + TINY), 0.0, 1.0)
