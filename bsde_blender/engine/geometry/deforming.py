"""A triangle mesh whose vertices move."""

import copy
from typing import Any

import numpy as np

from .mass import Floats
from .mesh import MeshArrays, mesh_arrays, refit_mesh
from .shapes import TriangleMesh


class DeformingMesh(TriangleMesh):
    """Each solid takes its own copy, which `World.deform` then changes. Vertices are not welded, as they may part."""

    MOST_BOXED = 0

    def _arrays(self, points: Floats, corners: Any) -> MeshArrays:
        corners = corners[(np.diff(np.sort(corners, axis=1), axis=1) != 0).all(axis=1)]
        if len(corners) == 0:
            raise ValueError("triangles must have three different corners")
        low, high = points.min(axis=0), points.max(axis=0)
        return mesh_arrays((low + high) / 2, (high - low) / 2, points - (low + high) / 2, corners, deforms=True)

    def copy(self) -> "DeformingMesh":
        own, tables = copy.copy(self), self._borrowed
        own.geometry, still = self.geometry.copy(), np.zeros_like(tables["vertices"])
        own._attach(
            **tables | {"vertices": self.vertices - self.center, "nodes": tables["nodes"].copy(), "velocities": still}
        )
        refit_mesh(own.geometry, 0.0)
        return own

    def set_course(self, goal: Floats, now: float, duration: float) -> float:
        """From where the vertices are now. Returns the highest speed."""
        vertices, velocities = self._borrowed["vertices"], self._borrowed["velocities"]
        elapsed = now - float(self.geometry["epoch"])
        is_there = elapsed >= float(self.geometry["duration"]) * (1 - 1e-9)
        vertices[:] = self.vertices - self.center if is_there else vertices + velocities * elapsed
        velocities[:] = (goal - self.center - vertices) / duration
        self.vertices, self.geometry["epoch"], self.geometry["duration"] = goal, now, duration
        refit_mesh(self.geometry, duration)
        return float(np.sqrt((velocities * velocities).sum(axis=1).max()))

    def course(self) -> list[Any]:
        """Copies of all that `set_course` changes."""
        return [each.copy() for each in (self.vertices, *self._changing)]

    def resume(self, course: list[Any]) -> None:
        self.vertices, *earlier = course
        for array, values in zip(self._changing, earlier, strict=True):
            array[...] = values

    @property
    def _changing(self) -> list[Any]:
        return [self.geometry, *(self._borrowed[name] for name in ("vertices", "velocities", "nodes"))]

    def scaled(self, factors: Any) -> "DeformingMesh":
        return DeformingMesh(self.vertices * factors, self.triangles)
