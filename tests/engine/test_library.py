"""Finding the library, and what is said where there is none."""

import json
import shutil

import numpy as np
import pytest

from bsde_blender.engine.geometry.mesh import build_mesh_tree
from bsde_blender.engine.kernel import library


@pytest.fixture
def built(tmp_path, monkeypatch):
    """A copy that can be spoilt."""
    shutil.copytree(library.BUILT, tmp_path / "built")
    monkeypatch.setattr(library, "BUILT", tmp_path / "built")
    return library.BUILT


@pytest.mark.parametrize(
    ("system", "machine", "python", "expected"),
    [
        ("Windows", "ARM64", "win-amd64", "windows-x64"),  # an emulated Blender
        ("Windows", "ARM64", "win-arm64", "windows-arm64"),
        ("Darwin", "x86_64", "macosx-11.0-universal2", "macos-x64"),
        ("Darwin", "arm64", "macosx-11.0-universal2", "macos-arm64"),
        ("Linux", "aarch64", "linux-aarch64", "linux-arm64"),
    ],
)
def test_the_platform_is_that_of_the_process(system, machine, python, expected, monkeypatch):
    monkeypatch.setattr(library.platform, "system", lambda: system)
    monkeypatch.setattr(library.platform, "machine", lambda: machine)
    monkeypatch.setattr(library.sysconfig, "get_platform", lambda: python)
    assert library.this_platform() == expected


def test_an_unknown_platform_is_named_with_the_known_ones(monkeypatch):
    monkeypatch.setattr(library.platform, "system", lambda: "FreeBSD")
    with pytest.raises(library.EngineUnavailable, match="cannot simulate on freebsd-.* runs on windows-x64, "):
        library.find()


def test_a_library_from_other_sources_is_never_loaded_in_a_checkout(built):
    (built / library.INDEX).write_text(json.dumps(library.read_index(built) | {"stamp": "older"}))
    with pytest.raises(library.EngineUnavailable, match="dev.py compile"):
        library.find()


def test_a_library_with_a_wrong_byte_is_never_loaded(built):
    for path in built.glob("bsde-*"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 8
        path.write_bytes(content)
    with pytest.raises(library.EngineUnavailable, match="is damaged"):
        library.find()


@pytest.mark.parametrize("vertices", [np.zeros((3, 3), np.float32), np.zeros((3, 2)), np.zeros((6, 3))[::2]])
def test_an_array_that_machine_code_would_misread_is_refused(vertices):
    with pytest.raises(TypeError, match="argument 0 of build_mesh_tree"):
        build_mesh_tree(vertices, None, None)
