"""Makes the arrays of a triangle mesh: welded vertices, each triangle's neighbours, and a tree of boxes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernel.layout import Record, Table, dtype_of
from ..kernel.primitives import local
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, absolute, component, length, lower, splat, upper
from . import frames
from .features import feature_tables
from .mass import Floats
from .records import NONE, SHEET, Geometry, MeshNode, Triangle
from .topology import edge_keys

LEAF_TRIANGLES = 2
WELD = 1e-7  # of the mesh's largest extent: vertices that float32 could not tell apart are one


class MeshArrays(NamedTuple):
    center: Floats
    half: Floats
    vertices: Floats  # from the centre
    triangles: NDArray[Any]
    tables: dict[str, NDArray[Any]]  # the rest of its `Geometry`


class Swap(Record):
    triangle: Triangle


@kernel
def centroid(vertices: Table[Vec3], triangle: Triangle) -> Vec3:
    """Times three."""
    return vertices[triangle.corners[0]] + vertices[triangle.corners[1]] + vertices[triangle.corners[2]]


@kernel
def split_at_median(vertices: Table[Vec3], triangles: Table[Triangle], node: MeshNode, axis: int) -> None:
    """Quickselect: afterwards no triangle of the first half lies further along the axis than one of the second."""
    spare = local(Swap)
    first, last, middle = node.first, node.first + node.count - 1, node.first + node.count // 2
    while first < last:
        pivot = component(centroid(vertices, triangles[middle]), axis)
        left, right = first, last
        while left <= right:
            while component(centroid(vertices, triangles[left]), axis) < pivot:
                left += 1
            while component(centroid(vertices, triangles[right]), axis) > pivot:
                right -= 1
            if left <= right:
                spare.triangle = triangles[left]
                triangles[left] = triangles[right]
                triangles[right] = spare.triangle
                left, right = left + 1, right - 1
        if right < middle:
            first = left
        if middle < left:
            last = right


@entry
def build_mesh_tree(vertices: Table[Vec3], triangles: Table[Triangle], nodes: Table[MeshNode]) -> int:
    """Reorders the triangles, and returns the number of nodes used."""
    nodes[0].first, nodes[0].count = 0, triangles.count
    used, index = 1, 0
    while index < used:
        node = nodes[index]
        index += 1
        low, high, low_center, high_center = splat(HUGE), splat(-HUGE), splat(HUGE), splat(-HUGE)
        for each in range(node.first, node.first + node.count):
            center = centroid(vertices, triangles[each])
            low_center, high_center = lower(low_center, center), upper(high_center, center)
            for corner in triangles[each].corners:
                low, high = lower(low, vertices[corner]), upper(high, vertices[corner])
        node.low, node.high = low - absolute(low) * WELD, high + absolute(high) * WELD  # outwards, for float32
        if node.count > LEAF_TRIANGLES:
            spread = high_center - low_center
            axis = 0 if spread.x >= max(spread.y, spread.z) else 1 if spread.y >= spread.z else 2
            split_at_median(vertices, triangles, node, axis)
            half = node.count // 2
            nodes[used].first, nodes[used].count = node.first, half
            nodes[used + 1].first, nodes[used + 1].count = node.first + half, node.count - half
            node.first, node.count = used, 0
            used += 2
    return used


@entry
def refit_mesh(mesh: Geometry, duration: float) -> None:
    """Widen the tree's boxes to all that the vertices pass through in this time. Children follow their parents."""
    for index in range(mesh.nodes.count - 1, -1, -1):
        node, low, high = mesh.nodes[index], splat(HUGE), splat(-HUGE)
        if node.count == 0:
            left, right = mesh.nodes[node.first], mesh.nodes[node.first + 1]
            node.low, node.high = lower(left.low, right.low), upper(left.high, right.high)
            continue
        for each in range(node.first, node.first + node.count):
            for corner in mesh.triangles[each].corners:
                start = mesh.vertices[corner]
                end = start + mesh.velocities[corner] * duration if mesh.velocities.count > 0 else start
                low, high = lower(low, lower(start, end)), upper(high, upper(start, end))
        node.low, node.high = low - absolute(low) * WELD, high + absolute(high) * WELD
    mesh.half = upper(absolute(mesh.nodes[0].low), absolute(mesh.nodes[0].high))
    mesh.reach = length(mesh.half)


def _first_of_each(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, the index of the first row that equals it."""
    order = np.lexsort(keys.T)
    starts = np.concatenate([[True], (np.diff(keys[order], axis=0) != 0).any(axis=1)])
    first = np.empty(len(keys), np.int64)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first


def _beyond(corners: NDArray[np.int64]) -> NDArray[np.int64]:
    """Edges that are not shared by exactly two triangles count as open."""
    start, end, far = (np.roll(corners, -shift, axis=1).reshape(-1) for shift in range(3))
    keys = edge_keys(start, end)
    order = np.argsort(keys, kind="stable")
    same = np.concatenate([[False], np.diff(keys[order]) == 0, [False]])
    paired = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    beyond = np.full(len(keys), NONE, np.int64)
    beyond[order[paired]], beyond[order[paired + 1]] = far[order[paired + 1]], far[order[paired]]
    return beyond.reshape(-1, 3)


def has_area(vertices: Floats, corners: NDArray[np.int64]) -> NDArray[np.bool_]:
    a, b, c = (vertices[corners[:, side]] for side in range(3))
    longest = np.max([frames.dot(edge, edge) for edge in (b - a, c - b, a - c)], axis=0)
    usable: NDArray[np.bool_] = frames.length(frames.cross(b - a, c - a)) > WELD * longest
    return usable


def linked_triangles(corners: NDArray[np.int64], traits: Any) -> NDArray[Any]:
    triangles = np.zeros(len(corners), dtype_of(Triangle))
    triangles["corners"], triangles["beyond"], triangles["traits"] = corners, _beyond(corners), traits
    return triangles


def triangle_mesh(points: Floats, corners: NDArray[np.int64]) -> MeshArrays:
    used = points[np.bincount(corners.reshape(-1), minlength=len(points)) > 0]
    low, high = used.min(axis=0), used.max(axis=0)
    center, half = (low + high) / 2, (high - low) / 2
    vertices = points - center
    cell = WELD * max(2 * half.max(), WELD)
    corners = _first_of_each(np.rint(np.clip(vertices, -half, half) / cell).astype(np.int64))[corners]
    corners = corners[has_area(vertices, corners)]
    if len(corners) == 0:
        raise ValueError("triangles must have some area")
    corners = corners[_first_of_each(np.sort(corners, axis=1)) == np.arange(len(corners))]
    return mesh_arrays(center, half, vertices, corners)


def mesh_arrays(center: Floats, half: Floats, vertices: Floats, corners: Any, deforms: bool = False) -> MeshArrays:
    triangles = linked_triangles(corners, SHEET)
    nodes = np.zeros(2 * len(triangles), dtype_of(MeshNode))
    count = build_mesh_tree(vertices, triangles, nodes)  # type: ignore[arg-type]
    tables = {"nodes": nodes[:count].copy(), **feature_tables(vertices, triangles, deforms)}
    return MeshArrays(center, half, vertices, triangles, tables)
