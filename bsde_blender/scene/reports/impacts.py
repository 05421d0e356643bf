"""The impacts of a scene: those of the frames that have been simulated, and those that a bake has kept."""

import base64
import json
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from bpy.types import Scene

from ..data import hosts, solids
from ..data.directory import numbered, stored_id

if TYPE_CHECKING:
    from ..simulation import Simulation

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


def _recorded(simulation: "Simulation") -> Table:
    recording, conditions, directory = simulation.recording, simulation.shot.conditions, simulation.reading.directory
    found = recording.impacts[: recording.impacts["time"].searchsorted(conditions.length, "right")]
    is_party = np.bincount(found["rows"].ravel(), minlength=1) > 0
    rows = np.empty(len(found), IMPACT)
    rows["frame"], rows["solids"] = found["time"] + conditions.first_frame, (is_party.cumsum() - 1)[found["rows"]]
    rows["point"], rows["direction"], rows["speed"] = found["point"], found["normal"], found["speed"]
    rows["strength"] = found["impulse"] * conditions.units.force
    ids = map(recording.rows.id_of, np.flatnonzero(is_party).tolist())
    return Table(rows, [Party(directory.uids[x.owner], directory.name_of(x), numbered("", x.part)) for x in ids])


def so_far(scene: Scene, simulation: "Simulation | None") -> Table:
    live, baked = _recorded(simulation) if simulation else Table(np.empty(0, IMPACT), []), _baked(scene)
    if not len(baked.rows):
        return live
    baked.rows["solids"] += len(live.parties)
    rows = np.concatenate([live.rows, baked.rows])
    return Table(rows[rows["frame"].argsort(kind="stable")], live.parties + baked.parties)


def store(scene: Scene, simulation: "Simulation") -> None:
    """Keep the impacts in the file, because nothing is simulated once it is baked."""
    table = so_far(scene, simulation)
    rows, ids = table.rows, {obj.session_uid: stored_id(obj) for obj in scene.objects if obj.is_property_set("bsde")}
    if len(rows) > MOST_KEPT:
        rows = rows[np.sort(rows["strength"].argsort()[-MOST_KEPT:])]
    parties = [(ids.get(key, 0), name, suffix) for key, name, suffix in table.parties]
    scene.bsde_tools.baked_impacts = (
        f"{base64.b64encode(rows.tobytes()).decode()} {json.dumps(parties)}" if len(rows) else ""
    )


def _baked(scene: Scene) -> Table:
    """Those that the bake still shows: of a baked solid, and of none that is simulated again."""
    records, _, listed = scene.bsde_tools.baked_impacts.partition(" ")
    rows, parties = np.frombuffer(base64.b64decode(records), IMPACT), json.loads(listed or "[]")
    # Newest first, so that an original wins over a copy that has no ID of its own yet.
    newest = sorted(scene.objects if parties else (), key=lambda obj: -obj.session_uid)
    by_id = {stored_id(obj): obj for obj in newest if obj.is_property_set("bsde") and obj.bsde.id}
    objects = [by_id.get(key) for key, _, _ in parties]
    baked, moving = (
        np.array([bool(obj and (own(obj) or of_copies(obj))) for obj in objects], bool)[rows["solids"]].any(axis=1)
        for own, of_copies in ((solids.is_baked, hosts.is_baked), (solids.is_live, hosts.is_live))
    )
    uids = [obj.session_uid if obj else 0 for obj in objects]
    return Table(rows[baked & ~moving], [Party(uid, *party[1:]) for uid, party in zip(uids, parties, strict=True)])


def seconds(scene: Scene, table: Table) -> np.ndarray:
    """On the clock of the film, from its first frame."""
    return (table.rows["frame"] - scene.frame_start) * scene.render.fps_base / scene.render.fps
