"""Seeds, takes, keeping what is approved, grabbing, and simulating until rest."""

import bpy
import figures
import numpy as np
import pytest
import studio
from mathutils import Vector


def heap(count=12):
    studio.floor()
    cubes = [studio.cube((0.3 * (number % 3), 0.2 * (number % 2), 1 + 1.4 * number)) for number in range(count)]
    for number, cube in enumerate(cubes):
        cube.rotation_euler = (0.1 * number, 0, number)
    return cubes


def emitter(count=12):
    studio.select(original := studio.primitive("ico_sphere", (0, 0, 1), radius=0.2, subdivisions=1))
    bpy.context.scene.cursor.location = (0, 0, 3)
    bpy.ops.bsde.add_emitter(count=count)
    return bpy.context.object, original


def instances(frame):
    studio.go_to(frame)
    found = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([x.matrix_world.translation[:] for x in found if x.is_instance and x.object.data.vertices])


def test_a_seed_gives_another_outcome_from_the_same_start_and_zero_the_first(scene):
    cubes = heap()
    plain = studio.film(cubes, (1, 49))
    outcomes = []
    for scene.bsde.seed in (1, 2, 1, 0):
        outcomes.append(studio.film(cubes, (1, 49)))
    assert all((each[0] == plain[0]).all() for each in outcomes)
    assert (outcomes[0] == outcomes[2]).all() and (outcomes[3] == plain).all()
    for other in (plain, outcomes[1]):
        assert np.median(np.linalg.norm(outcomes[0][1, :, :3, 3] - other[1, :, :3, 3], axis=1)) > 0.2


def test_a_seed_leaves_what_rests_and_keeps_a_throw_on_target(scene):
    studio.floor()
    resting = [*(studio.cube((0, 0, 0.5 + level)) for level in range(8)), studio.ball((3, 0, 0.5))]
    thrown = studio.ball((0, 9, 10), velocity=(20, 0, 0))
    plain = studio.film([*resting, thrown], [25])[0, :, :3, 3]
    scene.bsde.seed = 7
    apart = np.linalg.norm(studio.film([*resting, thrown], [25])[0, :, :3, 3] - plain, axis=1)
    assert apart[:-1].max() < 1e-4 and 1e-3 < apart[-1] < 0.25


def test_a_seed_reaches_emitters_ragdolls_and_shards(scene):
    studio.floor()
    emitter()
    rig = figures.person(has_skin=False)
    rig.location.x = 6
    bpy.ops.bsde.ragdoll()
    rig.bsde.wait, rig.bsde.wait_frame, rig.bsde.velocity = "FRAME", 5, (0, 1, 0)
    slab = studio.primitive("cube", (-6, 0, 5), scale=(0.5, 0.5, 0.05), rotation=(0.5, 0.2, 0))
    bpy.ops.bsde.fracture(material="CERAMIC", count=20)
    outcomes = []
    for scene.bsde.seed in (0, 1):
        assert len(set(slab.bsde_fracture.states(10).fragment)) == 1
        outcomes.append(
            [instances(20)[:5], figures.film(rig, frames=[49]), slab.bsde_fracture.states(49).center_of_mass]
        )
    assert all(np.abs(a - b).max() > 0.01 for a, b in zip(*outcomes, strict=True)) and not scene.bsde.problems()


def test_with_a_seed_an_edit_gives_the_bits_of_a_fresh_run(scene):
    cubes, scene.bsde.seed = heap(6), 3
    far = studio.ball((30, 0, 4))
    studio.film(cubes)
    far.location.z = 6
    studio.key(cubes[0].bsde, "friction", {1: 0.7, 35: 0.7, 36: 0.1})
    edited = studio.film([*cubes, far])
    studio.module("scene.session.live").Live.forget_file()
    assert (studio.film([*cubes, far]) == edited).all()


def test_randomize_adds_to_each_velocity_within_its_bounds():
    cubes = [studio.cube((3 * number, 0, 0), velocity=(0, 0, 5)) for number in range(30)]
    studio.select(*cubes, ground := studio.floor())
    bpy.ops.bsde.randomize(velocity=2, spin=1)
    added, spins = np.array([[cube.bsde.velocity, cube.bsde.angular_velocity] for cube in cubes]).swapaxes(0, 1)
    added -= (0, 0, 5)
    assert np.linalg.norm(added, axis=1).max() <= 2 and np.linalg.norm(spins, axis=1).max() <= 1
    assert added.std(axis=0).min() > 0.5 and spins.std(axis=0).min() > 0.25 and not any(ground.bsde.velocity)


