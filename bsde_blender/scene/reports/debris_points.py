"""The impacts and the opening cracks from which debris is thrown, as the vertices of a mesh."""

import zlib
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Scene

from ...engine.geometry import frames
from ..data import points
from . import impacts

if TYPE_CHECKING:
    from ..simulation import Simulation

SOURCE = np.dtype([("position", "f4", 3), ("frame", "f4"), ("velocity", "f4", 3), ("speed", "f4"), ("size", "f4")])
MOST_SOURCES = 1500  # of each kind: the largest
STATE = "bsde_state"  # the mesh's custom property, which says what its points are
SCATTER = 0.25  # of the speed of a blow or of a shard, with which chips fly apart
CRUSHING = 1e5  # J/m³, as for concrete: an impact counts as a crack as wide as what it could crush
FAINTEST = 0.02  # of the size of the largest impact


def follow(scene: Scene, simulation: "Simulation") -> None:
    """Keep the scene's debris, if it has any, in step with the frames that have been simulated."""
    mesh = scene.is_property_set("bsde_tools") and scene.bsde_tools.debris
    # A bake has no cracks, so the debris of shards that are kept could not be made again.
    if mesh and mesh.users > 1 and not (mesh.library or mesh.is_editmode or simulation.reading.has_kept_shards):
        renew(scene, simulation)


def renew(scene: Scene, simulation: "Simulation | None") -> None:
    mesh, hits = scene.bsde_tools.debris, impacts.so_far(scene, simulation).rows
    bonds = (
        np.concatenate(list(simulation.recording.bonds.values())) if simulation and simulation.recording.bonds else None
    )
    state = f"{zlib.crc32(hits.tobytes())} {bonds is not None and zlib.crc32(bonds.tobytes())}"
    if mesh.get(STATE) == state:
        return
    found = _of_impacts(hits, scene.unit_settings.scale_length)
    if bonds is not None:
        found = np.concatenate([found, _of_cracks(simulation, bonds)])
    floor = np.append(hits["point"][:, 2], found["position"][:, 2]).min(initial=np.inf)
    columns = {name: found[name] for name in SOURCE.names or ()}
    points.fill(mesh, columns | {"floor": np.full(len(found), floor)})
    mesh[STATE] = state
    mesh.update()


def _largest(sizes: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-sizes, kind="stable")[:MOST_SOURCES])


def _of_impacts(hits: np.ndarray, metres: float) -> np.ndarray:
    sizes = np.cbrt(0.5 * hits["strength"] * hits["speed"] * metres / CRUSHING) / metres
    chosen = _largest(sizes)
    chosen = chosen[sizes[chosen] > FAINTEST * sizes.max(initial=0)]
    found = np.zeros(len(chosen), SOURCE)
    found["position"], found["frame"], found["size"] = hits["point"][chosen], hits["frame"][chosen], sizes[chosen]
    found["speed"] = SCATTER * hits["speed"][chosen]
    return found


def _of_cracks(simulation: "Simulation", bonds: np.ndarray) -> np.ndarray:
    """Chips go along with one side of a crack, and fly apart as fast as it opens."""
    recording, history = simulation.recording, simulation.recording.history
    bonds = bonds[(bonds["break_time"] >= history.first) & (bonds["break_time"] < history.last)]
    bonds = bonds[_largest(bonds["area"])]
    found, rows, whole = np.zeros(len(bonds), SOURCE), bonds["rows"].astype(np.int64), bonds["break_time"].astype(int)
    starts = recording.rows.starts[rows[:, 0]]
    local = frames.transform(starts[:, :3, :3].swapaxes(1, 2), bonds["point"] - starts[:, :3, 3])
    for frame in np.unique(whole).tolist():
        own = np.flatnonzero(whole == frame)
        poses = recording.matrices(float(np.median(bonds["break_time"][own])), rows[own, 0])
        first, second = history.frame(frame + 1)["velocity"][rows[own].T]
        found["position"][own] = frames.transform(poses[:, :3, :3], local[own]) + poses[:, :3, 3]
        found["velocity"][own] = (first + second) / 2
        found["speed"][own] = frames.length(first - second) / 2 + SCATTER * frames.length(first + second) / 2
    found["frame"], found["size"] = bonds["break_time"] + simulation.shot.conditions.first_frame, np.sqrt(bonds["area"])
    return found
