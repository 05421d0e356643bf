"""Glue between the touching faces of a set of solids."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..bonds.finding import attach_bonds, find_bonds
from ..bonds.forming import loosen
from ..bonds.weighing import stress_of_weight
from ..geometry import frames
from ..geometry.mass import Floats
from ..kernel.memory import items
from ..records.bonds import Bond
from ..tolerances import MOST_BONDS
from .edits import lend_bodies, wake_glued
from .solid import Solid
from .storage import Storage


class Bonds(NamedTuple):
    """One row for each patch of glue."""

    solid_a: NDArray[np.int64]  # index
    solid_b: NDArray[np.int64]
    point: Floats  # its centre, where it now is on A
    normal: Floats  # from A to B
    area: Floats
    break_time: Floats  # infinite while it is whole


class Glue:
    """Made by `World.add_glue`."""

    def __init__(self, storage: Storage, solids: Sequence[Solid], strength: float, gap: float | None) -> None:
        self._storage, state = storage, storage.state
        strength = checks.endless("strength", strength)
        reach = -1.0 if gap is None else checks.number("gap", gap, 0.0, 1e6)
        indices: Any = np.array(list(dict.fromkeys(solid.index for solid in solids)), np.int64)
        table = state["glue"]["bonds"]
        start = int(table["count"])
        if not find_bonds(state, indices, reach):
            table["count"] = start
            raise ValueError(
                f"glue: its solids have over {MOST_BONDS} neighbours each; move them apart, or narrow the gap"
            )
        found = items(table, Bond)[start:]
        kept = found[_is_wanted(found)]
        kept["strength"], kept["break_time"] = strength, math.inf
        found[: len(kept)], table["count"] = kept, start + len(kept)
        self._serial = storage.next_serial()
        storage.glues[self._serial] = start, start + len(kept), strength
        attach_bonds(state, start)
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
        self._bonds["strength"], self._storage.glues[self._serial] = strength, (start, stop, strength)
        if strength < before:
            wake_glued(self._storage.state, start, stop)

    @property
    def break_times(self) -> Floats:
        """That column of `bonds`, at a fraction of the cost."""
        times: Floats = self._bonds["break_time"].copy()
        return times

    def weight_stress(self) -> float:
        """The strength that anchored pieces need to bear their own weight."""
        return stress_of_weight(self._storage.state, self._rows.start, self._rows.stop)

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
