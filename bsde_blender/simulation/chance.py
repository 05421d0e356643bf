"""What a seed changes. No two throws of a real thing are alike, so a body is nudged whenever it sets off.

What lies still is left alone, and so is a flight once it has begun. A nudge depends only on the seed, the body and the
frame, so it needs no state, and distant bodies have no say in it.
"""

import zlib
from collections.abc import Iterable

import numpy as np

from ..engine.geometry import frames
from ..engine.tolerances import REFERENCE_GRAVITY
from ..shot.values import Conditions
from .population import ABSENT, Population

# Speeds are in √(g · reach). A thing that is dropped from ten times its reach lands within a fifth of that reach.
NUDGE = 0.05
UNDER_WAY = 0.02
MOST_SHARE = 0.2  # of its speed, so that it gains at most a few percent of its energy
AIM = 0.002  # radians by which a fast thing strays besides


class Chance:
    def __init__(self, population: Population, conditions: Conditions) -> None:
        self._population, self._seed = population, conditions.seed
        self._reach = np.concatenate([np.empty(0), *(each.reach for each in population.rows.sets)])
        self._pace = np.sqrt(REFERENCE_GRAVITY / conditions.units.length * self._reach)

    def under_way(self) -> np.ndarray:
        """The rows that physics has in motion."""
        population = self._population
        rows = np.flatnonzero(population.indices != ABSENT)
        present, free, _ = population.world.modes(population.indices[rows])
        rows = rows[present & free]
        found: np.ndarray = rows[self._speeds(rows) > UNDER_WAY * self._pace[rows]]
        return found

    def nudge(self, rows: Iterable[int], elapsed: int) -> None:
        for row in rows:
            solid, (owner, part) = self._population.solids[row], self._population.rows.id_of(row)
            way, turn = np.random.default_rng((self._seed, zlib.crc32(owner.encode()), part, elapsed)).uniform(
                -1, 1, (2, 3)
            )
            velocity, spin = np.array(solid.velocity), np.array(solid.angular_velocity)
            speed = frames.length(velocity) + frames.length(spin) * self._reach[row]
            nudge = min(NUDGE * self._pace[row], MOST_SHARE * speed)
            solid.configure(
                velocity=velocity
                + frames.cross(way, frames.unit(velocity)) * (nudge + AIM * speed) * (not solid.nomove),
                angular_velocity=spin + turn * nudge / self._reach[row] * (not solid.nospin),
            )

    def _speeds(self, rows: np.ndarray) -> np.ndarray:
        states = self._population.world.states(self._population.indices[rows])
        speeds: np.ndarray = frames.length(states.velocity) + frames.length(states.angular_velocity) * self._reach[rows]
        return speeds
