"""Joints as lines: each free axis, its limits, and where the joint stands between them."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from ..engine.geometry import frames
from ..shot.ids import Id
from ..shot.joint_types import RADIAL
from ..shot.overlaps import UNHELD
from ..shot.values import Joint, Rows
from . import outlines
from .outlines import arc, joined, path

SIZE = 0.6  # of the smaller solid's reach
WORLD = -1  # its row, after those of the bodies
X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)
KNOT = joined([path(np.array([-axis, axis]) / 8) for axis in (X, Y, Z)])
# On solid B go the axes and limits, and on solid A the needle.
Figure = dict[str, np.ndarray]


class JointLines:
    def __init__(self, joints: list[Joint], rows: Rows, reach: np.ndarray) -> None:
        self._joints = joints = [joint for joint in joints if joint.options != UNHELD]
        ends = [[rows.row_of(body) if body else WORLD for body in joint.bodies] for joint in joints]
        self._ends = np.array(ends, np.int64).reshape(-1, 2)
        self._sizes = SIZE * np.append(reach, np.inf)[self._ends].min(axis=1, initial=np.inf)
        self._starts = np.array([_starts(joint) for joint in self._joints]).reshape(-1, 2, 4, 4)
        self._keyed = [row for row, joint in enumerate(self._joints) if joint.changes]
        self._figures: dict[Any, Figure] = {}
        self._kinds = [self._kind(row, joint.options) for row, joint in enumerate(self._joints)]

    def at(self, movements: np.ndarray, present: np.ndarray, elapsed: float, hidden: set[Id]) -> dict[str, np.ndarray]:
        """`movements` take each body from its start to where it is."""
        movements, is_there = np.concatenate([movements, [np.eye(4)]]), np.append(present, True)[self._ends].all(axis=1)
        for row in self._keyed:
            options = dict(self._joints[row].options)
            for frame, changes in self._joints[row].changes.items():
                options |= changes if frame <= elapsed else {}
            self._kinds[row] = self._kind(row, options)
        groups = defaultdict(list)
        for row, joint in enumerate(self._joints):
            if is_there[row] and joint.id not in hidden:
                groups[self._kinds[row]].append(row)
        poses, found = movements[self._ends] @ self._starts, defaultdict(list)
        for kind, rows in groups.items():
            for role, lines in self._figures[kind].items():
                found[role].append(outlines.placed(lines, poses[rows, int(role != "needle")]))
            found["needle"].append(poses[rows, :, :3, 3])  # a rope, or how far the joint has slid
        return {role: joined(groups) for role, groups in found.items()}

    def _kind(self, row: int, options: dict[str, Any]) -> Any:
        """Equal for joints that look alike."""
        kind, size = self._joints[row].type, float(f"{self._sizes[row]:.1e}")
        key = kind, size, _free_axes(kind, options), options.get("cone_limit"), options.get("cone_limit_y")
        if key not in self._figures:
            self._figures[key] = _figure(*key[1:])
        return key


def _starts(joint: Joint) -> np.ndarray:
    options = joint.options
    base = options.get("rotation", (0, 0, 0, 1))
    axes = frames.to_axes(np.array([options.get("rotation_a", base), base]))
    anchors = [options.get(f"anchor_{side}") or options["anchor"] for side in "ab"]
    return frames.to_matrices(axes, np.array(anchors))


def _free_axes(kind: str, options: dict[str, Any]) -> tuple[tuple[int, Any], ...]:
    """Their numbers, along X, Y, Z and then about them, with their limits."""
    if kind == "GENERIC":
        return tuple((number, axis.limits) for number, axis in enumerate(options["axes"]) if not axis.locked)
    numbers = {"HINGE": (5,), "BALL": (5,), "SCREW": (5,), "SLIDER": (2,), "UNIVERSAL": (3, 4)}
    return () if kind in RADIAL else tuple((number, options.get("limits")) for number in numbers.get(kind, ()))


def _figure(size: float, free: tuple[tuple[int, Any], ...], cone: float | None, cone_y: float | None) -> Figure:
    parts = defaultdict(list, needle=[KNOT * size])
    for number, limits in free:
        drawn = _sliding(size, limits) if number < 3 else _turning(size, limits)
        for role, lines in drawn.items():  # Each is drawn for Z, and rolled round to its own axis.
            parts["xyz"[number % 3] if role == "axis" else role].append(np.roll(lines, number + 1, axis=2))
    if cone is not None:
        swings = arc() * (cone_y or cone, cone, 0)
        angles = frames.length(swings)[:, None]
        rim = (frames.unit(swings) * np.sin(angles) + Z * np.cos(angles)) * size
        parts["limit"] += [path(rim), np.stack([rim[:-1:6] * 0, rim[:-1:6]], axis=1)]
        parts["needle"].append(path(np.array([ORIGIN, Z * size * 1.2])))
    return {role: joined(groups) for role, groups in parts.items()}


def _sliding(size: float, limits: tuple[float, float] | None) -> Figure:
    low, high = limits or (-2 * size, 2 * size)
    stops = [path(arc() * size / 4 + Z * end) for end in limits or ()]
    return {"axis": path(np.array([Z * low, Z * high])), "limit": joined(stops)}


def _turning(size: float, limits: tuple[float, float] | None) -> Figure:
    axis, needle = path(np.array([-Z, Z]) * size), path(np.array([ORIGIN, X * size * 1.2]))
    if limits is None:
        return {"axis": joined([axis, path(arc() * size)]), "needle": needle}
    rim = arc(limits[0], min(limits[1], limits[0] + math.tau + (limits[1] - limits[0]) % math.tau))
    return {"axis": axis, "limit": path(np.array([ORIGIN, *rim, ORIGIN]) * size), "needle": needle}
