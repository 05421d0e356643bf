"""What a reading takes from a cast as a whole. It is worked out once, however often single objects are edited."""

from bpy.types import Object, Scene

from ...shot import limits
from ..data import glue, hosts, influences, skeleton, solids
from ..data.cast import Cast
from ..data.directory import Directory
from ..data.problem import Problem
from . import fields, joints, parts, schedules, vetting


class Lists:
    def __init__(self, scene: Scene, cast: Cast, objects: list[Object]) -> None:
        """`objects` are the solids to read, in order."""
        self.cast, self.solids, self.directory = cast, objects, Directory(objects)
        others = list(filter(influences.is_influence, cast.objects.values()))
        self.joints, self.hosts = cast.joints, [obj for obj in objects if hosts.is_live(obj)] if cast.hosts else []
        self.kept = [x for x in cast.hosts if hosts.is_host(x) and solids.is_kept(x) and not hosts.has_links(x)]
        self.fractured = list(filter(hosts.has_shards, self.hosts))
        self.ropes = list(filter(hosts.has_links, self.hosts))
        rigs = (obj for obj in objects if solids.has_bones(obj) and not obj.bsde.hidden)
        self.skins, self.vehicles = skeleton.skins_of(scene, rigs), list(filter(solids.is_vehicle, objects))
        self.hosts = list(filter(hosts.has_copies, self.hosts))
        self.fields, self.glues, self.explosions = (
            list(filter(kind, others)) for kind in (influences.is_field, influences.is_glue, influences.is_explosion)
        )
        self.animated = sum(schedules.is_keyed(obj, "bsde") or vetting.needs_track(obj) for obj in objects)
        self.animated += sum(schedules.is_keyed(obj, "bsde_joint") for obj in self.joints)
        self.animated += sum(schedules.is_keyed(obj, "bsde_glue") for obj in others)
        self.animated += sum(schedules.is_keyed(obj, "bsde_fracture") for obj in self.fractured)
        self.animated += sum(schedules.is_keyed(obj, "bsde_vehicle") for obj in self.vehicles)
        self.animated += sum(map(fields.is_animated, self.fields))
        # A field that is meant for smoke or particles alone is no problem.
        falling = filter(solids.can_fall, objects if self.fields else ())
        if not any(obj.bsde.field_weight or solids.has_keyed(obj, "field_weight") for obj in falling):
            self.fields = []

        self.problems: list[Problem] = []
        usable = vetting.usable(scene, objects if len(objects) <= limits.MOST_SOLIDS else [], self.problems)
        self.usable = {obj.session_uid: obj for obj in usable}
        self.assembly = parts.Assembly(cast.objects.values(), usable)
        self.markers = [marker for obj in self.joints for marker in (obj, joints.tied_end(obj)) if marker]
        self.helpers = {obj.session_uid for obj in (*self.assembly.helpers, *self.markers, *others)}
        self.uids = {obj.session_uid for obj in objects} | self.helpers
        members = glue.members(objects if self.glues else ())
        self.pieces = {obj: [each.session_uid for each in members[obj]] for obj in self.glues}
