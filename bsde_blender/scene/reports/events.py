"""Touches of triggers and breaking joints: from playback or a bake, and as timeline markers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import bpy
from bpy.types import Object, Scene
from mathutils import Vector

from ..data import solids, span
from ..data.directory import numbered, stored_id

if TYPE_CHECKING:
    from ..simulation import Simulation

SENTENCES = {"BEGIN": "{other} touches {own}", "END": "{other} leaves {own}", "BREAK": "{own} breaks"}


class Event(NamedTuple):
    kind: str  # BEGIN or END of a touch, or BREAK
    frame: float
    object: Object  # the trigger or joint
    other: Object  # what touches the trigger, or the joint's first solid
    point: Vector
    impulse: float  # N s
    numbers: tuple[int, ...] = (0, 0)  # which copy of each it is, from 1; 0 for the object itself

    @property
    def names(self) -> tuple[str, str]:
        return numbered(self.object.name, self.numbers[0]), numbered(self.other.name, self.numbers[1])

    def __str__(self) -> str:
        return SENTENCES[self.kind].format(own=self.names[0], other=self.names[1])


def so_far(scene: Scene, simulation: "Simulation | None") -> list[Event]:
    """The baked events, and those of the frames that have been simulated."""
    found = _baked(scene) if scene.bsde.baked_events else []
    if simulation and simulation.recording.events:
        objects, uids = {obj.session_uid: obj for obj in bpy.data.objects}, simulation.reading.directory.uids
        last = span.last(scene)
        for kind, frame, ids, point, impulse in simulation.recording.events:
            own, other = (objects.get(uids[each.owner]) for each in ids)
            if own and other and frame <= last and (_is_new(scene, own, kind == "BREAK") or _is_new(scene, other)):
                found.append(Event(kind, frame, own, other, Vector(point), impulse, (ids[0].part, ids[1].part)))
    return sorted(found, key=lambda event: event.frame)


def may_be_new(scene: Scene, objects: list[Object]) -> bool:
    """Whether these solids can have events that no bake holds, although physics moves none of them."""
    return any(obj.bsde.trigger for obj in objects) and any(_is_new(scene, obj) for obj in objects)


def store(scene: Scene, simulation: "Simulation") -> None:
    """Keep the events in the file, because nothing is simulated once it is baked."""
    scene.bsde.baked_events.clear()
    scene.bsde.last_baked_id = 0
    for event in so_far(scene, simulation):
        record = scene.bsde.baked_events.add()
        record.kind, record.frame, record.point, record.impulse = event.kind, event.frame, event.point, event.impulse
        record.ids = stored_id(event.object, is_joint=event.kind == "BREAK"), stored_id(event.other)
        record.numbers = event.numbers
    scene.bsde.last_baked_id = scene.bsde.last_id


def forget(scene: Scene) -> None:
    scene.bsde.baked_events.clear()
    scene.bsde.property_unset("last_baked_id")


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


def _is_new(scene: Scene, obj: Object, is_joint: bool = False) -> bool:
    """Whether no bake has the object's events."""
    last = scene.bsde.last_baked_id
    return not last or stored_id(obj, is_joint) > last or solids.is_live(obj)


def _baked(scene: Scene) -> list[Event]:
    # Newest first, so that an original wins over a copy that has no ID of its own yet.
    objects = sorted(scene.objects, key=lambda obj: -obj.session_uid)
    bodies = {stored_id(obj): obj for obj in objects if obj.is_property_set("bsde")}
    # A joint that is only instanced is in no scene.
    joints = {stored_id(obj, is_joint=True): obj for obj in (*bpy.data.objects, *objects) if solids.is_joint(obj)}
    found = []
    for record in scene.bsde.baked_events:
        own, other = (joints if record.kind == "BREAK" else bodies).get(record.ids[0]), bodies.get(record.ids[1])
        if own and other and not (solids.is_live(own) or solids.is_live(other)):
            point = Vector(record.point)
            found.append(Event(record.kind, record.frame, own, other, point, record.impulse, record.numbers[:]))
    return found
