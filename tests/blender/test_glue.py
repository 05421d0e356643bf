"""Glued pieces stand as one and break where they are hit."""

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from studio import G, ball, cube, film, floor, key_steadily, position, primitive


def select(objects):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def glue(objects, **options):
    select(objects)
    before = set(bpy.data.objects)
    assert bpy.ops.bsde.glue(**options) == {"FINISHED"}
    (added,) = [obj for obj in set(bpy.data.objects) - before if obj.bsde_glue.enabled]
    return added


def wall(columns=12, courses=10):
    """Of plain objects, half a metre long and a quarter thick and high."""
    mesh = primitive("cube", size=1).data
    bpy.data.objects.remove(bpy.context.object)
    bricks = []
    for course in range(courses):
        for column in range(columns - course % 2):
            brick = bpy.data.objects.new("Brick", mesh)
            brick.location = ((column + course % 2 / 2 - (columns - 1) / 2) / 2, 0, (course + 0.5) / 4)
            brick.scale = (0.5, 0.25, 0.25)
            bpy.context.scene.collection.objects.link(brick)
            bricks.append(brick)
    bpy.context.view_layer.update()
    return bricks


def shelf():
    """A cube of 1,000 kg beside a static one. Its weight bends their 1 m² face by 3 × 9,810 Pa."""
    return cube((0, 0, 5), motion="STATIC"), cube((1, 0, 5))


def has_fallen(obj):
    return position(obj, 25)[2] < 4


def test_glue_makes_solids_and_one_empty_and_reports_its_bonds(capfd):
    bricks = wall(4, 3)
    mortar = glue(bricks)
    bonds = mortar.bsde_glue.bonds()
    assert len(bonds) == 8 + 12  # side by side, and each brick of the middle course to two above and two below
    assert sum(bond.area for bond in bonds) == approx(20 / 16, rel=0.01)
    assert all(brick.bsde.enabled for brick in bricks) and len(bpy.context.scene.objects) == len(bricks) + 1
    assert set(bpy.context.selected_objects) == set(bricks)


def test_a_glued_wall_stands_and_breaks_where_a_ball_hits_it():
    floor()
    bricks = wall()
    mortar = glue(bricks)
    ball((0, -5, 1.5), velocity=(0, 9, 0), nogravity=True, density=7800)
    start, waiting, end = film(bricks, (1, 12, 49))[..., :3, 3]
    assert np.abs(waiting - start).max() < 1e-3
    moved = np.linalg.norm(end - start, axis=1) > 0.1
    assert moved[np.linalg.norm(start - (0, 0, 1.5), axis=1) < 0.5].all()
    assert not moved[np.abs(start[:, 0]) > 2.4].any()
    breaks = [bond.break_frame for bond in mortar.bsde_glue.bonds() if bond.break_frame]
    assert min(breaks) == approx(1 + 24 * (5 - 0.625) / 9, abs=1) and len(breaks) < 0.7 * len(mortar.bsde_glue.bonds())


@pytest.mark.parametrize("metres", [1, 0.1])
def test_a_bond_holds_a_weight_if_it_is_stronger_than_the_stress(scene, metres):
    scene.unit_settings.scale_length = metres
    stress = 3 * 1000 * G * metres**2  # Gravity shrinks with the unit too.
    _, weight = pieces = shelf()
    settings = glue(pieces, strength=2 * stress).bsde_glue
    assert not has_fallen(weight)
    settings.strength = stress / 2
    assert has_fallen(weight)


def test_keys_can_dissolve_a_glue():
    _, weight = pieces = shelf()
    settings = glue(pieces).bsde_glue
    key_steadily(settings, "strength", {24.9: 1e6, 25: 0})
    assert not has_fallen(weight) and position(weight, 49)[2] < 1
    (bond,) = settings.bonds()
    assert bond.break_frame == approx(25, abs=1) and {bond.solid_a, bond.solid_b} == set(pieces)
    assert bond.point[:] == approx((0.5, 0, 5), abs=0.01)


def test_only_stick_to_ground_bonds_a_static_solid_that_was_not_selected():
    _, weight = shelf()
    settings = glue([weight, cube((1, 0, 6))], use_ground=False).bsde_glue
    assert has_fallen(weight)
    settings.use_ground = True
    assert not has_fallen(weight)


def test_bonds_follow_edits_and_the_gap():
    _, weight = pieces = shelf()
    settings = glue(pieces).bsde_glue
    weight.location.x += 0.2
    assert has_fallen(weight)
    settings.gap = 0.25
    assert not has_fallen(weight)


def test_a_duplicate_is_glued_where_it_touches_and_a_deleted_piece_lets_go():
    _, weight = pieces = shelf()
    settings = glue(pieces, strength=1e6).bsde_glue
    select([weight])
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.x += 1
    assert not has_fallen(copy) and len(settings.bonds()) == 2
    select([weight])
    bpy.ops.object.delete()
    assert has_fallen(copy) and not settings.bonds()


@pytest.mark.parametrize("how", ["unglue a piece", "unglue the glue", "delete the glue"])
def test_taking_glue_off(how):
    _, weight = pieces = shelf()
    mortar = glue(pieces)
    assert not has_fallen(weight)
    select([weight if how == "unglue a piece" else mortar])
    bpy.ops.object.delete() if how == "delete the glue" else bpy.ops.bsde.unglue()
    assert has_fallen(weight) and not studio.problems()


