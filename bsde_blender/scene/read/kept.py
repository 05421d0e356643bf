"""Read the copies and shards of a bake that is kept, as colliders for what is simulated again."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...engine.geometry import frames
from ...shot import limits, prototypes
from ...shot.bodies import Animation, Bodies, Settings
from ...shot.meshes import Fitter, Form, Mesh, stretches
from ...shot.values import Conditions
from ..data import hosts, span
from ..data.directory import Directory
from ..data.problem import Problem
from . import baked_copies, meshes, options
from .copies import GROUND
from .tracks import first_matrix

SURFACE = ("density", "elastic", "friction", "rolling_friction", "collides", "nonsolid", "layers")


class KeptReader:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, Bodies]] = {}  # with all else that each was read from
        self.helpers: set[int] = set()

    def forget(self, uids: Iterable[int]) -> None:
        for uid in uids:
            self._known.pop(uid, None)

    def read(
        self, scene: Scene, kept: list[Object], conditions: Conditions, directory: Directory, problems: list[Problem]
    ) -> dict[int, Bodies]:
        earlier, self._known = self._known, {}
        for host in kept:
            uid, owner = host.session_uid, directory.owner_of(host)
            premises = conditions, owner, host.name, hosts.tree_of(host).session_uid
            try:
                is_known = uid in earlier and earlier[uid][0] == premises
                self._known[uid] = earlier[uid] if is_known else (premises, _read(scene, host, owner, conditions))
            except ValueError as error:
                problems.append(Problem(uid, host.name, str(error), "is kept, but nothing collides with it"))
        return {uid: bodies for uid, (_, bodies) in self._known.items() if len(bodies)}


def _read(scene: Scene, host: Object, owner: str, conditions: Conditions) -> Bodies:
    times, courses = np.array(span.sampled(scene), np.float64), baked_copies.courses_of(hosts.tree_of(host))
    if excess := limits.animation_excess(len(times), sum(bool(x and len(x.frames) > 1) for x in courses.values())):
        raise ValueError(excess)
    own = {name: value for name, value in options.lasting(host.bsde, conditions.units).items() if name in SURFACE}
    held = {row: parts for row, parts in _parts(scene, host).items() if courses.get(row, True)}
    tracks, settings = [], []
    for row in held:
        if course := courses.get(row):
            tracks.append(course.poses(times if len(course.frames) > 1 else times[:1]) @ course.rest)
            first = math.ceil(course.frames[0]) - conditions.first_frame
            lifetime = (
                course.gone - conditions.first_frame - first if course.gone <= conditions.last_frame else math.inf
            )
            settings.append(Settings("SEMISTATIC", False, own, first=first, lifetime=lifetime))
        else:
            tracks.append(first_matrix(scene, host)[None])
            settings.append(GROUND)
    numbers: dict[tuple, int] = {}  # of the different things that instances hold
    keys = [tuple((mesh.digest, matrix.tobytes()) for mesh, matrix, _ in parts) for parts in held.values()]
    kinds = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    contents = [
        prototypes.Contents(parts, 0, Form(False)) for parts in dict(zip(keys, held.values(), strict=True)).values()
    ]
    matrices = np.array([track[0] for track in tracks]).reshape(-1, 4, 4)
    starts = frames.rigid_part(matrices)
    fitted = prototypes.fit(Fitter(), contents, kinds, starts[:, :3, :3], stretches(starts[:, :3, :3], matrices))
    rows = np.flatnonzero(fitted.prototype >= 0).tolist()
    return Bodies(
        owner,
        host.name,
        [settings[row] for row in rows],
        (fitted.keys, hashlib.blake2b(matrices.tobytes() + fitted.prototype.tobytes()).digest()),
        [fitted.found[fitted.prototype[row]]._replace(settings=index) for index, row in enumerate(rows)],
        starts[rows],
        fitted.reach[rows],
        np.arange(len(rows)),
        fitted.factors[rows],
        {index: Animation(frames.rigid_part(tracks[row])) for index, row in enumerate(rows) if len(tracks[row]) > 1},
        are_copies=True,
    )


def _parts(scene: Scene, host: Object) -> dict[Any, list[Any]]:
    """By row, as `Contents` has them."""
    found, known = defaultdict(list), dict[int, Mesh]()
    frame = span.last(scene) if hosts.has_shards(host) else span.first(scene)
    for row, obj, matrix in baked_copies.contents_of(scene, host, hosts.tree_of(host), frame):
        if obj.type == "MESH" and obj.data.polygons and not (row is None and hosts.is_emitter(host)):
            if obj.data.as_pointer() not in known:
                known[obj.data.as_pointer()] = meshes.read(obj.data)
            found[row].append((known[obj.data.as_pointer()], matrix.round(6) + 0.0, "AUTO"))
    return found
