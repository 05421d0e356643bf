"""Read Blender's meshes as arrays."""

import hashlib
import itertools
from typing import Any

import numpy as np
from bpy.types import Object

from ...shot import limits
from ...shot.meshes import Mesh


def read(source: Any) -> Mesh:
    """Of a Blender mesh, or of None."""
    count = len(source.loops) - 2 * len(source.polygons) if source else 0
    source = source if count <= limits.MOST_TRIANGLES else None
    vertices = np.empty((len(source.vertices) if source else 0, 3), np.float32)
    triangles = np.empty((len(source.loop_triangles) if source else 0, 3), np.int32)
    if source and len(vertices):
        source.attributes["position"].data.foreach_get("vector", vertices.ravel())
        source.loop_triangles.foreach_get("vertices", triangles.ravel())
    return Mesh(vertices, triangles, hashlib.blake2b(vertices.tobytes() + triangles.tobytes()).digest(), count)


def read_evaluated(obj: Object) -> Mesh:
    try:
        return read(obj.to_mesh())
    finally:
        obj.to_mesh_clear()


def of_marker(obj: Object) -> Mesh:
    """The corners of a cube that gives a size to an object without geometry."""
    radius = obj.empty_display_size if obj.type == "EMPTY" else obj.bsde.radius
    corners = np.array(list(itertools.product((-radius, radius), repeat=3)), np.float32)
    return Mesh(corners, np.empty((0, 3), np.int32), corners.tobytes(), 0)


def is_plain(obj: Object) -> bool:
    """Whether what is seen is the object's mesh data as it stands."""
    mesh: Any = obj.data
    return obj.type == "MESH" and not (obj.modifiers or mesh.shape_keys or mesh.animation_data or mesh.is_editmode)
