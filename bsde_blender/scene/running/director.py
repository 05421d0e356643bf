"""Move the solids that follow the artist's animation, and hand them over to physics and back."""

from collections import defaultdict
from enum import Enum, auto
from typing import Any

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ..shot import Solid

AT_REST = {"velocity": (0, 0, 0), "angular_velocity": (0, 0, 0)}


class Mode(Enum):
    CARRIED = auto()  # on its animation, or at its own place if it has none
    FREE = auto()
    COASTING = auto()  # semistatic, at the velocity that it has
    FROZEN = auto()  # static, where physics left it


class Actor:
    """A solid with cues."""

    def __init__(self, body: "engine.Solid", solid: Solid) -> None:
        self.body, self.solid, self.cues = body, solid, solid.cues
        self.mode: Mode | None = None
        self.is_triggered = self.is_dormant = False
        self._was_released = False
        self._start_velocity = {name: solid.options[name] for name in AT_REST}
        self._can_coast = len(solid.track) == 1 and any(map(any, self._start_velocity.values()))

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
            pose, motion = self.solid.track[min(elapsed, len(self.solid.track) - 1)], self._carried_motion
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
        return engine.Motion.SEMISTATIC if len(self.solid.track) > 1 else engine.Motion.STATIC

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


class Director:
    def __init__(self, world: "engine.World", solids: dict["engine.Solid", Solid]) -> None:
        self._world = world
        tracked = [body for body, solid in solids.items() if len(solid.track) > 1]
        self._rows = {body: row for row, body in enumerate(tracked)}
        self._indices = np.array([body.index for body in tracked], np.int64)
        self._driven = np.ones(len(tracked), bool)
        self._absent = [body for body in tracked if body.created > 0]
        self._actors = {body: Actor(body, solid) for body, solid in solids.items() if solid.cues}
        self._listeners: dict[engine.Solid, list[Actor]] = defaultdict(list)  # by trigger
        self._dormant: dict[Actor, None] = {}
        bodies = {solid.uid: body for body, solid in solids.items()} if self._actors else {}
        for actor in self._actors.values():
            if actor.cues.trigger in bodies:
                self._listeners[bodies[actor.cues.trigger]].append(actor)
        for trigger in self._listeners:
            trigger.trigger = True
        self.follow(solids)

    def follow(self, solids: dict["engine.Solid", Solid]) -> None:
        """Take the tracks and cues of the frames to come from these."""
        self._laps = {body: laps for body in self._rows if (laps := solids[body].laps) is not None}
        if self._rows:
            path = np.stack([solids[body].track for body in self._rows], axis=1)
            self._positions, self._rotations = path[..., :3, 3], frames.to_quaternions(path[..., :3, :3])
        self._due: dict[int, list[Actor]] = defaultdict(list)  # by frame
        for body, actor in self._actors.items():
            actor.solid, actor.cues = solids[body], solids[body].cues
            for elapsed in sorted({actor.cues.release, *actor.cues.motions, 0}):
                self._due[elapsed].append(actor)

    def give_cues(self, elapsed: int) -> None:
        """Once the world has reached a frame, and while it still has that frame's events."""
        due = self._due.pop(elapsed, [])
        for event in self._world.events if self._listeners else ():
            for actor in self._listeners.pop(event.solid, ()):
                actor.is_triggered = True
                due.append(actor)
        for actor in [actor for actor in self._dormant if not actor.body.dormant]:
            actor.release()
            due.append(actor)
        for actor in due:
            actor.act(elapsed)
            self._dormant.pop(actor, None)
            if actor.is_dormant:
                self._dormant[actor] = None
            self.note_settings(actor.body)

    def note_settings(self, body: Any) -> None:
        """After keys have changed them."""
        if body in self._actors and body in self._rows:
            self._driven[self._rows[body]] = self._actors[body].is_driven

    def drive(self, elapsed: int, duration: float) -> None:
        """Send the solids on their way to the next frame."""
        if not self._driven.any():
            return
        positions, rotations, driven = self._positions[elapsed + 1], self._rotations[elapsed + 1], self._driven
        # An animated solid that has yet to appear must do so where its keys have taken it.
        self._absent = [body for body in self._absent if not body.active]
        for body in self._absent:
            if driven[row := self._rows[body]]:
                body.configure(position=positions[row], rotation=rotations[row])
        self._world.drive(self._indices[driven], positions[driven], rotations[driven], duration)
        for body, laps in self._laps.items():
            if laps[elapsed].any() and (body not in self._actors or self._actors[body].mode == Mode.CARRIED):
                body.angular_velocity = np.array(body.angular_velocity) + laps[elapsed] / duration
