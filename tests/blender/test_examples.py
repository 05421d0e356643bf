"""The example scenes do what they say."""

import runpy

import bpy
import figures
import numpy as np
import studio
from pytest import approx


def build(name):
    runpy.run_path(str(studio.ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert not studio.problems()
    return bpy.context.scene


def test_the_harbours_cargo_floats_and_its_buoy_stays_moored():
    scene = build("harbour")
    cargo = [obj for obj in scene.objects if obj.name.startswith(("Crate", "Barrel"))]
    bpy.ops.bsde.bake()
    (end,) = studio.film([*cargo, scene.objects["Buoy"]], [scene.frame_end])[..., :3, 3]
    assert len(cargo) == 18 and np.abs(end[:, 2]).max() < 0.8 and end[:, 0].min() > -5
    assert np.linalg.norm(end[-1] - (2, -4, -4)) == approx(4.5, abs=0.3)


def test_the_machines_piston_travels_twice_the_cranks_throw_and_the_ball_trips_the_gate():
    scene = build("machine")
    kinds = {obj.bsde_joint.type for obj in scene.objects if obj.bsde_joint.enabled}
    assert kinds == {"BALL", "HINGE", "SLIDER", "UNIVERSAL", "FIXED"}
    travel = studio.film([scene.objects["Piston"]])[:, 0, 0, 3]
    assert np.ptp(travel) == approx(1, abs=0.005)
    assert travel[48:] == approx(travel[:-48], abs=0.02)  # a turn takes two seconds
    assert "Ball touches Gate" in scene.timeline_markers


def test_the_wall_stands_until_it_is_hit_and_nothing_falls_through_the_ground():
    scene = build("wall")
    bpy.ops.bsde.bake()
    moving = [obj for obj in scene.objects if obj.bsde.bake.is_baked]
    start, waiting, end = studio.film(moving, (1, 10, scene.frame_end))[..., :3, 3]
    bricks = np.array([obj.name.startswith("Brick") for obj in moving])
    assert {"Suzanne", "Text"} <= {obj.name for obj in moving}
    assert np.abs(waiting - start)[bricks].max() < 0.005
    assert (np.linalg.norm(end - start, axis=1)[bricks] > 0.5).mean() > 0.25
    assert end[:, 2].min() > -1


def test_every_marble_takes_the_spiral_and_the_funnel_and_the_dominoes_fall_only_then():
    scene = build("marble_run")
    marbles, dominoes = ([obj for obj in scene.objects if obj.name.startswith(name)] for name in ("Marble", "Domino"))
    shots = studio.film([*marbles, *dominoes], range(1, scene.frame_end + 1, 2))
    places, uprightness = shots[:, : len(marbles), :3, 3], shots[:, len(marbles) :, 2, 2] / 0.44
    heights = places[..., 2]
    from_tower, from_funnel = (np.linalg.norm(places[..., :2] - axis, axis=2) for axis in ((-1.9, 0.9), (0.9, 0.62)))
    assert from_tower[heights > 2.5] == approx(1.15, abs=0.1)
    assert from_funnel[(heights > 0.95) & (heights < 1.1)].max() < 0.2
    assert heights[-1].max() < 0.6 and heights.min() > 0.1
    assert uprightness[heights.min(axis=1) > 0.5].min() > 0.999 and uprightness[-1].max() < 0.8


def test_the_walker_falls_down_the_stairs_and_the_car_goes_through_the_boxes():
    scene = build("rigs")
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    upright, fallen = figures.film(rig, ["head"], (25, scene.frame_end))[:, 0, 2, 3]
    assert upright > 3.5 and fallen < 2
    bpy.context.window.scene = scene = bpy.data.scenes["Vehicle"]
    body = next(obj for obj in scene.objects if obj.bsde_vehicle.enabled)
    end = studio.matrix(body, scene.frame_end)
    assert end[1, 3] < -55 and end[2, 2] > 0.9 and not studio.problems()
