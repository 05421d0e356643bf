"""The `BSDE_…` constants of the specification, and what each reads and writes on a world, solid or joint."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from . import checks
from .geometry.records import SolidType
from .geometry.shapes import AlignedBox, Box, Capsule, Cylinder, Plane, Sphere, box_between
from .joints.types import JointType
from .kernel.vectors import rotate, unrotate
from .records.state import Motion
from .world.solid import Solid

# Scripts may store these numbers, so a new name goes at the end.
Name: Any = IntEnum(  # type: ignore[misc]
    "Name",
    """GRAVITY MAXSTEP MINSTEP MAXFRAME REALTIME WORLDTIME THREADS SLEEP
    ORIGIN VELOCITY TORQUE ANGULAR_VELOCITY ROTATION ROTATION_MATRIX MINS MAXS DIRECTION MASS_OFFSET INERTIA_TENSOR
    HEIGHT RADIUS MASS VOLUME DENSITY ELASTIC FRICTION VISCOSITY SOLIDTYPE
    NOSPIN NOMOVE NOGRAVITY STATIC SEMISTATIC FLUID NONSOLID TRIGGER
    ORIGIN_A ORIGIN_B ORIGIN_RA ORIGIN_RB DIRECTION_A DIRECTION_B DIRECTION_RA DIRECTION_RB
    FORCE CURRENT ROLLING_FRICTION JOINTTYPE POSITION LENGTH LIMITS CONE_LIMIT SPRING_FREQUENCY SPRING_DAMPING
    SPRING_REST MOTOR_SPEED MOTOR_TARGET MOTOR_FORCE COLLIDE BREAK_FORCE BREAK_TORQUE BROKEN""",
    start=101,
)
CONSTANTS = {
    **{f"BSDE_{each.name}": each for each in Name},
    **{f"BSDE_SOLID_{each.name}": each for each in SolidType},
    **{f"BSDE_JOINT_{each.name}": each for each in JointType},
    "BSDE_DIECTION": Name.DIRECTION,  # as the specification spells it
}
globals().update(CONSTANTS)
__all__ = list(CONSTANTS)


class Attribute(NamedTuple):
    name: Any
    size: int
    get: Callable[[Any], Any]
    set: Callable[[Any, Any], None] | None = None

    def _check_size(self, is_vector: bool) -> None:
        if (self.size > 1) != is_vector:
            raise ValueError(f"var: BSDE_{self.name.name} holds {self.size} number{'s' * (self.size > 1)}")

    def _read(self, owner: Any) -> Any:
        if (value := self.get(owner)) is None:
            raise ValueError(f"var: {owner} has no BSDE_{self.name.name}")
        return value

    def _write(self, owner: Any, value: Any) -> None:
        if self.set is None:
            raise ValueError(f"var: BSDE_{self.name.name} can only be read")
        try:
            self.set(owner, value)
        except ValueError as error:
            raise ValueError(f"val for BSDE_{self.name.name}: {error}") from None

    def number(self, owner: Any) -> Any:
        self._check_size(is_vector=False)
        return self._read(owner)

    def set_number(self, owner: Any, value: Any) -> None:
        self._check_size(is_vector=False)
        self._write(owner, checks.number(f"val for BSDE_{self.name.name}", value, -np.inf, np.inf))

    def fill(self, owner: Any, values: Any, count: Any) -> None:
        """Write at most `count` numbers into a list or array."""
        numbers = np.ravel(self._read(owner)).astype(float).tolist()[: int(checks.not_negative("n", count))]
        target = values.flat if isinstance(values, np.ndarray) else values
        if not hasattr(target, "__setitem__") or len(target) < len(numbers):
            raise ValueError(f"val must be a list or array with room for {len(numbers)} numbers")
        for index, number in enumerate(numbers):
            target[index] = number

    def set_vector(self, owner: Any, values: Any, count: Any) -> None:
        checks.number(f"n for BSDE_{self.name.name}", count, self.size)
        flat = np.ravel(np.array(values, dtype=object))[: self.size]
        numbers = checks.numbers(f"val for BSDE_{self.name.name}", flat.tolist(), self.size)
        self._write(owner, numbers[0] if self.size == 1 else np.reshape(numbers, (3, 3)) if self.size == 9 else numbers)


def _plain(name: Any, size: int, field: str, writable: bool = True) -> Attribute:
    def write(owner: Any, value: Any) -> None:
        setattr(owner, field, value)

    return Attribute(name, size, lambda owner: getattr(owner, field), write if writable else None)


def _table(size: int, writable: bool = True, **fields: str) -> dict[int, Attribute]:
    return {Name[name]: _plain(Name[name], size, field, writable) for name, field in fields.items()}


def _same_name(size: int, names: str) -> dict[int, Attribute]:
    return _table(size, True, **{name.upper(): name for name in names.split()})


def _motion_flag(motion: Motion) -> Attribute:
    def write(solid: Solid, value: float) -> None:
        if value or solid.motion == motion:
            solid.motion = motion if value else Motion.DYNAMIC

    return Attribute(Name[motion.name], 1, lambda solid: solid.motion == motion, write)


def _shape_of(solid: Solid, kinds: Any, what: str) -> Any:
    if not isinstance(solid.shapes[0], kinds):
        raise ValueError(f"{solid} is of type {solid.solid_type.name}, which has no {what}")
    return solid.shapes[0]


def _set_corner(solid: Solid, corner: int, value: Any) -> None:
    corners = [*solid.bbox_local]
    corners[corner] = value
    is_aligned = isinstance(_shape_of(solid, Box, "corners to set"), AlignedBox)
    solid.shapes = AlignedBox(*corners) if is_aligned else Box(*box_between(*corners))


def _set_radius(solid: Solid, radius: float) -> None:
    shape = _shape_of(solid, Sphere | Cylinder | Capsule, "radius")
    solid.shapes = Sphere(radius) if isinstance(shape, Sphere) else type(shape)(radius, shape.height)


def _set_height(solid: Solid, height: float) -> None:
    shape = _shape_of(solid, Cylinder | Capsule, "height")
    solid.shapes = type(shape)(shape.radius, height)


def _set_direction(solid: Solid, normal: Any) -> None:
    distance = _shape_of(solid, Plane, "direction").distance
    solid.shapes = Plane(unrotate(solid.rotation, checks.direction("direction", normal)), distance)


def _set_volume(solid: Solid, volume: float) -> None:
    """The shape stays; the mass and inertia follow from the density."""
    own = solid.mass_properties
    if not own.volume:
        raise ValueError(f"{solid} has no volume to set")
    solid.mass_properties = own._replace(
        volume=volume, inertia=own.inertia * (checks.number("volume", volume) / own.volume)
    )


WORLD_ATTRIBUTES = {
    **_same_name(3, "gravity"),
    **_same_name(1, "threads sleep"),
    **_table(1, MAXSTEP="max_step", MINSTEP="min_step", MAXFRAME="max_frame"),
    **_table(1, False, REALTIME="real_time", WORLDTIME="world_time"),
}
SOLID_ATTRIBUTES = {
    **_same_name(1, "mass density elastic friction rolling_friction viscosity"),
    **_same_name(1, "nospin nomove nogravity fluid nonsolid trigger"),
    **_same_name(3, "velocity angular_velocity force torque mass_offset current"),
    **_same_name(4, "rotation"),
    **_table(3, ORIGIN="position"),
    **_table(9, ROTATION_MATRIX="inverse_matrix", INERTIA_TENSOR="inertia"),
    **_table(1, False, SOLIDTYPE="solid_type"),
} | {
    each.name: each
    for each in (
        _motion_flag(Motion.STATIC),
        _motion_flag(Motion.SEMISTATIC),
        Attribute(Name.MINS, 3, lambda s: s.bbox_local[0], lambda s, value: _set_corner(s, 0, value)),
        Attribute(Name.MAXS, 3, lambda s: s.bbox_local[1], lambda s, value: _set_corner(s, 1, value)),
        Attribute(Name.RADIUS, 1, lambda s: getattr(s.shapes[0], "radius", None) or s.radius, _set_radius),
        Attribute(Name.HEIGHT, 1, lambda s: getattr(s.shapes[0], "height", None), _set_height),
        Attribute(
            Name.DIRECTION, 3, lambda s: rotate(s.rotation, _shape_of(s, Plane, "direction").normal), _set_direction
        ),
        Attribute(Name.VOLUME, 1, lambda s: s.volume, _set_volume),
    )
}
JOINT_ATTRIBUTES = {
    **_table(3, ORIGIN="anchor", ORIGIN_A="anchor_a", ORIGIN_B="anchor_b"),
    **_table(3, ORIGIN_RA="local_anchor_a", ORIGIN_RB="local_anchor_b"),
    **_table(3, DIRECTION="axis", DIRECTION_A="axis_a", DIRECTION_B="axis_b"),
    **_table(3, DIRECTION_RA="local_axis_a", DIRECTION_RB="local_axis_b"),
    **_same_name(1, "length cone_limit spring_frequency spring_damping spring_rest"),
    **_same_name(1, "motor_speed motor_target motor_force collide break_force break_torque broken"),
    **_same_name(2, "limits"),
    **_table(1, False, JOINTTYPE="type", POSITION="position"),
    **_table(3, False, FORCE="force", TORQUE="torque"),
}
