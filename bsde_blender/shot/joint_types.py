"""Which of a joint's settings each type uses. The panels and the reading of a shot both follow this."""

from dataclasses import replace
from typing import Any, NamedTuple

AXES = ("linear_x", "linear_y", "linear_z", "angular_x", "angular_y", "angular_z")
RADIAL = ("ROPE", "ROD", "SPRING")
TIED = (*RADIAL, "GRAB")  # which hold Solid A at a point of its own, and not at their origin
GEARED = ("GEAR", "RACK")  # whose solids run on hinges or sliders of their own
DISTANCES = (
    "lead",
    "length",
    "limits",
    "spring_rest",
    "motor_speed",
    "motor_target",
)  # options, of an axis that slides


class Kind(NamedTuple):
    axis: str | None = None  # the one of AXES that holds its limits, spring and motor
    has_motor: bool = False  # and a rest position for its spring


KINDS = {
    "BALL": Kind("angular_z", has_motor=True),
    "HINGE": Kind("angular_z", has_motor=True),
    "SLIDER": Kind("linear_z", has_motor=True),
    "UNIVERSAL": Kind("angular_x"),
    "FIXED": Kind(),
    "ROPE": Kind(),
    "ROD": Kind(),
    "SPRING": Kind("linear_z"),
    "GENERIC": Kind(has_motor=True),
    "GEAR": Kind(),
    "RACK": Kind(),
    "SCREW": Kind("angular_z", has_motor=True),
    "PULLEY": Kind(),
    "GRAB": Kind(),
}


def resized(joint_type: str, options: dict[str, Any], factor: float) -> dict[str, Any]:
    """The options of a joint in an assembly that is so many times as large."""
    if "axes" in options:
        sliding = (replace(axis, **_distances(vars(axis), factor)) for axis in options["axes"][:3])
        return options | {"axes": (*sliding, *options["axes"][3:])}
    own = options if joint_type in (*RADIAL, "SLIDER", "PULLEY") else {"lead": options.get("lead")}
    return options | _distances(own, factor)


def _distances(options: dict[str, Any], factor: float) -> dict[str, Any]:
    given = {name: options[name] for name in DISTANCES if options.get(name)}
    return {
        name: (own[0] * factor, own[1] * factor) if name == "limits" else own * factor for name, own in given.items()
    }
