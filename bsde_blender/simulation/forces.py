"""Apply a shot's force fields and explosions to its world."""

from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..shot.values import Field, Shot
from .population import Population
from .recording import Fault, Recording


class Forces:
    def __init__(self, population: Population, recording: Recording) -> None:
        self._population, self._recording = population, recording
        self._states: dict[str, dict[str, Any] | None] = {}  # by owner
        self._acting: dict[str, engine.Field | None] = {}

    def apply(self, shot: Shot, elapsed: int, duration: float) -> None:
        """Before the frame that begins `elapsed` frames after the first."""
        world = self._population.world
        states = {field.owner: self._state(field, elapsed, duration) for field in shot.fields}
        if states != self._states:  # New fields wake the solids.
            for field in shot.fields:
                if (state := states[field.owner]) != self._states.get(field.owner):
                    self._acting[field.owner] = self._make(field, state) if state else None
            # Forces add up in this order, on which names and the order of objects must have no bearing.
            order = sorted(self._acting, key=lambda owner: repr(states[owner]))
            world.fields, self._states = [made for owner in order if (made := self._acting[owner])], states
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
            self._recording.note_fault(Fault(field.owner, f"its {error}", "is ignored"))
            return None


def _in_world(point: tuple[float, ...], parent: "engine.Solid") -> np.ndarray:
    placed: np.ndarray = frames.transform(frames.to_axes(np.array(parent.rotation)), np.array(point)) + parent.position
    return placed
