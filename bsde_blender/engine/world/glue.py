"""Glue between the touching faces of a set of solids."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..bonds.finding import attach_bonds, bond_faces, find_bonds
from ..bonds.forming import loosen
from ..bonds.materials import Material
from ..bonds.weighing import stress_of_weight
from ..geometry import frames
from ..geometry.mass import Floats
from ..geometry.records import NONE
from ..kernel.layout import dtype_of
from ..kernel.memory import items
from ..records.bonds import Bond, Failing
from ..records.state import DYNAMIC
from ..tolerances import BROAD_FOOTING, MOST_BONDS, REFERENCE_GRAVITY, SPREAD_FOOTING
from .edits import lend_bodies, wake_glued
from .solid import Solid
from .storage import Storage

# Which bonds to anchors are made: all; those over a face, if they are broad; or those of a thing that is held from
# opposite sides.
FOOTINGS = ("ANY", "FLAT", "FRAME")
OPPOSITE = -0.7  # cosine


class Bonds(NamedTuple):
    """One row for each patch of glue."""

    solid_a: NDArray[np.int64]  # index
    solid_b: NDArray[np.int64]
    point: Floats  # its centre, where it now is on A
    normal: Floats  # from A to B
    area: Floats
    break_time: Floats  # infinite while it is whole


class Faces(NamedTuple):
    """Where solids meet that were cut from one thing. All arrays but the last have a row for each face."""

    solids: NDArray[np.int64]  # two places among those that are glued
    shares: Floats  # of the glue's strength
    triangle_counts: NDArray[np.int64]
    triangles: Floats  # (n, 3, 3) in the world, facing from the first solid to the second


class Glue:
    """Made by `World.add_glue`."""

    def __init__(
        self,
        storage: Storage,
        solids: Sequence[Solid],
        strength: float,
        gap: float | None,
        material: Material,
        faces: Faces | None,
        footing: str,
    ) -> None:
        self._storage, state = storage, storage.state
        strength = checks.endless("strength", strength)
        reach = -1.0 if gap is None else checks.number("gap", gap, 0.0, 1e6)
        if footing not in FOOTINGS:
            raise ValueError(f"footing must be one of {', '.join(FOOTINGS)}, not {footing!r}")
        failing = _failing(material, float(state["reference_gravity"]) / REFERENCE_GRAVITY)
        given: Any = np.array([solid.index for solid in solids], np.int64)
        indices: Any = np.array(list(dict.fromkeys(given.tolist())), np.int64)
        table = state["glue"]["bonds"]
        start = int(table["count"])
        if faces is not None:
            bond_faces(state, *_face_tables(faces, given))
        known = int(table["count"]) - start
        if not find_bonds(state, indices, reach, faces is not None):
            table["count"] = start
            raise ValueError(
                f"glue: its solids have over {MOST_BONDS} neighbours each; move them apart, or narrow the gap"
            )
        found = items(table, Bond)[start:]
        found["share"] = np.concatenate([faces.shares if faces else [], np.ones(len(found) - known)])
        is_touch = _is_wanted(found[known:]) & _is_footing(found[known:], footing, storage.bodies, indices)
        kept = found[np.concatenate([found["area"][:known] > 0, is_touch])]
        kept["strength"], kept["break_time"], kept["failing"] = strength * kept["share"], math.inf, failing
        kept["tie"] = [storage.new_joint() for _ in kept] if material.bend else NONE
        kept["is_yielding"] = kept["is_tied"] = kept["tear_time"] = 0
        found[: len(kept)], table["count"] = kept, start + len(kept)
        self._serial = storage.next_serial()
        storage.glues[self._serial] = start, start + len(kept), strength
        attach_bonds(state, start)
        if faces is not None:
            storage.bodies["cut_from"][given[np.asarray(faces.solids, np.int64)]] = start + 1
        glued = indices[np.isin(indices, np.union1d(kept["body_a"], kept["body_b"]))].tolist()
        spare: Any = np.array([storage.new_body() for index in glued if index not in storage.glued], np.int64)
        lend_bodies(state, spare)  # at worst, each piece is a cluster that needs a stand-in
        storage.glued.update(glued)
        for index in glued:
            loosen(state, index)

    @property
    def _entry(self) -> tuple[int, int, float]:
        if self._serial not in self._storage.glues:
            raise ValueError("the glue was added after the snapshot that its world has gone back to")
        return self._storage.glues[self._serial]

    @property
    def _rows(self) -> slice:
        return slice(*self._entry[:2])

    @property
    def _bonds(self) -> Any:
        return items(self._storage.state["glue"]["bonds"], Bond)[self._rows]

    @property
    def strength(self) -> float:
        """The stress in Pa, of pulling or shear, at which a bond breaks."""
        return self._entry[2]

    @strength.setter
    def strength(self, value: float) -> None:
        (start, stop, before), strength = self._entry, checks.endless("strength", value)
        self._bonds["strength"] = strength * self._bonds["share"]
        self._storage.glues[self._serial] = start, stop, strength
        if strength < before:
            wake_glued(self._storage.state, start, stop)

    @property
    def break_times(self) -> Floats:
        """That column of `bonds`, at a fraction of the cost."""
        times: Floats = self._bonds["break_time"].copy()
        return times

    @property
    def tear_times(self) -> Floats:
        """When each bond let go altogether. That is later than it broke if it yielded first."""
        bonds = self._bonds
        return np.where(bonds["is_yielding"], math.inf, np.maximum(bonds["break_time"], bonds["tear_time"]))

    def weight_stress(self) -> float:
        """The strength that anchored pieces need to bear their own weight."""
        return stress_of_weight(self._storage.state, self._rows.start, self._rows.stop)

    def rests_on_a_point(self) -> bool:
        """Whether it only lies on an anchor as a ball does, and is not built on it."""
        bonds, bodies = self._bonds, self._storage.bodies
        footing = bonds[bodies["motion"][bonds["body_b"]] != DYNAMIC]
        ways = frames.rotate(bodies["rotation"][footing["body_a"]], footing["normal"])
        if not (len(footing) and (frames.dot(ways, frames.unit(self._storage.state["gravity"])) > -OPPOSITE).all()):
            return False
        glued, points = (
            np.union1d(bonds["body_a"], bonds["body_b"]),
            self.bonds().point[bodies["motion"][bonds["body_b"]] != DYNAMIC],
        )
        is_spread = np.ptp(points, axis=0).max() > SPREAD_FOOTING * _extent(bodies, glued)
        return not (is_spread or _is_broad(footing["area"][~footing["is_spot"]].sum(), bodies, glued))

    def bonds(self) -> Bonds:
        bonds, bodies = self._bonds, self._storage.bodies
        a = bonds["body_a"]
        axes = frames.to_axes(bodies["rotation"][a])
        point = bodies["position"][a] + frames.transform(axes, bonds["arm_a"] - bodies["mass_offset"][a])
        normal = frames.transform(axes, bonds["normal"])
        return Bonds(a.copy(), bonds["body_b"].copy(), point, normal, bonds["area"].copy(), bonds["break_time"].copy())


def _is_wanted(bonds: Any) -> NDArray[np.bool_]:
    """Bricks that meet only at an edge need no bond. A ball or a rough stone, which has no face to glue by, does."""
    faces = bonds[~bonds["is_spot"]]
    has_face = np.union1d(faces["body_a"], faces["body_b"])
    wanted: NDArray[np.bool_] = ~(
        bonds["is_spot"] & np.isin(bonds["body_a"], has_face) & np.isin(bonds["body_b"], has_face)
    )
    return wanted


def _is_footing(bonds: Any, footing: str, bodies: Any, indices: NDArray[np.int64]) -> NDArray[np.bool_]:
    is_anchor: NDArray[np.bool_] = bodies["motion"][bonds["body_b"]] != DYNAMIC
    if footing == "ANY":
        return np.ones(len(bonds), bool)
    is_flat = is_anchor & ~bonds["is_spot"]
    ways = frames.rotate(bodies["rotation"][bonds["body_a"][is_flat]], bonds["normal"][is_flat])
    ways = np.unique(np.round(ways, 1), axis=0)
    is_held = (frames.dot(ways[:, None], ways) < OPPOSITE).any()
    is_held |= footing == "FLAT" and is_flat.any() and _is_broad(bonds["area"][is_flat].sum(), bodies, indices)
    wanted: NDArray[np.bool_] = ~is_anchor | (is_flat & is_held)
    return wanted


def _extent(bodies: Any, indices: NDArray[np.int64]) -> float:
    pieces = bodies[indices][bodies["motion"][indices] == DYNAMIC]
    return float(
        np.ptp(pieces["position"] + np.multiply.outer((-0.5, 0.5), pieces["size"])[:, :, None], axis=(0, 1)).max()
    )


def _is_broad(area: float, bodies: Any, indices: NDArray[np.int64]) -> bool:
    volume = (bodies["mass"][indices] / bodies["density"][indices] * (bodies["motion"][indices] == DYNAMIC)).sum()
    return bool(area * _extent(bodies, indices) > BROAD_FOOTING * volume)


def _failing(material: Material, units_per_metre: float) -> Any:
    for name in ("density", "strength", "modulus", "cohesion"):
        checks.number(f"material.{name}", getattr(material, name), 1e-30)
    for name in ("crushing", "cracking", "grip", "bend", "hold"):
        checks.not_negative(f"material.{name}", getattr(material, name))
    checks.number("material.compression", min(material.compression, checks.LARGEST), 1e-30)
    failing = np.zeros((), dtype_of(Failing))
    for name in ("cohesion", "compression", "crushing", "cracking"):
        failing[name] = getattr(material, name) / material.strength
    failing["cracking"] *= units_per_metre
    failing["hold"], failing["grip"], failing["bend"] = material.hold, material.grip, material.bend
    failing["sound_speed"], failing["shatters"] = material.sound_speed * units_per_metre, material.shatters
    return failing


def _face_tables(faces: Faces, indices: NDArray[np.int64]) -> tuple[Any, Any, Any]:
    ends, counts = np.asarray(faces.solids, np.int64).reshape(-1, 2), np.asarray(faces.triangle_counts, np.int64)
    corners = np.ascontiguousarray(faces.triangles, np.float64).reshape(-1, 3)
    if not (len(ends) == len(counts) == len(faces.shares) and (counts > 0).all() and 3 * counts.sum() == len(corners)):
        raise ValueError("faces must have two solids, a share and at least one triangle each")
    if not (((ends >= 0) & (ends < len(indices))).all() and (indices[ends[:, 0]] != indices[ends[:, 1]]).all()):
        raise ValueError("faces must each lie between two of the solids")
    if not (np.isfinite(corners).all() and (np.asarray(faces.shares) > 0).all()):
        raise ValueError("faces must have finite corners, and shares above 0")
    return indices[ends].ravel(), np.concatenate([[0], counts.cumsum()]).astype(np.int64), corners
