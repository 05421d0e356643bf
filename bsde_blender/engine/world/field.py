"""A force field, in the terms of Blender's."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np

from .. import checks
from ..geometry.records import NONE
from ..kernel.layout import dtype_of
from ..kernel.vectors import IDENTITY, Z_AXIS, ZERO, rotate
from ..records.forces import Falloff, FieldShape, FieldState, FieldType, Side
from .edits import set_fields
from .solid import Solid
from .storage import Storage


def _source(name: str, value: Any) -> Solid | None:
    if not (value is None or isinstance(value, Solid)):
        raise ValueError(f"{name} must be a solid, not {value!r}")
    return value


CHECKS: dict[str, Any] = {
    "type": checks.member_of(FieldType),
    "source": _source,
    "position": checks.vector,
    "rotation": checks.quaternion,
    "shape": checks.member_of(FieldShape),
    "falloff_type": checks.member_of(Falloff),
    "z_direction": checks.member_of(Side),
    "seed": lambda name, value: int(checks.number(name, value)),
    "size": lambda name, value: checks.extent(name, value or 1.0),  # Blender's default of 0 also stands for 1
    **dict.fromkeys(("use_gravity_falloff", "use_global_coords"), checks.flag),
    **dict.fromkeys(("distance_max", "radial_max"), checks.endless),
    **dict.fromkeys(("falloff_power", "radial_falloff", "noise", "rest_length"), checks.not_negative),
}


@dataclass(frozen=True)
class Field:
    """It acts along or about its Z. Strengths are accelerations, and the rates of drag are per second."""

    type: Any
    _: KW_ONLY
    position: Any = ZERO
    rotation: Any = IDENTITY
    strength: float = 1.0
    shape: Any = FieldShape.POINT
    flow: float = 0.0  # drag towards rest, so that a wind's top speed is strength / flow
    falloff_type: Any = Falloff.SPHERE
    falloff_power: float = 0.0
    distance_min: float = 0.0
    distance_max: float = math.inf
    radial_falloff: float = 0.0
    radial_min: float = 0.0  # degrees, for a cone
    radial_max: float = math.inf
    z_direction: Any = Side.BOTH
    use_gravity_falloff: bool = False
    use_global_coords: bool = False
    size: float = 1.0  # of eddies and gusts
    seed: int = 0
    noise: float = 0.0
    linear_drag: float = 0.0
    quadratic_drag: float = 0.0
    harmonic_damping: float = 0.0
    rest_length: float = 0.0
    source: Solid | None = None  # a solid that it does not act on

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            try:
                object.__setattr__(self, name, CHECKS.get(name, checks.number)(name, getattr(self, name)))
            except ValueError as error:
                raise ValueError(f"field: {error}") from None

    def record(self) -> tuple[Any, ...]:
        """As a `FieldState`."""
        values = vars(self) | {
            "axis": rotate(self.rotation, Z_AXIS),
            "source": self.source._rank if self.source and self.source._storage else NONE,
        }
        return tuple(values[name] for name in FieldState.__annotations__)


def write_fields(storage: Storage, given: Sequence[Field]) -> None:
    rows: Any = np.array([field.record() for field in given], dtype_of(FieldState))
    set_fields(storage.state, rows)
