"""Find the box, sphere, cylinder or capsule that a mesh stands for, however it lies in its own frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .frames import axes_around, axes_of, cross, dot, length, to_quaternions, transform
from .roundness import ROUND_TOLERANCE, largest, round_axes
from .shapes import Box, Capsule, Cylinder, Sphere
from .surface import Surface

Primitive = Box | Sphere | Cylinder | Capsule

# A box has no facets to forgive, and a share of a wide floor would hide real bumps, so it allows only rounding error.
BOX_TOLERANCE = 1e-4
# A cylinder of 16 sides is the coarsest round shape within the tolerance.
FEWEST_ROUND_VERTICES = 32
# The thickness given to a flat mesh, as a share of its size.
THINNEST = 1e-3


class Bounds(NamedTuple):
    """The smallest box along `axes` that holds a mesh."""

    axes: np.ndarray
    center: np.ndarray
    half: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, axes: np.ndarray) -> "Bounds":
        along = transform(axes.T, points)
        low, high = along.min(axis=0), along.max(axis=0)
        half = (high - low) / 2
        half[half < BOX_TOLERANCE * THINNEST * half.max()] = THINNEST * half.max()
        return cls(axes, transform(axes, (low + high) / 2), half)

    def local(self, points: np.ndarray) -> np.ndarray:
        return transform(self.axes.T, points - self.center)

    def box(self) -> Box:
        return Box(self.half, center=self.center, rotation=to_quaternions(self.axes))

    def cylinder(self, radius: float) -> Cylinder:
        return Cylinder(radius, 2 * self.half[2], center=self.center, rotation=to_quaternions(self.axes))

    def capsule(self, radius: float) -> Capsule | Sphere:
        if self.half[2] <= radius:
            return Sphere(radius, center=self.center)
        return Capsule(radius, 2 * (self.half[2] - radius), center=self.center, rotation=to_quaternions(self.axes))


def recognise(surface: Surface) -> Primitive | None:
    mass = surface.mass_properties
    if mass is None or surface.is_lopsided:
        return None
    for axes in _box_axes(surface):
        bounds = Bounds.of(surface.vertices, axes)
        if _fills(mass.volume, 8 * bounds.half.prod(), BOX_TOLERANCE):
            reach = np.abs(bounds.local(_samples(surface))) / bounds.half
            if reach.max(axis=1).min() > 1 - BOX_TOLERANCE:
                return bounds.box()
    if len(surface.vertices) < FEWEST_ROUND_VERTICES:
        return None
    samples = _samples(surface)
    distances = length(samples - mass.center)
    radius = float(distances.max())
    if distances.min() >= (1 - ROUND_TOLERANCE) * radius:
        center = Bounds.of(surface.vertices, np.eye(3)).center
        # Bounds of a symmetric mesh give its centre to the last bit, so that a ball dropped on another stays on it.
        return Sphere(radius, center=center if length(center - mass.center) < BOX_TOLERANCE * radius else mass.center)
    for axis in round_axes(np.asarray(mass.inertia), surface.area_vectors):
        bounds = Bounds.of(surface.vertices, axes_around(axis))
        # With an odd number of sides the bounds are off the axis; the centre of mass is on it.
        offset = bounds.local(np.asarray(mass.center)) * (1, 1, 0)
        if shape := _turned(
            bounds._replace(center=bounds.center + transform(bounds.axes, offset)), samples, mass.volume
        ):
            return shape
    return None


def _fills(volume: float, shape_volume: float, tolerance: float) -> bool:
    return abs(volume - shape_volume) <= 3 * tolerance * shape_volume


def _samples(surface: Surface) -> np.ndarray:
    """The vertices, and the middles of faces and edges, where facets lie deepest."""
    corners = surface.corners
    midpoints = (corners + corners[:, [1, 2, 0]]).reshape(-1, 3) / 2
    return np.concatenate([surface.vertices, corners.sum(axis=1) / 3, midpoints])


def _box_axes(surface: Surface) -> Iterator[np.ndarray]:
    z = largest(surface.area_vectors)
    # Every face of a box lies along or across any other. Most meshes fail this, and are spared the rest.
    along, areas = np.abs(dot(surface.area_vectors, z)), length(surface.area_vectors)
    if np.minimum(along, areas - along).sum() > ROUND_TOLERANCE * surface.area:
        return
    yield np.eye(3)
    y = largest(cross(surface.area_vectors, z))
    yield axes_of(np.stack([y, y, z], axis=-1))


def _turned(bounds: Bounds, samples: np.ndarray, volume: float) -> Primitive | None:
    """The cylinder or capsule along the Z axis of `bounds` on which all the samples lie."""
    local = bounds.local(samples)
    out, along, half_height = length(local[:, :2]), np.abs(local[:, 2]), bounds.half[2]
    radius = float(out.max())
    on_side, on_cap = out >= (1 - ROUND_TOLERANCE) * radius, half_height - along <= ROUND_TOLERANCE * bounds.half.min()
    if (on_side | on_cap).all() and _fills(volume, 2 * np.pi * radius * radius * half_height, ROUND_TOLERANCE):
        return bounds.cylinder(radius)
    beyond = np.maximum(along - (half_height - radius), 0)
    if (np.abs(np.sqrt(out * out + beyond * beyond) - radius) <= ROUND_TOLERANCE * radius).all():
        return bounds.capsule(radius)
    return None
