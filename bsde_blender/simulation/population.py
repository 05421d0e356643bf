"""A shot's bodies in a world of the engine. Every body gets there through `add_body`."""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.world.checkpoints import retime
from ..engine.world.grafting import put_in_order
from ..shot.bodies import Bodies
from ..shot.ids import Id
from ..shot.values import Rows, Shot
from .frame import BYTES, STATE, Fault, Plan, planned_lives, starting_states

ABSENT = -1  # in place of the engine's index of a body


class Roster(NamedTuple):
    """What is known of each row."""

    indices: np.ndarray  # in the engine
    states: np.ndarray  # as they were last read, or as it will start
    lives: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> "Roster":
        return cls(np.full(rows.count, ABSENT, np.int64), starting_states(rows), planned_lives(rows))

    def copy(self) -> "Roster":
        return Roster(*(each.copy() for each in self))


def add_body(world: "engine.World", bodies: Bodies, index: int, options: dict[str, Any]) -> "engine.Solid":
    """`options` are those of its settings as they stand now, with its pose."""
    (shapes, mass, _), deformation = bodies.fit_of(index), bodies.deformation
    if deformation and not deformation.onset:
        shapes = (engine.DeformingMesh(deformation.vertices(0), deformation.triangles),)
    own = {"data": copy.deepcopy(options["data"])} if "data" in options else {}
    name = f"{bodies.name} {index + 1}" if bodies.are_copies else bodies.name
    settings = bodies.settings_of(index)
    motion = engine.Motion[settings.motion if settings.simulated else "STATIC"]  # A collider is until it moves.
    return world.add(shapes, name=name, motion=motion, mass_properties=mass, **options | own)


def cause_of(error: ValueError) -> str:
    return f"its {error.cause}" if isinstance(error, engine.SettingError) else str(error)


