"""A body and its wheels as a vehicle: where its axles are, and a joint for each wheel."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.fit import Fit
from ..engine.kernel.vectors import Vec3
from ..engine.tolerances import REFERENCE_GRAVITY
from .bodies import Bodies, Changes
from .ids import Id
from .prototypes import Prototype
from .ropes import distances_along, resampled
from .values import Conditions, Joint

TRAVEL = 0.75  # of a wheel's radius, up and down
LOW_WEIGHT = 0.35  # of its height over the axles, at which a body's centre of mass is put: engines and frames lie low
CORNERING, BRAKING = 0.7, 0.9  # in g, of a road car on dry tarmac
TIPPING = 0.6  # the share of what would tip it over, that it takes corners with
LOCK = math.radians(40)
GENTLE = 0.6  # of those, that it plans with along a path


class Build(NamedTuple):
    """The settings that are read once."""

    frequency: float
    damping: float
    driven: str  # ALL, FRONT or REAR
    steered: str
    is_flipped: bool
    acceleration: float


class Chassis(NamedTuple):
    """Vectors are in the body's frame."""

    forward: tuple[float, ...]
    left: tuple[float, ...]
    pivot: tuple[float, ...]  # the middle of the wheels that do not steer
    wheelbase: float  # from there to those that do; negative if they are behind
    cornering: float  # m/s²
    braking: float
    path: tuple[tuple[float, ...], ...]  # points, each with the speed at which it can be passed
    is_loop: bool


class Wheel(NamedTuple):
    chassis: Chassis
    ahead: float  # of the pivot
    aside: float
    radius: float
    steers: bool
    drive: float  # N m
    brake: float
    controls: dict[str, Any]  # throttle, brake, steering, top_speed, holds, is_steady
    changes: Changes


class Layout(NamedTuple):
    """In the world."""

    axes: np.ndarray  # forward, left and up, as rows
    centers: np.ndarray
    radii: np.ndarray
    widths: np.ndarray

    @property
    def places(self) -> np.ndarray:
        return frames.transform(self.axes, self.centers)

    def among(self, which: str) -> np.ndarray:
        ahead = self.places[:, 0] - (self.places[:, 0].min() + self.places[:, 0].max()) / 2
        is_front = ahead > self.radii.min() / 2
        return {"FRONT": is_front, "REAR": ~is_front, "ALL": is_front | True, "NONE": is_front & False}[which]


def _bounds(wheel: Bodies, axes: np.ndarray) -> np.ndarray:
    pose, shapes = wheel.starts[0], wheel.fit_of().shapes
    local = frames.transform(pose[:3, :3].T, axes)
    reach = [[side * max(x.extent(Vec3(*(side * way).tolist())) for x in shapes) for way in local] for side in (-1, 1)]
    bounds: np.ndarray = np.array(reach) + frames.transform(axes, pose[:3, 3])
    return bounds


def layout_of(body: Bodies, wheels: list[Bodies], is_flipped: bool) -> Layout:
    """A wheel has two equal moments of inertia, and turns about the third. The front is the body's −Y, or its X."""
    centers, tensor = np.array([wheel.start_centers[0] for wheel in wheels]), np.zeros((3, 3))
    for wheel in wheels:
        own, turn = wheel.fit_of().mass_properties, wheel.starts[0, :3, :3]
        tensor += turn @ own.inertia @ turn.T / np.trace(own.inertia) if own else 0
    spread, (moments, ways) = centers - centers.mean(axis=0), np.linalg.eigh(tensor)
    sizes, lines = np.linalg.eigh(spread.T @ spread)
    is_flat = sizes[1] > 1e-3 * sizes[2]
    left = (
        ways[:, int(np.abs(moments - moments[1]).argmax())]
        if np.ptp(moments) > 0.02 * moments[1]
        else lines[:, 2 - is_flat]
    )
    up = lines[:, 0] if is_flat else np.array([0.0, 0.0, 1.0])
    for _ in range(2):  # Wheels of two sizes touch the ground in another plane than that of their centres.
        up = frames.unit(up - left * (up @ left)) * math.copysign(
            1, up[2] + 0.1 * up @ frames.unit(body.start_centers[0] - centers.mean(axis=0))
        )
        forward = frames.cross(left, up)
        if (forward @ body.starts[0, :3, :3] @ (0.5, -1, 0.25) < 0) != is_flipped:
            forward, left = -forward, -left
        axes = np.array([forward, left, up]).round(9) + 0.0
        bounds = np.array([_bounds(wheel, axes) for wheel in wheels])
        halves, middles = np.ptp(bounds, axis=1) / 2, frames.transform(axes.T, bounds.mean(axis=1))
        feet = middles - up * halves[:, 2:] - middles.mean(axis=0) + up * halves[:, 2].mean()
        up = np.linalg.eigh(feet.T @ feet)[1][:, 0] if is_flat else up
    if not np.ptp(frames.dot(middles, left)) > halves[:, 1].max():
        raise ValueError("its wheels stand in one line, so it would fall over")
    return Layout(axes, middles, halves[:, ::2].max(axis=1), 2 * halves[:, 1])


