"""Ragdolls and bone chains."""

import math

import addon_utils
import bpy
import figures
import numpy as np
import pytest
import studio
from figures import bodies, film

HAIR = figures.EXAMPLE["HAIR"]
HUMANS = {
    "plain": figures.person,
    "bare": lambda: figures.person(has_skin=False),
    "nameless": figures.nameless,
    "mixamo": figures.mixamo,
    "rigify": figures.rigify,
}


def ragdoll(rig, **options):
    studio.select(rig)
    assert bpy.ops.bsde.ragdoll(**options) == {"FINISHED"}
    return rig


def masses(rig):
    own = studio.simulation().bodies[rig.session_uid]
    return np.array(
        [own.settings[x].options["density"] * own.fit_of(x).mass_properties.volume for x in range(len(own))]
    )


def hinge_angles(rig, name, frames=None):
    """Between a bone and its parent's line, in degrees. Above zero it is bent about its X."""
    upper, lower = film(rig, [rig.pose.bones[name].parent.name, name], frames)[..., :3, :3].swapaxes(0, 1)
    return np.degrees(np.arctan2(-(upper[..., 1] * lower[..., 2]).sum(1), (upper[..., 1] * lower[..., 1]).sum(1)))


def gaps(rig, poses):
    """How far each head strays from its place on its parent."""
    names = rig.pose.bones.keys()
    pairs = np.array(
        [(names.index(bone.parent.name), names.index(bone.name)) for bone in rig.pose.bones if bone.parent]
    )
    seats = (np.linalg.inv(poses[:, pairs[:, 0]]) @ poses[:, pairs[:, 1]])[..., :3, 3]
    return np.linalg.norm(seats - seats[0], axis=-1) * rig.scale.x


@pytest.mark.parametrize("kind", HUMANS)
def test_a_humanoid_gets_seventeen_bodies_of_a_human_weight_and_collapses_whole(scene, kind):
    scene.frame_end, _ = 97, studio.floor()
    rig, before = HUMANS[kind](), set(scene.objects)
    rig.location.z = 0.1
    ragdoll(rig).bsde.velocity = (0.3, 1, 0)
    names = bodies(rig)
    assert len(names) == 17 and sum(rig.pose.bones[x].bsde.joint == "HINGE" for x in names) == 4
    assert 45 < masses(rig).sum() < 100 and set(scene.objects) == before and not scene.bsde.problems()
    heads = film(rig, names, (1, 97))[..., :3, 3]
    assert heads[1, :, 2].min() > 0 and heads[1, :, 2].max() < 0.7
    for skin in [child for child in rig.children if child.type == "MESH" and child.modifiers]:
        start, end = studio.corners(skin, 1), studio.corners(skin, 97)
        a, b = np.array([edge.vertices[:] for edge in skin.data.edges]).T
        stretch = np.linalg.norm(end[a] - end[b], axis=1) - np.linalg.norm(start[a] - start[b], axis=1)
        assert end[:, 2].min() > -0.03 and end[:, 2].max() < 0.8 and stretch.max() < 0.25


@pytest.mark.parametrize("kind", ["wolf", "horse"])
def test_an_animal_gets_gentle_limits_and_few_bodies(scene, kind):
    studio.floor()
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    rig = ragdoll(bpy.context.object)
    rig.location.z, rig.bsde.velocity = 0.2, (1, 0, 0)
    assert 14 <= len(bodies(rig)) <= 45 and not any(bone.bsde.joint == "HINGE" for bone in rig.pose.bones)
    poses = film(rig, bodies(rig), (1, 49))
    assert poses[1, :, 2, 3].min() > 0 and poses[1, :, 2, 3].mean() < 0.7 * poses[0, :, 2, 3].mean()


