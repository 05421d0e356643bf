"""Show a recording on the objects that are solids themselves."""

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...engine.geometry import frames
from ..data import display
from ..simulation import Simulation


class ObjectWriter:
    """Remembers each object's offset, so that nothing is written twice."""

    def __init__(self, simulation: Simulation) -> None:
        self._uids, self._rows = list(simulation.rows), np.array(list(simulation.rows.values()), np.int64)
        starts = [simulation.bodies[uid].starts[0] for uid in self._uids]
        self._start_inverses = frames.rigid_inverse(np.array(starts).reshape(-1, 4, 4))
        places = {uid: place for place, uid in enumerate(self._uids)}
        mounts = simulation.reading.mounts.items()
        self._mounted = {places[uid]: places.get(mount.parent_body or 0) for uid, mount in mounts if uid in places}
        self._shown = np.full((len(self._uids), 4, 4), np.nan)

    def show(self, simulation: Simulation, objects: dict[int, Object], depsgraph: Depsgraph, elapsed: float) -> None:
        if elapsed > 0 and self._uids:
            poses = simulation.recording.matrices(elapsed, self._rows)
            offsets = poses @ self._start_inverses
            if self._mounted:
                self._allow_for_movement(offsets, poses, objects, depsgraph)
        else:
            offsets = np.tile(np.eye(4), (len(self._uids), 1, 1))
        changed = np.flatnonzero((offsets != self._shown).any(axis=(1, 2)))
        for place, offset in zip(changed.tolist(), offsets[changed].tolist(), strict=True):
            display.set_offset(objects[self._uids[place]], Matrix(offset))
        self._shown = offsets

    def _allow_for_movement(
        self, offsets: np.ndarray, poses: np.ndarray, objects: dict[int, Object], depsgraph: Depsgraph
    ) -> None:
        """Correct the offsets of solids that keys, constraints or parents have moved since the first frame."""
        mounted = list(self._mounted)
        places = sorted({*mounted, *(parent for parent in self._mounted.values() if parent is not None)})
        evaluated = [objects[self._uids[place]].evaluated_get(depsgraph) for place in places]
        seen, own = np.empty_like(poses), np.empty_like(poses)
        seen[places] = frames.rigid_part(np.array([obj.matrix_world for obj in evaluated], np.float64))
        applied = np.array([display.offset_of(obj) for obj in evaluated], np.float64)
        own[places] = frames.rigid_inverse(applied) @ seen[places]
        for place, parent in self._mounted.items():
            if parent is not None:  # The parent is about to move, and takes this solid along.
                own[place] = poses[parent] @ frames.rigid_inverse(seen[parent]) @ own[place]
        offsets[mounted] = poses[mounted] @ frames.rigid_inverse(frames.rigid_part(own[mounted]))
