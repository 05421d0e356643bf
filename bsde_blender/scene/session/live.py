"""Keep each scene's simulation in step with the artist's edits and playhead.

This module is loaded when the add-on is enabled, so it imports the heavy ones only once a scene has solids.
"""

import math
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

import bpy
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...shot import limits
from ..bake import staleness
from ..data import display, hosts, lines, presence, solids, span, threads
from ..data.cast import Cast
from ..data.problem import Problem
from ..editing.baked import BakedEdits
from ..editing.midshot import MidShot
from ..reports import events
from ..show import relays
from . import remarks
from .changes import Changes
from .edits import Edits
from .keeping import MEGABYTE, Keeping

if TYPE_CHECKING:
    from ...shot.steps import Steps
    from ..read.reader import SceneReader
    from ..show.writer import Writer
    from ..simulation import Simulation

# Seconds that the interface gives to reading, or waits for frames, before it draws and takes input again.
TIME_SLICE = 0.025
LOOKAHEAD = 8  # frames that are simulated beyond the one that a script or a render has stepped to


class Live:
    """What is known about one scene. It holds Blender data in its cast and in a reading under way."""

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
        self.baked_count = self.kept_count = 0
        self.watched: Cast | None = None  # the one that `mid_shot` has last looked at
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
        self._cast: Cast | None = None
        self._is_cast_doubtful = False
        self._stocked: Cast | None = None  # the one whose objects have all been prepared and looked at
        self._has_bodies = False
        self._solid_uids: set[int] = set()
        self._goal = 0.0  # of the last frame that was shown
        self.keeping = Keeping()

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
                live._unseen = remarks.unseen(scene, live.cast(scene).objects.values())
            if live.simulation and (late := remarks.late_start(scene)):
                found.append(late)
            else:
                found += [live.outdated_bake(scene), *live.problems, *live._unseen]
                found += live.simulation.troubles if live.simulation else []
        return [problem for problem in found if problem]

    def outdated_bake(self, scene: Scene) -> Problem | None:
        if not (self.baked_count > self.kept_count and scene.bsde.baked_inputs):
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
        for live in cls.scenes.values():
            live.close()
        cls.scenes.clear()
        cls.mid_shot, cls.baked_edits, cls.last_shown = MidShot(), BakedEdits(), 0
        display.forget_offsets()

    @classmethod
    def start_over(cls, scene: Scene, baked: Container[Object] = ()) -> None:
        """After a tool of ours has changed objects. They must be read again, and not taken for the artist's edits."""
        for live in cls.scenes.values():
            live.invalidate_all()
        cls.mid_shot.forget()
        cls.baked_edits.watch(scene, baked)

    def close(self) -> None:
        if self.simulation:
            if not self.stale:
                self.simulation.cache.store(wait=True)
            self.simulation.cache.close(wait=True)

    def cast(self, scene: Scene) -> Cast:
        if self._cast is None or self._is_cast_doubtful:
            earlier, self._cast, self._is_cast_doubtful = self._cast, Cast(scene), False
            if earlier and earlier.is_like(self._cast) and not self.stale:
                self._cast = earlier
                earlier.note_helpers()
            else:
                self._mark_stale()
        return self._cast

    def invalidate_all(self) -> None:
        self._cast = None
        self._mark_stale()
        self._changes.invalidate_all()

    def expect(self, edits: Edits) -> list[Object] | None:
        """Before Blender evaluates them. Returns the objects that may have been edited, or None for any."""
        if edits.of_scene and self._changes.has_lost_animation():  # That is all that Blender reports of it.
            self.invalidate_all()
        self._is_cast_doubtful |= self._cast is None or edits.may_recast or self._cast.is_outdated
        if self._is_cast_doubtful or not edits.are_any:
            return None if edits.are_any else []
        edited = [data for data in edits.originals if isinstance(data, Object)] + self._cast.among(
            self._changes.unwatched
        )
        self._is_cast_doubtful = not self._cast.holds(edited)
        return edited

    def can_show_early(self, edits: Edits) -> bool:
        """Whether the poses can be written before the frame is evaluated, which spares Blender a second pass."""
        if self.may_be_stale or not self.simulation or self.simulation.reading.mounts or self.watched is not self._cast:
            return False
        if edits.may_recast:
            return False
        own = (isinstance(x, Mesh) or x.session_uid in self._cast.objects for x in edits.originals)
        return not edits.are_any or (all(own) and not (self._changes.unwatched or self.simulation.copies))

    def foresee(self, edits: Edits) -> None:
        """In place of `note_edits`, if it `can_show_early`."""
        if edits.are_any:
            self._changes.foresee(list(edits.originals))
            self._mark_stale()

    def note_edits(self, scene: Scene, depsgraph: Depsgraph, edits: Edits) -> None:
        self._unseen = None
        if self._changes.note(scene, depsgraph, edits):
            self._mark_stale()

    @property
    def may_be_stale(self) -> bool:
        return self.stale or self._is_cast_doubtful

    def keep_playback_last(self, scene: Scene, edited: list[Object] | None) -> None:
        cast = self.cast(scene)
        is_new = edited is None or cast is not self._stocked
        objects = cast.objects.values() if is_new else [*edited, *cast.among(self._changes.uids)]
        threads.write(scene, lambda: display.keep_last(objects))

    def refresh(self, scene: Scene, wait: bool = True) -> bool:
        """Bring `simulation` up to date. False if that takes long and we are not to `wait` for it."""
        if self._reading is None and self._changes.has_driving_changed(scene):
            self.invalidate_all()
        cast = self.cast(scene)
        if self.simulation and not self.stale:  # Purge Unused Data removes the anchor.
            if not self.simulation.is_current(scene, cast) or (self._had_anchor and not display.has_anchor()):
                self._stocked, self.stale = None, True
        if self.stale and not threads.hand_to_main(lambda: self._renew(scene, cast, wait)):
            return False
        if self.simulation:
            self.simulation.cache.budget = scene.bsde.cache_limit * MEGABYTE
            self.keeping.follow(scene, self.simulation.cache)
        return True

    def _mark_stale(self) -> None:
        self.stale, self._reading, self._goal = True, None, math.nan
        if self.simulation:
            self.simulation.cache.pause()

    def _renew(self, scene: Scene, cast: Cast, wait: bool) -> bool:
        """Begin a reading or go on with one, and return whether it is done.

        A large scene takes seconds to read, so the interface reads it a slice at a time, with `_reading` holding the
        place. That generator holds Blender data, which an edit or an undo can free. So each of those drops it, and the
        next call begins again. Little is lost, because the reader keeps what it has read of each object.

        The old simulation stays in place until the new one is complete, and hands on its cache. A scene in which
        nothing needs simulating has no reading, so it never loads the engine.
        """
        is_recast = cast is not self._stocked
        if self._reading is None:
            with self.undisturbed():
                self._begin_reading(scene, cast)
        is_done = not self._reading or self._go_on_reading(math.inf if wait else time.perf_counter() + TIME_SLICE)
        if is_done:
            self._take_stock(scene, cast)
            self.stale = False
        if is_recast or cast.hosts:
            cast.note_helpers()
        return is_done

    def _begin_reading(self, scene: Scene, cast: Cast) -> None:
        objects, is_recast = cast.solids, cast is not self._stocked
        for obj in cast.hosts:
            hosts.prepare(obj)
        for obj in filter(lines.has_line, cast.joints):
            lines.prepare(obj)
        if is_recast:
            self._changes.begin_reading(objects)
            self._has_bodies = any(map(solids.is_live, objects))
            self._has_bodies = self._has_bodies or events.may_be_new(scene, objects)
        if not self._has_bodies:
            if self.simulation:
                self.simulation.cache.close()
            self.simulation = self._reader = None
            return
        from .. import simulation
        from ..read.reader import SceneReader

        self._reader = self._reader or SceneReader()
        changed = self._changes.uids | self._reader.reshaped(cast, self._changes.doubted)
        self._changes.uids, self._changes.doubted = set(), set()
        self._reader.forget(changed)
        if self._writer:
            self._writer.forget(changed)
        if len(objects) <= limits.MOST_SOLIDS:  # Constraints for more would take minutes.
            display.attach_all(filter(solids.is_simulated, objects if is_recast else ()))
            for obj in objects if is_recast else filter(solids.is_solid, cast.among(changed)):
                solids.prepare(obj, scene)
        cache = self.simulation.cache if self.simulation else None
        self._reading = simulation.read(scene, cast, objects, self._reader, cache)

    def _take_stock(self, scene: Scene, cast: Cast) -> None:
        simulation, is_recast = self.simulation, cast is not self._stocked
        moving, helpers, listed = (
            (simulation.rows, simulation.reading.helpers, simulation.reading.watched)
            if simulation
            else ({}, set(), set())
        )
        objects = cast.objects.values()
        hosts.hide(cast.hosts, simulation.copies if simulation else ())
        skeletons = simulation.reading.skeletons if simulation else {}
        for obj in filter(solids.has_bones, objects) if is_recast or skeletons else ():
            display.pin(obj, set(skeletons[obj.session_uid].pinned) if obj.session_uid in skeletons else ())
        if is_recast or not moving:
            felt = cast.felt if moving else set()
            self.is_felt, self._writer = bool(felt), None
            relays.route(objects, felt)
            display.reset(obj for uid, obj in cast.objects.items() if uid not in moving)
        if is_recast:
            self._solid_uids = {obj.session_uid for obj in cast.solids}
            self.baked_count = sum(solids.is_baked(obj) or hosts.is_baked(obj) for obj in objects)
            self.kept_count = sum(map(solids.is_kept, objects))
            self._instancers, self._stocked, self.watched = remarks.instancers(objects, moving), cast, None
        self._changes.end_reading(scene, cast, self._solid_uids | helpers, listed, is_recast)
        self._had_anchor, self._unseen, self._since_bake = display.has_anchor(), None, None

    def show(self, scene: Scene, front: Scene, depsgraph: Depsgraph, wait: bool) -> bool:
        """Pose the solids for the current frame of `front`, which is the scene or has it as a background.

        False if we did not `wait` and there is more to do.
        """
        frame, deadline = front.frame_current_final, math.inf if wait else time.perf_counter() + TIME_SLICE
        if wait and self.simulation is None and frame <= span.first(scene):
            cast = self.cast(scene)
            if not (any(map(hosts.is_host, cast.hosts)) or cast.felt):
                # A script that only builds a scene need not wait for the engine.
                threads.write(scene, lambda: display.reset(cast.objects.values()))
                return True
        self.activity = None
        if not self.refresh(scene, wait):
            return False
        if not (simulation := self.simulation) or not simulation.moving:
            return True
        goal = simulation.time_of(frame)
        exact = self._simulate(simulation, goal, deadline)
        self.activity = None if exact else ("Simulating", simulation.reached / max(goal, 1))
        if Live.last_shown != front.session_uid:
            for live in Live.scenes.values():
                live._writer = None
            Live.last_shown = front.session_uid
        from ..show.writer import Writer

        writer = self._writer = self._writer or Writer(self._stocked)
        with simulation.cache.holding(goal) as elapsed:
            threads.write(scene, lambda: writer.show(scene, simulation, depsgraph, elapsed))
        return exact

    def _simulate(self, simulation: "Simulation", goal: float, deadline: float) -> bool:
        cache, last = simulation.cache, simulation.shot.conditions.length
        is_stepping, self._goal = 0 < goal - self._goal <= 1 < goal, goal
        exact = cache.simulate_to(goal, deadline)
        if any(each.emitter for each in simulation.copies.values()):  # Its first copies come with the first frame.
            exact = exact and cache.get_ready(deadline)
        if not bpy.app.background:
            cache.run_ahead(last)
        elif is_stepping:
            cache.run_ahead(min(goal + LOOKAHEAD, last))
        if simulation.reached >= last:
            cache.store()
        return exact

    def simulate_in_steps(self, scene: Scene) -> Iterator[float]:
        """Simulate the whole range, yielding the progress often."""
        while not self.refresh(scene, wait=False):
            yield 0.0
        last = span.last(scene) - span.first(scene)
        while self.simulation and not self.simulation.cache.simulate_to(last, time.perf_counter() + TIME_SLICE):
            yield self.simulation.reached / last

    def show_presence(self, scene: Scene, frame: float) -> None:
        """Hide the solids that are not there on a frame, and show the rest again."""
        if timetable := (cast := self.cast(scene)).timetable:
            vanished = self.simulation.vanished(frame) if self.simulation else frozenset()
            absent = presence.absent(scene, timetable, frame, vanished)
            threads.write(scene, lambda: presence.show(scene, cast.among(timetable), absent))

    @property
    def has_timed_solids(self) -> bool:
        return bool(self._stocked and self._stocked.timetable)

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
