"""Steps a shot in a world of the engine, a frame at a time, and records it. Nothing else touches that world."""

import math
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .. import engine
from ..shot import crowding
from ..shot.steps import STRIDE, Steps
from ..shot.values import Rows, Shot
from .director import Director
from .emitting import Emitters
from .forces import Forces
from .history import AWAKE, CONTACT, FREE, NORMAL_STEPS, PRESENT, STATE, WAYPOINT, History, Trace
from .inheriting import inherit_motion
from .links import Links
from .paths import Waypoints
from .population import ABSENT, Population
from .recording import IMPACT, Event, Fault, Recording

CROWDED = "too many solids lie inside each other around it; move them apart, or delete the copies"
MOST_CONTACTS = 5000  # that are recorded on one frame, the strongest first; more would be a haze in the viewport
LOADED = 1e-30  # N; a contact that presses at all


class Simulator:
    """Call `build` first, and `get_ready` before the first frame."""

    def __init__(self, shot: Shot) -> None:
        self.shot, conditions = shot, shot.conditions
        self.recording = Recording(shot, Rows(shot.bodies))
        steps: Any = {"max_step": conditions.max_step, "max_frame": conditions.max_frame}
        self._world = engine.World(**steps, unit=conditions.units.length)
        self._world.tracing = True
        self._population = Population(self._world, shot, self.recording)
        self._links = Links(self._population, shot, self.recording)
        self._director = Director(self._population)
        self._forces = Forces(self._population, self.recording)
        self._emitters = Emitters(self._population, self.recording)

    def build(self) -> Steps[None]:
        """Add the objects and their joints, so that what the engine refuses is known at once. Copies can wait."""
        population, objects = self._population, self.recording.rows.objects
        if jammed := crowding.jammed(population.rows):
            self._fail(jammed.owner, CROWDED, 1)
            population.queue.clear()
        else:
            added = []
            while population.queue and population.queue[0] < objects:
                if not population.queue[0] % STRIDE:
                    yield population.queue[0] / objects
                added.append(population.add_next())
            self._links.add_joints(objects)
            self._director.adopt([row for row in added if row is not None])
            self._emitters.release(0.0, self.shot.conditions)
        self._record_first()

    def get_ready(self, deadline: float) -> bool:
        """Whether frames can be simulated, after working towards that until `deadline`."""
        recording = self.recording
        if recording.is_begun or recording.failure:
            return True
        if not self._add_queued(deadline):
            return False
        self._links.add_joints(recording.rows.count)
        self._links.add_glues()
        with suppress(ValueError):  # The first step reports it.
            self._world.gravity = self.shot.conditions.gravity[0]
        recording.sags, recording.is_begun = self._links.sags(), True
        self._record_first()
        return True

    def follow(self, shot: Shot) -> None:
        """Go on with a shot that agrees with the present one on the frames so far."""
        self.shot, self.recording.conditions = shot, shot.conditions
        self._population.follow(shot)
        self._links.follow(shot)
        self._director.follow()

    def weight_stress(self, glue: str) -> float:
        """The strength that a glue needs to bear the weight of its pieces. Asking can change the frames to come."""
        self.get_ready(math.inf)
        self._world.gravity = self.shot.conditions.gravity[0]
        own = (added for number, added in self._links.glues.items() if self.shot.glues[number].owner == glue)
        return max((added.weight_stress() for added in own), default=0.0)

    def advance(self, threads: int) -> None:
        """Simulate one more frame. After a failure everything holds still."""
        self.get_ready(math.inf)
        recording, elapsed, began = self.recording, self.recording.reached, self._world.world_time
        if not recording.failure:
            self._world.threads, stopped = threads, len(self._world.stopped)
            try:
                self._step(elapsed)
            except engine.CallbackError as error:
                self._fail(self._population.id_of(error.solid).owner, _describe(error), elapsed + 1)
            except engine.CrowdingError as error:
                self._fail(self._population.id_of(error.solid or self._world.solids[0]).owner, CROWDED, elapsed + 1)
            except ValueError as error:
                self._fail(None, str(error), elapsed + 1)
            for solid in self._world.stopped[stopped:]:
                cause = f"it blew up on frame {self.shot.conditions.first_frame + elapsed + 1}"
                recording.note_fault(Fault(self._population.id_of(solid).owner, cause))
            self._record_events()
            self._record_impacts(elapsed, began)
        if recording.failure:
            states = recording.history.frame(elapsed)
            states["velocity"] = states["angular_velocity"] = 0
            recording.history.append(states, _still(recording.modes(elapsed)))
        else:
            self._record_frame(elapsed, began)

    def _step(self, elapsed: int) -> None:
        world, conditions, began = self._world, self.shot.conditions, self._world.world_time
        duration = float(conditions.duration(elapsed))
        world.gravity = conditions.gravity[min(elapsed, len(conditions.gravity) - 1)]
        # The engine saves up frames shorter than its least step, which would make extreme slow motion stutter.
        world.min_step = min(conditions.min_step, duration)
        for row in self._population.apply_keys(elapsed):
            self._director.note_settings(row)
        self._links.apply_keys(elapsed)
        self._population.begin_deforming(elapsed)
        self._director.drive(elapsed, duration)
        if elapsed == 0:
            inherit_motion(
                world, lambda solid: solid.motion == engine.Motion.DYNAMIC and solid.physical and not solid.dormant
            )
        self._population.deform(elapsed, duration)
        self._forces.apply(self.shot, elapsed, duration)

        def emit() -> None:
            self._emitters.release(elapsed + round((world.world_time - began) / duration, 9), conditions)
            self._add_queued(math.inf)

        world.step(duration, emit if self._emitters else None)
        self._director.give_cues(elapsed + 1)

    def _add_queued(self, deadline: float) -> bool:
        added = []
        while self._population.queue:
            added.append(self._population.add_next())
            if time.perf_counter() > deadline:
                break
        self._director.adopt([row for row in added if row is not None])
        return not self._population.queue

    def _fail(self, owner: str | None, cause: str, elapsed: int) -> None:
        verdict = f"stopped the simulation on frame {self.shot.conditions.first_frame + elapsed}"
        self.recording.failure = self.recording.note_fault(Fault(owner, cause, verdict))
        self.recording.failed_on = elapsed

    def _record_first(self) -> None:
        count = self.recording.rows.count
        self.recording.history = History(count)
        self.recording.history.append(self._population.read_states(np.arange(count)), _still(self._modes()))

    def _record_frame(self, elapsed: int, began: float) -> None:
        """The one that started `elapsed` frames after the first, at the world time `began`."""
        population, recording, jolts, modes = (
            self._population,
            self.recording,
            self._world.take_waypoints(),
            self._modes(),
        )
        waypoints = np.empty(len(jolts.time), WAYPOINT)
        waypoints["row"], waypoints["time"] = (
            population.rows_of(jolts.solid),
            self._in_frames(jolts.time, elapsed, began),
        )
        for name in STATE.names or ():
            waypoints["state"][name] = getattr(jolts, name)
        moved = np.flatnonzero((modes | recording.modes(elapsed)) & AWAKE)
        trace = Trace(Waypoints.merged([*self._emitters.take_births(), waypoints]).points, self._contacts(moved), modes)
        recording.history.append(population.read_states(np.arange(recording.rows.count)), trace)
        # A bake of copies can hide each only once, so one that its behaviour has hidden stays gone.
        hidden = recording.vanished(elapsed + 1)
        hidden = hidden[(hidden >= recording.rows.objects) & (recording.born[hidden] <= elapsed + 1)]
        recording.gone[hidden] = np.minimum(recording.gone[hidden], elapsed + 1)
        recording.timings = self._world.timings
        if len(moved):
            self._links.record_bonds()
            troubles = self._world.troubles.items()
            recording.troubles = {
                kind.name: list(dict.fromkeys(population.id_of(solid).owner for solid in own)) for kind, own in troubles
            }

    def _modes(self) -> np.ndarray:
        indices = self._population.indices
        modes, added = np.full(len(indices), PRESENT, np.uint8), indices != ABSENT
        present, free, awake = self._world.modes(indices[added])
        modes[added] = PRESENT * present + FREE * free + AWAKE * awake
        return modes

    def _contacts(self, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.empty(0, CONTACT)
        found = self._world.contacts(self._population.indices[rows], LOADED)
        kept: Any = (
            found.force.argpartition(-MOST_CONTACTS)[-MOST_CONTACTS:] if len(found.force) > MOST_CONTACTS else ...
        )
        contacts = np.empty(min(len(found.force), MOST_CONTACTS), CONTACT)
        contacts["rows"] = self._population.rows_of(np.column_stack([found.solid_a[kept], found.solid_b[kept]]))
        contacts["point"], contacts["force"] = found.point[kept], found.force[kept]
        contacts["normal"] = np.rint(found.normal[kept] * NORMAL_STEPS)
        return contacts

    def _record_impacts(self, elapsed: int, began: float) -> None:
        hits = self._world.take_impacts()
        impacts = np.empty(len(hits.time), IMPACT)
        impacts["time"] = self._in_frames(hits.time, elapsed, began)
        impacts["rows"] = self._population.rows_of(np.column_stack([hits.solid_a, hits.solid_b]))
        for name in ("point", "normal", "speed", "impulse"):
            impacts[name] = getattr(hits, name)
        self.recording.note_impacts(impacts)

    def _record_events(self) -> None:
        conditions, found = self.shot.conditions, []
        for begins, moment, trigger, other, point, impulse in self._world.events:
            ids, kind = (self._population.id_of(trigger), self._population.id_of(other)), "BEGIN" if begins else "END"
            found.append(Event(kind, conditions.frame_of(moment), ids, point[:], impulse * conditions.units.force))
        self._world.events.clear()
        self.recording.events += sorted([*found, *self._links.new_breaks()], key=lambda event: event.frame)

    def _in_frames(self, times: np.ndarray, elapsed: int, began: float) -> np.ndarray:
        """Rounded, so that the end of the last step is exactly the frame."""
        shares: np.ndarray = np.round((times - began) / self.shot.conditions.duration(elapsed), 9).clip(0, 1)
        return elapsed + shares


def _still(modes: np.ndarray) -> Trace:
    return Trace(np.empty(0, WAYPOINT), np.empty(0, CONTACT), modes)


def _describe(error: "engine.CallbackError") -> str:
    cause = error.__cause__
    assert cause is not None
    place = traceback.extract_tb(cause.__traceback__)[:2][-1]  # The first is the engine's call.
    return f"its behaviour raised {cause!r} at line {place.lineno} of {Path(place.filename).name}"
