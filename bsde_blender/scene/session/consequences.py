"""What an edit can have changed, by what uses what.

Blender lists all that it has evaluated again. That is too much, since it includes whatever moves with the frame and all
that hangs from any bone of an edited armature. It is also too little, since a new key is listed as a change of the
action alone.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeGuard

import bpy
from bpy.types import ID, Action, Armature, Object, Scene

from ..data.rigs import Rig


class Consequences:
    """It holds Blender data, and is good until some data comes, goes or is given another user."""

    def __init__(self, signatures: dict[tuple[int, int], Any]) -> None:
        self.signatures = signatures  # by the uids of an armature and its user, as they were last seen

    def note_rigs(self, inputs: set[int]) -> None:
        """Those on which these objects depend, as they are now."""
        self.signatures = {}
        for obj in self._rigs if inputs else ():
            if users := [user for user in self._users[obj] if not inputs.isdisjoint(self._reached([user]))]:
                rig = Rig(obj)
                self.signatures |= {(obj.session_uid, user.session_uid): rig.signature(user) for user in users}

    def of(self, edited: Iterable[ID]) -> set[int]:
        """The uids of this data, and of all that may have changed with it."""
        changed, posed = [], set()
        for data in edited:
            if isinstance(data, Scene):  # Nearly any edit counts as one of the scene, which only drivers can read.
                changed += [user for user in self._users[data] if user.id_type != "SCENE"]
                continue
            users = self._users[data] if isinstance(data, Action | Armature) else [data]
            posed |= set(filter(is_rig, users))
            changed += [user for user in users if not is_rig(user)]
        for obj in posed:
            rig = Rig(obj)
            for user in self._users[obj]:
                if (key := (obj.session_uid, user.session_uid)) not in self.signatures:
                    changed.append(user)
                elif (signature := rig.signature(user)) != self.signatures[key]:
                    changed.append(user)
                    self.signatures[key] = signature
        return self._reached(changed) | {obj.session_uid for obj in posed}

    def _reached(self, changed: list[ID]) -> set[int]:
        found, waiting = set(changed), changed[:]
        while waiting:
            data = waiting.pop()
            # A scene uses all its objects, but is not changed by them in any way that a driver could read.
            fresh = [user for user in self._users[data] if user not in found and not isinstance(user, Scene)]
            found.update(fresh)
            waiting += fresh
        return {data.session_uid for data in found}

    @cached_property
    def _users(self) -> dict[ID, set[ID]]:
        users: dict[ID, set[ID]] = defaultdict(set, bpy.data.user_map())
        for obj in filter(is_rig, bpy.data.objects if bpy.data.armatures else ()):
            users[obj] = {user for user in users[obj] if user not in (obj, obj.data) and user.id_type != "SCENE"}
        return users

    @property
    def _rigs(self) -> list[Object]:
        return [user for data in bpy.data.armatures for user in self._users[data] if is_rig(user)]


def is_rig(data: ID) -> TypeGuard[Object]:
    return isinstance(data, Object) and data.pose is not None
