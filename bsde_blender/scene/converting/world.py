"""Convert a whole scene, switch the built-in off, and leave a list of what has no equivalent."""

from collections.abc import Callable
from typing import NamedTuple

from bpy.types import Collection, Object, Scene

from ...shot import limits
from ..data import curves, solids, span
from ..session.live import Live
from . import listing
from .bodies import Bodies
from .constraints import Constraints
from .writing import Notes, Writer, is_animated

DEFAULT_END = 250  # of the built-in. A longer scene that freezes there does so by oversight.


class Outcome(NamedTuple):
    solids: int
    joints: int
    notes: dict[str, list[str]]  # the names of objects, by what is said of them


def convert(scene: Scene) -> Outcome:
    world, notes = scene.rigidbody_world, Notes()
    bodies = _chosen(scene, world.collection, "rigid_body", solids.is_solid, notes)
    links = _chosen(scene, world.constraints, "rigid_body_constraint", solids.is_joint, notes)
    last = _convert_range(scene, len(bodies), notes)
    writer = Writer(scene)
    Bodies(scene, writer, notes).convert(bodies, last)
    _convert_speed(scene, writer, notes)
    _switch_off(scene)
    writer.finish()
    Live.of(scene).invalidate_all()

    links = [obj for obj in links if _has_both_ends(obj, notes)]
    writer = Writer(scene)
    Constraints(scene, writer, notes).convert(links)
    writer.finish()
    for obj in (*bodies, *links):
        if obj.animation_data and any(each.data_path.startswith("rigid_body") for each in obj.animation_data.drivers):
            notes.add(obj, "Drivers on rigid body settings have become keys")
    _note_problems(scene, notes)
    outcome = Outcome(len(bodies), len(links), {text: list(names) for text, names in notes.names.items()})
    if outcome.notes and (bodies or links):
        listing.write(scene, outcome.notes)
    return outcome


def _note_problems(scene: Scene, notes: Notes) -> None:
    """What the simulation makes of the result."""
    live, owners = Live.of(scene), {obj.session_uid: obj for obj in scene.objects}
    live.invalidate_all()
    live.refresh(scene)
    for problem in live.problems:
        notes.add(owners.get(problem.uid, scene), f"It {problem.verdict}: {problem.cause}")


def _chosen(
    scene: Scene, collection: Collection | None, group: str, is_ours: Callable[[Object], bool], notes: Notes
) -> list[Object]:
    members, in_scene = set(collection.all_objects if collection else ()), set(scene.objects)
    found = []
    # Names, because a file gives its objects no other order that lasts.
    for obj in sorted((obj for obj in members | in_scene if getattr(obj, group)), key=lambda obj: obj.name_full):
        if obj not in members:
            notes.add(obj, "Not converted: it is not in the collections of the Rigid Body World")
        elif obj not in in_scene:
            notes.add(obj, "Not converted: it is in the Rigid Body World, but not in the scene")
        elif obj.library:
            notes.add(obj, "Not converted: it is linked from another file")
        elif is_ours(obj):
            notes.add(obj, "It already has BSDE settings, which are kept")
        else:
            found.append(obj)
    return found


def _has_both_ends(obj: Object, notes: Notes) -> bool:
    ends = obj.rigid_body_constraint.object1, obj.rigid_body_constraint.object2
    if all(end and solids.is_solid(end) for end in ends) and ends[0] != ends[1]:
        return True
    notes.add(obj, "Not converted: the constraint does not join two rigid bodies")
    return False


def _convert_range(scene: Scene, count: int, notes: Notes) -> int | None:
    """After how many frames the solids must freeze, if they must. A later start makes them wait."""
    cache = scene.rigidbody_world.point_cache
    if cache.frame_start < scene.frame_start:
        notes.add(scene, f"The scene's Start was {scene.frame_start}, and is now that of the simulation")
        scene.frame_start = cache.frame_start
    if cache.frame_start < span.first(scene):
        scene.bsde.frame_start = cache.frame_start
    if cache.is_baked:
        notes.add(scene, "The built-in's baked cache is kept, but not used")
    if cache.frame_end >= scene.frame_end:
        return None
    if cache.frame_end != DEFAULT_END and not limits.animation_excess(len(span.frames(scene)), count):
        return max(cache.frame_end - span.first(scene), 0)
    notes.add(scene, f"The simulation runs to the scene's End, and no longer freezes on frame {cache.frame_end}")
    return None


def _convert_speed(scene: Scene, writer: Writer, notes: Notes) -> None:
    speeds = [scene.rigidbody_world.time_scale]
    for curve in curves.affecting(scene):
        if curve.data_path == "rigidbody_world.time_scale" and not curve.driver:
            speeds = [curve.evaluate(frame + 1) for frame in span.frames(scene)]
        elif curve.data_path.startswith("rigidbody_world."):
            notes.add(scene, f"The animation of {curve.data_path} is not converted")
    writer.write(scene.bsde, [{"time_scale": speed} for speed in speeds])
    if is_animated(scene, "gravity") and scene.rigidbody_world.effector_weights.gravity not in (0, 1):
        notes.add(scene, "The Field Weight of gravity does not follow the keys of gravity")


def _switch_off(scene: Scene) -> None:
    for curve in curves.affecting(scene):
        if curve.data_path == "rigidbody_world.enabled":
            curve.mute = True
    scene.rigidbody_world.enabled = False
