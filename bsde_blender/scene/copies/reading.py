"""Read the batches of a scene's hosts."""

import hashlib
import math
from collections.abc import Container, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...engine import Motion, checks
from ...engine.geometry import frames
from .. import behaviours, curves, limits, solids, span, transforms
from ..inputs import options, schedules
from ..inputs.conditions import series
from ..inputs.meshes import Fitter, Mesh, stretches
from ..inputs.stage import staged
from ..playback import presence
from ..problem import Problem
from ..shot import Changes, Conditions, Cues
from . import figures, hosts, nodes, probe
from .batch import Batch, Emitter, Material

REGIONS = {"CUBE": "BOX", "CIRCLE": "DISC"}  # by how an empty is drawn; any other is a ball
SIZES = 16  # Random sizes come in so many steps, which lets copies share shapes.
GROUND = Material("STATIC", solids.COLLIDER_SURFACE, {}, 0, math.inf)


class Sight(NamedTuple):
    """What is costly to read about a host. It holds no Blender data."""

    batch: Batch
    problems: list[Problem]
    inputs: frozenset[int]  # the uids of the objects that it was read from
    stand_ins: frozenset[int]  # those of them that the host does not depend on in Blender
    conditions: Conditions
    layout: str


class CopiesReader:
    def __init__(self) -> None:
        self._sights: dict[int, Sight] = {}
        self._fitters: dict[int, Fitter] = {}
        self._behaviours: dict = {}
        self.problems: list[Problem] = []
        self.helpers: set[int] = set()

    @property
    def evaluated(self) -> set[int]:
        """The helpers that Blender evaluates along with their host, even if they are hidden or in no scene."""
        sights = self._sights.values()
        return {uid for sight in sights for uid in sight.inputs}.difference(*(sight.stand_ins for sight in sights))

    def forget(self, uids: Iterable[int]) -> None:
        uids = set(uids)
        self._sights = {uid: sight for uid, sight in self._sights.items() if uids.isdisjoint(sight.inputs)}

    def read(self, scene: Scene, objects: list[Object], conditions: Conditions, room: int) -> list[Batch]:
        """Of the hosts among `objects`, as far as there is `room` for more solids."""
        earlier = self._sights if self._behaviours == behaviours.registered else {}
        self._sights, self._behaviours, self.problems, self.helpers = {}, dict(behaviours.registered), [], set()
        live = list(filter(hosts.is_live, objects))
        self._fitters = {host.session_uid: self._fitters.get(host.session_uid) or Fitter() for host in live}
        for host in live:
            uid, sight, inputs = host.session_uid, earlier.get(host.session_uid), _plain_inputs(host)
            self.helpers |= inputs
            try:
                if not (sight and _still_holds(sight, host, conditions, inputs)):
                    sight = _Reading(scene, host, conditions, self._fitters[uid]).sight(inputs)
                self.helpers |= sight.inputs
                if len(sight.batch) > room:
                    raise ValueError(f"its {len(sight.batch):,} copies pass the limit of {limits.MOST_SOLIDS:,} solids")
            except ValueError as error:
                self.problems.append(Problem(uid, host.name, str(error)))
            else:
                self._sights[uid], room = sight, room - len(sight.batch)
                self.problems += [problem._replace(name=host.name) for problem in sight.problems]
        return [sight.batch for sight in self._sights.values()]


def layout_of(host: Object, rounds: int = 0) -> nodes.Layout:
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


def _still_holds(sight: Sight, host: Object, conditions: Conditions, inputs: Container[int]) -> bool:
    tree, layout = hosts.tree_of(host), str(layout_of(host, len(sight.batch.splits)))
    is_laid_out = tree is not None and tree.get(hosts.LAYOUT) == layout == sight.layout
    return is_laid_out and sight.conditions == conditions and sight.batch.fingerprint[0] == inputs


