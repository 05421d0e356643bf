"""Concave props as vertices and triangles, as a modeller would make them. All stand along Z."""

import math
from typing import Any, NamedTuple

import numpy as np

from bsde_blender.engine import TriangleMesh
from bsde_blender.engine.geometry.fit import fit

PRESSURE_ANGLE = math.radians(20)


class Model(NamedTuple):
    vertices: Any
    triangles: Any

    def moving(self, solid_type: str = "AUTO") -> tuple[Any, ...]:
        """The shapes that the add-on gives it on a dynamic solid."""
        return fit(self.vertices, self.triangles, solid_type).shapes

    def fixed(self) -> tuple[Any, ...]:
        return (TriangleMesh(*self),)

    def scaled(self, factors: Any) -> "Model":
        return Model(self.vertices * factors, self.triangles)

    def moved(self, offset: Any) -> "Model":
        return Model(self.vertices + offset, self.triangles)


def joined(*models: Model) -> Model:
    starts = np.cumsum([0, *(len(model.vertices) for model in models)])
    triangles = [model.triangles + start for model, start in zip(models, starts, strict=False)]
    return Model(np.concatenate([model.vertices for model in models]), np.concatenate(triangles))


def lofted(loops: Any) -> Model:
    """Closed loops of equal length, each joined to the next."""
    count, sides, _ = np.shape(loops)
    a = (np.arange(count - 1)[:, None] * sides + np.arange(sides)).ravel()
    b = a - a % sides + (a + 1) % sides
    return Model(np.reshape(loops, (-1, 3)), np.concatenate([np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]]))


def lathe(profile: Any, sides: int = 32) -> Model:
    """A line of (radius, height) points, turned about Z."""
    turns = np.arange(sides) * math.tau / sides
    return lofted([np.c_[r * np.cos(turns), r * np.sin(turns), np.full(sides, z)] for r, z in profile])


def prism(outer: Any, depth: float, inner: Any = (0.0, 0.0)) -> Model:
    """Between two outlines of equal length, or one and a point from which all of it is seen."""
    inner = np.broadcast_to(inner, np.shape(outer))
    levels = ((inner, -0.5), (outer, -0.5), (outer, 0.5), (inner, 0.5), (inner, -0.5))
    return lofted([np.c_[loop, np.full(len(loop), height * depth)] for loop, height in levels])


def torus(major: float, minor: float, sides: int = 16, around: int = 8) -> Model:
    turns = np.arange(around + 1) % around * math.tau / around
    return lathe(np.c_[major + minor * np.cos(turns), minor * np.sin(turns)], sides)


def cup(low: float, high: float, tall: float, wall: float, sides: int = 32) -> Model:
    """The wall is measured level."""
    inside = low - wall + (high - low) * wall / tall
    return lathe([(0, 0), (low, 0), (high, tall), (high - wall, tall), (inside, wall), (0, wall)], sides)


def bowl(radius: float, wall: float, sides: int = 32) -> Model:
    turns = np.linspace(0.35, math.pi / 2, 7)
    outer, inner = (
        np.c_[r * np.sin(turns), radius * math.cos(0.35) - r * np.cos(turns)] for r in (radius, radius - wall)
    )
    return lathe([(0, 0), *outer, *inner[::-1], (0, inner[0, 1])], sides)


def mug(radius: float, tall: float, wall: float) -> Model:
    turns, around = np.linspace(-math.pi / 2, math.pi / 2, 9)[:, None], np.arange(8) * math.tau / 8
    bend = 0.3 * tall + 1.5 * wall * np.cos(around)
    x, z = radius - wall / 2 + bend * np.cos(turns), tall / 2 + bend * np.sin(turns)
    loops = np.stack([x, np.broadcast_to(1.5 * wall * np.sin(around), x.shape), z], axis=-1)
    ends = [np.broadcast_to(loops[end].mean(axis=0), (1, 8, 3)) for end in (0, -1)]
    return joined(cup(radius, radius, tall, wall), lofted(np.concatenate([ends[0], loops, ends[1]])))


