"""For a hull of many vertices: the few that can be farthest in each of 96 sectors of directions, which tile a cube."""

from ..kernel.layout import I32, Table
from ..kernel.primitives import append
from ..kernel.program import formula, kernel
from ..kernel.vectors import HUGE, Vec3, absolute, dot, select

SIDE = 4  # sectors along an edge of the cube
SECTORS = 6 * SIDE * SIDE
FEW_VERTICES = 48  # which are quicker to try one and all


@kernel
def sector_of(direction: Vec3) -> int:
    lean, (x, y, z) = absolute(direction), direction
    face, main, u, v = 2, z, x, y
    if lean.x >= max(lean.y, lean.z):
        face, main, u, v = 0, x, y, z
    elif lean.y >= lean.z:
        face, main, u, v = 1, y, z, x
    return ((2 * face + (main < 0.0)) * SIDE + step_of(u, abs(main))) * SIDE + step_of(v, abs(main))


@kernel
def step_of(part: float, main: float) -> int:
    """By comparing, which gives a valid step even for a direction that is not finite."""
    return (part > -0.5 * main) + (part > 0.0) + (part > 0.5 * main)


@formula
def corner_direction(face: int, main: float, u: float, v: float) -> Vec3:
    return select(face == 0, Vec3(main, u, v), select(face == 1, Vec3(v, main, u), Vec3(u, v, main)))


@kernel
def farthest(vertices: Table[Vec3], direction: Vec3) -> Vec3:
    best, reach = vertices[0], -HUGE
    for vertex in vertices:
        if dot(vertex, direction) > reach:
            best, reach = vertex, dot(vertex, direction)
    return best


@kernel
def list_rivals(vertices: Table[Vec3], sector: int, rivals: Table[I32]) -> None:
    """A vertex is out if one other lies farther in all four corner directions, and thus in all between them."""
    face, main = sector // (2 * SIDE * SIDE), -1.0 if sector // (SIDE * SIDE) % 2 else 1.0
    u, v, width = 2.0 * (sector // SIDE % SIDE) / SIDE - 1.0, 2.0 * (sector % SIDE) / SIDE - 1.0, 2.0 / SIDE
    a, b = corner_direction(face, main, u, v), corner_direction(face, main, u + width, v)
    c, d = corner_direction(face, main, u, v + width), corner_direction(face, main, u + width, v + width)
    champions = (
        farthest(vertices, a + d),
        farthest(vertices, a),
        farthest(vertices, b),
        farthest(vertices, c),
        farthest(vertices, d),
    )
    rivals.count = 0
    for index in range(vertices.count):
        is_out = False
        for champion in champions:
            lead = champion - vertices[index]
            if min(dot(lead, a), dot(lead, b), dot(lead, c), dot(lead, d)) > 0.0:
                is_out = True
                break
        if not is_out:
            append(rivals, index)
