"""The physics engine. It needs no Blender, and importing it is free: each name loads when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bonds.materials import Material
    from .geometry.deforming import DeformingMesh
    from .geometry.mass import MassProperties
    from .geometry.records import SolidType
    from .geometry.shapes import AlignedBox, Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh
    from .joints.types import Axis, JointType
    from .records.state import Motion, Trouble
    from .world.errors import CallbackError, CrowdingError
    from .world.events import TouchEvent
    from .world.field import Field
    from .world.glue import Faces, Glue
    from .world.joint import Joint
    from .world.reports import Contacts, States
    from .world.settings import SettingError
    from .world.solid import Solid
    from .world.world import World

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
    "Faces",
    "Field",
    "Glue",
    "Hull",
    "Joint",
    "JointType",
    "MassProperties",
    "Material",
    "Motion",
    "Trouble",
    "Plane",
    "SettingError",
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
        for home in ("geometry.shapes", "world.world", "world.joint", "world.solid"):
            if value := getattr(import_module(f".{home}", __name__), name, None):
                return globals().setdefault(name, value)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
