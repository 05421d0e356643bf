"""One scene's shot and its pose cache, and showing that cache on the objects."""

import math
import time
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...engine.geometry import frames
from .. import behaviours, limits
from ..copies.batch import Batch
from ..copies.reading import CopiesReader
from ..copies.showing import Screen
from ..inputs import conditions
from ..inputs.reading import ShotReader
from ..playback import display
from ..problem import Problem
from ..shot import Shot, Solid
from ..steps import Steps, finish
from .poses import PoseCache

READING_SHARE = 0.6  # of the progress, before the world is built


class Impacts(NamedTuple):
    """One row for each, in order of time. Lengths and impulses are in the engine's units."""

    frame: np.ndarray
    name_a: list[str]
    name_b: list[str]
    point: np.ndarray
    normal: np.ndarray
    speed: np.ndarray
    impulse: np.ndarray


class Readers(NamedTuple):
    """They keep what is costly to read, also when a reading is dropped."""

    shot: ShotReader
    copies: CopiesReader

    @classmethod
    def new(cls) -> "Readers":
        return cls(ShotReader(), CopiesReader())

    def forget(self, uids: Collection[int]) -> None:
        self.shot.forget(uids)
        self.copies.forget(uids)


class Simulation:
    cache: PoseCache
    simulated: list[Solid]  # the objects that it moves

    def __init__(self, scene: Scene, objects: list[Object]) -> None:
        self._begin(Readers.new())
        finish(self.reread(scene, objects))

    @classmethod
    def in_steps(cls, scene: Scene, objects: list[Object], readers: Readers) -> Steps["Simulation"]:
        simulation = cls.__new__(cls)
        simulation._begin(readers)
        return (yield from simulation.reread(scene, objects))

    def reread(self, scene: Scene, objects: list[Object]) -> Steps["Simulation"]:
        """Read the scene again, and drop the cache only if the result would differ. Only the last step changes it."""
        shot = yield from _portion(self._reader.read_in_steps(scene, objects), 0, READING_SHARE)
        is_refused = any(not problem.uid for problem in shot.problems)
        room = limits.MOST_SOLIDS - len(shot.solids)
        batches = self._copies.read(scene, [] if is_refused else objects, shot.conditions, room)
        earlier = self._source and self.cache
        if not (earlier and earlier.serves(shot, batches)):
            self.cache = yield from _portion(PoseCache.in_steps(shot, batches), READING_SHARE, 1)
            for cut in earlier.cuts - self.cache.cuts if earlier else ():
                cut.cancel()  # or each step of reshaping a mesh would have to be waited for
        self._take(shot, batches)
        return self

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
        return [*self._reader.helpers, *self._copies.helpers]

    @property
    def watched(self) -> set[int]:
        """The originals of copies, whose edits Blender reports wherever they are kept."""
        return self._copies.evaluated - {*self._reader.helpers, *self.names}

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
        length = self.shot.conditions.length
        for swarm in self.cache.swarms if self.reached >= length and not self.failure else ():
            late += swarm.backlog(length)
        return self.shot.problems + self._copy_problems + late

    def impacts(self, elapsed: int) -> Impacts:
        """Those on the way to a frame that the cache holds, counted from the first."""
        found, run = self.cache.history.trace(elapsed).impacts, self.cache.run
        bodies = {body.index: body for body in run.world.solids} if len(found) else {}

        def name(index: int) -> str:
            own, uid = bodies[index].name, run.uid_of(bodies[index])
            return self.names[uid] if uid in self.solids else f"{self.names[uid]} {own.rpartition(' ')[2]}"

        names_a, names_b = (list(map(name, side)) for side in found["solids"].T.tolist())
        measures = (found[each] for each in ("point", "normal", "speed", "impulse"))
        return Impacts(found["time"] + self.shot.conditions.first_frame, names_a, names_b, *measures)

    @property
    def reached(self) -> int:
        return self.cache.reached

    def time_of(self, frame: float) -> float:
        """Frames since the first. Before that and after the last the solids hold still, as baked keys do."""
        first, last = self.shot.conditions.first_frame, self.shot.conditions.last_frame
        return max(frame - first, 0) if frame < last + 1 else last - first

    def simulate_to(self, goal: float, deadline: float = math.inf, keep_all: bool = False) -> bool:
        """Whether the cache reaches `goal`, after simulating until then or `deadline`."""
        needed = 0 if keep_all else max(int(goal) - 1, 0)  # Motion blur and accelerations look one frame back.
        if needed < self.cache.history.first:  # The same shot gives the same poses again.
            self.cache = PoseCache(self.shot, self.batches)
        self.cache.run.world.threads = self.shot.conditions.threads
        self.cache.history.trim(self.budget, needed)
        if self.reached < goal and not self.cache.get_ready(deadline):
            return False
        while self.reached < goal:
            self.cache.advance()
            self.cache.history.trim(self.budget, min(needed, self.reached))
            if time.perf_counter() > deadline:
                break
        return self.reached >= goal

    def forget_shown(self) -> None:
        """Something else has written the objects' offsets."""
        self._shown = np.full((len(self.simulated), 4, 4), np.nan)
        self._screen = Screen()

    def show(self, scene: Scene, depsgraph: Depsgraph, elapsed: float) -> None:
        objects = {obj.session_uid: obj for obj in scene.objects}
        if elapsed > 0 and self.simulated:
            poses = self.cache.poses(elapsed)
            offsets = poses @ self._start_inverses
            if self._unfixed:
                self._allow_for_movement(offsets, poses, objects, depsgraph)
        else:
            offsets = np.tile(np.eye(4), (len(self.simulated), 1, 1))
        rows = np.flatnonzero((offsets != self._shown).any(axis=(1, 2)))
        for row, offset in zip(rows.tolist(), offsets[rows].tolist(), strict=True):
            display.set_offset(objects[self.simulated[row].uid], Matrix(offset))
        self._shown = offsets
        self._screen.show(self.cache, objects, elapsed)

    def _begin(self, readers: Readers) -> None:
        self._reader, self._copies = readers
        self._source: Any = None  # the shot and batches
        self.budget = math.inf  # bytes for the cache

    def _take(self, shot: Shot, batches: list[Batch]) -> None:
        self.shot, self.batches = self._source = shot, batches
        self._copy_problems = self._copies.problems
        self.solids = {solid.uid: solid for solid in shot.solids}
        self.names = {each.uid: each.name for group in (shot.solids, shot.joints, batches) for each in group}
        self._behaviours = dict(behaviours.registered)
        self._scripted = {
            solid.uid: {name: solid.options[name] for name in behaviours.OPTIONS}
            for solid in shot.solids
            if "data" in solid.options
        }
        self.simulated = [self.solids[uid] for uid in self.cache.uids]
        self.rows = {solid.uid: row for row, solid in enumerate(self.simulated)}
        self.moving = len(self.rows) + sum(int(swarm.batch.moves.sum()) for swarm in self.cache.swarms)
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


def _portion(steps: Steps[Any], start: float, end: float) -> Steps[Any]:
    """The same steps, as a part of a longer job."""
    try:
        while True:
            yield start + (end - start) * next(steps)
    except StopIteration as stop:
        return stop.value
