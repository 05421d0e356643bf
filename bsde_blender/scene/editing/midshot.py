"""Make Blender's tools mean in mid-shot what they mean on the first frame.

A tool works on the pose that is shown, and writes the result into the object's own transform, which is its start. There
is no telling an add-on before a tool runs, so each edit is judged afterwards by what it did to the picture:

- It kept the picture, as Keep Transform, Apply Visual Transform and Join do. Then it must keep the start too.
- It moved the picture. Then the start gets the same move.
- It had nothing to do with the picture, as a typed value has not. Then it is the new start as it stands.

Numbers alone cannot tell the last two apart. But Blender's transform system, which is behind every such operator
however it is called, sets `ID.tag` on the objects that it moves, and assigning a property does not.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import chain
from operator import matmul
from typing import NamedTuple

import bpy
from bpy.types import ID, Object, Scene, ViewLayer
from mathutils import Matrix

from ..data import curves, display, solids, span, transforms
from ..data.problem import Problem
from . import joining, moves
from .joining import Outline
from .local_transform import LocalTransform, are_alike, auto_keyed_frame, correct_keys
from .mentions import script_mentions
from .moves import Move
from .repairs import Repairs

POSE_IS_NO_START = "a shown pose is not a start; for that, use Object › BSDE › Use This Frame as Start"
UNEVEN = "several solids can be scaled unevenly only on the first frame"
KEYED = "its keys decide where it starts; move it on the first frame"


class Before(NamedTuple):
    """An object as it was last seen. The matrices are in the world, without playback."""

    local: LocalTransform
    space: Matrix  # of its own transform
    start: Matrix
    chain: tuple[int, ...]  # its uid, and those of its ancestors
    outline: Outline
    solid_id: int  # 0 unless it is simulated

    @classmethod
    def of(cls, obj: Object) -> "Before":
        family = (obj, *transforms.ancestors(obj))
        for each in family:
            display.note_offset(each)
        uids, solid_id = tuple(each.session_uid for each in family), obj.bsde.id if display.is_attached(obj) else 0
        return cls(LocalTransform.of(obj), _start_space(obj), _unplayed(obj), uids, Outline.of(obj), solid_id)

    def played(self, skip: int = 0) -> Matrix:
        """What takes it from its start to where it is shown; or its parent, if we `skip` one."""
        return reduce(matmul, map(display.last_offset, self.chain[skip:]), display.IDENTITY)


class MidShot:
    """Watches the simulated solids, and the selection, which a tool takes along with them."""

    def __init__(self) -> None:
        self.notice: Problem | None = None  # of the last edit, if it could not be carried over
        self._seen: dict[int, Before] = {}  # by uid
        self._animated: set[int] = set()  # those of them that change with the frame
        self._is_complete = False
        self._dragged: set[int] = set()
        self._snap: moves.Snap = {}  # the last
        self._repairs = Repairs(lambda obj: (LocalTransform.of(obj), Outline.of(obj)))

    def forget(self) -> None:
        """After we have moved objects ourselves."""
        self._seen, self._animated, self._dragged, self._is_complete = {}, set(), set(), False

    def watch(self, objects: Iterable[Object], layer: ViewLayer, has_new_solids: bool) -> None:
        """Before playback takes solids off their start. The objects must be evaluated."""
        if has_new_solids or not self._is_complete:
            unseen = (obj for obj in objects if display.is_attached(obj) and not self._is_seen_simulated(obj))
            self._remember([*unseen, *(obj for obj in _selected(layer) if obj.session_uid not in self._seen)])
            _untag(layer)
            self._is_complete = True

    def is_holding(self, layer: ViewLayer) -> bool:
        """Whether a solid is being dragged, or has just been let go. Playback must leave it as it was then."""
        seen = (self._seen.get(obj.session_uid) for obj in (_selected(layer) if self._dragged or is_dragging() else ()))
        return any(before and (before.solid_id or before.played() != display.IDENTITY) for before in seen)

    def after_frame(self, edited: Iterable[ID], find: Callable[[set[int]], list[Object]]) -> None:
        """`find` gives the objects that have some uids."""
        own = {data.session_uid for data in edited}
        moved = {uid for uid, seen in self._seen.items() if not own.isdisjoint(seen.chain)} if own else set()
        self._remember(find(uids) if (uids := moved | self._animated) else [])

    def before_frame(self, scene: Scene, objects: Iterable[Object]) -> None:
        """For a script's edits that Blender has yet to report."""
        known = ((obj, self._seen.get(obj.session_uid)) for obj in objects)
        self._keep_starts(scene, {obj: before for obj, before in known if before and _is_changed(obj, before)})

    def after_edit(self, scene: Scene, layer: ViewLayer, updated: list[Object]) -> None:
        if is_dragging():  # The solids stay under the pointer until they are let go.
            self._dragged |= {obj.session_uid for obj in updated}
            return
        if not self._is_complete:
            return
        if self._dragged:
            updated = [*{*updated, *(obj for obj in scene.objects if obj.session_uid in self._dragged)}]
            self._dragged = set()
        selected = _selected(layer)
        if updated:
            self._judge(scene, layer, selected, updated)
        self._remember(obj for obj in updated if obj.session_uid in self._seen or display.is_attached(obj))
        self._remember(obj for obj in selected if obj.session_uid not in self._seen)
        _untag(layer)

    def after_undo(self, objects: Iterable[Object], layer: ViewLayer) -> None:
        """The redo panel runs its tool again at once, before playback has shown anything."""
        self._repairs.repeat()
        was_complete, self.notice = self._is_complete, None
        self.forget()
        if was_complete:
            self.watch(objects, layer, True)

    def _is_seen_simulated(self, obj: Object) -> bool:
        return obj.session_uid in self._seen and self._seen[obj.session_uid].solid_id == obj.bsde.id

    def _remember(self, objects: Iterable[Object]) -> None:
        for obj in objects:
            self._seen[obj.session_uid] = Before.of(obj)
            (self._animated.discard if transforms.is_plain(obj) else self._animated.add)(obj.session_uid)

    def _judge(self, scene: Scene, layer: ViewLayer, selected: list[Object], updated: list[Object]) -> None:
        known = {obj: before for obj in (*updated, *selected) if (before := self._seen.get(obj.session_uid))}
        if copies := [obj for obj in selected if obj not in known and display.is_attached(obj)]:
            # A copy that was made and moved in one go stood where its original does, whose ID it still has.
            by_id = {before.solid_id: before for before in self._seen.values()}
            known |= {obj: _like(by_id[obj.bsde.id], obj) for obj in copies if obj.bsde.id in by_id}
        if (active := layer.objects.active) in known and Outline.of(active).size > known[active].outline.size:
            self._join(active, known[active])
        changed = {obj: before for obj, before in known.items() if _is_changed(obj, before)}
        if not any(before.played() != display.IDENTITY or obj.parent for obj, before in changed.items()):
            return
        self.notice = None
        chosen = set(selected)
        tops = [obj for obj in selected if obj in known and chosen.isdisjoint(transforms.ancestors(obj))]
        is_moved = any(obj.tag for obj in tops if obj in changed)
        kept = self._keep_starts(scene, {obj: each for obj, each in changed.items() if not (is_moved and obj in tops)})
        tops = [obj for obj in tops if obj not in kept and known[obj].local[:2] == LocalTransform.of(obj)[:2]]
        is_displaced = any(known[obj].played() != display.IDENTITY for obj in tops)
        if is_displaced and not scene.tool_settings.use_transform_data_origin:
            found = [Move(obj, known[obj].local, known[obj].space, known[obj].played()) for obj in tops]
            if not is_moved and _may_be_aligned() and self._align_starts(scene, found, active):
                return
            if is_moved or _may_be_snapped():
                self._move_starts(scene, found, active, is_moved)

    def _align_starts(self, scene: Scene, found: list[Move], active: Object | None) -> bool:
        from . import aligning  # which loads numpy

        states = {move.obj: self._repairs.state(move.obj) for move in found}
        if not aligning.carry(found, scene.cursor.location, _place_of(active, found)):
            return False
        for obj, state in states.items():
            self._settle(scene, obj, state)
        return True

    def _move_starts(self, scene: Scene, found: list[Move], active: Object | None, is_transformed: bool) -> None:
        place = _place_of(active, found)
        cursor = scene.cursor.location.copy()
        pivots = moves.pivots(scene.tool_settings.transform_pivot_point, cursor, place)
        states = {move.obj: self._repairs.state(move.obj) for move in found}
        if not is_transformed:
            # Snap reports what it has done so far each time that it comes to an object with a parent.
            snaps = chain([self._snap], moves.snaps(found, cursor, None if place is None else found[place], pivots))
            found = [move for move in found if move.obj.location[:] != move.local.location]
            self._snap = next((snap for snap in snaps if found and moves.carry_snap(found, snap)), {})
            if not self._snap:
                return
        elif not moves.carry_transform(found, pivots, _orientations(scene)):
            for move in found:
                move.local.give_to(move.obj)
            self._say(found[0].obj, UNEVEN)
        for move in found:
            self._settle(scene, move.obj, states[move.obj])
            if _is_held_by_keys(scene, move.obj, move.local):
                self._say(move.obj, KEYED, "keeps its start")

    def _keep_starts(self, scene: Scene, changed: dict[Object, Before]) -> set[Object]:
        """Of the solids whose edit took the shown pose for their own. Returns those."""
        wanted = {obj: _start_meant(obj, before) for obj, before in changed.items() if before.solid_id}
        kept = {obj: start for obj, start in wanted.items() if start is not None}
        for obj in sorted(kept, key=lambda obj: sum(1 for _ in transforms.ancestors(obj))):
            before, state = changed[obj], self._repairs.state(obj)
            _restore(obj, before, kept[obj])
            self._settle(scene, obj, state)
            if LocalTransform.of(obj) == before.local and before.played() != before.played(skip=1):
                self._say(obj, POSE_IS_NO_START)
        return set(kept)

    def _join(self, whole: Object, before: Before) -> None:
        present = {obj.session_uid for obj in bpy.data.objects}
        gone = [self._seen.pop(uid) for uid in self._seen.keys() - present]
        to_start, to_shown = before.start.inverted_safe(), (before.played() @ before.start).inverted_safe()
        parts = [
            joining.Part(each.outline, to_shown @ each.played() @ each.start, to_start @ each.start) for each in gone
        ]
        if any(each.played() != before.played() for each in gone):
            repair = partial(joining.correct, found=list(joining.corrections(whole, before.outline.size, parts)))
            self._repairs.note(self._repairs.state(whole), repair)
            repair(whole)

    def _settle(self, scene: Scene, obj: Object, uncorrected: tuple) -> None:
        frame = auto_keyed_frame(scene)
        correct_keys(obj, frame)
        self._repairs.note(uncorrected, partial(_stand, local=LocalTransform.of(obj), keyed_frame=frame))

    def _say(self, obj: Object, cause: str, verdict: str = "was put back") -> None:
        if self.notice is None:
            self.notice = Problem(obj.session_uid, obj.name, cause, verdict)
            print(f"BSDE: {self.notice}")


