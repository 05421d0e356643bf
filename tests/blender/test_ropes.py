"""Curves as ropes, the lines of rope joints, and Connect's patterns."""

import math

import bpy
import figures
import numpy as np
import pytest
import studio

curve = figures.EXAMPLE["curve"]


def rope(points, *others, **options):
    obj = curve(points)
    studio.select(obj, *others)
    assert bpy.ops.bsde.rope(**options) == {"FINISHED"}
    return obj


def surface(obj, frame):
    """The vertices that are rendered. A curve's mesh is an instance of it."""
    studio.go_to(frame)
    shown = bpy.context.evaluated_depsgraph_get().object_instances
    own = (each for each in shown if each.object.original == obj and each.object.type == "MESH")
    return np.array([each.matrix_world @ vertex.co for each in own for vertex in each.object.data.vertices])


def links(obj, frame):
    """Their middles."""
    studio.go_to(frame)
    simulation = studio.simulation()
    return simulation.recording.matrices(frame - 1, simulation.rows_of(simulation.bodies[obj.session_uid]))[:, :3, 3]


@pytest.mark.parametrize("kind", ["ROPE", "CABLE", "CHAIN"])
def test_it_is_seen_where_it_is_simulated_and_baked(scene, kind, tmp_path):
    obj = rope([(0, 0, 3), (2, 0, 3)], kind=kind, pin="START", radius=0.03)
    assert len(scene.objects) == 1 and not scene.bsde.problems()
    start, played = surface(obj, 1), surface(obj, 14)
    assert np.ptp(start, axis=0) == pytest.approx((2, 0.06, 0.06), abs=0.04) and played[:, 2].min() < 2
    assert np.linalg.norm(played[:, None] - links(obj, 14), axis=2).min(axis=1).max() < 0.1
    bpy.ops.bsde.bake()
    studio.reopen(tmp_path / "rope.blend")
    obj = bpy.data.objects["Curve"]
    assert np.abs(surface(obj, 14) - played).max() < 2e-4
    bpy.ops.bsde.clear_bake()
    assert np.abs(surface(obj, 14) - played).max() < 1e-6
    obj.bsde_rope.enabled = False
    assert not obj.modifiers and not obj.bsde.enabled


@pytest.mark.parametrize("slack", [0.05, 0.5])
def test_it_hangs_as_a_catenary(scene, slack):
    scene.frame_end = 200
    x, _, z = links(rope([(-2, 0, 0), (2, 0, 0)], slack=slack), 200).T
    scales = np.geomspace(0.3, 30, 100_000)
    a = scales[np.abs(scales * np.sinh(2 / scales) - 2 * (1 + slack)).argmin()]
    expected = a * (np.cosh(x / a) - np.cosh(2 / a))
    assert np.abs(z - expected).max() < 0.01 * -expected.min()


def test_it_holds_a_thousand_times_its_weight():
    weight = studio.cube((0, 0, -2.5), mass=1000 * 800 * math.pi * 0.01**2 * 2, velocity=(1, 0, 0))
    obj = rope([(0, 0, 0), (0, 0, -2)], radius=0.01)
    assert obj.bsde_rope.end_object == weight
    hooks = studio.film([weight])[:, 0] @ (0, 0, 0.5, 1)
    assert np.abs(np.linalg.norm(hooks[:, :3], axis=1) - 2).max() < 0.005 * 2 and np.ptp(hooks[:, 0]) > 0.5


def drum(radius, **settings):
    obj = studio.primitive("cylinder", radius=radius, depth=1, vertices=64, rotation=(math.pi / 2, 0, 0))
    return studio.make_solid(obj, **settings)


def wound(radius, turns, left, right, pitch=0.0):
    """Up from one weight, over a drum, and down to the other."""
    angles = np.linspace(0, math.tau * turns, 200)
    line = [(-radius * math.cos(a), pitch * a / math.tau, radius * math.sin(a)) for a in angles]
    line = [(-radius, 0, -1.5), *line, (radius, line[-1][1], -1.5)]
    weights = [studio.primitive("cube", (*end[:2], -1.55), size=0.1) for end in (line[0], line[-1])]
    for weight, mass in zip(weights, (left, right), strict=True):
        studio.make_solid(weight, mass=mass)
    rope(line, radius=0.01, pin="BOTH")
    return weights


def test_it_runs_over_a_pulley_as_in_atwoods_machine():
    studio.joint("HINGE", drum(0.3, mass=0.5), rotation=(math.pi / 2, 0, 0))
    light, heavy = wound(0.311, 0.5, 30, 40)
    drops = [studio.position(weight, 25)[2] + 1.55 for weight in (light, heavy)]
    assert drops == pytest.approx(np.array([1, -1]) * studio.G * 10 / 71.3 / 2, rel=0.12)


@pytest.mark.parametrize(("turns", "holds"), [(0.5, False), (2.5, True)])
def test_it_holds_round_a_post_by_the_capstan_equation(turns, holds):
    drum(0.15, motion="STATIC", friction=1)
    _, heavy = wound(0.161, turns, 1, 50, pitch=0.03)
    assert (math.exp(0.6 * math.tau * turns) > 50) == holds == (studio.position(heavy, 25)[2] > -1.65)


