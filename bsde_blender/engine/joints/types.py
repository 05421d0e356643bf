"""The types of joint, each as six axes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any

from .. import checks
from ..records.joints import UNLIMITED


class JointType(IntEnum):
    BALL = 1
    HINGE = 2
    SLIDER = 3
    UNIVERSAL = 4
    FIXED = 5
    ROPE = 6
    ROD = 7
    SPRING = 8
    GENERIC = 9
    GEAR = 10
    RACK = 11
    SCREW = 12
    PULLEY = 13


@dataclass(frozen=True)
class Axis:
    """One way of moving, in metres and newtons or in radians and newton metres. By default it is free."""

    locked: bool = False
    limits: tuple[float, float] | None = None
    spring_frequency: float = 0.0  # Hz; 0 for no spring
    spring_damping: float = 0.2  # ratio to critical
    spring_rest: float = 0.0
    motor_speed: float | None = None  # with a target, the top speed
    motor_target: float | None = None
    motor_force: float | None = None  # by default unlimited; alone, it is friction
    spring_stiffness: float = 0.0  # N/m or N m/rad; above 0, it takes the place of the frequency

    def __post_init__(self) -> None:
        number, not_negative = checks.optional(checks.number), checks.optional(checks.not_negative)
        kinds: Any = (
            checks.flag,
            checks.optional(checks.interval),
            checks.not_negative,
            checks.not_negative,
            checks.number,
        )
        for field, check in zip(fields(self), (*kinds, number, number, not_negative, checks.not_negative), strict=True):
            object.__setattr__(self, field.name, check(field.name, getattr(self, field.name)))

    @property
    def runs_on(self) -> bool:
        return bool(self.motor_speed) and self.motor_target is None and self.motor_force != 0 and not self.locked

    @property
    def friction(self) -> float | None:
        """The force of a motor that only brakes."""
        return self.motor_force if not self.motor_speed and self.motor_target is None else None

    def write(self, row: Any) -> None:
        low, high = (0.0, 0.0) if self.locked else self.limits or (-UNLIMITED, UNLIMITED)
        has_motor = low < high and (self.motor_speed, self.motor_target, self.motor_force) != (None,) * 3
        is_servo = self.motor_target is not None
        row["locked"], row["limited"], row["lower"], row["upper"] = (
            low == high,
            low < high and bool(self.limits),
            low,
            high,
        )
        row["frequency"], row["stiffness"] = self.spring_frequency, self.spring_stiffness
        row["sprung"] = low < high and self.spring_frequency + self.spring_stiffness > 0
        row["damping"], row["rest"], row["servo"], row["target"] = (
            self.spring_damping,
            self.spring_rest,
            is_servo,
            self.motor_target or 0.0,
        )
        row["speed"] = UNLIMITED * is_servo if self.motor_speed is None else self.motor_speed
        row["max_force"] = has_motor * (checks.LARGEST if self.motor_force is None else self.motor_force)


FREE, LOCKED = Axis(), Axis(locked=True)
RADIAL = (JointType.ROPE, JointType.ROD, JointType.SPRING)
GEARED = (JointType.GEAR, JointType.RACK)  # whose solids run on hinges or sliders of their own
COUPLED = (*GEARED, JointType.SCREW, JointType.PULLEY)
SPRING = {"spring_frequency", "spring_stiffness", "spring_damping"}
ONE_AXIS = {field.name for field in fields(Axis)} - {"locked"}
OPTIONS: dict[JointType, set[str]] = {
    JointType.BALL: ONE_AXIS | {"cone_limit", "cone_limit_y"},
    JointType.HINGE: ONE_AXIS,
    JointType.SLIDER: ONE_AXIS,
    JointType.UNIVERSAL: SPRING | {"limits"},
    JointType.FIXED: set(),
    JointType.ROPE: {"length"},
    JointType.ROD: {"length"},
    JointType.SPRING: SPRING | {"length", "limits"},
    JointType.GENERIC: {"axes"},
    JointType.GEAR: {"ratio"},
    JointType.RACK: {"lead"},
    JointType.SCREW: ONE_AXIS | {"lead"},
    JointType.PULLEY: {"ratio", "length", "wheel_a", "wheel_b"},
}


def main_axis(kind: JointType) -> int:
    return 2 if kind == JointType.SLIDER or kind in RADIAL else 5


def axes_for(kind: JointType, settings: Mapping[str, Any]) -> tuple[Axis, ...]:
    """Along X, Y and Z, then about them."""
    main, length = (
        Axis(**{name: settings[name] for name in ONE_AXIS if settings.get(name) is not None}),
        settings.get("length", 0.0),
    )
    match kind:
        case JointType.BALL:
            swing = Axis(**{name: getattr(main, name) for name in SPRING}, motor_force=main.friction)
            cone = None if settings.get("cone_limit") is None else (-UNLIMITED, settings["cone_limit"])
            return LOCKED, LOCKED, LOCKED, replace(swing, limits=cone), swing, main
        case JointType.HINGE:
            return LOCKED, LOCKED, LOCKED, LOCKED, LOCKED, main
        case JointType.SLIDER:
            return LOCKED, LOCKED, main, LOCKED, LOCKED, LOCKED
        case JointType.UNIVERSAL:
            return LOCKED, LOCKED, LOCKED, main, main, LOCKED
        case JointType.SCREW:
            return LOCKED, LOCKED, FREE, LOCKED, LOCKED, main
        case JointType.GEAR | JointType.RACK | JointType.PULLEY:
            return (FREE,) * 6
        case JointType.FIXED:
            return (LOCKED,) * 6
        case JointType.GENERIC:
            return settings.get("axes") or (LOCKED,) * 6
        case JointType.SPRING:
            frequency = 1.0 if settings.get("spring_frequency") is None else main.spring_frequency
            main = replace(main, spring_frequency=frequency, spring_rest=length)
        case _:
            main = Axis(limits=(length if kind == JointType.ROD else -UNLIMITED, length))
    return FREE, FREE, main, FREE, FREE, FREE


def gimbal_shift(axes: tuple[Axis, ...]) -> int:
    """How far to cycle the axes so that the middle gimbal, which cannot pass 90°, is the one that turns least."""

    def range_of(shift: int) -> float:
        middle = axes[3 + (1 + shift) % 3]
        return 0.0 if middle.locked else max(map(abs, middle.limits)) if middle.limits else UNLIMITED

    return min(range(3), key=range_of)
