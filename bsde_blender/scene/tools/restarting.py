"""Use This Frame as Start: make the state of the shot on one frame its beginning."""

import time
from collections import defaultdict
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.types import Object, PropertyGroup, Scene
from mathutils import Matrix, Quaternion

from ... import engine
from ...engine.geometry import frames
from .. import curves, solids, span
from ..inputs import joints
from ..joint_types import AXES, KINDS, RADIAL
from ..playback import presence
from ..running.poses import PoseCache
from . import posing

if TYPE_CHECKING:
    from ..running.simulation import Simulation
    from ..shot import Joint

MEASURED_FROM_START = ("lower", "upper", "spring_rest", "motor_target")


def has_keys(simulation: "Simulation") -> bool:
    """Whether anything is animated that would fall out of step if the frame were moved to the start."""
    shot = simulation.shot
    series = (shot.conditions.durations, shot.conditions.gravity, *(field.states for field in shot.fields))
    return bool(
        shot.explosions
        or any(len(each) > 1 for each in series)
        or any(each.changes for group in (shot.solids, shot.joints, shot.glues) for each in group)
        or any(
            (each.track != each.track[0]).any() or each.deformation or (each.cues and len(each.cues.motions) > 1)
            for each in shot.solids
        )
    )


class Restart:
    def __init__(self, scene: Scene, simulation: "Simulation", frame: int, trim: bool) -> None:
        """With `trim` the scene will start on `frame`. Without it, that frame's state moves to the scene's start."""
        shot = simulation.shot
        self._scene, self._shot, self._frame = scene, shot, frame
        self._start = frame if trim else span.first(scene)
        self._objects = {obj.session_uid: obj for obj in scene.objects}
        self._solids = {solid.uid: solid for solid in shot.solids}
        # The cache keeps poses only. Which joints hold and which solids wait is known to a run that stands there.
        self._replay = PoseCache(shot, simulation.batches)
        self._run = self._replay.run
        self._run.world.threads = shot.conditions.threads
        self._angles: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(3))
        self.troubles: dict[str, list[str]] = defaultdict(list)

    def steps(self) -> Generator[float, None, int]:
        """Yields its progress, and returns the number of solids. Nothing in the file changes before the last step."""
        elapsed = self._frame - self._shot.conditions.first_frame
        counted = [joint for joint in self._shot.joints if self._has_marks(joint)]
        while not self._replay.get_ready(time.perf_counter() + 0.05):
            yield 0.0
        for frame in range(1, elapsed + 1):
            self._replay.advance()
            self._replay.history.trim(0, frame)
            if self._run.failure:
                raise ValueError(str(self._run.failure))
            for joint in counted:  # on every frame, to count whole turns
                self._angles[joint.uid] = self._angles_of(joint, self._angles[joint.uid])
            yield frame / elapsed
        return self._apply()

    def _apply(self) -> int:
        scene, bodies = self._scene, self._run.bodies
        moving = [self._objects[uid] for uid, solid in self._solids.items() if solid.simulated and uid in bodies]
        starts = posing.standings(scene, moving, span.first(scene))
        targets = {obj: self._movement(obj.session_uid) @ starts[obj].world for obj in moving}
        for obj in [obj for obj in moving if obj.bsde.follow and len(self._solids[obj.session_uid].track) > 1]:
            del targets[obj]  # Moving it would move the path that it follows.
            self.troubles["Starts on the animation that it follows"].append(obj.name)
        broken = {happening.uids[0] for happening in self._run.happenings if happening.kind == "BREAK"}
        targets = self._carry_joints([joint for joint in self._shot.joints if joint.uid not in broken]) | targets
        for uid in broken:
            self._objects[uid].bsde_joint.enabled = False
        for obj in moving:
            body = bodies[obj.session_uid]
            if body.time >= 0 and body.motion == engine.Motion.DYNAMIC and not body.dormant:
                obj.bsde.velocity, obj.bsde.angular_velocity = body.velocity, body.angular_velocity
        for uid, body in bodies.items():
            self._retime(self._objects[uid], body)
        for obj in filter(solids.makes_copies, scene.objects):
            self.troubles["The copies start from their beginning"].append(obj.name)
        for uid, glue in self._run.glues().items():
            if np.isfinite(glue.bonds().break_time).any():
                self.troubles["Bonds anew the broken pieces that still touch"].append(self._objects[uid].name)
        if self._start == self._frame:
            scene.bsde.frame_start, scene.frame_start = self._start, max(scene.frame_start, self._start)
        for obj in posing.place(scene, targets, self._start):
            self.troubles["Held in place by a constraint, a driver or a link"].append(obj.name)
        return len(moving)

    def _movement(self, uid: int | None) -> Matrix:
        """How a solid has moved since the first frame, in the world."""
        if uid is None:
            return Matrix.Identity(4)
        body = self._run.bodies[uid]
        pose = frames.to_matrices(body.matrix, np.array(body.position))
        return Matrix((pose @ frames.rigid_inverse(self._solids[uid].track[0])).tolist())

    def _retime(self, obj: Object, body: "engine.Solid") -> None:
        settings, shift = obj.bsde, self._start - self._frame
        if obj.library:
            return
        first, end = presence.lifespan(obj, self._shot.conditions.first_frame)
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
        elif settings.wait == "FRAME" or (body.motion == engine.Motion.DYNAMIC and not body.dormant):
            settings.wait = "NONE"

    def _carry_joints(self, whole: list["Joint"]) -> dict[Object, Matrix]:
        """Where the joints and the marks of their ends must go. Also measures their settings from there."""
        carriers: dict[Object, Matrix] = {}
        for joint in [joint for joint in whole if self._is_there(joint)]:
            obj, (held, base) = self._objects[joint.uid], map(self._movement, joint.solids)
            carriers[obj] = base
            if joint.type in RADIAL:
                if obj.bsde_joint.end:
                    carriers[joints.tied_end(obj)] = held
                if not obj.bsde_joint.length:
                    ends = np.subtract(joint.options["anchor_a"], joint.options["anchor_b"])
                    obj.bsde_joint.length = float(frames.length(ends))
            elif joint.type == "UNIVERSAL":
                carriers[obj] = self._cross_of(joint)
            else:
                carriers[obj] = Matrix.Translation(self._slide(joint)) @ base
            self._remeasure(obj, joint)
        starts = posing.standings(self._scene, list(carriers), span.first(self._scene))
        return {obj: movement @ starts[obj].world for obj, movement in carriers.items()}

    def _is_there(self, joint: "Joint") -> bool:
        return all(uid is None or uid in self._run.bodies for uid in joint.solids)

    def _has_marks(self, joint: "Joint") -> bool:
        """Whether any of its angles is measured from the start."""
        if joint.type in RADIAL or not self._is_there(joint):
            return False
        settings = self._objects[joint.uid].bsde_joint
        return any(_is_marked(getattr(settings, name)) for name in AXES[3:])

    def _frames(self, joint: "Joint") -> list[Matrix]:
        """The joint's frame as solid A and solid B have carried it."""
        x, y, z, w = joint.options["rotation"]
        start = Matrix.LocRotScale(joint.options["anchor"], Quaternion((w, x, y, z)), None)
        return [self._movement(uid) @ start for uid in joint.solids]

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
        return cross @ base.inverted() @ self._movement(joint.solids[1])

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
        for name, position in zip(AXES, (*along[:], *self._angles[joint.uid].tolist()), strict=True):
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
