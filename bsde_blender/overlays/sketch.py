"""Everything that the overlays show of a recording, as lines in the world by their role. Nothing here draws."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..scene.simulation import Simulation
from ..shot.bodies import Bodies
from ..simulation.frame import AWAKE, NORMAL_STEPS
from ..simulation.tracks import Tracks
from . import outlines
from .joints import JointLines
from .outlines import joined

MOST_LINES = 600_000  # of moving shapes; beyond it, only some lines of each are drawn
PATH_SECONDS = 4.0
PATH_SAMPLES = 4  # on each frame
CROSS = joined([np.array([[-axis, axis]]) for axis in np.eye(3)])
Lines = dict[str, np.ndarray]


class Group(NamedTuple):
    """Bodies with the same shapes, but for their size."""

    lines: np.ndarray
    rows: np.ndarray


class Sketch:
    """Of one shot. It takes the simulation anew, so as not to keep that alive."""

    def __init__(self, simulation: Simulation) -> None:
        self.shot, self._rows = simulation.shot, simulation.shot.rows
        sets = self.shot.bodies
        self._starts = np.concatenate([np.empty((0, 4, 4)), *(each.starts for each in sets)])
        self._reach = np.concatenate([np.empty(0), *(each.reach for each in sets)])
        self._factors = np.concatenate([np.empty((0, 3)), *(each.factors for each in sets)])
        self._dynamic = self._rows.column(lambda each: each.motion == "DYNAMIC", False)
        self._static = self._rows.column(lambda each: each.motion == "STATIC", False)

    @cached_property
    def scenery(self) -> np.ndarray:
        """The shapes that never change."""
        groups = self._grouped(list(filter(_is_scenery, self.shot.bodies)))
        return joined([outlines.placed(lines, self._sized(self._starts)[rows]) for lines, rows in groups])

    def shapes(self, simulation: Simulation, elapsed: float, sleeping: bool, awake_too: bool) -> Lines:
        """With `sleeping`, the bodies at rest are told apart."""
        poses, present = self._sized(self._poses(simulation, elapsed)), self._present(simulation, elapsed)
        asleep, found = (
            self._dynamic & (simulation.recording.modes(int(elapsed)) & AWAKE == 0) & sleeping,
            defaultdict(list),
        )
        roles = {"asleep": asleep, "dynamic": self._dynamic & ~asleep, "scenery": self._static}
        roles["animated"] = ~(self._dynamic | self._static)
        for role, chosen in roles.items() if awake_too else [("asleep", asleep)]:
            wanted = chosen & present
            for lines, rows in self._moving:
                if len(rows := rows[wanted[rows]]):
                    found[role].append(outlines.placed(lines, poses[rows]))
        for row, bodies in enumerate(self.shot.bodies) if awake_too else ():
            if bodies.deformation and present[row]:
                lines = bodies.deformation.vertices(int(elapsed))[outlines.edges_of(bodies.deformation.triangles)]
                found["animated"].append(outlines.placed(lines, poses[row]))
        return {role: joined(groups) for role, groups in found.items()}

    def centers(self, simulation: Simulation, elapsed: float) -> Lines:
        rows = np.flatnonzero(self._dynamic & self._present(simulation, elapsed))
        poses = self._poses(simulation, elapsed)[rows]
        poses[:, :3, 3] += frames.transform(poses[:, :3, :3], simulation.recording.mass_offsets[rows])
        poses[:, :3, :3] *= self._reach[rows, None, None] / 6
        return {"center": outlines.placed(CROSS, poses)}

    def joints(self, simulation: Simulation, elapsed: float, only: int | None = None) -> Lines:
        """Of all joints, or of the one whose uid is `only`."""
        frame, uids = self.shot.conditions.first_frame + elapsed, simulation.reading.directory.uids
        hidden = {each.ids[0] for each in simulation.recording.events if each.kind == "BREAK" and each.frame <= frame}
        hidden |= {joint.id for joint in self.shot.joints if only not in (None, uids[joint.id.owner])}
        return self._joints.at(
            self._movements(simulation, elapsed), self._present(simulation, elapsed), elapsed, hidden
        )

    def contacts(self, simulation: Simulation, frame: int) -> Lines:
        """A mark at each point, and a line along its normal that grows with the force."""
        contacts = simulation.recording.contacts(frame)
        if not len(contacts):
            return {}
        points, normals, force = contacts["point"], contacts["normal"] / NORMAL_STEPS, contacts["force"]
        sizes = self._reach[contacts["rows"]].min(axis=1)
        half = normals * (sizes * force / (force + np.median(force)) / 4)[:, None]
        arrows = np.stack([points - half, points + half], axis=1)
        return {"contact": joined([outlines.diamonds(points, normals, sizes / 16), arrows])}

    def bonds(self, simulation: Simulation, elapsed: float) -> Lines:
        """Each goes along with the first of its two bodies."""
        movements, found = self._movements(simulation, elapsed), defaultdict(list)
        for bonds in simulation.recording.bonds.values():
            moved = movements[bonds["rows"][:, 0]]
            points, normals = (frames.transform(moved[:, :3, :3], bonds[name]) for name in ("point", "normal"))
            marks, is_whole = (
                (points + moved[:, :3, 3], normals, np.sqrt(bonds["area"]) / 4),
                bonds["break_time"] > elapsed,
            )
            for role, chosen in (("bond", is_whole), ("broken", ~is_whole)):
                found[role].append(outlines.diamonds(*(each[chosen] for each in marks)))
        return {role: joined(groups) for role, groups in found.items()}

    def path_end(self) -> int:
        conditions = self.shot.conditions
        return int(min(conditions.frame_of(PATH_SECONDS), conditions.last_frame) - conditions.first_frame)

    def path(self, simulation: Simulation, uid: int) -> Lines:
        """Where the centre of mass goes, as far as that is simulated, and then where it would fly if nothing hit it."""
        recording, conditions, row = simulation.recording, self.shot.conditions, simulation.rows[uid]
        if recording.history.first:
            return {}
        settings, end = simulation.bodies[uid].settings[0], self.path_end()
        known = min(recording.reached, end)
        (track,) = Tracks(recording, known).of([row])
        poses = track.matrices(np.arange(known * PATH_SAMPLES + 1) / PATH_SAMPLES)
        points = poses[:, :3, 3] + poses[:, :3, :3] @ recording.mass_offsets[row]
        times = np.arange(end - known + 1)[:, None] * conditions.duration(known)
        gravity = np.multiply(conditions.gravity[0], settings.motion == "DYNAMIC" and not settings.options["nogravity"])
        flight = points[-1] + times * recording.velocities(known, row)[0] + times**2 / 2 * gravity
        return {"path": joined([outlines.path(points)]), "guess": joined([outlines.path(flight)[::2]])}

    @cached_property
    def _joints(self) -> JointLines:
        return JointLines(self.shot.joints, self._rows, self._reach)

    @cached_property
    def _moving(self) -> list[Group]:
        groups = self._grouped([each for each in self.shot.bodies if not (_is_scenery(each) or each.deformation)])
        stride = 1 + sum(len(lines) * len(rows) for lines, rows in groups) // MOST_LINES
        return [Group(outlines.thinned(lines, stride), rows) for lines, rows in groups]

    def _grouped(self, sets: list[Bodies]) -> list[Group]:
        alike: dict[tuple, list[int]] = defaultdict(list)
        for bodies in sets:
            for number, ((shapes, *_), *_) in enumerate(bodies.prototypes):
                rows = np.flatnonzero(bodies.prototype == number) + self._rows.of_owner[bodies.owner].start
                alike[shapes, 1.0 if bodies.are_copies else float(bodies.reach[0])] += rows.tolist()
        return [Group(outlines.of_shapes(*key), np.array(rows, np.int64)) for key, rows in alike.items()]

    def _poses(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        poses = simulation.recording.matrices(elapsed, slice(None))
        for row, bodies in enumerate(self.shot.bodies[: self._rows.objects]):
            if not bodies.settings[0].simulated and len(track := bodies.track_of()) > 1:
                around = track[int(elapsed) : int(elapsed) + 2]
                poses[row] = frames.matrices_at(around, np.array([elapsed % 1], float))[0]
        return poses

    def _sized(self, poses: np.ndarray) -> np.ndarray:
        return poses * np.column_stack([self._factors, np.ones(len(poses))])[:, None]

    def _movements(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        return self._poses(simulation, elapsed) @ frames.rigid_inverse(self._starts)

    def _present(self, simulation: Simulation, elapsed: float) -> np.ndarray:
        return simulation.recording.present(elapsed) & ~simulation.recording.left_out


def _is_scenery(bodies: Bodies) -> bool:
    changes = (each.simulated or each.is_timed or "data" in each.options for each in bodies.settings)
    return not (bodies.animations or bodies.emitter or any(changes))
