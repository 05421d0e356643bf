"""Write copies into the meshes of points that their nodes read."""

from typing import Any, cast

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from . import hosts

# By the kind of number and how many each point has.
TYPES = {("b", 1): "BOOLEAN", ("i", 1): "INT", ("f", 1): "FLOAT", ("f", 3): "FLOAT_VECTOR"}
TYPES |= {("f", 4): "QUATERNION", ("f", 16): "FLOAT4X4"}
STORED = {"b": np.bool_, "i": np.int32, "f": np.float32}


def write(obj: Object, **columns: np.ndarray) -> None:
    """As many points as the longest column. Beyond its end a shorter one is zero."""
    mesh = cast(Mesh, obj.data)
    if mesh.library:  # foreach_set skips linked data.
        scratch, transfer = hosts.scratch_mesh(), bmesh.new()
        fill(scratch, columns)
        transfer.from_mesh(scratch)
        transfer.to_mesh(mesh)
        transfer.free()
    else:
        fill(mesh, columns)
    mesh.update_tag()


def read(obj: Object) -> dict[str, np.ndarray]:
    """The columns that `write` has written. A matrix comes as a row of 16."""
    found, layouts = {}, {kind: layout for layout, kind in TYPES.items()}
    attribute: Any
    for attribute in [each for each in obj.data.attributes if each.domain == "POINT" and not each.is_internal]:
        number, width = layouts[attribute.data_type]
        values = np.empty((len(attribute.data), width), STORED[number])
        attribute.data.foreach_get("vector" if attribute.data_type == "FLOAT_VECTOR" else "value", values.ravel())
        found[attribute.name] = values[:, 0] if width == 1 else values
    return found


def fill(mesh: Mesh, columns: dict[str, np.ndarray]) -> None:
    count = max(map(len, columns.values()), default=0)
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)
    for name, values in columns.items() if count else ():
        flat = np.ascontiguousarray(values, STORED[values.dtype.kind])
        if len(flat) < count:
            flat = np.concatenate([flat, np.zeros((count - len(flat), *flat.shape[1:]), flat.dtype)])
        kind: Any = TYPES[values.dtype.kind, flat[0].size]
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set("vector" if kind == "FLOAT_VECTOR" else "value", flat.ravel())


def split_columns(splits: list[np.ndarray]) -> dict[str, np.ndarray]:
    return {f"split_{number}": chosen for number, chosen in enumerate(splits)}


def pose_columns(centers: np.ndarray, rotations: np.ndarray) -> dict[str, np.ndarray]:
    """Blender's quaternions begin with W. Stacking columns is several times faster than copying short rows."""
    return {
        "position": np.stack(list(centers.T), axis=1, dtype=np.float32),
        "turn": np.stack([rotations[:, part] for part in (3, 0, 1, 2)], axis=1, dtype=np.float32),
    }
