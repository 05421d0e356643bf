"""What Blender has been told and has yet to evaluate. Afterwards that cannot be told from what has followed from it.

Until it is evaluated, a depsgraph still lists data that has been deleted, and touching that crashes Blender. It has its
own copies of most kinds of data, which are safe to list, but not to ask for their originals. Of the other kinds
it has only the original, so its list is not read at all once one of those has gone.
"""

from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Depsgraph

# The kinds of data whose edits can change a shot. The scene's own settings are compared on every frame instead.
SHOT_DATA: Any = (
    *("OBJECT", "COLLECTION", "ACTION", "MESH", "CURVE", "META", "KEY", "NODETREE", "TEXTURE", "ARMATURE"),
    *("LATTICE", "CACHEFILE", "CURVES", "POINTCLOUD"),
)
UNCOPIED = "images", "fonts", "brushes", "palettes", "paint_curves", "libraries", "screens", "workspaces"

_uncopied: dict[int, set[int]] = {}  # their uids when each depsgraph was last evaluated, by its address


class Edits(NamedTuple):
    copies: set[int] | None = None  # the addresses of the depsgraph's copies of the data, if it is known which
    are_any: bool = True  # of the data of a shot
    of_keys: bool = True
    of_scene: bool = True  # which is also how Blender reports hiding, selecting, and any change of what uses what
    of_collections: bool = True
    originals: tuple[ID, ...] = ()  # of the copies, unless the edits `may_recast`
    is_noted: bool = False  # The scene has been read again for them already.

    @classmethod
    def pending(cls, depsgraph: Depsgraph | None) -> "Edits":
        if depsgraph is None:
            return cls()
        edits, earlier = cls.of_kinds(depsgraph), _uncopied.get(depsgraph.as_pointer())
        if not edits.are_any:
            return edits._replace(copies=set())
        if earlier is None or (edits.of_scene and not earlier <= _uncopied_uids()):
            return edits
        copies = [update.id for update in depsgraph.updates]  # Blender looks through all its data for each listing.
        edits = edits._replace(copies={each.as_pointer() for each in copies} or None)
        return edits if edits.may_recast else edits._replace(originals=tuple(each.original for each in copies))

    @classmethod
    def of_kinds(cls, depsgraph: Depsgraph) -> "Edits":
        kinds: Any = "ACTION", "SCENE", "COLLECTION"
        keys, scene, collections = map(depsgraph.id_type_updated, kinds)
        return cls(None, any(map(depsgraph.id_type_updated, SHOT_DATA)), keys, scene, collections)

    def data(self, depsgraph: Depsgraph) -> list[ID] | None:
        """Once they have been evaluated. None if it is not known which."""
        if self.copies is None or self.of_collections:
            return None
        if self.originals or not self.copies:
            return list(self.originals)
        found = [update.id.original for update in depsgraph.updates if update.id.as_pointer() in self.copies]
        return found if len(found) == len(self.copies) else None

    @property
    def may_recast(self) -> bool:
        """Whether objects that are not listed may have come, gone or changed their roles."""
        return self.of_collections or (self.are_any and (self.of_scene or self.copies is None))


def note_evaluated(depsgraph: Depsgraph) -> None:
    """After every evaluation, our own included."""
    if depsgraph.id_type_updated("SCENE") or depsgraph.as_pointer() not in _uncopied:
        _uncopied[depsgraph.as_pointer()] = _uncopied_uids()


def forget_graphs() -> None:
    _uncopied.clear()


def _uncopied_uids() -> set[int]:
    return {data.session_uid for kind in UNCOPIED for data in getattr(bpy.data, kind)}
