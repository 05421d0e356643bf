"""Force fields, checked against Blender's own particles; damping, explosions, conveyors and layers."""

import math

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, configure, cube, floor, key, key_steadily, position

START, VELOCITY = (1.0, 0.5, 1.5), (0.5, 1.0, -0.25)


def field(kind, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    bpy.ops.object.effector_add(type=kind, location=location, rotation=rotation)
    configure(bpy.context.object.field, **settings)
    return bpy.context.object


def wind(strength=2, **settings):
    """Along X."""
    return field("WIND", rotation=(0, math.pi / 2, 0), strength=strength, flow=0, **settings)


def mote(location=(0, 0, 0), **settings):
    obj = ball(location, nogravity=True, **settings)
    obj.scale = (0.02,) * 3
    return obj


def particle_path(frames):
    mesh = bpy.data.meshes.new("Emitter")
    mesh.from_pydata([START], [], [])
    emitter = bpy.data.objects.new("Emitter", mesh)
    bpy.context.scene.collection.objects.link(emitter)
    settings = emitter.modifiers.new("Oracle", "PARTICLE_SYSTEM").particle_system.settings
    configure(settings, count=1, frame_start=1, frame_end=1, lifetime=100, emit_from="VERT", normal_factor=0, mass=1)
    configure(settings, object_align_factor=VELOCITY, integrator="RK4", timestep=1 / 24, subframes=8)
    settings.effector_weights.gravity = 0
    path = []
    for frame in frames:
        studio.go_to(frame)
        path.append(
            emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0].particles[0].location[:]
        )
    return np.array(path)


NEAR_AND_FAR = {"use_min_distance": True, "distance_min": 0.5, "use_max_distance": True, "distance_max": 3}
FIELDS = {
    "force": ("FORCE", {"strength": 3}),
    "force with flow": ("FORCE", {"strength": 3, "flow": 1}),
    "attractor with falloff": ("FORCE", {"strength": -12, "falloff_power": 2}),
    "force between limits": ("FORCE", {"strength": 12, "falloff_power": 1, **NEAR_AND_FAR}),
    "gravitation": ("FORCE", {"strength": -4, "use_gravity_falloff": True}),
    "line force": ("FORCE", {"strength": 3, "shape": "LINE", "falloff_power": 1}),
    "plane force": ("FORCE", {"strength": -2, "shape": "PLANE", "falloff_power": 1}),
    "one side only": ("FORCE", {"strength": -6, "shape": "PLANE", "z_direction": "POSITIVE"}),
    "wind": ("WIND", {"strength": 3}),
    "still-air wind": ("WIND", {"strength": 3, "flow": 0, "falloff_power": 1}),
    "wind in a tube": ("WIND", {"strength": 9, "falloff_type": "TUBE", "falloff_power": 0.5, "radial_falloff": 1}),
    "wind in a cone": ("WIND", {"strength": 30, "falloff_type": "CONE", "radial_falloff": 0.5, "flow": 0}),
    "vortex": ("VORTEX", {"strength": 2}),
    "vortex with inflow": ("VORTEX", {"strength": 2, "inflow": 1, "falloff_power": 1}),
    "point vortex": ("VORTEX", {"strength": 2, "shape": "POINT"}),
    "drag": ("DRAG", {"linear_drag": 1, "quadratic_drag": 1}),  # equal, because particles take each for the other
    "harmonic": ("HARMONIC", {"strength": 5, "harmonic_damping": 0.5}),
    "harmonic with a rest length": ("HARMONIC", {"strength": 5, "rest_length": 1}),
}


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_moves_a_solid_as_it_moves_one_of_blenders_particles(name):
    kind, settings = FIELDS[name]
    field(kind, (0.2, -0.1, 0.3), (0.3, -0.2, 0.5), **settings)
    expected = particle_path(range(1, 26))
    effect = np.linalg.norm(expected[-1] - START - VELOCITY)
    assert effect > 0.2
    assert position(mote(START, velocity=VELOCITY), 25) == approx(expected[-1], abs=0.02 * effect)


