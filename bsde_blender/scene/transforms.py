"""Where the artist has put an object, apart from playback."""

from collections.abc import Iterator

from bpy.types import Object
from mathutils import Matrix

from . import curves
from .playback import display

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


def rotation_path(obj: Object) -> str:
    return ROTATION_PATHS.get(obj.rotation_mode, "rotation_euler")


def parent_space(obj: Object) -> Matrix:
    """The space of a plain object's own transform."""
    return plain_matrix(obj.parent) @ obj.matrix_parent_inverse if obj.parent else display.IDENTITY


def plain_matrix(obj: Object) -> Matrix:
    """A plain object's world matrix. Dividing playback out of `matrix_world` would differ in the last bits."""
    return parent_space(obj) @ obj.matrix_basis


def is_animated(obj: Object) -> bool:
    animation = obj.animation_data
    if animation is None:
        return False
    driving = (*curves.playing_on(obj), *animation.drivers)
    return bool(animation.nla_tracks) or any(curve.data_path in curves.TRANSFORM_PATHS for curve in driving)
