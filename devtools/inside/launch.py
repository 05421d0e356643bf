"""Runs inside Blender: run the script after `--` as Python would, and exit with its status."""

import os
import runpy
import sys
import traceback

import bpy

sys.argv = sys.argv[sys.argv.index("--") + 1 :]
if module := os.environ.get("BSDE_ENABLE"):  # The bpy wheel ignores saved preferences.
    if module not in bpy.context.preferences.addons:
        bpy.ops.preferences.addon_enable(module=module)

status = 0
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except SystemExit as request:
    status = int(request.code or 0)
except Exception:
    traceback.print_exc()
    status = 1
sys.stdout.flush()
sys.stderr.flush()
# Blender's farewell would follow the script's last line, and the bpy wheel crashes at exit with any add-on enabled.
os._exit(status)
