"""Runs inside Blender: write its version, Python and platform to the file named last."""

import json
import sys
from importlib import import_module
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parents[2]))
platform = import_module("bsde_blender.engine.kernel.library").this_platform()
python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
Path(sys.argv[-1]).write_text(json.dumps([bpy.app.version, python_version, platform]))
