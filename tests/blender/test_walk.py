"""No stale picture, whatever the artist does and whenever the add-on looks."""

import os

import bpy
import numpy as np
import pytest
import studio
import walk
from pytest import approx
from studio import cube, floor, position

SEEDS = int(os.environ.get("BSDE_WALKS", 12))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_walk_shows_what_a_fresh_opening_does(seed, tmp_path):
    walk.build(has_copies=seed % 3 == 0)
    artist, stops = walk.Artist(seed), []
    for step in range(40):
        artist.act()
        artist.read()
        if artist.random.random() < 0.4:
            seen = {}
            for frame in (walk.END, 9):
                studio.go_to(frame)
                seen[frame] = walk.shown()
            bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{step}.blend"), copy=True)
            stops.append((seen, tmp_path / f"{step}.blend", " ".join(artist.log[-12:])))
    for seen, path, log in stops:
        assert not walk.differences(seen, path), f"{path.name}: {log}"


def raised_in_secret(way):
    """A crate that has been simulated on ground which a script has then raised by 1 without telling Blender."""
    ground, crate = floor(), cube((0, 0, 2))
    crate.name = "Crate"
    studio.key(ground, "location", {1: (0, 0, 0)})
    assert position(crate, 49)[2] == approx(0.5, abs=0.01)
    if way == "mesh":
        ground.data.vertices.foreach_set("co", np.ravel([(*vertex.co.xy, 1) for vertex in ground.data.vertices]))
    else:
        studio.fcurves(ground)[2].keyframe_points.foreach_set("co", (1, 1))
    return crate


def by_baking(crate, folder):
    bpy.ops.bsde.bake()
    return position(crate, 49)[2]


def by_gltf(crate, folder):
    path = str(folder / "shot.glb")
    bpy.ops.export_scene.gltf(filepath=path, export_animation_mode="SCENE")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    return position(bpy.data.objects["Crate"], 49)[2]


def by_fbx(crate, folder):
    bpy.ops.export_scene.fbx(filepath=str(folder / "shot.fbx"), bake_anim_use_all_actions=False)
    return position(crate, 49)[2]


def by_obj(crate, folder):
    studio.select(crate)
    bpy.ops.wm.obj_export(
        filepath=str(folder / "shot.obj"), export_selected_objects=True, export_eval_mode="DAG_EVAL_RENDER"
    )
    return np.mean(
        [float(line.split()[2]) for line in (folder / "shot.obj").read_text().splitlines() if line[:2] == "v "]
    )


@pytest.mark.parametrize("way", ["mesh", "keys"])
@pytest.mark.parametrize("keep", [by_baking, by_gltf, by_fbx, by_obj])
def test_what_keeps_the_poses_checks_the_whole_scene_first(way, keep, tmp_path):
    assert keep(raised_in_secret(way), tmp_path) == approx(1.5, abs=0.01)


def test_a_script_that_edits_and_then_exports_the_current_frame_gets_the_new_pose(tmp_path):
    ground, crate = floor(), cube((0, 0, 2))
    studio.go_to(49)
    ground.location.z = 1
    studio.select(crate)
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "crate.obj"), export_selected_objects=True)
    rows = [line.split() for line in (tmp_path / "crate.obj").read_text().splitlines() if line[:2] == "v "]
    assert np.mean([float(row[2]) for row in rows]) == approx(1.5, abs=0.01)


@pytest.mark.parametrize("way", ["mesh", "keys"])
def test_a_render_checks_the_whole_scene_first(scene, way):
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    studio.configure(scene.render, engine="CYCLES", resolution_percentage=1)
    studio.configure(scene.cycles, samples=1, use_denoising=False)
    crate = raised_in_secret(way)
    bpy.ops.render.render()
    assert 2 + crate.constraints[0].inverse_matrix.translation.z == approx(1.5, abs=0.01)


def test_a_dynamic_solid_that_no_view_layer_shows_is_named_unless_a_child_shows_it(scene):
    ghost, proxy = cube(), cube((3, 0, 0))
    studio.primitive("cone").parent, ghost.name = proxy, "Ghost"
    floor().hide_viewport = proxy.hide_viewport = True
    assert not scene.bsde.problems()
    ghost.hide_set(True)
    (problem,) = scene.bsde.problems()
    assert problem.startswith("'Ghost' takes part unseen")
    scene.view_layers.new("Other")
    assert not scene.bsde.problems()
