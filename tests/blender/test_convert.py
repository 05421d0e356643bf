"""Converting from the built-in rigid body, which is also the oracle: each scene is played by both."""

import math

import bpy
import numpy as np
import pytest
import studio
from mathutils import Matrix
from pytest import approx
from studio import configure, film, key, primitive

LOCKED = {f"use_limit_{way}_{axis}": True for way in ("lin", "ang") for axis in "xyz"} | {
    f"limit_{way}_{axis}_{end}": 0 for way in ("lin", "ang") for axis in "xyz" for end in ("lower", "upper")
}


def body(location=(0, 0, 0), kind="cube", shape="BOX", size=(0.5, 0.5, 0.5), **settings):
    obj = primitive(kind, location)
    obj.data.transform(Matrix.Diagonal((*size, 1)))  # The built-in's inertia and compounds ignore an object's scale.
    bpy.ops.rigidbody.object_add()
    configure(obj.rigid_body, **{"collision_shape": shape, "mass": 2} | settings)
    return obj


def post():
    return body((0, 0, 9), type="PASSIVE")


def ground(**settings):
    return body((0, 0, -1), size=(50, 50, 1), type="PASSIVE", **settings)


def constraint(kind, first, second, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    obj = studio.empty(location)
    obj.rotation_euler = rotation
    bpy.ops.rigidbody.constraint_add(type=kind)
    configure(obj.rigid_body_constraint, object1=first, object2=second, **settings)
    return obj


def both(*objects):
    """The world matrices on every frame, from the built-in and after converting."""
    before = film(objects)
    assert bpy.ops.bsde.convert() == {"FINISHED"}
    assert not studio.problems() and not bpy.context.scene.rigidbody_world.enabled
    return before, film(objects)


def plays_alike(*objects, within, moves=0.1):
    before, after = both(*objects)
    assert np.abs(before - before[0]).max() > moves
    assert np.abs(after - before).max() < within


def notes():
    return studio.module("scene.converting.listing").listed(bpy.context.scene)


def test_damping_speed_a_shorter_range_and_the_weight_of_gravity(scene):
    falling = body(linear_damping=0.7)
    world = scene.rigidbody_world
    world.time_scale, world.point_cache.frame_start, world.effector_weights.gravity = 0.5, 10, 0.4
    world.point_cache.frame_end = 42
    plays_alike(falling, within=0.005, moves=0.5)
    assert falling.rigid_body and scene.frame_start == 1


def test_keyed_speed_and_an_early_start(scene):
    falling = body(linear_damping=0)
    key(scene.rigidbody_world, "time_scale", {5: 1, 20: 0.1})
    # The built-in is no oracle here: it steps with this frame's speed or the last one's, differently from run to run.
    seconds = np.cumsum([0, *map(studio.fcurves(scene)[0].evaluate, range(2, 50))]) / 24
    scene.frame_start = 10
    bpy.ops.bsde.convert()
    assert film([falling])[:, 0, 2, 3] == approx(-studio.G / 2 * seconds**2, abs=1e-4)
    assert any("Start was 10" in note for note in notes())


def test_frictions_and_bounces_multiply(scene):
    scene.gravity = (4, 0, -10)
    ground(friction=0.6, restitution=0.8)
    sliding = body((0, 0, 0.2), size=(0.5, 0.5, 0.2), friction=0.5)
    bouncing = body((0, 3, 3), "uv_sphere", "SPHERE", restitution=0.9, friction=0)
    before, after = both(sliding, bouncing)
    assert after[-1, 0, 0, 3] == approx(before[-1, 0, 0, 3], rel=0.03)
    assert after[20:, 1, 2, 3].max() == approx(before[20:, 1, 2, 3].max(), rel=0.05)


@pytest.mark.parametrize(
    "kind, shape",
    [("cube", "SPHERE"), ("uv_sphere", "BOX"), ("cube", "CYLINDER"), ("cube", "CAPSULE"), ("cylinder", "CONVEX_HULL")],
)
def test_each_shape_rests_at_the_same_height_on_a_flat_plane(kind, shape):
    body(kind="plane", shape="CONVEX_HULL", size=(50, 50, 1), type="PASSIVE")
    before, after = both(body((0, 0, 1.2), kind, shape, size=(0.5, 0.5, 0.5)))
    assert after[-1, 0, 2, 3] == approx(before[-1, 0, 2, 3], abs=0.045) and after[-1, 0, 2, 3] == approx(0.5, abs=0.003)


def test_collections_disabled_bodies_and_those_that_start_deactivated():
    ground()
    ghost, still = body((0, 0, 1), collision_collections=[index == 3 for index in range(20)]), body((3, 0, 3))
    still.rigid_body.enabled = False
    asleep, struck = (body((x, 0, 3), use_deactivation=True, use_start_deactivated=True) for x in (6, 9))
    body((9, 0, 6))
    before, after = both(ghost, still, asleep, struck)
    assert after[-1, :, 2, 3] == approx(before[-1, :, 2, 3], abs=0.06)
    assert after[-1, 1:, 2, 3] == approx([3, 3, 0.5], abs=0.01) and after[10, 3, 2, 3] == 3


def test_bodies_that_share_an_action_are_let_go_on_the_same_frame_with_their_velocity():
    thrown, twin, driven = body(), body(), body((0, 9, 0))
    key(thrown, "location", {1: (0, 0, 0), 21: (6, 0, 3)})
    for curve in studio.fcurves(thrown):  # On an eased path the built-in lets go with the last frame's mean velocity.
        curve.keyframe_points[0].interpolation = "LINEAR"
    key(thrown.rigid_body, "kinematic", {1: True, 11: False})
    twin.delta_location.y, twin.rigid_body.type = 3, "PASSIVE"
    studio.module("scene.data.curves").assign(twin, thrown.animation_data.action)
    driven.rigid_body.driver_add("kinematic").driver.expression = "frame < 30"
    before, after = both(thrown, driven, twin)
    assert after[:, 0] == approx(before[:, 0], abs=0.06) and after[-1, 2, 0, 3] == 6
    # The built-in may step before or after it has evaluated the driver, so the parabola is the oracle here.
    assert after[:, 1, 2, 3] == approx(-studio.G / 2 * (np.maximum(np.arange(1, 50) - 29, 0) / 24) ** 2, abs=0.06)
    assert notes()["Drivers on rigid body settings have become keys"] == [driven.name]


def test_a_compound_is_its_rigid_children_alone():
    ground()
    whole = body((0, 0, 3), shape="COMPOUND", size=(1, 1, 1))
    for child in (body((-2, 0, 0), size=(0.3, 0.3, 0.3)), body((2, 0, 0), size=(0.3, 0.3, 0.3)), primitive("cube")):
        child.parent = whole
    before, after = both(whole)
    assert after[-1] == approx(before[-1], abs=0.05) and after[-1, 0, 2, 3] == approx(0.3, abs=0.005)


def test_a_lowered_origin_stays_the_centre_of_mass():
    ground(friction=1)
    toy = body((0, 0, 0.9), shape="CONVEX_HULL", size=(0.2, 0.5, 1))
    for vertex in toy.data.vertices:
        vertex.co.z += 0.8
    toy.location.z, toy.rotation_euler.y = 0.3, 0.5  # Balanced at its middle, it would fall over.
    before, after = both(toy)
    assert after[:, 0, 2, 2].min() > 0.85 and before[:, 0, 2, 2].min() > 0.85


def test_locked_axes_hold(scene):
    scene.gravity = (1, 2, -3)
    flat = body()
    flat.lock_location[1] = flat.lock_rotation[0] = flat.lock_rotation[2] = True
    plays_alike(flat, within=0.03)


@pytest.mark.parametrize("kind, flow", [("WIND", 1), ("WIND", 0), ("FORCE", 0)])
def test_a_field_pushes_with_its_strength_over_the_frame_rate(scene, kind, flow):
    scene.use_gravity = False
    light, heavy = body((1, 0, 1)), body((0, 3, 1), mass=6)
    scene.rigidbody_world.effector_weights.all = 0.5
    bpy.ops.object.effector_add(type=kind)
    configure(bpy.context.object.field, strength=96, flow=flow)
    plays_alike(light, heavy, within=0.04, moves=1)


@pytest.mark.parametrize("kind", ["FIXED", "POINT", "HINGE", "SLIDER", "PISTON", "GENERIC", "GENERIC_SPRING"])
@pytest.mark.parametrize("pull", [1, -1])
def test_each_constraint_leaves_the_same_axes_free_up_to_the_same_limits(scene, kind, pull):
    scene.gravity, scene.frame_end = (2 * pull, 0.5, 2 * pull), 97
    held = body((0, 1, 0), linear_damping=0.9, angular_damping=0.9)
    limits = LOCKED | {"limit_lin_x_lower": -0.2, "limit_lin_x_upper": 0.5}
    for axis in "z" if kind == "HINGE" else "x":
        limits |= {f"limit_ang_{axis}_lower": -0.2, f"limit_ang_{axis}_upper": 0.5}
    constraint(kind, post(), held, rotation=(0, 0.1, 0), **limits)
    before, after = both(held)
    assert after[-1] == approx(before[-1], abs=0.02)
    assert (np.abs(after[-1] - after[0]).max() > 0.15) == (kind != "FIXED")


@pytest.mark.parametrize("axis, spring_type", [("lin_z", "SPRING2"), ("ang_x", "SPRING2"), ("lin_z", "SPRING1")])
def test_a_spring_keeps_its_period_and_damping(axis, spring_type):
    held, suffix = body((0, 0.5, 0)), axis.removeprefix("lin_")
    spring = {f"use_spring_{suffix}": True, f"spring_stiffness_{suffix}": 60, f"spring_damping_{suffix}": 0.8}
    constraint(
        "GENERIC_SPRING", post(), held, spring_type=spring_type, **LOCKED | {f"use_limit_{axis}": False} | spring
    )
    plays_alike(held, within=0.03, moves=0.2)


@pytest.mark.parametrize("way, strength", [("lin", 0.5), ("lin", 100), ("ang", 0.1), ("ang", 100)])
def test_a_motor_keeps_its_direction_speed_and_strength_at_any_unit_scale(scene, way, strength):
    scene.use_gravity, scene.unit_settings.scale_length = False, 0.1
    driven = body()
    motor = {f"use_motor_{way}": True, f"motor_{way}_target_velocity": 0.8, f"motor_{way}_max_impulse": strength}
    constraint("MOTOR", post(), driven, rotation=(0, 0, 0.5), **motor)
    plays_alike(driven, within=0.02, moves=0.3)


def test_joints_break_under_the_same_load_or_when_they_are_keyed_off(scene):
    held, base = [body((x, 0, 0)) for x in (0, 2, 4, 6)], post()
    weight = 2 * studio.G / 24 / 10  # the impulse in one substep
    for obj, share in zip(held, (0.9, 1.1), strict=False):
        constraint("FIXED", base, obj, obj.location, use_breaking=True, breaking_threshold=share * weight)
    key(constraint("POINT", base, held[2], (4, 0, 1)).rigid_body_constraint, "enabled", {1: True, 30: False})
    constraint("POINT", base, held[3], (6, 0, 1), enabled=False)
    before, after = both(*held)
    assert after[-1, :, 2, 3] == approx(before[-1, :, 2, 3], rel=0.03, abs=0.01)
    assert (after[-1, :, 2, 3] < -1).tolist() == [True, False, True, True]


@pytest.mark.parametrize("disable", [True, False])
def test_joined_bodies_collide_unless_that_is_disabled(disable):
    base, falling = body(type="PASSIVE"), body((0, 0, 2))
    constraint("SLIDER", base, falling, rotation=(0, math.pi / 2, 0), disable_collisions=disable)
    plays_alike(falling, within=0.1)


def test_a_motorised_car_drives_as_far_and_the_same_way(scene):
    scene.frame_end = 97
    ground(friction=1)
    chassis = body((0, 0, 0.6), size=(0.6, 1.2, 0.2), mass=20)
    for x, y in ((-0.8, -0.9), (0.8, -0.9), (-0.8, 0.9), (0.8, 0.9)):
        wheel = body((x, y, 0.4), "cylinder", "CYLINDER", size=(0.4, 0.4, 0.1), friction=1)
        wheel.rotation_euler.y = math.pi / 2
        constraint("HINGE", chassis, wheel, wheel.location, wheel.rotation_euler)
        if y < 0:
            motor = constraint("MOTOR", chassis, wheel, wheel.location, use_motor_ang=True, motor_ang_max_impulse=10)
            key(motor.rigid_body_constraint, "motor_ang_target_velocity", {60: 6, 80: 0})
    before, after = both(chassis)
    assert before[-1, 0, 1, 3] > 4
    assert after[:, 0, :3, 3] == approx(before[:, 0, :3, 3], abs=0.15)


def test_what_has_no_equivalent_is_listed_in_the_file_and_a_second_run_changes_nothing(scene):
    cone = body(kind="cone", shape="CONE")
    loose = constraint("HINGE", cone, None)
    bpy.ops.object.effector_add(type="MAGNET")
    scene.frame_end = 300
    bpy.ops.bsde.convert()
    listed = notes()
    assert {name for names in listed.values() for name in names} == {cone.name, loose.name, "Magnet", scene.name}
    cone.bsde.mass = 7
    bpy.ops.bsde.convert()
    assert cone.bsde.mass == 7 and notes() == listed and not loose.bsde_joint.enabled


def blank(location, **settings):
    obj = body(location, **settings)
    obj.data = bpy.data.meshes.new("Blank")
    return obj


@pytest.mark.parametrize("shape", ["BOX", "SPHERE", "CYLINDER", "CONVEX_HULL"])
def test_a_body_without_vertices_holds_a_chain_and_lands_as_it_did(shape):
    anchor, bob = blank((0, 0, 5), shape=shape, type="PASSIVE", kinematic=True), body((0, 0, 3.5))
    constraint("POINT", anchor, bob, (0, 0, 5))
    ground()
    before, after = both(bob, blank((4, 0, 1), shape=shape))
    assert after[-1] == approx(before[-1], abs=0.02) and after[-1, :, 2, 3] == approx([3.5, 0.5], abs=0.01)


@pytest.mark.parametrize("animated", [True, False])
def test_a_floor_that_is_scaled_away_drops_its_load_where_it_stands(scene, animated):
    floor = body((0, 0, -0.1), size=(4, 4, 0.1), type="PASSIVE", kinematic=animated)
    studio.key_steadily(floor, "scale", {10: (1, 1, 1), 14: (0.01, 0.01, 1)})
    before, after = both(body((2, 1, 0.2), size=(0.2, 0.2, 0.2)))
    assert after[-1, 0, 2, 3] < -5 and after[-1, 0, :2, 3] == approx([2, 1], abs=0.3)


def test_a_floor_that_grows_carries_nothing_outwards_and_one_may_grow_from_nothing():
    floor = body((0, 0, -0.1), size=(4, 4, 0.1), type="PASSIVE", kinematic=True)
    studio.key_steadily(floor, "scale", {2: (0, 0, 0), 6: (1, 1, 1), 20: (1, 1, 1), 40: (2, 2, 3)})
    plays_alike(body((2, 1, 1.5)), within=0.06)


def test_what_the_simulation_leaves_out_is_reported_by_converting():
    flattened, held = body((0, 0, 0)), body((3, 0, 0))
    flattened.scale.z = 0
    link = constraint("POINT", flattened, held)
    bpy.ops.bsde.convert()
    assert notes()["It is left out: its scale is zero"] == [flattened.name]
    assert notes()[f"It is left out: {flattened.name!r} is left out"] == [link.name]
