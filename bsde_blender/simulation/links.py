"""A shot's joints and glue in a world of the engine, and their breaking."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from .. import engine
from ..shot.ids import Id
from ..shot.joint_types import GEARED
from ..shot.values import Gluing, Joint, Shot
from .drivers import drive
from .frame import BOND, BREAK, Event, Fault
from .population import Population, cause_of

Joints = dict[Id, "engine.Joint"]
Glues = dict[Id, "engine.Glue"]  # The part counts the glues of one owner.


class Links:
    def __init__(self, population: Population, shot: Shot, joints: Joints, glues: Glues) -> None:
        """With those that the world has already."""
        self._population, self._shot, self.joints = population, shot, joints
        self._keyed_joints: dict[int, list[Joint]] = defaultdict(list)  # by frame
        self._breakable: list[Joint] = []
        for joint in shot.joints:
            for elapsed in joint.changes:
                self._keyed_joints[elapsed].append(joint)
            is_whole = joint.id not in joints or joints[joint.id].break_time is None
            if is_whole and any("break_force" in options for options in (joint.options, *joint.changes.values())):
                self._breakable.append(joint)
        self._posed = [(joint, list(joint.poses)) for joint in shot.joints if joint.poses]
        self._vehicles: dict[str, list[Joint]] = defaultdict(list)
        for joint in [joint for joint in shot.joints if joint.wheel]:
            self._vehicles[joint.id.owner].append(joint)
        counts: Counter[str] = Counter()
        self._gluings: dict[Id, Gluing] = {}
        for glue in shot.glues:
            self._gluings[Id(glue.owner, counts[glue.owner])] = glue
            counts[glue.owner] += 1
        self.glues = {own: glues[own] for own in self._gluings if own in glues}
        self._are_broken = {owner: times < math.inf for owner, times in self._break_times().items()}

    def add_joints(self) -> None:
        population = self._population
        for joint in sorted(self._shot.joints, key=lambda joint: joint.type in GEARED):  # after their axles
            ids = [body for body in joint.bodies if body]
            ends = [solid for body in ids if (solid := population.solid_of(body))]
            try:
                if len(ends) < len(ids):
                    raise ValueError("its solid is left out")
                self.joints[joint.id] = population.world.add_joint(joint.type, *ends, **joint.options)
            except ValueError as error:
                population.faults.append(Fault(joint.id.owner, cause_of(error)))

    def add_glues(self) -> dict[str, np.ndarray]:
        """Returns the bonds, by owner."""
        population, found = self._population, defaultdict(list)
        for own, glue in self._gluings.items():
            try:
                solids = list(filter(None, map(population.solid_of, glue.bodies)))
                if glue.faces and not all(
                    population.solid_of(x) for x in glue.bodies if x.owner == glue.bodies[0].owner
                ):
                    raise ValueError("some of its shards are left out")
                self.glues[own] = population.world.add_glue(solids, faces=glue.faces, **glue.options)
            except ValueError as error:
                population.faults.append(Fault(glue.owner, str(error)))
            else:
                a, b, *columns = self.glues[own].bonds()
                bonds = np.empty(len(a), BOND)
                ends = population.rows_of(np.column_stack([a, b]))
                for name, column in zip(BOND.names or (), (ends, *columns, self.glues[own].tear_times), strict=True):
                    bonds[name] = column
                found[glue.owner].append(bonds)
        self._are_broken = {owner: times < math.inf for owner, times in self._break_times().items()}
        return {owner: np.concatenate(each) for owner, each in found.items()}

    def apply_keys(self, elapsed: int) -> None:
        """Before the frame that begins then."""
        for joint in [joint for joint in self._keyed_joints.get(elapsed, ()) if joint.id in self.joints]:
            try:
                self.joints[joint.id].configure(**joint.changes[elapsed])
            except ValueError as error:
                self._population.refuse_keys(joint.id.owner, elapsed, error)
        self._take_poses(elapsed)
        for wheels in self._vehicles.values():
            drive([(x.wheel, self.joints[x.id]) for x in wheels if x.wheel and x.id in self.joints], elapsed)
        for own, added in self.glues.items():
            try:
                if change := self._gluings[own].changes.get(elapsed):
                    added.strength = change["strength"]
            except ValueError as error:
                self._population.refuse_keys(own.owner, elapsed, error)

    def _take_poses(self, elapsed: int) -> None:
        for joint, begins in self._posed:
            added, place = self.joints.get(joint.id), bisect_right(begins, elapsed)
            if added and place and (added.muscle_stiffness or added.solid_a.motion != engine.Motion.DYNAMIC):
                if own := {name: x for name, x in joint.poses[begins[place - 1]].items() if getattr(added, name) != x}:
                    added.configure(**own)

    def sags(self) -> dict[str, tuple[float, ...]]:
        """A joint that is instanced speaks through its first copy."""
        return {own.owner: joint.sags for own, joint in reversed(self.joints.items()) if joint.has_spring}

    def new_broken_joints(self) -> Iterator[Event]:
        whole = []
        for joint in self._breakable:
            if (added := self.joints.get(joint.id)) and added.break_time is not None:
                frame = self._shot.conditions.frame_of(added.break_time)
                yield Event("BREAK", frame, (joint.id, joint.bodies[0]), added.anchor_b[:], 0.0)
            else:
                whole.append(joint)
        self._breakable = whole

    def new_broken_bonds(self) -> dict[str, np.ndarray]:
        conditions, found = self._shot.conditions, {}
        for owner, seconds in self._break_times().items():
            is_new = (seconds < math.inf) & ~self._are_broken[owner]
            if is_new.any():
                # Rounded, so that the end of a frame's last step is exactly that frame.
                frames = [round(conditions.frame_of(each) - conditions.first_frame, 9) for each in seconds[is_new]]
                found[owner] = np.array(list(zip(*np.nonzero(is_new), frames, strict=True)), BREAK)
                self._are_broken[owner] |= is_new
        return found

    def _break_times(self) -> dict[str, np.ndarray]:
        times = defaultdict(list)
        for own, added in self.glues.items():
            times[own.owner].append(np.column_stack([added.break_times, added.tear_times]))
        return {owner: np.concatenate(each) for owner, each in times.items()}
