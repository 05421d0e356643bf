"""The bodies and joints of a skeleton, from its limbs and their animation.

A joint's strength is given by the load that it carries: the moment m g d of all beyond it, held out level. A limb then
sags and swings alike in a mouse and in a giant, and no setting has a unit.
"""

import hashlib
import math
from typing import Any, NamedTuple

import numpy as np

from ..engine.geometry import frames
from ..engine.geometry.fit import Fit
from ..engine.tolerances import REFERENCE_GRAVITY
from .bodies import Animation, Bodies, Changes, Cues, Settings, Whole
from .ids import Id
from .overlaps import UNHELD, overlapping
from .prototypes import Prototype
from .ranges import Turning
from .values import Conditions, Joint

OWN_LAYER = 1 << 31  # on which chains meet the bones that follow the animation, which meet nothing else
FULL_MUSCLE = 40.0  # 1/rad: at full strength a level limb sags by 1.5°
MUSCLE_DAMPING, LIMP_DAMPING = 0.7, 0.25  # ratios to critical
LIMP_FRICTION = 0.02  # of the load
ANCHOR_SLACK = 1e-3  # of a limb's reach: how far its animation may move its joint before that is told
LAUNCH = ("velocity", "angular_velocity")


class Limb(NamedTuple):
    """One body. Each array has a row for each frame, or just one. Parents come before their children."""

    role: str  # RAGDOLL, CHAIN, COLLIDER or BAKED; or HANDLE, for what a limb hangs on if that is not simulated
    fit: Fit
    track: np.ndarray  # rigid poses; the origin is its joint
    parent: int | None = None
    turning: Turning | None = None
    muscle: np.ndarray = np.zeros(1)
    influence: np.ndarray = np.ones(1)
    damping: float = 0.0  # of a chain
    mass: float = 0.0  # in place of its part in that of the whole
    has_weight: bool = True

    @property
    def is_simulated(self) -> bool:
        return self.role in ("RAGDOLL", "CHAIN")


class Load(NamedTuple):
    moment: float  # N m
    inertia: float


def bodies_of(limbs: list[Limb], whole: Settings, owner: str, name: str, conditions: Conditions) -> Bodies:
    """`whole` has the armature's own settings."""
    starts = np.array([limb.track[0] for limb in limbs])
    volumes = np.array([limb.fit.mass_properties.volume if limb.fit.mass_properties else 0.0 for limb in limbs])
    shares = volumes / (volumes.sum() or 1)
    centers = np.array([_centers(limb)[0] for limb in limbs])
    parts, settings = Whole(centers - (centers * shares[:, None]).sum(axis=0), shares), []
    is_thrown: list[bool] = []
    for index, limb in enumerate(limbs):
        is_thrown.append(limb.role == "RAGDOLL" or (limb.parent is not None and is_thrown[limb.parent]))
        changes = {elapsed: parts.part(index, each) for elapsed, each in whole.changes.items()}
        own = whole._replace(options=parts.part(index, whole.options), changes=changes)
        settings.append(_simulated(limb, own, is_thrown[-1], conditions) if limb.is_simulated else _led(limb, own))
    shapes = b"".join(x.fit.mass_properties.inertia.tobytes() for x in limbs if x.fit.mass_properties)
    return Bodies(
        owner,
        name,
        settings,
        (hashlib.blake2b(shapes + starts.tobytes() + centers.tobytes()).digest(),),
        [Prototype(limb.fit, index, {}) for index, limb in enumerate(limbs)],
        starts,
        np.array([limb.fit.shapes[0].radius_from_origin for limb in limbs]),
        prototype=np.arange(len(limbs)),
        factors=np.ones((len(limbs), 3)),
        animations={index: Animation(limb.track) for index, limb in enumerate(limbs) if len(limb.track) > 1},
        are_copies=True,
    )


def _centers(limb: Limb) -> np.ndarray:
    own = limb.fit.mass_properties.center if limb.fit.mass_properties else np.zeros(3)
    centers: np.ndarray = limb.track[:3, :3, 3] + frames.transform(limb.track[:3, :3, :3], own)
    return centers


