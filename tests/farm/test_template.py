"""The job template, run by openjd-cli on the Blender that dev.py has put the zip into."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TEMPLATE = Path(__file__).parents[2] / "examples" / "takes.yaml"
COMMAND = os.environ.get("BSDE_BLENDER_COMMAND")
pytestmark = pytest.mark.skipif(not COMMAND, reason="dev.py runs it after the tests inside Blender")
THROW = "o = bpy.data.objects['Cube'].bsde; o.enabled, o.velocity = True, (5, 0, 5); bpy.context.scene.frame_end = 24"


def test_a_job_bakes_a_take_for_each_seed(tmp_path):
    blender, shot, folder = tmp_path / "blender", tmp_path / "my shot.blend", tmp_path / "the takes"
    blender.write_text(f'#!/bin/sh\nexec {COMMAND} "$@"\n')
    blender.chmod(0o755)
    folder.mkdir()

    def run(*arguments, script):
        command = [blender, "-b", *arguments, "--python-exit-code", "1", "--python-expr", f"import bpy; {script}"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    run(script=f"{THROW}; bpy.ops.wm.save_as_mainfile(filepath={str(shot)!r})")
    given = {"Shot": shot, "Seeds": "3-4", "Folder": folder, "Blender": blender}
    subprocess.run(
        [sys.executable, "-m", "openjd", "run", TEMPLATE, *(f"-p{x}={y}" for x, y in given.items())], check=True
    )
    asking = "s = bpy.context.scene; s.frame_set(24); print('TAKE', s.bsde.seed, *s.objects['Cube'].location)"
    takes = [run(path, script=asking).split("TAKE")[1].split()[:4] for path in sorted(folder.iterdir())]
    assert [take[0] for take in takes] == ["3", "4"] and takes[0][1:] != takes[1][1:]
    assert [float(take[1]) for take in takes] == pytest.approx([5 * 23 / 24] * 2, abs=0.3)
