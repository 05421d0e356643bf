"""A closed mesh that has solids wholly inside it at the start is a room, however solid it looks from outside."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from .. import engine
from ..engine.geometry import frames
from .bodies import Bodies, Settings
from .prototypes import Prototype

SUNK = 0.05  # of its own width: how far a thing that stands on the floor of a room may reach through that
MOST_TRIED = 32  # of the solids whose centres are in one mesh


class Tenants:
    """The dynamic bodies of some sets, by where they start. An emitter stands for its copies."""

    def __init__(self, sets: Iterable[Bodies]) -> None:
        self._sets = [each for each in sets if len(each) and not (each.emitter and each.emitter.parent_body)]
        rows = [
            np.flatnonzero(each.column(list(map(_falls, each.settings)), False))[: 1 if each.emitter else None]
            for each in self._sets
        ]
        self._poses = np.concatenate([np.empty((0, 4, 4)), *map(_starts, self._sets, rows)])
        offsets = np.concatenate(
            [np.empty((0, 3)), *(each.mass_offsets[own] for each, own in zip(self._sets, rows, strict=True))]
        )
        self._centers = self._poses[:, :3, 3] + frames.transform(self._poses[:, :3, :3], offsets)
        self._set_of = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        self._index = np.concatenate([np.empty(0, np.int64), *rows])
        self._order = np.argsort(self._centers[:, 0], kind="stable")
        self._x = self._centers[self._order, 0]

    def housed(self, host: Bodies) -> Bodies:
        """The same, but hollow if it can be and is a room."""
        if not (host.as_room and len(self._x) and _pushes(host.settings[0]) and self._are_in(host)):
            return host
        room = host.as_room()
        return dataclasses.replace(
            host, fingerprint=(*host.fingerprint, room.key), prototypes=[Prototype(room.fit, 0, {})]
        )

    def _are_in(self, host: Bodies) -> bool:
        shape, back = host.fit_of().shapes[0], frames.rigid_inverse(host.starts[0])
        middle = host.starts[0, 0, 3] + frames.dot(host.starts[0, 0, :3], np.array(shape.center))
        near = self._order[slice(*np.searchsorted(self._x, (middle - shape.reach, middle + shape.reach)))]
        local = frames.transform(back[:3, :3], self._centers[near]) + back[:3, 3] - shape.center
        local = frames.transform(frames.to_axes(np.array(shape.rotation)).T, local)
        depths = (shape.geometry["half"] + shape.geometry["rounding"] - np.abs(local)).min(axis=1)
        for row in near[np.argsort(-depths, kind="stable")[: min((depths > 0).sum(), MOST_TRIED)]]:
            tenant, index = self._sets[self._set_of[row]], self._index[row]
            if tenant is not host and _layers(tenant.settings_of(index)) & _layers(host.settings[0]):
                pose, planes = frames.product(back, self._poses[row]), np.asarray(shape.hull.planes, np.float64)
                points = np.concatenate([each.hull.vertices for each in tenant.fit_of(index).shapes])
                points = frames.transform(pose[:3, :3], points) + pose[:3, 3]
                beyond = frames.dot(points[:, None], planes[:, :3]) - planes[:, 3]
                if beyond.max() < SUNK * np.ptp(points, axis=0).min() and _is_smaller(points, shape):
                    return True
        return False


def _is_smaller(points: np.ndarray, shape: "engine.Shape") -> bool:
    """A double that was left in the same place is no tenant."""
    return bool(np.ptp(points, axis=0).prod() < 0.5 * np.ptp(shape.hull.vertices, axis=0).prod())


def _starts(bodies: Bodies, rows: np.ndarray) -> np.ndarray:
    return frames.rigid_part(bodies.emitter.matrices[: len(rows)]) if bodies.emitter else bodies.starts[rows]


def _falls(settings: Settings) -> bool:
    return settings.motion == "DYNAMIC" and settings.options.get("collides", True) and not settings.options.get("fluid")


def _pushes(settings: Settings) -> bool:
    own = settings.options
    return own.get("collides", True) and own.get("physical", True) and not own.get("nonsolid")


def _layers(settings: Settings) -> int:
    return int(settings.options.get("layers", 1))
