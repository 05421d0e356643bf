"""How the triangles of a mesh hang together."""

from typing import NamedTuple

import numpy as np

from .frames import cross, dot, length, unit
from .records import ASKEW

FOLDED = -0.9  # cosine between the normals at an edge where a surface turns back on itself


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number for each pair of indices. The cast is needed: on Windows, numpy 1 counts in 32 bits by default."""
    return first.astype(np.int64) << 32 | second


def edge_keys(tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """The same for an edge in either direction."""
    return pair_keys(np.minimum(tails, heads), np.maximum(tails, heads))


class Edges(NamedTuple):
    of_side: np.ndarray  # which edge each of the three sides of each triangle is
    upwards: np.ndarray  # whether that side runs to the higher vertex
    uses: np.ndarray  # each edge's number of sides

    @classmethod
    def of(cls, triangles: np.ndarray) -> "Edges":
        tails, heads = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
        _, edge, uses = np.unique(edge_keys(tails, heads), return_inverse=True, return_counts=True)
        return cls(edge, tails < heads, uses)

    def paired_sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The two sides of each edge that has exactly two."""
        sides = np.argsort(self.of_side, kind="stable")
        a, b = sides[self.uses[self.of_side[sides]] == 2].reshape(-1, 2).T
        return a, b


def label_components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links a–b connect it to."""
    labels = np.arange(count, dtype=np.int64)
    while (apart := labels[a] != labels[b]).any():
        a, b = a[apart], b[apart]
        np.minimum.at(labels, np.maximum(labels[a], labels[b]), np.minimum(labels[a], labels[b]))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
    return labels


def used_part(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same mesh without its loose vertices."""
    is_used = np.bincount(triangles.ravel(), minlength=len(vertices)) > 0
    if is_used.all():
        return vertices, triangles
    return vertices[is_used], (is_used.cumsum(dtype=np.int64) - 1)[triangles]


def loose_parts(triangles: np.ndarray) -> np.ndarray:
    """For each triangle, the number of the part that its vertices connect it to."""
    labels = label_components(triangles.max() + 1, triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    return np.unique(labels[triangles[:, 0]], return_inverse=True)[1]


def sum_by(labels: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.stack([np.bincount(labels, vectors[:, axis], count) for axis in range(3)], axis=1)


def bounds_by(labels: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corner for each label. None up to the highest may be missing."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    return np.minimum.reduceat(points[order], starts), np.maximum.reduceat(points[order], starts)


def area_vectors(corners: np.ndarray) -> np.ndarray:
    return 0.5 * cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def winding_number(corners: np.ndarray, point: np.ndarray) -> int:
    """How often closed triangles wrap a point, by the crossings of a ray."""
    a, b, c = (corners - point).transpose(1, 0, 2)
    sides = np.sign([dot(cross(p, q), np.array(ASKEW)) for p, q in ((a, b), (b, c), (c, a))])
    ahead = np.sign(dot(a, cross(b, c)))
    return int(ahead[(sides == ahead).all(axis=0)].sum())


def has_doubles(vertices: np.ndarray, triangles: np.ndarray, edges: Edges) -> bool:
    """Whether the surface branches or lies flat on itself anywhere, as it must where a face stands twice."""
    corners = vertices[triangles]
    wings = unit(cross(area_vectors(corners)[:, None], corners[:, [1, 2, 0]] - corners)).reshape(-1, 3)
    return bool((edges.uses > 2).any() or length(sum_by(edges.of_side, wings, len(edges.uses))).max(initial=0) > 1.999)


def without_doubles(vertices: np.ndarray, triangles: np.ndarray, edges: Edges) -> np.ndarray:
    """Faces that stand twice count once. Where they only part two closed blocks, neither counts.

    The two may be cut into triangles differently, so what is compared is the vertices of each patch between the edges
    at which the surface branches or folds back.
    """
    areas = area_vectors(vertices[triangles])
    a, b = edges.paired_sides()
    facing = dot(unit(areas[a // 3]), unit(areas[b // 3])) * np.where(edges.upwards[a] == edges.upwards[b], -1, 1)
    patches = label_components(len(triangles), a[facing > FOLDED] // 3, b[facing > FOLDED] // 3)
    members = np.unique(pair_keys(patches[:, None], triangles).ravel())
    starts = np.flatnonzero(np.diff(members >> 32, prepend=-1))
    marks = np.random.default_rng(0).integers(0, 2**63, len(vertices), np.uint64)
    _, first, twins, counts = np.unique(
        np.add.reduceat(marks[members & 0xFFFFFFFF], starts), return_index=True, return_inverse=True, return_counts=True
    )
    place = np.searchsorted(members[starts] >> 32, patches)
    is_first, is_twin = first[twins[place]] == place, counts[twins[place]] > 1
    if not is_twin.any():
        return triangles
    sides, parts = edges.of_side.reshape(-1, 3), loose_parts(triangles)
    left_open = np.bincount(sides[~is_twin].ravel(), minlength=len(edges.uses))[sides] % 2
    is_blocks = (np.bincount(parts, left_open.any(axis=1)) == 0) & (np.bincount(parts, length(areas) * ~is_twin) > 0)
    return triangles[~is_twin | (is_first & ~is_blocks[parts])]
