"""Read the shards of the fractured objects, and cut those whose stock is not what their settings ask for."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ... import engine
from ...engine.geometry import frames
from ...fracture.cut import Cut, middles_of
from ...shot import limits
from ...shot.bodies import Bodies, Whole
from ...shot.meshes import Fitter
from ...shot.prototypes import Prototype
from ...shot.steps import STRIDE, Steps
from ...shot.values import Conditions, Gluing, Rows, Shot
from ...simulation.rehearsal import Rehearsal
from ..data import hosts, solids, threads, transforms
from ..data.directory import Directory
from ..data.problem import Problem
from . import breakables, gluing, options, stock
from .breakables import Breakable
from .copies import UNFOLLOWED, Instances

UNBROKEN = "stays whole"
WEAKEST = 0.02  # the share of its strength that is left at a weight of 1
HARMLESS = 0.5  # of the speed whose wave has the stress that breaks it, strength / (density × speed of sound)
SAME_HIT = 0.04  # of an object's diagonal; a hit that has moved less is not worth a new cut


class Shapes(NamedTuple):
    """What is worked out from a cut."""

    digest: bytes
    centers: np.ndarray
    prototypes: list[Prototype]
    reach: np.ndarray
    faces: engine.Faces


class Shards(NamedTuple):
    bodies: Bodies
    instances: Instances
    faces: engine.Faces | None  # in the world


class Known:
    """What has been read of one object."""

    def __init__(self) -> None:
        self.fitter = Fitter()
        self.breakable: Breakable | None = None
        self.inputs: frozenset[int] = frozenset()
        self.premises: tuple = ()
        self.shapes: Shapes | None = None
        self.shards: Shards | None = None
        self.refusal = "", ""  # the digest of a recipe that cannot be cut, and why


def glue_owner(bodies: Bodies) -> str:
    return f"shards of {bodies.owner}"


class ShardsReader:
    def __init__(self) -> None:
        self._known: dict[int, Known] = {}
        self._rehearsal = Rehearsal()

    @property
    def helpers(self) -> set[int]:
        return {uid for each in self._known.values() for uid in each.inputs}

    def forget(self, uids: Iterable[int]) -> None:
        uids = set(uids)
        for known in self._known.values():
            known.breakable = known.breakable if uids.isdisjoint(known.inputs) else None

    def read_uncut(
        self, scene: Scene, live: list[Object], conditions: Conditions, directory: Directory, problems: list[Problem]
    ) -> dict[int, Shards]:
        """By uid, each as a single body."""
        self._known, found = {x.session_uid: self._known.get(x.session_uid) or Known() for x in live}, {}
        for host in live:
            known, near = self._known[host.session_uid], [host, *transforms.ancestors(host)]
            owners = [directory.owner_of(obj) for obj in (*near, options.trigger_of(host))]
            premises = conditions, owners, host.name, hosts.tree_of(host).session_uid
            if aim := host.bsde_fracture.focus_object:
                near += [aim, *transforms.ancestors(aim)]
            known.inputs = frozenset(obj.session_uid for obj in near)
            try:
                if not (known.breakable and known.premises == premises):
                    known.breakable = known.shards = None
                    known.breakable = breakables.read(scene, host, conditions, directory, known.fitter)
                    known.premises = premises
            except ValueError as error:
                problems.append(Problem(host.session_uid, host.name, str(error)))
            else:
                problems += [Problem(host.session_uid, host.name, x, UNFOLLOWED) for x in known.breakable.faults]
                found[host.session_uid] = Shards(
                    known.breakable.uncut, _instances(known.breakable, np.zeros((1, 3))), None
                )
        return found

    def read_cut(
        self,
        scene: Scene,
        live: list[Object],
        conditions: Conditions,
        rehearse: Callable[[], Shot],
        room: int,
        problems: list[Problem],
    ) -> Steps[dict[int, Shards]]:
        """After `read_uncut`: by uid, those that can be cut. `rehearse` gives the shot in which none is."""
        known = {host: own for host in live if (own := self._known[host.session_uid]).breakable}
        aimed = [
            own.breakable for host, own in known.items() if host.bsde_fracture.focus == "HIT" and solids.can_fall(host)
        ]
        speeds = {each.uncut.owner: _harmless_speed(each, conditions) for each in aimed}
        hits = (yield from self._rehearsal.hits(rehearse(), speeds)) if speeds else {}
        found = {}
        for host, own in known.items():
            try:
                if not solids.can_fall(host):
                    raise ValueError("only a dynamic solid can break; set its Motion to Dynamic")
                if own.breakable.recipe.shards > room:
                    raise ValueError(f"its shards pass the limit of {limits.MOST_SOLIDS:,} solids")
                yield from _cut(scene, host, own, hits.get(own.breakable.uncut.owner, own.breakable.focus), conditions)
            except ValueError as error:
                problems.append(Problem(host.session_uid, host.name, str(error), UNBROKEN))
            else:
                found[host.session_uid], room = own.shards, room - len(own.shards.bodies)
        return found

    def glues(self, shards: dict[int, Shards], sets: list[Bodies], directory: Directory) -> list[Gluing]:
        rows, found = Rows(sets), []
        ground = [rows.id_of(row) for row in gluing.ground_rows(rows)] if shards else []
        for uid, (bodies, _, faces) in shards.items():
            breakable, owner = self._known[uid].breakable, glue_owner(bodies)
            (start, changes), footing = breakable.glue, breakable.footing
            if faces is None:  # It must not come loose before it is hit.
                start, changes = start | {"strength": np.inf}, {}
            own = (*map(bodies.id_of, range(len(bodies))), *(ground if footing else ()))
            if len(own) > 1 and bodies.settings[0].motion == "DYNAMIC":
                directory.uids[owner], directory.names[owner] = uid, bodies.name
                digest = hashlib.blake2b(faces.shares.tobytes()).digest() if faces else b""
                found.append(Gluing(owner, own, start | {"footing": footing or "ANY"}, changes, faces, digest))
        return found


def _harmless_speed(breakable: Breakable, conditions: Conditions) -> float:
    """That of the material as it comes, so that a change of Strength keeps the shards."""
    material: engine.Material = breakable.glue.start["material"]
    return HARMLESS * material.strength / (material.density * material.sound_speed) / conditions.units.length


def _cut(scene: Scene, host: Object, known: Known, focus: np.ndarray | None, conditions: Conditions) -> Steps[None]:
    breakable, tree = known.breakable, hosts.tree_of(host)
    label, stored = stock.Label(breakable.digest, None if focus is None else focus.tolist(), breakable.look), None
    if known.refusal[0] == label.recipe:
        raise ValueError(known.refusal[1])
    if (earlier := stock.label_of(hosts.stock_of(tree))) and earlier.recipe == label.recipe:
        slack = (SAME_HIT if breakable.focus is None else 1e-5) * frames.length(np.ptp(breakable.vertices, axis=0))
        if earlier.focus and label.focus and frames.length(focus - earlier.focus) <= slack:
            label = label._replace(focus=earlier.focus)
        stored = stock.content_of(hosts.stock_of(tree)) if label == earlier else None
    if stored and known.shapes and known.shapes.digest == hashlib.blake2b(stored).digest():
        known.shards = known.shards or _placed(breakable, known.shapes)
        return
    if not (cut := stored and Cut.unpacked(stored)):
        from ...fracture.cutting import cut_mesh  # which loads manifold3d

        vertices, triangles = breakable.vertices, breakable.mesh.triangles.astype(np.int64)
        try:
            cut, skin = yield from cut_mesh(
                vertices, triangles, breakable.recipe, np.array(label.focus) if label.focus else None
            )
        except ValueError as error:
            known.refusal = label.recipe, str(error)
            raise
        look, inside = breakables.read_mesh(scene, host, conditions)[1], breakables.inside_of(host)
        hosts.set_stock(tree, stock.make(cut, skin, vertices[triangles], breakable.stretch, look, inside, label))
        if threads.on_main_thread():
            hosts.remove_unused()
    known.shapes = yield from _shapes_of(cut, hashlib.blake2b(stock.content_of(hosts.stock_of(tree))).digest())
    known.shards = _placed(breakable, known.shapes)


def _shapes_of(cut: Cut, digest: bytes) -> Steps[Shapes]:
    shards, size = [], float(np.ptp(cut.vertices, axis=0).max())
    for number in range(cut.shard_count):
        shards.append(cut.shard(number, size))
        if not number % STRIDE:
            yield number / cut.shard_count
    centers, fits, reach = zip(*shards, strict=True)
    return Shapes(digest, np.array(centers), [Prototype(fit, 0, {}) for fit in fits], np.array(reach), cut.faces())


def _placed(breakable: Breakable, shapes: Shapes) -> Shards:
    uncut, count, faces = breakable.uncut, len(shapes.centers), shapes.faces
    start, seats = uncut.starts[0], frames.to_matrices(np.eye(3)[None].repeat(count, axis=0), shapes.centers)
    starts, volumes = frames.product(start, seats), np.array([x.fit.mass_properties.volume for x in shapes.prototypes])
    shares, track = volumes / volumes.sum(), uncut.animations.get(0)
    bodies = replace(
        uncut,
        fingerprint=(shapes.digest, start.tobytes()),
        prototypes=shapes.prototypes,
        starts=starts,
        reach=shapes.reach,
        prototype=np.arange(count),
        factors=np.ones((count, 3)),
        animations={
            n: track._replace(track=frames.product(track.track, seats[n])) for n in range(count if track else 0)
        },
        whole=Whole(starts[:, :3, 3] - (starts[:, :3, 3] * shares[:, None]).sum(axis=0), shares),
    )
    if breakable.weights is not None and len(faces.shares):
        faces = faces._replace(shares=faces.shares * (1 - (1 - WEAKEST) * _weights_at(breakable, middles_of(faces))))
    faces = faces._replace(triangles=frames.transform(start[:3, :3], faces.triangles) + start[:3, 3])
    return Shards(bodies, _instances(breakable, shapes.centers), faces)


def _instances(breakable: Breakable, origins: np.ndarray) -> Instances:
    stretch = breakable.stretch[None].repeat(len(origins), axis=0)
    return Instances(stretch, np.zeros(len(origins), np.int64), [], breakable.uncut.starts, {}, origins)


def _weights_at(breakable: Breakable, points: np.ndarray) -> np.ndarray:
    """Those of the nearest spot on the surface, to two digits, which Blender's builds all round alike."""
    vertices, triangles = breakable.vertices, breakable.mesh.triangles
    tree, found = BVHTree.FromPolygons(vertices.tolist(), triangles.tolist(), all_triangles=True), []
    for point in points.tolist():
        spot, _, triangle, _ = tree.find_nearest(point)
        blend = poly_3d_calc(vertices[triangles[triangle]].tolist(), spot[:])
        found.append((breakable.weights[triangles[triangle]] * blend).sum())
    return np.round(found, 2).clip(0, 1)
