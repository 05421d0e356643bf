"""Bodies under load: rows, stacks, crushes and heaps. None may give by half a percent of its size."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Capsule, Hull, Sphere, TriangleMesh

from .trial import FPS, UPRIGHT, Dice, G, Track, Trial, X, Y, Z, ease, turn

SQUEEZE = 0.005
CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


def add_row(trial: Trial, count: int, start: float, friction: float) -> list[int]:
    """Along X, touching, and too flat to ride up."""
    size = trial.size
    block = Box((size / 2, size, size / 2))
    return [
        trial.add(block, position=(start + (index + 0.5) * size, 0, size / 2), density=density, friction=friction)
        for index, density in enumerate(trial.dice.densities(count))
    ]


def squeeze_of(trial: Trial, places: Any) -> float:
    """From the places along a row by frame, with one more at each end that is walled."""
    return float((trial.size - np.diff(places, axis=1)).max() / (SQUEEZE * trial.size))


def pushed_row(dice: Dice) -> Trial:
    """The pusher brakes more gently than friction could, so the row stays with it."""
    trial = Trial(dice, dice.size())
    size, friction, count = trial.size, dice.between(0.2, 0.7), dice.count(3, 40)
    way = size * dice.between(2, 15)
    trial.seconds = time = max(math.sqrt(6 * way / (dice.between(0.1, 0.6) * friction * G)), 1.0)
    trial.add_floor(70 * size)
    ram = Box((size / 2, 2 * size, size), center=(0, 0, 0.51 * size))
    pusher = trial.key(ram, path=lambda t: ((way * ease(t / time) - size / 2, 0, size / 2), UPRIGHT))
    row = add_row(trial, count, 0.0, friction)

    def law(track: Track) -> dict[str, float]:
        places = track.position[:, [pusher, *row], 0]
        lurch = np.abs(np.diff(places - places[:, :1], axis=0)).max() * FPS / (1.5 * way / time)
        return {"squeeze": squeeze_of(trial, places), "lurch": lurch / 0.05}

    trial.law = law
    return trial


def pressed_row(dice: Dice) -> Trial:
    """A piston closes the gaps of a row, and then presses it to a wall with up to 1,000 times its own weight."""
    trial = Trial(dice, dice.size())
    size, count = trial.size, dice.count(2, 25)
    trial.add_floor(40 * size)
    piston = trial.add(Box((size / 2, size, 0.4 * size)), position=(-size * dice.between(0.5, 1), 0, size / 2))
    row = add_row(trial, count, 0.0, dice.between(0.0, 0.7))
    wall = (count + dice.between(0, 1)) * size
    trial.fix(Box((size, 3 * size, 2 * size)), position=(wall + size, 0, 0))
    weight = G * sum(trial.parts[index].mass for index in row)
    force = max(2 * weight, G * trial.parts[piston].mass * dice.spread(1, 1000))
    speed = dice.between(0.05, 0.3) * size / trial.pace
    trial.join("SLIDER", piston, None, np.array(trial.parts[piston].position), X, speed, force)
    trial.seconds = 2 * size / speed + 0.5

    def law(track: Track) -> dict[str, float]:
        places = np.column_stack([track.position[:, [piston, *row], 0], np.full(len(track.times), wall + size / 2)])
        stirring = np.abs(np.diff(track.position[-4:, row], axis=0)).max()
        return {"squeeze": squeeze_of(trial, places), "lurch": stirring / (0.001 * size)}

    trial.law = law
    return trial


def spun_row(dice: Dice) -> Trial:
    """In a channel on a deck that spins up, and so presses the row outwards to its end."""
    trial = Trial(dice, dice.size())
    size, count = trial.size, dice.count(2, 15)
    inner = size * dice.between(1, 4)
    outer = inner + count * size
    spin = min(math.sqrt(dice.between(1, 30) * G / outer), 12.0)
    trial.seconds = time = max(12 / spin, 2.0)
    walls = [Box((outer, size / 2, size), center=(0, side * 1.501 * size, 0)) for side in (-1, 1)]
    end = Box((size / 2, 2 * size, size), center=(outer + size / 2, 0, 0))
    deck = Box((outer + size, 2 * size, size / 2), center=(0, 0, -size / 2))
    ramp = 0.6 * time
    angle = lambda t: spin * (t * t / (2 * ramp) if t < ramp else t - ramp / 2)  # noqa: E731
    channel = trial.key(deck, end, *walls, path=lambda t: ((0, 0, 0), turn(Z, angle(t))))
    row = add_row(trial, count, inner, dice.between(0.0, 0.5))

    def law(track: Track) -> dict[str, float]:
        seen = np.stack([track.seen_from(channel, index) for index in row], axis=1)
        places = np.column_stack([seen[..., 0], np.full(len(track.times), outer + size / 2)])
        return {"squeeze": squeeze_of(trial, places), "lurch": np.abs(np.diff(seen, axis=0)).max() / (0.01 * size)}

    trial.law = law
    return trial


def stack(dice: Dice) -> Trial:
    """Of up to 25 cubes, each a little off centre and turned, in any order of mass."""
    trial = Trial(dice, dice.size(), seconds=10.0)
    size, cube = trial.size, Box((trial.size / 2,) * 3)
    trial.add_floor(10 * size)
    for level, density in enumerate(dice.densities(dice.count(2, 25))):
        place = size * np.array((dice.between(-0.05, 0.05), dice.between(-0.05, 0.05), level + 0.5))
        trial.add(cube, position=place, rotation=turn(Z, dice.between(0, math.tau)), density=density)

    def law(track: Track) -> dict[str, float]:
        heights = np.column_stack([np.full(len(track.times), -size / 2), track.position[:, 1:, 2]])
        moved = np.linalg.norm(track.position - track.position[0], axis=2).max()
        return {"squeeze": squeeze_of(trial, heights), "sway": moved / (0.003 * size * (len(trial.parts) - 1))}

    trial.law = law
    return trial


def lowest_point(track: Track, part: int, points: Any) -> Any:
    heights = Rotation.from_quat(track.rotation[:, part]).as_matrix()[:, 2] @ np.transpose(points)
    return track.position[:, part, 2] + heights.min(axis=1)


def crush(dice: Dice) -> Trial:
    """A slab of up to 1,000 times their weight lands on scattered cubes, or a keyed press goes down through them."""
    trial = Trial(dice, dice.size())
    size, side, is_keyed = trial.size, dice.count(1, 6), dice.pick(True, False)
    half = 1.2 * side * size
    trial.add_floor(200 * size)
    cubes = [
        trial.add(
            Box((size / 2,) * 3),
            position=size * np.array((2 * x - side + 1, 2 * y - side + 1, 0.5)),
            rotation=turn(Z, dice.between(0, math.tau)),
        )
        for x, y in itertools.product(range(side), repeat=2)
    ]
    slab, drop = Box((half, half, size), center=(0, 0, size)), size * dice.between(0.1, 10)
    trial.seconds = time = max(20 * trial.pace, 0.5)
    if is_keyed:
        left = size * dice.between(0.0, 0.8)
        trial.key(slab, path=lambda t: ((0, 0, 2 * size + (left - 2 * size) * ease(1.5 * t / time)), UPRIGHT))
    else:
        mass = trial.parts[cubes[0]].mass * len(cubes) * dice.spread(10, 1000)
        trial.add(slab, position=(0, 0, size + drop), density=mass / slab.mass_properties.volume)

    def law(track: Track) -> dict[str, float]:
        on_floor = np.abs(track.position[:, cubes, :2]).max(axis=2) < 190 * size
        depths = -np.column_stack([lowest_point(track, cube, CORNERS * size / 2) for cube in cubes])
        return {"depth": (depths * np.minimum.accumulate(on_floor)).max() / (SQUEEZE * size)}

    trial.law = law
    return trial


def open_box(half: float, height: float, wall: float) -> TriangleMesh:
    """Its inside has its floor at 0. A wall of 0 makes it a single sheet."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    rings = [(half, 0.0), (half, height)] + [(half + wall, height), (half + wall, -wall)] * (wall > 0)
    vertices = [(*corner * reach, z) for reach, z in rings for corner in square]
    quads = [
        (4 * r + i, 4 * r + 4 + i, 4 * r + 4 + (i + 1) % 4, 4 * r + (i + 1) % 4)
        for r in range(len(rings) - 1)
        for i in range(4)
    ]
    quads += [(0, 1, 2, 3)] + [(15, 14, 13, 12)] * (wall > 0)
    return TriangleMesh(vertices, [each for a, b, c, d in quads for each in ((a, b, c), (a, c, d))])


