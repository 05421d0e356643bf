"""Things that fit into each other, and things that are round to within their facets."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Cylinder

from . import models
from .trial import FPS, Dice, G, Track, Trial, X, Y, Z, turn

CLEARANCE = 0.005  # of a body's size


def angle_of(track: Track, part: int, axis: np.ndarray = Z) -> np.ndarray:
    """How far it has turned about a fixed axis, by frame."""
    turns = Rotation.from_quat(track.rotation[:, part])
    return np.r_[0, np.cumsum((turns[1:] * turns[:-1].inv()).as_rotvec() @ axis)]


def gear_pair(dice: Dice) -> Trial:
    """A motor drives one, and a weak brake holds the other back."""
    trial = Trial(dice, dice.size())
    teeth = dice.count(10, 80), dice.count(10, 80)
    module, speed = trial.size / max(teeth), min(dice.spread(0.1, 2) / trial.pace, 20) * dice.pick(1, -1)
    speed *= min(teeth) / teeth[0]
    apart = module * (sum(teeth) / 2 + 0.05)
    driver = trial.add(*models.gear(teeth[0], module).moving())
    driven = trial.add(
        *models.gear(teeth[1], module).moving(), position=X * apart, rotation=turn(Z, math.pi + math.pi / teeth[1])
    )
    trial.join("HINGE", driver, None, 0 * X, speed=speed)
    weight = trial.parts[driven].mass * G * trial.size
    trial.join("HINGE", driven, None, X * apart, speed=0.0, force=weight * dice.spread(1e-4, 0.3))
    trial.seconds = 15 * math.tau / teeth[0] / abs(speed)

    def law(track: Track) -> dict[str, float]:
        own, other = angle_of(track, driver)[-1], angle_of(track, driven)[-1]
        return {
            "ratio": abs(other * teeth[1] / (own * teeth[0]) + 1) / 0.01,
            "speed": abs(own / track.times[-1] / speed - 1) / 0.01,
        }

    trial.law = law
    return trial


def rack_and_pinion(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size())
    teeth = dice.count(12, 40)
    module, speed = trial.size / teeth, min(dice.spread(0.1, 2) / trial.pace, 20)
    center = Y * module * (teeth / 2 + 0.05)
    pinion = trial.add(*models.gear(teeth, module).moving(), position=center, rotation=turn(Z, -math.pi / 2))
    rack = trial.add(*models.rack(44, module).moving())
    trial.join("HINGE", pinion, None, center, speed=speed)
    trial.join("SLIDER", rack, None, 0 * X, X, speed=0.0, force=trial.parts[rack].mass * G * dice.spread(0.01, 1))
    trial.seconds = 15 * math.tau / teeth / speed
    trial.law = lambda track: {
        "ratio": abs(track.position[-1, rack, 0] / (angle_of(track, pinion)[-1] * module * teeth / 2) - 1) / 0.01
    }
    return trial


def nested_cups(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size())
    size, taper, count = trial.size, dice.between(0.1, 0.3), dice.count(2, 8)
    wall, sides = size * dice.between(0.01, 0.03), dice.pick(16, 24, 32, 48)
    shapes, pitch = models.cup(0.28 * size, (0.28 + taper) * size, size, wall, sides).moving(), wall / taper
    trial.add_floor(5 * size)
    spacing = pitch + size * dice.between(0.02, 0.2)
    cups = [trial.add(*shapes, position=Z * spacing * index) for index in range(count)]
    trial.seconds = 25 * trial.pace

    def law(track: Track) -> dict[str, float]:
        rises = np.diff(track.position[-1, cups, 2])
        return {
            "pitch": np.abs(rises - pitch).max() * taper / (CLEARANCE * size),
            "rest": np.abs(track.velocity[-1]).max() * trial.pace / (0.003 * size),
        }

    trial.law = law
    return trial


def ring_over_a_peg(dice: Dice) -> Trial:
    trial = Trial(dice, dice.size())
    size, sides = trial.size, dice.pick(24, 32, 48)
    tube = size * dice.between(0.05, 0.15)
    hole = (size / 2 - 2 * tube) * math.cos(math.pi / sides) - CLEARANCE * size
    trial.add_floor(5 * size)
    mesh = models.lathe([(0, 0), (hole, 0), (hole, 2 * size), (0, 2 * size)], dice.pick(12, 32))
    trial.fix(*dice.pick((Cylinder(hole, 2 * size, center=Z * size),), mesh.fixed()))
    start = Z * size * dice.between(2.2, 4) + X * CLEARANCE * size * dice.between(0, 0.9)
    ring = trial.add(*models.torus(size / 2 - tube, tube, sides, 12).moving(), position=start)
    trial.seconds = 12 * trial.pace
    trial.law = lambda track: {"height": abs(track.position[-1, ring, 2] - tube) / (CLEARANCE * size)}
    return trial


def key_in_a_slot(dice: Dice) -> Trial:
    """A star falls through a block that has its outline, a little wider."""
    trial = Trial(dice, dice.size())
    size, points = trial.size, dice.count(3, 8)
    turns = np.arange(2 * points) * math.pi / points
    spokes = np.c_[np.cos(turns), np.sin(turns)]
    star = spokes * (size / 2 * np.where(np.arange(2 * points) % 2, dice.between(0.3, 0.45), 1.0))[:, None]
    along = np.roll(star, -1, axis=0) - star
    normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1)[:, None]
    before = np.roll(normals, 1, axis=0)
    slot = star + (normals + before) / (1 + (normals * before).sum(axis=1))[:, None] * CLEARANCE * size
    block = models.prism(spokes * size, size, slot)
    trial.add_floor(5 * size)
    if dice.pick(True, False):
        trial.add(*block.moving(), position=Z * size / 2)
    else:
        trial.fix(*block.fixed(), position=Z * size / 2)
    start = Z * size * dice.between(1.8, 4) + Y * CLEARANCE * size * dice.between(0, 0.9)
    key = trial.add(*models.prism(star, 1.5 * size).moving(), position=start)
    trial.seconds = 12 * trial.pace
    trial.law = lambda track: {"height": abs(track.position[-1, key, 2] - 0.75 * size) / (CLEARANCE * size)}
    return trial


def oiled_nut(dice: Dice) -> Trial:
    """It goes down one pitch for each turn, and nearly all of its fall becomes spin."""
    trial = Trial(dice, dice.size())
    size, sides = trial.size, dice.pick(48, 72)
    radius, pitch = 0.28 * size, size * dice.between(0.08, 0.14)
    bolt = models.thread(radius, pitch, -6 * pitch, 4 * pitch, sides)
    if dice.pick(True, False):
        trial.join("FIXED", trial.add(*bolt.moving()), None, 0 * X)
    else:
        trial.fix(*bolt.fixed())
    shapes = models.thread(radius + CLEARANCE * size, pitch, -1.5 * pitch, 1.5 * pitch, sides, size / 2).moving()
    nut, mass = trial.add(*shapes, friction=0.0, elastic=0.0), shapes[0].mass_properties
    lead = pitch / math.tau
    falling = G / (1 + mass.inertia[2, 2] / mass.volume / lead**2)
    trial.seconds = math.sqrt(2 * 3 * pitch / falling)

    def law(track: Track) -> dict[str, float]:
        # Frames show its angle only until it turns half way round in one.
        fall, is_seen = -track.position[:, nut, 2], np.maximum.accumulate(-track.spin[:, nut, 2]) < 0.9 * math.pi * FPS
        return {
            "lead": np.abs(fall + angle_of(track, nut) * lead)[is_seen].max() / (0.15 * pitch),
            "pace": abs(fall[-1] / (0.5 * falling * track.times[-1] ** 2) - 1) / 0.5,
        }

    trial.law = law
    return trial


def rolling_prop(dice: Dice) -> Trial:
    """A tyre, a bevelled wheel, a barrel or a bottle, slowed only by its rolling friction."""
    trial = Trial(dice, dice.size())
    radius, sides, around = trial.size / 2, dice.pick(16, 24, 32, 48), np.arange(13) % 12 * math.tau / 12
    profile = dice.pick(
        np.c_[0.75 + 0.25 * np.cos(around), 0.25 * np.sin(around)],
        [(0, -0.3), (0.9, -0.3), (0.97, -0.26), (1, -0.2), (1, 0.2), (0.97, 0.26), (0.9, 0.3), (0, 0.3)],
        [(0, -1.2), (0.8, -1.2), (0.95, -0.6), (1, -0.2), (1, 0.2), (0.95, 0.6), (0.8, 1.2), (0, 1.2)],
        [
            (0, -1.8),
            (0.7, -2),
            (1, -1.9),
            (1, 1),
            (0.35, 2),
            (0.35, 3),
            (0.25, 3),
            (0.25, 2),
            (0.9, 1),
            (0.9, -1.7),
            (0, -1.7),
        ],
    )
    shapes, speed = (
        models.lathe(np.multiply(profile, radius), sides).moving(),
        dice.between(1, 4) * math.sqrt(G * radius),
    )
    trial.seconds = 20 * trial.pace
    half = 2 * speed * trial.seconds
    ground = models.Model(np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * half, [(0, 1, 2), (0, 2, 3)])
    trial.fix(*dice.pick((Box((half, half, radius), center=-Z * radius),), ground.fixed()))
    prop = trial.add(
        *shapes, position=Z * radius, rotation=turn(X, math.pi / 2), velocity=X * speed, spin=Y * speed / radius
    )
    mass = shapes[0].mass_properties
    slowing = trial.parts[prop].rolling_friction * G / (1 + mass.inertia[2, 2] / mass.volume / radius**2)

    def law(track: Track) -> dict[str, float]:
        left = np.linalg.norm(track.velocity[-1, prop])
        return {
            "hop": np.abs(track.position[:, prop, 2] - radius).max() / (CLEARANCE * radius),
            "speed": abs(left - (speed - slowing * track.times[-1])) / (0.03 * speed),
        }

    trial.law = law
    return trial


def linked_rings(dice: Dice) -> Trial:
    """A chain of real links is let fall from the level, and swings."""
    trial = Trial(dice, dice.size())
    size, count = trial.size, dice.count(3, 10)
    tube = size * dice.between(0.05, 0.1)
    model, pitch = models.torus(size / 2 - tube, tube, dice.pick(16, 24), 8), size - 4.3 * tube
    shapes = model.moving()
    trial.fix(*model.fixed(), rotation=turn(X, math.pi / 2))
    for index in range(1, count + 1):
        trial.add(*shapes, position=X * pitch * index, rotation=turn(X, math.pi / 2 * (index % 2 == 0)))
    trial.seconds = 25 * trial.pace

    def law(track: Track) -> dict[str, float]:
        apart = np.linalg.norm(np.diff(track.position, axis=1), axis=2).max()
        return {"stretch": (apart - (size - 4 * tube)) / (0.5 * tube)}

    trial.law = law
    return trial