def test_takes_switch_survive_saving_and_go_without_a_trace(scene, tmp_path):
    cubes, (host, _) = heap(4), emitter()
    host.location.x, cubes[0].bsde.trigger, cubes[1].bsde.use_lifetime, cubes[1].bsde.lifetime = 6, True, True, 30
    names, before, takes = [cube.name for cube in cubes], (studio.simulation(), studio.census())[1], {}

    def seen():
        own, scene = [bpy.data.objects[name] for name in names], bpy.context.scene
        return (
            studio.film(own, [28]).tolist(),
            instances(40).tolist(),
            own[1].hide_render,
            [x.frame for x in scene.bsde.events()],
        )

    for scene.bsde.seed, name in ((1, 'a "good" one'), (2, "")):
        bpy.ops.bsde.keep_take(name=name)
        takes[name or "Take 1"] = seen()
    assert takes["Take 1"][:2] != takes['a "good" one'][:2] and takes["Take 1"][2] and takes["Take 1"][3]
    bpy.ops.bsde.clear_bake()
    studio.reopen(tmp_path / "takes.blend")
    for seed, (name, own) in enumerate(takes.items(), 1):
        bpy.ops.bsde.show_take(name=name)
        assert seen() == own and bpy.context.scene.bsde.seed == seed and not bpy.context.scene.bsde.problems()
        assert not studio.simulation()
    for name in takes:
        bpy.ops.bsde.remove_take(name=name)
    assert seen() == own
    bpy.ops.bsde.clear_bake()
    studio.go_to(1)
    assert studio.census() == before
    with pytest.raises(RuntimeError, match="no take called 'Take 1'"):
        bpy.ops.bsde.show_take(name="Take 1")


def test_switching_takes_loses_neither_a_bake_nor_later_keys(scene):
    cube = heap(3)[2]
    bpy.ops.bsde.keep_take(name="first")
    scene.bsde.seed = 5
    bpy.ops.bsde.bake()
    second = studio.matrix(cube, 49)
    studio.key(cube, "color", {1: (1, 1, 1, 1), 49: (1, 0, 0, 1)})
    bpy.ops.bsde.show_take(name="first")
    assert (studio.matrix(cube, 49) != second).any() and cube.color[:] == (1, 0, 0, 1)
    assert studio.matrix(cube, 1)[2, 3] == pytest.approx(3.8) and cube.color[:] == (1, 1, 1, 1)
    bpy.ops.bsde.show_take(name="Take 1")
    assert (studio.matrix(cube, 49) == second).all()
    bpy.ops.bsde.clear_bake()
    assert {curve.data_path for curve in studio.fcurves(cube)} == {"color"}


def test_keeping_holds_the_pile_through_edits_and_bakes(scene):
    *others, top = heap()
    approved = studio.film([*others, top])
    studio.select(top)
    bpy.ops.bsde.keep_unselected()
    top.bsde.velocity = (0.2, 0.1, -3)
    played = studio.film([*others, top])
    assert np.abs(played - approved)[:, :-1].max() < 5e-4 and np.abs(played - approved)[:, -1].max() > 0.3
    assert not scene.bsde.problems()
    for _ in range(2):
        bpy.ops.bsde.bake()
        assert np.abs(studio.film([*others, top]) - played).max() < 5e-4 and not scene.bsde.problems()
    bpy.ops.bsde.clear_bake()
    assert np.abs(studio.film(others) - approved[:, :-1]).max() > 0.1


@pytest.mark.parametrize("kind", ["copies", "shards"])
def test_what_is_simulated_again_lands_on_kept_copies_and_shards(scene, kind):
    studio.floor()
    if kind == "copies":
        studio.select(original := studio.primitive("cube", (9, 0, 0), scale=(1, 1, 0.25)))
        scene.cursor.location = (0, 0, 1)
        bpy.ops.bsde.add_emitter(count=1)
        studio.configure(
            bpy.context.object.bsde_copies, use_random_rotation=False, velocity=(0, 0, 0), spin=0, frame_start=3
        )
        bpy.context.object.empty_display_size, original.location.z = 0.01, 30
    else:
        studio.primitive("cube", (0, 0, 0.25), scale=(1, 1, 0.25))
        bpy.ops.bsde.fracture(material="STONE", count=10)
    studio.select(ball := studio.cube((8, 0, 3), elastic=0, density=10))
    bpy.ops.bsde.keep_unselected()
    kept, ball.location.x = instances(49), 0
    assert studio.position(ball, 49)[2] == pytest.approx(1, abs=0.01) and not scene.bsde.problems()
    bpy.ops.bsde.bake()
    assert studio.position(ball, 49)[2] == pytest.approx(1, abs=0.01) and (instances(49) == kept).all()


