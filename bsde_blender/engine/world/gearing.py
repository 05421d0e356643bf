"""Sets up the two gauges of a gear, rack, screw or pulley joint."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..geometry import frames
from ..geometry.records import NONE
from ..joints.types import JointType
from ..kernel.vectors import (
    IDENTITY,
    Z_AXIS,
    ZERO,
    Quat,
    Vec3,
    across,
    compose,
    conjugate,
    cross,
    dot,
    length,
    rotate,
    unrotate,
)
from ..records.joints import DISTANCE, SLIDE, TURN
from ..records.state import Motion
from ..tolerances import ALIGNED_ANGLE, ALIGNED_OFFSET
from .solid import Solid

if TYPE_CHECKING:
    from .joint import Joint

LEAD = 0.2  # of a screw's width; coarse threads have about that


class Axle(NamedTuple):
    """The hinge or slider that a solid runs on, in the world."""

    solid: Solid
    carrier: Solid | None
    kind: JointType
    anchor: Vec3
    rotation: Quat

    @property
    def axis(self) -> Vec3:
        return rotate(self.rotation, Z_AXIS)

    @property
    def center(self) -> Vec3:
        return self.anchor + self.axis * dot(self.solid.center_of_mass - self.anchor, self.axis)

    @property
    def radius(self) -> float:
        origin, axis = np.array(unrotate(self.solid.rotation, self.anchor - self.solid.position)), self.axis
        return float(
            frames.length(
                frames.cross(self.solid.vertices - origin, np.array(unrotate(self.solid.rotation, axis)))
            ).max(initial=0)
        )


class Axles(NamedTuple):
    """Of solids A and B."""

    a: Axle
    b: Axle

    def settings(self, kind: JointType) -> dict[str, Any]:
        """Those of the joint that follow from them. `sense` is positive if both go forwards together."""
        a, b = self
        own = {"anchor_a": a.anchor, "anchor_b": b.anchor, "rotation_a": a.rotation, "rotation_b": b.rotation}
        if kind == JointType.GEAR:
            radius_a, radius_b = self._pitch_radii()
            pitch = a.center + (b.center - a.center) * (radius_a / (radius_a + radius_b))
            agreement = dot(cross(a.axis, pitch - a.center), cross(b.axis, pitch - b.center))
            is_coaxial = abs(agreement) < (ALIGNED_OFFSET * min(radius_a, radius_b)) ** 2
            return own | {"sense": dot(a.axis, b.axis) if is_coaxial else agreement, "ratio": radius_b / radius_a}
        pinion, rack = (a, b) if a.kind == JointType.HINGE else (b, a)
        sense = dot(cross(pinion.axis, rack.solid.center_of_mass - pinion.center), rack.axis)
        return own | {"sense": sense, "lead": math.tau * _rolling_radius(pinion, rack)}

    def _pitch_radii(self) -> tuple[float, float]:
        """Teeth reach as far beyond the pitch circle on both wheels, and the two circles touch."""
        a, b = self
        radius_a, radius_b = a.radius, b.radius
        overlap = radius_a + radius_b - length(across(b.anchor - a.anchor, a.axis))
        meshes = length(cross(a.axis, b.axis)) < ALIGNED_ANGLE and 0 < overlap < min(radius_a, radius_b)
        return radius_a - meshes * overlap / 2, radius_b - meshes * overlap / 2


def _rolling_radius(pinion: Axle, rack: Axle) -> float:
    """Half way into the rack's teeth, if the pinion reaches in between them."""
    toward = cross(pinion.axis, rack.axis)
    toward = toward * math.copysign(1, dot(toward, rack.solid.center_of_mass - pinion.center))
    heights = frames.dot(rack.solid.vertices, np.array(unrotate(rack.solid.rotation, toward)))
    tips = dot(rack.solid.position - pinion.center, toward) + heights.min(initial=math.inf)
    return (pinion.radius + tips) / 2 if pinion.radius / 2 < tips < pinion.radius else pinion.radius


