"""Read the bones that are bodies, and what showing them takes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Euler

from ... import engine
from ...engine import checks
from ...engine.geometry import frames
from ...engine.geometry.fit import Fit
from ...shot import limbs, limits
from ...shot.bodies import Bodies
from ...shot.limbs import Limb
from ...shot.ranges import Turning
from ...shot.steps import Steps
from ...shot.values import Conditions, Joint
from ..data import curves, display, pins, skeleton, solids, span, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from ..data.problem import Problem
from . import options, schedules, skins, vetting

ALONG_BONE = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # the axes that have Z along a bone's Y
STILL = 1e-4  # a bone whose matrix in its limb changes less has no animation of its own


class Skeleton(NamedTuple):
    """Of one armature. It holds no Blender data."""

    bodies: Bodies
    joints: list[Joint]
    limbs: list[Limb]
    indices: dict[str, int]  # of the limb that each bone goes with
    pinned: list[str]  # the bones that would not follow their limbs by themselves
    seats: np.ndarray  # (frames, pinned, 4, 4): where the animation has each in its limb
    inputs: frozenset[int]
    skins: frozenset[int]


class Sampled(NamedTuple):
    """With a row for each frame, or just one."""

    own: np.ndarray  # the armature's world matrix
    bones: np.ndarray  # (frames, bones, 4, 4), in the armature
    strengths: np.ndarray  # (frames, 1 + bodies, 2): Muscle and Influence of the armature, then of its bodies


class SkeletonReader:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, Skeleton]] = {}  # with all else that each was read from

    @property
    def helpers(self) -> set[int]:
        return {uid for _, each in self._known.values() for uid in each.inputs}

    def forget(self, uids: Iterable[int]) -> None:
        uids = set(uids)
        self._known = {uid: each for uid, each in self._known.items() if uids.isdisjoint(each[1].inputs)}

    def read(
        self,
        scene: Scene,
        all_skins: dict[Object, list[Object]],
        conditions: Conditions,
        directory: Directory,
        problems: list[Problem],
    ) -> Steps[dict[int, Skeleton]]:
        """By uid, of the armatures that have these skins."""
        premises = {
            rig: (
                conditions,
                rig.name,
                [directory.owner_of(x) for x in (rig, options.trigger_of(rig))],
                solids.is_baked(rig),
                [x.session_uid for x in own],
            )
            for rig, own in all_skins.items()
        }
        known = ((rig.session_uid, own) for rig, own in premises.items())
        self._known = {uid: self._known[uid] for uid, own in known if self._known.get(uid, [None])[0] == own}
        unread = []
        for rig in all_skins:
            problems += vetting.unmet(rig, directory)
            if cause := _obstacle(rig, scene):
                problems.append(Problem(rig.session_uid, rig.name, cause))
            elif rig.session_uid not in self._known:
                unread.append(rig)
        if unread:
            yield 0.0
        for rig in [rig for rig in unread if solids.moves_bones(rig) and not pins.pinned(rig)]:
            display.pin(rig, {bone.name for bone in _bodies_in(rig) if bone.bsde.role != "COLLIDER"})
        # Blender rounds a bone differently once it has a constraint, even an idle one, and a fall magnifies that. So
        # the reading that counts is one with the pins in place.
        for _ in range(2):
            sampled, read = _sample(scene, unread), skins.read(scene, {rig: all_skins[rig] for rig in unread})
            for rig in unread[:]:
                try:
                    own = _Reading(rig, all_skins[rig], sampled[rig], *read[rig]).skeleton(scene, conditions, directory)
                except ValueError as error:
                    problems.append(Problem(rig.session_uid, rig.name, str(error)))
                    unread.remove(rig)
                    continue
                if {bone.name for bone in pins.pinned(rig)} == set(own.pinned):
                    unread.remove(rig)
                display.pin(rig, set(own.pinned))
                self._known[rig.session_uid] = premises[rig], own
        return {rig.session_uid: self._known[rig.session_uid][1] for rig in all_skins if rig.session_uid in self._known}


def _bodies_in(rig: Any) -> list[PoseBone]:
    return list(filter(skeleton.settings_of, rig.pose.bones))


def _is_animated(rig: Object) -> bool:
    moves = any(curve.data_path.startswith(("pose.", "bsde_bones.")) for curve in curves.affecting(rig))
    own = (each for bone in rig.pose.bones for each in bone.constraints if not pins.is_pin(each))
    return moves or not transforms.is_plain(rig) or any(getattr(each, "target", rig) not in (rig, None) for each in own)


def _obstacle(rig: Object, scene: Scene) -> str | None:
    if not any(bone.bsde.role != "COLLIDER" for bone in _bodies_in(rig)):
        return "none of its bones is simulated; use Ragdoll or Bone Chain"
    if rig.data.pose_position == "REST":
        return "it shows its Rest Position; switch that to Pose Position"
    if whole := solids.whole_of(rig) or vetting.parent_body_of(rig):
        return f"it rides on {whole.name!r}, which is simulated; clear its parent, and use a joint"
    return limits.animation_excess(len(span.frames(scene)), len(rig.pose.bones)) if _is_animated(rig) else None


def _sample(scene: Scene, rigs: list[Object]) -> dict[Object, Sampled]:
    rows: dict[Object, list[Any]] = {rig: [] for rig in rigs}
    animated, names = list(filter(_is_animated, rigs)), {rig: [x.name for x in _bodies_in(rig)] for rig in rigs}
    keyed = {rig for rig in animated if any(".bsde." in curve.data_path for curve in curves.affecting(rig))}
    if rigs:
        with helper_scene_of(scene, rigs) as helper:
            for number, frame in enumerate(span.sampled(scene) if animated else [span.first(scene)]):
                depsgraph = helper.at(frame)
                for rig in animated if number else rigs:
                    seen = rig.evaluated_get(depsgraph)
                    own = [seen.pose.bones[name].bsde for name in names[rig]] if rig in keyed or not number else []
                    strengths = [(each.muscle, each.influence) for each in (seen.bsde_bones, *own)]
                    strengths += rows[rig][0][2][1:] if not own else []
                    rows[rig].append((np.array(seen.matrix_world), pose_matrices(seen), strengths))
    return {rig: Sampled(*map(np.array, zip(*own, strict=True))) for rig, own in rows.items()}


def pose_matrices(rig: Any) -> np.ndarray:
    matrices = np.empty((len(rig.pose.bones), 4, 4), np.float32)
    rig.pose.bones.foreach_get("matrix", matrices.ravel())
    return matrices.swapaxes(1, 2)


class _Reading:
    def __init__(
        self, rig: Object, own_skins: list[Object], sampled: Sampled, points: np.ndarray, weights: skins.Weights
    ) -> None:
        self._rig, self._bones, self._skins, self._sampled = rig, rig.pose.bones, own_skins, sampled
        self._columns = {name: column for column, name in enumerate(self._bones.keys())}
        self._parents = skeleton.parents_of(rig, own_skins)
        self._owners: dict[str, str | None] = {}  # the bone whose body each goes with
        for name, parent in self._parents.items():
            own, above = skeleton.settings_of(self._bones[name]), self._owners.get(parent or "")
            is_body = own and not (own.role == "COLLIDER" and self._is_simulated(above))
            self._owners[name] = name if is_body else above
        for name in [name for name in self._parents if self._owners[name] is None and name in weights]:
            below = (x for x in self._parents if self._owners[x] == x and name in skeleton.lineage(self._parents, x))
            self._owners[name] = next((x for x in below if self._bones[x].bsde.role == "RAGDOLL"), None)
        self._points = skins.points_by_limb(points, weights, self._owners)
        self._limbs: list[Limb] = []
        self._indices: dict[str, int] = {}

    def _is_simulated(self, name: str | None) -> bool:
        return name is not None and self._bones[name].bsde.role != "COLLIDER"

    def _world(self, name: str | None) -> np.ndarray:
        """On each frame. None is the armature itself."""
        own = self._sampled.own.astype(np.float64)
        return frames.product(own, self._sampled.bones[:, self._columns[name]].astype(np.float64)) if name else own

    def _rest(self, name: str | None) -> np.ndarray:
        return np.array(self._bones[name].bone.matrix_local, np.float64) if name else np.eye(4)

    def skeleton(self, scene: Scene, conditions: Conditions, directory: Directory) -> Skeleton:
        rig, is_baked = self._rig, solids.is_baked(self._rig)
        if not all((np.abs(each) <= checks.LARGEST).all() for each in self._sampled):
            raise ValueError("its animation is not finite, or leaves the engine's range")
        for name in [name for name, owner in self._owners.items() if owner == name]:
            self._add_limb(name, is_baked)
        keyed = schedules.read(scene, [rig] * schedules.is_keyed(rig, "bsde"), "bsde", options.directed)
        whole = options.read(rig, keyed.get(rig.session_uid), "DYNAMIC", True, conditions, directory)
        bodies = limbs.bodies_of(self._limbs, whole, directory.owner_of(rig), rig.name, conditions)
        indices = {name: self._indices[owner] for name, owner in self._owners.items() if owner}
        pinned = {} if is_baked else self._pinned(indices)
        seats = np.array([*pinned.values()]).swapaxes(0, 1) if pinned else np.empty((1, 0, 4, 4))
        joints = limbs.joints_of(self._limbs, bodies, f"joints of {bodies.owner}", conditions)
        own = frozenset(skin.session_uid for skin in self._skins)
        inputs = own | {obj.session_uid for obj in (rig, *transforms.ancestors(rig))}
        return Skeleton(bodies, joints, self._limbs, indices, list(pinned), seats, inputs, own)

    def _add_limb(self, name: str, is_baked: bool) -> None:
        bone, own, world = self._bones[name], self._bones[name].bsde, self._world(name)
        scale, track = float(frames.length(world[0, :3, :3].T).mean()), frames.rigid_part(world)
        if not frames.length(world[0, :3, :3].T).all():
            raise ValueError(f"the scale of its bone {name!r} is zero")
        frame = np.array(Euler(own.axes).to_matrix(), np.float64) @ ALONG_BONE
        axes = frames.axes_of(frames.product(world[:, :3, :3], frame))
        points = frames.transform(track[0, :3, :3].T, self._points.get(name, np.empty((0, 3))) - track[0, :3, 3])
        sizes = (own.length or bone.bone.length) * scale, own.radius * scale
        limb = Limb(
            own.role, skins.fit(points, frames.in_axes(track[0, :3, :3], axes[0]), *sizes, own.shape == "SKIN"), track
        )
        if is_baked:
            limb = limb._replace(role="BAKED" if own.role == "RAGDOLL" else "COLLIDER")
        elif limb.is_simulated:
            strengths, column = self._sampled.strengths, 1 + _bodies_in(self._rig).index(bone)
            muscle, influence = strengths[:, column].T
            if own.role == "RAGDOLL":
                muscle, influence = np.maximum(muscle, strengths[:, 0, 0]), influence * strengths[:, 0, 1]
            limb = limb._replace(
                muscle=muscle, influence=influence, damping=own.damping, mass=own.mass, has_weight=own.has_weight
            )
            limb = self._joined(limb, bone, frame, axes) if own.joint != "FREE" else limb
        self._indices[name] = len(self._limbs)
        self._limbs.append(limb)

    def _joined(self, limb: Limb, bone: PoseBone, frame: np.ndarray, axes: np.ndarray) -> Limb:
        """To the limb above it, or else to a handle that goes with its parent."""
        above = self._owners.get(self._parents[bone.name] or "")
        if self._is_simulated(above) and above in self._indices:
            parent = self._indices[above]
        else:
            above, parent = bone.parent.name if bone.parent else None, len(self._limbs)
            handle = frames.to_matrices(frames.axes_of(self._world(above)), limb.track[:, :3, 3])
            self._limbs.append(Limb("HANDLE", Fit((engine.Sphere(limb.fit.shapes[0].reach / 2),), None), handle))
        resting = frames.product(frames.in_axes(self._rest(above)[:3, :3], self._rest(bone.name)[:3, :3]), frame)
        own, hand = bone.bsde, 1 if np.linalg.det(self._sampled.own[0, :3, :3]) > 0 else -1
        ranges = own.bend[:], [hand * each for each in own.lean], [hand * each for each in own.twist]
        resting = frames.axes_of(frames.product(self._world(above)[:, :3, :3], resting))
        return limb._replace(
            parent=parent, turning=Turning(axes, resting, tuple(tuple(sorted(x)) for x in ranges), own.joint == "HINGE")
        )

    def _pinned(self, indices: dict[str, int]) -> dict[str, np.ndarray]:
        """With their seats. Adds the handles of bendy bones to `indices`."""
        for name in [name for name in indices if self._bones[name].bone.bbone_segments > 1]:
            for side in ("start", "end"):
                if (
                    handle := getattr(self._bones[name].bone, f"bbone_custom_handle_{side}")
                ) and handle.name not in self._parents:
                    indices[handle.name] = indices[name] if side == "start" else indices.get(handle.name, indices[name])
        goes_with: dict[str, int | None] = {}
        found = {}
        for bone in sorted(self._bones, key=lambda bone: len(bone.parent_recursive)):
            is_plain = bone.bone.use_inherit_rotation and all(map(pins.is_pin, bone.constraints))
            goes_with[bone.name] = goes_with[bone.parent.name] if bone.parent and is_plain else None
            if (index := indices.get(bone.name)) is not None and (limb := self._limbs[index]).is_simulated:
                seats = frames.rigid_inverse(limb.track) @ self._world(bone.name)
                size = np.array([*[np.abs(seats[0, :3, :3]).max()] * 3, 10 * limb.fit.shapes[0].reach])
                must_stop = limb.role == "RAGDOLL" and (np.ptp(seats[:, :3], axis=0) > STILL * size).any()
                if goes_with[bone.name] != index or must_stop:
                    found[bone.name], goes_with[bone.name] = seats, index
        return found
