"""Everything that the overlays show of a shot, as lines in the world by their role. Nothing here draws."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..scene.bake.placement import matrices_at
from ..scene.copies.swarm import Swarm
from ..scene.running.simulation import Simulation
from ..scene.shot import Solid
from . import outlines
from .joints import JointLines
from .moments import Moment, Moments
from .outlines import joined

MOST_LINES = 600_000  # of moving shapes; beyond it, only some lines of each are drawn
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
        self._batches = [swarm.batch for swarm in simulation.cache.swarms]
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
        for swarm, groups in zip(simulation.cache.swarms, self._copies, strict=True):
            spots, there = self._poses_of_copies(simulation, swarm, elapsed), swarm.present(elapsed)
            spots[:, :3, :3] *= swarm.batch.factors[:, None]
            resting = moment.asleep.take(swarm.indices, mode="clip") if moment else np.zeros_like(there)
            for role, wanted in (("asleep", there & resting), ("dynamic", there & ~resting & awake_too)):
                found[role] += [outlines.placed(lines, spots[rows[wanted[rows]]]) for lines, rows in groups]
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
        found = [poses]
        for swarm in simulation.cache.swarms:
            spots = self._poses_of_copies(simulation, swarm, elapsed)
            spots[:, :3, :3] *= swarm.batch.reach[:, None, None] / 6
            found.append(spots[swarm.present(elapsed) & (swarm.batch.kind >= 0)])
        return {"center": outlines.placed(CROSS, np.concatenate(found))}

    def joints(self, simulation: Simulation, elapsed: float, only: int | None = None) -> Lines:
        """Of all joints, or of the one whose uid is `only`."""
        movements = self._poses(simulation, elapsed) @ frames.rigid_inverse(self._starts)
        frame, happenings = self.shot.conditions.first_frame + elapsed, simulation.cache.run.happenings
        gone = {each.uids[0] for each in happenings if each.kind == "BREAK" and each.frame <= frame}
        gone |= {self._solids[row].uid for row in np.flatnonzero(~self._present(simulation, elapsed))}
        gone |= {joint.uid for joint in self.shot.joints if only not in (None, joint.uid)}
        return self._joints.at(np.concatenate([movements, [np.eye(4)]]), elapsed, gone)

    def contacts(self, simulation: Simulation, moment: Moment) -> Lines:
        """A mark at each point, and a line along its normal that grows with the force."""
        if not len(moment.point):
            return {}
        reaches = np.full(max(len(moment.asleep), self._indices.max(initial=0) + 1), np.inf)
        reaches[self._indices] = self._reaches
        for swarm in simulation.cache.swarms:
            known = (swarm.indices >= 0) & (swarm.indices < len(reaches))
            reaches[swarm.indices[known]] = swarm.batch.reach[known]
        sizes = reaches[moment.solids].min(axis=1)
        half = moment.normal * (sizes * moment.force / (moment.force + np.median(moment.force)) / 4)[:, None]
        arrows = np.stack([moment.point - half, moment.point + half], axis=1)
        return {"contact": joined([outlines.diamonds(moment.point, moment.normal, sizes / 16), arrows])}

    def bonds(self, simulation: Simulation, elapsed: float) -> Lines:
        """Each goes along with the first of its two solids."""
        conditions, found = self.shot.conditions, defaultdict(list)
        rows = np.zeros(self._indices.max(initial=0) + 1, np.int64)
        rows[self._indices] = np.arange(len(self._indices))
        # The engine has them where the last frame simulated left them.
        movements = self._poses(simulation, elapsed) @ frames.rigid_inverse(self._poses(simulation, simulation.reached))
        for bonds in (glue.bonds() for glue in simulation.cache.run.glues().values()):
            moved = movements[rows[bonds.solid_a]]
            points, normals = (frames.transform(moved[:, :3, :3], each) for each in (bonds.point, bonds.normal))
            marks = points + moved[:, :3, 3], normals, np.sqrt(bonds.area) / 4
            is_whole = bonds.break_time > conditions.time_of(conditions.first_frame + elapsed) + 1e-9
            for role, chosen in (("bond", is_whole), ("broken", ~is_whole)):
                found[role].append(outlines.diamonds(*(each[chosen] for each in marks)))
        return {role: joined(groups) for role, groups in found.items()}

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
        return _within_limit(groups)

    @cached_property
    def _copies(self) -> list[list[Group]]:
        """For each batch. The lines are about the centre of mass."""
        found = []
        for batch in self._batches:
            groups = []
            for number, (shapes, mass) in enumerate(kind.fit for kind in batch.kinds):
                lines = outlines.of_shapes(shapes, mass is not None, 1.0) - (mass.center if mass else 0)
                groups.append(Group(lines, np.flatnonzero(batch.kind == number)))
            found.append(_within_limit(groups))
        return found

    def _poses_of_copies(self, simulation: Simulation, swarm: Swarm, elapsed: float) -> np.ndarray:
        centers, rotations = simulation.cache.centers(elapsed, swarm.rows)
        return frames.to_matrices(frames.to_axes(rotations), centers)

    def _grouped(self, rows: list[int]) -> list[Group]:
        alike = defaultdict(list)
        for row in rows:
            solid = self._solids[row]
            alike[solid.fit.shapes, solid.motion == "DYNAMIC", solid.reach].append(row)
        return [Group(outlines.of_shapes(*key), np.array(rows)) for key, rows in alike.items()]

    def _poses(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        poses = self._starts.copy()
        poses[self._simulated] = simulation.cache.poses(elapsed)
        for row in self._animated:
            track, whole = self._solids[row].track, int(elapsed)
            poses[row] = matrices_at(track[whole : whole + 2], np.array([elapsed - whole], float))[0]
        return poses

    def _present(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        time = self.shot.conditions.time_of(self.shot.conditions.first_frame + elapsed) + 1e-9
        present = (self._spans[:, 0] <= time) & (time < self._spans[:, 1])
        present[[self._rows[uid] for uid in simulation.cache.vanished[int(elapsed)] if uid in self._rows]] = False
        return present


def _within_limit(groups: list[Group]) -> list[Group]:
    stride = 1 + sum(len(lines) * len(rows) for lines, rows in groups) // MOST_LINES
    return [Group(outlines.thinned(lines, stride), rows) for lines, rows in groups]


def _is_scenery(solid: Solid) -> bool:
    return not (
        solid.simulated or len(solid.track) > 1 or solid.deformation or {"created", "data"} & set(solid.options)
    )
