"""How a collider or a fluid changes its shape during the shot."""

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.shapes import Polyhedron
from .meshes import Mesh, Part, VertexCache


class Deformation:
    """The triangles of a solid, and their vertices in its rigid frame on every frame.

    The solid keeps its rigid shapes until the frame in which it first deforms, so how far a shot is read changes
    nothing before that.
    """

    def __init__(
        self, sheets: list[tuple[Part, VertexCache]], shapes: tuple["engine.Shape", ...], growths: np.ndarray | None
    ):
        """`shapes` are those of the parts that keep their form."""
        self._sheets, self._growths = sheets, growths
        polyhedra = [shape if isinstance(shape, Polyhedron) else shape.hull for shape in shapes]
        self._rigid = [shape.vertices for shape in polyhedra]
        meshes: list[Mesh | Polyhedron] = [*(part.mesh for part, _ in sheets), *polyhedra]
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        self.triangles = np.concatenate([mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)])
        count = max(
            [len(vertex_cache.vertices) for _, vertex_cache in sheets] + [0 if growths is None else len(growths)]
        )
        self.onset = next(filter(self.moves, range(count - 1)), 0)  # in frames since the first

    def series(self) -> list[list[bytes]]:
        """These stand for its frames."""
        growths = [] if self._growths is None else [each.tobytes() for each in self._growths]
        return [growths, *(vertex_cache.digests for _, vertex_cache in self._sheets)]

    def vertices(self, elapsed: int) -> np.ndarray:
        placed = [
            part.place(vertex_cache.vertices[min(elapsed, len(vertex_cache.vertices) - 1)])
            for part, vertex_cache in self._sheets
        ]
        vertices = np.concatenate([*placed, *self._rigid])
        return vertices if self._growths is None else frames.transform(self._growths[elapsed], vertices)

    def moves(self, elapsed: int) -> bool:
        """In the frame that begins `elapsed` frames after the first."""
        pairs = (vertex_cache.vertices[elapsed : elapsed + 2] for _, vertex_cache in self._sheets)
        grows = self._growths is not None and (self._growths[elapsed] != self._growths[elapsed + 1]).any()
        return bool(grows) or any(len(pair) == 2 and pair[0] is not pair[1] for pair in pairs)
