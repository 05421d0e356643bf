"""A joint between two solids, or between a solid and the world."""

import math
from typing import Any

import numpy as np

from .. import checks
from ..geometry.records import NONE
from ..joints.alignment import Line, lined_up
from ..joints.springs import sag_of
from ..joints.types import OPTIONS, RADIAL, Axis, JointType, axes_for, gimbal_shift, main_axis
from ..joints.weighing import weigh_joints
from ..kernel.vectors import (
    IDENTITY,
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO,
    Quat,
    Vec3,
    compose,
    conjugate,
    dot,
    length,
    rotate,
    shortest_turn,
    unrotate,
)
from ..records.state import Motion
from ..tolerances import PRECISION
from .edits import attach_joint, detach_joint, wake_joint
from .settings import Configurable, Setting
from .solid import Solid
from .storage import Storage

CYCLE = Quat(0.5, 0.5, 0.5, 0.5)  # takes X to Y, Y to Z and Z to X
ALL_OPTIONS = set().union(*OPTIONS.values())
_number, _not_negative = checks.optional(checks.number), checks.optional(checks.not_negative)


def _axes(name: str, value: Any) -> tuple[Axis, ...]:
    if not isinstance(value, list | tuple) or len(value) != 6 or not all(isinstance(each, Axis) for each in value):
        raise ValueError(f"{name} must be six Axis objects, not {value!r}")
    return tuple(value)