def is_dragging() -> bool:
    tools = (tool for window in bpy.context.window_manager.windows for tool in window.modal_operators)
    return any(tool.bl_idname.startswith(("TRANSFORM_OT", "OBJECT_OT_duplicate_move")) for tool in tools)


def _may_be_snapped() -> bool:
    """A typed location can happen to fit a snap. A script snaps from a viewport, and the artist leaves a record."""
    area, tools = bpy.context.area, bpy.context.window_manager.operators
    return bool((area and area.type == "VIEW_3D") or (tools and tools[-1].bl_idname.startswith("VIEW3D_OT_snap")))


def _may_be_aligned() -> bool:
    tools = bpy.context.window_manager.operators
    return bool(tools and tools[-1].bl_idname == "OBJECT_OT_align") or script_mentions("align")


def _orientations(scene: Scene) -> list[Matrix]:
    """Those of the transform tools that do not come from the selection."""
    custom = scene.transform_orientation_slots[0].custom_orientation
    return [Matrix.Identity(3), scene.cursor.matrix.to_3x3(), *([custom.matrix] if custom else [])]


def _place_of(obj: Object | None, found: list[Move]) -> int | None:
    return next((place for place, move in enumerate(found) if move.obj == obj), None)


def _selected(layer: ViewLayer) -> list[Object]:
    return list(filter(None, layer.objects.selected))  # A removed object lingers as None.


