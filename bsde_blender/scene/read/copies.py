"""Read the bodies of the objects that stand for their instances, or for the copies that they emit."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from ...shot import limits, prototypes
from ...shot.bodies import Animation, Bodies, Emitter, Settings
from ...shot.meshes import Fitter, Form, Mesh, stretches
from ...shot.values import Conditions
from ..data import behaviours, dependencies, hosts, influences, nodes, points, solids, strands, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from ..data.problem import Problem
from . import deformation, emitters, instance_tracks, meshes, options, probe, schedules, vetting
from .remembering import Remembering
from .tracks import first_matrix

SIZES = 16  # Random sizes come in so many steps, which lets copies share shapes.
UNFOLLOWED = "does not follow all of its animation"
GROUND = Settings("STATIC", False, solids.COLLIDER_SURFACE)


class Instances(NamedTuple):
    """What a host's bodies are to Blender. Each array has a row for each."""

    stretch: np.ndarray  # of the instance, in the body's axes
    source: np.ndarray  # which of an emitter's objects it is
    splits: list[np.ndarray]  # for each round, which instances give up those inside them
    placed: np.ndarray  # the world matrix of the copy of an object
    copies: dict[int, list[int]]  # the bodies that are each a copy of one object, by its uid
    origins: np.ndarray | float = 0.0  # of shards, in the frame of the host
    table: dict[str, np.ndarray] | None = None  # of a rope, whose nodes need none of the rest

    def copies_of(self, uid: int) -> list[int]:
        return self.copies.get(uid, [])

    def originals(self) -> list[Object]:
        return sorted(
            (obj for obj in bpy.data.objects if obj.session_uid in self.copies),
            key=lambda obj: self.copies[obj.session_uid],
        )

    def columns(self, bodies: Bodies, pivots: np.ndarray) -> dict[str, np.ndarray]:
        """The table that the host's nodes read, for poses that are those of these points of the bodies."""
        if self.table:
            return self.table
        rest = frames.to_matrices(self.stretch, -pivots - self.origins).swapaxes(1, 2)
        return {
            "rest": rest,
            "solid": bodies.prototype >= 0,
            "source": self.source,
            **points.split_columns(self.splits),
        }


class CachedRead(NamedTuple):
    """What is costly to read about a host. It holds no Blender data."""

    bodies: Bodies
    instances: Instances
    problems: list[Problem]
    inputs: frozenset[int]  # the uids of the objects that it was read from
    stand_ins: frozenset[int]  # those of them that the host does not depend on in Blender
    links: frozenset[int]  # those that are joints or glues
    premises: tuple  # all else that it was read from


class CopiesReader(Remembering[CachedRead]):
    def __init__(self) -> None:
        super().__init__()
        self._fitters: dict[int, Fitter] = {}
        self.problems: list[Problem] = []

    @property
    def evaluated(self) -> set[int]:
        """The helpers that Blender evaluates along with their host, even if they are hidden or in no scene."""
        known = self._known.values()
        return {uid for each in known for uid in each.inputs}.difference(*(each.stand_ins for each in known))

    def read(
        self, scene: Scene, live: list[Object], conditions: Conditions, directory: Directory, room: int
    ) -> dict[int, CachedRead]:
        """By uid, of these hosts, as far as there is `room` for more solids."""
        earlier, self._known, self.problems, self.helpers = self._known, {}, [], set()
        self._fitters = {host.session_uid: self._fitters.get(host.session_uid) or Fitter() for host in live}
        for host in live:
            uid, found, inputs = host.session_uid, earlier.get(host.session_uid), _plain_inputs(host)
            self.helpers |= inputs
            try:
                if not (
                    found and found.premises == _premises(host, len(found.instances.splits), conditions, directory)
                ):
                    found = _Reading(scene, host, conditions, directory, self._fitters[uid]).read(inputs)
                self.helpers |= found.inputs
                if len(found.bodies) > room:
                    raise ValueError(
                        f"its {len(found.bodies):,} copies pass the limit of {limits.MOST_SOLIDS:,} solids"
                    )
            except ValueError as error:
                self.problems.append(Problem(uid, host.name, str(error)))
            else:
                if found.bodies.name != host.name:
                    found = found._replace(bodies=replace(found.bodies, name=host.name))
                self._known[uid], room = found, room - len(found.bodies)
                self.problems += [problem._replace(name=host.name) for problem in found.problems]
        return self._known

    def inner_objects(self) -> tuple[dict[Object, list[int]], dict[Object, list[int]]]:
        """The joints and the glues that are instanced, each with the uids of the hosts that do so."""
        hosting = defaultdict(list)
        for host, found in self._known.items():
            for uid in found.links:
                hosting[uid].append(host)
        objects = [obj for obj in (bpy.data.objects if hosting else ()) if obj.session_uid in hosting]
        joints = sorted(filter(solids.is_joint, objects), key=lambda obj: (obj.bsde_joint.id, obj.name_full))
        return tuple(
            {obj: hosting[obj.session_uid] for obj in own} for own in (joints, filter(influences.is_glue, objects))
        )  # type: ignore[return-value]


