"""Which solids are glued. A glue is one empty that holds the settings, and each of its pieces points at it."""

from collections import defaultdict
from collections.abc import Iterable

import bpy
from bpy.types import Collection, Object, Scene
from mathutils import Vector

from . import influences, solids, transforms


def glues_of(obj: Object) -> list[Object]:
    """Those that were deleted from the scene included."""
    if not obj.is_property_set("bsde_glue"):
        return []
    return [entry.glue for entry in obj.bsde_glue.member_of if entry.glue and influences.is_glue(entry.glue)]


def members(objects: Iterable[Object]) -> dict[Object, list[Object]]:
    """By glue."""
    found = defaultdict(list)
    for obj in objects:
        for glue in glues_of(obj):
            found[glue].append(obj)
    return found


def add(scene: Scene, pieces: list[Object], collection: Collection) -> Object:
    """A new glue, which takes the place of any whose pieces are all among these."""
    chosen, earlier = set(pieces), members(filter(solids.is_solid, scene.objects))
    replaced = {glue for glue, own in earlier.items() if chosen.issuperset(own)}
    _leave(pieces, replaced)
    _discard_unused(replaced)
    solids.add([piece for piece in pieces if not solids.is_solid(piece)], "DYNAMIC")
    glue = bpy.data.objects.new("Glue", None)
    glue.empty_display_type, glue.empty_display_size, glue.show_in_front = "CUBE", 0.1, True
    glue.location = sum((transforms.plain_matrix(piece).translation for piece in pieces), Vector()) / len(pieces)
    collection.objects.link(glue)
    glue.bsde_glue.enabled = True
    for piece in pieces:
        piece.bsde_glue.member_of.add().glue = glue
    return glue


def remove(scene: Scene, objects: list[Object]) -> int:
    """Free the pieces among `objects`, and all pieces of the glues among them. Returns how many pieces those are."""
    glues = set(filter(influences.is_glue, objects))
    own = [obj for obj in objects if glues_of(obj)]
    others = [obj for obj in scene.objects if not obj.library and not glues.isdisjoint(glues_of(obj))]
    left = {glue for obj in own for glue in glues_of(obj)}
    _leave(own, left)
    _leave(others, glues)
    _discard_unused(left | glues)
    return len({*own, *others})


def _leave(pieces: list[Object], glues: set[Object]) -> None:
    for piece in pieces if glues else ():
        entries = piece.bsde_glue.member_of
        for index in reversed(range(len(entries))):
            if entries[index].glue is None or entries[index].glue in glues:
                entries[index].glue = None  # Unlike removing the entry, this is reported as an edit.
                if not piece.override_library:  # which cannot lose an entry of its original
                    entries.remove(index)


def _discard_unused(glues: set[Object]) -> None:
    """Those that have no pieces, unless the artist has put the object to some other use."""
    used = members(obj for obj in bpy.data.objects if obj.users) if glues else {}
    for glue in [glue for glue in glues if glue not in used and not glue.library]:
        if glue.type == "EMPTY" and not (glue.children or solids.is_solid(glue) or influences.is_field(glue)):
            bpy.data.objects.remove(glue)
        else:
            glue.bsde_glue.enabled = False
