"""Read a shot from a scene, with what showing it on that scene takes."""

from collections.abc import Collection
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...shot import limits
from ...shot.bodies import Bodies
from ...shot.ids import Id
from ...shot.overlaps import UNHELD
from ...shot.rooms import Rooms
from ...shot.ropes import ties_of
from ...shot.steps import Steps
from ...shot.values import Conditions, Joint, Shot
from ..data import hosts, span
from ..data.cast import Cast
from ..data.directory import Directory
from ..data.problem import Problem
from . import conditions, fields, gluing, joints, options, schedules, vetting
from .copies import CopiesReader, Instances
from .kept import KeptReader
from .lists import Lists
from .objects import Mount, ObjectReader
from .ropes import Rope, RopeReader
from .shards import ShardsReader
from .skeletons import Skeleton, SkeletonReader
from .vehicles import Vehicle, VehicleReader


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
    skeletons: dict[int, Skeleton] = {}
    has_kept_shards: bool = False


class SceneReader:
    """Reads one scene again and again, keeping what it has read of each object until told that this has changed."""

    def __init__(self) -> None:
        self._schedules = schedules.ScheduleReader()
        self._objects, self._copies = ObjectReader(self._schedules), CopiesReader()
        self._fields, self._rooms = fields.FieldReader(), Rooms()
        self._shards, self._skeletons = ShardsReader(), SkeletonReader()
        self._ropes, self._vehicles = RopeReader(), VehicleReader()
        self._kept = KeptReader()
        self._kinds = self._copies, self._shards, self._skeletons, self._ropes, self._vehicles, self._kept
        self._joints: joints.Known = {}
        self._lists: Lists | None = None
        self._timing: tuple[Any, ...] = ()
        self._conditions: Conditions | None = None
        self._scene_uid = 0
        self.signature = ""  # of the conditions

    def forget(self, uids: Collection[int]) -> None:
        for reader in self._kinds:
            reader.forget(uids)
        self._forget_objects(uids)
        if self._scene_uid in uids:
            self._conditions = None

    def reshaped(self, cast: Cast, uids: set[int]) -> set[int]:
        """Those that may not be as they were read, if nothing but meshes has been edited."""
        return self._objects.reshaped(cast.among(uids)) | (uids - cast.objects.keys())

    def read(self, scene: Scene, cast: Cast, objects: list[Object]) -> Steps[Reading]:
        """`objects` are the cast's solids in order. Drop it at any edit; what it has read by then is kept."""
        world, lists = self._take(scene, cast, objects)
        directory, problems = lists.directory.copy(), lists.problems[:]
        if refusal := vetting.refusal(scene, len(objects), lists.animated):
            return Reading(Shot(world), directory, [Problem(0, scene.name, refusal, "is not simulated")])
        skeletons = yield from self._skeletons.read(scene, lists.skins, world, directory, problems)
        bodies, mounts = yield from self._objects.read(scene, lists, world, directory, problems)
        vehicles = self._vehicles.read(scene, lists.vehicles, bodies, world, problems)
        bodies |= {uid: own for each in vehicles for uid, own in each.bodies.items()}
        copies = self._copies.read(scene, lists.hosts, world, directory, limits.MOST_SOLIDS - len(bodies))
        bodies |= {uid: each.bodies for uid, each in copies.items()}
        instances = {uid: each.instances for uid, each in copies.items()}
        problems += self._copies.problems
        bodies |= {uid: each.bodies for uid, each in skeletons.items()}
        bodies |= self._kept.read(scene, lists.kept, world, directory, problems)
        shards = self._shards.read_uncut(scene, lists.fractured, world, directory, problems)
        others = bodies | {uid: each.bodies for uid, each in shards.items()}, skeletons
        ropes = self._ropes.read(scene, lists.ropes, others, world, directory, problems) if lists.ropes else {}
        bodies |= {uid: each.bodies for uid, each in ropes.items()}

        def shot_with(problems: list[Problem], known: joints.Known) -> tuple[Shot, dict[int, Bodies]]:
            sets = bodies | {uid: each.bodies for uid, each in shards.items()}
            sets = dict(zip(sets, self._rooms.housed(list(sets.values())), strict=True))
            inner_joints, inner_glues = self._copies.inner_objects()
            keyed_joints = self._schedules.read(scene, [*lists.joints, *inner_joints], "bsde_joint", joints.lasting)
            joining = joints.JointReader(scene, sets, directory, keyed_joints, problems)
            links = joining.of_scene(lists.joints, self._objects.start_of, known)
            links += joining.of_copies(inner_joints, instances)
            links += _built_in(sets, skeletons, ropes, vehicles, directory)
            keyed_glues = self._schedules.read(scene, [*lists.glues, *inner_glues], "bsde_glue", options.glue)
            groups = gluing.of_scene(lists.pieces, sets) + gluing.of_copies(inner_glues, instances, sets)
            glues = self._shards.glues(shards, list(sets.values()), directory) if shards else []
            glues += gluing.read(groups, list(sets.values()), directory, keyed_glues, world.units)
            acting = self._fields.read(scene, lists.fields, directory, problems)
            explosions = fields.read_explosions(scene, lists.explosions, directory, problems)
            return Shot(world, list(sets.values()), links, glues, acting, explosions), sets

        if shards:
            room = limits.MOST_SOLIDS - sum(map(len, bodies.values()))
            shards |= yield from self._shards.read_cut(
                scene, lists.fractured, world, lambda: shot_with([], {})[0], room, problems
            )
        shot, sets = shot_with(problems, self._joints)
        helpers = lists.helpers.union(*(reader.helpers for reader in self._kinds))
        watched = (self._copies.evaluated - lists.helpers).difference(sets)
        instances |= {uid: each.instances for uid, each in (shards | ropes).items()}
        is_kept = any(map(hosts.has_shards, lists.kept))
        return Reading(shot, directory, problems, sets, mounts, instances, helpers, watched, skeletons, is_kept)

    def _take(self, scene: Scene, cast: Cast, objects: list[Object]) -> tuple[Conditions, Lists]:
        """Forget what does not hold for these conditions and this cast."""
        signature, self._scene_uid = conditions.signature(scene), scene.session_uid
        if self._conditions is None or signature != self.signature:
            self._conditions = conditions.read(scene)
        earlier, timing = (
            self._lists,
            (span.frames(scene), scene.render.fps, scene.render.fps_base, self._conditions.units),
        )
        if not (earlier and earlier.cast is cast and signature == self.signature and timing == self._timing):
            self._lists, self._joints = Lists(scene, cast, objects), {}
            present = self._lists.uids if timing == self._timing else set()
            self._forget_objects({*self._objects.known, *self._schedules.known, *self._fields.known} - present)
            roles = earlier.cast.roles if earlier and signature == self.signature else {}
            self._objects.recast({uid for uid, role in cast.roles.items() if roles.get(uid) == role})
        self._timing, self.signature = timing, signature
        return self._conditions, self._lists

    def _forget_objects(self, uids: Collection[int]) -> None:
        self._objects.forget(uids)
        for uid in uids:
            for known in (self._schedules.known, self._fields.known, self._joints):
                known.pop(uid, None)


