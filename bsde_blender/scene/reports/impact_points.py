"""Impacts as the vertices of a plain mesh, with attributes for geometry nodes."""

import zlib
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from . import impacts

if TYPE_CHECKING:
    from ..simulation import Simulation

NAME = "Impacts"
# The mesh's custom properties. Undo restores STATE along with the points, so it always says what they are.
NAMES, STATE = "names", "bsde_state"


def make(scene: Scene, simulation: "Simulation | None", collection: Collection) -> Object:
    """The scene's points object, which is made if there is none."""
    mesh = scene.bsde_tools.impacts
    if not mesh or mesh.library:
        mesh = scene.bsde_tools.impacts = bpy.data.meshes.new(NAME)
    obj = next((obj for obj in scene.objects if obj.data == mesh), None)
    if obj is None:
        obj = bpy.data.objects.new(NAME, mesh)
        collection.objects.link(obj)
    mesh.pop(STATE, None)
    renew(scene, simulation)
    return obj


def follow(scene: Scene, simulation: "Simulation") -> None:
    """Keep the scene's impact points, if it has any, in step with the frames that have been simulated."""
    mesh = scene.is_property_set("bsde_tools") and scene.bsde_tools.impacts
    if mesh and mesh.users > 1 and not (mesh.library or mesh.is_editmode):
        renew(scene, simulation)


def renew(scene: Scene, simulation: "Simulation | None") -> None:
    mesh, found = scene.bsde_tools.impacts, impacts.so_far(scene, simulation)
    rows, names = found.rows, found.names(scene)
    state = f"{zlib.crc32(rows.tobytes())} {hash(tuple(names))} {scene.frame_start}"
    if mesh.get(STATE) == state:
        return
    mesh.clear_geometry()
    mesh.vertices.add(len(rows))
    mesh.vertices.foreach_set("co", rows["point"].ravel())
    attributes = {
        "time": ("FLOAT", impacts.seconds(scene, found)),
        **{name: ("FLOAT", rows[name]) for name in ("frame", "strength", "speed")},
        "direction": ("FLOAT_VECTOR", rows["direction"]),
        "solid_a": ("INT", rows["solids"][:, 0]),
        "solid_b": ("INT", rows["solids"][:, 1]),
    }
    for name, (kind, values) in attributes.items():
        data = (mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")).data
        flat = np.ascontiguousarray(values, np.int32 if kind == "INT" else np.float32).ravel()
        data.foreach_set("vector" if kind == "FLOAT_VECTOR" else "value", flat)
    mesh[NAMES], mesh[STATE] = names, state
    mesh.update()
