"""Where and how an emitter's copies leave. It uses no trigonometry, which differs between processors."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..engine.geometry import frames
from ..shot.bodies import Emitter
from .frame import STATE

# After so many places in a row that are taken, the emitter is full and the rest wait for the next step.
TRIES = 40
GAP = 1.001  # of the distance at which the balls around two copies touch
# A ball that spans more cells than this along an axis is tested on its own.
WIDEST = 4


class Room:
    """The balls around the copies near an emitter, in a grid."""

    def __init__(self, cell: float) -> None:
        self._cell = cell
        self._cells: dict[tuple[int, ...], list[tuple[float, ...]]] = defaultdict(list)
        self._large: list[tuple[float, ...]] = []

    def add(self, x: float, y: float, z: float, radius: float) -> None:
        if 2 * radius > WIDEST * self._cell:
            self._large.append((x, y, z, radius))
        else:
            for cell in self._around((x, y, z), radius):
                self._cells[cell].append((x, y, z, radius))

    def is_free(self, x: float, y: float, z: float, radius: float) -> bool:
        for balls in (self._large, *(self._cells.get(cell, ()) for cell in self._around((x, y, z), radius))):
            for a, b, c, other in balls:
                if (a - x) * (a - x) + (b - y) * (b - y) + (c - z) * (c - z) < (radius + other) * (
                    radius + other
                ) * GAP:
                    return False
        return True

    def _around(self, center: tuple[float, ...], radius: float) -> Iterator[tuple[int, ...]]:
        cell = self._cell
        return itertools.product(*[range(int((v - radius) // cell), int((v + radius) // cell) + 1) for v in center])


class Nozzle:
    def __init__(self, emitter: Emitter, seed: int) -> None:
        """`seed` is that of the scene."""
        self.emitter = emitter
        self.chance = np.random.default_rng((emitter.seed, 1 + seed))
        a, b, c = frames.transform(emitter.matrices[0, :3, :3], emitter.corners).swapaxes(0, 1)
        areas = frames.length(frames.cross(b - a, c - a))
        self._areas = np.cumsum(areas if areas.any() else np.ones(len(areas)))
        self._size = np.abs(emitter.corners).max(axis=(0, 1))

    def moment(self, time: float, duration: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The emitter's matrix, how that changes in a second, and its launch, at a time in frames."""
        matrices, launches = self.emitter.matrices, self.emitter.launches
        if len(matrices) == 1:
            return matrices[0], np.zeros((4, 4)), launches[0]
        whole = min(int(time), len(matrices) - 2)
        change, share = matrices[whole + 1] - matrices[whole], time - whole
        launch = launches[whole] + share * (launches[whole + 1] - launches[whole])
        return matrices[whole] + share * change, change / duration, launch

    def place(self, matrix: np.ndarray, radii: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centres for as many of `radii` as fit among `others`, rows of x, y, z, radius: its own and the world's."""
        extent = frames.transform(np.abs(matrix[:3, :3]), self._size) + radii.max()
        room = Room(4 * float(radii.max()))
        for ball in others[(np.abs(others[:, :3] - matrix[:3, 3]) <= extent + others[:, 3:]).all(axis=1)].tolist():
            room.add(*ball)
        found: list[list[float]] = []
        failures, wanted = 0, radii.tolist()
        while failures < TRIES and len(found) < len(wanted):
            spots = self._spots(min(len(wanted), 1000) + TRIES)
            for spot in np.hstack([spots, frames.transform(matrix[:3, :3], spots) + matrix[:3, 3]]).tolist():
                if failures == TRIES or len(found) == len(wanted):
                    break
                failures += 1
                ball = (*spot[3:], wanted[len(found)])
                if room.is_free(*ball):
                    room.add(*ball)
                    found.append(spot)
                    failures = 0
        both = np.array(found).reshape(-1, 6)
        return both[:, :3], both[:, 3:]

    def launch(self, centers: np.ndarray, axes: np.ndarray, carried: np.ndarray, launch: np.ndarray) -> np.ndarray:
        """The states of new copies. The emitter has these `axes`, and the `carried` velocities at their centres."""
        count, (least_cosine, speed_random, spin, inherit) = len(centers), launch[3:]
        velocity = frames.transform(axes, launch[:3])
        ahead = frames.unit(velocity)
        aside = frames.unit(frames.cross(self._in_ball(count, 3), ahead))
        # An even cosine spreads directions evenly over the cone (Archimedes).
        cosine = 1 - self.chance.random((count, 1)) * (1 - least_cosine)
        speeds = frames.length(velocity) * (1 - speed_random * self.chance.random((count, 1)))
        states = np.empty(count, STATE)
        states["position"] = centers
        states["velocity"] = speeds * (cosine * ahead + np.sqrt(1 - cosine * cosine) * aside) + inherit * carried
        states["angular_velocity"] = spin * frames.unit(self._in_ball(count, 3))
        turns = frames.unit(self._in_ball(count, 4))
        states["rotation"] = turns if self.emitter.turns_at_random else frames.to_quaternions(axes)
        return states

    def _spots(self, count: int) -> np.ndarray:
        """Evenly spread over the emitter, in its own space."""
        match self.emitter.region:
            case "BALL":
                return self._in_ball(count, 3) * self._size
            case "DISC":  # Blender draws an empty's circle around Y.
                return np.insert(self._in_ball(count, 2), 1, 0.0, axis=1) * self._size
            case "BOX":
                return (2 * self.chance.random((count, 3)) - 1) * self._size
        face, u, v = self.chance.random((3, count))
        a, b, c = self.emitter.corners[self._areas.searchsorted(face * self._areas[-1], "right")].swapaxes(0, 1)
        u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
        return a + u[:, None] * (b - a) + v[:, None] * (c - a)

    def _in_ball(self, count: int, dimensions: int) -> np.ndarray:
        found = np.empty((0, dimensions))
        while len(found) < count:
            trial = 2 * self.chance.random((2 * count + 4, dimensions)) - 1
            found = np.concatenate([found, trial[frames.length(trial) <= 1]])
        return found[:count]