def layout_of(host: Object, rounds: int = 0) -> nodes.Layout:
    if hosts.has_links(host):
        return nodes.Layout(rope=strands.look_of(host))
    if hosts.has_shards(host):
        return nodes.Layout(has_shards=True, is_clear=host.bsde_fracture.material == "GLASS")
    settings = host.bsde_copies
    if settings.mode == "INSTANCES":
        return nodes.Layout(rounds=rounds)
    chosen = [settings.source, *(settings.collection.all_objects if settings.collection else ())]
    shown = (obj for obj in chosen if obj and (obj.type in solids.GEOMETRY_TYPES or obj.instance_collection))
    sources = tuple(dict.fromkeys(obj for obj in shown if not hosts.is_host(obj)))
    return nodes.Layout(sources, renders_emitter=settings.show_emitter)


def _plain_inputs(host: Object) -> frozenset[int]:
    """Those that are known without evaluating anything."""
    collection = hosts.collection_of(host)
    inside = (*(layout_of(host).sources or ()), *(collection.all_objects if collection else ()))
    return frozenset(obj.session_uid for obj in (host, *transforms.ancestors(host), *inside))


def _premises(host: Object, rounds: int, conditions: Conditions, directory: Directory) -> tuple:
    tree = hosts.tree_of(host)
    layouts = tree and tree.get(hosts.LAYOUT), str(layout_of(host, rounds))
    named = [directory.owner_of(obj) for obj in (host, options.trigger_of(host), *transforms.ancestors(host))]
    return layouts, named, conditions, _plain_inputs(host), dict(behaviours.registered)