def _led(limb: Limb, whole: Settings) -> Settings:
    """It goes with the animation. A baked ragdoll is met as any baked solid is."""
    options = {name: whole.options[name] for name in ("density", "elastic", "friction")} | {"mass": None}
    options |= {
        "collides": limb.role != "HANDLE",
        "layers": whole.options.get("layers", 1) if limb.role == "BAKED" else OWN_LAYER,
    }
    return Settings(
        "SEMISTATIC" if len(limb.track) > 1 else "STATIC", False, options, first=whole.first, lifetime=whole.lifetime
    )


def _simulated(limb: Limb, whole: Settings, is_thrown: bool, conditions: Conditions) -> Settings:
    options, changes = dict(whole.options), {elapsed: dict(each) for elapsed, each in whole.changes.items()}
    cues = whole.cues or Cues({0: "DYNAMIC"}, "HIT" if options.get("dormant") else "NONE", 0, None)
    if limb.role == "CHAIN":
        if not (is_thrown and cues.wait == "HIT"):
            cues = Cues({0: "DYNAMIC"}, "NONE", 0, None)
            options.pop("dormant", None)
        options |= {} if is_thrown and whole.cues is None else dict.fromkeys(LAUNCH, (0, 0, 0))
        options["layers"], options["nogravity"] = options.get("layers", 1), options["nogravity"] or not limb.has_weight
        for each in (options, *changes.values()):
            each.pop("follow", None)
            each |= {"layers": each["layers"] | OWN_LAYER} if "layers" in each else {}
    options["mass"] = limb.mass or options["mass"]
    motions = {elapsed: cues.motion_at(elapsed) for elapsed in cues.motions}
    if len(limb.track) > 1 or limb.influence.min() == 0:
        motions = _fade(limb.influence, cues, options, changes)
    if len(limb.track) > 1 and motions[0] == "DYNAMIC" and cues.wait == "NONE":
        for name, own in zip(LAUNCH, _first_motion(limb, float(conditions.duration(0))), strict=True):
            options[name] = tuple((options[name] + own).tolist())
    changes = {elapsed: changes[elapsed] for elapsed in sorted(changes) if changes[elapsed]}
    return whole._replace(options=options, changes=changes, cues=cues._replace(motions=motions, is_led=True))


def _fade(influence: np.ndarray, cues: Cues, options: dict[str, Any], changes: Changes) -> dict[int, str]:
    """Returns the motions. With no influence a body is carried. With little it is pulled after what is shown."""
    motions: dict[int, str] = {}
    motion, own, given = "", options.get("follow", 0.0), None
    for elapsed in range(max(len(influence), max([*cues.motions, *changes]) + 1)):
        share = float(influence[min(elapsed, len(influence) - 1)])
        if (now := cues.motion_at(elapsed) if share else "SEMISTATIC") != motion:
            motions[elapsed] = motion = now
        own = changes.get(elapsed, {}).pop("follow", own)
        if (follow := max(own, round((1 - share) ** 4, 3) if share else 0.0)) != given:
            (changes.setdefault(elapsed, {}) if elapsed else options)["follow"] = given = follow
    return motions


def _first_motion(limb: Limb, duration: float) -> tuple[np.ndarray, np.ndarray]:
    centers = _centers(limb)
    return (centers[1] - centers[0]) / duration, frames.turn_between(limb.track[0], limb.track[1]) / duration


