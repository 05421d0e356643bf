"""The shapes that solids are made of. They never change, so any number of solids and worlds can share one."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..kernel.memory import allocate, borrow
from ..kernel.vectors import IDENTITY, ZERO, Quat, Symmetric, Vec3, in_world, length, normalized
from .hull import convex_hull, pack_forms
from .mass import Floats, MassProperties, matrix_of, polyhedron_mass
from .mesh import triangle_mesh
from .records import Geometry, SolidType

PLANE_REACH = 1e6  # m; only bounds how fast a turning plane's surface can move


class Shape:
    """Lengths are in metres, in the frame of the solid."""

    kind: ClassVar[SolidType]
    area: float

    def __init__(self, center: Vec3, rotation: Quat, half: Vec3, rounding: float = 0.0, rolling: float = 0.0) -> None:
        self.center, self.rotation = center, rotation
        self.geometry = allocate(Geometry)
        self._borrowed: dict[str, NDArray[Any]] = {}
        values = (self.kind, center, rotation, half, rounding, rolling, length(half))
        for name, value in zip(self.geometry.dtype.names, values, strict=False):
            self.geometry[name] = value

    @property
    def reach(self) -> float:
        """The radius of a ball about the centre that holds the shape."""
        return float(self.geometry["reach"] + self.geometry["rounding"])

    def _attach(self, **tables: NDArray[Any]) -> None:
        self._borrowed = tables
        for name, array in tables.items():
            self.geometry[name] = borrow(array)

    def _principal(self, volume: float, xx: float, yy: float, zz: float) -> MassProperties:
        """From the squared radii of gyration about the shape's own axes."""
        inertia = in_world(self.rotation, Symmetric(xx, yy, zz, 0.0, 0.0, 0.0) * volume)
        return MassProperties(volume, np.array(self.center), matrix_of(inertia))

    @cached_property
    def mass_properties(self) -> MassProperties:
        return self._principal(0.0, 0.0, 0.0, 0.0)


class Sphere(Shape):
    kind = SolidType.SPHERE

    def __init__(self, radius: float, center: ArrayLike = ZERO) -> None:
        self.radius = radius = checks.extent("radius", radius)
        self.area = 4 * math.pi * radius * radius
        super().__init__(checks.vector("center", center), IDENTITY, ZERO, radius, radius)

    @cached_property
    def mass_properties(self) -> MassProperties:
        gyration = 0.4 * self.radius * self.radius
        return self._principal(self.area * self.radius / 3, gyration, gyration, gyration)


class Box(Shape):
    kind = SolidType.OBB

    def __init__(self, half_extents: ArrayLike, center: ArrayLike = ZERO, rotation: ArrayLike = IDENTITY) -> None:
        x, y, z = (checks.extent("half_extents", half) for half in checks.vector("half_extents", half_extents))
        self.half_extents = Vec3(x, y, z)
        self.area = 8 * (x * y + y * z + z * x)
        super().__init__(checks.vector("center", center), checks.quaternion("rotation", rotation), self.half_extents)

    @cached_property
    def mass_properties(self) -> MassProperties:
        x, y, z = self.half_extents
        return self._principal(8 * x * y * z, (y * y + z * z) / 3, (x * x + z * z) / 3, (x * x + y * y) / 3)


class Capsule(Shape):
    """Along Z. The height leaves out the two caps."""

    kind = SolidType.CCYLINDER

    def __init__(self, radius: float, height: float, center: ArrayLike = ZERO, rotation: ArrayLike = IDENTITY) -> None:
        self.radius, self.height = checks.extent("radius", radius), checks.number("height", height, 0.0, 1e6)
        self.area = 2 * math.pi * self.radius * (self.height + 2 * self.radius)
        placement = checks.vector("center", center), checks.quaternion("rotation", rotation)
        super().__init__(*placement, Vec3(0.0, 0.0, self.height / 2), self.radius, self.radius)

    @cached_property
    def mass_properties(self) -> MassProperties:
        r, h = self.radius, self.height
        shaft, caps = math.pi * r * r * h, 4 / 3 * math.pi * r * r * r
        along = shaft * r * r / 2 + caps * 0.4 * r * r
        sideways = shaft * (r * r / 4 + h * h / 12) + caps * (0.4 * r * r + h * h / 4 + 3 * h * r / 8)
        volume = shaft + caps
        return self._principal(volume, sideways / volume, sideways / volume, along / volume)


