"""Jointed things: beams, pendulums, and linkages with loops that a motor drives fast."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Sphere

from .trial import Dice, G, Track, Trial, X, Y, Z, turn

PIN_GAP = 0.001  # of the shortest link
ORIGIN = np.zeros(3)
# The lengths of Theo Jansen's leg, by his letters
JANSEN = {"a": 38.0, "b": 41.5, "c": 39.3, "d": 40.1, "e": 55.8, "f": 39.4, "g": 36.7, "h": 65.7, "i": 49.0}
JANSEN |= {"j": 50.0, "k": 61.9, "l": 7.8, "m": 15.0}


def add_beam(trial: Trial, count: int, is_bridge: bool) -> list[int]:
    """Planks along X on fixed joints, held by the world at one end or both."""
    size = trial.size
    plank = Box((0.45 * size, size * trial.dice.between(0.1, 2), size * trial.dice.between(0.03, 0.3)))
    densities = trial.dice.densities(count)
    planks = [trial.add(plank, position=X * size * (index + 0.5), density=densities[index]) for index in range(count)]
    for index, (before, after) in enumerate(itertools.pairwise([None, *planks, *[None] * is_bridge])):
        trial.join("FIXED", *((before, None) if after is None else (after, before)), X * size * index)
    return planks


def beam(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), seconds=3.0)
    planks = add_beam(trial, dice.count(2, 49), dice.pick(True, False))
    length = trial.size * len(planks)
    trial.law = lambda track: {"sag": np.abs(track.position - track.position[0]).max() / (0.001 * length)}
    return trial


def add_pendulum(trial: Trial, base: int | None, top: Any, ways: list[Any], kind: str) -> list[int]:
    """Bars that point these ways from `top`, each too short to touch the next but one."""
    bars, size = [], trial.size
    bar = Box((size / 20, size / 20, 0.45 * size))
    for way, density in zip(ways, trial.dice.densities(len(ways)), strict=True):
        rotation = Rotation.align_vectors([way], [-Z])[0].as_quat()
        bars.append(trial.add(bar, position=top + way * size / 2, rotation=rotation, density=density))
        trial.join(kind, bars[-1], bars[-2] if len(bars) > 1 else base, top, Y)
        top = top + way * size
    return bars


def pendulum(dice: Dice) -> Trial:
    """Of 2 to 5 links that pass through each other, let go bent, for ten swings of the whole."""
    trial = Trial(dice, dice.size(), solids_meet=False)
    kind, count, lean = dice.pick("HINGE", "BALL"), dice.count(2, 5), dice.between(0.2, 1.6)
    turns = [(0, lean + dice.between(-0.4, 0.4), (kind == "BALL") * dice.between(-0.5, 0.5)) for _ in range(count)]
    add_pendulum(trial, None, ORIGIN, list(Rotation.from_euler("xyz", turns).apply(-Z)), kind)
    trial.seconds = 10 * math.tau * math.sqrt(2 * count * trial.size / (3 * G))
    hanging = -sum(part.mass * G * trial.size * (index + 0.5) for index, part in enumerate(trial.parts))

    def law(track: Track) -> dict[str, float]:
        energy = trial.energy(track) - hanging
        gap = trial.widest_gap(track) / (PIN_GAP * trial.size)
        return {"energy": np.abs(energy / energy[0] - 1).max() / 0.01, "pins": gap}

    trial.law = law
    return trial


def meeting(p: Any, from_p: float, q: Any, from_q: float) -> Any:
    """The point in the plane of X and Z at these distances, on the left of the way from p to q."""
    way = math.dist(p, q)
    along = (from_p**2 - from_q**2 + way**2) / (2 * way)
    return p + (q - p) * along / way + np.cross(q - p, Y) * math.sqrt(from_p**2 - along**2) / way


def add_linkage(
    trial: Trial, links: list[tuple[Any, ...]], pins: list[tuple[int, int | None, Any]], base: int | None
) -> list[int]:
    """Each link is the points that it spans. The first pin is the crank's, which its motor turns fast."""
    size, parts = trial.size, []
    for points, density in zip(links, trial.dice.densities(len(links)), strict=True):
        way, center = points[1] - points[0], np.mean(points, axis=0)
        depth = max(
            size / 10, *(np.linalg.norm(np.cross(point - center, way)) / np.linalg.norm(way) for point in points)
        )
        bar = Box((np.linalg.norm(way) / 2, size / 10, depth))
        parts.append(trial.add(bar, position=center, rotation=turn(Y, math.atan2(-way[2], way[0])), density=density))
    for a, b, point in pins:
        trial.join("HINGE", parts[a], base if b is None else parts[b], point, Y)
    crank = trial.joints[-len(pins)]
    crank.speed = trial.dice.pick(-1, 1) * min(trial.dice.spread(0.3, 10) / trial.pace, 100.0)
    trial.seconds = max(5 * math.tau / abs(crank.speed), 0.5)

    def law(track: Track) -> dict[str, float]:
        lag = np.abs(track.spin[len(track.times) // 2 :, parts[0], 1] / crank.speed - 1).max()
        return {"pins": trial.widest_gap(track) / (PIN_GAP * size), "speed": lag / 0.02}

    trial.law = law
    return parts


def crank_pin(trial: Trial) -> Any:
    return Rotation.from_rotvec(Y * trial.dice.between(0, math.tau)).apply(X * trial.size)


def add_four_bar(trial: Trial, base: int | None) -> list[int]:
    """By Grashof's rule its crank, of the trial's size, turns fully, and it keeps clear of its dead points."""
    ground = trial.size * trial.dice.between(2.5, 4)
    coupler, rocker = (ground * trial.dice.between(0.8, 1.15) for _ in range(2))
    pin, foot = crank_pin(trial), X * ground
    knee = meeting(pin, coupler, foot, rocker)
    pins = [(0, None, ORIGIN), (1, 0, pin), (2, 1, knee), (2, None, foot)]
    return add_linkage(trial, [(ORIGIN, pin), (pin, knee), (knee, foot)], pins, base)


def four_bar(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), solids_meet=False)
    add_four_bar(trial, None)
    return trial


def crank_and_piston(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), solids_meet=False)
    pin, rod = crank_pin(trial), trial.size * dice.between(1.5, 5)
    wrist = X * (pin[0] + math.sqrt(rod**2 - pin[2] ** 2))
    links = [(ORIGIN, pin), (pin, wrist), (wrist - X * trial.size, wrist + X * trial.size)]
    piston = add_linkage(trial, links, [(0, None, ORIGIN), (1, 0, pin), (2, 1, wrist)], None)[2]
    trial.join("SLIDER", piston, None, wrist, X)
    return trial


