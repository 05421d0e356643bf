"""Runs a benchmark on the engine of release 0.2.0."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "de01fa3"


def measure_release(script: str) -> list:
    """What it prints with `--json`, in a process of its own, which first compiles that engine."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", RELEASE, "bsde_blender"], cwd=root)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        paths = {"PYTHONPATH": os.pathsep.join([folder, str(root)])}
        return list(json.loads(subprocess.check_output([sys.executable, script, "--json"], env=os.environ | paths)))
