"""Read a shot from a scene, with what showing it on that scene takes."""

from collections.abc import Collection
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...shot import limits
from ...shot.bodies import Bodies
from ...shot.rooms import Tenants
from ...shot.steps import Steps
from ...shot.values import Conditions, Shot
from ..data import influences, solids, span
from ..data.directory import Directory
from ..data.problem import Problem
from . import conditions, fields, gluing, joints, options, schedules, vetting
from .copies import CopiesReader, Instances
from .objects import Mount, ObjectReader


class Reading(NamedTuple):
    """It holds no Blender data. The dicts are by the uid of an object."""

    shot: Shot
    directory: Directory
    problems: list[Problem]
    bodies: dict[int, Bodies] = {}
    mounts: dict[int, Mount] = {}  # of the simulated objects that keys or parents move too
    instances: dict[int, Instances] = {}  # of the hosts
    helpers: set[int] = set()  # the other objects that it was read from
    watched: set[int] = set()  # those of them whose edits Blender reports wherever they are kept


class SceneReader:
    """Reads one scene again and again, keeping what is costly to read until told that its object has changed."""

    def __init__(self) -> None:
        self._schedules = schedules.ScheduleReader()
        self._objects, self._copies = ObjectReader(self._schedules), CopiesReader()
        self._fields = fields.FieldReader()
        self._timing: tuple[Any, ...] = ()
        self._conditions: Conditions | None = None
        self._scene_uid = 0
        self.signature = ""  # of the conditions

    def forget(self, uids: Collection[int]) -> None:
        self._copies.forget(uids)
        self._forget_objects(uids)
        if self._scene_uid in uids:
            self._conditions = None

    def read(self, scene: Scene, objects: list[Object]) -> Steps[Reading]:
        """`objects` are the scene's solids in order. Drop it at any edit; what it has read by then is kept."""
        world, directory = self._read_conditions(scene), Directory(objects)
        joint_objects, others = solids.joints_in_order(scene), list(filter(influences.is_influence, scene.objects))
        field_objects, glue_objects = (list(filter(kind, others)) for kind in (influences.is_field, influences.is_glue))
        keyed = sum(schedules.is_keyed(obj, "bsde_joint") for obj in joint_objects)
        keyed += sum(schedules.is_keyed(obj, "bsde_glue") for obj in others) + sum(
            map(fields.is_animated, field_objects)
        )
        if refusal := vetting.refusal(scene, objects, keyed):
            return Reading(Shot(world), directory, [Problem(0, scene.name, refusal, "is not simulated")])
        problems: list[Problem] = []
        usable = vetting.usable(scene, objects, problems)
        markers = [marker for obj in joint_objects for marker in (obj, joints.tied_end(obj)) if marker]
        helpers = {obj.session_uid for obj in (*self._objects.assemble(scene, usable), *markers, *others)}
        timing = span.frames(scene), scene.render.fps, scene.render.fps_base, world.units
        present = {*(obj.session_uid for obj in objects), *helpers} if timing == self._timing else set()
        self._forget_objects({*self._objects.known, *self._schedules.known, *self._fields.known} - present)
        self._timing = timing

        bodies, mounts = yield from self._objects.read(scene, usable, markers, world, directory, problems)
        copies = self._copies.read(scene, objects, world, directory, limits.MOST_SOLIDS - len(bodies))
        bodies |= {uid: each.bodies for uid, each in copies.items()}
        instances = {uid: each.instances for uid, each in copies.items()}
        problems += self._copies.problems
        if any(each.as_room for each in bodies.values()):
            tenants = Tenants(bodies.values())
            bodies = {uid: tenants.housed(each) for uid, each in bodies.items()}

        inner_joints, inner_glues = self._copies.inner_objects()
        keyed_joints = self._schedules.read(scene, [*joint_objects, *inner_joints], "bsde_joint", joints.lasting)
        joining = joints.JointReader(scene, bodies, directory, keyed_joints, problems)
        links = joining.of_scene(joint_objects, self._objects.start_of) + joining.of_copies(inner_joints, instances)
        keyed_glues = self._schedules.read(scene, [*glue_objects, *inner_glues], "bsde_glue", options.glue)
        groups = gluing.of_scene(glue_objects, objects, bodies) + gluing.of_copies(inner_glues, instances, bodies)
        glues = gluing.read(groups, list(bodies.values()), directory, keyed_glues, world.units)
        # A field that is meant for smoke or particles alone is no problem.
        is_felt = bool(field_objects) and any(
            obj.bsde.field_weight or solids.has_keyed(obj, "field_weight") for obj in objects if solids.can_fall(obj)
        )
        acting = self._fields.read(scene, field_objects if is_felt else [], directory, problems)
        explosions = fields.read_explosions(scene, list(filter(influences.is_explosion, others)), directory, problems)
        shot = Shot(world, list(bodies.values()), links, glues, acting, explosions)
        watched = self._copies.evaluated - helpers - bodies.keys()
        return Reading(shot, directory, problems, bodies, mounts, instances, helpers | self._copies.helpers, watched)

    def _forget_objects(self, uids: Collection[int]) -> None:
        self._objects.forget(uids)
        for uid in uids:
            self._schedules.known.pop(uid, None)
            self._fields.known.pop(uid, None)

    def _read_conditions(self, scene: Scene) -> Conditions:
        signature, self._scene_uid = conditions.signature(scene), scene.session_uid
        if self._conditions is None or signature != self.signature:
            self._conditions, self.signature = conditions.read(scene), signature
        return self._conditions