def test_a_grab_changes_nothing_before_it_and_carries_the_point_that_it_holds(scene):
    scene.frame_end, grabbing = 100, studio.module("scene.tools.grabbing")
    cubes = heap(6)
    before = studio.film(cubes, range(1, 41))
    corner = Vector((0.5, 0.5, 0.5))
    hand = grabbing.take_hold(scene, cubes[5], cubes[5].matrix_world @ corner, scene.collection)
    grabbing.pull(hand, 55, Vector((0, 5, 4)))
    grabbing.let_go(hand, 80)
    played = studio.film(cubes)
    assert (played[:40] == before).all() and not scene.bsde.problems()
    assert np.linalg.norm((played[78, 5] @ (*corner, 1))[:3] - (0, 5, 4)) < 0.1 and played[-1, 5, 2, 3] < 1.5
    bpy.ops.bsde.bake()
    assert np.abs(studio.film(cubes) - played).max() < 5e-4


def test_a_grab_wakes_a_sleeping_ragdoll_and_lifts_it_by_one_hand(scene):
    scene.frame_end, grabbing, _ = 200, studio.module("scene.tools.grabbing"), studio.floor()
    rig = figures.person(has_skin=False)
    bpy.ops.bsde.ragdoll()
    before = figures.film(rig, ["hand.L"], [150])
    hand = grabbing.take_hold(scene, rig, Vector(before[0, 0] @ (0, 0.07, 0, 1)).xyz, scene.collection)
    grabbing.pull(hand, 175, Vector((0, 0, 3)))
    then, now = figures.film(rig, ["hand.L", "foot.L"], [150, 200])
    assert (then[0] == before[0, 0]).all() and now[0, 2, 3] == pytest.approx(2.9, abs=0.2) and now[1, 2, 3] > 0.4


def test_letters_that_fade_their_collisions_assemble_through_each_other(scene):
    scene.frame_end, _ = 100, studio.floor()
    letters = [
        studio.cube((0.9 * number, 0, 3), velocity=(3 - 3 * number, number, 0), angular_velocity=(4, 1, number))
        for number in range(3)
    ]
    for letter in letters:
        letter.bsde.follow_passes = True
        studio.key(letter.bsde, "follow", {40: 0, 60: 1})
    shots = studio.film(letters, (1, 40, 100))
    assert shots[1, :, 2, 3].max() < 1.6 and shots[1, :, 2, 3].min() > 0.4 and np.abs(shots[2] - shots[0]).max() < 2e-3


def test_until_rest_says_when_and_why_it_stopped(scene):
    scene.frame_end, _ = 5, studio.floor()
    cube = studio.cube((0, 0, 0.5 + studio.G / 2), elastic=0)
    rest = scene.bsde.simulate_until_rest()
    assert rest.is_at_rest and 1 < rest.time < 2.5 and scene.frame_end == scene.frame_current == rest.frame
    assert cube.matrix_world.translation.z == pytest.approx(0.5, abs=0.005)
    assert scene.bsde.simulate_until_rest(min_time=4) == (97, pytest.approx(4), True)
    assert scene.bsde.simulate_until_rest(max_time=0.5) == (13, pytest.approx(0.5), False) and scene.frame_end == 97
    cube.bsde.wait, cube.bsde.wait_frame = "FRAME", 121
    assert scene.bsde.simulate_until_rest().time == pytest.approx(5 + rest.time, abs=0.1)
    with pytest.raises(ValueError, match="max_time must be between 2"):
        scene.bsde.simulate_until_rest(2, 1)


@pytest.mark.parametrize(("times", "took", "rests"), [({"max_time": 0.5}, 0.5, False), ({"min_time": 4}, 4, True)])
def test_settle_keeps_to_its_times(scene, times, took, rests):
    studio.floor()
    cube = studio.primitive("cube", (0, 0, 6))
    bpy.ops.bsde.settle(**times)
    assert scene.bsde_tools.settle_time == pytest.approx(took, abs=0.07) and scene.bsde_tools.has_settled == rests
    assert cube.location.z == pytest.approx(1 if rests else 6 - studio.G / 8, abs=0.01)


def test_an_emitters_original_is_left_out_of_renders():
    assert emitter()[1].hide_render


def test_a_script_searches_seeds_and_keeps_takes_as_it_goes(scene):
    cubes = heap(2)
    for scene.bsde.seed in (1, 2):
        assert scene.bsde.simulate_until_rest().is_at_rest
        bpy.ops.bsde.keep_take()
    with pytest.raises(RuntimeError, match="kept already, as 'Take 2'"):
        bpy.ops.bsde.keep_take()
    cubes[0].bsde.velocity = (1, 0, 0)
    bpy.ops.bsde.keep_take()
    assert [take.seed for take in scene.bsde_takes.takes] == [1, 2, 2] and not scene.bsde.problems()


def test_a_bake_on_an_ocean_is_still_current_once_it_is_saved(tmp_path):
    studio.make_solid(studio.primitive("plane"), fluid=True).modifiers.new("Ocean", "OCEAN").resolution = 3
    studio.cube((3, 3, 1), density=500)
    bpy.ops.bsde.bake()
    studio.reopen(tmp_path / "sea.blend")
    assert not bpy.context.scene.bsde.problems()
