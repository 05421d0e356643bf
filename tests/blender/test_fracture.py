"""Fracture, from the operator to the bake."""

import math
import runpy

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, configure


def block(size, location, rotation=(0, 0, 0)):
    return studio.primitive("cube", location, size=1, scale=size, rotation=rotation)


def fracture(obj, material="CONCRETE", count=40, **settings):
    studio.select(obj)
    assert bpy.ops.bsde.fracture(material=material, count=count) == {"FINISHED"}
    configure(obj.bsde_fracture, **settings)
    return obj


def fragments(obj, frame):
    return len(set(obj.bsde_fracture.states(frame).fragment))


def shoot(radius, location, velocity):
    return studio.make_solid(studio.primitive("uv_sphere", location, radius=radius), density=7800, velocity=velocity)


def shown(obj, frame, read=lambda mesh, matrix: [matrix @ vertex.co for vertex in mesh.vertices]):
    """Something of each mesh that the object shows."""
    studio.go_to(frame)
    return [
        np.array(read(each.object.data, each.matrix_world))
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if (each.parent or each.object).original == obj and each.object.type == "MESH" and each.object.data.polygons
    ]


def falling_block(**settings):
    studio.floor()
    return fracture(block((1, 0.6, 0.4), (0, 0, 4), (0.4, 0.3, 0)), **settings)


def test_it_is_a_setting_that_leaves_the_mesh_and_the_scene_alone(scene):
    obj = falling_block()
    assert len(obj.data.vertices) == 8 and len(scene.objects) == 2 and obj.bsde.density == 2400
    objects = len(bpy.data.objects)
    for name, value in (("count", 90), ("seed", 3), ("material", "STONE")):
        before = obj.bsde_fracture.states(1)
        setattr(obj.bsde_fracture, name, value)
        after = obj.bsde_fracture.states(1)
        assert len(after.volume) == approx(90, abs=2) and after.volume.sum() == approx(0.24, rel=1e-3)
        assert not np.array_equal(before.volume, after.volume)
    assert (obj.bsde.density, obj.bsde_fracture.strength, len(bpy.data.objects)) == (2700, 10, objects)
    obj.bsde_fracture.enabled = False
    assert not obj.modifiers and studio.position(obj, 13)[2] == approx(4 - G / 8, abs=0.01)


def test_it_falls_as_its_own_mesh_and_lands_as_shards_where_the_states_say():
    obj = falling_block()
    (whole,), pieces, states = shown(obj, 13), shown(obj, 40), obj.bsde_fracture.states(40)
    assert len(whole) == 8 and whole.mean(axis=0) == approx((0, 0, 4 - G / 8), abs=0.01)
    assert len(pieces) == len(states.volume) and fragments(obj, 40) > 5 and not studio.problems()
    assert np.array([piece.mean(axis=0) for piece in pieces]) == approx(states.center_of_mass, abs=0.08)
    assert min(piece[:, 2].min() for piece in pieces) == approx(0, abs=0.03)  # Faces are rough.


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 1, 0.5)])
def test_outer_faces_keep_their_looks_and_inner_ones_get_their_own(scale):
    obj = block((1, 1, 1), (0, 0, 0))
    mesh, obj.scale = obj.data, scale
    for name in "AB":
        mesh.materials.append(bpy.data.materials.new(name))
    for face in mesh.polygons:
        face.material_index = face.normal.z > 0.5
    mesh.attributes.new("height", "FLOAT", "POINT").data.foreach_set("value", [each.co.z for each in mesh.vertices])
    for loop, uv in zip(mesh.loops, mesh.uv_layers[0].data, strict=True):
        uv.uv = mesh.vertices[loop.vertex_index].co.xy
    fracture(obj, strength=0)

    def corners(mesh, _):
        return [
            (*(at := mesh.vertices[mesh.loops[n].vertex_index]).co, *mesh.uv_layers[0].data[n].uv)
            + (mesh.attributes["height"].data[at.index].value, face.material_index, face.normal.dot(face.center))
            for face in mesh.polygons
            for n in face.loop_indices
        ]

    obj.bsde.angular_velocity = (0, 0, 1)
    rows = np.concatenate(shown(obj, 3, corners))
    outer, inner = rows[rows[:, 6] < 2], rows[rows[:, 6] == 2]
    assert outer[:, 3:6] == approx(outer[:, :3], abs=1e-4) and np.median(outer[:, 7]) == approx(0.5, abs=1e-3)
    assert outer[outer[:, 6] == 1, 2] == approx(0.5) and np.ptp(inner[:, 3:5]) > 0.3
    assert shown(obj, 3, lambda mesh, _: [each.name for each in mesh.materials])[0].tolist() == [
        "A",
        "B",
        "Concrete Inside",
    ]


