"""Collision shapes for thousands of bodies, of which few differ in more than their size."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.fit import STANDING, Fit
from ..engine.geometry.mass import stretched_mass
from ..engine.kernel.vectors import Vec3
from .meshes import Fitter, Form, Mesh, Part, stretches

# Sizes and proportions that agree to this many bits are the same. A turned float32 matrix holds about 20.
BITS = 17
ROUND = (engine.Sphere, engine.Capsule, engine.Cylinder)


class Prototype(NamedTuple):
    """Bodies that differ only in size."""

    fit: Fit
    settings: int  # a place among the settings of their set
    sized: dict[tuple[float, ...], Fit]  # by factors

    def scaled(self, factors: tuple[float, ...]) -> Fit:
        if factors == (1, 1, 1):
            return self.fit
        if factors not in self.sized:
            scaled, mass = tuple(shape.scaled(Vec3(*factors)) for shape in self.fit.shapes), self.fit.mass_properties
            self.sized[factors] = Fit(scaled, mass and stretched_mass(mass, np.diag(factors)))
        return self.sized[factors]

    @property
    def center(self) -> np.ndarray:
        return self.fit.mass_properties.center if self.fit.mass_properties else np.zeros(3)


class Contents(NamedTuple):
    """What an instance holds, whatever its transform."""

    parts: list[tuple[Mesh, np.ndarray | None, str]]  # each mesh, its matrix in the instance, and its solid type
    settings: int
    form: Form


class Prototypes(NamedTuple):
    """Those that were found for some instances, and a row of each array for each instance."""

    found: list[Prototype]
    keys: tuple[Any, ...]  # stand for them
    prototype: np.ndarray
    factors: np.ndarray
    reach: np.ndarray
    faults: dict[str, int]  # how many are left out for each cause


def fit(
    fitter: Fitter, contents: list[Contents], held: np.ndarray, axes: np.ndarray, stretch: np.ndarray
) -> Prototypes:
    """For instances that each hold one of `contents`, or -1, and stand with `axes` after a `stretch`."""
    count, keys = len(held), []
    found: list[Prototype] = []
    prototype, factors, reach = np.full(count, -1), np.ones((count, 3)), np.zeros(count)
    faults: dict[str, int] = defaultdict(int)
    for number, rows in _groups(held[:, None]):
        if number[0] < 0:
            continue
        own = contents[number[0]]
        try:
            unstretched = fitter.fit(_parts(own, np.eye(3)), np.eye(3), own.form).fit
            # A wall keeps its thickness at any size, so each size is fitted.
            bases, factors[rows] = (stretch[rows], 1) if own.form.wall else _factorised(stretch[rows], unstretched)
            has_holes = own.form.dynamic and (
                unstretched.is_filled or any(isinstance(shape, engine.TriangleMesh) for shape in unstretched.shapes)
            )
            ups = np.rint(axes[rows, 2]) * (np.abs(axes[rows, 2]).max(axis=1, keepdims=True) > STANDING) * has_holes
            for kind, members in _groups(np.column_stack([bases.reshape(-1, 9), ups + 0.0])):
                parts, members = _parts(own, kind[:9].reshape(3, 3)), rows[members]
                # Boats that share a prototype have their keel where the first of them has it.
                fitted = fitter.fit(parts, axes[members[0]] if own.form.boat or kind[9:].any() else np.eye(3), own.form)
                prototype[members] = len(found)
                found.append(Prototype(fitted.fit, own.settings, {}))
                reach[members] = _reach(parts, fitted.fit, found[-1].center) * factors[members].max(axis=1)
                keys.append((fitted.key, own.settings))
        except ValueError as error:
            faults[str(error)] += int((prototype[rows] < 0).sum())
    return Prototypes(found, tuple(keys), prototype, factors, reach, faults)


def as_rooms(fitter: Fitter, contents: list[Contents], *instances: np.ndarray) -> dict[str, Any]:
    """The `as_room` of some instances. They are given as to `fit`."""
    rooms = fit(fitter, [each._replace(form=each.form._replace(is_room=True)) for each in contents], *instances)
    return {"prototypes": rooms.found, "prototype": rooms.prototype, "factors": rooms.factors}


def _groups(values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each distinct row, and where it occurs."""
    if not len(values):
        return []
    distinct, inverse, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    return list(zip(distinct, np.split(inverse.ravel().argsort(kind="stable"), counts.cumsum()[:-1]), strict=True))


def _factorised(stretch: np.ndarray, unstretched: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Each stretch as a base, which is fitted, and factors along the axes, which only scale the fitted shapes."""
    sizes = np.abs(stretch.diagonal(axis1=1, axis2=2))
    largest = sizes.max(axis=1, keepdims=True)
    # A round shape that is stretched unevenly is another shape.
    factors = np.repeat(largest, 3, axis=1) if any(isinstance(shape, ROUND) for shape in unstretched.shapes) else sizes
    mantissas, exponents = np.frexp(factors)
    return _rounded(stretch / factors[:, :, None]), np.ldexp(_rounded(mantissas), exponents)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values * 2.0**BITS) / 2.0**BITS + 0.0  # no −0


def _parts(contents: Contents, base: np.ndarray) -> list[Part]:
    parts = []
    for mesh, matrix, solid_type in contents.parts:
        if matrix is None:
            parts.append(Part(mesh, base, solid_type))
        else:
            placed = frames.in_axes(base.T, matrix[:3, :3])
            turn, offset = frames.axes_of(placed), frames.transform(base, matrix[:3, 3])
            parts.append(Part(mesh, stretches(turn, placed), solid_type, tuple(offset.tolist()), turn))
    return parts


def _reach(parts: list[Part], fit: Fit, center: np.ndarray) -> float:
    """A shape that the artist chose can be larger than the mesh."""
    reaches = [0.0]
    for mesh, stretch, solid_type, offset, turn in parts:
        vertices = frames.transform(stretch, mesh.vertices)
        vertices = vertices if turn is None else frames.transform(turn, vertices) + offset
        reaches.append(float(frames.length(vertices - center).max()))
        if solid_type not in ("AUTO", "HULL", "MESH"):
            reaches += [shape.reach + float(frames.length(np.subtract(shape.center, center))) for shape in fit.shapes]
    return max(reaches)
