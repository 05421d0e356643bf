"""The scene's unit scale. The engine works in Blender's units of length and mass, and in seconds."""

from typing import NamedTuple


class Units(NamedTuple):
    """What one of the engine's units is in SI. Blender scales mass as volume, so a density needs no conversion."""

    length: float
    mass: float
    force: float  # and impulse
    torque: float
    viscosity: float

    @classmethod
    def of_length(cls, metres: float) -> "Units":
        area = metres * metres
        return cls(metres, area * metres, area * area, area * area * metres, area)
