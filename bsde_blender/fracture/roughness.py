"""Makes the faces between shards rough, for the eye alone.

One smooth field moves all vertices, so the two sides of a crack still fit. A vertex of the outer surface only slides
within the mesh's own triangle, so that surface stays exactly as it was, and the cracks on it are jagged.
"""

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.surface import WELD
from ..engine.geometry.topology import area_vectors, sum_by

WAVES = 12
INSIDE = -2  # in place of the source of a vertex that is on no outer face
LEEWAY = 0.7  # the share of the way to an edge or to the surface that a vertex may go
MOST_PLANES = 48  # of a shard's outer triangles, that its inner vertices keep clear of


def roughened(
    vertices: np.ndarray,
    triangles: np.ndarray,
    pieces: np.ndarray,
    is_inner: np.ndarray,
    sources: np.ndarray,
    mesh: np.ndarray,
    height: float,
    wavelength: float,
    seed: int,
) -> np.ndarray:
    """The second to fifth have a row for each triangle. `mesh` has the corners of those that `sources` refer to."""
    shifts, room = _noise(vertices / wavelength, seed) * height, np.zeros(len(vertices))
    on_crack, source = np.zeros(len(vertices), bool), np.full(len(vertices), INSIDE)
    on_crack[triangles[is_inner]] = True
    source[triangles[~is_inner]] = sources[~is_inner, None]

    on_rim = np.flatnonzero(on_crack & (source >= 0))
    corners = mesh[source[on_rim]]
    normals = frames.unit(area_vectors(corners))
    inwards = frames.unit(frames.cross(normals[:, None], corners[:, [1, 2, 0]] - corners))
    shifts[on_rim] -= normals * frames.dot(shifts[on_rim], normals)[:, None]
    room[on_rim] = frames.dot(vertices[on_rim, None] - corners, inwards).min(axis=1)

    starts = pieces.searchsorted(np.arange(pieces[-1] + 2))
    for own in map(slice, starts[:-1], starts[1:]):
        inside = np.arange(triangles[own].min(), triangles[own].max() + 1)
        inside, outer = inside[source[inside] == INSIDE], triangles[own][~is_inner[own]]
        planes = vertices[outer[:: 1 + len(outer) // MOST_PLANES]]
        depths = np.abs(frames.dot(vertices[inside, None] - planes[:, 0], frames.unit(area_vectors(planes))))
        room[inside] = depths.min(axis=1, initial=np.inf)
    shifts *= (LEEWAY * room / frames.length(shifts).clip(1e-30)).clip(0, 1)[:, None]
    _keep_unfolded(vertices, shifts, triangles[~is_inner & np.isin(triangles, on_rim).any(axis=1)], on_rim)
    moved: np.ndarray = vertices + shifts
    # The two sides of a crack have different triangles, so they enclose a little more or less than before.
    slopes = sum_by(triangles.ravel(), area_vectors(moved[triangles]).repeat(3, axis=0), len(moved)) / 3
    ways = frames.unit(slopes) * (np.minimum(room, height) * (source == INSIDE))[:, None]
    gain = _volume(moved, triangles) - _volume(vertices, triangles)
    moved -= ways * np.clip(gain / max(frames.dot(slopes, ways).sum(), 1e-300), LEEWAY - 1, 1 - LEEWAY)
    return moved


def _volume(vertices: np.ndarray, triangles: np.ndarray) -> float:
    return float(frames.dot(vertices[triangles[:, 0]], area_vectors(vertices[triangles])).sum() / 3)


def _keep_unfolded(vertices: np.ndarray, shifts: np.ndarray, triangles: np.ndarray, on_rim: np.ndarray) -> None:
    """Lessen the shifts that would turn a triangle over, on both sides of their crack."""
    cells = np.rint((vertices[on_rim] - vertices.min(axis=0)) / (np.ptp(vertices, axis=0).max() * WELD)).astype(
        np.int64
    )
    spots = np.zeros(len(vertices), np.int64)
    spots[on_rim] = 1 + np.unique(cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2], return_inverse=True)[1]
    before = area_vectors(vertices[triangles])
    for factor in (0.5, 0.5, 0.0, 0.0, 0.0, 0.0):
        is_folded = frames.dot(area_vectors((vertices + shifts)[triangles]), before) < 0
        shifts[(spots > 0) & np.isin(spots, spots[triangles[is_folded]])] *= factor


def _noise(points: np.ndarray, seed: int) -> np.ndarray:
    """Vectors of a length of about 1. Each wave shears, so it keeps volumes."""
    chance, total = np.random.default_rng((seed, 3)), np.zeros_like(points)
    for number in range(WAVES):
        way = frames.unit(chance.normal(size=3))
        aside, pitch = frames.unit(frames.cross(way, chance.normal(size=3))), 0.5 + number / WAVES
        total += np.sin(2 * np.pi * (frames.dot(points, way) * pitch + chance.random()))[:, None] * aside
    return total / np.sqrt(WAVES / 2)
