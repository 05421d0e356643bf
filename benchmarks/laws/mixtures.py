"""One family riding on another: mechanisms on things that move, and cargo on mechanisms."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Cylinder, Sphere

from .friction import add_cargo, slip_of
from .loads import SQUEEZE, heap_in_a_mesh
from .mechanisms import ORIGIN, PIN_GAP, add_beam, add_four_bar, add_pendulum
from .trial import UPRIGHT, Dice, G, Track, Trial, X, Y, Z, ease, turn


def pendulum_on_a_wagon(dice: Dice) -> Trial:
    """The wagon's speed is steady, so the pendulum keeps its energy as seen from there."""
    trial = Trial(dice, dice.size(), solids_meet=False)
    size, count, lean = trial.size, dice.count(2, 3), dice.between(0.2, 1.0)
    velocity = Rotation.from_rotvec(Z * dice.between(0, math.tau)).apply(X) * dice.spread(0.1, 10) * size / trial.pace
    wagon = trial.key(Box((size / 4,) * 3), path=lambda t: (velocity * t, UPRIGHT))
    ways = [Rotation.from_rotvec(Y * (lean + dice.between(-0.3, 0.3))).apply(-Z) for _ in range(count)]
    bars = [trial.parts[bar] for bar in add_pendulum(trial, wagon, ORIGIN, ways, dice.pick("HINGE", "BALL"))]
    for bar in bars:
        bar.velocity = velocity
    trial.seconds = 10 * math.tau * math.sqrt(2 * count * size / (3 * G))
    hanging = -sum(bar.mass * G * size * (index + 0.5) for index, bar in enumerate(bars))

    def law(track: Track) -> dict[str, float]:
        energy = trial.energy(track._replace(velocity=track.velocity - velocity)) - hanging
        return {
            "energy": np.abs(energy / energy[0] - 1).max() / 0.01,
            "pins": trial.widest_gap(track) / (PIN_GAP * size),
        }

    trial.law = law
    return trial


def four_bar_on_a_ship(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), solids_meet=False)
    tilt, pace = dice.between(0.1, 0.8), min(dice.between(0.1, 1) / trial.pace, 5.0)
    axis = Rotation.from_quat(dice.random.normal(size=4)).apply(X)
    angle = lambda t: tilt * math.sin(pace * t) * ease(pace * t / 2)  # noqa: E731
    add_four_bar(trial, trial.key(Box((trial.size,) * 3), path=lambda t: (ORIGIN, turn(axis, angle(t)))))
    trial.seconds = max(trial.seconds, 6 / pace)
    trial.law = lambda track: {"pins": trial.widest_gap(track) / (PIN_GAP * trial.size)}
    return trial


def cargo_on_a_bridge(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size(), seconds=5.0)
    planks = add_beam(trial, dice.count(3, 30), dice.pick(True, False))
    half = trial.parts[0].shapes[0].half_extents
    bearer = dice.pick(*planks)
    cargo, _ = add_cargo(trial, trial.parts[bearer].position + Z * half[2], dice.between(0.4, 0.9))

    def law(track: Track) -> dict[str, float]:
        sag = np.abs(track.position[:, planks] - track.position[0, planks]).max()
        return {"sag": sag / (0.001 * trial.size * len(planks)), "slip": slip_of(trial, track, bearer, cargo)}

    trial.law = law
    return trial


def cargo_on_a_swing(dice: Dice) -> Trial:
    """Two parallel bars keep the seat level, so its cargo is pulled along the bars, and needs tan(lean) of friction."""
    trial = Trial(dice, dice.size(), seconds=20.0)
    size, length, densities = trial.size, trial.size * dice.between(5, 20), dice.densities(3)
    seat = trial.add(Box((2 * size, size, size / 8)), position=-Z * size / 8, density=densities[0], friction=1.0)
    cargo, most = add_cargo(trial, ORIGIN, dice.between(0.4, 0.9))
    lean = math.atan(dice.between(0.1, 0.6) * most / G)
    up = Rotation.from_rotvec(Y * lean).apply(Z)
    for side, density in zip((-1, 1), densities[1:], strict=True):
        foot, shape = X * side * 1.9 * size, Box((size / 20, size / 20, length / 2))
        bar = trial.add(shape, position=foot + up * length / 2, rotation=turn(Y, lean), density=density)
        trial.join("HINGE", bar, None, foot + up * length, Y)
        trial.join("HINGE", seat, bar, foot, Y)
    trial.law = lambda track: {
        "slip": slip_of(trial, track, seat, cargo),
        "pins": trial.widest_gap(track) / (PIN_GAP * size),
    }
    return trial


def cargo_on_a_carousel(dice: Dice) -> Trial:
    """A motor of limited strength brings deck and cargo up to speed, at its torque over their inertia."""
    trial = Trial(dice, dice.size(), seconds=20.0)
    size, radius = trial.size, trial.size * dice.between(2, 8)
    disc = Cylinder(radius + size, size / 4)
    deck = trial.add(disc, position=-Z * size / 8, density=dice.spread(100, 1e4), friction=1.0)
    cargo, most = add_cargo(trial, X * radius, dice.between(0.4, 0.9))
    spin = math.sqrt(dice.between(0.1, 0.6) * most / radius)
    gain = spin / max(4 * spin * radius / most, dice.between(1, 10))
    inertia = trial.parts[deck].mass * (radius + size) ** 2 / 2
    inertia += sum(trial.parts[index].mass for index in cargo) * (radius**2 + size**2 / 6)
    trial.join("HINGE", deck, None, ORIGIN, Z, spin, gain * inertia)

    def law(track: Track) -> dict[str, float]:
        lag = np.abs(track.spin[:, deck, 2] - np.minimum(gain * track.times, spin)).max()
        return {"slip": slip_of(trial, track, deck, cargo), "speed": lag / (0.01 * spin)}

    trial.law = law
    return trial


def ball_on_a_heap(dice: Dice) -> Trial:
    """A ball of up to 1,000 times the mass of a piece falls on a heap in a mesh, and all come to rest."""
    trial = heap_in_a_mesh(dice)
    size, heap_law, ball = trial.size, trial.law, Sphere(1.2 * trial.size)
    density = dice.spread(10, 1000) * min(part.mass for part in trial.parts[1:]) / ball.mass_properties.volume
    top = max(part.position[2] for part in trial.parts)
    weight = trial.add(ball, position=Z * (top + 2.4 * size), density=density, rolling_friction=0.1)
    trial.law = lambda track: {
        **heap_law(track),
        "ball": (1.2 * size - track.position[:, weight, 2].min()) / (SQUEEZE * size),
    }
    return trial
