"""Works a vehicle's throttle, brakes and steering before each frame. It keeps nothing, so any frame can follow."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.trigonometry import cosine
from ..engine.kernel.vectors import Vec3, arctangent, clamp, dot, rotate
from ..shot.vehicles import LOCK, Chassis, Wheel

STOPPED = 1.0  # wheel radii a second
STEERING_SPEED = 3.0  # rad/s
LOOK_AHEAD = 0.35  # s, or a wheelbase if that is further


def drive(wheels: list[tuple[Wheel, "engine.Joint"]], elapsed: int) -> None:
    if not wheels:
        return
    (first, joint), controls = wheels[0], dict(wheels[0][0].controls)
    for frame, change in first.changes.items():
        controls |= change if frame <= elapsed else {}
    body, chassis = joint.solid_b, first.chassis
    assert body
    speed, wanted = (
        dot(body.velocity, rotate(body.rotation, Vec3(*chassis.forward))),
        controls["throttle"] * controls["top_speed"],
    )
    bend, brake = (
        _tangent(clamp(controls["steering"], -1.4, 1.4)) / (abs(chassis.wheelbase) or math.inf),
        controls["brake"],
    )
    if chassis.path:
        pursued, allowed = _pursue(chassis, body, speed)
        bend, wanted = bend + pursued, min(wanted, allowed) * (allowed > STOPPED * first.radius)
        brake = max(brake, float(allowed <= STOPPED * first.radius))
    if controls["is_steady"] and speed * speed * abs(bend) > chassis.cornering:
        bend = math.copysign(chassis.cornering / (speed * speed), bend)
    if controls["holds"] and not wanted and abs(speed) < STOPPED * first.radius:
        brake = 1.0
    for wheel, joint in wheels:
        assert joint.axes
        # Ackermann's geometry: all axles point to one centre, and each wheel has the speed of its own circle.
        across, along = wheel.ahead * bend * wheel.steers, 1 - wheel.aside * bend
        steering = replace(joint.axes[3], motor_target=arctangent(across, max(along, 0.2)), motor_speed=STEERING_SPEED)
        spin = wanted * math.sqrt(across * across + along * along) / wheel.radius
        axes = (
            *joint.axes[:3],
            steering if wheel.steers else joint.axes[3],
            joint.axes[4],
            _motor(wheel, spin, brake, bool(chassis.path) and speed > wanted),
        )
        if axes != joint.axes:
            joint.axes = axes


def _tangent(angle: float) -> float:
    return math.copysign(math.sqrt(1 / cosine(angle) ** 2 - 1), angle)


def _motor(wheel: Wheel, spin: float, brake: float, is_slowing: bool) -> "engine.Axis":
    torque = wheel.drive * (spin != 0) * (1 - brake) - wheel.brake * brake
    if torque < 0 or (is_slowing and spin):
        return engine.Axis(motor_speed=spin * (torque >= 0), motor_force=-torque if torque < 0 else wheel.brake)
    return engine.Axis(motor_speed=spin, motor_force=torque) if torque else engine.Axis()


@lru_cache(maxsize=64)
def _arrays(path: Any) -> np.ndarray:
    return np.array(path)


def _pursue(chassis: Chassis, body: "engine.Solid", speed: float) -> tuple[float, float]:
    """The curvature of the arc to a point ahead on the path (Coulter, 1992), and the speed that is safe there."""
    path, place = _arrays(chassis.path), np.array(body.position + rotate(body.rotation, Vec3(*chassis.pivot)))
    forward, left = (np.array(rotate(body.rotation, Vec3(*each))) for each in (chassis.forward, chassis.left))
    steps, apart = np.diff(path[:, :3], axis=0), path[:-1, :3] - place
    step, base = float(frames.length(steps).mean()), abs(chassis.wheelbase) or 1.0
    # Where a path crosses itself or comes back beside itself, the heading tells which part it is on.
    nearest = int((frames.length(apart) + 2 * base * (1 - frames.dot(frames.unit(steps), forward))).argmin())
    ahead = nearest + math.ceil(max(LOOK_AHEAD * abs(speed), base) / step)
    beyond = 0 if chassis.is_loop else max(ahead - len(steps) + 1, 0)
    goal = apart[(ahead - beyond) % len(steps)] + steps[-1] * beyond
    along, aside = float(frames.dot(goal, forward)), float(frames.dot(goal, left))
    sharpest = _tangent(LOCK) / base
    bend = 2 * aside / (along * along + aside * aside) if along > 0 else math.copysign(sharpest, aside)
    bend = clamp(bend, -sharpest, sharpest)
    return bend, min(float(path[nearest + 1, 3]), math.sqrt(chassis.cornering / max(abs(bend), 1e-9)))
