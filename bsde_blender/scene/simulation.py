"""One scene's reading, and the cache of the shot that was read."""

from bpy.types import Object, Scene

from ..shot.bodies import Bodies
from ..shot.steps import Steps
from ..shot.values import Shot
from ..simulation.cache import Cache
from ..simulation.frame import Fault
from ..simulation.recording import Recording
from .data import behaviours
from .data.cast import Cast
from .data.problem import Problem
from .read import conditions
from .read.reader import Reading, SceneReader


def read(
    scene: Scene, cast: Cast, objects: list[Object], reader: SceneReader, cache: Cache | None
) -> Steps["Simulation"]:
    """The cache of the shot before an edit keeps all that still holds."""
    reading = yield from reader.read(scene, cast, objects)
    if cache:
        cache.follow(reading.shot)
    return Simulation(reading, cache or Cache(reading.shot), reader.signature)


MOST_NAMED = 2  # besides the first
TROUBLES = {
    "STRAINED": ("may sink or stretch", "it needs finer steps; lower Min Step under Advanced"),
    "CRUSHED": ("is crushed", "colliders or joints leave it no room; move or key them further apart"),
    "TORN": ("pulls a joint open", "its joints cannot all hold; line up their origins and axes, or tick Breakable"),
}


class Simulation:
    """Objects go by their uids here, and by their rows in the recording."""

    def __init__(self, reading: Reading, cache: Cache, signature: str) -> None:
        self.reading, self.cache, self._signature = reading, cache, signature
        self.bodies = reading.bodies
        self.copies = {uid: each for uid, each in self.bodies.items() if each.are_copies}
        objects = [(row, uid, each) for row, (uid, each) in enumerate(self.bodies.items()) if not each.are_copies]
        self._simulated = {uid: row for row, uid, each in objects if each.settings[0].simulated}
        self._moving_copies = sum(int(each.moves.sum()) for each in self.copies.values())
        self._rows: tuple[bytes, dict[int, int]] = bytes(len(objects)), self._simulated  # with what is left out
        self._behaviours = dict(behaviours.registered)
        self._scripted = {
            uid: {name: each.settings[0].options[name] for name in behaviours.OPTIONS}
            for _, uid, each in objects
            if "data" in each.settings[0].options
        }

    def is_current(self, scene: Scene, cast: Cast) -> bool:
        """Compare the inputs whose edits Blender does not report."""
        for uid, options in self._scripted.items():
            if uid not in cast.objects or behaviours.options_of(cast.objects[uid]) != options:
                return False
        return self._behaviours == behaviours.registered and conditions.signature(scene) == self._signature

    @property
    def rows(self) -> dict[int, int]:
        """Of the objects that are simulated. Which ones the engine refuses is known once the cache is ready."""
        left_out = self.recording.left_out[: len(self._rows[0])].tobytes()
        if left_out != self._rows[0]:
            self._rows = left_out, {uid: row for uid, row in self._simulated.items() if not left_out[row]}
        return self._rows[1]

    @property
    def moving(self) -> int:
        return len(self.rows) + self._moving_copies

    @property
    def shot(self) -> Shot:
        return self.reading.shot

    @property
    def recording(self) -> Recording:
        return self.cache.recording

    @property
    def reached(self) -> int:
        return self.recording.reached

    @property
    def cached_frames(self) -> tuple[int, int]:
        first, history = self.shot.conditions.first_frame, self.recording.history
        return first + history.first, min(first + history.last, self.shot.conditions.last_frame)

    @property
    def troubles(self) -> list[Problem]:
        """Where the result is not as exact as usual: one for each reason, under the name of the first solid."""
        found, directory = [], self.reading.directory
        troubles = dict(self.recording.troubles)
        stuck = {owner for kind, owners in troubles.items() if kind != "STRAINED" for owner in owners}
        if stuck.intersection(troubles.get("STRAINED", ())):  # finer steps would not help there
            del troubles["STRAINED"]
        for kind, (first, *others) in troubles.items():
            names = ", ".join(repr(directory.names[owner]) for owner in others[:MOST_NAMED])
            more = f" and {len(others) - MOST_NAMED:,} more" * (len(others) > MOST_NAMED)
            verdict, cause = TROUBLES[kind]
            found.append(self._problem(Fault(first, cause, f"{verdict}, like {names}{more}" if others else verdict)))
        return found

    @property
    def failure(self) -> Problem | None:
        """Why the whole world has stopped."""
        return self.recording.failure and self._problem(self.recording.failure)

    @property
    def problems(self) -> list[Problem]:
        return [*self.reading.problems, *map(self._problem, self.cache.faults)]

    def rows_of(self, bodies: Bodies) -> slice:
        rows = self.recording.rows.of_owner[bodies.owner]
        return slice(rows.start, rows.stop)

    def time_of(self, frame: float) -> float:
        """Frames since the first. Before that and after the last the solids hold still, as baked keys do."""
        first, last = self.shot.conditions.first_frame, self.shot.conditions.last_frame
        return max(frame - first, 0) if frame < last + 1 else last - first

    def vanished(self, frame: float) -> frozenset[int]:
        """The objects that their behaviours have taken away."""
        rows, uids = self.recording.rows, self.reading.directory.uids
        gone = self.recording.vanished(self.time_of(frame)).tolist()
        return frozenset(uids[rows.sets[row].owner] for row in gone if row < rows.objects)

    def _problem(self, fault: Fault) -> Problem:
        directory = self.reading.directory
        uid, name = (directory.uids[fault.owner], directory.names[fault.owner]) if fault.owner else (0, "BSDE World")
        return Problem(uid, name, fault.cause, fault.verdict)
