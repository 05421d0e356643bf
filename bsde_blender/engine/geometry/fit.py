"""Turn an artist's mesh into collision shapes and mass properties."""

from typing import NamedTuple

import numpy as np

from .frames import dot
from .mass import MassProperties
from .recognise import Bounds, Primitive, recognise
from .shapes import Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh
from .surface import Surface

PRIMITIVES = {"OBB": Box, "SPHERE": Sphere, "CYLINDER": Cylinder, "CCYLINDER": Capsule}
SOLID_TYPES = ("AUTO", "AABB", *PRIMITIVES, "PLANE", "HULL", "MESH")

# A static mesh with more triangles is scenery: its triangles are exact, and looking for a simpler shape costs seconds.
LARGEST_RECOGNISED = 20_000
# Testing convexity costs triangles × planes.
LARGEST_CONVEX = 1_000
# A face this share of the mesh's size inside its hull is a real hollow, not rounding error.
SHALLOWEST_HOLLOW = 1e-5


class Fit(NamedTuple):
    shapes: tuple[Shape, ...]
    mass_properties: MassProperties | None  # None unless the solid is dynamic


def fit(
    vertices: np.ndarray,
    triangles: np.ndarray,
    solid_type: str = "AUTO",
    *,
    dynamic: bool = True,
    world_axes: np.ndarray | None = None,
) -> Fit:
    """Shapes for a mesh whose scale is applied. An AABB follows `world_axes`, given as columns in the mesh's frame.

    Raises ValueError with a cause that an artist can act on.
    """
    vertices, triangles = np.asarray(vertices, np.float64), np.asarray(triangles, np.int64).reshape(-1, 3)
    _check(vertices, solid_type, dynamic)
    if solid_type == "PLANE":
        return Fit((Plane((0, 0, 1), float(vertices[:, 2].max())),), None)
    if not dynamic and (solid_type == "MESH" or (solid_type == "AUTO" and len(triangles) > LARGEST_RECOGNISED)):
        return Fit((_exact(vertices, triangles),), None)
    surface = Surface(vertices, triangles)
    if solid_type == "AUTO" or solid_type in PRIMITIVES:
        # A hole in a static mesh is a way in, as with a crate that has no lid.
        found = recognise(surface) if dynamic or surface.is_closed else None
        if found and (solid_type == "AUTO" or isinstance(found, PRIMITIVES[solid_type])):
            return Fit((found,), found.mass_properties if dynamic else None)
    if solid_type == "AUTO" and not dynamic:
        return Fit((_hull_if_convex(surface) or _exact(vertices, triangles),), None)
    if solid_type in ("AUTO", "HULL", "MESH"):
        hull = Hull(surface.vertices)
        return Fit((hull,), (surface.mass_properties or hull.mass_properties) if dynamic else None)
    axes = world_axes if solid_type == "AABB" and world_axes is not None else np.eye(3)
    shape = _around(Bounds.of(vertices, axes), solid_type)
    return Fit((shape,), _spread_over(shape, surface) if dynamic else None)


def _check(vertices: np.ndarray, solid_type: str, dynamic: bool) -> None:
    if solid_type not in SOLID_TYPES:
        raise ValueError(f"solid_type must be one of {', '.join(SOLID_TYPES)}, not {solid_type!r}")
    if not len(vertices):
        raise ValueError("its mesh has no vertices")
    if not np.isfinite(vertices).all():
        raise ValueError("its mesh has vertices that are not finite numbers")
    if not np.ptp(vertices, axis=0).any():
        raise ValueError("all its vertices are at one point")
    if solid_type == "PLANE" and dynamic:
        raise ValueError("an endless plane cannot be dynamic")


def _exact(vertices: np.ndarray, triangles: np.ndarray) -> TriangleMesh:
    if not len(triangles):
        raise ValueError("its mesh has no faces")
    return TriangleMesh(vertices, triangles)


def _hull_if_convex(surface: Surface) -> Hull | None:
    if len(surface.triangles) > LARGEST_CONVEX or not surface.is_closed or surface.mass_properties is None:
        return None
    hull = Hull(surface.vertices)
    planes = np.asarray(hull.planes, np.float64)
    heights = dot(surface.corners.mean(axis=1)[:, None], planes[:, :3]) - planes[:, 3]
    return hull if heights.max(axis=1).min() > -SHALLOWEST_HOLLOW * surface.size else None


def _around(bounds: Bounds, solid_type: str) -> Primitive:
    """The primitive that the artist chose, as large as the mesh."""
    if solid_type == "SPHERE":
        return Sphere(float(bounds.half.max()), center=bounds.center)
    if solid_type == "CYLINDER":
        return bounds.cylinder(float(bounds.half[:2].max()))
    if solid_type == "CCYLINDER":
        return bounds.capsule(float(bounds.half[:2].max()))
    return bounds.box()


def _spread_over(shape: Primitive, surface: Surface) -> MassProperties:
    """The mesh's own volume, spread evenly through `shape` so that a chosen sphere rolls without a wobble."""
    even, real = shape.mass_properties, surface.mass_properties
    if real is None:
        return even
    return MassProperties(real.volume, even.center, even.inertia * (real.volume / even.volume))
