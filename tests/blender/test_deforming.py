"""Waves, and colliders that change their shape."""

import math

import bpy
import numpy as np
import pytest
import studio
from mathutils import Vector
from pytest import approx
from studio import ball, configure, cube, film, key_steadily, make_solid, position, primitive

COLLIDER = {"motion": "STATIC", "elastic": 1, "friction": 1}


def ocean(**settings):
    sea = primitive("plane")
    waves = sea.modifiers.new("Ocean", "OCEAN")
    configure(waves, spatial_size=40, wave_scale=1.2, wind_velocity=12, choppiness=0.5, **settings)
    key_steadily(waves, "time", {1: 1, 241: 11})
    return make_solid(sea, fluid=True)


def height(obj, x, y):
    hit, place, *_ = obj.ray_cast(Vector((x, y, 50)), Vector((0, 0, -1)))
    assert hit
    return place.z


def lift_by_shape_key(obj, shift=(0, 0, 1)):
    obj.shape_key_add()
    raised = obj.shape_key_add()
    for point in raised.data:
        point.co += Vector(shift)
    key_steadily(raised, "value", {1: 0, 49: 1})
    return obj


def lift_by_armature(obj):
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    key_steadily(rig.pose.bones[0], "location", {1: (0, 0, 0), 49: (0, 1, 0)})


def lift_by_modifier(obj):
    displace = obj.modifiers.new("Displace", "DISPLACE")
    configure(displace, direction="Z", mid_level=0)
    key_steadily(displace, "strength", {1: 0, 49: 1})


def lift_by_nodes(obj):
    tree = obj.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new("Rise", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeSetPosition NodeGroupOutput GeometryNodeInputSceneTime ShaderNodeVectorMath"
    source, move, result, clock, rate = map(tree.nodes.new, kinds.split())
    rate.operation, rate.inputs[1].default_value, rate.inputs[2].default_value = (
        "MULTIPLY_ADD",
        (0, 0, 1 / 48),
        (0, 0, -1 / 48),
    )
    tree.links.new(source.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], result.inputs[0])
    tree.links.new(clock.outputs["Frame"], rate.inputs[0])
    tree.links.new(rate.outputs[0], move.inputs["Offset"])


def test_a_raft_rides_the_ocean_modifier_and_pitches_and_rolls(scene):
    scene.frame_end = 144
    sea = ocean()
    studio.go_to(1)
    raft = cube((5, 3, height(sea, 5, 3)), density=500)  # At its origin, the ocean is always level.
    raft.scale = (1.5, 1.5, 0.3)
    rows = []
    for frame in range(24, 145, 3):
        x, y, z = position(raft, frame)
        slopes = [height(sea, x + dx, y + dy) - height(sea, x - dx, y - dy) for dx, dy in ((0.5, 0), (0, 0.5))]
        rows.append([(z, *raft.matrix_world.col[2].normalized()[:2]), (height(sea, x, y), -slopes[0], -slopes[1])])
    seen, expected = np.transpose(rows, (1, 2, 0))
    assert not studio.problems() and np.ptp(expected[0]) > 0.5
    assert np.abs(seen[0] - expected[0]).max() < 0.15
    assert all(np.corrcoef(seen[axis], expected[axis])[0, 1] > 0.8 for axis in (1, 2))


def test_editing_the_waves_gives_a_new_result_and_other_edits_do_not_read_them_again():
    sea, raft = ocean(), cube(density=500)
    before = position(raft, 49)
    film_of = lambda: studio.simulation().bodies[sea.session_uid].deformation._sheets[0][1]  # noqa: E731
    read, raft.bsde.friction = film_of(), 0.1
    assert film_of() is read
    sea.modifiers[0].random_seed = 5
    assert np.linalg.norm(position(raft, 49) - before) > 0.05


@pytest.mark.parametrize("lift", [lift_by_shape_key, lift_by_armature, lift_by_modifier, lift_by_nodes])
def test_a_deforming_floor_lifts_a_crate_without_being_told_to(lift):
    ground = make_solid(primitive("grid", size=6), **COLLIDER)
    lift(ground)
    crate = cube((0, 0, 0.5), elastic=0)
    assert film([crate], (25, 49))[:, 0, 2, 3] == approx((1, 1.5), abs=0.02)
    assert not studio.problems()


def test_a_deforming_floor_carries_a_crate_sideways_and_the_bake_agrees():
    lift_by_shape_key(make_solid(primitive("grid", size=6), **COLLIDER), (2, 0, 0))
    crate = cube((0, 0, 0.5))
    played = film([crate])
    assert played[-1, 0, :3, 3] == approx((2 - 1 / (2 * 0.7 * studio.G), 0, 0.5), abs=0.02)
    bpy.ops.bsde.bake()
    assert film([crate]) == approx(played, abs=1e-3)