def test_linear_and_quadratic_drag_do_what_their_names_say():
    speck, settings = mote(velocity=(4, 0, 0)), field("DRAG", linear_drag=3, quadratic_drag=0).field
    assert speck.bsde.state(25).velocity[0] == approx(4 / math.e**3, rel=0.01)
    configure(settings, linear_drag=0, quadratic_drag=3)
    assert speck.bsde.state(25).velocity[0] == approx(4 / (1 + 3 * 4), rel=0.01)


def test_turbulence_scatters_solids_about_as_far_as_its_strength_says():
    field("TURBULENCE", strength=5)
    motes = [mote((x * 1.37, x * 0.41, 0)) for x in range(12)]
    shifts = np.diff(studio.film(motes, (1, 13))[..., :3, 3], axis=0)[0]
    farthest = 5 * 0.5**2 / 2
    assert 0.05 * farthest < np.linalg.norm(shifts, axis=1).mean() < farthest
    assert np.linalg.norm(shifts.mean(axis=0)) < 0.7 * np.linalg.norm(shifts, axis=1).mean()


def test_each_edit_of_a_field_gives_a_new_result(scene):
    speck, source = mote(), studio.empty()
    assert position(speck, 25) == approx((0, 0, 0))
    bpy.ops.object.forcefield_toggle()
    configure(source.field, type="WIND", strength=2, flow=0)
    assert position(speck, 25) == approx((0, 0, 1), abs=0.02)
    source.field.strength = 4
    assert position(speck, 25) == approx((0, 0, 2), abs=0.04)
    source.rotation_euler.y = math.pi / 2
    assert position(speck, 25) == approx((2, 0, 0), abs=0.04)
    speck.bsde.field_weight = 0.5
    assert position(speck, 25) == approx((1, 0, 0), abs=0.02)
    cache, source.name = studio.simulation().recording, "Gale"
    assert studio.simulation().recording is cache
    bpy.data.objects.remove(source)
    assert position(speck, 25) == approx((0, 0, 0))


def test_a_field_is_off_when_disabled_or_excluded_but_not_when_merely_hidden(scene):
    speck, source, collection = mote(), wind(), bpy.data.collections.new("Weather")
    scene.collection.children.link(collection)
    collection.objects.link(source)
    scene.collection.objects.unlink(source)
    layer = bpy.context.view_layer.layer_collection.children["Weather"]
    for owner, switch in ((source, "hide_viewport"), (collection, "hide_viewport"), (layer, "exclude")):
        for is_off in (True, False):
            setattr(owner, switch, is_off)
            assert position(speck, 25)[0] == approx(0 if is_off else 1, abs=0.02), switch
    source.hide_set(True)
    source.field.strength = 4
    assert position(speck, 25)[0] == approx(2, abs=0.04)


@pytest.mark.parametrize("how", ["keys", "driver", "visibility"])
def test_a_gust_that_begins_half_a_second_late(how):
    speck, source = mote(), wind(8)
    if how == "keys":
        key_steadily(source.field, "strength", {12.9: 0, 13: 8})
    elif how == "driver":
        source.driver_add("field.strength").driver.expression = "8 * (frame >= 13)"
    else:
        key(source, "hide_viewport", {1: True, 13: False})
    assert position(speck, 13)[0] == 0
    assert position(speck, 25)[0] == approx(1, abs=0.03)


def test_a_field_turns_with_its_animated_parent():
    speck, source, vane = mote(), wind(), studio.empty()
    source.parent = vane
    key_steadily(vane, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, math.pi)})
    assert position(speck, 25) == approx((4 / math.pi**2, 2 / math.pi, 0), abs=0.02)


@pytest.mark.parametrize("as_child", [False, True])
def test_a_field_travels_with_a_simulated_solid(as_child):
    magnet, speck = mote((-6, 0, 0), velocity=(6, 0, 0)), mote((0, 0.5, 0))
    source = studio.empty() if as_child else magnet
    source.parent = magnet if as_child else None
    bpy.context.view_layer.objects.active = source
    bpy.ops.object.forcefield_toggle()
    configure(source.field, strength=5, use_max_distance=True, distance_max=1)
    assert position(speck, 19) == approx((0, 0.5, 0))
    assert position(speck, 49)[1] > 1
    assert position(magnet, 49) == approx((6, 0, 0), abs=1e-4)


