"""Copies obey the timeline, and their host survives editing, saving, undo and baking."""

import subprocess

import bpy
import numpy as np
import pytest
import studio
from pytest import approx
from scatter import collection_of, emitter, everything, instance_of, original, places, scatter, shown, simulate

FRAMES = (1, 7, 12.5, 30, 49)
KINDS = ["nodes", "collection", "emitter"]


def build(kind):
    """A host, not yet simulated, with its original."""
    studio.floor()
    brick = original(size=0.3)
    brick.name = "Brick"
    if kind == "nodes":
        host = scatter([(0.1 * n, 0, 1 + 0.5 * n) for n in range(6)], brick)
    elif kind == "collection":
        other = brick.copy()
        other.location = (0.2, 0, 1)
        host = instance_of(collection_of(brick, other), (0, 0, 1))
    else:
        host = studio.empty((0, 0, 2))
        studio.configure(host.bsde_copies, mode="EMITTER", source=brick, count=12, frame_end=20, spin=20)
        studio.key(host, "rotation_euler", {1: (0, 0, 0), 49: (1, 2, 3)})
    host.name = "Host"
    return host


def host():
    return bpy.context.scene.objects["Host"]


def film(obj=None, frames=FRAMES):
    return np.concatenate([shown(obj or host(), frame).reshape(-1, 4, 4) for frame in frames])


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def select(obj):
    studio.module("operators.solids").select_only(bpy.context, [obj])


@pytest.mark.parametrize("kind", KINDS)
def test_any_frame_gives_the_same_poses_however_it_is_reached_also_after_saving(kind, tmp_path):
    simulate(build(kind))
    played = [film(frames=[frame]) for frame in FRAMES]
    reopen(tmp_path / "shot.blend")
    assert (film(frames=FRAMES[::-1]) == np.concatenate(played[::-1])).all()
    assert played[-1][:, 2, 3].max() < 1 and not studio.problems()


@pytest.mark.parametrize("kind", KINDS)
def test_edits_that_matter_give_a_new_result_and_others_keep_the_cache(kind):
    simulate(build(kind))
    brick = bpy.data.objects["Brick"]
    before, cache = places(host(), 49), studio.simulation().recording
    brick.name, brick.color = "Zed", (1, 0, 0, 1)
    brick.data.materials.append(bpy.data.materials.new("Red"))
    studio.cube((80, 0, 0)).bsde.enabled = False
    assert (places(host(), 49) == before).all() and studio.simulation().recording is cache
    studio.cube((80, 0, 0))
    assert (places(host(), 49) == before).all()
    for vertex in brick.data.vertices:
        vertex.co /= 3
    brick.data.update()
    assert places(host(), 49)[:, 2].min() == approx(0.05, abs=0.002)
    host().location.x += 30
    assert places(host(), 49)[:, 0].mean() == approx(30, abs=3)
    host().bsde.nogravity = True
    assert places(host(), 49)[:, 2].min() > 0.9


def test_an_emitters_seed_count_and_collection_can_change_in_mid_shot():
    things = collection_of(original(size=0.1))
    obj = emitter(None, collection=things)
    before = places(obj, 30)
    obj.bsde_copies.seed = 1
    assert np.abs(places(obj, 30) - before).max() > 0.1
    studio.configure(obj.bsde_copies, seed=0)
    assert (places(obj, 30) == before).all()
    obj.bsde_copies.count = 40
    things.objects.link(original("cone", radius1=0.05, depth=0.1))
    assert len(places(obj, 30)) == 40 and set(shown(obj, 30, lambda each: each.object.name)) == {"Cube", "Cone"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("baked", [False, True])
def test_a_duplicate_is_its_own_and_outlives_its_original(kind, baked):
    simulate(build(kind))
    before = places(host(), 10)
    if baked:
        bpy.ops.bsde.bake()
    select(host())
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.y += 10
    bpy.ops.bsde.clear_bake()
    assert places(copy, 10) == approx(before + (0, 10, 0), abs=0.01) and (places(host()) == before).all()
    bpy.data.objects.remove(host())
    assert places(copy, 10) == approx(before + (0, 10, 0), abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["remove", "untick", "delete"])
def test_nothing_is_left_behind(kind, how, tmp_path):
    build(kind)
    before, names = places(host(), 1), everything()
    simulate(host())
    bpy.ops.bsde.bake()
    bpy.ops.bsde.clear_bake()
    studio.go_to(20)
    select(host())
    if how == "delete":
        bpy.ops.object.delete()
        names[0].remove("Host")
    elif how == "remove":
        bpy.ops.bsde.remove()
    else:
        host().bsde_copies.enabled = False
    studio.go_to(21)
    assert everything() == names
    assert how == "delete" or ((places(host()) == before).all() and not host().bsde.enabled)


@pytest.mark.parametrize("kind", KINDS)
def test_undo_brings_back_the_earlier_result(kind):
    simulate(build(kind))
    before = film()
    bpy.ops.ed.undo_push()
    host().bsde.velocity = (1, 0, 0)
    changed = film()
    bpy.ops.ed.undo_push()
    bpy.data.objects.remove(host())
    bpy.ops.ed.undo_push()
    studio.go_to(5)
    bpy.ops.ed.undo()
    assert (film() == changed).all()
    bpy.ops.ed.undo()
    assert (film() == before).all() and np.abs(changed - before).max() > 0.1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["append", "link", "override"])
