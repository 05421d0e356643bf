"""Everything that the overlays show of a shot, as lines in the world by their role. Nothing here draws."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..scene.placement import matrices_at
from ..scene.shot import Solid
from ..scene.simulation import Simulation
from . import outlines
from .joints import JointLines
from .moments import Marks, Moment, Moments
from .outlines import joined

MOST_LINES = 600_000  # of moving shapes; beyond it, those with the most lines are drawn as their boxes
PATH_SECONDS = 4.0
PATH_SAMPLES = 4  # on each frame
CROSS = joined([np.array([[-axis, axis]]) for axis in np.eye(3)])
Lines = dict[str, np.ndarray]


class Group(NamedTuple):
    """Solids with the same shapes."""

    lines: np.ndarray
    rows: np.ndarray


class Sketch:
    """Of one shot, once its concave meshes are cut. It takes the simulation anew, so as not to keep that alive."""

    def __init__(self, simulation: Simulation) -> None:
        bodies, self.shot, self.moments = simulation.cache.run.bodies, simulation.shot, Moments()
        self._solids = solids = [solid for solid in self.shot.solids if solid.uid in bodies]
        self._rows = {solid.uid: row for row, solid in enumerate(solids)}
        self._simulated = np.array([self._rows[solid.uid] for solid in simulation.simulated], np.int64)
        self._indices = np.array([bodies[solid.uid].index for solid in solids], np.int64)
        self._starts = np.array([solid.track[0] for solid in solids]).reshape(-1, 4, 4)
        self._animated = [row for row, solid in enumerate(solids) if len(solid.track) > 1 and not solid.simulated]
        self._dynamic = np.array([solid.motion == "DYNAMIC" for solid in solids], bool)
        self._reaches = np.array([solid.reach for solid in solids])
        spans = [(solid.options.get("created", 0.0), solid.options.get("lifetime", np.inf)) for solid in solids]
        self._spans = np.cumsum(np.reshape(spans, (-1, 2)), axis=1)
        self._centers = np.array([bodies[solid.uid].mass_offset for solid in solids]).reshape(-1, 3)

    @cached_property
    def scenery(self) -> np.ndarray:
        """The shapes that never change."""
        groups = self._grouped([row for row, solid in enumerate(self._solids) if _is_scenery(solid)])
        return joined([outlines.placed(group.lines, self._starts[group.rows]) for group in groups])

    def shapes(self, simulation: Simulation, elapsed: float, moment: Moment | None, awake_too: bool) -> Lines:
        """With a `moment`, the sleeping solids are told apart."""
        poses, present, found = self._poses(simulation, elapsed), self._present(simulation, elapsed), defaultdict(list)
        asleep = self._dynamic & (moment.asleep[self._indices] if moment else False)
        roles = {"asleep": asleep, "dynamic": self._dynamic & ~asleep, "animated": ~self._dynamic}
        for role, chosen in roles.items() if awake_too else [("asleep", asleep)]:
            wanted = chosen & present
            for lines, rows in self._moving:
                if len(rows := rows[wanted[rows]]):
                    found[role].append(outlines.placed(lines, poses[rows]))
        for row, solid in enumerate(self._solids) if awake_too else ():
            if solid.deformation and present[row]:
                lines = solid.deformation.vertices(int(elapsed))[outlines.edges_of(solid.deformation.triangles)]
                found["animated"].append(outlines.placed(lines, poses[row]))
        return {role: joined(groups) for role, groups in found.items()}

    def centers(self, simulation: Simulation, elapsed: float) -> Lines:
        rows = np.flatnonzero(self._dynamic & self._present(simulation, elapsed))
        poses = self._poses(simulation, elapsed)[rows]
        poses[:, :3, 3] += frames.transform(poses[:, :3, :3], self._centers[rows])
        poses[:, :3, :3] *= self._reaches[rows, None, None] / 6
        return {"center": outlines.placed(CROSS, poses)}

    def joints(self, simulation: Simulation, elapsed: float) -> Lines:
        movements = self._poses(simulation, elapsed) @ frames.rigid_inverse(self._starts)
        frame, happenings = self.shot.conditions.first_frame + elapsed, simulation.cache.run.happenings
        gone = {each.uids[0] for each in happenings if each.kind == "BREAK" and each.frame <= frame}
        gone |= {self._solids[row].uid for row in np.flatnonzero(~self._present(simulation, elapsed))}
        return self._joints.at(np.concatenate([movements, [np.eye(4)]]), elapsed, gone)

    def contacts(self, moment: Moment) -> Lines:
        """A mark at each point, and a line along its normal that grows with the force."""
        marks = moment.contacts
        if not len(marks.point):
            return {}
        reaches = np.full(len(moment.asleep), np.median(self._reaches[self._dynamic] if self._dynamic.any() else 1))
        reaches[self._indices] = self._reaches
        sizes = reaches[moment.contact_solids].min(axis=1)[:, None]
        share = (marks.value / (marks.value + np.median(marks.value)))[:, None]
        half = marks.normal * sizes * share / 2
        return {"contact": joined([_diamonds(marks, sizes / 16), np.stack([marks.point - half, marks.point + half], 1)])}

    def bonds(self, moment: Moment) -> Lines:
        marks = moment.bonds
        lines = _diamonds(marks, np.sqrt(np.abs(marks.value))[:, None] / 4).reshape(-1, 4, 2, 3)
        return {"bond": lines[marks.value > 0].reshape(-1, 2, 3), "broken": lines[marks.value < 0].reshape(-1, 2, 3)}

    def path_end(self) -> int:
        conditions = self.shot.conditions
        return int(min(conditions.frame_of(PATH_SECONDS), conditions.last_frame) - conditions.first_frame)

    def path(self, simulation: Simulation, uid: int) -> Lines:
        """Where the centre of mass goes, as far as that is simulated, and then where it would fly if nothing hit it."""
        cache, conditions, row = simulation.cache, self.shot.conditions, simulation.rows[uid]
        if cache.history.first:
            return {}
        solid, end = simulation.solids[uid], self.path_end()
        known = min(simulation.reached, end)
        poses = cache.path(row, np.arange(known * PATH_SAMPLES + 1) / PATH_SAMPLES)
        points = poses[:, :3, 3] + poses[:, :3, :3] @ self._centers[self._rows[uid]]
        times = np.arange(end - known + 1)[:, None] * conditions.duration(known)
        gravity = np.multiply(conditions.gravity[0], solid.motion == "DYNAMIC" and not solid.options["nogravity"])
        flight = points[-1] + times * cache.velocities(known, row)[0] + times**2 / 2 * gravity
        return {"path": joined([outlines.path(points)]), "guess": joined([outlines.path(flight)[::2]])}

    @cached_property
    def _joints(self) -> JointLines:
        return JointLines(self.shot.joints, {solid.uid: solid for solid in self._solids}, self._rows)

    @cached_property
    def _moving(self) -> list[Group]:
        solids = enumerate(self._solids)
        groups = self._grouped([row for row, solid in solids if not (_is_scenery(solid) or solid.deformation)])
        groups.sort(key=lambda group: len(group.lines))
        totals = np.cumsum([len(group.lines) * len(group.rows) for group in groups])
        return [
            group if total <= MOST_LINES else Group(outlines.box_around(group.lines), group.rows)
            for group, total in zip(groups, totals, strict=True)
        ]

    def _grouped(self, rows: list[int]) -> list[Group]:
        alike = defaultdict(list)
        for row in rows:
            solid = self._solids[row]
            alike[solid.fit.shapes, solid.motion == "DYNAMIC", solid.reach].append(row)
        return [Group(outlines.of_shapes(*key), np.array(rows)) for key, rows in alike.items()]

    def _poses(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        poses = self._starts.copy()
        poses[self._simulated] = simulation.cache.poses(elapsed)[: len(self._simulated)]
        for row in self._animated:
            track, whole = self._solids[row].track, int(elapsed)
            poses[row] = matrices_at(track[whole : whole + 2], np.array([elapsed - whole], float))[0]
        return poses

    def _present(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        time = self.shot.conditions.time_of(self.shot.conditions.first_frame + elapsed) + 1e-9
        present = (self._spans[:, 0] <= time) & (time < self._spans[:, 1])
        present[[self._rows[uid] for uid in simulation.cache.vanished[int(elapsed)] if uid in self._rows]] = False
        return present


def _is_scenery(solid: Solid) -> bool:
    return not (solid.simulated or len(solid.track) > 1 or solid.deformation or {"created", "data"} & set(solid.options))


def _diamonds(marks: Marks, sizes: np.ndarray) -> np.ndarray:
    """Four lines around each point, across its normal."""
    first = frames.unit(frames.cross(marks.normal, np.eye(3)[np.abs(marks.normal).argmin(axis=1)])) * sizes
    second = frames.cross(marks.normal, first)
    corners = marks.point[:, None] + np.stack([first, second, -first, -second], axis=1)
    return np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 3).astype(np.float32)