def gear(teeth: int, module: float, backlash: float = 0.08) -> Model:
    """With involute teeth, one of them along X. The backlash is in modules."""
    pitch = teeth * module / 2
    radii = pitch + module * np.array([-1.25, -0.7, -0.35, 0.0, 0.35, 0.7, 1.0])
    rolls = np.arccos(np.minimum(pitch * math.cos(PRESSURE_ANGLE) / radii, 1))
    halves = (math.pi / 2 - backlash) / teeth + math.tan(PRESSURE_ANGLE) - PRESSURE_ANGLE - (np.tan(rolls) - rolls)
    halves = np.maximum.accumulate(halves[::-1] + 0.01 / teeth * np.arange(7))[::-1] - 0.03 / teeth
    turns = (np.arange(teeth)[:, None] * math.tau / teeth + np.r_[-halves, halves[::-1]]).ravel()
    radii = np.tile(np.r_[radii, radii[::-1]], teeth)
    return prism(np.c_[radii * np.cos(turns), radii * np.sin(turns)], 4 * module)


def rack(teeth: int, module: float, backlash: float = 0.08) -> Model:
    """Along X with its teeth towards Y. Its pitch line is y = 0, and there is a gap at x = 0."""
    heights = module * np.array([-1.25, 1.0, 1.0, -1.25])
    halves = (math.pi / 4 - backlash / 2) * module - heights * math.tan(PRESSURE_ANGLE)
    x = ((np.arange(teeth)[:, None] - teeth // 2 + 0.5) * math.pi * module + halves * (-1, -1, 1, 1)).ravel()
    y, back, z = np.tile(heights, teeth), np.full(len(x), -4 * module), np.full(len(x), 2 * module)
    loops = np.stack([np.c_[x, back, -z], np.c_[x, y, -z], np.c_[x, y, z], np.c_[x, back, z]], axis=1)
    ends = [np.broadcast_to(loops[end].mean(axis=0), (1, 4, 3)) for end in (0, -1)]
    return lofted(np.concatenate([ends[0], loops, ends[1]]))


def thread(radius: float, pitch: float, bottom: float, top: float, sides: int, outer: float = 0.0) -> Model:
    """A right-handed bolt, or with an `outer` radius a hexagonal nut. `radius` is that of the crests."""
    shares, depths = np.array([0, 0.125, 0.5, 0.625, 1]), np.array([0, 0, 1, 1, 0]) * 0.6 * pitch
    turns, starts = np.arange(sides) / sides, np.arange(math.floor(bottom / pitch) - 2, math.ceil(top / pitch) + 2)
    z = np.clip(((starts[:, None] + shares[:4]).reshape(-1, 1) + turns) * pitch, bottom, top)
    radii = radius - np.interp((z / pitch - turns) % 1, shares, depths)
    spokes = np.c_[np.cos(math.tau * turns), np.sin(math.tau * turns)]
    rim = spokes * (outer * math.cos(math.pi / 6) / np.cos(math.tau * turns % (math.pi / 3) - math.pi / 6))[:, None]
    ends = [np.c_[rim, np.full(sides, height)] for height in (bottom, top)]
    flank = np.dstack([radii[..., None] * spokes, z])
    # One turn on, a line of the thread has become the fourth above it.
    a = np.arange((len(z) - 5) * sides)
    b = np.where((a + 1) % sides, a + 1, a + 1 + 3 * sides)
    helix = Model(flank.reshape(-1, 3), np.concatenate([np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]]))
    return joined(
        helix,
        lofted([flank[-1], ends[1], *([ends[0], flank[0]] if outer else [])]),
        *([] if outer else [lofted([ends[0], flank[0]])]),
    )


def scan(triangles: int, noise: float = 0.0, seed: int = 0) -> Model:
    """A lumpy, hollowed stone about 2 m wide. The noise is in metres."""
    rings = round(math.sqrt(triangles / 4))
    down, around = np.meshgrid(
        np.linspace(0, math.pi, rings + 1), np.arange(2 * rings) * math.pi / rings, indexing="ij"
    )
    ways = np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), -np.cos(down)], axis=-1)
    x, y, z = ways.transpose(2, 0, 1)
    radii = 1 + 0.2 * np.sin(4 * x + 1) * np.cos(3 * y) + 0.15 * np.sin(5 * z + 2 * x) + 0.03 * np.sin(11 * y + 7 * z)
    radii[1:-1] += noise * np.random.default_rng(seed).normal(size=radii[1:-1].shape)
    return lofted(ways * radii[..., None] * (1, 0.8, 0.6))
