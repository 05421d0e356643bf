"""A world of solids, stepped through time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import checks
from .edits import ContactReport, Pose, Snapshot, drive_bodies, read_bodies, read_contacts, wake_all
from .geometry.mass import Floats
from .geometry.shapes import Shape
from .kernel.layout import dtype_of
from .kernel.team import MAX_THREADS
from .solid import Solid
from .state import Motion
from .storage import Storage

SHORTEST_STEP, LONGEST_STEP = 1e-7, 1e6  # s
MAX_STEPS = 1_000_000  # in one call


class States(NamedTuple):
    """One row for each solid asked for."""

    position: Floats  # (n, 3), of the origin
    rotation: Floats  # (n, 4), x, y, z, w
    velocity: Floats  # (n, 3), of the centre of mass
    angular_velocity: Floats  # (n, 3)
    awake: NDArray[np.bool_]  # (n,)


class Contacts(NamedTuple):
    """One row for each point at which two solids touch or nearly do."""

    solid_a: NDArray[np.int64]  # index
    solid_b: NDArray[np.int64]
    point: Floats  # (n, 3)
    normal: Floats  # (n, 3), from A to B
    separation: Floats  # negative for an overlap
    force: Floats  # N along the normal, as the last step ended


class World:
    """The same calls give the same result, bit for bit, on any number of threads. Use it from one thread at a time."""

    def __init__(
        self,
        gravity: ArrayLike = (0.0, 0.0, -9.81),
        max_step: float = 1 / 60,
        min_step: float = 1e-4,
        max_frame: float = 0.5,
        threads: int = 0,
        sleep: bool = True,
    ) -> None:
        self._storage = Storage()
        self._solids: dict[int, Solid] = {}
        self._carried = 0.0
        self.real_time = 0.0  # s asked for
        self.world_time = 0.0  # s simulated
        self.stopped: list[Solid] = []  # hidden by the engine, because their motion stopped being finite
        self.gravity: Any = gravity
        self.max_step, self.min_step, self.max_frame = max_step, min_step, max_frame
        self.threads, self.sleep = threads, sleep

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("max_step", "min_step", "max_frame"):
            value = checks.number(name, value, SHORTEST_STEP, LONGEST_STEP)
        elif name == "threads":  # 0 for one on each core
            value = min(int(checks.number(name, value, 0)), MAX_THREADS)
        elif name in ("gravity", "sleep"):
            value = checks.vector(name, value) if name == "gravity" else bool(value)
            if value != getattr(self, name, None):
                self._storage.state[name] = value
                wake_all(self._storage.state)
        super().__setattr__(name, value)

    @property
    def solids(self) -> list[Solid]:
        """In order of their index."""
        return [self._solids[index] for index in sorted(self._solids)]

    def add(self, shapes: Shape | Sequence[Shape], *, name: str = "", **settings: Any) -> Solid:
        """Add a solid made of one or more shapes. The settings are attributes of `Solid`; None means the default."""
        given = {key: value for key, value in settings.items() if value is not None}
        solid = Solid(self._storage, name, {**given, "shapes": shapes})
        self._solids[solid.index] = solid
        return solid

    def remove(self, solid: Solid) -> None:
        if self._solids.get(getattr(solid, "index", -1)) is not solid:
            raise ValueError(f"{solid} is not in this world")
        del self._solids[solid.index]
        solid._remove()

    def step(self, dt: float) -> None:
        """Simulate min(dt, max_frame) seconds, in equal steps of at most max_step. Less than min_step is saved up."""
        dt = checks.number("dt", dt, 0.0)
        time = min(dt, self.max_frame) + self._carried
        steps = math.ceil(time / self.max_step * (1 - 1e-6))  # 1/60 in float32 is still one step
        if steps > MAX_STEPS:
            raise ValueError(f"dt of {time:g} s is more than {MAX_STEPS} times max_step")
        self.real_time += dt
        if time < self.min_step * (1 - 1e-6):
            self._carried = time
            return
        self._carried = 0.0
        self._storage.state["min_step"] = self.min_step
        self._storage.run(time / steps, steps, self.threads)
        self.world_time += time
        if self._storage.state["has_broken"]:
            self._stop_broken()

    def _stop_broken(self) -> None:
        self._storage.state["has_broken"] = False
        for index in np.flatnonzero(self._storage.bodies["broken"]).tolist():
            self._storage.bodies[index]["broken"] = False
            self._solids[index].hidden = True
            self.stopped.append(self._solids[index])

    def _indices(self, indices: ArrayLike | None) -> NDArray[np.int64]:
        if indices is None:
            return np.sort(np.fromiter(self._solids, np.int64, len(self._solids)))
        result = np.array(indices, dtype=np.int64).reshape(-1)
        if missing := set(result.tolist()) - self._solids.keys():
            raise ValueError(f"indices: there is no solid {min(missing)}")
        return result

    def states(self, indices: ArrayLike | None = None) -> States:
        """The state of the solids with these indices, or of all in `solids`, as fresh arrays."""
        wanted: Any = self._indices(indices)
        rows: Any = np.empty(len(wanted), dtype_of(Snapshot))
        read_bodies(self._storage.state, wanted, rows)
        return States(*(np.ascontiguousarray(rows[field]) for field in States._fields))

    def contacts(self) -> Contacts:
        rows: Any = np.empty(0, dtype_of(ContactReport))
        rows = np.empty(read_contacts(self._storage.state, rows), rows.dtype)
        read_contacts(self._storage.state, rows)
        return Contacts(*(np.ascontiguousarray(rows[field]) for field in Contacts._fields))

    def drive(self, indices: ArrayLike, positions: ArrayLike, rotations: ArrayLike, duration: float) -> None:
        """Give semistatic solids the velocities that bring them to these poses in `duration` seconds."""
        driven: Any = self._indices(indices)
        duration = checks.number("duration", duration, SHORTEST_STEP)
        places, turns = checks.rows("positions", positions, 3), checks.rows("rotations", rotations, 4)
        if not len(places) == len(turns) == len(driven):
            raise ValueError("positions and rotations must have one row for each index")
        if (np.abs(turns).sum(axis=1) < 1 / checks.LARGEST).any():
            raise ValueError("rotations must not be zero")
        for index in driven[self._storage.bodies["motion"][driven] != Motion.SEMISTATIC]:
            raise ValueError(f"{self._solids[index]} is not semistatic, so it cannot be driven")
        poses: Any = np.hstack([places, turns]).reshape(-1).view(dtype_of(Pose))
        drive_bodies(self._storage.state, driven, poses, duration)
