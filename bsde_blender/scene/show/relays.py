"""Let cloth, soft bodies, particles and smoke feel the speed of a solid.

Any write to an object makes Blender forget where its Collision modifier last saw it, so it would jump from frame to
frame at no speed, and pass through. Such a solid follows an empty of its own instead, and that gets the offset.
"""

from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..data import display


def route(objects: Iterable[Object], felt: set[Object]) -> None:
    """Give each that is felt a relay of its own, and no other one."""
    if not (felt or display.has_relays()):
        return
    taken, changed = set(), False
    for obj in sorted(filter(display.is_attached, objects), key=lambda obj: obj.session_uid):
        relay, constraint = display.relay_of(obj), obj.constraints[display.CONSTRAINT]
        if (relay is None or relay in taken) if obj in felt else relay is not None:
            offset, changed = display.offset_of(obj), True
            constraint.target = _new_relay() if obj in felt else None
            display.attach(obj)
            constraint.inverse_matrix, constraint.set_inverse_pending = display.IDENTITY, False
            display.set_offset(obj, offset)
        taken.add(display.relay_of(obj))
    if changed:
        display.remove_unused_anchors()


def _new_relay() -> Object:
    relay = bpy.data.objects.new(display.RELAY, None)
    display.attach(relay)
    return relay