def find_axles(kind: JointType, a: Solid, b: Solid | None, joints_of: Any) -> Axles:
    """`joints_of` gives the joints of a solid. Raises ValueError, with the cause, if they have none."""
    if b is None:
        raise ValueError(f"a {kind.name.lower()} joint needs two solids")
    choices = [_axles_of(solid, joints_of(solid), other) for solid, other in ((a, b), (b, a))]
    wanted = {JointType.HINGE} if kind == JointType.GEAR else {JointType.HINGE, JointType.SLIDER}
    pairs = [(x, y) for x in choices[0] for y in choices[1] if {x.kind, y.kind} == wanted]
    if not pairs and kind == JointType.RACK:
        raise ValueError(f"a rack joint needs a hinge on one of {a} and {b}, and a slider on the other")
    if not pairs:
        lacking = (x for x, own in zip((a, b), choices, strict=True) if all(y.kind != JointType.HINGE for y in own))
        raise ValueError(f"a gear joint needs two axles, and {next(lacking)} has no hinge")
    first, second = next((pair for pair in pairs if pair[0].carrier is pair[1].carrier), pairs[0])
    return Axles(_on_arm(first, second, joints_of), _on_arm(second, first, joints_of))


def _axles_of(solid: Solid, joints: list["Joint"], other: Solid) -> list[Axle]:
    """Those that hold it come before those by which it holds something else, as a crank holds its rod."""
    found = []
    for joint in joints:
        carrier = joint.solid_b if joint.solid_a is solid else joint.solid_a
        if joint.type in (JointType.HINGE, JointType.SLIDER) and not joint.broken and carrier is not other:
            axle = Axle(solid, carrier, joint.type, joint.anchor, joint.rotation)
            off_centre = length(axle.center - solid.center_of_mass) > 0.25 * solid.radius
            found.append((off_centre and joint.type == JointType.HINGE, joint.solid_a is not solid, axle))
    return [each[2] for each in sorted(found, key=lambda each: each[:2])]


def _on_arm(sun: Axle, planet: Axle, joints_of: Any) -> Axle:
    """A sun wheel turns against the arm that carries its planet, if that arm turns about the same axis."""
    arm = planet.carrier
    for joint in joints_of(arm) if arm and arm is not sun.carrier and arm.motion != Motion.STATIC else ():
        if joint.type == JointType.HINGE and planet.solid not in (joint.solid_a, joint.solid_b):
            is_near = length(across(joint.anchor - sun.anchor, sun.axis)) < ALIGNED_OFFSET * sun.solid.radius
            if is_near and length(cross(joint.axis, sun.axis)) < ALIGNED_ANGLE and sun.kind == JointType.HINGE:
                return sun._replace(carrier=arm)
    return sun


def screw_lead(solid: Solid, anchor: Vec3, rotation: Quat) -> float:
    return 2 * LEAD * Axle(solid, None, JointType.SCREW, anchor, rotation).radius


def mount_gauges(coupling: Any, axles: Axles) -> None:
    for number, (gauge, axle) in enumerate(zip(coupling["gauges"], axles, strict=True)):
        position, rotation = (axle.carrier.position, axle.carrier.rotation) if axle.carrier else (ZERO, IDENTITY)
        gauge["kind"], gauge["is_of_base"], end = (
            TURN if axle.kind == JointType.HINGE else SLIDE,
            number,
            gauge["carrier"],
        )
        end["body"] = axle.carrier.index if axle.carrier else NONE
        end["anchor"], end["frame"] = (
            unrotate(rotation, axle.anchor - position),
            compose(conjugate(rotation), axle.rotation),
        )


def write_coupling(joint: "Joint", record: Any, settings: dict[str, Any], changes: dict[str, Any]) -> None:
    """A new ratio counts from where the solids are, as when a gearbox shifts."""
    coupling, span = record["coupling"], min(x.radius for x in (joint.solid_a, joint.solid_b) if x)
    gauges, sense = coupling["gauges"], math.copysign(1, settings.get("sense", 1))
    if joint.type == JointType.PULLEY:
        for number, (gauge, side) in enumerate(zip(gauges, "ab", strict=True)):
            gauge["kind"], gauge["is_of_base"] = DISTANCE, number
            gauge["carrier"] = NONE, 0, settings[f"wheel_{side}"], IDENTITY
        gauges["factor"], coupling["level"], coupling["is_slack"] = (1, settings["ratio"]), settings["length"], True
        return
    if joint.type == JointType.SCREW:
        gauges["kind"], gauges["carrier"] = (SLIDE, TURN), record["base"]
    if joint.type == JointType.GEAR:
        factors = np.array([1, -sense * settings["ratio"]]) * (span / max(abs(settings["ratio"]), 1))
    else:
        factors = np.where(gauges["kind"] == SLIDE, 1, -sense * settings["lead"] / math.tau)
    if changes.keys() & {"ratio", "lead"}:
        gauges["factor"], coupling["level"] = factors, (factors * gauges["position"]).sum()
