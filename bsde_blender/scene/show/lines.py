"""Tell the lines of rope joints how long they are, and when they break."""

import math

from bpy.types import Object

from ..data import lines, solids
from ..simulation import Simulation


def follow(simulation: Simulation, joints: list[Object]) -> None:
    """For joints that have a line. One whose length is keyed is drawn straight."""
    if not joints:
        return
    uids = simulation.reading.directory.uids
    read = {uids[joint.id.owner]: joint for joint in simulation.shot.joints if joint.type == "ROPE"}
    ends = {uids[event.ids[0].owner]: event.frame for event in simulation.recording.events if event.kind == "BREAK"}
    for obj in [obj for obj in joints if obj.session_uid in read or not _is_baked(obj)]:
        joint, length = read.get(obj.session_uid), 0.0
        if joint and not any("length" in change for change in joint.changes.values()):
            length = joint.options["length"] or math.dist(joint.options["anchor_a"], joint.options["anchor_b"])
        lines.tell(obj, length, ends.get(obj.session_uid, lines.NEVER))


def _is_baked(joint: Object) -> bool:
    """Its line then stays as the bake has left it."""
    return any(end and solids.is_baked(end) for end in (joint.bsde_joint.solid_a, joint.bsde_joint.solid_b))
