"""Impacts as the vertices of a plain mesh, with attributes for geometry nodes."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from . import table

if TYPE_CHECKING:
    from ..running.simulation import Simulation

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


def renew(scene: Scene, simulation: "Simulation | None") -> None:
    mesh, found = scene.bsde_tools.impacts, table.so_far(scene, simulation)
    rows, names = found.rows, found.names(scene)
    state = (
        f"{table.log_of(simulation).token if simulation else ''} {len(rows)} {scene.frame_start} {hash(tuple(names))}"
    )
    if mesh.get(STATE) == state:
        return
    mesh.clear_geometry()
    mesh.vertices.add(len(rows))
    mesh.vertices.foreach_set("co", rows["point"].ravel())
    attributes = {
        "time": ("FLOAT", table.seconds(scene, found)),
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
