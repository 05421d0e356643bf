"""Use This Frame as Start: make the state of the shot on one frame its beginning."""

import time
from collections import defaultdict
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.types import Object, PropertyGroup, Scene
from mathutils import Matrix, Quaternion

from ...engine.geometry import frames
from ...shot.ids import Id
from ...shot.joint_types import AXES, GEARED, KINDS, RADIAL
from ...simulation.frame import FREE
from ..data import curves, hosts, posing, presence, solids, span
from ..read import joints
from ..session.live import TIME_SLICE

if TYPE_CHECKING:
    from ...shot.values import Joint
    from ..simulation import Simulation

MEASURED_FROM_START = ("lower", "upper", "spring_rest", "motor_target")


def has_keys(simulation: "Simulation") -> bool:
    """Whether anything is animated that would fall out of step if the frame were moved to the start."""
    shot = simulation.shot
    series = (shot.conditions.durations, shot.conditions.gravity, *(field.states for field in shot.fields))
    settings = [each for bodies in shot.bodies if not bodies.are_copies for each in bodies.settings]
    animations = [each for bodies in shot.bodies for each in bodies.animations.values()]
    return bool(
        shot.explosions
        or any(len(each) > 1 for each in series)
        or any(each.changes for group in (settings, shot.joints, shot.glues) for each in group)
        or any(each.cues and len(each.cues.motions) > 1 for each in settings)
        or any((each.track != each.track[0]).any() or each.deformation for each in animations)
    )


