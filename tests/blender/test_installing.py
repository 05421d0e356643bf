"""Installing, upgrading and removing the zip, each in another Blender that has never had it."""

import json
import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import bpy
import pytest
import studio

FALLEN = round(-studio.G / 2, 1)
INSTALLED = Path(sys.modules[studio.EXTENSION].__file__).parent
MANIFEST, INDEX = "blender_manifest.toml", "engine/kernel/built/index.json"
library = studio.module("engine.kernel.library")


def pack(path, version="1.0.0", change=lambda name, content: content):
    """The installed extension as a zip again. Its engine calls itself by the same version."""
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for file in INSTALLED.rglob("*"):
            if file.is_file() and file.suffix != ".pyc":
                name, content = file.relative_to(INSTALLED).as_posix(), file.read_bytes()
                if name == MANIFEST:
                    content = re.sub(rb'\nversion = ".*"', f'\nversion = "{version}"'.encode(), content)
                if name == INDEX:
                    content = json.dumps(json.loads(content) | {"stamp": version}).encode()
                archive.writestr(name, change(name, content))
    return path


def seen_by_another_blender(action, folder):
    start = [bpy.app.binary_path, "-b", "--python"] if bpy.app.binary_path else [sys.executable]
    scripts = studio.ROOT / "devtools" / "inside" / "launch.py", "--", Path(__file__).with_name("installing_script.py")
    (folder / "user").mkdir(exist_ok=True)
    env = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "user"), "BSDE_ENABLE": ""}
    result = subprocess.run([*start, *scripts, action, folder], env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads((folder / "seen.json").read_text())


def test_the_whole_life_of_an_installation_fits_in_one_run_and_it_is_there_at_the_next(tmp_path):
    pack(tmp_path / "old.zip"), pack(tmp_path / "new.zip", "2.0.0")
    assert seen_by_another_blender("cycle", tmp_path) == {
        "installed": ["1.0.0", FALLEN],
        "disabled": None,
        "enabled": FALLEN,
        "upgraded": ["2.0.0", FALLEN],
        "uninstalled": [[], None],
        "installed again": FALLEN,
    }
    assert seen_by_another_blender("restart", tmp_path) == {"restarted": FALLEN}


def test_blender_installs_and_updates_from_the_repository(tmp_path):
    write_repository = runpy.run_path(studio.ROOT / "devtools" / "repository.py")["write_repository"]
    write_repository(pack(tmp_path / "old" / "bsde_blender-1.0.0.zip"))
    write_repository(pack(tmp_path / "new" / "bsde_blender-2.0.0.zip", "2.0.0"))
    assert seen_by_another_blender("update", tmp_path) == {"old": ["1.0.0", FALLEN], "new": ["2.0.0", FALLEN]}


def for_another_platform(name, content):
    return content.replace(f'"{library.this_platform()}"'.encode(), b'"haiku-x64"') if name == INDEX else content


def cut_short(name, content):
    return content[: len(content) // 2] if "built/bsde-" in name else content


@pytest.mark.parametrize(("change", "cause"), [(for_another_platform, "is for .*haiku-x64"), (cut_short, "is damaged")])
def test_an_engine_that_cannot_run_says_why_when_it_is_enabled(change, cause, tmp_path):
    pack(tmp_path / "wrong.zip", change=change)
    seen = seen_by_another_blender("wrong.zip", tmp_path)
    assert re.search(cause, seen["error"]) and seen["fall"] is None


def test_a_second_copy_is_refused_and_the_first_goes_on(tmp_path):
    pack(tmp_path / "second.zip")
    seen = seen_by_another_blender("second.zip", tmp_path)
    assert "Another copy of BSDE Physics is enabled" in seen["error"] and seen["fall"] == FALLEN


def test_an_open_blender_goes_on_when_another_removes_the_files(tmp_path):
    pack(tmp_path / "old.zip")
    assert seen_by_another_blender("removed", tmp_path) == {"fall": FALLEN}
