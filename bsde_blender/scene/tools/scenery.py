"""What the viewport shows, as things for Settle, and as obstacles that are made only when something comes near."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...engine.geometry import frames
from ...shot.meshes import Mesh, Part, stretches
from ..data import posing, solids, transforms
from ..data.helper_scene import helper_scene_of
from ..read import meshes, parts

MOST_PAIRS_AT_ONCE = 1_000_000


class Thing(NamedTuple):
    """Meshes in a rigid frame, where the viewport shows them."""

    owner: Object  # the object that it is, or that instances it
    parts: list[Part]
    pose: np.ndarray

    def parts_in(self, pose: np.ndarray) -> list[Part]:
        """In the frame of a body with this rigid pose."""
        if np.array_equal(pose, self.pose):  # Copies then share their shape.
            return self.parts
        matrix, moved = frames.rigid_inverse(pose) @ self.pose, []
        for part in self.parts:
            turn = matrix[:3, :3] @ (np.eye(3) if part.turn is None else part.turn)
            moved.append(part._replace(offset=tuple((matrix @ (*part.offset, 1))[:3].tolist()), turn=turn))
        return moved


def takes_part(obj: Object) -> bool:
    """Whether playback makes a body of the object itself."""
    return solids.is_solid(obj) and not (obj.bsde.hidden or solids.whole_of(obj) or solids.makes_copies(obj))


def visible_things(scene: Scene, depsgraph: Depsgraph, viewport: Any) -> dict[Object, list[Thing]]:
    """By owner. A solid is made of what playback makes it of, and any other object of each mesh that it shows."""

    @cache
    def is_visible(obj: Object) -> bool:
        return obj.visible_get(view_layer=depsgraph.view_layer, viewport=viewport)

    own = list(filter(takes_part, solids.in_order(scene, scene.objects)))
    assembly = parts.Assembly(scene.objects, own)
    things: dict[Object, list[Thing]] = defaultdict(list)
    known: dict[int, Mesh] = {}
    skipped = {*own, *assembly.helpers}
    for instance in depsgraph.object_instances:
        seen, owner = instance.object, (instance.parent if instance.is_instance else instance.object).original
        # Text and curves come a second time, as an instance of their mesh.
        if seen.type != "MESH" or not instance.show_self or owner in skipped or not is_visible(owner):
            continue
        if (key := seen.data.as_pointer()) not in known:
            known[key] = meshes.read_evaluated(seen)
        matrix = np.array(instance.matrix_world, np.float64)
        if known[key].triangle_count and np.isfinite(matrix).all() and matrix[:3, :3].any():
            pose, kind = frames.rigid_part(matrix), parts.solid_type(owner if owner.type != "EMPTY" else seen)
            things[owner].append(Thing(owner, [Part(known[key], stretches(pose[:3, :3], matrix), kind)], pose))
    shown = [obj for obj in own if any(is_visible(each) for pair in assembly.sources(obj) for each in pair)]
    for thing in _solid_things(scene, assembly, shown):
        things[thing.owner].append(thing)
    return things


def _solid_things(scene: Scene, assembly: parts.Assembly, shown: list[Object]) -> Iterator[Thing]:
    everyone, frame = [*shown, *assembly.helpers], scene.frame_current
    standings, read_shared = posing.standings(scene, everyone, frame), cache(meshes.read)
    shaped, evaluated = [obj for obj in everyone if solids.has_geometry(obj) and not meshes.is_plain(obj)], {}
    if shaped:  # A stand-in is often hidden, and then the viewport has not evaluated it.
        with helper_scene_of(scene, list(dict.fromkeys(shaped))) as helper:
            depsgraph = helper.at(frame)
            evaluated = {obj: meshes.read_evaluated(obj.evaluated_get(depsgraph)) for obj in shaped}

    def mesh_of(obj: Object) -> Mesh:
        return evaluated.get(obj) or (read_shared(obj.data) if solids.has_geometry(obj) else meshes.of_marker(obj))

    def matrix_of(obj: Object) -> np.ndarray:
        return np.array(standings[obj].world, np.float64)

    for obj in shown:
        matrix = matrix_of(obj)
        if np.isfinite(matrix).all() and matrix[:3, :3].any():
            pose = frames.rigid_part(matrix)
            own = Part(mesh_of(obj), stretches(pose[:3, :3], matrix), parts.solid_type(obj))
            yield Thing(
                obj, assembly.parts(obj, own, pose, mesh_of, matrix_of), np.array(transforms.played(obj)) @ pose
            )


def is_obstacle(obj: Object) -> bool:
    if solids.is_solid(obj):
        return obj.bsde.collides and not (obj.bsde.fluid or obj.bsde.nonsolid)
    return obj.display_type not in ("WIRE", "BOUNDS")  # a boolean cutter, or the domain of a smoke


class Obstacles:
    """A set can have a forest in the background, and making all of that solid would take minutes."""

    def __init__(self, things: list[Thing], up: np.ndarray) -> None:
        self._things, self._waiting, corners = things, np.arange(len(things)), {}
        bounds = np.empty((len(things), 2, 3))
        for row, thing in enumerate(things):
            for part in [part for part in thing.parts if part.mesh.digest not in corners]:
                corners[part.mesh.digest] = _corners(part.mesh)
            points = (
                np.concatenate([part.place(corners[part.mesh.digest]) for part in thing.parts]) @ thing.pose[:3, :3].T
            )
            bounds[row] = np.array([points.min(axis=0), points.max(axis=0)]) + thing.pose[:3, 3]
        self._centers, self._halves = bounds.mean(axis=1), (bounds[:, 1] - bounds[:, 0]) / 2
        self.floor = float((self._centers @ up - self._halves @ np.abs(up)).min(initial=np.inf))
        self._halves[[any(part.solid_type == "PLANE" for part in thing.parts) for thing in things]] = np.inf

    def take_near(self, centers: np.ndarray, radii: np.ndarray) -> Iterator[Thing]:
        """Those that may touch one of these balls, and have not been taken before."""
        low, high = (centers - radii[:, None]).min(axis=0), (centers + radii[:, None]).max(axis=0)
        gaps = np.abs(self._centers[self._waiting] - (low + high) / 2) - self._halves[self._waiting]
        around = self._waiting[(gaps <= (high - low) / 2).all(axis=1)]
        for rows in np.array_split(around, 1 + len(around) * len(radii) // MOST_PAIRS_AT_ONCE):
            gaps = np.abs(self._centers[rows, None] - centers) - self._halves[rows, None]
            near = rows[(gaps.max(axis=2) <= radii).any(axis=1)]
            self._waiting = np.setdiff1d(self._waiting, near, assume_unique=True)
            yield from (self._things[row] for row in near.tolist())


def _corners(mesh: Mesh) -> np.ndarray:
    points = mesh.vertices if len(mesh.vertices) else np.zeros((1, 3))
    bounds = np.nan_to_num([np.fmin.reduce(points), np.fmax.reduce(points)], posinf=0, neginf=0)
    return np.array(list(product(*bounds.T)), np.float64)
