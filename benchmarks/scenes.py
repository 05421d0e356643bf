"""The speed scenes, as plain data that either engine can be given, and the error that each is judged by."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

STEP = 1 / 60
STEPS = 300
FRICTION = 0.6  # of a contact
UPRIGHT = (0.0, 0.0, 0.0, 1.0)


@dataclass
class Item:
    """kind and dimensions: box (half extents), sphere (radius), capsule (radius, shaft), hull (points), mesh."""

    kind: str
    dimensions: tuple[Any, ...]
    position: Any = (0.0, 0.0, 0.0)
    rotation: Any = UPRIGHT  # x, y, z, w
    moves: bool = True


@dataclass
class Scene:
    items: list[Item]
    error: str  # sag, overlap or gap
    ball_joints: list[tuple[int, int]] = field(default_factory=list)  # anchored midway between two items

    def half_way(self, a: int, b: int) -> Any:
        """From item a to its joint with b, as they start."""
        return (np.array(self.items[b].position) - self.items[a].position) / 2


def floor(half_width: float) -> Item:
    return Item("box", ((half_width, half_width, 1.0),), (0.0, 0.0, -1.0), moves=False)


def pyramid(base: int = 60) -> Scene:
    cube = ((0.5, 0.5, 0.5),)
    rows = [(level, place) for level in range(base) for place in range(base - level)]
    return Scene([floor(100.0)] + [Item("box", cube, (x + z / 2 - base / 2, 0.0, z + 0.5)) for z, x in rows], "sag")


def mixed_shape(index: int, random: np.random.Generator) -> tuple[str, tuple[Any, ...]]:
    return [("box", ((0.4, 0.4, 0.4),)), ("sphere", (0.5,)), ("capsule", (0.3, 0.7))][index % 3]


def hull_shape(index: int, random: np.random.Generator) -> tuple[str, tuple[Any, ...]]:
    points = random.normal(size=(random.integers(16, 33), 3))
    return "hull", (points / np.linalg.norm(points, axis=1, keepdims=True) * (0.6, 0.5, 0.4),)


def grid(count: int, shape: Callable[..., Any], lowest: float) -> tuple[list[Item], float]:
    """Ten layers at a 1.5 m pitch, turned at random. Also returns the half width."""
    random, side = np.random.default_rng(1), int(np.ceil(np.sqrt(count / 10)))
    items = []
    for index in range(count):
        layer, place = divmod(index, count // 10)
        x, y = (1.5 * (cell - (side - 1) / 2) for cell in divmod(place, side))
        turn = random.normal(size=4)
        items.append(Item(*shape(index, random), (x, y, lowest + 1.5 * layer), turn / np.linalg.norm(turn)))
    return items, 0.75 * side


def binned(count: int, shape: Callable[..., Any]) -> Scene:
    items, half = grid(count, shape, 1.0)
    walls = [
        Item("box", (extents,), (x * (half + 0.5), y * (half + 0.5), 10.0), moves=False)
        for extents, sides in (((0.5, half + 1, 10.0), ((1, 0), (-1, 0))), ((half + 1, 0.5, 10.0), ((0, 1), (0, -1))))
        for x, y in sides
    ]
    return Scene([floor(half + 1), *walls, *items], "overlap")


def pile(count: int = 5000) -> Scene:
    return binned(count, mixed_shape)


def hulls() -> Scene:
    return binned(2000, hull_shape)


def terrain(cells: int = 224) -> Scene:
    x, y = np.meshgrid(*2 * [0.5 * (np.arange(cells + 1) - cells / 2)], indexing="ij")
    vertices = np.stack([x, y, 1.5 * np.sin(0.3 * x) * np.cos(0.3 * y)], axis=-1).reshape(-1, 3)
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    triangles = np.concatenate([corner + (0, cells + 1, cells + 2), corner + (0, cells + 2, 1)])
    return Scene([Item("mesh", (vertices, triangles), moves=False), *grid(1000, mixed_shape, 3.0)[0]], "overlap")


def net(side: int = 50) -> Scene:
    """Released level, with one row fixed."""
    cells = [divmod(index, side) for index in range(side * side)]
    items = [Item("sphere", (0.2,), (0.5 * x, 0.5 * y, 0.0), moves=x > 0) for x, y in cells]
    along = [(index, index - side) for index, (x, _) in enumerate(cells) if x > 0]
    return Scene(items, "gap", along + [(index, index - 1) for index, (x, y) in enumerate(cells) if x > 0 and y > 0])


SCENES: dict[str, Callable[[], Scene]] = {
    "pyramid": pyramid,
    "pile": pile,
    "hulls": hulls,
    "terrain": terrain,
    "net": net,
}
