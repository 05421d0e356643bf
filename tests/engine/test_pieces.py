"""Moving concave meshes."""

import math
from concurrent.futures import CancelledError

import numpy as np
import pytest
from pytest import approx
from stage import CORNERS, Stage, axes, lathe, norm, ring, turn

from bsde_blender.engine import Hull, Motion, TriangleMesh
from bsde_blender.engine.geometry import pieces
from bsde_blender.engine.kernel import compiler


def mug(scale=1.0):
    return lathe(np.array([(0, 0), (0.04, 0), (0.04, 0.1), (0.036, 0.1), (0.036, 0.006), (0, 0.006)]) * scale, 24)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    compiler.load()
    monkeypatch.setenv("BSDE_CACHE", str(tmp_path))
    return tmp_path


def test_a_mug_holds_a_ball_and_weighs_what_its_mesh_does():
    world = Stage()
    world.add_floor()
    cup = world.add(mug(), position=(0, 0, 0.02))
    ball = world.add_ball(0.02, (0.005, 0, 0.2))
    world.play(4)
    assert cup.position[2] == approx(0, abs=1e-3)
    assert ball.position[2] == approx(0.026, abs=0.004)
    polygon = 12 * math.sin(math.pi / 12)
    assert cup.mass == approx(1000 * polygon * (0.04**2 * 0.1 - 0.036**2 * 0.094))


def test_a_cup_with_no_thickness_holds_a_ball():
    world = Stage()
    world.add_floor()
    world.add(lathe([(0, 0), (0.5, 0), (0.5, 1)], 16), position=(0, 0, 0.1))
    ball = world.add_ball(0.2, (0, 0, 2))
    world.play(3)
    assert ball.position[2] == approx(0.2, abs=0.08)


@pytest.mark.parametrize(("width", "weight"), [(0.02, 1), (1.0, 50), (0.2, 10)])
def test_ten_linked_rings_hang_and_swing_without_parting(width, weight):
    world, radius, tube = Stage(), 0.42 * width, 0.08 * width
    shape, pitch = ring(radius, tube), 2 * (radius - tube) * 0.995
    rings = [world.add(shape, position=(pitch * i, 0, 0), rotation=turn((1, 0, 0), 90 * (i + 1))) for i in range(10)]
    rings[0].motion = Motion.STATIC
    rings[-1].density *= weight
    lowest = 0.0
    for _ in world.frames(12 * math.sqrt(width)):
        places = world.states().position
        assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 2 * (radius - tube) + 0.7 * tube
        lowest = min(lowest, places[-1, 2])
    assert lowest < -8 * pitch
    for a, b in zip(rings, rings[1:], strict=False):  # B's centre line passes once through A's disc
        line = np.array([(math.cos(t), math.sin(t), 0) for t in np.linspace(0, math.tau, 200)]) * radius
        seen = (line @ axes(b).T + b.position - a.position) @ axes(a)
        assert sum(norm(point) < radius for point in seen[1:][np.diff(np.sign(seen[:, 2])) != 0]) == 1


def test_loose_convex_parts_need_no_cutting(empty_cache):
    cube = Hull(CORNERS)
    two = TriangleMesh(np.vstack([cube.vertices, cube.vertices + 5]), np.vstack([cube.triangles, cube.triangles + 8]))
    assert two.start_cutting().done()
    assert [piece.mass_properties.volume for piece in two.convex_pieces] == approx([8, 8])


def test_a_mesh_is_cut_once_at_any_size_and_again_alike_if_the_cache_is_damaged(empty_cache):
    first = ring(1.0, 0.2).start_cutting()
    assert not first.done()
    first.result()
    assert ring(3.0, 0.6).start_cutting().done()
    (file,) = empty_cache.glob("pieces/*")
    file.write_bytes(file.read_bytes()[:500])
    assert np.array_equal(np.vstack(ring(1.0, 0.2).start_cutting().result()), np.vstack(first.result()))


def test_cutting_can_be_cancelled_and_begun_again(empty_cache):
    shape = ring(1.0, 0.3)
    cutting = shape.start_cutting()
    pieces.cancel()
    with pytest.raises(CancelledError):
        cutting.result()
    assert len(shape.convex_pieces) > 4