class Cylinder(Shape):
    """Along Z, and truly round."""

    kind = SolidType.CYLINDER

    def __init__(self, radius: float, height: float, center: ArrayLike = ZERO, rotation: ArrayLike = IDENTITY) -> None:
        self.radius, self.height = r, h = checks.extent("radius", radius), checks.extent("height", height)
        self.area = 2 * math.pi * r * (h + r)
        placement = checks.vector("center", center), checks.quaternion("rotation", rotation)
        super().__init__(*placement, Vec3(r, r, h / 2), 0.0, r)
        self.geometry["reach"] = math.sqrt(r * r + h * h / 4)

    @cached_property
    def mass_properties(self) -> MassProperties:
        r, h = self.radius, self.height
        sideways = r * r / 4 + h * h / 12
        return self._principal(math.pi * r * r * h, sideways, sideways, r * r / 2)


class Plane(Shape):
    """Solid where normal · x < distance."""

    kind = SolidType.PLANE
    area = 0.0

    def __init__(self, normal: ArrayLike = (0.0, 0.0, 1.0), distance: float = 0.0) -> None:
        self.normal, self.distance = checks.direction("normal", normal), checks.number("distance", distance)
        x, y, z = self.normal
        # The shortest turn from +Z; for a normal below the horizon, from −Z after half a turn about X.
        rotation = normalized(Quat(-y, x, 0.0, 1 + z) if z >= 0 else Quat(1 - z, 0.0, x, -y))
        super().__init__(self.normal * self.distance, rotation, Vec3(PLANE_REACH, PLANE_REACH, PLANE_REACH))


class Polyhedron(Shape):
    vertices: Floats
    triangles: NDArray[Any]

    def _place(self, center: Floats, half: Floats, vertices: Floats, triangles: NDArray[Any]) -> None:
        super().__init__(Vec3(*center.tolist()), IDENTITY, Vec3(*half.tolist()))
        self.vertices, self.triangles = vertices + center, triangles

    @cached_property
    def area(self) -> float:  # type: ignore[override]
        a, b, c = self.vertices[self.triangles].transpose(1, 0, 2)
        return float(np.sqrt((np.cross(b - a, c - a) ** 2).sum(axis=1)).sum() / 2)

    @cached_property
    def mass_properties(self) -> MassProperties:
        volume, center, inertia = polyhedron_mass(self.vertices, self.triangles)
        return MassProperties(abs(volume), center, math.copysign(1.0, volume) * inertia)


class Hull(Polyhedron):
    """The convex hull of any number of points. A flat or straight set of points is given a little thickness."""

    kind = SolidType.HULL

    def __init__(self, points: ArrayLike) -> None:
        center, half, vertices, triangles, faces, outline = convex_hull(checks.rows("points", points, 3))
        self._place(center, half, vertices, triangles)
        self.geometry["reach"] = np.sqrt((vertices * vertices).sum(axis=1).max())
        forms = pack_forms(vertices), pack_forms(faces["normal"], faces["offset"])
        self._attach(vertices=vertices, faces=faces, outline=outline, vertex_forms=forms[0], face_forms=forms[1])

    @property
    def planes(self) -> Floats:
        """A row (x, y, z, d) for each face; inside, (x, y, z) · point < d."""
        faces = self._borrowed["faces"]
        return np.column_stack([faces["normal"], faces["offset"] + (faces["normal"] * self.center).sum(axis=1)])


class TriangleMesh(Polyhedron):
    """Exact triangles, solid from both sides, for solids that physics does not move."""

    kind = SolidType.MESH

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        points, corners = checks.rows("vertices", vertices, 3), checks.rows("triangles", triangles, 3)
        if len(corners) == 0:
            raise ValueError("triangles must not be empty")
        if corners.min() < 0 or corners.max() >= len(points) or (corners % 1).any():
            raise ValueError(f"triangles must be indices of the {len(points)} vertices")
        mesh = triangle_mesh(points, corners.astype(np.int64))
        self._place(mesh.center, mesh.half, mesh.vertices, mesh.triangles["corners"])
        self._attach(vertices=mesh.vertices, triangles=mesh.triangles, nodes=mesh.nodes)
