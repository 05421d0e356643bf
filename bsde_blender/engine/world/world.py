"""A world of solids, stepped through time."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks
from ..bonds.materials import MORTAR, Material
from ..forces.blast import blast
from ..forces.outer import wake_in_fields
from ..geometry.records import NONE
from ..geometry.shapes import Shape
from ..joints.types import GEARED, JointType
from ..kernel.crew import team_of, threads_for
from ..kernel.layout import I32, dtype_of
from ..kernel.memory import items
from ..kernel.team import MAX_THREADS
from ..records.state import Motion, Stage, Trouble
from ..solver.step import step
from ..tolerances import REFERENCE_GRAVITY
from .adding import add_alike
from .driving import Pose, drive_bodies
from .edits import detach_joint, disable, wake_all, wake_joint
from .errors import CallbackError, CrowdingError, Interrupted
from .events import Touches, TouchEvent
from .field import Field, write_fields
from .gearing import find_axles
from .glue import Faces, Glue
from .joint import Joint
from .queries import ALL_LAYERS, Hits, Overlaps, Queries
from .reports import Contacts, Impacts, Modes, States, Waypoints, contacts_of, read_solids, take_impacts, take_waypoints
from .snapshots import Snapshots
from .solid import Solid
from .storage import Storage
from .timetable import is_due

SHORTEST_STEP, LONGEST_STEP = 1e-7, 1e6  # s
MAX_STEPS = 1_000_000  # in one call
MOST_RIVALS = 16  # joints of a solid that a new one is compared with, so that a hub stays quick to build


class World:
    """The same calls give the same result, bit for bit, on any number of threads. Use it from one thread at a time."""

    def __init__(
        self,
        gravity: ArrayLike = (0.0, 0.0, -9.81),
        max_step: float = 1 / 60,
        min_step: float = 1e-4,
        max_frame: float = 0.5,
        threads: int = 0,
        sleep: bool = True,
        unit: float = 1.0,
    ) -> None:
        self._storage = Storage()
        self._solids: dict[int, Solid] = {}
        self._joints: dict[int, Joint] = {}
        self._touches, self._queries = Touches(), Queries(self._storage, self._solids)
        self._snapshots: Snapshots | None = None
        self._collisions: deque[TouchEvent] = deque()  # that wait for their callback
        self._stepping = threading.Lock()
        state = self._storage.state
        state["reference_gravity"] = REFERENCE_GRAVITY / checks.extent("unit", unit)
        self._has_broken, self._has_broken_joints = state["has_broken"], state["has_broken_joints"]
        self._event_count, self._is_interrupted = state["events"]["count"], state["is_interrupted"]
        self._carried = 0.0
        self.real_time = 0.0  # s asked for
        self.events: list[TouchEvent] = []  # of all triggers, in order of time, until cleared
        self.stopped: list[Solid] = []  # hidden by the engine, because their motion stopped being finite
        self.gravity: Any = gravity
        self.max_step, self.min_step, self.max_frame = max_step, min_step, max_frame
        self.threads, self.sleep = threads, sleep
        self.fields: Sequence[Field] = ()
        self.tracing = False  # note waypoints and impacts

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("max_step", "min_step", "max_frame"):
            value = checks.number(name, value, SHORTEST_STEP, LONGEST_STEP)
            if name == "min_step":
                self._storage.state[name] = value
        elif name == "threads":  # 0 for as many as the work can feed
            value = min(int(checks.number(name, value, 0)), MAX_THREADS)
        elif name in ("gravity", "sleep"):
            value = checks.vector(name, value) if name == "gravity" else bool(value)
            if value != getattr(self, name, None):
                self._storage.state[name] = value
                wake_all(self._storage.state)
        elif name == "tracing":
            self._storage.state[name] = value = bool(value)
        elif name == "fields":
            value = self._set_fields(value)
        super().__setattr__(name, value)

    def _set_fields(self, given: Any) -> tuple[Field, ...]:
        if not isinstance(given, Sequence) or not all(isinstance(field, Field) for field in given):
            raise ValueError(f"fields must be a list of Field, not {given!r}")
        if tuple(given) != getattr(self, "fields", ()):
            write_fields(self._storage, given)
            wake_in_fields(self._storage.state)
        return tuple(given)

    def explode(self, center: ArrayLike, speed: float, radius: float) -> None:
        """Throw dynamic solids outwards: at `speed` from the centre, and less towards the radius."""
        speed, radius = checks.number("speed", speed, -1e8, 1e8), checks.extent("radius", radius)
        blast(self._storage.state, *checks.vector("center", center), speed, radius)

    def take_waypoints(self) -> Waypoints:
        """All since the last call, while `tracing`."""
        return take_waypoints(self._storage)

    def take_impacts(self) -> Impacts:
        """All since the last call, while `tracing`."""
        return take_impacts(self._storage)

    @property
    def solids(self) -> list[Solid]:
        """In order of their index."""
        return [self._solids[index] for index in sorted(self._solids)]

    def solids_at(self, indices: ArrayLike) -> list[Solid]:
        return list(map(self._solids.__getitem__, self._indices(indices).tolist()))

    def add(self, shapes: Shape | Sequence[Shape], *, name: str = "", **settings: Any) -> Solid:
        """Add a solid made of one or more shapes. The settings are attributes of `Solid`; None means the default."""
        usual = Solid.DEFAULTS.get
        given = {key: value for key, value in settings.items() if value is not None and value is not usual(key)}
        solid = Solid(self._storage, name, {**given, "shapes": shapes})
        self._solids[solid.index] = solid
        return solid

    def add_many(
        self,
        shapes: Shape | Sequence[Shape],
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
        **settings: Any,
    ) -> list[Solid]:
        """The same as `add` for each row, with the same shapes and settings for all."""
        given = rotations, velocities, angular_velocities
        return add_alike(self, shapes, positions, given, names, settings)

    def cast_ray(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        layers: int = ALL_LAYERS,
        ignore: ArrayLike = NONE,
    ) -> Hits:
        """The first solid on each ray. Every argument but `layers` has a row for each ray, or one value for all."""
        return self._queries.rays(origins, directions, max_distance, layers, ignore)

    def cast_shape(
        self,
        shape: Shape,
        positions: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        rotations: ArrayLike | None = None,
        layers: int = ALL_LAYERS,
        ignore: ArrayLike = NONE,
    ) -> Hits:
        """The first solid that a convex shape touches as it moves straight on from each position."""
        return self._queries.sweeps(shape, (positions, rotations), (directions, max_distance), layers, ignore)

    def overlap(
        self,
        shape: Shape,
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        *,
        layers: int = ALL_LAYERS,
        ignore: ArrayLike = NONE,
    ) -> Overlaps:
        """The solids that a convex shape touches or overlaps at each position."""
        return self._queries.overlaps(shape, (positions, rotations), layers, ignore)

    def snapshot(self) -> bytes:
        """All that decides how the world goes on, but for callbacks and `data`."""
        with self._alone():
            self._snapshots = self._snapshots or Snapshots()
            return self._snapshots.take(self)

    def restore(self, snapshot: bytes) -> None:
        """Become what a world was when the snapshot was taken. Stepping then gives the same bits as it did."""
        with self._alone():
            self._snapshots = self._snapshots or Snapshots()
            self._snapshots.restore(self, snapshot)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._stepping.acquire(blocking=False):
            raise RuntimeError("the world is already in the middle of a step")
        try:
            yield
        finally:
            self._stepping.release()

    @property
    def troubles(self) -> dict[Trouble, list[Solid]]:
        """The solids whose errors could not be kept within bounds at some time, by the reason for that."""
        bits = self._storage.bodies["troubles"]
        found = {kind: np.flatnonzero(bits >> kind & 1).tolist() for kind in Trouble} if bits.any() else {}
        named = {kind: [self._solids[index] for index in own if index in self._solids] for kind, own in found.items()}
        return {kind: own for kind, own in named.items() if own}

    @property
    def strained(self) -> list[Solid]:
        """Those that have needed finer substeps than `min_step` allows, and may have sunk or stretched."""
        return self.troubles.get(Trouble.STRAINED, [])

    @property
    def timings(self) -> dict[str, float]:
        """The seconds of computing that each stage has taken so far."""
        times = self._storage.state["stage_times"].tolist()
        return {stage.name.lower(): times[stage] / 1e9 for stage in Stage}

    @property
    def joints(self) -> list[Joint]:
        return [self._joints[index] for index in sorted(self._joints)]

    def joints_of(self, solid: Solid) -> list[Joint]:
        return [self._joints[index] for index in self._joint_indices(solid) if index in self._joints]

    def _joint_indices(self, solid: Solid) -> list[int]:
        """With those of its bonds that have yielded."""
        return [listed >> 1 for listed in items(solid._body["joints"], I32).tolist()]

    def add_joint(self, type: JointType | str, solid_a: Solid, solid_b: Solid | None = None, **settings: Any) -> Joint:
        """Join two solids, or one to the world. The settings are attributes of `Joint`; None means the default."""
        label = f"joint {settings['name']!r}" if settings.get("name") else "joint"
        for name, solid in (("solid_a", solid_a), ("solid_b", solid_b or solid_a)):
            if not self._has(solid, self._solids):
                raise ValueError(f"{label}: {name} must be a solid of this world, not {solid!r}")
        if solid_a is solid_b:
            raise ValueError(f"{label}: solid_a and solid_b must differ, but both are {solid_a}")
        given = {key: value for key, value in settings.items() if value is not None}
        kind = checks.member_of(JointType)("type", type)
        try:
            axles = find_axles(kind, solid_a, solid_b, self.joints_of) if kind in GEARED else None
        except ValueError as error:
            raise ValueError(f"{label}: {error}" if "name" in given else str(error)) from None
        joint = Joint(self._storage, kind, (solid_a, solid_b), given, axles)
        self._joints[joint.index] = joint
        fewest = min(filter(None, (solid_a, solid_b)), key=lambda solid: int(solid._body["joints"]["count"]))
        for other in self.joints_of(fewest)[-MOST_RIVALS:-1]:
            if not joint._line_up_with(other):
                other._line_up_with(joint)
        return joint

    def add_glue(
        self,
        solids: Sequence[Solid],
        strength: float = MORTAR.strength,
        gap: float | None = None,
        *,
        material: Material = MORTAR,
        faces: Faces | None = None,
        footing: str = "ANY",
    ) -> Glue:
        """Bond the solids wherever they are within `gap` of each other; by default, 5% of the smaller one's size.

        With `faces`, dynamic solids are bonded to each other there and nowhere else.
        """
        for solid in solids:
            if not self._has(solid, self._solids):
                raise ValueError(f"glue: solids must be of this world, not {solid!r}")
            if solid.index in self._storage.unready:
                solid._write_colliders(lazily=False)
        return Glue(self._storage, solids, strength, gap, material, faces, footing)

    def deform(self, solid: Solid, vertices: ArrayLike, duration: float) -> None:
        """Move the vertices of a solid's `DeformingMesh` to these places in its frame, in `duration` seconds."""
        if not self._has(solid, self._solids):
            raise ValueError(f"{solid} is not in this world")
        solid._deform(vertices, checks.number("duration", duration, SHORTEST_STEP))

    def has(self, item: Solid | Joint) -> bool:
        return self._has(item, self._solids) or self._has(item, self._joints)

    @staticmethod
    def _has(item: Any, among: dict[int, Any]) -> bool:
        return isinstance(item, Solid | Joint) and among.get(item.index) is item

    def remove(self, item: Solid | Joint) -> None:
        """A solid takes its joints with it."""
        if isinstance(item, Joint) and self._has(item, self._joints):
            self._unmesh(item)
            self._joints.pop(item.index)._remove()
        elif isinstance(item, Solid) and self._has(item, self._solids):
            for joint in self.joints_of(item):
                self.remove(joint)
            for index in self._joint_indices(item):
                detach_joint(self._storage.state, index)
            disable(self._storage.state, item.index)
            self._collect_events()
            self._solids.pop(item.index)._remove()
        else:
            raise ValueError(f"{item} is not in this world")
        if self._snapshots:
            self._snapshots.removed[item._serial] = item

    @property
    def world_time(self) -> float:
        """The seconds simulated."""
        return self._storage.time

    def step(self, dt: float, after_each: Callable[[], None] | None = None) -> None:
        """Simulate min(dt, max_frame) seconds, in equal steps of at most max_step. Less than min_step is saved up.

        If a callback raises, so does this, with the steps before it done and the rest of dt left out.
        """
        dt = checks.number("dt", dt, 0.0)
        time = min(dt, self.max_frame) + self._carried
        steps = math.ceil(time / self.max_step * (1 - 1e-6))  # 1/60 in float32 is still one step
        if steps > MAX_STEPS:
            raise ValueError(f"dt of {time:g} s is more than {MAX_STEPS} times max_step")
        with self._alone():
            self.real_time += dt
            self._carried = time if time < self.min_step * (1 - 1e-6) else 0.0
            if not self._carried:
                for _ in range(steps):
                    self._step_once(time / steps)
                    if after_each:
                        after_each()

    def step_until_rest(self, min_time: float = 0.0, max_time: float = 30.0) -> bool:
        """Step for at least `min_time` seconds, until every dynamic solid sleeps. False if `max_time` comes first."""
        least = checks.number("min_time", min_time, 0.0)
        began, most = self.world_time, checks.number("max_time", max_time, least)
        while (left := began + most - self.world_time) >= self.min_step:
            self.step(min(self.max_step, left))
            present, free, awake = self.modes(np.array(list(self._solids), np.int64))
            if self.world_time - began >= least - 0.5 * self.min_step and not (present & free & awake).any():
                return True
        return False

    def _step_once(self, duration: float) -> None:
        storage = self._storage
        if storage.scripted:
            self._call_each("think", duration)
            self._call_each("physics", duration)
        for index in list(storage.unready):
            self._solids[index]._write_colliders(lazily=False)
        for index, arrival in list(storage.deforming.items()):
            if arrival < storage.time + 0.5 * duration:
                self._solids[index]._deform(self._solids[index].shapes[0].vertices, duration)  # type: ignore[attr-defined]
        storage.changes += 1
        with team_of(threads_for(storage.awake_bodies, self.threads)) as team:
            is_done = step(storage.state, team, duration)
        if self._is_interrupted:
            raise Interrupted
        if not is_done:
            solid, limit = self._solids.get(int(storage.state["crowded_body"])), int(storage.state["max_pairs"])
            raise CrowdingError(solid, f"too many solids lie inside each other around {solid}: over {limit:,} pairs")
        if self._has_broken:
            self._stop_broken()
        if self._has_broken_joints:
            self._part_broken_joints()
        if self._event_count:
            self._collect_events()
        # Each solid appears and expires between the two steps nearest to its time.
        due = [
            (self._solids.get(index), number) for index, number in storage.timetable.take(storage.time + duration / 2)
        ]
        for solid in sorted((own for own, number in due if own and own.id == number), key=lambda own: own._rank):
            solid._apply({"active": is_due(solid._settings, storage.time + duration / 2)})
        while self._collisions:
            event = self._collisions.popleft()
            self._call(event.solid, "collide", event)
        if storage.scripted:
            self._call_each("update", duration)

    def _call_each(self, name: str, duration: float) -> None:
        for solid in [self._solids[index] for index in self._storage.scripted]:
            if solid._storage and solid.visible and (name != "physics" or solid.physical):
                self._call(solid, name, duration)

    def _call(self, solid: Solid, name: str, argument: Any) -> None:
        if solid._storage and solid.thinks and (callback := getattr(solid, name)):
            try:
                callback(solid, argument)
            except Exception as error:
                raise CallbackError(solid, f"{solid}: its {name} callback raised {error!r}") from error

    def _collect_events(self) -> None:
        for event in self._touches.collect(self._storage, self._solids):
            if event.solid.trigger:
                self.events.append(event)
            if event.solid.collide:
                self._collisions.append(event)

    def _stop_broken(self) -> None:
        self._has_broken[...] = False
        for index in np.flatnonzero(self._storage.bodies["broken"]).tolist():
            self._storage.bodies[index]["broken"] = False
            self._solids[index].hidden = True
            self.stopped.append(self._solids[index])

    def _part_broken_joints(self) -> None:
        """Let their solids collide again."""
        self._has_broken_joints[...] = False
        for index in np.flatnonzero(self._storage.joints["broken"] & ~self._storage.joints["reported"]).tolist():
            self._storage.joints[index]["reported"], self._joints[index].break_time = True, self.world_time
            wake_joint(self._storage.state, index)
            self._unmesh(self._joints[index])

    def _unmesh(self, axle: Joint) -> None:
        """A gear that has lost its axle drives nothing."""
        ends = (axle.solid_a, axle.solid_b) if axle.type in (JointType.HINGE, JointType.SLIDER) else ()
        for solid, carrier in zip(ends, ends[::-1], strict=True):
            for gear in [x for x in self.joints_of(solid) if x.type in GEARED and not x.broken] if solid else ():
                own = gear._record["coupling"]["gauges"][int(gear.solid_b is solid)]["carrier"]["body"]
                if own == (carrier.index if carrier else NONE):
                    gear.broken, gear.break_time = True, self.world_time

    def _indices(self, indices: ArrayLike | None) -> NDArray[np.int64]:
        if indices is None:
            return np.sort(np.fromiter(self._solids, np.int64, len(self._solids)))
        result = np.array(indices, dtype=np.int64).reshape(-1)
        is_solid = self._storage.bodies["is_solid"]
        if len(result) and not (0 <= result.min() and result.max() < len(is_solid) and is_solid[result].all()):
            raise ValueError(f"indices: there is no solid {min(set(result.tolist()) - self._solids.keys())}")
        return result

    def states(self, indices: ArrayLike | None = None) -> States:
        """The state of the solids with these indices, or of all in `solids`, as fresh arrays."""
        return read_solids(States, self._storage, self._indices(indices))

    def modes(self, indices: ArrayLike | None = None) -> Modes:
        return read_solids(Modes, self._storage, self._indices(indices))

    def contacts(self, indices: ArrayLike | None = None, least_force: float = -math.inf) -> Contacts:
        """Those whose solid A, which is dynamic, is among these, and that press at least so hard."""
        return contacts_of(self._storage, self._indices(indices), float(least_force))

    def drive(
        self,
        indices: ArrayLike,
        positions: ArrayLike,
        rotations: ArrayLike,
        duration: float,
        onward: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> None:
        """Bring semistatic solids to these poses in `duration` seconds. Dynamic ones are pulled by their `follow`.

        `onward` is the positions and rotations of the next call, if they are known. Speeds then change more smoothly.
        """
        driven: Any = self._indices(indices)
        duration = checks.number("duration", duration, SHORTEST_STEP)
        poses = _poses(len(driven), positions, rotations)
        later = poses[:0] if onward is None else _poses(len(driven), *onward)
        for index in driven[self._storage.bodies["motion"][driven] == Motion.STATIC].tolist():
            if self._solids[index].motion == Motion.STATIC:
                raise ValueError(f"{self._solids[index]} is static, so it cannot be driven")
        drive_bodies(self._storage.state, driven, poses, later, duration)


def _poses(count: int, positions: ArrayLike, rotations: ArrayLike) -> Any:
    places, turns = checks.rows("positions", positions, 3), checks.rows("rotations", rotations, 4)
    if not len(places) == len(turns) == count:
        raise ValueError("positions and rotations must have one row for each index")
    if (np.abs(turns).sum(axis=1) < 1 / checks.LARGEST).any():
        raise ValueError("rotations must not be zero")
    return np.hstack([places, turns]).reshape(-1).view(dtype_of(Pose))
