"""One scene's shot and its pose cache, and showing that cache on the objects."""

import math
import time
from collections.abc import Iterable

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ..engine.geometry import frames
from . import behaviours, conditions, display
from .gestures import ALIKE
from .poses import PoseCache
from .reading import ShotReader
from .shot import Problem, Shot


class Simulation:
    def __init__(self, scene: Scene, objects: list[Object]) -> None:
        self._reader = ShotReader()
        shot = self._reader.read(scene, objects)
        self.cache = PoseCache(shot)
        self.budget = math.inf  # bytes for the cache
        self._take(shot)

    def reread(self, scene: Scene, objects: list[Object], changed: Iterable[int]) -> None:
        """Read the scene again, and drop the cache only if the result would differ."""
        self._reader.forget(changed)
        shot = self._reader.read(scene, objects)
        if shot != self.shot:
            earlier, self.cache = self.cache, PoseCache(shot)
            for cut in earlier.run.cuts - self.cache.run.cuts:
                cut.cancel()  # or each step of reshaping a mesh would have to be waited for
        self._take(shot)

    def is_current(self, scene: Scene) -> bool:
        """Compare the inputs whose edits Blender does not report."""
        if self._scripted:
            objects = {obj.session_uid: obj for obj in scene.objects}
            for uid, options in self._scripted.items():
                if uid not in objects or behaviours.options_of(objects[uid]) != options:
                    return False
        return self._behaviours == behaviours.registered and conditions.signature(scene) == self._reader.signature

    @property
    def helpers(self) -> list[int]:
        return self._reader.helpers

    @property
    def has_keyed_conditions(self) -> bool:
        return self._reader.has_keyed_conditions

    @property
    def cached_frames(self) -> tuple[int, int]:
        first, history = self.shot.conditions.first_frame, self.cache.history
        return first + history.first, min(first + history.last, self.shot.conditions.last_frame)

    @property
    def strained(self) -> list[str]:
        """The names of the solids that needed a finer step than Min Step allows."""
        return [self.names[uid] for uid in self.cache.run.strained()]

    @property
    def failure(self) -> Problem | None:
        """Why the whole world has stopped."""
        return self.cache.run.failure

    @property
    def problems(self) -> list[Problem]:
        late = [problem._replace(name=self.names.get(problem.uid, problem.name)) for problem in self.cache.run.problems]
        return self.shot.problems + late

    @property
    def reached(self) -> int:
        return self.cache.reached

    def time_of(self, frame: float) -> float:
        """Frames since the first. Outside the scene's range the solids hold still, as baked keys do."""
        first, last = self.shot.conditions.first_frame, self.shot.conditions.last_frame
        return max(frame - first, 0) if frame < last + 1 else last - first

    def simulate_to(self, goal: float, deadline: float = math.inf, keep_all: bool = False) -> bool:
        """Whether the cache reaches `goal`, after simulating until then or `deadline`."""
        needed = 0 if keep_all else max(int(goal) - 1, 0)  # Motion blur and accelerations look one frame back.
        if needed < self.cache.history.first:  # The same shot gives the same poses again.
            self.cache = PoseCache(self.shot)
        self.cache.run.world.threads = self.shot.conditions.threads
        self.cache.history.trim(self.budget, needed)
        if self.reached < goal and not self.cache.run.finish_cutting(deadline):
            return False
        while self.reached < goal:
            self.cache.advance()
            self.cache.history.trim(self.budget, min(needed, self.reached))
            if time.perf_counter() > deadline:
                break
        return self.reached >= goal

    def is_shown_at(self, uid: int, matrix: Matrix) -> bool:
        """Whether a world matrix has the place and turn in which a solid was last shown."""
        if self._poses is None or uid not in self.rows:
            return False
        pose = self._poses[self.rows[uid]]
        return bool(np.abs(frames.rigid_part(np.array(matrix)) - pose).max() <= ALIKE * np.abs(pose).max())

    def forget_shown(self) -> None:
        """Something else has written the objects' offsets."""
        self._shown = np.full((len(self.simulated), 4, 4), np.nan)
        self._poses: np.ndarray | None = None

    def show(self, scene: Scene, depsgraph: Depsgraph, elapsed: float) -> None:
        objects = {obj.session_uid: obj for obj in scene.objects}
        if elapsed > 0:
            poses = self._poses = self.cache.poses(elapsed)
            offsets = poses @ self._start_inverses
            if self._unfixed:
                self._allow_for_movement(offsets, poses, objects, depsgraph)
        else:
            offsets = np.tile(np.eye(4), (len(self.simulated), 1, 1))
        rows = np.flatnonzero((offsets != self._shown).any(axis=(1, 2)))
        for row, offset in zip(rows.tolist(), offsets[rows].tolist(), strict=True):
            display.set_offset(objects[self.simulated[row].uid], Matrix(offset))
        self._shown = offsets

    def _take(self, shot: Shot) -> None:
        self.shot = shot
        self.solids = {solid.uid: solid for solid in shot.solids}
        self.names = {each.uid: each.name for group in (shot.solids, shot.joints) for each in group}
        self._behaviours = dict(behaviours.registered)
        self._scripted = {
            solid.uid: {name: solid.options[name] for name in behaviours.OPTIONS}
            for solid in shot.solids
            if "data" in solid.options
        }
        self.simulated = [self.solids[uid] for uid in self.cache.uids]
        self.rows = {solid.uid: row for row, solid in enumerate(self.simulated)}
        self._start_inverses = frames.rigid_inverse(np.array([s.track[0] for s in self.simulated]).reshape(-1, 4, 4))
        self._unfixed = [row for row, solid in enumerate(self.simulated) if not solid.fixed]
        self.forget_shown()

    def _allow_for_movement(
        self, offsets: np.ndarray, poses: np.ndarray, objects: dict[int, Object], depsgraph: Depsgraph
    ) -> None:
        """Correct the offsets of solids that keys, constraints or parents have moved since the first frame."""
        carriers = [self.rows.get(self.simulated[row].carrier or 0) for row in self._unfixed]
        rows = sorted({*self._unfixed, *(row for row in carriers if row is not None)})
        evaluated = [objects[self.simulated[row].uid].evaluated_get(depsgraph) for row in rows]
        seen, own = np.empty_like(poses), np.empty_like(poses)
        seen[rows] = frames.rigid_part(np.array([obj.matrix_world for obj in evaluated], np.float64))
        applied = np.array([display.offset_of(obj) for obj in evaluated], np.float64)
        own[rows] = frames.rigid_inverse(applied) @ seen[rows]
        for row, carrier in zip(self._unfixed, carriers, strict=True):
            if carrier is not None:  # The carrier is about to move, and takes this solid along.
                own[row] = poses[carrier] @ frames.rigid_inverse(seen[carrier]) @ own[row]
        offsets[self._unfixed] = poses[self._unfixed] @ frames.rigid_inverse(frames.rigid_part(own[self._unfixed]))