def _mass(bodies: Bodies) -> float:
    return bodies.mass or 0.0


def as_body(body: Bodies, layout: Layout) -> Bodies:
    """With its weight low, unless the artist has placed that."""
    (settings,), pose, up = body.settings, body.starts[0], layout.axes[2]
    height = max(float(frames.dot(body.start_centers[0] - layout.centers.mean(axis=0), up)), 0.0)
    offset = body.mass_offsets[0] - frames.transform(pose[:3, :3].T, up) * height * (1 - LOW_WEIGHT)
    return replace(
        body, settings=[settings._replace(options={"mass_offset": tuple(offset.tolist())} | settings.options)]
    )


def as_wheel(wheel: Bodies, body: Bodies, layout: Layout, number: int) -> Bodies:
    """A true cylinder of the same mass, whatever its tread, which starts to roll at the speed of the body."""
    (settings,), pose, radius = wheel.settings, wheel.starts[0], float(layout.radii[number])
    center = frames.transform(pose[:3, :3].T, layout.centers[number] - pose[:3, 3])
    turn = frames.to_quaternions(frames.axes_around(frames.transform(pose[:3, :3].T, layout.axes[1])))
    shape = engine.Cylinder(radius, float(layout.widths[number]), center, turn)
    velocity, spin = (np.array(body.settings[0].options[name]) for name in ("velocity", "angular_velocity"))
    velocity = velocity + frames.cross(spin, layout.centers[number] - body.start_centers[0])
    spin = spin + layout.axes[1] * frames.dot(velocity, layout.axes[0]) / radius
    options = {"velocity": tuple(velocity.tolist()), "angular_velocity": tuple(spin.tolist()), "mass": _mass(wheel)}
    return replace(
        wheel,
        settings=[settings._replace(options=settings.options | options)],
        prototypes=[Prototype(Fit((shape,), shape.mass_properties), 0, {})],
        fingerprint=(wheel.fingerprint, center.tobytes(), turn.tobytes(), radius, shape.height),
        as_room=None,
    )


