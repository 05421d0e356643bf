"""A stock: the mesh that has all the shards of one object as they are seen, and stores their cut."""

import json
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ...engine.geometry import frames
from ...engine.geometry.topology import area_vectors, sum_by
from ...fracture.cut import NONE, Cut, Skin
from ..data import nodes
from .looks import FORMATS, Attribute, Look

CUT, LABEL = "bsde_cut", "bsde_label"  # its custom properties
SHARP = 0.9995  # cosine; normals that differ more meet in a sharp edge


class Label(NamedTuple):
    """What a stock was made from."""

    recipe: str  # a digest of all that the cut depends on, besides its focus
    focus: list[float] | None
    look: str


def label_of(stock: Object | None) -> Label | None:
    return Label(*json.loads(stock.data[LABEL])) if stock and LABEL in stock.data else None


def content_of(stock: Object) -> bytes:
    return bytes(stock.data[CUT])


def make(
    cut: Cut, skin: Skin, corners: np.ndarray, stretch: np.ndarray, look: Look, inside: Material, label: Label
) -> Mesh:
    """The skin and the `corners` of the object's triangles have had the `stretch`, which the mesh has not."""
    triangles = skin.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else skin.triangles
    mesh: Any = bpy.data.meshes.new("Stock")
    vertices = frames.transform(frames.inverse(stretch), skin.vertices)
    _fill(mesh, vertices, triangles)
    outer, inner = np.flatnonzero(skin.sources != NONE), np.flatnonzero(skin.sources == NONE)
    sources = skin.sources[outer]
    weights = _barycentric(skin.vertices[triangles[outer]], corners[sources])
    attributes = {
        "material_index": Attribute("INT", "FACE", np.zeros((len(corners), 1, 1), "i4")),
        "sharp_face": Attribute("BOOLEAN", "FACE", np.zeros((len(corners), 1, 1), "?")),
        look.uv_map or "UVMap": Attribute("FLOAT2", "CORNER", np.zeros((len(corners), 3, 2), "f4")),
    } | look.attributes
    inner_uvs = _flat_uvs(skin.vertices[triangles[inner]], skin.bonds[inner]) / np.ptp(skin.vertices, axis=0).max()
    for name, (kind, domain, given) in attributes.items():
        values = np.zeros((len(triangles), *given.shape[1:]), given.dtype)
        values[outer] = given[sources] if domain == "FACE" else _blended(given[sources], weights)
        if name == "material_index":
            values[outer], values[inner] = values[outer].clip(0, len(look.materials) - 1), len(look.materials)
        elif name == "sharp_face" or (kind, domain) == ("FLOAT2", "CORNER"):
            values[inner] = True if domain == "FACE" else inner_uvs
        if domain == "POINT":
            values, at_corners = np.zeros((len(vertices), given.shape[2]), given.dtype), values[outer]
            values[triangles[outer]] = at_corners
        _store(mesh, name, kind, domain, values)
    _store(mesh, nodes.SHARD, "INT", "FACE", skin.shards.astype("i4"))
    _store(mesh, nodes.BOND, "INT", "FACE", (skin.bonds + 1).astype("i4"))
    if look.normals is not None:
        normals = frames.unit(area_vectors(vertices[triangles]))[:, None].repeat(3, axis=1)
        smooth = frames.unit(_blended(look.normals[sources], weights).astype(float))
        normals[outer] = smooth * np.where(frames.dot(smooth.sum(axis=1), normals[outer, 0]) < 0, -1, 1)[:, None, None]
        _shade(mesh, normals)
    for material in (*look.materials, inside):
        mesh.materials.append(material)
    mesh.uv_layers[look.uv_map or "UVMap"].active_render, mesh.attributes.default_color_name = True, look.colors
    mesh.uv_layers.active = mesh.uv_layers[look.uv_map or "UVMap"]
    mesh.use_auto_texspace, (mesh.texspace_location, mesh.texspace_size) = False, look.texture_space
    mesh[CUT], mesh[LABEL] = cut.packed(), json.dumps(label)
    return mesh


def _fill(mesh: Any, vertices: np.ndarray, triangles: np.ndarray) -> None:
    mesh.vertices.add(len(vertices))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.attributes["position"].data.foreach_set("vector", vertices.astype("f4").ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", triangles.astype("i4").ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype="i4"))
    mesh.update(calc_edges=True)


def _store(mesh: Any, name: str, kind: str, domain: str, values: np.ndarray) -> None:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    attribute.data.foreach_set(FORMATS[kind][0], values.ravel())


def _barycentric(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Of three points over each triangle."""
    normals = area_vectors(corners)
    slopes = frames.cross(normals[:, None], corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]])
    weights = frames.dot(points[:, :, None] - corners[:, None, [1, 2, 0]], slopes[:, None]).clip(1e-300)
    shares: np.ndarray = weights / weights.sum(axis=2, keepdims=True)
    return shares


def _blended(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What cannot be mixed comes from the nearest corner."""
    if values.dtype.kind != "f":
        return np.take_along_axis(values, weights.argmax(axis=2)[:, :, None], axis=1)
    blended: np.ndarray = weights.astype("f4") @ values
    return blended


def _flat_uvs(corners: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    """Each face between two shards is seen along the axis that is nearest to its normal."""
    areas = area_vectors(corners)
    facing = np.where((bonds == NONE)[:, None], np.abs(areas), sum_by(bonds + 1, np.abs(areas), 1)[bonds + 1])
    return np.take_along_axis(corners, (facing.argmax(axis=1)[:, None, None] + (1, 2)) % 3, axis=2)


def _shade(mesh: Any, normals: np.ndarray) -> None:
    """Sharp edges too, since the nodes of Blender 4.4 and earlier cannot carry these normals."""
    edges = np.empty(len(mesh.loops), "i4")
    mesh.attributes[".corner_edge"].data.foreach_get("value", edges)
    order, tails, heads = edges.argsort(), normals.reshape(-1, 3), normals[:, [1, 2, 0]].reshape(-1, 3)
    first, second = (each[edges[order[:-1]] == edges[order[1:]]] for each in (order[:-1], order[1:]))
    is_sharp = np.zeros(len(mesh.edges), bool)
    is_sharp[edges[first]] = (
        np.minimum(frames.dot(tails[first], heads[second]), frames.dot(heads[first], tails[second])) < SHARP
    )
    _store(mesh, "sharp_edge", "BOOLEAN", "EDGE", is_sharp)
    if bpy.app.version >= (4, 5):
        _store(mesh, "custom_normal", "FLOAT_VECTOR", "CORNER", normals.astype("f4"))