def test_a_fields_strength_is_in_blender_units_at_any_unit_scale_as_gravity_is(scene):
    scene.unit_settings.scale_length = 0.01
    field("WIND", strength=G, flow=0)
    assert position(ball(), 25) == approx((0, 0, 0), abs=1e-3)


def test_fields_that_solids_cannot_feel_are_named():
    speck = mote()
    field("MAGNET")
    assert studio.problems() == ["'Magnet' is ignored: a Magnetic field does not move solids"]
    speck.bsde.field_weight = 0
    assert not studio.problems()


def test_damping_slows_exponentially_and_can_be_keyed():
    speck = mote(velocity=(4, 0, 0), angular_velocity=(0, 0, 3), linear_damping=2, angular_damping=1)
    state = speck.bsde.state(25)
    assert (state.velocity[0], state.angular_velocity[2]) == approx((4 / math.e**2, 3 / math.e), rel=0.01)
    key_steadily(speck.bsde, "linear_damping", {12.9: 2, 13: 0})
    assert speck.bsde.state(40).velocity[0] == approx(4 / math.e, rel=0.01)


def test_an_explosion_throws_solids_on_its_frame_and_less_the_farther_they_are(scene):
    near, far, beyond = mote((1, 0, 5)), mote((0, 3, 5)), mote((-5, 0, 5))
    scene.cursor.location = (0, 0, 5)
    bpy.ops.bsde.add_explosion(frame=13, speed=8, radius=4)
    blast = bpy.context.object
    assert position(near, 13) == approx((1, 0, 5))
    assert near.bsde.state(14).velocity == approx((6, 0, 0), abs=0.1)
    assert far.bsde.state(14).velocity == approx((0, 2, 0), abs=0.1)
    assert position(beyond, 49) == approx((-5, 0, 5))
    blast.bsde_explosion.frame, blast.scale = 25, (2, 2, 2)
    assert position(near, 25) == approx((1, 0, 5))
    assert beyond.bsde.state(26).velocity == approx((-3, 0, 0), abs=0.1)


def test_an_explosion_goes_off_where_its_simulated_parent_has_got_to():
    bomb, speck = mote((-6, 0, 0), velocity=(6, 0, 0)), mote((0, 1, 0))
    bpy.ops.bsde.add_explosion(frame=25, speed=8, radius=2)
    configure(bpy.context.object, parent=bomb, scale=(50, 50, 50))
    assert speck.bsde.state(26).velocity == approx((0, 4, 0), abs=0.1)


def test_a_conveyor_carries_a_crate_along_its_own_axis_until_keys_stop_it():
    belt, crate = floor(), cube((0, 0, 0.5))
    belt.rotation_euler.z = math.pi / 2
    key_steadily(belt.bsde, "conveyor_velocity", {24.9: (2, 0, 0), 25: (0, 0, 0)})
    assert crate.bsde.state(24).velocity == approx((0, 2, 0), abs=0.01)
    assert position(crate, 49) == approx((0, 2, 0.5), abs=0.03)  # It slips as far in stopping as in starting.
    assert position(belt, 49) == approx((0, 0, 0))


def test_a_turntable_turns_a_crate():
    floor().bsde.conveyor_spin = (0, 0, 1)
    assert cube((0, 0, 0.5)).bsde.state(25).angular_velocity == approx((0, 0, 1), abs=0.01)


def test_solids_meet_only_if_they_share_a_layer():
    ground = floor()
    ground.bsde.layers[19] = True
    held, lost = (cube((x, 0, 0.5), layers=[each == layer for each in range(20)]) for x, layer in ((0, 19), (3, 1)))
    assert (position(held, 25)[2], position(lost, 25)[2]) == approx((0.5, 0.5 - G / 2), abs=0.01)
    for frame, is_on in ((1, True), (25, False)):
        held.bsde.layers[19] = is_on
        held.keyframe_insert("bsde.layers", index=19, frame=frame)
    assert (position(held, 25)[2], position(held, 49)[2]) == approx((0.5, 0.5 - G / 2), abs=0.01)
