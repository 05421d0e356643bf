"""Keep the artist's edits of a baked solid's transform, by carrying them into its keys.

Blender would forget such an edit at the next change of frame, and Apply Transform or Set Origin would leave the keys
describing a mesh that has since been moved. An edit that changes what the channels mean is carried at once. A plain
move waits for the frame to change, since the artist may be about to key it and so change only that frame.
"""

from array import array
from collections.abc import Container, Iterable
from functools import partial
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import Object, Scene

from ..bake import actions
from ..data import transforms
from .joining import Outline
from .journal import Journal
from .local_transform import LocalTransform
from .repairs import Repairs


class Seen(NamedTuple):
    """A baked solid as it was last seen."""

    local: LocalTransform
    deltas: transforms.Deltas
    parentage: tuple[Any, ...]  # its parent's type, bone and vertices
    space: Any  # changes with the space of its own transform, but not with the frame
    geometry: Any
    digest: str  # of its keys
    moved_on: float | None = None  # the frame on which `local` is a move that has yet to be carried

    @classmethod
    def of(cls, obj: Object, is_fresh: bool = False) -> "Seen":
        local, parent = LocalTransform.of(obj), obj.parent
        parentage = obj.parent_type, obj.parent_bone, tuple(cast(Any, obj.parent_vertices))
        inverse = None if "matrix_parent_inverse" in actions.paths(obj) else local.parent_inverse
        above = parent and (
            transforms.plain_matrix(parent).copy() if transforms.is_plain(parent) else _geometry(parent)
        )
        space = local.parent, parentage, inverse, above
        digest = obj.bsde.bake.digest if is_fresh else actions.digest(obj)
        return cls(local, transforms.Deltas.of(obj), parentage, space, _geometry(obj), digest)


class BakedEdits:
    def __init__(self) -> None:
        self._seen: dict[int, Seen] = {}  # by uid
        self._frame = 0.0  # that was last evaluated
        # Of all objects at that time. Blender does not animate hidden ones, so being off their keys shows no edit.
        self._uids, self._bases = array("i"), array("f")
        self._journal = Journal()
        self._repairs = Repairs(lambda obj: (LocalTransform.of(obj), actions.digest(obj)))

    def watch(self, scene: Scene, fresh: Container[Object] = ()) -> None:
        """Take all baked solids as they are now. The `fresh` ones have just been given their keys."""
        self._seen = {
            obj.session_uid: Seen.of(obj, obj in fresh) for obj in bpy.data.objects if actions.is_playing(obj)
        }
        self.after_frame(scene)

    def after_frame(self, scene: Scene) -> None:
        self._frame, objects = scene.frame_current_final, bpy.data.objects
        if self._seen:
            self._uids, self._bases = array("i", bytes(4 * len(objects))), array("f", bytes(64 * len(objects)))
            objects.foreach_get("session_uid", self._uids)
            objects.foreach_get("matrix_basis", self._bases)

    def after_edit(self, scene: Scene, updated: list[Object], has_new_keys: bool) -> None:
        if scene.frame_current_final != self._frame:  # A script has set the frame without telling the handlers.
            self.carry_moves(scene)
        elif updated or has_new_keys:
            self._judge(scene, self._objects() + updated if has_new_keys else updated, has_new_keys)
        self.after_frame(scene)

    def carry_all(self, scene: Scene, has_new_keys: bool, edited: list[Object] | None = None) -> None:
        """Also a script's edits that Blender has yet to report. Given the objects that those may be of, if known."""
        is_open = edited is None or (self._seen and has_new_keys)
        self._judge(scene, bpy.data.objects if is_open else edited, has_new_keys)
        self.carry_moves(scene)

    def carry_moves(self, scene: Scene) -> None:
        if uids := {uid for uid, seen in self._seen.items() if seen.moved_on is not None}:
            for obj in [obj for obj in self._objects() if obj.session_uid in uids]:
                before = self._seen[obj.session_uid]
                self._carry(obj, scene.session_uid, before, None)
                self._seen[obj.session_uid] = before._replace(digest=actions.digest(obj), moved_on=None)

    def after_undo(self, scene: Scene) -> None:
        self._journal.take_back(list(filter(actions.is_playing, bpy.data.objects)))
        self._repairs.repeat()
        self.watch(scene)

    def _objects(self) -> list[Object]:
        return [obj for obj in bpy.data.objects if obj.session_uid in self._seen and actions.is_playing(obj)]

    def _judge(self, scene: Scene, objects: Iterable[Object], has_new_keys: bool) -> None:
        baked = list(dict.fromkeys(filter(actions.is_playing, objects)))
        rows = {uid: row for row, uid in enumerate(self._uids)} if baked else {}
        for obj in baked:
            uid, before = obj.session_uid, self._seen.get(obj.session_uid)
            basis = array("f", [part for column in obj.matrix_basis.col for part in column])  # type: ignore[attr-defined]
            is_touched = uid not in rows or basis != self._bases[16 * rows[uid] : 16 * rows[uid] + 16]
            if uid in rows:
                self._bases[16 * rows[uid] : 16 * rows[uid] + 16] = basis
            if before is None:  # a new copy, which may have been moved already
                before, is_touched = Seen.of(obj), is_touched and obj.visible_get()
            elif not (is_touched or has_new_keys or _is_reshaped(obj, before)):
                continue
            self._seen[uid] = self._judged(scene, obj, before, is_touched)

    def _judged(self, scene: Scene, obj: Object, before: Seen, is_touched: bool) -> Seen:
        now = Seen.of(obj)
        is_keyed = now.digest != before.digest
        is_off_keys = is_touched and not is_keyed and not actions.is_on_keys(obj, self._frame)
        is_reframed = (now.space, now.geometry) != (before.space, before.geometry)
        if now.local.mode != before.local.mode or (is_off_keys and is_reframed):
            repair = partial(self._carry, scene_uid=scene.session_uid, before=before, reframed=(self._frame, now))
            self._repairs.note(self._repairs.state(obj), repair)
            repair(obj)
            return Seen.of(obj)
        if is_off_keys:
            now = now._replace(moved_on=self._frame)
            self._repairs.note(self._repairs.state(obj), partial(self._carry, scene_uid=0, before=now, reframed=None))
            return now
        return now if is_keyed or is_touched else now._replace(moved_on=before.moved_on)

    def _carry(self, obj: Object, scene_uid: int, before: Seen, reframed: tuple[float, Seen] | None) -> None:
        """The move that was waiting, and then a change of meaning on a frame."""
        from . import rekeying  # which loads numpy

        with self._journal.rewriting(obj):
            if before.moved_on is not None:
                rekeying.move(obj, before.moved_on, before.local)
            if reframed:
                scene = next(scene for scene in bpy.data.scenes if scene.session_uid == scene_uid)
                rekeying.reframe(scene, obj, before, *reframed)


def _is_reshaped(obj: Object, before: Seen) -> bool:
    return LocalTransform.of(obj)[:2] != before.local[:2] or _geometry(obj) != before.geometry


def _geometry(obj: Object) -> Any:
    """Changes when a transform is applied to it."""
    return Outline.of(obj), getattr(obj.data, "size", None), obj.empty_display_size
