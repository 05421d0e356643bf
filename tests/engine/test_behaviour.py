"""Flags, triggers, lifetimes, callbacks and what can be read off a solid."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from stage import G, Stage, grid_mesh, turn

from bsde_blender.engine import AlignedBox, Box, CallbackError, Cylinder, Hull, Motion, SolidType, Sphere


def test_nomove_turns_in_place_and_nospin_moves_without_turning():
    world = Stage()
    wheel = world.add_ball(0.5, (0, 0, 0), nomove=True, torque=(0, 0, 10), force=(50, 0, 0))
    slab = world.add_cube(1, (5, 0, 0), nospin=True, nogravity=True, torque=(0, 0, 10), force=(500, 0, 0))
    world.play(1)
    assert wheel.position == (0, 0, 0)
    assert wheel.angular_velocity[2] == approx(10 / wheel.inertia[2, 2], rel=1e-4)
    assert slab.position == approx((5.25, 0, 0))
    assert slab.rotation == (0, 0, 0, 1)


def test_an_aabb_never_turns_even_over_a_ledge():
    world = Stage()
    world.fix(Box((1, 1, 1), center=(-1, 0, -1)))
    box = world.add(AlignedBox((-0.1, 0, 0), (1, 0.5, 0.5)), position=(0, 0, 0.2), rotation=turn((1, 0, 0), 30))
    world.play(2)
    assert box.rotation == (0, 0, 0, 1)
    assert box.position == approx((0, 0, 0), abs=1e-3)


def test_a_nonsolid_is_pushed_pushes_nothing_and_ignores_its_like():
    world = Stage(gravity=(0, 0, 0))
    ball = world.add_ball(0.1, (0, 0, 0), velocity=(1, 0, 0), elastic=1)
    ghost = world.add_ball(0.1, (0.5, 0, 0), nonsolid=True, density=1e6, elastic=1)
    other = world.add_ball(0.1, (1.5, 0, 0), nonsolid=True)
    world.play(1)
    assert [solid.velocity[0] for solid in (ball, ghost, other)] == approx([1, 2, 0], abs=1e-5)
    assert ghost.position[0] > 1.5


@pytest.mark.parametrize("speed", [0.5, 20, 500])
@pytest.mark.parametrize("zone", ["box", "mesh", "fluid"])
def test_a_trigger_times_the_entry_and_exit_of_any_body_however_fast(zone, speed):
    world, half = Stage(gravity=(0, 0, 0)), 0.0 if zone == "mesh" else 0.005
    shape = grid_mesh(2, 9) if zone == "mesh" else Box((1, 1, half))
    gate = world.fix(
        shape,
        trigger=True,
        **({"fluid": True, "density": 1e-6, "viscosity": 0} if zone == "fluid" else {"nonsolid": True}),
    )
    ball = world.add_ball(0.01, (0.1, 0.2, 0.3), velocity=(0, 0, -speed))
    world.play(1)
    begin, end = world.events
    assert (begin.begins, begin.solid, begin.other, end.begins) == (True, gate, ball, False)
    assert (begin.time * speed, end.time * speed) == approx((0.29 - half, 0.31 + half), abs=5e-4)
    assert begin.point == approx((0.1, 0.2, half), abs=1e-3)
    assert ball.velocity[2] == approx(-speed)


def test_a_solid_trigger_reports_when_where_and_how_hard():
    world = Stage()
    world.add_floor(trigger=True)
    ball = world.add_ball(0.1, (1, 2, 1.1), elastic=0.5)
    world.play(0.625)
    begin, end = world.events
    assert begin.time == approx(math.sqrt(2 / G), abs=1e-3)
    assert begin.point == approx((1, 2, 0), abs=1e-3)
    assert begin.impulse == approx(1.5 * ball.mass * math.sqrt(2 * G), rel=0.01)
    assert end.time == approx(begin.time, abs=3e-3)
    world.play(3)
    assert [event.begins for event in world.events] == [True, False] * (len(world.events) // 2) + [True]
    world.remove(ball)
    assert not world.events[-1].begins


def test_a_solid_of_several_shapes_touches_once_and_an_animated_one_is_seen():
    world = Stage(gravity=(0, 0, 0))
    world.fix(Box((0.5, 1, 1)), trigger=True, nonsolid=True)
    pair = [Sphere(0.1, center=(x, 0, 0)) for x in (0, -0.3)]
    world.add(pair, position=(-1, 0, 0), velocity=(1, 0, 0), motion=Motion.SEMISTATIC)
    world.play(3)
    assert [event.time for event in world.events] == approx([0.4, 1.9], abs=0.01)


def test_a_solid_waits_appears_and_expires():
    world = Stage()
    ball = world.add_ball(0.1, (0, 0, 0), created=1.0, lifetime=0.5, velocity=(2, 0, 0))
    seen = [time for time in world.frames(2) if ball.visible]
    assert (seen[0], seen[-1]) == approx((1, 1.5 - 1 / 24))
    assert ball.position == approx((1, 0, -G / 8))
    assert ball.time == approx(1)


def test_collision_and_physics_switch_separately():
    world = Stage()
    world.add_floor()
    through = world.add_ball(0.1, (0, 0, 0.2), collides=False)
    frozen = world.add_ball(0.1, (2, 0, 1), physical=False, trigger=True, velocity=(0, 1, 0))
    passer = world.add_ball(0.1, (2, 0, 1.5), elastic=0)
    world.play(1)
    assert through.position[2] == approx(0.2 - G / 2)
    assert frozen.position == (2, 0, 1)
    assert passer.position[2] == approx(0.1, abs=1e-3)
    assert [event.other for event in world.events] == [passer, passer]
    frozen.physical = True
    world.play(0.25)
    assert frozen.position == approx((2, 0.25, 1 - G / 32))


def test_callbacks_run_in_order_with_their_data_and_can_be_switched_off():
    world = Stage()
    world.add_floor()

    def note(word):
        return lambda solid, _: solid.data.append(word)

    def hover(solid, dt):
        solid.force = (0, 0, solid.mass * G)

    logged = world.add_ball(
        0.1, (0, 0, 0.1), data=[], **{word: note(word) for word in ("update", "collide", "physics", "think")}
    )
    drone = world.add_ball(0.1, (3, 0, 1), physics=hover)
    world.step(1 / 60)
    logged.thinks = False
    world.play(1)
    assert logged.data == ["think", "physics", "collide", "update"]
    assert drone.position == approx((3, 0, 1))


def test_a_callback_may_add_and_remove_solids():
    world = Stage()
    world.add_floor()

    def shatter(solid, event):
        world.remove(solid)
        for index in range(40):
            world.add_ball(0.01, (0.03 * index, 0, 0.5))

    world.add_ball(0.1, (0, 0, 0.3), collide=shatter)
    world.play(2)
    assert [solid.position[2] for solid in world.moving()] == approx([0.01] * 40, abs=1e-3)
    assert len(world.solids) == 41


@pytest.mark.parametrize("mistake", [lambda world: 1 / 0, lambda world: world.step(0.1)])
def test_a_callback_that_raises_names_its_solid_and_leaves_the_world_usable(mistake):
    world = Stage()
    ball = world.add_ball(0.1, (0, 0, 0), name="Clumsy", think=lambda solid, dt: solid.time > 0.09 and mistake(world))
    with pytest.raises(CallbackError, match="Clumsy.*think"):
        world.step(0.5)
    assert world.world_time == approx(0.1)
    ball.thinks = False
    world.step(0.4)
    assert ball.position[2] == approx(-G / 8)


def test_readings_agree_with_geometry_and_newton():
    world, rotation = Stage(), Rotation.from_euler("xyz", (0.3, -0.5, 2.0))
    drum = world.add(Cylinder(0.5, 2.0), position=(1, 2, 3), rotation=rotation.as_quat(), torque=(0, 0, 40))
    assert drum.euler == approx((0.3, -0.5, 2.0))
    assert drum.matrix == approx(rotation.as_matrix())
    assert drum.inverse_matrix == approx(rotation.inv().as_matrix())
    assert drum.radius == approx(math.hypot(0.5, 1))
    assert drum.bbox_local == approx(np.array([(-0.5, -0.5, -1), (0.5, 0.5, 1)]))
    points = rotation.apply(drum.vertices) + (1, 2, 3)
    assert drum.bbox_world == approx(np.array([points.min(axis=0), points.max(axis=0)]), abs=1e-3)
    assert Hull(drum.vertices[drum.faces].reshape(-1, 3)).mass_properties.volume == approx(drum.volume, rel=1e-3)
    world.play(0.25)
    assert drum.acceleration == approx((0, 0, -G))
    assert drum.net_force == approx((0, 0, -G * drum.mass))
    assert drum.net_torque == approx((0, 0, 40), abs=0.1)
    for name, value in (("euler", (3, 1, -2)), ("matrix", Rotation.from_euler("xyz", (3, 1, -2)).as_matrix())):
        drum.rotation = (0, 0, 0, 1)
        setattr(drum, name, value)
        assert drum.matrix == approx(Rotation.from_euler("xyz", (3, 1, -2)).as_matrix())


def test_scaling_a_solid_changes_its_shape_and_mass():
    world = Stage()
    world.add_floor()
    ball = world.add_ball(0.1, (0, 0, 1))
    mass = ball.mass
    ball.scale = (2, 2, 2)
    assert (ball.mass, ball.solid_type) == (approx(8 * mass), SolidType.SPHERE)
    ball.scale = (3, 3, 1)
    world.play(2)
    assert (ball.mass, ball.position[2]) == approx((9 * mass, 0.1), rel=0.03)


def test_a_blow_off_centre_gives_speed_and_spin():
    bar = Stage().add(Box((1, 0.1, 0.1)))
    bar.apply_impulse((0, 8, 0), point=(1, 0, 0))
    assert bar.velocity == approx((0, 8 / bar.mass, 0))
    assert bar.angular_velocity == approx((0, 0, 8 / bar.inertia[2, 2]))
