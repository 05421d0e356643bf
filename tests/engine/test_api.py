import math

import numpy as np
import pytest
from pytest import approx
from stage import CORNERS, G, turn

from bsde_blender.engine import Hull
from bsde_blender.engine import api as b

CUBE_PLANES = [value for axis in np.eye(3) for sign in (2, -2) for value in (*(sign * axis), 0.5)]


@pytest.fixture(autouse=True)
def world():
    handle = b.bsdeNewWorld()
    yield handle
    b.bsdeDestroyWorld(handle)


def get(obj, var, n=3, getter=b.bsdeGetAttrDV):
    values = [0.0] * n
    getter(obj, var, values, n)
    return values


def put(obj, var, *values):
    b.bsdeSetAttrFV(obj, var, values, len(values))


def run(seconds):
    for _ in range(round(seconds * 24)):
        b.bsdeStepWorld(1 / 24)


def test_each_type_of_solid_has_its_volume_and_rests_on_a_plane():
    assert b.bsdeNewPlane(0, 0, 5, 1) == 1
    solids = {
        b.BSDE_SOLID_AABB: (b.bsdeNewAABB(0, 0, -0.5, 1, 2, 1), 3.0),
        b.BSDE_SOLID_OBB: (b.bsdeNewOBB(-1, 0, -0.5, 1, 1, 0), 1.0),
        b.BSDE_SOLID_SPHERE: (b.bsdeNewSphere(0.5), math.pi / 6),
        b.BSDE_SOLID_CYLINDER: (b.bsdeNewCylinder(1, 2), 4 * math.pi),
        b.BSDE_SOLID_CCYLINDER: (b.bsdeNewCappedCylinder(0.2, 0.4), math.pi * 0.16 * (0.2 + 1.6 / 3)),
        b.BSDE_SOLID_HULL: (b.bsdeNewHullF(CUBE_PLANES, 6), 1.0),
    }
    cube = Hull(CORNERS / 2)
    solids[b.BSDE_SOLID_MESH] = (b.bsdeNewTriMeshD(cube.vertices.ravel(), 8, cube.triangles.ravel(), 12), 1.0)
    for obj, _ in solids.values():
        put(obj, b.BSDE_ORIGIN, 10 * obj, 0, 2)
    run(2)
    for kind, (obj, volume) in solids.items():
        assert b.bsdeGetAttrI(obj, b.BSDE_SOLIDTYPE) == kind
        assert b.bsdeGetAttrF(obj, b.BSDE_VOLUME) == approx(volume)
        assert get(obj, b.BSDE_ORIGIN) == approx((10 * obj, 0, 1.5), abs=1e-3)


def test_worlds_are_apart_and_keep_their_own_clocks(world):
    ball = b.bsdeNewSphere(1)
    moon = b.bsdeNewWorld()
    b.bsdeSetWorldAttrFV(b.BSDE_GRAVITY, (0, 0, -1.6), 3)
    b.bsdeSetWorldAttrF(b.BSDE_MAXFRAME, 1.0)
    assert b.bsdeNewSphere(1) == ball
    for handle, seconds, gravity in ((moon, 1.0, 1.6), (world, 0.5, G)):
        b.bsdeBindWorld(handle)
        b.bsdeStepWorld(3.0)
        assert [b.bsdeGetWorldAttrF(var) for var in (b.BSDE_REALTIME, b.BSDE_WORLDTIME)] == approx([3, seconds])
        assert get(ball, b.BSDE_VELOCITY)[2] == approx(-gravity * seconds)
    assert [b.bsdeGetWorldAttrF(var) for var in (b.BSDE_MAXSTEP, b.BSDE_MINSTEP)] == [1 / 60, 1e-4]
    assert [b.bsdeGetWorldAttrI(var) for var in (b.BSDE_THREADS, b.BSDE_SLEEP)] == [0, 1]


def test_the_rows_of_the_rotation_matrix_are_the_solids_axes():
    box, matrix = b.bsdeNewOBB(-1, -1, -1, 1, 1, 1), np.zeros((3, 3), np.float32)
    put(box, b.BSDE_ROTATION, *turn((0, 0, 1), 90))
    b.bsdeGetAttrFV(box, b.BSDE_ROTATION_MATRIX, matrix, 9)
    assert matrix == approx(np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)]), abs=1e-7)
    put(box, b.BSDE_ROTATION_MATRIX, 1, 0, 0, 0, 0, 1, 0, -1, 0)
    assert get(box, b.BSDE_ROTATION, 4) == approx(turn((1, 0, 0), 90))


