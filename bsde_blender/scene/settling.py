"""Settle: drop objects onto whatever is visible, in a world of their own, and keep where they come to rest."""

import concurrent.futures
import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from .. import engine
from ..engine.geometry import frames
from . import parts, posing, solids, transforms
from .meshes import Fitted, Fitter, Mesh, Part, stretches

STEP = 1 / 60  # s
PATIENCE = 30.0  # s that things get to come to rest, beyond the time of the longest fall
# Things are put down, not thrown: nothing bounces, and what is round stays on a slope of up to about 6°.
SURFACE = {"elastic": 0.0, "friction": 0.7, "rolling_friction": 0.1}
GROUND = {"elastic": 0.0, "friction": 1.0, "rolling_friction": 0.0}
EARTH = (0.0, 0.0, -9.81)
LOOK_EVERY = 10  # steps


class Piece(NamedTuple):
    """A mesh where the viewport shows it."""

    mesh: Mesh
    matrix: np.ndarray
    solid_type: str

    def as_part(self, pose: np.ndarray) -> Part:
        matrix = frames.rigid_inverse(pose) @ self.matrix
        turn = frames.axes_of(matrix)
        return Part(self.mesh, stretches(turn, matrix), self.solid_type, tuple(matrix[:3, 3].tolist()), turn)

    def corners(self) -> np.ndarray:
        """Of its bounding box, in the world."""
        low, high = self.mesh.vertices.min(axis=0), self.mesh.vertices.max(axis=0)
        box = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low)
        return box @ self.matrix[:3, :3].T + self.matrix[:3, 3]


class Outcome(NamedTuple):
    settled: int
    troubles: dict[str, list[str]]  # the names of objects, by what is wrong with them


