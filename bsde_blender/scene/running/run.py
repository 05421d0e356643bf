"""A shot as a world of the engine, stepped a frame at a time, and what happens in it besides motion."""

import concurrent.futures
import copy
import math
import time
import traceback
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ..problem import Problem
from ..shot import Glue, Joint, Shot, Solid
from ..steps import STRIDE, Steps, finish
from .director import Director
from .forces import Forces


class Happening(NamedTuple):
    kind: str  # BEGIN or END of a touch, or BREAK
    frame: float
    uids: tuple[int, int]  # the trigger and what touches it, or the joint and its first solid
    point: tuple[float, ...]
    impulse: float  # N s
    labels: tuple[str, str] = ("", "")  # the names of those of the two that are not objects themselves


class Run:
    def __init__(self, shot: Shot) -> None:
        finish(self._build(shot))

    @classmethod
    def in_steps(cls, shot: Shot) -> Steps["Run"]:
        run = cls.__new__(cls)
        yield from run._build(shot)
        return run

    def _build(self, shot: Shot) -> Steps[None]:
        self._conditions = conditions = shot.conditions
        self.world = engine.World(
            max_step=conditions.max_step,
            max_frame=conditions.max_frame,
            unit=conditions.units.length,
        )
        self.bodies: dict[int, engine.Solid] = {}  # by uid
        self.happenings: list[Happening] = []
        self.problems: list[Problem] = []  # what the engine refused or stopped
        self.failure: Problem | None = None  # why the whole world has stopped
        self._adopted: dict[engine.Solid, int] = {}  # the uid of the object that answers for each
        yield from self._add_solids(shot.solids)
        self.joints: dict[int, engine.Joint] = {}  # by uid
        self._broken: set[int] = set()  # the uids of joints
        for joint in shot.joints:
            self._add_joint(joint)
        self.first_bonds: dict[int, Any] = {}  # of each glue, before anything has moved
        self._glues: dict[int, engine.Glue] = {}
        self._is_glued = False
        self._plan(shot)
        self._scripted = [body for body, solid in self._solids.items() if "data" in solid.options]
        self.cuts = {cut for solid in self._solids.values() for cut in _cuts_of(solid)}
        self._unchecked = list(self.cuts)
        self._uncut: set[engine.Solid] = set()
        self._director = Director(self.world, self._solids)
        self._director.give_cues(0)
        self._forces = Forces(self.world, shot, self.bodies, self.problems)

    def follow(self, shot: Shot) -> None:
        """Go on with a shot that agrees with the present one on the frames so far."""
        self._plan(shot)
        self._director.follow(self._solids)
        self._forces.follow(shot)

    def _plan(self, shot: Shot) -> None:
        self._shot, self._conditions = shot, shot.conditions
        self._solids = {self.bodies[solid.uid]: solid for solid in shot.solids if solid.uid in self.bodies}
        joints = {self.joints[joint.uid]: joint for joint in shot.joints if joint.uid in self.joints}
        self._deforming = {body: solid.deformation for body, solid in self._solids.items() if solid.deformation}
        self._breakable = {
            added: joint
            for added, joint in joints.items()
            if any("break_force" in options for options in (joint.options, *joint.changes.values()))
        }
        self._changes: dict[int, list[tuple[Any, Solid | Joint | Glue]]] = defaultdict(list)  # by frame
        glues = {self._glues[glue.uid]: glue for glue in shot.glues if glue.uid in self._glues}
        sources: dict[Any, Solid | Joint | Glue] = {**self._solids, **joints, **glues}
        for item, source in sources.items():
            self._schedule(item, source)

    def adopt(self, uid: int, bodies: Iterable["engine.Solid"]) -> None:
        """Let an object answer for solids that were added to `world` on its behalf. Each goes by its own name."""
        self._adopted |= dict.fromkeys(bodies, uid)

    def uid_of(self, body: "engine.Solid") -> int:
        return self._adopted[body] if body in self._adopted else self._solids[body].uid

    def finish_cutting(self, deadline: float) -> bool:
        """Whether every concave mesh has its pieces, after waiting for them until `deadline`."""
        patience = None if deadline == math.inf else max(deadline - time.perf_counter(), 0)
        if concurrent.futures.wait(self._unchecked, patience).not_done:
            return False
        failed = {cut: cut.exception() for cut in self._unchecked if cut.exception()}
        self._unchecked = []
        for body, solid in self._solids.items() if failed else ():
            if errors := [failed[cut] for cut in _cuts_of(solid) if cut in failed]:
                body.configure(physical=False, collides=False)
                self._uncut.add(body)
                self._report(body, f"{errors[0]}; give it another Shape", "is left out")
        return True

    def glues(self) -> dict[int, "engine.Glue"]:
        """By uid. Finding the bonds takes time and convex pieces, so it is left until they are wanted."""
        unglued, self._is_glued = [] if self._is_glued else self._shot.glues, True
        for glue in unglued:
            bodies = [self.bodies[uid] for uid in glue.solids if uid in self.bodies]
            try:
                added = self.world.add_glue([body for body in bodies if body not in self._uncut], **glue.options)
            except ValueError as error:
                self.problems.append(Problem(glue.uid, glue.name, str(error)))
            else:
                self._glues[glue.uid], self.first_bonds[glue.uid] = added, added.bonds()
                self._schedule(added, glue)
        return self._glues

    def step_to(self, frame: int) -> None:
        """Simulate the frame that ends `frame` frames after the first."""
        if self.failure:
            return
        stopped, when = len(self.world.stopped), f"on frame {self._conditions.first_frame + frame}"
        verdict = f"stopped the simulation {when}"
        try:
            self._step(frame - 1)
        except engine.CallbackError as error:
            self.failure = self._report(error.solid, _describe(error), verdict)
        except engine.CrowdingError as error:
            cause = "too many solids lie inside each other around it; move them apart, or delete the copies"
            self.failure = self._report(error.solid or self.world.solids[0], cause, verdict)
        except ValueError as error:
            self.failure = Problem(0, "BSDE World", str(error), verdict)
            self.problems.append(self.failure)
        for body in self.world.stopped[stopped:]:
            self._report(body, f"it blew up {when}", "is left out")
        self._collect()

    def vanished(self) -> frozenset[int]:
        return frozenset(self._solids[body].uid for body in self._scripted if not body.visible)

    def strained(self) -> list[int]:
        return list(dict.fromkeys(map(self.uid_of, self.world.strained)))

    def _step(self, elapsed: int) -> None:
        conditions, duration = self._conditions, float(self._conditions.duration(elapsed))
        self.world.gravity = conditions.gravity[min(elapsed, len(conditions.gravity) - 1)]
        # The engine saves up frames shorter than its least step, which would make extreme slow motion stutter.
        self.world.min_step = min(conditions.min_step, duration)
        self.glues()
        self._apply_keys(elapsed)
        for body, deformation in self._deforming.items():
            if 0 < elapsed == deformation.onset:
                body.shapes = engine.DeformingMesh(deformation.vertices(elapsed), deformation.triangles)
        self._director.drive(elapsed, duration)
        for body, deformation in self._deforming.items():
            if deformation.moves(elapsed):
                self.world.deform(body, deformation.vertices(elapsed + 1), duration)
        self._forces.apply(elapsed, duration)
        self.world.step(duration)
        self._director.give_cues(elapsed + 1)

    def _add_solids(self, solids: list[Solid]) -> Steps[None]:
        starts = np.array([solid.track[0] for solid in solids]).reshape(-1, 4, 4)
        for solid, start, rotation in zip(solids, starts, frames.to_quaternions(starts[:, :3, :3]), strict=True):
            if not len(self.bodies) % STRIDE:
                yield len(self.bodies) / len(solids)
            own = {"data": copy.deepcopy(solid.options["data"])} if "data" in solid.options else {}
            try:
                _cuts_of(solid)
                self.bodies[solid.uid] = self.world.add(
                    _shapes_of(solid),
                    name=solid.name,
                    position=start[:3, 3].tolist(),
                    rotation=rotation.tolist(),
                    motion=engine.Motion[solid.motion],
                    mass_properties=solid.fit.mass_properties,
                    **solid.options | own,
                )
            except ValueError as error:
                cause = str(error).replace(f"solid {solid.name!r}: ", "its ", 1)
                self.problems.append(Problem(solid.uid, solid.name, cause))

    def _add_joint(self, joint: Joint) -> None:
        ends = [self.bodies.get(uid) for uid in joint.solids if uid is not None]
        try:
            if None in ends:
                raise ValueError("solid is left out")
            added = self.world.add_joint(joint.type, *ends, **joint.options)
        except ValueError as error:
            self.problems.append(Problem(joint.uid, joint.name, "its " + str(error).removeprefix("joint: ")))
        else:
            self.joints[joint.uid] = added

    def _schedule(self, item: Any, source: Solid | Joint | Glue) -> None:
        for elapsed in source.changes:
            self._changes[elapsed].append((item, source))

    def _apply_keys(self, elapsed: int) -> None:
        for item, source in self._changes.pop(elapsed, ()):
            try:
                if isinstance(source, Glue):
                    item.strength = source.changes[elapsed]["strength"]
                elif item not in self._uncut:
                    item.configure(**source.changes[elapsed])
                    self._director.note_settings(item)
            except ValueError as error:
                if all(problem.uid != source.uid for problem in self.problems):
                    verdict = f"ignores its keys on frame {self._conditions.first_frame + elapsed}"
                    cause = "its " + str(error).removeprefix(f"{item}: ")
                    self.problems.append(Problem(source.uid, source.name, cause, verdict))

    def _report(self, body: "engine.Solid", cause: str, verdict: str) -> Problem:
        self.problems.append(Problem(self.uid_of(body), body.name, cause, verdict))
        return self.problems[-1]

    def _label(self, body: "engine.Solid") -> str:
        return body.name if body in self._adopted else ""

    def _collect(self) -> None:
        conditions, found = self._conditions, []
        for begins, moment, trigger, other, point, impulse in self.world.events:
            uids, kind = (self.uid_of(trigger), self.uid_of(other)), "BEGIN" if begins else "END"
            labels, blow = (self._label(trigger), self._label(other)), impulse * conditions.units.force
            found.append(Happening(kind, conditions.frame_of(moment), uids, point[:], blow, labels))
        self.world.events.clear()
        for broken, joint in self._breakable.items():
            if broken.break_time is None or joint.uid in self._broken:
                continue
            self._broken.add(joint.uid)
            frame = conditions.frame_of(broken.break_time)
            found.append(Happening("BREAK", frame, (joint.uid, joint.solids[0]), broken.anchor_b[:], 0.0))
        self.happenings += sorted(found, key=lambda happening: happening.frame)


def _shapes_of(solid: Solid) -> Any:
    deformation = solid.deformation
    if deformation is None or deformation.onset:
        return solid.fit.shapes
    return engine.DeformingMesh(deformation.vertices(0), deformation.triangles)


def _cuts_of(solid: Solid) -> list[concurrent.futures.Future]:
    """Starts those that have not been started."""
    shapes = solid.fit.shapes if solid.motion == "DYNAMIC" else ()
    return [shape.start_cutting() for shape in shapes if isinstance(shape, engine.TriangleMesh)]


def _describe(error: "engine.CallbackError") -> str:
    cause = error.__cause__
    place = traceback.extract_tb(cause.__traceback__)[:2][-1]  # The first is the engine's call.
    return f"its behaviour raised {cause!r} at line {place.lineno} of {Path(place.filename).name}"