def test_glass_shows_only_the_cracks_that_have_opened():
    studio.floor()
    pane = fracture(block((2, 0.008, 2), (0, 0, 1)), "GLASS", 150, stick="ALWAYS")
    shoot(0.02, (0.3, -2, 1.3), (0, 15, 0))

    def inner_faces(mesh, _):
        return sum(face.material_index == 1 for face in mesh.polygons)

    assert len(shown(pane, 2)) == 1 and fragments(pane, 8) > 10
    counts = np.array(shown(pane, 6, inner_faces))
    assert (counts == 0).sum() > 10 and (counts > 0).sum() > 10


def test_shards_follow_the_hit_or_an_empty():
    studio.floor()
    wall, ball = fracture(block((6, 0.3, 3), (0, 0, 1.5)), count=120), shoot(0.2, (2, -2, 2), (0, 20, 0))

    def finest():
        states = wall.bsde_fracture.states(1)
        return np.median(states.center_of_mass[states.volume.argsort()[:20]], axis=0)[::2]

    assert finest() == approx((2, 2), abs=0.3)
    ball.location.x = -1
    assert finest() == approx((-1, 2), abs=0.3)
    configure(wall.bsde_fracture, focus="OBJECT", focus_object=(empty := studio.empty((1, 0, 1))))
    assert finest() == approx((1, 1), abs=0.3)
    empty.location.x = -2
    assert finest() == approx((-2, 1), abs=0.3)


@pytest.mark.parametrize(
    ("material", "size", "harmless", "fatal"),
    [
        ("CERAMIC", (0.24, 0.24, 0.005), 0.02, 1),
        ("GLASS", (0.3, 0.2, 0.004), 0.02, 1),
        ("CONCRETE", (0.4, 0.2, 0.2), 0.02, 3),
        ("STONE", (0.6, 0.3, 0.03), 0.02, 2),
    ],
)
@pytest.mark.parametrize("tilt", [0, 0.03])
def test_it_survives_being_set_down_and_breaks_in_a_fall(material, size, harmless, fatal, tilt):
    studio.floor()
    obj = fracture(block(size, (0, 0, harmless + (size[2] + tilt * size[1]) / 2), (tilt, 0, 0)), material)
    assert fragments(obj, 25) == 1
    obj.location.z = fatal
    assert fragments(obj, 25) > 2


@pytest.mark.parametrize(
    ("material", "size", "is_stuck"), [("CONCRETE", 2, True), ("CERAMIC", 2, False), ("STONE", 0.2, False)]
)
def test_only_a_structure_is_stuck_to_the_ground(scene, material, size, is_stuck):
    studio.floor().bsde.friction = 0
    obj, scene.gravity = fracture(block((size,) * 3, (0, 0, size / 2)), material), (1, 0, -G)
    moved = obj.bsde_fracture.states(25).center_of_mass - obj.bsde_fracture.states(1).center_of_mass
    assert moved[:, 0] == approx(0.5 * (not is_stuck), abs=0.02) and fragments(obj, 25) == 1


def test_a_pane_is_held_by_its_frame():
    for x in (-0.55, 0.55):
        studio.make_solid(block((0.1, 0.1, 1), (x, 0, 2)), motion="STATIC")
    pane = fracture(block((1, 0.005, 1), (0, 0, 2)), "GLASS")
    assert pane.bsde_fracture.states(25).center_of_mass == approx(pane.bsde_fracture.states(1).center_of_mass, abs=1e-6)


def test_a_vertex_group_and_keys_weaken_it():
    studio.make_solid(block((1, 1, 1), (-0.5, 0, 0)), motion="STATIC")
    beam = fracture(block((2, 0.3, 0.3), (1, 0, 0)))
    assert fragments(beam, 12) == 1
    studio.key(beam.bsde_fracture, "strength", {1: 2.9, 10: 2.9, 11: 0})
    assert (fragments(beam, 10), fragments(beam, 14)) == (1, len(beam.bsde_fracture.states().volume))
    beam.animation_data_clear()
    beam.vertex_groups.new(name="Rot").add(range(8), 1, "REPLACE")
    configure(beam.bsde_fracture, strength=2.9, weak_group="Rot")
    assert fragments(beam, 5) > 1


