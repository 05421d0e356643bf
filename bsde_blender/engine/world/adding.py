"""Add many solids that differ only in how they start."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import checks
from ..kernel.layout import dtype_of
from ..kernel.vectors import IDENTITY, ZERO, Quat, rotate
from .edits import Launch
from .solid import Solid

if TYPE_CHECKING:
    from .world import World

STARTS = ("position", "rotation", "velocity", "angular_velocity")
ONE_BY_ONE = 3  # The second solid of a kind leaves a prototype, and the third is cast from it.


def add_alike(
    world: "World", shapes: Any, positions: Any, others: tuple[Any, ...], names: Sequence[str] | None, settings: Any
) -> list[Solid]:
    """`others` are the rotations, velocities and angular velocities. Each has rows, or is one for all, or None."""
    places = checks.rows("positions", positions, 3)
    names = [""] * len(places) if names is None else names
    if len(names) != len(places):
        raise ValueError(f"names must have {len(places)} entries, as positions has rows")
    columns = [places]
    for name, given, usual in zip(STARTS[1:], others, (IDENTITY, ZERO, ZERO), strict=True):
        column = checks.one_or_rows(name, settings.pop(name, usual) if given is None else given, len(usual))
        if len(column) not in (1, len(places)):
            raise ValueError(f"{name} must be one vector, or have {len(places)} rows as positions has")
        columns.append(np.broadcast_to(column, (len(places), len(usual))))
    turns = checks.quaternions("rotation", columns[1])
    solids: list[Solid] = []
    for row, name in enumerate(names):
        if row == ONE_BY_ONE and _can_be_cast(solids[-1], settings):
            launches = np.empty(len(places) - row, dtype_of(Launch))
            offset = solids[-1].mass_offset
            arms = np.transpose(rotate(Quat(*turns[row:].T), offset)) if any(offset) else 0.0
            launches["center"], launches["rotation"] = places[row:] + arms, turns[row:]
            launches["velocity"], launches["spin"] = columns[2][row:], columns[3][row:]
            cast = solids[-1]._cast_many(launches, names[row:])
            world._solids |= {solid.index: solid for solid in cast}
            return solids + cast
        start = {setting: column[row].tolist() for setting, column in zip(STARTS, columns, strict=True)}
        own = {"data": copy.copy(settings["data"])} if "data" in settings else {}
        solids.append(world.add(shapes, name=name, **settings | start | own))
    return solids


def _can_be_cast(solid: Solid, settings: dict[str, Any]) -> bool:
    """Not one that needs an entry in the timetable, or data of its own."""
    return solid._settings.defaults is not Solid.DEFAULTS and settings.keys().isdisjoint(
        ("created", "lifetime", "data")
    )
