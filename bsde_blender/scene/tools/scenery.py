"""What the viewport shows, as meshes for Settle, and as obstacles that are made only when something comes near."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ...engine.geometry import frames
from .. import solids
from ..inputs import parts
from ..inputs.meshes import Mesh, Part, stretches

MOST_PAIRS_AT_ONCE = 1_000_000


class Piece(NamedTuple):
    """A mesh where the viewport shows it."""

    owner: Object  # the object that it is, or that instances it
    mesh: Mesh
    bounds: np.ndarray  # the least and the greatest corner of the mesh
    matrix: np.ndarray
    solid_type: str

    def as_part(self, pose: np.ndarray) -> Part:
        """In the frame of a solid with this rigid pose."""
        if np.array_equal(pose, frames.rigid_part(self.matrix)):  # Copies then share their shape.
            return Part(self.mesh, stretches(pose[:3, :3], self.matrix), self.solid_type)
        matrix = frames.rigid_inverse(pose) @ self.matrix
        turn = frames.axes_of(matrix)
        return Part(self.mesh, stretches(turn, matrix), self.solid_type, tuple(matrix[:3, 3].tolist()), turn)


def visible_pieces(depsgraph: Depsgraph, viewport: Any) -> dict[Object, list[Piece]]:
    """Every mesh with faces, by its owner."""
    pieces: dict[Object, list[Piece]] = defaultdict(list)
    meshes: dict[int, tuple[Mesh, np.ndarray]] = {}
    for instance in depsgraph.object_instances:
        seen, owner = instance.object, (instance.parent if instance.is_instance else instance.object).original
        # Text and curves come a second time, as an instance of their mesh.
        if seen.type != "MESH" or not instance.show_self:
            continue
        if not owner.visible_get(view_layer=depsgraph.view_layer, viewport=viewport):
            continue
        if (key := seen.data.as_pointer()) not in meshes:
            mesh = Mesh.read_evaluated(seen)
            points = mesh.vertices if len(mesh.vertices) else np.array(seen.bound_box)
            meshes[key] = mesh, np.nan_to_num([np.fmin.reduce(points), np.fmax.reduce(points)], posinf=0, neginf=0)
        (mesh, bounds), matrix = meshes[key], np.array(instance.matrix_world, np.float64)
        if mesh.triangle_count and np.isfinite(matrix).all() and matrix[:3, :3].any():
            kind = parts.solid_type(owner if owner.type != "EMPTY" else seen)
            pieces[owner].append(Piece(owner, mesh, bounds, matrix, kind))
    return pieces


def is_obstacle(obj: Object) -> bool:
    if solids.is_solid(obj):
        return obj.bsde.collides and not (obj.bsde.fluid or obj.bsde.nonsolid)
    return obj.display_type not in ("WIRE", "BOUNDS")  # a boolean cutter, or the domain of a smoke


class Obstacles:
    """A set can have a forest in the background, and making all of that solid would take minutes."""

    def __init__(self, pieces: list[Piece], up: np.ndarray) -> None:
        self._pieces, self._waiting = pieces, np.arange(len(pieces))
        matrices = np.array([piece.matrix for piece in pieces]).reshape(-1, 4, 4)
        low, high = np.array([piece.bounds for piece in pieces], np.float64).reshape(-1, 2, 3).swapaxes(0, 1)
        self._centers = frames.transform(matrices[:, :3, :3], (low + high) / 2) + matrices[:, :3, 3]
        self._halves = frames.transform(np.abs(matrices[:, :3, :3]), (high - low) / 2)
        self.floor = float((self._centers @ up - self._halves @ np.abs(up)).min(initial=np.inf))
        self._halves[[piece.solid_type == "PLANE" for piece in pieces]] = np.inf

    def take_near(self, centers: np.ndarray, radii: np.ndarray) -> Iterator[Piece]:
        """Those that may touch one of these balls, and have not been taken before."""
        low, high = (centers - radii[:, None]).min(axis=0), (centers + radii[:, None]).max(axis=0)
        gaps = np.abs(self._centers[self._waiting] - (low + high) / 2) - self._halves[self._waiting]
        around = self._waiting[(gaps <= (high - low) / 2).all(axis=1)]
        for rows in np.array_split(around, 1 + len(around) * len(radii) // MOST_PAIRS_AT_ONCE):
            gaps = np.abs(self._centers[rows, None] - centers) - self._halves[rows, None]
            near = rows[(gaps.max(axis=2) <= radii).any(axis=1)]
            self._waiting = np.setdiff1d(self._waiting, near, assume_unique=True)
            yield from (self._pieces[row] for row in near.tolist())
