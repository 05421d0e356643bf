"""Settle: drop objects onto whatever is visible, in a world of their own, and keep where they come to rest."""

import concurrent.futures
import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ... import engine
from ...engine.geometry import frames
from .. import glue, solids, span, transforms
from ..inputs.meshes import Fitter
from ..units import Units
from . import posing, scenery
from .scenery import Piece

STRIDE = 1 / 15  # s between looks at what has come to rest, and at what it is coming to
PATIENCE = 30.0  # s that things get to come to rest, beyond the time of the longest fall
# Things are put down, not thrown: nothing bounces, and what is round stays on a slope of up to about 6°.
SURFACE = {"elastic": 0.0, "friction": 0.7, "rolling_friction": 0.1}
GROUND = {"motion": "STATIC", "elastic": 0.0, "friction": 1.0, "rolling_friction": 0.0}
EARTH = (0.0, 0.0, -9.81)


class Outcome(NamedTuple):
    settled: int
    troubles: dict[str, list[str]]  # the names of objects, by what is wrong with them


class Drop:
    """Holds the objects only while an operator blocks all edits."""

    def __init__(self, scene: Scene, selected: list[Object], convex: bool) -> None:
        self._scene, self._convex, self._fitter = scene, convex, Fitter()
        self._movers = {solids.whole_of(obj) or obj for obj in selected}
        self._troubles: dict[str, dict[str, None]] = defaultdict(dict)
        gravity = scene.gravity[:] if any(scene.gravity[:]) else EARTH
        self._up, self._pull = -frames.unit(np.array(gravity)), math.hypot(*gravity)
        self._world = engine.World(gravity, threads=scene.bsde.threads, unit=Units.of(scene).length)
        self._bodies: dict[Object, engine.Solid] = {}
        self._starts: dict[Object, np.ndarray] = {}
        self._reaches: dict[Object, float] = {}

    def steps(self, depsgraph: Depsgraph, viewport: Any) -> Generator[float, None, Outcome]:
        """Yields its progress. Nothing in the file changes before the last step."""
        pieces, still = scenery.visible_pieces(depsgraph, viewport), []
        groups: dict[Object | None, list[Piece]] = defaultdict(list)
        for obj in sorted(pieces, key=lambda obj: obj.session_uid):
            mover = next((each for each in (obj, *transforms.ancestors(obj)) if each in self._movers), None)
            groups[mover] += pieces[obj]
        matrices = {obj: np.array(obj.evaluated_get(depsgraph).matrix_world, np.float64) for obj in groups if obj}
        for mover, own in groups.items():
            if not (mover and self._add_mover(mover, matrices[mover], own)):
                still += [piece for piece in own if scenery.is_obstacle(piece.owner)]
            yield 0.0
        yield from self._cut()
        self._glue()
        yield from self._fall(scenery.Obstacles(still, self._up))
        targets = {obj: self._matrix(obj) for obj in self._bodies}
        for obj in self._keep(targets):
            del targets[obj]
            self._troubles["Held in place by a constraint, a driver or keys"][obj.name] = None
        return Outcome(len(targets), {cause: list(names) for cause, names in self._troubles.items()})

    def _add(self, pieces: list[Piece], pose: np.ndarray, settings: dict[str, Any]) -> tuple["engine.Solid", float]:
        """The solid, and how far it reaches."""
        fitted = self._fitter.fit([each.as_part(pose) for each in pieces], pose[:3, :3], settings is not GROUND, False)
        place: Any = {"position": pose[:3, 3], "rotation": frames.to_quaternions(pose[:3, :3])}
        shapes, mass = fitted.fit
        return self._world.add(shapes, mass_properties=mass, **place | settings), fitted.reach

    def _add_obstacle(self, piece: Piece) -> None:
        # Its surface, so that things land inside a closed room. That is also exactly what is seen.
        exact = piece if piece.solid_type == "PLANE" else piece._replace(solid_type="MESH")
        try:
            self._add([exact], frames.rigid_part(piece.matrix), GROUND)
        except ValueError as error:
            self._troubles[f"Holds nothing up, because {error}"][piece.owner.name] = None

    def _add_mover(self, obj: Object, matrix: np.ndarray, pieces: list[Piece]) -> bool:
        locks = posing.locks_of(obj)
        settings: dict[str, Any] = SURFACE | {"nospin": all(locks[3:])}
        if solids.is_solid(obj):
            settings |= {"density": obj.bsde.density, "mass": obj.bsde.mass or None}
            settings["nospin"] |= obj.bsde.nospin or obj.bsde.solid_type == "AABB"
        kinds = dict.fromkeys(("AUTO", "MESH", "PLANE"), "HULL") if self._convex else {"PLANE": "AUTO"}
        pieces = [piece._replace(solid_type=kinds.get(piece.solid_type, piece.solid_type)) for piece in pieces]
        try:
            if obj.library or all(locks[:3]):
                raise ValueError("it is linked from another file" if obj.library else "its location is locked")
            if solids.is_baked(obj):
                raise ValueError("it is baked")
            self._bodies[obj], self._reaches[obj] = self._add(pieces, frames.rigid_part(matrix), settings)
        except ValueError as error:
            self._troubles[f"Not moved, because {error}"][obj.name] = None
        self._starts[obj] = matrix
        return obj in self._bodies

    def _cut(self) -> Iterator[float]:
        cuts = {
            body: [shape.start_cutting() for shape in body.shapes if isinstance(shape, engine.TriangleMesh)]
            for body in self._bodies.values()
        }
        pending = {cut for own in cuts.values() for cut in own}
        while pending := concurrent.futures.wait(pending, timeout=0.05).not_done:
            yield 0.0
        for body, own in cuts.items():
            if any(cut.exception() for cut in own):  # Its hull will do for putting it down.
                body.configure(shapes=[shape.hull for shape in body.shapes], mass_properties=body.mass_properties)

    def _glue(self) -> None:
        """A glued structure is put down whole."""
        for holder, pieces in glue.members(self._bodies).items():
            if self._scene in holder.users_scene and len(pieces) > 1:
                self._world.add_glue([self._bodies[piece] for piece in pieces], math.inf, holder.bsde_glue.gap or None)

    def _fall(self, obstacles: scenery.Obstacles) -> Iterator[float]:
        count = len(self._bodies)
        top = max((float(self._starts[obj][:3, 3] @ self._up) for obj in self._bodies), default=0.0)
        deadline = math.sqrt(2 * max(top - obstacles.floor, 0.0) / self._pull) + PATIENCE
        while objects := list(self._bodies):
            states = self._world.states([body.index for body in self._bodies.values()])
            reaches = np.array([self._reaches[obj] for obj in objects])
            is_lost = states.position @ self._up + reaches < obstacles.floor
            is_lost |= [body in self._world.stopped for body in self._bodies.values()]
            for row in np.flatnonzero(is_lost).tolist():
                self._world.remove(self._bodies.pop(objects[row]))
                self._troubles["Not moved, because there is nothing to land on"][objects[row].name] = None
            awake = np.flatnonzero(states.awake & ~is_lost).tolist()
            if self._world.world_time > deadline and awake:
                self._troubles["Still moving when time ran out"] = {objects[row].name: None for row in awake}
            if self._world.world_time > deadline or not (awake or is_lost.any()):
                return
            # A hit can send a light thing off at twice the speed of the fastest.
            speed = frames.length(states.velocity) + frames.length(states.angular_velocity) * reaches
            travel = 2 * (speed.max() + self._pull * STRIDE) * STRIDE
            for piece in obstacles.take_near(states.position, 1.1 * reaches + travel):
                self._add_obstacle(piece)
                yield 1 - len(awake) / count
            self._world.step(STRIDE)
            yield 1 - len(awake) / count

    def _matrix(self, obj: Object) -> Matrix:
        body, start = self._bodies[obj], self._starts[obj]
        pose = frames.to_matrices(body.matrix, np.array(body.position))
        return Matrix((pose @ frames.rigid_inverse(frames.rigid_part(start)) @ start).tolist())

    def _keep(self, targets: dict[Object, Matrix]) -> list[Object]:
        """A simulated solid starts where it has landed. What stays behind must not go along with its parent."""
        scene = self._scene
        riders = (obj for obj in self._starts if any(above in targets for above in transforms.ancestors(obj)))
        wanted = {obj: Matrix(self._starts[obj].tolist()) for obj in riders} | targets
        simulated = {obj: matrix for obj, matrix in wanted.items() if solids.is_simulated(obj)}
        if scene.frame_current == span.first(scene) or all(map(transforms.is_plain, simulated)):
            held = posing.place(scene, wanted, scene.frame_current)
        else:
            others = {obj: matrix for obj, matrix in wanted.items() if obj not in simulated}
            held = posing.place(scene, others, scene.frame_current) + posing.place(scene, simulated, span.first(scene))
        return [obj for obj in held if obj in targets]
