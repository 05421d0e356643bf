"""The physics engine. It needs no Blender, and importing it is free: each name loads when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import CallbackError, CrowdingError
    from .events import TouchEvent
    from .field import Field
    from .geometry.deforming import DeformingMesh
    from .geometry.mass import MassProperties
    from .geometry.records import SolidType
    from .geometry.shapes import AlignedBox, Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh
    from .glue import Glue
    from .joint import Joint
    from .joints.types import Axis, JointType
    from .reports import Contacts, States
    from .solid import Solid
    from .state import Motion
    from .world import World

__all__ = [
    "AlignedBox",
    "Axis",
    "Box",
    "CallbackError",
    "Capsule",
    "Contacts",
    "CrowdingError",
    "Cylinder",
    "DeformingMesh",
    "Field",
    "Glue",
    "Hull",
    "Joint",
    "JointType",
    "MassProperties",
    "Motion",
    "Plane",
    "Shape",
    "Solid",
    "SolidType",
    "Sphere",
    "States",
    "TouchEvent",
    "TriangleMesh",
    "World",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in ("geometry.shapes", "world", "joint", "solid"):
            if value := getattr(import_module(f".{home}", __name__), name, None):
                return globals().setdefault(name, value)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
