"""Meshes as arrays, and their collision shapes, shared between all solids that look alike."""

import hashlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.fit import Fit, fit

# A float32 matrix holds a scale to 23 bits, less what turning it cost. Dropping the rest lets turned copies share.
STRETCH_BITS = 20


class Mesh(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    digest: bytes

    @classmethod
    def read(cls, source: bpy.types.Mesh | None) -> "Mesh":
        vertices = np.empty((len(source.vertices) if source else 0, 3), np.float32)
        triangles = np.empty((len(source.loop_triangles) if source else 0, 3), np.int32)
        if source and len(vertices):
            source.attributes["position"].data.foreach_get("vector", vertices.ravel())
            source.loop_triangles.foreach_get("vertices", triangles.ravel())
        return cls(vertices, triangles, hashlib.blake2b(vertices.tobytes() + triangles.tobytes()).digest())

    @classmethod
    def read_evaluated(cls, obj: bpy.types.Object) -> "Mesh":
        try:
            return cls.read(obj.to_mesh())
        finally:
            obj.to_mesh_clear()


def is_plain_mesh(obj: bpy.types.Object) -> bool:
    """Whether what is seen is the object's mesh data as it stands."""
    return obj.type == "MESH" and not (obj.modifiers or obj.data.shape_keys or obj.data.is_editmode)


def stretches(axes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """The scale, mirror and shear that each matrix applies before it turns to `axes`."""
    stretch = frames.in_axes(axes, matrices[..., :3, :3])
    _, exponents = np.frexp(np.abs(stretch).max(axis=-2, keepdims=True))
    return np.ldexp(np.rint(np.ldexp(stretch, STRETCH_BITS - exponents)), exponents - STRETCH_BITS) + 0.0  # no −0


class Fitted(NamedTuple):
    key: tuple[Any, ...]
    fit: Fit
    reach: float


class Fitter:
    """Remembers the shapes of one reading of the scene for the next."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Any, ...], Fitted] = {}
        self._current: dict[tuple[Any, ...], Fitted] = {}

    def begin_reading(self) -> None:
        self._earlier, self._current = self._current, {}

    def fit(self, mesh: Mesh, stretch: np.ndarray, axes: np.ndarray, solid_type: str, dynamic: bool) -> Fitted:
        key = (mesh.digest, stretch.tobytes(), solid_type, dynamic, axes.tobytes() if solid_type == "AABB" else None)
        fitted = self._current.get(key) or self._earlier.get(key)
        if fitted is None:
            with np.errstate(invalid="ignore"):  # fit names vertices that are not finite
                vertices = frames.transform(stretch, mesh.vertices)
            shapes = fit(vertices, mesh.triangles, solid_type, dynamic=dynamic, world_axes=axes.T)
            fitted = Fitted(key, shapes, float(frames.length(vertices).max()))
        self._current[key] = fitted
        return fitted