class Drop:
    """Holds the objects only while an operator blocks all edits."""

    def __init__(self, scene: Scene, depsgraph: Depsgraph, selected: list[Object]) -> None:
        self._scene, self._fitter = scene, Fitter()
        self.troubles: dict[str, list[str]] = defaultdict(list)
        gravity = scene.gravity[:] if any(scene.gravity[:]) else EARTH
        self._down, self._pull = frames.unit(np.array(gravity)), math.hypot(*gravity)
        self._world = engine.World(gravity, threads=scene.bsde.threads)
        self._bodies: dict[Object, engine.Solid] = {}
        self._starts: dict[Object, np.ndarray] = {}
        self._floor, self._top = math.inf, -math.inf  # heights of the lowest obstacle and the highest mover
        self._reaches: dict[Object, float] = {}
        movers = {solids.whole_of(obj) or obj for obj in selected}
        pieces = _visible_pieces(depsgraph)
        groups: dict[Object, list[Piece]] = defaultdict(list)
        for obj in sorted(pieces, key=lambda obj: obj.session_uid):
            if mover := next((each for each in (obj, *transforms.ancestors(obj)) if each in movers), None):
                groups[mover] += pieces[obj]
            else:
                self._add_obstacle(obj, pieces[obj])
        for obj, own in groups.items():
            self._add_mover(obj, np.array(obj.evaluated_get(depsgraph).matrix_world, np.float64), own)

    def steps(self) -> Generator[float, None, Outcome]:
        """Yields its progress. Nothing in the file changes before the last step."""
        yield from self._cut()
        count = len(self._bodies)
        fall = math.sqrt(2 * max(self._top - self._floor, 0.0) / self._pull)
        awake = list(self._bodies)
        for step in range(math.ceil((fall + PATIENCE) / STEP)):
            if not awake:
                break
            self._world.step(STEP)
            if step % LOOK_EVERY == 0:
                awake = self._still_moving()
            yield 1 - len(awake) / count
        self.troubles["Still moving when time ran out"] += [obj.name for obj in awake]
        targets = {obj: self._matrix(obj) for obj in self._bodies}
        held = self._keep(targets)
        self.troubles["Held in place by a constraint, a driver or keys"] += [obj.name for obj in held]
        return Outcome(len(targets) - len(held), {cause: names for cause, names in self.troubles.items() if names})

    def _fit(self, pieces: list[Piece], pose: np.ndarray, dynamic: bool) -> Fitted:
        return self._fitter.fit([piece.as_part(pose) for piece in pieces], pose[:3, :3], dynamic, False)

    def _add(self, fitted: Fitted, pose: np.ndarray, **settings: object) -> "engine.Solid":
        rotation = frames.to_quaternions(pose[:3, :3])
        return self._world.add(fitted.fit.shapes, position=pose[:3, 3], rotation=rotation, name="", **settings)

    def _add_obstacle(self, obj: Object, pieces: list[Piece]) -> None:
        if solids.is_solid(obj) and (obj.bsde.fluid or obj.bsde.nonsolid or not obj.bsde.collides):
            return
        for piece in pieces:
            # Its surface, so that things land inside a closed room. That is also exactly what is seen.
            piece = piece if piece.solid_type == "PLANE" else piece._replace(solid_type="MESH")
            pose = frames.rigid_part(piece.matrix)
            try:
                own = Part(piece.mesh, stretches(pose[:3, :3], piece.matrix), piece.solid_type)
                self._add(self._fitter.fit([own], pose[:3, :3], False, False), pose, motion="STATIC", **GROUND)
            except ValueError as error:
                self.troubles[f"Holds nothing up, because {error}"].append(obj.name)
            else:
                self._floor = min(self._floor, float((piece.corners() @ -self._down).min()))

    def _add_mover(self, obj: Object, matrix: np.ndarray, pieces: list[Piece]) -> None:
        pose, settings = frames.rigid_part(matrix), dict(SURFACE)
        if solids.is_solid(obj):
            settings |= {"density": obj.bsde.density, "mass": obj.bsde.mass or None, "nospin": obj.bsde.nospin}
        pieces = [piece._replace(solid_type="AUTO") if piece.solid_type == "PLANE" else piece for piece in pieces]
        try:
            if obj.library or all(posing.locks_of(obj)[:3]):
                raise ValueError("it is linked from another file" if obj.library else "its location is locked")
            if solids.is_baked(obj):
                raise ValueError("it is baked")
            if len(pieces) == 1 and np.array_equal(pieces[0].matrix, matrix):  # Copies then share their shape.
                own = Part(pieces[0].mesh, stretches(pose[:3, :3], matrix), pieces[0].solid_type)
                fitted = self._fitter.fit([own], pose[:3, :3], True, False)
            else:
                fitted = self._fit(pieces, pose, dynamic=True)
            settings["nospin"] = settings.get("nospin") or all(posing.locks_of(obj)[3:])
            body = self._add(fitted, pose, mass_properties=fitted.fit.mass_properties, **settings)
        except ValueError as error:
            self.troubles[f"Not moved, because {error}"].append(obj.name)
            self._add_obstacle(obj, pieces)
        else:
            self._bodies[obj], self._starts[obj], self._reaches[obj] = body, matrix, fitted.reach
            self._top = max(self._top, float(pose[:3, 3] @ -self._down) + fitted.reach)

    def _cut(self) -> Iterator[float]:
        cuts = {
            obj: [shape.start_cutting() for shape in body.shapes if isinstance(shape, engine.TriangleMesh)]
            for obj, body in self._bodies.items()
        }
        pending = {cut for own in cuts.values() for cut in own}
        while pending := concurrent.futures.wait(pending, timeout=0.05).not_done:
            yield 0.0
        for obj, own in cuts.items():
            if any(cut.exception() for cut in own):  # Its hull will do for putting it down.
                body = self._bodies[obj]
                body.configure(shapes=[shape.hull for shape in body.shapes], mass_properties=body.mass_properties)

    def _still_moving(self) -> list[Object]:
        """Takes out what has fallen past every obstacle."""
        objects = list(self._bodies)
        states = self._world.states([body.index for body in self._bodies.values()])
        tops = states.position @ -self._down + [self._reaches[obj] for obj in objects]
        for obj, top in zip(objects, tops.tolist(), strict=True):
            if top < self._floor or self._bodies[obj] in self._world.stopped:
                self._world.remove(self._bodies.pop(obj))
                self.troubles["Not moved, because there is nothing to land on"].append(obj.name)
        return [obj for obj, awake in zip(objects, states.awake, strict=True) if awake and obj in self._bodies]

    def _matrix(self, obj: Object) -> Matrix:
        body, start = self._bodies[obj], self._starts[obj]
        pose = frames.to_matrices(body.matrix, np.array(body.position))
        return Matrix((pose @ frames.rigid_inverse(frames.rigid_part(start)) @ start).tolist())

    def _keep(self, targets: dict[Object, Matrix]) -> list[Object]:
        """A simulated solid starts where it has landed. What stays behind must not go along with its parent."""
        scene = self._scene
        stay = {obj: Matrix(start.tolist()) for obj, start in self._starts.items() if obj not in targets}
        wanted = targets | {obj: matrix for obj, matrix in stay.items() if obj.parent}
        simulated = {obj: matrix for obj, matrix in wanted.items() if solids.is_simulated(obj)}
        if scene.frame_current == scene.frame_start or all(map(transforms.is_plain, simulated)):
            held = posing.place(scene, wanted, scene.frame_current)
        else:
            others = {obj: matrix for obj, matrix in wanted.items() if obj not in simulated}
            held = posing.place(scene, others, scene.frame_current) + posing.place(scene, simulated, scene.frame_start)
        return [obj for obj in held if obj in targets]


def _visible_pieces(depsgraph: Depsgraph) -> dict[Object, list[Piece]]:
    """Every mesh with faces that the viewport shows, by the object that it is, or that instances it."""
    pieces: dict[Object, list[Piece]] = defaultdict(list)
    meshes: dict[int, Mesh] = {}
    for instance in depsgraph.object_instances:
        seen, owner = instance.object, (instance.parent if instance.is_instance else instance.object).original
        # Text and curves come a second time, as an instance of their mesh.
        if seen.type != "MESH" or not (instance.show_self and owner.visible_get(view_layer=depsgraph.view_layer)):
            continue
        if (key := seen.data.as_pointer()) not in meshes:
            meshes[key] = Mesh.read_evaluated(seen)
        matrix = np.array(instance.matrix_world, np.float64)
        if meshes[key].triangle_count and np.isfinite(matrix).all() and matrix[:3, :3].any():
            pieces[owner].append(Piece(meshes[key], matrix, parts.solid_type(owner if owner.type != "EMPTY" else seen)))
    return pieces
