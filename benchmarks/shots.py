"""The accuracy shots. Each takes a kind of rig, and returns what was measured and whether that is right."""

import math

import numpy as np
from rigs import FPS, ball, box, boxes, disc, lathe, sheet

G = 9.81
SHOTS = {}


def shot(title, **arguments):
    def enter(function):
        SHOTS[title] = lambda kind: function(kind, **arguments)
        return function

    return enter


def standing(rig, objects, height, seconds=60):
    paths = rig.paths(objects, seconds)
    moved = np.linalg.norm(paths - paths[0], axis=2).max() / height
    return "falls" if moved > 0.3 else f"moves {moved:.2%} of its height", moved < 0.003


@shot("Tower of 1 cm cubes beside a 10 m cube", edge=0.01, giant=True)
@shot("Tower of 20 cubes of 10 m", edge=10.0)
@shot("Tower of 20 cubes of 10 cm", edge=0.1)
@shot("Tower of 20 cubes of 1 cm", edge=0.01)
def tower(kind, edge, giant=False, seconds=60):
    rig, cube = kind(), box(edge, edge, edge)
    rig.floor(40 if giant else 200 * edge)
    if giant:
        rig.add(box(10, 10, 10), (5.01, 0, 5))
    return standing(rig, [rig.add(cube, (0, 0, edge * (level + 0.5))) for level in range(20)], 20 * edge, seconds)


@shot("Block tower of 54 pieces")
def block_tower(kind):
    rig, block, blocks = kind(), box(0.075, 0.025, 0.015), []
    rig.floor(2)
    for level in range(18):
        for side in (-0.025, 0, 0.025):
            place = (side, 0) if level % 2 else (0, side)
            blocks.append(rig.add(block, (*place, 0.015 * (level + 0.5)), (0, 0, level % 2 * math.pi / 2)))
    return standing(rig, blocks, 0.27)


@shot("Six bricks at 98% of the greatest overhang")
def overhang(kind):
    rig, brick = kind(), box(0.215, 0.1, 0.065)
    rig.add(box(1, 1, 1), (-0.5, 0, -0.5), static=True)
    xs = np.cumsum([0.98 * 0.215 / (2 * (6 - level)) for level in range(6)]) - 0.1075
    return standing(rig, [rig.add(brick, (x, 0, 0.065 * (level + 0.5))) for level, x in enumerate(xs)], 0.39)


