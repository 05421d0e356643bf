"""A triangle mesh whose vertices move."""

import copy
from typing import Any

import numpy as np

from ..kernel.program import entry
from ..kernel.vectors import HUGE, absolute, length, lower, splat, upper
from .mass import Floats
from .mesh import WELD, MeshArrays, mesh_arrays
from .records import Geometry
from .shapes import TriangleMesh


@entry
def refit_mesh(mesh: Geometry, duration: float) -> None:
    """Widen the tree's boxes to all that the vertices pass through in this time. Children follow their parents."""
    for index in range(mesh.nodes.count - 1, -1, -1):
        node, low, high = mesh.nodes[index], splat(HUGE), splat(-HUGE)
        if node.count == 0:
            left, right = mesh.nodes[node.first], mesh.nodes[node.first + 1]
            node.low, node.high = lower(left.low, right.low), upper(left.high, right.high)
            continue
        for each in range(node.first, node.first + node.count):
            for corner in mesh.triangles[each].corners:
                start = mesh.vertices[corner]
                end = start + mesh.velocities[corner] * duration
                low, high = lower(low, lower(start, end)), upper(high, upper(start, end))
        node.low, node.high = low - absolute(low) * WELD, high + absolute(high) * WELD
    mesh.half = upper(absolute(mesh.nodes[0].low), absolute(mesh.nodes[0].high))
    mesh.reach = length(mesh.half)


class DeformingMesh(TriangleMesh):
    """Each solid takes its own copy, which `World.deform` then changes. Vertices are not welded, as they may part."""

    def _arrays(self, points: Floats, corners: Any) -> MeshArrays:
        corners = corners[(np.diff(np.sort(corners, axis=1), axis=1) != 0).all(axis=1)]
        if len(corners) == 0:
            raise ValueError("triangles must have three different corners")
        low, high = points.min(axis=0), points.max(axis=0)
        return mesh_arrays((low + high) / 2, (high - low) / 2, points - (low + high) / 2, corners)

    def copy(self) -> "DeformingMesh":
        own, tables = copy.copy(self), self._borrowed
        own.geometry, still = self.geometry.copy(), np.zeros_like(tables["vertices"])
        own._attach(
            vertices=self.vertices - self.center,
            triangles=tables["triangles"],
            nodes=tables["nodes"].copy(),
            velocities=still,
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

    def scaled(self, factors: Any) -> "DeformingMesh":
        return DeformingMesh(self.vertices * factors, self.triangles)
