"""Meshes as arrays, and their collision shapes, shared between all solids that look alike."""

import hashlib
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy
import numpy as np

from ...engine.geometry import frames
from ...engine.geometry.fit import Fit, fit
from ...engine.geometry.mass import combine
from .. import limits

if TYPE_CHECKING:
    from .deformation import Film

# A float32 matrix holds a scale to 23 bits, less what turning it cost. Dropping the rest lets turned copies share.
STRETCH_BITS = 20


class Mesh(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    digest: bytes
    triangle_count: int  # The arrays of a mesh beyond the limit are left empty.
    film: "Film | None" = None  # its later frames, if it deforms

    @classmethod
    def read(cls, source: bpy.types.Mesh | None) -> "Mesh":
        count = len(source.loops) - 2 * len(source.polygons) if source else 0
        source = source if count <= limits.MOST_TRIANGLES else None
        vertices = np.empty((len(source.vertices) if source else 0, 3), np.float32)
        triangles = np.empty((len(source.loop_triangles) if source else 0, 3), np.int32)
        if source and len(vertices):
            source.attributes["position"].data.foreach_get("vector", vertices.ravel())
            source.loop_triangles.foreach_get("vertices", triangles.ravel())
        return cls(vertices, triangles, hashlib.blake2b(vertices.tobytes() + triangles.tobytes()).digest(), count)

    @classmethod
    def of_marker(cls, obj: bpy.types.Object) -> "Mesh":
        """The corners of a cube that gives a size to an object without geometry."""
        radius = obj.empty_display_size if obj.type == "EMPTY" else obj.bsde.radius
        corners = np.array(list(itertools.product((-radius, radius), repeat=3)), np.float32)
        return cls(corners, np.empty((0, 3), np.int32), corners.tobytes(), 0)

    @classmethod
    def read_evaluated(cls, obj: bpy.types.Object) -> "Mesh":
        try:
            return cls.read(obj.to_mesh())
        finally:
            obj.to_mesh_clear()


def is_plain_mesh(obj: bpy.types.Object) -> bool:
    """Whether what is seen is the object's mesh data as it stands."""
    mesh = obj.data
    return obj.type == "MESH" and not (obj.modifiers or mesh.shape_keys or mesh.animation_data or mesh.is_editmode)


def stretches(axes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """The scale, mirror and shear that each matrix applies before it turns to `axes`."""
    stretch = frames.in_axes(axes, matrices[..., :3, :3])
    _, exponents = np.frexp(np.abs(stretch).max(axis=-2, keepdims=True))
    return np.ldexp(np.rint(np.ldexp(stretch, STRETCH_BITS - exponents)), exponents - STRETCH_BITS) + 0.0  # no −0


class Fitted(NamedTuple):
    key: tuple[Any, ...]
    fit: Fit
    reach: float


class Part(NamedTuple):
    """A mesh in the rigid frame of its solid."""

    mesh: Mesh
    stretch: np.ndarray
    solid_type: str
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    turn: np.ndarray | None = None  # the part's own axes, which come after the stretch

    def place(self, vertices: np.ndarray) -> np.ndarray:
        """From the mesh's frame to the solid's."""
        stretched = frames.transform(self.stretch, vertices)
        return stretched if self.turn is None else frames.transform(self.turn, stretched) + self.offset


class Fitter:
    """Remembers the shapes of one reading of the scene for the next."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Any, ...], Fitted] = {}
        self._current: dict[tuple[Any, ...], Fitted] = {}

    def begin_reading(self) -> None:
        self._earlier, self._current = self._current, {}

    def fit(self, parts: list[Part], axes: np.ndarray, dynamic: bool, fluid: bool) -> Fitted:
        """The shapes of a solid that stands with these `axes` in the world."""
        fitted = [self._fit_part(part, axes, dynamic, fluid) for part in parts]
        if len(fitted) == 1:
            return fitted[0]
        keys, fits, reaches = zip(*fitted, strict=True)
        shapes = tuple(shape for each in fits for shape in each.shapes)
        mass = combine([each.mass_properties for each in fits]) if dynamic else None
        return Fitted(keys, Fit(shapes, mass), max(reaches))

    def _fit_part(self, part: Part, axes: np.ndarray, dynamic: bool, fluid: bool) -> Fitted:
        mesh, stretch, solid_type, offset, turn = part
        most = limits.MOST_DYNAMIC_TRIANGLES if dynamic else limits.MOST_TRIANGLES
        if mesh.triangle_count > most:
            raise ValueError(f"it has {mesh.triangle_count:,} triangles, and the limit is {most:,}; use a Stand-In")
        upright = axes.tobytes() if solid_type == "AABB" or fluid else None
        placing = None if turn is None else (offset, turn.tobytes())
        key = (mesh.digest, stretch.tobytes(), solid_type, dynamic, fluid, upright, placing)
        fitted = self._current.get(key) or self._earlier.get(key)
        if fitted is None:
            with np.errstate(invalid="ignore"):  # fit names vertices that are not finite
                vertices = part.place(mesh.vertices)
            shapes = fit(
                vertices, mesh.triangles, solid_type, dynamic=dynamic, fluid=fluid, world_axes=axes.T, own_axes=turn
            )
            fitted = Fitted(key, shapes, float(frames.length(vertices).max()))
        self._current[key] = fitted
        return fitted
