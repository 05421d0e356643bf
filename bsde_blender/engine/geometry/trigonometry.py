"""For angles that a simulation starts from. Those of `math` and numpy differ in their last bit between systems."""

import numpy as np

HALVINGS = 4  # leave a tangent under 0.1
ARCTANGENT_TERMS, COSINE_TERMS = 8, 15  # of the Taylor series; the next is below the rounding of float64


def acute_angle(opposite: np.ndarray, adjacent: np.ndarray) -> np.ndarray:
    """Of a right triangle with these sides."""
    for _ in range(HALVINGS):
        adjacent = adjacent + np.sqrt(opposite * opposite + adjacent * adjacent)
    tangent, series = opposite / adjacent, 0.0
    for term in reversed(range(ARCTANGENT_TERMS)):
        series = 1 / (2 * term + 1) - tangent * tangent * series
    return 2**HALVINGS * tangent * series


def cosine(angle: float) -> float:
    """Of up to half a turn."""
    series = 1.0
    for term in range(COSINE_TERMS, 0, -1):
        series = 1 - angle * angle / (2 * term * (2 * term - 1)) * series
    return series
