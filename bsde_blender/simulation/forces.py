"""Apply a shot's force fields and explosions to its world."""

from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..shot.values import Field, Shot
from .frame import Fault
from .population import Population

Acting = dict[str, tuple[dict[str, Any] | None, "engine.Field | None"]]  # by owner: a state, and what was made of it


class Forces:
    def __init__(self, population: Population, acting: Acting) -> None:
        self._population, self.acting = population, acting

    def apply(self, shot: Shot, elapsed: int, duration: float) -> None:
        """Before the frame that begins `elapsed` frames after the first."""
        world, is_changed = self._population.world, False
        for field in shot.fields:
            if (state := self._state(field, elapsed, duration)) != self.acting.get(field.owner, (None,))[0]:
                self.acting[field.owner], is_changed = (state, self._make(field, state) if state else None), True
        if is_changed:  # New fields wake the solids.
            # Forces add up in this order, on which names and the order of objects must have no bearing.
            ordered = sorted(self.acting.values(), key=lambda each: repr(each[0]))
            world.fields = [made for _, made in ordered if made]
        for explosion in [each for each in shot.explosions if each.elapsed == elapsed]:
            parent = self._population.solid_of(explosion.parent_body)
            if parent or not explosion.parent_body:
                center = _in_world(explosion.center, parent) if parent else explosion.center
                world.explode(center, explosion.speed, explosion.radius)

    def _state(self, field: Field, elapsed: int, duration: float) -> dict[str, Any] | None:
        state = field.states[min(elapsed, len(field.states) - 1)]
        source, parent = map(self._population.solid_of, (field.source, field.parent_body))
        if state is None or (source and not source.visible) or (field.parent_body and not parent):
            return None
        if parent is None:
            return state
        midway = _in_world(state["position"], parent) + np.array(parent.velocity) * (duration / 2)
        rotation = frames.compose(np.array(parent.rotation), np.array(state["rotation"]))
        return state | {"position": tuple(midway.tolist()), "rotation": tuple(rotation.tolist())}

    def _make(self, field: Field, state: dict[str, Any]) -> "engine.Field | None":
        try:
            return engine.Field(**state, source=self._population.solid_of(field.source))
        except ValueError as error:
            self._population.faults.append(Fault(field.owner, f"its {error}", "is ignored"))
            return None


def _in_world(point: tuple[float, ...], parent: "engine.Solid") -> np.ndarray:
    placed: np.ndarray = frames.transform(frames.to_axes(np.array(parent.rotation)), np.array(point)) + parent.position
    return placed
