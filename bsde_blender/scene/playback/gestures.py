"""Make Blender's own tools mean in mid-shot what they mean on the first frame.

They work on the pose that is shown, and write the result into the object's own transform, which is its start.
"""

from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import Object, Scene
from mathutils import Euler, Matrix, Quaternion, Vector

from .. import transforms
from . import callers, display

# Float32 matrices that went through a decomposition agree to this share of their size.
ALIKE = 1e-5


class Stance(NamedTuple):
    """An object's own transform."""

    parent: int  # uid, or 0
    mode: Any
    location: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]
    parent_inverse: Matrix
    basis: Matrix

    @classmethod
    def of(cls, obj: Object) -> "Stance":
        channels = obj.location[:], getattr(obj, transforms.rotation_path(obj))[:], obj.scale[:]
        matrices = obj.matrix_parent_inverse.copy().freeze(), obj.matrix_basis.copy().freeze()
        return cls(obj.parent.session_uid if obj.parent else 0, obj.rotation_mode, *channels, *matrices)

    def give_to(self, obj: Object) -> None:
        obj.location, obj.scale, obj.matrix_parent_inverse = self.location, self.scale, self.parent_inverse
        setattr(obj, transforms.rotation_path(obj), self.rotation)


class Gestures:
    """Remembers how the selected solids stood, to tell what a tool has done to them."""

    def __init__(self, is_shown_at: Callable[[int, Matrix], bool]) -> None:
        self._is_shown_at = is_shown_at
        self._stances: dict[int, Stance] = {}  # by uid
        self._corrections: dict[tuple[int, Stance], Stance] = {}
        self._dragged = self._may_repeat = False
        self._last_tool = 0
        self._last_call: callers.Call | None = None
        self._uncorrected: dict[int, Stance] = {}  # by uid, as that call left them

    def remember(self, selected: Iterable[Object], edited: bool = False) -> None:
        """Note the solids that playback has only now taken off their start, or all if a script has `edited` some."""
        if edited and not self._dragged:
            self._stances.clear()
        self._stances |= {obj.session_uid: Stance.of(obj) for obj in _displaced(selected, skip=self._stances)}

    def after_edit(self, scene: Scene, selected: Iterable[Object]) -> None:
        if is_dragging():
            self._dragged = True  # The solid stays under the pointer until it is let go.
            self.remember(selected)
            return
        call = callers.current_move() if self._stances else None
        moved, self._dragged = self._has_new_move() or self._dragged or call is not None, False
        earlier, self._stances = self._stances, {}
        # An operator also reports the edits that were pending before it. Those were not its own.
        pending = self._uncorrected if call and call == self._last_call and not call.in_loop else {}
        self._last_call, self._uncorrected = call, dict(pending)
        if moved and scene.tool_settings.use_transform_data_origin:
            earlier = {}  # The mesh has stayed where it was, also at the start.
        # A copy that was made and moved in one go stood where its original does, whose ID it still has.
        by_id = {o.bsde.id: earlier[o.session_uid] for o in scene.objects if o.session_uid in earlier} if moved else {}
        for obj in [obj for obj in selected if obj.session_uid in earlier or _is_displaced(obj)]:
            now = Stance.of(obj)
            before = earlier.get(obj.session_uid) or by_id.get(obj.bsde.id)
            if before and before != now and before.mode == now.mode:
                base = pending.get(obj.session_uid, before)
                self._uncorrected[obj.session_uid] = now
                if _move_start(obj, before, now, base) if moved else _keep_start(obj, before, scene, self._is_shown_at):
                    self._corrections[obj.session_uid, now] = Stance.of(obj)
            self.remember([obj])

    def after_undo(self, scene: Scene, selected: Iterable[Object]) -> None:
        """An undo step is written before we can correct it."""
        corrected = {uid for uid, _ in self._corrections}
        for obj in [obj for obj in scene.objects if obj.session_uid in corrected]:
            if stance := self._corrections.get((obj.session_uid, Stance.of(obj))):
                stance.give_to(obj)
        self._stances = {obj.session_uid: Stance.of(obj) for obj in _displaced(selected)}
        self._may_repeat = True  # The redo panel undoes a tool and at once runs it again.

    def after_pause(self, scene: Scene, selected: Iterable[Object]) -> None:
        self.after_edit(scene, selected)  # Letting go of a drag is not always an update.
        self._may_repeat = False

    def _has_new_move(self) -> bool:
        tools = bpy.context.window_manager.operators
        earlier, self._last_tool = self._last_tool, tools[-1].as_pointer() if tools else 0
        return (self._last_tool != earlier or self._may_repeat) and bool(tools) and _is_move(tools[-1])


