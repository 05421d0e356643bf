"""Runs in a Blender without the add-on, in the folder that `test_installing.py` has filled. Prints what it sees."""

import json
import shutil
import sys
from pathlib import Path

import bpy

action, folder = sys.argv[1], Path(sys.argv[2])
repos, seen = bpy.context.preferences.extensions.repos, {}


def fall():
    """The height of a cube after a second, which takes both the engine and manifold3d, or None without the add-on."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add()
    if not hasattr(bpy.context.object, "bsde"):
        return None
    bpy.context.scene.frame_end = 25
    bpy.ops.bsde.fracture(count=2)
    shards = bpy.context.object.bsde_fracture.states(25)
    return round(float(shards.center_of_mass[:, 2] @ shards.volume / shards.volume.sum()), 1)


def install(name, repo="user_default"):
    bpy.ops.extensions.package_install_files(filepath=str(folder / name), repo=repo, enable_on_install=True)


def version_in(repo):
    """Of the engine that is running."""
    return sys.modules[f"bl_ext.{repo.module}.bsde_blender.engine.kernel.library"].release()


repo = next(each for each in repos if each.module == "user_default")
module = "bl_ext.user_default.bsde_blender"
if action == "cycle":
    install("old.zip")
    seen["installed"] = version_in(repo), fall()
    bpy.ops.preferences.addon_disable(module=module)
    seen["disabled"] = fall()
    bpy.ops.preferences.addon_enable(module=module)
    seen["enabled"] = fall()
    install("new.zip")
    seen["upgraded"] = version_in(repo), fall()
    bpy.ops.extensions.package_uninstall(repo_directory=repo.directory, pkg_id="bsde_blender")
    seen["uninstalled"] = [path.name for path in Path(repo.directory).glob("*bsde*")], fall()
    install("old.zip")
    seen["installed again"] = fall()
    bpy.ops.wm.save_userpref()
elif action == "restart":
    if module not in bpy.context.preferences.addons:  # The bpy wheel ignores saved preferences.
        bpy.ops.preferences.addon_enable(module=module)
    seen["restarted"] = fall()
elif action == "update":
    bpy.context.preferences.system.use_online_access = True
    for each in repos:
        each.enabled = not each.use_remote_url
    repo = repos.new(name="BSDE", module="bsde", remote_url=(folder / "served" / "index.json").as_uri())
    for release in ("old", "new"):
        (folder / release).rename(folder / "served")
        bpy.ops.extensions.repo_sync(repo_directory=repo.directory)
        if release == "old":
            bpy.ops.extensions.package_install(repo_directory=repo.directory, pkg_id="bsde_blender")
        else:
            bpy.ops.extensions.package_upgrade_all()
        seen[release] = version_in(repo), fall()
        (folder / "served").rename(folder / release)
elif action == "removed":
    install("old.zip")
    sys.modules[f"{module}.preloading"].preload()  # as its timer does where there is a window
    shutil.rmtree(Path(repo.directory, "bsde_blender"))
    seen["fall"] = fall()
else:
    if action == "second.zip":
        repos.new(name="Other", module="other")
        install(action, "other")
    try:
        install(action)
    except RuntimeError as error:
        seen["error"] = str(error)
    seen["fall"] = fall()
(folder / "seen.json").write_text(json.dumps(seen))