def clutter(dice: Dice, size: float) -> list[tuple[list[Any], Any]]:
    """Kinds of compound that reach about `size` from their origin, each with the corners of all its pieces."""
    thin = size * dice.between(0.04, 0.15)
    block = lambda half, center=(0, 0, 0): CORNERS * half + center  # noqa: E731
    hammer = [block((thin, thin, 0.85 * size)), block((0.4 * size, 1.5 * thin, 1.5 * thin), (0, 0, 0.7 * size))]
    legs = [block((thin, thin, 0.3 * size), (x * 0.5 * size, y * 0.4 * size, -0.2 * size)) for x, y, _ in CORNERS[::2]]
    stool = [block((0.6 * size, 0.5 * size, thin), (0, 0, 0.1 * size)), *legs]
    spokes = [np.array((math.cos(a), math.sin(a), 0)) for a in np.arange(9) * math.tau / 8]
    profile = [
        (0.4 * size, -0.3 * size),
        (0.8 * size, 0.3 * size),
        (0.8 * size - thin, 0.3 * size),
        (0.4 * size - thin, -0.3 * size),
    ]
    staves = [np.array([way * r + Z * z for way in pair for r, z in profile]) for pair in itertools.pairwise(spokes)]
    foot = np.array([way * 0.4 * size + Z * z for way in spokes[:8] for z in (-0.3 * size, thin - 0.3 * size)])
    return [([Hull(each) for each in pieces], np.concatenate(pieces)) for pieces in (hammer, stool, [*staves, foot])]


