"""Move the solids that follow the artist's animation, and hand them over to physics and back."""

from collections import defaultdict
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..shot.bodies import Cues
from ..shot.ids import Id
from .population import Population

AT_REST = {"velocity": (0, 0, 0), "angular_velocity": (0, 0, 0)}


class Mode(Enum):
    CARRIED = auto()  # on its animation, or at its own place if it has none
    FREE = auto()
    COASTING = auto()  # semistatic, at the velocity that it has
    FROZEN = auto()  # static, where physics left it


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
    def is_driven(self) -> bool:
        return self.mode == Mode.CARRIED or (self.mode == Mode.FREE and not self.is_dormant and self.body.follow > 0)

    def act(self, elapsed: int) -> None:
        """Take the mode that holds from this frame on."""
        mode, body = self._mode_at(elapsed), self.body
        if mode == self.mode:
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
    """Bodies go by their rows."""

    def __init__(self, population: Population) -> None:
        self._population = population
        self._tracked: dict[int, int] = {}  # the place of each animated body in the arrays
        self._driven = np.zeros(0, bool)
        self._absent: list[int] = []
        self._paths: Paths | None = None  # gathered when they are first needed
        self._actors: dict[int, Actor] = {}
        self._due: dict[int, list[int]] = defaultdict(list)  # by frame
        self._listeners: dict[Id | None, list[int]] = defaultdict(list)  # by their trigger
        self._dormant: dict[int, None] = {}

    def adopt(self, rows: list[int]) -> None:
        """Bodies that have just been added. Those that an emitter releases later have neither tracks nor cues."""
        solids, tracked, actors = self._population.solids, [], []
        for row in rows:
            bodies, index = self._population.rows.locate(row)
            settings = bodies.settings_of(index)
            if index in bodies.animations and len(bodies.track_of(index)) > 1:
                tracked.append(row)
            if settings.cues:
                self._actors[row] = Actor(solids[row], settings.cues, bodies.track_of(index), settings.options)
                self._listeners[bodies.trigger_of(index)].append(row)
                actors.append(row)
        if tracked:
            self._tracked |= {row: place for place, row in enumerate(tracked, len(self._tracked))}
            self._driven = np.append(self._driven, np.ones(len(tracked), bool))
            self._absent += [row for row in tracked if solids[row].created > 0]
            self._paths = None
        self._schedule(actors)
        self._act(actors, 0)

    def follow(self) -> None:
        """Take the tracks and cues of the frames to come from the population's new shot."""
        self._paths = None
        for row, actor in self._actors.items():
            bodies, index = self._population.rows.locate(row)
            actor.cues, actor.track = bodies.settings_of(index).cues or actor.cues, bodies.track_of(index)
        self._due.clear()
        self._schedule(list(self._actors))

    def give_cues(self, elapsed: int) -> None:
        """Once the world has reached a frame, and while it still has that frame's events."""
        due = list(self._due.get(elapsed, ()))
        for event in self._population.world.events if self._listeners else ():
            touched = self._population.id_of(event.solid)
            for row in self._listeners.pop(touched, []) + self._listeners.pop(Id(touched.owner), []):
                self._actors[row].is_triggered = True
                due.append(row)
        for row in [row for row in self._dormant if not self._actors[row].body.dormant]:
            self._actors[row].release()
            due.append(row)
        self._act(due, elapsed)

    def note_settings(self, row: int) -> None:
        """After keys have changed them."""
        if row in self._actors and row in self._tracked:
            self._driven[self._tracked[row]] = self._actors[row].is_driven

    def drive(self, elapsed: int, duration: float) -> None:
        """Send the bodies on their way to the next frame."""
        if not self._driven.any():
            return
        solids, driven = self._population.solids, self._driven
        paths = self._paths = self._paths or self._gather_paths()
        positions, rotations = paths.positions[elapsed + 1], paths.rotations[elapsed + 1]
        # An animated body that has yet to appear must do so where its keys have taken it.
        self._absent = [row for row in self._absent if not solids[row].active]
        for row in self._absent:
            if driven[place := self._tracked[row]]:
                solids[row].configure(position=positions[place], rotation=rotations[place])
        indices = self._population.indices[list(self._tracked)]
        later = min(elapsed + 2, len(paths.positions) - 1)
        onward = paths.positions[later, driven], paths.rotations[later, driven]
        self._population.world.drive(indices[driven], positions[driven], rotations[driven], duration, onward)
        for row, laps in paths.laps.items():
            if laps[elapsed].any() and (row not in self._actors or self._actors[row].mode == Mode.CARRIED):
                solids[row].angular_velocity = np.array(solids[row].angular_velocity) + laps[elapsed] / duration

    def _gather_paths(self) -> Paths:
        places = {row: self._population.rows.locate(row) for row in self._tracked}
        animations = {row: bodies.animations[index] for row, (bodies, index) in places.items()}
        path = np.stack([each.track for each in animations.values()], axis=1)
        laps = {row: each.laps for row, each in animations.items() if each.laps is not None}
        return Paths(path[..., :3, 3], frames.to_quaternions(path[..., :3, :3]), laps)

    def _schedule(self, rows: list[int]) -> None:
        for row in rows:
            for elapsed in {self._actors[row].cues.release, *self._actors[row].cues.motions}:
                self._due[elapsed].append(row)

    def _act(self, rows: list[int], elapsed: int) -> None:
        for row in rows:
            self._actors[row].act(elapsed)
            self._dormant.pop(row, None)
            if self._actors[row].is_dormant:
                self._dormant[row] = None
            self.note_settings(row)
