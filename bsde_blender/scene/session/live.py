"""Keep each scene's simulation in step with the artist's edits and playhead.

This module is loaded when the add-on is enabled, so it imports the heavy ones only once a scene has solids.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

from bpy.types import Depsgraph, Object, Scene

from ...shot import limits
from ..bake import staleness
from ..data import display, hosts, presence, solids, span, threads
from ..data.problem import Problem
from ..editing.baked import BakedEdits
from ..editing.midshot import MidShot
from ..reports import events
from ..show import relays
from . import remarks
from .changes import Changes

if TYPE_CHECKING:
    from ...shot.steps import Steps
    from ..read.reader import SceneReader
    from ..show.writer import Writer
    from ..simulation import Simulation

# Seconds that the interface gives to simulating before it draws and takes input again.
TIME_SLICE = 0.1
MEGABYTE = 2**20


class Live:
    """What is known about one scene. Only a reading under way holds Blender data, and any edit or undo drops it."""

    scenes: ClassVar[dict[int, "Live"]] = {}
    # Set while we ourselves change the file, when the handlers must keep out.
    busy: ClassVar[bool] = False
    # These are for the whole file, because the solids of two scenes can be the same objects.
    mid_shot: ClassVar[MidShot] = MidShot()
    baked_edits: ClassVar[BakedEdits] = BakedEdits()
    last_shown: ClassVar[int] = 0  # the uid of the scene

    def __init__(self) -> None:
        self.simulation: Simulation | None = None
        self.activity: tuple[str, float] | None = None  # a long job and how far it is
        self.stale = True
        self.baked_count = 0
        self.has_new_solids = True  # since `mid_shot` last looked
        self.is_felt = False  # by Blender's own simulations
        self._changes = Changes()
        self._instancers: list[Problem] = []
        # Found when they are first asked for:
        self._unseen: list[Problem] | None = None
        self._since_bake: list[str] | None = None  # how objects have changed
        self._reader: SceneReader | None = None
        self._writer: Writer | None = None  # None when something else may have written to the objects
        self._reading: Steps[Simulation] | None = None  # one that the interface would not wait for
        self._had_anchor = False
        self._timetable: presence.Timetable = {}

    @property
    def problems(self) -> list[Problem]:
        """What does not act as it is set."""
        return [*(self.simulation.problems if self.simulation else ()), *self._instancers]

    @classmethod
    def warnings(cls, front: Scene) -> list[Problem]:
        """The problems of a scene and its backgrounds, and all else that the panel points out."""
        found = [cls.mid_shot.notice]
        for scene in span.with_backgrounds(front):
            live = cls.of(scene)
            if live._unseen is None:
                live._unseen = remarks.unseen(scene)
            if live.simulation and (late := remarks.late_start(scene)):
                found.append(late)
            else:
                found += [live.outdated_bake(scene), *live.problems, *live._unseen]
                found += live.simulation.troubles if live.simulation else []
        return [problem for problem in found if problem]

    def outdated_bake(self, scene: Scene) -> Problem | None:
        if not (self.baked_count and scene.bsde.baked_inputs):
            return None
        if self._since_bake is None:
            changed, gone, read = staleness.changed_objects(scene)
            self._since_bake = remarks.changes_since_bake(changed, gone)
            self._changes.watch(read)
        causes = [*self._since_bake, *staleness.changed_conditions(scene)]
        return (
            Problem(0, scene.name, f"{'; '.join(causes)}; bake again", "has a bake that is out of date")
            if causes
            else None
        )

    @classmethod
    def of(cls, scene: Scene) -> "Live":
        if scene.session_uid not in cls.scenes:
            cls.scenes[scene.session_uid] = cls()
        return cls.scenes[scene.session_uid]

    @classmethod
    @contextmanager
    def undisturbed(cls) -> Iterator[None]:
        was_busy, cls.busy = cls.busy, True
        try:
            yield
        finally:
            cls.busy = was_busy

    @classmethod
    def forget_file(cls) -> None:
        cls.scenes.clear()
        cls.mid_shot, cls.baked_edits, cls.last_shown = MidShot(), BakedEdits(), 0
        display.forget_offsets()

    @classmethod
    def start_over(cls, scene: Scene) -> None:
        """After a tool of ours has changed objects. They must be read again, and not taken for the artist's edits."""
        for live in cls.scenes.values():
            live.invalidate_all()
        cls.mid_shot.forget()
        cls.baked_edits.watch(scene)

    def invalidate_all(self) -> None:
        self.stale, self._reading = True, None
        self._changes.invalidate_all()

    def note_relations(self, scene: Scene, depsgraph: Depsgraph | None) -> None:
        """All that Blender reports of cleared animation is that the scene's graph must be built again."""
        if depsgraph and depsgraph.id_type_updated("SCENE") and self._changes.has_lost_animation(scene):
            self.invalidate_all()

    def note_edits(self, scene: Scene, depsgraph: Depsgraph, edited_data: bool) -> None:
        self._unseen = None
        if self._changes.note(scene, depsgraph, edited_data):
            self.stale, self._reading = True, None

    def refresh(self, scene: Scene, wait: bool = True) -> bool:
        """Bring `simulation` up to date. False if that takes long and we are not to `wait` for it."""
        if self._reading is None and self._changes.has_driving_changed(scene):
            self.invalidate_all()
        if self.simulation and not self.stale:  # Purge Unused Data removes the anchor.
            self.stale = not self.simulation.is_current(scene) or (self._had_anchor and not display.has_anchor())
        if self.stale and not threads.hand_to_main(lambda: self._renew(scene, wait)):
            return False
        if self.simulation:
            self.simulation.cache.budget = scene.bsde.cache_limit * MEGABYTE
        return True

    def _renew(self, scene: Scene, wait: bool) -> bool:
        """Begin a reading or go on with one, and return whether it is done.

        A large scene takes seconds to read, so the interface reads it a slice at a time, with `_reading` holding the
        place. That generator holds Blender data, which an edit or an undo can free. So each of those drops it, and the
        next call begins again. Little is lost, because the reader keeps the meshes and shapes that it has made.

        The old simulation stays in place until the new one is complete, and hands on its cache if the shots agree. A
        scene in which nothing needs simulating has no reading, so it never loads the engine.
        """
        if self._reading is None:
            objects = solids.in_order(scene)
            with self.undisturbed():
                for obj in scene.objects:
                    hosts.prepare(obj)
            self._changes.begin_reading(scene, objects)
            has_bodies = any(solids.is_simulated(obj) or hosts.is_live(obj) for obj in objects)
            if has_bodies or events.may_be_new(scene, objects):
                self._reading = self._read(scene, objects)
            else:
                self.simulation = self._reader = None
        if self._reading and not self._go_on_reading(math.inf if wait else time.perf_counter() + TIME_SLICE):
            return False
        self._take_stock(scene)
        self.stale, self.has_new_solids = False, True
        return True

    def _take_stock(self, scene: Scene) -> None:
        simulation = self.simulation
        moving, helpers, listed = (
            (simulation.rows, simulation.reading.helpers, simulation.reading.watched)
            if simulation
            else ({}, set(), set())
        )
        hosts.hide(scene.objects, simulation.copies if simulation else ())
        felt = relays.felt_solids(scene) if moving else set()
        self.is_felt = bool(felt)
        relays.route(scene, felt)
        self._writer = None
        display.reset(obj for obj in scene.objects if obj.session_uid not in moving)
        self._timetable, self._had_anchor = presence.timetable(scene), display.has_anchor()
        inputs = {*(obj.session_uid for obj in scene.objects if solids.is_solid(obj)), *helpers}
        self._changes.end_reading(scene, inputs, listed, self._timetable)
        self.baked_count = sum(solids.is_baked(obj) or hosts.is_baked(obj) for obj in scene.objects)
        self._instancers, self._unseen, self._since_bake = remarks.instancers(scene, moving), None, None

    def show(self, scene: Scene, front: Scene, depsgraph: Depsgraph, wait: bool) -> bool:
        """Pose the solids for the current frame of `front`, which is the scene or has it as a background.

        False if we did not `wait` and there is more to do.
        """
        frame = front.frame_current_final
        if (
            wait
            and self.simulation is None
            and frame <= span.first(scene)
            and not (any(map(hosts.is_host, scene.objects)) or relays.felt_solids(scene))
        ):
            # A script that only builds a scene need not wait for the engine.
            threads.write(scene, lambda: display.reset(scene.objects))
            return True
        self.activity = None
        if not self.refresh(scene, wait):
            return False
        if not (simulation := self.simulation) or not simulation.moving:
            return True
        goal = simulation.time_of(frame)
        exact = simulation.cache.simulate_to(goal, math.inf if wait else time.perf_counter() + TIME_SLICE)
        self.activity = None if exact else ("Simulating", simulation.reached / goal)
        if Live.last_shown != front.session_uid:
            for live in Live.scenes.values():
                live._writer = None
            Live.last_shown = front.session_uid
        from ..show.writer import Writer

        writer = self._writer = self._writer or Writer(simulation)
        threads.write(scene, lambda: writer.show(scene, depsgraph, min(goal, simulation.reached)))
        return exact

    def simulate_in_steps(self, scene: Scene) -> Iterator[float]:
        """Simulate the whole range, yielding the progress often."""
        while not self.refresh(scene, wait=False):
            yield 0.0
        last = span.last(scene) - span.first(scene)
        while self.simulation and not self.simulation.cache.simulate_to(last, time.perf_counter() + TIME_SLICE / 2):
            yield self.simulation.reached / last

    def show_presence(self, scene: Scene, frame: float, edited: bool = False) -> None:
        """Hide the solids that are not there on a frame, and show the rest again."""
        if edited:
            self._timetable = presence.timetable(scene)
        if self._timetable:
            absent = presence.absent(
                scene, self._timetable, frame, self.simulation.vanished(frame) if self.simulation else frozenset()
            )
            threads.write(scene, lambda: presence.show(scene, absent, self._timetable))

    @property
    def has_timed_solids(self) -> bool:
        return bool(self._timetable)

    def _read(self, scene: Scene, objects: list[Object]) -> "Steps[Simulation]":
        from .. import simulation
        from ..read.reader import SceneReader

        self._reader = self._reader or SceneReader()
        self._reader.forget(self._changes.uids)
        self._changes.uids.clear()
        for obj in objects if len(objects) <= limits.MOST_SOLIDS else ():  # Constraints for more would take minutes.
            solids.prepare(obj, scene)
        return simulation.read(scene, objects, self._reader, self.simulation.cache if self.simulation else None)

    def _go_on_reading(self, deadline: float) -> bool:
        """Whether the reading is done."""
        reading, self._reading = self._reading, None  # One that raises is not tried again.
        with self.undisturbed():
            try:
                progress = next(reading)
                while time.perf_counter() < deadline:
                    progress = next(reading)
            except StopIteration as end:
                self.simulation, self.activity = end.value, None
                return True
        self._reading, self.activity = reading, ("Reading the scene", progress)
        return False
