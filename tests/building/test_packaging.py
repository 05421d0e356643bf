"""The one zip, and each way in which pip gives an engine outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from bsde_blender.engine.kernel.backend.build import CACHE
from bsde_blender.engine.kernel.backend.sources import entries
from bsde_blender.engine.kernel.library import PLATFORMS

ROOT = Path(__file__).parents[2]
BUILT = "engine/kernel/built"
FALL = """
import sys
sys.modules.update(numba=None, llvmlite=None)
import bsde_blender.engine as engine
world = engine.World()
ball = world.add(engine.Sphere(0.5), position=(0, 0, 0))
world.step(0.5)
print(engine.__file__, ball.position[2], sep="\\n")
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of the project, because building leaves files in it."""
    monkeypatch.setenv("BSDE_CACHE", str(CACHE))
    folder, unwanted = tmp_path / "source", shutil.ignore_patterns("__pycache__", "built")
    shutil.copytree(ROOT / "bsde_blender", folder / "bsde_blender", ignore=unwanted)
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def as_folder(source):
    return source


def as_wheel(source):
    """By way of a source distribution, which must hold all that the build needs."""
    run(sys.executable, "-c", "from setuptools.build_meta import build_sdist; build_sdist('.')", cwd=source)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source, next(source.glob("*.tar.gz")))
    wheel = next(source.glob("*.whl"))
    assert re.fullmatch(r"bsde_blender-[\d.]+-py3-none-(?!any)\w+", wheel.stem)
    return wheel


def as_git_url(source):
    for command in ("init --quiet", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Test"):
        run("git", *command.split(), cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_folder, as_wheel, as_git_url])
def test_the_installed_engine_drops_a_ball_and_needs_only_numpy(package, source, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package(source))
    output = run(sys.executable, "-c", FALL, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    path, height = output.splitlines()
    assert Path(path).is_relative_to(site)
    assert float(height) == pytest.approx(-9.81 / 8, rel=0.02)
    (installed,) = metadata.distributions(path=[str(site)])
    assert [re.match(r"\w+", each)[0] for each in installed.requires] == ["numpy"]


def test_the_manifest_and_the_package_have_the_same_name_and_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])


def built(folder, *arguments):
    run(sys.executable, ROOT / "build.py", "--output", folder, *arguments)
    (path,) = folder.glob("*.zip")
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    libraries = json.loads(files[f"{BUILT}/index.json"])["libraries"]
    manifest = tomllib.loads(files["blender_manifest.toml"].decode())
    assert manifest["platforms"] == list(libraries) and all(name[2:] in files for name in manifest["wheels"])
    # Blender 4.2.0 has Python 3.11, and installs the wheel for its platform whose name sorts last.
    assert [("-cp311-" in name) for name in sorted(manifest["wheels"])[-len(libraries) :]] == [True] * len(libraries)
    return path, {platform: [files[f"{BUILT}/{name}"] for name in names] for platform, names in libraries.items()}


def platform_of(library):
    """By the headers of PE, Mach-O and ELF."""

    def number(start, size):
        return int.from_bytes(library[start : start + size], "little")

    if library.startswith(b"MZ"):
        return {0x8664: "windows-x64", 0xAA64: "windows-arm64"}[number(number(0x3C, 4) + 4, 2)]
    if number(0, 4) == 0xFEEDFACF:
        return {0x1000007: "macos-x64", 0x100000C: "macos-arm64"}[number(4, 4)]
    return {62: "linux-x64", 183: "linux-arm64"}[number(18, 2)]


def test_one_zip_has_the_engine_for_every_platform(tmp_path):
    path, libraries = built(tmp_path)
    assert path.stat().st_size < 30e6
    assert {platform: list(map(platform_of, own)) for platform, own in libraries.items()} == {
        platform: [platform] * (2 if platform.endswith("x64") else 1) for platform in PLATFORMS
    }
    for library in (*libraries["windows-x64"], *libraries["windows-arm64"]):
        assert all(f"{symbol}\0".encode() in library for symbol in entries())  # A DLL names only what it exports.
        needed = set(re.findall(rb"[\w-]+\.dll", library.lower())) - {b"bsde.dll"}
        assert all(
            name.startswith((b"kernel32", b"ntdll", b"api-ms-win-")) for name in needed
        )  # no Visual C++ redistributable
    assert b"\xfa\xde\x0c\xc0" in libraries["macos-arm64"][0]  # the signature without which it would not be loaded
    assert json.loads((tmp_path / "index.json").read_text())["data"][0]["archive_url"] == f"./{path.name}"


def test_a_zip_for_one_platform_has_only_that(tmp_path):
    path, libraries = built(tmp_path, "--platform", "windows-x64")
    assert list(libraries) == ["windows-x64"] and path.stat().st_size < 15e6