def joints_of(
    body: Bodies,
    wheels: list[Bodies],
    layout: Layout,
    build: Build,
    path: tuple[np.ndarray, bool] | None,
    controls: tuple[dict[str, Any], Changes],
    conditions: Conditions,
) -> list[Joint]:
    """Each spring has its share of the body on it, and is preloaded so that the vehicle stands as it was modelled."""
    gravity, pose, places = REFERENCE_GRAVITY / conditions.units.length, body.starts[0], layout.places
    center = frames.transform(
        layout.axes, pose[:3, 3] + frames.transform(pose[:3, :3], np.array(body.settings[0].options["mass_offset"]))
    )
    balance = np.vstack([np.ones(len(wheels)), (places - center)[:, :2].T])
    shares = np.maximum(np.linalg.lstsq(balance, (1, 0, 0), rcond=1e-3)[0].round(9), 0.1 / len(wheels))
    steers, driven = layout.among(build.steered), layout.among(build.driven)
    steers, driven = steers & ~steers.all(), driven | ~driven.any()
    pivot, total = places[~steers].mean(axis=0), _mass(body) + sum(map(_mass, wheels))
    height = max(center[2] - (places[:, 2] - layout.radii).mean(), layout.radii.min())
    cornering = gravity * min(CORNERING, TIPPING * np.ptp(places[:, 1]) / 2 / height)
    in_world = *layout.axes[:2], frames.transform(layout.axes.T, pivot) - pose[:3, 3]
    forward, left, middle = (tuple(frames.transform(pose[:3, :3].T, each).tolist()) for each in in_world)
    path = path and (_facing(*path, pose[:3, 3], layout.axes[0]), path[1])
    chassis = Chassis(
        forward,
        left,
        middle,
        float(places[steers, 0].mean() - pivot[0]) if steers.any() else 0.0,
        float(cornering),
        BRAKING * gravity,
        _course(*path, GENTLE * cornering, GENTLE * BRAKING * gravity, float(layout.radii.mean())) if path else (),
        bool(path and path[1]),
    )
    rotation, pace, joints = frames.to_quaternions(layout.axes[[2, 0, 1]].T), math.tau * build.frequency, []
    for number, (wheel, share, radius) in enumerate(
        zip(wheels, (shares / shares.sum()).tolist(), layout.radii.tolist(), strict=True)
    ):
        sprung, moved = share * _mass(body), _mass(wheel) * (1 - _mass(wheel) / total)  # The engine damps the latter.
        spring = engine.Axis(
            limits=(-TRAVEL * radius, TRAVEL * radius),
            spring_stiffness=sprung * pace * pace,
            spring_damping=build.damping * math.sqrt(sprung / moved),
            spring_rest=-gravity / (pace * pace),
        )
        locked = engine.Axis(locked=True)
        axes = (
            spring,
            locked,
            locked,
            engine.Axis(motor_target=0.0) if steers[number] else locked,
            locked,
            engine.Axis(),
        )
        drive = build.acceleration * total * radius * float(driven[number] * shares[number] / shares[driven].sum())
        (ahead, aside), brake = (places[number] - pivot)[:2].tolist(), chassis.braking * total * share * radius
        own = Wheel(chassis, ahead, aside, radius, bool(steers[number]), drive, brake, *controls)
        options = {"anchor": tuple(layout.centers[number].tolist()), "rotation": tuple(rotation.tolist()), "axes": axes}
        joints.append(
            Joint(
                Id(f"wheels of {body.owner}", number + 1),
                "GENERIC",
                (wheel.id_of(0), body.id_of(0)),
                options,
                {},
                wheel=own,
            )
        )
    return joints


def _facing(line: np.ndarray, is_loop: bool, place: np.ndarray, forward: np.ndarray) -> np.ndarray:
    """In the direction in which a vehicle faces, unless that would leave it hardly any way to go."""
    points = resampled(line, 200)
    nearest = int(frames.length(points[:-1] - place).argmin())
    is_against = frames.dot(points[nearest + 1] - points[nearest], forward) < 0
    return line[::-1] if is_against and (is_loop or nearest > len(points) // 10) else line


def _course(
    line: np.ndarray, is_loop: bool, cornering: float, braking: float, radius: float
) -> tuple[tuple[float, ...], ...]:
    """It slows in time for each bend, and for the end."""
    length = distances_along(line)[-1]
    points = resampled(line, count := min(max(round(length / radius / 2), 4), 4000))
    step, span = length / count, min(3, count // 2)
    around = np.concatenate([points[-span - 1 : -1], points, points[1 : span + 1]]) if is_loop else points
    bends = frames.length(around[: -2 * span] + around[2 * span :] - 2 * around[span:-span]) / (span * step) ** 2
    squares = cornering / np.maximum(bends if is_loop else np.pad(bends, span, "edge"), 1e-9)
    squares[-1] *= is_loop
    for index in [*range(count - 1, -1, -1)] * (1 + is_loop):
        squares[index] = min(squares[index], squares[index + 1] + 2 * braking * step)
        squares[-1] = squares[0] if is_loop else 0.0
    return tuple(map(tuple, np.column_stack([points, np.sqrt(squares)]).tolist()))
