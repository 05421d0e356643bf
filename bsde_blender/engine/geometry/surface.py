"""The volume that an artist's mesh encloses, in spite of doubled vertices, flipped normals and holes."""

from functools import cached_property

import numpy as np

from .frames import cross, dot, length
from .mass import MassProperties, polyhedron_mass

# Vertices closer than this share of the mesh's size are one. Blender's coordinates have seven digits.
WELD = 2.0**-20
# Holes are capped while the caps need at most this share of the surface's area: a bowl has a volume, a sheet none.
LARGEST_CAPS = 0.6
# Holes that need caps of more than this share of the area are openings, as in a cup; smaller ones are flaws.
SMALLEST_OPENING = 0.05
# Less volume than this, per area^1.5, is rounding error in a flat mesh. A sheet of A4 paper has 1.4e-4.
SMALLEST_VOLUME = 1e-6


def label_components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links a–b connect it to."""
    labels = np.arange(count)
    while (apart := labels[a] != labels[b]).any():
        a, b = a[apart], b[apart]
        np.minimum.at(labels, np.maximum(labels[a], labels[b]), np.minimum(labels[a], labels[b]))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
    return labels


def sum_by(labels: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.stack([np.bincount(labels, vectors[:, axis], count) for axis in range(3)], axis=1)


def area_vectors(corners: np.ndarray) -> np.ndarray:
    return 0.5 * cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


class Surface:
    """A mesh with its doubled vertices welded and its collapsed triangles dropped."""

    is_lopsided = False  # known to be neither a box nor round

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.size = float(np.ptp(vertices, axis=0).max())
        cells = np.rint((vertices - vertices.min(axis=0)) / (self.size * WELD)).astype(np.int64)
        keys = cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2]
        _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
        self.vertices = vertices[first]
        triangles = welded[triangles]
        self.triangles = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]
        self.corners = self.vertices[self.triangles]
        self.area_vectors = area_vectors(self.corners)
        self.area = float(length(self.area_vectors).sum())

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each triangle's three sides: which edge it is, and whether it runs upwards. Then each edge's side count."""
        tails, heads = self.triangles.ravel(), self.triangles[:, [1, 2, 0]].ravel()
        keys = np.minimum(tails, heads) * len(self.vertices) + np.maximum(tails, heads)
        _, edge, uses = np.unique(keys, return_inverse=True, return_counts=True)
        return edge, tails < heads, uses

    @cached_property
    def is_closed(self) -> bool:
        return len(self.triangles) > 0 and not (self._edges[2] % 2).any()

    @cached_property
    def _capped(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Vertices, triangles and the shell of each, with the caps of all holes last."""
        triangles, shells = self._wound_alike()
        vertices, caps, cap_shells = self._caps(triangles, shells)
        return vertices, np.concatenate([triangles, caps]), np.concatenate([shells, cap_shells])

    @cached_property
    def hole_area(self) -> float:
        if not len(self.triangles):
            return 0.0
        vertices, triangles, _ = self._capped
        return float(length(area_vectors(vertices[triangles[len(self.triangles) :]])).sum())

    @property
    def has_opening(self) -> bool:
        # Where blocks touch, their shells are capped too, but no edge is open.
        return bool((self._edges[2] == 1).any()) and self.hole_area > SMALLEST_OPENING * self.area

    @property
    def mended(self) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and triangles that are wound alike, with holes capped unless they are openings."""
        vertices, triangles, _ = self._capped
        return vertices, triangles[: len(self.triangles)] if self.has_opening else triangles

    @cached_property
    def sealed(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Vertices and triangles that face outwards and leave no hole, or None if the mesh encloses no volume."""
        if not len(self.triangles) or self.hole_area > LARGEST_CAPS * self.area:
            return None
        vertices, triangles, shells = self._capped
        corners = vertices[triangles] - vertices[0]
        volumes = np.bincount(shells, dot(corners[:, 0], cross(corners[:, 1], corners[:, 2]))) / 6
        signs = self._outward_signs(volumes, shells, corners)
        if (volumes * signs).sum() <= SMALLEST_VOLUME * self.area * np.sqrt(self.area):
            return None
        return vertices, np.where(signs[shells, None] < 0, triangles[:, ::-1], triangles)

    @cached_property
    def mass_properties(self) -> MassProperties | None:
        """Those of the enclosed volume, or None if the mesh does not enclose one."""
        return polyhedron_mass(*self.sealed) if self.sealed else None

    def _wound_alike(self) -> tuple[np.ndarray, np.ndarray]:
        """The triangles, turned over to agree with most of their connected shell, and the shell of each."""
        edge, upwards, uses = self._edges
        count = len(self.triangles)
        sides = np.argsort(edge, kind="stable")
        a, b = sides[uses[edge[sides]] == 2].reshape(-1, 2).T
        # Node 2t is triangle t as it is and 2t + 1 is t turned over. Neighbours agree if their sides run opposite ways.
        node_a, node_b = a // 3 * 2, b // 3 * 2 + (upwards[a] == upwards[b])
        labels = label_components(2 * count, np.concatenate([node_a, node_a ^ 1]), np.concatenate([node_b, node_b ^ 1]))
        _, shells = np.unique(labels[::2] // 2, return_inverse=True)
        turned = labels[::2] % 2 == 1
        turned ^= (2 * np.bincount(shells, turned) > np.bincount(shells))[shells]
        return np.where(turned[:, None], self.triangles[:, ::-1], self.triangles), shells

    def _caps(self, triangles: np.ndarray, shells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fans that close every hole of every shell: all vertices, the new triangles, and the shell of each."""
        if (self._edges[2] == 2).all():
            return self.vertices, triangles[:0], shells[:0]
        count = len(self.vertices)
        # Shells that touch must not share a hole, so each has its own copy of a vertex.
        nodes, corners = np.unique((shells[:, None] * count + triangles).ravel(), return_inverse=True)
        tails, heads = corners, corners.reshape(-1, 3)[:, [1, 2, 0]].ravel()
        rim = ~np.isin(heads * len(nodes) + tails, tails * len(nodes) + heads)
        tails, heads = tails[rim], heads[rim]
        found, holes = np.unique(label_components(len(nodes), tails, heads)[tails], return_inverse=True)
        middles = sum_by(holes, self.vertices[nodes[tails] % count], len(found)) / np.bincount(holes)[:, None]
        caps = np.stack([nodes[heads] % count, nodes[tails] % count, count + holes], axis=1)
        return np.concatenate([self.vertices, middles]), caps, nodes[tails] // count

    @staticmethod
    def _outward_signs(volumes: np.ndarray, shells: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """What to multiply each shell's volume by. One wound against the largest, and within it, is a cavity."""
        signs = np.where(volumes < 0, -1.0, 1.0)
        largest = np.abs(volumes).argmax()
        if (signs == signs[largest]).all():
            return signs
        outer = corners[shells == largest]
        strays = ((corners <= outer.min(axis=(0, 1))) | (corners >= outer.max(axis=(0, 1)))).any(axis=(1, 2))
        return np.where(np.bincount(shells, strays) == 0, signs[largest], signs)