def test_a_stand_in_can_deform():
    ground = make_solid(primitive("grid", size=6), **COLLIDER)
    ground.bsde.collider = lift_by_shape_key(primitive("plane", size=6))
    ground.bsde.collider.hide_viewport = True
    assert position(cube((0, 0, 0.5), elastic=0), 49)[2] == approx(1.5, abs=0.02)


def test_a_chosen_shape_stays_rigid_unless_deforming_is_ticked():
    ground = lift_by_shape_key(cube((0, 0, -0.5), solid_type="OBB", **COLLIDER))
    marble = ball((0, 0, 0.5), elastic=0)
    assert position(marble, 49)[2] == approx(0.5, abs=0.01)
    ground.bsde.deforming = True
    assert position(marble, 49)[2] == approx(1.5, abs=0.02)


@pytest.mark.parametrize("shape", ["AUTO", "OBB", "CYLINDER"])
def test_a_collider_follows_keyed_scale(shape):
    pillar = cube(solid_type=shape, **COLLIDER)
    pillar.rotation_euler.x = math.pi
    key_steadily(pillar, "scale", {1: (3, 3, 1), 49: (3, 3, 3)})
    assert position(cube((0, 0, 1), elastic=0), 49) == approx((0, 0, 2), abs=0.02)
    assert not studio.problems()


def test_water_rises_in_a_tank_by_keyed_scale(scene):
    scene.frame_end = 200
    key_steadily(cube(fluid=True), "scale", {1: (6, 6, 2), 100: (6, 6, 4)})
    inside, outside = cube((0, 0, 1), density=500), cube((5, 0, 1), density=500)
    assert position(inside, 200)[2] == approx(2, abs=0.1) and position(outside, 200)[2] < -100


def test_a_mesh_whose_faces_change_is_named_and_keeps_its_first_shape():
    ground = make_solid(primitive("plane", size=6), **COLLIDER)
    key_steadily(ground.modifiers.new("Array", "ARRAY"), "count", {9: 1, 10: 2})
    assert position(cube((0, 0, 0.5)), 49)[2] == approx(0.5, abs=0.01)
    assert studio.problems() == [
        "'Plane' keeps the shape of its first frame: its vertices or faces are not the same ones on frame 10"
    ]


def test_too_many_vertices_over_too_many_frames_are_named_before_they_are_read(scene):
    scene.frame_end = 90_000
    ocean()
    cube(density=500)
    (problem,) = studio.problems()
    assert "2,500 vertices over 90,000 frames pass the limit" in problem


def test_a_mesh_that_only_rides_on_its_armature_stays_a_rigid_collider():
    ground = cube(**COLLIDER)
    bpy.ops.object.armature_add()
    ground.parent = ground.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    ground.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    key_steadily(ground.parent, "rotation_euler", {1: (0, 0, 0), 49: (1, 2, 3)})
    ball((5, 0, 0))
    assert studio.simulation().bodies[ground.session_uid].deformation is None


def test_editing_the_armatures_keys_gives_a_new_result():
    lift_by_armature(make_solid(primitive("grid", size=6), **COLLIDER))
    rig, crate = bpy.context.object, cube((0, 0, 0.5), elastic=0)
    rig.hide_viewport = True
    assert position(crate, 49)[2] == approx(1.5, abs=0.02)
    key_steadily(rig.pose.bones[0], "location", {49: (0, 2, 0)})
    assert position(crate, 49)[2] == approx(2.5, abs=0.02)


def test_a_shape_key_may_be_driven_by_the_scenes_frame(scene):
    ground = lift_by_shape_key(make_solid(primitive("grid", size=6), **COLLIDER))
    ground.data.shape_keys.animation_data_clear()
    driver = ground.data.shape_keys.key_blocks[1].driver_add("value").driver
    configure(driver.variables.new().targets[0], id_type="SCENE", id=scene, data_path="frame_current")
    driver.expression = "(var - 1) / 48"
    assert position(cube((0, 0, 0.5), elastic=0), 49)[2] == approx(1.5, abs=0.02)


def test_a_baked_cloth_is_a_collider_and_keeps_its_cache(scene):
    sheet = make_solid(primitive("grid", size=6), **COLLIDER)
    cloth = sheet.modifiers.new("Cloth", "CLOTH")
    cloth.point_cache.frame_end, cloth.settings.effector_weights.gravity = 50, -0.05
    bpy.ops.ptcache.bake_all()
    crate = cube((0, 0, 0.5), elastic=0)
    z = position(crate, 49)[2]
    assert height(sheet, 0.1, 0.1) > 0.1 and z == approx(height(sheet, 0.1, 0.1) + 0.5, abs=0.02)
    assert cloth.point_cache.is_baked
