"""Turn an artist's mesh into collision shapes and mass properties."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .clean import surface_of
from .frames import dot, length
from .mass import MassProperties
from .moving import deepest_hollow, moving_shapes
from .recognise import Bounds, Primitive, recognise
from .records import CAVITY
from .shapes import Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh
from .surface import Surface
from .topology import used_part
from .walls import Walls, walls_of

PRIMITIVES = {"OBB": Box, "SPHERE": Sphere, "CYLINDER": Cylinder, "CCYLINDER": Capsule}
SOLID_TYPES = ("AUTO", "AABB", *PRIMITIVES, "PLANE", "HULL", "MESH")

# A static mesh with more triangles is scenery: its triangles are exact, and looking for a simpler shape costs seconds.
LARGEST_RECOGNISED = 20_000
# Testing convexity costs triangles × planes.
LARGEST_CONVEX = 1_000
# A face this share of the mesh's size inside its hull is a real hollow, not rounding error.
SHALLOWEST_HOLLOW = 1e-5
STANDING = 0.9999  # cosine
EVEN_WALLS = 1e-3  # of the reach
WORLD_AXES = np.eye(3)


class Fit(NamedTuple):
    shapes: tuple[Shape, ...]
    mass_properties: MassProperties | None  # None unless the solid is dynamic
    is_filled: bool = False  # The shapes hide an inside that a room would have.


def fit(
    vertices: np.ndarray,
    triangles: np.ndarray,
    solid_type: str = "AUTO",
    *,
    dynamic: bool = True,
    fluid: bool = False,
    wall: float = 0.0,
    is_room: bool = False,
    world_axes: np.ndarray | None = None,
    own_axes: np.ndarray | None = None,
) -> Fit:
    """Shapes for a mesh whose scale is applied. Axes are columns in the mesh's frame.

    An AABB and the level of a flat fluid follow `world_axes`; other chosen primitives follow `own_axes`.
    A room has solids inside it, so it is not made one filled shape.
    Raises ValueError with a cause that an artist can act on.
    """
    vertices, triangles = np.asarray(vertices, np.float64), np.asarray(triangles, np.int64).reshape(-1, 3)
    world_axes, own_axes = (WORLD_AXES if axes is None else axes for axes in (world_axes, own_axes))
    _check(vertices, solid_type, dynamic)
    if solid_type == "PLANE":
        return Fit((Plane(own_axes[:, 2], float(dot(vertices, own_axes[:, 2]).max())),), None)
    exact = solid_type == "MESH" or (solid_type == "AUTO" and (is_room or len(triangles) > LARGEST_RECOGNISED))
    if exact and not (dynamic or fluid):
        return Fit((_exact(vertices, triangles),), None)
    has_faces = solid_type in ("AUTO", "MESH") and len(triangles)
    surface = surface_of(*used_part(vertices, triangles)) if has_faces else surface_of(vertices, triangles)
    if fluid and len(triangles) and surface.mass_properties is None:
        return Fit((Plane(world_axes[:, 2], float(dot(surface.vertices, world_axes[:, 2]).mean())),), None)
    bounds = partial(Bounds.of, vertices, world_axes if solid_type == "AABB" else own_axes)
    if not dynamic:
        shape = _fixed_shape(surface, solid_type, fluid, bounds) or _exact(vertices, triangles)
        return Fit((shape,), None, not isinstance(shape, TriangleMesh))
    stands = standing_axis(world_axes[:, 2])
    ups = own_axes[:, 2], own_axes[:, 2] if stands is None else stands
    is_room |= solid_type == "MESH" and wall > 0
    walls = walls_of(surface, ups, wall, is_room) if surface.area else None
    # A mesh that encloses nothing and has no Wall weighs what the convex shape around it does.
    is_card = not wall and surface.mass_properties is None
    if solid_type not in ("AUTO", "MESH"):
        return _fit_chosen(surface, None if is_card else walls, solid_type, bounds)
    if not walls:
        raise ValueError("its mesh has no faces with any area; to wrap its vertices, set Shape to Convex Hull")
    has_cavity = walls.mass_properties.cavity > 0
    is_filled = not walls.is_open and (has_cavity or not surface.is_closed)
    if solid_type == "AUTO" and not (walls.is_open or (is_room and has_cavity)):
        if found := recognise(_outside(surface, walls)):
            return Fit((found,), _with_walls(found, walls), is_filled)
    shapes = moving_shapes(walls, solid_type == "AUTO", keeps_cavity=is_room or solid_type == "MESH")
    is_card &= len(shapes) == 1 and isinstance(shapes[0], Hull)
    return Fit(shapes, shapes[0].mass_properties if is_card else walls.mass_properties, is_filled)


def _fixed_shape(surface: Surface, solid_type: str, fluid: bool, bounds: Callable[[], Bounds]) -> Shape | None:
    """None where only the triangles will do. A hole is a way in, as with a crate that has no lid."""
    found = recognise(surface) if solid_type in ("AUTO", *PRIMITIVES) and (fluid or surface.is_closed) else None
    if found and (solid_type == "AUTO" or isinstance(found, PRIMITIVES[solid_type])):
        return found
    if solid_type in ("AUTO", "MESH"):
        return _fluid_volume(surface) if fluid else _hull_if_convex(surface)
    return Hull(surface.vertices) if solid_type == "HULL" else _around(bounds(), solid_type)


def _fit_chosen(surface: Surface, walls: Walls | None, solid_type: str, bounds: Callable[[], Bounds]) -> Fit:
    """The convex shape that the artist chose for a dynamic solid, with the weight of its walls."""
    if solid_type == "HULL":
        hull = Hull(surface.vertices)
        return Fit((hull,), (walls or hull).mass_properties)
    found = recognise(_outside(surface, walls)) if walls and solid_type in PRIMITIVES else None
    if walls and found and isinstance(found, PRIMITIVES[solid_type]):
        return Fit((found,), _with_walls(found, walls))
    shape = _around(bounds(), solid_type)
    return Fit((shape,), _spread_over(shape, walls))


def standing_axis(up: np.ndarray) -> np.ndarray | None:
    """The axis of a mesh that has been stood upright on purpose. Things that are strewn at random have none."""
    return np.rint(up) + 0.0 if np.abs(up).max() > STANDING else None


def _outside(surface: Surface, walls: Walls | None) -> Surface:
    return Surface(*used_part(walls.vertices, walls.outside)) if walls and (walls.traits & CAVITY).any() else surface


def _with_walls(shape: Primitive, walls: Walls) -> MassProperties:
    """A hollow primitive has the shape's own centre if its walls are even, so that it rolls without a wobble."""
    mass, center = walls.mass_properties, shape.mass_properties.center
    if not (mass.cavity or walls.is_open):
        return shape.mass_properties
    return mass._replace(center=center) if length(mass.center - center) < EVEN_WALLS * shape.reach else mass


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
    return hull if deepest_hollow(surface.corners, hull) < SHALLOWEST_HOLLOW * surface.size else None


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


def _spread_over(shape: Primitive, walls: Walls | None) -> MassProperties:
    """The mesh's own volume, spread evenly through `shape` so that a chosen sphere rolls without a wobble."""
    even = shape.mass_properties
    if walls is None:
        return even
    real = walls.mass_properties
    return real._replace(center=even.center, inertia=even.inertia * (real.volume / even.volume))
