"""Touches of triggers and breaking joints: from playback or a bake, and as timeline markers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from bpy.types import Object, Scene
from mathutils import Vector

from . import solids, span

if TYPE_CHECKING:
    from .running.simulation import Simulation

SENTENCES = {"BEGIN": "{other} touches {own}", "END": "{other} leaves {own}", "BREAK": "{own} breaks"}


class Event(NamedTuple):
    kind: str  # BEGIN or END of a touch, or BREAK
    frame: float
    object: Object  # the trigger or joint
    other: Object  # what touches the trigger, or the joint's first solid
    point: Vector
    impulse: float  # N s
    labels: tuple[str, str] = ("", "")  # set for one of an object's many copies

    @property
    def names(self) -> tuple[str, str]:
        return self.labels[0] or self.object.name, self.labels[1] or self.other.name

    def __str__(self) -> str:
        return SENTENCES[self.kind].format(own=self.names[0], other=self.names[1])


def so_far(scene: Scene, simulation: "Simulation | None") -> list[Event]:
    """The baked events, and those of the frames that have been simulated."""
    found = _baked(scene) if scene.bsde.baked_events else []
    if simulation and simulation.cache.run.happenings:
        objects = {obj.session_uid: obj for obj in scene.objects}
        has_baked, last = bool(found), span.last(scene)
        for kind, frame, uids, point, impulse, labels in simulation.cache.run.happenings:
            is_new = not has_baked or any(uid in simulation.rows for uid in uids)
            if is_new and frame <= last and all(uid in objects for uid in uids):
                found.append(Event(kind, frame, objects[uids[0]], objects[uids[1]], Vector(point), impulse, labels))
    return sorted(found, key=lambda event: event.frame)


def store(scene: Scene, simulation: "Simulation") -> None:
    """Keep the events in the file, because nothing is simulated once it is baked."""
    scene.bsde.baked_events.clear()
    for event in so_far(scene, simulation):
        record = scene.bsde.baked_events.add()
        record.kind, record.frame, record.point, record.impulse = event.kind, event.frame, event.point, event.impulse
        record.ids = _id(event.object, is_joint=event.kind == "BREAK"), _id(event.other)


def mark(scene: Scene, events: Iterable[Event]) -> int:
    """Make a marker for each event, in place of those made before that the artist has left alone."""
    markers, records = scene.timeline_markers, scene.bsde.markers
    earlier = {(record.name, record.frame) for record in records}
    for marker in [marker for marker in markers if (marker.name, marker.frame) in earlier and not marker.camera]:
        markers.remove(marker)
    records.clear()
    for name, frame in dict.fromkeys((str(event), round(event.frame)) for event in events):
        marker, record = markers.new(name, frame=frame), records.add()
        marker.select = False
        record.name, record.frame = marker.name, marker.frame
    return len(records)


def _id(obj: Object, is_joint: bool = False) -> int:
    """Negative for a linked object, which keeps the ID that it has in its own file."""
    return int((obj.bsde_joint if is_joint else obj.bsde).id) * (-1 if obj.library else 1)


def _baked(scene: Scene) -> list[Event]:
    # Newest first, so that an original wins over a copy that has no ID of its own yet.
    objects = sorted(scene.objects, key=lambda obj: -obj.session_uid)
    bodies = {_id(obj): obj for obj in objects if obj.is_property_set("bsde")}
    joints = {_id(obj, is_joint=True): obj for obj in objects if solids.is_joint(obj)}
    found = []
    for record in scene.bsde.baked_events:
        own, other = (joints if record.kind == "BREAK" else bodies).get(record.ids[0]), bodies.get(record.ids[1])
        if own and other and not (solids.is_simulated(own) or solids.is_simulated(other)):
            found.append(Event(record.kind, record.frame, own, other, Vector(record.point), record.impulse))
    return found
