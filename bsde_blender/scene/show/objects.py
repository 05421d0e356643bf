"""Show a recording on the objects that are solids themselves."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Depsgraph, Object

from ...engine.geometry import frames
from ..data import display
from ..simulation import Simulation


class ObjectWriter:
    """Remembers each object's offset, so that nothing is written twice."""

    def __init__(self, has_relays: bool) -> None:
        self._has_relays = has_relays
        self._of: dict[int, int] | None = None  # the `rows` of the simulation that the following are for
        self._places: dict[int, int] = {}  # by uid
        self._shown = np.empty((0, 4, 4))

    def forget(self, uids: Iterable[int]) -> None:
        self._shown[[self._places[uid] for uid in uids if uid in self._places]] = np.nan

    def _take(self, simulation: Simulation, objects: dict[int, Object]) -> None:
        self._of = rows = simulation.rows
        self._uids, self._rows = list(rows), np.array(list(rows.values()), np.int64)
        if self._uids != list(self._places):
            display.reset(objects[uid] for uid in self._places.keys() - rows.keys())
            self._places, self._shown = {uid: n for n, uid in enumerate(rows)}, np.full((len(rows), 4, 4), np.nan)
        self._start_inverses, places = frames.rigid_inverse(simulation.shot.rows.starts[self._rows]), self._places
        mounts = simulation.reading.mounts.items()
        self._mounted = {places[uid]: places.get(mount.parent_body or 0) for uid, mount in mounts if uid in places}

    def show(self, simulation: Simulation, objects: dict[int, Object], depsgraph: Depsgraph, elapsed: float) -> None:
        if simulation.rows is not self._of:
            self._take(simulation, objects)
        if elapsed > 0 and self._uids:
            poses = simulation.recording.matrices(elapsed, self._rows)
            offsets = poses @ self._start_inverses
            if self._mounted:
                self._allow_for_movement(offsets, poses, objects, depsgraph)
        else:
            offsets = np.tile(np.eye(4), (len(self._uids), 1, 1))
        changed = np.flatnonzero((offsets != self._shown).any(axis=(1, 2)))
        uids = [self._uids[place] for place in changed.tolist()]
        display.set_offsets(objects, uids, offsets[changed].ravel().tolist(), self._has_relays)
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
