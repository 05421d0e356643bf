"""Show the pose cache on the hosts."""

import numpy as np
from bpy.types import Object

from ..running.poses import PoseCache
from . import hosts, points


class Screen:
    """Remembers what each host's meshes hold, so that nothing is written twice."""

    def __init__(self) -> None:
        self._shown: dict[int, dict[str, np.ndarray]] = {}  # by uid

    def show(self, cache: PoseCache, objects: dict[int, Object], elapsed: float) -> None:
        for swarm in cache.swarms:
            uid, tree = swarm.batch.uid, hosts.tree_of(objects[swarm.batch.uid])
            if tree is None:  # The artist has just removed the modifier.
                continue
            if not (elapsed or swarm.batch.emitter or swarm.born.any()):
                hosts.signal(tree, hosts.HIDE)  # so that the instances follow an edit at once
                continue
            if uid not in self._shown:
                points.write_table(tree, swarm.batch)
            now = points.pose_columns(*cache.centers(elapsed, swarm.rows)) | {"absent": ~swarm.present(elapsed)}
            if uid not in self._shown or not all(map(np.array_equal, now.values(), self._shown[uid].values())):
                points.write(hosts.poses_of(tree), **now)
                self._shown[uid] = now
            hosts.signal(tree, hosts.SHOW)
