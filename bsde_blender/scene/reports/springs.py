"""How far a joint's spring gives under the weight that it carries."""

import math
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ...shot.joint_types import AXES
from ..data.directory import owner_name

if TYPE_CHECKING:
    from ..simulation import Simulation

# The axes that one group of settings stands for, where it is not just its own
SHARED = {"BALL": ("angular_x", "angular_y", "angular_z"), "UNIVERSAL": ("angular_x", "angular_y")}
FAR = math.radians(45)  # beyond this the lever has shortened so much that the figure says little


def sag_of(simulation: "Simulation | None", obj: Object, axis: str) -> float | None:
    """As a length or an angle. None until the scene has been read, and for a joint without a spring."""
    sags = simulation.recording.sags.get(owner_name(obj, "joint", obj.bsde_joint.id)) if simulation else None
    names = SHARED.get(obj.bsde_joint.type, (axis,))
    return math.hypot(*(sags[AXES.index(name)] for name in names)) if sags else None


def describe_sag(scene: Scene, sag: float, turns: bool) -> str:
    if turns:
        return f"{math.degrees(sag):.2g}°" if sag < FAR else "Hangs down"
    units = scene.unit_settings
    return bpy.utils.units.to_string(units.system, "LENGTH", sag * units.scale_length, precision=3)