def test_a_host_from_another_file_plays_the_same(kind, how, tmp_path):
    simulate(build(kind))
    played = film()
    bpy.context.scene.collection.children.link(shot := bpy.data.collections.new("Shot"))
    for obj in bpy.context.scene.objects:
        shot.objects.link(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 49
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=how != "append") as (_, loaded):
        loaded.collections = ["Shot"]
    if how == "override":
        studio.override(loaded.collections[0])
    else:
        scene.collection.children.link(loaded.collections[0])
    for _ in range(2):
        assert (film() == played).all()
        reopen(tmp_path / "shot.blend")


@pytest.mark.parametrize("kind", KINDS)
def test_a_bake_plays_as_playback_did_and_clear_bake_undoes_it(kind):
    simulate(build(kind))
    studio.configure(host().bsde, use_lifetime=True, lifetime=40)
    whole, between = range(-1, 53), np.arange(1.25, 49, 2.5).tolist()
    played, blurred, names = film(frames=whole), film(frames=between), everything()
    for _ in range(2):
        bpy.ops.bsde.bake()
        assert studio.simulation() is None
        assert film(frames=whole) == approx(played, abs=1e-3)
        assert film(frames=between)[:, :3, 3] == approx(blurred[:, :3, 3], abs=0.01)
    bpy.ops.bsde.clear_bake()
    assert (film(frames=whole) == played).all() and list(map(len, everything())) == list(map(len, names))


def test_a_cancelled_bake_leaves_the_earlier_one(scene):
    simulate(build("emitter"))
    bpy.ops.bsde.bake()
    baked, names = film(), everything()
    host().bsde_copies.seed = 5
    steps = studio.module("scene.tools.baking").bake_in_steps(scene)
    while next(steps) < 0.3:
        pass
    steps.close()
    assert (film() == baked).all() and everything() == names


def test_copies_at_rest_take_no_keys(scene):
    scene.frame_end = 500
    studio.floor()
    obj = simulate(scatter([(2 * n, 0, 0.6) for n in range(10)], original(size=1)))
    bpy.ops.bsde.bake()
    hosts = studio.module("scene.data.hosts")
    assert len(hosts.poses_of(hosts.tree_of(obj)).data.vertices) < 10 * 30
    assert places(obj, 400)[:, 2] == approx(0.5, abs=0.002)


WITHOUT_THE_ADD_ON = """
import bpy, numpy
scene = bpy.context.scene
assert not hasattr(scene, "bsde")
scene.frame_set(15)
instances = bpy.context.evaluated_depsgraph_get().object_instances
meshes = (each for each in instances if each.is_instance and each.object.type == "MESH" and each.object.data.polygons)
numpy.save(bpy.data.filepath + ".npy", [numpy.array(each.matrix_world) for each in meshes])
"""


def blender(*arguments):
    return subprocess.run(
        [bpy.app.binary_path, "-b", *map(str, arguments)], capture_output=True, text=True, timeout=120
    )


def pixels(path):
    return np.array(bpy.data.images.load(str(path)).pixels).reshape(-1, 4)


@pytest.mark.skipif(not bpy.app.binary_path, reason="needs a blender")
def test_a_bake_from_the_command_line_renders_without_the_add_on_as_playback_does(scene, tmp_path):
    brick = original(size=0.5)
    brick.hide_render = True
    glow = bpy.data.materials.new("Glow")
    if bpy.app.version < (5, 0):
        glow.use_nodes = True
    shader = next(node for node in glow.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Emission Color"].default_value, shader.inputs["Emission Strength"].default_value = (0, 1, 0, 1), 1
    brick.data.materials.append(glow)
    hosts = [emitter(brick, count=8, frame_end=12, velocity=(2, 0, 0)), simulate(scatter([(-2, 0, 2)], brick))]
    bpy.ops.object.camera_add(location=(0, -12, 1), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    studio.configure(scene.render, engine="CYCLES", resolution_x=64, resolution_y=48, use_motion_blur=True)
    studio.configure(scene.cycles, samples=16, use_denoising=False)
    played = np.concatenate([shown(obj, 15) for obj in hosts])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    blender(tmp_path / "shot.blend", "-o", tmp_path / "live#", "-f", 15)

    result = blender(tmp_path / "shot.blend", "-c", "bsde", "bake", "--output", tmp_path / "baked.blend")
    assert result.returncode == 0 and "Baked 9 solids" in result.stdout, result.stderr
    for name in ("shot.blend", "baked.blend"):
        blender("--factory-startup", tmp_path / name, "--python-expr", WITHOUT_THE_ADD_ON)
    blender("--factory-startup", tmp_path / "baked.blend", "-o", tmp_path / "baked#", "-f", 15)
    assert np.load(tmp_path / "shot.blend.npy")[:, :3, 3].tolist() == [[-2, 0, 2]]
    assert np.load(tmp_path / "baked.blend.npy") == approx(played, abs=1e-4)
    live, baked = pixels(tmp_path / "live15.png"), pixels(tmp_path / "baked15.png")
    assert (live[:, 1] > 0.3).sum() > 50 and live[:, 0].max() < 0.5 and np.abs(live - baked).mean() < 0.002