def test_its_mass_velocity_and_spin_are_those_of_the_whole():
    obj = fracture(block((2, 1, 1), (0, 0, 0)), "STONE")
    configure(obj.bsde, mass=50, force=(0, 0, 50 * G), velocity=(1, 0, 0), angular_velocity=(0, 0, math.pi / 2))
    start, end = obj.bsde_fracture.states(1).center_of_mass, obj.bsde_fracture.states(25).center_of_mass
    assert end == approx(start[:, [1, 0, 2]] * (-1, 1, 1) + (1, 0, 0), abs=0.01)


def test_it_is_carried_by_its_keys_and_then_let_go():
    studio.floor()
    obj = fracture(block((0.2, 0.2, 0.2), (0, 0, 0.1)), "CERAMIC")
    studio.key(obj, "location", {1: (0, 0, 0.1), 20: (1, 0, 2)})
    configure(obj.bsde, wait="FRAME", wait_frame=22)
    assert shown(obj, 21)[0].mean(axis=0) == approx((1, 0, 2), abs=1e-3)
    assert (fragments(obj, 30), fragments(obj, 45) > 3) == (1, True)


@pytest.mark.parametrize("kind", ["text", "curve", "monkey", "plane", "torus"])
def test_any_geometry_breaks(kind):
    studio.floor()
    if kind == "text":
        bpy.ops.object.text_add()
        bpy.context.object.data.extrude = 0.05
    elif kind == "curve":
        bpy.ops.curve.primitive_bezier_circle_add()
        bpy.context.object.data.bevel_depth = 0.1
    else:
        studio.primitive(kind).data.shade_smooth()
    obj = bpy.context.object
    obj.location.z, obj.rotation_euler = 5, (0.6, 0.2, 0)
    fracture(obj, "CERAMIC")
    assert fragments(obj, 28) > 8 and len(shown(obj, 28)) >= 35 and not studio.problems()


def test_what_cannot_be_cut_is_named_and_stays_a_whole_solid():
    """A Möbius strip has no inside."""
    turns = np.arange(24) * math.tau / 24
    rims = [(1 + side * np.cos(turns / 2), side * np.sin(turns / 2)) for side in (-0.2, 0.2)]
    points = np.concatenate([np.column_stack([r * np.cos(turns), r * np.sin(turns), z]) for r, z in rims])
    obj = block((1, 1, 1), (0, 0, 0))
    obj.name = "Band"
    obj.data.clear_geometry()
    obj.data.from_pydata(points.tolist(), [], [(n, n + 1, (n + 25) % 48, n + 24) for n in range(24)])
    fracture(obj)
    (problem,) = studio.problems()
    assert problem.startswith("'Band' stays whole: its mesh")
    assert shown(obj, 13)[0].mean(axis=0)[2] == approx(points[:, 2].mean() - G / 8, abs=0.01)


def test_the_file_keeps_the_shards_and_a_duplicate_gets_its_own(tmp_path, monkeypatch):
    obj = falling_block()
    name, before = obj.name, obj.bsde_fracture.states(30).center_of_mass
    bpy.context.scene.bsde.disk_limit = 0
    studio.reopen(tmp_path / "shot.blend")
    obj = bpy.data.objects[name]
    with monkeypatch.context() as patched:
        patched.delattr(studio.module("fracture.cutting"), "cut_mesh")
        assert (obj.bsde_fracture.states(30).center_of_mass == before).all()
    studio.go_to(1)
    studio.select(obj)
    bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (30, 0, 0)})
    (twin := bpy.context.object).bsde_fracture.count = 15
    assert (len(shown(twin, 30)), len(shown(obj, 30))) == (15, len(before))


def test_a_bake_shows_the_same_without_the_add_on(tmp_path):
    obj = falling_block(material="GLASS")
    name, frames = obj.name, (1, 10, 24, 49)
    live = [np.concatenate(shown(obj, frame)) for frame in frames]
    bpy.ops.bsde.bake()
    studio.reopen(tmp_path / "shot.blend")
    bpy.ops.preferences.addon_disable(module=studio.EXTENSION)
    try:
        baked = [np.concatenate(shown(bpy.data.objects[name], frame)) for frame in frames]
    finally:
        bpy.ops.preferences.addon_enable(module=studio.EXTENSION)
    assert all(ours == approx(theirs, abs=2e-4) for ours, theirs in zip(baked, live, strict=True))
    bpy.ops.bsde.clear_bake()
    assert np.concatenate(shown(bpy.data.objects[name], 49)) == approx(live[-1], abs=1e-6)


