"""A closed mesh that has solids wholly inside it at the start is a room, however solid it looks from outside."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.shapes import Plane, Shape, TriangleMesh
from ..engine.geometry.topology import winding_number
from .bodies import Bodies, Settings
from .meshes import Fitter, Form, Part
from .prototypes import Prototype
from .ties import GENEROUS

SUNK = 0.3  # of its own width: how far a thing that stands on the floor of a room may reach through that
TOUCHING = 0.005  # and how far through a wall, for the facets of a round one
LEVEL = 0.9  # cosine; a floor or a ceiling
SMALLER = 0.97  # of the volume
MOST_ROOMS = 2_000  # of the instances of one object that are looked into
MOST_FOLLOWED = 32  # changed tenants; after more, every mesh is looked into again
MOST_TRIED = 32  # of the solids whose centres are in one mesh


class Tenants:
    """The dynamic bodies of some sets, by where they start. An emitter stands for its copies."""

    def __init__(self, sets: Iterable[Bodies]) -> None:
        sets = list(sets)
        objects = [each for each in sets if not each.are_copies and _falls(each.settings[0])]
        copies = [x for x in sets if x.are_copies and len(x) and not (x.emitter and x.emitter.parent_body)]
        rows = [
            np.flatnonzero(each.column(list(map(_falls, each.settings)), False))[: 1 if each.emitter else None]
            for each in copies
        ]
        self._sets = objects + copies
        self._poses = np.concatenate([np.empty((0, 4, 4)), *(x.starts for x in objects), *map(_starts, copies, rows)])
        offsets = np.array([each.prototypes[0].center for each in objects]).reshape(-1, 3)
        offsets = np.concatenate([offsets, *(each.mass_offsets[own] for each, own in zip(copies, rows, strict=True))])
        self.centers = self._poses[:, :3, 3] + frames.transform(self._poses[:, :3, :3], offsets)
        self._set_of = np.repeat(np.arange(len(self._sets)), [1] * len(objects) + list(map(len, rows)))
        self._index = np.concatenate([np.zeros(len(objects), np.int64), *rows])
        self._order = np.argsort(self.centers[:, 0], kind="stable")
        self._x = self.centers[self._order, 0]

    def housed(self, hosts: Bodies) -> Bodies:
        """The same, but hollow if they can be and one of them is a room."""
        if not (hosts.as_room and len(self._x)):
            return hosts
        can_be = [each.fit.is_filled and _pushes(hosts.settings[each.settings]) for each in hosts.prototypes]
        for index in np.flatnonzero(np.array([*can_be, False])[hosts.prototype])[:MOST_ROOMS]:
            if any(self._are_in(hosts, index, shape) for shape in hosts.fit_of(index).shapes):
                return dataclasses.replace(hosts, fingerprint=(*hosts.fingerprint, "room"), **hosts.as_room())
        return hosts

    def _are_in(self, hosts: Bodies, index: int, shape: Shape) -> bool:
        start, layers = hosts.starts[index], _layers(hosts.settings_of(index))
        if isinstance(shape, Plane) or type(shape) is TriangleMesh:
            return False
        middle, back = start[0, 3] + frames.dot(start[0, :3], np.array(shape.center)), frames.rigid_inverse(start)
        near = self._order[slice(*np.searchsorted(self._x, (middle - shape.reach, middle + shape.reach)))]
        centers = frames.transform(back[:3, :3], self.centers[near]) + back[:3, 3]
        local = frames.transform(frames.to_axes(np.array(shape.rotation)).T, centers - shape.center)
        depths = (shape.geometry["half"] + shape.geometry["rounding"] - np.abs(local)).min(axis=1)
        for place in np.argsort(-depths, kind="stable")[: min((depths > -TOUCHING * shape.reach).sum(), MOST_TRIED)]:
            tenants, own = self._sets[self._set_of[near[place]]], self._index[near[place]]
            if (tenants is not hosts or own != index) and _layers(tenants.settings_of(own)) & layers:
                pose = frames.product(back, self._poses[near[place]])
                if _holds(shape, start[2, :3], tenants.fit_of(own).shapes, pose, centers[place]):
                    return True
        return False


class Rooms:
    """Remembers what it has made of each set, for as long as no tenant near that changes."""

    def __init__(self) -> None:
        self._housed: dict[Bodies, Bodies] = {}

    def housed(self, sets: list[Bodies]) -> list[Bodies]:
        known, changed = self._housed, self._housed.keys() ^ sets
        doubtful = [each for each in sets if each.as_room]
        if doubtful and len(changed) <= MOST_FOLLOWED and len(centers := Tenants(changed).centers) <= MOST_FOLLOWED:
            objects = [each for each in doubtful if not each.are_copies]
            origins = np.concatenate([np.empty((0, 4, 4)), *(each.starts for each in objects)])[:, None, :3, 3]
            reach = GENEROUS * np.concatenate([np.empty(0), *(each.reach for each in objects)])
            near = np.flatnonzero((frames.length(origins - centers) <= reach[:, None]).any(axis=1)).tolist()
            copies = doubtful[len(objects) :] if len(centers) else []
            doubtful = [*(objects[place] for place in near), *copies, *changed.intersection(doubtful)]
        self._housed = {each: known.get(each, each) for each in sets}
        if doubtful:
            tenants = Tenants(sets)
            self._housed |= {each: tenants.housed(each) for each in doubtful}
        return list(self._housed.values())


def refitted(fitter: Fitter, parts: list[Part], axes: np.ndarray, form: Form) -> dict[str, Any]:
    """The `as_room` of one object."""
    return {"prototypes": [Prototype(fitter.fit(parts, axes, form._replace(is_room=True)).fit, 0, {})]}


def _holds(room: Shape, up: np.ndarray, shapes: tuple[Shape, ...], pose: np.ndarray, center: np.ndarray) -> bool:
    """A tenant may stand in the floor and touch the walls. What reaches the ceiling may be lying on top."""
    planes, points = np.asarray(room.hull.planes, np.float64), np.concatenate([each.hull.vertices for each in shapes])
    points = frames.transform(pose[:3, :3], points) + pose[:3, 3]
    rises, width = frames.dot(planes[:, :3], up), np.ptp(points, axis=0)
    allowed = np.where(
        rises < -LEVEL,
        max(SUNK * width.min(), TOUCHING * width.max()),
        np.where(rises > LEVEL, 0, TOUCHING * width.max()),
    )
    if any((frames.dot(some[:, None], planes[:, :3]) - planes[:, 3] > allowed).any() for some in (points[:8], points)):
        return False
    # A double that was left in the same place is no tenant, and nor is what stands between the legs of a table.
    is_smaller = (
        math.fsum(each.hull.mass_properties.volume for each in shapes) < SMALLER * room.hull.mass_properties.volume
    )
    return is_smaller and not (
        isinstance(room, TriangleMesh) and not winding_number(room.vertices[room.triangles], center)
    )


def _starts(bodies: Bodies, rows: np.ndarray) -> np.ndarray:
    return frames.rigid_part(bodies.emitter.matrices[: len(rows)]) if bodies.emitter else bodies.starts[rows]


def _falls(settings: Settings) -> bool:
    return settings.motion == "DYNAMIC" and settings.options.get("collides", True) and not settings.options.get("fluid")


def _pushes(settings: Settings) -> bool:
    own = settings.options
    return own.get("collides", True) and own.get("physical", True) and not own.get("nonsolid")


def _layers(settings: Settings) -> int:
    return int(settings.options.get("layers", 1))
