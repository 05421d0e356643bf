"""Runs inside Blender: write its version, Python and processor to the file named last."""

import json
import platform
import sys
from pathlib import Path

import bpy

python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
Path(sys.argv[-1]).write_text(json.dumps([bpy.app.version[:2], python_version, platform.machine()]))