def test_it_breaks_alike_in_centimetres(scene):
    loose = []
    for unit in (1, 0.01):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.unit_settings.scale_length, bpy.context.scene.gravity = unit, (0, 0, -G / unit)
        studio.floor().scale = (1 / unit,) * 3
        wall = fracture(block(np.array((3, 0.2, 2)) / unit, (0, 0, 1 / unit)), count=100)
        shoot(0.12 / unit, np.array((0, -0.5, 1.2)) / unit, (0, 25 / unit, 0))
        states = wall.bsde_fracture.states(3)
        loose.append(1 - np.bincount(states.fragment, states.volume).max() / states.volume.sum())
    assert loose[1] == approx(loose[0], rel=0.3) and loose[0] > 0.03


def test_cancelling_leaves_the_object_as_it_was():
    obj = studio.cube(motion="STATIC", friction=1)
    operator = studio.module("operators.fracture").BSDE_OT_fracture
    stand_in = type("StandIn", (), {"material": "GLASS", "count": 5000, "_set_up": operator._set_up})()
    steps = operator.steps(stand_in, bpy.context)
    next(steps)
    steps.close()
    assert (obj.bsde_fracture.enabled, obj.bsde.enabled, obj.bsde.motion) == (False, True, "STATIC")
    assert (obj.bsde.density, obj.bsde.friction, len(obj.modifiers)) == (1000, 1, 0)


def test_debris_appears_with_the_cracks_and_comes_to_lie_on_the_ground():
    obj = falling_block()
    bpy.ops.bsde.add_debris()
    debris = bpy.context.object
    assert debris.modifiers[0].node_group.name == "Debris" and not shown(debris, 15)
    assert len(shown(debris, 24)) > 3 * fragments(obj, 24)
    assert np.median([chip[:, 2].mean() for chip in shown(debris, 49)]) == approx(0, abs=0.05)


def test_a_glued_ball_only_rests_on_the_ground():
    studio.floor()
    ball = studio.primitive("uv_sphere", (0, 0, 0.5), radius=0.5)
    studio.select(ball, block((0.3,) * 3, (0.01, 0, 1.15)))
    bpy.ops.bsde.glue()
    assert (bpy.data.objects["Glue"].bsde_glue.use_ground, bpy.data.objects["Glue"].bsde_glue.strength) == (False, 5e5)


@pytest.mark.parametrize(
    ("shot", "name", "before", "after"), [("wine_glass", "Glass", 30, 45), ("statue", "Bust", 2, 10)]
)
def test_the_examples_are_whole_until_they_are_hit(shot, name, before, after):
    obj = runpy.run_path(str(studio.ROOT / "examples" / "destruction.py"))[shot]().objects[name]
    assert (fragments(obj, before), fragments(obj, after) > 30) == (1, True) and not studio.problems()


@pytest.mark.parametrize("is_keyed", [True, False])
def test_a_chop_snaps_a_plank_into_two_halves(is_keyed):
    studio.floor()
    for x in (-0.4, 0.4):
        studio.make_solid(block((0.1, 0.3, 0.4), (x, 0, 0.2)), motion="STATIC")
    plank, hand = fracture(block((0.9, 0.12, 0.02), (0, 0, 0.41)), "WOOD", 100), block((0.04, 0.2, 0.08), (0, 0, 0.8))
    if is_keyed:
        studio.key(studio.make_solid(hand, motion="SEMISTATIC"), "location", {2: (0, 0, 0.8), 6: (0, 0, 0.15)})
    else:
        studio.make_solid(hand, mass=15, velocity=(0, 0, -7))
    states = plank.bsde_fracture.states(20)
    shares = np.sort(np.bincount(states.fragment, states.volume)) / states.volume.sum()
    assert shares[-2:] == approx((0.45, 0.45), abs=0.2)


def test_a_keyed_ram_throws_nothing_much_faster_than_itself():
    studio.floor()
    wall, ram = fracture(block((4, 0.5, 3), (0, 0, 1.5)), count=150), block((1.2, 2, 1), (0, -2, 1))
    studio.key_steadily(studio.make_solid(ram, motion="SEMISTATIC"), "location", {1: (0, -2, 1), 25: (0, 6, 1)})
    assert max(np.linalg.norm(wall.bsde_fracture.states(n).velocity, axis=1).max() for n in (6, 9, 12)) < 2.5 * 8
    assert fragments(wall, 12) > 5


def test_cracks_run_far_through_a_pot():
    pot = studio.primitive("uv_sphere", radius=0.15)
    pot.modifiers.new("Wall", "SOLIDIFY").thickness = 0.006
    fracture(pot, "CERAMIC", 120)
    shoot(0.02, (-0.5, 0, 0), (25, 0, 0))
    states = pot.bsde_fracture.states(4)
    assert 0.05 < np.bincount(states.fragment, states.volume).max() / states.volume.sum() < 0.5
