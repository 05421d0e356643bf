"""Runs inside Blender: validate, install and enable the zip named last."""

import subprocess
import sys
from pathlib import Path

import bpy

archive = sys.argv[-1]
# This is the program behind `blender --command extension`, which the bpy wheel cannot be asked for.
tool = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core" / "bl_pkg" / "cli" / "blender_ext.py"  # type: ignore[attr-defined]
subprocess.run([sys.executable, tool, "validate", archive], check=True)
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
if not hasattr(bpy.types.Object, "bsde"):
    raise RuntimeError(f"{archive} was not enabled")
bpy.ops.wm.save_userpref()
