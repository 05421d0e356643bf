"""Friction and impacts: what must stay, how far a thing slides, and what a symmetric hit gives."""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Cylinder, Sphere

from .trial import FPS, UPRIGHT, Dice, G, Track, Trial, X, Y, Z, ease, turn

SLIP = 0.01  # of the size, in 20 s


def slip_of(trial: Trial, track: Track, carrier: int, cargo: list[int], since: float = 0.0) -> float:
    seen = np.stack([track.seen_from(carrier, index) for index in cargo])[:, track.times >= since]
    return float(np.linalg.norm(seen - seen[:, :1], axis=2).max() / (SLIP * trial.size))


def add_cargo(trial: Trial, place: Any, friction: float) -> tuple[list[int], float]:
    """A stack of flat boxes. Also returns the sideways acceleration at which it would slip or tip."""
    size, densities = trial.size, trial.dice.densities(trial.dice.count(1, 4))
    crate = Box((size / 2, size / 2, size / 4))
    cargo = [
        trial.add(crate, position=place + Z * size * (level + 0.5) / 2, density=density, friction=friction)
        for level, density in enumerate(densities)
    ]
    return cargo, G * min(friction ** min(len(cargo), 2), 1 / (len(cargo) - 0.5))


def swell(t: float, ramp: float) -> float:
    """The way gone at a speed that rises smoothly to 1."""
    share = min(t / ramp, 1.0)
    return ramp * share**3 * (1 - share / 2) + max(t - ramp, 0.0)


def turntable(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), seconds=20.0)
    radius = trial.size * dice.between(2, 10)
    cargo, most = add_cargo(trial, X * radius, dice.between(0.4, 0.9))
    spin = min(math.sqrt(dice.between(0.1, 0.6) * most / radius), 8.0)
    ramp = max(6 * spin * radius / most, 1.0)
    deck = Cylinder(radius + trial.size, trial.size, center=(0, 0, -trial.size / 2))
    table = trial.key(deck, path=lambda t: ((0, 0, 0), turn(Z, spin * swell(t, ramp))))
    trial.law = lambda track: {"slip": slip_of(trial, track, table, cargo)}
    return trial


def rocking_deck(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), seconds=20.0)
    size, radius = trial.size, trial.size * dice.between(0, 4)
    cargo, most = add_cargo(trial, X * radius, dice.between(0.4, 0.9))
    tilt = dice.between(0.1, 0.45) * most / G
    pace = min(math.sqrt(dice.between(0.05, 0.3) * G / (radius + 2 * size)), 5.0)
    axis = Rotation.from_rotvec(Z * dice.between(0, math.tau)).apply(X)
    deck = Box((radius + size, radius + size, size / 2), center=(0, 0, -size / 2))
    ship = trial.key(deck, path=lambda t: ((0, 0, 0), turn(axis, tilt * math.sin(pace * t) * ease(pace * t / 6))))
    trial.law = lambda track: {"slip": slip_of(trial, track, ship, cargo)}
    return trial


def speeding_deck(dice: Dice) -> Trial:
    """It speeds up steadily from the first frame, or shuttles to and fro."""
    trial = Trial(dice, dice.size(), seconds=20.0)
    cargo, most = add_cargo(trial, np.zeros(3), dice.between(0.4, 0.9))
    push, pace = dice.between(0.1, 0.7) * most, dice.pick(0.0, dice.between(0.5, 5))
    way = lambda t: push * ((1 - math.cos(pace * t)) / pace**2 if pace else t * t / 2)  # noqa: E731
    deck = Box((2 * trial.size, 2 * trial.size, trial.size / 2), center=(0, 0, -trial.size / 2))
    wagon = trial.key(deck, path=lambda t: (X * way(t), UPRIGHT))
    trial.law = lambda track: {"slip": slip_of(trial, track, wagon, cargo)}
    return trial


def gripper(dice: Dice) -> Trial:
    """Keyed fingers close a little too far on a block, lift it, and turn it to and fro."""
    trial = Trial(dice, dice.size(), seconds=22.0)
    size, pinch = trial.size, trial.size * dice.spread(0.002, 0.04)
    pace, tilt, lifting = min(0.15 / trial.pace, 3.0), dice.between(0, 1.2), max(6 * trial.pace, 1.0)
    trial.add_floor(10 * size)
    block = trial.add(
        Box((size / 2,) * 3), position=Z * size / 2, friction=dice.between(0.3, 1), density=dice.spread(300, 2e4)
    )

    def path(t: float, side: int) -> tuple[Any, Any]:
        free = max(t - 1 - lifting, 0.0)
        rotation = turn((0.6, 0.0, 0.8), tilt * math.sin(pace * free) * ease(pace * free / 3))
        offset = Rotation.from_quat(rotation).apply(X * side * (size - (0.4 * size + pinch) * ease(t)))
        return offset + Z * size * (0.6 + 4 * ease((t - 1) / lifting)), rotation

    finger = Box((0.1 * size, 0.4 * size, 0.4 * size))
    fingers = [trial.key(finger, path=lambda t, side=side: path(t, side)) for side in (-1, 1)]
    trial.law = lambda track: {"slip": slip_of(trial, track, fingers[0], [block], since=1.0 + lifting / 10)}
    return trial


