"""What the artist should know of a scene, besides the problems of its simulation."""

from collections.abc import Collection, Container, Iterable

from bpy.types import Object, Scene

from ..data import influences, solids, span, transforms
from ..data.problem import Problem

MOST_NAMED = 3


def instancers(objects: Iterable[Object], moving: Container[int]) -> list[Problem]:
    """Collection instances, whose solids cannot move."""
    cause = "its solids are in a collection instance; select it and use Object › BSDE › Simulate Instances"
    return [Problem(obj.session_uid, obj.name, cause) for obj in objects if _instances_solids(obj, moving)]


def unseen(scene: Scene, objects: Collection[Object]) -> list[Problem]:
    """Dynamic solids that push others though nothing of them is shown. A proxy with a child in sight is fine."""
    hidden = [obj for obj in objects if solids.is_solid(obj) and not _is_shown(scene, obj)]
    hidden = [obj for obj in hidden if solids.is_simulated(obj) and solids.can_fall(obj)]
    shown = (obj for obj in objects if obj.parent and _is_shown(scene, obj)) if hidden else ()
    proxies = {above for obj in shown for above in transforms.ancestors(obj)}
    cause = "no view layer shows it; tick Sit Out if it should not push things"
    return [Problem(obj.session_uid, obj.name, cause, "takes part unseen") for obj in hidden if obj not in proxies]


def late_start(scene: Scene) -> Problem | None:
    if span.last(scene) > span.first(scene) or span.first(scene) <= scene.frame_start:
        return None
    cause = f"its First Frame, {span.first(scene)}, is not before its End; press Match Scene under BSDE World"
    return Problem(0, scene.name, cause, "does not move")


def changes_since_bake(changed: list[Object], gone: int) -> list[str]:
    names = ", ".join(repr(obj.name) for obj in changed[:MOST_NAMED])
    more = f" and {len(changed) - MOST_NAMED:,} more" * (len(changed) > MOST_NAMED)
    found = [f"{names}{more} {'has' if len(changed) == 1 else 'have'} changed"] * bool(changed)
    return found + [f"{gone:,} of its objects {'is' if gone == 1 else 'are'} gone or switched off"] * bool(gone)


def _is_shown(scene: Scene, obj: Object) -> bool:
    if any(obj.visible_get(view_layer=layer) for layer in scene.view_layers):
        return True
    return obj.hide_viewport and not influences.is_disabled(obj)  # for some frames only


def _instances_solids(obj: Object, moving: Container[int]) -> bool:
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    inside = collection.all_objects if collection else ()
    return any(solids.is_simulated(each) and each.session_uid not in moving for each in inside)
