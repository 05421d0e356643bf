"""Finds the parents that are selected with their children, as the parts of an imported model are."""

from collections import defaultdict

from bpy.types import Object, Scene

from ..data import influences, solids, transforms


def families_in(selection: list[Object], scene: Scene) -> dict[Object, list[Object]]:
    """The topmost such parents, with their descendants. None has a solid or an unselected, shown mesh below it."""
    parents, chosen = set(filter(_can_lead, selection)), set(selection)
    for obj in scene.objects if any(each.parent for each in selection) else ():
        if solids.is_solid(obj) or (solids.is_shape(obj) and obj not in chosen and obj.visible_get()):
            parents -= {obj, *transforms.ancestors(obj)}
    families: dict[Object, list[Object]] = defaultdict(list)
    for obj in sorted(selection, key=lambda obj: obj.session_uid):
        above = [each for each in transforms.ancestors(obj) if each in parents]
        if above and solids.is_shape(obj):
            families[above[-1]].append(obj)
    return families


def _can_lead(obj: Object) -> bool:
    is_handle = obj.type in ("EMPTY", "ARMATURE") and not (solids.is_joint(obj) or influences.is_influence(obj))
    return is_handle or obj.type in solids.GEOMETRY_TYPES