def test_mass_density_size_and_inertia_follow_each_other():
    drum = b.bsdeNewCylinder(2, 1)
    b.bsdeSetAttrF(drum, b.BSDE_MASS, 20 * math.pi)
    assert b.bsdeGetAttrF(drum, b.BSDE_DENSITY) == approx(10)
    b.bsdeSetAttrF(drum, b.BSDE_RADIUS, 2)
    b.bsdeSetAttrF(drum, b.BSDE_HEIGHT, 1)
    assert b.bsdeGetAttrF(drum, b.BSDE_MASS) == approx(40 * math.pi)
    assert get(drum, b.BSDE_INERTIA_TENSOR, 9)[8] == approx(80 * math.pi)
    put(drum, b.BSDE_INERTIA_TENSOR, 2, 0, 0, 0, 2, 0, 0, 0, 4)
    put(drum, b.BSDE_TORQUE, 0, 0, 6)
    run(1)
    assert get(drum, b.BSDE_ANGULAR_VELOCITY) == approx((0, 0, 1.5), rel=1e-4)
    box = b.bsdeNewOBB(0, 0, 0, 1, 1, 1)
    put(box, b.BSDE_MAXS, 2, 3, 1)
    assert (b.bsdeGetAttrF(box, b.BSDE_MASS), *get(box, b.BSDE_MASS_OFFSET)) == approx((6000, 1, 1.5, 0.5))


def test_a_ball_with_a_low_centre_of_mass_rights_itself():
    b.bsdeNewPlane(0, 0, 1, 0)
    toy = b.bsdeNewSphere(0.1)
    put(toy, b.BSDE_ORIGIN, 0, 0, 0.1)
    put(toy, b.BSDE_MASS_OFFSET, 0.05, 0, 0)
    run(80)
    assert get(toy, b.BSDE_ROTATION_MATRIX, 9)[:3] == approx((0, 0, -1), abs=0.02)


def test_a_plane_can_be_turned_and_hidden_and_a_solid_destroyed():
    wall, ball = b.bsdeNewPlane(0, 0, 1, -1), b.bsdeNewSphere(0.5)
    put(wall, b.BSDE_DIRECTION, 3, 0, 0)
    b.bsdeSetWorldAttrDV(b.BSDE_GRAVITY, (-G, 0, 0), 3)
    run(1)
    assert get(ball, b.BSDE_ORIGIN) == approx((-0.5, 0, 0), abs=1e-3)
    b.bsdeHide(wall)
    b.bsdeHide(ball)
    run(1)
    b.bsdeUnhide(ball)
    run(1)
    assert get(ball, b.BSDE_VELOCITY)[0] == approx(-G, rel=1e-3)
    b.bsdeDestroy(ball)
    with pytest.raises(ValueError, match="obj"):
        b.bsdeHide(ball)


def test_joint_origins_and_directions_are_stored_relative_to_each_solid():
    post, door = b.bsdeNewSphere(0.1), b.bsdeNewOBB(-0.5, -0.1, -0.1, 0.5, 0.1, 0.1)
    b.bsdeSetAttrI(post, b.BSDE_STATIC, 1)
    put(post, b.BSDE_ROTATION, *turn((0, 0, 1), 90))
    put(door, b.BSDE_ORIGIN, 1.5, 0, 0)
    hinge = b.bsdeNewJoint(b.BSDE_JOINT_HINGE)
    b.bsdeBindJointSolids(hinge, post, door)
    b.bsdeSetJointAttrDV(hinge, b.BSDE_ORIGIN, (1, 0, 0), 3)
    b.bsdeSetJointAttrFV(hinge, b.BSDE_DIECTION, (0, 2, 0), 3)
    b.bsdeSetJointAttrF(hinge, b.BSDE_MOTOR_FORCE, 20)  # friction
    run(8)
    expected = {
        b.BSDE_ORIGIN_RA: (0, -1, 0),
        b.BSDE_ORIGIN_RB: (-0.5, 0, 0),
        b.BSDE_DIRECTION_RA: (1, 0, 0),
        **dict.fromkeys((b.BSDE_ORIGIN, b.BSDE_ORIGIN_A, b.BSDE_ORIGIN_B), (1, 0, 0)),
        **dict.fromkeys((b.BSDE_DIRECTION, b.BSDE_DIRECTION_A, b.BSDE_DIRECTION_B, b.BSDE_DIRECTION_RB), (0, 1, 0)),
    }
    for var, value in expected.items():
        assert get(hinge, var, getter=b.bsdeGetJointAttrDV) == approx(value, abs=1e-3)
    assert get(door, b.BSDE_ORIGIN) == approx((1, 0, -0.5), abs=0.06)
    b.bsdeSetJointAttrDV(hinge, b.BSDE_ORIGIN_RB, (0, 0, 0), 3)
    run(2)
    assert get(door, b.BSDE_ORIGIN) == approx((1, 0, 0), abs=1e-3)
    b.bsdeDestroy(door)
    with pytest.raises(ValueError, match="obj"):
        b.bsdeGetJointAttrI(hinge, b.BSDE_JOINTTYPE)


