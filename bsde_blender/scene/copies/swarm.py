"""A batch of copies in a running world."""

import concurrent.futures
import copy
import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ...engine.kernel.vectors import IDENTITY, Quat, Vec3, rotate
from ..problem import Problem
from ..running.history import STATE, WAYPOINT
from ..running.run import Run
from ..shot import Conditions
from .batch import Batch
from .emitting import Nozzle

# An emitter keeps clear of instances up to this many times the size of its copies. A larger one may be their bin.
LARGEST_MINDED = 4


class Swarm:
    """The position in a copy's state is its centre of mass. Times are frames since the first."""

    def __init__(self, batch: Batch, run: Run, conditions: Conditions, first_row: int) -> None:
        self.batch, self._run, self._conditions = batch, run, conditions
        self.rows = slice(first_row, first_row + len(batch))  # in the pose cache
        self.bodies: dict[int, engine.Solid] = {}  # by copy
        self.indices = np.full(len(batch), -1)  # in the engine
        self.born, self.gone = np.zeros(len(batch)), np.full(len(batch), math.inf)
        self.cuts = {shape.start_cutting() for kind in batch.kinds for shape in kind.concave}
        self._options = [dict(material.options) for material in batch.materials]
        self._material = np.array([*(kind.material for kind in batch.kinds), -1])[batch.kind]
        self._mass_offsets = batch.mass_offsets
        self._states = np.zeros(len(batch), STATE)
        self._states["rotation"] = IDENTITY
        self._unadded: deque[int] = deque()
        self._uncut: set[int] = set()  # kinds
        self._births: list[np.ndarray] = []  # waypoints
        self._reported: set[str] = set()
        solid = np.flatnonzero(batch.kind >= 0)
        if batch.emitter:
            self.born[:], self._waiting, self._nozzle = math.inf, solid, Nozzle(batch.emitter)
        else:
            starts = self._states[solid]
            starts["position"] = batch.start_centers[solid]
            starts["rotation"] = frames.to_quaternions(batch.starts[solid, :3, :3])
            self._begin(solid, starts, np.array([max(m.first, 0) for m in batch.materials])[self._material[solid]])

    def present(self, time: float) -> np.ndarray:
        return (self.born <= time) & (time < self.gone)

    def get_ready(self, deadline: float) -> bool:
        """Whether the engine has every copy so far, after adding them until `deadline`."""
        patience = None if deadline == math.inf else max(deadline - time.perf_counter(), 0)
        if concurrent.futures.wait(self.cuts, patience).not_done:
            return False
        for number, kind in enumerate(self.batch.kinds if self.cuts else ()):
            for error in filter(None, (shape.start_cutting().exception() for shape in kind.concave)):
                self._uncut.add(number)
                self._report(f"{error}; give it another Shape", "has copies left out")
        self.cuts = set()
        while self._unadded:
            self._add(self._unadded.popleft())
            if time.perf_counter() > deadline:
                break
        return not self._unadded

    def apply_keys(self, elapsed: int) -> None:
        for number, material in enumerate(self.batch.materials):
            if changes := material.changes.get(elapsed):
                self._options[number] |= {"mass": None} | changes if "density" in changes else changes
                try:
                    for row in np.flatnonzero((self._material == number) & (self.indices >= 0)).tolist():
                        self.bodies[row].configure(**changes)
                except ValueError as error:
                    self._report(str(error), "ignores some of its keys")

    def release(self, time: float, others: Callable[[float], np.ndarray]) -> None:
        """Let out the copies that are due and have room among the balls that `others` gives for their size."""
        emitter, nozzle = self.batch.emitter, self._nozzle
        due = self._waiting[: emitter.due[self._waiting].searchsorted(time, "right")]
        if not len(due):
            return
        matrix, rate, launch = nozzle.moment(time, float(self._conditions.duration(int(time))))
        carrier = self._run.bodies.get(emitter.carrier)
        if carrier:
            axes = frames.to_axes(np.array(carrier.rotation))
            matrix, rate = (np.stack([frames.transform(axes, v) for v in m[:3].T], axis=1) for m in (matrix, rate))
            matrix[:, 3] += carrier.position
        radii = self.batch.reach[due]
        spots, centers = nozzle.place(matrix, radii, others(float(radii.max())))
        carried = frames.transform(rate[:3, :3], spots) + rate[:3, 3]
        if carrier:
            arms = centers - carrier.center_of_mass
            carried += frames.cross(np.array(carrier.angular_velocity), arms) + carrier.velocity
        rows, self._waiting = due[: len(centers)], self._waiting[len(centers) :]
        self._begin(rows, nozzle.launch(centers, frames.axes_of(matrix), carried, launch), np.full(len(rows), time))
        births = np.empty(len(rows), WAYPOINT)
        births["row"], births["time"], births["state"] = rows + self.rows.start, time, self._states[rows]
        self._births += [births] if time % 1 else []

    def balls(self, time: float, largest: float) -> np.ndarray:
        """Centre and radius of each copy that is there. Instances count up to the `largest` radius."""
        is_minded = bool(self.batch.emitter) | (self.batch.reach <= largest)
        chosen = self.present(time) & (self.batch.kind >= 0) & is_minded
        return np.column_stack([self.states()["position"][chosen], self.batch.reach[chosen]])

    def states(self) -> np.ndarray:
        added = np.flatnonzero(self.indices >= 0)
        read = self._run.world.states(self.indices[added])
        for name in STATE.names or ():
            self._states[name][added] = getattr(read, name)
        self._states[added] = self.centered(self._states[added], added)
        return self._states

    def centered(self, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        states["position"] += frames.transform(frames.to_axes(states["rotation"]), self._mass_offsets[rows])
        return states

    def take_births(self) -> list[np.ndarray]:
        births, self._births = self._births, []
        return births

    def end_frame(self, elapsed: int) -> None:
        if any("data" in options for options in self._options):  # A behaviour can hide its copy.
            for row in np.flatnonzero(self.present(elapsed) & (self.indices >= 0)).tolist():
                if not self.bodies[row].visible:
                    self.gone[row] = elapsed

    def follow(self, batch: Batch, conditions: Conditions) -> None:
        self.batch, self._conditions = batch, conditions
        if batch.emitter:
            self._nozzle.emitter = batch.emitter

    def backlog(self, elapsed: int) -> list[Problem]:
        """Of an emitter, if the shot ends on a frame that has been simulated."""
        batch = self.batch
        late = batch.emitter and int(
            ((batch.emitter.due <= elapsed - 1) & (self.born > elapsed) & (batch.kind >= 0)).sum()
        )
        cause = "copies wait until there is room; make it larger, or give them more Velocity or time"
        return [Problem(batch.uid, batch.name, cause, f"has {late:,} copies left at the end")] if late else []

    def _begin(self, rows: np.ndarray, states: np.ndarray, born: np.ndarray) -> None:
        materials, own = self.batch.materials, self._material[rows]
        for name in ("velocity", "angular_velocity"):
            states[name] += np.array([material.options.get(name, (0, 0, 0)) for material in materials])[own]
        self._states[rows], self.born[rows] = states, born
        starts = np.ceil(born) if self.batch.emitter else np.array([material.first for material in materials])[own]
        self.gone[rows] = starts + np.array([material.lifetime for material in materials])[own]
        self._unadded += rows.tolist()

    def _add(self, row: int) -> None:
        batch, conditions, number = self.batch, self._conditions, int(self.batch.kind[row])
        if number in self._uncut:
            return
        kind, (center, rotation, velocity, spin) = batch.kinds[number], self._states[row].tolist()
        options = self._options[kind.material] | {"velocity": velocity.tolist(), "angular_velocity": spin.tolist()}
        if "data" in options:
            options["data"] = copy.deepcopy(options["data"])
        created = self._run.world.world_time
        if self.born[row] and not batch.emitter:
            created = options["created"] = conditions.time_of(conditions.first_frame + self.born[row])
        if self.gone[row] < math.inf:
            options["lifetime"] = max(conditions.time_of(conditions.first_frame + self.gone[row]) - created, 0.0)
        if (offset := self._mass_offsets[row]).any():
            center = center - np.array(rotate(Quat(*rotation.tolist()), Vec3(*offset.tolist())))
        try:
            fit = kind.at(tuple(batch.factors[row].tolist()))
            body = self._run.world.add(
                fit.shapes,
                name=f"{batch.name} {row + 1}",
                position=center.tolist(),
                rotation=rotation.tolist(),
                mass_properties=fit.mass_properties,
                **{"motion": engine.Motion[batch.materials[kind.material].motion]} | options,
            )
        except ValueError as error:
            self._report(str(error).rpartition(": ")[2], "has copies left out")
        else:
            self.bodies[row], self.indices[row] = body, body.index
            self._run.adopt(batch.uid, [body])

    def _report(self, cause: str, verdict: str) -> None:
        if verdict not in self._reported:
            self._reported.add(verdict)
            self._run.problems.append(Problem(self.batch.uid, self.batch.name, cause, verdict))


class Swarms(list[Swarm]):
    """All of a world's. Emitters release after each of the engine's steps, and mind each other's copies."""

    def __init__(self, batches: list[Batch], run: Run, conditions: Conditions, first_row: int) -> None:
        self._world, self._conditions = run.world, conditions
        self._elapsed, self._began = 0, 0.0  # the frame under way, and its world time
        for batch in batches:
            self.append(Swarm(batch, run, conditions, self[-1].rows.stop if self else first_row))
        self._emitters = [swarm for swarm in self if swarm.batch.emitter]
        if self._emitters:
            host = self._emitters[0].batch
            unfelt = {"motion": engine.Motion.STATIC, "collides": False, "physical": False}
            clock = run.world.add(engine.Sphere(1.0), name=host.name, update=self._after_step, **unfelt)
            run.adopt(host.uid, [clock])
            self._release(0.0)

    def follow(self, batches: list[Batch], conditions: Conditions) -> None:
        self._conditions = conditions
        for swarm, batch in zip(self, batches, strict=True):
            swarm.follow(batch, conditions)

    def begin_frame(self, elapsed: int) -> None:
        self._elapsed, self._began = elapsed, self._world.world_time
        for swarm in self:
            swarm.apply_keys(elapsed)

    def end_frame(self, elapsed: int) -> None:
        for swarm in self:
            swarm.end_frame(elapsed)

    def with_births(self, waypoints: np.ndarray) -> list[np.ndarray]:
        """The engine's waypoints as the cache holds them, and one for each copy that was born between frames."""
        for swarm in self:
            own = (swarm.rows.start <= waypoints["row"]) & (waypoints["row"] < swarm.rows.stop)
            waypoints["state"][own] = swarm.centered(waypoints["state"][own], waypoints["row"][own] - swarm.rows.start)
        return [*(births for swarm in self for births in swarm.take_births()), waypoints]

    def _after_step(self, clock: engine.Solid, duration: float) -> None:
        share = (self._world.world_time - self._began) / self._conditions.duration(self._elapsed)
        self._release(self._elapsed + round(float(share), 9))
        for swarm in self._emitters:
            swarm.get_ready(math.inf)

    def _release(self, time: float) -> None:
        def others(size: float) -> np.ndarray:
            return np.concatenate([swarm.balls(time, LARGEST_MINDED * size) for swarm in self])

        for swarm in self._emitters:
            swarm.release(time, others)
