"""The pose cache keeps to its budget, and that changes no pose."""

import bpy
import numpy as np
import studio
from pytest import approx
from studio import cube, film, floor, tumbler

STATE_BYTES = 64


def crowd(original, count):
    objects = [original.copy() for _ in range(count)]
    for number, obj in enumerate(objects):
        obj.location.xy = 3 * (number % 15) - 20, 3 * (number // 15) - 20
        bpy.context.scene.collection.objects.link(obj)
    bpy.data.objects.remove(original)
    return objects


def test_still_solids_cost_almost_nothing(scene):
    scene.frame_end = 2000
    floor()
    crowd(cube((0, 0, 0.5)), 200)
    cube((100, 0, 0))  # It falls all the time.
    studio.go_to(200)
    early = studio.simulation().recording.history.size
    studio.go_to(2000)
    assert studio.simulation().recording.history.size - early < 2 * 1800 * STATE_BYTES


def test_frames_dropped_for_the_budget_come_back_the_same_and_can_be_baked(scene):
    scene.frame_end = 300
    watched = crowd(tumbler(), 100)[::25]
    frames = [300, 299.5, 5, 161, 160.5, 290, 1, 33, 300]
    unlimited = film(watched, frames)
    assert studio.simulation().cached_frames == (1, 300)
    scene.bsde.cache_limit = 1
    assert (film(watched, frames) == unlimited).all()
    first, last = studio.simulation().cached_frames
    assert 100 < first < last == 300 and studio.simulation().recording.history.size <= 2**20
    bpy.ops.bsde.bake()
    assert np.abs(film(watched, [5, 33]) - unlimited[[2, 7]]).max() < 3e-4


def test_changing_friction_rebuilds_no_shape():
    rock = studio.make_solid(studio.primitive("ico_sphere"))
    before = studio.simulation().shot.bodies[0]
    rock.bsde.friction = 0.1
    after = studio.simulation().shot.bodies[0]
    assert after.fit_of() is before.fit_of() and after.settings[0].options["friction"] == approx(0.1)


def test_moving_the_camera_keeps_the_cache_of_a_shot_with_keyed_settings():
    studio.key(cube().bsde, "friction", {1: 0, 49: 1})
    bpy.ops.object.camera_add()
    studio.go_to(30)
    studio.key(bpy.context.scene.bsde, "time_scale", {1: 1, 49: 0.5})
    cache = studio.simulation().recording
    bpy.context.object.location.x = 5
    studio.go_to(31)
    assert studio.simulation().recording is cache


def test_the_limit_and_the_number_of_threads_keep_the_cache(scene):
    cube()
    studio.go_to(30)
    cache = studio.simulation().recording
    scene.bsde.threads, scene.bsde.cache_limit = 1, 100
    studio.go_to(31)
    assert studio.simulation().recording is cache and cache.conditions.threads == 1