def coulomb_distance(points: Any, gyration: float, speed: float, spin: float, braking: float) -> float:
    """How far a face of evenly loaded points slides along X. The points are complex numbers."""
    velocity, angle, way, step = complex(speed), 0.0, 0.0j, speed / braking / 400
    while abs(velocity) > 0.01 * speed:
        at = points * complex(math.cos(angle), math.sin(angle))
        slip = velocity + 1j * spin * at
        drag = slip / np.abs(slip) * braking * step
        way, angle = way + velocity * step, angle + spin * step
        velocity, spin = velocity - drag.mean(), spin - (at.conj() * drag).imag.mean() / gyration
    return abs(way)


def spinning_slide(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size())
    size, friction = trial.size, dice.between(0.1, 0.5)
    half = np.array((size / 2, size / 2 * dice.pick(1.0, dice.between(0.4, 1)), size / 16))
    across = (np.arange(24) + 0.5) / 12 - 1
    points = (across * half[0] + 1j * across[:, None] * half[1]).ravel()
    shape: Any = Box(half)
    if half[0] == half[1] and dice.pick(True, True, False):
        shape, points = Cylinder(size / 2, size / 8), points[np.abs(points) < size / 2]
    speed = math.sqrt(2 * friction * G * size * dice.between(1, 8))
    spin = dice.spread(0.3, 5) * speed / (size / 2)
    right = coulomb_distance(points, float((np.abs(points) ** 2).mean()), speed, spin, friction * G)
    trial.add_floor(3 * right + size)
    puck = trial.add(shape, position=Z * size / 16, velocity=X * speed, spin=Z * spin, friction=friction)
    trial.seconds = 3 * right / speed + 0.2
    trial.law = lambda track: {"distance": abs(np.linalg.norm(track.position[-1, puck, :2]) / right - 1) / 0.15}
    return trial


def symmetric_hit(dice: Dice) -> Trial:
    """A ball into two or into a rack, or a plank into two cubes, with nothing else to act."""
    trial = Trial(dice, dice.size(), gravity=0.0)
    size, rows = trial.size, dice.pick(1, 1, 2, 3, 5)
    material = {
        "elastic": dice.pick(0.0, 1.0, dice.between(0.3, 1)),
        "friction": dice.pick(0.0, dice.between(0.1, 0.7)),
    }
    speed, densities = dice.spread(0.5, 20) * size / trial.pace, dice.densities(2)
    striker, struck = Sphere(size / 2), Sphere(size / 2)
    places = [(0.75**0.5 * row, column - row / 2) for row in range(rows) for column in range(row + 1)]
    if rows == 1:
        places = [(0.0, -0.5), (0.0, 0.5)]
        if dice.pick(True, False):
            striker, struck = Box((size / 2, 2 * size, size / 2)), Box((size / 2,) * 3)
            places = [(0.0, side * 1.2) for side in (-1, 1)]
    trial.add(striker, position=-X * size * dice.between(1.5, 3), velocity=X * speed, density=densities[0], **material)
    order = [places[index] for index in dice.random.permutation(len(places))]
    for x, y in order:
        trial.add(struck, position=(x * size, y * size, 0), density=densities[1], **material)
    mirrors = [0, *(order.index((x, -y)) + 1 for x, y in order)]
    trial.seconds = 4 * size / speed + 2 / FPS

    def law(track: Track) -> dict[str, float]:
        ends, energy = track.velocity[-1], trial.energy(track)
        lopsided = np.linalg.norm(ends - ends[mirrors] * (1, -1, 1), axis=1).max() / speed
        return {"symmetry": lopsided / 0.01, "energy": (energy.max() / energy[0] - 1) / 0.001}

    trial.law = law
    return trial


def cradle(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), gravity=0.0)
    size, count = trial.size, dice.count(3, 9)
    incoming, speed = dice.count(1, count - 1), dice.spread(0.5, 10) * size / trial.pace
    for index in range(count):
        comes = index < incoming
        trial.add(Sphere(size / 2), position=X * size * (index - 1.3 * comes), velocity=X * speed * comes, elastic=1.0)
    trial.seconds, right = 2 * size / speed + 2 / FPS, speed * (np.arange(count) >= count - incoming)
    trial.law = lambda track: {"speeds": np.abs(track.velocity[-1, :, 0] - right).max() / (0.01 * speed)}
    return trial


def wobbling_disc(dice: Dice) -> Trial:
    """It rolls steadily on its rim round a still centre, with no rolling friction, for ten turns of the wobble."""
    trial = Trial(dice, dice.size())
    radius, tilt = trial.size / 2, dice.between(0.1, 0.8)
    thick = radius * dice.between(0.05, 0.2)
    axis, down = np.array((math.sin(tilt), 0, math.cos(tilt))), np.array((math.cos(tilt), 0, -math.sin(tilt)))
    arm = radius * down - thick / 2 * axis
    spin = arm * down[2] / (arm @ down)  # for a wobble of one radian a second
    momentum = (radius**2 / 4 + thick**2 / 12) * (spin @ down) * down + radius**2 / 2 * (spin @ axis) * axis
    wobble = math.sqrt(np.cross(arm, G * Z)[1] / np.cross(Z, momentum)[1])
    trial.add_floor(10 * radius)
    trial.add(
        Cylinder(radius, thick), position=-Z * arm[2], rotation=turn(Y, tilt), spin=spin * wobble, rolling_friction=0.0
    )
    trial.seconds = 10 * math.tau / wobble

    def law(track: Track) -> dict[str, float]:
        energy = trial.energy(track) - trial.parts[1].mass * G * thick / 2
        return {"energy": np.abs(energy / energy[0] - 1).max() / 0.01}

    trial.law = law
    return trial
