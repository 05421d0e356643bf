import numpy as np
import pytest
from pytest import approx
from stage import Stage, floors

from bsde_blender.engine import Box, CrowdingError, Motion, Plane, Sphere, World


def poured(threads=1, count=500, before=lambda world: None):
    world = Stage(threads=threads)
    before(world)
    world.fix(floors(12.0)["mesh"])
    for normal in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)):
        world.fix(Plane(normal, -1.3))
    pile = world.pour(count, 0.1, seed=1)
    world.play(2)
    return b"".join(array.tobytes() for array in world.states([solid.index for solid in pile]))


def test_any_number_of_threads_gives_the_same_bits():
    assert poured(1) == poured(2) == poured(3) == poured(8)


def test_distant_solids_leave_a_pile_unchanged():
    def far_away(world):
        world.fix(Box((9, 9, 1)), position=(0, 0, 500))
        world.pour(40, 0.01, seed=2, height=501)

    assert poured(count=150, before=far_away) == poured(count=150)


def stack(world):
    world.add_floor()
    cubes = [world.add_cube(0.5, (0, 0, 0.25 + 0.5 * level)) for level in range(4)]
    world.play(3)
    assert not any(cube.awake for cube in cubes)
    return cubes


def test_a_still_stack_sleeps_exactly_still_unless_sleep_is_off():
    world = Stage()
    cubes = stack(world)
    assert world.farthest_move(1) == 0
    world.sleep = False
    world.play(2)
    assert all(cube.awake for cube in cubes)


def test_a_hit_wakes_the_whole_island_and_no_other():
    world = Stage()
    apart = world.add_cube(0.5, (0, 5, 0.25))
    cubes = stack(world)
    world.add_ball(0.2, (-1, 0, 0.4), velocity=(10, 0, 0))
    world.play(0.125)
    assert all(cube.awake for cube in cubes)
    assert not apart.awake


@pytest.mark.parametrize("how", ["remove", "hide", "move"])
def test_a_stack_falls_when_its_base_goes(how):
    world = Stage()
    base, *_, top = stack(world)
    if how == "remove":
        world.remove(base)
    else:
        base.configure(**({"hidden": True} if how == "hide" else {"position": (9, 0, 0.25)}))
    world.play(2)
    assert top.position[2] == approx(1.25, abs=0.005)


def test_a_tray_carries_more_solids_than_there_are_colours():
    world = Stage()
    world.add_floor()
    world.add(Box((3, 3, 0.1)), position=(0, 0, 0.1))
    for index in range(144):
        world.add_cube(0.3, (0.4 * (index % 12 - 5.5), 0.4 * (index // 12 - 5.5), 0.35))
    assert world.farthest_move(2) < 0.003


def test_the_clocks_count_what_was_asked_and_what_was_simulated():
    world = Stage()
    ball = world.add_ball(1, (0, 0, 0), velocity=(1, 0, 0))
    for dt in (2.0, 6e-5, 6e-5, 6e-5):
        world.step(dt)
    assert world.real_time == approx(2.00018)
    assert ball.position[0] == approx(0.50012)
    assert world.world_time == approx(0.50012)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"density": 0}, "density"),
        ({"mass": -1}, "mass"),
        ({"velocity": (1, 2)}, "velocity"),
        ({"position": (0, float("nan"), 0)}, "position"),
        ({"rotation": (0, 0, 0, 0)}, "rotation"),
        ({"inertia": np.diag([1, -1, 1])}, "inertia"),
        ({"shapes": Plane()}, "static"),
    ],
)
def test_a_wrong_setting_names_the_solid_and_changes_nothing(changes, words):
    world = Stage()
    ball = world.add(Sphere(1), name="Löwe", friction=0.2)
    with pytest.raises(ValueError, match=f"Löwe.*{words}"):
        ball.configure(friction=0.9, **changes)
    with pytest.raises(ValueError, match=f"Second.*{words}"):
        world.add(**{"shapes": Sphere(1), **changes}, name="Second")
    assert ball.friction == 0.2
    assert world.solids == [ball]


def test_a_removed_solid_cannot_reach_the_one_that_takes_its_slot():
    world = Stage()
    old = world.add(Sphere(1))
    world.remove(old)
    new = world.add(Sphere(1), motion=Motion.STATIC)
    with pytest.raises(ValueError, match="removed"):
        old.position = (1, 2, 3)
    with pytest.raises(ValueError, match="not in this world"):
        world.remove(old)
    assert new.position == (0, 0, 0)


def test_ten_thousand_solids_at_one_spot_are_refused_until_they_are_parted():
    world, ball = Stage(), Sphere(0.1)
    world.add_floor()
    heap = [world.add(ball, position=(0, 0, 0.2), name="Marble") for _ in range(10_000)]
    for _ in range(2):
        with pytest.raises(CrowdingError, match="inside each other around solid 'Marble'"):
            world.step(1 / 24)
    for solid in heap[1:]:
        world.remove(solid)
    world.play(1)
    assert heap[0].position[2] == approx(0.1, abs=1e-3)


def test_a_solid_that_blows_up_is_stopped_and_named_and_the_rest_go_on():
    world = Stage()
    cubes = stack(world)
    rocket = world.add_ball(0.001, (5, 0, 1), force=(0, 0, 1e12))
    world.play(1)
    assert world.stopped == [rocket]
    assert rocket.position == (5, 0, 1)
    assert cubes[-1].position[2] == approx(1.75, abs=0.005)


def test_solids_that_min_step_holds_back_are_named():
    """A double pendulum of 1 cm whips round faster than steps of 1/60 s can follow."""
    for min_step, count in ((1e-4, 0), (1 / 60, 2)):
        world = Stage(min_step=min_step)
        links = [world.add(Box((0.004, 0.001, 0.001)), position=(x, 0, 0)) for x in (0.005, 0.015)]
        world.add_joint("HINGE", links[0], None, anchor=(0, 0, 0), axis=(0, 1, 0))
        world.add_joint("HINGE", links[1], links[0], axis=(0, 1, 0))
        world.add_cube(1, (5, 0, 0.5))
        world.play(1)
        assert world.strained == links[:count]


def test_solids_that_are_alike_stay_independent_and_move_as_if_each_were_the_first():
    shape, ends = Box((0.1, 0.2, 0.3), center=(0.1, 0, 0)), []
    for earlier in (0, 3):
        world = Stage()
        world.add_floor()
        others = [world.add(shape, position=(50 + index, 0, 1), friction=0.4) for index in range(earlier)]
        solid = world.add(
            shape, position=(0, 0, 1), rotation=(1, 2, 3, 4), velocity=(1, 0, 0), friction=0.4, created=0.25
        )
        for other in others:
            other.configure(friction=0.7, density=5)
        assert (solid.friction, solid.density, solid.active) == (0.4, 1000, False)
        world.play(1.5)
        ends.append((solid.position, solid.rotation))
    assert ends[0] == ends[1] and others[2].friction == 0.7


def test_stepping_until_rest_says_whether_time_ran_out():
    world = World()
    world.add(Plane(), motion="STATIC")
    cube = world.add(Box((0.5, 0.5, 0.5)), position=(0, 0, 0.5 + 9.81 / 2), elastic=0)
    assert not world.step_until_rest(max_time=0.5) and world.world_time == pytest.approx(0.5)
    assert world.step_until_rest() and 1 < world.world_time < 2.5 and not cube.awake
    began = world.world_time
    assert world.step_until_rest(min_time=2) and world.world_time - began == pytest.approx(2, abs=0.02)
