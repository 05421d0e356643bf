"""Emitters release their copies after each of the engine's steps, and mind each other's."""

import math
from typing import Any

import numpy as np

from ..engine.geometry import frames
from ..engine.kernel.vectors import Quat, Vec3, rotate
from ..shot.bodies import Bodies, Emitter
from ..shot.values import Conditions
from .frame import WAYPOINT
from .nozzle import Nozzle
from .paths import centers_of
from .population import Population

# An emitter keeps clear of instances up to this many times the size of its copies. A larger one may be their bin.
LARGEST_MINDED = 4


class Emitters:
    def __init__(self, population: Population, chances: dict[str, Any], seed: int) -> None:
        """`chances` has the state of the random numbers of each that has begun."""
        self._population, self._lives = population, population.lives
        copies = population.rows.sets[population.rows.objects :]
        self._nozzles = {each.owner: Nozzle(each.emitter, seed) for each in copies if each.emitter}
        for owner in self._nozzles.keys() & chances.keys():
            self._nozzles[owner].chance.bit_generator.state = chances[owner]
        is_unborn = (self._lives["born"] == math.inf) & ~self._lives["left_out"]
        self._waiting = {owner: np.flatnonzero(is_unborn[population.rows.of_owner[owner]]) for owner in self._nozzles}
        self._reach = np.concatenate([np.empty(0), *(each.reach for each in copies)])
        self._is_emitted = np.concatenate([np.empty(0, bool), *(np.full(len(x), bool(x.emitter)) for x in copies)])
        self._births: list[np.ndarray] = []  # waypoints

    def __bool__(self) -> bool:
        return bool(self._nozzles)

    @property
    def chances(self) -> dict[str, Any]:
        return {owner: nozzle.chance.bit_generator.state for owner, nozzle in self._nozzles.items()}

    def release(self, time: float, conditions: Conditions) -> None:
        """Put the copies that are due and have room into the population's queue. The time is in frames."""
        rows = self._population.rows
        for bodies in rows.sets[rows.objects :]:
            if bodies.emitter:
                waiting = self._waiting[bodies.owner]
                if len(due := waiting[: bodies.emitter.due[waiting].searchsorted(time, "right")]):
                    states = self._launch(bodies, bodies.emitter, due, time, float(conditions.duration(int(time))))
                    self._waiting[bodies.owner] = waiting[len(states) :]
                    self._bear(bodies, due[: len(states)], states, time)

    def take_births(self) -> list[np.ndarray]:
        """A waypoint for each copy that was born between two frames."""
        births, self._births = self._births, []
        return births

    def _launch(self, bodies: Bodies, emitter: Emitter, due: np.ndarray, time: float, duration: float) -> np.ndarray:
        """The states of as many as have room, with their centres of mass for positions."""
        nozzle, parent = self._nozzles[bodies.owner], self._population.solid_of(emitter.parent_body)
        matrix, rate, launch = nozzle.moment(time, duration)
        if parent:
            axes = frames.to_axes(np.array(parent.rotation))
            matrix, rate = (np.stack([frames.transform(axes, v) for v in m[:3].T], axis=1) for m in (matrix, rate))
            matrix[:, 3] += parent.position
        radii = bodies.reach[due]
        spots, centers = nozzle.place(matrix, radii, self._balls(time, LARGEST_MINDED * float(radii.max())))
        carried = frames.transform(rate[:3, :3], spots) + rate[:3, 3]
        if parent:
            carried += (
                frames.cross(np.array(parent.angular_velocity), centers - parent.center_of_mass) + parent.velocity
            )
        return nozzle.launch(centers, frames.axes_of(matrix), carried, launch)

    def _balls(self, time: float, largest: float) -> np.ndarray:
        """Centre and radius of each copy that is there. Instances count up to the `largest` radius."""
        lives, first = self._lives, self._population.rows.objects
        there = (lives["born"] <= time) & (time < lives["gone"]) & ~lives["left_out"]
        rows = first + np.flatnonzero(there[first:] & (self._is_emitted | (self._reach <= largest)))
        centers = centers_of(self._population.read_states(rows), lives["mass_offset"][rows])
        return np.column_stack([centers, self._reach[rows - first]])

    def _bear(self, bodies: Bodies, indices: np.ndarray, states: np.ndarray, time: float) -> None:
        population, lives = self._population, self._lives
        rows = indices + population.rows.of_owner[bodies.owner].start
        for name in ("velocity", "angular_velocity"):
            states[name] += bodies.column([each.options.get(name, (0, 0, 0)) for each in bodies.settings], (0, 0, 0))[
                indices
            ]
        turns, offsets = Quat(*states["rotation"].astype(np.float64).T), Vec3(*lives["mass_offset"][rows].T)
        states["position"] -= np.transpose(rotate(turns, offsets))
        population.states[rows], lives["born"][rows] = states, time
        lives["gone"][rows] = math.ceil(time) + bodies.column([each.lifetime for each in bodies.settings], 0)[indices]
        population.queue += rows.tolist()
        if time % 1:
            births = np.empty(len(rows), WAYPOINT)
            births["row"], births["time"], births["state"] = rows, time, states
            self._births.append(births)
