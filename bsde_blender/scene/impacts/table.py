"""The impacts of a scene: those of the frames that have been simulated, and those that a bake has kept."""

import base64
import json
import uuid
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import Object, Scene

from .. import solids
from ..copies import hosts

if TYPE_CHECKING:
    from ..running.simulation import Simulation

# Saved files hold these records. The strength is an impulse in N s, and the rest is in Blender's units.
IMPACT = np.dtype(
    [
        ("frame", "<f8"),
        ("solids", "<i4", 2),  # places among the table's parties
        ("point", "<f4", 3),
        ("direction", "<f4", 3),
        ("speed", "<f4"),
        ("strength", "<f4"),
    ]
)
MOST_KEPT = 1_000_000  # in a bake; beyond it, the weakest go


class Party(NamedTuple):
    """A solid, in a way that outlasts a change of name."""

    key: int  # its object's uid, or in a file its ID; 0 if it has none
    name: str  # as it was
    suffix: str  # the number of a copy


class Table(NamedTuple):
    rows: np.ndarray  # in order of time
    parties: list[Party]

    def names(self, scene: Scene) -> list[str]:
        objects = {obj.session_uid: obj for obj in scene.objects}
        return [objects[key].name + suffix if key in objects else name for key, name, suffix in self.parties]


class Log:
    """Of one shot. It outlasts the frames that the cache drops."""

    def __init__(self, simulation: "Simulation") -> None:
        self.source, self.token = (simulation.shot, simulation.batches), uuid.uuid4().hex
        self.reached = 0
        self._chunks = [np.empty(0, IMPACT)]
        self._places: dict[Party, int] = {}

    def extend(self, simulation: "Simulation", last: int) -> None:
        conditions, known = simulation.shot.conditions, {}
        last, reached = min(last, conditions.length), simulation.reached
        uids = {name: uid for uid, name in simulation.names.items()} if last > self.reached else {}
        for elapsed in range(self.reached + 1, last + 1):
            simulation.simulate_to(elapsed)
            found = simulation.impacts(elapsed)
            rows = np.empty(len(found.frame), IMPACT)
            for side, names in enumerate((found.name_a, found.name_b)):
                for name in [name for name in dict.fromkeys(names) if name not in known]:
                    known[name] = self._places.setdefault(_party(name, uids), len(self._places))
                rows["solids"][:, side] = [known[name] for name in names]
            rows["frame"], rows["point"], rows["direction"] = found.frame, found.point, found.normal
            rows["speed"], rows["strength"] = found.speed, found.impulse * conditions.units.force
            self._chunks.append(rows)
            self.reached = elapsed
        if simulation.reached < reached:  # Going back for dropped frames has begun a new cache.
            simulation.simulate_to(reached)

    @property
    def table(self) -> Table:
        if len(self._chunks) > 1:
            self._chunks = [np.concatenate(self._chunks)]
        return Table(self._chunks[0], list(self._places))


_logs: "WeakKeyDictionary[Simulation, Log]" = WeakKeyDictionary()


def log_of(simulation: "Simulation") -> Log:
    log, source = _logs.get(simulation), (simulation.shot, simulation.batches)
    if log is None or log.source != source:
        log = _logs[simulation] = Log(simulation)
    log.source = source  # Comparing it with itself is free.
    log.extend(simulation, simulation.reached)
    return log


def so_far(scene: Scene, simulation: "Simulation | None") -> Table:
    live, baked = log_of(simulation).table if simulation else Table(np.empty(0, IMPACT), []), _baked(scene)
    if not len(baked.rows):
        return live
    baked.rows["solids"] += len(live.parties)
    rows = np.concatenate([live.rows, baked.rows])
    return Table(rows[rows["frame"].argsort(kind="stable")], live.parties + baked.parties)


def packed(scene: Scene, table: Table) -> str:
    rows, ids = table.rows, {obj.session_uid: _id(obj) for obj in scene.objects if obj.is_property_set("bsde")}
    if len(rows) > MOST_KEPT:
        rows = rows[np.sort(rows["strength"].argsort()[-MOST_KEPT:])]
    parties = [(ids.get(key, 0), name, suffix) for key, name, suffix in table.parties]
    return f"{base64.b64encode(rows.tobytes()).decode()} {json.dumps(parties)}" if len(rows) else ""


def _baked(scene: Scene) -> Table:
    """Those that the bake still shows: of a baked solid, and of none that is simulated again."""
    records, _, listed = scene.bsde_tools.baked_impacts.partition(" ")
    rows, parties = np.frombuffer(base64.b64decode(records), IMPACT), json.loads(listed or "[]")
    # Newest first, so that an original wins over a copy that has no ID of its own yet.
    newest = sorted(scene.objects if parties else (), key=lambda obj: -obj.session_uid)
    by_id = {_id(obj): obj for obj in newest if obj.is_property_set("bsde") and obj.bsde.id}
    objects = [by_id.get(key) for key, _, _ in parties]
    baked, moving = (
        np.array([bool(obj and (own(obj) or of_copies(obj))) for obj in objects], bool)[rows["solids"]].any(axis=1)
        for own, of_copies in ((solids.is_baked, hosts.is_baked), (solids.is_simulated, hosts.is_live))
    )
    uids = [obj.session_uid if obj else 0 for obj in objects]
    return Table(rows[baked & ~moving], [Party(uid, *party[1:]) for uid, party in zip(uids, parties, strict=True)])


def _party(name: str, uids: dict[str, int]) -> Party:
    owner, _, number = name.rpartition(" ")
    return Party(uids[name], name, "") if name in uids else Party(uids.get(owner, 0), name, f" {number}")


def _id(obj: Object) -> int:
    """Negative for a linked object, which keeps the ID that it has in its own file."""
    return int(obj.bsde.id) * (-1 if obj.library else 1)


def seconds(scene: Scene, table: Table) -> np.ndarray:
    """On the clock of the film, from its first frame."""
    return (table.rows["frame"] - scene.frame_start) * scene.render.fps_base / scene.render.fps