class Joint(Configurable):
    """Made by `World.add_joint`. It measures solid A against solid B, along or about the Z of the joint's frame.

    An anchor, axis or rotation given in the world is stored relative to each solid as it stands at that moment.
    """

    KIND = "joint"
    anchor = Setting(checks.vector)
    anchor_a = Setting(checks.vector)
    anchor_b = Setting(checks.vector)
    local_anchor_a = Setting(checks.vector)
    local_anchor_b = Setting(checks.vector)
    rotation = Setting(checks.quaternion)  # the whole frame
    axis = Setting(checks.direction)  # its Z
    axis_a = Setting(checks.direction)  # for a universal joint, these four are its two pins
    axis_b = Setting(checks.direction)
    local_axis_a = Setting(checks.direction)
    local_axis_b = Setting(checks.direction)

    length = Setting(_not_negative)  # by default the distance between the anchors
    limits = Setting(checks.optional(checks.interval))
    cone_limit = Setting(_not_negative)
    spring_frequency = Setting(_not_negative)
    spring_stiffness = Setting(_not_negative)
    spring_counts_load = Setting(checks.flag, True)
    spring_damping = Setting(_not_negative)
    spring_rest = Setting(_number)
    motor_speed = Setting(_number)
    motor_target = Setting(_number)
    motor_force = Setting(_not_negative)
    axes = Setting(checks.optional(_axes))

    collide = Setting(checks.flag, False)
    break_force = Setting(checks.endless, math.inf)
    break_torque = Setting(checks.endless, math.inf)
    broken = Setting(checks.flag, False)

    def __init__(
        self, storage: Storage, kind: Any, solids: tuple[Solid, Solid | None], settings: dict[str, Any]
    ) -> None:
        self.name, self.type = settings.pop("name", ""), checks.member_of(JointType)("type", kind)
        self.solid_a, self.solid_b = solids
        self._serial = storage.next_serial()
        if "data" in settings:
            self.data = settings.pop("data")
        self.break_time: float | None = None
        self._settings: dict[str, Any] = {**self.DEFAULTS, "frame_a": IDENTITY, "frame_b": IDENTITY}
        a, b = self.solid_a.position, (self.solid_b or self.solid_a).position
        anchors = {"anchor_a": a, "anchor_b": b} if self.type in RADIAL else {"anchor": (a + b) * 0.5}
        if self.type in RADIAL and "anchor" in settings:  # the far end: the solid hangs by its origin
            anchors["anchor_b"] = settings.pop("anchor")
        changes = self._checked({"rotation": IDENTITY, **anchors, **settings})
        self._storage: Storage | None = storage
        self.index = storage.new_joint()
        record = self._record
        record["part"]["body"], record["base"]["body"] = (
            self.solid_a.index,
            self.solid_b.index if self.solid_b else NONE,
        )
        attach_joint(storage.state, self.index)
        self._apply(self.DEFAULTS | changes)

    @property
    def position(self) -> float:
        """The distance or angle on the main axis. An angle counts whole turns if it has a limit, spring or motor."""
        apart, index = self.anchor_a - self.anchor_b, main_axis(self.type)
        if index < 3:
            return length(apart) if self.type in RADIAL else dot(apart, self.axis_b)
        q = compose(conjugate(self._frame("b")), self._frame("a"))
        angle, counted = 2 * math.atan2(q.z, q.w), float(self._record["axes"][index]["position"])
        return counted + math.remainder(angle - counted, math.tau)

    @property
    def force(self) -> Vec3:
        """N on solid A, as the last step ended."""
        return Vec3(*self._record["force"].tolist())

    @property
    def torque(self) -> Vec3:
        """N m on solid A, about its anchor."""
        return Vec3(*self._record["torque"].tolist())

    @property
    def has_spring(self) -> bool:
        return bool(self._record["axes"]["sprung"].any())

    @property
    def sags(self) -> tuple[float, ...]:
        """How far the weight that it carries moves each axis against its spring, if it moves only a little."""
        record = self._record
        assert self._storage is not None
        if self._storage.state["has_new_springs"]:
            weigh_joints(self._storage.state)
        axes, shift = record["axes"], self._shift
        rows: list[Any] = [np.array(axes[index // 3 * 3 + (index - shift) % 3]) for index in range(6)]
        return tuple(map(sag_of, rows))

    @property
    def _shift(self) -> int:
        return gimbal_shift(self._settings["all_axes"]) if self.type != JointType.BALL else 0

    @property
    def _record(self) -> Any:
        if self._storage is None:
            raise ValueError(f"{self} has been removed from its world")
        return self._storage.joints[self.index]

    def _line_up_with(self, guide: "Joint") -> bool:
        """If both are closed, hold the same solids, and nearly share an axis. All that is static counts as one."""
        if guide.type not in (JointType.HINGE, JointType.SLIDER) or self._movers != guide._movers or not self._movers:
            return False
        span = 2 * min(float(solid._body["reach"]) for solid in self._movers)
        is_closed = all(length(each.anchor_a - each.anchor_b) < PRECISION * span for each in (self, guide))
        own = Line(self.type, self.anchor, self.axis)
        line = lined_up(own, Line(guide.type, guide.anchor, guide.axis), span) if is_closed else None
        if line and line != own:
            self.configure(anchor=line.anchor, axis=line.axis)
        return line is not None

    @property
    def _movers(self) -> set[Solid]:
        return {solid for solid in (self.solid_a, self.solid_b) if solid and solid.motion != Motion.STATIC}

    def _pose(self, side: str) -> tuple[Vec3, Quat]:
        solid = self.solid_a if side == "a" else self.solid_b
        return (solid.position, solid.rotation) if solid else (ZERO, IDENTITY)

    def _frame(self, side: str) -> Quat:
        return compose(self._pose(side)[1], self._settings[f"frame_{side}"])

    def _pin(self, side: str) -> Vec3:
        return Z_AXIS if self.type != JointType.UNIVERSAL else X_AXIS if side == "a" else Y_AXIS

    def _read(self, name: str) -> Any:
        record, side = self._record, name[-1]
        match name:
            case "broken":
                return bool(record["broken"])
            case "anchor":
                return (self.anchor_a + self.anchor_b) * 0.5
            case "anchor_a" | "anchor_b":
                position, rotation = self._pose(side)
                return position + rotate(rotation, self._settings[f"local_{name}"])
            case "rotation":
                return self._frame("b")
            case "axis":
                return rotate(self._frame("b"), Z_AXIS)
            case "axis_a" | "axis_b":
                return rotate(self._frame(side), self._pin(side))
            case "local_axis_a" | "local_axis_b":
                return rotate(self._settings[f"frame_{side}"], self._pin(side))
        return self._settings.get(name)

    def _reconcile(self, changes: dict[str, Any]) -> None:
        for name in ALL_OPTIONS - OPTIONS[self.type]:
            if changes.get(name) is not None:
                raise ValueError(f"a {self.type.name.lower()} joint has no {name}")
        anchor, frame = changes.pop("anchor", None), changes.pop("rotation", None)
        if axis := changes.pop("axis", None):
            frame = frame or self._frame("a")
            frame = compose(shortest_turn(rotate(frame, Z_AXIS), axis), frame)
        for side in "ab":
            position, rotation = self._pose(side)
            if point := changes.pop(f"anchor_{side}", anchor):
                changes.setdefault(f"local_anchor_{side}", unrotate(rotation, point - position))
            local = compose(conjugate(rotation), frame) if frame else self._settings[f"frame_{side}"]
            if direction := changes.pop(f"axis_{side}", None):
                changes.setdefault(f"local_axis_{side}", unrotate(rotation, direction))
            if direction := changes.pop(f"local_axis_{side}", None):
                local = compose(shortest_turn(rotate(local, self._pin(side)), direction), local)
            changes[f"frame_{side}"] = local
        settings = self._settings | changes
        if self.type in RADIAL and settings.get("length") is None:
            a, b = (self._pose(s)[0] + rotate(self._pose(s)[1], settings[f"local_anchor_{s}"]) for s in "ab")
            settings["length"] = changes["length"] = checks.not_negative("length", length(a - b))
        changes["all_axes"] = axes_for(self.type, settings)

    def _apply(self, changes: dict[str, Any]) -> None:
        record, settings = self._record, self._settings | changes  # A checkpoint may hold the old.
        self._settings, self._packed = settings, None
        axes = settings["all_axes"]
        shift = self._shift
        for side, end in (("a", record["part"]), ("b", record["base"])):
            frame = settings[f"frame_{side}"]
            for _ in range(shift):
                frame = compose(frame, CYCLE)
            end["anchor"], end["frame"] = settings[f"local_anchor_{side}"], frame
        for index, row in enumerate(record["axes"]):
            axes[index // 3 * 3 + (index + shift) % 3].write(row)
        record["radial"], record["swivel"] = (
            self.type in RADIAL,
            self.type == JointType.BALL and axes[3:] != (Axis(),) * 3,
        )
        record["driven"] = any(axis.runs_on for axis in axes)
        if record["counts_load"] != settings["spring_counts_load"] or any("anchor" in name for name in changes):
            record["counts_load"], record["is_weighed"] = settings["spring_counts_load"], False
        for name in ("collide", "break_force", "break_torque"):
            record[name] = min(settings[name], checks.LARGEST * 1e6) if settings[name] < math.inf else math.inf
        if "broken" in changes:
            record["broken"] = record["reported"] = changes["broken"]
            self.break_time = None
        assert self._storage is not None
        wake_joint(self._storage.state, self.index)

    def _remove(self) -> None:
        assert self._storage is not None
        detach_joint(self._storage.state, self.index)
        self._storage.free_joint(self.index)
        self._storage = None
