"""Read the glues of a shot."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...shot.bodies import Bodies, Settings
from ...shot.units import Units
from ...shot.values import Gluing, Rows
from ..data import glue
from ..data.directory import Directory
from . import options
from .copies import Instances
from .schedules import Schedule


class Group(NamedTuple):
    glue: Object
    pieces: list[tuple[Bodies, int]]  # each with its index there


def of_scene(pieces: dict[Object, list[int]], bodies: dict[int, Bodies]) -> list[Group]:
    """Given the uids of each glue's pieces. A host that is a piece stands for all its instances."""
    groups = []
    for obj, uids in pieces.items():
        own = [found for uid in uids if (found := bodies.get(uid)) and not found.emitter]
        indices = ((each, np.flatnonzero(each.moves).tolist() if each.are_copies else [0]) for each in own)
        groups.append(Group(obj, [(each, index) for each, chosen in indices for index in chosen]))
    return groups


def of_copies(
    glues: dict[Object, list[int]], instances: dict[int, Instances], bodies: dict[int, Bodies]
) -> list[Group]:
    """A glue that is instanced along with its pieces holds each copy of them on its own."""
    groups = []
    for obj, hosts in glues.items():
        for host in hosts:
            pieces = [each.session_uid for each in instances[host].originals() if obj in glue.glues_of(each)]
            for indices in zip(*(instances[host].copies_of(uid) for uid in pieces), strict=False):
                groups.append(Group(obj, [(bodies[host], index) for index in indices]))
    return groups


def read(
    groups: list[Group], sets: list[Bodies], directory: Directory, schedules: dict[int, Schedule], units: Units
) -> list[Gluing]:
    if not groups:
        return []
    rows, found = Rows(sets), []
    is_solid, ground, is_thrown = _are_solid(rows), set(ground_rows(rows)), rows.column(_is_thrown, False)
    for obj, pieces in groups:
        settings, own = obj.bsde_glue, [rows.of_owner[bodies.owner][index] for bodies, index in pieces]
        is_stuck = settings.use_ground and not is_thrown[own].all()
        chosen = [row for row in sorted(ground.union(own) if is_stuck else own) if is_solid[row]]
        start, changes = schedules.get(obj.session_uid) or (options.glue(settings, units), {})
        if own and len(chosen) > 1:
            found.append((chosen, start | {"gap": settings.gap or None}, changes, obj))
    # By their pieces, because names and Blender's order of objects must not change a result.
    found.sort(key=lambda each: (each[0], each[1]["strength"]))
    owners = {obj: directory.enter(obj, f"glue {n}") for n, obj in enumerate(dict.fromkeys(each[3] for each in found))}
    return [Gluing(owners[obj], tuple(map(rows.id_of, own)), start, changes) for own, start, changes, obj in found]


def ground_rows(rows: Rows) -> list[int]:
    """Of the bodies that a structure can be stuck to."""
    return list(np.flatnonzero(rows.column(_is_ground, False) & _are_solid(rows)).tolist())


def _are_solid(rows: Rows) -> np.ndarray:
    is_there = rows.spread([not each.emitter for each in rows.sets]).astype(bool)
    are_solid: np.ndarray = rows.column(lambda each: not each.options.get("fluid"), False) & is_there
    return are_solid


def _is_ground(settings: Settings) -> bool:
    own = {"collides": True, "physical": True, "nonsolid": False} | settings.options
    return settings.motion != "DYNAMIC" and own["collides"] and own["physical"] and not own["nonsolid"]


def _is_thrown(settings: Settings) -> bool:
    """Bonded to the ground, a whole structure that starts in motion would only be torn to pieces."""
    return settings.simulated and any(settings.options["velocity"] + settings.options["angular_velocity"])
