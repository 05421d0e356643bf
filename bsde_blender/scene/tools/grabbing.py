"""Grab: a hand that appears on a frame, pulls a solid along its keys, and goes again.

It is one empty, which is both a solid that touches nothing and the joint that holds on. Until it appears it changes
no bit of the shot, so what the artist has just seen stays as it was.
"""

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Vector

from ...engine.geometry import frames
from ...shot.timelines import FORESIGHT
from ..data import curves, hosts, posing, solids, span
from ..session.scripting import simulated_to

LEAD = FORESIGHT + 1  # frames from the one that is shown to the first whose key changes nothing that has been shown


def take_hold(scene: Scene, seen: Object, point: Vector | None, collection: Collection) -> Object:
    """Of what is seen at a point, or else at its middle, from the current frame on. Raises ValueError if it cannot."""
    frame, obj = max(scene.frame_current, span.first(scene)), _solid_of(seen)
    simulation = simulated_to(scene, frame)
    if frame >= span.last(scene):
        raise ValueError("The shot is over; go to an earlier frame")
    if not (simulation and obj.session_uid in simulation.bodies and solids.is_live(obj)):
        raise ValueError(f"{obj.name!r} cannot be grabbed: it is not a dynamic solid, or it is baked")
    if hosts.is_emitter(obj):
        raise ValueError(f"The copies of {obj.name!r} cannot be grabbed, since they have no place on the first frame")
    bodies = simulation.bodies[obj.session_uid]
    poses = simulation.recording.matrices(simulation.time_of(frame), simulation.rows_of(bodies))
    centers = poses[:, :3, 3] + frames.transform(poses[:, :3, :3], bodies.mass_offsets)
    apart = frames.length(centers - (centers.mean(axis=0) if point is None else np.array(point)))
    index = int(np.where(bodies.moves, apart, np.inf).argmin())
    # A joint finds its body among several by their centres.
    place = centers[index] if point is None or bodies.are_copies else np.array(point)
    at_start = (bodies.starts[index] @ frames.rigid_inverse(poses[index]) @ (*place, 1))[:3]
    start = posing.standings(scene, [obj], span.first(scene))[obj].world

    hand = bpy.data.objects.new(f"Grab {obj.name}", None)
    hand.empty_display_type, hand.empty_display_size = "SPHERE", float(bodies.reach[index]) / 4
    hand.location, hand.show_in_front = place.tolist(), True
    collection.objects.link(hand)
    own, joint = hand.bsde, hand.bsde_joint
    own.motion, own.collides, own.use_appear, own.appear_frame, own.enabled = "SEMISTATIC", False, True, frame, True
    joint.type, joint.solid_a, joint.solid_b, joint.collide = "GRAB", obj, hand, True
    joint.tie_offset, joint.enabled = start.inverted_safe() @ Vector(at_start.tolist()), True
    for each in (frame, frame + FORESIGHT):
        pull(hand, each, hand.location.copy())
    return hand


def pull(hand: Object, frame: int, place: Vector) -> None:
    """With straight keys, since a new key would bend a smooth curve on frames that have been shown."""
    hand.location = place
    hand.keyframe_insert("location", frame=frame)
    for curve in curves.playing_on(hand):
        for key in curve.keyframe_points[-2:]:
            key.interpolation = "LINEAR"


def let_go(hand: Object, frame: int) -> None:
    hand.bsde.use_lifetime, hand.bsde.lifetime = True, max(frame - hand.bsde.appear_frame, 1)


def remove(hand: Object) -> None:
    bpy.data.batch_remove([hand.animation_data.action, hand])


def _solid_of(obj: Object) -> Object:
    if obj.get(hosts.MARK):
        return next((x for x in bpy.data.objects if hosts.may_host(x) and hosts.modifier_owner(x) == obj), obj)
    rig = obj.find_armature() if obj.type == "MESH" else None
    return rig if rig and solids.has_bones(rig) else solids.whole_of(obj) or obj
