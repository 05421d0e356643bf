"""Turn an artist's mesh into collision shapes and mass properties."""

from typing import NamedTuple

import numpy as np

from .clean import surface_of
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
# A dynamic mesh collides as its hull if no hollow is deeper than this share of its size, and it fills this much of it.
NEARLY_CONVEX_DEPTH, NEARLY_CONVEX_VOLUME = 0.03, 0.85
FILLED = 0.002
MOST_DEPTH_SAMPLES = 2_000
WORLD_AXES = np.eye(3)


class Fit(NamedTuple):
    shapes: tuple[Shape, ...]
    mass_properties: MassProperties | None  # None unless the solid is dynamic


def fit(
    vertices: np.ndarray,
    triangles: np.ndarray,
    solid_type: str = "AUTO",
    *,
    dynamic: bool = True,
    fluid: bool = False,
    world_axes: np.ndarray | None = None,
    own_axes: np.ndarray | None = None,
) -> Fit:
    """Shapes for a mesh whose scale is applied. Axes are columns in the mesh's frame.

    An AABB and the level of a flat fluid follow `world_axes`; other chosen primitives follow `own_axes`.
    Raises ValueError with a cause that an artist can act on.
    """
    vertices, triangles = np.asarray(vertices, np.float64), np.asarray(triangles, np.int64).reshape(-1, 3)
    world_axes, own_axes = (WORLD_AXES if axes is None else axes for axes in (world_axes, own_axes))
    _check(vertices, solid_type, dynamic)
    if solid_type == "PLANE":
        return Fit((Plane(own_axes[:, 2], float(dot(vertices, own_axes[:, 2]).max())),), None)
    exact = solid_type == "MESH" or (solid_type == "AUTO" and len(triangles) > LARGEST_RECOGNISED)
    if exact and not (dynamic or fluid):
        return Fit((_exact(vertices, triangles),), None)
    surface = surface_of(vertices, triangles)
    if fluid and len(triangles) and surface.mass_properties is None:
        return Fit((Plane(world_axes[:, 2], float(dot(surface.vertices, world_axes[:, 2]).mean())),), None)
    if solid_type == "AUTO" or solid_type in PRIMITIVES:
        # A hole is a way in, as with a crate that has no lid.
        sealed = fluid or surface.is_closed or (dynamic and (solid_type != "AUTO" or not surface.has_opening))
        found = recognise(surface) if sealed else None
        if found and (solid_type == "AUTO" or isinstance(found, PRIMITIVES[solid_type])):
            return Fit((found,), found.mass_properties if dynamic else None)
    if solid_type in ("AUTO", "MESH") and not dynamic:
        irregular = _fluid_volume(surface) if fluid else _hull_if_convex(surface) or _exact(vertices, triangles)
        return Fit((irregular,), None)
    if solid_type in ("AUTO", "HULL", "MESH"):
        hull = Hull(surface.vertices)
        as_hull = solid_type == "HULL" or _is_nearly_convex(surface, hull)
        moving = hull if as_hull else TriangleMesh(surface.vertices, surface.triangles)
        return Fit((moving,), (surface.mass_properties or hull.mass_properties) if dynamic else None)
    shape = _around(Bounds.of(vertices, world_axes if solid_type == "AABB" else own_axes), solid_type)
    return Fit((shape,), _spread_over(shape, surface) if dynamic else None)


def _check(vertices: np.ndarray, solid_type: str, dynamic: bool) -> None:
    if solid_type not in SOLID_TYPES:
        raise ValueError(f"solid_type must be one of {', '.join(SOLID_TYPES)}, not {solid_type!r}")
    if not len(vertices):
        raise ValueError("its mesh has no vertices")
    if not np.isfinite(vertices).all():
        raise ValueError("its mesh has vertices that are not finite numbers")
    if (vertices == vertices[0]).all():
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
    return hull if _deepest_hollow(surface, hull) < SHALLOWEST_HOLLOW else None


def _deepest_hollow(surface: Surface, hull: Hull) -> float:
    """How far a face lies inside the hull, as a share of the mesh's size."""
    middles = surface.corners[:: 1 + len(surface.corners) // MOST_DEPTH_SAMPLES].mean(axis=1)
    heights = np.full(len(middles), -np.inf)
    for planes in np.array_split(np.asarray(hull.planes, np.float64), 1 + len(hull.triangles) // LARGEST_CONVEX):
        heights = np.maximum(heights, (dot(middles[:, None], planes[:, :3]) - planes[:, 3]).max(1, initial=-np.inf))
    return float(-heights.min() / surface.size)


def _is_nearly_convex(surface: Surface, hull: Hull) -> bool:
    if not surface.area:
        return True
    if surface.mass_properties is None:  # a sheet, which is convex only if it is about flat
        return 2 * hull.mass_properties.volume / hull.area < NEARLY_CONVEX_DEPTH * surface.size / 3
    if abs(surface.mass_properties.volume / hull.mass_properties.volume - 1) < FILLED and not surface.has_opening:
        return True  # faces inside it, as between the copies of an array, are no hollows
    is_full = surface.mass_properties.volume > NEARLY_CONVEX_VOLUME * hull.mass_properties.volume
    return is_full and not surface.has_opening and _deepest_hollow(surface, hull) < NEARLY_CONVEX_DEPTH


def _fluid_volume(surface: Surface) -> Shape:
    if surface.sealed is None:
        raise ValueError("its mesh has no faces")
    return _hull_if_convex(surface) or TriangleMesh(*surface.sealed)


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