def test_a_fluid_that_is_a_trigger_reports_the_splash():
    pool, ball = b.bsdeNewAABB(-5, -5, -5, 5, 5, 0), b.bsdeNewSphere(0.5)
    for flag in (b.BSDE_FLUID, b.BSDE_STATIC, b.BSDE_TRIGGER):
        b.bsdeSetAttrI(pool, flag, 1)
    put(ball, b.BSDE_ORIGIN, 0, 0, 1.5)
    b.bsdeSetAttrF(ball, b.BSDE_DENSITY, 500)
    run(10)
    begins, time, other, *_ = b.bsdeGetTriggerEvents(pool)[0]
    assert (begins, time, other) == (True, approx(math.sqrt(2 / G), abs=1e-3), ball)
    assert b.bsdeGetTriggerEvents(pool) == []
    assert get(ball, b.BSDE_ORIGIN)[2] == approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: b.bsdeBindWorld(0), "^i:"),
        (lambda: b.bsdeStepWorld(float("nan")), "dt"),
        (lambda: b.bsdeStepWorld(-1), "dt"),
        (lambda: b.bsdeGetAttrF(99, b.BSDE_MASS), "obj: 99"),
        (lambda: b.bsdeGetAttrF(2, b.BSDE_MASS), "obj: 2"),
        (lambda: b.bsdeGetAttrF(1, 12345), "var: 12345"),
        (lambda: b.bsdeGetAttrF(1, b.BSDE_GRAVITY), "var: 'GRAVITY'"),
        (lambda: b.bsdeGetAttrF(1, b.BSDE_ORIGIN), "BSDE_ORIGIN holds 3"),
        (lambda: b.bsdeSetAttrF(1, b.BSDE_RADIUS, -1), "radius"),
        (lambda: b.bsdeSetAttrF(1, b.BSDE_HEIGHT, 1), "height"),
        (lambda: b.bsdeSetAttrI(1, b.BSDE_SOLIDTYPE, 1), "only be read"),
        (lambda: b.bsdeSetAttrF(1, b.BSDE_STATIC, float("nan")), "val"),
        (lambda: put(1, b.BSDE_ORIGIN, 0, float("nan"), 0), "val for BSDE_ORIGIN"),
        (lambda: put(1, b.BSDE_ORIGIN, 0, 0), "^n "),
        (lambda: put(1, b.BSDE_ROTATION_MATRIX, *range(9)), "rotation matrix"),
        (lambda: b.bsdeGetAttrDV(1, b.BSDE_ORIGIN, [0], 3), "val"),
        (lambda: b.bsdeSetWorldAttrF(b.BSDE_MAXSTEP, 0), "BSDE_MAXSTEP"),
        (lambda: b.bsdeNewSphere(-1), "radius"),
        (lambda: b.bsdeNewOBB(1, 1, 1, 0, 2, 2), "maxs"),
        (lambda: b.bsdeNewHullD(CUBE_PLANES, 5), "norms.*every side"),
        (lambda: b.bsdeNewHullD(CUBE_PLANES + [1, 0, 0, -0.5], 7), "norms.*enclose"),
        (lambda: b.bsdeNewHullD(CUBE_PLANES + [1, 0, 0, -3], 7), "norms.*enclose"),
        (lambda: b.bsdeNewHullD(CUBE_PLANES, 7), "^n "),
        (lambda: b.bsdeNewJoint(77), "type"),
        (lambda: b.bsdeBindJointSolids(2, 1, 1), "objb"),
        (lambda: b.bsdeSetJointAttrDV(2, b.BSDE_ORIGIN, (0, 0, 0), 3), "bound"),
    ],
)
def test_a_wrong_call_names_its_argument_and_changes_nothing(call, words):
    ball, _ = b.bsdeNewSphere(1), b.bsdeNewJoint(b.BSDE_JOINT_BALL)
    with pytest.raises(ValueError, match=words):
        call()
    run(1)
    assert get(ball, b.BSDE_ORIGIN) == approx((0, 0, -G / 2))
    assert b.bsdeGetAttrF(ball, b.BSDE_RADIUS) == 1
    assert b.bsdeNewSphere(1) == 3