@pytest.mark.parametrize("start", [0, 60])
@pytest.mark.parametrize("push", [-1, 1])
def test_a_knee_keeps_its_limits_from_the_rest_pose(start, push):
    rig = figures.person(has_skin=False)
    rig.pose.bones["shin.L"].rotation_mode = "XYZ"
    rig.pose.bones["shin.L"].rotation_euler.x = math.radians(start)
    ragdoll(rig)
    for name in [name for name in bodies(rig) if name not in ("shin.L", "foot.L")]:
        rig.pose.bones[name].bsde.role = "COLLIDER"
    bpy.context.scene.gravity = (0, 30 * push, 30 * (push > 0) * 2)
    angles = hinge_angles(rig, "shin.L")
    assert angles[0] == pytest.approx(start, abs=3)
    assert angles.min() > -2 and angles.max() < 142 and angles[-1] == pytest.approx(140 * (push > 0), abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_it_falls_down_stairs_in_one_piece_and_comes_to_a_dead_rest(scene, seed):
    scene.frame_end, _ = 240, studio.floor()
    rig = figures.person()
    rig.location, rig.rotation_euler = (0, 0.1, figures.stairs() + 0.05), (0, 0, 2 * seed)
    ragdoll(rig).bsde.velocity = (0, -2.5, 0)
    poses = film(rig)
    assert gaps(rig, poses).max() < 1e-3 and poses[-1, 0, 2, 3] < poses[0, 0, 2, 3] - 1.5
    assert (poses[-1] == poses[-24]).all()


def test_muscle_keeps_a_falling_body_acting(scene):
    rig = figures.person(has_skin=False)
    figures.walk(rig, 49)
    animated = hinge_angles(rig, "shin.L")
    ragdoll(rig, muscle=1)
    assert np.abs(hinge_angles(rig, "shin.L") - animated).max() < 8 and film(rig, ["hips"], [49])[0, 0, 2, 3] < -15
    rig.bsde_bones.muscle = 0
    assert np.abs(hinge_angles(rig, "shin.L") - animated).max() > 30


def test_a_walk_blends_into_a_fall_and_back_without_a_pop(scene):
    scene.frame_end, _ = 120, studio.floor()
    rig = figures.person()
    figures.walk(rig, 120, speed=0.6)
    animated = film(rig)
    ragdoll(rig)
    studio.key(rig.bsde_bones, "influence", {12: 0, 18: 1, 66: 1, 100: 0})
    shown = film(rig)
    assert np.abs(shown - animated)[[*range(12), *range(100, 120)]].max() < 1e-4 and shown[60, 0, 2, 3] < 0.4
    jolts, own = (np.linalg.norm(np.diff(x[..., :3, 3], 2, axis=0), axis=-1).max(axis=1) for x in (shown, animated))
    assert jolts[[*range(8, 17), *range(62, 118)]].max() < 1.2 * own.max()
    assert gaps(rig, shown).max() < 1e-3


def swinging(speed=0.0):
    rig = figures.person()
    studio.key_steadily(rig, "location", {1: (0, 0, 0), 241: (0, -10 * speed, 0)})
    figures.chain(rig, HAIR)
    return rig


def tip(rig, frames):
    head, hair = film(rig, ["head", HAIR[-1]], frames).swapaxes(0, 1)
    return (np.linalg.inv(head) @ hair @ (0, rig.data.bones[HAIR[-1]].length, 0, 1))[:, :3]


def test_a_chain_hangs_alike_at_rest_and_on_a_steady_run(scene):
    scene.frame_end = 120
    resting, running = swinging(), swinging(6)
    assert bodies(resting, "CHAIN") == HAIR and len(bodies(resting, "COLLIDER")) == 17 and not scene.bsde.problems()
    (start, before, still), (_, _, moving) = (tip(rig, (1, 110, 120)) for rig in (resting, running))
    assert np.abs(still - before).max() < 1e-4 and 0.005 < np.linalg.norm(still - start) < 0.15
    assert np.linalg.norm(moving - still) < 0.003


def test_a_chain_swings_after_a_stop_and_keeps_out_of_the_body(scene):
    rig = figures.person()
    studio.key_steadily(rig, "location", {1: (0, 0, 0), 12: (0, -2, 0)})
    figures.chain(rig, HAIR)
    chest, hair = film(rig, ["chest", HAIR[-1]])[..., :3, 3].swapaxes(0, 1)
    behind = (hair - chest)[:, 1]
    assert 0.07 < behind.min() < behind[0] - 0.04


def limb_with_ik():
    rig = figures.person()
    target = studio.empty((0.4, -0.3, 1.2))
    studio.key(target, "location", {1: (0.4, -0.3, 1.2), 20: (0.5, -0.2, 1.7)})
    studio.configure(rig.pose.bones["forearm.L"].constraints.new("IK"), target=target, chain_count=2)
    return rig


def walker():
    rig = figures.person()
    figures.walk(rig, 49)
    figures.chain(rig, HAIR)
    return rig


def own_state(rig):
    poses = [
        (x.matrix_basis.copy(), [(c.name, c.mute) for c in x.constraints if "BSDE" not in c.name])
        for x in rig.pose.bones
    ]
    keys = [(x.data_path, [key.co[:] for key in x.keyframe_points]) for x in studio.fcurves(rig)]
    return poses, keys, rig.animation_data and rig.animation_data.action


@pytest.mark.parametrize("make", [walker, limb_with_ik, figures.mixamo, figures.rigify])
def test_a_bake_is_an_action_within_a_tenth_of_a_millimetre_and_clears(scene, make, capfd):
    scene.frame_end, _ = 36, studio.floor()
    rig = make()
    studio.go_to(1)
    before, names = own_state(rig), [bone.name for bone in rig.data.bones if bone.use_deform]
    studio.configure(ragdoll(rig).bsde, wait="FRAME", wait_frame=8, velocity=(1, 0, 0))
    ends = np.array([[(0, 0, 0, 1), (0, rig.data.bones[name].length, 0, 1)] for name in names]).swapaxes(1, 2)
    played = film(rig, names) @ ends
    assert played[-1, :, 2].max() < 1.2
    bpy.ops.bsde.bake()
    assert not any("BSDE" in each.name for bone in rig.pose.bones for each in bone.constraints)
    assert np.linalg.norm(film(rig, names) @ ends - played, axis=2).max() < 1e-4 and not scene.bsde.problems()
    bpy.ops.bsde.clear_bake()
    assert np.abs(film(rig, names) @ ends - played).max() < 1e-6
    studio.go_to(1)
    assert own_state(rig) == before and "cycle" not in "".join(capfd.readouterr()).lower()


def test_a_saved_file_has_the_artists_pose_and_plays_again(scene, tmp_path):
    studio.floor()
    rig = ragdoll(limb_with_ik())
    name, played = rig.name, film(rig, frames=(1, 30))
    studio.reopen(tmp_path / "ragdoll.blend")
    rig = bpy.data.objects[name]
    assert np.abs(film(rig, frames=(1, 30)) - played).max() < 1e-6
    rig.bsde_bones.enabled = False
    assert [(each.type, each.mute) for bone in rig.pose.bones for each in bone.constraints] == [("IK", False)]
    assert film(rig, ["head"], [30])[0, 0, 2, 3] == pytest.approx(1.6)


def test_edits_of_bones_and_skin_show_and_a_duplicate_falls_on_its_own(scene):
    studio.floor()
    rig = ragdoll(figures.person())
    results = [film(rig, frames=[30])]
    rig.pose.bones["shin.L"].bsde.bend = (0, 0.1)
    results.append(film(rig, frames=[30]))
    rig.pose.bones["thigh.R"].rotation_quaternion.x = -0.4
    results.append(film(rig, frames=[30]))
    rig.children[0].scale.y = 1.3
    results.append(film(rig, frames=[30]))
    assert all(np.abs(a - b).max() > 0.01 for a, b in zip(results, results[1:], strict=False))
    studio.go_to(1)
    studio.select(rig, *rig.children)
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    twin.location.x = 8
    assert (film(rig, frames=[30]) == results[-1]).all()
    assert np.linalg.norm(film(twin, ["hips"], [30])[0, 0, :3, 3] - (8, 0, 0.2)) < 1


def test_what_hangs_on_a_bone_goes_with_it():
    studio.floor()
    rig, hat = figures.person(has_skin=False), studio.empty()
    studio.configure(hat, parent=rig, parent_type="BONE", parent_bone="head")
    ragdoll(rig)
    assert studio.position(hat, 1)[2] > 1.6 and studio.position(hat, 49)[2] < 0.8


def test_an_armature_without_usable_bones_is_named_and_unchanged():
    rig = figures.person(has_skin=False)
    for bone in rig.data.bones:
        bone.use_deform = False
    with pytest.raises(RuntimeError, match="'Armature' has no usable bones: none of them has Deform"):
        ragdoll(rig)
    assert not rig.keys() and not any(bone.is_property_set("bsde") for bone in rig.pose.bones)
