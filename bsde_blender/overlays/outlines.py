"""Shapes as lines, in the frame of their solid. Lines are arrays of (n, 2, 3)."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.round_hull import RoundHull
from ..engine.geometry.shapes import Polyhedron
from ..engine.geometry.topology import pair_keys

NO_LINES = np.empty((0, 2, 3), np.float32)
ROUND = 24  # lines in a circle
MOST_RINGS = 8  # of a round hull
CREASE = 1e-4  # 1 − cos of the angle between two triangles that are not one face
MOST_TRIANGLES = 200_000  # A larger mesh shows only some of its triangles.
PLANE_GRID = np.linspace(-1, 1, 9)
UPRIGHTS = np.array([[(x, y, -1), (x, y, 1)] for x in (-1, 1) for y in (-1, 1)], np.float32)
CUBE = np.concatenate([np.roll(UPRIGHTS, turn, axis=2) for turn in range(3)])

_known: "WeakKeyDictionary[engine.Shape, np.ndarray]" = WeakKeyDictionary()


def path(points: np.ndarray) -> np.ndarray:
    return np.stack([points[:-1], points[1:]], axis=1)


def arc(begin: float = 0.0, end: float = math.tau) -> np.ndarray:
    """Points of the unit circle about Z."""
    angles = np.linspace(begin, end, 2 + int(abs(end - begin) / math.tau * (ROUND - 1)))
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])


def placed(lines: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """A copy of the lines for each of the matrices."""
    poses = poses.reshape(-1, 4, 4).astype(np.float32)
    points = lines.reshape(-1, 3).astype(np.float32) @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
    return points.reshape(-1, 2, 3)


def joined(groups: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([NO_LINES, *groups], dtype=np.float32)


def of_shapes(shapes: tuple["engine.Shape", ...], reach: float) -> np.ndarray:
    for shape in shapes:
        if not isinstance(shape, engine.Plane) and shape not in _known:
            _known[shape] = _outline(shape)
    return joined(
        [_on_shape(each, _grid() * reach) if isinstance(each, engine.Plane) else _known[each] for each in shapes]
    )


def thinned(lines: np.ndarray, stride: int) -> np.ndarray:
    """Every so many lines, but no fewer than a box has."""
    return lines[:: max(min(stride, len(lines) // len(CUBE)), 1)]


def diamonds(points: np.ndarray, normals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Four lines around each point, across its normal."""
    first = frames.unit(frames.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])) * sizes[:, None]
    second = frames.cross(normals, first)
    corners = (points[:, None] + np.stack([first, second, -first, -second], axis=1)).astype(np.float32)
    return np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 3)


def edges_of(triangles: np.ndarray) -> np.ndarray:
    """Pairs of indices, three for each triangle."""
    return triangles[:: 1 + len(triangles) // MOST_TRIANGLES, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64)


def _outline(shape: "engine.Shape") -> np.ndarray:
    ring = path(arc())
    if isinstance(shape, engine.Sphere):
        return _on_shape(shape, joined([np.roll(ring, turn, axis=2) for turn in range(3)]) * shape.radius)
    if isinstance(shape, engine.Box):
        return _on_shape(shape, CUBE * shape.half_extents)
    if isinstance(shape, engine.Cylinder | engine.Capsule):
        top, dome = np.array((0, 0, shape.height / 2)), path(arc(0, math.pi))
        caps = [dome[..., [0, 2, 1]], dome[..., [2, 0, 1]]] if isinstance(shape, engine.Capsule) else []
        end = joined([ring, *caps]) * shape.radius + top
        feet = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]) * shape.radius
        return _on_shape(shape, joined([end, end * (1, 1, -1), np.stack([feet - top, feet + top], axis=1)]))
    if isinstance(shape, RoundHull):
        return _turned(shape)
    assert isinstance(shape, Polyhedron)
    return _creases(shape.vertices, shape.triangles)


def _turned(shape: RoundHull) -> np.ndarray:
    """Its profile four times round, and some of its rings."""
    profile = np.concatenate([shape.profile[:1] * (0, 0, 1), shape.profile, shape.profile[-1:] * (0, 0, 1)])
    rings = [path(arc()) * r + (0, 0, z) for r, _, z in shape.profile[:: 1 + len(shape.profile) // MOST_RINGS]]
    sides = [path(profile[:, order] * (sign, sign, 1)) for order in ([0, 1, 2], [1, 0, 2]) for sign in (1, -1)]
    axes = frames.axes_around(shape.geometry["axis"])
    return placed(joined(rings + sides), frames.to_matrices(axes, shape.mass_properties.center))


def _creases(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Each edge once, but for those inside a flat face."""
    edges = np.sort(edges_of(triangles), axis=1)
    a, b, c = vertices[triangles[:: 1 + len(triangles) // MOST_TRIANGLES]].transpose(1, 0, 2)
    keys = pair_keys(*edges.T)
    order = np.argsort(keys)
    normals = frames.unit(frames.cross(b - a, c - a))[order // 3]
    is_repeat = keys[order][1:] == keys[order][:-1]
    is_flat = is_repeat & (np.abs(frames.dot(normals[1:], normals[:-1])) > 1 - CREASE)
    return vertices[edges[order[~np.append(False, is_repeat) & ~np.append(is_flat, False)]]].astype(np.float32)


def _grid() -> np.ndarray:
    rows = np.array([[(x, -1, 0), (x, 1, 0)] for x in PLANE_GRID])
    return joined([rows, rows[..., [1, 0, 2]]])


def _on_shape(shape: "engine.Shape", lines: np.ndarray) -> np.ndarray:
    return placed(lines, frames.to_matrices(frames.to_axes(np.array(shape.rotation)), np.array(shape.center)))
