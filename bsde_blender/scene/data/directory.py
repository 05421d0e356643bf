"""Between a shot's ids, which outlast the session, and Blender's objects."""

import copy

from bpy.types import Object

from ...shot.ids import Id


class Directory:
    """Of one reading. It holds no Blender data."""

    def __init__(self, solids: list[Object]) -> None:
        self.uids: dict[str, int] = {}  # by owner
        self.names: dict[str, str] = {}
        self._solids = {obj.session_uid: self.enter(obj, owner_name(obj, "solid", obj.bsde.id)) for obj in solids}

    def copy(self) -> "Directory":
        own = copy.copy(self)
        own.uids, own.names = self.uids.copy(), self.names.copy()
        return own

    def enter(self, obj: Object, owner: str) -> str:
        self.uids[owner], self.names[owner] = obj.session_uid, obj.name
        return owner

    def owner_of(self, obj: Object | None) -> str | None:
        """None unless it is one of the scene's solids."""
        return self._solids.get(obj.session_uid) if obj else None

    def body_of(self, obj: Object | None) -> Id | None:
        return Id(owner) if (owner := self.owner_of(obj)) else None

    def name_of(self, part: Id) -> str:
        return numbered(self.names[part.owner], part.part)


def owner_name(obj: Object, kind: str, saved: int) -> str:
    """A linked object keeps the ID of its own file, which another may have too. But it cannot be renamed."""
    return f"{kind} {obj.name_full if obj.library else saved}"


def numbered(name: str, part: int) -> str:
    """What the artist calls an object, or one of its copies."""
    return f"{name} {part}" if part else name


def stored_id(obj: Object, is_joint: bool = False) -> int:
    """How a bake names an object. It is negative for a linked one, which keeps the ID that it has in its own file."""
    return int((obj.bsde_joint if is_joint else obj.bsde).id) * (-1 if obj.library else 1)
