"""Where a material's shards lie. Each is the part of the solid that is nearest to one site."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.mass import polyhedron_mass
from ..engine.geometry.topology import area_vectors
from .booleans import Manifold
from .solid import arrays_of

CANDIDATES, LEAST_CANDIDATES, SURFACE_POINTS = 4, 2000, 20  # for each shard; in all; and for each candidate
FOCUSED = 0.5  # the share of the shards that gather round a focus
FOCUS_REACH = 0.15  # of the solid's diagonal, at which they are a third as dense as at its middle
JITTER = 1e-4  # of that diagonal, so that no five sites lie on one sphere
# Rubble comes in chunks, whose bonds are stronger than the faults between them.
FAULT = 0.85
CHUNK, CHUNK_SPREAD = 1.8, 0.5  # the median and the deviation of the logarithm
WEDGES = 14  # of a pane, on average
WEIBULL = 10.0  # the modulus of a bond's scatter; brittle materials have 5 to 20
SIDE_GRAIN = 0.6  # of its strength, for the sides of a splinter. They stand for a jagged crack that tears fibres too.


class Style(NamedTuple):
    chunks: int
    roughness: float = 0.0  # of a shard's size
    wavelength: float = 1.0  # likewise
    grain: float = 1.0  # a shard's length over its width
    is_radial: bool = False


STYLES = {
    "CONCRETE": Style(24, roughness=0.075, wavelength=0.7),
    "STONE": Style(12, roughness=0.06, wavelength=0.9),
    "GLASS": Style(0, is_radial=True),
    "CERAMIC": Style(10, roughness=0.1, wavelength=2.5),
    "WOOD": Style(1, grain=5.0),
}


class Pattern(NamedTuple):
    sites: np.ndarray
    chunks: np.ndarray  # of each site
    metric: np.ndarray  # the matrix to the space in which nearness is measured
    grain: np.ndarray  # a direction, or zero

    def shares(self, cells: np.ndarray, normals: np.ndarray, seed: int) -> np.ndarray:
        """Of the material's strength, for the bonds between pairs of cells."""
        scatter = np.random.default_rng((seed, 2)).weibull(WEIBULL, len(cells)) / math.gamma(1 + 1 / WEIBULL)
        along = SIDE_GRAIN + (1 - SIDE_GRAIN) * frames.dot(normals, self.grain) ** 2
        first, second = self.chunks[cells.T]
        within = CHUNK * np.random.default_rng((seed, 4)).lognormal(0, CHUNK_SPREAD, self.chunks.max() + 1)
        grouped = np.where(first == second, (scatter * within[first]).clip(1), (scatter * FAULT).clip(max=0.99))
        shares: np.ndarray = scatter * along if self.grain.any() else grouped
        return shares


class Probes(NamedTuple):
    """Lines through the solid, from its surface to the far side."""

    starts: np.ndarray
    ways: np.ndarray
    depths: np.ndarray
    weights: np.ndarray  # the share of the surface that each stands for


def pattern_of(solid: Manifold, material: str, count: int, seed: int, focus: np.ndarray | None) -> Pattern:
    style, chance = STYLES[material], np.random.default_rng((seed, 0))
    vertices, triangles, _ = arrays_of(solid)
    size, metric, grain = float(frames.length(np.ptp(vertices, axis=0))), np.eye(3), np.zeros(3)
    if style.grain > 1:
        grain = _longest_axis(vertices, triangles)
        metric -= (1 - 1 / style.grain) * np.outer(grain, grain)
    wanted = max(CANDIDATES * count, LEAST_CANDIDATES)
    probes = _probe(solid, vertices[triangles], wanted, chance, focus, size)
    if style.is_radial:
        sites, chunks = _web(probes, count, chance, focus, size)
    else:
        sites = _scatter(probes, solid.surface_area() / style.grain / count, count, chance, focus, size)
        # The chunks do not depend on the count, so a coarse test has those of the final.
        own = np.random.default_rng((seed, 1))
        centers, widths = _on_surface(vertices[triangles], style.chunks, own)[0], own.lognormal(0, 0.4, style.chunks)
        chunks = (frames.length(frames.transform(metric, sites[:, None] - centers)) / widths).argmin(axis=1)
    return Pattern(
        sites + chance.uniform(-JITTER, JITTER, sites.shape) * min(size, probes.depths.mean()), chunks, metric, grain
    )