class Restart:
    def __init__(self, scene: Scene, simulation: "Simulation", frame: int, trim: bool) -> None:
        """With `trim` the scene will start on `frame`. Without it, that frame's state moves to the scene's start."""
        self._scene, self._simulation, self._frame = scene, simulation, frame
        self._start = frame if trim else span.first(scene)
        by_uid = {obj.session_uid: obj for obj in scene.objects}
        self._objects = {
            owner: by_uid[uid] for owner, uid in simulation.reading.directory.uids.items() if uid in by_uid
        }
        # Copies start from their beginning, and so do their joints.
        self._joints = [
            each for each in simulation.shot.joints if not any(x and x.part for x in (each.id, *each.bodies))
        ]
        self._angles: dict[Id, np.ndarray] = defaultdict(lambda: np.zeros(3))
        self._poses = np.empty((0, 4, 4))  # of the objects, on the frame that is being looked at
        self.troubles: dict[str, list[str]] = defaultdict(list)

    def steps(self) -> Generator[float, None, int]:
        """Yields its progress, and returns the number of solids. Nothing in the file changes before the last step."""
        simulation, counted = self._simulation, list(filter(self._has_marks, self._joints))
        elapsed = self._frame - simulation.shot.conditions.first_frame
        for frame in range(1 if counted else elapsed, elapsed + 1):  # Every frame is needed to count whole turns.
            while not simulation.cache.simulate_to(frame, time.perf_counter() + TIME_SLICE):
                yield simulation.reached / elapsed
            self._poses = simulation.recording.matrices(frame, slice(simulation.recording.rows.objects))
            for joint in counted:
                self._angles[joint.id] = self._angles_of(joint, self._angles[joint.id])
            yield frame / elapsed
        if simulation.recording.failed_on <= elapsed:
            raise ValueError(str(simulation.failure))
        return self._apply(elapsed)

    def _apply(self, elapsed: int) -> int:
        scene, recording, sets = self._scene, self._simulation.recording, self._simulation.shot.bodies
        moving = {self._objects[sets[row].owner]: row for row in self._simulation.rows.values()}
        starts = posing.standings(scene, list(moving), span.first(scene))
        targets = {obj: self._movement(sets[row].id_of(0)) @ starts[obj].world for obj, row in moving.items()}
        for obj in [obj for obj, row in moving.items() if obj.bsde.follow and len(sets[row].track_of()) > 1]:
            del targets[obj]  # Moving it would move the path that it follows.
            self.troubles["Starts on the animation that it follows"].append(obj.name)
        broken = {each.ids[0] for each in recording.events if each.kind == "BREAK" and each.frame <= self._frame}
        targets = self._carry_joints([joint for joint in self._joints if joint.id not in broken]) | targets
        for joint in [joint for joint in self._joints if joint.id in broken]:
            self._objects[joint.id.owner].bsde_joint.enabled = False
        states, is_free = recording.history.frame(elapsed), recording.modes(elapsed) & FREE != 0
        for obj, row in moving.items():
            if is_free[row] and recording.born[row] <= elapsed:
                obj.bsde.velocity, obj.bsde.angular_velocity = states["velocity"][row], states["angular_velocity"][row]
        for row in np.flatnonzero(~recording.left_out[: recording.rows.objects]).tolist():
            self._retime(self._objects[sets[row].owner], is_free[row])
        for obj in filter(solids.makes_copies, scene.objects):
            parts = "bones" if solids.has_bones(obj) else "links" if hosts.has_links(obj) else "copies"
            self.troubles[f"The {parts} start from their beginning"].append(obj.name)
        for owner, bonds in recording.bonds.items():
            if owner in self._objects and (bonds["break_time"] <= elapsed).any():
                self.troubles["Bonds anew the broken pieces that still touch"].append(self._objects[owner].name)
        if self._start == self._frame:
            scene.bsde.frame_start, scene.frame_start = self._start, max(scene.frame_start, self._start)
        for obj in posing.place(scene, targets, self._start):
            self.troubles["Held in place by a constraint, a driver or a link"].append(obj.name)
        return len(moving)

    def _movement(self, body: Id | None) -> Matrix:
        """How a solid has moved since the first frame, in the world."""
        if body is None:
            return Matrix.Identity(4)
        row = self._simulation.recording.rows.row_of(body)
        return Matrix((self._poses[row] @ frames.rigid_inverse(self._simulation.shot.bodies[row].starts[0])).tolist())

    def _retime(self, obj: Object, is_free: bool) -> None:
        settings, shift = obj.bsde, self._start - self._frame
        if obj.library:
            return
        first, end = presence.lifespan(obj, self._simulation.shot.conditions.first_frame)
        if first > self._frame:
            settings.appear_frame += shift
        elif end <= self._frame:  # It has expired, and stays so.
            settings.use_appear, settings.appear_frame = True, self._start - settings.lifetime
        elif settings.use_appear or settings.use_lifetime:
            settings.use_appear = False
            if settings.use_lifetime:
                settings.lifetime = int(end) - self._frame
        if settings.wait == "FRAME" and settings.wait_frame > self._frame:
            settings.wait_frame += shift
        elif settings.wait == "FRAME" or is_free:
            settings.wait = "NONE"

    def _carry_joints(self, whole: list["Joint"]) -> dict[Object, Matrix]:
        """Where the joints and the marks of their ends must go. Also measures their settings from there."""
        movements: dict[Object, Matrix] = {}
        for joint in [joint for joint in whole if self._is_there(joint)]:
            obj, (held, base) = self._objects[joint.id.owner], map(self._movement, joint.bodies)
            if joint.type in (*GEARED, "PULLEY"):  # Their marks stay in the world.
                continue
            movements[obj] = base
            if joint.type in RADIAL:
                if obj.bsde_joint.end:
                    movements[joints.tied_end(obj)] = held
                if not obj.bsde_joint.length:
                    ends = np.subtract(joint.options["anchor_a"], joint.options["anchor_b"])
                    obj.bsde_joint.length = float(frames.length(ends))
            elif joint.type == "UNIVERSAL":
                movements[obj] = self._cross_of(joint)
            else:
                movements[obj] = Matrix.Translation(self._slide(joint)) @ base
            self._remeasure(obj, joint)
        starts = posing.standings(self._scene, list(movements), span.first(self._scene))
        return {obj: movement @ starts[obj].world for obj, movement in movements.items()}

    def _is_there(self, joint: "Joint") -> bool:
        recording = self._simulation.recording
        return not any(body and recording.left_out[recording.rows.row_of(body)] for body in joint.bodies)

    def _has_marks(self, joint: "Joint") -> bool:
        """Whether any of its angles is measured from the start."""
        if joint.type in (*RADIAL, *GEARED, "PULLEY") or not self._is_there(joint):
            return False
        settings = self._objects[joint.id.owner].bsde_joint
        return any(_is_marked(getattr(settings, name)) for name in AXES[3:])

    def _frames(self, joint: "Joint") -> list[Matrix]:
        """The joint's frame as solid A and solid B have carried it."""
        x, y, z, w = joint.options["rotation"]
        start = Matrix.LocRotScale(joint.options["anchor"], Quaternion((w, x, y, z)), None)
        return [self._movement(body) @ start for body in joint.bodies]

    def _slide(self, joint: "Joint") -> Any:
        held, base = self._frames(joint)
        return held.translation - base.translation

    def _cross_of(self, joint: "Joint") -> Matrix:
        """The movement of a universal joint's cross, whose X is a pin of solid A and whose Y one of solid B."""
        held, base = self._frames(joint)
        x, y = held.transposed()[0].xyz, base.transposed()[1].xyz
        cross = Matrix.LocRotScale(
            base.translation[:], Matrix((x[:], y[:], np.cross(x[:], y[:]).tolist())).transposed().to_quaternion(), None
        )
        return cross @ base.inverted() @ self._movement(joint.bodies[1])

    def _angles_of(self, joint: "Joint", before: np.ndarray) -> np.ndarray:
        """Exact for a joint that turns about one axis."""
        held, base = self._frames(joint)
        turn = (base.inverted() @ held).to_quaternion()
        angles = 2 * np.arctan2(turn[1:], turn.w) if turn.w >= 0 else 2 * np.arctan2(np.negative(turn[1:]), -turn.w)
        return before + (angles - before + np.pi) % (2 * np.pi) - np.pi

    def _remeasure(self, obj: Object, joint: "Joint") -> None:
        settings = obj.bsde_joint
        if joint.type in (*RADIAL, "FIXED"):
            return
        is_swung = settings.use_cone or settings.angular_z.use_spring
        if (joint.type == "BALL" and is_swung) or (joint.type == "UNIVERSAL" and _is_marked(settings.angular_x)):
            self.troubles["The bend is now measured from the new start"].append(obj.name)
        if joint.type == "UNIVERSAL":
            return
        along = self._frames(joint)[1].to_3x3().transposed() @ self._slide(joint)
        for name, position in zip(AXES, (*along[:], *self._angles[joint.id].tolist()), strict=True):
            axis = getattr(settings, name)
            if (name == KINDS[joint.type].axis or (joint.type == "GENERIC" and not axis.locked)) and _is_marked(axis):
                for mark in MEASURED_FROM_START:
                    _shift(obj, axis, mark, -position)


def _is_marked(axis: PropertyGroup) -> bool:
    return bool(axis.use_limits or axis.use_spring or axis.motor == "POSITION")


def _shift(obj: Object, axis: PropertyGroup, name: str, amount: float) -> None:
    setattr(axis, name, getattr(axis, name) + amount)
    for curve in curves.playing_on(obj):
        if curve.data_path == axis.path_from_id(name):
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.y += amount