def jansen_leg(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), solids_meet=False)
    s = {name: length * trial.size / JANSEN["m"] for name, length in JANSEN.items()}
    pin, hip = crank_pin(trial), -X * s["a"] - Z * s["l"]
    top, low = meeting(hip, s["b"], pin, s["j"]), meeting(pin, s["k"], hip, s["c"])
    back = meeting(hip, s["d"], top, s["e"])
    knee = meeting(low, s["g"], back, s["f"])
    toe = meeting(low, s["i"], knee, s["h"])
    links = [(ORIGIN, pin), (pin, top), (pin, low), (back, top, hip), (hip, low), (back, knee), (knee, toe, low)]
    pins = [(0, None, ORIGIN), (1, 0, pin), (2, 0, pin), (3, 1, top), (3, None, hip), (4, None, hip), (4, 2, low)]
    add_linkage(trial, links, [*pins, (5, 3, back), (6, 5, knee), (6, 4, low)], None)
    return trial


def wrecking_ball(dice: Dice) -> Trial:
    """On a straight chain of up to 30 ball joints, for one swing and back. Links that kink pass through each other."""
    trial = Trial(dice, dice.size(), solids_meet=False)
    count, size = dice.count(3, 30), trial.size
    way = Rotation.from_rotvec(Y * dice.between(0.3, 1.57)).apply(-Z)
    bars = add_pendulum(trial, None, ORIGIN, [way] * count, "BALL")
    for bar in bars:
        trial.parts[bar].density = 7850.0
    ball = Sphere(2 * size)
    density = dice.spread(10, 1000) * trial.parts[0].mass / ball.mass_properties.volume
    trial.join(
        "BALL", trial.add(ball, position=way * size * (count + 2), density=density), bars[-1], way * size * count
    )
    trial.seconds = 7.5 * math.sqrt((count + 2) * size / G)
    hanging = -sum(part.mass * G * np.linalg.norm(part.position) for part in trial.parts)

    def law(track: Track) -> dict[str, float]:
        energy = trial.energy(track) - hanging
        return {
            "energy": np.abs(energy / energy[0] - 1).max() / 0.01,
            "pins": trial.widest_gap(track) / (PIN_GAP * size),
        }

    trial.law = law
    return trial
