"""An object's own transform as a value, and the keys that Auto Keying has made of it."""

from typing import Any, NamedTuple

from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from ..data import curves, transforms

# Float32 matrices that went through a decomposition agree to this share of their size.
ALIKE = 1e-5


class LocalTransform(NamedTuple):
    parent: int  # uid, or 0
    mode: Any
    location: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]
    parent_inverse: Matrix
    basis: Matrix

    @classmethod
    def of(cls, obj: Object) -> "LocalTransform":
        channels = obj.location[:], getattr(obj, transforms.rotation_path(obj))[:], obj.scale[:]
        matrices = obj.matrix_parent_inverse.copy().freeze(), obj.matrix_basis.copy().freeze()
        return cls(obj.parent.session_uid if obj.parent else 0, obj.rotation_mode, *channels, *matrices)

    @property
    def turn(self) -> Quaternion:
        return transforms.quaternion(self.rotation, self.mode)

    def give_to(self, obj: Object) -> None:
        obj.location, obj.scale, obj.matrix_parent_inverse = self.location, self.scale, self.parent_inverse
        setattr(obj, transforms.rotation_path(obj), self.rotation)


def are_alike(a: Matrix, b: Matrix) -> bool:
    size = max(a[row].length for row in range(3))
    return all((a[row] - b[row]).length <= ALIKE * size for row in range(3))


def auto_keyed_frame(scene: Scene) -> float | None:
    """The frame on which the tools key what they do, if they do."""
    return scene.frame_current_final if scene.tool_settings.use_keyframe_insert_auto else None


def correct_keys(obj: Object, frame: float | None) -> None:
    """Give the transform's keys on a frame the values that the object has now."""
    for curve in curves.playing_on(obj) if frame is not None else ():
        for key in curve.keyframe_points if curve.data_path in curves.OWN_PATHS else ():
            if abs(key.co.x - frame) < curves.SAME_FRAME:
                key.co_ui.y = getattr(obj, curve.data_path)[curve.array_index]
