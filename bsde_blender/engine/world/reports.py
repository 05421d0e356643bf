"""What a world reports as arrays: states, contacts, waypoints and impacts."""

from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ..geometry.mass import Floats
from ..kernel.layout import dtype_of
from ..kernel.memory import items
from ..records.solver import Hit, Waypoint
from ..records.state import Worker
from .edits import BodyReport, ContactReport, read_bodies, read_contacts
from .storage import Storage

Report = TypeVar("Report")

USUAL_CONTACTS = 16  # points for each solid; with more, they are read twice
SAME_IMPACT = 0.002  # s; a table that lands on four legs makes one sound


class States(NamedTuple):
    """One row for each solid asked for."""

    position: Floats  # (n, 3), of the origin
    rotation: Floats  # (n, 4), x, y, z, w
    velocity: Floats  # (n, 3), of the centre of mass
    angular_velocity: Floats  # (n, 3)
    awake: NDArray[np.bool_]  # (n,)


class Modes(NamedTuple):
    """One row for each solid asked for."""

    present: NDArray[np.bool_]  # it has appeared, and is neither hidden nor expired
    free: NDArray[np.bool_]  # physics moves it: it is dynamic and not dormant
    awake: NDArray[np.bool_]


class Contacts(NamedTuple):
    """One row for each point at which two solids touch or nearly do."""

    solid_a: NDArray[np.int64]  # index
    solid_b: NDArray[np.int64]
    point: Floats  # (n, 3)
    normal: Floats  # (n, 3), from A to B
    separation: Floats  # negative for an overlap
    force: Floats  # N along the normal, as the last step ended


class Waypoints(NamedTuple):
    """The states of solids just before and after their jolts, by solid and then by time."""

    solid: NDArray[np.int64]
    time: Floats
    position: Floats
    rotation: Floats
    velocity: Floats
    angular_velocity: Floats


class Impacts(NamedTuple):
    """In order of time."""

    time: Floats
    solid_a: NDArray[np.int64]
    solid_b: NDArray[np.int64]
    point: Floats
    normal: Floats  # from A to B
    speed: Floats  # at which the two closed
    impulse: Floats  # N s along the normal


def _columns(report: Any, rows: Any) -> Any:
    return report(*(np.ascontiguousarray(rows[name]) for name in report._fields))


def read_solids(report: type[Report], storage: Storage, indices: Any) -> Report:
    rows: Any = np.empty(len(indices), dtype_of(BodyReport))
    read_bodies(storage.state, indices, rows)
    return cast(Report, _columns(report, rows))


def contacts_of(storage: Storage, indices: Any, least_force: float) -> Contacts:
    wanted: Any = np.zeros(len(storage.bodies), bool)
    wanted[indices] = True
    rows: Any = np.empty(USUAL_CONTACTS * len(indices), dtype_of(ContactReport))
    while (count := read_contacts(storage.state, wanted, least_force, rows)) > len(rows):
        rows = np.empty(count, rows.dtype)
    return cast(Contacts, _columns(Contacts, rows[:count]))


def traces(storage: Storage, name: str, record: type) -> Any:
    """The waypoints or hits of all threads."""
    tables = items(storage.state["workers"], Worker)["solver"][name]
    rows = [items(tables[worker], record) for worker in np.flatnonzero(tables["count"])]
    return np.concatenate(rows) if rows else np.empty(0, dtype_of(record))


def _take(storage: Storage, name: str, record: type) -> Any:
    rows = traces(storage, name, record)
    items(storage.state["workers"], Worker)["solver"][name]["count"] = 0
    return rows


def take_waypoints(storage: Storage) -> Waypoints:
    rows = _take(storage, "waypoints", Waypoint)
    rows = rows[np.lexsort((*rows["velocity"].T, rows["time"], rows["solid"]))]
    rows = rows[(np.diff(rows["solid"], prepend=-1) != 0) | (np.diff(rows["time"], prepend=0) > 1e-9)]
    return cast(Waypoints, _columns(Waypoints, rows))


def take_impacts(storage: Storage) -> Impacts:
    rows = _take(storage, "hits", Hit)
    rows = rows[np.lexsort((*rows["point"].T, rows["time"], rows["solid_b"], rows["solid_a"]))]
    is_new = (np.diff(rows["solid_a"], prepend=-1) != 0) | (np.diff(rows["solid_b"], prepend=-1) != 0)
    starts = np.flatnonzero(is_new | (np.diff(rows["time"], prepend=0) > SAME_IMPACT))
    merged = rows[starts]
    merged["impulse"] = np.add.reduceat(rows["impulse"], starts)
    merged["point"] = np.add.reduceat(rows["point"] * rows["impulse"][:, None], starts) / merged["impulse"][:, None]
    merged = merged[np.argsort(merged["time"], kind="stable")]
    return cast(Impacts, _columns(Impacts, merged))