def _untag(layer: ViewLayer) -> None:
    for obj in _selected(layer):
        obj.tag = False


def _is_changed(obj: Object, before: Before) -> bool:
    return obj.rotation_mode == before.local.mode and LocalTransform.of(obj) != before.local


def _like(original: Before, copy: Object) -> Before:
    """Its parent may be a copy too."""
    return original._replace(local=original.local._replace(parent=LocalTransform.of(copy).parent))


def _start_meant(obj: Object, before: Before) -> Matrix | None:
    """What the edit would have made of `before.space` on the first frame, if it was built on the shown pose."""
    is_reparented = LocalTransform.of(obj).parent != before.local.parent
    shown, carried = before.played() @ before.start, before.played(skip=1) @ before.space
    own = _shown_space(obj) @ obj.matrix_basis
    # The parent may have been given its shown pose by the same tool.
    owns = [own] if is_reparented else [own, carried @ obj.matrix_basis]
    if before.played() != display.IDENTITY and any(are_alike(each, shown) for each in owns):
        return before.space
    if is_reparented and are_alike(own, carried @ before.local.basis):
        return before.space
    if is_reparented and obj.parent and are_alike(_shown_space(obj), display.IDENTITY):
        return display.IDENTITY  # Set Parent without Keep Transform takes the object's own transform for the world's.
    is_turned = not are_alike(shown.to_3x3(), (carried @ before.local.basis).to_3x3())
    if is_turned and not is_reparented and are_alike(own.to_3x3(), shown.to_3x3()):  # `matrix_world`, moved
        return Matrix.Translation((own.translation - shown.translation)[:]) @ before.space
    return None


