"""Move the solids that follow the artist's animation, and hand them over to physics and back."""

import math
from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.world.world import SHORTEST_STEP
from ..shot.bodies import Animation, Bodies, Cues
from ..shot.ids import Id
from ..shot.timelines import FORESIGHT
from .population import Population

AT_REST = {"velocity": (0, 0, 0), "angular_velocity": (0, 0, 0)}


class Mode(Enum):
    CARRIED = auto()  # on its animation, or at its own place if it has none
    FREE = auto()
    COASTING = auto()  # semistatic, at the velocity that it has
    FROZEN = auto()  # static, where physics left it


Role = tuple[Mode | None, bool, bool, bool]  # all that changes in an actor
UNDIRECTED: Role = Mode.FREE, False, False, True


class Actor:
    """A body with cues."""

    def __init__(self, body: "engine.Solid", cues: Cues, track: np.ndarray, options: dict[str, Any]) -> None:
        self.body, self.cues, self.track = body, cues, track
        self.mode: Mode | None = None
        self.is_triggered = self.is_dormant = False
        self._was_released = False
        self._start_velocity = {name: options[name] for name in AT_REST}
        self._can_coast = len(track) == 1 and any(map(any, self._start_velocity.values()))

    @property
    def role(self) -> Role:
        return self.mode, self.is_triggered, self.is_dormant, self._was_released

    @role.setter
    def role(self, role: Role) -> None:
        self.mode, self.is_triggered, self.is_dormant, self._was_released = role

    @property
    def is_driven(self) -> bool:
        is_free = self.mode == Mode.FREE and not self.is_dormant
        return self.mode == Mode.CARRIED or (is_free and (self.cues.is_led or self.body.follow > 0))

    def act(self, elapsed: int) -> None:
        """Take the mode that holds from this frame on."""
        mode, body = self._mode_at(elapsed), self.body
        if mode == self.mode:
            return
        if self.mode is None and mode == Mode.FREE and self.cues.wait != "HIT":
            self.role = UNDIRECTED  # It was added as such, and must go on just like a body without cues.
            return
        changes: dict[str, Any] = AT_REST if self.mode is None else {}
        self.mode, self.is_dormant = mode, mode == Mode.FREE and self.cues.wait == "HIT" and not self._was_released
        if self.cues.wait == "HIT":
            changes = changes | {"dormant": self.is_dormant}
        if mode == Mode.CARRIED:
            # A jump, because travelling there in one frame would bat away whatever lies between.
            pose, motion = self.track[min(elapsed, len(self.track) - 1)], self._carried_motion
            place = {"position": pose[:3, 3], "rotation": frames.to_quaternions(pose[:3, :3])}
            body.configure(motion=motion, **changes | place | AT_REST)
        elif mode == Mode.FROZEN:
            body.configure(motion=engine.Motion.STATIC, **changes | AT_REST)
        else:
            motion = engine.Motion.DYNAMIC if mode == Mode.FREE else engine.Motion.SEMISTATIC
            body.configure(motion=motion, **changes | (AT_REST if self.is_dormant else {}))
            if not self.is_dormant:
                self.release()

    def release(self) -> None:
        """The first time, the starting velocity adds to what the solid has from its animation or the hit."""
        if not self._was_released and any(map(any, self._start_velocity.values())):
            start = self._start_velocity.items()
            self.body.configure(**{name: np.add(getattr(self.body, name), kick) for name, kick in start})
        self._was_released, self.is_dormant = True, False

    @property
    def _carried_motion(self) -> "engine.Motion":
        return engine.Motion.SEMISTATIC if len(self.track) > 1 else engine.Motion.STATIC

    def _mode_at(self, elapsed: int) -> Mode:
        cues = self.cues
        if elapsed < cues.release or (cues.wait == "TRIGGER" and not self.is_triggered):
            return Mode.CARRIED
        motion = cues.motion_at(elapsed)
        if motion == "DYNAMIC":
            return Mode.FREE
        if motion == "SEMISTATIC":
            return Mode.COASTING if self._can_coast else Mode.CARRIED
        return Mode.CARRIED if self.mode in (None, Mode.CARRIED) else Mode.FROZEN


class Paths(NamedTuple):
    """Of all animated bodies, by frame and then by place."""

    positions: np.ndarray
    rotations: np.ndarray
    laps: dict[int, np.ndarray]  # by row


