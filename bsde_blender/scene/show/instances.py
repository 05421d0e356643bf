"""Show a recording on the hosts, which are the objects whose copies are solids."""

import numpy as np
from bpy.types import Object

from ..data import hosts, points
from ..reports import shards
from ..simulation import Simulation


class InstanceWriter:
    """Remembers what each host's meshes hold, so that nothing is written twice."""

    def __init__(self) -> None:
        self._shown: dict[int, dict[str, np.ndarray]] = {}  # by uid

    def show(self, simulation: Simulation, objects: dict[int, Object], elapsed: float) -> None:
        recording = simulation.recording
        for uid, bodies in simulation.copies.items():
            tree, rows = hosts.tree_of(objects[uid]), simulation.rows_of(bodies)
            if tree is None or tree.get(hosts.BAKED):  # An armature has none, and the artist can remove the modifier.
                continue
            is_rope = bool(simulation.reading.instances[uid].table)
            if not (elapsed or is_rope or bodies.emitter or recording.born[rows].any()):
                hosts.signal(tree, hosts.HIDE)  # so that the instances follow an edit at once
                continue
            if uid not in self._shown:
                points.write(hosts.table_of(tree), **simulation.reading.instances[uid].columns(bodies, np.zeros(3)))
            now = points.pose_columns(*recording.poses(elapsed, rows)) | {"absent": ~recording.present(elapsed)[rows]}
            if bodies.whole:
                now["opens"] = np.where(shards.opening_times(recording, bodies) < elapsed, -shards.NEVER, shards.NEVER)
            if uid not in self._shown or not all(map(np.array_equal, now.values(), self._shown[uid].values())):
                points.write(hosts.poses_of(tree), **now)
                self._shown[uid] = now
            hosts.signal(tree, hosts.READ if is_rope and not elapsed else hosts.SHOW)
