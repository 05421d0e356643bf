import shutil
import subprocess
from pathlib import Path

import bpy
import pytest


@pytest.mark.skipif(not (bpy.app.binary_path and shutil.which("xvfb-run")), reason="needs a blender and xvfb-run")
@pytest.mark.parametrize("story", ["interface", "mid_shot", "baked", "render", "overlays", "walk", "grab"])
def test_an_artists_work_in_a_window(story, tmp_path):
    script = Path(__file__).with_name(f"{story}_script.py")
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x900x24"]
    command = [*screen, bpy.app.binary_path, "--enable-event-simulate", "--python", script, "--", tmp_path]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600)
    assert "REACHED THE END" in result.stdout and "Traceback" not in result.stdout, result.stdout
