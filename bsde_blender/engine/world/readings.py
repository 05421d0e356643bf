"""What can be read off a solid besides its settings."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..geometry.mass import Floats, symmetric_of
from ..geometry.records import SolidType
from ..geometry.shapes import Polyhedron, Shape
from ..kernel.vectors import (
    IDENTITY,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Quat,
    Vec3,
    axes_of,
    compose,
    cross,
    in_world,
    unrotate,
)

if TYPE_CHECKING:
    from .solid import Solid


def rotation_from_matrix(name: str, matrix: ArrayLike) -> Quat:
    """Of a matrix whose columns are the turned axes."""
    m = checks.rows(name, matrix, 3)
    if m.shape != (3, 3) or np.abs(m.T @ m - np.eye(3)).max() > 1e-3 or np.linalg.det(m) < 0:
        raise ValueError(f"{name} must be a rotation matrix")
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = m.tolist()
    # Each row is the quaternion times one of its own parts; the largest is the most exact.
    rows = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    return checks.quaternion(name, rows[max(range(4), key=lambda part: rows[part][part])])


class Readings:
    """The part of `Solid` that only works things out."""

    @property
    def _solid(self) -> "Solid":
        solid: Any = self
        return solid

    @property
    def active(self) -> bool:
        """It has appeared and not yet expired."""
        return bool(self._solid._read("active"))

    @property
    def visible(self) -> bool:
        return self.active and not self._solid.hidden

    @property
    def awake(self) -> bool:
        return bool(self._solid._body["awake"])

    @property
    def time(self) -> float:
        """Seconds since it appeared; negative while it waits."""
        return self._solid._memory.time - self._solid.created

    @property
    def delta_time(self) -> float:
        """The length of the last step."""
        return float(self._solid._memory.state["duration"]) if self.active else 0.0

    @property
    def solid_type(self) -> SolidType:
        """A solid of several shapes counts as a mesh."""
        shapes = self._solid.shapes
        return shapes[0].kind if len(shapes) == 1 else SolidType.MESH

    @property
    def volume(self) -> float:
        solid = self._solid
        return solid.mass_properties.volume or math.fsum(shape.mass_properties.volume for shape in solid.shapes)

    @property
    def center_of_mass(self) -> Vec3:
        return Vec3(*self._solid._body["position"].tolist())

    @property
    def matrix(self) -> Floats:
        """Its columns are the solid's axes in the world."""
        return self.inverse_matrix.T

    @matrix.setter
    def matrix(self, value: ArrayLike) -> None:
        self._solid.rotation = rotation_from_matrix("matrix", value)

    @property
    def inverse_matrix(self) -> Floats:
        return np.array(axes_of(self._solid.rotation))

    @inverse_matrix.setter
    def inverse_matrix(self, value: ArrayLike) -> None:
        self._solid.rotation = rotation_from_matrix("inverse_matrix", checks.rows("inverse_matrix", value, 3).T)

    @property
    def euler(self) -> Vec3:
        """Radians about X, then Y, then Z of the world: Blender's XYZ."""
        x, y, z = axes_of(self._solid.rotation)
        level = math.hypot(x.x, x.y)
        if level < 1e-9:
            return Vec3(math.atan2(-z.y, y.y), math.atan2(-x.z, level), 0.0)
        return Vec3(math.atan2(y.z, z.z), math.atan2(-x.z, level), math.atan2(x.y, x.x))

    @euler.setter
    def euler(self, angles: ArrayLike) -> None:
        rotation = IDENTITY
        for axis, angle in zip((X_AXIS, Y_AXIS, Z_AXIS), checks.vector("euler", angles), strict=True):
            rotation = compose(Quat(*(axis * math.sin(angle / 2)), math.cos(angle / 2)), rotation)
        self._solid.rotation = rotation

    def _change_per_second(self, field: str) -> Vec3:
        body, state = self._solid._body, self._solid._memory.state
        has_moved = body["stepped"] == state["steps"] > 0
        return Vec3(*body[field].tolist()) / float(state["duration"]) if has_moved else ZERO

    @property
    def acceleration(self) -> Vec3:
        """Over the last step."""
        return self._change_per_second("velocity_change")

    @property
    def angular_acceleration(self) -> Vec3:
        return self._change_per_second("spin_change")

    @property
    def net_force(self) -> Vec3:
        """Of gravity, contacts, joints, fluids and `force` together."""
        return self.acceleration * self._solid.mass

    @property
    def net_torque(self) -> Vec3:
        inertia, spin = in_world(self._solid.rotation, symmetric_of(self._solid.inertia)), self._solid.angular_velocity
        return inertia @ self.angular_acceleration + cross(spin, inertia @ spin)

    def _bounds(self, rotation: Quat) -> Floats:
        axes = [unrotate(rotation, axis) for axis in (X_AXIS, Y_AXIS, Z_AXIS)]
        shapes = self._solid.shapes
        return np.array([[side * max(s.extent(axis * side) for s in shapes) for axis in axes] for side in (-1.0, 1.0)])

    @property
    def bbox_local(self) -> Floats:
        """The least and the greatest corner, in the solid's frame."""
        return self._bounds(IDENTITY)

    @property
    def bbox_world(self) -> Floats:
        return self._bounds(self._solid.rotation) + self._solid.position

    @property
    def extents(self) -> Floats:
        """The size of `bbox_world`."""
        low, high = self.bbox_world
        return high - low

    @property
    def radius(self) -> float:
        """Of the smallest ball about the origin that holds the solid."""
        return max(shape.radius_from_origin for shape in self._solid.shapes)

    def _meshes(self) -> list[Polyhedron]:
        shapes = [shape for shape in self._solid.shapes if shape.kind != SolidType.PLANE]
        return [shape if isinstance(shape, Polyhedron) else shape.hull for shape in shapes]

    @property
    def vertices(self) -> Floats:
        """In the solid's frame. A round shape gives a close polyhedron, and a plane none."""
        return np.concatenate([np.empty((0, 3)), *(mesh.vertices for mesh in self._meshes())])

    @property
    def faces(self) -> NDArray[np.int64]:
        """Triangles, as indices of `vertices`."""
        meshes = self._meshes()
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        return np.concatenate([np.empty((0, 3), np.int64), *map(lambda m, start: m.triangles + start, meshes, starts)])

    @property
    def convex_hulls(self) -> list[Shape]:
        return [part for shape in self._solid.shapes for part in shape.convex_parts]
