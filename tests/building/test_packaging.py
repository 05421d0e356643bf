"""Each way of installing gives a working engine outside the checkout, without Blender."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bsde_blender.engine.kernel import compiler

ROOT = Path(__file__).resolve().parent.parent
FALL = """
import bsde_blender.engine as engine
world = engine.World()
ball = world.add(engine.Sphere(0.5), position=(0, 0, 0))
world.step(0.5)
print(engine.__file__, ball.position[2], sep="\\n")
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def source(tmp_path):
    """A copy of the project, because building leaves files in it."""
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "bsde_blender", folder / "bsde_blender", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def as_folder(source):
    return source


def as_wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("*.whl"))


def as_git_url(source):
    for command in ("init --quiet", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Test"):
        run("git", *command.split(), cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_folder, as_wheel, as_git_url])
def test_the_installed_engine_drops_a_ball(package, source, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package(source))
    output = run(sys.executable, "-c", FALL, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    path, height = output.splitlines()
    assert Path(path).is_relative_to(site)
    assert float(height) == pytest.approx(-9.81 / 8, rel=0.02)


def test_the_manifest_and_the_package_have_the_same_name_and_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])


def test_code_for_another_processor_is_never_loaded(monkeypatch):
    names = set()
    for level in ("x86-64-v2", "x86-64-v3"):
        for system in ("linux", "win32"):
            monkeypatch.setattr(compiler, "cpu", lambda level=level: level)
            monkeypatch.setattr(compiler.sys, "platform", system)
            names.add(compiler.stamp(compiler.ENGINE))
    assert len(names) == 4


@pytest.mark.parametrize("package", ["numba", "llvmlite"])
def test_code_from_another_compiler_is_never_loaded(monkeypatch, package):
    before, version_of = compiler.stamp(compiler.ENGINE), compiler.version_of
    monkeypatch.setattr(compiler, "version_of", lambda name: "99" if name == package else version_of(name))
    assert compiler.stamp(compiler.ENGINE) != before


def test_a_cached_file_with_any_wrong_byte_counts_as_missing(tmp_path):
    bundle, code = tmp_path / "bundle.zip", {"first": b"code", "second": b"more code"}
    compiler.write_bundle(bundle, code)
    whole = bundle.read_bytes()
    assert compiler.read_bundle(bundle) == code
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 8]) + whole[place + 1 :]):
            bundle.write_bytes(damaged)
            assert compiler.read_bundle(bundle) is None