def _restore(obj: Object, before: Before, space: Matrix) -> None:
    """Give it the transform that it had, in a space that is this one in the world."""
    inverse, now = obj.matrix_parent_inverse.copy(), LocalTransform.of(obj)
    before.local.give_to(obj)
    if now.parent == before.local.parent and are_alike(_start_space(obj), space):
        return
    if now.parent == before.local.parent and are_alike(_start_space(obj).to_3x3(), space.to_3x3()):
        obj.location += _start_space(obj).to_3x3().inverted_safe() @ (space.translation - _start_space(obj).translation)
    elif obj.parent:
        obj.matrix_parent_inverse = inverse
        obj.matrix_parent_inverse = inverse @ _start_space(obj, now).inverted_safe() @ space
    else:
        obj.matrix_parent_inverse, obj.matrix_basis = display.IDENTITY, space @ before.local.basis


def _stand(obj: Object, local: LocalTransform, keyed_frame: float | None) -> None:
    local.give_to(obj)
    correct_keys(obj, keyed_frame)


def _is_held_by_keys(scene: Scene, obj: Object, before: LocalTransform) -> bool:
    """Whether a move of a solid that heeds its keys only on the first frame has not reached that frame."""
    if not solids.is_simulated(obj) or solids.is_directed(obj):
        return False
    earlier = {"location": before.location, transforms.rotation_path(obj): before.rotation, "scale": before.scale}
    for curve in [curve for curve in curves.playing_on(obj) if curve.data_path in earlier]:
        value = getattr(obj, curve.data_path)[curve.array_index]
        if value != earlier[curve.data_path][curve.array_index] and value != curve.evaluate(span.first(scene)):
            return True
    return False


def _unplayed(obj: Object) -> Matrix:
    """The world matrix without playback, on the object or its ancestors."""
    return (
        transforms.plain_matrix(obj)
        if transforms.is_plain(obj)
        else transforms.played(obj).inverted_safe() @ obj.matrix_world
    )


def _shown_space(obj: Object, evaluated: LocalTransform | None = None) -> Matrix:
    """Of its own transform. That of a bone or vertex is worked back from the transform that was `evaluated` in it."""
    if obj.parent is None:
        return display.IDENTITY
    if obj.parent_type == "OBJECT":
        return obj.parent.matrix_world @ obj.matrix_parent_inverse
    basis = evaluated.basis if evaluated else obj.matrix_basis
    return display.offset_of(obj).inverted_safe() @ obj.matrix_world @ basis.inverted_safe()


def _start_space(obj: Object, evaluated: LocalTransform | None = None) -> Matrix:
    if obj.parent is None:
        return display.IDENTITY
    if obj.parent_type == "OBJECT":
        return _unplayed(obj.parent) @ obj.matrix_parent_inverse
    return transforms.played(obj.parent).inverted_safe() @ _shown_space(obj, evaluated)