@shot("50 dominoes, the first one leaning")
def dominoes(kind):
    rig, domino = kind(), box(0.008, 0.024, 0.048)
    rig.floor(4)
    row = [rig.add(domino, (0.03 * index, 0, 0.024)) for index in range(1, 50)]
    rig.add(domino, (0.004, 0, 0.0245), (0, 0.35, 0))
    film = rig.film(row, 8)
    fallen, creep = (film[-1, :, 2, 2] < 0.6).sum(), np.abs(film[-1] - film[-FPS]).max()
    waited = np.abs(film[FPS // 2, -1] - film[0, -1]).max() < 1e-3
    text = f"{fallen + 1} fall{'' if waited else ', unpushed'}, then {'keep moving' if creep else 'lie still'}"
    return text, fallen == 49 and waited and not creep


@shot("200 coins poured into a bowl")
def coins(kind, seconds=6):
    rig, coin, random = kind(), disc(0.012, 0.002), np.random.default_rng(0)
    inside, outside = (
        [(r * math.sin(a), 0.12 - r * math.cos(a)) for a in np.linspace(0, math.pi / 2, 13)] for r in (0.116, 0.12)
    )
    rig.add(lathe(inside + outside[::-1], 48), (0, 0, 0), static=True, concave=True)
    places = [(0.028 * (i % 4 - 1.5), 0.028 * (i // 4 % 4 - 1.5), 0.13 + 0.028 * (i // 16)) for i in range(200)]
    paths = rig.paths([rig.add(coin, place, random.uniform(-3, 3, 3), density=8000) for place in places], seconds)
    depths = np.linalg.norm(paths[-1] - (0, 0, 0.12), axis=1)
    lost, hover = (depths > 0.12).sum(), 0.116 - depths[depths <= 0.12].max(initial=0)
    moving = np.flatnonzero(np.abs(np.diff(paths, axis=0)).max(axis=(1, 2)))[-1] + 1
    rest = f"rest at {moving / FPS:.1f} s" if moving < len(paths) - 1 else "never rest"
    text = (
        f"{lost} lost, {f'hover {1e3 * hover:.0f} mm, ' * int(hover > 0.003)}{rest}, {rig.ms_per_frame:.0f} ms a frame"
    )
    return text, not lost and hover < 0.003 and moving < len(paths) - 1


@shot("10 m cube under one 1,000 times heavier", edge=10.0)
@shot("10 cm cube under one 1,000 times heavier", edge=0.1)
def heavy_on_light(kind, edge):
    rig, cube = kind(), box(edge, edge, edge)
    rig.floor(20 * edge)
    rig.add(cube, (0, 0, edge / 2), mass=1.0)
    path = rig.paths([rig.add(cube, (0, 0, 1.5 * edge), mass=1000.0)], 5)
    sunk = np.linalg.norm(path - path[0], axis=2).max() / edge
    return "crushed" if sunk > 0.9 else f"sinks {sunk:.2%}", sunk < 0.005


@shot("Wrecking ball at 500:1 on 20 links")
def wrecking_ball(kind, seconds=3.2):
    rig, link = kind(), box(0.22, 0.06, 0.06)
    solids = [rig.add(box(0.2, 0.2, 0.2), (-0.125, 0, 0), static=True)]
    solids += [rig.add(link, (0.25 * (index + 0.5), 0, 0), mass=1.0) for index in range(20)]
    solids.append(rig.add(ball(0.5), (5.5, 0, 0), mass=500.0))
    for index in range(21):
        rig.join(solids[index + 1], solids[index], (0.25 * index, 0, 0))
    film = rig.film(solids, seconds)
    arms = np.array([0.125] * 21 + [0.5])[:, None] * film[..., :3, 0]
    gaps = (film[:, 1:, :3, 3] - arms[:, 1:]) - (film[:, :-1, :3, 3] + arms[:, :-1])
    stretch, path = np.linalg.norm(gaps, axis=2).sum(axis=1).max() / 5, film[:, -1, :3, 3]
    height = 1 + path[path[:, 0] < 0, 2].max(initial=-5.5) / 5.5
    return f"stretches {stretch:.2%}, rises to {height:.1%}", stretch < 0.005 and 0.97 < height < 1.01


@shot("Ten linked rings of 1 m, the last at 50:1", width=1.0, weight=50)
@shot("Ten linked rings of 2 cm", width=0.02, weight=1)
def rings(kind, width, weight):
    rig, radius, tube = kind(), 0.42 * width, 0.08 * width
    ring = lathe([(radius + tube * math.cos(a), tube * math.sin(a)) for a in np.linspace(0, math.tau, 13)])
    pitch = 1.99 * (radius - tube)
    links = [
        rig.add(
            ring,
            (pitch * i, 0, 0),
            ((i + 1) * math.pi / 2, 0, 0),
            static=i == 0,
            concave=True,
            mass=weight if i == 9 else 1,
        )
        for i in range(10)
    ]
    holds = np.linalg.norm(np.diff(rig.paths(links, 6), axis=1), axis=2).max() < 2 * radius
    return "hold" if holds else "part", holds


@shot("Twenty 1 cm balls at a 1 cm wall, 200 m/s", wall=lambda: box(40, 40, 0.01))
@shot("Twenty 1 cm balls at a single-sided mesh, 200 m/s", wall=lambda: sheet(40, 20))
def bullets(kind, wall):
    rig, bullet = kind((0, 0, 0)), ball(0.005)
    rig.add(wall(), (0, 0, 0), static=True, concave=True)
    fired = [rig.add(bullet, (0.5 * index - 5, 0.3, 1 + 0.37 * index), velocity=(0, 0, -200)) for index in range(20)]
    passed = (rig.paths(fired, 0.25)[-1, :, 2] < 0).sum()
    return f"{passed} pass", not passed


def flight_heights(path, radius):
    """The height that each stretch of two frames in free flight would rise to."""
    z = path[:, 0, 2] - radius
    is_free = np.abs(np.diff(z, 2) * FPS**2 + G) < 0.05 * G
    return (z[1:-1] + ((z[2:] - z[:-2]) * FPS / 2) ** 2 / (2 * G))[is_free]


@shot("1 m ball from 2 m, bounce 0.8", radius=0.5)
@shot("1 cm ball from 2 m, bounce 0.8", radius=0.005)
def bounce(kind, radius):
    rig = kind()
    rig.floor()
    path = rig.paths([rig.add(ball(radius), (0, 0, 2 + radius), elastic=0.8)], 1.5)
    share = (path[round(0.7 * FPS) :, 0, 2].max() - radius) / 2
    return f"rebounds to {share:.3f}, of 0.640", abs(share - 0.64) < 0.01


@shot("20 bounces at bounce 1")
def perfect_bounce(kind):
    rig = kind()
    rig.floor(200)
    heights = flight_heights(rig.paths([rig.add(ball(0.1), (0, 0, 1.1), elastic=1.0)], 18.5), 0.1)
    return f"{heights.min():.1%} to {heights.max():.1%} of its height", 0.98 < heights.min() and heights.max() < 1.001


@shot("Newton's cradle, two in", incoming=2)
@shot("Newton's cradle, one in", incoming=1)
def cradle(kind, incoming):
    rig, steel = kind((0, 0, 0)), ball(0.0125)
    row = [
        rig.add(steel, (0.025 * i - 0.1 * (i < incoming), 0, 0), elastic=1.0, velocity=(0.5 * (i < incoming), 0, 0))
        for i in range(5)
    ]
    speeds = np.diff(rig.paths(row, 1)[-2:, :, 0], axis=0)[0] * FPS / 0.5
    right = np.allclose(speeds, np.arange(5) >= 5 - incoming, atol=0.02)
    return "speeds " + " ".join(f"{round(speed, 1) + 0:.1f}" for speed in speeds), right


@shot("Block on a slope, 5° over the friction angle", offset=5)
@shot("Block on a slope, 1° under the friction angle", offset=-1)
def slope(kind, offset):
    angle, downhill = math.atan(0.5) + math.radians(offset), np.array((0.8, 0.6, 0))
    rig = kind(G * (math.sin(angle) * downhill - (0, 0, math.cos(angle))))
    rig.floor(40)
    along = (
        rig.paths([rig.add(box(0.4, 0.4, 0.1), (0, 0, 0.05), friction=0.5)], 11 if offset < 0 else 3)[::FPS, 0]
        @ downhill
    )
    if offset < 0:
        return f"creeps {1e3 * abs(along[-1] - along[1]):.2f} mm in 10 s", abs(along[-1] - along[1]) < 1e-4
    error = np.diff(along, 2)[-1] / (G * (math.sin(angle) - 0.5 * math.cos(angle))) - 1
    return f"acceleration off by {abs(error):.1%}", abs(error) < 0.03


@shot("T-handle tumbling for 20 s")
def t_handle(kind):
    rig = kind((0, 0, 0))
    shape = boxes(((0.1, 0.012, 0.012), (0, 0, 0.008)), ((0.012, 0.012, 0.05), (0, 0, -0.023)))
    axes = rig.film([rig.add(shape, (0, 0, 0), spin=(0.02, 0.02, 12))], 20)[:, 0, :3, :3]
    turns = np.arccos(np.clip((np.einsum("fij,fij->f", axes[1:], axes[:-1]) - 1) / 2, -1, 1)) * FPS
    flips, kept = np.count_nonzero(np.diff(axes[:, 2, 2] > 0)), np.median(turns[-4 * FPS :]) / 12
    return f"{flips} flips, {kept:.0%} of its spin left", flips > 1 and abs(kept - 1) < 0.02


@shot("5 cm top at 300 rad/s")
def top(kind):
    rig, tilt = kind(), math.radians(10)
    rig.floor(2)
    shape = lathe([(0, 0), (0.025, 0.016), (0.025, 0.024), (0, 0.024)])
    spinner = rig.add(shape, (0, 0, 0), (tilt, 0, 0), spin=(0, -300 * math.sin(tilt), 300 * math.cos(tilt)))
    ups = rig.film([spinner], 5)[:, 0, :3, 2]
    circles = np.ptp(np.unwrap(np.arctan2(ups[:, 1], ups[:, 0]))) / math.tau
    stands = ups[:, 2].min() > math.cos(2 * tilt)
    return f"stands, and precesses {circles:.1f} times" if stands else "falls", stands and circles > 0.5


@shot("10 s of free fall at 1 mm/s²")
def weak_gravity(kind):
    rig = kind((0, 0, -1e-3))
    error = abs(rig.paths([rig.add(ball(0.1), (0, 0, 0))], 10)[-1, 0, 2] / -0.05 - 1)
    return f"{error:.2%} off the parabola", error < 1e-4


@shot("Frictionless box over flush tiles, 6 m", tiled=True)
@shot("Frictionless box over a fine mesh, 6 m", tiled=False)
def seams(kind, tiled):
    rig, tile = kind(), box(0.5, 0.5, 0.1)
    if tiled:
        for index in range(72):
            rig.add(tile, (index // 4 / 2 - 1, index % 4 / 2 - 0.5, -0.05), static=True)
    else:
        rig.add(sheet(16, 200), (0, 0, 0), static=True, concave=True)
    path = rig.paths([rig.add(box(0.3, 0.3, 0.3), (0, 0, 0.15), friction=0.0, velocity=(3, 0.3, 0))], 2)[:, 0]
    off = np.linalg.norm(path - (np.arange(len(path))[:, None] / FPS * (3, 0.3, 0) + (0, 0, 0.15)), axis=1).max()
    return f"{1e3 * off:.1f} mm off course", off < 1e-3


@shot("Two 1 m cubes that start half inside each other")
def overlapping(kind):
    rig, cube = kind((0, 0, 0)), box(1, 1, 1)
    apart = np.linalg.norm(np.diff(rig.paths([rig.add(cube, (x, 0, 0)) for x in (0, 0.5)], 3), axis=1), axis=2)[:, 0]
    speed = (apart[-1] - apart[-2]) * FPS
    return f"end {apart[-1]:.2f} m apart, at {speed:.3f} m/s", abs(apart[-1] - 1) < 0.02 and abs(speed) < 0.005


@shot("Marble rolling on a level floor")
def marble(kind):
    rig = kind()
    rig.floor(8)
    path = rig.paths([rig.add(ball(0.008), (0, 0, 0.008), velocity=(0.2, 0, 0), spin=(0, 25, 0))], 10)[:, 0]
    rests = (path[-1] == path[-FPS]).all()
    return f"rests after {path[-1, 0]:.2f} m" if rests else "never rests", rests
