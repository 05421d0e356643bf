"""Runs inside Blender: run the script after `--` as Python would, and exit with its status."""

import os
import runpy
import sys
import traceback

import bpy

if not hasattr(bpy.types.Object, "bsde"):
    bpy.ops.wm.read_userpref()  # The bpy wheel starts from factory settings.

sys.argv = sys.argv[sys.argv.index("--") + 1 :]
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
os._exit(status)  # Blender's farewell would follow the script's last line.