def _longest_axis(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Of a solid that has none, such as a cube, its own X."""
    inertia = polyhedron_mass(vertices, triangles).inertia
    axis: np.ndarray = np.linalg.eigh(inertia + np.diag([0, 1, 2]) * 1e-4 * inertia.trace())[1][:, 0]
    return axis


def _on_surface(corners: np.ndarray, count: int, chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the normals there."""
    areas = area_vectors(corners)
    sums = frames.length(areas).cumsum()
    chosen = sums.searchsorted(chance.random(count) * sums[-1])
    return (corners[chosen] * chance.dirichlet(np.ones(3), count)[:, :, None]).sum(axis=1), frames.unit(areas[chosen])


def _crowding(points: np.ndarray, weights: np.ndarray, focus: np.ndarray | None, size: float) -> np.ndarray:
    """How much more densely than on average shards lie at each point."""
    if focus is None:
        return np.ones(len(points))
    nearness = (1 + (frames.length(points - focus) / (FOCUS_REACH * size / 2)) ** 2) ** -2.0
    crowding: np.ndarray = 1 - FOCUSED + FOCUSED * nearness / np.average(nearness, weights=weights)
    return crowding


def _drawn(weights: np.ndarray, count: int, chance: np.random.Generator) -> np.ndarray:
    """Without putting back."""
    return np.argsort(chance.exponential(size=len(weights)) / weights)[:count]


def _probe(
    solid: Manifold, corners: np.ndarray, count: int, chance: np.random.Generator, focus: np.ndarray | None, size: float
) -> Probes:
    points, normals = _on_surface(corners, count * (1 if focus is None else SURFACE_POINTS), chance)
    crowding = _crowding(points, np.ones(len(points)), focus, size)
    chosen = _drawn(crowding, count, chance)
    starts, ways = points[chosen] - normals[chosen] * 1e-7 * size, -normals[chosen]
    hits = (
        solid.ray_cast(start, end) for start, end in zip(starts.tolist(), (starts + ways * size).tolist(), strict=True)
    )
    ends = np.array([own[0].position if own else (math.nan,) * 3 for own in hits])
    depths = frames.length(ends - starts)
    if not (is_through := depths > 0).any():
        raise ValueError("its mesh is too thin")
    weights = 1 / crowding[chosen][is_through]
    return Probes(starts[is_through], ways[is_through], depths[is_through], weights / weights.sum())


def _scatter(
    probes: Probes, area: float, count: int, chance: np.random.Generator, focus: np.ndarray | None, size: float
) -> np.ndarray:
    """`area` is the surface for each shard. A wall that is thinner than they are wide gets one layer of them."""
    starts, ways, depths, weights = probes
    width = math.sqrt(area / 2)
    for _ in range(12):
        width = math.sqrt(area / 2 * (weights * np.maximum(depths / width, 1)).sum())
    local = width / np.sqrt(_crowding(starts, weights, focus, size))
    layers = np.maximum(depths / local, 1)
    points = (
        starts + ways * (depths * (0.5 + chance.uniform(-0.5, 0.5, len(depths)) * (layers - 0.9).clip(0, 1)))[:, None]
    )
    even = weights * np.maximum(depths / width, 1)
    sites: np.ndarray = points[_drawn(even * _crowding(points, even, focus, size), count, chance)]
    return sites


def _web(
    probes: Probes, count: int, chance: np.random.Generator, focus: np.ndarray | None, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Sites on spokes and rings round the focus, between which run radial and ring cracks. With their chunks."""
    points = probes.starts + probes.ways * probes.depths[:, None] / 2
    near = np.argsort(frames.length(points - (np.average(points, 0, probes.weights) if focus is None else focus)))[:30]
    thinnest = near[probes.depths[near].argmin()]
    axes, middle = frames.axes_around(probes.ways[thinnest]), points[near[0]] if focus is None else focus
    middle = middle + axes[:, 2] * frames.dot(points[thinnest] - middle, axes[:, 2])
    local = frames.transform(axes.T, points - middle)
    radii, spokes = frames.length(local).clip(1e-9 * size), max(round(1.5 * math.sqrt(count)), min(count, 5))
    angles = (np.arange(spokes) + chance.uniform(-0.35, 0.35, spokes) + chance.random()) * math.tau / spokes
    spoke = np.cos(np.arctan2(local[:, 1], local[:, 0])[:, None] - angles).argmax(axis=1)
    rises = np.arcsin((local[:, 2] / radii).clip(-1, 1))
    layer, levels = np.rint(rises * spokes / math.tau / 2).astype(np.int64), np.sqrt(radii / radii.max())
    stagger = chance.uniform(-0.25, 0.25, spokes)[spoke]
    low, high = 0.0, float(count)
    for _ in range(16):  # the fewest rings that give enough shards
        rings = (low + high) / 2
        filled = len(np.unique((np.floor(levels * rings + stagger).clip(0) * spokes + spoke) * spokes + layer))
        low, high = (rings, high) if filled < count else (low, rings)
    ring = np.floor(levels * high + stagger).clip(0).astype(np.int64)
    _, first, bins, sizes = np.unique((ring * spokes + spoke) * spokes + layer, True, True, True)
    rise, turn = np.bincount(bins, rises) / sizes, angles[spoke[first]]
    radius = (
        radii.max()
        * ((ring[first] + 0.6 - stagger[first]) / max(high, 1)) ** 2
        * chance.uniform(0.995, 1.005, len(first))
    )
    ways = np.column_stack([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
    kept = np.argsort(-sizes, kind="stable")[:count]
    wedges = (chance.random(spokes) < WEDGES / spokes).cumsum()  # Long cracks part them.
    return (middle + frames.transform(axes, ways * radius[:, None]))[kept], wedges[spoke[first]][kept]
