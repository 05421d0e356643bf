"""The shapes that solids are made of. They never change, so any number of solids and worlds can share one."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..kernel.memory import allocate, borrow
from ..kernel.vectors import (
    IDENTITY,
    Z_AXIS,
    ZERO,
    Quat,
    Symmetric,
    Vec3,
    axes_of,
    dot,
    in_world,
    length,
    shortest_turn,
    unrotate,
)
from .boxes import boxes_of
from .halfspaces import corners_behind
from .hull import convex_hull
from .mass import Floats, MassProperties, matrix_of
from .mesh import MeshArrays, triangle_mesh
from .quickhull import HULL_ERROR, MAX_VERTICES
from .records import Geometry, SolidType
from .surface import Surface
from .topology import loose_parts, used_part
from .walls import Walls, walls_of

CORNERS = np.array([(x, y, z) for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])
RIM = np.round([(math.cos(turn), math.sin(turn), 0.0) for turn in np.arange(96) * math.tau / 96], 12)
GLOBE = np.concatenate([RIM[::3] * sine + (0.0, 0.0, cosine) for cosine, sine, _ in RIM[:49:3]])
PLANE_REACH = 1e6  # m; only bounds how fast a turning plane's surface can move


class Shape:
    """Lengths are in metres, in the frame of the solid."""

    kind: ClassVar[SolidType]
    area: float
    least_size = 0.0  # of a body that has it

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

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy, or one that comes from another process, must point to its own tables."""
        vars(self).update(state)
        self._attach(**self._borrowed)

    def _principal(self, volume: float, xx: float, yy: float, zz: float) -> MassProperties:
        """From the squared radii of gyration about the shape's own axes."""
        inertia = in_world(self.rotation, Symmetric(xx, yy, zz, 0.0, 0.0, 0.0) * volume)
        return MassProperties(volume, np.array(self.center), matrix_of(inertia))

    @cached_property
    def mass_properties(self) -> MassProperties:
        return self._principal(0.0, 0.0, 0.0, 0.0)

    def _core(self) -> Floats:
        """Points in the shape's own axes whose hull is its core; for a cylinder, close to it."""
        return CORNERS * self.geometry["half"]

    def _placed(self, points: Floats) -> Floats:
        placed: Floats = (points[:, :, None] * np.array(axes_of(self.rotation))).sum(axis=1) + self.center
        return placed

    @cached_property
    def hull(self) -> "Hull":
        """The same as a polyhedron. A round shape's is inside it, within 1%."""
        rounding, core = float(self.geometry["rounding"]), np.unique(self._core(), axis=0)
        return Hull(self._placed((core[:, None] + GLOBE * rounding).reshape(-1, 3) if rounding else core))

    @property
    def convex_parts(self) -> tuple["Shape", ...]:
        return (self,)

    def extent(self, direction: Vec3) -> float:
        """How far the shape reaches along a unit direction."""
        return float((self._placed(self._core()) * direction).sum(axis=1).max() + self.geometry["rounding"])

    @property
    def radius_from_origin(self) -> float:
        return float(np.sqrt((self._placed(self._core()) ** 2).sum(axis=1).max()) + self.geometry["rounding"])

    def scaled(self, factors: Vec3) -> "Shape":
        """Stretched along the solid's axes. A shape that cannot keep its kind becomes a hull."""
        center, x, y, z = np.multiply(self.center, factors), *factors
        same_kind = self._resized(factors, center) if x == y == z or self.rotation == IDENTITY else None
        return same_kind or Hull(self.hull.vertices * factors)

    def _resized(self, factors: Vec3, center: Floats) -> "Shape | None":
        return None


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

    def _resized(self, factors: Vec3, center: Floats) -> Shape | None:
        return Sphere(self.radius * factors.x, center) if factors.x == factors.y == factors.z else None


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

    def _resized(self, factors: Vec3, center: Floats) -> Shape | None:
        return Box(np.multiply(self.half_extents, factors), center, self.rotation)


class AlignedBox(Box):
    """A box between two corners. A solid that has one never turns."""

    kind = SolidType.AABB

    def __init__(self, mins: ArrayLike, maxs: ArrayLike) -> None:
        super().__init__(*box_between(mins, maxs))
        self.geometry["kind"] = Box.kind

    def _resized(self, factors: Vec3, center: Floats) -> Shape | None:
        half = np.multiply(self.half_extents, factors)
        return AlignedBox(center - half, center + half)