def joints_of(limbs: list[Limb], bodies: Bodies, owner: str, conditions: Conditions) -> list[Joint]:
    masses = np.array([_mass(bodies, index) for index in range(len(limbs))])
    beyond, roots = np.eye(len(limbs), dtype=bool), list(range(len(limbs)))
    for index, limb in reversed(list(enumerate(limbs))):
        if limb.parent is not None:
            beyond[limb.parent] |= beyond[index]
    for index, limb in enumerate(limbs):
        roots[index] = roots[limb.parent] if limb.parent is not None and limbs[limb.parent].role == limb.role else index
    gravity = REFERENCE_GRAVITY / conditions.units.length
    joints: list[Joint] = []
    for index, limb in enumerate(limbs):
        if limb.parent is not None and limb.turning and limb.is_simulated:
            load, whole = (_load(bodies, masses * beyond[x], x, gravity) for x in (index, roots[index]))
            own = beyond[roots[index]]
            depth = int(beyond[own][:, own].sum(axis=0).max())  # of the longest branch that it is part of
            strengths = [_strength(limb, float(muscle), load, whole, depth) for muscle in limb.muscle]
            friction = LIMP_FRICTION * load.moment * (limb.role == "RAGDOLL")
            ends = bodies.id_of(index), bodies.id_of(limb.parent)
            slack = ANCHOR_SLACK * float(bodies.reach[index])
            joints.append(
                _joint(Id(owner, len(joints) + 1), ends, limb, limbs[limb.parent], strengths, friction, slack)
            )
    colliding = [index for index, limb in enumerate(limbs) if limb.role != "HANDLE"]
    for a, b in sorted(overlapping(bodies, colliding)):
        if (limbs[a].is_simulated or limbs[b].is_simulated) and limbs[b].parent != a:
            joints.append(Joint(Id(owner, len(joints) + 1), "GENERIC", (bodies.id_of(b), bodies.id_of(a)), UNHELD, {}))
    return joints


def _mass(bodies: Bodies, index: int) -> float:
    own, options = bodies.fit_of(index).mass_properties, bodies.settings[index].options
    return (
        float(options["mass"] or options["density"] * own.volume) if own and bodies.settings[index].simulated else 0.0
    )


def _load(bodies: Bodies, masses: np.ndarray, index: int, gravity: float) -> Load:
    arms = frames.length(bodies.start_centers - bodies.starts[index, :3, 3])
    own = frames.length(bodies.mass_offsets)  # A rod's radius of gyration is its half length over √3.
    spread = np.maximum(own, bodies.reach / 2) ** 2 / 3
    return Load(
        float((masses * np.maximum(arms, bodies.reach / 4)).sum() * gravity),
        float((masses * (arms * arms + spread)).sum()),
    )


def _strength(limb: Limb, muscle: float, load: Load, whole: Load, depth: int) -> dict[str, float]:
    """The joints of a chain share its sag. An ankle carries only a foot, but must push against the whole body."""
    moment = load.moment * depth if limb.role == "CHAIN" else math.sqrt(load.moment * whole.moment)
    stiffness = FULL_MUSCLE * muscle * muscle * moment
    if limb.role == "CHAIN":
        damping = 2 * limb.damping * math.sqrt(depth * (stiffness + load.moment) * load.inertia)
        return {"muscle_stiffness": stiffness, "muscle_damping": damping}
    damping, limp = (2 * math.sqrt(each * load.inertia) for each in (stiffness, load.moment))
    return {
        "muscle_stiffness": stiffness,
        "muscle_damping": MUSCLE_DAMPING * damping,
        "turn_damping": LIMP_DAMPING * limp,
    }


def _joint(
    own: Id,
    ends: tuple[Id, Id],
    limb: Limb,
    parent: Limb,
    strengths: list[dict[str, float]],
    friction: float,
    slack: float,
) -> Joint:
    assert limb.turning
    anchors = frames.transform(parent.track[:, :3, :3].swapaxes(1, 2), limb.track[:, :3, 3] - parent.track[:, :3, 3])
    poses: Changes = {}
    anchor, latest = anchors[0], None
    for frame, reached in enumerate(limb.turning.ranges()):
        is_moved = frames.length(anchors[frame] - anchor) > slack
        if is_moved or reached != latest:
            anchor, latest = anchors[frame] if is_moved else anchor, reached
            poses[frame - 1] = limb.turning.options(reached, friction or None) | {
                "local_anchor_b": tuple(anchor.tolist())
            }
    start = {name: value for name, value in poses.pop(-1).items() if name != "local_anchor_b"}
    start |= limb.turning.placement() | {"anchor": tuple(limb.track[0, :3, 3].tolist())} | strengths[0]
    changes = {frame: now for frame, now in enumerate(strengths) if frame and now != strengths[frame - 1]}
    return Joint(own, "GENERIC" if limb.turning.is_hinge else "BALL", ends, start, changes, poses)
