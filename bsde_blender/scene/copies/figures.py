"""Collision shapes for thousands of instances, of which few differ in more than their size."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ...engine.geometry.fit import Fit
from ..inputs.meshes import Fitter, Mesh, Part, stretches
from .batch import Kind

# Sizes and proportions that agree to this many bits are the same. A turned float32 matrix holds about 20.
BITS = 17
ROUND = (engine.Sphere, engine.Capsule, engine.Cylinder)


class Figure(NamedTuple):
    """What an instance holds, whatever its transform."""

    parts: list[tuple[Mesh, np.ndarray | None, str]]  # each mesh, its matrix in the instance, and its solid type
    material: int
    dynamic: bool
    fluid: bool


class Fitted(NamedTuple):
    kinds: list[Kind]
    keys: tuple  # stand for the kinds
    kind: np.ndarray
    factors: np.ndarray
    centers: np.ndarray  # of mass
    reach: np.ndarray
    faults: dict[str, int]  # how many are left out for each cause


def fit(fitter: Fitter, figures: list[Figure], figure: np.ndarray, stretch: np.ndarray) -> Fitted:
    """For instances that each have one of `figures`, or -1, and a `stretch`."""
    count, keys = len(figure), []
    kinds: list[Kind] = []
    kind, factors, centers, reach = np.full(count, -1), np.ones((count, 3)), np.zeros((count, 3)), np.zeros(count)
    faults: dict[str, int] = defaultdict(int)
    for number, rows in _groups(figure[:, None]):
        if number[0] < 0:
            continue
        own = figures[number[0]]
        try:
            unstretched = fitter.fit(_parts(own, np.eye(3)), np.eye(3), own.dynamic, own.fluid).fit
            bases, factors[rows] = _factorised(stretch[rows], unstretched)
            for base, members in _groups(bases.reshape(-1, 9)):
                parts, members = _parts(own, base.reshape(3, 3)), rows[members]
                fitted = fitter.fit(parts, np.eye(3), own.dynamic, own.fluid)
                center = fitted.fit.mass_properties.center if own.dynamic else np.zeros(3)
                kind[members], centers[members] = len(kinds), center * factors[members]
                reach[members] = _reach(parts, fitted.fit, center) * factors[members].max(axis=1)
                kinds.append(Kind(fitted.fit, own.material, {}))
                keys.append((fitted.key, own.material))
        except ValueError as error:
            faults[str(error)] += int((kind[rows] < 0).sum())
    return Fitted(kinds, tuple(keys), kind, factors, centers, reach, faults)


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


def _parts(figure: Figure, base: np.ndarray) -> list[Part]:
    parts = []
    for mesh, matrix, solid_type in figure.parts:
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