class _Reading:
    def __init__(self, scene: Scene, host: Object, conditions: Conditions, fitter: Fitter) -> None:
        self._scene, self._host, self._conditions, self._fitter = scene, host, conditions, fitter
        self._settings = host.bsde_copies
        self._owners: dict[Object, int] = {}  # of the materials
        self._stand_ins: dict[tuple[Object, Object], tuple[Mesh, np.ndarray]] = {}
        self._used: set[Object] = set()
        self._problems: list[Problem] = []

    def sight(self, inputs: frozenset[int]) -> Sight:
        host, settings, layout = self._host, self._settings, layout_of(self._host)
        _check(host, layout)
        instances = probe.read(self._scene, host, layout, settings.split_nested and layout.sources is None)
        found, figure = self._figures(instances)
        if not found:
            raise ValueError(_nothing(host))
        materials = [self._material(owner) for owner in self._owners]
        if layout.sources is None:
            matrices = instances.matrices
            if instances.ground:  # It takes a last row, which no instance shows.
                figure, matrices = np.append(figure, len(found)), np.concatenate([matrices, [np.eye(4)]])
                found.append(figures.Figure([(instances.ground, None, "AUTO")], len(materials), False, False))
                materials.append(GROUND)
                if not transforms.is_plain(host):
                    self._warn("its own mesh does not follow its animation", "collides where it starts")
            source, emitter = np.zeros(len(figure), np.int64), None
            with np.errstate(invalid="ignore"):
                matrices = _product(_start(self._scene, host), matrices)
        else:
            source, matrices = self._pick(layout.sources, np.flatnonzero(figure >= 0))
            figure, emitter = figure[source], self._emitter()

        finite = (np.abs(matrices) <= checks.LARGEST).all(axis=(1, 2))
        matrices[~finite] = np.eye(4)
        starts = frames.rigid_part(matrices)
        stretch = stretches(starts[:, :3, :3], matrices)
        # Scaling an instance to nothing is a common way to hide it.
        figure = np.where(finite & stretch.diagonal(axis1=1, axis2=2).all(axis=1), figure, -1)
        self._fitter.begin_reading()
        fitted = figures.fit(self._fitter, found, figure, stretch)
        faults = fitted.faults | ({} if finite.all() else {"its transform is not finite": int((~finite).sum())})
        if not fitted.kinds and len(figure):
            raise ValueError(next(iter(faults), "its scale is zero"))
        for cause, count in faults.items():
            self._warn(cause, f"has {count:,} of its copies left out")
        self._warn_of_what_is_lost()

        rest = frames.to_matrices(stretch, -fitted.centers)
        arrays = (
            fitted.kind,
            fitted.factors,
            rest,
            starts,
            source,
            *instances.splits,
            *(emitter._replace(matrices=None, launches=None) if emitter else ()),
        )
        digest = hashlib.blake2b(b"".join(np.asarray(str(x) if x is None else x).tobytes() for x in arrays)).digest()
        batch = Batch(
            uid=host.session_uid,
            name=host.name,
            materials=materials,
            fingerprint=(inputs, fitted.keys, digest),
            course=emitter.matrices.tobytes() + emitter.launches.tobytes() if emitter else b"",
            kinds=fitted.kinds,
            kind=fitted.kind,
            factors=fitted.factors,
            reach=fitted.reach,
            rest=rest,
            starts=starts,
            source=source,
            splits=instances.splits,
            emitter=emitter,
        )
        used = inputs | {obj.session_uid for obj in self._used}
        stand_ins = frozenset(obj.session_uid for obj, _ in self._stand_ins)
        return Sight(batch, self._problems, used, stand_ins, self._conditions, hosts.tree_of(host)[hosts.LAYOUT])

    def _figures(self, instances: probe.Instances) -> tuple[list[figures.Figure], np.ndarray]:
        found: list[figures.Figure] = []
        numbers: dict[tuple, int] = {}
        figure = np.full(len(instances.matrices), -1)
        for row, leaves in sorted(instances.leaves.items()):
            key = tuple((x.mesh.digest, x.matrix is None or x.matrix.tobytes(), x.original) for x in leaves)
            if key not in numbers:
                numbers[key] = len(found)
                found.append(self._figure(leaves))
            figure[row] = numbers[key]
        return found, figure

    def _figure(self, leaves: list[probe.Leaf]) -> figures.Figure:
        """A copy of a solid takes after that, and any other after the host."""
        self._used |= {leaf.original for leaf in leaves if leaf.original}
        owners = [x.original if x.original and solids.is_solid(x.original) else self._host for x in leaves]
        owner = next((each for each in owners if each != self._host), self._host)
        parts = []
        for (mesh, matrix, original), own in zip(leaves, owners, strict=True):
            if own.bsde.collider and own.bsde.collider.type in solids.GEOMETRY_TYPES:
                mesh, sizing = self._stand_in(own.bsde.collider, original or self._host)
                matrix = sizing if matrix is None else _product(matrix, sizing)
            parts.append((mesh, matrix, "OBB" if own.bsde.solid_type == "AABB" else own.bsde.solid_type))
        material = self._owners.setdefault(owner, len(self._owners))
        return figures.Figure(parts, material, self._motion(owner) == "DYNAMIC", owner.bsde.fluid)

    def _stand_in(self, stand_in: Object, original: Object) -> tuple[Mesh, np.ndarray]:
        """Its mesh, at the size that it has beside the original."""
        if (stand_in, original) not in self._stand_ins:
            self._used.add(stand_in)
            with staged(self._scene, [stand_in]) as stage:
                mesh = Mesh.read_evaluated(stand_in.evaluated_get(stage.at(self._conditions.first_frame)))
            own, beside = (_stretch(_start(self._scene, obj)).diagonal() for obj in (stand_in, original))
            self._stand_ins[stand_in, original] = mesh, np.diag([*(own / np.where(beside, beside, 1)), 1])
        return self._stand_ins[stand_in, original]

    def _motion(self, owner: Object) -> str:
        settings = owner.bsde
        if self._settings.mode == "EMITTER" and owner != self._host and not settings.fluid:
            return "DYNAMIC"  # even if the original is kept still
        if solids.can_fall(owner):
            return "DYNAMIC"
        return "STATIC" if settings.motion == "DYNAMIC" else settings.motion

    def _material(self, owner: Object) -> Material:
        settings, conditions = owner.bsde, self._conditions
        schedule = schedules.Schedule(options.directed(settings, conditions.units), {})
        if schedules.is_keyed(owner, "bsde"):
            schedule = schedules.read(self._scene, [owner], "bsde", options.directed)[owner.session_uid]
        (lasting, changes), cues = options.cues(owner, schedule, True, conditions)
        motion = self._motion(owner)
        start = {name: getattr(settings, name)[:] for name in ("velocity", "angular_velocity") if motion != "STATIC"}
        if motion == "DYNAMIC" and self._settings.mode == "INSTANCES":
            start |= {"dormant": True} if settings.wait == "HIT" else {}
            if cues:
                start, changes = _with_cues(start, changes, cues)
        if settings.wait == "TRIGGER" or settings.follow:
            self._warn("copies cannot wait for a trigger or follow an animation", "does not do all that is set")
        for each in (lasting, *changes.values()):
            each.pop("follow", None)
        if (name := behaviours.name_of(owner)) and name not in behaviours.registered:
            self._warn(f"no script has registered {name!r}", "moves without its behaviour")
        first, end = presence.lifespan(owner, conditions.first_frame)
        given = lasting | start | behaviours.options_of(owner)
        return Material(motion, given, changes, first - conditions.first_frame, end - first)

    def _pick(self, sources: tuple[Object, ...], usable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which source each copy is, and its size."""
        settings = self._settings
        which, size = np.random.default_rng((settings.seed, 0)).random((settings.count, 2)).T
        source = usable[(which * len(usable)).astype(np.int64)]
        sizes = settings.size * (1 - settings.size_random * np.floor(size * SIZES) / (SIZES - 1))
        own = np.array([_stretch(_start(self._scene, obj)) for obj in sources])
        return source, frames.to_matrices(own[source] * sizes[:, None, None], np.zeros(3))

    def _emitter(self) -> Emitter:
        scene, host, settings = self._scene, self._host, self._settings
        carrier = next(filter(solids.is_simulated, transforms.ancestors(host)), None)
        keyed = any(curve.data_path.startswith("bsde_copies.") for curve in curves.affecting(host))
        sampled = span.sampled(scene)[: None if keyed or not transforms.is_plain(host) else 1]
        if excess := limits.animation_excess(len(sampled) - span.OVERRUN, 1):
            raise ValueError(excess)
        matrices: list[np.ndarray] = []
        launches, tree = [], hosts.tree_of(host)
        before = hosts.signal(tree, hosts.HIDE)
        with staged(scene, [host]) as stage:
            for frame in sampled:
                depsgraph = stage.at(frame)
                seen = host.evaluated_get(depsgraph)
                if not matrices:
                    region, corners = _region(seen)
                matrices.append(np.array(seen.matrix_world, np.float64))
                if carrier:
                    space = frames.rigid_part(np.array(carrier.evaluated_get(depsgraph).matrix_world, np.float64))
                    matrices[-1] = _product(frames.rigid_inverse(space), matrices[-1])
                own = seen.bsde_copies
                launches.append((*own.velocity, math.cos(own.spread), own.speed_random, own.spin, own.inherit))
        hosts.signal(tree, before)
        if not (np.abs(matrices) <= checks.LARGEST).all():
            raise ValueError("its transform is not finite")
        return Emitter(
            due=self._due(),
            seed=settings.seed,
            region=region,
            corners=corners,
            matrices=np.array(matrices),
            launches=np.array(launches, np.float32).astype(np.float64),  # which drops the cosine's last bits
            carrier=carrier.session_uid if carrier else None,
            turns_at_random=settings.use_random_rotation,
        )

    def _due(self) -> np.ndarray:
        """In frames since the first, and evenly in simulated time, so that slow motion slows the stream too."""
        settings, first = self._settings, self._conditions.first_frame
        start, end = settings.frame_start, max(settings.frame_end, settings.frame_start)
        _, durations = series(self._scene, range(first, max(end, first) + 1))  # also beyond the scene's End
        if len(durations) == 1:
            return np.linspace(start, end, settings.count) - first
        clock = replace(self._conditions, durations=durations)
        times = np.linspace(clock.time_of(start), clock.time_of(end), settings.count).tolist()
        # Rounded, so that a copy that is due on a whole frame is there on it.
        return np.round([clock.frame_of(time) - first for time in times], 6)

    def _warn_of_what_is_lost(self) -> None:
        collection = hosts.collection_of(self._host) if self._settings.mode == "INSTANCES" else None
        if collection and any(map(solids.is_joint, collection.all_objects)):
            self._warn("joints need real objects; use Object › Apply › Make Instances Real", "moves without its joints")
        if any(solids.is_solid(obj) and transforms.is_animated(obj) for obj in self._used if collection):
            self._warn("copies start from the first frame and do not follow keys", "ignores its objects' animation")

    def _warn(self, cause: str, verdict: str) -> None:
        self._problems.append(Problem(self._host.session_uid, self._host.name, cause, verdict))


def _with_cues(start: dict, changes: Changes, cues: Cues) -> tuple[dict, Changes]:
    """Instances hold still while they wait or their keyed motion is not dynamic, and are launched when it first is."""
    launch, changes = start, dict(changes)
    for elapsed in sorted({cues.release, *cues.motions}):
        now: dict = {"motion": Motion.STATIC}
        if elapsed >= cues.release and cues.motion_at(elapsed) == "DYNAMIC":
            now, launch = {"motion": Motion.DYNAMIC} | launch, {}
        changes[elapsed] = changes.get(elapsed, {}) | now
    return changes.pop(0), changes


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


def _region(seen: Object) -> tuple[str, np.ndarray]:
    if seen.type == "EMPTY":
        return REGIONS.get(seen.empty_display_type, "BALL"), np.full((1, 3, 3), seen.empty_display_size)
    vertices, triangles, *_ = Mesh.read_evaluated(seen)
    if not np.isfinite(vertices).all():
        raise ValueError("its mesh has vertices that are not finite numbers")
    corners = vertices[triangles] if len(triangles) else np.repeat(vertices[:, None], 3, axis=1)
    return ("FACES", corners.astype(np.float64)) if len(corners) else ("BALL", np.zeros((1, 3, 3)))


def _start(scene: Scene, obj: Object) -> np.ndarray:
    if transforms.is_plain(obj):
        return np.array(transforms.plain_matrix(obj), np.float64)
    with staged(scene, [obj]) as stage:
        return np.array(obj.evaluated_get(stage.at(span.first(scene))).matrix_world, np.float64)


def _stretch(matrix: np.ndarray) -> np.ndarray:
    return stretches(frames.axes_of(matrix), matrix)


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Written out, because matmul differs between processors."""
    return (a[..., :, :, None] * b[..., None, :, :]).sum(axis=-2)