def test_gluing_again_replaces_the_glue_and_ungluing_leaves_nothing():
    pieces = shelf()
    before = studio.census()
    select(pieces)
    bpy.ops.bsde.glue()
    bpy.ops.bsde.glue(strength=10)
    assert has_fallen(pieces[1]) and len(bpy.context.scene.objects) == 3
    bpy.ops.bsde.unglue()
    assert studio.census() == before


def test_a_piece_can_be_in_two_glues():
    _, weight = pieces = shelf()
    ornament = cube((2, 0, 5))
    glue(pieces, strength=1e6)
    second = glue([weight, ornament]).bsde_glue
    assert not has_fallen(ornament)
    second.strength = 100
    assert has_fallen(ornament) and not has_fallen(weight)


@pytest.mark.parametrize("link", [False, True])
def test_glue_comes_along_with_its_collection(tmp_path, link):
    ledge = bpy.data.collections.new("Ledge")
    bpy.context.scene.collection.children.link(ledge)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    glue(shelf())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ledge.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "ledge.blend"), link=link) as (_, loaded):
        loaded.collections = ["Ledge"]
    bpy.context.scene.collection.children.link(loaded.collections[0])
    assert not has_fallen(bpy.data.objects["Cube.001"])
    assert len(bpy.data.objects["Glue"].bsde_glue.bonds()) == 1


def test_pieces_that_wait_are_still_glued_when_they_are_released():
    floor()
    pieces = [cube((x, 0, 0.5 + z), wait="FRAME", wait_frame=10) for x, z in ((0, 0), (0, 1), (1, 1))]
    assert len(glue(pieces, use_ground=False).bsde_glue.bonds()) == 2
    assert position(pieces[2], 49) == approx((1, 0, 1.5), abs=0.01)


def test_an_explosion_breaks_glue():
    floor()
    bricks = wall(6, 4)
    mortar = glue(bricks)
    bpy.context.scene.cursor.location = (0, -0.4, 0.5)
    bpy.ops.bsde.add_explosion(frame=10, radius=1.2)
    assert min(bond.break_frame or 99 for bond in mortar.bsde_glue.bonds()) == approx(10, abs=1)
    assert film(bricks, [25])[0, :, 1, 3].max() > 2


def test_one_piece_is_refused_and_nothing_changes():
    piece = primitive("cube")
    with pytest.raises(RuntimeError, match="at least two"):
        bpy.ops.bsde.glue()
    assert not piece.bsde.enabled and len(bpy.data.objects) == 1


def test_glued_pieces_are_carried_by_their_parent_and_fly_on_as_one():
    hand = studio.empty()
    key_steadily(hand, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, 4)})
    pieces = [cube((x, 0, 0), wait="FRAME", wait_frame=13) for x in (0.5, 1.5)]
    for piece in pieces:
        piece.parent = hand
    settings = glue(pieces).bsde_glue
    a, b = film(pieces, [37])[0, :, :3, 3]
    assert b - a == approx((np.cos(3), np.sin(3), 0), abs=0.02) and a[2] == approx(-G / 2, abs=0.02)
    assert [bond.break_frame for bond in settings.bonds()] == [None]


def test_a_glued_wall_bakes_as_it_plays():
    floor()
    bricks = wall(4, 3)
    glue(bricks)
    ball((0, -3, 0.5), velocity=(0, 9, 0))
    played = film(bricks)
    bpy.ops.bsde.bake()
    assert film(bricks) == approx(played, abs=2e-3)


def test_a_library_override_can_be_glued_and_saved(tmp_path):
    pieces = shelf()
    bpy.data.libraries.write(str(tmp_path / "pieces.blend"), set(pieces))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "pieces.blend"), link=True) as (_, loaded):
        loaded.objects = ["Cube", "Cube.001"]
    pieces = list(map(studio.override, loaded.objects))
    bpy.context.view_layer.update()
    glue(pieces)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not has_fallen(bpy.context.scene.objects["Cube.001"])


@pytest.mark.parametrize("when_glued", [0, 5])
def test_pieces_that_are_thrown_do_not_stick_to_the_ground(when_glued):
    floor()
    pieces = [cube((x, 0, 0.5), velocity=(0, 0, when_glued)) for x in (0, 1)]
    glue(pieces)
    for piece in pieces:
        piece.bsde.velocity = (0, 0, 5)
    assert position(pieces[0], 13)[2] == approx(0.5 + 2.5 - G / 8, abs=0.01)


@pytest.mark.parametrize("unit_scale", [1, 0.1])
def test_the_default_strength_holds_an_overhang_that_mortar_would_not(scene, unit_scale):
    scene.unit_settings.scale_length, scene.gravity.z = unit_scale, -G / unit_scale
    size = 1 / unit_scale
    beam = [cube((x * size, 0, 5), motion="DYNAMIC" if x else "STATIC") for x in range(11)]
    for piece in beam:
        piece.scale = (size,) * 3
    assert glue(beam).bsde_glue.strength == 9e6  # three times 3 ρ g L² / h, rounded up
    assert not has_fallen(beam[-1])
    assert glue(beam, strength=5e5).bsde_glue.strength == 5e5 and has_fallen(beam[-1])
