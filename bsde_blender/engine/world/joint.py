"""A joint between two solids, or between a solid and the world."""

import math
from typing import Any

import numpy as np

from .. import checks
from ..geometry.records import NONE
from ..joints.alignment import Line, lined_up
from ..joints.springs import sag_of
from ..joints.types import COUPLED, FREE, OPTIONS, RADIAL, Axis, JointType, axes_for, gimbal_shift, main_axis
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
from .gearing import Axles, mount_gauges, screw_lead, write_coupling
from .settings import Configurable, Setting
from .solid import Solid
from .storage import Storage

CYCLE = Quat(0.5, 0.5, 0.5, 0.5)  # takes X to Y, Y to Z and Z to X
PLACING = {"anchor", "rotation", "axis"}  # which a gear takes from its axles
NARROWEST_CONE = 0.02  # of its other half angle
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
    rotation_a = Setting(checks.quaternion)  # the frame on one solid; angles count from where the two agree
    rotation_b = Setting(checks.quaternion)
    axis = Setting(checks.direction)  # its Z
    axis_a = Setting(checks.direction)  # for a universal joint, these four are its two pins
    axis_b = Setting(checks.direction)
    local_axis_a = Setting(checks.direction)
    local_axis_b = Setting(checks.direction)

    length = Setting(_not_negative)  # by default the distance between the anchors
    limits = Setting(checks.optional(checks.interval))
    cone_limit = Setting(_not_negative)
    cone_limit_y = Setting(_not_negative)  # of the swing about Y, if it differs from that about X
    spring_frequency = Setting(_not_negative)
    spring_stiffness = Setting(_not_negative)
    spring_counts_load = Setting(checks.flag, True)
    spring_damping = Setting(_not_negative)
    spring_rest = Setting(_number)
    motor_speed = Setting(_number)
    motor_target = Setting(_number)
    motor_force = Setting(_not_negative)
    axes = Setting(checks.optional(_axes))

    ratio = Setting(_number)  # turns of A for one of B; for a pulley, how often B's end of the rope counts
    lead = Setting(_number)  # travel in one turn
    wheel_a = Setting(checks.optional(checks.vector))  # of a pulley, in the world
    wheel_b = Setting(checks.optional(checks.vector))
    muscle_stiffness = Setting(checks.not_negative, 0.0)  # N m/rad, towards the turn between the poses that are driven
    muscle_damping = Setting(checks.not_negative, 0.0)  # N m s/rad, towards the spin between those
    turn_damping = Setting(checks.not_negative, 0.0)  # and towards no spin
    collide = Setting(checks.flag, False)
    break_force = Setting(checks.endless, math.inf)
    break_torque = Setting(checks.endless, math.inf)
    broken = Setting(checks.flag, False)

    def __init__(
        self,
        storage: Storage,
        kind: Any,
        solids: tuple[Solid, Solid | None],
        settings: dict[str, Any],
        axles: Axles | None,
    ) -> None:
        self.name, self.type = settings.pop("name", ""), checks.member_of(JointType)("type", kind)
        self.solid_a, self.solid_b = solids
        self._serial = storage.next_serial()
        if "data" in settings:
            self.data = settings.pop("data")
        self.break_time: float | None = None
        self._settings: dict[str, Any] = {**self.DEFAULTS, "frame_a": IDENTITY, "frame_b": IDENTITY}
        a, b = self.solid_a.position, (self.solid_b or self.solid_a).position
        anchors: dict[str, Any] = {"anchor_a": a, "anchor_b": b} if self.type in RADIAL else {"anchor": (a + b) * 0.5}
        if self.type in RADIAL and "anchor" in settings:  # the far end: the solid hangs by its origin
            anchors["anchor_b"] = settings.pop("anchor")
        if self.type == JointType.PULLEY:
            wheel = settings.pop("anchor", (a + b) * 0.5)
            anchors = {"anchor_a": a, "anchor_b": b, "wheel_a": wheel, "wheel_b": wheel, "ratio": 1.0}
        if axles:
            anchors, settings = axles.settings(self.type), {x: settings[x] for x in settings.keys() - PLACING}
            self._settings["sense"] = anchors.pop("sense")
        changes = self._checked({"rotation": IDENTITY, **anchors, **settings})
        self._storage: Storage | None = storage
        self.index = storage.new_joint()
        record = self._record
        record["part"]["body"], record["base"]["body"] = (
            self.solid_a.index,
            self.solid_b.index if self.solid_b else NONE,
        )
        record["muscle"]["part_rotation"], record["muscle"]["base_rotation"] = self._pose("a")[1], self._pose("b")[1]
        if axles:
            mount_gauges(record["coupling"], axles)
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
            case "rotation_a" | "rotation_b":
                return self._frame(side)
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
            own = changes.pop(f"rotation_{side}", frame)
            local = compose(conjugate(rotation), own) if own else self._settings[f"frame_{side}"]
            if direction := changes.pop(f"axis_{side}", None):
                changes.setdefault(f"local_axis_{side}", unrotate(rotation, direction))
            if direction := changes.pop(f"local_axis_{side}", None):
                local = compose(shortest_turn(rotate(local, self._pin(side)), direction), local)
            changes[f"frame_{side}"] = local
        settings = self._settings | changes
        if self.type in RADIAL and settings.get("length") is None:
            a, b = (self._pose(s)[0] + rotate(self._pose(s)[1], settings[f"local_anchor_{s}"]) for s in "ab")
            settings["length"] = changes["length"] = checks.not_negative("length", length(a - b))
        if self.type in COUPLED:
            self._reconcile_coupling(settings, changes)
        changes["all_axes"] = axes_for(self.type, settings)

    def _reconcile_coupling(self, settings: dict[str, Any], changes: dict[str, Any]) -> None:
        name = "ratio" if "ratio" in OPTIONS[self.type] else "lead"
        a, b = (self._pose(s)[0] + rotate(self._pose(s)[1], settings[f"local_anchor_{s}"]) for s in "ab")
        if settings.get(name) is None:  # One that has a value keeps it.
            frame = compose(self.solid_a.rotation, settings["frame_a"])
            settings[name] = changes[name] = self._settings.get(name) or screw_lead(self.solid_a, a, frame)
        if self.type == JointType.PULLEY:
            if not (self.solid_b and settings["wheel_a"] and settings["wheel_b"] and settings["ratio"] > 0):
                raise ValueError("a pulley joint needs two solids, two wheels and a ratio above zero")
            if settings.get("length") is None:
                changes["length"] = length(a - settings["wheel_a"]) + settings["ratio"] * length(
                    b - settings["wheel_b"]
                )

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
        cone, muscle = settings.get("cone_limit"), record["muscle"]
        across: Any = cone if settings.get("cone_limit_y") is None else settings["cone_limit_y"]
        record["ellipse"] = max(cone / max(across, NARROWEST_CONE * cone), NARROWEST_CONE) if cone else 1.0
        strengths = [settings[name] for name in ("muscle_stiffness", "muscle_damping", "turn_damping")]
        muscle["stiffness"], muscle["damping"], muscle["drag"] = strengths
        record["must_factor"] = self.type in COUPLED or strengths[0] > 0
        record["is_idle"] = self.type == JointType.GENERIC and axes == (FREE,) * 6 and not any(strengths)
        if self.type in COUPLED:
            write_coupling(self, record, settings, changes)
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
