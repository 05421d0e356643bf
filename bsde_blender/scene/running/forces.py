"""Apply a shot's force fields and explosions to its world."""

from collections import defaultdict
from typing import Any

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ..problem import Problem
from ..shot import Explosion, Field, Shot


class Forces:
    def __init__(
        self, world: "engine.World", shot: Shot, bodies: dict[int, "engine.Solid"], problems: list[Problem]
    ) -> None:
        self._world, self._bodies, self._problems = world, bodies, problems
        self._states: dict[int, dict[str, Any] | None] = {}  # by uid
        self._acting: dict[int, engine.Field | None] = {}
        self.follow(shot)

    def follow(self, shot: Shot) -> None:
        """Take the fields and explosions of the frames to come from this."""
        self._fields = [field for field in shot.fields if field.carrier is None or field.carrier in self._bodies]
        self._explosions: dict[int, list[Explosion]] = defaultdict(list)  # by frame
        for explosion in shot.explosions:
            if explosion.carrier is None or explosion.carrier in self._bodies:
                self._explosions[explosion.elapsed].append(explosion)

    def apply(self, elapsed: int, duration: float) -> None:
        """Before the frame that begins `elapsed` frames after the first."""
        states = {field.uid: self._state(field, elapsed, duration) for field in self._fields}
        if states != self._states:  # New fields wake the solids.
            for field in self._fields:
                if (state := states[field.uid]) != self._states.get(field.uid):
                    self._acting[field.uid] = self._make(field, state) if state else None
            # Forces add up in this order, on which names and the order of objects must have no bearing.
            order = sorted(self._acting, key=lambda uid: repr(states[uid]))
            self._world.fields, self._states = [made for uid in order if (made := self._acting[uid])], states
        for explosion in self._explosions.pop(elapsed, ()):
            self._world.explode(self._in_world(explosion.center, explosion.carrier), explosion.speed, explosion.radius)

    def _state(self, field: Field, elapsed: int, duration: float) -> dict[str, Any] | None:
        state, source = field.states[min(elapsed, len(field.states) - 1)], self._bodies.get(field.source)
        if state is None or (source and not source.visible):
            return None
        if field.carrier is None:
            return state
        carrier = self._bodies[field.carrier]
        midway = self._in_world(state["position"], field.carrier) + np.array(carrier.velocity) * (duration / 2)
        rotation = frames.compose(np.array(carrier.rotation), np.array(state["rotation"]))
        return state | {"position": tuple(midway.tolist()), "rotation": tuple(rotation.tolist())}

    def _make(self, field: Field, state: dict[str, Any]) -> "engine.Field | None":
        try:
            return engine.Field(**state, source=self._bodies.get(field.source))
        except ValueError as error:
            if all(problem.uid != field.uid for problem in self._problems):
                self._problems.append(Problem(field.uid, field.name, f"its {error}", "is ignored"))
            return None

    def _in_world(self, point: tuple[float, ...], carrier: int | None) -> np.ndarray:
        if carrier is None:
            return np.array(point)
        body = self._bodies[carrier]
        return frames.transform(frames.to_axes(np.array(body.rotation)), np.array(point)) + body.position