def _displaced(objects: Iterable[Object], skip: Container[int] = ()) -> list[Object]:
    return [obj for obj in objects if obj.session_uid not in skip and _is_displaced(obj)]


def _is_displaced(obj: Object) -> bool:
    """A solid that falls along with its parent has no offset of its own."""
    chain = (obj, *transforms.ancestors(obj)) if display.CONSTRAINT in obj.constraints else ()
    return any(display.offset_of(each) != display.IDENTITY for each in chain)


def _is_move(tool: bpy.types.Operator) -> bool:
    return tool.bl_idname.startswith(("TRANSFORM_OT", "OBJECT_OT_duplicate_move"))


def is_dragging() -> bool:
    return any(_is_move(tool) for window in bpy.context.window_manager.windows for tool in window.modal_operators)


def _move_start(obj: Object, before: Stance, now: Stance, base: Stance) -> bool:
    """Move and turn the start from `base` along the world's axes, as the shown solid was from `before` to `now`."""
    if transforms.is_animated(obj):
        return False
    shown = display.offset_of(obj) @ _shown_space(obj.parent, now)
    at_start = _unplayed(obj.parent) @ now.parent_inverse if obj.parent else display.IDENTITY
    turn = (at_start.inverted_safe() @ shown).to_3x3()
    obj.location = Vector(base.location) + turn @ (Vector(now.location) - Vector(before.location))
    if now.rotation == before.rotation:
        setattr(obj, transforms.rotation_path(obj), base.rotation)
    elif now.scale == before.scale:  # Mirroring changes both.
        axes = turn.to_quaternion()
        rotation = axes @ _quaternion(now) @ _quaternion(before).inverted() @ axes.inverted() @ _quaternion(base)
        if now.mode == "QUATERNION":
            obj.rotation_quaternion = rotation
        elif now.mode == "AXIS_ANGLE":
            obj.rotation_axis_angle = cast(Any, (rotation.angle, *rotation.axis[:]))
        else:
            obj.rotation_euler = rotation.to_euler(now.mode, Euler(base.rotation, now.mode))
    return True


def _keep_start(obj: Object, before: Stance, scene: Scene, is_shown_at: Callable[[int, Matrix], bool]) -> bool:
    """Undo the part of a change of parent, or of Apply Visual Transform, that took the shown pose for the start."""
    same_parent = before.parent == (obj.parent.session_uid if obj.parent else 0)
    parent = obj.parent if same_parent else next((o for o in scene.objects if o.session_uid == before.parent), None)
    if before.parent and parent is None:
        return False
    own_before = _shown_space(parent, before) @ before.basis
    own_now = _shown_space(obj.parent, Stance.of(obj)) @ obj.matrix_basis
    offset = display.offset_of(obj)
    # The first test knows of keys and constraints; the second holds also after an undo.
    kept_look = is_shown_at(obj.session_uid, own_now) or _are_alike(own_now, offset @ own_before)
    kept_look &= not _are_alike(offset @ own_now, own_now)
    if not (kept_look or (not same_parent and _are_alike(own_now, own_before))):
        return False
    start_space = _unplayed(parent) @ before.parent_inverse if parent else display.IDENTITY
    before.give_to(obj)
    if obj.parent is None and parent:
        obj.matrix_parent_inverse, obj.matrix_basis = display.IDENTITY, start_space @ before.basis
    elif not same_parent:
        obj.matrix_parent_inverse = _unplayed(obj.parent).inverted_safe() @ start_space
    return True


def _unplayed(obj: Object) -> Matrix:
    """The world matrix without playback, on the object or its ancestors."""
    if transforms.is_plain(obj):
        return transforms.plain_matrix(obj)
    own = display.offset_of(obj).inverted_safe() @ obj.matrix_world
    return _unplayed(obj.parent) @ obj.parent.matrix_world.inverted_safe() @ own if obj.parent else own


def _shown_space(parent: Object | None, stance: Stance) -> Matrix:
    return parent.matrix_world @ stance.parent_inverse if parent else display.IDENTITY


def _quaternion(stance: Stance) -> Quaternion:
    if stance.mode == "QUATERNION":
        return Quaternion(stance.rotation).normalized()
    if stance.mode == "AXIS_ANGLE":
        return Quaternion(stance.rotation[1:], stance.rotation[0])
    return Euler(stance.rotation, stance.mode).to_quaternion()


def _are_alike(a: Matrix, b: Matrix) -> bool:
    size = max(a[row].length for row in range(3))
    return all((a[row] - b[row]).length <= ALIKE * size for row in range(3))
