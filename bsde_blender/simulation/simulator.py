"""Steps a shot in a world of the engine, a frame at a time. Nothing else touches that world."""

import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .. import engine
from ..engine.world import checkpoints, vicinity
from ..shot import crowding
from ..shot.ids import Id
from ..shot.steps import STRIDE, Steps
from ..shot.values import Rows, Shot
from .chance import Chance
from .director import Director, Role
from .emitting import Emitters
from .forces import Acting, Forces
from .frame import Fault, Frame, Report, Trace
from .inheriting import inherit_motion
from .links import Glues, Joints, Links
from .observer import Observer
from .population import Population, Roster

CROWDED = "too many solids lie inside each other around it; move them apart, or delete the copies"


class Standing(NamedTuple):
    """All that a simulator knows between two frames, besides its shot and its world."""

    elapsed: int
    rows: Rows
    roster: Roster
    roles: dict[Id, Role] | None
    joints: Joints
    glues: Glues
    chances: dict[str, Any]
    acting: Acting

    def copy(self) -> "Standing":
        return self._replace(roster=self.roster.copy(), joints=self.joints.copy(), acting=self.acting.copy())


class Simulator:
    def __init__(self, shot: Shot, world: "engine.World", standing: Standing) -> None:
        """Goes on from a world of any shot that agrees with this one so far. To begin, use `build`."""
        self.shot, self.world, self.elapsed = shot, world, standing.elapsed
        self.failure: Fault | None = None
        self._population = Population(world, shot, standing.roster, standing.elapsed)
        self._links = Links(self._population, shot, standing.joints, standing.glues)
        self._director = Director(self._population, standing.roles)
        self._forces = Forces(self._population, standing.acting)
        self._emitters = Emitters(self._population, standing.chances, shot.conditions.seed)
        self._chance = Chance(self._population, shot.conditions) if shot.conditions.seed else None
        self._observer = Observer(self._population, shot)

    @classmethod
    def build(cls, shot: Shot) -> Steps[tuple["Simulator", Frame]]:
        """With its first frame."""
        conditions = shot.conditions
        steps: Any = {"max_step": conditions.max_step, "max_frame": conditions.max_frame}
        world = engine.World(**steps, unit=conditions.units.length)
        world.tracing = True
        vicinity.begin_charting(world)
        simulator = cls(shot, world, Standing(0, shot.rows, Roster.of(shot.rows), None, {}, {}, {}, {}))
        report = yield from simulator._populate()
        return simulator, simulator._observer.first_frame(report)

    @property
    def standing(self) -> Standing:
        links, roster = self._links, self._population.roster
        others = self._director.roles, links.joints, links.glues, self._emitters.chances, self._forces.acting
        return Standing(self.elapsed, self.shot.rows, roster, *others).copy()

    def interrupt(self) -> None:
        """From any thread. `advance` then raises `Interrupted`, and the simulator is of no more use."""
        checkpoints.interrupt(self.world)

    def glues_of(self, owner: str) -> list["engine.Glue"]:
        """Asking them for their stress can change the frames to come."""
        return [added for number, added in self._links.glues.items() if number.owner == owner]

    def advance(self, threads: int) -> Frame:
        """Simulate one more frame. After a failure everything holds still."""
        world, population, elapsed = self.world, self._population, self.elapsed
        self.elapsed += 1
        if self.failure:
            return Frame(self.elapsed, self._observer.states_at_rest(), Trace(self._observer.modes), Report())
        world.threads, stopped, began, timings = threads, len(world.stopped), world.world_time, world.timings
        try:
            self._step(elapsed)
        except engine.CallbackError as error:
            self._fail(population.id_of(error.solid).owner, _describe(error), self.elapsed)
        except engine.CrowdingError as error:
            self._fail(population.id_of(error.solid or world.solids[0]).owner, CROWDED, self.elapsed)
        except ValueError as error:
            self._fail(None, str(error), self.elapsed)
        cause = f"it blew up on frame {self.shot.conditions.first_frame + self.elapsed}"
        population.faults += [Fault(population.id_of(solid).owner, cause) for solid in world.stopped[stopped:]]
        report = Report(
            events=list(self._links.new_broken_joints()),
            failure=self.failure,
            breaks=self._links.new_broken_bonds(),
            timings={stage: seconds - timings[stage] for stage, seconds in world.timings.items()},
        )
        return self._observer.frame(self.elapsed, began, self._emitters.take_births(), report)

    def _populate(self) -> Steps[Report]:
        population = self._population
        if jammed := crowding.jammed(population.rows):
            self._fail(jammed.owner, CROWDED, 1)
            return Report(failure=self.failure)
        while population.queue:
            yield 1 - len(population.queue) / population.rows.count
            population.add_queued(STRIDE)
        self._links.add_joints()
        self._director = Director(population)
        self._emit(0.0)
        bonds = self._links.add_glues()
        with suppress(ValueError):  # The first step reports it.
            self.world.gravity = self.shot.conditions.gravity[0]
        return Report(bonds=bonds, sags=self._links.sags())

    def _step(self, elapsed: int) -> None:
        world, conditions, began = self.world, self.shot.conditions, self.world.world_time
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
            self._emit(elapsed + round((world.world_time - began) / duration, 9))

        moving = set(self._chance.under_way().tolist()) if self._chance and elapsed else set()
        world.step(duration, emit if self._emitters else None)
        self._director.give_cues(elapsed + 1)
        if self._chance:
            self._chance.nudge((row for row in self._chance.under_way().tolist() if row not in moving), elapsed)

    def _emit(self, time: float) -> None:
        self._emitters.release(time, self.shot.conditions)
        self._population.add_queued()

    def _fail(self, owner: str | None, cause: str, elapsed: int) -> None:
        verdict = f"stopped the simulation on frame {self.shot.conditions.first_frame + elapsed}"
        self.failure = Fault(owner, cause, verdict)


def _describe(error: "engine.CallbackError") -> str:
    cause = error.__cause__
    assert cause is not None
    place = traceback.extract_tb(cause.__traceback__)[:2][-1]  # The first is the engine's call.
    return f"its behaviour raised {cause!r} at line {place.lineno} of {Path(place.filename).name}"
