"""A shot's bodies in a world of the engine. Every body gets there through `add_body`."""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..shot.bodies import Bodies
from ..shot.ids import Id
from ..shot.values import Rows, Shot
from .history import STATE
from .recording import Fault, Recording

ABSENT = -1  # in place of the engine's index of a body


def add_body(world: "engine.World", bodies: Bodies, index: int, options: dict[str, Any]) -> "engine.Solid":
    """`options` are those of its settings as they stand now, with its pose."""
    (shapes, mass, _), deformation = bodies.fit_of(index), bodies.deformation
    if deformation and not deformation.onset:
        shapes = (engine.DeformingMesh(deformation.vertices(0), deformation.triangles),)
    own = {"data": copy.deepcopy(options["data"])} if "data" in options else {}
    name = f"{bodies.name} {index + 1}" if bodies.are_copies else bodies.name
    motion = engine.Motion[bodies.settings_of(index).motion]
    return world.add(shapes, name=name, motion=motion, mass_properties=mass, **options | own)


def cause_of(error: ValueError) -> str:
    return f"its {error.cause}" if isinstance(error, engine.SettingError) else str(error)


class Population:
    """Rows wait in a queue until they are added, so that a large shot can be built a little at a time."""

    def __init__(self, world: "engine.World", shot: Shot, recording: Recording) -> None:
        self.world, self.rows, self._recording = world, recording.rows, recording
        self.solids: dict[int, engine.Solid] = {}  # by row
        self.indices = np.full(self.rows.count, ABSENT)  # in the engine
        self._rows: dict[engine.Solid, int] = {}
        self._keyed: dict[tuple[str, int], dict[str, Any]] = {}  # options as keys have left them, by owner and settings
        settings = [each for bodies in shot.bodies for each in bodies.settings]
        self._awaited = {Id(each.cues.trigger) for each in settings if each.cues and each.cues.trigger}
        self._awaited |= {each.id_of(index) for each in shot.bodies for index in each.triggers.values()}

        starts = np.concatenate([np.empty((0, 4, 4)), *(each.starts for each in shot.bodies)])
        self._rotations = frames.to_quaternions(starts[:, :3, :3])  # to more digits than a state holds
        self.states = np.zeros(self.rows.count, STATE)
        self.states["position"], self.states["rotation"] = starts[:, :3, 3], self._rotations
        first = self.rows.column(lambda each: float(each.first), 0.0)
        recording.born[:] = first.clip(0)
        recording.gone[:] = first + self.rows.column(lambda each: float(each.lifetime), math.inf)
        for bodies in shot.bodies[self.rows.objects :]:
            own = self.rows.of_owner[bodies.owner]
            recording.mass_offsets[own], recording.left_out[own] = bodies.mass_offsets, bodies.prototype < 0
            if bodies.emitter:
                recording.born[own] = math.inf
        self.queue = deque(np.flatnonzero(~recording.left_out & (recording.born < math.inf)).tolist())
        self.follow(shot)

    def follow(self, shot: Shot) -> None:
        """Take the keys of the frames to come from this."""
        self.rows, self._conditions = Rows(shot.bodies), shot.conditions
        self._changes: dict[int, list[tuple[Bodies, int]]] = defaultdict(list)  # by frame, with a place among settings
        for bodies in shot.bodies:
            for number, settings in enumerate(bodies.settings):
                for elapsed in settings.changes:
                    self._changes[elapsed].append((bodies, number))
        self._deforming = {row: each.deformation for row, each in enumerate(shot.bodies) if each.deformation}

    def solid_of(self, body: Id | None) -> "engine.Solid | None":
        return self.solids.get(-1 if body is None or (row := self.rows.row_of(body)) is None else row)

    def id_of(self, solid: "engine.Solid") -> Id:
        return self.rows.id_of(self._rows[solid])

    def rows_of(self, indices: np.ndarray) -> np.ndarray:
        """For the engine's indices."""
        rows = np.zeros(max(self.indices.max(initial=0), indices.max(initial=0)) + 2, np.int64)  # The last is ABSENT's.
        rows[self.indices] = np.arange(self.rows.count)
        found: np.ndarray = rows[indices]
        return found

    def add_next(self) -> int | None:
        """Returns its row, unless it is left out."""
        row = self.queue.popleft()
        bodies, index = self.rows.locate(row)
        try:
            solid = add_body(self.world, bodies, index, self._options(row, bodies, index))
        except ValueError as error:
            verdict = "has copies left out" if bodies.are_copies else "is left out"
            self._recording.note_fault(Fault(bodies.owner, cause_of(error), verdict))
            self._recording.left_out[row] = True
            return None
        self.solids[row], self.indices[row], self._rows[solid] = solid, solid.index, row
        self._recording.mass_offsets[row] = solid.mass_offset
        return row

    def is_usable(self, body: Id) -> bool:
        row = self.rows.row_of(body)
        return row in self.solids and not self._recording.left_out[row]

    def apply_keys(self, elapsed: int) -> Iterator[int]:
        """Before the frame that begins then. Yields the rows that it has changed."""
        for bodies, number in self._changes.get(elapsed, ()):
            settings, rows = bodies.settings[number], self.rows.of_owner[bodies.owner]
            changes, before = settings.changes[elapsed], self._keyed.get((bodies.owner, number), settings.options)
            self._keyed[bodies.owner, number] = before | ({"mass": None} if "density" in changes else {}) | changes
            own = (
                np.compress(bodies.column(list(range(len(bodies.settings))), -1) == number, rows)
                if len(rows) > 1
                else rows
            )
            try:
                for row in [int(row) for row in own if row in self.solids and not self._recording.left_out[row]]:
                    self.solids[row].configure(**changes)
                    yield row
            except ValueError as error:
                if all(fault.owner != bodies.owner for fault in self._recording.faults):
                    verdict = f"ignores its keys on frame {self._conditions.first_frame + elapsed}"
                    self._recording.note_fault(Fault(bodies.owner, cause_of(error), verdict))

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
        states: np.ndarray = self.states[rows]
        return states

    def _options(self, row: int, bodies: Bodies, index: int) -> dict[str, Any]:
        number = bodies.prototypes[bodies.prototype[index]].settings
        settings, time_at = bodies.settings[number], self._conditions.time_at
        position, rotation, velocity, spin = self.states[row].tolist()
        options = self._keyed.get((bodies.owner, number), settings.options) | {"position": position.tolist()}
        if bodies.emitter:
            options |= {"rotation": rotation.tolist(), "velocity": velocity.tolist(), "angular_velocity": spin.tolist()}
        else:
            options["rotation"] = self._rotations[row].tolist()
        if settings.is_timed:
            created = self.world.world_time if bodies.emitter else time_at(settings.first)
            options |= {"created": created, "lifetime": max(time_at(self._recording.gone[row]) - created, 0.0)}
        is_awaited = Id(bodies.owner) in self._awaited or bodies.id_of(index) in self._awaited
        return options | {"trigger": True} if is_awaited else options
