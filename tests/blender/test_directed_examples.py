"""The wrecking ball, the boat and the clockwork do what their examples say."""

import runpy

import bpy
import numpy as np
import studio
from mathutils import Vector
from pytest import approx


def build(name):
    runpy.run_path(str(studio.ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert not studio.problems()
    return bpy.context.scene


def test_the_wrecking_ball_goes_through_the_wall_and_leaves_its_ends_standing():
    scene = build("wrecking_ball")
    bricks = [obj for obj in scene.objects if obj.name.startswith("Brick")]
    start, waiting, end = studio.film(bricks, (1, 35, scene.frame_end))[..., :3, 3]
    moved = np.linalg.norm(end - start, axis=1) > 0.1
    assert np.abs(waiting - start).max() < 1e-3 and end[:, 2].min() > 0.1
    assert moved[np.linalg.norm(start - (0, 0, 2), axis=1) < 0.7].all()
    assert not moved[np.abs(start[:, 0]) > 4].any()
    swing = studio.film([scene.objects["Ball"]])[:, 0, :3, 3]
    assert swing[9] == approx(swing[0]) and swing[:, 1].min() < -3


def test_the_boat_stays_upright_on_the_waves_and_pitches_and_rolls():
    scene = build("boat")
    boat, sea, rows = scene.objects["Boat"], scene.objects["Sea"], []
    for frame in range(48, scene.frame_end + 1, 6):
        x, y, z = studio.position(boat, frame)
        hit, water, *_ = sea.ray_cast(Vector((x, y, 20)) - sea.location, Vector((0, 0, -1)))
        assert hit
        rows.append((z, water.z, *boat.matrix_world.to_euler()[:2]))
    height, water, roll, pitch = np.transpose(rows)
    assert np.ptp(water) > 0.5 and np.corrcoef(height, water)[0, 1] > 0.85
    for angles in (roll, pitch):
        assert 3 < np.degrees(np.ptp(angles)) < 70


def test_the_hands_of_the_clockwork_turn_as_their_teeth_say():
    scene = build("clockwork")
    turns = studio.film([scene.objects[name] for name in ("Great Wheel", "Minute Hand", "Hour Hand")])
    angles = np.unwrap(np.arctan2(turns[..., 2, 0], turns[..., 0, 0]), axis=0)
    great, minute, hour = angles[-1] - angles[0]
    assert (great, minute / great, minute / hour) == approx((0.6 * 239 / 24, -4.4, 12), rel=0.01)
