"""The volume that an artist's mesh encloses, in spite of doubled vertices and faces, flipped normals and holes."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .frames import cross, dot, length
from .mass import MassProperties, polyhedron_mass
from .topology import (
    Edges,
    area_vectors,
    bounds_by,
    has_doubles,
    label_components,
    sum_by,
    winding_number,
    without_doubles,
)

# Vertices closer than this share of the mesh's size are one. Blender's coordinates have seven digits.
WELD = 2.0**-20
# Holes are capped while the caps need at most this share of the surface's area: a bowl has a volume, a sheet none.
LARGEST_CAPS = 0.6
# Less volume than this, per area^1.5, is rounding error in a flat mesh. A sheet of A4 paper has 1.4e-4.
SMALLEST_VOLUME = 1e-6
# A shell within another that has this share of its volume is the inside of a wall, whichever way its normals point.
LINING = 0.3
MOST_CAVITIES = 2_000  # that are looked for, among the largest shells


class Capped(NamedTuple):
    """Triangles that are wound alike, and after them the fans that close every hole of every shell."""

    vertices: np.ndarray  # those of the mesh, and then the middle of each hole
    triangles: np.ndarray
    shells: np.ndarray  # of each triangle
    holes: np.ndarray  # of each triangle of a fan


class Surface:
    """A mesh with its doubled vertices welded, and its collapsed and doubled faces dropped."""

    is_lopsided = False  # known to be neither a box nor round

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.size = float(np.ptp(vertices, axis=0).max())
        cells = np.rint((vertices - vertices.min(axis=0)) / (self.size * WELD)).astype(np.int64)
        keys = cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2]
        _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
        self.vertices, self.welded = vertices[first], welded  # the latter for each given vertex
        triangles = welded[triangles]
        self.triangles = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]
        if has_doubles(self.vertices, self.triangles, self.edges):
            self.triangles = without_doubles(self.vertices, self.triangles, self.edges)
            del self.edges
        self.corners = self.vertices[self.triangles]
        self.area_vectors = area_vectors(self.corners)
        self.area = float(length(self.area_vectors).sum())

    @cached_property
    def edges(self) -> Edges:
        return Edges.of(self.triangles)

    @cached_property
    def is_closed(self) -> bool:
        return len(self.triangles) > 0 and not (self.edges.uses % 2).any()

    @cached_property
    def capped(self) -> Capped:
        triangles, shells = self._wound_alike()
        if (self.edges.uses == 2).all():
            return Capped(self.vertices, triangles, shells, shells[:0])
        count = len(self.vertices)
        # Shells that touch must not share a hole, so each has its own copy of a vertex.
        nodes, corners = np.unique((shells[:, None] * count + triangles).ravel(), return_inverse=True)
        rim = self.edges.uses[Edges.of(triangles).of_side] != 2
        tails, heads = corners[rim], corners.reshape(-1, 3)[:, [1, 2, 0]].ravel()[rim]
        rim = ~np.isin(heads * len(nodes) + tails, tails * len(nodes) + heads)
        tails, heads = tails[rim], heads[rim]
        found, holes = np.unique(label_components(len(nodes), tails, heads)[tails], return_inverse=True)
        middles = sum_by(holes, self.vertices[nodes[tails] % count], len(found)) / np.bincount(holes)[:, None]
        caps = np.stack([nodes[heads] % count, nodes[tails] % count, count + holes], axis=1)
        return Capped(
            np.concatenate([self.vertices, middles]),
            np.concatenate([triangles, caps]),
            np.concatenate([shells, nodes[tails] // count]),
            holes,
        )

    @cached_property
    def volumes(self) -> np.ndarray:
        """Of each capped shell; negative if it is inside out."""
        corners = self.capped.vertices[self.capped.triangles] - self.vertices[0]
        return np.bincount(self.capped.shells, dot(corners[:, 0], cross(corners[:, 1], corners[:, 2]))) / 6

    @cached_property
    def shell_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return bounds_by(self.capped.shells.repeat(3), self.capped.vertices[self.capped.triangles.ravel()])

    @cached_property
    def is_cavity(self) -> np.ndarray:
        """For each shell, whether it bounds a void in the next larger one around it."""
        vertices, triangles, shells, _ = self.capped
        sizes, is_cavity = np.abs(self.volumes), np.zeros(len(self.volumes), bool)
        if len(sizes) == 1:
            return is_cavity
        low, high = self.shell_bounds
        order = np.argsort(-sizes, kind="stable")[: 2 * MOST_CAVITIES]
        own = np.split(triangles[np.argsort(shells, kind="stable")], np.bincount(shells).cumsum()[:-1])
        for rank, shell in enumerate(order[1:], 1):
            larger = order[:rank][((low[order[:rank]] < low[shell]) & (high[order[:rank]] > high[shell])).all(axis=1)]
            for outer in larger[-1:]:
                is_meant = self.volumes[shell] * self.volumes[outer] < 0 or sizes[shell] > LINING * sizes[outer]
                if is_meant and not is_cavity[outer]:
                    around, point = vertices[own[outer]], vertices[own[shell][0]]
                    is_cavity[shell] = winding_number(around, point.sum(axis=0) / 3) != 0
        # Voids that overlap each other can add up to more than there is.
        return is_cavity if sizes[is_cavity].sum() < sizes[~is_cavity].sum() else np.zeros_like(is_cavity)

    @cached_property
    def outwards(self) -> np.ndarray:
        """The capped triangles, facing away from the material."""
        _, triangles, shells, _ = self.capped
        return np.where(((self.volumes < 0) != self.is_cavity)[shells, None], triangles[:, ::-1], triangles)

    @cached_property
    def sealed(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Vertices and triangles that face outwards and leave no hole, or None if the mesh encloses no volume."""
        if not len(self.triangles):
            return None
        vertices, triangles, _, _ = self.capped
        if length(area_vectors(vertices[triangles[len(self.triangles) :]])).sum() > LARGEST_CAPS * self.area:
            return None
        volume = (np.abs(self.volumes) * np.where(self.is_cavity, -1, 1)).sum()
        return (vertices, self.outwards) if volume > SMALLEST_VOLUME * self.area * np.sqrt(self.area) else None

    @cached_property
    def mass_properties(self) -> MassProperties | None:
        """Those of the enclosed volume, or None if the mesh does not enclose one."""
        if not self.sealed:
            return None
        return polyhedron_mass(*self.sealed)._replace(cavity=float(np.abs(self.volumes[self.is_cavity]).sum()))

    def _wound_alike(self) -> tuple[np.ndarray, np.ndarray]:
        """The triangles, turned over to agree with most of their connected shell, and the shell of each."""
        count, upwards, (a, b) = len(self.triangles), self.edges.upwards, self.edges.paired_sides()
        # Node 2t is triangle t as it is and 2t + 1 is t turned over. Neighbours agree if their sides run opposite ways.
        node_a, node_b = a // 3 * 2, b // 3 * 2 + (upwards[a] == upwards[b])
        labels = label_components(2 * count, np.concatenate([node_a, node_a ^ 1]), np.concatenate([node_b, node_b ^ 1]))
        _, shells = np.unique(labels[::2] // 2, return_inverse=True)
        turned = labels[::2] % 2 == 1
        turned ^= (2 * np.bincount(shells, turned) > np.bincount(shells))[shells]
        return np.where(turned[:, None], self.triangles[:, ::-1], self.triangles), shells