def heap_in_a_mesh(dice: Dice) -> Trial:
    """Hammers, stools and bowls fall into a bin of triangles, thin or with walls."""
    trial = Trial(dice, dice.spread(0.05, 5.0))
    size, kinds = trial.size, clutter(dice, trial.size)
    half, count, things = 2.3 * size, dice.count(4, 20), {}
    trial.fix(open_box(half, 14 * size, size * dice.pick(0.0, 0.02, 0.1)))
    for index in range(count):
        shapes, corners = dice.pick(*kinds)
        place = size * np.array((2.2 * (index % 2 - 0.5), 2.2 * (index // 2 % 2 - 0.5), 1.2 + 2.2 * (index // 4)))
        rotation = Rotation.from_quat(dice.random.normal(size=4)).as_quat()
        things[trial.add(*shapes, position=place, rotation=rotation)] = corners
    trial.seconds = 60 * trial.pace

    def law(track: Track) -> dict[str, float]:
        ends = [
            track.position[-1, i] + Rotation.from_quat(track.rotation[-1, i]).apply(each) for i, each in things.items()
        ]
        points = np.concatenate(ends)
        depth = max(-points[:, 2].min(), np.abs(points[:, :2]).max() - half)
        last = track.position[track.times > track.times[-1] - 5 * trial.pace - 1 / FPS]
        return {"depth": depth / (SQUEEZE * size), "rest": np.ptp(last, axis=0).max() / (SQUEEZE * size)}

    trial.law = law
    return trial


def oval_link(size: float, wire: float) -> list[Capsule]:
    """In the plane of X and Z. The middle line of its wire is `size` wide and 1.6 times as long."""
    top = [(0.5 * size * math.cos(a), 0.0, (0.3 + 0.5 * math.sin(a)) * size) for a in np.linspace(0, math.pi, 5)]
    corners = np.array([*top, *np.negative(top), top[0]])
    return [
        Capsule(wire, math.dist(p, q), center=(p + q) / 2, rotation=turn(Y, math.atan2(*(q - p)[::2])))
        for p, q in itertools.pairwise(corners)
    ]


def loaded_chain(dice: Dice) -> Trial:
    """Links that only interlock, with a swinging ball of up to 1,000 times the weight of one."""
    trial = Trial(dice, dice.size())
    size, count = trial.size, dice.count(3, 14)
    wire = size * dice.between(0.1, 0.16)
    link, pitch = oval_link(size, wire), 1.6 * size - 2.2 * wire
    links = [
        (trial.add if index else trial.fix)(
            *link, position=(0, 0, -index * pitch), rotation=turn(Z, index * math.pi / 2)
        )
        for index in range(count)
    ]
    end, ball = (count - 1) * pitch + 0.8 * size, Sphere(size)
    speed = math.sqrt(2 * G * end * (1 - math.cos(dice.between(0.2, 1.2))))
    way = Rotation.from_rotvec(Z * dice.between(0, math.tau)).apply(X)
    density = dice.spread(10, 1000) * trial.parts[-1].mass / ball.mass_properties.volume
    trial.add(ball, position=(0, 0, -end - 1.3 * size), velocity=way * speed, density=density)
    trial.join("BALL", count, links[-1], np.array((0, 0, -end)))
    trial.seconds = 1.5 * math.tau * math.sqrt(end / G)

    def law(track: Track) -> dict[str, float]:
        """Two links whose middle lines touch can be no further apart than one is long."""
        return {"parting": np.linalg.norm(np.diff(track.position[:, links], axis=1), axis=2).max() / (1.6 * size)}

    trial.law = law
    return trial