def test_it_piles_up_on_itself(scene):
    scene.frame_end, _ = 100, studio.floor()
    middles = links(rope([(0, 0, 0.1), (0.02, 0.01, 4)], pin="NONE", radius=0.03), 100)
    a, b = np.triu_indices(len(middles), 3)
    assert np.linalg.norm(middles[a] - middles[b], axis=1).min() > 0.055
    assert 0.028 < middles[:, 2].min() < middles[:, 2].max() < 0.3


def test_an_end_goes_with_an_animated_bone_and_holds_a_ragdoll():
    rig = figures.person()
    figures.walk(rig, 49)
    studio.go_to(1)
    hand = figures.film(rig, ["hand.L"], (1, 40))[:, 0, :3, 3]
    studio.go_to(1)
    obj = rope([hand[0], hand[0] - (0, 0, 0.6)], radius=0.005)
    assert obj.bsde_rope.start_object == rig and np.linalg.norm(links(obj, 40)[0] - hand[1]) < 0.08
    studio.go_to(1)
    hanged = figures.person()
    hanged.location.x = 5
    bpy.ops.bsde.ragdoll()
    rope([(5.76, 0, 3), (5.76, 0, 1.45)], radius=0.01)
    hand, foot = figures.film(hanged, ["hand.L", "foot.R"], [49])[0, :, 2, 3]
    assert 1.3 < hand < 1.6 and foot < 0.2


def test_a_curve_of_no_length_is_named_and_unchanged():
    good, bad = curve([(0, 0, 0), (1, 0, 0)]), curve([(1, 1, 1)] * 2, "Dot")
    studio.select(good, bad)
    with pytest.raises(RuntimeError, match="'Dot' cannot be a rope: it has no length"):
        bpy.ops.bsde.rope()
    assert (
        not any(obj.keys() or obj.modifiers or obj.material_slots for obj in (good, bad)) and len(bpy.data.curves) == 2
    )


def test_a_rope_joint_shows_a_line_that_sags_and_is_gone_once_broken():
    ball = studio.ball(velocity=(0, 0, 4))
    bpy.ops.bsde.connect(type="ROPE")
    joint = bpy.context.object
    for frame in (1, 45):
        line = studio.corners(joint, frame)
        assert (line[:, 2].min(), line[:, 2].max()) == pytest.approx((0, joint.location.z), abs=0.06)
    studio.configure(joint.bsde_joint, use_breaking=True, break_force=100)
    assert not len(studio.corners(joint, 45)) and studio.position(ball, 45)[2] < -1


@pytest.mark.parametrize("kind", ["BALL", "ROPE"])
def test_a_bridge_carries_a_load_at_its_edge_without_tipping(scene, kind):
    planks = [studio.primitive("cube", (0.5 * x, 0, 0), scale=(0.2, 0.8, 0.03)) for x in range(9)]
    studio.select(*planks)
    bpy.ops.bsde.connect(type=kind, pattern="BRIDGE")
    assert len(bpy.context.selected_objects) == 20
    load = studio.make_solid(studio.primitive("cube", (2, 0.5, 0.2), size=0.3), mass=40)
    poses = studio.film(planks)
    assert poses[..., 2, 2].min() > 0.85 and -0.6 < poses[-1, 4, 2, 3] < -0.1 and studio.position(load, 49)[2] > -0.5


def test_a_hierarchy_is_joined_child_to_parent_and_its_joints_copy_settings():
    parts = [studio.cube((1.1 * x, 0, 0), motion="DYNAMIC" if x else "STATIC") for x in range(3)]
    for parent, child in zip(parts, parts[1:], strict=False):
        child.parent, child.location = parent, (1.1, 0, 0)
    studio.select(*parts)
    bpy.ops.bsde.connect(type="HINGE", pattern="HIERARCHY", axis="Y")
    first, second = sorted(bpy.context.selected_objects, key=lambda obj: obj.name)
    assert [(x.bsde_joint.solid_a, x.bsde_joint.solid_b) for x in (first, second)] == [
        (parts[1], parts[0]),
        (parts[2], parts[1]),
    ]
    studio.configure(first.bsde_joint.angular_z, use_limits=True, lower=-0.2, upper=0.2)
    studio.select(first, second)
    bpy.ops.bsde.copy_settings()
    assert second.bsde_joint.solid_a == parts[2] and studio.matrix(parts[2], 49)[0, 0] == pytest.approx(
        math.cos(0.4), abs=0.01
    )


@pytest.mark.parametrize("heights", [(2, 6), (6, 2)])
def test_a_crane_lifts_its_load_whichever_way_the_cable_was_drawn(heights):
    jib, crate = studio.primitive("cube", (0, 0, 6.5), size=1), studio.primitive("cube", (0, 0, 1.5), size=1)
    studio.key(jib, "location", {1: (0, 0, 6.5), 40: (0, 0, 7.5)})
    studio.go_to(1)
    studio.select(curve([(0, 0, z) for z in heights]), jib, crate)
    bpy.ops.bsde.rope()
    assert studio.film([jib, crate], [49])[0, :, 2, 3] == pytest.approx((7.5, 2.5), abs=0.03)


def test_slack_that_would_hang_through_the_floor_lies_on_it(scene):
    studio.floor()
    line = curve([(-2, 0, 0.3), (2, 0, 0.3)])
    bpy.ops.bsde.rope(slack=0.3)
    for frame in (1, 49):
        assert studio.corners(line, frame)[:, 2].min() > -0.005 and not scene.bsde.problems()
    assert studio.corners(line)[:, 2].min() < 0.005
