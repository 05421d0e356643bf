"""Keep each scene's simulation in step with the artist's edits and playhead.

This module is loaded when the add-on is enabled, so it imports the heavy ones only once a scene has solids.
"""

import math
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

from bpy.types import Depsgraph, Object, Scene

from . import curves, impacts, influences, limits, solids
from .compiling import kernels
from .copies import hosts
from .playback import display, presence
from .playback.gestures import Gestures

if TYPE_CHECKING:
    from .running.simulation import Readers, Simulation
    from .shot import Problem
    from .steps import Steps

# Seconds that the interface gives to simulating before it draws and takes input again.
PATIENCE = 0.1
MEGABYTE = 2**20


class Live:
    """What is known about one scene. Only a reading under way holds Blender data, and any edit or undo drops it."""

    scenes: ClassVar[dict[int, "Live"]] = {}
    # Set while we ourselves change the file, when the handlers must keep out.
    busy: ClassVar[bool] = False
    # The solids of two scenes can be the same objects.
    last_shown: ClassVar["Live | None"] = None

    def __init__(self) -> None:
        self.simulation: Simulation | None = None
        self.activity: tuple[str, float] | None = None  # a long job and how far it is
        self.stale = True
        self.baked_count = 0
        self.gestures = Gestures(lambda uid, matrix: bool(self.simulation and self.simulation.is_shown_at(uid, matrix)))
        self.instancers: list[Problem] = []  # collection instances, whose solids cannot move
        self._changed: set[int] = set()
        self._readers: Readers | None = None
        self._reading: Steps[Simulation] | None = None  # one that the interface would not wait for
        self._had_anchor = False
        self._inputs: set[int] = set()  # the scene and objects that the shot was read from
        self._unwatched: set[int] = set()  # those that can be hidden, whose edits the depsgraph does not list
        self._object_count = 0
        self._timetable: presence.Timetable = {}

    @property
    def problems(self) -> list["Problem"]:
        return [*(self.simulation.problems if self.simulation else ()), *self.instancers]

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

    def doubt_everything(self) -> None:
        self.stale, self._reading = True, None
        self._changed |= self._inputs

    def note_edits(self, scene: Scene, depsgraph: Depsgraph, edited_data: bool) -> None:
        """Take the depsgraph's updates as a hint of what to read again."""
        changed = set(self._unwatched) if edited_data else set()
        for update in depsgraph.updates:
            obj = update.id.original
            if isinstance(obj, Object) and (
                update.is_updated_transform or update.is_updated_geometry or _is_keyed(obj)
            ):
                if obj.session_uid in self._inputs or _is_input(obj):
                    changed.add(obj.session_uid)
        self._changed |= changed
        if changed or depsgraph.id_type_updated("COLLECTION") or len(scene.objects) != self._object_count:
            self.stale, self._reading = True, None

    def refresh(self, scene: Scene, wait: bool = True) -> bool:
        """Bring `simulation` up to date. False if that takes long and we are not to `wait` for it."""
        if self.simulation and not self.stale:  # Purge Unused Data removes the anchor.
            self.stale = not self.simulation.is_current(scene) or (self._had_anchor and not display.has_anchor())
        if self.stale:
            if not self._renew(scene, wait):
                return False
        if self.simulation:
            self.simulation.budget = scene.bsde.cache_limit * MEGABYTE
        return True

    def _renew(self, scene: Scene, wait: bool) -> bool:
        if self._reading is None:
            objects = solids.in_order(scene)
            with self.undisturbed():
                for obj in scene.objects:
                    hosts.prepare(obj)
            self._inputs |= {obj.session_uid for obj in objects}
            self._object_count = len(scene.objects)
            if not any(solids.is_simulated(obj) or hosts.is_live(obj) for obj in objects):
                self.simulation = self._readers = None
            elif wait or kernels.load_in_background():
                kernels.wait()
                self._reading = self._read(scene, objects)
            else:
                return False
        if self._reading and not self._go_on_reading(math.inf if wait else time.perf_counter() + PATIENCE):
            return False
        objects = list(filter(solids.is_solid, scene.objects))
        hosts.hide(
            scene.objects, {swarm.batch.uid for swarm in self.simulation.cache.swarms} if self.simulation else ()
        )
        moving = self.simulation.rows if self.simulation else {}
        display.reset(obj for obj in scene.objects if obj.session_uid not in moving)
        self._inputs = {*(obj.session_uid for obj in objects), *(self.simulation.helpers if self.simulation else ())}
        self._timetable, layer = presence.timetable(scene), scene.view_layers[0]
        seen = {obj.session_uid for obj in scene.objects if obj.visible_get(view_layer=layer)}
        self._unwatched = self._inputs - (seen - self._timetable.keys())
        if self.simulation:
            self._unwatched -= self.simulation.watched
        self._inputs.add(scene.session_uid)
        if self.simulation and self.simulation.has_keyed_conditions:
            self._unwatched.add(scene.session_uid)
        self._had_anchor = display.has_anchor()
        self.baked_count = sum(solids.is_baked(obj) or hosts.is_baked(obj) for obj in scene.objects)
        self.instancers = [_instance_problem(obj) for obj in scene.objects if _instances_solids(obj, moving)]
        self.stale = False
        self._changed.clear()
        return True

    def show(self, scene: Scene, depsgraph: Depsgraph, wait: bool) -> bool:
        """Pose the solids for the current frame. False if we did not `wait` and there is more to do."""
        frame = scene.frame_current_final
        if (
            wait
            and self.simulation is None
            and frame <= scene.frame_start
            and not any(map(hosts.is_host, scene.objects))
        ):
            display.reset(scene.objects)  # A script that only builds a scene need not wait for the engine.
            return True
        self.activity = None
        if not self.refresh(scene, wait):
            return False
        if not (self.simulation and self.simulation.moving):
            return True
        goal = self.simulation.time_of(frame)
        exact = False
        if wait or not self.cutting:
            exact = self.simulation.simulate_to(goal, math.inf if wait else time.perf_counter() + PATIENCE)
            self.activity = None if exact else ("Simulating", self.simulation.reached / goal)
        if Live.last_shown is not self:
            self.simulation.forget_shown()
            Live.last_shown = self
        self.simulation.show(scene, depsgraph, min(goal, self.simulation.reached))
        impacts.follow(scene, self.simulation)
        return exact

    def simulate_in_steps(self, scene: Scene) -> Iterator[float]:
        """Simulate the whole range, yielding the progress often."""
        while not (self.refresh(scene, wait=False) or kernels.error):
            yield 0.0
        last = scene.frame_end - scene.frame_start
        while self.simulation and not self.simulation.simulate_to(last, time.perf_counter() + PATIENCE / 2):
            yield self.simulation.reached / last

    def show_presence(self, scene: Scene, edited: bool = False) -> None:
        """Hide the solids that are not there on the current frame, and show the rest again."""
        if edited:
            self._timetable = presence.timetable(scene)
        if self._timetable:
            frame = scene.frame_current_final
            presence.show(scene, presence.absent(scene, self._timetable, frame, self.vanished(frame)), self._timetable)

    @property
    def has_timed_solids(self) -> bool:
        return bool(self._timetable)

    def vanished(self, frame: float) -> frozenset[int]:
        """The solids that their behaviours have taken away."""
        if self.simulation is None:
            return frozenset()
        return self.simulation.cache.vanished[min(int(self.simulation.time_of(frame)), self.simulation.reached)]

    @property
    def cutting(self) -> tuple[str, float] | None:
        """How far the concave meshes are, unless all are cut."""
        cuts = self.simulation.cache.cuts if self.simulation else ()
        done = sum(cut.done() for cut in cuts)
        return (f"Cutting concave meshes ({done} of {len(cuts)})", done / len(cuts)) if done < len(cuts) else None

    def _read(self, scene: Scene, objects: list[Object]) -> "Steps[Simulation]":
        from .running.simulation import Readers, Simulation

        self._readers = self._readers or Readers.new()
        self._readers.forget(self._changed)
        self._changed.clear()
        for obj in objects if len(objects) <= limits.MOST_SOLIDS else ():  # Constraints for more would take minutes.
            solids.prepare(obj, scene)
        if self.simulation:
            return self.simulation.reread(scene, objects)
        return Simulation.in_steps(scene, objects, self._readers)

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


def _is_input(obj: Object) -> bool:
    is_part = solids.whole_of(obj) is not None
    return solids.is_solid(obj) or solids.is_joint(obj) or is_part or influences.is_influence(obj)


def _instances_solids(obj: Object, moving: Container[int]) -> bool:
    inside = (
        obj.instance_collection.all_objects if obj.instance_type == "COLLECTION" and obj.instance_collection else ()
    )
    return any(solids.is_simulated(each) and each.session_uid not in moving for each in inside)


def _instance_problem(obj: Object) -> "Problem":
    from .shot import Problem

    cause = "its solids are in a collection instance; select it and use Object › BSDE › Simulate Instances"
    return Problem(obj.session_uid, obj.name, cause)


def _is_keyed(obj: Object) -> bool:
    return any(curve.data_path.startswith(("bsde", "field.")) for curve in curves.affecting(obj))


def activity(scene: Scene) -> tuple[str, float] | None:
    """What the artist is waiting for, and how far it is."""
    if kernels.progress is not None:
        return "Compiling the engine (once only)", kernels.progress
    return Live.of(scene).cutting or Live.of(scene).activity