class _Reading:
    def __init__(
        self, scene: Scene, host: Object, conditions: Conditions, directory: Directory, fitter: Fitter
    ) -> None:
        self._scene, self._host, self._conditions, self._fitter = scene, host, conditions, fitter
        self._settings, self._directory = host.bsde_copies, directory
        # The objects whose settings are taken, and whether for copies that follow an animation, each with its place.
        self._owners: dict[tuple[Object, bool], int] = {}
        self._stand_ins: dict[tuple[Object, Object], tuple[Mesh, np.ndarray]] = {}
        self._used: set[Object] = set()
        self._problems: list[Problem] = []

    def read(self, inputs: frozenset[int]) -> CachedRead:
        scene, host, layout = self._scene, self._host, layout_of(self._host)
        _check(host, layout)
        probed = probe.read(scene, host, layout, self._settings.split_nested)
        hosts.veil(host, all(leaf.original for leaves in probed.leaves.values() for leaf in leaves))
        contents, held = self._contents(probed)
        if not contents:
            raise ValueError(_nothing(host))
        settings, emitter = [self._settings_of(*each) for each in self._owners], None
        is_tracked = [each for _, each in self._owners]  # for each of the settings
        if layout.sources is None:
            matrices = probed.matrices
            if probed.ground:  # It takes a last row, which no instance shows.
                held, matrices = np.append(held, len(contents)), np.concatenate([matrices, [np.eye(4)]])
                contents.append(prototypes.Contents([(probed.ground, None, "AUTO")], len(settings), Form(False)))
                is_tracked.append(not transforms.is_plain(host))
                settings.append(GROUND._replace(motion="SEMISTATIC") if is_tracked[-1] else GROUND)
            source = np.zeros(len(held), np.int64)
            with np.errstate(invalid="ignore"):
                matrices = frames.product(first_matrix(scene, host), matrices)
        else:
            source, matrices = self._pick(layout.sources, np.flatnonzero(held >= 0))
            held, emitter = held[source], emitters.read(scene, host, self._conditions, self._directory)

        starts, stretch, fitted = self._fit(contents, held, matrices)
        as_room = partial(
            prototypes.as_rooms,
            self._fitter,
            contents,
            np.where(fitted.prototype < 0, -1, held),
            starts[:, :3, :3],
            stretch,
        )
        animations = self._animations(len(probed.matrices), fitted, is_tracked)

        links = set() if emitter else probed.links
        is_linked = bool(links) or any(options.trigger_of(owner) for owner, _ in self._owners)
        copies = _copies(probed, fitted.prototype, matrices) if is_linked and not emitter else {}

        bodies = Bodies(
            owner=self._directory.owner_of(host),
            name=host.name,
            settings=settings,
            fingerprint=(fitted.keys, _digest(fitted, starts, emitter)),
            prototypes=fitted.found,
            starts=starts,
            reach=fitted.reach,
            prototype=fitted.prototype,
            factors=fitted.factors,
            animations=animations,
            emitter=emitter,
            are_copies=True,
            as_room=None if emitter else as_room,
            triggers=self._pair_triggers(copies),
        )
        used, stand_ins, inner = (
            frozenset(obj.session_uid for obj in each)
            for each in (self._used, (obj for obj, _ in self._stand_ins), links)
        )
        instances = Instances(stretch, source, probed.splits, matrices, copies)
        premises = _premises(host, len(probed.splits), self._conditions, self._directory)
        return CachedRead(bodies, instances, self._problems, inputs | used | inner, stand_ins, inner, premises)

    def _fit(
        self, contents: list[prototypes.Contents], held: np.ndarray, matrices: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, prototypes.Prototypes]:
        """The rigid poses, the stretches and the shapes. A matrix that is not finite is overwritten."""
        finite = (np.abs(matrices) <= checks.LARGEST).all(axis=(1, 2))
        matrices[~finite] = np.eye(4)
        starts = frames.rigid_part(matrices)
        stretch = stretches(starts[:, :3, :3], matrices)
        # Scaling an instance to nothing is a common way to hide it.
        held = np.where(finite & stretch.diagonal(axis1=1, axis2=2).all(axis=1), held, -1)
        self._fitter.begin_reading()
        fitted = prototypes.fit(self._fitter, contents, held, starts[:, :3, :3], stretch)
        faults = fitted.faults | ({} if finite.all() else {"its transform is not finite": int((~finite).sum())})
        if not fitted.found and len(held):
            raise ValueError(next(iter(faults), "its scale is zero"))
        for cause, count in faults.items():
            self._warn(cause, f"has {count:,} of its copies left out")
        return starts, stretch, fitted

    def _animations(self, count: int, fitted: prototypes.Prototypes, is_tracked: list[bool]) -> dict[int, Animation]:
        by_prototype = np.array([*(is_tracked[each.settings] for each in fitted.found), False])
        if not len(rows := np.flatnonzero(by_prototype[fitted.prototype])):
            return {}
        animations, causes = instance_tracks.read(self._scene, self._host, count, rows)
        for cause in causes:
            self._warn(cause, UNFOLLOWED)
        return animations

    def _pair_triggers(self, copies: dict[int, list[int]]) -> dict[int, int]:
        """A trigger that is instanced along with the solid that waits for it releases only its own copy of that."""
        pairs: dict[int, int] = {}
        for owner, _ in self._owners:
            trigger = options.trigger_of(owner)
            waiting, awaited = (copies.get(obj.session_uid, []) if obj else [] for obj in (owner, trigger))
            if is_paired := 0 < len(waiting) == len(awaited):
                pairs.update(zip(waiting, awaited, strict=True))
            for problem in vetting.unmet(owner, self._directory, has_trigger=is_paired):
                self._warn(problem.cause, problem.verdict)
        return pairs

    def _contents(self, probed: probe.Probed) -> tuple[list[prototypes.Contents], np.ndarray]:
        """The different things that instances hold, and which of them each does."""
        found: list[prototypes.Contents] = []
        numbers: dict[tuple, int] = {}
        held = np.full(len(probed.matrices), -1)
        for row, leaves in sorted(probed.leaves.items()):
            key = tuple((x.mesh.digest, x.matrix is None or x.matrix.tobytes(), x.original) for x in leaves)
            if key not in numbers:
                numbers[key] = len(found)
                found.append(self._contents_of(leaves))
            held[row] = numbers[key]
        return found, held

    def _contents_of(self, leaves: list[probe.Leaf]) -> prototypes.Contents:
        """A copy of a solid takes after that, and any other after the host."""
        self._used |= {leaf.original for leaf in leaves if leaf.original}
        owners = [x.original if x.original and solids.is_solid(x.original) else self._host for x in leaves]
        owner = next((each for each in owners if each != self._host), self._host)
        parts = []
        for (mesh, matrix, original), own in zip(leaves, owners, strict=True):
            if own.bsde.collider and own.bsde.collider.type in solids.GEOMETRY_TYPES:
                mesh, sizing = self._stand_in(own.bsde.collider, original or self._host)
                matrix = sizing if matrix is None else frames.product(matrix, sizing)
            parts.append((mesh, matrix, "OBB" if own.bsde.solid_type == "AABB" else own.bsde.solid_type))
        animated = [x for x in leaves if x.original and not transforms.is_plain(x.original)]
        if any(x.matrix is not None for x in animated) and self._settings.mode == "INSTANCES":
            self._warn("a part moves inside an instance that holds together; tick Split Nested", UNFOLLOWED)
        is_heeding = self._settings.mode == "INSTANCES" and instance_tracks.heeds_animation(owner)
        is_tracked = is_heeding and (bool(animated) or self._is_animated)
        place = self._owners.setdefault((owner, is_tracked), len(self._owners))
        return prototypes.Contents(parts, place, options.form(owner, self._motion(owner) == "DYNAMIC"))

    @cached_property
    def _is_animated(self) -> bool:
        """Whether the host, or anything that its instances come from, depends on time."""
        return not transforms.is_plain(self._host) or deformation.may_deform(self._host, dependencies.Uses())

    def _stand_in(self, stand_in: Object, original: Object) -> tuple[Mesh, np.ndarray]:
        """Its mesh, at the size that it has beside the original."""
        if (stand_in, original) not in self._stand_ins:
            self._used.add(stand_in)
            with helper_scene_of(self._scene, [stand_in]) as helper:
                mesh = meshes.read_evaluated(stand_in.evaluated_get(helper.at(self._conditions.first_frame)))
            own, beside = (_stretch(first_matrix(self._scene, obj)).diagonal() for obj in (stand_in, original))
            self._stand_ins[stand_in, original] = mesh, np.diag([*(own / np.where(beside, beside, 1)), 1])
        return self._stand_ins[stand_in, original]

    def _motion(self, owner: Object) -> str:
        settings = owner.bsde
        if self._settings.mode == "EMITTER" and owner != self._host and not settings.fluid:
            return "DYNAMIC"  # even if the original is kept still
        if solids.can_fall(owner):
            return "DYNAMIC"
        return "STATIC" if settings.motion == "DYNAMIC" else settings.motion

    def _settings_of(self, owner: Object, is_tracked: bool) -> Settings:
        keyed = schedules.read(self._scene, [owner] * schedules.is_keyed(owner, "bsde"), "bsde", options.directed)
        motion, schedule = self._motion(owner), keyed.get(owner.session_uid)
        if is_tracked and motion == "STATIC":  # Whatever is animated pushes with its true velocity.
            motion = "SEMISTATIC"
        settings = options.read(owner, schedule, motion, motion != "STATIC", self._conditions, self._directory)
        if owner.bsde.follow and self._settings.mode == "EMITTER":
            self._warn("emitted copies have no animation to follow", "does not do all that is set")
        if self._settings.mode == "INSTANCES":
            return settings
        # An emitter releases at once, also what is a copy of an original that waits or appears later.
        moving = {name: value for name, value in settings.options.items() if name != "dormant"}
        return settings._replace(options=moving, cues=None, first=0)

    def _pick(self, sources: tuple[Object, ...], usable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which source each copy is, and its size."""
        settings = self._settings
        which, size = np.random.default_rng((settings.seed, 0)).random((settings.count, 2)).T
        source = usable[(which * len(usable)).astype(np.int64)]
        sizes = settings.size * (1 - settings.size_random * np.floor(size * SIZES) / (SIZES - 1))
        own = np.array([_stretch(first_matrix(self._scene, obj)) for obj in sources])
        return source, frames.to_matrices(own[source] * sizes[:, None, None], np.zeros(3))

    def _warn(self, cause: str, verdict: str) -> None:
        if (problem := Problem(self._host.session_uid, self._host.name, cause, verdict)) not in self._problems:
            self._problems.append(problem)


def _digest(fitted: prototypes.Prototypes, starts: np.ndarray, emitter: Emitter | None) -> bytes:
    """Of what does not change from frame to frame."""
    fixed = emitter._replace(matrices=None, launches=None) if emitter else ()
    values = fitted.prototype, fitted.factors, starts, *fixed
    return hashlib.blake2b(
        b"".join(x.tobytes() if isinstance(x, np.ndarray) else repr(x).encode() for x in values)
    ).digest()


def _copies(probed: probe.Probed, prototype: np.ndarray, matrices: np.ndarray) -> dict[int, list[int]]:
    """See `Instances`. Where such a copy lies inside its instance, its row of `matrices` is made its own."""
    found = defaultdict(list)
    for row, (leaf, *others) in sorted(probed.leaves.items()):
        if leaf.original and not others and prototype[row] >= 0:
            found[leaf.original.session_uid].append(row)
            if leaf.matrix is not None:
                matrices[row] = frames.product(matrices[row], leaf.matrix)
    return found


def _check(host: Object, layout: nodes.Layout) -> None:
    if host.type not in hosts.TYPES:
        raise ValueError("only a mesh, curve, text or empty can have copies")
    if layout.sources == ():
        raise ValueError("it has nothing to release; choose an Object or a Collection under Copies")
    if layout.sources and host.bsde_copies.count > limits.MOST_SOLIDS:
        raise ValueError(f"it has {host.bsde_copies.count:,} copies, and the limit is {limits.MOST_SOLIDS:,}")
    if not hosts.is_heard(host):
        raise ValueError(f"its modifier {hosts.MODIFIER!r} is disabled in the viewport")


def _nothing(host: Object) -> str:
    if host.bsde_copies.mode == "EMITTER":
        return "what it should release has no faces"
    return "it has no instances from geometry nodes or a collection; remove any Realize Instances, or choose Emitter"


def _stretch(matrix: np.ndarray) -> np.ndarray:
    return stretches(frames.axes_of(matrix), matrix)