def box_between(mins: ArrayLike, maxs: ArrayLike) -> tuple[Vec3, Vec3]:
    """Its half extents and centre."""
    low, high = checks.vector("mins", mins), checks.vector("maxs", maxs)
    if min(high - low) < 2 * checks.SMALLEST_LENGTH:
        raise ValueError(f"maxs must be greater than mins on every axis, not {tuple(high)} and {tuple(low)}")
    return (high - low) * 0.5, (high + low) * 0.5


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

    def _resized(self, factors: Vec3, center: Floats) -> Shape | None:
        x, y, z = factors
        return Capsule(self.radius * x, self.height * x, center, self.rotation) if x == y == z else None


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

    def _core(self) -> Floats:
        return np.concatenate([RIM * self.radius + (0.0, 0.0, end * self.height) for end in (-0.5, 0.5)])

    def extent(self, direction: Vec3) -> float:
        x, y, z = unrotate(self.rotation, direction)
        return dot(self.center, direction) + self.radius * math.hypot(x, y) + self.height / 2 * abs(z)

    def _resized(self, factors: Vec3, center: Floats) -> Shape | None:
        x, y, z = factors
        return Cylinder(self.radius * x, self.height * z, center, self.rotation) if x == y else None


class Plane(Shape):
    """Solid where normal · x < distance."""

    kind = SolidType.PLANE
    area = 0.0

    def __init__(self, normal: ArrayLike = (0.0, 0.0, 1.0), distance: float = 0.0) -> None:
        self.normal, self.distance = checks.direction("normal", normal), checks.number("distance", distance)
        rotation = shortest_turn(Z_AXIS, self.normal)
        super().__init__(self.normal * self.distance, rotation, Vec3(PLANE_REACH, PLANE_REACH, PLANE_REACH))

    def extent(self, direction: Vec3) -> float:
        return self.distance if length(direction - self.normal) < 1e-12 else math.inf

    @property
    def radius_from_origin(self) -> float:
        return math.inf

    def scaled(self, factors: Vec3) -> Shape:
        normal = Vec3(*np.divide(self.normal, factors).tolist())
        return Plane(normal, self.distance / length(normal))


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

    def _core(self) -> Floats:
        return self.vertices[np.unique(self.triangles)] - self.center


class Hull(Polyhedron):
    """The convex hull of any number of points. A flat or straight set of points is given a little thickness."""

    kind = SolidType.HULL

    def __init__(self, points: ArrayLike) -> None:
        made = convex_hull(checks.rows("points", points, 3))
        self._place(made.center, made.half, made.vertices, made.triangles)
        self.geometry["reach"], self.area, self.mass_properties = made.reach, made.area, made.mass_properties
        self.geometry["inside"] = made.mass_properties.center - made.center
        self.geometry["hull_error"] = HULL_ERROR * made.reach * (len(made.vertices) >= MAX_VERTICES)
        self._attach(vertices=made.vertices, **made.tables)

    @classmethod
    def from_planes(cls, planes: ArrayLike) -> "Hull":
        """The space where (x, y, z) · point < d for each row (x, y, z, d). Normals are normalised, and d is not."""
        return cls(corners_behind(checks.rows("planes", planes, 4)))

    @property
    def planes(self) -> Floats:
        """A row (x, y, z, d) for each face; inside, (x, y, z) · point < d."""
        faces = self._borrowed["faces"]
        return np.column_stack([faces["normal"], faces["offset"] + (faces["normal"] * self.center).sum(axis=1)])


class TriangleMesh(Polyhedron):
    """Exact triangles, solid from both sides. On a solid that physics moves, what they enclose is solid too.

    An open mesh weighs as a thin shell, and so does a closed one that is given the thickness of its `wall`.
    """

    kind = SolidType.MESH
    MOST_BOXED: ClassVar[int] = 20_000  # triangles; larger scenery would be slow to start, and has upright boxes only

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, wall: float = 0.0) -> None:
        points, corners = checks.rows("vertices", vertices, 3), checks.rows("triangles", triangles, 3)
        if len(corners) == 0:
            raise ValueError("triangles must not be empty")
        if corners.min() < 0 or corners.max() >= len(points) or (corners % 1).any():
            raise ValueError(f"triangles must be indices of the {len(points)} vertices")
        self.wall, mesh = checks.number("wall", wall, 0.0), self._arrays(points, corners.astype(np.int64))
        self._place(mesh.center, mesh.half, mesh.vertices, mesh.triangles["corners"])
        self._attach(vertices=mesh.vertices, triangles=mesh.triangles, **mesh.tables)
        if len(mesh.triangles) <= self.MOST_BOXED:
            self._attach(**self._borrowed, boxes=boxes_of(self.geometry))

    def _arrays(self, points: Floats, corners: NDArray[np.int64]) -> MeshArrays:
        return triangle_mesh(points, corners)

    @cached_property
    def walls(self) -> Walls:
        return walls_of(
            Surface(*used_part(self.vertices, self.triangles.astype(np.int64))), wall=self.wall, is_room=bool(self.wall)
        )

    @cached_property
    def mass_properties(self) -> MassProperties:
        return self.walls.mass_properties

    @cached_property
    def convex_parts(self) -> tuple[Shape, ...]:
        """The hull of each loose part."""
        parts = loose_parts(self.triangles)
        groups = np.split(self.triangles[np.argsort(parts, kind="stable")], np.bincount(parts).cumsum()[:-1])
        return tuple(Hull(self.vertices[np.unique(group)]) for group in groups)

    def scaled(self, factors: Vec3) -> Shape:
        return TriangleMesh(self.vertices * factors, self.triangles, self.wall * min(factors))
