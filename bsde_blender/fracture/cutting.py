"""From a mesh to its shards: those that physics takes, and those that are seen."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.topology import area_vectors, label_components, pair_keys, sum_by
from ..engine.geometry.voronoi import WALLS
from .booleans import Manifold, ManifoldError
from .cells import cut_cells
from .cut import NONE, Cut, Recipe, Skin, bonds_between
from .patterns import STYLES, Pattern, pattern_of
from .roughness import roughened
from .solid import FIRST_PLANE, FIRST_SOURCE, arrays_of, solid_of

LOST_VOLUME = 1e-3  # the most
CRUMB = 0.02  # of the volume of the neighbour that it touches most; a smaller piece is a part of that
SMALLEST_BOND = 1e-3  # of the area of the smaller shard
FACETS = 2.5  # along the side of a rough shard


class Pieces(NamedTuple):
    """In one mesh."""

    vertices: np.ndarray
    triangles: np.ndarray
    numbers: np.ndarray  # see solid.py
    pieces: np.ndarray  # of each triangle

    @classmethod
    def of(cls, solids: list[Manifold]) -> "Pieces":
        vertices, triangles, numbers = zip(*map(arrays_of, solids), strict=True)
        counts = list(map(len, triangles))
        firsts = np.cumsum([0, *map(len, vertices[:-1])]).repeat(counts)[:, None]
        joined = np.concatenate(vertices), np.concatenate(triangles) + firsts, np.concatenate(numbers)
        return cls(*joined, np.arange(len(solids)).repeat(counts))

    @property
    def sources(self) -> np.ndarray:
        return np.where(self.numbers < FIRST_PLANE, self.numbers - FIRST_SOURCE, NONE)


def cut_mesh(
    vertices: np.ndarray, triangles: np.ndarray, recipe: Recipe, focus: np.ndarray | None = None
) -> Generator[float, None, tuple[Cut, Skin]]:
    """Yields its progress. Raises ValueError with a cause that an artist can act on."""
    try:
        solid = solid_of(vertices, triangles, recipe.wall)
        yield 0.0
        pattern = pattern_of(solid, recipe.material, recipe.shards, recipe.seed, focus)
        found = yield from cut_cells(solid, pattern)
        cells, solids = np.array([cell for cell, _ in found]), [piece for _, piece in found]
        volumes = np.array([piece.volume() for piece in solids])
        if abs(volumes.sum() / solid.volume() - 1) > LOST_VOLUME:
            raise ManifoldError
    except ManifoldError:
        raise ValueError("its mesh passes through itself; mend it, or add a Remesh modifier") from None
    flat = Pieces.of(solids)
    others = _pieces_beyond(flat, cells)
    shard_of = _merge_crumbs(flat, others, volumes)
    cut = _cut_of(flat, others, shard_of, cells, pattern, recipe.seed)
    yield 1.0
    seen, style = flat, STYLES[recipe.material]
    if style.roughness:
        size = float(np.sqrt(np.median([piece.surface_area() for piece in solids]) / 4))
        seen = Pieces.of([piece.refine_to_length(size / FACETS) for piece in solids])
        yield 1.0
        others = _pieces_beyond(seen, cells)
        faces = seen.triangles, seen.pieces, seen.numbers >= FIRST_PLANE, seen.sources
        waves = style.roughness * size, style.wavelength * size, recipe.seed
        seen = seen._replace(vertices=roughened(seen.vertices, *faces, vertices[triangles], *waves))
    shards, beyond = shard_of[seen.pieces], np.append(shard_of, NONE)[others]
    order = np.argsort(shards, kind="stable")
    order = order[(shards != beyond)[order]]
    bonds = bonds_between(cut.pairs, shards, np.where(beyond == NONE, shards, beyond))
    return cut, Skin(seen.vertices, seen.triangles[order], shards[order], seen.sources[order], bonds[order])


def _pieces_beyond(mesh: Pieces, cells: np.ndarray) -> np.ndarray:
    """For each triangle, the piece that it lies against, or NONE. A cell can hold several."""
    facing = np.where(mesh.numbers >= FIRST_PLANE + WALLS, mesh.numbers - FIRST_PLANE - WALLS, NONE)
    firsts, ends = cells.searchsorted(facing), cells.searchsorted(facing, "right")
    others, keys = np.where(ends - firsts == 1, firsts, NONE), pair_keys(cells[mesh.pieces], facing.clip(0))
    inner = np.flatnonzero(facing != NONE)
    inner = inner[keys[inner].argsort(kind="stable")]
    ordered = keys[inner]
    for key in np.unique(keys[ends - firsts > 1]).tolist():
        twin = (key & 0xFFFFFFFF) << 32 | key >> 32
        own, theirs = (inner[slice(*ordered.searchsorted([each, each + 1]))] for each in (key, twin))
        if len(theirs):
            here, there = (mesh.vertices[mesh.triangles[each]].mean(axis=1) for each in (own, theirs))
            others[own] = mesh.pieces[theirs[frames.length(here[:, None] - there).argmin(axis=1)]]
    return others


def _merge_crumbs(mesh: Pieces, others: np.ndarray, volumes: np.ndarray) -> np.ndarray:
    """The shard of each piece. Where a cell only grazes the solid, it cuts off a crumb."""
    inner = np.flatnonzero(others != NONE)
    keys, faces = np.unique(pair_keys(mesh.pieces[inner], others[inner]), return_inverse=True)
    keys = keys[np.bincount(faces, frames.length(area_vectors(mesh.vertices[mesh.triangles[inner]]))).argsort()]
    nearest = np.arange(len(volumes))
    nearest[keys >> 32] = keys & 0xFFFFFFFF
    crumbs = np.flatnonzero(volumes < CRUMB * volumes[nearest])
    return np.unique(label_components(len(volumes), crumbs, nearest[crumbs]), return_inverse=True)[1]


def _cut_of(
    mesh: Pieces, others: np.ndarray, shard_of: np.ndarray, cells: np.ndarray, pattern: Pattern, seed: int
) -> Cut:
    vertices = mesh.vertices.astype(np.float32)
    shards, beyond = shard_of[mesh.pieces], np.append(shard_of, NONE)[others]
    areas, inner = area_vectors(vertices[mesh.triangles].astype(np.float64)), np.flatnonzero(beyond > shards)
    keys, first, faces = np.unique(pair_keys(shards[inner], beyond[inner]), return_index=True, return_inverse=True)
    pairs, normals = np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), sum_by(faces, areas[inner], len(keys))
    is_bond = frames.length(normals) > SMALLEST_BOND * np.bincount(shards, frames.length(areas))[pairs].min(axis=1)
    ends = cells[np.column_stack([mesh.pieces, others])[inner[first[is_bond]]]]
    shares, pairs = pattern.shares(ends, frames.unit(normals[is_bond]), seed), pairs[is_bond]
    bonds, order = bonds_between(pairs, shards, np.where(beyond == NONE, shards, beyond)), shards.argsort(kind="stable")
    columns = (each.astype(np.int32) for each in (mesh.triangles[order], shards[order], bonds[order], pairs))
    return Cut(vertices, *columns, shares.astype(np.float32))  # type: ignore[call-arg]
