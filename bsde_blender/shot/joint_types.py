"""Which of a joint's settings each type uses. The panels and the reading of a shot both follow this."""

from typing import NamedTuple

AXES = ("linear_x", "linear_y", "linear_z", "angular_x", "angular_y", "angular_z")
RADIAL = ("ROPE", "ROD", "SPRING")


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
}