class Director:
    """Bodies go by their rows. Those that an emitter releases have neither tracks nor cues."""

    def __init__(self, population: Population, roles: dict[Id, Role] | None = None) -> None:
        """Once the population has its bodies. Without `roles` it has yet to take a step."""
        self._population, rows, solids = population, population.rows, population.solids
        self._animations: dict[int, Animation] = {}
        self._actors: dict[int, Actor] = {}
        self._due: dict[int, list[int]] = defaultdict(list)  # by frame
        self._listeners: dict[Id, list[int]] = defaultdict(list)  # by their trigger
        self._dormant: dict[int, None] = {}
        onsets = []
        for bodies in dict.fromkeys(x for x in rows.sets for own in x.settings if own.cues or x.animations):
            for index, row in enumerate(rows.of_owner[bodies.owner]):
                if row in solids and len(bodies.track_of(index)) > 1:
                    self._animations[row] = bodies.animations[index]
                    onsets.append(_onset(bodies, index))
                if row in solids and bodies.settings_of(index).cues:
                    self._cast(row, bodies, index, roles)
        self._tracked = {row: place for place, row in enumerate(self._animations)}  # in the arrays
        self._rows, self._onsets = np.array(list(self._tracked), np.int64), np.array(onsets, np.float64)
        self._driven = np.ones(len(self._rows), bool)
        self._timed = [row for row in self._tracked if solids[row].created > 0]
        for row, actor in self._actors.items():
            if roles is None:
                actor.act(0)
            self._note_mode(row)

    @property
    def roles(self) -> dict[Id, Role]:
        return {self._population.rows.id_of(row): actor.role for row, actor in self._actors.items()}

    def give_cues(self, elapsed: int) -> None:
        """Once the world has reached a frame, and while it still has that frame's events."""
        due = list(self._due.get(elapsed, ()))
        for event in self._population.world.events if self._listeners else ():
            touched = self._population.id_of(event.solid)
            for row in self._listeners.pop(touched, []) + self._listeners.pop(Id(touched.owner), []):
                self._actors[row].is_triggered = True
                due.append(row)
        for row in sorted(row for row in self._dormant if not self._actors[row].body.dormant):
            self._actors[row].release()
            due.append(row)
        for row in sorted(due):
            self._actors[row].act(elapsed)
            self._note_mode(row)

    def note_settings(self, row: int) -> None:
        """After keys have changed them."""
        if row in self._actors and row in self._tracked:
            self._driven[self._tracked[row]] = self._actors[row].is_driven

    def drive(self, elapsed: int, duration: float) -> None:
        """Send the bodies on their way to the next frame."""
        if not (driven := self._driven & (self._onsets <= elapsed)).any():
            return
        solids, world, paths = self._population.solids, self._population.world, self._paths
        for row in self._rows[self._onsets == elapsed].tolist():
            solids[row].motion = engine.Motion.SEMISTATIC
        positions, rotations = paths.positions[elapsed + 1], paths.rotations[elapsed + 1]
        # An animated body that has yet to appear must do so where its keys have taken it.
        for row in [row for row in self._timed if not solids[row].active and solids[row].created > world.world_time]:
            if driven[place := self._tracked[row]]:
                solids[row].configure(position=positions[place], rotation=rotations[place])
        indices, later = self._population.indices[self._rows], min(elapsed + 1 + FORESIGHT, len(paths.positions) - 1)
        onward = paths.positions[later, driven], paths.rotations[later, driven]
        if elapsed == 0 and (led := [self._tracked[row] for row in self._led]):  # or their goals would have no speed
            world.drive(indices[led], paths.positions[0, led], paths.rotations[0, led], SHORTEST_STEP)
        world.drive(indices[driven], positions[driven], rotations[driven], duration, onward)
        for row, laps in paths.laps.items():
            if laps[elapsed].any() and (row not in self._actors or self._actors[row].mode == Mode.CARRIED):
                solids[row].angular_velocity = np.array(solids[row].angular_velocity) + laps[elapsed] / duration

    @property
    def _led(self) -> list[int]:
        return [
            row for row, x in self._actors.items() if x.cues.is_led and x.mode == Mode.FREE and row in self._tracked
        ]

    @cached_property
    def _paths(self) -> Paths:
        path = np.stack([each.track for each in self._animations.values()], axis=1)
        laps = {row: each.laps for row, each in self._animations.items() if each.laps is not None}
        return Paths(path[..., :3, 3], frames.to_quaternions(path[..., :3, :3]), laps)

    def _cast(self, row: int, bodies: Bodies, index: int, roles: dict[Id, Role] | None) -> None:
        settings = bodies.settings_of(index)
        assert settings.cues
        options = bodies.options_for(index, settings.options)
        actor = Actor(self._population.solids[row], settings.cues, bodies.track_of(index), options)
        self._actors[row] = actor
        if roles is not None:
            actor.role = roles.get(bodies.id_of(index), UNDIRECTED)
        if (trigger := bodies.trigger_of(index)) and not actor.is_triggered:
            self._listeners[trigger].append(row)
        for elapsed in {settings.cues.release, *settings.cues.motions}:
            self._due[elapsed].append(row)

    def _note_mode(self, row: int) -> None:
        self._dormant.pop(row, None)
        if self._actors[row].is_dormant:
            self._dormant[row] = None
        self.note_settings(row)


def _onset(bodies: Bodies, index: int) -> float:
    """The frame from which a collider is driven. It is static before that, as it would be without its animation."""
    if bodies.settings_of(index).simulated:
        return -math.inf
    moving = bodies.animations[index].moving_frames()
    return max(int(moving[0]) - 1 - FORESIGHT, 0) if len(moving) else math.inf
