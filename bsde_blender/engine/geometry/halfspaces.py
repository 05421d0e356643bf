"""The corners of the space that lies behind a set of planes."""

import numpy as np

from ..kernel.vectors import Vec3, cross, perpendicular
from .mass import Floats

MAX_PLANES = 2000
FAR = 1e5  # times the farthest plane's distance; a hull that reaches this far counts as open


def _clipped(polygon: Floats, heights: Floats) -> Floats:
    """The part of a polygon where the heights of its corners, taken as linear, are not positive."""
    following, next_heights = np.roll(polygon, -1, axis=0), np.roll(heights, -1)
    crosses = (heights > 0) != (next_heights > 0)
    share = heights / np.where(crosses, heights - next_heights, 1.0)
    points = np.stack([polygon, polygon + share[:, None] * (following - polygon)], axis=1)
    return points[np.stack([heights <= 0, crosses], axis=1)]


def corners_behind(planes: Floats) -> Floats:
    """Rows are (x, y, z, d). Each normal is normalised, and d is left as given."""
    if not 4 <= len(planes) <= MAX_PLANES:
        raise ValueError(f"planes must number from 4 to {MAX_PLANES} to enclose a hull, not {len(planes)}")
    lengths, distances = np.sqrt((planes[:, :3] ** 2).sum(axis=1)), planes[:, 3]
    if not lengths.all():
        raise ValueError("planes must not have a zero normal")
    normals, scale = planes[:, :3] / lengths[:, None], np.abs(distances).max()
    corners = [np.empty((0, 3))]
    for row, distance in zip(normals.tolist(), distances, strict=True):
        normal = Vec3(*row)
        u, v = np.array(perpendicular(normal)), np.array(cross(normal, perpendicular(normal)))
        face = np.array(normal) * distance + FAR * scale * np.array([u + v, v - u, -u - v, u - v])
        while len(face):
            heights = (face[:, None] * normals).sum(axis=2) - distances
            if heights.max() <= 1e-9 * scale:
                break
            face = _clipped(face, heights[:, heights.max(axis=0).argmax()])
        corners.append(face)
    points = np.concatenate(corners)
    if len(points) and np.abs(points).max() > 0.5 * FAR * scale:
        raise ValueError("planes must close the hull on every side")
    if not len(points) or ((points.mean(axis=0) * normals).sum(axis=1) - distances).max() > -1e-8 * scale - 1e-30:
        raise ValueError("planes must enclose some space")
    return points
