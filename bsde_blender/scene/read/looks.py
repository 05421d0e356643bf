"""Read how a mesh looks: its materials, normals, UVs and other attributes."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Object

# For each type of attribute: the name of its values, how many each element has, and their type.
FORMATS = {
    **dict.fromkeys(("FLOAT_COLOR", "BYTE_COLOR"), ("color", 4, "f4")),
    **dict.fromkeys(("INT", "INT8"), ("value", 1, "i4")),
    "FLOAT": ("value", 1, "f4"),
    "FLOAT2": ("vector", 2, "f4"),
    "FLOAT_VECTOR": ("vector", 3, "f4"),
    "QUATERNION": ("value", 4, "f4"),
    "BOOLEAN": ("value", 1, "?"),
}


class Attribute(NamedTuple):
    kind: str
    domain: str
    values: np.ndarray  # for each corner of each triangle, or on faces for each triangle


class Look(NamedTuple):
    """It holds Blender data."""

    attributes: dict[str, Attribute]
    normals: np.ndarray | None  # like the values of an attribute; None if all faces are flat
    materials: list[Material | None]
    uv_map: str  # the names of those that render
    colors: str
    texture_space: tuple[tuple[float, ...], ...]

    @property
    def digest(self) -> str:
        arrays = [each.values for each in self.attributes.values()] + [self.normals] * (self.normals is not None)
        rest = list(self.attributes), [each and each.name_full for each in self.materials], *self[3:]
        return hashlib.blake2b(b"".join([repr(rest).encode(), *(each.tobytes() for each in arrays)])).hexdigest()


def read(evaluated: Object, mesh: Any) -> Look:
    triangles = mesh.loop_triangles
    places = {
        domain: _column(triangles, name, width, "i4")
        for domain, name, width in (("POINT", "vertices", 3), ("CORNER", "loops", 3), ("FACE", "polygon_index", 1))
    }
    attributes = {
        each.name: Attribute(
            each.data_type, each.domain, _column(each.data, *FORMATS[each.data_type])[places[each.domain]]
        )
        for each in mesh.attributes
        if each.domain in places and each.data_type in FORMATS
        if not each.name.startswith(".") and each.name not in ("position", "custom_normal")
    }
    is_flat = mesh.normals_domain == "FACE"
    return Look(
        dict(sorted(attributes.items())),
        None if is_flat else _column(mesh.corner_normals, "vector", 3, "f4")[places["CORNER"]],
        [slot.material and slot.material.original for slot in evaluated.material_slots] or [None],
        next((each.name for each in mesh.uv_layers if each.active_render), ""),
        mesh.attributes.default_color_name,
        (mesh.texspace_location[:], mesh.texspace_size[:]),
    )


def _column(items: Any, name: str, width: int, kind: str) -> np.ndarray:
    values = np.empty((len(items), width), kind)
    items.foreach_get(name, values.ravel())
    return values
