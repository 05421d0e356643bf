"""The physics engine. It needs no Blender, and importing it is free: each name loads when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .geometry.mass import MassProperties
    from .geometry.records import SolidType
    from .geometry.shapes import Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh
    from .solid import Solid
    from .state import Motion
    from .world import Contacts, States, World

__all__ = [
    "Box",
    "Capsule",
    "Contacts",
    "Cylinder",
    "Hull",
    "MassProperties",
    "Motion",
    "Plane",
    "Shape",
    "Solid",
    "SolidType",
    "Sphere",
    "States",
    "TriangleMesh",
    "World",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in ("geometry.shapes", "solid", "world"):
            if value := getattr(import_module(f".{home}", __name__), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
