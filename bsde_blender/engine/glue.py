"""Glue between the touching faces of a set of solids."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import checks
from .clumps.forming import loosen
from .clumps.records import Seam
from .clumps.seams import MOST_SEAMS, attach_seams, find_seams
from .clumps.weighing import stress_of_weight
from .edits import lend_bodies, wake_glued
from .geometry import frames
from .geometry.mass import Floats
from .kernel.memory import items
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
        table = state["glue"]["seams"]
        start = int(table["count"])
        if not find_seams(state, indices, reach):
            table["count"] = start
            raise ValueError(
                f"glue: its solids have over {MOST_SEAMS} neighbours each; move them apart, or narrow the gap"
            )
        found = items(table, Seam)[start:]
        kept = found[_is_wanted(found)]
        kept["strength"], kept["break_time"] = strength, math.inf
        found[: len(kept)], table["count"] = kept, start + len(kept)
        self._rows, self._strength = slice(start, start + len(kept)), strength
        attach_seams(state, start)
        glued = indices[np.isin(indices, np.union1d(kept["body_a"], kept["body_b"]))].tolist()
        spare: Any = np.array([storage.new_body() for index in glued if index not in storage.glued], np.int64)
        lend_bodies(state, spare)  # at worst, each piece is a clump that needs a stand-in
        storage.glued.update(glued)
        for index in glued:
            loosen(state, index)

    @property
    def _seams(self) -> Any:
        return items(self._storage.state["glue"]["seams"], Seam)[self._rows]

    @property
    def strength(self) -> float:
        """The stress in Pa, of pulling or shear, at which a bond breaks."""
        return self._strength

    @strength.setter
    def strength(self, value: float) -> None:
        before, self._strength = self._strength, checks.endless("strength", value)
        self._seams["strength"] = self._strength
        if self._strength < before:
            wake_glued(self._storage.state, self._rows.start, self._rows.stop)

    def weight_stress(self) -> float:
        """The strength that anchored pieces need to bear their own weight."""
        return stress_of_weight(self._storage.state, self._rows.start, self._rows.stop)

    def bonds(self) -> Bonds:
        seams, bodies = self._seams, self._storage.bodies
        a = seams["body_a"]
        axes = frames.to_axes(bodies["rotation"][a])
        point = bodies["position"][a] + frames.transform(axes, seams["arm_a"] - bodies["mass_offset"][a])
        normal = frames.transform(axes, seams["normal"])
        return Bonds(a.copy(), seams["body_b"].copy(), point, normal, seams["area"].copy(), seams["break_time"].copy())


def _is_wanted(seams: Any) -> NDArray[np.bool_]:
    """Bricks that meet only at an edge need no bond. A ball or a rough stone, which has no face to glue by, does."""
    faces = seams[~seams["is_spot"]]
    has_face = np.union1d(faces["body_a"], faces["body_b"])
    wanted: NDArray[np.bool_] = ~(
        seams["is_spot"] & np.isin(seams["body_a"], has_face) & np.isin(seams["body_b"], has_face)
    )
    return wanted
