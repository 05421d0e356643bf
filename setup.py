"""Makes pip build the engine's library for this machine. All else about the package is in pyproject.toml."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

BUILT = Path("bsde_blender", "engine", "kernel", "built")


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        output = BUILT if self.editable_mode else self.build_lib / BUILT
        command = [sys.executable, "-m", "bsde_blender.engine.kernel.backend.build", "--output", str(output)]
        with tempfile.TemporaryDirectory() as cache:  # Unless one is named, so that installing leaves nothing behind.
            subprocess.run(command, check=True, env={"BSDE_CACHE": cache} | os.environ)


class ForOnePlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(distclass=ForOnePlatform, cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": ForAnyPython})
