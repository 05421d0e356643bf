"""Where the artist has put an object, apart from playback."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import matmul
from typing import Any, NamedTuple

from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion, Vector

from . import curves, display

ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def ancestors(obj: Object) -> Iterator[Object]:
    while obj.parent:
        obj = obj.parent
        yield obj


def is_plain(obj: Object) -> bool:
    """Whether the object's world matrix follows from its own and its parents' transforms, on every frame alike."""
    if is_animated(obj) or not all(map(display.is_ours, obj.constraints)):
        return False
    parent = obj.parent
    if parent is None:
        return True
    return obj.parent_type == "OBJECT" and not (parent.type == "CURVE" and parent.data.use_path) and is_plain(parent)


def path_of(rotation_mode: str) -> str:
    return ROTATION_PATHS.get(rotation_mode, "rotation_euler")


def rotation_path(obj: Object) -> str:
    return path_of(obj.rotation_mode)


def quaternion(channels: Sequence[float], mode: Any) -> Quaternion:
    if mode == "QUATERNION":
        return Quaternion(channels).normalized()
    if mode == "AXIS_ANGLE":
        return Quaternion(channels[1:], channels[0])
    return Euler(channels, mode).to_quaternion()


def set_rotation(obj: Object, path: str, rotation: Quaternion) -> None:
    """Euler angles stay as near as they can to those that the object has."""
    if obj.rotation_mode == "QUATERNION":
        setattr(obj, path, rotation)
    elif obj.rotation_mode == "AXIS_ANGLE":
        setattr(obj, path, (rotation.angle, *rotation.axis[:]))
    else:
        setattr(obj, path, rotation.to_euler(obj.rotation_mode, Euler(getattr(obj, path)[:], obj.rotation_mode)))


def delta_turn(obj: Object) -> Quaternion:
    if obj.rotation_mode == "AXIS_ANGLE":  # which has no delta
        return Quaternion()
    return quaternion(getattr(obj, f"delta_{rotation_path(obj)}")[:], obj.rotation_mode)


class Deltas(NamedTuple):
    location: tuple[float, ...]
    turn: Quaternion
    scale: tuple[float, ...]

    @classmethod
    def of(cls, obj: Object) -> "Deltas":
        return cls(obj.delta_location[:], delta_turn(obj), obj.delta_scale[:])


def parent_space(obj: Object) -> Matrix:
    """The space of a plain object's own transform."""
    return plain_matrix(obj.parent) @ obj.matrix_parent_inverse if obj.parent else display.IDENTITY


def plain_matrix(obj: Object) -> Matrix:
    """A plain object's world matrix. Dividing playback out of `matrix_world` would differ in the last bits."""
    return parent_space(obj) @ obj.matrix_basis


def is_animated(obj: Object) -> bool:
    return any(curve.data_path in curves.TRANSFORM_PATHS for curve in curves.affecting(obj))


def played(obj: Object) -> Matrix:
    """What playback has done to the object's world matrix, through itself and its ancestors."""
    return reduce(matmul, map(display.offset_of, (obj, *ancestors(obj))))


def across(a: Any, b: Any) -> Vector:
    """The direction of their cross product, or zero."""
    direction: Vector = a.cross(b).normalized()
    return direction
