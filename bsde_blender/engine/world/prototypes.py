"""A solid that differs from an earlier one only in its start is cast from that one, in a fraction of the time.

The two also share their settings, which is most of the memory of a large world saved.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..geometry.mass import MassProperties
from ..records.state import DYNAMIC
from . import body as records

START = {"position", "rotation", "velocity", "angular_velocity", "created", "lifetime"}
CALLED = {"think", "physics", "update", "collide"}
MOST_PROTOTYPES = 256


class Prototype(NamedTuple):
    settings: dict[str, Any]
    body: Any  # a copy of the record
    colliders: list[records.ColliderPlan]


def key_of(given: dict[str, Any]) -> Hashable | None:
    """Equal for settings that are equal but for the start. None where that is not plain to see."""
    rest = {name: value for name, value in given.items() if name not in START}
    if isinstance(rest["shapes"], list):
        rest["shapes"] = tuple(rest["shapes"])
    try:
        if isinstance(mass := rest.get("mass_properties"), MassProperties):
            rest["mass_properties"] = (
                mass.volume,
                mass.cavity,
                np.asarray(mass.center).tobytes(),
                np.asarray(mass.inertia).tobytes(),
            )
        return frozenset(rest.items()) if CALLED.isdisjoint(rest) else None
    except (TypeError, ValueError):
        return None


def is_seen_again(prototypes: dict[Hashable, Prototype | None], key: Hashable) -> bool:
    """A solid that is one of a kind is not worth a prototype."""
    if key in prototypes:
        return True
    if len(prototypes) == MOST_PROTOTYPES:
        prototypes.clear()
    prototypes[key] = None
    return False


def keep_prototype(
    prototypes: dict[Hashable, Prototype | None], key: Hashable, settings: dict[str, Any], body: Any
) -> None:
    """Only of a solid that is free to move and turn, whose start thus needs no second look."""
    if body["motion"] == DYNAMIC and records.can_turn(settings) and not records.moves_mesh(settings):
        plans = records.plan_colliders(records.colliding_shapes(settings), settings["mass_properties"])
        prototypes[key] = Prototype(settings, np.frombuffer(body.tobytes(), body.dtype), plans)