def _built_in(
    sets: dict[int, Bodies],
    skeletons: dict[int, Skeleton],
    ropes: dict[int, Rope],
    vehicles: list[Vehicle],
    directory: Directory,
) -> list[Joint]:
    """The joints that are no objects of their own. A skin that is a collider too does not meet its own bones."""
    found = {next(iter(each.bodies)): each.joints for each in vehicles}
    for uid, skeleton in skeletons.items():
        bones = [skeleton.bodies.id_of(index) for index, limb in enumerate(skeleton.limbs) if limb.is_simulated]
        pairs = [(bone, own.id_of(0)) for own in _among(sets, skeleton.skins) for bone in bones]
        found[uid] = skeleton.joints + [
            Joint(Id(f"skins of {a.owner}", n), "GENERIC", (a, b), UNHELD, {}) for n, (a, b) in enumerate(pairs, 1)
        ]
    by_owner = {each.owner: each for each in sets.values()} if ropes else {}
    for uid, rope in ropes.items():
        found[uid] = rope.joints + ties_of(rope.laid, rope.bodies, by_owner, f"ties of {rope.bodies.owner}")
    for uid, own in found.items():
        for owner in {joint.id.owner for joint in own}:
            directory.uids[owner], directory.names[owner] = uid, sets[uid].name
    return [joint for own in found.values() for joint in own]


def _among(sets: dict[int, Bodies], uids: frozenset[int]) -> list[Bodies]:
    return sorted((sets[uid] for uid in uids if uid in sets and not sets[uid].are_copies), key=lambda each: each.owner)
