"""Meshes as arrays, and their collision shapes, shared between all solids that look alike."""

from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.concave import ConcaveMesh
from ..engine.geometry.fit import Fit, fit, standing_axis
from ..engine.geometry.mass import combine
from . import limits

# Of the way from the keel to the middle of the volume. That is about where the lift acts, so even a narrow hull rights.
BALLAST = 1 / 3
# A float32 matrix holds a scale to 23 bits, less what turning it cost. Dropping the rest lets turned copies share.
STRETCH_BITS = 20
FEWEST_SHARED = 200  # triangles; a smaller mesh is fitted anew as quickly as it is stretched
SPARE_SHAPES = 4
MOST_UNEVEN = 4.0  # between the scales of two axes; more would magnify what the fit has left out


class VertexCache(NamedTuple):
    """A mesh's vertices on every frame. Frames that are alike share one array."""

    vertices: list[np.ndarray]
    digests: list[bytes]
    fault: str = ""  # why it ends early

    @property
    def size(self) -> int:
        return sum({id(each): len(each) for each in self.vertices}.values())


class Mesh(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    digest: bytes
    triangle_count: int  # The arrays of a mesh beyond the limit are left empty.
    vertex_cache: VertexCache | None = None  # its later frames, if it deforms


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


class Form(NamedTuple):
    """The settings that decide what is made of a body's meshes."""

    dynamic: bool
    fluid: bool = False
    boat: bool = False
    balanced: bool = False  # at its origin
    wall: float = 0.0
    is_room: bool = False


class Fitter:
    """Remembers the shapes of one reading of the scene for the next."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Any, ...], Fitted] = {}
        self._current: dict[tuple[Any, ...], Fitted] = {}

    def begin_reading(self, is_whole: bool = True) -> None:
        """A reading of a few bodies cannot tell which shapes are still in use, so those go only once they pile up."""
        if (is_whole and self._current) or len(self._current) > 2 * len(self._earlier) + SPARE_SHAPES:
            self._earlier, self._current = self._current, {}

    def fit(self, parts: list[Part], axes: np.ndarray, form: Form) -> Fitted:
        """The shapes of a body that stands with these `axes` in the world."""
        is_boat = form.boat and form.dynamic
        fitted = self._fit_boat(parts, axes) if is_boat else self._fit_parts(parts, axes, form)
        if form.balanced and (mass := fitted.fit.mass_properties):
            return fitted._replace(fit=fitted.fit._replace(mass_properties=mass._replace(center=np.zeros(3))))
        return fitted

    def _fit_boat(self, parts: list[Part], axes: np.ndarray) -> Fitted:
        """A boat keeps the water out of its hollow and carries its weight low, which its mesh alone does not say."""
        key, (shapes, *_), reach = self._fit_parts(
            [part._replace(solid_type="HULL") for part in parts], axes, Form(True)
        )
        mass, up = combine([shape.mass_properties for shape in shapes]), axes[2]
        keel = min(float(frames.dot(part.place(part.mesh.vertices), up).min()) for part in parts)
        center = mass.center - up * (1 - BALLAST) * (float(frames.dot(mass.center, up)) - keel)
        return Fitted((key, center.tobytes()), Fit(shapes, mass._replace(center=center)), reach)

    def _fit_parts(self, parts: list[Part], axes: np.ndarray, form: Form) -> Fitted:
        fitted = [self._fit_part(part, axes, form) for part in parts]
        if len(fitted) == 1:
            return fitted[0]
        keys, fits, reaches = zip(*fitted, strict=True)
        shapes = tuple(shape for each in fits for shape in each.shapes)
        mass = combine([each.mass_properties for each in fits]) if form.dynamic else None
        return Fitted(keys, Fit(shapes, mass, any(each.is_filled for each in fits)), max(reaches))

    def _fit_part(self, part: Part, axes: np.ndarray, form: Form) -> Fitted:
        (mesh, stretch, solid_type, offset, turn), (dynamic, fluid, _, _, wall, is_room) = part, form
        most = limits.MOST_DYNAMIC_TRIANGLES if dynamic else limits.MOST_TRIANGLES
        if mesh.triangle_count > most:
            raise ValueError(f"it has {mesh.triangle_count:,} triangles, and the limit is {most:,}; use a Stand-In")
        upright = axes.tobytes() if solid_type == "AABB" or fluid else None
        if (
            dynamic
            and not upright
            and (stands := standing_axis(axes[2])) is not None
            and (stands[2] != 1 or turn is not None)
        ):
            upright = stands.tobytes()
        placing = None if turn is None else (offset, turn.tobytes())
        key = (mesh.digest, stretch.tobytes(), solid_type, dynamic, fluid, wall, is_room, upright, placing)
        fitted = self._current.get(key) or self._earlier.get(key)
        if fitted is None:
            with np.errstate(invalid="ignore"):  # fit names vertices that are not finite
                vertices = part.place(mesh.vertices)
            options: Any = {"dynamic": dynamic, "fluid": fluid, "wall": wall, "is_room": is_room}
            shapes = self._stretched(part, axes, form) or fit(
                vertices, mesh.triangles, solid_type, **options, world_axes=axes.T, own_axes=turn
            )
            shapes = shapes._replace(is_filled=shapes.is_filled and solid_type == "AUTO" and not fluid)
            fitted = Fitted(key, shapes, float(frames.length(vertices).max()))
        self._current[key] = fitted
        return fitted

    def _stretched(self, part: Part, axes: np.ndarray, form: Form) -> Fit | None:
        """Objects that share a concave mesh share the work on it, whatever their scales."""
        scales = frames.length(part.stretch.T)
        is_plain = form.dynamic and part.solid_type in ("AUTO", "MESH") and part.turn is None and not form.wall
        if not is_plain or part.mesh.triangle_count < FEWEST_SHARED or (part.stretch == np.eye(3)).all():
            return None
        if scales.max() > MOST_UNEVEN * scales.min() or part.stretch[2, 2] < 0:
            return None
        shapes, _, is_filled = self._fit_part(part._replace(stretch=np.eye(3)), axes, form).fit
        if not isinstance(shapes[0], ConcaveMesh) or (shapes[0].walls.is_open and np.ptp(scales) > 1e-4 * scales.max()):
            return None
        shape = shapes[0].stretched(part.stretch)
        return Fit((shape,), shape.mass_properties, is_filled)
