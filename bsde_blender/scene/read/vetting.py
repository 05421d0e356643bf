"""What keeps a scene or a solid out of the simulation, or from doing what the artist expects."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object, Scene

from ...engine.geometry import frames
from ...shot import limits
from ...shot.meshes import Mesh
from ..data import behaviours, solids, span, transforms
from ..data.directory import Directory
from ..data.problem import Problem
from . import conditions, options
from .tracks import Track

NOTICEABLE_GROWTH = 0.02  # of a solid's size; shapes follow meshes no closer


def parent_body_of(obj: Object) -> Object | None:
    return next(filter(solids.is_simulated, transforms.ancestors(obj)), None)


def needs_track(obj: Object) -> bool:
    """Whether a solid's animation matters after the first frame."""
    return not transforms.is_plain(obj) and (not solids.is_simulated(obj) or solids.is_directed(obj))


def unmet(obj: Object, directory: Directory, has_trigger: bool = False) -> Iterator[Problem]:
    """What a solid's settings call for that is not there."""
    if (name := behaviours.name_of(obj)) and name not in behaviours.registered:
        yield Problem(obj.session_uid, obj.name, f"no script has registered {name!r}", "moves without its behaviour")
    if obj.bsde.wait == "TRIGGER" and not has_trigger and (solids.is_simulated(obj) or solids.makes_copies(obj)):
        trigger = options.trigger_of(obj)
        if not directory.owner_of(trigger) or trigger.bsde.hidden:
            cause = f"its trigger {trigger.name!r} is not in the simulation" if trigger else "it has no trigger"
            yield Problem(obj.session_uid, obj.name, cause, "waits for ever")


def warnings(obj: Object, track: Track | None, directory: Directory) -> Iterator[Problem]:
    """How a solid that takes part may still not do what the artist expects."""
    yield from unmet(obj, directory)
    if track is None:
        return
    if len(track.matrices) > 1 and (parent_body := parent_body_of(obj)):
        cause = f"its parent {parent_body.name!r} is simulated; use a joint instead"
        yield Problem(obj.session_uid, obj.name, cause, "follows its animation as if that parent stayed put")
    if leader := _simulated_target(obj):
        cause = f"a constraint aims at {leader.name!r}, which is simulated; use a joint instead"
        yield Problem(obj.session_uid, obj.name, cause, "may not collide where it is shown")
    sizes = frames.length(track.matrices[:, :3, :3].swapaxes(1, 2))
    if solids.is_simulated(obj) and (np.ptp(sizes, axis=0) > NOTICEABLE_GROWTH * sizes[0]).any():
        yield Problem(obj.session_uid, obj.name, "only a collider follows animated scale", "collides at its first size")


def hint(obj: Object, mesh: Mesh) -> str:
    """What to add to the cause of a solid's being left out."""
    has_nodes = any(modifier.type == "NODES" for modifier in obj.modifiers)
    return "; to simulate its instances, tick Copies" if has_nodes and not len(mesh.vertices) else ""


def _simulated_target(obj: Object) -> Object | None:
    constraints = (each for owner in (obj, *transforms.ancestors(obj)) for each in owner.constraints)
    targets = (getattr(each, "target", None) for each in constraints if each.enabled and each.influence)
    chains = (above for target in targets if target for above in (target, *transforms.ancestors(target)))
    return next(filter(solids.is_simulated, chains), None)


def refusal(scene: Scene, count: int, animated: int) -> str | None:
    """Why the scene as a whole cannot be simulated, with so many solids and so many animated objects."""
    if scene.bsde.format_version > solids.FORMAT_VERSION:
        return "it was saved by a newer BSDE Physics; update the add-on"
    if fault := conditions.fault(scene):
        return fault
    if count > limits.MOST_SOLIDS:
        return f"it has {count:,} solids, and the limit is {limits.MOST_SOLIDS:,}"
    animated += conditions.is_keyed(scene)
    return limits.animation_excess(len(span.frames(scene)), animated) if animated else None


def usable(scene: Scene, objects: list[Object], problems: list[Problem]) -> list[Object]:
    found = []
    for obj in objects:
        if obj.bsde.hidden or solids.whole_of(obj) or solids.makes_copies(obj):
            continue
        if cause := _obstacle(obj, scene):
            problems.append(Problem(obj.session_uid, obj.name, cause))
        else:
            found.append(obj)
    return found


def _obstacle(obj: Object, scene: Scene) -> str | None:
    """What keeps an object out of the simulation whatever its mesh is."""
    if not solids.is_simulated(obj):
        parent_body = parent_body_of(obj)
        return f"it cannot be a collider while it rides on {parent_body.name!r}" if parent_body else None
    body, world = obj.rigid_body, scene.rigidbody_world
    if body and world and world.enabled and body.type == "ACTIVE" and not body.kinematic:
        return "Blender's own Rigid Body moves it too; remove that"
    return None