class Population:
    """Rows wait in a queue until they are added, so that a large shot can be built a little at a time."""

    def __init__(self, world: "engine.World", shot: Shot, roster: Roster, elapsed: int = 0) -> None:
        """The world has simulated so many frames, and has the bodies that the roster says."""
        self.world, self.rows, self.roster, self._conditions = world, shot.rows, roster, shot.conditions
        self.indices, self.states, self.lives = roster
        self.faults: list[Fault] = []  # of the frame under way
        added = np.flatnonzero(self.indices != ABSENT)
        self.solids = dict(zip(added.tolist(), world.solids_at(self.indices[added]), strict=True))  # by row
        self._rows = np.zeros(0, np.int64)  # by index
        self._enrol(added)
        if len(added):
            self._retime()
        is_due = ~self.lives["left_out"] & (self.lives["born"] < math.inf)
        self.queue = deque(np.flatnonzero(is_due & (self.indices == ABSENT)).tolist())
        self._awaited = {awaited for _, awaited in shot.awaited}
        self._deforming = {row: x.deformation for row, x in enumerate(shot.bodies) if x.animations and x.deformation}
        self._rotations = frames.to_quaternions(self.rows.starts[:, :3, :3]) if self.queue else np.empty(0)

        self._keyed: dict[tuple[str, int], dict[str, Any]] = {}  # options as keys have left them, by owner and settings
        self._changes: dict[int, list[tuple[Bodies, int]]] = defaultdict(list)  # by frame, with a place among settings
        for bodies in dict.fromkeys(each for each in shot.bodies for own in each.settings if own.changes):
            for number, settings in enumerate(bodies.settings):
                for frame in settings.changes:
                    self._changes[frame].append((bodies, number))
        for frame in sorted(self._changes):
            for bodies, number in self._changes[frame] if frame < elapsed else ():
                self._note_keys(bodies, number, frame)

    def solid_of(self, body: Id | None) -> "engine.Solid | None":
        return self.solids.get(-1 if body is None or (row := self.rows.row_of(body)) is None else row)

    def id_of(self, solid: "engine.Solid") -> Id:
        return self.rows.id_of(int(self._rows[solid.index]))

    def rows_of(self, indices: np.ndarray) -> np.ndarray:
        """For the engine's indices."""
        found: np.ndarray = self._rows[indices]
        return found

    def add_queued(self, most: float = math.inf) -> list[int]:
        """Returns the rows that are not left out."""
        added = [row for _ in range(int(min(most, len(self.queue)))) if self._add(row := self.queue.popleft())]
        self._enrol(np.array(added, np.int64))
        return added

    def refuse_keys(self, owner: str, elapsed: int, error: ValueError) -> None:
        verdict = f"ignores its keys on frame {self._conditions.first_frame + elapsed}"
        self.faults.append(Fault(owner, cause_of(error), verdict, is_minor=True))

    def apply_keys(self, elapsed: int) -> Iterator[int]:
        """Before the frame that begins then. Yields the rows that it has changed."""
        for bodies, number in self._changes.get(elapsed, ()):
            self._note_keys(bodies, number, elapsed)
            rows = self.rows.of_owner[bodies.owner]
            own = np.compress(bodies.column(list(range(len(bodies.settings))), -1) == number, rows)
            try:
                for row in [row for row in own.tolist() if row in self.solids]:
                    self.solids[row].configure(
                        **bodies.options_for(row - rows.start, bodies.settings[number].changes[elapsed])
                    )
                    yield row
            except ValueError as error:
                self.refuse_keys(bodies.owner, elapsed, error)

    def begin_deforming(self, elapsed: int) -> None:
        for row, deformation in self._deforming.items():
            if 0 < elapsed == deformation.onset and row in self.solids:
                self.solids[row].shapes = engine.DeformingMesh(deformation.vertices(elapsed), deformation.triangles)

    def deform(self, elapsed: int, duration: float) -> None:
        for row, deformation in self._deforming.items():
            if row in self.solids and deformation.moves(elapsed):
                self.world.deform(self.solids[row], deformation.vertices(elapsed + 1), duration)

    def read_states(self, rows: np.ndarray) -> np.ndarray:
        """Of these rows, as they are now. One that has yet to be added is as it will start."""
        added = rows[self.indices[rows] != ABSENT]
        read = self.world.states(self.indices[added])
        for name in STATE.names or ():
            self.states[name][added] = getattr(read, name)
        return np.array(self.states.view(BYTES)[rows]).view(STATE)

    def _add(self, row: int) -> bool:
        bodies, index = self.rows.locate(row)
        try:
            solid = add_body(self.world, bodies, index, self._options(row, bodies, index))
        except ValueError as error:
            verdict = "has copies left out" if bodies.are_copies else "is left out"
            self.faults.append(Fault(bodies.owner, cause_of(error), verdict))
            self.lives["left_out"][row] = True
            return False
        self.solids[row], self.indices[row], self.lives["mass_offset"][row] = solid, solid.index, solid.mass_offset
        return True

    def _enrol(self, rows: np.ndarray) -> None:
        """The engine takes bodies in the order of their rows, whenever each was added."""
        if len(rows):
            indices = self.indices[rows]
            self._rows = np.pad(self._rows, (0, max(indices.max() + 1 - len(self._rows), 0)))
            self._rows[indices] = rows
            put_in_order(self.world, indices, rows)

    def _times_of(self, row: int) -> tuple[float, float]:
        """When it is created and how long it lasts, in seconds."""
        (bodies, index), time_at = self.rows.locate(row), self._conditions.time_at
        created = self.world.world_time if bodies.emitter else time_at(bodies.settings_of(index).first)
        return created, max(time_at(self.lives["gone"][row]) - created, 0.0)

    def _retime(self) -> None:
        """For a world that comes from a shot in which bodies were to appear or expire at other times."""
        was_timed = (self.lives["born"] > 0) | (self.lives["gone"] < math.inf)
        plan = Plan.of(self.rows)
        plan.impose(self.lives)
        is_timed = was_timed | (self.lives["born"] > 0) | (self.lives["gone"] < math.inf)
        for row in plan.rows[is_timed[plan.rows]].tolist():
            if (solid := self.solids.get(row)) and (solid.created, solid.lifetime) != self._times_of(row):
                retime(solid, *self._times_of(row))

    def _note_keys(self, bodies: Bodies, number: int, elapsed: int) -> None:
        settings = bodies.settings[number]
        changes, before = settings.changes[elapsed], self._keyed.get((bodies.owner, number), settings.options)
        self._keyed[bodies.owner, number] = before | ({"mass": None} if "density" in changes else {}) | changes

    def _options(self, row: int, bodies: Bodies, index: int) -> dict[str, Any]:
        number = bodies.prototypes[bodies.prototype[index]].settings
        settings = bodies.settings[number]
        position, rotation, velocity, spin = self.states[row].tolist()
        options = bodies.options_for(index, self._keyed.get((bodies.owner, number), settings.options))
        options = options | {"position": position.tolist()}
        if bodies.emitter:
            options |= {"rotation": rotation.tolist(), "velocity": velocity.tolist(), "angular_velocity": spin.tolist()}
        else:
            options["rotation"] = self._rotations[row].tolist()  # to more digits than a state holds
        if settings.is_timed:
            options["created"], options["lifetime"] = self._times_of(row)
        is_awaited = Id(bodies.owner) in self._awaited or bodies.id_of(index) in self._awaited
        return options | {"trigger": True} if is_awaited else options
