"""Finds the body of revolution that a hull stands for, as the facets of a wheel, a barrel or an egg do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .frames import cross, dot, length, unit

# A mesh may stray this share of the radius from a round shape: a 32 × 16 sphere does, a hexagonal nut does not.
ROUND_TOLERANCE = 0.02
FEWEST_SIDES = 16  # that are within it
EVEN = 1e-4  # relative; moments of inertia that are this alike name no axis
GENTLE_BEND = 0.4  # radians, as between the facets of a circle of 16 sides
ALIKE = 2.5  # ratio of the widths of two bands that belong to one arc
SAME_CIRCLE = 1e-3  # of the length
MOSTLY = 0.9
STRAIGHT = 1e-4  # of the radius; a profile's corner that stands out less is left out


class Revolution(NamedTuple):
    axis: np.ndarray
    profile: np.ndarray  # rows of radius, 0 and height, from the bottom to the top; convex
    sagitta: float  # how far the facets lie inside it, at most


def round_axes(inertia: np.ndarray, area_vectors: np.ndarray) -> Iterator[np.ndarray]:
    # About an axis of symmetry u the inertia is a·1 + b·uuᵀ, so its traceless part is b·(uuᵀ − 1/3).
    traceless = inertia - np.eye(3) * inertia.trace() / 3
    b = np.copysign(np.sqrt(1.5 * (traceless * traceless).sum()), dot(traceless[0], cross(traceless[1], traceless[2])))
    if abs(b) > EVEN * inertia.trace():
        yield largest(traceless + np.eye(3) * b / 3)
    # A cylinder √3 radii high has the inertia of a sphere. Its largest face is a cap, or else a side.
    normal = largest(area_vectors)
    yield normal
    yield largest(cross(area_vectors, normal))


def largest(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors[length(vectors).argmax()])


def revolution_about(
    axis: np.ndarray, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> Revolution | None:
    """Of a hull with these corners and faces, taken from a point on the axis. None if it is not round about that."""
    heights, rises = dot(points, axis), dot(normals, axis)
    radii, leans = length(points - heights[:, None] * axis), length(normals - rises[:, None] * axis)
    widest, radius = radii.argmax(), float(radii.max())
    if (leans * radius + rises * heights[widest] - offsets).max() > ROUND_TOLERANCE * radius:
        return None
    profile = _convex_profile(radii, heights, STRAIGHT * radius)

    def sagitta_of(profile: np.ndarray) -> float:
        return max(
            float(((leans[:, None] * profile[:, 0] + rises[:, None] * profile[:, 2]).max(axis=1) - offsets).max()), 0.0
        )

    if len(profile) < 2 or sagitta_of(profile) > ROUND_TOLERANCE * radius:
        return None
    profile = _smoothed(_smoothed(profile))
    return Revolution(axis, profile, sagitta_of(profile))


def is_turned(points: np.ndarray, axis: np.ndarray) -> bool:
    """Whether nearly all lie on circles about the axis that have enough sides to be round."""
    heights = dot(points, axis)
    radii = length(points - heights[:, None] * axis)
    cell = SAME_CIRCLE * max(radii.max(), np.ptp(heights))
    # On two grids, since the points of one circle can fall on either side of a line of one.
    counts = []
    for shift in (0.0, 0.5):
        cells = (radii / cell + shift).astype(np.int64) << 32 | ((heights - heights.min()) / cell + shift).astype(
            np.int64
        )
        _, circle, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        counts.append(sizes[circle])
    return bool(((np.maximum(*counts) >= FEWEST_SIDES) | (radii < cell)).mean() > MOSTLY)


def _smoothed(profile: np.ndarray) -> np.ndarray:
    """A band between two gentle bends stands for an arc, and gets a ring in its middle. Not a level or upright one."""
    line = np.concatenate([profile[:1] * (-1, 0, 1), profile, profile[-1:] * (-1, 0, 1)])
    for end, inner in ((0, 2), (-1, -3)):  # A pole goes on into its mirror image.
        if line[end, 0] > -STRAIGHT * profile[:, 0].max():
            line[end] = line[inner] * (-1, 0, 1)
    bands = np.diff(line, axis=0)
    widths, ways = length(bands), unit(bands)
    bends, lengths = length(np.diff(ways, axis=0)), (widths[:-1] + widths[1:]) / 2
    is_gentle = (bends < GENTLE_BEND) & (
        np.maximum(widths[:-1], widths[1:]) < ALIKE * np.minimum(widths[:-1], widths[1:])
    )
    curvatures, ways, widths = bends / lengths * is_gentle, ways[1:-1], widths[1:-1]
    bulges = (
        np.minimum(curvatures[:-1], curvatures[1:]) * widths * widths / 8 * (np.abs(ways).max(axis=1) < 1 - STRAIGHT**2)
    )
    middles = (profile[:-1] + profile[1:]) / 2 + ways[:, ::-1] * (1, 0, -1) * bulges[:, None]
    points = np.concatenate([profile, middles[bulges > 0]])
    return _convex_profile(points[:, 0], points[:, 2], STRAIGHT * profile[:, 0].max()) if bulges.any() else profile


def _convex_profile(radii: np.ndarray, heights: np.ndarray, tolerance: float) -> np.ndarray:
    """By Andrew's monotone chain. Each end begins at the rim of its cap."""
    at_bottom, at_top = heights <= heights.min() + tolerance, heights >= heights.max() - tolerance
    between = sorted(zip(heights[~(at_bottom | at_top)].tolist(), radii[~(at_bottom | at_top)].tolist(), strict=True))
    chain = [(float(heights.min()), float(radii[at_bottom].max()))]
    for z, r in (*between, (float(heights.max()), float(radii[at_top].max()))):
        while len(chain) > 1:
            (z0, r0), (z1, r1) = chain[-2:]
            bulge, span = (r1 - r0) * (z - z0) - (r - r0) * (z1 - z0), (z - z0) * (z - z0) + (r - r0) * (r - r0)
            if bulge > 0 and bulge * bulge > tolerance * tolerance * span:
                break
            chain.pop()
        chain.append((z, r))
    return np.array([(r, 0.0, z) for z, r in chain])
