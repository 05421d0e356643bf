"""A shot's joints and glue in a world of the engine, and their breaking."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .. import engine
from ..shot.values import Shot
from .population import Population, cause_of
from .recording import BOND, Event, Fault, Recording


class Links:
    """Each joint and glue goes by its place in the shot."""

    def __init__(self, population: Population, shot: Shot, recording: Recording) -> None:
        self._population, self._recording = population, recording
        self._joints: dict[int, engine.Joint] = {}
        self._unadded = list(range(len(shot.joints)))
        self._broken: set[int] = set()
        self.glues: dict[int, engine.Glue] = {}
        self.follow(shot)

    def follow(self, shot: Shot) -> None:
        """Take the keys of the frames to come from this."""
        self._shot = shot
        self._keyed_joints: dict[int, list[int]] = defaultdict(list)  # by frame
        self._breakable = []
        for number, joint in enumerate(shot.joints):
            for elapsed in joint.changes:
                self._keyed_joints[elapsed].append(number)
            if any("break_force" in options for options in (joint.options, *joint.changes.values())):
                self._breakable.append(number)

    def add_joints(self, rows: int) -> None:
        """Those whose bodies are all among so many rows, which have been added."""
        unadded, self._unadded = self._unadded, []
        for number in unadded:
            joint = self._shot.joints[number]
            ids = [body for body in joint.bodies if body]
            if any((self._population.rows.row_of(body) or 0) >= rows for body in ids):
                self._unadded.append(number)
                continue
            ends = [solid for body in ids if (solid := self._population.solid_of(body))]
            try:
                if len(ends) < len(ids):
                    raise ValueError("its solid is left out")
                self._joints[number] = self._population.world.add_joint(joint.type, *ends, **joint.options)
            except ValueError as error:
                self._recording.note_fault(Fault(joint.id.owner, cause_of(error)))

    def add_glues(self) -> None:
        """Once all bodies are there."""
        population, found = self._population, defaultdict(list)
        for number, glue in enumerate(self._shot.glues):
            solids = [
                solid for body in glue.bodies if population.is_usable(body) and (solid := population.solid_of(body))
            ]
            try:
                self.glues[number] = population.world.add_glue(solids, **glue.options)
            except ValueError as error:
                self._recording.note_fault(Fault(glue.owner, str(error)))
            else:
                found[glue.owner].append(self.glues[number].bonds())
        for owner, each in found.items():
            a, b, *columns = (np.concatenate(column) for column in zip(*each, strict=True))
            bonds = self._recording.bonds[owner] = np.empty(len(a), BOND)
            for name, column in zip(
                BOND.names or (), (population.rows_of(np.column_stack([a, b])), *columns), strict=True
            ):
                bonds[name] = column

    def apply_keys(self, elapsed: int) -> None:
        """Before the frame that begins then."""
        for number in [number for number in self._keyed_joints.get(elapsed, ()) if number in self._joints]:
            joint = self._shot.joints[number]
            try:
                self._joints[number].configure(**joint.changes[elapsed])
            except ValueError as error:
                self._ignore_keys(joint.id.owner, elapsed, error)
        for number, added in self.glues.items():
            glue = self._shot.glues[number]
            try:
                if elapsed in glue.changes:
                    added.strength = glue.changes[elapsed]["strength"]
            except ValueError as error:
                self._ignore_keys(glue.owner, elapsed, error)

    def sags(self) -> dict[str, tuple[float, ...]]:
        """A joint that is instanced speaks through its first copy."""
        sprung = ((number, joint) for number, joint in reversed(self._joints.items()) if joint.has_spring)
        return {self._shot.joints[number].id.owner: joint.sags for number, joint in sprung}

    def new_breaks(self) -> Iterator[Event]:
        for number in self._breakable:
            added, joint = self._joints.get(number), self._shot.joints[number]
            if added and added.break_time is not None and number not in self._broken:
                self._broken.add(number)
                frame = self._shot.conditions.frame_of(added.break_time)
                yield Event("BREAK", frame, (joint.id, joint.bodies[0]), added.anchor_b[:], 0.0)

    def record_bonds(self) -> None:
        conditions, times = self._shot.conditions, defaultdict(list)
        for number, added in self.glues.items():
            times[self._shot.glues[number].owner].append(added.break_times)
        for owner, each in times.items():
            known, seconds = self._recording.bonds[owner]["break_time"], np.concatenate(each)
            for bond in np.flatnonzero((seconds < math.inf) & (known == math.inf)).tolist():
                # Rounded, so that the end of a frame's last step is exactly that frame.
                known[bond] = round(conditions.frame_of(seconds[bond]) - conditions.first_frame, 9)

    def _ignore_keys(self, owner: str, elapsed: int, error: ValueError) -> None:
        if all(fault.owner != owner for fault in self._recording.faults):
            verdict = f"ignores its keys on frame {self._shot.conditions.first_frame + elapsed}"
            self._recording.note_fault(Fault(owner, cause_of(error), verdict))
