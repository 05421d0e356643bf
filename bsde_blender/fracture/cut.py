"""A cut: the shards of a mesh as physics takes them, with flat faces between them. It is what a file stores."""

import io
import zipfile
import zlib
from typing import NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.fit import Fit
from ..engine.geometry.mass import polyhedron_mass
from ..engine.geometry.moving import deepest_hollow, moving_shapes
from ..engine.geometry.topology import area_vectors, pair_keys, used_part
from ..engine.geometry.walls import Walls

NONE = -1
# A shard collides by its own surface, and not by its hull, if it has a hollow that is deeper than both these shares: of
# its own longest side, and of that of the whole.
HOLLOW, HOLLOW_IN_WHOLE = 0.08, 0.015


class Recipe(NamedTuple):
    material: str
    shards: int
    seed: int
    wall: float = 0.0


class Skin(NamedTuple):
    """The shards as they are seen. All arrays but the first have a row for each triangle."""

    vertices: np.ndarray
    triangles: np.ndarray  # in order of their shards
    shards: np.ndarray
    sources: np.ndarray  # the triangle of the mesh that it is a part of, or NONE
    bonds: np.ndarray  # or NONE


class Cut(NamedTuple):
    vertices: np.ndarray  # float32
    triangles: np.ndarray  # in order of their shards
    shards: np.ndarray  # of each triangle
    bonds: np.ndarray  # of each triangle, or NONE
    pairs: np.ndarray  # for each bond, its two shards, the lower first
    shares: np.ndarray  # and its share of the material's strength

    @property
    def shard_count(self) -> int:
        return int(self.shards[-1]) + 1

    def packed(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(content, *self)
        return content.getvalue()

    @classmethod
    def unpacked(cls, content: bytes) -> "Cut | None":
        """None if it is damaged."""
        try:
            with np.load(io.BytesIO(content)) as arrays:
                return cls(*arrays.values())
        except (ValueError, TypeError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
            return None

    def shard(self, number: int, size: float = 0.0) -> tuple[np.ndarray, Fit, float]:
        """Its centre of mass, its shapes about that, and its reach. `size` is the longest side of the whole."""
        own = self.triangles[slice(*self.shards.searchsorted([number, number + 1]))].astype(np.int64)
        vertices, triangles = used_part(self.vertices[own.min() : own.max() + 1].astype(np.float64), own - own.min())
        mass = polyhedron_mass(vertices, triangles)
        center, vertices, mass = mass.center, vertices - mass.center, mass._replace(center=np.zeros(3))
        shapes: tuple[engine.Shape, ...] = (hull := engine.Hull(vertices),)
        is_dented = hull.mass_properties.volume > 1.01 * mass.volume
        if is_dented and deepest_hollow(vertices[triangles], hull) > max(
            HOLLOW * np.ptp(vertices, axis=0).max(), HOLLOW_IN_WHOLE * size
        ):
            shapes = moving_shapes(Walls(vertices, triangles, np.zeros(len(triangles), int), mass), rolls=False)
        return center, Fit(shapes, mass), float(frames.length(vertices).max())

    def faces(self) -> engine.Faces:
        """In the frame of the mesh."""
        chosen = np.flatnonzero(self.bonds != NONE)
        chosen = chosen[self.shards[chosen] == self.pairs[self.bonds[chosen], 0]]
        chosen = chosen[self.bonds[chosen].argsort(kind="stable")]
        counts, corners = (
            np.bincount(self.bonds[chosen], minlength=len(self.pairs)),
            self.vertices[self.triangles[chosen]],
        )
        return engine.Faces(self.pairs.astype(np.int64), self.shares.astype(float), counts, corners.astype(float))


def middles_of(faces: engine.Faces) -> np.ndarray:
    bonds, areas = (
        np.arange(len(faces.shares)).repeat(faces.triangle_counts),
        frames.length(area_vectors(faces.triangles)),
    )
    moments = (np.bincount(bonds, areas * column, len(faces.shares)) for column in faces.triangles.mean(axis=1).T)
    middles: np.ndarray = np.column_stack(list(moments)) / np.bincount(bonds, areas, len(faces.shares))[:, None]
    return middles


def bonds_between(pairs: np.ndarray, shards: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each shard and other, their place among the sorted `pairs`, or NONE."""
    known, keys = pair_keys(*pairs.T), pair_keys(np.minimum(shards, others), np.maximum(shards, others))
    places = known.searchsorted(keys)
    return np.where(np.append(known, NONE)[places] == keys, places, NONE)
