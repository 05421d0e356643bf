"""Blender writes the undo step of a tool before we hear of it. So a correction is made again when that step returns."""

from collections.abc import Callable, Hashable

import bpy
from bpy.types import Object

Repair = Callable[[Object], None]

MOST_KEPT = 200_000


class Repairs:
    def __init__(self, state_of: Callable[[Object], Hashable]) -> None:
        self._state_of = state_of
        self._known: dict[tuple[int, Hashable], Repair] = {}

    def state(self, obj: Object) -> tuple[int, Hashable]:
        return obj.session_uid, self._state_of(obj)

    def note(self, uncorrected: tuple[int, Hashable], repair: Repair) -> None:
        self._known[uncorrected] = repair
        if len(self._known) > MOST_KEPT:
            del self._known[next(iter(self._known))]

    def repeat(self) -> None:
        uids = {uid for uid, _ in self._known}
        for obj in [obj for obj in bpy.data.objects if obj.session_uid in uids]:
            if repair := self._known.get(self.state(obj)):
                repair(obj)
