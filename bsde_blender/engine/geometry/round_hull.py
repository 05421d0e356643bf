"""The convex shape of a barrel or an egg, and the hull of a tyre or a bottle."""

import math

import numpy as np

from ..kernel.vectors import Vec3
from . import frames
from .mass import Floats
from .roundness import FEWEST_SIDES, Revolution, revolution_about, round_axes
from .shapes import Hull, Shape
from .topology import area_vectors


class RoundHull(Hull):
    """A hull that collides as the body of revolution that its facets stand for."""

    def __init__(self, hull: Hull, revolution: Revolution) -> None:
        vars(self).update({name: value for name, value in vars(hull).items() if name != "_packed"})
        self.geometry, (axis, profile, sagitta) = hull.geometry.copy(), revolution
        self._attach(**hull._borrowed, profile=profile)
        self.geometry["axis"] = axis
        radius, inside = float(profile[:, 0].max()), hull.geometry["inside"]
        sides = (self._profile_extent(np.eye(3) * sign) + inside * sign for sign in (1, -1))
        self.geometry["half"] = np.maximum(*sides)
        self.geometry["reach"] = frames.length(inside) + frames.length(profile).max()
        self.geometry["rolling_radius"], self.geometry["facet"] = radius, math.sqrt(8 * radius * sagitta)
        self.geometry["hull_error"] += sagitta

    @classmethod
    def of(cls, hull: Hull) -> "RoundHull | None":
        if len(hull.vertices) <= FEWEST_SIDES:
            return None
        mass, planes = hull.mass_properties, np.asarray(hull.planes, np.float64)
        offsets = planes[:, 3] - frames.dot(planes[:, :3], mass.center)
        for axis in round_axes(mass.inertia, area_vectors(hull.vertices[hull.triangles])):
            if revolution := revolution_about(axis, hull.vertices - mass.center, planes[:, :3], offsets):
                return cls(hull, revolution)
        return None

    @property
    def profile(self) -> Floats:
        return self._borrowed["profile"]

    def _profile_extent(self, directions: Floats) -> Floats:
        rises, profile = frames.dot(directions, self.geometry["axis"])[:, None], self._borrowed["profile"]
        extents: Floats = (np.sqrt(np.maximum(1 - rises * rises, 0)) * profile[:, 0] + rises * profile[:, 2]).max(
            axis=1
        )
        return extents

    def scaled(self, factors: Vec3) -> Shape:
        hull = Hull(self.vertices * factors)
        return RoundHull.of(hull) or hull
